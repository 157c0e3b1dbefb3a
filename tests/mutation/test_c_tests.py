"""Every method works on tests in C, and a test kills only by failing."""

import pytest

import testlab as tl
from testlab.c.source import File
from testlab.mutation.matrix import run_for_score
from testlab.programs.trace import coverage

MODULE = """
#include <stdio.h>
#include <stdlib.h>
int clamp(int n) {
    if (n > 9)
        return 9;
    return n;
}
int twice(int n) {
    printf("%d", n + 1);
    return n * 2;
}
int unused(int n) { return n - 1; }
"""
LINKED = "#include <assert.h>\nint clamp(int), twice(int);\n"
INCLUDED = '#include <assert.h>\n#include "program.c"\n'
TESTS = """
void test_low(void) { assert(clamp(3) == 3); }
void test_high(void) { assert(clamp(12) == 9); }
void test_twice(void) { int got = twice(2); assert(got > 0); }
int main(void) { test_low(); test_high(); test_twice(); return 0; }
"""
ROWS = {
    ("n > 9", "n < 9"): "KK-",
    ("n > 9", "n >= 9"): "rr-",
    ("n > 9", "n != 9"): "Kr-",
    ("n + 1", "n - 1"): "--i",  # what it prints does not count
    ("n * 2", "n - 2"): "--K",
    ("n * 2", "n / 2"): "--i",
    ("n - 1", "n + 1"): "---",
}


def chosen(program, changes, operators="ROR,AOR,SDL"):
    made = tl.mutate(program, operators)
    found = [made.where(original=old, replacement=new)[0] for old, new in changes]
    return tl.Mutants(program, found)


@pytest.fixture(scope="module")
def module():
    return tl.from_source(MODULE)


@pytest.fixture(scope="module", params=[LINKED, INCLUDED], ids=["linked", "included"])
def matrix(module, request):
    return tl.run(chosen(module, ROWS), File("test_it.c", request.param + TESTS))


def kills(matrix):
    return [[cell in "KCT" for cell in row] for row in matrix.rows.values()]


def test_each_test_is_a_column(matrix):
    assert matrix.suite.names == ("test_low", "test_high", "test_twice")
    assert list(matrix.refine().rows.values()) == list(ROWS.values())


@pytest.mark.parametrize("engine", ["compile", "patch"])
def test_the_engines_agree(matrix, engine):
    few = matrix[2:5]
    assert kills(tl.run(few.mutants, matrix.suite, engine=engine)) == kills(few)


def test_the_interpreter_refuses(matrix):
    with pytest.raises(tl.LabError, match="cannot run tests in C"):
        tl.run(matrix.mutants, matrix.suite, engine="interpret")


def test_an_explanation_is_on_the_modules_graphs(module, matrix):
    killed, infected = matrix.explain(matrix.mutants[4]), matrix.explain(matrix.mutants[5])
    assert "test_it.c:6" in killed.summary
    assert infected.differences == {"value of n * 2": ("4", "1")}
    assert infected.mutant is matrix.mutants[5]
    assert [step.node for step in infected.mutated] == list(module.graphs["twice"].nodes)


def test_weak_mutation_kills_what_is_infected(matrix):
    weak = tl.run(matrix.mutants, matrix.suite, compare="expression")
    expected = [row.replace("i", "K").replace("r", ".") for row in ROWS.values()]
    assert list(weak.rows.values()) == expected
    assert "no strong kill" in weak.explain(weak.mutants[5]).summary


def test_coverage_is_of_the_module_alone(module, matrix):
    goals = tl.measure(module, "statement", matrix.suite)
    assert {goal.function for goal in goals} == {"clamp", "twice", "unused"}
    assert [goal.line for goal in goals if not goal.tests] == [12]
    pairs = tl.measure(module, "edge-pair", matrix.suite[:1])
    assert [goal.id for goal in pairs.covered] == ["clamp:entry-4F-6", "clamp:4F-6-exit"]
    counts = coverage(module, matrix.suite)
    assert [counts.get(node, 0) for node in module.graphs["clamp"].nodes] == [2, 2, 1, 1, 2]
    trace = tl.trace(module, matrix.suite["test_high"])
    assert [(step.line, step.outcome) for step in trace][1:3] == [(4, "true"), (5, "")]
    assert trace[1].variables == {"n": 12}


def test_several_files_keep_their_order(module, matrix, monkeypatch):
    text = LINKED + "void test_edge(void) { assert(clamp(9) + clamp(8) == 17); }"
    other = module.suite(File("test_more.c", text))
    mixed = matrix.suite[:1] + other + matrix.suite[1:]
    whole = tl.run(matrix.mutants, mixed)
    added = matrix.add_tests(other)
    assert whole.suite.names == ("test_low", "test_edge", "test_high", "test_twice")
    assert whole[:, list(added.suite.names)].rows == added.rows
    assert list(whole.refine().rows.values())[:2] == ["KKK-", "rir-"]
    monkeypatch.setattr("testlab.mutation.twins.cores", lambda: 1)  # one file after another
    score = run_for_score(matrix.mutants, mixed, skip_failing=False)
    assert score.killed.ids == whole.killed.ids
    assert score.rows[matrix.mutants[0].id] == "K_K-"


ENDINGS = """
#include <stdlib.h>
int leaves(int n) { if (n > 1) exit(0); return n; }
int fails(int n) { if (n > 2) exit(3); return n; }
int waits(int n) { while (n > 3) {} return n; }
int holds(int n) { int *p = malloc(4); *p = n; n = *p; free(p); return n; }
"""
FORKING = """
#include <assert.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int leaves(int), fails(int), waits(int), holds(int);
static void all(void) { assert(leaves(0) + fails(0) + waits(0) + holds(1) == 1); }
void test_here(void) { all(); }
void test_in_a_child(void) {
    int status;
    if (fork() == 0) { all(); exit(0); }
    wait(&status);
    assert(status == 0);
}
void test_ignores_its_child(void) { if (fork() == 0) { all(); exit(0); } }
int main(void) { test_here(); test_in_a_child(); test_ignores_its_child(); }
"""


def test_endings_in_a_test_and_in_a_process_that_it_forks():
    rows = {
        ("n > 1", "n < 1"): "...",
        ("n > 2", "n < 2"): "KK.",
        ("n > 3", "n < 3"): "TTT",
        ("free(p);", ";"): "CCC",
        ("*p = n;", ";"): "CCC",
        ("n > 3", "n >= 3"): "...",
    }
    found = tl.run(chosen(tl.from_source(ENDINGS), rows), File("test_it.c", FORKING))
    assert list(found.rows.values()) == list(rows.values())
    assert found[-1:].refine().rows == {found.mutants[-1].id: "rrr"}


CHECK = """
#include <check.h>
#include <stdlib.h>
#include <signal.h>
int fails(int), waits(int), holds(int);
START_TEST(exits) { fails(3); } END_TEST
START_TEST(aborts) { if (holds(1) == 1) abort(); } END_TEST
START_TEST(loops) { ck_assert_int_eq(waits(_i), _i); } END_TEST
int main(void) {
    Suite *suite = suite_create("all");
    TCase *cases = tcase_create("all");
    tcase_add_exit_test(cases, exits, 3);
    tcase_add_test_raise_signal(cases, aborts, SIGABRT);
    tcase_add_loop_test(cases, loops, 0, 4);
    suite_add_tcase(suite, cases);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    return srunner_ntests_failed(runner);
}
"""


@pytest.mark.needs("check")
def test_check_forks_as_usual():
    rows = {("n > 2", "n < 2"): "K--", ("*p = n;", ";"): "-C-", ("n > 3", "n >= 3"): "--T"}
    found = tl.run(chosen(tl.from_source(ENDINGS), rows), File("test_it.c", CHECK))
    assert list(found.rows.values()) == list(rows.values())


CATCHING = """
#include <setjmp.h>
#include <stdlib.h>
#include <signal.h>
int first(const int *);
static sigjmp_buf back;
static void caught(int signal) { siglongjmp(back, 1); }
void test_null_is_refused(void) {
    signal(SIGABRT, caught);
    signal(SIGSEGV, caught);
    if (!sigsetjmp(back, 1)) { first(0); exit(1); }
}
int main(void) { test_null_is_refused(); }
"""


def test_a_test_can_catch_an_abort_but_no_memory_fault():
    program = tl.from_source(
        "#include <assert.h>\nint first(const int *p) { assert(p); return *p; }"
    )
    mutants = chosen(program, [("assert(p);", ";"), ("return *p;", ";")])
    found = tl.run(mutants, File("test_it.c", CATCHING))
    assert list(found.rows.values()) == ["C", "-"]


@pytest.mark.parametrize("use", ["", "load(0);", "int n __attribute__((cleanup(load)));"])
def test_only_a_helper_that_is_used_costs_a_process_for_each_test(module, use):
    helper = '#include <stdio.h>\nvoid load(int *n) { fopen("data", "w"); }\n'
    text = LINKED + helper + TESTS.replace("int got", f"{use} int got")
    (file,) = module.suite(File("test_it.c", text)).test_files
    assert module.test_program(file).runner.executable.isolated == bool(use)


def test_results_and_experiments(module, matrix):
    assert [result.has_passed for result in module.results(matrix.suite)] == [True] * 3
    version = tl.from_source(MODULE.replace("return 9", "return 8"))
    faults = tl.run(tl.faults(module, {"eight": version}), matrix.suite)
    assert faults.rows == {"eight": ".K."}
    assert tl.experiment(matrix, ["ROR"], faults=faults, seeds=2).suite("ROR").is_in_c


def test_a_sample_has_the_rows_of_the_whole(module):
    tests, mutants = File("test_it.c", LINKED + TESTS), tl.mutate(module, "ROR,AOR")
    whole, sample = tl.run(mutants, tests), tl.sample(mutants, 0.5, seed=1)
    assert 0 < len(sample) < len(mutants)
    assert tl.run(sample, tests).rows == {id: whole.rows[id] for id in sample.ids}


def test_weak_mutation_sees_what_a_constructor_does():
    source = """static int base;
    __attribute__((constructor)) static void start(void) { base = 10; }
    int add(int n) { return n + base; }"""
    text = """#include <assert.h>
    int add(int);
    void test_adds(void) { assert(add(100) > 0); }
    int main(void) { test_adds(); }"""
    tests = File("test_it.c", text)
    mutants = tl.mutate(tl.from_source(source), "CRP").where(line=2)
    assert tl.run(mutants, tests).score == 0
    assert tl.run(mutants, tests, compare="statement").score == 1


def test_an_assertion_kills_a_mutant_that_gives_it_no_truth_value():
    program = tl.from_source("_Bool is_fine(int n) { return 1; }")
    text = """#include <assert.h>
    _Bool is_fine(int);
    void test_asks(void) { assert(is_fine(1)); }
    void test_only_calls(void) { is_fine(1); }
    int main(void) { test_asks(); test_only_calls(); }"""
    assert tl.run(tl.mutate(program, "SDL"), File("test_it.c", text)).rows == {"SDL-1-1": "C."}


def test_a_test_that_loops_is_set_aside_alone(module):
    text = LINKED + TESTS.replace("int got", "for (;;) putchar(0); int got")
    found = tl.run(chosen(module, ROWS), File("test_it.c", text), skip_failing=True)
    assert list(found.skipped) == ["test_twice"]
    assert found.rows[found.mutants[0].id] == "KK"
