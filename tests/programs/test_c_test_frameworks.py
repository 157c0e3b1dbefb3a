"""One project under several frameworks, and what can be done with a suite of tests in C."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import testlab as tl
from testlab.c.source import File
from testlab.support.errors import LabError, LabWarning, OriginalFailsError, SuiteError

COUNTER = Path(__file__).parents[1] / "cases" / "counter"
NAMES = ("test_adds", "test_stops", "test_room")
FRAMEWORKS = ["assert", "macro", "check", "cmocka"]

# Small imitations of two frameworks that projects keep among their own files.
UNITY_H = """#define UNITY_FRAMEWORK_H
extern struct State { int TestFailures; } Unity;
void setUp(void), tearDown(void), UnityDefaultTestRun(void (*)(void), const char *, int);
void UnityFail(int line), UnityIgnore(void), UnityPass(void);
#define UnityBegin(file)
#define UNITY_END() Unity.TestFailures
#define RUN_TEST(test) UnityDefaultTestRun(test, #test, __LINE__)
#define TEST_ASSERT(ok) do { if (!(ok)) UnityFail(__LINE__); } while (0)
#define TEST_IGNORE() UnityIgnore()
"""
UNITY_C = """#include <setjmp.h>
#include "unity.h"
struct State Unity;
static jmp_buf out;
void UnityFail(int line) { Unity.TestFailures++; longjmp(out, 1); }
void UnityIgnore(void) { longjmp(out, 1); }
void UnityPass(void) { longjmp(out, 1); }
void UnityDefaultTestRun(void (*test)(void), const char *name, int line)
{ if (!setjmp(out)) { setUp(); test(); } tearDown(); }
"""
UNITY_TESTS = """#include "unity.h"
#include "counter.h"
static Counter *counter;
void setUp(void) { counter = counter_new(10); }
void tearDown(void) { counter_free(counter); }
static void test_adds(void) { TEST_ASSERT(counter_add(counter, 3) == 3); UnityPass(); }
static void test_later(void) { TEST_IGNORE(); TEST_ASSERT(0); }
static void test_stops(void) { TEST_ASSERT(counter_add(counter, 12) == 10); }
static void test_room(void) { TEST_ASSERT(counter_room(counter) == 10); }
"""
CARELESS_MAIN = """int main(void) {
    RUN_TEST(test_adds); RUN_TEST(test_later); RUN_TEST(test_stops); RUN_TEST(test_room);
    UNITY_END();
}"""
ACUTEST_H = """#define ACUTEST_H
#include <string.h>
struct unit { const char *name; void (*run)(void); };
extern const struct unit acutest_list_[];
static int failures;
#define TEST_LIST const struct unit acutest_list_[]
#define TEST_CHECK(ok) (failures += !(ok))
int main(int count, char **words)
{
    for (const struct unit *unit = acutest_list_; unit->run; unit++)
        for (int i = 1; i < count; i++)
            if (!strcmp(words[i], unit->name))
                unit->run();
    return failures;
}
"""
ACUTEST_TESTS = """#include "acutest.h"
#include "counter.h"
#define WITH(ok) Counter *counter = counter_new(10); TEST_CHECK(ok); counter_free(counter)
void test_adds(void) { WITH(counter_add(counter, 3) == 3); }
void test_stops(void) { WITH(counter_add(counter, 12) == 10); }
void test_room(void) { WITH(counter_room(counter) == 10); }
TEST_LIST = {{"adds", test_adds}, {"it stops", test_stops}, {"room", test_room}, {0, 0}};
"""


def load(folder=COUNTER):
    return tl.load(folder / "src" / "counter.c", include=[folder / "include"])


def with_(framework):
    return COUNTER / "tests" / f"with_{framework}.c"


def kills(matrix):
    return {mutant.id: matrix.killers(mutant).names for mutant in matrix.mutants}


@pytest.fixture(scope="module")
def program():
    return load()


@pytest.fixture(scope="module")
def matrix(program):
    return tl.run(tl.mutate(program, "ROR,AOR"), with_("assert"))


@pytest.mark.parametrize("framework", FRAMEWORKS[1:])
def test_every_framework_gives_the_same_matrix(matrix, framework):
    other = tl.run(matrix.mutants, with_(framework))
    assert other.suite.names == NAMES
    assert kills(other) == kills(matrix)


@pytest.mark.needs("gcc")
def test_kills_are_those_of_each_mutant_built_alone(matrix, tmp_path):
    text = with_("assert").read_text().replace("int main(void)", "int main(int n, char **words)")
    for number, name in enumerate(NAMES):
        line = f"setup(); {name}(); teardown();"
        text = text.replace(line, f"if (*words[1] == '{number}') {{ {line} }}")
    (tmp_path / "test.c").write_text(text)
    compiler = ["gcc", f"-I{COUNTER}/include"]
    subprocess.run([*compiler, "-c", "test.c"], cwd=tmp_path, check=True)
    for mutant in matrix.mutants:
        (tmp_path / "mutant.c").write_text(mutant.source)
        subprocess.run([*compiler, "mutant.c", "test.o"], cwd=tmp_path, check=True)
        runs = [subprocess.run(["./a.out", n], cwd=tmp_path, capture_output=True) for n in "012"]
        failed = tuple(name for name, run in zip(NAMES, runs, strict=True) if run.returncode)
        assert matrix.killers(mutant).names == failed


@pytest.mark.parametrize(
    ("files", "notes"),
    [
        ({"test_it.c": UNITY_TESTS}, ["no column: test_later"]),
        ({"test_it.c": UNITY_TESTS + CARELESS_MAIN}, ["returns 0 even if", "test_later"]),
        ({"test_it.c": ACUTEST_TESTS, "acutest.h": ACUTEST_H}, []),
    ],
    ids=["a generated runner", "a verdict that is dropped", "a main in a header"],
)
def test_a_framework_among_the_files(matrix, tmp_path, recwarn, files, notes):
    for name, text in ({"unity.h": UNITY_H, "unity.c": UNITY_C} | files).items():
        (tmp_path / name).write_text(text)
    other = tl.run(matrix.mutants, tmp_path / "test_it.c")
    assert kills(other) == kills(matrix)
    assert len(other.suite.notes) == len(notes) == len(recwarn)
    assert all(part in note for part, note in zip(notes, other.suite.notes, strict=True))
    assert list(other.suite.ignored) == (["test_later"] if notes else [])


@pytest.mark.parametrize(
    ("framework", "line", "words"),
    [
        ("assert", 10, "assert(counter_add(counter, 12) == 11)"),
        ("macro", 18, "counter_add(counter, 12) is 10"),
        ("check", 10, "counter_add(counter, 12) == 10, 11 == 11"),
        ("cmocka", 12, "0xa != 0xb"),
    ],
)
def test_a_failing_test_is_named_in_its_own_words(matrix, framework, line, words):
    text = with_(framework).read_text().replace("12), 10)", "12), 11)")
    suite = matrix.mutants.program.suite(File("bad.c", text.replace("12) == 10", "12) == 11")))
    with pytest.raises(OriginalFailsError, match="fails 1 of 3") as caught:
        tl.run(matrix.mutants, suite)
    (reason,) = [line for line in str(caught.value).splitlines() if "test_stops: " in line]
    assert f"bad.c:{line}" in reason
    assert words in reason or "10 != 11" in reason  # as a later cmocka writes it
    kept = tl.run(matrix.mutants[:1], suite, skip_failing=True)
    assert kept.suite.names == ("test_adds", "test_room")
    assert list(kept.skipped) == ["test_stops"]


def test_tests_that_loop_or_leak_cost_no_other_column(matrix):
    text = """#include <assert.h>
    #include "counter.h"
    Counter *counter;
    void test_loops(void) { while (counter_add) {} }
    void test_leaks(void) { assert(counter_room(counter_new(3)) == 3); }
    void test_makes(void) { counter = counter_new(2); }
    void test_uses(void) { assert(counter_add(counter, 1) == 1); }
    int main(void) { test_loops(); test_leaks(); test_makes(); test_uses(); }"""
    with pytest.warns(LabWarning, match="not alone: test_uses"):
        found = tl.run(matrix.mutants[:1], File("test_it.c", text), skip_failing=True)
    assert found.suite["main"].functions == ("test_leaks", "test_makes", "test_uses")
    assert list(found.skipped) == ["test_loops"]
    assert "ran out of steps" in found.skipped["test_loops"]


def test_a_suite_of_c_tests_is_a_suite(matrix, tmp_path):
    suite = matrix.suite
    assert repr(suite).splitlines()[:2] == [
        "Suite of 3 tests in C",
        "  test_adds: tests/with_assert.c:9",
    ]
    assert suite[1:].names == NAMES[1:]
    assert (suite[2:] + suite[:1] + suite[0]).names == ("test_room", "test_adds", "test_adds_2")
    assert list(suite.to_pandas()["line"]) == [9, 10, 11]
    assert tl.run(matrix.mutants, matrix.smallest_suite()).killed == matrix.killed
    suite.save(tmp_path / "copy.c")
    assert (tmp_path / "copy.c").read_text() == with_("assert").read_text()
    with pytest.raises(SuiteError, match=r"not rows.*Name a \.c file"):
        suite.save(tmp_path / "tests.csv")
    edited = suite[0].file.with_text(with_("assert").read_text().replace("test_room", "test_left"))
    assert matrix.mutants.program.suite(edited).names[-1] == "test_left"


@pytest.mark.filterwarnings("ignore:.*runs as one column")
def test_rows_and_c_tests_do_not_mix():
    program = tl.from_source("int twice(int n) { return 2 * n; }\nint main(void) { return 1; }")
    text = "#include <assert.h>\nint twice(int);\nint main(void) { assert(twice(4) == 8); }"
    suite = program.suite(File("test_it.c", text))
    assert tl.run(tl.mutate(program, "AOR"), suite).score == 1
    for first, second in [(suite, [()]), (program.suite([()]), suite)]:
        with pytest.raises(SuiteError, match="both rows and tests in C"):
            first + second
    with pytest.raises(SuiteError, match="these are tests in C"):
        program.pack(suite)


def test_a_saved_matrix_needs_no_file(matrix, tmp_path):
    folder = Path(shutil.copytree(COUNTER, tmp_path / "counter"))
    mutants = tl.mutate(load(folder), "ROR,AOR")
    first = tl.run(mutants, mutants.program.suite(folder / "tests" / "with_macro.c")[:2])
    first.save(tmp_path / "matrix.json")
    shutil.rmtree(folder)
    again = tl.load_matrix(tmp_path / "matrix.json")
    assert again.suite == first.suite
    assert tl.run(again.mutants, again.suite).rows == first.rows
    text = with_("assert").read_text()
    more = again.add_tests(again.mutants.program.suite(File("more.c", text))[2:])
    assert kills(more) == kills(matrix)
    data = json.loads((tmp_path / "matrix.json").read_text())
    data["c_tests"]["files"][0]["units"] = {"../../../../outside.c": ""}
    (tmp_path / "matrix.json").write_text(json.dumps(data))
    with pytest.raises(LabError, match="is damaged"):
        tl.load_matrix(tmp_path / "matrix.json")


@pytest.mark.filterwarnings("ignore:.*runs as one column")
def test_a_folder_gives_the_tests_of_each_program_in_it(program, tmp_path):
    head = '#include <assert.h>\n#include "counter.h"\n'
    files = {
        "all.c": "void room_tests(void); int main(void) { room_tests(); }",
        "room.c": "static void test_room(void) { assert(counter_room(counter_new(1)) == 1); }"
        "void room_tests(void) { test_room(); }",
        "a.c": "int main(void) { assert(counter_new(1)); }",
        "b.c": "int main(void) { assert(counter_new(2)); }",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(head + text)
    assert program.suite(tmp_path).names == ("a.c:main", "test_room", "b.c:main")


def test_a_file_that_the_runner_misses_is_named(program, tmp_path):
    text = (
        '#include <assert.h>\n#include "counter.h"\nvoid test_%s(void) { assert(counter_new(1)); }'
    )
    for name in ("run", "missed"):
        (tmp_path / f"test_{name}.c").write_text(text % name)
    (tmp_path / "all.c").write_text("void test_run(void); int main(void) { test_run(); }")
    with pytest.warns(LabWarning, match="test_missed.c are never run by `main`"):
        suite = program.suite(tmp_path)
    assert (suite.names, list(suite.ignored)) == (("test_run",), ["test_missed"])


def test_a_project_takes_a_file_of_bare_tests(tmp_path):
    folder = Path(shutil.copytree(COUNTER, tmp_path / "counter", ignore=lambda *_: ["tests"]))
    (folder / "tests").mkdir()
    (folder / "tests" / "bare.c").write_text(with_("assert").read_text().partition("int main")[0])
    assert tl.load(folder).suite().names == NAMES


@pytest.mark.parametrize("text", ["int helper(int n) { return n; }", "int main(void) {}", ""])
def test_a_file_with_no_test_says_what_was_looked_for(program, text):
    with pytest.raises(SuiteError, match=r"empty\.c has no test\. testlab looked for a `main`"):
        program.suite(File("empty.c", text))


def test_a_missing_file_is_named(program):
    with pytest.raises(SuiteError, match=r"no file of tests 'test_none\.c'"):
        program.suite("test_none.c")
    with pytest.raises(SuiteError, match=r"no \.c file of tests at nowhere"):
        program.suite("nowhere")


@pytest.mark.parametrize("group", ["do { body; } while (0)", "for (int i = 0; !i; i++) body"])
@pytest.mark.parametrize("run", ["do { STEPS } while (0)", "{ STEPS }", "STEPS", "({ STEPS })"])
def test_a_test_inside_another_macro_is_left_out_whole(group, run):
    program = tl.from_source("int twice(int n) { return n * 2; }")
    text = """#include <assert.h>
    int twice(int);
    static int running;
    static int begin(void) { return running = !running; }
    static void end(void) { running = 0; }
    void test_any(int n) { assert(twice(n) == n + n); }
    void test_two(void) { assert(twice(2) == 4); }
    int main(void) { GROUP({ RUN(test_two()); RUN(test_any(3)); RUN(test_any(2)); }); }"""
    run = run.replace("STEPS", "if (begin()) { call; end(); }")
    macros = f"#define RUN(call) {run}\n#define GROUP(body) {group}\n"
    mutants = tl.mutate(program, "AOR").where(replacement="n + 2")
    matrix = tl.run(mutants, File("test_it.c", macros + text))
    assert matrix.suite.names == ("test_two", "test_any")
    assert matrix.killers(mutants[0]).names == ("test_any",)
