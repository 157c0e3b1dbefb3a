"""Standard input: a test's own text, or any text at all."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from testlab.c import arithmetic, literals, types
from testlab.c.source import decode
from testlab.c.types import INT, Integer, Real
from testlab.model import terms
from testlab.model.interpreter.memory import OutsideError
from testlab.model.terms import Arithmetic, Number, Term, Truth, all_of, choose, negation

BYTE = Integer("unsigned char", 8, signed=False)
COUNT = Integer("count", 24, signed=False)  # of readings
LENGTH = Integer("length", 47, signed=False)  # of an array: no machine has more addresses
CHARACTER, VISIBLE, SPACE = "%c", " %c", " "
_NUMBERS = {
    Integer: re.compile(rb"\s*([-+]?\d*)"),
    Real: re.compile(rb"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![eExX])|(?![-+.\dinIN]))"),
}


class Reading(NamedTuple):
    has_ended: Truth
    matches: Truth
    value: Number
    position: Number  # afterwards


class KnownInput:
    def __init__(self, data: bytes) -> None:
        self.data = data

    def read(self, _: Truth, position: Any, directive: str, type: Arithmetic | None) -> Reading:
        """A directive is one of the three above, a literal character, or a number's conversion."""
        if directive in (VISIBLE, SPACE) or (type and type is not BYTE):
            position = len(self.data) - len(self.data[position:].lstrip())
        if position >= len(self.data) or directive == SPACE:
            return Reading(position >= len(self.data), True, 0, position)
        if type is None or type is BYTE:
            matches = bool(type) or chr(self.data[position]) == directive
            return Reading(False, matches, self.data[position], position + matches)
        if not (
            found := _NUMBERS[Real if isinstance(type, Real) else Integer].match(
                self.data, position
            )
        ):
            raise OutsideError("this way to write a real")
        if not found[1].strip(b"+-"):
            return Reading(False, False, 0, found.end())
        digits = found[1].decode().lower()
        value = literals.real(digits, type) if isinstance(type, Real) else int(digits)
        if isinstance(type, Integer) and not types.LONG.min <= value <= max(
            type.max, types.LONG.max
        ):
            raise OutsideError("a number that is too large for scanf")
        return Reading(False, True, arithmetic.convert(value, type), found.end())


class AnyInput:
    """Each directive that a run carries out takes one place, and may find anything there.

    That allows more than real text can do, which is safe for a proof. A test is made from the
    readings of one run, and is then confirmed.
    """

    def __init__(self, *, is_abstract: bool) -> None:
        self.is_abstract = is_abstract
        self.length = terms.convert(terms.variable("length of stdin", COUNT), COUNT, INT)
        self.readings: list[tuple[Truth, Number, str, Reading]] = []

    def read(self, guard: Truth, position: Any, directive: str, type: Arithmetic | None) -> Reading:
        has_ended = terms.compare(">=", INT, position, self.length)
        value = self._at(position, f"stdin {directive}", type) if type else 0
        matches: Truth = True
        if directive == VISIBLE:
            is_space = terms.any_of(
                terms.within(value, BYTE, 9, 13), terms.compare("==", BYTE, value, 32)
            )
            value = choose(is_space, ord("x"), value, BYTE)
        elif directive not in (CHARACTER, SPACE):
            failure = self._at(position, f"fails {directive}", types.BOOL)
            matches = terms.compare("==", types.BOOL, failure, 0)
        following = terms.compute("+", INT, position, 1)
        after = choose(self.has_met_end(position), position, following, INT)
        reading = Reading(has_ended, matches, value, after)
        self.readings.append((all_of(guard, negation(has_ended)), position, directive, reading))
        return reading

    def has_met_end(self, position: Number) -> Truth:
        """Finding the end takes a place too, since `%d` may find it where `%c` finds a space."""
        return terms.compare(">", INT, position, self.length)

    def _at(self, position: Number, name: str, type: Arithmetic) -> Number:
        if self.is_abstract:
            return terms.function(f"{name}[]", type, INT, position)
        low, high = terms.bounds(position)
        value: Term = terms.variable(f"{name}[{high}]", type)
        for place in range(low, high):
            is_here = terms.compare("==", INT, position, place)
            value = choose(is_here, terms.variable(f"{name}[{place}]", type), value, type)
        return value


def written(inputs: list[AnyInput], value_of: Callable[[Any], Any]) -> str:
    """Text on which these runs read what a solution says that they do."""
    found: dict[tuple[int, str], Reading] = {}
    for each in inputs:
        own = {(value_of(at), what): r for guard, at, what, r in each.readings if value_of(guard)}
        taken = {place for place, _ in found}
        found |= {key: reading for key, reading in own.items() if key[0] not in taken}
    data, after_number = b"", False
    for (_, directive), reading in sorted(found.items(), key=lambda item: item[0][0]):
        is_character = directive in (CHARACTER, VISIBLE)
        is_number = directive.startswith("%") and not is_character
        data += b" " * (after_number and (is_number or directive in (VISIBLE, SPACE)))
        if not value_of(reading.matches):
            data += b"?"
        elif is_number or is_character:
            value = value_of(reading.value)
            data += bytes([value]) if is_character else str(value).encode()
        elif directive != SPACE:
            data += directive.encode("latin-1")
        after_number = is_number
    reads_text = any(what == CHARACTER for each in inputs for _, _, what, _ in each.readings)
    return decode(data + b"\n" * (after_number and not reads_text))
