"""Put questions to the solver, within the budget of one goal."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from testlab.c.types import Real
from testlab.model import solutions, terms
from testlab.model.blurring import blurred, circuit_cost
from testlab.model.terms import Solution, Term, Truth, all_of, any_of, negation
from testlab.model.unrolling import Unrolling
from testlab.suites.calls import Test

# One question may take the goal's budget divided by its share.
_EXACT_SHARE, _ROUGH_SHARE = 2, 8
_MAX_REMEMBERED = 200


class BudgetedSolver:
    """Goals share answers, but each pays for them, so that none depends on what came before."""

    def __init__(self, budget: int, seed: int) -> None:
        self.budget = self.left = budget
        self._seed = seed
        self._remembered: dict[object, Solution] = {}

    def next_goal(self, budget: int) -> None:
        self.budget = self.left = budget

    def solve(self, formula: Truth) -> Solution:
        """The exact answer. A blurred formula is tried first, since it is cheaper to refute."""
        if isinstance(formula, Term) and self.left > 0:
            rough = blurred(formula)
            if rough is not formula:
                solution = self._ask(rough, _ROUGH_SHARE)
                if solution.status == "unsat":
                    return solution
                return self._ask(formula, _EXACT_SHARE, is_begun=True)
        return self._ask(formula, _EXACT_SHARE)

    def is_impossible(self, formula: Truth) -> bool:
        return self.solve(formula).status == "unsat"

    def find_test(
        self,
        runs: Sequence[Unrolling],
        formula: Truth,
        confirm: Callable[[Test], bool],
        tries: int = 1,
    ) -> tuple[Test | None, str]:
        """A confirmed test, or else what the solver says of the exact formula."""
        original, status = runs[0].outcomes, "unknown"
        mishap = any_of(*original.aborts, *original.lapses.values())
        for attempt in range(tries):
            for solution in self._solutions(formula, mishap):
                test = solution.status == "sat" and solutions.as_test(runs, solution.inputs)
                if test and confirm(test):
                    return test, "sat"
            if attempt == 0:
                status = solution.status
            if solution.status != "sat" or not solution.inputs:
                break
            is_another = any_of(*(_is_not(term, value) for term, value in solution.inputs.items()))
            formula = all_of(formula, is_another)
        return None, status

    def _solutions(self, formula: Truth, mishap: Truth) -> Iterator[Solution]:
        """Small, readable inputs without a mishap first. The last answer is the exact one."""
        if not isinstance(formula, Term):
            yield Solution("sat" if formula else "unsat", {})
            return
        pleasant = all_of(formula, solutions.readable(formula))
        is_calm = all_of(pleasant, negation(mishap))
        has_reals = any(isinstance(term.type, Real) for term in terms.parts(formula))
        search = partial(self._ask, share=_ROUGH_SHARE, as_reals=has_reals)
        yield search(is_calm, bits=6)
        if has_reals:
            yield search(formula, bits=32)
        exact = self.solve(formula)
        if exact.status != "unsat":
            yield search(is_calm, bits=16)
            if mishap is not False:
                yield search(all_of(formula, negation(mishap)))
                yield search(pleasant, bits=16)
        yield exact

    def _ask(
        self, formula: Truth, share: int, *, is_begun: bool = False, **options: Any
    ) -> Solution:
        """A question that `is_begun` is finished even if the budget has run out meanwhile."""
        from testlab.model import solver  # Z3 takes a while to load

        budget = self.budget // share
        if isinstance(formula, Term) and self.left <= 0 and not is_begun:
            return Solution("unknown", {})
        if not options.get("as_reals") and circuit_cost(formula) > budget:
            return Solution("unknown", {})
        key = formula, budget, frozenset(options.items())
        if key not in self._remembered:
            if len(self._remembered) > _MAX_REMEMBERED:
                self._remembered.clear()
            self._remembered[key] = solver.solve(formula, budget, seed=self._seed, **options)
        self.left -= self._remembered[key].cost
        return self._remembered[key]


def _is_not(term: Term, value: Any) -> Truth:
    if term.type:
        return terms.compare("!=", term.type, term, value)
    return negation(term) if value else term
