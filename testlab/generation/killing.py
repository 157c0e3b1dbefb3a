"""The criterion `mutation`: for each mutant a test that kills it, or a proof that none does.

As in Godzilla (DeMillo and Offutt, 1991), a kill is a constraint on the inputs. Here it is the
whole condition, propagation included, so a constraint with no solution proves equivalence.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from testlab.generation.coverage import measure
from testlab.generation.outcome import Goal, Goals
from testlab.generation.search.finish import extended, fewest, with_expected
from testlab.generation.search.random_tests import inputs_of, size
from testlab.generation.search.stages import (
    ConfirmedTest,
    Guess,
    Hunt,
    Solve,
    finish,
    fresh,
    neighbours,
    pursue,
)
from testlab.model.checker import Confirm, Model
from testlab.model.events import Conclusion
from testlab.model.interpreter.code import ABORTS
from testlab.mutation.engines import schemata
from testlab.mutation.generate import mutate
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant, as_mutants
from testlab.mutation.table import KILLS
from testlab.mutation.variants import variant_of
from testlab.programs.original import run_original
from testlab.suites.calls import Test
from testlab.suites.suite import Suite
from testlab.support.errors import LabError, OriginalFailsError
from testlab.support.set_cover import greedy_cover

NEIGHBOURS = 40  # of each test that the solver finds
SECOND_ROUND = 6  # whole budgets of a goal, which the last survivors share
SHRINKS = 200  # runs spent on making tests simpler

Killer = ConfirmedTest[str]  # with the ids of the mutants that it kills


def kill(
    model: Model,
    mutants: KillMatrix | Iterable[Mutant] | None,
    tests: Suite | None,
    seed: int,
    most_unknown: int | None = None,
) -> Goals:
    """With `most_unknown`, the solver gets one round, and stops after so many vain attempts."""
    matrix = _first_matrix(model, mutants, tests)
    # A proof under another assumption says nothing about the inputs that are allowed now.
    valid = {id: under for id, under in matrix.proofs.items() if under in ("", model.assumed)}
    matrix = replace(matrix, proofs=valid)
    targets = [m for m in matrix.mutants if matrix.status(m) != "killed" and m not in matrix.proved]
    answers: dict[str, Conclusion] = {}
    new: list[Test] = []
    if targets:
        hunt = MutantHunt(model, matrix, targets, seed)
        pursue(hunt, _stages(model.budget, most_unknown))
        answers, new = hunt.conclusions, finish(hunt, largest_first=True)
    suite = extended(model.program, matrix.suite, new)
    if new:
        matrix = matrix.add_tests(suite[len(matrix.suite) :])
    proofs = {id: model.assumed for id, answer in answers.items() if answer.status == "infeasible"}
    matrix = replace(matrix, columns=suite, proofs=matrix.proofs | proofs)
    goals = tuple(_goal(matrix, mutant, answers.get(mutant.id)) for mutant in matrix.mutants)
    return Goals(model.program, "mutation", suite, goals, matrix)


def _stages(effort: int, most_unknown: int | None) -> Iterator[Callable[["MutantHunt"], None]]:
    yield Guess({fresh: 20})  # a few tests kill most mutants, which then need not meet the rest
    yield Guess({fresh: 50, neighbours: 150}, rounds=4)
    yield try_aborting_tests
    excuse = "not tried after {count} unknown mutants"
    yield Solve(effort // 8, NEIGHBOURS, most_unknown=most_unknown, excuse=excuse)
    if most_unknown is None:
        yield solve_harder


def try_aborting_tests(hunt: "MutantHunt") -> None:
    """A test on which the original aborts is taken only for what no normal run has killed."""
    hunt.keep_useful(hunt.aborting)


def solve_harder(hunt: "MutantHunt") -> None:
    """Share a fixed effort among the survivors, if that gives each much more than it had."""
    effort = hunt.model.budget
    share = min(effort, SECOND_ROUND * effort // len(list(hunt.open_goals())))
    if share > effort // 4:
        Solve(share, NEIGHBOURS)(hunt)


def _first_matrix(
    model: Model, given: KillMatrix | Iterable[Mutant] | None, tests: Suite | None
) -> KillMatrix:
    program = model.program
    if isinstance(given, KillMatrix):
        matrix = given.current()
        if matrix.compare != "output":
            raise LabError(
                f"This matrix is weak, at {matrix.compare}, and the search and its proofs are "
                'about the output. Give one that was run with compare="output".'
            )
    else:
        if given is None:
            given = mutate(program)
        mutants = as_mutants(given)
        matrix = KillMatrix(mutants, program.suite([]), dict.fromkeys(mutants.ids, ""))
    if matrix.mutants.program is not program:
        raise LabError("These mutants come from another program, or from another load of this one.")
    known = {(test.name, inputs_of(test)) for test in matrix.suite}
    more = [test for test in tests or () if (test.name, inputs_of(test)) not in known]
    if more and matrix.mutants:
        return matrix.add_tests(more)
    return replace(matrix, columns=matrix.suite + more)


def _goal(matrix: KillMatrix, mutant: Mutant, answer: Conclusion | None) -> Goal:
    goal = partial(Goal, mutant.id, mutant.line, mutant.change(), function=mutant.function)
    if matrix.status(mutant) == "killed":
        row = matrix.counted_rows[mutant.id]
        kind = min(cell for cell in row if cell in KILLS)  # a crash, if there is one
        return goal("covered", (matrix.suite.names[row.index(kind)],))
    if mutant in matrix.proved:
        assumed = matrix.proofs[mutant.id]
        reason = answer.reason if answer else "proved earlier"
        return goal("infeasible", reason=f"{reason}, assuming {assumed}" if assumed else reason)
    varies = "a test killed it only once, which points to undefined behaviour"
    return goal("unknown", reason=answer.reason if answer and answer.reason else varies)


class MutantHunt(Hunt[str]):
    """Its goals are the ids of the mutants to kill."""

    noun = "mutants"

    def __init__(self, model: Model, matrix: KillMatrix, targets: list[Mutant], seed: int) -> None:
        super().__init__(model, seed)
        self.mutants = matrix.mutants  # the whole metamutant is built once, and serves any of them
        self.given, self.targets = matrix.suite, [mutant.id for mutant in targets]
        self.killed: set[str] = set()
        self.tests: list[Test] = []
        self.aborting: list[Test] = []  # among the latest guesses
        self._may_abort = not self.program.interface.library_names.isdisjoint(ABORTS)
        self._known_aborts: set[str] = set()  # the inputs of tests
        self._shrinks_left = SHRINKS

    def open_goals(self) -> Iterator[str]:
        return (id for id in self.targets if not (self.is_met(id) or self.is_infeasible(id)))

    def is_met(self, goal: str) -> bool:
        return goal in self.killed

    def parents(self) -> list[Test]:
        return [*self.given, *self.tests]

    def ask(self, goal: str, confirm: Confirm) -> Conclusion:
        return self.model.distinguish(variant_of(self.mutants[goal]), confirm)

    def offer(self, guesses: list[Test]) -> bool:
        normal, self.aborting = self._quick(guesses)
        return self.keep_useful(normal)

    def confirm(self, goal: str, test: Test) -> bool:
        return bool(self._kills([test], {goal})[0])

    def accept(self, test: Test, neighbours: list[Test]) -> None:
        normal, _ = self._quick(neighbours)
        self.keep_useful([test, *normal])

    def keep_useful(self, tests: Sequence[Test]) -> bool:
        """Keep those that are needed for new kills, and say if there were any."""
        kills = self._kills(tests, set(self.open_goals()))
        useful = greedy_cover(dict(enumerate(kills)))
        for index in useful:
            self.tests.append(tests[index])
            self.killed |= kills[index]
        return bool(useful)

    def found(self) -> list[Killer]:
        if self._may_abort:
            self._quick(self.tests)  # to learn which of the solver's tests abort
        kills = self._kills(self.tests, set(self.targets))
        return list(map(ConfirmedTest, self.tests, map(frozenset, kills)))

    def stand_in(self, duty: frozenset[str], old: Killer, candidates: list[Test]) -> Killer | None:
        """It ends as the old test does: normally, or with an abort."""
        if self._shrinks_left == 0:
            return None
        self._shrinks_left -= 1
        normal, aborting = self._quick(candidates)
        alike = aborting if inputs_of(old.test) in self._known_aborts else normal
        for test, killed in zip(alike, self._kills(alike, duty), strict=True):
            if killed == duty:
                return ConfirmedTest(test, duty)
        return None

    def without_spares(self, chosen: list[Killer]) -> list[Test]:
        tests = [test for test, _ in chosen]
        return [tests[index] for index in fewest(tests, self._kills(tests, set(self.targets)))]

    def _quick(self, tests: list[Test]) -> tuple[list[Test], list[Test]]:
        """Those on which the original soon ends, and those on which it aborts. Smallest first."""
        normal, aborting = [], []
        runs = measure.records(self.program, tests, measure.MODEST)
        for test, run in zip(tests, runs, strict=True):
            if measure.is_starved(run):
                continue
            if run.is_normal:
                normal.append(test)
            elif run.is_abort and self._may_abort:
                aborting.append(test)
                self._known_aborts.add(inputs_of(test))
        return sorted(normal, key=size), sorted(aborting, key=size)

    def _kills(self, tests: Sequence[Test], ids: Collection[str]) -> list[set[str]]:
        """Which of `ids` each test kills. One that is not allowed, or has a fault, kills none."""
        kills: list[set[str]] = [set() for _ in tests]
        numbered = (Test(str(index), test.calls) for index, test in enumerate(tests))
        allowed = list(filter(self.model.allows, numbered))
        if self._may_abort:
            allowed = list(filter(None, with_expected(self.program, allowed, may_abort=True)))
        if not allowed:
            return kills
        try:
            suite = self.program.suite(allowed)
            original = run_original(self.program, suite, skip_failing=True, explains=False)
        except OriginalFailsError:
            return kills
        chosen = [mutant for mutant in self.mutants if mutant.id in ids]
        indices = [int(name) for name in original.suite.names]
        for mutant, row in zip(chosen, schemata.fill(self.mutants, original, chosen), strict=True):
            for index, cell in zip(indices, row, strict=True):
                if cell in KILLS:
                    kills[index].add(mutant.id)
        return kills
