"""How an explanation shows itself: the why panel above both paths."""

from typing import Any

import ipywidgets

from testlab.mutation.explaining.explanation import Explanation
from testlab.programs.graphs import graph
from testlab.views.common.widget import Pictured
from testlab.views.graph.widget import GraphView
from testlab.views.matrix.why import WhyView


class ExplanationView(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    def __init__(self, explanation: Explanation) -> None:
        self._why = WhyView(explanation)
        self._graph = GraphView(graph(explanation.original.program))
        super().__init__([self._why, self._graph])
        self._graph._compare(explanation)
        self._why.observe(lambda change: self._graph._compare(change.new), "explanation")

    @property
    def explanation(self) -> Explanation:
        """The one on show, which changes when another test is picked."""
        assert self._why.explanation
        return self._why.explanation

    def _picture(self) -> dict[str, Any]:
        return self._why._picture()
