"""Relations that are worth trying on a program about which nothing is known."""

from collections.abc import Iterator
from itertools import combinations, islice

from testlab.c.types import Array, Pointer
from testlab.metamorphic.relations.relation import Relation
from testlab.suites.interface import Interface

_MOST = 6  # parameters and pairs of them
_EFFECTS = {  # the strongest first
    "keeps the result": "result2 == result",
    "nearly keeps the result": "near(result2, result)",
    "negates the result": "near(result2, -result)",
    "doubles the result": "near(result2, 2 * result)",
    "adds 1 to the result": "near(result2, result + 1)",
    "never lowers the result": "result2 >= result",
    "never raises the result": "result2 <= result",
}
Change = tuple[str, dict[str, str], str | None]  # in words, as a follow-up, and its domain


def candidates(interface: Interface) -> Iterator[list[Relation]]:
    """For each change of the input, the effects that it may have. Most of them are false."""
    for words, follow_up, when in _changes(interface):
        yield [
            Relation(f"{words} {effect}", follow_up, holds, when=when)
            for effect, holds in _EFFECTS.items()
        ]


def _changes(interface: Interface) -> Iterator[Change]:
    if interface.is_main:
        yield "reversing the arguments", {"args": "reverse(args)"}, None
        yield "reversing the words", {"stdin": "join(reverse(words(stdin)))"}, None
        return
    types = interface.parameters
    numbers = [name for name, type in types.items() if type.is_arithmetic]
    alike = ((a, b) for a, b in combinations(numbers, 2) if str(types[a]) == str(types[b]))
    for a, b in islice(alike, _MOST):
        yield f"swapping {a} and {b}", {a: b, b: a}, None
    choices = [[name] for name in numbers[:_MOST]]
    if len(numbers) > 1:
        choices.insert(0, numbers)  # all of them at once
    for names in choices:
        modest = " && ".join(f"fabs({name}) < 10000" for name in names)
        for verb, form in [("negating", "-{}"), ("doubling", "2 * {}"), ("raising", "{} + 1")]:
            yield f"{verb} {', '.join(names)}", {n: form.format(n) for n in names}, modest
    for name, type in types.items():
        if isinstance(type, Array | Pointer):
            yield f"reversing {name}", {name: f"reverse({name})"}, None
