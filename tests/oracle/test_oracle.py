"""Ranking variables: the worked value, the bound, both engines, the experiment, the command."""

import json
import math
import subprocess
import sys
import tracemalloc
from itertools import combinations

import numpy
import pytest

import testlab as tl
from testlab.course.exercises import for_lesson
from testlab.mutation.engines import watching
from testlab.oracle.greedy import killed_by_first, ranked
from testlab.support.set_cover import cheapest_cover

POINTS = """
int f(int a, int b, int c, int d) {
    int x = a + b;
    int y = c + d;
    if (x >= 5) return 30;
    if (x < -5) return 3 * x;
    return x * y / 2;
}"""
TEST = [(-2, 7, 1, 9)]


@pytest.fixture(scope="module")
def four():
    mutants = tl.mutate(tl.from_source(POINTS))
    ids = "AOR-2-1", "UOI-2-2", "AOR-3-1", "SVR-2-4"
    return tl.Mutants(mutants.program, [mutants[id] for id in ids])


@pytest.fixture(scope="module")
def flight():
    return tl.rank(tl.sample(tl.mutate(tl.load("flight_mode")), 0.1))


def test_the_worked_value(four):
    ranking = tl.rank(four, TEST)
    assert tl.watch(four.program, TEST).iloc[0].tolist() == [30, 5, 10]
    seen = [dict(ranking.follow(m)[["variable", "mutant"]].to_numpy()) for m in four]
    assert seen == [
        {"f.x": -9, "f.return": -27},
        {"f.x": 6},
        {"f.y": -8},
        {"f.x": -4, "f.return": -20},
    ]
    assert ranking.counts == {"f.x": 3, "f.return": 2, "f.y": 1}
    assert ranking.variables == ("f.x", "f.y", "f.return")
    assert (ranking.curve, ranking.size) == ([0, 0.75, 1, 1], 2)
    assert ranking.smallest() == ranking.chosen == ("f.x", "f.y")


def test_a_threshold_and_costs(four):
    assert [tl.rank(four, TEST, threshold=t).size for t in (0.24, 0.25, 0.75)] == [2, 1, 0]
    dear = tl.rank(four, TEST, costs={"internal": 2, "f.y": 9})
    assert dear.chosen == ("f.return", "f.x", "f.y")
    assert dear.smallest() == ("f.x", "f.y")


@pytest.mark.parametrize("seed", range(40))
def test_greedy_is_within_its_bound_of_the_exact_cover(seed):
    generator = numpy.random.default_rng(seed)
    table = generator.random((30, 9)) < generator.uniform(0.1, 0.5)
    costs = generator.integers(1, 5 if seed % 2 else 2, 9).tolist()
    killable = table.any(axis=1).sum()
    subsets = (list(some) for size in range(10) for some in combinations(range(9), size))
    covers = (some for some in subsets if table[:, some].any(axis=1).sum() == killable)
    least = min(sum(costs[n] for n in some) for some in covers)
    exact, is_proved = cheapest_cover(table, costs)
    assert (sum(costs[n] for n in exact), is_proved) == (least, True)
    assert table[:, exact].any(axis=1).sum() == killable
    kills = {n: set(numpy.flatnonzero(table[:, n])) for n in range(9)}
    order = ranked(kills, dict(enumerate(costs)))
    greedy = order[: killed_by_first(kills, order).index(killable)]
    assert least <= sum(costs[n] for n in greedy) <= (math.log(killable) + 1) * least


@pytest.mark.parametrize("subject", ["window_manager", "formatter", "sort", "next_date", "sine"])
def test_the_metamutant_agrees_with_each_mutant_compiled_alone(subject):
    mutants = tl.mutate(tl.load(subject))
    mutants = tl.sample(mutants, 15 / len(mutants))
    fast, slow = (tl.rank(tl.run(mutants, engine=each)) for each in ("schemata", "compile"))
    assert fast.size
    assert [fast.kills(v).ids for v in fast.variables] == [
        slow.kills(v).ids for v in fast.variables
    ]


def test_recorded_checks_kill_what_the_ranking_says(flight):
    assert flight.kills(flight.outputs) == tl.run(flight.mutants).killed
    internal = [name for name in flight.variables if name not in flight.outputs][:4]
    killed = tl.run(flight.mutants, flight.record(internal)).killed
    assert killed == flight.kills([*flight.outputs, *internal]) != flight.kills(flight.outputs)


def test_each_test_gets_the_oracle_that_it_would_get_alone(flight, monkeypatch):
    each = flight.per_test()
    for test in flight.suite[::7]:
        assert each[test.name] == tl.rank(flight.mutants, [test]).chosen
    recorded = flight.record(each)
    assert all(set(call.checks) == set(each[t.name]) for t in recorded for call in t.calls)
    assert tl.run(flight.mutants, recorded).killed == flight.kills(flight.variables)
    monkeypatch.setattr(watching, "_MOST_TESTS", 4)
    again = tl.rank(flight.mutants)
    assert (again.per_test(), again.counts) == (each, flight.counts)


def test_a_crash_is_killed_by_any_oracle_and_credits_no_variable():
    mutants = tl.mutate(tl.from_source("int f(int n) { int x = 6 + n; return x; }"), "AOR")
    ranking = tl.rank(mutants.where(replacement="6 / n"), [1, 0])
    assert (ranking.curve, ranking.size, set(ranking.counts.values())) == ([1, 1, 1], 0, {0})
    assert "except the 1 that crash" in repr(ranking)


def test_programs_and_suites_with_little_to_rank():
    plain = tl.mutate(tl.from_source("int f(int n) { return n > 1; }"), "ROR")
    assert "no internal variables" in repr(tl.rank(plain, [1]))
    nothing = tl.rank(plain.where(replacement="n >= 1"), [5])
    assert (nothing.chosen, nothing.smallest(), nothing.record()) == ((), (), nothing.suite)
    assert "no variable tells a mutant from the original" in repr(nothing)
    with pytest.raises(tl.LabError, match="no variable or output"):
        tl.rank(tl.mutate(tl.from_source("void f(int n) { if (n) return; }")), [1])


def test_a_variable_that_does_not_repeat_is_left_out():
    program = tl.from_source("#include <time.h>\nint f(int n) { long t = time(0); return n + 1; }")
    with pytest.warns(tl.LabWarning, match=r"left out: f\.t"):
        ranking = tl.rank(tl.mutate(program, "AOR"), [3])
    assert (ranking.variables, list(ranking.unwatched)) == (("f.return",), ["f.t"])


def test_a_deleted_declaration_does_not_shift_its_namesake():
    source = "int f(int n) {\n if (n) { int i = 1; }\n { int i = 2; }\n return 0;\n}"
    mutants = tl.mutate(tl.from_source(source), "SDL").where(line=2)[:1]
    for engine in ("schemata", "compile"):
        counts = tl.rank(tl.run(mutants, [1], engine=engine)).counts
        assert counts == {"f.i": 1, "f.i#2": 0, "f.return": 0}


def test_memory_does_not_grow_with_mutants_times_steps():
    mutants = tl.mutate(tl.load("flight_mode"), "ROR")
    calls = tuple(call for test in mutants.program.suite() for call in test.calls)
    test = tl.Test("long", tuple(type(call)(call.arguments) for call in calls) * 10)
    matrix = tl.run(mutants, [test])
    tracemalloc.start()
    ranking = tl.rank(matrix)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(mutants) * len(test.calls) * len(ranking.variables)  # under a byte a value


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 5}, "from 0 to 1"),
        ({"costs": {"f.z": 1}}, "Unknown variable 'f.z'"),
        ({"costs": {"f.x": 0}}, "must be above 0"),
        ({"costs": [1]}, "as a dict"),
    ],
)
def test_bad_options(four, options, message):
    with pytest.raises(tl.LabError, match=message):
        tl.rank(four, TEST, **options)


def test_the_experiment_trains_on_one_half_and_is_judged_on_the_other():
    source = "int f(int a, int b) {\n int x = a + 1;\n int y = b + 1;\n return 0;\n}"
    mutants = tl.mutate(tl.from_source(source), "AOR").where(replacement="1")
    assert [each.line for each in mutants] == [2, 3]
    comparison = tl.compare_oracles(mutants, {"mine": [[(1, 2)], [(3, 4), (5, 6)]]})
    table = comparison.to_pandas().loc["mine"]
    assert table["mutation-based"].tolist() == [0, 0, 1]  # the other mutant's variable is last
    assert table["idealized"].tolist() == [1, 1, 1]
    assert table["output-base"][1] == 0 < table["random"][1] < 1


def test_the_experiment_generates_suites_and_repeats():
    program = tl.load("next_date")
    first, second = (tl.compare_oracles(program, 2) for _ in range(2))
    assert first.trials.equals(second.trials)
    assert (len(first.mutants), set(first.trials["criterion"])) == (250, {"branch", "mcdc"})
    whole = first.trials[first.trials["size"] == first.trials["size"].max()]
    assert set(whole.groupby(["criterion", "suite"])["effectiveness"].nunique()) == {1}
    assert len(tl.plot(first).axes) == 2


def test_the_view_steps_as_greedy_does(flight):
    view = tl.view(flight, picked=[])
    for _ in range(3):
        view._press("step", "next")
    assert view.picked == list(flight.variables[:3])
    assert view.effectiveness == view._matrix.score == flight.curve[3]
    view._matrix.tests_off = [*view._matrix.tests_off, flight.variables[0], "(crashes)"]
    assert view.picked == list(flight.variables[1:3])
    assert view.effectiveness == view._matrix.score
    with pytest.raises(tl.LabError, match="Unknown variable"):
        view.picked = ["nothing"]


@pytest.mark.needs("gcc")
def test_the_command_ranks_saves_and_exports(tmp_path):
    def testlab(*words):
        command = [sys.executable, "-m", "testlab", *words, "--json"]
        return json.loads(subprocess.check_output(command, cwd=tmp_path))

    (tmp_path / "p.c").write_text(POINTS)
    (tmp_path / "t.csv").write_text("a,b,c,d\n-2,7,1,9\n")
    found = testlab("oracle", "p.c", "--tests", "t.csv", "-o", "checked.csv", "--export", "t.c")
    chosen = found["ranking"][: found["size"]]
    assert all(each["gain"] > 0 for each in chosen)
    score = testlab("run", "p.c", "--tests", "checked.csv")["score"]
    assert score == pytest.approx(found["crashed"] + sum(each["gain"] for each in chosen))
    assert score > testlab("run", "p.c", "--tests", "t.csv")["score"]
    subprocess.run(["gcc", "t.c", "-lm"], cwd=tmp_path, check=True)
    subprocess.run(["./a.out"], cwd=tmp_path, check=True)


@pytest.fixture(scope="module")
def exercises():
    return for_lesson("oracle")


@pytest.mark.parametrize(
    ("name", "answer", "message"),
    [
        ("predict", dict.fromkeys(["toll(2, 0)", "toll(3, 0)", "toll(5, 0)"], ()), "toll(3, 0)"),
        ("costs", lambda kills, _: list(kills), "the answer is"),
        ("trap", {"x": {1, 2}, "y": {3}}, "no fewer"),
        ("masked", [3, 0], "still differs"),
        ("masked", [5, 0, 0, 9], "shows the infection in call 3"),
        ("masked", [1], "Nothing is infected"),
        ("review", {"test": "t1", "passes.total": 180}, "the right one"),
        ("budget", ["guiding"], "Those kill"),
        ("budget", ["step.panel.alarm"], "copies"),
    ],
)
def test_a_wrong_answer_is_told_why(exercises, name, answer, message):
    feedback = exercises[name].check(answer)
    assert not feedback
    assert message in feedback.message
