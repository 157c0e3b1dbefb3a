"""Tasks whose tests are run on mutants or faulty versions, and the one in which those are shown."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Literal

from pydantic import Field

from testlab.c.source import encode, read_file
from testlab.course.assignments.failings import Failings
from testlab.course.assignments.in_c.answer import failings_in_c
from testlab.course.assignments.in_c.study import hardest_of, model_in_c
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
from testlab.generation.modules.blind import call_blindly
from testlab.generation.search.finish import fewest
from testlab.mutation.generate import mutate
from testlab.mutation.matrix import run_for_score
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.records import mutant_record
from testlab.programs.c_writing.starter import starter
from testlab.running.native.linking import ADDING_A_FILE
from testlab.suites.files.disk import write_bytes
from testlab.suites.suite import Suite
from testlab.support.errors import LabError, SetupError
from testlab.support.wording import count


def starts_with_unity(shown: dict[str, Any]) -> bool:
    return set(shown.get("framework", ())) == {"unity.c", "unity.h", "unity_internals.h"}


class ExposingTask(SuiteTask):
    in_c: bool = False  # whether the model answer is in C. Students may answer in C in any case

    suffixes = (*SuiteTask.suffixes, ".c")
    tally: ClassVar[str]  # the summary, with `{}` for the numbers

    @abstractmethod
    def records(self, question: Question) -> Sequence[Any]:
        """Of the question's mutants or versions."""

    @property
    def file(self) -> str:
        return f"{self.name}.c" if self.in_c else super().file

    @property
    def rules(self) -> str:
        if not self.in_c:
            return super().rules
        return (
            f"In `{self.file}`, write a function named like `test_empty` for each test. Only the "
            f"first {self.budget} count. Each runs alone, and must pass on the correct program."
        )

    def starter_in_c(self, subject: Subject, shown: dict[str, Any]) -> str:
        names = (Path(file.name).name for file in subject.outline.sources.headers)
        return starter(names, with_unity=starts_with_unity(shown))

    def write(self, subject: Subject, answer: Any, path: Path) -> None:
        """An answer in C is the text of its file, its path, or its suite."""
        if path.suffix != ".c":
            return super().write(subject, answer, path)
        if isinstance(answer, Suite) and len(answer.test_files) == 1:
            answer = answer.test_files[0].text
        elif isinstance(answer, Path) or re.fullmatch(r"(?i).+\.c", str(answer)):
            answer = read_file(Path(answer))
        if not isinstance(answer, str):
            raise LabError(f"The answer to {self.name} must be one file of tests in C.")
        return write_bytes(path, encode(answer))

    def items(
        self, subject: Subject, question: Question, suite: Suite
    ) -> tuple[str, list[MarkedItem]]:
        mutants = subject.mutants(self.records(question))
        killed = run_for_score(mutants, suite, skip_failing=False).killed.ids if suite else ()
        return self.tally, [self.item(question, m, m.id in killed) for m in mutants]

    def item(self, question: Question, mutant: Mutant, is_met: bool) -> MarkedItem:
        return mutant_item(mutant, is_met, question.hidden.get("hints", {}))

    def mark(self, subject: Subject, question: Question, path: Path) -> TaskMark:
        if path.suffix != ".c":
            return super().mark(subject, question, path)
        failings = self.tried_in_c(subject, question, self.records(question), path)
        return self.scored(subject, question, failings)

    def tried_in_c(
        self,
        subject: Subject,
        question: Question,
        records: Sequence[Any],
        path: Path,
        *,
        is_run: bool = True,
    ) -> Failings:
        given = question.shown.get("framework", {})
        try:
            return failings_in_c(subject, records, path, given, self.budget, is_run)
        except SetupError as error:
            if self.in_c:
                raise
            raise LabError(str(error)) from None  # the rest of the class can still be marked
        except LabError as error:
            if ADDING_A_FILE not in str(error):
                raise
            advice = "Check its name, or hand in the file that defines it."
            raise LabError(str(error).replace(ADDING_A_FILE, advice)) from None

    def scored(self, subject: Subject, question: Question, failings: Failings) -> TaskMark:
        mutants = subject.mutants(self.records(question))
        counted = (mutant for mutant in mutants if mutant.id not in question.excused)
        items = [self.item(question, mutant, failings.exposes(mutant.id)) for mutant in counted]
        met, notes = sum(item.is_met for item in items), list(failings.notes)
        for name, how in failings.wrong.items():
            notes.append(
                f"Test {name} earns nothing: it fails on the correct program, which {how}."
            )
        if failings.needs_order:
            notes.insert(0, "Some tests pass in order, but not alone. A person decides the mark.")
        return TaskMark(
            share=met / len(items) if items else 1,
            summary=self.tally.format(f"{met} of {len(items)}"),
            notes=notes,
            items=items,
            is_held=failings.needs_order,
        )


class KillTask(ExposingTask):
    kind: Literal["kill"] = "kill"
    operators: str = "sufficient"
    count: int = Field(40, ge=1, le=500)

    title = "Kill mutants"
    tally = "Your tests kill {} mutants."
    private: ClassVar = {"operators", "count"}
    formative_if_set: ClassVar = {"in_c"}

    def questions(self, study: Study, draws: list[Random]) -> list[Question]:
        if self.in_c:
            mutants = in_units(study, mutate(study.program, self.operators))
            model = model_in_c(study, mutants, prefers_own=False)
            calls = call_blindly(Mutants(study.program, model.exposing), study.own, study.seed)
            made = draws_in_c(hardest_of(model, calls), model.text, self.count, draws)
        else:
            found = study.dominators(study.matrix(self.operators))
            made = draws_of_rows(study, found, self.count, draws)
        return [
            Question(
                shown={"mutants": mutants, **study.framework},
                hidden={"hints": hints},
                answer=answer,
            )
            for mutants, hints, answer in made
        ]

    def wording(self, shown: dict[str, Any]) -> str:
        mutants = count(len(shown["mutants"]), "mutant")
        return f"Write tests that kill these {mutants}. Each can be killed. {self.rules}"

    def records(self, question: Question) -> Sequence[Any]:
        return list(question.shown["mutants"])


Draw = tuple[list[Any], dict[str, str], Any]  # the mutants, a killing test for each, an answer


def draws_of_rows(study: Study, found: Witnesses, wanted: int, draws: list[Random]) -> list[Draw]:
    """For each variant, with a smallest suite as its answer."""
    variants: list[Draw] = []
    for chosen in _chosen(found, wanted, draws):
        kills: dict[Any, list[str]] = {}
        for mutant in chosen:
            for test in found[mutant]:
                kills.setdefault(test, []).append(mutant.id)
        tests = list(kills)
        suite = [tests[index] for index in fewest(tests, list(kills.values()))]
        hints = {mutant.id: as_call(found[mutant][0]) for mutant in chosen}
        variants.append(([*map(mutant_record, chosen)], hints, model_suite(study.subject, suite)))
    return variants


def draws_in_c(
    found: Mapping[Mutant, list[str]], model: str, wanted: int, draws: list[Random]
) -> list[Draw]:
    return [
        (
            [*map(mutant_record, chosen)],
            {mutant.id: f"{found[mutant][0]} of the model answer" for mutant in chosen},
            model,
        )
        for chosen in _chosen(found, wanted, draws)
    ]


def _chosen(
    found: Mapping[Mutant, Sequence[object]], wanted: int, draws: list[Random]
) -> list[list[Mutant]]:
    if not found:
        raise LabError("No mutant or version is known to be killed without undefined behaviour.")
    ease, size = {m: len(tests) for m, tests in found.items()}, how_many(wanted, len(found), draws)
    return [in_order(drawn(ease, size, generator)) for generator in draws]


def in_units(study: Study, mutants: Iterable[Mutant]) -> Mutants:
    """Not those in a header, which a student's tests compile for themselves."""
    units = study.program.sources.units
    return Mutants(study.program, (m for m in mutants if m.edit.span.file in units))
