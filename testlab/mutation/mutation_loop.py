"""Mutation analysis as its definition has it. `run` finds the same kills, and much faster."""

from typing import Any

from testlab.mutation.mutant import Mutants
from testlab.mutation.table import Cell
from testlab.programs.original import run_original
from testlab.running.result import Result


def mutation_loop(mutants: Mutants, tests: Any) -> dict[str, str]:
    """Run the tests on the original and then on each mutant, for a row of cells each.

    A test kills a mutant that behaves differently from the original. What is left for a person is
    to study each survivor, add a test or mark it equivalent, and go round again (DeMillo, Lipton
    and Sayward, 1978). In a row, `K` is a kill and `.` is none.

    >>> import testlab as tl
    >>> program = tl.from_source("int f(int age) { return age >= 18; }")
    >>> mutation_loop(tl.mutate(program, "ROR")[1:3], [17, 19])  # age <= 18, and age > 18
    {'ROR-1-2': 'KK', 'ROR-1-3': '..'}
    """
    program = mutants.program
    suite = program.suite(tests)
    run_original(program, suite, skip_failing=False)  # an error, if the original fails a test
    expected = program.results(suite)
    rows = {}
    for mutant in mutants:
        actual = mutant.as_program.results(suite)  # this compiles the mutant's own source
        rows[mutant.id] = "".join(map(verdict, expected, actual))
    return rows


def verdict(original: Result, mutant: Result) -> Cell:
    """What one test does to one mutant. Unlike `run`, it allows reals no tolerance."""
    if mutant.ending == "over budget":
        return Cell.OVER_BUDGET
    if mutant.ending == "crashed" and not (mutant.is_abort and original.is_abort):
        return Cell.CRASHED
    if (mutant.calls, mutant.status) != (original.calls, original.status):
        return Cell.DIFFERENT
    return Cell.SURVIVED
