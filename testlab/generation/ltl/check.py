"""Check an LTL formula on every run of a program."""

import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from testlab.flow.lifetimes import changeable
from testlab.generation.ltl.atoms import Atoms
from testlab.generation.ltl.formulas import Formula, parse
from testlab.generation.ltl.replay import FormulaReplayer, Violation
from testlab.generation.ltl.states import states
from testlab.generation.ltl.temporal import truth
from testlab.generation.ltl.verdict import Verdict
from testlab.generation.search.finish import extended, shrink
from testlab.generation.search.guessing import inputs_of, random_tests, size
from testlab.generation.search.hints import hints
from testlab.generation.spin import verifier as spin
from testlab.model.checker import Model
from testlab.model.events import Conclusion, Runs
from testlab.model.interpreter import code
from testlab.model.terms import Truth, negation
from testlab.programs import conditions
from testlab.programs.program import Program
from testlab.running.native.probes.watch import UNSET
from testlab.suites.suite import Test
from testlab.support.errors import LabError, unknown

BACKENDS = ("z3", "spin")
MAX_CALLS = 20
CHEAP_TESTS = 24
# Budgets of loop passes and calls: for a guess, and for a checker's counterexample.
CHEAP_STEPS, MODEST_STEPS = 200, 5_000


def check(
    program: Program,
    formula: str,
    *,
    assume: str | None = None,
    backend: str = "z3",
    calls: int = 1,
    seed: int = 0,
) -> Verdict:
    """Prove a formula for all inputs that satisfy `assume`, or find a test that breaks it.

    A run is up to `calls` successive calls of the entry. `backend` is "z3" or "spin". `assume` is
    by default a subject's own.

    >>> import testlab as tl
    >>> program = tl.from_source("int magnitude(int n) { return n < 0 ? -n : n; }")
    >>> check(program, "F {result >= 0}").test.arguments
    {'n': -2147483648}
    >>> check(program, "F {result >= 0}", assume="n != INT_MIN").verdict
    'holds'
    """
    _check_options(program, backend, calls, seed)
    parsed = parse(formula)
    is_default = assume is None and bool(program.assumption)
    atoms = Atoms(program, parsed)
    checker = _Checker(atoms, program.assumption if is_default else assume, backend, calls, seed)
    answer, runs = checker.answer(), "one call" if calls == 1 else f"up to {calls} calls"
    if answer.status == "infeasible":
        if unseen := atoms.unseen_value():
            return Verdict(program, str(parsed), "unknown", unseen)
        reason = answer.reason
        if is_default:
            reason += f" that satisfy the subject's assumption {program.assumption}"
        elif checker.model.assumption:
            reason += " that satisfy the assumption"
        if program.entry != "main" and (calls > 1 or hints(program).has_state):
            reason += f", in runs of {runs}"
        return Verdict(program, str(parsed), "holds", reason)
    if answer.test is None:
        reason = answer.reason
        if calls > 1 or "globals or statics" in reason:
            reason += f" (tests of {runs} were searched)"
        return Verdict(program, str(parsed), "unknown", reason)
    trace, step, cycle = violation = checker.simplest(answer.test)
    is_normal = trace.result.is_normal
    test = (extended(program, [], [trace.test]) if is_normal else program.suite([trace.test]))[0]
    reason = _explained(checker.atoms, violation)
    trace = replace(trace, test=test)
    return Verdict(program, str(parsed), "violated", reason, test, trace, step, cycle)


def _check_options(program: Program, backend: str, calls: int, seed: int) -> None:
    if not isinstance(program, Program):
        shown = reprlib.repr(program)
        raise LabError(f"check takes a program, such as testlab.load gives, and not {shown}.")
    if backend not in BACKENDS:
        raise LabError(unknown("backend", backend, BACKENDS))
    if not isinstance(seed, int):
        raise LabError(f"The seed must be a whole number, and {reprlib.repr(seed)} is not.")
    if not (isinstance(calls, int) and 1 <= calls <= MAX_CALLS):
        raise LabError(f"calls must be from 1 to {MAX_CALLS}, and {reprlib.repr(calls)} is not.")
    if calls > 1 and program.entry == "main":
        raise LabError("main runs once in a test, so leave calls at 1.")
    if calls > 1 and backend == "spin":
        raise LabError('SPIN checks one call. For a sequence of calls, use backend="z3".')


class _Checker:
    def __init__(
        self, atoms: Atoms, assume: str | None, backend: str, calls: int, seed: int
    ) -> None:
        self.atoms, self.program, self.backend, self.calls = atoms, atoms.program, backend, calls
        self.model = Model(self.program, conditions.assumption(self.program, assume), seed)
        if not self.program.interface.is_main:
            # Any number of calls may come before a run, so it starts from any state.
            labels = self.model.code.labels
            keys = set(map(code.key, changeable(self.program.units)))
            self.model.callers.free |= {labels[key] for key in keys & labels.keys()}
        self.replayer, self.random = FormulaReplayer(atoms), Random(seed)
        self.found: dict[str, Violation] = {}  # by the test's inputs
        self.confirmed: dict[str, bool] = {}

    def answer(self) -> Conclusion:
        """A counterexample that ends normally, if one can be found; else any; else a proof."""
        answer = self._any_counterexample()
        if answer.test and not self._ends_normally(answer.test):
            # A run that ends normally stays at the exit, and no other does.
            only_normal = Formula("->", (parse("F G exit"), self.atoms.formula))
            self.model.budget //= 8  # it is only a preference
            better = self._refute(only_normal).test
            if better and self._ends_normally(better):
                return Conclusion("covered", better)
        return answer

    def _any_counterexample(self) -> Conclusion:
        if self.backend == "spin":  # whoever asks for SPIN wants its answer, if it has one
            answer = self._refute(self.atoms.formula)
            return (answer.status == "unknown" and self._guess()) or answer
        return self._guess() or self._refute(self.atoms.formula)

    def _guess(self) -> Conclusion | None:
        guesses = random_tests(self.program, self.random, CHEAP_TESTS)
        guesses = [Test("", test.calls[: self.calls]) for test in guesses]
        found = None
        for test in self._breaking(sorted(guesses, key=size), CHEAP_STEPS):
            if self._ends_normally(test):
                return Conclusion("covered", test)
            found = found or Conclusion("covered", test)
        return found

    def _refute(self, formula: Formula) -> Conclusion:
        def confirm(test: Test) -> bool:
            if (inputs := inputs_of(test)) not in self.confirmed:
                self.confirmed[inputs] = any(self._breaking([test], MODEST_STEPS))
            return self.confirmed[inputs]

        if self.backend == "spin":
            return spin.refute(self.program, formula, self.model.assumption, confirm)
        atoms = self.atoms if formula is self.atoms.formula else Atoms(self.program, formula)

        def broken(runs: Runs) -> Truth:
            return negation(truth(formula, states(atoms, runs)))

        return self.model.refute(broken, confirm, atoms.watch, self.calls)

    def _breaking(self, tests: Sequence[Test], steps: int) -> Iterator[Test]:
        allowed = [test for test in tests if self.model.allows(test)]
        for violation in self.replayer.violations(allowed, steps):
            self.found[inputs_of(violation.trace.test)] = violation
            yield violation.trace.test

    def _ends_normally(self, test: Test) -> bool:
        return self.found[inputs_of(test)].trace.result.is_normal

    def simplest(self, test: Test) -> Violation:
        """The violation on the smallest inputs that we come across, and that end no worse."""
        result = self.found[inputs_of(test)].trace.result
        steps = CHEAP_STEPS + (result.steps if result.ending != "over budget" else 0)

        def first_fit(_: int, candidates: list[Test]) -> Test | None:
            breaking = self._breaking(candidates[: 2 * CHEAP_TESTS], steps)
            return next((t for t in breaking if self._ends_normally(t) >= result.is_normal), None)

        (test,) = shrink(self.program, [test], first_fit, self.random)
        found = self.found[inputs_of(test)]
        if found.trace.result.ending == "over budget" and not found.cycle:
            any(self._breaking([test], MODEST_STEPS))  # it may only need more than a guess gets
        return self.found[inputs_of(test)]


def _explained(atoms: Atoms, violation: Violation) -> str:
    trace, index, cycle = violation
    ending = "the run ends" if trace.result.is_normal else f"the run {trace.result.reason}"
    if cycle:
        steps = f"steps {cycle[0]} to {cycle[-1]}" if len(cycle) > 1 else f"step {cycle[0]}"
        ending = f"the run repeats {steps} for ever"
    if index is None:
        return f"{ending}, and the formula is never fulfilled"
    step = trace[index]
    reason = f"it fails at step {index}, on line {step.line}: {' '.join(step.text.split())}"
    earlier = (other.node for other in reversed(trace[:index]) if other.depth == step.depth)
    previous = next(earlier, None)
    left = {r.atom for r in atoms.last_readings(step.node, step.depth) if r.source is previous}
    for atom in atoms.conditions:
        if previous and atom in left:
            reason += f"; {atom} reads the values that line {previous.line} left in its block"
            break
        expression = atoms.expression(atom, step.node, step.depth)
        names = [each.name for each in atoms.locals_of(expression)] if expression else []
        if not expression or UNSET in map((step.variables or {}).get, names):
            reason += f"; {atom} is false there, as a variable is out of scope or not yet set"
            break
    return reason + f"; {ending}" * (not trace.result.is_normal)
