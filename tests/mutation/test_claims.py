"""A short C file kills what it claims when gcc builds it, and lists the other kills."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import testlab as tl
from testlab.mutation import claims

CODE = """#include <stdlib.h>
int total(int *items, int count) {
    int *copy = malloc(count * sizeof *copy), sum;
    sum = 0;
    for (int i = 0; i < count; i++)
        copy[i] = items[i];
    for (int i = 0; i < count; i++)
        sum += copy[i];
    free(copy);
    return sum;
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("total.c").write_text(CODE)


def saved(operators):
    program = tl.load("total.c")
    killed = tl.run(tl.mutate(program, operators), [([4, 5], 2)])
    goals = tl.generate(program, "mutation", killed.suite, mutants=killed.killed)
    goals.suite.save("more.c")
    text = Path("more.c").read_text()
    listed = set(re.findall(r"[A-Z]+-\d+-\d+", text))
    return text, [m for m in killed.killed if m.id not in listed], killed.mutants, listed


def test_a_kill_that_only_testlab_sees_is_listed():
    text, claimed, mutants, listed = saved("SDL")
    (unset,) = mutants.where(original="sum = 0;")
    assert unset.id in listed
    assert "read memory that was never set" in text
    assert "free(copy);" in [mutant.original for mutant in claimed]
    assert f"these tests kill {len(claimed)} mutants" in text
    assert "items[0] == 4" not in text


def test_an_argument_is_checked_if_a_kill_needs_it():
    def stepped(site):
        if site.text == "items[i]":
            yield "items[i]++"

    text, claimed, _, listed = saved(stepped)
    assert (len(claimed), listed) == (1, set())
    assert "assert(items[0] == 4);" in text


@pytest.mark.needs("gcc", "ubsan")
def test_gcc_kills_each_claimed_mutant():
    text, claimed, _, _ = saved("SDL,ROR")
    command = re.search(r"cc (-fwrapv.*\n.*)", text)[1]

    def fails():
        Path("a.out").unlink(missing_ok=True)
        done = subprocess.run(f"gcc {command}", shell=True, capture_output=True)
        assert Path("a.out").exists(), done.stderr
        return done.returncode != 0

    assert not fails()
    assert len(claimed) >= 10
    for mutant in claimed:
        Path("total.c").write_text(mutant.source)
        assert fails(), mutant


def test_the_command_prints_the_list():
    words = "generate total.c --criterion mutation --operators SDL -o more.c"
    output = subprocess.check_output([sys.executable, "-m", "testlab", *words.split()], text=True)
    assert "read memory that was never set: SDL-4-1" in output
    assert "SDL-4-1" in Path("more.c").read_text()


def test_a_doubtful_kill_is_not_tried_on_every_test(monkeypatch):
    program = tl.from_source("int twice(int a) { int b; b = 2 * a; return b; }")
    mutants = tl.mutate(program, "SDL").where(original="b = 2 * a;")
    matrix, runs, doubt = tl.run(mutants, list(range(50))), [], claims._doubt
    monkeypatch.setattr(claims, "_doubt", lambda *given: runs.append(1) or doubt(*given))
    note = claims.claiming_draft(matrix, matrix.suite).notes[-1]
    assert f"read memory that was never set: {mutants[0].id}" in note
    assert len(runs) == 20
