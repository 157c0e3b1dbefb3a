"""Reach, infection and propagation, against worked cases and a plain comparison of traces."""

import random
from pathlib import Path

import pytest

import testlab as tl
from testlab.programs.trace import trace_test

POSTAGE = """
int postage(int kilos)
{
    if (kilos <= 0)
        return 0;
    int price = 2 * kilos;
    return price > 10 ? 10 : price;
}
"""
HEADERS = "#include <stdio.h>\n#include <stdlib.h>\n"


def matrix_of(source, operator, tests, **where):
    mutants = tl.mutate(tl.from_source(HEADERS + source), operator).where(**where)
    return tl.run(mutants[0], tests)


@pytest.mark.parametrize("engine", ["schemata", "compile"])
def test_the_four_stages(engine):
    (mutant,) = tl.mutate(tl.from_source(POSTAGE), "AOR").where(replacement="2 + kilos")
    matrix = tl.run(mutant, [0, 2, 20, 3], engine=engine)
    assert matrix.refine()[mutant] == "-riK"
    why = matrix.explain(mutant, "t3")
    assert (why.cell, why.row) == ("i", "-riK")
    assert why.differences == {"value of 2 * kilos": ("40", "22")}
    assert "gives `22` where `2 * kilos` gives `40`" in why.summary
    steps = why.original[why.infected_at[0]], why.mutated[why.infected_at[1]]
    assert [step.variables["price"] for step in steps] == [40, 22]
    assert "does not reach" in matrix.explain(mutant, 0).summary
    assert "does not infect" in matrix.explain(mutant, 1).summary
    assert matrix.explain(mutant).cell == "K"
    assert matrix[:, :3].explain(mutant).cell == "i"


@pytest.mark.parametrize(
    ("source", "deleted", "tests", "row", "what"),
    [
        ("int f(int n) { n = 3; return 0; }", "n = 3;", [3, 4], "ri", "n"),
        ("int f(int n) { if (n) { int m = n; } return 0; }", "if (n) { int m = n; }", [1], "r", ""),
        ("int f(int n) { if (n) return 0; return 0; }", "return 0;", [1], "i", "next step"),
        ("int f(int n) { switch (n) { case 1: break; } return n; }", "break;", [1], "r", ""),
        ("void f(int *a) { a[1] = 2; a[1] = 0; }", "a[1] = 2;", [[0, 2], [0, 1]], "ri", "a"),
        ("void f(int *a) { a++; a[-1] = 2; a[-1] = 0; }", "a[-1] = 2;", [[0, 1]], "i", "a"),
        ("static int a[999]; void f(int n) { a[998] = n; }", "a[998] = n;", [0, 1], "ri", "a"),
        ("void g(int *p) { *p = 1; } void f(int n) { g(&n); }", "*p = 1;", [1, 2], "ri", "f.n"),
        ("void f(int n) { free(0), rand(); }", "free(0), rand();", [0], "i", "state of rand"),
        ("int main() { getchar(); }", "getchar();", ["", "ab"], "ri", "amount of input"),
        (
            "void f(int n) { for (int i = 0; i < n; i++) n |= i / 60; }",
            "n |= i / 60;",
            [8, 62],
            "ri",
            "n",
        ),
    ],
)
def test_a_statement_is_judged_by_the_state_that_it_leaves(source, deleted, tests, row, what):
    matrix = matrix_of(source, "SDL", tests, original=deleted)
    assert matrix.refine()[0] == row
    names = list(matrix.explain(0).differences)
    assert any(name.startswith(what) for name in names) if what else not names


def test_an_infection_deep_in_a_recursion_counts():
    source = "int f(int n) { return n ? (n + f(n - 1)) * (n == 2) : 7; }"
    matrix = matrix_of(source, "AOR", [0, 3], replacement="n - f(n - 1)")
    assert matrix.refine()[0] == "-i"


def test_a_condition_is_judged_by_its_truth():
    source = "int f(int a, int b) { if (a) b = b; return 0; }"
    assert matrix_of(source, "SVR", [(1, 2), (1, 0)], original="a").refine()[0] == "ri"


def test_another_first_value_infects_from_the_start():
    matrix = matrix_of("int limit = 5; int f(int n) { return n > limit; }", "DSA", [0])
    assert matrix.refine()[0] == "i"
    assert matrix.explain(0).original[0].variables["limit"] == 5


def test_a_change_that_cannot_be_watched_is_unknown_but_has_its_path():
    matrix = matrix_of(
        "#define SHOW(e) (#e[0] + (e))\nint f(int n) {\nSHOW(n > 0);\nreturn n;\n}",
        "ROR",
        [1],
        replacement="n >= 0",
    )
    why = matrix.explain(0)
    assert (why.cell, "unknown" in why.summary) == (".", True)
    assert [step.node for step in why.mutated] == [step.node for step in why.original]


def test_padding_is_not_state():
    program = tl.load(Path(__file__).parents[1] / "cases" / "mixed_types.c")
    matrix = tl.run(tl.mutate(program, "SDL, ABS"), ["0 0", "9 4", "-3 1", "0 20", "2 0"])
    backwards = matrix[:, ::-1].refine()
    assert [row[::-1] for row in backwards] == list(matrix.refine())


def test_a_refined_matrix_keeps_its_score_and_is_saved(tmp_path):
    matrix = tl.run(tl.mutate(tl.load("middle"), "ROR")).refine()
    assert {"r", "i"} <= set("".join(matrix))
    assert matrix.score == tl.run(matrix.mutants).score
    matrix.save(tmp_path / "m.json")
    assert list(tl.load_matrix(tmp_path / "m.json")) == list(matrix)


def states(program, test, function):
    steps = trace_test(program, test)
    return [(step.outcome, step.variables) for step in steps if step.function == function]


@pytest.mark.parametrize("name", ["gcd", "sort", "next_date"])
def test_infection_agrees_with_the_traces_of_mutants_compiled_alone(name):
    """Replacing the root of an assignment or a decision infects just when some step differs."""
    program = tl.load(name)
    nodes = [node for graph in program.graphs.values() for node in graph.nodes]
    matrix = tl.run(tl.mutate(program, "AOR, ROR, LCR, UOI"), program.suite()[:12]).refine()

    def is_root(mutant):
        ends = (f"= {mutant.original};", f"return {mutant.original};")
        texts = [node.text for node in nodes if node.line == mutant.line]
        return any(text == mutant.original or text.endswith(ends) for text in texts)

    roots = [m for m in matrix.mutants if is_root(m) and set(matrix[m]) & set("ri")]
    infected = [m for m in roots if "i" in matrix[m]]
    for mutant in [*random.Random(0).sample(roots, 3), *infected[:3]]:
        for test, cell in zip(matrix.suite, matrix[mutant], strict=True):
            if cell in "-ri":
                old, new = (states(p, test, mutant.function) for p in (program, mutant.as_program))
                assert (old != new) == (cell == "i"), (mutant, test)
    assert infected
