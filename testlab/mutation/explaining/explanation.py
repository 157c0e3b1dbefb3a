"""Why one test does or does not kill one mutant: reach, infect, propagate."""

import reprlib
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from testlab.c.source import decode, printable
from testlab.mutation.engines.checks import failed_check
from testlab.mutation.explaining import infection
from testlab.mutation.mutant import Mutant
from testlab.programs.original import Original, run_original
from testlab.programs.program import Program
from testlab.programs.trace import Recording, Trace, TraceEvent, read_trace, trace_test
from testlab.running.native.probes.watch import show
from testlab.running.result import Result
from testlab.suites.suite import Suite, Test
from testlab.support.errors import LabError

Differences = dict[str, tuple[str, str]]
_NEXT = "next step"
_FURTHEST_FIRST = "KCTi.r-"


@dataclass(frozen=True, repr=False)
class Explanation:
    mutant: Mutant
    test: Test
    cell: str
    row: str  # the mutant's cells over the whole suite, refined
    summary: str
    original: Trace
    mutated: Trace  # on the original's graphs
    differences: Differences  # at the first infection: the original's and the mutant's of each
    infected_at: tuple[int, int] | None  # the first step of each trace after that
    _suite: Suite
    equivalence: str = ""  # how its matrix knows the mutant to be equivalent, if it does
    compare: str = "output"  # at a point of weak mutation, `differences` are those found there

    def __repr__(self) -> str:
        return f"{self.mutant!r}\n{self.summary}"


class _Note(NamedTuple):
    event: TraceEvent
    step: int


def trace(subject: Program | Mutant, /, *arguments: Any, **named: Any) -> Trace:
    """The path of one call of a program or a mutant, with the variables at each step."""
    if not isinstance(subject, Program | Mutant):
        raise LabError(f"trace takes a program or a mutant, and not {reprlib.repr(subject)}.")
    program = subject.as_program if isinstance(subject, Mutant) else subject
    return trace_test(program, program.test_of(arguments, named))


def explain(mutant: Mutant, suite: Suite, row: str, name: str | None) -> Explanation:
    original, watch, row = _prepared(mutant, suite, row)
    index = chosen(suite, row, name)
    test, cell, program = suite[index], row[index], mutant.program
    differences: Differences = {}
    infected_at, executions = None, 0
    if mutant.id in watch.switches.numbers:
        jobs = [watch.job(b"?", mutant, is_active=each) for each in (False, True)]
        records = watch.runner.trace(original.batch_of(index), jobs)
        before, after = (Recording(record, watch.probes) for record in records)
        traces = [read_trace(program, test, each) for each in (before, after)]
        executions = len(_notes(before))
        if infection.starts_infected(mutant):
            differences, infected_at = (
                {"first value": (mutant.original, mutant.replacement)},
                (0, 0),
            )
        elif cell not in "-r." and (found := first_difference(before, after)):
            differences = differences_at(before, after, *found)
            infected_at = steps_after(found, traces)
    else:
        traces = [trace_test(program, test), _on_original(mutant, test)]
    summary = _summary(test, cell, differences, executions, traces[0].result, traces[1].result)
    if cell == "K" and test.has_checks and (check := failed_check(mutant, test)):
        infects = f"It infects the state{in_words(differences)} " * bool(differences)
        summary = f"Test {test.name} kills the mutant. {infects}The mutant {check}."
    return Explanation(
        mutant, test, cell, row, summary, traces[0], traces[1], differences, infected_at, suite
    )


def chosen(suite: Suite, row: str, name: str | None) -> int:
    """The index of the named test, or else of the one that gets furthest."""
    furthest = min(row, key=_FURTHEST_FIRST.index)
    return row.index(furthest) if name is None else suite.names.index(name)


def steps_after(notes: tuple[_Note, _Note], traces: list[Trace]) -> tuple[int, int]:
    first, second = (min(n.step, len(t) - 1) for n, t in zip(notes, traces, strict=True))
    return first, second


@lru_cache(maxsize=4)  # people try one test after another on the same mutant
def _prepared(mutant: Mutant, suite: Suite, row: str) -> tuple[Original, infection.Watch, str]:
    original, watch = original_on(mutant.program, suite), _watch(mutant)
    return original, watch, infection.refine(watch, [mutant], [row], original)[0]


@lru_cache(maxsize=1)
def original_on(program: Program, suite: Suite) -> Original:
    return run_original(program, suite, skip_failing=False)


@lru_cache(maxsize=4)
def _watch(mutant: Mutant) -> infection.Watch:
    return infection.Watch(mutant.program, [mutant])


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
    found = ((s, nodes.get((s.function, s.node.kind, s.node.span.start))) for s in own)
    steps = tuple(replace(step, node=node) for step, node in found if node)
    return replace(own, program=program, steps=steps)


def _notes(recording: Recording) -> list[_Note]:
    notes, steps = [], 0
    for event in recording.events:
        if event.mark < 0:
            notes.append(_Note(event, steps))
        elif not recording.probes.marks[event.mark].label:
            steps += 1
    return notes


def first_difference(before: Recording, after: Recording) -> tuple[_Note, _Note] | None:
    ours, theirs = iter(_notes(before)), iter(_notes(after))
    one, other = next(ours, None), next(theirs, None)
    while one and other:
        depth = one.event.mark - other.event.mark
        if depth == 0 and one.event.digest != other.event.digest:
            return one, other
        # An execution nested in another may have no counterpart.
        one, other = (
            next(ours, None) if depth <= 0 else one,
            next(theirs, None) if depth >= 0 else other,
        )
    return None


def differences_at(before: Recording, after: Recording, one: _Note, other: _Note) -> Differences:
    if min(one.event.state, other.event.state) < 0:
        return {}
    old, new = _described(before, one), _described(after, other)
    found: Differences = {}
    has_moved = old[_NEXT] != new[_NEXT]  # so other variables are in scope
    for name in old | new:
        if old.get(name) != new.get(name) and not (has_moved and (name in old) != (name in new)):
            left, right = (each.get(name, ("<none>", 0))[0] for each in (old, new))
            found[name] = left, right + " (elsewhere, or past what is shown)" * (left == right)
    return found


def _described(recording: Recording, note: _Note) -> dict[str, tuple[str, object]]:
    """Each part of a noted state: its text, and something that is equal only if it is."""
    (printed, read, library, next_node), watched = recording.state(note.event.state, 4)
    function, node, *_ = recording.probes.marks[next_node]
    parts: dict[str, tuple[str, object]] = {}
    seen: Counter[str] = Counter()
    for variable, value, digest in watched:
        name = " ".join(printable(variable.name).split())
        if variable.function == infection.VALUE:
            name = f"value of {name}"
        elif variable.function not in ("", function):
            name = f"{variable.function}.{name}"
        parts[name + "'" * seen[name]] = show(value), digest
        seen[name] += 1
    output = decode(recording.record.output[:printed])
    parts[_NEXT] = f"line {node.line}: {' '.join(node.text.split())}", node
    parts["output so far"] = show("…" * (len(output) > 60) + output[-60:]), output
    parts["amount of input read"] = str(read), read
    parts["state of rand or strtok"] = f"{library % 2**32:08x}", library
    return parts


def _summary(
    test: Test, cell: str, differences: Differences, executions: int, old: Result, new: Result
) -> str:
    name = f"Test {test.name}"
    values = in_words(differences)
    result = f"`{repr(old)[1:-1]}`"
    if cell == "-":
        return f"{name} does not reach the change, so the mutant runs as the original does."
    if cell == "r":
        times = f", each of the {executions:,} times that it runs" * (executions > 1)
        return (
            f"{name} reaches the change but does not infect: the changed code "
            f"does just what the original does{times}. "
            "Look for inputs on which the two differ there."
        )
    if cell == "i":
        return (
            f"{name} infects the state{values} But that does not propagate: both end with {result}."
        )
    if cell == ".":
        return (
            f"{name} does not kill: both end with {result}. Whether it infects is unknown, "
            "because testlab cannot watch this change."
        )
    infects = f"It infects the state{values} " * bool(differences)
    ending = (
        f"The mutant {new.reason}" if new.reason else f"The mutant ends with `{repr(new)[1:-1]}`"
    )
    return f"{name} kills the mutant. {infects}{ending}, and the original ends with {result}."


def in_words(differences: Differences) -> str:
    """The end of a sentence: a colon and the first few differences, or only a full stop."""
    listed = [_phrase(what, *pair) for what, pair in differences.items()]
    return f": {'; '.join(listed[:3])}{'; and more' * (len(listed) > 3)}." if listed else "."


def _phrase(what: str, old: str, new: str) -> str:
    if what.startswith("value of "):
        code = what.removeprefix("value of ")
        original = f"instead of `{old}`" if code == old else f"where `{code}` gives `{old}`"
        return f"the change gives `{new}` {original}"
    if what == _NEXT:
        return f"control goes on to `{new}` instead of `{old}`"
    return f"{f'the {what}' if ' ' in what else f'`{what}`'} is `{new}` instead of `{old}`"
