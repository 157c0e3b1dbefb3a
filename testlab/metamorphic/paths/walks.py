"""Run tests with probes, and read the edges that each call of one function takes."""

from collections.abc import Sequence

from testlab.flow.graph import Edge, FlowNode, never_returns
from testlab.generation.coverage.measure import path_of, placed, records
from testlab.programs.graphs import Graph
from testlab.running.records import FULL, Limits, RunRecord
from testlab.suites.calls import Test

Walk = tuple[Edge, ...]
_SHORT = 1_000_000  # steps


class Walker:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.program = graph, graph.program
        self.marks = self.program.traced_with_conditions.numbering.marks
        self._edges = {(e.source, e.label, e.target): e for e in graph.flow.edges}
        self._known: dict[bytes, tuple[Walk, ...]] = {}

    def run(self, tests: Sequence[Test], limits: Limits = FULL) -> list[RunRecord]:
        """Probes are slow, so the plain program first finds out whether a long run ends at all."""
        found = list(records(self.program, tests, limits._replace(steps=min(limits.steps, _SHORT))))
        for index, record in enumerate(found):
            if record.steps > _SHORT and limits.steps > _SHORT:
                test = [tests[index]]
                (plain,) = self.program.runner.record(test, limits)
                if plain.steps <= limits.steps:
                    (found[index],) = records(self.program, test, limits)
        return found

    def walks(self, record: RunRecord) -> tuple[Walk, ...]:
        """The different ones, in the order of their calls. A run that stops early cuts its own."""
        if record.events not in self._known:
            self._known[record.events] = self._read(record)
        return self._known[record.events]

    def _read(self, record: RunRecord) -> tuple[Walk, ...]:
        calls: dict[int, list[Edge]] = {}
        latest: dict[int, tuple[FlowNode, str]] = {}
        for number, (frame, _, _) in placed(self.program, path_of(record)):
            function, node, label, condition = self.marks[number]
            if function != self.graph.function or condition:
                continue
            walk = calls.setdefault(frame, [])
            if not label and frame in latest:
                edge = self._edges.get((*latest[frame], node))
                if edge:
                    walk.append(edge)
            latest[frame] = node, label
        for frame, (node, _) in latest.items():  # the graph joins a call of `exit` to its exit
            if node.syntax and never_returns(node.syntax):
                calls[frame].append(Edge(node, self.graph.flow.exit, ""))
        return tuple(dict.fromkeys(tuple(walk) for walk in calls.values() if walk))
