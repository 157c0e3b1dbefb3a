"""A bounded model checker. It deepens until it has a confirmed test, a proof, or no budget left.

It looks for a test among the runs that a test can make. A proof is about those of every caller.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from testlab.c.tree import Expression
from testlab.c.types import Real
from testlab.model import equivalence, terms, unrolling
from testlab.model.blurring import blurred, circuit_cost
from testlab.model.callers import Callers
from testlab.model.events import UNSATISFIABLE, Conclusion, Event, Runs
from testlab.model.interpreter.code import ModelCode, Variant
from testlab.model.interpreter.interpreter import Watch, interpret
from testlab.model.interpreter.machine import TooLargeError
from testlab.model.terms import Term, Truth, all_of, any_of, negation
from testlab.model.unrolling import Abstraction, Unrolling
from testlab.mutation.mutant import Mutant
from testlab.mutation.variants import variant_of
from testlab.programs.program import Program
from testlab.suites.suite import Test
from testlab.support.errors import LabError

BOUNDS = (2, 4, 8, 16, 32, 64, 128)
BUDGET = 12_000_000  # Z3's own count of its work, for one goal: a few seconds
TRIES = 3  # solutions to try on the compiled program, at each bound
Confirm = Callable[[Test], bool]
_WORK_COST = 100  # of a node in an unrolling, in the solver's units
_EXACT = 2  # one exact question may take half of a goal's budget
SPENT = "the solver's budget ran out"
_TOO_LARGE = "the program is too large for the model"
_PROVED = Conclusion("infeasible", reason="proved for all inputs")
_INDUCED = Conclusion("infeasible", reason="proved by induction over loops and calls")
_UNKNOWNS = ("input", "function")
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
    "library's ": "another C library",
    "argv[0]": "another name for the program",
}


class Question(NamedTuple):
    """What to ask of the runs at one bound."""

    runs: Sequence[Unrolling]
    wanted: Truth  # on inputs that the model follows to the end
    open: Truth  # where a cut hides the answer
    promising: Truth  # the part of that which is worth a real run


Ask = Callable[[int, Callers | None], Question | None]


class Model:
    def __init__(
        self, program: Program, assumption: Expression | None = None, seed: int = 0
    ) -> None:
        self.program, self.assumption, self.seed = program, assumption, seed
        self._unrolled: dict[object, Unrolling | None] = {}
        self._abstract: dict[int, Unrolling | None] = {}
        self._answers: dict[object, Any] = {}
        self.budget = self._left = BUDGET
        self._may_prove = not assumption or self._is_satisfied()

    @property
    def spent(self) -> int:
        """The work on the last goal."""
        return self.budget - self._left

    def restart(self, seed: int) -> None:
        """Forget what was worked out, so that the next goal costs as much as a first."""
        self.seed, self._unrolled, self._abstract, self._answers = seed, {}, {}, {}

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

    def _is_satisfied(self) -> bool:
        """Whether an input is known that satisfies the assumption. It is an error if none can."""

        def ask(bound: int, _: Callers | None) -> Question | None:
            if not (run := self._unroll(bound, 1, None)):
                return None
            hidden = all_of(run.allowed, run.is_cut)
            return Question([run], all_of(run.allowed, negation(run.is_cut)), hidden, hidden)

        def never() -> Truth:
            (run,) = self._abstracted([self.code], Abstraction(0, 1))
            return not run or run.allowed

        first = self._unroll(BOUNDS[0], 1, None)
        if first and self._solve(first.allowed).status == "unsat":
            return self._is_satisfied_by_a_caller()
        if (answer := self._deepen(ask, never, self.allows)).status == "infeasible":
            raise LabError(UNSATISFIABLE)
        return answer.test is not None

    def _is_satisfied_by_a_caller(self) -> bool:
        """No test satisfies the assumption, but it may speak of a global that a caller sets."""
        if not (run := self._unroll(BOUNDS[0], 1, self.callers)):
            return False
        if self._solve(run.allowed).status == "unsat":
            raise LabError(UNSATISFIABLE)
        return bool(self._solve(all_of(run.allowed, negation(run.is_cut))).status == "sat")

    def allows(self, test: Test) -> bool:
        if not self.assumption:
            return True
        run = interpret(self.program, test, self.assumption, only_assumption=True)
        return run.allowed is True and run.assumed == len(test.calls)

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

        def ask(bound: int, callers: Callers | None) -> Question | None:
            run = self._unroll(bound, 1, callers)
            if run and run.kept and not callers:
                run = self._unroll(bound, bound, None)
            if not run:
                return None
            is_met = all_of(run.allowed, wanted(run.events))
            is_cut = all_of(run.is_cut, self.callers.keeps_state or is_hopeful(run.events))
            hidden = all_of(run.allowed, any_of(is_cut, wanted(run.in_other_orders(passes))))
            return Question(
                [run], all_of(is_met, run.has_behaviour), hidden, all_of(is_met, hidden)
            )

        def never() -> Truth:
            if passes not in self._abstract:
                self._abstract[passes] = self._abstracted([self.code], Abstraction(passes, passes))[
                    0
                ]
            run = self._abstract[passes]
            if not run:
                return True
            is_met = any_of(wanted(run.events), wanted(run.in_other_orders(passes)))
            return all_of(run.allowed, any_of(is_met, run.is_cut))

        answer = self._decide(ask, never, confirm)
        if answer == _PROVED and (run := self._unroll(BOUNDS[0], 1, None)) and run.crashes:
            crashing = all_of(run.allowed, wanted(run.events), any_of(*run.crashes))
            if self._solve(crashing).status == "sat":
                return answer._replace(reason=f"each run that meets it crashes: {answer.reason}")
        return answer

    def distinguish(self, variant: Variant | Mutant, confirm: Confirm) -> Conclusion:
        """A test on which a variant behaves otherwise, or a proof that there is none."""
        code = ModelCode(variant_of(variant) if isinstance(variant, Mutant) else variant)

        def ask(bound: int, callers: Callers | None) -> Question | None:
            ours, theirs = self._unroll(bound, 1, callers), _unrolling(code, bound, callers=callers)
            if ours and theirs and (ours.kept or theirs.kept) and not callers:
                ours, theirs = (
                    self._unroll(bound, bound, None),
                    _unrolling(code, bound, calls=bound),
                )
            if not (ours and theirs):
                return None
            allowed = all_of(ours.allowed, theirs.allowed)
            only_theirs = all_of(allowed, ours.has_behaviour, theirs.is_cut)
            hidden = any_of(all_of(allowed, ours.is_cut), only_theirs)
            wanted = all_of(allowed, equivalence.differs(ours, theirs))
            return Question([ours, theirs], wanted, hidden, only_theirs)

        def never() -> Truth:
            ours, theirs = self._abstracted([self.code, code], Abstraction(0, 1))
            if not (ours and theirs):
                return True
            parts = equivalence.out_of_step(ours, theirs)
            return all_of(ours.allowed, theirs.allowed, any_of(parts, ours.is_cut, theirs.is_cut))

        answer = self._decide(ask, never, confirm)
        if answer.status == "infeasible" and self.callers.may_prepare(code, variant.function):
            return Conclusion("unknown", reason=_PREPARES)
        return answer

    def refute(
        self, broken: Callable[[Runs], Truth], confirm: Confirm, watch: Watch, calls: int = 1
    ) -> Conclusion:
        """A run of up to so many calls, ending in any way or in none, that breaks a formula."""

        def ask(bound: int, callers: Callers | None) -> Question | None:
            run = _unrolling(
                self.code,
                bound,
                calls=calls,
                assumption=self.assumption,
                callers=callers,
                watch=watch,
            )
            if not run:
                return None
            is_broken = all_of(run.allowed, broken(Runs(run.events, run.loops)))
            hidden = all_of(run.allowed, run.is_cut)
            wanted = all_of(is_broken, negation(run.is_cut))
            return Question([run], wanted, hidden, all_of(is_broken, hidden))

        return self._decide(ask, None, confirm)

    def _decide(self, ask: Ask, never: Callable[[], Truth] | None, confirm: Confirm) -> Conclusion:
        answer = self._deepen(ask, never, confirm)
        if answer.status == "infeasible" and not self._may_prove:
            return Conclusion("unknown", reason="no input was found that satisfies the assumption")
        return answer

    def _deepen(
        self,
        ask: Ask,
        never: Callable[[], Truth] | None,
        confirm: Confirm,
    ) -> Conclusion:
        """`never` gives a formula on abstract runs that is satisfiable unless there is no test."""
        self._left, reason = self.budget, _TOO_LARGE
        for bound in BOUNDS:
            if self._left <= 0 or not (question := ask(bound, None)):
                break
            self._left -= _WORK_COST * (unrolling.WORK - question.runs[-1].budget)
            left = self._left
            test, status = self._search(question.runs, question.wanted, confirm)
            if test:
                return Conclusion("covered", test)
            hidden = self._solve(question.open)
            has_state = never is not None and any(run.kept for run in question.runs)
            doubt: tuple[str, bool] | None = None
            is_exhausted = status == hidden.status == "unsat"
            is_first = bound == BOUNDS[0]
            if has_state and is_first and self._is_inductive(never):
                return _INDUCED
            if is_exhausted:
                self._left = left  # the same questions again, as a rule, which are paid for once
                if not (doubt := self._doubt(ask, bound, has_induction=never is not None)):
                    return _PROVED
            if not has_state and is_first and self._is_inductive(never):
                return _INDUCED
            if test := self._search(question.runs, question.promising, confirm, tries=1)[0]:
                return Conclusion("covered", test)
            reason, may_deepen = doubt or self._why(question, hidden, bound)
            reason = {"sat": _UNCONFIRMED, "unknown": SPENT}.get(status, reason)
            if status == "unknown":
                break
            if not (may_deepen or has_state):
                # The goal may lie just past the place where the model gives up.
                if test := self._search(question.runs, question.open, confirm, tries=1)[0]:
                    return Conclusion("covered", test)
                break
        return Conclusion("unknown", reason=reason)

    def _is_inductive(self, never: Callable[[], Truth] | None) -> bool:
        return never is not None and self._solve(never()).status == "unsat"

    def _doubt(self, ask: Ask, bound: int, *, has_induction: bool) -> tuple[str, bool] | None:
        """No test meets the goal. As `_why` does, say what keeps that from being a proof."""
        if not (question := ask(bound, self.callers)):
            return _TOO_LARGE, False
        if has_induction and any(run.kept for run in question.runs):
            return f"a test may make more than {bound} calls", False
        if (hidden := self._solve(question.open)).status != "unsat":
            return self._why(question, hidden, bound)
        status = self._solve(question.wanted).status
        if status != "sat":
            return None if status == "unsat" else (SPENT, False)
        names = [t.operands[0] for t in terms.parts(question.wanted) if t.operator in _UNKNOWNS]
        means = [text for word, text in _LIBERTIES.items() if any(word in name for name in names)]
        how = f", with {' or '.join(means)}" if means else ""
        return f"no test can do it, but a caller might{how}", False

    def _why(self, question: Question, hidden: Any, bound: int) -> tuple[str, bool]:
        """What stands in the way of a proof, and whether a larger bound would show more runs."""
        if hidden.status == "unsat":
            return f"a test may make more than {bound} calls", False
        cuts = [cut for run in question.runs for cut in run.cuts]
        value_of = unrolling.evaluator(hidden.inputs)
        met = next((cut for cut in cuts if value_of(cut.guard)), None)
        if hidden.status != "sat" or not met:
            reason = "C leaves open the order of two calls" if hidden.status == "sat" else SPENT
            return reason, any(cut.is_bound for cut in cuts)
        bounds = any_of(*(cut.guard for cut in cuts if cut.is_bound))
        may_deepen = met.is_bound or self._solve(all_of(question.open, bounds)).status != "unsat"
        return met.reason.replace("the bound", f"the bound of {bound}"), may_deepen

    def _search(
        self, runs: Sequence[Unrolling], formula: Truth, confirm: Confirm, tries: int = TRIES
    ) -> tuple[Test | None, str]:
        """A confirmed test, or else what the solver says of the exact formula."""
        status, mishap = "unknown", any_of(*runs[0].aborts, *runs[0].lapses.values())
        for attempt in range(tries):
            said = "unknown"
            for said, inputs in self._solutions(formula, mishap):
                if said == "sat" and (test := unrolling.test_of(runs, inputs)) and confirm(test):
                    return test, said
            status = status if attempt else said
            if said != "sat" or not inputs:
                break
            others = (_is_not(term, value) for term, value in inputs.items())
            formula = all_of(formula, any_of(*others))
        return None, status

    def _solutions(self, formula: Truth, mishap: Truth) -> Iterator[tuple[str, dict[Term, Any]]]:
        """Small, readable inputs without a mishap first. The last answer is the exact one."""
        if not isinstance(formula, Term):
            yield "sat" if formula else "unsat", {}
            return
        pleasant = all_of(formula, unrolling.readable(formula))
        is_calm = all_of(pleasant, negation(mishap))
        has_reals = any(isinstance(each.type, Real) for each in terms.parts(formula))
        search = partial(self._solve, as_reals=has_reals, share=8)
        yield search(is_calm, bits=6)[:2]
        if has_reals:
            yield search(formula, bits=32)[:2]
        exact = self._solve(formula)
        if exact.status != "unsat":
            yield search(is_calm, bits=16)[:2]
            if mishap is not False:
                yield search(all_of(formula, negation(mishap)))[:2]
                yield search(pleasant, bits=16)[:2]
        yield exact[:2]

    def _solve(self, formula: Truth, *, share: int = _EXACT, **options: Any) -> Any:
        """Goals share answers, but each pays for them, so that none depends on what came before."""
        from testlab.model import solver

        budget = self.budget // share
        if isinstance(formula, Term) and self._left <= 0:
            return solver.Solution("unknown", {})
        rough = blurred(formula) if isinstance(formula, Term) and share == _EXACT else formula
        if rough is not formula and (answer := self._solve(rough, share=8)).status == "unsat":
            return answer
        if not options.get("as_reals") and circuit_cost(formula) > budget:
            return solver.Solution("unknown", {})
        if (key := (formula, budget, *options.items())) not in self._answers:
            if len(self._answers) > 200:
                self._answers.clear()
            self._answers[key] = solver.solve(formula, budget, seed=self.seed, **options)
        self._left -= self._answers[key].cost
        return self._answers[key]

    def _unroll(self, bound: int, calls: int, callers: Callers | None) -> Unrolling | None:
        if (key := (bound, calls, callers)) not in self._unrolled:
            self._unrolled[key] = _unrolling(
                self.code, bound, calls=calls, assumption=self.assumption, callers=callers
            )
        return self._unrolled[key]

    def _abstracted(
        self, codes: list[ModelCode], abstraction: Abstraction
    ) -> Sequence[Unrolling | None]:
        with contextlib.suppress(TooLargeError, RecursionError):
            return unrolling.abstracted(codes, abstraction, self.assumption, self.callers)
        return [None] * len(codes)


def _unrolling(code: ModelCode, bound: int, **options: Any) -> Unrolling | None:
    with contextlib.suppress(TooLargeError, RecursionError):
        return Unrolling(code, bound, **options)
    return None


def _is_not(term: Term, value: Any) -> Truth:
    if term.type:
        return terms.compare("!=", term.type, term, value)
    return negation(term) if value else term
