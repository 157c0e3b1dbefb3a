"""Subsumption and the experiment, against their definitions on plain sets."""

import statistics
from itertools import combinations, permutations, product
from random import Random

import networkx
import pytest

import testlab as tl
from testlab.mutation.studies.subsumption import find_dominators

ADULT = "int is_adult(int age) { return age >= 18; }"


def killing_sets(matrix):
    return {m.id: frozenset(matrix.killers(m).names) for m in matrix.killed}


def minimal(sets):
    return {each for each in sets if not any(other < each for other in sets)}


def share(sets, names):
    return statistics.fmean(not each.isdisjoint(names) for each in sets)


@pytest.fixture(scope="module")
def matrix():
    return tl.run(tl.mutate(tl.load("middle")))


@pytest.fixture(scope="module")
def faults(matrix):
    program = matrix.mutants.program
    changes = {"never": ("a > b", "a >= b"), "low": ("low = b", "low = b - (c == b)")}
    changes |= {"high": ("return high", "return a")}
    versions = {name: tl.from_source(program.source.replace(*c)) for name, c in changes.items()}
    return tl.run(tl.faults(program, versions), matrix.suite)


def parts(matrix, count):
    """Matrices with some of the mutants and tests."""
    generator = Random(0)
    for _ in range(count):
        rows = generator.sample(matrix.mutants.ids, generator.randint(8, 40))
        yield matrix[rows, generator.sample(matrix.suite.names, generator.randint(2, 12))]


def test_one_mutant_is_its_own_dominator():
    mutant = tl.mutate(tl.from_source(ADULT), "ROR").where(replacement="age > 18")
    found = tl.subsumption(tl.run(mutant, [18]))
    assert found.dominators == mutant
    assert (found.score([]), found.dominator_score([0])) == (0, 1)
    assert list(found.to_networkx().edges) == []


@pytest.mark.parametrize("name", ["middle", "gcd", "sort"])
def test_the_dominators_are_those_of_the_function_that_the_lesson_prints(name):
    whole = tl.run(tl.mutate(tl.load(name), "sufficient"))
    for part in (whole, whole[::2, ::2], whole[:, :3]):
        sets = {mutant.id: set(part.killers(mutant).names) for mutant in part.mutants}
        assert sorted(tl.subsumption(part).dominators.ids) == sorted(find_dominators(sets))


def test_the_worked_value():
    """Five tests kill the hard mutant and twenty the easy one, and one test kills both."""
    program = tl.from_source("int f(int n) { return (n > 0) + 2 * (n < 25); }")
    texts = {"hard": "(n > 5) + 2 * (n < 25)", "easy": "(n > 0) + 2 * (n < 5)"}
    versions = {k: tl.from_source(f"int f(int n) {{ return {v}; }}") for k, v in texts.items()}
    matrix = tl.run(tl.faults(program, versions), list(range(30)))
    assert [len(matrix.killers(id)) for id in texts] == [5, 20]
    found = tl.subsumption(matrix)
    assert (found.chance("hard", "easy"), found.chance("easy", "hard")) == (1 / 5, 1 / 20)
    assert found.relation("hard", "easy") == "overlapping"


def test_the_known_hierarchy_of_a_comparison():
    matrix = tl.run(tl.mutate(tl.from_source(ADULT), "ROR"), [17, 18, 19])
    graph = tl.subsumption(matrix).to_networkx()
    text = {mutant.id: mutant.replacement.replace("age ", "") for mutant in matrix.mutants}
    assert {(text[a], text[b]) for a, b in graph.edges} == {
        *product(["> 18"], ["!= 18", "0"]),
        *product(["== 18"], ["<= 18", "0"]),
        *product(["1"], ["<= 18", "!= 18"]),
        *product(["!= 18", "<= 18", "0"], ["< 18"]),
    }


def test_relations_follow_their_definitions(matrix):
    found, sets, seen = tl.subsumption(matrix), killing_sets(matrix), set()
    for (a, first), (b, second) in product(list(sets.items())[::3], repeat=2):
        holds = {
            "equal": first == second,
            "subsumes": first < second,
            "subsumed": first > second,
            "overlapping": first & second and first - second and second - first,
            "disjoint": not first & second,
        }
        assert [found.relation(a, b)] == [name for name in holds if holds[name]]
        assert found.chance(a, b) == len(first & second) / len(first)
        seen.add(found.relation(a, b))
    assert seen == set(holds)


def test_classes_dominators_graph_and_scores_follow_their_definitions(matrix):
    for part in [matrix, *parts(matrix, 25)]:
        found, sets = tl.subsumption(part), killing_sets(part)
        distinct = set(sets.values())
        classes = {frozenset(id for id in sets if sets[id] == each) for each in distinct}
        assert {frozenset(members.ids) for members in found.classes} == classes
        assert {sets[id] for id in found.dominators.ids} == minimal(distinct)
        assert len(found.dominators) == len(minimal(distinct))
        inside = networkx.DiGraph([(a, b) for a, b in permutations(distinct, 2) if a < b])
        edges = {(sets[a], sets[b]) for a, b in found.to_networkx().edges}
        assert edges == set(networkx.transitive_reduction(inside).edges)
        table = found.to_pandas()
        assert list(table.killers) == sorted(map(len, distinct))
        assert tuple(table.index[table.is_dominator]) == found.dominators.ids
        some = part.suite[::2]
        assert found.score(some) == share(sets.values(), some.names)
        assert found.dominator_score(some.names) == share(minimal(distinct), some.names)


def test_to_kill_the_dominators_is_to_kill_all(matrix):
    found = tl.subsumption(matrix[:, :8])
    suites = [suite for size in range(9) for suite in combinations(range(8), size)]
    adequate = [suite for suite in suites if found.score(suite) == 1]
    assert 0 < len(adequate) < len(suites)
    assert adequate == [suite for suite in suites if found.dominator_score(suite) == 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.relation(s.matrix.live[0], s.dominators[0]), "No test kills"),
        (lambda s: s.relation("ROR-1-1", "ROR-8-1"), "Unknown mutant"),
        (lambda s: s.chance(1.5, None), "Give a mutant or its id"),
        (lambda s: s.score(["nameless"]), "Unknown test"),
        (lambda s: s.score([99]), "not one of the matrix's"),
        (lambda s: s.score(1.0), "not one of the matrix's"),
        (lambda s: s.score([(1, 2, 3)]), "not one of the matrix's"),
        (lambda s: tl.subsumption(s.matrix.mutants), "Give a kill matrix"),
        (lambda s: tl.subsumption(s.matrix[s.matrix.live]), "These tests kill no mutant"),
        (lambda s: tl.experiment(s.matrix[s.matrix.live], 0.5), "These tests kill no mutant"),
    ],
)
def test_bad_arguments(matrix, call, message):
    with pytest.raises(tl.LabError, match=message):
        call(tl.subsumption(matrix))


def test_every_trial_of_an_experiment_by_brute_force(matrix, faults):
    def some_lines(mutants, seed):
        return [mutant for mutant in mutants if mutant.line % 3 == seed % 3]

    subsets = {
        "10% sample": lambda seed: tl.sample(matrix.mutants, 0.1, seed=seed),
        "constrained": lambda _: tl.mutate(matrix.mutants.program, "ABS ROR"),
        "some_lines": lambda seed: some_lines(matrix.mutants, seed),
        "9 chosen": lambda _: matrix.mutants[:9],
    }
    strategies = [0.1, "constrained", some_lines, matrix.mutants[:9]]
    result = tl.experiment(matrix, strategies, seeds=8, faults=faults)
    sets = killing_sets(matrix)
    assert len(result.trials) == 4 * 8
    for trial in result.trials.itertuples():
        subset = [mutant.id for mutant in subsets[trial.strategy](trial.seed)]
        names = result.suite(trial.strategy, trial.seed).names
        left = [sets[id] for id in subset if id in sets]
        for name in names:
            assert any(name in each for each in left)
            left = [each for each in left if name not in each]
        assert left == []
        assert (trial.mutants, trial.tests) == (len(subset), len(names))
        assert trial.saving == 1 - len(subset) / len(matrix)
        assert trial.score == share(sets.values(), names)
        assert trial.dominator_score == share(minimal(set(sets.values())), names)
        assert trial.faults_found == len(faults[:, names].killed) / 3


def test_the_random_rival_has_its_exact_expectation(matrix):
    """The mean over every subset of that size and every order of the tests."""
    part = matrix[list(matrix.killed.ids[::22]), :4]
    sets = killing_sets(part)

    def score(subset, order):
        firsts = {next(name for name in order if name in sets[id]) for id in subset if id in sets}
        return share(sets.values(), firsts)

    def mean(subsets):
        return statistics.fmean(score(*c) for c in product(subsets, permutations(part.suite.names)))

    hardest = tl.subsumption(part).dominators[:2]
    table = tl.experiment(part, {"two": list(hardest)}, seeds=4000).to_pandas()
    assert table.score["two"] == pytest.approx(mean([hardest.ids]), abs=0.015)
    rivals = [mean(combinations(part.mutants.ids, size)) for size in (1, 2, 3)]
    assert [abs(table.random_score["two"] - each) < 0.015 for each in rivals] == [0, 1, 0]


def test_the_table_sums_up_the_trials(matrix):
    result = tl.experiment(matrix, 0.1, seeds=[5, 7, 11])
    row, scores = result.to_pandas().iloc[0], list(result.trials.score)
    assert (row.score_min, row.score_max) == (min(scores), max(scores))
    assert row.score == pytest.approx(statistics.fmean(scores))
    assert 0 < row.score_sd == pytest.approx(statistics.stdev(scores))
    assert row.score_floor == pytest.approx(row.score * len(matrix.killed) / len(matrix))


def test_a_trial_does_not_depend_on_its_company(matrix):
    alone = tl.experiment(matrix, 0.1, seeds=[3]).trials
    among = tl.experiment(matrix, ["all", 0.1], seeds=5).trials
    assert alone.iloc[0].equals(among.iloc[2 * 3 + 1])


def test_dominators_do_as_well_as_all_mutants(matrix):
    table = tl.experiment(matrix, {"top": tl.subsumption(matrix).dominators}).to_pandas()
    assert table.score_min["top"] == 1 > table.random_score["top"]


def test_the_result_says_what_it_does_not_know(matrix):
    result = tl.experiment(matrix, {"hopeless": matrix.live}, seeds=2)
    assert list(result.trials.score) == [0, 0]
    for note in ("alive without proof", "small pool", "No test kills any mutant that `hopeless`"):
        assert note in repr(result)
    settled = tl.experiment(matrix.mark_equivalent(matrix.live), 0.1)
    assert "without proof" not in repr(settled)
    assert settled.to_pandas().eval("score == score_floor").all()


def test_faults_are_run_on_the_matrixs_tests(matrix, faults):
    given, run = (tl.experiment(matrix, 0.1, faults=each) for each in (faults, faults.mutants))
    assert given.trials.equals(run.trials)
    with pytest.raises(tl.LabError, match="ran on other tests"):
        tl.experiment(matrix, 0.1, faults=faults[:, :3])
    with pytest.raises(tl.LabError, match="another program"):
        tl.experiment(matrix, 0.1, faults=tl.mutate(tl.from_source(ADULT)))


@pytest.mark.parametrize(
    ("strategies", "options", "message"),
    [
        (10, {}, "from 0 to 1, and 10 is not"),
        (True, {}, "from 0 to 1"),
        (0.0001, {}, "empty sample"),
        ([], {}, "no strategy"),
        (None, {}, "A strategy is a rate"),
        ("GLR", {}, "'GLR' cannot be used.*leaves no mutants"),
        ([0.1, 0.1], {}, "same name"),
        (lambda mutants: mutants, {}, r"must take \(mutants, seed\)"),
        (lambda mutants, seed: [], {}, "picked no mutants"),
        (lambda mutants, seed: None, {}, "must pick the matrix's mutants"),
        (lambda *_: tl.mutate(tl.from_source(ADULT)), {}, "must pick the matrix's mutants"),
        (0.1, {"seeds": 0}, "`seeds` must be .* at least 1"),
        (0.1, {"seeds": "30"}, "`seeds` must be"),
        (0.1, {"seeds": []}, "`seeds` is empty"),
        (0.1, {"faults": "folder"}, "what testlab.faults gives"),
    ],
)
def test_bad_experiments(matrix, strategies, options, message):
    with pytest.raises(tl.LabError, match=message):
        tl.experiment(matrix, strategies, **options)
