"""Paths, predicates and breakpoints: worked values, and their definitions by brute force."""

import itertools
import random

import pytest

import testlab as tl
from testlab.c.printer import Printer
from testlab.flow import decisions
from testlab.flow.paths import edge_pairs, prime_paths

FIGURE = [(1, 2), (2, 3), (2, 8), (3, 4), (3, 5), (4, 3), (5, 6), (5, 7), (6, 7), (7, 2)]


def nodes_of(path):
    return (path[0][0], *(edge[1] for edge in path))


def test_the_figure_has_14_edge_pairs_and_19_prime_paths():
    assert len(edge_pairs(FIGURE)) == 14
    found = set(map(nodes_of, prime_paths(FIGURE)))
    assert len(found) == 19
    assert {(3, 4, 3), (1, 2, 8), (4, 3, 5, 6, 7, 2, 8)} <= found


@pytest.mark.parametrize("seed", range(40))
def test_prime_paths_are_the_simple_paths_inside_no_other(seed):
    edges = random.Random(seed).sample(list(itertools.product(range(5), repeat=2)), 3 + seed % 8)
    open_paths = [p for n in range(1, 6) for p in itertools.permutations(range(5), n)]
    walks = [p for p in open_paths if len(p) > 1] + [(*p, p[0]) for p in open_paths]
    simple = ["".join(map(str, p)) for p in walks if set(itertools.pairwise(p)) <= set(edges)]
    prime = [p for p in simple if not any(p in other and p != other for other in simple)]
    assert sorted("".join(map(str, nodes_of(p))) for p in prime_paths(edges)) == sorted(prime)


def test_too_many_prime_paths_are_refused():
    diamonds = [(n, n + 1, label) for n in range(40) for label in "TF"]
    with pytest.raises(tl.LabError, match="2,000 prime paths"):
        prime_paths(diamonds)


def predicates_in(body):
    program = tl.from_source(f"int f(int a, int b, int c, int d, int e) {{ {body} }}")
    return decisions.predicates(program.graphs["f"])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (!(a || !b) && c) return 1;", ["a b c"]),
        ("return !a;", []),
        ("int x = a && b; return c ? d : e || x;", ["a b", "c", "e x"]),
        ("while (f(a && b, 0, 0, 0, 0) || c) ;", ["f(a && b, 0, 0, 0, 0) c", "a b"]),
        ("switch (a) { case 1: ; } switch (a || b) { }", ["a b"]),
        ("static int s = 1 && 2; return sizeof(a && b) + ({ a || b; });", []),
    ],
)
def test_predicates_and_their_conditions(body, expected):
    found = predicates_in(body)
    assert [" ".join(map(Printer().expression, each.conditions)) for each in found] == expected


@pytest.mark.parametrize(
    "text", ["a && b || c && d", "!(a || b) && (c || !d) && e", "a || !(b && (c || d)) || e"]
)
def test_combinations_are_what_short_circuits_evaluate(text):
    ((_, expression, leaves),) = predicates_in(f"return {text};")
    python = text.replace("&&", "and").replace("||", "or").replace("!", "not ")
    expected = set()
    for values in itertools.product([True, False], repeat=len(leaves)):
        asked = {}

        class Spy(dict):
            def __missing__(self, name, asked=asked, values=values):
                return asked.setdefault(name, values["abcde".index(name)])

        outcome = eval(python, {}, Spy())
        expected.add((tuple(asked.items()), outcome))
    rows = decisions.combinations(expression)
    named = [(tuple((c.symbol.name, v) for c, v in r.values.items()), r.outcome) for r in rows]
    assert sorted(named) == sorted(expected)
    trues = sum(outcome for _, outcome in expected)
    assert decisions.count_combinations(expression) == (trues, len(expected) - trues)


def test_the_trees_of_three_way():
    found = tl.breakpoints(tl.load("three_way"))
    assert [(len(t.breakpoints), len(t.leaves)) for t in found.trees] == [(6, 4), (2, 2)]
    assert found.trees[0].children() == ("b2", "b3")
    assert found.trees[0].children("b2") == ("b4", "b5")
    assert (found.entries, found.exits) == (("entry",), ("exit",))
    assert "b10: `c == 3` → false" in repr(found)


def test_trees_of_loops_switches_and_jumps():
    found = tl.breakpoints(
        tl.from_source("""
        int f(int n) {
            while (n > 9)
                switch (n--) { case 10: case 11: if (n & 1) goto out; break; case 12: return 1; }
            for (;;) { out: return 2; }
        }""")
    )
    (tree,) = found.trees
    said = {name: point.description for name, point in found.points.items()}
    parents = {said[name]: said.get(parent) for name, parent in tree.parents.items()}
    assert parents["`n > 9` → false"] is None
    assert parents["`n--` → default"] == "`n > 9` → true"
    assert parents["`n & 1` → true"] == "`n > 9` → true"  # neither case dominates it
    assert [said[name] for name in found.exits] == ["`n--` → case 12", "at `return 2;`"]
