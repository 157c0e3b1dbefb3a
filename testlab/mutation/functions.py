"""The score of each function, and whether any test reaches it."""

from collections import Counter
from itertools import compress
from typing import NamedTuple

from testlab.c.tree import FunctionDefinition
from testlab.mutation.table import HasName, KillTable
from testlab.programs.parts import parts
from testlab.programs.program import Program
from testlab.running.native.probes.calls import Called
from testlab.running.runner import Runner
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
    may all lie on a branch that no test takes. Then the tests are run again, to see what they call.
    """
    program = table.mutants.program
    made, killed, live = (
        Counter((mutant.file, mutant.function) for mutant in group)
        for group in (table.mutants, table.killed, table.live)
    )
    functions = (function for unit in program.units for function in unit.functions)
    places = {_key(function): function.origin.extent for function in functions}
    reached = set(killed)
    if suite and not reached >= places.keys():
        reached |= {_key(function) for part in parts(program, suite) for function in _called(*part)}
    scores = []
    for key, place in places.items():
        (file, name), killable = key, killed[key] + live[key]
        counts = made[key], killed[key], live[key], killed[key] / killable if killable else None
        scores.append(FunctionScore(name, file, place.line, place.column, *counts, key in reached))
    return tuple(scores)


def _key(function: FunctionDefinition) -> tuple[str, str]:
    return function.origin.extent.file.name, function.name


def _called(program: Program, suite: Suite) -> set[FunctionDefinition]:
    """The plain build of a test program has this probe already."""
    functions = [graph.function for graph in program.tested_graphs.values()]
    runner = program.runner if program.has_c_tests else Runner(program, [Called(functions)])
    return {
        function for run in runner.record(suite) for function in compress(functions, run.probes)
    }
