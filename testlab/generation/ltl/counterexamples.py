"""The hunt for a run that breaks an LTL formula, or for a proof that none does."""

from collections.abc import Callable, Iterator, Sequence

from testlab.flow.lifetimes import changeable
from testlab.generation.ltl.atoms import Atoms
from testlab.generation.ltl.formulas import Formula, parse
from testlab.generation.ltl.replay import FormulaReplayer, Violation
from testlab.generation.ltl.states import states
from testlab.generation.ltl.temporal import truth
from testlab.generation.search.random_numbers import Daring
from testlab.generation.search.random_tests import inputs_of, size
from testlab.generation.search.stages import ConfirmedTest, Guess, Hunt, Solve, finish, pursue
from testlab.generation.spin import verifier as spin
from testlab.model.checker import Confirm, Model
from testlab.model.events import Conclusion, Runs
from testlab.model.terms import Truth, negation
from testlab.suites.calls import Test

CHEAP_TESTS = 24
# Budgets of loop passes and calls: for a guess, and for a checker's counterexample.
CHEAP_STEPS, MODEST_STEPS = 200, 5_000

Counterexample = ConfirmedTest[Formula]


def refute(atoms: Atoms, model: Model, backend: str, calls: int) -> Violation | Conclusion:
    """A small violation, which ends normally if one can. Without one, what the checker says."""
    hunt = FormulaHunt(atoms, model, backend, calls)
    stages: list[Callable[[FormulaHunt], None]] = [
        Guess(CHEAP_TESTS),
        Guess(CHEAP_TESTS // 2, Daring.ODD),
        Solve(model.budget),
    ]
    if backend == "spin":  # whoever asks for SPIN wants its answer, if it has one
        stages.reverse()
    pursue(hunt, stages)
    if hunt.test is None:
        return hunt.conclusions[atoms.formula]
    # A run that ends normally stays at the exit, and no other does. Such a counterexample is only
    # preferred, so it gets little effort.
    hunt.goal = Formula("->", (parse("F G exit"), atoms.formula))
    pursue(hunt, [Solve(model.budget // 8)])
    (test,) = finish(hunt)
    return hunt.in_full(test)


class FormulaHunt(Hunt[Formula]):
    """It has one goal at a time: to break the formula, and then to break it with a normal end."""

    noun = "formulas"

    def __init__(self, atoms: Atoms, model: Model, backend: str, calls: int) -> None:
        super().__init__(model, model.seed)
        self.atoms, self.backend, self.calls = atoms, backend, calls
        self.goal = atoms.formula
        self.test: Test | None = None  # the best counterexample so far
        self._replayer = FormulaReplayer(atoms)
        self._violations: dict[str, Violation] = {}  # by the test's inputs
        self._confirmed: dict[str, bool] = {}
        if not self.program.interface.is_main:
            # Any number of calls may come before a run, so it starts from any state.
            labels = model.code.labels
            keys = {symbol.key for symbol in changeable(self.program.units)}
            model.callers.free |= {labels[key] for key in keys & labels.keys()}

    def open_goals(self) -> Iterator[Formula]:
        if not (self.is_met(self.goal) or self.is_infeasible(self.goal)):
            yield self.goal

    def is_met(self, goal: Formula) -> bool:
        if self.test is None:
            return False
        return goal is self.atoms.formula or self._ends_normally(self.test)

    def ask(self, goal: Formula, confirm: Confirm) -> Conclusion:
        if self.backend == "spin":
            return spin.refute(self.program, goal, self.model.assumption, confirm)
        atoms = self.atoms if goal is self.atoms.formula else Atoms(self.program, goal)

        def broken(runs: Runs) -> Truth:
            return negation(truth(goal, states(atoms, runs)))

        return self.model.refute(broken, confirm, atoms.watch, self.calls)

    def offer(self, guesses: list[Test]) -> bool:
        cut_short = [Test("", test.calls[: self.calls]) for test in guesses]
        for test in self._breaking(sorted(cut_short, key=size), CHEAP_STEPS):
            self._keep(test)
            if self._ends_normally(test):
                break
        return self.test is not None

    def confirm(self, goal: Formula, test: Test) -> bool:
        inputs = inputs_of(test)
        if inputs not in self._confirmed:
            self._confirmed[inputs] = any(self._breaking([test], MODEST_STEPS))
        return self._confirmed[inputs]

    def accept(self, test: Test, neighbours: list[Test]) -> None:
        self._keep(test)

    def found(self) -> list[Counterexample]:
        return [ConfirmedTest(self.test, frozenset([self.atoms.formula]))] if self.test else []

    def stand_in(
        self, duty: frozenset[Formula], old: Counterexample, candidates: list[Test]
    ) -> Counterexample | None:
        """It may not end worse than the counterexample that was found, nor run much longer."""
        assert self.test is not None
        result = self._violations[inputs_of(self.test)].trace.result
        steps = CHEAP_STEPS if result.ending == "over budget" else CHEAP_STEPS + result.steps
        for test in self._breaking(candidates[: 2 * CHEAP_TESTS], steps):
            if self._ends_normally(test) or not result.is_normal:
                return ConfirmedTest(test, duty)
        return None

    def in_full(self, test: Test) -> Violation:
        """The test's violation. A run that was stopped may only need more than a guess gets."""
        violation = self._violations[inputs_of(test)]
        if violation.trace.result.ending == "over budget" and not violation.cycle:
            return next(self._replayer.violations([test], MODEST_STEPS), violation)
        return violation

    def _breaking(self, tests: Sequence[Test], steps: int) -> Iterator[Test]:
        allowed = [test for test in tests if self.model.allows(test)]
        for violation in self._replayer.violations(allowed, steps):
            self._violations[inputs_of(violation.trace.test)] = violation
            yield violation.trace.test

    def _keep(self, test: Test) -> None:
        if self.test is None or self._ends_normally(test):
            self.test = test

    def _ends_normally(self, test: Test) -> bool:
        return self._violations[inputs_of(test)].trace.result.is_normal
