"""The engines against the plain mutation loop, which the first lesson prints."""

import pytest

import testlab as tl
from testlab.mutation.engines import ENGINES
from testlab.mutation.mutation_loop import mutation_loop
from testlab.mutation.table import Cell

COUNTDOWN = """
int f(int n) {
    int sum = 0;
    while (n > 0) { sum += 12 / n; n = n - 1; }
    return sum;
}"""


def as_plain(matrix):
    """The plain loop cannot tell whether a survivor was reached."""
    return {id: row.replace(Cell.NOT_REACHED, Cell.SURVIVED) for id, row in matrix.rows.items()}


def test_the_worked_value():
    source = "int f(int a, int b) { int s = a + b; int d = a - b; return s * d; }"
    mutants = tl.mutate(tl.from_source(source), "AOR")
    slips = mutants.where(replacement="a - b") + mutants.where(replacement="s / d")
    rows = mutation_loop(slips, [(1, 0), (4, 2), (3, 2)])
    assert list(rows.values()) == [".KK", ".K."]


def test_a_wrong_original_stops_the_loop():
    mutants = tl.mutate(tl.load("gcd"), "ROR")
    with pytest.raises(tl.OriginalFailsError):
        mutation_loop(mutants, [{"a": 12, "b": 18, "expected": 5}])


@pytest.fixture(scope="module")
def countdown():
    mutants = tl.mutate(tl.from_source(COUNTDOWN))
    changes = [("n > 0", "n >= 0"), ("n - 1", "n"), ("12 / n", "12 * n"), ("n > 0", "n != 0")]
    chosen = [mutants.where(original=old, replacement=new)[0] for old, new in changes]
    chosen = tl.Mutants(mutants.program, chosen)
    return chosen, mutation_loop(chosen, [0, 3])


@pytest.mark.filterwarnings("ignore:The engine interpret cannot run 1 of 4")  # the endless one
@pytest.mark.parametrize("engine", ENGINES)
def test_each_engine_gives_every_kind_of_cell_as_the_loop_does(countdown, engine):
    mutants, rows = countdown
    assert list(rows.values()) == ["CC", ".T", ".K", ".."]
    assert as_plain(tl.run(mutants, [0, 3], engine=engine)) == rows


@pytest.mark.parametrize("name", ["triangle", "sort", "next_date", "formatter", "window_manager"])
def test_the_default_engine_equals_the_loop_on_a_sample(name):
    program = tl.load(name)
    mutants, tests = tl.mutate(program), program.suite()[:6]
    drawn = tl.sample(mutants, 8 / len(mutants))
    assert as_plain(tl.run(mutants, tests)[drawn]) == mutation_loop(drawn, tests)
