"""How a verdict shows itself: the answer with its reason, and any counterexample on the graph."""

import re

import ipywidgets
from markupsafe import Markup

from testlab.flow.graph import FlowGraph
from testlab.generation.outcome import Verdict
from testlab.programs.graphs import graph
from testlab.views.common.panel import Panel
from testlab.views.common.templates import PARTS, Template
from testlab.views.common.widget import Bundle, Pictured
from testlab.views.common.wording import describe
from testlab.views.graph.marks import Highlight, Layer, Style
from testlab.views.graph.walks import Walk
from testlab.views.graph.widget import GraphView

VIOLATION = Style("where the violation shows", "red", "bold", "✗")
CYCLE = Style("repeats for ever", "red", "dashed")
CRASH = Style("the run stops here", "red", "none", "crash")
# For each verdict, its headline and its tone: on a formula, and on the trap of a witness.
CHECKED = {
    "holds": ("✓ Holds", "holds"),
    "violated": ("✗ Violated", "violated"),
    "unknown": ("? Unknown", "unknown"),
}
TRAPPED = CHECKED | {
    "holds": ("∅ No test exists", "infeasible"),
    "violated": ("✓ Test found", "covered"),
}
_HTML = Template("views/generation/verdict.html")


class VerdictView(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    def __init__(self, verdict: Verdict) -> None:
        self._verdict = verdict
        self._panel = Panel(lambda *_: self._rewind(), verdict=card(verdict))
        self._graph = None
        if verdict.trace is not None:
            overlay = "breakpoints" if re.search(r"\bb\d+\b", verdict.formula) else "none"
            self._graph = GraphView(graph(verdict.program), overlay=overlay)
        super().__init__([self._panel, *filter(None, [self._graph])])
        self._rewind()

    def _rewind(self) -> None:
        if self._graph:
            show_run(self._graph, self._verdict)

    def picture(self) -> Bundle:
        svg = self._graph.svg() if self._graph else Markup()
        return {"text/html": PARTS.static_panes([card(self._verdict, is_live=False)], svg)}


class Counterexample(Walk):
    """It opens where the violation shows. An endless run goes once round its cycle."""

    def __init__(self, verdict: Verdict, *, is_trap: bool) -> None:
        assert verdict.trace is not None
        super().__init__(verdict.trace)
        self.verdict, self.is_trap = verdict, is_trap
        if cycle := verdict.cycle:
            self.moments = self.moments[: max(cycle.stop, (verdict.step or 0) + 1)]
            self.landmarks["cycle"] = cycle.start
            self.caption = "Result: the run never ends"
        if verdict.step is not None and not is_trap:
            self.landmarks["violation"] = verdict.step
        last = cycle.start if cycle else max(len(self.moments) - 1, 0)
        self.start = last if verdict.step is None else verdict.step
        if is_trap and self.start == len(verdict.trace) - 1:
            self.start = 0  # a witness is complete only at the exit

    def layer(self, flow: FlowGraph) -> Layer:
        path, step, cycle = self.runs[0].path, self.verdict.step, self.verdict.cycle
        layer, marks = super().layer(flow), []
        if cycle:  # the counts would be those of the budget
            layer = Layer([mark._replace(text="") for mark in layer.marks], layer.summary)
            taken = {(path.steps[index].node, path.steps[index].outcome) for index in cycle}
            nodes = {node for node, _ in taken}
            edges = [edge for edge in flow.edges if (edge.source, edge.label) in taken]
            marks += [Highlight(edge, CYCLE) for edge in edges if edge.target in nodes]
            marks += [Highlight(node, CYCLE) for node in flow.nodes if node in nodes]
        elif path.trace.result.ending == "crashed" and path.trace.is_complete and path.steps:
            marks.append(Highlight(path.steps[-1].node, CRASH))
        if step is not None and not self.is_trap:
            marks.append(Highlight(path.steps[step].node, VIOLATION))
        here = {*flow.nodes, *flow.edges}
        return layer + Layer([mark for mark in marks if mark.on in here])


def show_run(view: GraphView, verdict: Verdict | None, *, is_trap: bool = False) -> None:
    """Draw the verdict's counterexample, or no path if it has none."""
    with view.hold_sync():
        view.trace = None if verdict is None else verdict.trace
        if verdict is not None and verdict.trace is not None:
            view.follow(Counterexample(verdict, is_trap=is_trap))


def card(verdict: Verdict, *, is_trap: bool = False, is_live: bool = True) -> Markup:
    headline, tone = (TRAPPED if is_trap else CHECKED)[verdict.verdict]
    reason = verdict.reason[:1].upper() + verdict.reason[1:]
    trap_outcome = call = ending = ""
    if verdict.test and verdict.trace is not None:
        call, ending = verdict.program.entry + describe(verdict.test), _ending(verdict)
    if is_trap:
        trap_outcome = "holds" if verdict else f"is {verdict.verdict}"
        if verdict.test:
            reason = ""  # the test says it all
        if ending:
            headline, tone = "! Run found", "unknown"
    return _HTML.card(headline, tone, verdict.formula, trap_outcome, call, reason, ending, is_live)


def _ending(verdict: Verdict) -> str:
    assert verdict.trace is not None
    result = verdict.trace.result
    if verdict.cycle:
        return "This run is endless."
    if result.ending == "over budget":
        return "This run was stopped at its budget of steps, and may be endless."
    return "" if result.is_normal else "This run crashes."
