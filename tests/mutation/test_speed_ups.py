"""Shared runs, the early sight of endless loops and the optimiser must each keep every cell."""

import subprocess
from random import Random

import pytest

import testlab as tl
from testlab.c.source import File
from testlab.mutation.engines import schemata
from testlab.mutation.matrix import run_for_score
from testlab.mutation.schemata import optimising
from testlab.programs.original import run_original

pytestmark = pytest.mark.filterwarnings("error::testlab.LabWarning")
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("errno", "stdio", "stdlib", "time"))
PAIRS = [(a, b) for a in (-5, 0, 1, 3) for b in (-2, 0, 3)]


@pytest.fixture(params=["plain", "optimised"])
def is_optimised(request, monkeypatch):
    monkeypatch.setattr(optimising, "pays", lambda *_: request.param == "optimised")
    return request.param == "optimised"


def rows_by_text(matrix):
    return {mutant.replacement: matrix.rows[mutant.id] for mutant in matrix.mutants}


# Each loop ends, and only one part of the state shows that it gets anywhere.
COUNTING = {
    "a register": "for (int i = 0; i < 300; i++);",
    "a global": "while (++count < 300); count = 0;",
    "a static local": "while (!next());",
    "the heap": "while (++*block < 120);",
    "errno": "while (++errno < 300);",
    "rand": "while (rand() % 300);",
    "the clock": "while (clock() < 3 * CLOCKS_PER_SEC);",
    "the input": "while (getchar() != EOF);",
    "a character that is put back": "while (!raise_input());",
}


def test_a_loop_that_ends_is_not_taken_for_endless(is_optimised):
    cases = "".join(f"if (a == {n}) {{ {loop} }}" for n, loop in enumerate(COUNTING.values()))
    program = tl.from_source(
        f"""{HEADERS} int count;
        int next(void) {{ static int n; return ++n > 300; }}
        int raise_input(void) {{ int c = getchar(); ungetc(c + 1, stdin); return c > 250; }}
        int f(int a) {{ char *block = calloc(1, 1); if (a > 99) return 0; {cases} return 0; }}
        int start(int a) {{ return f(a + 100); }}""",
        entry="start",
    )
    mutants = tl.mutate(program).where(original="a + 100", replacement="a")
    tests = [{"a": number, "stdin": "a" * 300} for number in range(len(COUNTING))]
    assert rows_by_text(tl.run(mutants, tests)) == {"a": "." * len(COUNTING)}


SHARING = {
    "a crash on a later pass": """int t[4] = {3, 1, 1, 2};
        int f(int a, int b) { int s = 0;
            for (int i = 0; i < 3; i++) s += t[(a * a + i) % 4] / (b * b + i + 1) > 0;
            return s > 1; }""",
    "a crash where errno is -1": """int f(int a, int b) { int s = 0; errno = -1;
            for (int i = 0; i < 3; i++) s += 12 / (a + i * i + b * b + 6) > 1;
            return s; }""",
    "slow and endless mutants": """int f(int a, int b) { int n = 0;
            for (unsigned short i = a; i != (unsigned short)(a + b * b); i = i + 1) n = n ^ 1;
            return n >= 0; }""",
    "a flood of output": """int f(int a, int b) {
            for (int i = 0; i < a; i = i + 1) { fputc('x', stderr); printf("%d", b > 0); }
            return 0; }""",
    "an open order and a jump past a declaration": """int g; int next(void) { return ++g; }
        int f(int a, int b) { g = a;
            switch (b) { int q; case 0: q = 1; default: a = b == 0 ? q : a + 2147483647 > a; }
            return -g + next() * (g - next()) + a; }""",
}


@pytest.mark.parametrize("name", SHARING)
def test_a_mutant_gets_the_cells_of_its_own_runs(name, is_optimised, monkeypatch):
    program = tl.from_source(HEADERS + SHARING[name], entry="f")
    mutants = tl.mutate(program, ["AOR", "ROR", "ABS"])
    optimised, builds = schemata._optimised, []
    monkeypatch.setattr(
        schemata, "_optimised", lambda *a: builds.append(optimised(*a)) or builds[0]
    )
    shared = tl.run(mutants, PAIRS)
    assert (builds[0] is not None) == is_optimised
    monkeypatch.setattr(schemata, "_optimised", lambda *_: None)
    monkeypatch.setattr(schemata, "_screened", lambda *_: {})  # so no mutant has a class
    assert tl.run(mutants, PAIRS).rows == shared.rows


FORKING = """#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int peek(int a, int b);
int main(void)
{
    int status;
    if (fork() == 0) {
        peek(0, 0);
        exit(peek(0, 1));
    }
    wait(&status);
    return status != 0;
}
"""


def test_a_fault_in_a_forked_test_kills_only_the_mutant_that_has_it(monkeypatch):
    monkeypatch.setattr(schemata, "_SMALL_WORK", 0)  # so that one test is screened too
    program = tl.from_source("""int one = 1, *wild = (int *)0x700000;
        int peek(int a, int b) { return a > b ? *(b ? wild : &one) : 0; }""")
    with pytest.warns(tl.LabWarning, match="one column"):
        rows = rows_by_text(tl.run(tl.mutate(program, "ROR"), File("test_it.c", FORKING)))
    assert [rows[text] for text in ("a <= b", "a >= b", "a == b")] == ["C", ".", "."]


def test_the_optimised_build_gives_a_deep_recursion_its_whole_stack(is_optimised):
    program = tl.from_source("int f(int n) { return n < 1 ? 0 : f(n - 1); }")
    mutants = tl.mutate(program, "ROR").where(replacement="n <= 1")
    assert rows_by_text(tl.run(mutants, [100_000])) == {"n <= 1": "."}


SCANNING = r"""#include <errno.h>
#include <stdio.h>
int main(void)
{
    int x = 7, y = 7, got = scanf("%d %d", &x, &y);
    printf("%d %d %d %d,", got, x, y, feof(stdin));
    got = scanf("%d ", &x);
    ungetc('4', stdin);
    got += scanf("%d", &y);
    printf("%d %d %d %d,", got, x, y, feof(stdin));
    char line[40] = "";
    fgets(line, sizeof line, stdin);
    got = sscanf(line, " %d%d", &x, &y);
    printf("%d %d %d %d", got, x, y, errno);
}
"""
NUMBERS = ["", "1 2", "1 2 3 4 5 6\n", "+1 -2 007x", "1-2-3\v\f4 -0-5", "0x1 2", "1 2 - 4", "1 2 3"]
NUMBERS += ["1 2 999999999 1 12345678 1234567890123", " " * 8189 + "12345 6 7 8 9 10 "]


SCANNING_REALS = r"""#include <errno.h>
#include <stdio.h>
int main(void)
{
    char line[200];
    while (fgets(line, sizeof line, stdin)) {
        float x = 7; double y = 7; int n = 7;
        printf("%d ", sscanf(line, "%f", &x));
        printf("%d ", sscanf(line, "%lf ", &y));
        printf("%a %a ", x, y);
        printf("%d ", sscanf(line, "%*s%d%f", &n, &x));
        printf("%d %a ", n, x);
        printf("%d ", scanf("%f %lf%*s", &x, &y));
        printf("%a %a %d %d\n", x, y, errno, getchar());
    }
}
"""
ODD_REALS = "-0 -0.0 . -. 5. .5 1e3 1.5e 0x1p3 1.2.3 +2.5 inf nan 1,5 16777217 9007199254740993"


def reals(seed):
    draw = Random(seed)

    def word():
        whole, part = (str(draw.randrange(10 ** draw.randint(1, 9))) for _ in range(2))
        return draw.choice([whole, f"{whole}.{part}", f"-.0{part}", draw.choice(ODD_REALS.split())])

    return "\n".join(" ".join(word() for _ in range(draw.randint(1, 4))) for _ in range(1000))


@pytest.mark.parametrize(
    ("source", "inputs"),
    [(SCANNING, NUMBERS), (SCANNING_REALS, [*map(reals, range(10)), "1", "1\n2.5 3.5", "a 1 2"])],
    ids=["whole", "real"],
)
def test_numbers_are_scanned_as_by_the_library(tmp_path, source, inputs):
    (tmp_path / "scan.c").write_text(source)
    subprocess.run(["gcc", "-w", "scan.c"], cwd=tmp_path, check=True)
    program = tl.load(tmp_path / "scan.c")
    results = program.results([{"stdin": text} for text in inputs])
    for text, result in zip(inputs, results, strict=True):
        own = subprocess.run(tmp_path / "a.out", input=text, capture_output=True, text=True)
        assert result.stdout == own.stdout


def test_for_a_score_a_run_ends_once_its_output_is_wrong():
    program = tl.from_source(rf"""{HEADERS} int f(int n) {{
        for (int i = 0; i < n; i++) if (i % 3000 < 1) printf("%d\n", i);
        return 0; }}""")
    mutants = tl.mutate(program, "ROR,AOR,CRP")
    whole, score = tl.run(mutants, [9001]), run_for_score(mutants, [9001], skip_failing=False)
    assert score.killed.ids == whole.killed.ids
    assert whole.live
    endless = mutants.where(original="i < n", replacement="1")[0].id
    assert (whole.rows[endless], score.rows[endless]) == ("T", "K")


@pytest.mark.parametrize("tests", [[3000], [3, 3000]])
def test_long_runs_that_are_handed_over_keep_their_cells(monkeypatch, tests):
    source = """int f(int n) {
        int sum = 0;
        for (int i = 0; i < n * 8; i += 8) sum += i > n;
        return sum;
    }"""
    mutants = tl.mutate(tl.from_source(source), "AOR,ROR,CRP")
    expected = tl.run(mutants, tests, engine="compile")
    monkeypatch.setattr("testlab.mutation.schemata.optimising.pays", lambda *_: True)
    monkeypatch.setattr("testlab.mutation.engines.long_runs.LONG", 1000)
    rows = [row.replace("-", ".") for row in tl.run(mutants, tests)]
    assert rows == list(expected)
    assert {"T", "K", "."} <= set("".join(rows))


def test_followers_that_are_dismissed_keep_their_cells():
    source = "int f(int n) { int s = 0; for (int i = 0; i < n; i++) s += i % 70000 > 5; return s; }"
    mutants = tl.mutate(tl.from_source(source), "ROR,CRP")
    rows = [row.replace("-", ".") for row in tl.run(mutants, [140_010])]
    assert rows == list(tl.run(mutants, [140_010], engine="compile"))


def test_screening_works_in_a_program_with_many_more_regions():
    functions = "".join(f"int f{n}(int a) {{ return a > {n}; }}\n" for n in range(300))
    calls = " + ".join(f"f{n}(a)" for n in range(300))
    mutants = tl.mutate(tl.from_source(f"{functions}int all(int a) {{ return {calls}; }}"), "ROR")
    original = run_original(mutants.program, mutants.program.suite([5]), skip_failing=False)
    built, first = schemata.prepare(mutants), mutants.where(function="f0", replacement="a >= 0")
    (row,) = schemata.estimate(
        built, original.batch, built.runner.record(original.inputs), first
    ).values()
    assert row == b"r"


def test_a_program_with_files_goes_on_after_its_stack_overflows():
    program = tl.from_source(f"""{HEADERS}
        int down(int n) {{ return n == 0 ? 0 : down(n - 1) + 1; }}
        int f(int n) {{
            FILE *log = fopen("log", "a+");
            int is_new = fgetc(log) == EOF;
            fputc('x', log);
            fflush(log);
            return is_new && down(n) >= 0;
        }}""")
    mutants = tl.mutate(program, "CRP").where(function="down", original="1", replacement="2")[:1]
    assert list(tl.run(mutants, [1, 2, 3, 4])) == ["C.C."]
