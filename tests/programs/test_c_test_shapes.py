"""Each shape that a file of tests can have gives its columns, and each kills only its own."""

import warnings

import pytest

import testlab as tl
from testlab.c.source import File
from testlab.support.errors import LabWarning

MODULE = """
int inc(int n) { return n + 1; }
int dbl(int n) { return n * 2; }
int neg(int n) { return 0 - n; }
"""
HEAD = """#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
int inc(int), dbl(int), neg(int);
"""
ASSERTING = """
void test_inc(void) { assert(inc(5) == 6); }
void test_dbl(void) { assert(dbl(5) == 10); }
"""
RETURNING = """
int test_inc(void) { return inc(5) == 6; }
int test_dbl(void) { return dbl(5) == 10; }
"""
CHECKING = """
void test_inc(void) { CHECK(inc(5) == 6); }
void test_dbl(void) { CHECK(dbl(5) == 10); }
"""
BOTH = {"test_inc": {"inc"}, "test_dbl": {"dbl"}}
# The tear-down fails only after `test_dbl`, or after a test that was emptied.
FIXTURES = """
static int state;
void setup(void) { state = 5; }
void teardown(void) { if (state) assert(neg(5) == -5); }
void test_inc(void) { assert(inc(state) == 6); state = 0; }
void test_dbl(void) { assert(dbl(state) == 10); }
"""
WITH_FIXTURES = {"test_inc": {"inc"}, "test_dbl": {"dbl", "neg"}}


@pytest.fixture(scope="module")
def mutants():
    every = tl.mutate(tl.from_source(MODULE), "AOR")
    return every.only([mutant.id for mutant in every if "%" in mutant.replacement])


def judged(mutants, text, *notes):
    """For each column, the functions whose mutant it kills."""
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always", LabWarning)
        suite = mutants.program.suite(File("test_it.c", HEAD + text))
    assert [str(warning.message) for warning in said] == list(suite.notes)
    assert len(suite.notes) == len(notes), suite.notes
    assert all(part in note for part, note in zip(notes, suite.notes, strict=True))
    matrix = tl.run(mutants, suite)
    return {
        name: {mutant.function for mutant in mutants if name in matrix.killers(mutant)}
        for name in suite.names
    }


SHAPES = {
    "calls": (ASSERTING + "int main(void) { test_inc(); test_dbl(); }", BOTH),
    "only a main": (
        "void check(int n) { assert(dbl(n) == n + n); }"
        "int main(void) { assert(inc(5) == 6); check(5); }",
        {"main": {"inc", "dbl"}},
    ),
    "checks in main too": (
        ASSERTING + "int main(void) { test_inc(); test_dbl(); assert(neg(5) == -5); }",
        BOTH | {"main": {"neg"}},
    ),
    "checks in main, through a variable, a loop and a helper": (
        ASSERTING
        + """void same(int a, int b) { assert(a == b); }
        int main(void) {
            test_inc(); test_dbl();
            int got = neg(5);
            assert(got == -5);
            for (int n = 5; n < 7; n++) same(inc(n), n + 1); }""",
        BOTH | {"main": {"inc", "neg"}},
    ),
    "a test that is named like a fixture": (
        ASSERTING + "void resets_sign(void) { assert(neg(5) == -5); }"
        "int main(void) { resets_sign(); test_inc(); test_dbl(); }",
        {"resets_sign": {"neg"}} | BOTH,
    ),
    "a place in a table decides before a name": (
        """void up(void) {}
        void adds(void) { assert(inc(5) == 6); }
        void setup_doubles(void) { assert(dbl(5) == 10); }
        struct { void (*before)(void), (*body)(void); } all[] = {{up, adds}, {up, setup_doubles}};
        int main(void) { for (int i = 0; i < 2; i++) { all[i].before(); all[i].body(); } }""",
        {"adds": {"inc"}, "setup_doubles": {"dbl"}},
    ),
    "a test with no check and no telling name": (
        ASSERTING + 'void t3(void) { printf("%d", neg(5)); }'
        "int main(void) { test_inc(); test_dbl(); t3(); }",
        BOTH | {"t3": set()},
    ),
    "words beside assertions": (
        """void test_inc(void) { int n = inc(5); if (n) printf("expected 6, got %d", n);
            assert(n == 6); }
        void test_dbl(void) { if (neg(5) == -5) puts("ok"); else puts("that is allowed too");
            if (dbl(5) == 10) puts("it failed to stay 5, good"); else assert(0); }
        int main(void) { test_inc(); test_dbl(); }""",
        BOTH,
    ),
    "runners and helpers": (
        """
        void test_equal(int got, int wanted) { assert(got == wanted); }
        void try_dbl(int n) { test_equal(dbl(n), n + n); }
        void test_inc(void) { test_equal(inc(5), 6); }
        void test_dbl(void) { try_dbl(5); try_dbl(7); }
        void test_numbers(void) { test_inc(); test_dbl(); }
        void everything(void) { test_numbers(); }
        int main(void) { everything(); puts("ok"); }""",
        BOTH,
    ),
    "arguments, twice, and as a helper": (
        """
        void adds_one(int n) { assert(inc(n) == n + 1); }
        void test_dbl(void) { adds_one(5); assert(dbl(5) == 10); }
        int main(void) { adds_one(5); test_dbl(); adds_one(7); test_dbl(); }""",
        {"adds_one": {"inc"}, "test_dbl": {"inc", "dbl"}},
    ),
    "a callback is no test": (
        """
        int test_order(const void *a, const void *b) { return dbl(*(int *)a) - dbl(*(int *)b); }
        void test_dbl(void) { int a[] = {2, 1}; qsort(a, 2, 4, test_order); assert(*a == 1); }
        int main(void) { test_dbl(); }""",
        {"test_dbl": {"dbl"}},
    ),
    "fixtures by hand": (
        FIXTURES
        + "int main() { setup(); test_inc(); teardown(); setup(); test_dbl(); teardown(); }",
        WITH_FIXTURES,
    ),
    "fixtures in a macro": (
        FIXTURES + "#define RUN(t) setup(); t(); teardown()\n"
        "int main(void) { RUN(test_inc); RUN(test_dbl); }",
        WITH_FIXTURES,
    ),
    "a table": (
        FIXTURES
        + """struct { const char *name; void (*run)(void); } all[] = {
            {"inc", test_inc}, {"dbl", test_dbl}};
        int main(void) { for (int i = 0; i < 2; i++) { setup(); all[i].run(); teardown(); } }""",
        WITH_FIXTURES,
    ),
    "a table that is handed on": (
        FIXTURES
        + """typedef struct { void (*before)(void), (*test)(void); } Entry;
        void one(const Entry *e) { e->before(); e->test(); teardown(); }
        void each(const Entry *e) { for (; e->test; e++) one(e); }
        int main(void) { Entry all[] = {{setup, test_inc}, {setup, test_dbl}, {0}}; each(all); }""",
        WITH_FIXTURES,
    ),
    "a driver": (
        FIXTURES
        + """void run_test(void (*test)(void)) { setup(); test(); teardown(); }
        int main(void) { run_test(test_inc); run_test(test_dbl); }""",
        WITH_FIXTURES,
    ),
    "a table that is filled, and a check after each": (
        ASSERTING
        + """void sound(void) { assert(neg(5) == -5); }
        int main(void) {
            void (*tests[2])(void);
            tests[0] = test_inc, tests[1] = test_dbl;
            for (int i = 0; i < 2; i++) { tests[i](); sound(); } }""",
        {"test_inc": {"inc", "neg"}, "test_dbl": {"dbl", "neg"}},
    ),
    "tests that register themselves": (
        """static void (*all[9])(void);
        static int count;
        #define TEST(name) void name(void); \\
            __attribute__((constructor)) void add_##name(void) { all[count++] = name; } void name()
        TEST(adds) { assert(inc(5) == 6); }
        TEST(doubles) { assert(dbl(5) == 10); }
        int main(void) { for (int i = 0; i < count; i++) all[i](); }""",
        {"adds": {"inc"}, "doubles": {"dbl"}},
    ),
    "a main that counts": (
        RETURNING
        + """int main(void) {
            int (*tests[])(void) = {test_inc, test_dbl}, passed = 0;
            for (int i = 0; i < 2; i++) passed += tests[i]();
            return passed == 2 ? 0 : 1; }""",
        BOTH,
    ),
    "one expression": (RETURNING + "int main() { return !(test_inc() && test_dbl()); }", BOTH),
    "messages as results": (
        """
        #define want(text, ok) do { if (!(ok)) return text; } while (0)
        #define go(test) do { char *text = test(); if (text) return text; } while (0)
        static char *adds(void) { want("not 6", inc(5) == 6); return 0; }
        static char *doubles(void) { want("not 10", dbl(5) == 10); return 0; }
        static char *all_tests(void) { go(adds); go(doubles); return 0; }
        int main(void) { char *text = all_tests(); return text != 0; }""",
        {"adds": {"inc"}, "doubles": {"dbl"}},
    ),
    "a summary that gives the status": (
        "int bad;\n#define CHECK(ok) bad += !(ok)\n"
        + CHECKING
        + "void test_summary(void) { exit(bad); }"
        "int main(void) { test_inc(); test_dbl(); test_summary(); }",
        BOTH,
    ),
    "a test that exits": (
        "void test_stop(void) { exit(neg(5) != -5); }"
        + ASSERTING
        + "int main(void) { test_stop(); test_inc(); test_dbl(); }",
        {"test_stop": {"neg"}} | BOTH,
    ),
    "a mock's failures": (
        """int failures;
        int flaky(int n) { failures++; return n; }
        void test_inc(void) { assert(inc(flaky(5)) == 6 && failures == 1); }
        void test_dbl(void) { if (dbl(5) == 10) puts("it fails, as expected"); else abort(); }
        int main(void) { test_inc(); test_dbl(); }""",
        BOTH,
    ),
    "failures that are only data": (
        """int main(void) {
            int errors = 0;
            for (int n = 4; n < 7; n++) if (inc(n) > 5) errors++;
            const char *grade = dbl(5) > 50 ? "PASS" : "FAIL";
            assert(errors == 2 && grade); }""",
        {"main": {"inc"}},
    ),
    "no main": (FIXTURES, WITH_FIXTURES),
    "no main, with results": (RETURNING, BOTH),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_column_kills_only_what_its_test_checks(mutants, shape):
    text, expected = SHAPES[shape]
    notes = ["as one column"] if list(expected) == ["main"] else []
    found = judged(mutants, text, *notes)
    assert found == expected
    assert list(found) == list(expected)


@pytest.mark.parametrize(
    "check",
    [
        'if (!(ok)) printf("FAILED: %s\\n", #ok)',
        'puts((ok) ? "PASS" : "FAIL")',
        "if (!(ok)) errors++",
        "if (ok) passed++",
        'if (ok) puts("passed"); else puts(#ok)',
        "if (!(ok)) report(#ok)",
        'if (!(ok)) puts("Test failed: this is no correct value")',
        'if (!(ok)) goto bad; puts("PASS"); return; bad: puts("FAIL")',
        'const char *word = (ok) ? "PASS" : "FAIL"; puts(word)',
        'if (!(ok)) { puts("ERROR"); return; } puts("passed")',
        'for (int i = 0; i < 2; i++) { if (ok) { puts("PASS"); continue; } puts("FAIL"); }',
        'if (ok) puts("PASS"); else { if (errors) puts("again"); puts("did not pass"); }',
        'void *p = &errors; assert(p != NULL); puts((ok) ? "PASS" : "FAIL")',
    ],
)
def test_failures_count_though_main_returns_0(mutants, check):
    main = """int go(void) { test_inc(); test_dbl(); printf("%d %d", passed, errors); return 0; }
    int main(void) { return go(); }"""
    report = 'void report(const char *what) { printf("FAIL: %s", what); }'
    text = f"int passed, errors; {report}\n#define CHECK(ok) {check}\n{CHECKING}{main}"
    assert judged(mutants, text, "returns 0 even if a test fails") == BOTH


def test_results_count_though_main_only_adds_them_up(mutants):
    main = 'int main(void) { printf("%d of 2", test_inc() + test_dbl()); }'
    assert judged(mutants, RETURNING + main, "returns 0 even if a test fails") == BOTH


@pytest.mark.parametrize(
    ("more", "status", "kills"),
    [("", "test_inc()", set()), ("assert(neg(5) == -5);", "(assert(!test_inc()), 0)", {"neg"})],
)
def test_a_printed_failure_that_does_not_count_is_named(mutants, more, status, kills):
    text = f"""int test_inc(void) {{ return inc(5) != 6; }}
    void test_dbl(void) {{ if (dbl(5) != 10) puts("FAIL"); {more} }}
    int main(void) {{ test_dbl(); return {status}; }}"""
    found = judged(mutants, text, "does not fail them: test_dbl")
    assert found == {"test_inc": {"inc"}, "test_dbl": kills}


def test_a_set_up_that_checks_runs_before_the_tests_that_need_it(mutants):
    text = """int five;
    void init_five(void) { five = neg(-5); assert(five == 5); }
    void test_inc(void) { assert(inc(five) == 6); }
    int main(void) { init_five(); test_inc(); }"""
    found = judged(mutants, text, "init_five also runs before")
    assert found == {"init_five": {"neg"}, "test_inc": {"neg", "inc"}}


def test_checks_of_main_that_cannot_be_left_out_are_named(mutants):
    main = "int main(void) { test_inc(); test_dbl(); return neg(5) != -5; }"
    found = judged(mutants, ASSERTING + main, "every column shares their kills")
    assert found == {"test_inc": {"inc", "neg"}, "test_dbl": {"dbl", "neg"}, "main": {"neg"}}


def test_a_file_that_cannot_fail_says_so(mutants):
    text = 'void test_inc(void) { printf("%d", inc(5)); } int main(void) { test_inc(); }'
    assert judged(mutants, text, "No test of test_it.c can fail") == {"test_inc": set()}


def test_tests_that_need_each_other_are_one_column(mutants):
    text = """int n;
    void test_inc(void) { n = inc(5); }
    void test_dbl(void) { assert(dbl(n) == 12); }
    int main(void) { test_inc(); test_dbl(); }"""
    assert judged(mutants, text, "not alone: test_dbl") == {"main": {"inc", "dbl"}}


@pytest.mark.needs("cmocka")
def test_cmocka_with_a_test_that_skips_and_a_main_that_drops_the_verdict(mutants):
    text = """#include <setjmp.h>
    #include <stdarg.h>
    #include <cmocka.h>
    void adds(void **state) { assert_int_equal(inc(5), 6); }
    void setup_works(void **state) { assert_int_equal(dbl(5), 10); }
    int up(void **state) { return 0; }
    void later(void **state) { skip(); }
    const struct CMUnitTest all[] = {
        cmocka_unit_test(later), cmocka_unit_test(adds), cmocka_unit_test_setup(setup_works, up)};
    int main(void) { cmocka_run_group_tests(all, NULL, NULL); }"""
    found = judged(mutants, text, "returns 0 even if", "no column: later")
    assert found == {"adds": {"inc"}, "setup_works": {"dbl"}}


@pytest.mark.needs("check")
def test_check_with_tests_of_a_signal_and_of_an_exit(mutants):
    text = """#include <check.h>
    #include <signal.h>
    START_TEST(raises) { if (dbl(5) == 10) raise(SIGUSR1); } END_TEST
    START_TEST(exits) { exit(inc(5)); } END_TEST
    int main(void) {
        Suite *suite = suite_create("all");
        TCase *core = tcase_create("core");
        tcase_add_test_raise_signal(core, raises, SIGUSR1);
        tcase_add_exit_test(core, exits, 6);
        suite_add_tcase(suite, core);
        srunner_run_all(srunner_create(suite), CK_NORMAL); }"""
    assert judged(mutants, text, "returns 0 even if") == {"raises": {"dbl"}, "exits": {"inc"}}


def test_columns_come_in_the_order_of_the_run(mutants):
    text = """void (*tests[])(void) = {test_inc, test_dbl};
    int main(void) { for (int i = 1; i >= 0; i--) tests[i](); }"""
    assert list(judged(mutants, ASSERTING + text)) == ["test_dbl", "test_inc"]


@pytest.mark.parametrize("rest", ["", "if (n > 1) test_dbl();"])
def test_a_test_that_main_never_runs_is_named(mutants, rest):
    main = f"int main(int n, char **v) {{ test_inc(); {rest} }}"
    assert judged(mutants, ASSERTING + main, "no column: test_dbl") == {"test_inc": {"inc"}}
