"""Weak verdicts against the interpreter's, and against what the four points imply of each other."""

import random
from collections import Counter
from pathlib import Path

import pytest
from referees.plain_weak import POINTS, Check

import testlab as tl
from testlab.mutation.operators import OPERATORS

pytestmark = pytest.mark.filterwarnings("error::testlab.LabWarning")

MIXED = """
#include <stdio.h>
#include <stdlib.h>
int limit = 3, seen[4];
static int bump(int *total, int amount)
{
    static int calls = 0;
    calls++;
    *total += amount;
    return calls;
}
int mixed(int items[], int count, int key)
{
    int total = 0, spare[4] = {1, 0, 3, 0}, *cursor = items;
    for (int i = 0; i < count; i++) {
        int item = *cursor++;
        if (item < 0)
            continue;
        if (item == key || bump(&total, item) > limit)
            break;
        seen[i % 4] = spare[i % 4] * item;
        items[i] = total;
    }
    printf("%d %d\\n", total, key);
again:
    switch (key % 3) {
    case 0:
        total = 0;
        total = key + 1;
        break;
    case 1:
        key += 2;
        goto again;
    default:
        if (total > 9)
            exit(2);
        goto done;
    }
    do
        key -= 4;
    while (key > 0 && total);
    total += key;
done:
    return total;
}
"""
LINKED = """
struct node { int value; struct node *next; };
static int depth(struct node *list) { return list ? 1 + depth(list->next) : 0; }
int linked(struct node *list, int step)
{
    int size = depth(list);
    for (; list; list = list->next)
        list->value = size * step;
    return size;
}
"""


def chain(*values):
    return {"value": values[0], "next": chain(*values[1:])} if values else None


OWN = {
    "mixed": (
        MIXED,
        [([], 0, 0), ([2, -1, 5], 3, 1), ([0, 4, 4, 1, 7], 5, 2), ([6, 6], 2, 5), ([1, 9], 2, 9)],
    ),
    "linked": (LINKED, [(chain(), 1), (chain(0), 0), (chain(3, 3, 1), 1), (chain(4, 2), 2)]),
}
SAMPLES = {"mixed": 3, "linked": 2, "sort": 1, "newton": 1, "next_date": 1, "formatter": 1}


def load(name):
    if name in OWN:
        program = tl.from_source(OWN[name][0], entry=name)
        return program, program.suite(OWN[name][1])
    program = tl.load(name)
    return program, program.suite(random.Random(0).sample(list(program.suite()), 4))


def sample(mutants, each):
    generator, groups = random.Random(0), [mutants.where(operator=n) for n in mutants.counts]
    return [m for group in groups for m in generator.sample(list(group), min(each, len(group)))]


def disagreements(mutants, chosen, suite):
    matrices = {point: tl.run(mutants, suite, compare=point) for point in POINTS}
    wrong, letters = [], Counter()
    for mutant in chosen:
        check = Check(mutant)
        for index, test in enumerate(suite):
            for point, expected in check.cells(test).items():
                letters[expected] += 1
                cell = matrices[point][mutant][index].replace("-", ".")
                if expected not in (cell, None):
                    wrong.append((mutant, test.name, point, cell, expected))
    return wrong, letters


@pytest.mark.parametrize("name", SAMPLES)
def test_cells_are_those_of_the_interpreter(name):
    program, suite = load(name)
    mutants = tl.mutate(program)
    wrong, letters = disagreements(mutants, sample(mutants, SAMPLES[name]), suite)
    assert wrong == []
    assert min(letters["K"], letters["."]) > letters[None]


def test_the_sample_has_every_operator():
    assert set(tl.mutate(load("mixed")[0]).counts) == set(OPERATORS)


@pytest.mark.parametrize(("compiler", "name"), [("gcc", "pointer_arith"), ("clang", "state")])
def test_the_points_are_ordered(compiler, name, monkeypatch):
    """A state that is the same stays so until the change runs again. These programs never recur."""
    monkeypatch.setenv("CC", compiler)
    mutants = tl.mutate(tl.load(Path(__file__).parents[1] / "cases" / f"{name}.c"))
    tests = [f"{a} {b}\n" for a in (-5, 0, 3, 8) for b in (-2, 0, 3)]
    kills = {each: tl.run(mutants, tests, compare=each).to_numpy() for each in ("output", *POINTS)}
    assert (kills["expression"] >= kills["statement"]).all()
    assert (kills["statement"] >= kills["block"]).all()
    assert (kills["block-n"] >= kills["block"]).all()
    assert (kills["block-n"] >= kills["output"]).all()
    assert (kills["block-n"] > kills["output"]).any()
