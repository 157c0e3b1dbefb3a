import math

import numpy as np
import pytest

from testlab.c.types import (
    BOOL,
    CHAR,
    DOUBLE,
    FLOAT,
    INT,
    UNSIGNED,
    UNSIGNED_LONG,
    Array,
    Field,
    Layout,
    Pointer,
    Record,
    basic_type,
)
from testlab.suites.matching import matches, same_output
from testlab.suites.values import MAX_DEPTH, MAX_ELEMENTS, coerce

BYTE = basic_type(["unsigned", "char"])
DATE = Record(Layout("struct", "struct date", [Field("month", INT), Field("day", UNSIGNED, 5)]))
NODE = Record(Layout("struct", "struct node"))
NODE.layout.fields = [Field("value", INT), Field("next", Pointer(NODE))]


def open_array(element):
    return Array(element, None, sized=False)


def chain(length):
    node = None
    for value in range(length):
        node = {"value": value, "next": node}
    return node


@pytest.mark.parametrize(
    ("type", "given", "canonical"),
    [
        (INT, 3.0, 3),
        (INT, True, 1),
        (INT, np.int8(-3), -3),
        (INT, "SCALENE", 1),
        (UNSIGNED_LONG, 2**64 - 1, 2**64 - 1),
        (BOOL, 1, True),
        (BOOL, np.False_, False),
        (CHAR, 97, "a"),
        (CHAR, "\n", 10),
        (CHAR, "\udce9", -23),
        (BYTE, "a", 97),
        (DOUBLE, 2, 2.0),
        (DOUBLE, "-inf", -math.inf),
        (FLOAT, np.float32("nan"), math.nan),
        (DATE, (2, 29), {"month": 2, "day": 29}),
        (DATE, {"day": 1, "month": 2}, {"month": 2, "day": 1}),
        (Pointer(CHAR), b"\xe9", "\udce9"),
        (Pointer(CHAR), [104, "i", -23], "hi\udce9"),
        (Pointer(CHAR), "\udcc3\udca9", "é"),
        (Pointer(CHAR), None, None),
        (Array(CHAR, 2), "ab", "ab"),
        (Array(INT, 3), (1,), [1]),
        (Array(INT, 3), None, None),
        (Array(BYTE, 2), "ab", [97, 98]),
        (open_array(BYTE), "ab", [97, 98, 0]),
        (open_array(BYTE), b"ab", [97, 98]),
        (open_array(Array(INT, None)), np.eye(2), [[1, 0], [0, 1]]),
        (open_array(Array(INT, 2)), [[1], [2, 3]], [[1], [2, 3]]),
        (Pointer(INT), 3, 3),
        (Pointer(INT), range(2), [0, 1]),
        (Pointer(DATE), [(1, 2)], [{"month": 1, "day": 2}]),
        (Pointer(Pointer(CHAR)), ["a", None], ["a", None]),
        (Pointer(NODE), chain(MAX_DEPTH), chain(MAX_DEPTH)),
    ],
)
def test_canonical_values(type, given, canonical):
    assert repr(coerce(given, type, {"SCALENE": 1})) == repr(canonical)
    assert repr(coerce(canonical, type, {})) == repr(canonical)


@pytest.mark.parametrize(
    ("type", "given", "reason"),
    [
        (INT, 2**31, "2147483648 does not fit int, which holds -2147483648 to 2147483647"),
        (INT, 10**100, "a number of 333 bits does not fit"),
        (INT, 2.5, "2.5 is not a whole number"),
        (INT, None, "None is not a whole number"),
        (INT, "3", "'3' is text"),
        (INT, "SCALEEN", "Did you mean 'SCALENE'"),
        (UNSIGNED_LONG, 1e19, "may have been rounded"),
        (BOOL, 2, "holds 0 to 1"),
        (CHAR, "é", "not one byte"),
        (FLOAT, 1e39, "too large for float"),
        (DOUBLE, 10**400, "too large for double"),
        (DOUBLE, "1.5", "not a number"),
        (DATE, {"month": 1}, "lacks day"),
        (DATE, {"month": 1, "dya": 1}, "Unknown field 'dya'"),
        (DATE, (1, 2, 3), "Give its fields: month, day"),
        (Pointer(DATE), (1, 2), r"at \[0\], 1 is not struct date"),
        (open_array(DATE), [(1, 1), (1, 32)], r"at \[1\]\.day, 32 does not fit unsigned int : 5"),
        (Pointer(CHAR), 5, "not text"),
        (Pointer(CHAR), "\ud800", "surrogate"),
        (Array(CHAR, 3), "café", "5 bytes, but char"),
        (Array(INT, 1), [1, 2], "holds only 1"),
        (open_array(INT), 3, "not a list"),
        (open_array(Array(INT, 2)), [None], "not a list"),
        (open_array(Array(INT, None)), [[1], [2, 3]], "rows have 1 and 2"),
        (open_array(Array(Array(INT, None), 1)), [[[1]], [[2, 3]]], "rows have 1 and 2"),
        (open_array(Array(CHAR, None)), ["a", "é"], "rows have 1 and 2"),
        (Pointer(NODE), chain(MAX_DEPTH + 1), "limit of 100 levels"),
        (Pointer(INT), range(10**30), "limit of 1,000,000 elements"),
        (Pointer(INT), np.zeros(MAX_ELEMENTS + 1), "limit of 1,000,000 elements"),
    ],
)
def test_values_that_do_not_fit(type, given, reason):
    with pytest.raises(ValueError, match=reason):
        coerce(given, type, {"SCALENE": 1})


def test_a_circular_list_is_refused():
    node = {"value": 1}
    node["next"] = node
    with pytest.raises(ValueError, match="levels of nesting"):
        coerce(node, Pointer(NODE), {})


@pytest.mark.parametrize(
    ("type", "expected", "actual", "verdict"),
    [
        (INT, 1, 1, True),
        (INT, 10**9, 10**9 + 1, False),
        (DOUBLE, 1e12, 1e12 + 1, True),
        (DOUBLE, 1e-12, 2e-12, False),
        (DOUBLE, 0.0, 1e-10, True),
        (DOUBLE, 0.0, 1e-8, False),
        (DOUBLE, math.nan, float("nan"), True),
        (DOUBLE, 1.0, math.nan, False),
        (DOUBLE, math.inf, math.inf, True),
        (DOUBLE, math.inf, 1e308, False),
        (FLOAT, 0.1, float(np.float32(0.1)), True),
        (DOUBLE, 0.1, float(np.float32(0.1)), False),
        (Pointer(INT), 3, [3], True),
        (Pointer(INT), [3], 3, True),
        (Pointer(INT), [3], [3, 0], False),
        (Pointer(INT), None, [], False),
        (Pointer(Pointer(INT)), None, [None], False),
        (Pointer(NODE), chain(2), [{"value": 1, "next": [chain(1)]}], True),
        (Pointer(NODE), chain(2), chain(1), False),
        (Pointer(CHAR), "", None, False),
        (Array(CHAR, 5), "ab", "ab\0cd", True),
        (Array(CHAR, 5), "ab\0c", "ab\0c\0", True),
        (Array(CHAR, 5), "ab\0c", "ab\0cd", False),
        (Array(INT, 3), [1], [1, 0, 0], True),
        (Array(INT, 3), [1], [1, 0, 2], False),
        (Array(Array(DOUBLE, 2), 2), [[1.0]], [[1.0, 0.0], [0.0, 0.0]], True),
        (Array(Array(CHAR, 2), 2), ["a"], ["a\0", "\0\0"], True),
        (Array(NODE, 1), [], [chain(1)], True),
        (open_array(INT), [1], [1, 0], False),
    ],
)
def test_matches(type, expected, actual, verdict):
    assert matches(expected, actual, type, 1e-9) is verdict


@pytest.mark.parametrize(
    ("expected", "actual", "verdict"),
    [
        ("a\nb", "a \r\nb\t\r\n\r\n", True),
        ("\n", "", True),
        ("a", " a", False),
        ("a", "\na", False),
        ("a\nb", "a\n\nb", False),
        ("a b", "a  b", False),
    ],
)
def test_same_output(expected, actual, verdict):
    assert same_output(expected, actual) is verdict
