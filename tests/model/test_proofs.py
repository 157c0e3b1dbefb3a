"""No proof may fall to a test of the compiled program."""

import math
from functools import reduce

import pytest
from referees import random_c
from referees.model_checks import false_proofs

import testlab as tl
from testlab.generation.coverage.measure import run_paths
from testlab.generation.coverage.patterns import Pattern
from testlab.model import checker as model
from testlab.model import equivalence
from testlab.model.checker import Model
from testlab.model.interpreter import loops
from testlab.mutation.variants import variant_of
from testlab.programs.conditions import assumption
from testlab.running.native.probes.tracer import PathMark
from testlab.suites.calls import EntryCall

LATE_PASS = "int f(int n) { int k = 0; for (int i = 0; i < n; i++) if (i == 50) k = 1; return k; }"
LATE_CALL = "int f(int a) { static int n; int k = 0; if (++n == 200) k = 1; return k; }"
CALLS = tl.Test("calls", (EntryCall({"a": 0}),) * 200)
# Each has a statement `k = 1;` that only a rare test runs, such as the one given.
RARE = {
    "overflow": ("int f(int a) { int k = 0; if (a + 1 < a) k = 1; return k; }", (2**31 - 1,)),
    "late pass": (LATE_PASS, (51,)),
    "late call": (LATE_CALL, CALLS),
    "nested": (
        "int f(int n) { int k = 0, s = 0; for (int i = 0; i < n; i++)"
        " for (int j = 0; j < i; j++) if (++s == 999) k = 1; return k; }",
        (50,),
    ),
    "late write": (
        "int f(int n) { int k = 0, a = 0, b = 0, c = 0; while (n-- > 0)"
        " { if (c) k = 1; if (b) c++; if (a == 60) b++; a++; } return k; }",
        (70,),
    ),
    "goto": (
        "int f(int n) { int k = 0, i = 0; top: if (i == 70) k = 1; mid: i++;"
        " if (i % 2) goto mid; if (i < n) goto top; return k; }",
        (99,),
    ),
    "skipped declaration": (
        "int f(int n) { int k = 0; for (int i = 0; i < n; i++) { if (i) goto on;"
        " int s = 0; on: if (++s == 60) k = 1; } return k; }",
        (99,),
    ),
    "recursion": (
        "int f(int n) { int k = 0; if (n < 1 || n > 99) return 0; int m = f(n - 1);"
        " if (m == 150) k = 1; return m + 2 + k; }",
        (76,),
    ),
    "long array": (
        "int f(int *v) { int k = 0; if (v[299] == 7 && v[300] == 8) k = 1; return k; }",
        ([0] * 299 + [7, 8],),
    ),
    "long string": (
        "int f(const char *s) { int k = 0; if (strlen(s) == 300) k = 1; return k; }",
        ("a" * 300,),
    ),
    "long list": (
        "struct node { struct node *next; }; int f(struct node *p) { int k = 0;"
        " if (p->next->next->next->next->next->next->next) k = 1; return k; }",
        (reduce(lambda rest, _: {"next": rest}, range(8), None),),
    ),
    "negative zero": (
        "int f(double x) { int k = 0; if (x == 0 && 1 / x < 0) k = 1; return k; }",
        (-0.0,),
    ),
    "nan": ("int f(float x) { int k = 0; if (!(x < 1 || x >= 1)) k = 1; return k; }", (math.nan,)),
    "moving pointer": (
        "int f(int n) { int k = 0, t[99] = {[80] = 1}, *p = t;"
        " while (n-- > 0) if (*p++) k = 1; return k; }",
        (90,),
    ),
    "written argv": (
        "int main(int argc, char **argv) { int k = 0, n = atoi(argv[1]);"
        " for (int i = 0; i < n; i++) { if (!argv[0]) k = 1; if (i == 50) argv[0] = 0; }"
        " return k; }",
        {"args": ["60"]},
    ),
    "long input": (
        "int main(void) { int k = 0, n = 0; while (getchar() != EOF) n++;"
        " if (n == 300) k = 1; return k; }",
        {"stdin": "a" * 300},
    ),
    "end of input": (
        'int main(void) { int k = 0; char s[9]; if (scanf("%3s", s) == 1 && getchar() == 10'
        ' && scanf("%3s", s) == EOF) k = 1; return k; }',
        {"stdin": "ab\n\n"},
    ),
}
# The statement to delete, the program, and a test that shows the difference.
DELETIONS = {
    "parameter named input": (
        "input[1]++;",
        "void f(int *input, int n) { for (int i = 0; i < n; i++) if (i == 50) input[1]++; }",
        ([0, 0], 60),
    ),
    "parameter named output": (
        "putchar(65);",
        "void f(int *output, int n) { for (int i = 0; i < n; i++) if (i == 50) putchar(65); }",
        ([0], 60),
    ),
    "printed negative zero": (
        "x += 0.0;",
        'void f(double x) { if (x == x) { x += 0.0; printf("%f", x); } }',
        (-0.0,),
    ),
    "skipped space": (
        'n = scanf("%d", &a);',
        'int main(void) { int a, n = EOF; n = scanf("%d", &a); if (n != EOF) abort();'
        " return getchar(); }",
        {"stdin": " "},
    ),
    "row that is never read": (
        "i = 0;",
        "int f(int m[2][2], int i) { i = 0; int *row = m[i]; return 0; }",
        ([[1, 2], [3, 4]], 5),
    ),
    "long output": (
        "putchar(65);",
        'void f(void) { putchar(65); for (int i = 0; i < 590; i++) printf("%d,", i); }',
        (),
    ),
    "state for a later call": (
        "armed = 1;",
        "int n, armed; int f(int a) { int k = armed; if (++n == 150) armed = 1; return k; }",
        CALLS,
    ),
}
EQUIVALENT = [
    ("int f(int a) { if (a < 0) a = -a; return a; }", "a < 0", "a <= 0", "all inputs"),
    (
        "int f(int *v, int n) { int m = 0; for (int i = 0; i < n; i++)"
        " if (v[i] > m) m = v[i]; return m; }",
        *("v[i] > m", "v[i] >= m", "induction"),
    ),
    ("int m; int f(int a) { if (a > m) m = a; return m; }", "a > m", "a >= m", "induction"),
    ("double f(double x) { if (x < 0) x = -x; return x + 0.0; }", "x < 0", "x <= 0", "all inputs"),
]


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(model, "BOUNDS", (2, 4))
    monkeypatch.setattr(model, "BUDGET", 400_000)
    monkeypatch.setattr(model, "TRIES", 1)


def load(source):
    return tl.from_source(random_c.HEADERS + source)


def refuse(_):
    """A `confirm` that makes the model try every kind of proof."""
    return False


def deletion(program, statement):
    (mutant,) = tl.mutate(program, "SDL").where(original=statement)
    return mutant


def point(program, statement):
    (node,) = (each for each in program.graphs[program.entry].nodes if each.text == statement)
    return Pattern((PathMark(program.entry, node),))


def statuses(source):
    checker = Model(program := load(source))
    reached = checker.reach(point(program, "k = 1;").occurs, refuse)
    return reached.status, checker.distinguish(
        variant_of(deletion(program, "k = 1;")), refuse
    ).status


@pytest.mark.parametrize("name", RARE)
def test_a_rare_statement_is_not_proved_dead(name):
    source, test = RARE[name]
    assert tl.run(deletion(load(source), "k = 1;"), [test]).killed
    assert statuses(source) == ("unknown", "unknown")


@pytest.mark.parametrize("name", DELETIONS)
def test_a_rare_difference_is_not_proved_away(name):
    statement, source, test = DELETIONS[name]
    mutant = deletion(program := load(source), statement)
    assert tl.run(mutant, [test]).killed
    assert Model(program).distinguish(variant_of(mutant), refuse).status == "unknown"


def test_an_operand_may_run_before_another_exits():
    program = load(
        "int g(int a) { int k = 0; if (a < 0) k = 1; return k; }"
        "int h(int a) { if (a < 0) exit(0); return a; }"
        "int first(int a, int b) { return a; } int f(int a) { return first(h(a), g(a)); }"
    )
    (node,) = (each for each in program.graphs["g"].nodes if each.text == "k = 1;")
    answer = Model(program).reach(Pattern((PathMark("g", node),)).occurs, refuse)
    assert answer.status == "unknown"
    assert "order" in answer.reason


def test_a_chain_may_follow_the_compilers_order_of_calls():
    program = load(
        "int g(int a) { if (a) return 1; return 0; }"
        "int first(int a, int b) { return a; } int f(void) { return first(g(0), g(1)); }"
    )
    marks = [PathMark("g", each) for each in program.graphs["g"].nodes if "return" in each.text]
    chains = [Pattern(tuple(marks[::step]), passes=2, spans_frames=True) for step in (1, -1)]
    ((_, path),) = run_paths(program, program.suite([()]))
    assert any(each.occurs(path) for each in chains)
    for each in chains:
        assert Model(program).reach(each.occurs, refuse, 2).status == "unknown"


@pytest.mark.parametrize(("source", "old", "new", "proof"), EQUIVALENT)
def test_equivalent_mutants_are_proved(source, old, new, proof):
    (mutant,) = tl.mutate(program := load(source), "ROR").where(original=old, replacement=new)
    answer = Model(program).distinguish(variant_of(mutant), refuse)
    assert answer.status == "infeasible"
    assert proof in answer.reason


def test_a_proof_rests_on_the_assumption():
    program = load(LATE_PASS.replace("50", "3"))
    for limit, status in ((3, "infeasible"), (4, "unknown")):
        checker = Model(program, assumption(program, f"n <= {limit}"))
        assert checker.reach(point(program, "k = 1;").occurs, refuse).status == status


@pytest.mark.parametrize("seed", range(5))
def test_no_proof_about_a_random_program_falls_to_testing(seed):
    program, given, tests = random_c.subject(seed, 1024 if seed == 0 else 60)
    asked, false = false_proofs(Model(program, given), list(tests), 4)
    assert asked >= 4
    assert false == []


@pytest.mark.parametrize("source", [LATE_PASS, LATE_CALL])
def test_an_induction_that_forgets_nothing_is_caught(monkeypatch, source):
    monkeypatch.setattr(loops.Forgetter, "_forget", lambda *_: None)
    assert statuses(source) == ("infeasible", "infeasible")
    program = load(source)
    tests = program.suite([CALLS if source is LATE_CALL else (51,), (0,)])
    assert false_proofs(Model(program), list(tests), 4)[1]


def test_an_induction_that_stops_short_of_its_fixed_point_is_caught(monkeypatch):
    monkeypatch.setattr(loops.Abstraction, "size", 0)
    assert statuses(RARE["late write"][0])[0] == "infeasible"


def test_an_induction_that_compares_no_state_is_caught(monkeypatch):
    monkeypatch.setattr(equivalence, "_same_cells", lambda *_, **__: True)
    assert statuses(LATE_PASS)[1] == "infeasible"
