"""How an explanation shows itself: the why panel above both paths."""

import ipywidgets

from testlab.mutation.explaining.explanation import Explanation
from testlab.programs.graphs import graph
from testlab.views.common.widget import Bundle, Pictured
from testlab.views.graph.widget import GraphView
from testlab.views.matrix.why import WhyView


class ExplanationView(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    def __init__(self, explanation: Explanation) -> None:
        self.why = WhyView(explanation)
        self.graph = GraphView(graph(explanation.original.program))
        super().__init__([self.why, self.graph])
        self.graph.compare(explanation)
        self.why.observe(lambda change: self.graph.compare(change.new), "explanation")

    @property
    def explanation(self) -> Explanation:
        """The one on show, which changes when another test is picked."""
        assert self.why.explanation
        return self.why.explanation

    def picture(self) -> Bundle:
        return self.why.picture()
