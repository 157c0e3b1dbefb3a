"""The workbench: edit a suite, and watch the score, the matrix and the graph follow."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ipywidgets
import traitlets

from testlab.mutation.engines import ENGINES
from testlab.mutation.explaining.explanation import Explanation
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant
from testlab.programs.graphs import graph
from testlab.suites.interface import Interface
from testlab.suites.suite import Suite
from testlab.support.errors import CompileError, UnsupportedError
from testlab.support.wording import count
from testlab.views.graph.source import file_of
from testlab.views.graph.widget import GraphView
from testlab.views.matrix.explorer import Explorer
from testlab.views.workbench.bar import WorkbenchBar, hunt_report
from testlab.views.workbench.code import CodeEditor
from testlab.views.workbench.draft import Draft
from testlab.views.workbench.editor import SuiteEditor
from testlab.views.workbench.sheet import Sheet

if TYPE_CHECKING:
    from testlab.generation.outcome import Goals

Chosen = Mutant | str | Iterable[Mutant | str]


def _needs_room(interface: Interface) -> bool:
    """Whether the table of tests is too wide to sit beside the matrix."""
    types = interface.parameters.values()
    return sum(1 if type.is_arithmetic else 5 for type in types) > 4


def _prepared_sheet(matrix: KillMatrix, more: Suite) -> Sheet:
    """Compile now, so that the first test is as quick as the rest."""
    with contextlib.suppress(CompileError, UnsupportedError):  # the engine has a fallback
        ENGINES[matrix.engine].prepare(matrix.mutants)
    matrix.mutants.program.link()
    sheet = Sheet(matrix, more)
    sheet.add_tests(more)
    return sheet


class Workbench(Explorer):
    """An explorer whose tests can be edited, as rows or as C. `testlab.workbench` opens one."""

    selected_lines = traitlets.List(traitlets.Int())

    def __init__(self, matrix: KillMatrix, tests: Any = None) -> None:
        program = matrix.mutants.program
        suite = program.suite([] if tests is None else tests)
        given = matrix.suite or suite
        is_in_c = given.is_in_c or (not given and bool(program.is_module or program.c_tests))
        self._sheet = Draft(matrix, suite) if is_in_c else _prepared_sheet(matrix, suite)
        super().__init__(self._sheet.matrix)
        self._bar = WorkbenchBar(self._mark, self._save, self.kill_or_prove)
        self._bar._may_hunt = not is_in_c
        self._editor: CodeEditor | SuiteEditor = (
            CodeEditor(self._sheet, self._update)
            if isinstance(self._sheet, Draft)
            else SuiteEditor(self._sheet, self._update)
        )
        self.graph: GraphView = GraphView(graph(program), matrix=self.matrix, overlay="mutants")
        self._off: set[str] = set()
        self._is_updating = False
        pair = ipywidgets.Box([self._editor, self.table]).add_class("tl-workbench-pair")
        if is_in_c:
            pair.add_class("tl-workbench-in-c")
        elif _needs_room(suite.interface):
            pair.add_class("tl-workbench-stacked")
        self.children = [self._bar, pair, self.why, self.graph]
        traitlets.link((self, "selected_test"), (self._editor, "selected_test"))
        traitlets.dlink((self, "tests_off"), (self._editor, "tests_off"))
        traitlets.link((self, "selected_lines"), (self.table, "lines"))
        traitlets.dlink((self, "selected_lines"), (self.graph, "selected_lines"))
        self.graph.observe(self._filter_by_lines, "selected_lines")
        self.table.observe(self._keep_refined, "matrix")
        self._update("")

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

    def mark_equivalent(self, mutants: Chosen) -> None:
        """Take mutants that you judge no test could kill out of the score."""
        self._take_marks(self.matrix.mark_equivalent(mutants), "Marked {} equivalent")

    def unmark(self, mutants: Chosen) -> None:
        self._take_marks(self.matrix.unmark(mutants), "Unmarked {}")

    def kill_or_prove(self) -> "Goals":
        """For each mutant that survives the tests that are on, add a killing test or a proof."""
        from testlab.generation.generate import generate

        before = self._sheet.without(self._off)
        goals = generate(before.mutants.program, "mutation", mutants=before)
        assert goals.matrix is not None
        added = goals.suite[len(before.suite) :]
        self._sheet.add_tests(added)
        self._sheet.take(replace(self.matrix, proofs=goals.matrix.proofs))
        proofs = len(goals.matrix.proved) - len(before.proved)
        self._update(f"Added {count(len(added), 'test')} and {count(proofs, 'proof')}")
        self._bar._notice = f"{hunt_report(before, goals)} {self._bar._notice}".strip()
        return goals

    def use_for_assignment(self, overlay: str) -> None:
        """In an assignment no button finds the tests, and each needs its expected result."""
        self._bar._may_hunt, self.graph.overlay = False, overlay
        if isinstance(self._editor, SuiteEditor):
            self._editor.ask_for_expected_results()

    def _mark(self, id: str, is_equivalent: bool) -> None:
        (self.mark_equivalent if is_equivalent else self.unmark)(id)

    def _take_marks(self, matrix: KillMatrix, event: str) -> None:
        changed = sorted(matrix.marked ^ self.matrix.marked)
        self._sheet.matrix = matrix
        self._update(event.format(changed[0] if len(changed) == 1 else f"{len(changed)} mutants"))

    def _update(self, event: str, test: str = "", former_name: str = "") -> None:
        """Bring every part up to date with the sheet. The score goes first, and slow parts last."""
        names = set(self.suite.names)
        self._off = {test if name == former_name else name for name in self.tests_off} & names
        selected = self.selected_test
        # A student who edits a test beside a selected mutant wants to know how it fared.
        if test in names and (self.selected_mutant or (selected and selected == former_name)):
            selected = test
        counted = self._show_score(event, self._overridden(self.table.matrix))
        self._bar._names = self._file_names()
        self._editor.redraw()
        with self._updating():
            self.table.matrix = self.matrix
            self.tests_off = [name for name in self.suite.names if name in self._off]
            self.selected_test = selected if selected in names else ""
        self.graph.set_suite(counted.suite, counted)
        self.explain_selection()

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
            self.graph.set_suite(counted.suite, counted)
        id = self.table.selected_mutant
        self._bar._mutant = {"id": id, "status": self._status(id)} if id else {}
        super().explain_selection()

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

    def _file_names(self) -> dict[str, str]:
        name = self.matrix.mutants.program.name
        tests = {"suite": f"{name}-tests.csv"}
        if isinstance(self._sheet, Draft):
            tests = {file: Path(file).name for file in self._sheet.texts}
        return tests | {"matrix": f"{name}-matrix.json"}

    def _save(self, kind: str, path: Path) -> str:
        if isinstance(self._sheet, Draft) and kind != "matrix":
            self._sheet.save(kind, path)
            return "the text as it is in the editor."
        left_out = {
            name: why for name, why in self.problems.items() if name not in self.suite.names
        }
        summary = count(len(self.suite), "test")
        if kind == "suite":
            self.suite.save(path)
        else:
            replace(self.matrix, skipped=self.matrix.skipped | left_out).save(path)
            proofs = len(self.matrix.proved)
            summary += ", their cells"
            if proofs:
                summary += f", {count(proofs, 'proof')}"
            summary += f" and {count(len(self.matrix.equivalent) - proofs, 'mark')}"
        if self.problems:
            summary += f", but not the {count(len(self.problems), 'test')} still to mend"
        if isinstance(self._sheet, Draft) and self._sheet.is_behind:
            summary += ". These are of the last text that ran, so save the tests too"
        return f"{summary}."
