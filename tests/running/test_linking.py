"""Constructors and destructors, names that nothing defines, and Apple's headers and linker."""

import shlex
import subprocess

import pytest

import testlab as tl
from testlab.c.compiler import find_compiler
from testlab.support.errors import CompileError

HEATER = """
int read_sensor(void);
void set_relay(int on);
extern int port;
int needs_heat(int tenths) { return tenths < 185; }
void control_step(void) { set_relay(needs_heat(read_sensor() + port)); }
"""
FIRST = r"""
#include <stdio.h>
#include <stdlib.h>
static int *table;
static void start(void) __attribute__((constructor));
static void bye(void) { puts("atexit"); }
static void start(void) { table = calloc(2, sizeof *table); table[1] += 5; atexit(bye); }
__attribute__((__destructor__, used)) static void finish(void) { puts("finish"); free(table); }
int main(void) { int n = 0; scanf("%d", &n); printf("%d\n", n + table[1]); if (n) exit(3); }
"""
SECOND = r"""
#include <stdio.h>
static void __attribute__((constructor(200))) start(void) { puts("early"); }
__attribute__((destructor(200))) void last(void) { puts("last"); }
__attribute__((destructor)) void sooner(void) { puts("sooner"); }
"""
SQUARES = """
static int squares[4], starts;
__attribute__((constructor)) static void fill(void) {
    starts++;
    for (int i = 0; i < 4; i++)
        squares[i] = i * i;
}
int square(unsigned n) {
    if (squares[3] == 9)
        return squares[n % 4] * starts;
    return -1;
}
"""


def test_a_missing_name_that_no_test_reaches_does_not_matter():
    mutants = tl.mutate(tl.from_source(HEATER, entry="needs_heat"), "ROR")
    assert tl.run(mutants, [(184,), (185,), (300,)]).score == 1


def test_one_that_a_test_reaches_is_reported():
    with pytest.raises(CompileError, match=r"program\.c:5:.*nothing defines `set_relay`.*-l NAME"):
        tl.from_source(HEATER, entry="control_step").link()


def test_more_missing_names_than_a_linker_lists():
    calls = "".join(f"pin{number}();" for number in range(45))
    assert (
        tl.from_source(f"void g(void) {{ {calls} }} int f(int n) {{ return -n; }}", entry="f")(1)
        == -1
    )


def test_a_missing_library_names_the_flag():
    with pytest.raises(CompileError, match=r"library no_such_board was not found.*-L DIR"):
        tl.from_source(HEATER, entry="needs_heat", libraries=["no_such_board"]).link()


def test_constructors_and_destructors_run_in_the_order_of_a_plain_build(tmp_path):
    files = [tmp_path / "first.c", tmp_path / "second.c"]
    for file, text in zip(files, (FIRST, SECOND), strict=True):
        file.write_text(text)
    find_compiler().run([*files, "-o", "plain"], tmp_path)
    typed = ["0", "1", "0"]
    results = tl.load(files).results([{"stdin": text} for text in typed])
    for text, result in zip(typed, results, strict=True):
        done = subprocess.run([tmp_path / "plain"], input=text, capture_output=True, text=True)
        assert (result.stdout, result.status) == (done.stdout, done.returncode)


def test_a_constructor_runs_afresh_for_each_test_and_its_mutants_are_judged():
    program = tl.from_source(SQUARES)
    tests = program.suite([{"n": n, "expected": n * n} for n in range(4)])
    mutants = tl.mutate(program, "AOR,SDL")
    matrix = tl.run(mutants, tests)
    in_constructor = [mutant for mutant in mutants if mutant.line < 7]
    assert in_constructor
    assert not set(in_constructor) & set(matrix.live)
    assert tl.measure(program, "statement", tests).score > 0.8
    assert not tl.run(in_constructor[0], tests, engine="compile").live


@pytest.mark.parametrize("criterion", ["branch", "mutation"])
def test_nothing_is_proved_as_if_a_constructor_had_not_run(criterion):
    program = tl.from_source(SQUARES)
    options = {"mutants": tl.mutate(program, "SDL")} if criterion == "mutation" else {}
    goals = tl.generate(program, criterion, seed=1, **options)
    assert goals.covered
    assert not goals.infeasible


@pytest.fixture
def macos(monkeypatch):
    """zig builds with Apple's headers and names. What it builds cannot run here."""
    monkeypatch.setenv("CC", "zig")
    monkeypatch.setenv("CC", shlex.join([*find_compiler().command, "-target", "aarch64-macos"]))


@pytest.mark.usefixtures("macos")
def test_on_macos_the_library_is_called_by_its_own_names():
    program = tl.from_source(r"""
        #include <assert.h>
        #include <stdio.h>
        #include <string.h>
        int f(const char *word) {
            char copy[9];
            assert(word);
            strcpy(copy, word);
            return sprintf(copy, "%d", 1);
        }""")
    assert set(program.units[0].external) == {"strcpy", "sprintf", "__assert_rtn"}
    program.traced_with_conditions.runner  # noqa: B018


def test_a_proof_sees_through_apples_assert():
    program = tl.from_source("""
        #include <stdlib.h>
        #define assert(e) (__builtin_expect(!(e), 0) ? abort() : (void)0)
        int f(int n) { assert(n < 10); if (n > 20) return 1; return 0; }""")
    assert len(tl.generate(program, "branch").infeasible) == 1


@pytest.mark.usefixtures("macos")
def test_on_macos_a_missing_name_is_found():
    tl.from_source(HEATER, entry="needs_heat").link()
    with pytest.raises(CompileError, match="nothing defines `set_relay`"):
        tl.from_source(HEATER, entry="control_step").link()
