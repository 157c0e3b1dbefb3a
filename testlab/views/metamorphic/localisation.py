"""How suspicion shows itself: the groups, the lines in their source, and the graph."""

import ipywidgets
from markupsafe import Markup

from testlab.flow.graph import FlowGraph
from testlab.metamorphic.localisation import Localisation
from testlab.programs.graphs import graph
from testlab.views.common.panel import Panel
from testlab.views.common.templates import PARTS, Template
from testlab.views.common.widget import Bundle, Pictured
from testlab.views.graph.marks import Highlight, Layer, Style
from testlab.views.graph.source import file_of
from testlab.views.graph.widget import GraphView

MAX_ROWS, PICTURED_ROWS = 200, 8
WORST = Style("the highest suspicion", "red", "bold", "!!")
HIGH = Style("at least half as high", "orange", "dashed", "!")
LOW = Style("lower, but run by a failing test", "faint", "thin", "·")
_HTML = Template("views/metamorphic/localisation.html")


class LocalisationView(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    """Selecting a line in the list selects it in the source and on the graph."""

    def __init__(self, localisation: Localisation) -> None:
        self._found, program = localisation, localisation.program
        lines = localisation.lines
        shown = graph(program, lines[0].function if lines else None)
        self._graph = GraphView(shown, tests=localisation.groups.paths.suite)
        self._graph.own_marks = self._marks
        self._panel = Panel(self._pick, ranking=self._ranking(MAX_ROWS))
        super().__init__([self._panel, self._graph])
        self._graph.draw()
        if lines:
            self._pick("line", "0")

    def _ranking(self, most: int) -> Markup:
        groups = list(self._found.group_spectra.items())[:PICTURED_ROWS]
        return _HTML.ranking(self._found.summary(), groups, self._found.lines[:most])

    def _pick(self, _: str, index: str) -> None:
        suspect = self._found.lines[int(index)]
        self._panel.picked = [f"line:{index}"]
        with self._graph.hold_sync():
            self._graph.function = suspect.function
            self._graph.selected_lines = [suspect.line]

    def _marks(self, flow: FlowGraph) -> Layer:
        scores = {node: spectrum.suspicion for node, spectrum in self._found.node_spectra.items()}
        top = max(scores.values(), default=0)
        marks = [
            Highlight(node, _style(scores[node], top), f"{scores[node]:.2f}")
            for node in flow.nodes
            if scores.get(node)
        ]
        here = [suspect for suspect in self._found.lines if suspect.file == file_of(flow).name]
        return Layer(marks, shades={suspect.line: suspect.suspicion for suspect in here})

    def picture(self) -> Bundle:
        return {"text/html": PARTS.static_panes([self._ranking(PICTURED_ROWS)], self._graph.svg())}


def _style(score: float, top: float) -> Style:
    if score == top:
        return WORST
    return HIGH if score >= top / 2 else LOW
