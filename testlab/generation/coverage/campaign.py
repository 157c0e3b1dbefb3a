"""Look for tests that meet some requirements: by guesses, the solver, and then evolution."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import islice
from random import Random

from testlab.generation.coverage.archive import Archive, Credits
from testlab.generation.coverage.patterns import Pattern
from testlab.generation.coverage.requirements import Option, Requirement
from testlab.generation.search import finish
from testlab.generation.search.guessing import inputs_of, nearby, random_tests, size
from testlab.generation.search.sequences import shrink_sequence
from testlab.model.checker import BUDGET, SPENT
from testlab.model.events import Conclusion
from testlab.running.records import FULL, Limits
from testlab.suites.suite import Test
from testlab.support.system import progress

# Budgets. All are counts, so that the same seed gives the same suite.
_SHORT, _SHORT_BATCH = Limits(steps=2_000, output=1 << 20), 150
_LONG, _LONG_BATCH = Limits(steps=500_000, output=1 << 20), 15
_SOLVED = Limits(steps=10_000_000)  # for a test from the solver
_ROUNDS, _MARKS = 30, 1_500_000  # in one search
_GENERATIONS = 500  # for all goals together
_WHOLE_BUDGETS = 2  # of the solver that may run out, before goals get an eighth of one
_IN_VAIN = 4 * BUDGET  # or so much work on goals that stay unknown for any reason
MAX_UNKNOWN = 40  # answers, after which the solver is asked no more


class Campaign:
    def __init__(self, pool: Archive, requirements: Sequence[Requirement], seed: int) -> None:
        self.pool, self.program, self.requirements = pool, pool.program, requirements
        self.random = Random(seed)
        self.answers: dict[Pattern, Conclusion] = {}  # for patterns that no test was found for
        self._limits, self._batch = _SHORT, _SHORT_BATCH
        self._tried: set[str] = set()
        self._wasted = 0

    def run(self) -> list[Test]:
        """New tests that, with the given ones, meet every requirement that could be met."""
        if self._is_open():
            self._search(patience=3)
            self._solve()
        if self._is_open():
            self._search(patience=10)
            self._evolve()
        self._retry(self.pool.slow, _LONG, _LONG_BATCH)
        self._retry(self.pool.starved, self._limits, self._batch)
        self._retry([*self.pool.aborting.values()], self._limits, self._batch)
        if not self.pool.seen:
            self._retry(self.pool.slow, FULL, 2)
        return self._reduced()

    def _is_open(self) -> bool:
        """Whether some requirement is neither met nor proved infeasible."""
        unmet = (each for each in self.requirements if not each.met_by(self.pool.seen))
        return any(map(self._options, unmet))

    def _options(self, requirement: Requirement) -> list[Option]:
        return [each for each in requirement.options if not any(map(self._is_infeasible, each))]

    def _is_infeasible(self, pattern: Pattern) -> bool:
        return pattern in self.answers and self.answers[pattern].status == "infeasible"

    # Running guesses

    def _search(self, patience: int) -> None:
        """Stop after some rounds that find nothing new."""
        pool, idle, last_mark = self.pool, 0, self.pool.marks_read + _MARKS
        for round in range(_ROUNDS):
            known = len(pool.promising)
            guesses = nearby(self.program, pool.promising, self.random, self._batch * 2 // 3)
            self._try(guesses + random_tests(self.program, self.random, self._batch - len(guesses)))
            if not pool.smallest and pool.slow and self._limits is _SHORT:  # every run is long
                self._limits, self._batch = _LONG, _LONG_BATCH
                self._tried.clear()
            idle = 0 if len(pool.promising) > known else idle + 1
            # One more round than is needed gives a choice, and so a smaller suite.
            if idle == patience or pool.marks_read > last_mark or (round and not self._is_open()):
                break

    def _try(self, guesses: list[Test]) -> None:
        tests = [each for each in guesses if inputs_of(each) not in self._tried]
        self._tried.update(map(inputs_of, tests))
        self.pool.offer(tests, self._limits)

    def _retry(self, tests: list[Test], limits: Limits, count: int) -> None:
        """Give the smallest of some tests that were set aside another chance."""
        if tests and self._is_open():
            allowed = filter(self.pool.model.allows, sorted(tests, key=size))
            self.pool.offer(list(islice(allowed, count)), limits, is_last_resort=True)

    # Asking the solver

    def _solve(self) -> None:
        seen = self.pool.seen
        with progress("Solving", len(self.requirements), "goals") as advance:
            for requirement in self.requirements:
                for option in sorted(self._options(requirement), key=lambda o: len(set(o) - seen)):
                    if requirement.met_by(seen) or all(map(self._reach, option)):
                        break
                advance(1)

    def _reach(self, pattern: Pattern) -> bool:
        seen = self.pool.seen
        if pattern in seen or pattern in self.answers:
            return pattern in seen

        def confirm(test: Test) -> bool:
            self.pool.offer([test], _SOLVED, is_last_resort=True)
            return pattern in seen

        unknown = [each for each in self.answers.values() if each.status == "unknown"]
        spent = sum(each.reason == SPENT for each in unknown)
        if spent >= _WHOLE_BUDGETS or self._wasted >= _IN_VAIN:
            self.pool.model.budget = BUDGET // 8
        if len(unknown) >= MAX_UNKNOWN:
            reason = f"not tried after {MAX_UNKNOWN} unknown goals, such as: {unknown[0].reason}"
            answer = Conclusion("unknown", reason=reason)
        else:
            answer = self.pool.model.reach(
                pattern.occurs, confirm, pattern.passes, pattern.may_yet_occur
            )
            self._wasted += self.pool.model.spent * (answer.status == "unknown")
        if pattern not in seen:
            self.answers[pattern] = answer
        elif answer.test and self._is_open():
            self._try(nearby(self.program, [answer.test], self.random, self._batch // 3))
        return pattern in seen

    # Falling back on the genetic algorithm

    def _evolve(self) -> None:
        from testlab.generation.search.whole_tests import evolve  # it loads NumPy

        pool, spent = self.pool, 0
        for requirement in self.requirements if self._limits is _SHORT else ():
            for pattern in next(iter(self._options(requirement)), ()):
                is_open = pattern not in pool.seen and not requirement.met_by(pool.seen)
                if is_open and spent < _GENERATIONS:
                    start, seed = pool.promising, self.random.getrandbits(32)
                    tests, cost = evolve(self.program, pattern, start, pool.model.allows, seed)
                    pool.offer(tests, _LONG)
                    spent += cost

    # Finishing

    def _reduced(self) -> list[Test]:
        tests, credits = list(self.pool.smallest.values()), list(self.pool.smallest)
        needed = self._needed(credits)
        chosen = finish.fewest(tests, [each & needed for each in credits])
        tests, credits = [tests[n] for n in chosen], [credits[n] for n in chosen]
        for n in range(len(tests)):
            duty = needed.difference(*credits[:n], *credits[n + 1 :])
            tests[n], credits[n] = self._shrunk(tests[n], credits[n], duty)
        return sorted(self._without_spares(tests, credits), key=size)

    def _shrunk(self, test: Test, credits: Credits, duty: set[Pattern]) -> tuple[Test, Credits]:
        """A simpler test that still holds some patterns, with all that it holds."""
        found = [(test, credits)]

        def first_fit(_: int, candidates: list[Test]) -> Test | None:
            if not (fit := self.pool.first_with(duty, candidates[: self._batch], self._limits)):
                return None
            found.append(fit)
            return fit[0]

        if len(test.calls) > 1:
            fits = partial(self.pool.hold, duty, self._limits)
            first_fit(0, [shrink_sequence(self.program, test, fits, self.random)])
        else:
            finish.shrink(self.program, [test], first_fit, self.random)
        return found[-1]

    def _needed(self, credits: Sequence[Credits]) -> set[Pattern]:
        """One option of each requirement. Given a choice, reuse patterns, or take common ones."""
        needed, earners = set(self.pool.given), Counter(p for each in credits for p in each)

        def cost(option: Option) -> tuple[int, int]:
            return len(set(option) - needed), -min(earners[each] for each in option)

        choices = filter(None, (each.met_by(self.pool.seen) for each in self.requirements))
        for options in sorted(choices, key=len):
            needed.update(min(options, key=cost))
        return needed - self.pool.given

    def _without_spares(self, tests: list[Test], credits: list[Credits]) -> list[Test]:
        """A test is spare if the others meet all that it helps to meet, perhaps in another way."""
        earners = Counter(p for each in (self.pool.given, *credits) for p in each)
        met, kept = [each for each in self.requirements if each.met_by(earners)], []
        for test, earned in sorted(zip(tests, credits, strict=True), key=lambda p: -size(p[0])):
            rest = earners - Counter(earned)
            if all(each.met_by(rest) for each in met):
                earners = rest
            else:
                kept.append(test)
        return kept
