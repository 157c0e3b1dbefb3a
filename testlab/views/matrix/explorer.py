"""How a kill matrix shows itself: the table and, for the selected mutant, why it lives."""

from typing import Any

import ipywidgets
import traitlets

from testlab.mutation.explaining.explanation import Explanation
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant
from testlab.programs.graphs import graph
from testlab.views.common.widget import Pictured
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
        self._table, self._why = MatrixView(matrix), WhyView()
        self._graph: GraphView | None = None
        self._explained: tuple[object, ...] = ()
        super().__init__([self._table, self._why])
        self._why._pick = lambda test: setattr(self, "selected_test", test)
        self._table.observe(self._follow_table, _SHARED)

    @property
    def matrix(self) -> KillMatrix:
        """All the tests, whether they are on or off."""
        matrix: KillMatrix = self._table.matrix
        return matrix

    @property
    def score(self) -> float:
        """The score of the tests that are on."""
        return self._table.score

    @property
    def explanation(self) -> Explanation | None:
        explanation: Explanation | None = self._why.explanation
        return explanation

    @traitlets.validate(*_SHARED)
    def _pass_to_table(self, proposal: Any) -> Any:
        """The table owns the selection, and refuses names that it does not have."""
        name = proposal["trait"].name
        setattr(self._table, name, proposal["value"])
        return getattr(self._table, name)

    def _follow_table(self, _: object) -> None:
        for name in _SHARED:
            setattr(self, name, getattr(self._table, name))
        self._explain()

    def _explain(self) -> None:
        """Explain the selection, once however many of its parts changed together."""
        id, test = self._table.selected_mutant, self._table.selected_test
        off = set(self._table.tests_off) - {test}
        state = (self.matrix, id, test, off) if id else ()
        if state == self._explained:
            return
        self._explained = state
        mutant = self.matrix.mutants[id] if id else None
        explanation = None
        with self._why._reporting():
            try:
                if mutant and (matrix := self._without(off)).suite:
                    explanation = matrix.explain(mutant, test or None)
            finally:  # an error must not leave the last mutant on show
                self._why._show(explanation, mutant, id and self.matrix.equivalence(id))
                self._draw_paths(explanation, mutant)

    def _without(self, off: set[str]) -> KillMatrix:
        names = [name for name in self.matrix.suite.names if name not in off]
        return self.matrix[[self._table.selected_mutant], names] if off else self.matrix

    def _draw_paths(self, explanation: Explanation | None, mutant: Mutant | None) -> None:
        """The graph is built when it is first needed, and is shown only while it has paths."""
        if explanation and not self._graph:
            self._graph = GraphView(graph(self.matrix.mutants.program))
        if self._graph:
            self._graph._compare(explanation)
        self.children = [self._table, self._why, *[self._graph] * bool(explanation)]

    def _picture(self) -> dict[str, Any]:
        return self._table._picture()
