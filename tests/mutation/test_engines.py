"""The engines against each other, and against the plain compiler with one process a test."""

import random
import subprocess
from pathlib import Path

import pytest
from referees import random_c

import testlab as tl
from testlab.mutation.operators import OPERATORS

pytestmark = pytest.mark.filterwarnings("error::testlab.LabWarning")
CASES = sorted((Path(__file__).parents[1] / "cases").glob("*.c"))
PAIRS = [f"{a} {b}\n" for a in (-5, 0, 3, 8, 20) for b in (-2, 0, 3, 11)]


def load(name):
    if name in tl.subjects():
        program = tl.load(name)
        return program, program.suite()[:40]
    return tl.load(Path(__file__).parents[1] / "cases" / f"{name}.c"), PAIRS


def compare(sample, everything, tests):
    """The fast engine holds all mutants, so that a sample meets the full metamutant."""
    fast = tl.run(everything, tests)
    reference = tl.run(sample, tests, engine="compile")
    assert {m: fast[m].replace("-", ".") for m in sample} == {m: reference[m] for m in sample}


@pytest.mark.parametrize("name", [*tl.subjects(), *(path.stem for path in CASES)])
def test_the_engines_agree_on_a_sample(name):
    program, tests = load(name)
    mutants = tl.mutate(program)
    compare(random.Random(0).sample(list(mutants), 10), mutants, tests)


@pytest.mark.parametrize("seed", range(15))
def test_the_engines_agree_on_random_programs(seed):
    program, _, tests = random_c.subject(seed, 30)
    results = zip(tests, program.results(tests), strict=True)
    ended = [test for test, result in results if result.is_normal]
    mutants = tl.mutate(program)
    compare(random.Random(seed).sample(list(mutants), 10), mutants, ended)


@pytest.mark.parametrize("compiler", ["gcc", "clang", "zig"])
def test_every_operator_under_every_compiler(compiler, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    covered = set()
    for name in ("old_style", "heap", "state", "macro_arguments", "short_circuit"):
        program, tests = load(name)
        mutants, generator = tl.mutate(program), random.Random(0)
        new = sorted(set(mutants.counts) - covered) or ["UOI", "SVR", "SDL"]
        compare([generator.choice(mutants.where(operator=each)) for each in new], mutants, tests)
        covered.update(new)
    assert covered == set(OPERATORS)


@pytest.mark.needs("gcc")
@pytest.mark.parametrize("name", ["precedence", "short_circuit", "mixed_types", "exit_in_code"])
def test_kills_are_those_of_the_saved_file_run_as_a_plain_process(name, tmp_path):
    def outcomes(source):
        flags = ["-w", "-fwrapv", "-fsanitize=integer-divide-by-zero,shift-exponent"]
        flags.append("-fsanitize-undefined-trap-on-error")
        (tmp_path / "plain.c").write_text(source)
        subprocess.run(["gcc", *flags, "plain.c", "-o", "plain"], cwd=tmp_path, check=True)
        runs = (
            subprocess.run("./plain", input=pair, cwd=tmp_path, capture_output=True, text=True)
            for pair in PAIRS
        )
        return [(done.returncode, done.stdout) for done in runs]

    program, _ = load(name)
    matrix = tl.run(tl.mutate(program, "AOR,ROR,LCR,UOI,CRP,ABS"), PAIRS)
    expected = outcomes(program.source)
    ending = [mutant for mutant in matrix.mutants if "T" not in matrix[mutant]]
    for mutant in random.Random(1).sample(ending, 12):
        kills = [a != b for a, b in zip(outcomes(mutant.source), expected, strict=True)]
        assert kills == [cell.isupper() for cell in matrix[mutant]], mutant


def both(source, operators, tests, **where):
    mutants = tl.mutate(tl.from_source(source), operators).where(**where)
    rows = list(tl.run(mutants, tests))
    assert [row.replace("-", ".") for row in rows] == list(tl.run(mutants, tests, engine="compile"))
    return rows


def test_the_worked_value():
    source = """int difference_of_squares(int a, int b) {
        int sum = a + b;
        int difference = a - b;
        return sum * difference;
    }"""
    tests = [{"a": a, "b": b, "expected": e} for a, b, e in [(1, 0, 1), (4, 2, 12), (3, 2, 5)]]
    assert both(source, "AOR", tests, original="a + b", replacement="a - b") == [".KK"]
    assert both(source, "AOR", tests, replacement="sum / difference") == [".K."]


def test_every_kind_of_cell():
    source = "int f(int n, int d) { int s = 0; while (n > 0) { s += 6 / d; n -= d; } return s; }"
    tests = [(0, 1), (1, 1), (1, 9), (2, 2)]
    assert both(source, "UOI", tests, replacement="(d - 1)") == ["-C.K"]
    assert both(source, "SDL", tests, original="n -= d;") == ["-TTT"]


def test_an_operand_that_short_circuiting_skips_is_not_reached():
    source = "int f(int a, int b) { return a && b > 1; }"
    assert both(source, "ROR", [(0, 1), (1, 1)], replacement="b >= 1") == ["-K"]


def test_a_branch_that_is_not_taken_still_gives_its_type():
    source = "double f(int a, double d) { return (a ? 1 : a) / 2; }"
    assert ["K"] in [[row] for row in both(source, "SVR", [(1, 0.5)], replacement="d")][1:]


def test_the_order_of_evaluation_is_that_of_the_mutants_own_text():
    source = "int n; int next(void) { return ++n; } int f(int a) { return n - next() + a * n; }"
    assert len(both(source, "SVR,UOI", [(0,), (2,)])) > 10


def test_a_stack_overflow_is_a_crash():
    source = (
        """int depth(int n) { char pad[9000]; pad[0] = 1; return n ? pad[0] + depth(n - 1) : 0; }"""
    )
    assert both(source, "AOR", [(0,), (1000,)], replacement="n + 1") == ["-C"]


def test_a_wild_write_does_not_change_another_mutants_cells():
    source = """int table[4] = {1, 2, 3, 4}, guard = 5;
    void put(int *p, int i) { p[i] = 0; }
    int f(int i, int far) { put(table, i); return table[1] + guard + far; }"""
    mutants, tests = tl.mutate(tl.from_source(source)), [(0, 4), (1, -40), (2, 300), (3, 10**8)]
    together = tl.run(mutants, tests)
    tame = mutants.where(line=3, operator="AOR")
    assert list(together[tame]) == list(tl.run(tame, tests, engine="compile"))


def test_several_files(tmp_path):
    (tmp_path / "half.h").write_text("int half(int n);\n")
    (tmp_path / "half.c").write_text("static int by = 2; int half(int n) { return n / by; }\n")
    (tmp_path / "top.c").write_text(
        '#include "half.h"\nstatic int by = 1; int top(int n) { return half(n) + by; }\n'
    )
    mutants = tl.mutate(tl.load(tmp_path), "DSA,SDL")
    assert mutants.ids[::3] == ("half-DSA-1-1", "top-DSA-2-1")
    compare(mutants, mutants, [(0,), (12,)])


def test_a_program_that_depends_on_its_layout_falls_back_with_a_warning():
    source = """int f(int a) {
        char *start = (char *)f;
        int g(int);
        return a + ((char *)g - start);
    }
    int g(int a) { return a; }"""
    mutants = tl.mutate(tl.from_source(source, entry="f"), "AOR")[:2]
    with pytest.warns(tl.LabWarning, match="compiled alone.*undefined behaviour"):
        assert list(tl.run(mutants, [(5,)])) == ["K", "K"]
