"""The criterion `mutation`: for each mutant a test that kills it, or a proof that none does.

As in Godzilla (DeMillo and Offutt, 1991), a kill is a constraint on the inputs. Here it is the
whole condition, propagation included, so a constraint with no solution proves equivalence.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from testlab.generation.coverage import measure
from testlab.generation.outcome import Goal, Goals
from testlab.generation.search import finish
from testlab.generation.search.guessing import inputs_of, nearby, random_tests, size
from testlab.model.checker import Model
from testlab.model.events import Conclusion
from testlab.model.interpreter.code import ABORTS
from testlab.mutation.engines import schemata
from testlab.mutation.generate import mutate
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant, Mutants, as_mutants
from testlab.mutation.variants import variant_of
from testlab.programs.original import run_original
from testlab.suites.suite import Suite, Test
from testlab.support.errors import LabError, OriginalFailsError
from testlab.support.set_cover import greedy_cover
from testlab.support.system import progress

ROUNDS, TESTS_A_ROUND = 4, 150  # of cheap tests, before the solver
NEIGHBOURS = 40  # of each test that the solver finds
SECOND_ROUND = 6  # whole budgets of a goal
SHRINKS = 200  # runs spent on making tests simpler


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
        hunt = _Hunt(model, matrix.mutants, targets, Random(seed))
        hunt.guess(matrix.suite)
        answers, new = hunt.solve(most_unknown), hunt.best_tests()
    suite = finish.extended(model.program, matrix.suite, new)
    if new:
        matrix = matrix.add_tests(suite[len(matrix.suite) :])
    proofs = {id: model.assumed for id, answer in answers.items() if answer.status == "infeasible"}
    matrix = replace(matrix, suite=suite, proofs=matrix.proofs | proofs)
    goals = tuple(_goal(matrix, mutant, answers.get(mutant.id)) for mutant in matrix.mutants)
    return Goals(model.program, "mutation", suite, goals, matrix)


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
    return replace(matrix, suite=matrix.suite + more)


def _goal(matrix: KillMatrix, mutant: Mutant, answer: Conclusion | None) -> Goal:
    goal = partial(Goal, mutant.id, mutant.line, mutant.change(), function=mutant.function)
    if matrix.status(mutant) == "killed":
        row = matrix.counted_rows[mutant.id]
        return goal("covered", (matrix.suite.names[row.index(min(set(row) & set("KCT")))],))
    if mutant in matrix.proved:
        assumed = matrix.proofs[mutant.id]
        reason = answer.reason if answer else "proved earlier"
        return goal("infeasible", reason=reason + f", assuming {assumed}" * bool(assumed))
    varies = "a test killed it only once, which points to undefined behaviour"
    return goal("unknown", reason=answer.reason if answer and answer.reason else varies)


class _Hunt:
    def __init__(
        self, model: Model, mutants: Mutants, targets: list[Mutant], generator: Random
    ) -> None:
        self.model, self.program, self.generator = model, model.program, generator
        self.mutants = mutants  # the whole metamutant is built once, and used for any of them
        self.targets = [mutant.id for mutant in targets]
        self.live = set(self.targets)
        self.found: list[Test] = []
        self.may_abort = not self.program.interface.library_names.isdisjoint(ABORTS)

    def kills(self, tests: Sequence[Test], ids: Collection[str]) -> dict[int, set[str]]:
        """Which of `ids` each test kills, for those that are allowed and have no fault."""
        allowed = [Test(str(n), t.calls) for n, t in enumerate(tests) if self.model.allows(t)]
        if self.may_abort:
            allowed = list(
                filter(None, finish.with_expected(self.program, allowed, may_abort=True))
            )
        if not (suite := self.program.suite(allowed)):
            return {}
        try:
            original = run_original(self.program, suite, skip_failing=True, explains=False)
        except OriginalFailsError:
            return {}
        chosen = [mutant for mutant in self.mutants if mutant.id in ids]
        rows = list(zip(chosen, schemata.fill(self.mutants, original, chosen), strict=True))
        return {
            int(name): {mutant.id for mutant, row in rows if row[column].isupper()}
            for column, name in enumerate(original.suite.names)
        }

    def quick(self, tests: list[Test], *, aborting: bool = False) -> list[Test]:
        """Those on which the original soon ends, or aborts, with input enough. Smallest first."""
        runs = zip(tests, measure.records(self.program, tests, measure.MODEST), strict=True)
        fed = ((test, run) for test, run in runs if not measure.is_starved(run))
        ended = (test for test, run in fed if (run.is_abort if aborting else run.is_normal))
        return sorted(ended, key=size)

    def offer(self, tests: Sequence[Test]) -> bool:
        """Keep those that are needed for new kills, and say if there were any."""
        kills = self.kills(tests, self.live)
        for index in (useful := greedy_cover(kills)):
            self.found.append(tests[index])
            self.live -= kills[index]
        return bool(useful)

    def guess(self, given: Suite) -> None:
        # A few tests kill most mutants, which then need not meet the rest.
        self.offer(self.quick(random_tests(self.program, self.generator, 20)))
        for _ in range(ROUNDS):
            tests = random_tests(self.program, self.generator, TESTS_A_ROUND // 3)
            good = [*given, *self.found]
            tests += nearby(self.program, good, self.generator, TESTS_A_ROUND - len(tests))
            if not (self.live and self.offer(self.quick(tests))):
                break
        if self.live and self.may_abort:  # only for what no normal run has killed
            self.offer(self.quick(tests, aborting=True))

    def solve(self, most_unknown: int | None) -> dict[str, Conclusion]:
        """Give each survivor a little effort, and then share a fixed amount among those left."""
        full = self.model.budget
        answers = self._ask(full // 8, most_unknown)
        share = min(full, SECOND_ROUND * full // len(self.live)) if self.live else 0
        if most_unknown is None and share > full // 4:
            answers |= self._ask(share)
        self.model.budget = full
        return answers

    def _ask(self, budget: int, most_unknown: int | None = None) -> dict[str, Conclusion]:
        answers, self.model.budget = {}, budget
        due, vain = [id for id in self.targets if id in self.live], 0
        with progress("Solving", len(due), "mutants") as advance:
            for id in due:
                if id in self.live and vain == most_unknown:
                    answers[id] = Conclusion(
                        "unknown", reason=f"not tried after {vain} unknown mutants"
                    )
                elif id in self.live:
                    variant = variant_of(self.mutants[id])
                    answers[id] = self.model.distinguish(variant, partial(self._kills, id))
                    if answers[id].status == "infeasible":
                        self.live.remove(id)
                    elif test := answers[id].test:
                        near = nearby(self.program, [test], self.generator, NEIGHBOURS)
                        self.offer([test, *self.quick(near)])
                    vain += id in self.live
                advance(1)
        return answers

    def _kills(self, id: str, test: Test) -> bool:
        return bool(self.kills([test], {id}).get(0))

    def best_tests(self) -> list[Test]:
        kills = self.kills(self.found, set(self.targets))
        chosen = finish.fewest(self.found, [kills.get(n, ()) for n in range(len(self.found))])
        chosen.sort(key=lambda index: -size(self.found[index]))
        credits = [kills[index] for index in chosen]
        runs = iter(range(SHRINKS))
        tests = [self.found[index] for index in chosen]
        aborting = self.quick(tests, aborting=True) if self.may_abort else []

        def first_fit(position: int, candidates: list[Test]) -> Test | None:
            if next(runs, None) is None:
                return None
            others = set[str]().union(*credits[:position], *credits[position + 1 :])
            needed = credits[position] - others
            candidates = self.quick(candidates, aborting=tests[position] in aborting)
            for index, killed in self.kills(candidates, needed).items():
                if killed == needed:
                    credits[position] = needed
                    return candidates[index]
            return None

        tests = finish.shrink(self.program, tests, first_fit, self.generator)
        kills = self.kills(tests, set(self.targets))
        chosen = finish.fewest(tests, [kills.get(n, ()) for n in range(len(tests))])
        return sorted((tests[index] for index in chosen), key=size)
