"""What each criterion requires, and `measure`."""

import pytest

import testlab as tl
from testlab.generation.coverage.measure import run_paths


def missed(source, criterion, tests):
    return [goal.id for goal in tl.measure(tl.from_source(source), criterion, tests).missed]


@pytest.fixture(scope="module")
def three_way():
    return tl.load("three_way")


@pytest.mark.parametrize(
    ("criterion", "goals", "tests"),
    [
        ("product", 12, 8),
        ("leaves", 8, 8),
        ("per-tree", 8, 4),
        ("prime-path", 8, 8),
        ("branch", 8, 4),
    ],
)
def test_the_worked_values_of_three_way(three_way, criterion, goals, tests):
    found = tl.generate(three_way, criterion)
    assert (len(found), len(found.covered), len(found.suite)) == (goals, goals, tests)


def test_d_has_five_du_pairs_and_none_from_its_first_definition(three_way):
    ids = [goal.id for goal in tl.measure(three_way, "all-uses") if ":d:" in goal.id]
    assert ids == [f"three_way:d:{line}-20" for line in (9, 11, 14, 16, 19)]
    assert "three_way:d:5" not in [goal.id for goal in tl.measure(three_way, "all-defs")]


def test_a_witness_and_its_trap(three_way):
    goal = tl.measure(three_way, "leaves")["b4-b9"]
    assert goal.witness == "F(entry & F(b4 & F(b9 & F exit)))"
    assert goal.trap == f"!{goal.witness}"
    assert goal.tests == ("overrides_50",)


def test_mcdc_of_the_worked_decision_takes_four_tests():
    program = tl.from_source(
        "int f(int a, int b, int c, int d, int e, int g) { return (a == b && c == d) || e == g; }"
    )
    goals = tl.generate(program, "mcdc")
    assert (goals.score, len(goals.suite)) == (1, 4)
    for column, goal in enumerate(goals[1:4]):
        one, other = (list(goals.suite[name].arguments.values()) for name in goal.tests)
        assert one[2 * column] == one[2 * column + 1]
        assert other[2 * column] != other[2 * column + 1]
        assert program(*one) != program(*other)
        assert [goal.table.rows[row].values[column] for row in goal.rows] == [True, False]
    assert list(goals[1].table.to_pandas())[:3] == ["a == b", "c == d", "e == g"]


def test_mcdc_is_unique_cause():
    source = "int f(int a, int b, int c, int d) { return (a || b) && (c || d); }"
    # The first and last differ in c and d, but also in a.
    assert "f:1:c3" in missed(source, "mcdc", [(1, 0, 1, 0), (0, 1, 0, 0)])
    assert "f:1:c3" not in missed(source, "mcdc", [(1, 0, 1, 0), (1, 1, 0, 0)])


def test_a_combination_is_one_evaluation_and_not_parts_of_two():
    source = """
    int f(void) { int n = 0; for (int i = 0; i < 2; i++)
        n += (i == 0 || i == 1) && i == 1; return n; }"""
    assert missed(source, "multiple-condition", [()]) == ["f:2:T-T", "f:2:FTF", "f:2:FF-"]


def test_a_path_stays_in_its_own_frame():
    source = """
    int f(int n) {
        if (n > 0)
            f(n - 1);
        if (n == 0)
            return 1;
        return 0;
    }"""
    assert missed(source, "prime-path", [(2,)]) == [
        "f:entry-2T-3-4T-5-exit",
        "f:entry-2F-4F-6-exit",
    ]


def test_only_a_whole_definition_breaks_a_du_pair():
    source = """
    int f(int n) {
        int x = 0, a[2] = {0};
        if (n) {
            x = 1;
            a[0] = 1;
        }
        return x + a[1];
    }"""
    assert missed(source, "all-uses", [(1,)]) == ["f:x:2-7"]


def test_early_returns_are_exit_points_and_skip_later_trees():
    goals = tl.measure(tl.load("triangle"), "leaves")
    assert [goal.id for goal in goals] == ["b2", "b3-b4", "b3-b5-b6", "b3-b5-b7-b8", "b3-b5-b7-b9"]
    assert goals.score == 1


def test_a_call_of_exit_ends_its_paths():
    source = """
    #include <stdlib.h>
    void stop(int n) { if (n) exit(3); }
    int f(int n) { stop(n); return 0; }"""
    for criterion in ("edge-pair", "prime-path", "mcdc", "leaves"):
        assert missed(source, criterion, [(0,), (1,)]) == []


def test_goals_are_in_the_functions_that_the_entry_can_reach():
    source = """
    int pointed(void) { return 1; }
    int unused(void) { return 2; }
    int (*table[])(void) = {pointed};
    int f(int unused) { return table[0](); }"""
    goals = tl.measure(tl.from_source(source, entry="f"), "statement", [(0,)])
    assert [(goal.id, goal.status) for goal in goals] == [
        ("pointed:1", "covered"),
        ("f:4", "covered"),
    ]


def test_ids_on_one_line_are_distinct():
    assert missed("int f(int n) { if (n) n++; return n; }", "statement", [(0,)]) == ["f:1#2"]


def test_a_test_that_crashes_covers_nothing():
    with pytest.warns(tl.LabWarning, match="do not end normally.*t1"):
        assert missed("int f(int n) { return 1 / n; }", "statement", [(0,)]) == ["f:1"]


def test_a_long_run_counts_for_points_and_warns_for_paths():
    source = "int f(int n) { while (n) n--;\n return n; }"
    assert missed(source, "branch", [(100_000,)]) == []
    with pytest.warns(tl.LabWarning, match="200,000"):
        assert "f:1F-2-exit" in missed(source, "edge-pair", [(100_000,)])


def test_events_know_their_frame_call_and_depth():
    program = tl.from_source("int g(void) { return 1; } int f(int n) { return g() / n; }")
    suite = program.suite([{"test": "twice", "n": 1}, {"test": "twice", "n": 0}])
    ((result, events),) = run_paths(program, suite)
    assert result.ending == "crashed"
    entries = [(e.frame, e.call, e.depth) for e in events if e.mark.node.kind == "entry"]
    assert entries == [(0, 0, 0), (1, 0, 1), (2, 1, 0), (3, 1, 1)]


def test_goals_are_a_sequence_with_subsets(three_way):
    goals = tl.measure(three_way, "branch", [(1, 30, 3)])
    assert (len(goals.covered), len(goals.missed), len(goals[:2])) == (3, 5, 2)
    assert goals.to_pandas().loc["three_way:7:true", "tests"] == ("t1",)
    assert "3 covered, 5 missed; 1 test\n" in repr(goals)
    with pytest.raises(tl.LabError, match="Did you mean 'three_way:7:true'"):
        goals["three_way:7:tru"]


@pytest.mark.parametrize(
    ("body", "criterion", "message"),
    [
        ("if (n) n++;" * 30, "product", "1,073,741,824 combinations"),
        ("if (n) n++;" * 30, "prime-path", "2,000 prime paths"),
        ("n = " + " && ".join(["(n || n)"] * 20) + ";", "mcdc", "2,097,151 combinations"),
        ("", "brunch", "Did you mean 'branch'"),
    ],
    ids=["product", "paths", "conditions", "name"],
)
def test_refusals(body, criterion, message):
    with pytest.raises(tl.LabError, match=message):
        tl.generate(tl.from_source(f"int f(int n) {{ {body} return n; }}"), criterion)
