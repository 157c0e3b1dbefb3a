"""Where a goal is on the graph, and at which step a test comes to it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from testlab.flow.graph import Edge, FlowGraph, FlowNode
from testlab.generation.coverage.measure import run_paths
from testlab.generation.outcome import Goal, Goals
from testlab.programs.parts import program_for, renumbered
from testlab.programs.program import Program
from testlab.running.native.probes import tracer
from testlab.suites.calls import Test
from testlab.views.graph.marks import Highlight, Layer, Style
from testlab.views.graph.overlays import node_at

GOAL = Style("the goal", "orange", "bold", "◎")
STOP = Style("the goal, in order", "orange", "bold", "1")
ROUTE = Style("the goal's edges", "orange", "bold")


def parts_of(goals: Goals, goal: Goal) -> list[FlowNode | Edge]:
    """In the order in which a run must pass them. A condition stands at its node."""
    flow = goals.program.graphs.get(goal.function)
    if goals.matrix is not None:
        return [node_at(flow, goals.matrix.mutants[goal.id].edit.span)] if flow else []
    parts: list[FlowNode | Edge] = []
    for function, node, label, condition in goal.marks:
        edges = goals.program.graphs[function].leaving[node] if label and not condition else ()
        part = next((edge for edge in edges if edge.label == label), node)
        if not (condition and parts):
            parts.append(part)
    return parts


def layer(parts: list[FlowNode | Edge], flow: FlowGraph, *, is_path: bool) -> Layer:
    """Several parts are numbered. Of a path only the nodes are, and its edges are drawn."""
    stops = [part for part in parts if not (is_path and isinstance(part, Edge))]
    marks = [Highlight(stops[0], GOAL)] if len(stops) == 1 else _numbered(stops)
    if is_path:
        marks += [Highlight(edge, ROUTE) for edge in _edges_along(parts)]
    here = {*flow.nodes, *flow.edges}
    return Layer([mark for mark in marks if mark.on in here])


def _numbered(stops: list[FlowNode | Edge]) -> list[Highlight]:
    numbers = defaultdict(list)
    for number, part in enumerate(stops, 1):
        numbers[part].append(str(number))
    return [Highlight(part, STOP, instead=",".join(texts)) for part, texts in numbers.items()]


def _edges_along(path: list[FlowNode | Edge]) -> Iterator[Edge]:
    """A path names the edges that leave decisions. The others lie between two of its nodes."""
    for part, following in zip_longest(path, path[1:]):
        if isinstance(part, Edge):
            yield part
        elif isinstance(following, FlowNode):
            yield Edge(part, following, "")


def step_of(program: Program, goal: Goal, test: Test) -> int:
    """The first step at which a test meets a goal that lies in one node. Otherwise 0."""
    wanted = [set(goal.marks)]
    if goal.table and len(goal.rows) == 2:  # the marks of one row, then of the other
        split = sum(value is not None for value in goal.table.rows[goal.rows[0]].values)
        wanted = [set(goal.marks[:split]), set(goal.marks[split:])]
    own = program_for(program, test)
    twins = {
        own.marks[a]: program.marks[b] for a, b in renumbered(own.marks, program.marks).items()
    }
    ((_, events),) = run_paths(own, [test])
    step, latest = -1, dict[int, tuple[int, set[tracer.PathMark]]]()  # by frame
    for event in events or ():
        if not event.mark.label:
            step += 1
            latest[event.frame] = step, set()
        at, passed = latest[event.frame]
        passed.add(twins.get(event.mark, event.mark))
        if any(marks <= passed for marks in wanted):
            return at
    return 0
