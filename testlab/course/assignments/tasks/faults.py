"""Find faulty versions that are not shown. In a black box, the program is not shown either."""

import re
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Literal

from pydantic import Field, field_validator

from testlab.course.assignments.failings import Failings
from testlab.course.assignments.in_c.counting import MOST_CALLS
from testlab.course.assignments.study import Study
from testlab.course.assignments.subject import Subject
from testlab.course.assignments.tasks.expecting import PARTS, row_failings
from testlab.course.assignments.tasks.killing import ExposingTask
from testlab.course.assignments.tasks.task import MarkedItem, Question, TaskMark
from testlab.course.assignments.tasks.versions import Versions
from testlab.mutation.mutant import Mutant
from testlab.suites.calls import Test
from testlab.support.system import Scratch
from testlab.support.wording import count, few_names

Level = Literal["none", "counts", "names", "hints"]


class FaultsTask(ExposingTask):
    kind: Literal["faults"] = "faults"
    versions: str = ""  # a file of changes or a folder; without it, mutants stand in
    count: int = Field(12, ge=1, le=500)
    output: str = ""  # the part of it that matters
    black_box: bool = False  # from the assignment, like the defaults of the next three
    penalty: float = Field(0, ge=0, le=1)  # the share that each wrong test costs
    feedback: Level = "none"  # before the deadline
    withhold: bool = False  # the versions and their killing inputs, after it
    calls: int = Field(100, ge=0, le=MOST_CALLS)  # of a test in C in a black box; 0 for any
    reports_a_day: int = Field(3, ge=1, le=1000)  # the submissions that get such feedback
    hints_a_day: int = Field(1, ge=1, le=100)
    hints: dict[str, str] = Field(default_factory=dict)  # by version

    title = "Find hidden faults"
    tally = "Your tests expose {} faulty versions."
    private: ClassVar = {"versions", "count"}
    secret: ClassVar = {"hints", "hints_a_day", "reports_a_day"}
    formative_if_set: ClassVar = {"in_c", "output", "black_box"}

    @field_validator("output")
    @classmethod
    def _readable(cls, part: str) -> str:
        try:
            re.compile(part)
        except re.error as error:
            choices = ", ".join(map(repr, PARTS))
            raise ValueError(f"Give {choices}, or a regular expression: {error}.") from None
        return part

    @property
    def most_calls(self) -> int:
        """For a test in C, or 0 for any number. Where rows would do, C gets no more than they."""
        if not self.black_box:
            return 0
        return self.calls if self.in_c else min(self.calls, self.budget)

    def inputs(self, folder: Path) -> list[Path]:
        return [folder / self.versions] if self.versions else []

    def questions(self, study: Study, draws: list[Random]) -> list[Question]:
        versions = Versions(study, self.name, self.versions, self.output, self.black_box)
        made = versions.in_c if self.in_c else versions.for_rows
        return [
            Question(
                shown={"count": len(mutants), **study.framework},
                hidden={"mutants": mutants, "hints": hints},
                answer=answer,
            )
            for mutants, hints, answer in made(self.count, draws)
        ]

    def wording(self, shown: dict[str, Any]) -> str:
        sentences = [
            f"Your tests will be run on {count(shown['count'], 'faulty version')} of the program, "
            f"which you cannot see. Write tests that expose likely slips. {self.rules}"
        ]
        if self.output:
            part = f"its {self.output}" if self.output.lower() in PARTS else f"`{self.output}`"
            sentences.append(f"Of the output, only {part} must match, so leave out any prompts.")
        if self.black_box:
            sentences.append("Work out each expected value from the specification.")
        if self.most_calls and self.in_c:
            sentences.append(
                f"Keep each test within {self.calls} calls of the program. If a test needs more "
                "to find a fault, a person must read it before it earns anything."
            )
        if self.penalty:
            sentences.append(
                f"A test that fails on the correct program costs {100 * self.penalty:g}% of the "
                "points, and any faulty version on which it passes no longer counts."
            )
        return " ".join(sentences)

    def records(self, question: Question) -> Sequence[Any]:
        return list(question.hidden["mutants"])

    def mark(self, subject: Subject, question: Question, path: Path) -> TaskMark:
        if path.suffix == ".c" or not (self.black_box or self.output or self.penalty):
            return super().mark(subject, question, path)
        tests, notes = self._claims(subject, path)
        failings = row_failings(
            subject, tests, subject.mutants(self.records(question)), self.output
        )
        return self.scored(subject, question, failings._replace(notes=notes))

    def _claims(self, subject: Subject, path: Path) -> tuple[list[Test], list[str]]:
        """The rows that expect something. None of them is run."""
        tests, reasons, notes = self.allowed(subject, path)
        silent = (test for test in tests if not any(call.expected for call in test.calls))
        reasons = {test.name: "has no expected result" for test in silent} | reasons
        notes += [f"Test {name} earns nothing: it {why}." for name, why in reasons.items()]
        return [test for test in tests if test.name not in reasons], notes

    def check(self, subject: Subject, question: Question, path: Path) -> TaskMark:
        if path.suffix == ".c":
            # In a black box nothing is run, since even how a run ends could give a value away.
            failings = self.tried_in_c(subject, question, [], path, is_run=not self.black_box)
            wrong = failings.wrong
            names = [name for name in failings.tests if name not in wrong]
            notes = failings.notes + [
                f"Test {name} earns nothing: it fails on the correct program." for name in wrong
            ]
        elif self.black_box or self.output:
            tests, notes = self._claims(subject, path)
            names = [test.name for test in tests]
        else:
            suite, notes = self.counted(subject, path)
            names = list(suite.names)
        summary = f"{count(len(names), 'test')} will be run on the hidden versions."
        return TaskMark(share=None, summary=summary, notes=notes)

    def tried_in_c(
        self,
        subject: Subject,
        question: Question,
        records: Sequence[Any],
        path: Path,
        *,
        is_run: bool = True,
    ) -> Failings:
        failings = super().tried_in_c(subject, question, records, path, is_run=is_run)
        if not self.withhold:
            return failings
        # A test could print what it reads of the program, so its own words are left out.
        wrong = {name: _bare(how, self.name) for name, how in failings.wrong.items()}
        return failings._replace(wrong=wrong)

    def scored(self, subject: Subject, question: Question, failings: Failings) -> TaskMark:
        """What may be a guess, or a long test's bet on a sum of results, waits for a person."""
        whole = self._penalised(subject, question, failings)
        decision = (
            "A person decides whether they follow from the specification, for "
            f"{self.earned(whole.share):g} points."
        )
        if self.black_box and failings.is_guess and whole.share:
            whole.notes.insert(0, f"These tests expect the same, right or wrong. {decision}")
            return whole.model_copy(update={"share": 0, "is_held": True})
        late = self._late(failings) & {item.id for item in whole.items if item.is_met}
        if late and isinstance(question.answer, str):  # some faults need a long test
            with Scratch() as folder:
                path = folder / f"{self.name}.c"
                self.write(subject, question.answer, path)
                late -= self._late(self.tried_in_c(subject, question, self.records(question), path))
        if not late:
            return whole
        found = self._penalised(subject, question, failings.without(late))
        exposing = {name for id in late for name in failings.exposers(id)}
        long = [name for name in failings.tests if name in exposing]
        found.is_held = True
        found.notes.insert(
            0,
            f"These tests expose {len(late)} more, but only after over {self.most_calls} calls: "
            f"{few_names(long)}. {decision}",
        )
        return found

    def _late(self, failings: Failings) -> set[str]:
        most = self.most_calls
        return {id for id in failings.failing if most and failings.is_late(id, most)}

    def _penalised(self, subject: Subject, question: Question, failings: Failings) -> TaskMark:
        defended = {}
        if self.penalty:
            exposed = filter(failings.exposes, failings.failing)
            defended = {id: names for id in exposed if (names := failings.defenders(id))}
        found = super().scored(subject, question, failings.without(defended))
        found.wrong = list(failings.wrong)
        if defenders := list(dict.fromkeys(name for names in defended.values() for name in names)):
            found.notes.append(
                f"You lose {count(len(defended), 'version')} that you exposed, on which a wrong "
                f"test passes: {few_names(defenders)}."
            )
        if self.penalty and failings.wrong:
            found.penalty = self.penalty * len(failings.wrong)
            found.share = max((found.share or 0) - found.penalty, 0)
            wrong_tests = count(len(failings.wrong), "wrong test")
            found.summary += f" {100 * found.penalty:g}% is taken off for {wrong_tests}."
        return found

    def item(self, question: Question, mutant: Mutant, is_met: bool) -> MarkedItem:
        if self.withhold:
            what, alias = self.hint(mutant.id, mutant.function), self.alias(question, mutant.id)
            return MarkedItem(id=mutant.id, what=what, is_met=is_met, alias=alias)
        item = super().item(question, mutant, is_met)
        if mutant.operator == "FAULT" and "\n" in mutant.original + mutant.replacement:
            item.what = _changed_lines(mutant)
        return item

    def alias(self, question: Question, id: str) -> str:
        if not (self.withhold and self.versions):
            return ""
        ids = [record["id"] for record in self.records(question)]
        return f"version {ids.index(id) + 1}"

    def hint(self, version: str, function: str) -> str:
        """The instructor's, or else where the fault is."""
        return self.hints.get(version) or (f"in {function}" if function else "a hidden fault")


def _bare(how: str, task: str) -> str:
    """How a test failed, in words that it cannot choose."""
    line = re.search(rf"\b{task}\.c:(\d{{1,4}})\b", how)
    return f"stops it on line {line[1]}" if line else "does not do what it expects"


def _changed_lines(version: Mutant) -> str:
    changes = version.changed_lines()
    if len("  ".join(changes)) > 300:  # such as another person's whole program
        return f"from line {version.line}: {count(len(changes), 'changed line')}, too long to show"
    return f"from line {version.line}: {'  '.join(changes)}"
