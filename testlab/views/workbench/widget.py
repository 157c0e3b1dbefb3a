"""The workbench: edit a suite, and watch the score and the survivors follow."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ipywidgets
import traitlets

from testlab.mutation.engines import ENGINES
from testlab.mutation.explaining.explanation import Explanation
from testlab.mutation.matrix import KillMatrix, OneOrMore
from testlab.mutation.mutant import Mutant
from testlab.programs.graphs import graph
from testlab.suites.suite import Suite
from testlab.support.errors import CompileError, UnsupportedError
from testlab.support.wording import count
from testlab.views.common.widget import Bundle
from testlab.views.graph.source import file_of
from testlab.views.graph.widget import GraphView
from testlab.views.matrix.explorer import Explorer
from testlab.views.workbench.advice import Adviser
from testlab.views.workbench.bar import TABS, WorkbenchBar, hunt_report
from testlab.views.workbench.code import CodeEditor
from testlab.views.workbench.draft import Draft
from testlab.views.workbench.editor import SuiteEditor
from testlab.views.workbench.folding import Folding
from testlab.views.workbench.keeper import Keeper
from testlab.views.workbench.marks import Mark
from testlab.views.workbench.running_cell import running_cell
from testlab.views.workbench.saving import file_names, save
from testlab.views.workbench.sheet import Sheet
from testlab.views.workbench.shelf import Shelf
from testlab.views.workbench.source import SurvivorsView
from testlab.views.workbench.work import TypedTest

if TYPE_CHECKING:
    from testlab.generation.outcome import Goals


def _prepared_sheet(matrix: KillMatrix, more: Suite, rows: Sequence[TypedTest]) -> Sheet:
    """Compile now, so that the first test is as quick as the rest."""
    with contextlib.suppress(CompileError, UnsupportedError):  # the engine has a fallback
        ENGINES[matrix.engine].prepare(matrix.mutants)
    matrix.mutants.program.link()
    sheet = Sheet(matrix, more)
    if rows:
        sheet.restore(rows, {})
    sheet.add_tests(more)
    return sheet


class Workbench(Explorer):
    """An explorer whose tests can be edited, as rows or as C. `testlab.workbench` opens one."""

    selected_lines = traitlets.List(traitlets.Int())
    tab = traitlets.Enum(TABS, "source")

    def __init__(
        self,
        matrix: KillMatrix,
        tests: Any = None,
        marks: Sequence[Mark] = (),
        rows: Sequence[TypedTest] = (),
    ) -> None:
        """`marks` and `rows` come from an earlier version of the program, and may not fit."""
        program = matrix.mutants.program
        suite = program.suite([] if tests is None else tests)
        given = matrix.suite or suite
        prefers_c = bool(program.is_module or program.c_tests)
        is_in_c = given.is_in_c or (prefers_c and not (given or rows))
        self._sheet = Draft(matrix, suite) if is_in_c else _prepared_sheet(matrix, suite, rows)
        cell = running_cell()
        self._keeper = Keeper(self._sheet, Shelf(cell, program.name) if cell else None, marks)
        news = self._keeper.restore()
        super().__init__(self._sheet.matrix)
        self._off: set[str] = set()
        self._is_updating = self._has_guessed = False
        self._folding = Folding()
        self._bar = WorkbenchBar(self._mark, self._save, self.kill_or_prove, self.start_afresh)
        self._bar._may_hunt = not (is_in_c or matrix.is_weak)
        self._editor: CodeEditor | SuiteEditor = (
            CodeEditor(self._sheet, self._update, self._keep)
            if isinstance(self._sheet, Draft)
            else SuiteEditor(self._sheet, self._update, self._keep)
        )
        self._source = SurvivorsView(self.matrix, self._folding)
        self._adviser = Adviser(self._folding, self._take_answer, self._confirm)
        self.graph: GraphView = GraphView(graph(program), matrix=self.matrix, overlay="mutants")
        self._lay_out()
        self._link()
        self._redraw("", news)
        self._bar._kept = self._whereabouts()

    def _lay_out(self) -> None:
        parts = {"source": self._source, "matrix": self.table, "graph": self.graph}
        parts |= {"editor": self._editor, "why": self.why, "advice": self._adviser.panel}
        boxes = [part.add_class(f"tl-bench-{name}") for name, part in parts.items()]
        self._body = ipywidgets.Box(boxes)
        for name in ("tl-bench", f"tl-bench-{self._sheet.shape}", "tl-tab-source"):
            self._body.add_class(name)
        self.add_class("tl-bench-frame")
        self.children = [self._bar, self._body]

    def _link(self) -> None:
        traitlets.link((self, "tab"), (self._bar, "tab"))
        self._source.observe(self._drop_selected_test, "selected_mutant")
        traitlets.link((self, "selected_mutant"), (self._source, "selected_mutant"))
        traitlets.link((self, "selected_test"), (self._editor, "selected_test"))
        traitlets.dlink((self, "tests_off"), (self._editor, "tests_off"))
        traitlets.link((self, "selected_lines"), (self.table, "lines"))
        traitlets.dlink((self, "selected_lines"), (self.graph, "selected_lines"))
        self.graph.observe(self._filter_by_lines, "selected_lines")
        self.table.observe(self._keep_refined, "matrix")

    def _drop_selected_test(self, change: Any) -> None:
        """A survivor that is picked in the source is explained by the test that gets furthest."""
        if change.new != self.selected_mutant:
            with self._updating():
                self.selected_test = ""

    @traitlets.observe("tab")
    def _turn(self, change: Any) -> None:
        self._body.remove_class(f"tl-tab-{change.old}").add_class(f"tl-tab-{change.new}")

    def picture(self) -> Bundle:
        """This is asked for when it is shown, and only then is the folding needed."""
        if not self._has_guessed:
            self._has_guessed = True
            self._folding.guess(self.matrix, is_in_c=isinstance(self._sheet, Draft))
            self._source.show(self._sheet.without(self._off), self._keeper.due)
        return super().picture()

    @property
    def matrix(self) -> KillMatrix:
        """Every sound test, on or off. A row that is marked with a problem is not in it."""
        return self._sheet.matrix

    @property
    def suite(self) -> Suite:
        return self.matrix.suite

    @property
    def problems(self) -> dict[str, str]:
        """The reason for each test that is in the editor, but left out of the suite."""
        return self._sheet.reasons

    def add_tests(self, tests: Any) -> None:
        """Add tests in any form. One that the original fails is marked in the editor."""
        suite = self.matrix.mutants.program.suite(tests)
        self._sheet.add_tests(suite)
        self._update(f"Added {count(len(suite), 'test')}")

    def mark_equivalent(self, mutants: OneOrMore) -> None:
        """Take mutants that you judge no test could kill out of the score."""
        self._take_marks(self.matrix.mark_equivalent(mutants), "Marked {} equivalent")

    def unmark(self, mutants: OneOrMore) -> None:
        self._take_marks(self.matrix.unmark(mutants), "Unmarked {}")

    def kill_or_prove(self) -> "Goals":
        """For each mutant that survives the tests that are on, add a killing test or a proof."""
        from testlab.generation.generate import generate

        before = self._sheet.without(self._off)
        goals = generate(before.mutants.program, "mutation", mutants=before)
        self._take_answer(goals.suite[len(before.suite) :], goals)
        self._bar._notice = f"{hunt_report(before, goals)} {self._bar._notice}".strip()
        return goals

    def _take_answer(self, added: Suite, goals: "Goals") -> None:
        assert goals.matrix is not None
        proved = len(self.matrix.proved)
        self._sheet.add_tests(added)
        self._sheet.take(replace(self.matrix, proofs=self.matrix.proofs | goals.matrix.proofs))
        proofs = len(self.matrix.proved) - proved
        self._update(f"Added {count(len(added), 'test')} and {count(proofs, 'proof')}")

    def start_afresh(self) -> None:
        """Go back to the tests and marks that the cell gives. The saved work is set aside."""
        self._keeper.start_afresh()
        if isinstance(self._editor, SuiteEditor):
            self._editor.refill_entry()
        self._redraw("Started afresh")

    def _mark(self, id: str, is_equivalent: bool) -> None:
        (self.mark_equivalent if is_equivalent else self.unmark)(id)

    def _confirm(self, id: str) -> None:
        self._keeper.due.discard(id)
        self._update(f"Kept the mark of {id}")

    def _take_marks(self, matrix: KillMatrix, event: str) -> None:
        changed = sorted(matrix.marked ^ self.matrix.marked)
        self._sheet.matrix = matrix
        self._keeper.due &= matrix.marked
        self._update(event.format(changed[0] if len(changed) == 1 else f"{len(changed)} mutants"))

    def _update(self, event: str, test: str = "", former_name: str = "") -> None:
        self._keep()
        self._redraw(event, "", test, former_name)

    def _keep(self) -> None:
        with self._bar.reporting():
            self._keeper.save()

    def _whereabouts(self) -> str:
        if shelf := self._keeper.shelf:
            return f"Saved as you type, in {shelf.folder.name}/{shelf.path.name}"
        return "This is not saved by itself. Press Save…"

    def _redraw(self, event: str, news: str = "", test: str = "", former_name: str = "") -> None:
        """Bring every part up to date with the sheet. The score goes first, and slow parts last."""
        names = set(self.suite.names)
        self._off = {test if name == former_name else name for name in self.tests_off} & names
        selected = self.selected_test
        # A student who edits a test beside a selected survivor wants to know how it fared.
        was_live = (
            self.selected_mutant and self.table.matrix.status(self.selected_mutant) != "killed"
        )
        if test in names and (was_live or (selected and selected == former_name)):
            selected = test
        counted = self._show_score(event, news or self._overridden(self.table.matrix))
        self._bar._names = file_names(self._sheet)
        self._editor.redraw()
        with self._updating():
            self.table.matrix = self.matrix
            self.tests_off = [name for name in self.suite.names if name in self._off]
            self.selected_test = selected if selected in names else ""
        self._show_counted(counted)
        self.explain_selection()

    def _show_counted(self, counted: KillMatrix) -> None:
        self._source.show(counted, self._keeper.due)
        self.graph.set_suite(counted.suite, counted)

    @contextlib.contextmanager
    def _updating(self) -> Iterator[None]:
        """Changes made inside are the workbench's own, and not a person's to be answered."""
        self._is_updating = True
        try:
            yield
        finally:
            self._is_updating = False

    def _keep_refined(self, change: Any) -> None:
        if not self._is_updating:
            self._sheet.take(change.new)

    def _overridden(self, before: KillMatrix) -> str:
        """A notice of the mutants that were thought equivalent, and are now killed."""
        ids = [m.id for m in before.equivalent if self.matrix.status(m.id) == "killed"]
        if not ids:
            return ""
        kills = [f"{self.matrix.killers(id)[0].name} kills {id}" for id in ids[:3]]
        more = f" and {len(ids) - 3} more" if len(ids) > 3 else ""
        how = before.equivalence(ids[0])
        claim, which = ("mark", "you") if how.startswith("marked") else ("proof", "was")
        return f"{', '.join(kills)}{more}, which {which} {how}. A kill overrides a {claim}."

    def _show_score(self, event: str, notice: str = "") -> KillMatrix:
        counted = self._sheet.without(self._off)
        asides = {"switched off": len(self._off), "to mend": len(self.problems)}
        aside = ", ".join(f"{count(n, 'test')} {state}" for state, n in asides.items() if n)
        self._bar.show_score(counted, event, aside, notice)
        return counted

    def explain_selection(self) -> None:
        if self._is_updating:
            return
        off = set(self.table.tests_off)
        if off != self._off:
            changed, self._off = off ^ self._off, off
            which = min(changed) if len(changed) == 1 else f"{len(changed):,} tests"
            counted = self._show_score(f"Switched {which} {'off' if changed <= off else 'on'}")
            self._show_counted(counted)
        id = self.table.selected_mutant
        self._bar._mutant = {"id": id, "status": self._status(id)} if id else {}
        super().explain_selection()
        check = self.explanation and self.explanation.missing_check
        if check and isinstance(self._editor, CodeEditor):
            self._editor.reveal(check.file, check.line)
        counted = self._sheet.without(self._off)
        self._adviser.show(counted, id, self.explanation, is_due=id in self._keeper.due)

    def _status(self, id: str) -> str:
        return "proved" if id in self.matrix.proved.ids else self.matrix.status(id)

    def without(self, off: set[str]) -> KillMatrix:
        return self._sheet.without(off)

    def draw_paths(self, explanation: Explanation | None, mutant: Mutant | None) -> None:
        """With no paths to draw, point at the mutant's line, without filtering the matrix."""
        self.graph.compare(explanation)
        lines = self.selected_lines
        if mutant and not explanation:
            self.graph.function = mutant.function or self.graph.function
            if file_of(self.graph.flow) is mutant.edit.span.file:
                lines = lines or [mutant.line]
        with self._updating():
            self.graph.selected_lines = lines

    def _filter_by_lines(self, change: Any) -> None:
        if not self._is_updating:
            self.selected_lines = change.new
            self.table.file = file_of(self.graph.flow).name if change.new else ""

    def _save(self, kind: str, path: Path) -> str:
        return save(self._sheet, kind, path)
