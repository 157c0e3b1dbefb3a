"""How breakpoints show themselves: their trees beside the graph."""

from collections.abc import Iterable
from typing import Any

import ipywidgets
import traitlets

from testlab.flow.graph import Edge, FlowGraph, FlowNode
from testlab.generation.coverage.trees import Breakpoints, BreakpointTree, breakpoints
from testlab.generation.coverage.witnesses import MAX_FORMULAS, STRATEGIES, Combiner
from testlab.programs.graphs import graph
from testlab.support.errors import unknown
from testlab.support.wording import count
from testlab.views.common import panel_markup as html
from testlab.views.common.panel import Panel
from testlab.views.common.widget import Pictured, SettingError
from testlab.views.graph.breakpoints import Places
from testlab.views.graph.marks import Highlight, Layer, Style
from testlab.views.graph.widget import GraphView

CHOSEN = Style("selected breakpoint", "blue", "bold")
ABOVE = Style("those above it in its tree", "blue", "dashed")
COMBINES = {
    "random": "any, in any order",
    "product": "one of each tree",
    "leaves": "a leaf of each tree",
    "per-tree": "one of one tree",
}


class BreakpointsView(Pictured, ipywidgets.Box):  # type: ignore[misc]
    selected = traitlets.Unicode()  # the name of a breakpoint, or ""

    def __init__(self, breakpoints: Breakpoints) -> None:
        self._graph = GraphView(
            graph(breakpoints.program, breakpoints.function), overlay="breakpoints"
        )
        self._points = self._graph._breakpoints
        self._panel = Panel(
            lambda _, name: setattr(self, "selected", name), trees="", strategies=""
        )
        super().__init__([self._panel, self._graph])
        self.add_class("tl-beside")
        self._open()
        self._graph._own_marks, self._graph._on_press = self._marks, self._select_part
        self._graph.observe(self._open, "function")
        self._graph.observe(self._follow_graph, "_selected")

    def _open(self, _: object = None) -> None:
        """Show the trees of the function that the graph shows."""
        program, function, points = self._graph._program, self._graph.function, self._points
        self._shown = breakpoints(program, function)
        self._places = Places(self._graph._flow, points.values())
        combiner = Combiner(program, function, [*points.values()])
        self._panel.show(trees=_trees(self._shown), strategies=_strategies(combiner))
        if self.selected not in self._shown.points:
            self.selected = ""

    @traitlets.validate("selected")
    def _check_name(self, proposal: Any) -> Any:
        if proposal.value and proposal.value not in self._points:
            raise SettingError(unknown("breakpoint", proposal.value, self._points))
        return proposal.value

    @traitlets.observe("selected")
    def _show_selection(self, _: object) -> None:
        self._panel._picked = [f"point:{self.selected}"]
        with self._graph.hold_sync():
            if name := self.selected:
                self._graph.function = self._points[name].function
                place = self._places.of[name]
                block = [p for p in self._places.parts(name) if isinstance(p, FlowNode)]
                if not (block and set(self._graph._nodes) & set(block)):
                    self._graph._select([place.source] if isinstance(place, Edge) else block)
            self._graph._draw()

    def _select_part(self, part: FlowNode | Edge) -> None:
        self.selected = self._places.names.get(part, "")

    def _follow_graph(self, _: object) -> None:
        """A breakpoint on an edge selects the edge's decision, which must not undo it."""
        nodes, place = self._graph._nodes, self._places.of.get(self.selected)
        if self._graph.function != self._shown.function:
            return
        if not (isinstance(place, Edge) and nodes == [place.source]):
            self.selected = self._places.names.get(nodes[0], "") if nodes else ""

    def _marks(self, flow: FlowGraph) -> Layer:
        if flow.function.name != self._shown.function or self.selected not in self._places.of:
            return Layer()
        parents = {name: up for tree in self._shown.trees for name, up in tree.parents.items()}
        marks = [Highlight(part, CHOSEN) for part in self._places.parts(self.selected)]
        above = parents.get(self.selected)
        while above:
            marks += [Highlight(part, ABOVE) for part in self._places.parts(above)]
            above = parents[above]
        return Layer(marks)

    def _picture(self) -> dict[str, Any]:
        panes = "".join(self._panel._panes.values())
        return {"text/html": html.static(panes, self._graph._export(".svg"))}


def _trees(shown: Breakpoints) -> str:
    def item(name: str, tree: BreakpointTree | None) -> str:
        leaf = ' <span class="tl-leaf">leaf</span>' * bool(tree and name in tree.leaves)
        below = branches(tree.children(name), tree) if tree else ""
        words = html.prose(shown.points[name].description)
        return f"<li>{html.button('point', name)} {words}{leaf}{below}</li>"

    def branches(names: Iterable[str], tree: BreakpointTree | None) -> str:
        items = "".join(item(name, tree) for name in names)
        return items and f"<ul>{items}</ul>"

    parts = []
    for tree in shown.trees:
        leaves = f"{len(tree.leaves):,} {'leaf' if len(tree.leaves) == 1 else 'leaves'}"
        size = html.hint(f"{count(len(tree.breakpoints), 'breakpoint')}, {leaves}")
        parts.append(f"<h4>{html.code(tree.keyword)} at line {tree.line}: {size}</h4>")
        parts.append(branches(tree.children(), tree))
    if not shown.trees:
        parts.append("<p>This function decides nothing, so it has no trees.</p>")
    in_trees = {name for tree in shown.trees for name in tree.breakpoints}
    if others := [name for name in shown.points if name not in in_trees]:
        parts += ["<h4>In no tree</h4>", branches(others, None)]
    ends = f"Entry: {html.few(shown.entries) or 'none'}. Exits: {html.few(shown.exits) or 'none'}."
    return f'<div class="tl-trees" data-list="column">{"".join(parts)}</div><p>{ends}</p>'


def _strategies(combiner: Combiner) -> str:
    rows = []
    for name in STRATEGIES:
        total = combiner.count(name)
        refusal = html.hint(" (too many)") * (total > MAX_FORMULAS)
        rows.append([html.code(name), COMBINES[name], f"<b>{total:,}</b>{refusal}"])
    return html.table(["strategy", "combines", "formulas"], rows)
