"""A table of what kills what, as a widget. Its columns are tests, relations or variables."""

import base64
import reprlib
from typing import Any

import traitlets

from testlab.mutation.matrix import KillMatrix
from testlab.mutation.table import KillTable
from testlab.support.errors import unknown
from testlab.views.common.assets import script, themed_styles
from testlab.views.common.figures import SCREEN_DPI
from testlab.views.common.widget import Bundle, SettingError, View
from testlab.views.matrix import heatmap
from testlab.views.matrix.data import AnyTable, table_data


class MatrixView(View):
    """Sort, filter and group the mutants, select a row or a cell, and switch columns off.

    Setting `matrix` redraws the view, and keeps all that still applies to the new one.
    """

    _esm = script("views/matrix/matrix.js")
    _css = themed_styles("views/matrix/matrix.css")

    matrix: Any = traitlets.Any()
    selected_mutant = traitlets.Unicode().tag(sync=True)
    selected_test = traitlets.Unicode().tag(sync=True)
    tests_off = traitlets.List(traitlets.Unicode()).tag(sync=True)
    lines = traitlets.List(traitlets.Int()).tag(sync=True)  # show only these; if empty, all
    file = traitlets.Unicode().tag(sync=True)  # which those lines are in; if empty, any
    _table = traitlets.Dict().tag(sync=True)
    _is_refining = traitlets.Bool().tag(sync=True)

    def __init__(self, matrix: AnyTable) -> None:
        super().__init__()
        self.matrix = matrix
        self.on_msg(self._refine)

    @property
    def score(self) -> float:
        """The score of the columns that are on."""
        table: AnyTable = self.matrix
        return table.score_of(set(table.names).difference(self.tests_off))

    @traitlets.validate("matrix")
    def _check_matrix(self, proposal: Any) -> AnyTable:
        if not isinstance(proposal.value, KillTable):
            shown = reprlib.repr(proposal.value)
            raise SettingError(f"Give a kill matrix, such as testlab.run makes, and not {shown}.")
        return proposal.value

    @traitlets.validate("selected_mutant", "selected_test", "tests_off")
    def _check_names(self, proposal: Any) -> Any:
        if proposal.trait.name == "selected_mutant":
            noun, known = "mutant", dict.fromkeys(self.matrix.mutants.ids)
        else:
            noun, known = self.matrix.noun, dict.fromkeys(self.matrix.names)
        given = proposal.value
        for name in given if isinstance(given, list) else filter(None, [given]):
            if name not in known:
                raise SettingError(unknown(noun, name, known))
        return given

    @traitlets.observe("matrix")
    def _redraw(self, _: object) -> None:
        ids, names = self.matrix.mutants.ids, set(self.matrix.names)
        with self.hold_sync(), self.hold_trait_notifications():
            self._table = table_data(self.matrix)
            self.tests_off = [name for name in self.tests_off if name in names]
            if self.selected_test not in names:
                self.selected_test = ""
            if self.selected_mutant not in ids:
                self.selected_mutant = ""

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take a change from the page, which may name a test that has just been removed."""
        with self.reporting():
            super().set_state(sync_data)

    def _refine(self, *_: object) -> None:
        """Answer the page's only message, which is from the button "Explain survivors"."""
        if not isinstance(self.matrix, KillMatrix):
            return
        self._is_refining = True
        try:
            with self.reporting():
                self.matrix = self.matrix.refine()
        finally:
            self._is_refining = False

    def picture(self) -> Bundle:
        png = heatmap.draw(self.matrix, SCREEN_DPI).png()
        return {"image/png": base64.b64encode(png).decode()}

    def __repr__(self) -> str:
        return f"<MatrixView of {self.matrix.mutants.program.name}, {self.matrix.summary()}>"
