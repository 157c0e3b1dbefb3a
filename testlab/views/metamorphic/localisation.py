"""How suspicion shows itself: the groups, the lines in their source, and the graph."""

from typing import Any

import ipywidgets

from testlab.c.source import printable
from testlab.flow.graph import FlowGraph
from testlab.metamorphic.localisation import Localisation, Suspect
from testlab.programs.graphs import graph
from testlab.support.wording import clipped
from testlab.views.common import panel_markup as html
from testlab.views.common.panel import Panel
from testlab.views.common.widget import Pictured
from testlab.views.graph.marks import Highlight, Layer, Style
from testlab.views.graph.source import file_of
from testlab.views.graph.widget import GraphView

MAX_ROWS, PICTURED_ROWS = 200, 8
WORST = Style("the highest suspicion", "red", "bold", "!!")
HIGH = Style("at least half as high", "orange", "dashed", "!")
LOW = Style("lower, but run by a failing test", "faint", "thin", "·")


class LocalisationView(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    """Selecting a line in the list selects it in the source and on the graph."""

    def __init__(self, localisation: Localisation) -> None:
        self._found, program = localisation, localisation.program
        lines = localisation.lines
        shown = graph(program, lines[0].function if lines else None)
        self._graph = GraphView(shown, tests=localisation.groups.paths.suite)
        self._graph._own_marks = self._marks
        self._panel = Panel(self._pick, ranking=self._ranking(MAX_ROWS))
        super().__init__([self._panel, self._graph])
        self._graph._draw()
        if lines:
            self._pick("line", "0")

    def _ranking(self, most: int) -> str:
        found = self._found
        groups = (
            [html.code(name), _bar(each.suspicion), f"{each.failing:,}", f"{each.passing:,}"]
            for name, each in list(found.group_spectra.items())[:PICTURED_ROWS]
        )
        lines = (_row(index, each) for index, each in enumerate(found.lines[:most]))
        counts = ["suspicion", "failing", "passing"]
        return (
            f'<p><b>{html.prose(found.summary())}</b></p><div class="tl-columns">'
            f'<div class="tl-pane-suite">{html.table(["group", *counts], groups)}</div>'
            f"{html.listed(['rank', 'line', 'code', *counts], lines)}</div>"
        )

    def _pick(self, _: str, index: str) -> None:
        suspect = self._found.lines[int(index)]
        self._panel._picked = [f"line:{index}"]
        with self._graph.hold_sync():
            self._graph.function = suspect.function
            self._graph.selected_lines = [suspect.line]

    def _marks(self, flow: FlowGraph) -> Layer:
        scores = {node: each.suspicion for node, each in self._found.node_spectra.items()}
        top = max(scores.values(), default=0)
        marks = [
            Highlight(
                node, WORST if score == top else HIGH if score >= top / 2 else LOW, f"{score:.2f}"
            )
            for node in flow.nodes
            if (score := scores.get(node))
        ]
        here = (each for each in self._found.lines if each.file == file_of(flow).name)
        return Layer(marks, shades={each.line: each.suspicion for each in here})

    def _picture(self) -> dict[str, Any]:
        return {"text/html": html.static(self._ranking(PICTURED_ROWS), self._graph._export(".svg"))}


def _row(index: int, suspect: Suspect) -> list[str]:
    return [
        f"{suspect.rank:,}",
        html.button("line", str(index), str(suspect.line), printable(suspect.file)),
        html.code(clipped(suspect.text, 60)),
        _bar(suspect.suspicion),
        f"{suspect.failing:,}",
        f"{suspect.passing:,}",
    ]


def _bar(share: float) -> str:
    return f'<span class="tl-share" style="--tl-share: {share:.0%}">{share:.2f}</span>'
