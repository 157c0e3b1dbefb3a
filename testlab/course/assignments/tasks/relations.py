"""Write metamorphic relations that kill mutants."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Literal

import tomlkit
from pydantic import Field

from testlab.course.assignments.study import Study
from testlab.course.assignments.subject import Subject
from testlab.course.assignments.tasks.task import (
    Question,
    Task,
    TaskMark,
    in_order,
    mutant_item,
)
from testlab.generation.undefined import defined
from testlab.metamorphic.paths.groups import THRESHOLD
from testlab.metamorphic.relations.candidates import candidates
from testlab.metamorphic.relations.checking import Findings, check_rules
from testlab.metamorphic.relations.expressions import ALLOWANCE, Allowance, OverworkError
from testlab.metamorphic.relations.matrix import RelationMatrix, judge_relations
from testlab.metamorphic.relations.pairs import PairRunner
from testlab.metamorphic.relations.relation import Relation, as_relations, load_relations
from testlab.metamorphic.relations.rule import Rule
from testlab.mutation.mutant import Mutants
from testlab.mutation.records import mutant_record
from testlab.mutation.studies.subsumption import subsumption
from testlab.mutation.table import Cell
from testlab.programs.graphs import graph
from testlab.suites.suite import Suite, to_records
from testlab.support.errors import LabError, SetupError
from testlab.support.set_cover import greedy_cover
from testlab.support.system import Scratch
from testlab.support.wording import count

MAX_FOLLOW_UPS, MAX_WORK = 5, 2_000_000  # for one relation
_EXAMPLE = """\
'''
# [[relation]]
# name = "what it says"
# when = "a condition in C, if it needs one"
# follow_up = { parameter = "its new value, in C" }
# holds = "result2 == result"
'''"""


class RelationsTask(Task):
    kind: Literal["relations"] = "relations"
    budget: int = Field(3, ge=1, le=20)
    model: str = ""  # the instructor's relations; without them, guessed ones set the bar
    operators: str = "sufficient"

    title = "Write metamorphic relations"
    suffixes = (".toml",)
    starter = _EXAMPLE
    private: ClassVar = {"model", "operators"}
    formative: ClassVar = {"budget"}

    def inputs(self, folder: Path) -> list[Path]:
        return [folder / self.model] if self.model else []

    def questions(self, study: Study, draws: list[Random]) -> list[Question]:
        """The dominators of all mutants count, and those of the ones that the model kills."""
        matrix, subject = study.matrix(self.operators), study.subject
        classes = Mutants(study.program, (members[0] for members in subsumption(matrix).classes))
        given = load_relations(study.folder / self.model) if self.model else None
        reach: dict[Relation, set[str]] = {}
        for relation in given.values() if given else _guessed(study):
            with suppress(_IdleError):
                tried = _tried(subject, relation, study.samples, classes)
                reach[relation] = {
                    id for id, row in tried.table.rows.items() if Cell.DIFFERENT in row
                }
        strongest = greedy_cover(reach)[: self.budget]
        killed = set().union(*(reach[relation] for relation in strongest))
        reached = matrix[[id for id in classes.ids if id in killed]]
        graded = in_order(study.dominators(matrix) | study.dominators(reached))
        mutants = Mutants(study.program, graded)
        kills = {
            relation: _sound_kills(subject, _tried(subject, relation, study.samples, mutants))
            for relation in strongest
        }
        best = greedy_cover(kills)
        if not best:
            raise LabError("No known relation kills a mutant. Name a file of yours as `model`.")
        hints = {id: relation.text for relation in best for id in sorted(kills[relation])}
        shown = {
            "mutants": [*map(mutant_record, mutants)],
            "tests": to_records(study.samples),
            "enough": len(hints),
        }
        return [Question(shown=shown, hidden={"hints": hints}, answer=_as_toml(best))]

    def wording(self, shown: dict[str, Any]) -> str:
        return (
            f"Write up to {count(self.budget, 'metamorphic relation')}. Each is tried on the tests "
            "below. It must hold on the correct program, and relate the results of two runs. For "
            f"full marks they kill {shown['enough']} of these {len(shown['mutants'])} mutants."
        )

    def write(self, subject: Subject, answer: Any, path: Path) -> None:
        if answer and not isinstance(answer, str):
            answer = _as_toml(as_relations(subject.program, answer).values())
        super().write(subject, answer or "", path)

    def reviewed(self, subject: Subject, question: Question) -> Question:
        """Full marks need no more kills than the generated answer has today."""
        with Scratch() as folder:
            path = folder / self.file
            self.write(subject, question.answer, path)
            share = self.mark(subject, question, path).share or 0
        enough = round(share * question.shown["enough"])
        return question.model_copy(update={"shown": question.shown | {"enough": enough}})

    def mark(self, subject: Subject, question: Question, path: Path) -> TaskMark:
        shown, relations = question.shown, list(load_relations(path).values())
        mutants, tests = subject.mutants(shown["mutants"]), subject.program.suite(shown["tests"])
        killed, notes = set[str](), []
        if len(relations) > self.budget:
            notes.append(f"There are {len(relations)} relations. The first {self.budget} count.")
        for relation in relations[: self.budget]:
            try:
                killed.update(_tried(subject, relation, tests, mutants).killed.ids)
            except SetupError:
                raise
            except LabError as error:
                notes.append(f"Relation {relation.name!r} earns nothing. {error}")
        hints, is_enough = question.hidden.get("hints", {}), len(killed) >= shown["enough"]
        items = [
            mutant_item(mutant, is_enough or mutant.id in killed, hints)
            for mutant in mutants
            if mutant.id in hints
        ]
        summary = f"They kill {count(len(killed), 'mutant')}. Full marks need {shown['enough']}."
        share = 1 if is_enough else len(killed) / shown["enough"]
        return TaskMark(share=share, summary=summary, notes=notes, items=items)


class _IdleError(LabError):
    """A relation that is not wrong, but says nothing here."""


def _held(subject: Subject, relation: Relation, tests: Suite) -> Findings:
    """Its pairs on the original, if it is a relation and holds."""
    if len(relation.steps) > MAX_FOLLOW_UPS:
        raise LabError(f"It has more than the limit of {MAX_FOLLOW_UPS} follow-ups.")
    rule = Rule(relation, subject.program, tests[0])
    runner = PairRunner(graph(subject.program), THRESHOLD)
    if not rule.relates_runs:
        raise _IdleError("It must read the results of two runs, such as result and result2.")
    runner.limits = subject.limits
    findings = check_rules([rule], tests, runner)
    pairs = findings[relation.name].pairs
    if not pairs:
        raise _IdleError("It applies to none of the tests.")
    if violated := [pair for pair in pairs if pair.is_violated]:
        raise LabError(f"On the correct program, {violated[0]}")
    return findings


def _tried(subject: Subject, relation: Relation, tests: Suite, mutants: Mutants) -> RelationMatrix:
    before = ALLOWANCE.set(Allowance(MAX_WORK))
    try:
        return judge_relations(mutants, _held(subject, relation, tests), "schemata")
    except OverworkError:
        raise LabError(f"Working it out takes more than the limit of {MAX_WORK:,} steps.") from None
    finally:
        ALLOWANCE.reset(before)


def _sound_kills(subject: Subject, matrix: RelationMatrix) -> set[str]:
    """The mutants that violate a pair with no undefined behaviour in any of its runs."""
    kills = set()
    for mutant in matrix.killed:
        chains = [pair.tests for pair in matrix.pairs_with(Cell.DIFFERENT, mutant)]
        sound = defined(mutant, [test for chain in chains for test in chain], subject.limits)
        if any(all(test in sound for test in chain) for chain in chains):
            kills.add(mutant.id)
    return kills


def _guessed(study: Study) -> Iterator[Relation]:
    """For each change of the input, the strongest effect that no known test refutes."""
    for effects in candidates(study.program.interface):
        for relation in effects:
            with suppress(LabError):
                for tests in (study.samples, study.pool):
                    _held(study.subject, relation, tests)
                yield relation
                break


def _as_toml(relations: Iterable[Relation]) -> str:
    keys = ("name", "when", "holds", "tolerance", "follow_up", "group")
    tables = []
    for relation in relations:
        values = {key: getattr(relation, key) for key in keys}
        tables.append({key: value for key, value in values.items() if value is not None})
    try:
        return tomlkit.dumps({"relation": tables})
    except (TypeError, ValueError):
        raise LabError("Answers are data, so write each part as C in quotes, not Python.") from None
