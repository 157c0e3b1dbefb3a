"""How goals show themselves: a list to filter, the suite, and the selected goal on the graph."""

from typing import Any

import ipywidgets
import traitlets

from testlab.flow.graph import FlowGraph, FlowNode
from testlab.generation.outcome import STATUSES, Goal, Goals
from testlab.programs.graphs import graph
from testlab.programs.trace import trace_test
from testlab.support.errors import unknown
from testlab.views.common import panel_markup
from testlab.views.common.panel import Panel
from testlab.views.common.widget import Pictured, SettingError, script
from testlab.views.generation import goal_marks, goals_markup
from testlab.views.generation.goals_markup import PAGE
from testlab.views.graph.marks import Layer
from testlab.views.graph.widget import GraphView

PICTURED_ROWS, PICTURED_TABLES = 30, 8


class _List(Panel):
    _esm = script("generation/goals.js")

    find = traitlets.Unicode().tag(sync=True)


class GoalsView(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    """Goals that are still open come first. Selecting one selects its first test."""

    selected_goal = traitlets.Unicode()
    selected_test = traitlets.Unicode()
    status = traitlets.Unicode()  # show only the goals that have it; "" is all
    find = traitlets.Unicode()

    def __init__(self, goals: Goals) -> None:
        self._goals, self._page = goals, 0
        order = ("unknown", "missed", "infeasible", "covered")
        self._sorted = sorted(goals, key=lambda goal: order.index(goal.status))
        self._by_id = {goal.id: goal for goal in goals}
        overlay = "breakpoints" if any(goal.witness for goal in goals) else "none"
        self._graph = GraphView(graph(goals.program), tests=goals.suite, overlay=overlay)
        self._panel = _List(
            self._answer,
            summary=goals_markup.summary(goals),
            statuses=goals_markup.statuses(goals),
            suite=panel_markup.suite(goals.suite),
        )
        super().__init__([self._panel, self._graph])
        self._graph._own_marks = self._marks
        traitlets.link((self, "find"), (self._panel, "find"))
        self._filter()
        self._show()
        if tabled := [(len(goal.table.rows), goal) for goal in self._sorted if goal.table]:
            self.selected_goal = max(tabled, key=lambda each: each[0])[1].id

    @property
    def _goal(self) -> Goal | None:
        return self._by_id.get(self.selected_goal)

    @traitlets.validate("selected_goal", "selected_test", "status")
    def _check_name(self, proposal: Any) -> Any:
        what = proposal.trait.name.removeprefix("selected_")
        known = {"goal": self._by_id, "test": self._goals.suite.names, "status": STATUSES}[what]
        if proposal.value and proposal.value not in known:
            raise SettingError(unknown(what, proposal.value, known))
        return proposal.value

    def _answer(self, kind: str, name: str) -> None:
        if kind == "page":
            self._turn_to(self._page + int(name))
        elif kind == "test" and name == self.selected_test:
            self._show()  # the graph may have gone on to another input
        else:
            setattr(self, kind if kind == "status" else f"selected_{kind}", name)

    @traitlets.observe("status", "find")
    def _filter(self, _: object = None) -> None:
        words = self.find.lower().split()

        def matches(goal: Goal) -> bool:
            text = " ".join([goal.id, goal.description, goal.reason, *goal.tests]).lower()
            return all(word in text for word in words)

        self._listed = [g for g in self._sorted if self.status in ("", g.status) and matches(g)]
        self._turn_to(0)
        self._press_buttons()

    def _turn_to(self, page: int) -> None:
        self._page = page = max(0, min(page, (len(self._listed) - 1) // PAGE))
        shown = self._listed[page * PAGE : (page + 1) * PAGE]
        self._panel.show(
            goals=goals_markup.listing(shown, self._goals.criterion),
            pages=goals_markup.pages(page, len(self._listed)),
        )

    def _press_buttons(self) -> None:
        down = {"goal": self.selected_goal, "test": self.selected_test, "status": self.status}
        self._panel._picked = [f"{kind}:{name}" for kind, name in down.items()]

    @traitlets.observe("selected_goal")
    def _select_goal(self, _: object) -> None:
        goal = self._goal
        if self.selected_goal in (ids := [each.id for each in self._listed]):
            self._turn_to(ids.index(self.selected_goal) // PAGE)
        test = goal.tests[0] if goal and goal.tests else ""
        if test == self.selected_test:
            self._show()
        self.selected_test = test

    @traitlets.observe("selected_test")
    def _show(self, _: object = None) -> None:
        goal, invitation = self._goal, panel_markup.hint("Select a goal or a test to draw it.")
        with self._panel.hold_sync():
            self._panel.show(detail=goals_markup.detail(self._goals, goal) if goal else invitation)
            self._press_buttons()
        with self._graph.hold_sync():
            self._draw_run(goal)
            if goal and (parts := goal_marks.parts_of(self._goals, goal)):
                first = parts[0] if isinstance(parts[0], FlowNode) else parts[0].source
                if first in self._goals.program.graphs[goal.function].nodes:
                    self._graph.function = goal.function
                    self._graph._select([first])
            self._graph._draw()

    def _draw_run(self, goal: Goal | None) -> None:
        program, matrix, view = self._goals.program, self._goals.matrix, self._graph
        test = self._goals.suite[self.selected_test] if self.selected_test else None
        view._compare(None)
        if test and goal and matrix is not None:
            view._compare(matrix.explain(goal.id, test.name))
            return
        view.trace = trace_test(program, test) if test else None
        if test and goal:
            view.step = goal_marks.step_of(program, goal, test)

    def _marks(self, flow: FlowGraph) -> Layer:
        is_compared = self._goals.matrix is not None and self.selected_test  # which marks it too
        if not (goal := self._goal) or is_compared:
            return Layer()
        is_path = self._goals.criterion in ("edge-pair", "prime-path", "mcdc")
        return goal_marks.layer(goal_marks.parts_of(self._goals, goal), flow, is_path=is_path)

    def _picture(self) -> dict[str, Any]:
        goals, rest = self._goals, len(self._sorted) - PICTURED_ROWS
        tables = list({id(goal.table): goal.table for goal in goals if goal.table}.values())
        tables.sort(key=lambda table: -len(table.conditions))
        parts = [
            goals_markup.summary(goals),
            goals_markup.listing(self._sorted[:PICTURED_ROWS], goals.criterion),
            panel_markup.hint(f"More goals follow: {rest:,}.") * (rest > 0),
            *(goals_markup.truth_table(goals, table) for table in tables[:PICTURED_TABLES]),
            panel_markup.suite(goals.suite, PICTURED_ROWS),
        ]
        return {"text/html": panel_markup.static("".join(parts))}
