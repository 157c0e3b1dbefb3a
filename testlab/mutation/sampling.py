"""Do fewer: a random sample of the mutants, or those of some operators."""

import math
import reprlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from numbers import Real
from random import Random

from testlab.mutation.mutant import Mutant, Mutants, as_mutants
from testlab.mutation.operators import OPERATORS, SETS
from testlab.support.arguments import whole
from testlab.support.errors import LabError, unknown

Names = str | Iterable[str]
STRATA: dict[str, Callable[[Mutant], Hashable]] = {
    "operator": lambda mutant: mutant.operator,
    "function": lambda mutant: (mutant.file, mutant.function),
    "line": lambda mutant: (mutant.file, mutant.line),
}


def sample(
    mutants: Iterable[Mutant], rate: float, *, by: str | None = None, seed: int = 0
) -> Mutants:
    """A share of the mutants, drawn at random (Acree; Budd; Wong), in their own order.

    With `by`, each "operator", "function" or "line" gives its share, rounded up or down.

    >>> import testlab
    >>> mutants = testlab.mutate(testlab.load("middle"), "ROR, SAN")
    >>> mutants.counts, sample(mutants, 1 / 7, by="operator").counts
    ({'ROR': 21, 'SAN': 7}, {'ROR': 3, 'SAN': 1})
    """
    mutants = as_mutants(mutants)
    size, generator = _size(len(mutants), rate), Random(whole("seed", seed))
    if by is None:
        chosen = generator.sample(range(len(mutants)), size)
    elif isinstance(by, str) and by in STRATA:
        chosen = _stratified(list(map(STRATA[by], mutants)), size, generator)
    else:
        raise LabError(unknown("value of `by`", by, STRATA))
    return Mutants(mutants.program, (mutants[index] for index in sorted(chosen)))


def _size(total: int, rate: float) -> int:
    if isinstance(rate, bool) or not isinstance(rate, Real) or not 0 <= rate <= 1:
        raise LabError(
            f"The rate must be a number from 0 to 1, and {reprlib.repr(rate)} is not. "
            "For 10%, give 0.1."
        )
    if not total:
        raise LabError("There are no mutants to sample. Choose other operators, or another entry.")
    if not (size := math.floor(rate * total + 0.5)):
        raise LabError(
            f"A rate of {rate} gives an empty sample of these {total:,} mutants. "
            f"Raise it to {1 / total:.2g} or more."
        )
    return size


def _stratified(keys: list[Hashable], size: int, generator: Random) -> list[int]:
    """Line the strata up, and take evenly spaced mutants from a random start.

    Every mutant then has the same chance, which rounding each stratum by itself would spoil.
    """
    strata = defaultdict(list)
    for index in generator.sample(range(len(keys)), len(keys)):
        strata[keys[index]].append(index)
    line = [index for stratum in strata.values() for index in stratum]
    start = generator.randrange(len(line))
    return [line[(start + step * len(line)) // size] for step in range(size)]


def select(
    mutants: Iterable[Mutant],
    operators: Names | None = None,
    *,
    without: Names = (),
    without_top: int = 0,
) -> Mutants:
    """The mutants of some operators or sets, by default all, but for those named in `without`.

    `without_top=N` is N-selective mutation (Offutt and others) by this program's own counts: it
    also drops the N remaining operators that make the most mutants. A tie goes by the alphabet.

    >>> import testlab
    >>> mutants = testlab.mutate(testlab.load("middle"))
    >>> list(select(mutants, "sufficient", without="ABS", without_top=1).counts)
    ['ROR']
    """
    mutants = as_mutants(mutants)
    counts = mutants.counts
    wanted = set(counts) if operators is None else _operators(operators, counts) & set(counts)
    ranked = sorted(wanted - _operators(without, counts), key=lambda name: (-counts[name], name))
    if not (kept := set(ranked[whole("without_top", without_top, least=0) :])):
        raise LabError(
            "That selection leaves no mutants. Keep at least one of the operators that made "
            f"these: {', '.join(counts) or 'none'}."
        )
    return Mutants(mutants.program, (mutant for mutant in mutants if mutant.operator in kept))


def _operators(names: Names, present: Iterable[str]) -> set[str]:
    """The operators that names and sets stand for. A user's own are among those `present`."""
    known, found = dict.fromkeys([*OPERATORS, *present]), set[str]()
    items = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    words = " ".join(str(getattr(item, "__name__", item)) for item in items)
    for word in words.replace(",", " ").split():
        if word.lower() not in SETS and word.upper() not in known:
            raise LabError(unknown("operator", word, [*known, *SETS]))
        found.update(known if word.lower() == "all" else SETS.get(word.lower(), [word.upper()]))
    return found
