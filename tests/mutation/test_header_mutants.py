"""Mutants in the user's own headers and included files."""

import subprocess

import pytest

import testlab as tl
from testlab.c.compiler import find_compiler

FILES = {
    "u.h": """#ifndef U_H
#define U_H
static const int step = 2;
static inline int clamp(int v, int high)
{
    while (v > 2 * high)
        v -= high;
#ifdef EXTRA
    v = v + step;
#endif
    return v > high ? high : v;
}
#endif
""",
    "a.c": """#include "u.h"
#include "u.h"
int other(int);
int f(int a, int b) { return a > 0 ? clamp(a, 9) : other(b); }
""",
    "b.c": """#define EXTRA
#include "u.h"
#include "less.c"
int other(int b) { return clamp(less(b), 5); }
""",
    "less.c": "static int less(int n) { return n - 1; }\n",
}
ROWS = [(1, 0), (25, 0), (0, 3), (0, 12)]  # two go through each copy of `clamp`
DRIVER = """#include <stdio.h>
int f(int, int);
int main(void) { int a, b; while (scanf("%d %d", &a, &b) == 2) printf("%d\\n", f(a, b)); }
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("headers")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return tl.load(folder)


@pytest.fixture(scope="module")
def chosen(program):
    ids = "u_h-DSA-3-1 u_h-SDL-6-1 u_h-AOR-9-1 u_h-ABS-11-2 u_h-ROR-11-1 less_c-AOR-1-1"
    return tl.mutate(program).only(ids.split())


def by_compiler(sources, folder):
    sources.write(folder)
    (folder / "driver.c").write_text(DRIVER)
    find_compiler().run(["a.c", "b.c", "driver.c", "-o", "plain"], folder)
    typed = " ".join(f"{a} {b}" for a, b in ROWS)
    return subprocess.run([folder / "plain"], input=typed, capture_output=True, text=True).stdout


def kills(matrix):
    return [[cell == "K" for cell in row] for row in matrix]


def test_each_change_is_made_once_and_knows_its_place(program):
    mutants = tl.mutate(program, "ROR").where(function="clamp")
    assert len({mutant.edit for mutant in mutants}) == len(mutants) == 14
    first = mutants[0]
    assert (first.id, first.file, first.line, first.column) == ("u_h-ROR-6-1", "u.h", 6, 12)
    assert first.source == FILES["u.h"].replace("v > 2", "v < 2")
    assert first.diff.startswith("--- u.h")
    assert len(tl.metamutant(mutants).mutants) == 14  # none is compiled alone


def test_every_engine_changes_every_copy_as_the_compiler_does(program, chosen, tmp_path):
    original, expected = by_compiler(program.sources, tmp_path).split(), []
    for mutant in chosen:
        results = by_compiler(mutant.sources, tmp_path).split()
        expected.append([old != new for old, new in zip(original, results, strict=True)])
    assert len(chosen) == 6
    assert any(row[0] and row[2] for row in expected)
    assert kills(tl.run(chosen, ROWS)) == expected
    assert kills(tl.run(chosen, ROWS, engine="compile")) == expected
    assert kills(tl.run(chosen, ROWS, engine="interpret")) == expected
    with pytest.warns(tl.LabWarning, match="u_h-AOR-9-1"):  # one copy lacks that line
        assert kills(tl.run(chosen, ROWS, engine="patch")) == expected


def test_infection_is_seen_in_both_copies(chosen):
    loop = chosen["u_h-SDL-6-1"]
    assert list(tl.run(loop, ROWS, compare="statement")) == [".K.K"]
    assert list(tl.run(loop, ROWS).refine()) == ["riri"]


def test_a_header_is_saved_as_a_header(chosen, tmp_path):
    chosen.save(tmp_path)
    assert (tmp_path / "u_h-SDL-6-1.h").read_text() == chosen["u_h-SDL-6-1"].source
    assert (tmp_path / "less_c-AOR-1-1.c").exists()


def test_a_header_alone_is_a_program(tmp_path):
    text = "#pragma once\n#ifdef BIG_IMPLEMENTATION\nint is_big(int n) { return n > 9; }\n#endif\n"
    (tmp_path / "big.h").write_text(text)
    matrix = tl.run(tl.mutate(tl.load(tmp_path / "big.h"), "ROR"), [9, 10])
    assert matrix.rows["ROR-3-1"] == ".K"
