"""Say which mutants are equivalent. Each is proved to be, or has a known killing test."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Literal

from pydantic import Field

from testlab.course.assignments.study import Study, drawn, taking_turns
from testlab.course.assignments.subject import Subject
from testlab.course.assignments.tasks.task import (
    MarkedItem,
    Question,
    Task,
    TaskMark,
    as_call,
    described,
    in_order,
)
from testlab.course.assignments.tasks.verdicts import listed_as_equivalent
from testlab.generation.generate import generate
from testlab.generation.undefined import defined
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant
from testlab.mutation.records import mutant_record
from testlab.support.errors import LabError
from testlab.support.system import Threads
from testlab.support.wording import count


class EquivalenceTask(Task):
    kind: Literal["equivalent"] = "equivalent"
    operators: str = "sufficient"
    count: int = Field(10, ge=2, le=100)

    title = "Say which mutants are equivalent"
    private: ClassVar = {"operators", "count"}

    def questions(self, study: Study, draws: list[Random]) -> list[Question]:
        matrix, shared = study.matrix(self.operators), Random(draws[0].random())
        same = self._equivalent(study, _varied(matrix.proved, shared)[: 2 * self.count])
        others = study.witnesses(matrix, self._stubborn(study, matrix, shared))
        if not (same and others):
            missing = "killed by a known test" if same else "proved equivalent"
            raise LabError(f"No mutant of the operators {self.operators} is {missing}.")
        # Not exactly half, or the last answer would follow from the others.
        number = min(len(same), max(1, round(self.count * shared.uniform(0.35, 0.65))))
        ease, questions = {mutant: len(tests) for mutant, tests in others.items()}, []
        for generator in draws:
            equivalent = in_order(generator.sample(same, number))
            killable = drawn(ease, max(1, self.count - number), generator)
            ids = [mutant.id for mutant in equivalent]
            shown = {"mutants": [*map(mutant_record, in_order([*equivalent, *killable]))]}
            hints = {mutant.id: as_call(others[mutant][0]) for mutant in killable}
            hidden = {"hints": hints, "equivalent": ids}
            questions.append(Question(shown=shown, hidden=hidden, answer=ids))
        return questions

    def _equivalent(self, study: Study, proved: Sequence[Mutant]) -> list[Mutant]:
        """Without those that agree with the original only because overflow wraps, or the like."""
        limits = study.subject.patient_limits
        with Threads() as pool:
            sound = list(pool.map(lambda mutant: defined(mutant, study.pool, limits), proved))
        return [m for m, tests in zip(proved, sound, strict=True) if len(tests) == len(study.pool)]

    def _stubborn(self, study: Study, matrix: KillMatrix, generator: Random) -> list[Mutant]:
        """Mutants that few tests kill, and that no other task shows as killable if possible."""
        shown = study.dominators(matrix)
        ranked = sorted(matrix.killed, key=lambda m: (m in shown, len(matrix.killers(m))))
        return _varied(ranked[: 4 * self.count], generator)[: 2 * self.count]

    def wording(self, shown: dict[str, Any]) -> str:
        return (
            f"Which of these {len(shown['mutants'])} mutants are equivalent? List their ids. Each "
            "right one earns points and each wrong one costs some, so listing all earns nothing."
        )

    def mark(self, subject: Subject, question: Question, path: Path) -> TaskMark:
        shown, excused = subject.mutants(question.shown["mutants"]), question.excused
        listed, notes = listed_as_equivalent(path, shown.ids)
        listed = [id for id in listed if id not in excused]
        mutants = [mutant for mutant in shown if mutant.id not in excused]
        same, hints = set(question.hidden["equivalent"]) - set(excused), question.hidden["hints"]
        right, wrong = len(same.intersection(listed)), len(set(listed) - same)
        items = []
        for mutant in mutants:
            truth = "proved equivalent" if mutant.id in same else "killable"
            is_met = (mutant.id in listed) == (mutant.id in same)
            what, hint = f"{described(mutant)} ({truth})", hints.get(mutant.id, "")
            items.append(MarkedItem(id=mutant.id, what=what, is_met=is_met, hint=hint))
        found = right / len(same) if same else 1
        share = max(0, found - wrong / max(len(mutants) - len(same), 1))
        summary = f"You list {right} of {len(same)} equivalent mutants, and {wrong} of the others."
        if excused:
            summary += f" These do not count either way: {', '.join(excused)}."
        return TaskMark(share=share, summary=summary, notes=notes, items=items)

    def reviewed(self, subject: Subject, question: Question) -> Question:
        """Each old proof must be found again, and each other mutant must be killed again."""
        mutants, same = subject.mutants(question.shown["mutants"]), question.hidden["equivalent"]
        goals = generate(subject.program, "mutation", assume=subject.assume, mutants=mutants)
        goals = goals.uninterrupted()
        due = {id: "infeasible" if id in same else "covered" for id in mutants.ids}
        return self.excusing(question, (goal.id for goal in goals if goal.status != due[goal.id]))

    def check(self, subject: Subject, question: Question, path: Path) -> TaskMark:
        ids = (record["id"] for record in question.shown["mutants"])
        listed, notes = listed_as_equivalent(path, ids)
        return TaskMark(
            share=None, summary=f"You list {count(len(listed), 'mutant')}.", notes=notes
        )


def _varied(mutants: Sequence[Mutant], generator: Random) -> list[Mutant]:
    """In a random order in which the operators take turns, since one often makes most."""
    shuffled = generator.sample(list(mutants), len(mutants))
    return taking_turns(shuffled, [mutant.operator for mutant in shuffled])
