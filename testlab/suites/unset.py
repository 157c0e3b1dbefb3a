"""Values of which all, or some elements, may be unset."""

from collections.abc import Mapping

from testlab.c.types import Array, Type
from testlab.suites.matching import matches
from testlab.suites.values import UNSET, Value, coerce, is_text


def is_unset(value: object, type: Type, enumerators: Mapping[str, int]) -> bool:
    """People may leave out the brackets of `<unset>`, where the word can mean nothing else."""
    if not isinstance(value, str):
        return False
    is_word = value.strip().casefold() in ("unset", UNSET)
    return value == UNSET or (is_word and not is_text(type) and value not in enumerators)


def expected_value(value: object, type: Type, enumerators: Mapping[str, int]) -> Value:
    """`coerce`, for the value of a variable."""
    if is_unset(value, type, enumerators):
        return UNSET
    if isinstance(type, Array) and not is_text(type) and isinstance(value, list):
        fits = len(value) <= (type.length or 0)
        if fits and "unset" in repr(value).casefold():
            return [expected_value(element, type.element, enumerators) for element in value]
    return coerce(value, type, enumerators)


def agrees(expected: Value, actual: Value, type: Type, tolerance: float) -> bool:
    if UNSET in (expected, actual):
        return expected == actual
    return matches(expected, actual, type, tolerance)
