"""Paths, their similarity and their groups."""

import random
from itertools import combinations, product

import networkx as nx
import pytest
from referees import random_c

import testlab as tl
from testlab.metamorphic.paths import similarity

PUBLISHED = {
    "A1": "1 2 3 5 7 9 10 11 12",
    "A2": "1 2 3 5 7 9 10 13 14 15",
    "A3": "1 2 3 5 7 9 10 13 16 17 18",
    "A4": "1 2 3 5 7 9 10 13 16 19 20 21",
    "B1": "1 2 3 4 5 7 9 22 23 24 25",
    "B2": "1 2 3 4 5 7 9 22 23 26 27",
    "C1": "1 2 3 5 6 7 9 22 28 29 30 31",
    "C2": "1 2 3 5 6 7 9 22 28 29 32 33",
    "D1": "1 2 3 5 7 8 9 22 28 34 35 36 37",
    "D2": "1 2 3 5 7 8 9 22 28 34 35 38 39",
    "E1": "1 2 3 4 5 6 7 8 9 22 28 34 40 41",
}
NODES = {name: tuple(map(int, text.split())) for name, text in PUBLISHED.items()}


@pytest.fixture(scope="module")
def area():
    return tl.load("triangle_area")


@pytest.fixture(scope="module")
def groups(area):
    return tl.group(tl.paths(area, area.suite()))


def test_the_graph_has_88_paths_and_11_are_feasible(area):
    paths = tl.paths(area)
    assert (len(paths), len(paths.infeasible)) == (88, 77)
    assert [path.nodes for path in paths.covered] == list(NODES.values())
    assert [p.nodes for p in tl.paths(area, paths.suite)] == list(NODES.values())
    assert {path.name: path.nodes for path in tl.group(paths).paths} == NODES


def test_the_worked_paths_similarities_and_groups(groups):
    assert {path.name: path.nodes for path in groups.paths} == NODES
    assert [(each.name, len(each.suite)) for each in groups] == list(
        zip("ABCDE", [11, 4, 4, 4, 2], strict=True)
    )
    table = tl.similarity(groups)
    assert list(table.loc["A1", ["A2", "A3", "A4"]]) == [7 / 10, 7 / 11, 7 / 12]
    assert [table.loc[f"{x}1", f"{x}2"] for x in "BCD"] == [9 / 11, 10 / 12, 11 / 13]
    assert groups["C"].prefix.nodes == (1, 2, 3, 5, 6, 7, 9, 22, 28, 29)


@pytest.mark.parametrize(("threshold", "count"), [(0, 1), (0.7, 5), (0.71, 6), (1, 11)])
def test_a_pair_at_the_threshold_is_joined(groups, threshold, count):
    assert len(tl.group(groups.paths, threshold)) == count


def test_the_order_of_the_tests_does_not_matter(area, groups):
    tests = list(area.suite())
    random.Random(1).shuffle(tests)
    paths = tl.paths(area, tests)
    assert [p.nodes for p in tl.group(paths[::-1]).paths] == [p.nodes for p in groups.paths]


@pytest.mark.parametrize("seed", range(30))
def test_components_agree_with_comparing_each_two(seed):
    chance = random.Random(seed)
    paths = [tuple(chance.choices((1, 2), k=chance.randint(0, 7))) for _ in range(25)]
    threshold = chance.choice((0.3, 0.5, 0.75, 1))
    graph = nx.empty_graph(len(paths))
    graph.add_edges_from(
        (a, b)
        for a, b in combinations(graph, 2)
        if similarity.similarity(paths[a], paths[b]) >= threshold
    )
    labels = similarity.components(paths, threshold)
    found = {frozenset(n for n in graph if labels[n] == label) for label in labels}
    assert found == set(map(frozenset, nx.connected_components(graph)))


def test_a_prefix_is_checked_by_the_state_where_it_ends(area, groups):
    for each, match in zip(groups, (0, 1, 2, 3, 6), strict=True):
        assert {state["match"] for state in each.states().values()} == {match}
    assert list(groups["B"].states([(1, 2, 2), (9, 9, 1)])) == ["t2"]
    assert not groups["B"].failures("match == 1 && a == b")
    assert groups["B"].failures(lambda a: a < 10).names == ("isosceles_10_c",)
    with pytest.raises(tl.LabError, match="nothing is checked"):
        groups["B"].failures("match == 1", [(3, 4, 5)])
    with pytest.raises(tl.LabError, match="Did you mean 'match'"):
        groups["B"].failures("mtach == 1")


def test_bounded_paths_through_loops_agree_with_brute_force():
    program = tl.load("sort")
    arrays = [(list(items), n) for n in range(5) for items in product(range(3), repeat=n)]
    taken = {path.nodes for path in tl.paths(program, arrays)}
    listed = tl.paths(program, passes=3)
    assert listed.infeasible
    assert {p.nodes: p.status for p in listed} == {
        p.nodes: "covered" if p.nodes in taken else "infeasible" for p in listed
    }


@pytest.mark.filterwarnings("ignore:No path")
@pytest.mark.parametrize("seed", range(100, 110))
def test_no_random_test_takes_a_path_that_is_proved_infeasible(seed):
    subjects = (random_c.subject(each, 60) for each in range(seed, 2000, 20))
    program, _, tests = next(s for s in subjects if len(tl.graph(s[0]).flow.nodes) <= 22)
    normal = [t for t, r in zip(tests, program.results(tests), strict=True) if r.is_normal]
    listed = tl.paths(program)
    taken = {path.edges for path in tl.paths(program, normal)}
    assert taken.isdisjoint(path.edges for path in listed.infeasible)
    again = {path.edges for path in tl.paths(program, listed.suite)}
    assert again >= {path.edges for path in listed.covered}


def test_each_call_of_a_recursive_function_has_its_own_path():
    program = tl.from_source("int f(int n) { if (n < 1) return 0; return f(n - 1) + 1; }")
    assert [(p.nodes, p.tests) for p in tl.paths(program, [0, 3])] == [
        ((1, 2), ("t1", "t2")),
        ((1, 3), ("t2",)),
    ]


def test_a_path_may_end_in_exit_or_in_a_crash():
    program = tl.from_source(
        "#include <stdlib.h>\nint f(int n) { if (n < 0) exit(1); n = 6 / n; return n; }"
    )
    assert [p.nodes for p in tl.paths(program, [-1, 0, 1])] == [(1, 3), (1, 2), (1, 3, 4)]
    assert {p.edges for p in tl.paths(program, [-1, 1])} == {p.edges for p in tl.paths(program)}


def test_clusters_ignore_how_often_a_loop_goes_round():
    program = tl.from_source(
        "int f(int n, int up) { int s = 0; while (n--) { if (up) s++; else s--; } return s; }"
    )
    paths = tl.paths(program, [(n, up) for n in (2, 9, 40) for up in (0, 1)])
    assert len(tl.group(paths)) == 6
    clusters = tl.cluster(paths, 2)
    assert {frozenset(t.arguments["up"] for t in each.suite) for each in clusters} == {
        frozenset([0]),
        frozenset([1]),
    }


def test_too_many_paths_are_refused_with_the_limit():
    program = tl.from_source(f"int f(int n) {{ {'if (n % 3) n++;' * 40} return n; }}")
    with pytest.raises(tl.LabError, match="limit of 2,000 paths"):
        tl.paths(program)


@pytest.mark.parametrize("threshold", [-0.1, 50, "0.5", float("nan")])
def test_a_bad_threshold_is_refused(groups, threshold):
    with pytest.raises(tl.LabError, match="from 0 to 1"):
        tl.group(groups.paths, threshold)
