"""`check`, on programs whose answers can be worked out by hand."""

from functools import cache

import pytest

import testlab as tl
from testlab.generation.ltl import check as checking
from testlab.generation.ltl.check import check
from testlab.model.events import Conclusion

LATE = "int f(int a) { int d; if (a > 0) d = 1; { int t = 2; a = t; } return a; }"
HIDDEN = "static int x = 1; int g(void) { return x; } int f(int a) { int x = 2; return g() + x; }"
QUITS = """#include <stdlib.h>
int g; void quit(void) { g = 2; exit(3); } int f(int a) { int x = 1; if (a) quit(); return 3; }"""
POINTERS = "int f(int a) { int x, y = 0, *p = &x, *q = a == 91 ? p : &y; *p = 0; return *q; }"
BOARD = "int f(char a) { char board[4] = {0}; board[2] = a; return 0; }"
RECURSIVE = "int f(int n) { return n > 0 && n < 3 ? f(n - 1) + 1 : 0; }"
BLINKS = "int f(int a) { int t; if (a == 5) for (;;) { a = 5; t = 1; } return 0; }"


@cache
def load(source):
    return tl.from_source(source, entry=None if "main" in source else "f")


@pytest.mark.parametrize(
    ("source", "formula", "verdict"),
    [
        (LATE, "entry & def(a) & X use(a) & F G exit", "holds"),
        (LATE, "G {d == d}", "violated"),
        (LATE, "{a > 0} <-> F(exit & {d == 1})", "holds"),
        (LATE, "{a <= 0} -> G !{d == d}", "holds"),
        (LATE, "F {t == 2} & G(exit -> !{t == 2})", "holds"),
        (LATE, "G({result == result} <-> exit)", "holds"),
        (LATE, "{a <= 0} <-> X X b3", "holds"),
        (HIDDEN, "{x == 1} U ({x == 2} & X {x == 1})", "holds"),
        (HIDDEN, "G !{x == 2 && g() == 1}", "violated"),
        (QUITS, "F exit & G(exit -> {x == 1})", "holds"),
        (QUITS, "G !(exit & {g == 2 && x == 1})", "violated"),
        (POINTERS, "G !{p == q}", "violated"),
        (POINTERS, "{a == 91} -> F {p == q && x == 0}", "holds"),
        (BOARD, "G !{board[2] == 77}", "violated"),
        (BOARD, "F {board[2] == a}", "holds"),
        (RECURSIVE, "X G !entry & G(exit -> G exit)", "holds"),
        (BLINKS, "F exit | F G {t == 1}", "holds"),
        (BLINKS, "F G !b2", "holds"),
        (BLINKS, "F G !def(t)", "violated"),
        ("int f(int a) { return 6 / a; }", "{a == 0} <-> X G use(a)", "holds"),
        ("int f(int a) { return 0; }", "{a == 0} -> G !{6 / a == 6 / a}", "holds"),
        ("int f(int result) { return 7; }", "G !{result == 8}", "violated"),
        ("int main(void) { return -1; }", "F {result == 255}", "holds"),
        ("int main(void) { return -1; }", "F {result == -1}", "violated"),
        ("void main(void) { }", "F {result == 0}", "holds"),
    ],
)
def test_what_the_atoms_mean(source, formula, verdict):
    assert check(load(source), formula).verdict == verdict


@pytest.mark.parametrize("backend", checking.BACKENDS)
def test_a_counterexample_is_small_and_expects_what_the_program_does(backend):
    program = tl.load("three_way")
    verdict = check(program, "G !{d == 40}", backend=backend)
    a, b, c = verdict.test.arguments.values()
    assert (max(a, b) < 10, min(a, b) >= 0, c) == (True, True, 3)
    assert verdict.test.expected == {"return": 40}
    values = [step.variables.get("d") for step in verdict.trace]
    assert values.index(40) == verdict.step
    assert not verdict


@pytest.mark.parametrize("backend", checking.BACKENDS)
def test_a_function_that_calls_exit_has_no_result(backend):
    verdict = check(load(QUITS), "F {result == 3}", assume="a == 0 || a == 1", backend=backend)
    assert verdict.test.arguments == {"a": 1}


def test_a_counterexample_that_ends_normally_is_preferred():
    program = load("int f(int a) { int d = 1; if (a * 3 != 37035) d = 1 / (d - 1); return d; }")
    assert check(program, "G !def(d)").test.arguments == {"a": 12345}


def test_a_crash_is_a_counterexample_without_an_expected_result():
    verdict = check(load("int f(int a) { return 6 / a; }"), "F exit")
    assert (verdict.test.arguments, verdict.test.expected, verdict.step) == ({"a": 0}, {}, None)
    assert "divided by zero" in verdict.reason


@pytest.mark.parametrize("loop", ["for (;;);", "while (a) a = 1 + a % 3;"])
def test_an_endless_run_comes_with_its_cycle(loop):
    verdict = check(load(f"int f(int a) {{ if (a == 4321) {loop} return a; }}"), "F exit")
    assert verdict.test.arguments == {"a": 4321}
    assert verdict.trace.result.ending == "over budget"
    assert len(verdict.cycle) == (6 if "while" in loop else 1)


def test_a_long_run_is_not_taken_for_an_endless_one():
    program = load("int f(int a) { int i = 0; if (a) while (i < 100000 * a) i++; return i; }")
    assert check(program, "F exit", assume="a == 1").verdict != "violated"


def test_a_violation_after_fifty_passes_is_found():
    program = load("int f(int n) { int s = 0; for (int i = 0; i < n; i++) s += 2; return s; }")
    assert check(program, "F {result != 102}").test.arguments == {"n": 51}


def test_main_and_its_input():
    source = '#include <stdio.h>\nint main() { int n = 0; scanf("%d", &n); return n * 7 == 861; }'
    assert check(load(source), "F {result == 0}").test.arguments["stdin"].split() == ["123"]


def test_the_globals_and_macros_of_one_file_can_be_read_in_another(tmp_path):
    (tmp_path / "a.c").write_text("void set(int); int f(int a) { set(a); set(0); return 0; }")
    (tmp_path / "b.c").write_text("#define N 77\nint g; void set(int p) { g = p; }")
    program = tl.load(tmp_path, entry="f")
    assert check(program, "G {g != N}").test.arguments == {"a": 77}
    assert check(program, "G {g != N}", assume="a < N && g == 0").verdict == "holds"


def test_a_sequence_of_calls():
    program = load("int count; int f(int a) { count += a * 3 == 231; return count; }")
    short = check(program, "G {count < 3}", calls=2)
    assert (short.verdict, "up to 2 calls" in short.reason) == ("unknown", True)
    calls = check(program, "G {count < 3}", calls=3).test.calls
    assert [call.arguments for call in calls] == [{"a": 77}] * 3


def test_the_reason_says_when_a_variable_is_not_set():
    assert "not yet set" in check(load(LATE), "G {d == 1}").reason


def test_a_counterexample_that_the_program_does_not_confirm_is_not_believed(monkeypatch):
    def refute(model, broken, confirm, watch, calls):
        assert not confirm(model.program.suite([(1,)])[0])
        return Conclusion("unknown", reason="asked")

    monkeypatch.setattr(checking.Model, "refute", refute)
    assert check(load(LATE), "F exit").reason == "asked"


@pytest.mark.parametrize("backend", checking.BACKENDS)
def test_an_assumption_that_nothing_satisfies_proves_nothing(backend):
    with pytest.raises(tl.LabError, match="No input satisfies"):
        check(load(LATE), "false", assume="a > 0 && a < 1", backend=backend)


def test_nor_does_one_that_takes_many_passes_to_see_through():
    slow = "int slow(int a) { int i = 0; while (i < a && i < 12) i++; return i; }"
    with pytest.raises(tl.LabError, match="No input satisfies"):
        check(load(slow + "int f(int a) { return a; }"), "false", assume="slow(a) == 13")


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"backend": "nusmv"}, "z3, spin"),
        ({"calls": 0}, "from 1 to"),
        ({"calls": 2, "backend": "spin"}, "one call"),
        ({"seed": "x"}, "whole number"),
        ({"assume": True}, "in a string"),
        ({"formula": None}, "A formula is text"),
        ({"program": "gcd"}, "takes a program"),
    ],
)
def test_bad_options(options, problem):
    with pytest.raises(tl.LabError, match=problem):
        check(**{"program": load(LATE), "formula": "F exit"} | options)
