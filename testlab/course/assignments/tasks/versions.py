"""Choose the faulty versions of a task: the instructor's own, or hard mutants in their place."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from random import Random

from testlab.course.assignments.in_c.study import hardest_of, model_in_c
from testlab.course.assignments.outline import giveaways
from testlab.course.assignments.study import Study, Witnesses
from testlab.course.assignments.tasks.expecting import failures, narrowed
from testlab.course.assignments.tasks.killing import (
    Draw,
    draws_in_c,
    draws_of_rows,
    in_units,
)
from testlab.generation.modules.blind import BlindCalls, call_blindly
from testlab.mutation.generate import mutate
from testlab.mutation.matrix import KillMatrix, run
from testlab.mutation.mutant import Mutant
from testlab.mutation.selective import select
from testlab.mutation.studies.faults import faults
from testlab.mutation.table import Cell
from testlab.suites.calls import EntryCall, Test
from testlab.support.errors import LabWarning, warn
from testlab.support.wording import few_names

_ENOUGH_TESTS = 4  # to say that every test exposes a version
_RARE = 0.05  # of the guessed scripts, at most, expose a stand-in for a fault of a module
_STOPS = "Calls with no check expose these, by a crash, a hang or a leak"
_UNEXPOSED = "These may be correct, or no known test exposes them without undefined behaviour"


class Versions:
    def __init__(
        self, study: Study, task: str, given: str, output: str, is_black_box: bool
    ) -> None:
        self._study, self._task, self._output = study, task, output
        self._is_own, self._is_black_box = bool(given), is_black_box
        if is_black_box and (names := giveaways(study.program, study.subject.outline)):
            advice = "If they are secret, keep them out of the declarations that tests need."
            warn(LabWarning(f"The hand-out shows what {few_names(names)} stand for. {advice}"))
        if given:
            self._all = faults(study.program, study.folder / given)
        elif is_black_box:  # a helper's name, or a trap, would give a mutant away
            plain = (m for m in mutate(study.program, "sufficient,SDL") if not m.edit.prelude)
            self._all = in_units(study, plain)
        else:
            self._all = select(mutate(study.program), without="sufficient")

    def for_rows(self, wanted: int, draws: list[Random]) -> list[Draw]:
        study = self._study
        if self._is_own or self._is_black_box:
            matrix = study.settled(self._all)
        else:
            matrix = run(self._all, study.pool, skip_failing=True)
        if self._is_black_box:
            stops = {Cell.CRASHED, Cell.OVER_BUDGET}
            matrix = self._without(matrix, [m for m in self._all if stops & set(matrix[m])])
        if self._is_own:
            found = study.witnesses(matrix, list(matrix.mutants))
        else:
            found = study.dominators(matrix)
        if self._output or self._is_black_box:
            found = self._by_expectation(found)
        self._warn(_UNEXPOSED, [version for version in matrix.mutants if version not in found])
        found = {version: found[version] for version in self._not_free(found, len(study.pool))}
        made = draws_of_rows(study, found, wanted, draws)
        for _, hints, _ in made:
            for version in (version for version in found if version.id in hints):
                hints[version.id] += self._difference(version, found[version][0])
        return self._renamed(made)

    def in_c(self, wanted: int, draws: list[Random]) -> list[Draw]:
        study, versions = self._study, in_units(self._study, self._all)
        calls = call_blindly(versions, study.own, study.seed)
        if self._is_black_box:
            self._warn(_STOPS, versions.only(calls.stopped))
            versions = versions.only(set(versions.ids) - calls.stopped)
        model = model_in_c(study, versions, prefers_own=self._is_own)
        self._warn(_UNEXPOSED, [version for version in versions if version not in model.exposing])
        tests = {name for names in model.exposing.values() for name in names}
        found = model.exposing if self._is_own else hardest_of(model, calls)
        kept = self._not_free(model.exposing, len(tests))
        found = {version: found[version] for version in kept if version in found}
        if self._is_black_box and not self._is_own:
            found = {version: found[version] for version in _rarely_exposed(found, calls, wanted)}
        return self._renamed(draws_in_c(found, model.text, wanted, draws))

    def _without(self, matrix: KillMatrix, stopped: Sequence[Mutant]) -> KillMatrix:
        self._warn(_STOPS, stopped)
        rest: KillMatrix = matrix[[v.id for v in matrix.mutants if v not in stopped]]
        return rest

    def _by_expectation(self, found: Witnesses) -> Witnesses:
        """Only the tests that a version fails, in what a student could expect."""
        subject, kept = self._study.subject, {}
        known = (subject.outline if self._is_black_box else subject.program).interface.observed
        for version, tests in found.items():
            stated = [_expecting_only(test, known) for test in tests]
            failed = self._failures(stated, version)
            if failed:
                kept[version] = [test for test in stated if test.name in failed]
        return kept

    def _failures(self, tests: Sequence[Test], version: Mutant) -> dict[str, str]:
        subject, part = self._study.subject, self._output
        return failures(subject, narrowed(subject, tests, part), version, part)

    def _not_free(self, found: Mapping[Mutant, Sequence[object]], tests: int) -> list[Mutant]:
        """A version that every test exposes gives its marks away."""
        free = [version for version in found if len(found[version]) >= max(tests, _ENOUGH_TESTS)]
        if free and self._is_own:
            names = few_names([version.id for version in free], 20)
            fate = f"so {self._task} leaves them out" if self._is_black_box else "so any test earns"
            advice = "If only a prompt or the layout differs, say with `output` which part matters."
            warn(LabWarning(f"Every test exposes these versions, {fate}: {names}. {advice}"))
        return [version for version in found if not (self._is_black_box and version in free)]

    def _difference(self, version: Mutant, test: Test) -> str:
        """What the version does wrong on a killing test, in words that follow that test."""
        how = self._failures([test], version) if self._is_own else {}
        return "".join(f", on which it {words}" for words in how.values())

    def _renamed(self, made: list[Draw]) -> list[Draw]:
        """A mutant's id tells its operator and its line."""
        if self._is_own or not self._is_black_box:
            return made
        ids = sorted({record["id"] for records, _, _ in made for record in records})
        Random(self._study.seed).shuffle(ids)
        names = {id: f"version-{number}" for number, id in enumerate(ids, 1)}
        return [
            (
                [record | {"id": names[record["id"]]} for record in records],
                {names[id]: hint for id, hint in hints.items()},
                answer,
            )
            for records, hints, answer in made
        ]

    def _warn(self, why: str, versions: Iterable[Mutant]) -> None:
        if self._is_own and (names := ", ".join(version.id for version in versions)):
            warn(LabWarning(f"{why}, so {self._task} leaves them out: {names}."))


def _rarely_exposed(mutants: Iterable[Mutant], calls: BlindCalls, wanted: int) -> list[Mutant]:
    """Those that guesses seldom expose, made up with the next hardest to half of those wanted."""
    guesses = len({script for scripts in calls.differing.values() for script in scripts})
    ease = {mutant: len(calls.differing[mutant.id]) for mutant in mutants}
    rare = sum(scripts <= _RARE * guesses for scripts in ease.values())
    return sorted(ease, key=ease.__getitem__)[: max(rare, (wanted + 1) // 2)]


def _expecting_only(test: Test, known: Collection[str]) -> Test:
    def narrowed(call: EntryCall) -> EntryCall:
        return replace(call, expected={n: v for n, v in call.expected.items() if n in known})

    return Test(test.name, tuple(map(narrowed, test.calls)))
