"""A bounded model checker. It deepens until it has a confirmed test, a proof, or no budget left.

It looks for a test among the runs that a test can make. A proof is about those of every caller.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from testlab.c.tree import Expression
from testlab.model import equivalence, solutions, terms
from testlab.model.budget import BudgetedSolver
from testlab.model.callers import Callers
from testlab.model.events import UNSATISFIABLE, Conclusion, Event, Runs
from testlab.model.interpreter.code import ModelCode, Variant
from testlab.model.interpreter.interpreter import interpret
from testlab.model.interpreter.loops import Abstraction, Ranges
from testlab.model.interpreter.recording import Watch
from testlab.model.states import steady_ranges
from testlab.model.terms import Solution, Truth, all_of, any_of, negation
from testlab.model.unrolling import Unrolling, abstracted, unrolled
from testlab.programs.program import Program
from testlab.suites.calls import Test
from testlab.support.errors import LabError

BOUNDS = (2, 4, 8, 16, 32, 64, 128)
BUDGET = 12_000_000  # Z3's own count of its work, for one goal: a few seconds
TRIES = 3  # solutions to try on the compiled program, at each bound
Confirm = Callable[[Test], bool]  # whether the compiled program does what the model said
SPENT = "the solver's budget ran out"
BEYOND_TESTS = "no test can do it"
_WORK_COST = 100  # of a node in an unrolling, in the solver's units
_TOO_LARGE = "the program is too large for the model"
_MORE_CALLS = "a test may make more than {} calls"
_PROVED = Conclusion("infeasible", reason="proved for all inputs")
_INDUCED = Conclusion("infeasible", reason="proved by induction over loops and calls")
_UNCONFIRMED = "the model allows it, but the compiled program did not confirm the model's tests"
_PREPARES = (
    "the change is in code that a caller may run first, to set the state that the entry uses"
)
# What a caller can do and a test cannot, by a word in the names of the unknowns that stand for it.
_LIBERTIES = {
    "overlap of ": "pointers that overlap",
    "global ": "other values in globals or statics",
    "extent ": "more or less room around a pointer",
    "unset ": "other values in unset memory",
    "allocation ": "an allocation that fails",
    "unopened ": "a file that cannot be opened",
    "library's ": "another C library",
    "argv[0]": "another name for the program",
}


class Query(NamedTuple):
    """What to ask of the runs at one bound."""

    runs: Sequence[Unrolling]
    wanted: Truth  # on inputs that the model follows to the end
    hidden: Truth  # where a cut hides the answer
    promising: Truth  # the part of that which is worth a real run


class Obstacle(NamedTuple):
    """What stands in the way of a proof."""

    reason: str
    may_deepen: bool = False  # whether a larger bound would show more runs


# A goal is given by two functions. The first makes its query at a bound, for the runs of tests or
# of all callers, or gives None if they are too large.
Ask = Callable[[int, Callers | None], Query | None]
# The second gives a formula on abstract runs. If that has no solution, no run meets the goal.
Induction = Callable[[], Truth]


class Model:
    def __init__(
        self, program: Program, assumption: Expression | None = None, seed: int = 0
    ) -> None:
        self.program, self.assumption = program, assumption
        self.budget = BUDGET  # for each goal
        self.restart(seed)
        self.may_prove = not assumption or self._is_satisfied()

    def restart(self, seed: int) -> None:
        """Forget what was worked out, so that the next goal costs as much as a first."""
        self.seed, self._solver = seed, BudgetedSolver(self.budget, seed)
        self._unrolled: dict[object, Unrolling | None] = {}
        self._abstract: dict[int, list[Unrolling] | None] = {}

    @property
    def spent(self) -> int:
        """The work on the last goal."""
        return self.budget - self._solver.left

    @property
    def assumed(self) -> str:
        """The assumption as it was typed."""
        return self.assumption.origin.extent.file.text.strip() if self.assumption else ""

    @cached_property
    def code(self) -> ModelCode:
        return ModelCode(self.program)

    @cached_property
    def callers(self) -> Callers:
        return Callers(self.code, self.assumption)

    def allows(self, test: Test) -> bool:
        """Whether each of the test's calls satisfies the assumption."""
        if not self.assumption:
            return True
        found = interpret(self.program, test, self.assumption, only_assumption=True)
        return found.allowed is True and found.assumed == len(test.calls)

    # The three kinds of goal

    def reach(
        self,
        wanted: Callable[[Sequence[Event]], Truth],
        confirm: Confirm,
        passes: int = 1,
        is_hopeful: Callable[[Sequence[Event]], Truth] = lambda _: True,
    ) -> Conclusion:
        """A test that has these events and no fault, or a proof that no caller's run has.

        A run that the model cuts short hides nothing, unless it `is_hopeful` as far as it goes, or
        it may go on to leave state for a later call.
        """

        def ask(bound: int, callers: Callers | None) -> Query | None:
            runs = self._unroll(bound, callers)
            if runs and runs.kept and not callers:
                runs = self._unroll(bound, None, calls=bound)
            if not runs:
                return None
            found = runs.outcomes
            is_met = all_of(found.allowed, wanted(found.events))
            is_cut = all_of(found.is_cut, self.callers.keeps_state or is_hopeful(found.events))
            hidden = all_of(found.allowed, any_of(is_cut, wanted(runs.in_other_orders(passes))))
            promising = all_of(is_met, hidden)
            return Query([runs], all_of(is_met, found.has_behaviour), hidden, promising)

        def induction() -> Truth:
            if passes not in self._abstract:
                self._abstract[passes] = self._abstracted([self.code], Abstraction(passes, passes))
            if not (abstract := self._abstract[passes]):
                return True
            found, reordered = abstract[0].outcomes, abstract[0].in_other_orders(passes)
            is_met = any_of(wanted(found.events), wanted(reordered))
            return all_of(found.allowed, any_of(is_met, found.is_cut))

        conclusion = self._decide(ask, induction, confirm)
        if conclusion == _PROVED and self._may_crash_after(wanted):
            return _PROVED._replace(reason=f"each run that meets it crashes: {_PROVED.reason}")
        return conclusion

    def distinguish(self, variant: Variant, confirm: Confirm) -> Conclusion:
        """A test on which a variant behaves otherwise, or a proof that there is none."""
        code = ModelCode(variant)

        def ask(bound: int, callers: Callers | None) -> Query | None:
            original, mutant = self._unroll(bound, callers), unrolled(code, bound, callers=callers)
            if original and mutant and (original.kept or mutant.kept) and not callers:
                original = self._unroll(bound, None, calls=bound)
                mutant = unrolled(code, bound, calls=bound)
            if not (original and mutant):
                return None
            ours, theirs = original.outcomes, mutant.outcomes
            allowed = all_of(ours.allowed, theirs.allowed)
            only_theirs = all_of(allowed, ours.has_behaviour, theirs.is_cut)
            hidden = any_of(all_of(allowed, ours.is_cut), only_theirs)
            wanted = all_of(allowed, equivalence.differs(original, mutant))
            return Query([original, mutant], wanted, hidden, only_theirs)

        def induction() -> Truth:
            if not (both := self._abstracted([self.code, code], Abstraction(0, 1))):
                return True
            ours, theirs = (runs.outcomes for runs in both)
            may_part = any_of(equivalence.out_of_step(*both), ours.is_cut, theirs.is_cut)
            return all_of(ours.allowed, theirs.allowed, may_part)

        conclusion = self._decide(ask, induction, confirm)
        if conclusion.status == "infeasible" and self.callers.may_prepare(code, variant.function):
            return Conclusion("unknown", reason=_PREPARES)
        if conclusion.reason.startswith(BEYOND_TESTS) and self.may_prove:
            return conclusion._replace(status="untestable")
        return conclusion

    def refute(
        self, broken: Callable[[Runs], Truth], confirm: Confirm, watch: Watch, calls: int = 1
    ) -> Conclusion:
        """A run of up to so many calls, ending in any way or in none, that breaks a formula."""

        def ask(bound: int, callers: Callers | None) -> Query | None:
            options = {"calls": calls, "assumption": self.assumption, "watch": watch}
            if not (runs := unrolled(self.code, bound, callers=callers, **options)):
                return None
            found = runs.outcomes
            is_broken = all_of(found.allowed, broken(Runs(found.events, found.loops)))
            hidden = all_of(found.allowed, found.is_cut)
            wanted = all_of(is_broken, negation(found.is_cut))
            return Query([runs], wanted, hidden, all_of(is_broken, hidden))

        return self._decide(ask, None, confirm)

    # Deciding a goal

    def _decide(self, ask: Ask, induction: Induction | None, confirm: Confirm) -> Conclusion:
        conclusion = self._deepen(ask, induction, confirm)
        if conclusion.status == "infeasible" and not self.may_prove:
            return Conclusion("unknown", reason="no input was found that satisfies the assumption")
        return conclusion

    def _deepen(self, ask: Ask, induction: Induction | None, confirm: Confirm) -> Conclusion:
        """At each bound: look for a test, then for a proof, then for a test just past a cut."""
        solver, reason = self._solver, _TOO_LARGE
        solver.next_goal(self.budget)
        for bound in BOUNDS:
            query = ask(bound, None) if solver.left > 0 else None
            if not query:
                break
            solver.left -= _WORK_COST * query.runs[-1].work
            left = solver.left
            test, status = solver.find_test(query.runs, query.wanted, confirm, TRIES)
            if test:
                return Conclusion("covered", test)
            hidden = solver.solve(query.hidden)
            # If a call leaves state for the next, only induction can give a proof: try it first.
            has_state = induction is not None and any(runs.kept for runs in query.runs)
            tries_induction = induction if bound == BOUNDS[0] else None
            if tries_induction and has_state and solver.is_impossible(tries_induction()):
                return _INDUCED
            obstacle = None
            if status == hidden.status == "unsat":
                solver.left = left  # as a rule the same questions follow, so pay for them once
                obstacle = self._obstacle_for_callers(ask, bound, any_calls=induction is not None)
                if not obstacle:
                    return _PROVED
                if any(runs.kept for runs in query.runs) and BEYOND_TESTS in obstacle.reason:
                    obstacle = obstacle._replace(reason=_MORE_CALLS.format(bound))
            if tries_induction and not has_state and solver.is_impossible(tries_induction()):
                return _INDUCED
            if test := solver.find_test(query.runs, query.promising, confirm)[0]:
                return Conclusion("covered", test)
            obstacle = obstacle or self._obstacle(query, hidden, bound)
            reason = {"sat": _UNCONFIRMED, "unknown": SPENT}.get(status, obstacle.reason)
            if status == "unknown":
                break
            if not (obstacle.may_deepen or has_state):
                if test := solver.find_test(query.runs, query.hidden, confirm)[0]:
                    return Conclusion("covered", test)
                break
        return Conclusion("unknown", reason=reason)

    def _obstacle_for_callers(self, ask: Ask, bound: int, *, any_calls: bool) -> Obstacle | None:
        """No test meets the goal. That is a proof, unless some other caller might meet it.

        With `any_calls` the proof must hold however often the entry is called.
        """
        if self.code.obstacle:  # then the runs of tests are not to be trusted either
            return Obstacle(f"the model does not cover {self.code.obstacle}")
        if not (query := ask(bound, self.callers)):
            return Obstacle(_TOO_LARGE)
        if any_calls and any(runs.kept for runs in query.runs):
            return Obstacle(_MORE_CALLS.format(bound))
        hidden = self._solver.solve(query.hidden)
        if hidden.status != "unsat":
            reason, may_deepen = self._obstacle(query, hidden, bound)
            return Obstacle(f"{BEYOND_TESTS}, but for other callers {reason}", may_deepen)
        status = self._solver.solve(query.wanted).status
        if status != "sat":
            spent = Obstacle(f"{BEYOND_TESTS}, but for other callers {SPENT}")
            return None if status == "unsat" else spent
        parts = terms.parts(query.wanted)
        names = [term.operands[0] for term in parts if term.operator in ("input", "function")]
        means = [text for word, text in _LIBERTIES.items() if any(word in name for name in names)]
        how = f", with {' or '.join(means)}" if means else ""
        return Obstacle(f"{BEYOND_TESTS}, but a caller might{how}")

    def _obstacle(self, query: Query, hidden: Solution, bound: int) -> Obstacle:
        """Name the cut that hides the answer. `hidden` is the solution of `query.hidden`."""
        if hidden.status == "unsat":
            return Obstacle(_MORE_CALLS.format(bound))
        cuts = [cut for runs in query.runs for cut in runs.outcomes.cuts]
        value_of = solutions.evaluator(hidden.inputs)
        met = next((cut for cut in cuts if value_of(cut.guard)), None)
        if hidden.status != "sat" or not met:
            reason = "C leaves open the order of two calls" if hidden.status == "sat" else SPENT
            return Obstacle(reason, any(cut.is_bound for cut in cuts))
        at_bound = all_of(query.hidden, any_of(*(cut.guard for cut in cuts if cut.is_bound)))
        may_deepen = met.is_bound or not self._solver.is_impossible(at_bound)
        return Obstacle(met.reason.replace("the bound", f"the bound of {bound}"), may_deepen)

    def _may_crash_after(self, wanted: Callable[[Sequence[Event]], Truth]) -> bool:
        runs = self._unroll(BOUNDS[0], None)
        if not runs or not runs.outcomes.crashes:
            return False
        found = runs.outcomes
        crashing = all_of(found.allowed, wanted(found.events), any_of(*found.crashes))
        return self._solver.solve(crashing).status == "sat"

    # The assumption

    def _is_satisfied(self) -> bool:
        """Whether an input is known that satisfies the assumption. It is an error if none can."""

        def ask(bound: int, _: Callers | None) -> Query | None:
            if not (runs := self._unroll(bound, None)):
                return None
            found = runs.outcomes
            hidden = all_of(found.allowed, found.is_cut)
            return Query([runs], all_of(found.allowed, negation(found.is_cut)), hidden, hidden)

        def induction() -> Truth:
            abstract = self._abstracted([self.code], Abstraction(0, 1))
            return abstract[0].outcomes.allowed if abstract else True

        first = self._unroll(BOUNDS[0], None)
        if first and self._solver.is_impossible(first.outcomes.allowed):
            return self._is_satisfied_by_a_caller()
        conclusion = self._deepen(ask, induction, self.allows)
        if conclusion.status == "infeasible":
            raise LabError(UNSATISFIABLE)
        return conclusion.test is not None

    def _is_satisfied_by_a_caller(self) -> bool:
        """No test satisfies the assumption, but it may speak of a global that a caller sets."""
        if not (runs := self._unroll(BOUNDS[0], self.callers)):
            return False
        found = runs.outcomes
        if self._solver.is_impossible(found.allowed):
            raise LabError(UNSATISFIABLE)
        return self._solver.solve(all_of(found.allowed, negation(found.is_cut))).status == "sat"

    # The original's runs

    def _unroll(self, bound: int, callers: Callers | None, calls: int = 1) -> Unrolling | None:
        key = bound, calls, callers
        if key not in self._unrolled:
            self._unrolled[key] = unrolled(
                self.code, bound, calls=calls, assumption=self.assumption, callers=callers
            )
        return self._unrolled[key]

    def _abstracted(
        self, codes: list[ModelCode], abstraction: Abstraction
    ) -> list[Unrolling] | None:
        abstraction.ranges = self._ranges
        return abstracted(codes, abstraction, self.assumption, self.callers)

    @cached_property
    def _ranges(self) -> Ranges:
        if not self.callers.keeps_state:
            return {}
        runs = abstracted([self.code], Abstraction(0, 1), None, self.callers)
        return steady_ranges(runs[0]) if runs else {}
