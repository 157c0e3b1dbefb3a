"""Meet a coverage criterion."""

from random import Random
from typing import Any, ClassVar, Literal

from pydantic import field_validator

from testlab.course.assignments.study import Study
from testlab.course.assignments.subject import Subject
from testlab.course.assignments.tasks.suites import SuiteTask, model_suite
from testlab.course.assignments.tasks.task import MarkedItem, Question, as_call
from testlab.generation.generate import NAMES, generate, measure
from testlab.suites.suite import Suite
from testlab.support.errors import LabError, unknown
from testlab.support.wording import count

_CRITERIA = [name for name in NAMES if name not in ("mutation", "random")]


class CoverTask(SuiteTask):
    kind: Literal["cover"] = "cover"
    criterion: str = "branch"

    title = "Meet a coverage criterion"
    formative: ClassVar = {"criterion"}

    @field_validator("criterion")
    @classmethod
    def _known(cls, name: str) -> str:
        plain = name.lower().replace("/", "")  # as in MC/DC
        if plain not in _CRITERIA:
            raise ValueError(unknown("criterion", name, _CRITERIA))
        return plain

    def questions(self, study: Study, draws: list[Random]) -> list[Question]:
        program, assume = study.program, study.subject.assume
        found = generate(program, self.criterion, assume=assume, seed=study.seed)
        suite = study.sound(found.suite)
        goals = measure(program, self.criterion, suite).covered
        if not goals:
            raise LabError(f"No goal of {self.criterion} has a known test.")
        hints = {}
        for goal in goals:
            needed = goal.tests[: len(goal.rows) or 1]  # two, for a condition under mcdc
            hints[goal.id] = " and ".join(as_call(suite[name]) for name in needed)
        shown = {"goals": {goal.id: f"line {goal.line}: {goal.description}" for goal in goals}}
        answer = model_suite(study.subject, suite)
        return [Question(shown=shown, hidden={"hints": hints}, answer=answer)]

    def wording(self, shown: dict[str, Any]) -> str:
        return (
            f"Write tests for the criterion `{self.criterion}`. It has "
            f"{count(len(shown['goals']), 'goal')} that tests are known to cover. {self.rules}"
        )

    def items(
        self, subject: Subject, question: Question, suite: Suite
    ) -> tuple[str, list[MarkedItem]]:
        covered = {goal.id for goal in measure(subject.program, self.criterion, suite).covered}
        hints = question.hidden.get("hints", {})
        return "Your tests cover {} goals.", [
            MarkedItem(id=id, what=what, is_met=id in covered, hint=hints.get(id, ""))
            for id, what in question.shown["goals"].items()
        ]
