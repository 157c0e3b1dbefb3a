"""No shortcut of the `schemata` engine may change a cell."""

import subprocess
import sys

import pytest

import testlab as tl
from testlab.mutation.engines import schemata
from testlab.mutation.schemata.screening import Regions
from testlab.programs.original import run_original
from testlab.running.runner import Runner

pytestmark = pytest.mark.filterwarnings("error::testlab.LabWarning")
PAIRS = [(a, b) for a in (-5, 0, 1, 3, 8) for b in (-2, 0, 3, 11)]
PROGRAMS = {
    "a class that parts on a later pass": """int f(int a, int b) {
        int s = 0;
        for (int i = 0; i < 4; i++) s += (i + a > b) + (i * a == 3);
        return s; }""",
    "a class that parts in a later call": """int g(int x, int y) { return x > y; }
        int f(int a, int b) { return g(a, b) ? g(b, 3) + 4 : g(a, 0); }""",
    "crashes inside a region": """int t[4] = {3, 0, 1, 2};
        int f(int a, int b) { return b > 0 && a > 0 ? t[a % 4] / b + (a << b % 5) : t[0]; }""",
    "errno": """#include <errno.h>
        #include <math.h>
        int f(int a, int b) { int big = sqrt(a * a) > 50 + b; return big + errno; }""",
    "reals of each width": """double f(int a, int b) {
        float x = a * 0.5f; long double y = b * 0.25L + x; return 1 / (x * 0.0) + y; }""",
    "statics and initial values": """int base = 2;
        int f(int a, int b) { static int calls = 1; base += a; return calls++ * base > b; }""",
    "a compound literal": """int f(int a, int b) {
        int *p = a > 0 ? (int[]){a + 1} : (int[]){b - 1}; return *p * 2; }""",
    "bit-fields and a macro": """#define TWICE(x) ((x) + (x))
        struct s { unsigned low : 3; };
        int f(int a, int b) { struct s v = {a}; v.low += b > 1; return TWICE(v.low - b); }""",
    "the heap and the library": """#include <stdio.h>
        #include <stdlib.h>
        int f(int a, int b) { char s[4]; int n, *p = malloc(8); sprintf(s, "%d", a % 9 + b % 9);
            sscanf(s, "%d", &n); p[n > 0] = n; n = p[n > 0]; free(p); return n; }""",
    "a null string": """#include <string.h>
        int f(int a, int b) { char *s = "abc", *t = 0; return strlen(a > b ? s : "") + !t; }""",
}


def with_and_without_shortcuts(program, tests, monkeypatch):
    fast = tl.run(tl.mutate(program), tests)
    assert schemata.prepare(fast.mutants).regions.of
    monkeypatch.setattr(Regions, "_around", lambda *_: None)
    judge = Runner.judge
    monkeypatch.setattr(Runner, "judge", lambda *given, **options: judge(*given))
    monkeypatch.setattr(schemata, "_built", {})
    slow = tl.run(tl.mutate(program), tests)
    assert not schemata.prepare(slow.mutants).regions.of
    return [dict(zip(each.mutants.ids, each, strict=True)) for each in (fast, slow)]


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_cell_of_a_small_program(name, monkeypatch):
    fast, slow = with_and_without_shortcuts(tl.from_source(PROGRAMS[name]), PAIRS, monkeypatch)
    assert fast == slow


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("name", ["triangle", "sort"])
def test_every_cell_of_a_subject(name, compiler, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    fast, slow = with_and_without_shortcuts(tl.load(name), None, monkeypatch)
    assert fast == slow


def test_a_very_long_function_is_not_screened_and_the_others_are(monkeypatch):
    monkeypatch.setattr("testlab.mutation.schemata.screening.MAX_REGIONS", 2)
    program = tl.from_source(PROGRAMS["a class that parts in a later call"])
    mutants = tl.mutate(program)
    screened = schemata.prepare(mutants).regions.of
    assert {each.function for each in mutants if each.id in screened} == {"g"}
    fast, slow = with_and_without_shortcuts(program, PAIRS, monkeypatch)
    assert fast == slow


def test_cells_that_are_not_infected_are_not_run(monkeypatch):
    mutants = tl.mutate(tl.from_source("int f(int age) { return age >= 18; }"), "ROR")
    judged, due = schemata._judged, {}
    monkeypatch.setattr(
        schemata, "_judged", lambda *a, **k: due.update(k["rows"]) or judged(*a, **k)
    )
    matrix = tl.run(mutants, [10, 18, 30])
    (strict,) = mutants.where(replacement="age > 18")
    assert matrix[strict] == ".K."
    assert due[strict.id][::2] == b".."


def test_a_wild_write_does_not_reach_the_next_mutant():
    source = """const int limit = 3; int cells[2];
        int f(int a, int b) { int *p = cells; p[a > b] = 1; return cells[0] + limit; }"""
    mutants = tl.mutate(tl.from_source(source))
    sound = mutants.where(operator="ROR")
    together = tl.run(mutants, PAIRS)
    assert [together[mutant] for mutant in sound] == list(tl.run(sound, PAIRS, engine="compile"))


@pytest.mark.parametrize("name", ["triangle", "gcd", "formatter"])
def test_stopping_at_a_kill_keeps_each_status(name):
    mutants = tl.mutate(program := tl.load(name))
    original = run_original(program, program.suite()[:20], skip_failing=False)
    whole = schemata.fill(mutants, original)
    short = schemata.fill(mutants, original, stops_at_kill=True)
    assert any("_" in row for row in short)
    for full, row in zip(whole, short, strict=True):
        pairs = zip(full, row, strict=True)  # a wrong output may come before a crash or a loop
        assert all(cell in (known, "_") or known + cell in ("CK", "TK") for known, cell in pairs)
        assert row == full or row != row.lower()


def test_a_damaged_or_unwritable_cache_changes_nothing(tmp_path, monkeypatch):
    def run():
        command = [sys.executable, "-m", "testlab", "run", "middle", "--operators", "ROR", "--json"]
        command.append("--fresh")  # reused cells would need no metamutant
        return subprocess.run(command, capture_output=True, check=True).stdout

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cold = run()
    stored = {entry: entry.stat() for entry in tmp_path.glob("testlab/object-*")}
    assert len(stored) == 6  # runtime, marked text, and two programs as objects and linked
    assert run() == cold
    for entry, before in stored.items():
        assert entry.stat().st_ino == before.st_ino
        entry.write_bytes(entry.read_bytes()[:-100])
    assert run() == cold
    assert all(entry.stat().st_size == before.st_size for entry, before in stored.items())
    monkeypatch.setenv("XDG_CACHE_HOME", str(entry))  # a file, so no folder can be made in it
    assert run() == cold
