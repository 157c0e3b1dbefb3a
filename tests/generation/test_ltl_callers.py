"""`holds` speaks of every caller and of every value that a variable takes, on both backends."""

from functools import cache

import pytest

import testlab as tl
from testlab.generation.ltl import formulas
from testlab.generation.ltl.check import BACKENDS
from testlab.generation.spin.verifier import refute
from testlab.programs import conditions

SMALL = "k >= 0 && k <= 3"
HEADERS = "#include <assert.h>\n#include <ctype.h>\n#include <stdio.h>\n#include <stdlib.h>\n"


@cache
def load(source):
    return tl.from_source(HEADERS + source, entry="f")


def function(body, before=""):
    return load(f"{before}\nint f(int k) {{ int r = 0; {body} return r; }}")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    "body",
    [
        "if (k > 0) { int t = k; r = t--; }",
        "if (k == 1) { int t = 0; }",
        "if (k) { int t; t = k - 1; }",
        "while (k) { int t = k; k = 0; t--; }",
        "if (k) for (int t = k; t-- > 1;) r++;",
        "if (k) { int t = k; return t--; }",
        "if (k) { int t = k; if (t-- > 5) r = 1; }",
        "if (k) { int t = k; switch (t--) { case 9: r = 1; } }",
        "if (k) { int t = k; exit(t--); }",
        "if (k) { int t = k; quit(t--); }",
        "if (k) { int t = k; t--; } if (k) abort();",
        "int t = 5; if (k) { int t = k; t--; } r = t;",
        "if (k) r = inner(k);",
        "if (k) r = last(k);",
    ],
)
def test_a_variable_s_last_value_is_seen(body, backend):
    helpers = """void quit(int n) { exit(n); } int last(int t) { return t--; }
        int inner(int n) { { int t = n; return --t; } }"""
    program, assume = function(body, helpers), "k == 0 || k == 1"
    verdict = tl.check(program, "G !{t == 0}", assume=assume, backend=backend)
    assert (verdict.verdict, verdict.test.arguments) == ("violated", {"k": 1})


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("G !{t < 0}", "holds"),
        ("{k > 0} <-> F {t == k - 1}", "holds"),
        ("G(exit -> !{t == t})", "holds"),
        ("G {k > 0} -> X X X X X X exit", "holds"),
        ("G !{r == t + 1}", "violated"),
    ],
)
def test_it_is_seen_in_just_one_state(formula, verdict, backend):
    program = function("if (k > 0) { int t = k; r = t--; }")
    assert tl.check(program, formula, assume=SMALL, backend=backend).verdict == verdict


@pytest.mark.parametrize("block", ["{ int t = k; r = t--; }", "for (int t = k; t-- > 1;);"])
def test_a_last_value_in_a_program_that_the_model_does_not_cover(block):
    program = function(f"free(malloc(rand() % 4 + 1)); if (k == 1) {block}")
    assert tl.check(program, "G !{t == 0}").test.arguments == {"k": 1}


def test_a_last_value_that_is_written_through_a_pointer():
    verdict = tl.check(function("if (k > 0) { int t = k, *p = &t; --*p; }"), "G !{t == 0}")
    assert verdict.test.arguments == {"k": 1}
    assert "left in its block" in verdict.reason


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    "body",
    [
        "for (;;) { int t; t = 1; if (r++) break; t--; }",
        "int t = 0; { int t; t = 1; } t = 2;",
        "int t = 1; assert(--t);",
        "int t = 1; r = quit(t--);",
        "r = leave(1);",
    ],
)
def test_a_value_that_no_state_shows_is_no_proof(body, backend):
    helpers = "int quit(int n) { abort(); } int leave(int t) { exit(t--); }"
    assert not tl.check(function(body, helpers), "G !{t == 0}", assume=SMALL, backend=backend)


@pytest.mark.needs("spin")
@pytest.mark.parametrize(
    ("before", "body", "words"),
    [
        ("int g;", "r = g;", "reads g, which a caller"),
        ("static int g; void set(void) { g = 1; }", "r = g;", "reads g"),
        ("static int g; int *get(void) { return &g; }", "r = g;", "reads g"),
        ("static int g[2]; int *all = g;", "g[0] = 0; r = g[k & 1];", "reads g"),
        ("", "static int calls; r = calls++;", "reads calls"),
        ("", "int u; if (k) u = 0; r = u == 1;", "reads u before it is set"),
        ("", "int u[2]; u[0] = 0; r = u[k & 1] == 1;", "reads u before"),
        ("", "struct { int a, b; } u; u.a = 0; u.b++; r = u.b == 1;", "reads u before"),
        ("", "if (k) goto on; int u = 0; on: r = u == 1;", "reads u before"),
        ("", "while (k--) { int u; if (k) u = 0; r = u == 1; }", "reads u before"),
        ("int h(int n) { if (n) return 0; }", "r = h(k) == 1;", "returned none"),
        ("", "int t[3] = {0}; r = t[k];", "out of range"),
        ("", "r = 2 << (k + 30);", "out of range"),
        ("", 'scanf("%d", &r);', "scanf"),
        ("", "r = getchar();", "getchar"),
        ("", "r = isalnum(k + 48);", "cannot hold"),
        ("", "r = (char *)&k - (char *)&k + 1;", "cannot hold"),
        ("typedef int tiny __attribute__((mode(QI)));", "tiny t = 257; r = t;", "attribute"),
        (
            "static int g; static void done(int *p) { g = *p; }",
            "g = 0; { int y __attribute__((cleanup(done))) = k; } r = g;",
            "attribute",
        ),
        ("volatile int g;", "g = 0; r = g;", "volatile"),
    ],
)
def test_spin_proves_nothing_that_rests_on_what_it_does_not_know(before, body, words):
    program = function(body, before)
    assumed = conditions.assumption(program, SMALL)
    answer = refute(program, formulas.parse("G !{result == 1}"), assumed, lambda test: False)
    assert answer.status == "unknown"
    assert words in answer.reason


@pytest.mark.needs("spin")
@pytest.mark.parametrize(
    ("before", "body", "assume"),
    [
        ("int g;", "g = k; r = g - k;", ""),
        ("static int g = 2; const int c[2] = {3, 4};", "r = g + c[k & 1];", ""),
        ("int g = 2;", "r = g + k;", " && g >= 2 && g <= 5"),
        ("", "int u, t[2]; if (k) u = 2; t[1] = 0; if (k) r = u + t[1];", ""),
        ("int h(int n) { if (n) return 0; }", "h(k);", ""),
        ("", "int u __attribute__((unused)); assert(k != 1); if (k == 2) abort();", ""),
    ],
)
def test_spin_keeps_true_proofs(before, body, assume):
    program = function(body, before)
    assert tl.check(program, "G !{result == 1}", assume=SMALL + assume, backend="spin")


@pytest.mark.needs("spin")
def test_spin_tries_each_value_that_the_assumption_allows_a_global():
    program, assume = function("r = g * k;", "int g = 1;"), f"{SMALL} && g >= 0 && g <= 5"
    verdict = tl.check(program, "G !{result == 15}", assume=assume, backend="spin")
    assert (verdict.verdict, "k = 3, g = 5" in verdict.reason) == ("unknown", True)
    verdict = tl.check(program, "G !{result == 3}", assume=assume, backend="spin")
    assert verdict.test.arguments == {"k": 3}


@pytest.mark.parametrize("backend", BACKENDS)
def test_earlier_calls_of_the_entry_count(backend):
    program = function("r = calls++;", "static int calls;")
    assert tl.check(program, "F {result < 2}", assume=SMALL, backend=backend).verdict == "unknown"
    early = f"{SMALL} && calls >= 0 && calls <= 1"
    assert tl.check(program, "F {result < 2}", assume=early, backend=backend)


@pytest.mark.parametrize("backend", BACKENDS)
def test_pointers_that_may_overlap(backend):
    program = load("int f(int *a, int *b) { *a = 1; *b = 0; return *a; }")
    assert tl.check(program, "G !{result == 0}", backend=backend).verdict == "unknown"
    verdict = tl.check(program, "G !{result == 0}", assume="apart(a, b)", backend=backend)
    assert verdict.verdict == {"z3": "holds", "spin": "unknown"}[backend]


@pytest.mark.needs("spin")
def test_main_starts_with_its_globals_as_declared():
    program = tl.from_source("int g = 2; int main(void) { return g++; }")
    assert tl.check(program, "F {result == 2}", backend="spin")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("body", ["assert(k != 2);", "if (k == 2) abort();"])
def test_an_abort_is_a_real_run(body, backend, monkeypatch):
    monkeypatch.setattr(
        "testlab.generation.ltl.counterexamples.CHEAP_TESTS", 0
    )  # so that no guess finds it
    verdict = tl.check(function(body), "F exit", assume=SMALL, backend=backend)
    assert verdict.test.arguments == {"k": 2}


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_subject_s_assumption_is_the_default(tmp_path, backend):
    (tmp_path / "f.c").write_text("int f(int k) { return k; }")
    (tmp_path / "subject.toml").write_text(f'assume = "{SMALL}"')
    program = tl.load(tmp_path)
    verdict = tl.check(program, "F {result < 4}", backend=backend)
    assert (verdict.verdict, SMALL in verdict.reason) == ("holds", True)
    assert tl.check(program, "F {result < 4}", assume="", backend=backend).verdict == "violated"
