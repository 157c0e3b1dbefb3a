"""How a kill matrix shows itself: the table and, for the selected mutant, why it lives."""

from typing import Any

import ipywidgets
import traitlets

from testlab.mutation.explaining.explanation import Explanation
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant
from testlab.programs.graphs import graph
from testlab.views.common.widget import Bundle, Pictured
from testlab.views.graph.widget import GraphView
from testlab.views.matrix.why import WhyView
from testlab.views.matrix.widget import MatrixView

_SHARED = ("selected_mutant", "selected_test", "tests_off")


class Explorer(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    """Select a mutant or a cell to see its explanation, and both paths on the graph."""

    selected_mutant = traitlets.Unicode()
    selected_test = traitlets.Unicode()
    tests_off = traitlets.List(traitlets.Unicode())

    def __init__(self, matrix: KillMatrix) -> None:
        self.table, self.why = MatrixView(matrix), WhyView()
        self.graph: GraphView | None = None
        self._explained: tuple[object, ...] = ()
        super().__init__([self.table, self.why])
        self.why.on_pick = lambda test: setattr(self, "selected_test", test)
        self.table.observe(self._follow_table, _SHARED)

    @property
    def matrix(self) -> KillMatrix:
        """All the tests, whether they are on or off."""
        matrix: KillMatrix = self.table.matrix
        return matrix

    @property
    def score(self) -> float:
        """The score of the tests that are on."""
        return self.table.score

    @property
    def explanation(self) -> Explanation | None:
        explanation: Explanation | None = self.why.explanation
        return explanation

    @traitlets.validate(*_SHARED)
    def _pass_to_table(self, proposal: Any) -> Any:
        """The table owns the selection, and refuses names that it does not have."""
        name = proposal["trait"].name
        setattr(self.table, name, proposal["value"])
        return getattr(self.table, name)

    def _follow_table(self, _: object) -> None:
        for name in _SHARED:
            setattr(self, name, getattr(self.table, name))
        self.explain_selection()

    def explain_selection(self) -> None:
        """Explain the selection, once however many of its parts changed together."""
        id, test = self.table.selected_mutant, self.table.selected_test
        off = set(self.table.tests_off) - {test}
        state = (self.matrix, id, test, off) if id else ()
        if state == self._explained:
            return
        self._explained = state
        mutant = self.matrix.mutants[id] if id else None
        explanation = None
        with self.why.reporting():
            try:
                if mutant:
                    matrix = self.without(off)
                    explanation = matrix.explain(mutant, test or None) if matrix.suite else None
            finally:  # an error must not leave the last mutant on show
                self.why.show(explanation, mutant, id and self.matrix.equivalence(id))
                self.draw_paths(explanation, mutant)

    def without(self, off: set[str]) -> KillMatrix:
        """The selected mutant's row, at least, with these tests left out."""
        names = [name for name in self.matrix.suite.names if name not in off]
        return self.matrix[[self.table.selected_mutant], names] if off else self.matrix

    def draw_paths(self, explanation: Explanation | None, mutant: Mutant | None) -> None:
        """The graph is built when it is first needed, and is shown only while it has paths."""
        if explanation and not self.graph:
            self.graph = GraphView(graph(self.matrix.mutants.program), tests=self.matrix.suite)
        if self.graph:
            self.graph.compare(explanation)
        below = [self.why, self.graph] if explanation else [self.why]
        self.children = [self.table, *below]

    def picture(self) -> Bundle:
        return self.table.picture()
