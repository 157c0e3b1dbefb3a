"""Kill mutants that are shown, or find faulty versions that are not."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Literal

from pydantic import Field

from testlab.course.assignments.study import Study, Witnesses, drawn
from testlab.course.assignments.subject import Subject
from testlab.course.assignments.tasks.suites import SuiteTask, model_suite
from testlab.course.assignments.tasks.task import (
    MarkedItem,
    Question,
    TaskMark,
    as_call,
    how_many,
    in_order,
    mutant_item,
)
from testlab.generation.search.finish import fewest
from testlab.mutation.generate import mutate
from testlab.mutation.matrix import run, run_for_score
from testlab.mutation.records import mutant_record
from testlab.mutation.selective import select
from testlab.mutation.studies.faults import faults
from testlab.suites.suite import Suite
from testlab.support.errors import LabError, LabWarning
from testlab.support.wording import count


class KillTask(SuiteTask):
    kind: Literal["kill"] = "kill"
    operators: str = "sufficient"
    count: int = Field(40, ge=1, le=500)

    title = "Kill mutants"
    private: ClassVar = {"operators", "count"}

    def questions(self, study: Study, draws: list[Random]) -> list[Question]:
        found = study.dominators(study.matrix(self.operators))
        return [
            Question(shown={"mutants": mutants}, hidden={"hints": hints}, answer=answer)
            for mutants, hints, answer in _drawn(study, found, self.count, draws)
        ]

    def wording(self, shown: dict[str, Any]) -> str:
        mutants = count(len(shown["mutants"]), "mutant")
        return f"Write tests that kill these {mutants}. Each can be killed. {self.rules}"

    def items(
        self, subject: Subject, question: Question, suite: Suite
    ) -> tuple[str, list[MarkedItem]]:
        items = _kills(subject, question.shown["mutants"], question, suite)
        return "Your tests kill {} mutants.", items


class FaultsTask(SuiteTask):
    kind: Literal["faults"] = "faults"
    versions: str = ""  # a file of changes or a folder; without it, mutants stand in
    count: int = Field(12, ge=1, le=500)

    title = "Find hidden faults"
    private: ClassVar = {"versions", "count"}

    def inputs(self, folder: Path) -> list[Path]:
        return [folder / self.versions] if self.versions else []

    def questions(self, study: Study, draws: list[Random]) -> list[Question]:
        if self.versions:
            versions = faults(study.program, study.folder / self.versions)
            found = study.witnesses(study.settled(versions), versions)
            if left_out := [version.id for version in versions if version not in found]:
                message = "No test is known to expose these without undefined behaviour"
                message += f", so {self.name} leaves them out: {', '.join(left_out)}."
                warnings.warn(message, LabWarning, stacklevel=2)
        else:
            others = select(mutate(study.program), without="sufficient")
            found = study.dominators(run(others, study.pool, skip_failing=True))
        return [
            Question(
                shown={"count": len(mutants)},
                hidden={"mutants": mutants, "hints": hints},
                answer=answer,
            )
            for mutants, hints, answer in _drawn(study, found, self.count, draws)
        ]

    def wording(self, shown: dict[str, Any]) -> str:
        return (
            f"Your tests will be run on {count(shown['count'], 'faulty version')} of the program, "
            f"which you cannot see. Write tests that expose likely slips. {self.rules}"
        )

    def items(
        self, subject: Subject, question: Question, suite: Suite
    ) -> tuple[str, list[MarkedItem]]:
        items = _kills(subject, question.hidden["mutants"], question, suite)
        return "Your tests expose {} faulty versions.", items

    def check(self, subject: Subject, question: Question, path: Path) -> TaskMark:
        suite, notes = self.counted(subject, path)
        summary = f"{count(len(suite), 'test')} will be run on the hidden versions."
        return TaskMark(share=None, summary=summary, notes=notes)


def _drawn(
    study: Study, found: Witnesses, wanted: int, draws: list[Random]
) -> list[tuple[list[Any], dict[str, str], list[Any]]]:
    """For each variant its mutants, a killing test for each, and a smallest suite."""
    if not found:
        raise LabError("No mutant or version is known to be killed without undefined behaviour.")
    variants, ease = [], {mutant: len(tests) for mutant, tests in found.items()}
    for generator in draws:
        chosen = in_order(drawn(ease, how_many(wanted, len(found), draws), generator))
        kills: dict[Any, list[str]] = {}
        for mutant in chosen:
            for test in found[mutant]:
                kills.setdefault(test, []).append(mutant.id)
        tests = list(kills)
        suite = [tests[index] for index in fewest(tests, list(kills.values()))]
        hints = {mutant.id: as_call(found[mutant][0]) for mutant in chosen}
        variants.append(([*map(mutant_record, chosen)], hints, model_suite(study.subject, suite)))
    return variants


def _kills(
    subject: Subject, records: Sequence[Any], question: Question, suite: Suite
) -> list[MarkedItem]:
    mutants, hints = subject.mutants(records), question.hidden.get("hints", {})
    killed = run_for_score(mutants, suite, skip_failing=False).killed.ids if suite else ()
    return [mutant_item(mutant, mutant.id in killed, hints) for mutant in mutants]
