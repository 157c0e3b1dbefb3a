"""The kill matrix as a widget."""

import base64
import reprlib
from typing import Any

import numpy
import traitlets

from testlab.mutation.matrix import KillMatrix
from testlab.mutation.table import KillTable
from testlab.support.errors import unknown
from testlab.views.common.widget import SettingError, View, script, styles
from testlab.views.matrix import heatmap
from testlab.views.matrix.table import kill_table


class MatrixView(View):
    """Sort, filter and group the mutants, select a row or a cell, and switch tests off.

    Setting `matrix` redraws the view, and keeps all that still applies to the new one.
    """

    _esm = script("matrix/matrix.js")
    _css = styles("matrix/matrix.css")

    matrix: KillMatrix = traitlets.Any()  # type: ignore[assignment]
    selected_mutant = traitlets.Unicode().tag(sync=True)
    selected_test = traitlets.Unicode().tag(sync=True)
    tests_off = traitlets.List(traitlets.Unicode()).tag(sync=True)
    lines = traitlets.List(traitlets.Int()).tag(sync=True)  # show only these; if empty, all
    _table = traitlets.Dict().tag(sync=True)
    _is_refining = traitlets.Bool().tag(sync=True)

    def __init__(self, matrix: KillTable[Any]) -> None:
        super().__init__()
        self.matrix = matrix  # type: ignore[assignment]
        self.on_msg(self._refine)

    @property
    def score(self) -> float:
        """The score of the tests that are on."""
        is_on = ~numpy.isin(self.matrix.names, self.tests_off)
        killed = self.matrix.to_numpy()[:, is_on].any(axis=1)
        claimed = numpy.isin(self.matrix.mutants.ids, [*self.matrix.marked, *self.matrix.proofs])
        killable = (killed | ~claimed).sum()
        return float(killed.sum() / killable) if killable else 1.0

    @traitlets.validate("matrix")
    def _check_matrix(self, proposal: Any) -> KillTable[Any]:
        if not isinstance(proposal.value, KillTable):
            shown = reprlib.repr(proposal.value)
            raise SettingError(f"Give a kill matrix, such as testlab.run makes, and not {shown}.")
        return proposal.value

    @traitlets.validate("selected_mutant", "selected_test", "tests_off")
    def _check_names(self, proposal: Any) -> Any:
        is_mutant = proposal.trait.name == "selected_mutant"
        known = dict.fromkeys(self.matrix.mutants.ids if is_mutant else self.matrix.names)
        given = proposal.value
        for name in given if isinstance(given, list) else filter(None, [given]):
            if name not in known:
                raise SettingError(unknown("mutant" if is_mutant else "test", name, known))
        return given

    @traitlets.observe("matrix")
    def _redraw(self, _: object) -> None:
        ids, names = self.matrix.mutants.ids, set(self.matrix.names)
        with self.hold_sync(), self.hold_trait_notifications():
            self._table = kill_table(self.matrix)
            self.tests_off = [name for name in self.tests_off if name in names]
            if self.selected_test not in names:
                self.selected_test = ""
            if self.selected_mutant not in ids:
                self.selected_mutant = ""

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take a change from the page, which may name a test that has just been removed."""
        with self._reporting():
            super().set_state(sync_data)

    def _refine(self, *_: object) -> None:
        """Answer the page's only message, which is from the button "Explain survivors"."""
        self._is_refining = True
        try:
            with self._reporting():
                self.matrix = self.matrix.refine()
        finally:
            self._is_refining = False

    def _picture(self) -> dict[str, Any]:
        png = heatmap.draw(self.matrix, heatmap.SCREEN_DPI)._png()
        return {"image/png": base64.b64encode(png).decode()}

    def __repr__(self) -> str:
        return f"<MatrixView of {self.matrix.mutants.program.name}, {self.matrix.summary()}>"
