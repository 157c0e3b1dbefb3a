"""`apart(a, b)` in an assumption."""

import pytest

import testlab as tl
from testlab.programs.conditions import assumption, kept_apart

SOURCE = """
int total, table[2];
int add(int *a, int *b, int n) { if (!a || !b) return 0; return *a + *b + n; }
"""


@pytest.fixture(scope="module")
def program():
    return tl.from_source(SOURCE)


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("n > 0", []),
        ("apart(a, b)", [["a", "b"]]),
        ("n > 0 && (apart(b, a) && apart(a, &total))", [["a", "b"], ["a", "total"]]),
        ("apart(table, b)", [["b", "table"]]),
    ],
)
def test_pairs(program, text, pairs):
    found = kept_apart(assumption(program, text))
    assert sorted(sorted(symbol.name for symbol in pair) for pair in found) == pairs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("apart(a)", "two different pointers"),
        ("apart(a, a)", "two different pointers"),
        ("apart(a, b, table)", "two different pointers"),
        ("apart(a, n)", "name of a pointer"),
        ("apart(a, &n)", "name of a pointer"),
        ("apart(a, b + 1)", "name of a pointer"),
        ("apart(a, c)", "`c`|'c'"),
        ("!apart(a, b)", "joined to the rest by &&"),
        ("n > 0 || apart(a, b)", "joined to the rest by &&"),
        ("apart", "apart|function"),
    ],
)
def test_bad_uses(program, text, message):
    with pytest.raises(tl.LabError, match=message):
        assumption(program, text)


def test_a_formula_cannot_use_it(program):
    with pytest.raises(tl.LabError, match="only in an assumption"):
        tl.check(program, "G {apart(a, b)}")


def test_a_function_of_that_name_is_the_program_s_own():
    source = "int apart(int a, int b) { return a != b; } int f(int a, int b) { return a - b; }"
    program = tl.from_source(source, entry="f")
    assert tl.check(program, "F {result != 0}", assume="apart(a, b)")


def test_every_test_satisfies_it(program):
    tests = tl.pool(program, 10, assume="apart(a, b) && n > 0")
    assert len(tests) == 10
    assert all(call.arguments["n"] > 0 for test in tests for call in test.calls)
