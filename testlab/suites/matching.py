"""When a result is the one that a test expects."""

import math
import re
import struct
from itertools import zip_longest

from testlab.c.source import encode
from testlab.c.types import Array, Integer, Pointer, Real, Record, Type
from testlab.suites.values import (
    UNSET,
    StaticArray,
    Value,
    at_precision,
    element_of,
    is_text,
    is_unset,
    zero_of,
)

TOLERANCE = 1e-9
FLOAT_TOLERANCE = 1e-6  # some eight roundings of a `float`
_SIGNED_NAN = re.compile(rb" *[-+]?\b(nan|NAN)\b *")


def matches(expected: Value, actual: Value, type: Type, tolerance: float) -> bool:
    """Whether a result is the expected one. Reals may differ by the relative tolerance.

    >>> from testlab.c.types import DOUBLE
    >>> matches(0.3, [0.1 + 0.2], Pointer(DOUBLE), 1e-9)
    True
    """
    match type, expected, actual:
        case _ if actual is UNSET:
            return expected == UNSET or is_fill(expected, type)
        case Real() as real, float(wanted) | int(wanted), float(found) | int(found):
            return _near(at_precision(wanted, real), found, tolerance_for(real, tolerance))
        case Record() as record, dict(wanted), dict(found):
            return all(
                matches(wanted[str(name)], found[str(name)], member, tolerance)
                for name, member, _ in record.fields()
            )
        case _, str(wanted), str(found) if is_text(type):
            if "\0" in wanted:
                return wanted.rstrip("\0") == found.rstrip("\0")
            return wanted == found.partition("\0")[0]
        case Array(element=element, sized=True), list(wanted), list(found):
            return _match_padded(wanted, found, element, tolerance)
        case Array() | Pointer() as outer, _, _ if None not in (expected, actual):
            lefts: list[Value] = expected if isinstance(expected, list) else [expected]
            rights: list[Value] = actual if isinstance(actual, list) else [actual]
            if isinstance(rights, StaticArray) and 0 < len(lefts) < len(rights):
                rights = rights[:1] if len(lefts) == 1 else rights
                return _match_padded(lefts, rights, element_of(outer), tolerance)
            return len(lefts) == len(rights) and all(
                matches(left, right, element_of(outer), tolerance)
                for left, right in zip(lefts, rights, strict=True)
            )
    return expected == actual


def _match_padded(wanted: list[Value], found: list[Value], element: Type, tolerance: float) -> bool:
    """The elements that a test leaves out must be zero, if they are set."""
    rest = [value for value in found[len(wanted) :] if not is_unset(value)]
    pairs = zip_longest(wanted, found[: len(wanted)] + rest, fillvalue=zero_of(element))
    return all(matches(left, right, element, tolerance) for left, right in pairs)


def is_fill(value: Value, type: Type) -> bool:
    """Whether a suite recorded an unset value as the bytes that stood in it, which were 0xFE."""
    if isinstance(type, Integer):
        return value == type.wrap(0xFEFEFEFEFEFEFEFE)
    if isinstance(type, Real):
        return value in (*struct.unpack("f", b"\xfe" * 4), *struct.unpack("d", b"\xfe" * 8))
    return is_text(type) and value == ""


def tolerance_for(type: Type, tolerance: float) -> float:
    """By default, a `float` is compared at its own precision."""
    is_float = isinstance(type, Real) and type.bits == 32
    return FLOAT_TOLERANCE if is_float and tolerance == TOLERANCE else tolerance


def _near(expected: float, actual: float, tolerance: float) -> bool:
    if math.isnan(expected):
        return math.isnan(actual)
    if math.isinf(expected):
        return expected == actual
    return abs(actual - expected) <= tolerance * (abs(expected) or 1)


def same_output(expected: str, actual: str) -> bool:
    r"""Whether two outputs agree, but for white space at the end of a line or of the text.

    A NaN's sign differs between machines, so neither it nor the padding around it counts.

    >>> same_output("3 4\n", "3 4 \r\n\r\n")
    True
    """
    return _lines(expected) == _lines(actual)


def _lines(text: str) -> list[bytes]:
    return [line.rstrip() for line in _SIGNED_NAN.sub(rb"\1", encode(text)).rstrip().split(b"\n")]
