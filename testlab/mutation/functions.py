"""The score of each function, and whether any test reaches it."""

from collections import Counter
from typing import NamedTuple

from testlab.mutation.table import HasName, KillTable
from testlab.programs.trace import coverage
from testlab.suites.suite import Suite


class FunctionScore(NamedTuple):
    name: str
    file: str
    line: int
    column: int
    mutants: int
    killed: int
    live: int
    score: float | None  # None if it has no mutant to kill
    is_reached: bool


def function_scores(table: KillTable[HasName], suite: Suite) -> tuple[FunctionScore, ...]:
    """In the order of the source.

    A kill shows that its function is reached. Other cells cannot tell, since a function's mutants
    may all lie on a branch that no test takes. Then the tests are run again, for their coverage.
    """
    program = table.mutants.program
    made, killed, live = (
        Counter((mutant.file, mutant.function) for mutant in group)
        for group in (table.mutants, table.killed, table.live)
    )
    functions = (function for unit in program.units for function in unit.functions)
    places = {(one.origin.extent.file.name, one.name): one.origin.extent for one in functions}
    reached = set(killed)
    if suite and not reached >= places.keys():
        passed = coverage(program, suite)
        entered = (graph.function for graph in program.graphs.values() if graph.entry in passed)
        reached |= {(function.origin.extent.file.name, function.name) for function in entered}
    scores = []
    for key, place in places.items():
        (file, name), killable = key, killed[key] + live[key]
        counts = made[key], killed[key], live[key], killed[key] / killable if killable else None
        scores.append(FunctionScore(name, file, place.line, place.column, *counts, key in reached))
    return tuple(scores)
