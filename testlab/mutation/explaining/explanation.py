"""Why one test does or does not kill one mutant: reach, infect, propagate."""

import reprlib
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress
from typing import Any

from testlab.mutation.engines.checks import failed_check
from testlab.mutation.engines.separate import build_alone
from testlab.mutation.explaining.differences import (
    Differences,
    Divergence,
    changed_first_value,
    divergence,
    in_words,
    notes_of,
)
from testlab.mutation.explaining.infection import Infections, refine_parts, starts_infected
from testlab.mutation.explaining.missing_check import MissingCheck, nearest_miss
from testlab.mutation.mutant import Mutant
from testlab.mutation.table import Cell, furthest, has_kill
from testlab.mutation.twins import twin_for
from testlab.programs.c_tests.trials import how_it_failed
from testlab.programs.original import Original, run_parts
from testlab.programs.program import Program
from testlab.programs.trace import Trace, read_trace, trace_test
from testlab.running.result import Result
from testlab.suites.calls import Test
from testlab.suites.suite import Suite
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError


@dataclass(frozen=True, repr=False)
class Explanation(Displayable):
    mutant: Mutant
    test: Test
    cell: str
    row: str  # the mutant's cells over the whole suite, refined
    summary: str
    original: Trace
    mutated: Trace  # on the original's graphs
    differences: Differences  # at the first infection: the original's and the mutant's of each
    infected_at: tuple[int, int] | None  # the first step of each trace after that
    suite: Suite
    equivalence: str = ""  # how its matrix knows the mutant to be equivalent, if it does
    compare: str = "output"  # at a point of weak mutation, `differences` are those found there
    missing_check: MissingCheck | None = None  # of a C test that infects the mutant, and passes

    def __repr__(self) -> str:
        return f"{self.mutant!r}\n{self.summary}"


def trace(subject: Program | Mutant, /, *arguments: Any, **named: Any) -> Trace:
    """The path of one call of a program or a mutant, with the variables at each step.

    In place of the arguments, give a test of a suite, such as a test in C.
    """
    if not isinstance(subject, Program | Mutant):
        raise LabError(f"trace takes a program or a mutant, and not {reprlib.repr(subject)}.")
    program = subject.as_program if isinstance(subject, Mutant) else subject
    if len(arguments) == 1 and isinstance(arguments[0], Test) and not named:
        return trace_test(program, arguments[0])
    return trace_test(program, program.test_of(arguments, named))


def explain(mutant: Mutant, suite: Suite, row: str, name: str | None) -> Explanation:
    row = _refined(mutant, suite, row)
    check = None
    if suite.is_in_c and row[chosen(suite, row, name)] == Cell.NOT_PROPAGATED:
        infecting = compress(suite.c_tests, (cell == Cell.NOT_PROPAGATED for cell in row))
        name, check = nearest_miss(mutant, list(infecting), name)
    index = chosen(suite, row, name)
    test, cell, program = suite[index], row[index], mutant.program
    twin, originals = twin_for(mutant, test), originals_on(program, suite)
    original = next(original for original in originals if original.program is twin.program)
    built, found, executions = _built_for(twin), Divergence({}, None), 0
    if mutant.id in built.switches.numbers:
        batch = original.batch_of(original.suite.names.index(test.name))
        before, after = built.trace(batch, twin, built.sites.get(mutant.id, 0))
        old, new = read_trace(program, test, before), read_trace(program, test, after)
        executions = len(notes_of(before))
        if starts_infected(mutant):
            found = changed_first_value(mutant)
        elif has_kill(cell) or cell == Cell.NOT_PROPAGATED:
            found = divergence(before, after, old, new)
    else:
        old, new = trace_test(program, test), _on_original(mutant, test)
    differences, infected_at = found
    if has_kill(cell):
        summary = _why_killed(twin, test, cell, differences, old.result, new.result)
    else:
        summary = _why_not_killed(test, cell, differences, executions, old.result, check)
    shown = summary, old, new, differences, infected_at
    return Explanation(mutant, test, cell, row, *shown, suite, missing_check=check)


def chosen(suite: Suite, row: str, name: str | None) -> int:
    """The index of the named test, or else of the one that gets furthest."""
    return row.index(furthest(row)) if name is None else suite.names.index(name)


@lru_cache(maxsize=4)  # people try one test after another on the same mutant
def _refined(mutant: Mutant, suite: Suite, row: str) -> str:
    originals, rows = originals_on(mutant.program, suite), {mutant.id: row}
    rows = refine_parts([mutant], rows, originals, suite, lambda _, due: _built_for(due[0]))
    return rows[mutant.id]


@lru_cache(maxsize=1)
def originals_on(program: Program, suite: Suite) -> list[Original]:
    return run_parts(program, suite, skip_failing=False)


@lru_cache(maxsize=4)
def _built_for(mutant: Mutant) -> Infections:
    return Infections(mutant.program, [mutant])


def _on_original(mutant: Mutant, test: Test) -> Trace:
    """The trace of a mutant that is compiled alone, with each step moved to the original's node."""
    own, program, edit = trace_test(mutant.as_program, test), mutant.program, mutant.edit
    growth = len(edit.applied().text) - len(edit.span.file.text)
    prelude = growth - len(edit.text) + len(edit.span.text)
    nodes = {}
    for name, graph in program.graphs.items():
        for node in graph.nodes:
            file, start, _ = node.span
            if file is edit.span.file:
                start += prelude if start <= edit.span.start else growth
            nodes[name, node.kind, start] = node
    steps = []
    for step in own:
        if moved := nodes.get((step.function, step.node.kind, step.node.span.start)):
            steps.append(replace(step, node=moved))
    return replace(own, program=program, steps=tuple(steps))


def _why_killed(
    mutant: Mutant, test: Test, cell: str, differences: Differences, old: Result, new: Result
) -> str:
    opening = f"Test {test.name} kills the mutant."
    if differences:
        opening += f" It infects the state{in_words(differences)}"
    check = failed_check(mutant, test) if cell == Cell.DIFFERENT and test.has_checks else ""
    if mutant.program.has_c_tests and cell == Cell.DIFFERENT:
        return f"{opening} On the mutant, the test {how_it_failed(build_alone(mutant), test)}"
    if check:
        return f"{opening} The mutant {check}."
    return f"{opening} The mutant {ending_of(new)}, and the original ends with {quoted(old)}."


def _why_not_killed(
    test: Test,
    cell: str,
    differences: Differences,
    executions: int,
    result: Result,
    check: MissingCheck | None,
) -> str:
    name, both = f"Test {test.name}", f"both end with {quoted(result)}"
    if cell == Cell.NOT_REACHED:
        return f"{name} does not reach the change, so the mutant runs as the original does."
    if cell == Cell.NOT_INFECTED:
        times = f", each of the {executions:,} times that it runs" if executions > 1 else ""
        return (
            f"{name} reaches the change but does not infect: the changed code "
            f"does just what the original does{times}. "
            "Look for inputs on which the two differ there."
        )
    if cell == Cell.NOT_PROPAGATED:
        infects = f"{name} infects the state{in_words(differences)}"
        if check:
            return f"{infects} {check.sentence}"
        if result.has_passed:
            return f"{infects} But the test still passes."
        return f"{infects} But that does not propagate: {both}."
    return (
        f"{name} does not kill: {both}. Whether it infects is unknown, "
        "because testlab cannot watch this change."
    )


def quoted(result: Result) -> str:
    """A result, as code in a sentence."""
    if result.is_normal and result.has_passed is not None:
        return "a pass" if result.has_passed else "a failure"
    return f"`{repr(result)[1:-1]}`"


def ending_of(result: Result) -> str:
    return result.reason or f"ends with {quoted(result)}"
