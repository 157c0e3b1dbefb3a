import dataclasses
import functools
import itertools
import json
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from testlab.c.source import File, Sources
from testlab.c.unit import translate
from testlab.suites.calls import EntryCall, Test
from testlab.suites.interface import describe
from testlab.suites.suite import make_suite, to_records
from testlab.suites.written import make_call
from testlab.support.errors import SuiteError

SOURCE = """
enum kind { NONE, SCALENE };
struct pair { int a, b; };
enum kind triangle(int a, int b, int c) { return NONE; }
double root(double x) { return x; }
void sort(int items[], int count) {}
int sum(const int items[3]) { return 0; }
void swap(int *a, int *b) {}
struct pair flip(struct pair p) { return p; }
struct pair both(int *a, int *b) { struct pair p; return p; }
char *find(const char *s) { return 0; }
int tick(void) { return 0; }
int awkward(int test, int expected, int status, int n, int N) { return 0; }
int main(void) { return 0; }
"""


@functools.cache
def units():
    return translate(Sources((File("a.c", SOURCE),)))


def interface(entry):
    return describe(units(), entry, outputs=())


def suite(entry, tests):
    return make_suite(interface(entry), tests)


@pytest.mark.parametrize(
    ("entry", "item", "arguments"),
    [
        ("triangle", (3, 4, 5), {"a": 3, "b": 4, "c": 5}),
        ("triangle", np.array([3, 4, 5]), {"a": 3, "b": 4, "c": 5}),
        ("triangle", {"c": 5, "B": 4, "a": 3.0}, {"a": 3, "b": 4, "c": 5}),
        ("triangle", EntryCall({"c": 5, "b": 4, "a": 3}), {"a": 3, "b": 4, "c": 5}),
        ("root", 2, {"x": 2.0}),
        ("root", [2], {"x": 2.0}),
        ("sum", [2], {"items": [2]}),
        ("sum", ([2],), {"items": [2]}),
        ("flip", {"a": 1, "b": 2}, {"p": {"a": 1, "b": 2}}),
        ("flip", {"p": (1, 2)}, {"p": {"a": 1, "b": 2}}),
        ("tick", (), {}),
        ("main", "3 4\n", {"args": [], "stdin": "3 4\n"}),
        ("main", (3, "a b"), {"args": ["3", "a b"], "stdin": ""}),
        ("main", {"args": "3 'a b'"}, {"args": ["3", "a b"], "stdin": ""}),
        ("main", {}, {"args": [], "stdin": ""}),
    ],
)
def test_ways_to_write_a_test(entry, item, arguments):
    assert repr(suite(entry, [item])[0].arguments) == repr(arguments)


@pytest.mark.parametrize(
    ("entry", "record", "expected"),
    [
        ("triangle", {"a": 3, "b": 4, "c": 5, "expected": "SCALENE"}, {"return": 1}),
        ("root", {"x": 1, "expected": None}, {}),
        ("root", {"x": "nan", "expected": math.nan}, {"return": math.nan}),
        ("find", {"s": "\udce9", "expected": None}, {"return": None}),
        ("find", {"s": None, "expected": ""}, {"return": ""}),
        ("sort", {"items": [2, 1], "count": 2, "expected": [1, 2]}, {"items": [1, 2]}),
        ("swap", {"a": 1, "b": 2, "expected": {"b": 1, "stdout": "x"}}, {"b": 1, "stdout": "x"}),
        ("both", {"a": 1, "b": 2, "expected": {"a": 1, "b": 2}}, {"return": {"a": 1, "b": 2}}),
        ("both", {"a": 1, "b": 2, "expected": {"a": 1}}, {"a": 1}),
        ("both", {"a": 1, "b": 2, "expected": {"a": 1, "b": 2, "stdout": None}}, {"a": 1, "b": 2}),
        ("main", {"expected": 7, "status": 1}, {"return": 1, "stdout": "7"}),
        ("main", {"expected": {"return": 1}}, {"return": 1}),
        ("main", {"expected": ""}, {"stdout": ""}),
    ],
)
def test_expected_results_survive_json_and_pandas(entry, record, expected):
    tests = suite(entry, [record])
    assert tests[0].expected == expected
    assert suite(entry, json.loads(json.dumps(to_records(tests), allow_nan=False))) == tests
    assert suite(entry, tests.to_pandas()) == tests


@pytest.mark.parametrize(
    ("entry", "tests", "message"),
    [
        ("triangle", (3, 4, 5), r"one test, not a list of tests.*\[\(3, 4, 5\)\]"),
        ("sort", ([2, 1], 2), "one test, not a list of tests"),
        ("sum", [1, 2, 3], r"one test, not a list of tests.*\[\[1, 2, 3\]\]"),
        ("main", (1, 2), "one test, not a list of tests"),
        ("root", {"x": 1}, r"Try \[\{'x': 1\}\]"),
        ("root", 4, r"Try \[4\]"),
        ("root", itertools.count(), "limit of 1,000,000"),
        ("triangle", [(1, 1, 1), (3, 4)], r"Test 2 .* 2 arguments, but triangle takes 3 \(a, b"),
        ("triangle", [(3, 4, "x y")], "Test 1, argument 'c': 'x y' is text"),
        ("triangle", [{"a": 1, "b": 2}], "no value for c"),
        ("root", [{"x": 1, "expect": 1}], "Did you mean 'expected'"),
        ("root", [{"x": 1, "X": 1}], "appears twice"),
        ("root", [{"x": 1, "test": "a\nb"}], "cannot name a test"),
        ("root", [{"x": 1, "expected": {"result": 1}}], "choices are: return, stdout"),
        ("root", [Test("a", ())], "needs at least one"),
        ("swap", [{"a": 1, "b": 2, "expected": 2}], "Name the parts"),
        ("main", [("a\0",)], "NUL"),
        ("main", [{"args": "it's"}], "unfinished quote"),
        ("main", [{"args": "1\xa02"}], "no-break space"),
        ("main", [{"test": "a"}, {"test": "a"}], "main runs once"),
        ("main", [Test("a", (EntryCall({}), EntryCall({})))], "needs exactly one"),
        ("main", ["text", None], "main takes a tuple of args"),
    ],
)
def test_slips_are_explained(entry, tests, message):
    with pytest.raises(SuiteError, match=message):
        suite(entry, tests)


def test_records_that_share_a_name_are_successive_calls():
    tests = suite("tick", [{"test": "a", "expected": 1}, {}, {"test": "a", "expected": 2}])
    assert tests.names == ("a", "t2")
    assert repr(tests["a"]) == "<Test a: () -> 1; () -> 2>"
    with pytest.raises(SuiteError, match="has 2 calls"):
        _ = tests["a"].arguments


def test_parameters_keep_names_that_are_also_keys():
    record = {"test": 1, "expected": 2, "status": 3, "n": 4, "N": 5}
    tests = suite("awkward", [record | {"test name": "x", "expected result": 6}])
    assert tests["x"] == Test("x", (EntryCall(record, {"return": 6}),))
    assert suite("awkward", to_records(tests)) == tests


def test_a_suite_is_an_immutable_sequence():
    tests = suite("root", [1, 4, 9])
    assert tests[-1] is tests["t3"]
    assert tests[1:].names == ("t2", "t3")
    assert "t1" in tests
    assert tests[0] not in tests[1:]
    assert len({tests, suite("root", [1, 4, 9]), suite("root", [1, 4, 8])}) == 2
    assert repr(tests[:1]) == "Suite of 1 test for root\n  t1: (x=1.0)"
    assert repr(suite("root", range(12))).endswith("t10: (x=9.0)\n  ... and 2 more")
    with pytest.raises(SuiteError, match="Unknown test 't4'"):
        tests["t4"]
    with pytest.raises(dataclasses.FrozenInstanceError):
        tests.interface = None


def test_names_never_collide():
    tests = suite("root", [1, {"test": "t1", "x": 2}, {"test": "big", "x": 3}])
    assert tests.names == ("t1_2", "t1", "big")
    assert (tests[1:] + tests[1:] + [5]).names == ("t1", "big", "t3", "big_2", "t5")
    assert (suite("root", [1, 2])[1:] + (3,)).names == ("t2", "t2_2")  # noqa: RUF005


def test_a_suite_from_another_interface_is_checked_again():
    wider = dataclasses.replace(interface("root"), entry="other")
    assert make_suite(wider, suite("root", [1])).interface is wider
    with pytest.raises(SuiteError, match="Test t1: Unknown parameter 'x'"):
        suite("sum", suite("root", [1]))


def test_to_pandas_has_a_row_for_each_call():
    frame = suite("sort", [([2, 1], 2), {"items": [], "count": 0, "expected": []}]).to_pandas()
    assert frame.to_dict("list") == {
        "test": ["t1", "t2"],
        "items": [[2, 1], []],
        "count": [2, 0],
        "expected": [None, []],
    }
    assert frame["count"].dtype == "int64"


def test_a_frame_as_pandas_reads_it_from_csv():
    frame = pd.DataFrame({"Items": ["[2, 1]", "[]"], "count": [2, 0], "expected": ["[1, 2]", None]})
    assert [test.expected for test in suite("sort", frame)] == [{"items": [1, 2]}, {}]
    frame = pd.DataFrame({"test": ["a", "b"], "args": [7, None]}).set_index("test")
    assert to_records(suite("main", frame)) == [
        {"test": "a", "args": ["7"], "stdin": ""},
        {"test": "b", "args": [], "stdin": ""},
    ]
    with pytest.raises(SuiteError, match="row 1, column 'a': the cell is empty"):
        suite("triangle", pd.DataFrame({"a": [1, None], "b": 1, "c": 1}))


@pytest.mark.parametrize(
    ("entry", "positional", "keywords", "arguments"),
    [
        ("triangle", (3,), {"c": 5, "b": 4}, {"a": 3, "b": 4, "c": 5}),
        ("main", (3, "a b"), {"stdin": "x"}, {"args": ["3", "a b"], "stdin": "x"}),
        ("main", ("3 4",), {}, {"args": ["3", "4"], "stdin": ""}),
        ("main", (["3"], "x"), {}, {"args": ["3"], "stdin": "x"}),
    ],
)
def test_make_call(entry, positional, keywords, arguments):
    assert make_call(interface(entry), positional, keywords) == EntryCall(arguments)


@pytest.mark.parametrize(
    ("positional", "keywords", "message"),
    [
        ((1, 2), {}, "2 arguments, but root takes 1"),
        ((), {}, "no value for x"),
        ((1,), {"x": 1}, "gives x twice"),
        ((1,), {"expected": 1}, "Unknown parameter 'expected'"),
    ],
)
def test_bad_calls(positional, keywords, message):
    with pytest.raises(SuiteError, match=message):
        make_call(interface("root"), positional, keywords)


def test_importing_loads_no_heavy_library():
    code = "import sys, testlab.suites.suite; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "numpy", "openpyxl"} & set(loaded)
