"""Samples, selections by operator, and pools of tests."""

import math
from collections import Counter

import pytest

import testlab as tl


@pytest.fixture(scope="module")
def mutants():
    return tl.mutate(tl.load("next_date"))


@pytest.mark.parametrize("by", [None, "operator", "function", "line"])
def test_a_sample_has_its_size_keeps_the_order_and_follows_its_seed(mutants, by):
    for rate in (0.002, 0.1, 0.25, 1):
        drawn = tl.sample(mutants, rate, by=by, seed=3)
        assert abs(len(drawn) - rate * len(mutants)) <= 0.5
        assert list(drawn.ids) == [id for id in mutants.ids if id in drawn]
    first, again, other = (tl.sample(mutants, 0.1, by=by, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("by", ["operator", "function", "line"])
def test_each_stratum_gives_its_share(mutants, by):
    sizes = Counter(getattr(mutant, by) for mutant in mutants)
    for seed in range(20):
        drawn = tl.sample(mutants, 0.1, by=by, seed=seed)
        given = Counter(getattr(mutant, by) for mutant in drawn)
        for stratum, size in sizes.items():
            assert abs(given[stratum] - size * len(drawn) / len(mutants)) < 1


@pytest.mark.parametrize("by", [None, "operator", "line"])
def test_every_mutant_has_the_same_chance(mutants, by):
    few, draws = mutants[::45], 2000
    assert min(few.counts.values()) == 1  # a stratum that rounding would always drop
    times = Counter(id for s in range(draws) for id in tl.sample(few, 0.2, by=by, seed=s).ids)
    chance = len(tl.sample(few, 0.2)) / len(few)
    for id in few.ids:
        assert abs(times[id] - draws * chance) < 4.5 * math.sqrt(draws * chance * (1 - chance))


@pytest.mark.parametrize("rate", [-0.1, 1.01, 10, math.nan, "0.1", None, True])
def test_a_rate_outside_0_to_1(mutants, rate):
    with pytest.raises(tl.LabError, match=r"rate must be a number from 0 to 1.*For 10%, give 0\.1"):
        tl.sample(mutants, rate)


@pytest.mark.parametrize("rate", [0, 0.0001])
def test_an_empty_sample_names_a_rate_that_works(mutants, rate):
    with pytest.raises(tl.LabError, match="empty sample") as caught:
        tl.sample(mutants, rate)
    assert len(tl.sample(mutants, float(str(caught.value).split()[-3]))) == 1


@pytest.mark.parametrize(
    ("name", "dropped"),
    [
        ("2-selective", "SVR ASR"),
        ("4-selective", "SVR ASR SCR CSR"),
        ("6-selective", "SVR ASR SCR CSR ACR SRC"),
    ],
)
def test_the_published_lists(mutants, name, dropped):
    assert set(mutants.counts) - set(tl.select(mutants, name).counts) == set(dropped.split())


def test_selecting_gives_what_mutating_with_those_operators_gives(mutants):
    for name, operators in [
        ("constrained", "ABS ROR"),
        ("sufficient", "ABS AOR LCR ROR UOI"),
        (["ror", "SDL"], "ROR SDL"),
    ]:
        assert tl.select(mutants, name).ids == tl.mutate(mutants.program, operators).ids


def test_leaving_out_a_group_keeps_the_other_two(mutants):
    groups = {"operand", "expression", "statement"}
    for group in groups:
        others = tl.mutate(mutants.program, sorted(groups - {group}))
        assert tl.select(mutants, without=group).ids == others.ids


@pytest.mark.parametrize("n", [0, 2, 4, 6])
def test_n_selective_by_the_programs_own_counts(mutants, n):
    kept = tl.select(mutants, without_top=n).counts
    assert sorted(kept.values()) == sorted(mutants.counts.values())[: len(mutants.counts) - n]
    assert kept.items() <= mutants.counts.items()


def test_a_users_operator_is_selected_by_its_name_or_itself(mutants):
    def swap(expression):
        if expression.kind == "binary" and expression.operator == "-":
            yield "{1} - {0}"

    both = tl.mutate(mutants.program, ["ROR", swap])
    assert list(tl.select(both, swap).counts) == ["SWAP"]
    assert list(tl.select(both, without="swap").counts) == ["ROR"]
    assert tl.select(both, "all") == both


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: tl.sample(m[:0], 0.5), "no mutants to sample"),
        (lambda m: tl.sample(m, 0.5, by="operators"), "Did you mean 'operator'"),
        (lambda m: tl.sample(m, 0.5, seed=1.5), "`seed` must be a whole number"),
        (lambda m: tl.sample(m.program, 0.5), "Give one or more mutants"),
        (lambda m: tl.select(m, "suficient"), "Did you mean 'sufficient'"),
        (lambda m: tl.select(m, "GLR"), "leaves no mutants"),
        (lambda m: tl.select(m, without="all"), "leaves no mutants"),
        (lambda m: tl.select(m, without_top=22), "leaves no mutants"),
        (lambda m: tl.select(m, without_top=-1), "`without_top` must be .* at least 0"),
        (lambda m: tl.select(m, without_top=True), "`without_top` must be"),
        (lambda m: tl.pool(m), "pool takes a program"),
        (lambda m: tl.pool(m.program, 0), "`size` must be .* at least 1"),
    ],
)
def test_bad_arguments(mutants, call, message):
    with pytest.raises(tl.LabError, match=message):
        call(mutants)


def test_a_pool_extends_the_suite_with_distinct_tests_that_expect_the_right_result():
    middle = tl.load("middle")
    pool = tl.pool(middle, 120, seed=1)
    table = pool.to_pandas()
    assert list(pool[: len(middle.suite())]) == list(middle.suite())
    assert len(table.drop_duplicates(["a", "b", "c"])) == len(set(pool.names)) == 120
    assert all(row.expected == sorted([row.a, row.b, row.c])[1] for row in table.itertuples())
    assert pool == tl.pool(middle, 120, seed=1) != tl.pool(middle, 120, seed=2)
    assert tl.pool(middle, 1) == middle.suite()


def test_a_pool_keeps_to_its_assumption_and_leaves_out_crashes():
    program = tl.from_source("int f(int n) { return 60 / n; }")
    with pytest.warns(tl.LabWarning, match="only 4 tests"):
        pool = tl.pool(program, 30, assume="n >= -2 && n <= 2")
    assert sorted(pool.to_pandas()["n"]) == [-2, -1, 1, 2]


def test_a_program_that_always_crashes_has_no_pool():
    with pytest.raises(tl.LabError, match="No input was found"):
        tl.pool(tl.from_source("int f(_Bool b) { return 1 / (b - b); }"))
