"""What a stream reads from: a test's own text, or any text at all.

A run reads by *directives*: `CHARACTER`, `VISIBLE`, `SPACE`, a literal character, the first
character of a set such as `%[a-z]`, or the conversion of a number.
"""

import re
from functools import cache
from typing import Any, NamedTuple

from testlab.c import arithmetic, literals, types
from testlab.c.source import decode
from testlab.c.types import BYTE, INT, LONG, Integer, Real
from testlab.model import terms
from testlab.model.interpreter.memory import OutsideError
from testlab.model.terms import Arithmetic, Number, Term, Truth, ValueOf, all_of, choose, negation

COUNT = Integer("count", 24, signed=False)  # of readings
CHARACTER, VISIBLE, SPACE = "%c", " %c", " "
BASES = {"d": 10, "u": 10, "o": 8, "x": 16, "X": 16, "i": 0}
_DIGITS = {
    10: rb"[-+]?\d*",
    8: rb"[-+]?[0-7]*",
    16: rb"(?i)[-+]?(0x[\da-f]*|[\da-f]*)",
    0: rb"(?i)[-+]?(0x[\da-f]*|0b|0[0-7]*|\d*)",
}
_REAL = rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![eExX])|(?![-+.\dinIN])"


class Reading(NamedTuple):
    """What one directive finds."""

    has_ended: Truth
    matches: Truth
    value: Number
    position: Number  # afterwards. It is past the length once the end has been met.


def is_number(directive: str) -> bool:
    return directive.startswith("%") and directive[-1] not in "%c]"


def skips_space(directive: str) -> bool:
    return directive in (VISIBLE, SPACE) or is_number(directive)


def width_of(directive: str) -> int | None:
    found = re.match(r"%(\d+)", directive)
    return int(found[1]) if found else None


def is_space(byte: Number) -> Truth:
    return terms.any_of(terms.within(byte, BYTE, 9, 13), terms.compare("==", BYTE, byte, 32))


def accepts(directive: str, byte: Number) -> Truth:
    """Whether a directive that reads one character matches this one."""
    if directive in (CHARACTER, VISIBLE):
        return True
    if len(directive) == 1:
        return terms.compare("==", BYTE, byte, ord(directive))
    is_listed = terms.any_of(*(terms.within(byte, BYTE, *ends) for ends in _ranges(directive)))
    return negation(is_listed) if directive.startswith("%[^") else is_listed


@cache
def _ranges(directive: str) -> list[tuple[int, int]]:
    parts = re.findall(r"(?s).-.|.", directive[2:-1].removeprefix("^"))
    if any(part[0] > part[-1] for part in parts) or "-" in parts[1:-1]:
        raise OutsideError(f"the format {directive!r}")
    return [(ord(part[0]), ord(part[-1])) for part in parts]


class KnownInput:
    def __init__(self, data: bytes) -> None:
        self.data, self.length = data, len(data)

    def read(self, _: Truth, position: Any, directive: str, type: Arithmetic | None) -> Reading:
        if skips_space(directive):
            position = self.length - len(self.data[position:].lstrip())
        if position >= self.length:
            return Reading(True, True, 0, self.length + 1)
        if directive == SPACE:
            return Reading(False, True, 0, position)
        if not (type and is_number(directive)):
            matches = bool(accepts(directive, self.data[position]))
            return Reading(False, matches, self.data[position], position + int(matches))
        field = self.data[position:][: width_of(directive)]
        found = re.match(_REAL if isinstance(type, Real) else _DIGITS[BASES[directive[-1]]], field)
        if not found or found[0].lower().lstrip(b"+-") in (b"0x", b"0b"):
            raise OutsideError("this way to write a number")
        digits, end = found[0].decode().lower(), position + found.end()
        end += end == self.length  # the library looks at the character after a number
        if not digits.strip("+-"):
            return Reading(False, False, 0, end)
        return Reading(False, True, _number(digits, directive, type), end)

    def count(self, start: Any, position: Any) -> Number:
        """How many characters lie between two positions."""
        return min(position, self.length) - min(start, self.length)


def _number(digits: str, directive: str, type: Arithmetic) -> Number:
    if isinstance(type, Real):
        return arithmetic.convert(literals.real(digits, type), type)
    base = BASES[directive[-1]]
    if not base:
        base = 16 if "x" in digits else 8 if digits.lstrip("+-").startswith("0") else 10
    if not LONG.min <= (value := int(digits, base)) <= max(type.max, LONG.max):
        raise OutsideError("a number that is too large for scanf")
    return arithmetic.convert(value, type)


class AnyInput:
    """Each directive that a run carries out takes one place, and may find anything there.

    That allows more than real text can do, which is safe for a proof. A test is made from the
    readings of one run, and is then confirmed.
    """

    def __init__(self, name: str = "stdin", *, is_abstract: bool) -> None:
        self.name, self.is_abstract = name, is_abstract
        self.length = terms.convert(terms.variable(f"length of {name}", COUNT), COUNT, INT)
        self.readings: list[tuple[Truth, Number, str, Reading]] = []

    def read(self, guard: Truth, position: Any, directive: str, type: Arithmetic | None) -> Reading:
        has_ended = terms.compare(">=", INT, position, self.length)
        value = self._at(position, f"{self.name} {directive}", type) if type else 0
        matches: Truth = True
        if directive == VISIBLE:
            value = choose(is_space(value), ord("x"), value, BYTE)
        elif directive.startswith("%["):
            matches = accepts(directive, value)
        elif directive not in (CHARACTER, SPACE):
            matches = negation(self.fails(position, directive))
        following = terms.compute("+", INT, position, 1)
        after = choose(self.has_met_end(position), position, following, INT)
        reading = Reading(has_ended, matches, value, after)
        self.readings.append((all_of(guard, negation(has_ended)), position, directive, reading))
        return reading

    def count(self, start: Number, position: Number) -> Number:
        return terms.function(f"characters of {self.name}", INT, INT, start, position)

    def has_met_end(self, position: Number) -> Truth:
        """Finding the end takes a place too, since `%d` may find it where `%c` finds a space."""
        return terms.compare(">", INT, position, self.length)

    def fails(self, position: Number, what: str) -> Truth:
        """An unknown truth for this place. A test had better make it false."""
        flag = self._at(position, f"fails {what} in {self.name}", types.BOOL)
        return terms.is_nonzero(flag, types.BOOL)

    def _at(self, position: Number, name: str, type: Arithmetic) -> Number:
        if self.is_abstract:
            return terms.function(f"{name}[]", type, INT, position)
        low, high = terms.bounds(position)
        value: Term = terms.variable(f"{name}[{high}]", type)
        for place in range(low, high):
            is_here = terms.compare("==", INT, position, place)
            value = choose(is_here, terms.variable(f"{name}[{place}]", type), value, type)
        return value


def written(inputs: list[AnyInput], value_of: ValueOf) -> str:
    """Text on which these runs read what a solution says that they do."""
    found: dict[tuple[int, str], Reading] = {}
    for source in inputs:
        taken = {place for place, _ in found}  # an earlier run has the first say
        for guard, position, directive, reading in source.readings:
            if value_of(guard) and value_of(position) not in taken:
                found[value_of(position), directive] = reading
    data, after_number = b"", False
    for (_, directive), reading in sorted(found.items(), key=lambda item: item[0][0]):
        if after_number and skips_space(directive):
            data += b" "
        if directive.startswith("%[") or directive in (CHARACTER, VISIBLE):
            data += bytes([value_of(reading.value)])
        elif not value_of(reading.matches):
            data += b"?"
        elif is_number(directive):
            style = directive[-1] if directive[-1] in "oxX" else ""
            data += format(value_of(reading.value), style).encode()
        elif directive != SPACE:
            data += directive.encode("latin-1")
        after_number = is_number(directive)
    directives = {directive for source in inputs for _, _, directive, _ in source.readings}
    if after_number and CHARACTER not in directives:
        data += b"\n"
    return decode(data)
