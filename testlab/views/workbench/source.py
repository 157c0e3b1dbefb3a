"""The student's C, with the survivors marked on their lines."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import traitlets

from testlab.c.source import printable
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant
from testlab.mutation.words import in_words
from testlab.views.common.assets import script, themed_styles
from testlab.views.common.listings import highlighted
from testlab.views.common.templates import Template
from testlab.views.common.widget import View
from testlab.views.workbench.folding import Folding

LEADS = 3
_HTML = Template("views/workbench/source.html")


class _Item(NamedTuple):
    mutant: Mutant
    words: str
    note: str = ""


class SurvivorsView(View):
    """One line at a time is open, and lists its survivors."""

    _esm = script("views/workbench/source.js")
    _css = themed_styles("views/common/code.css", "views/workbench/source.css")

    selected_mutant = traitlets.Unicode()
    panes = traitlets.Dict({"leads": "", "files": "", "line": ""}).tag(sync=True)
    picked = traitlets.List(traitlets.Unicode()).tag(sync=True)
    _listing = traitlets.List(traitlets.Unicode()).tag(sync=True)  # the HTML of each line
    _badges = traitlets.Dict().tag(sync=True)  # by line: how many mutants have each state
    _open = traitlets.Int().tag(sync=True)
    _span = traitlets.List(traitlets.Int()).tag(sync=True)  # of the change: line, column and length

    def __init__(self, matrix: KillMatrix, folding: Folding) -> None:
        super().__init__()
        self._folding = folding
        self._files = {mutant.file: mutant.edit.span.file for mutant in matrix.mutants}
        entry = matrix.mutants.program.entry_file.name
        self._file = ""
        self._show_file(entry if entry in self._files else next(iter(self._files)))
        self.show(matrix, ())
        self.on_msg(lambda _, request, __: self._answer(request))

    def show(self, matrix: KillMatrix, due: Collection[str]) -> None:
        """`due` has the marks to review."""
        self._matrix, self._groups = matrix, self._folding.groups(matrix)
        self._states = dict.fromkeys(matrix.live.ids, "live")
        for id in matrix.equivalent.ids:
            claim = "to review" if id in due else "marked"
            self._states[id] = "proved" if id in matrix.proofs else claim
        self._redraw()

    def _answer(self, request: dict[str, Any]) -> None:
        kind, _, name = request["pick"].partition(":")
        if kind == "mutant":
            self.selected_mutant = name
        elif kind == "file":
            self._show_file(name)
        elif self._open == int(name):
            self._open = 0
        else:
            self._open = int(name)
            if first := next(iter(self._on_open_line()), None):
                self.selected_mutant = first[0].id
        self._redraw()

    @traitlets.observe("selected_mutant")
    def _follow(self, _: object) -> None:
        with self.hold_sync():
            if self.selected_mutant:
                mutant = self._matrix.mutants[self.selected_mutant]
                self._show_file(mutant.file)
                self._open = mutant.line
            self._redraw()

    def _show_file(self, name: str) -> None:
        if name != self._file:
            text = printable("\n".join(self._files[name].typed_lines))
            self._file, self._open, self._listing = name, 0, [*highlighted(text + "\n", "c")]

    def _on_open_line(self) -> list[list[Mutant]]:
        """The survivors in their groups, then those thought equivalent."""
        groups = [*self._groups, *([mutant] for mutant in self._matrix.equivalent)]
        place = self._file, self._open
        here = ([m for m in group if (m.file, m.line) == place] for group in groups)
        return [group for group in here if group]

    def _item(self, mutant: Mutant) -> _Item:
        state = self._states.get(mutant.id, "killed")
        return _Item(mutant, in_words(mutant), "" if state == "live" else state)

    def _lead(self, group: list[Mutant]) -> tuple[_Item, int, bool]:
        item = self._item(group[0])
        return item, len(group) - 1, self._folding.is_hard(item.mutant) and not item.note

    def _redraw(self) -> None:
        mutants = self._matrix.mutants
        badges: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
        for id, state in self._states.items():
            badges[mutants[id].file, mutants[id].line][state] += 1
        due = [[mutants[id]] for id, state in self._states.items() if state == "to review"]
        leads = [self._lead(group) for group in (due + self._groups)[:LEADS]]
        groups, span = self._on_open_line(), list[int]()
        selected = mutants[self.selected_mutant] if self.selected_mutant else None
        if selected and (selected.file, selected.line) == (self._file, self._open):
            groups = groups if selected.id in self._states else [[selected], *groups]
            span += [selected.line, selected.column - 1, len(selected.original)]
        live = Counter(mutant.file for mutant in self._matrix.live)
        with self.hold_sync():
            self._badges = {f"{at}": n for (file, at), n in badges.items() if file == self._file}
            self._span = span
            self.picked = [f"mutant:{self.selected_mutant}", f"file:{self._file}"]
            self.panes = {
                "leads": _HTML.leads(leads),
                "files": _HTML.files({name: live[name] for name in self._files}),
                "line": _HTML.line([[*map(self._item, g)] for g in groups], self.selected_mutant),
            }
