"""From a goal to a test or a proof: the stages that coverage, killing and LTL all go through.

1. State the goals. Each kind of goal has its own subclass of `Hunt`.
2. Search. Small inputs and their neighbours meet most goals: `Guess`, or `learning.Learn`.
3. Solve for the rest, or prove that no test exists: `Solve`.
4. Evolve tests for what is still open. Only coverage does: `campaign.Evolve`.
5. Confirm. A test counts only after a run of the compiled program: `Hunt.offer`, `Hunt.confirm`.
6. Finish. Drop needless tests, and tidy and shrink the others: `finish`.

A stage is any function that takes a hunt. To add one, write that function, and put it in the list
that is given to `pursue`. It may `offer` tests to the hunt, or store proofs in its `conclusions`.
Every budget is a count and not a time, so that the same seed gives the same tests.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from random import Random
from typing import Any, Generic, NamedTuple, TypeVar

from testlab.generation.search.corpus import Corpus
from testlab.generation.search.finish import fewest
from testlab.generation.search.oddities import tidied
from testlab.generation.search.random_numbers import Daring
from testlab.generation.search.random_tests import TestMaker, inputs_of, nearby, random_tests, size
from testlab.generation.search.shrinking import shrink
from testlab.generation.search.trials import SHORT, completed, oddities
from testlab.model.checker import SPENT, Confirm, Model
from testlab.model.events import Conclusion
from testlab.suites.calls import Test
from testlab.support.system import progress

_FEWER = 10  # a batch of long runs is so many times smaller
_TIDY_GUESSES = 60  # for a sensible test in place of an odd one

GoalT = TypeVar("GoalT", bound=Hashable)
HuntT = TypeVar("HuntT", bound="Hunt[Any]")


def pursue(hunt: HuntT, stages: Iterable[Callable[[HuntT], None]]) -> None:
    """Go through the stages, cheapest first, until each goal has a test or a proof."""
    for stage in stages:
        if hunt.is_open():
            stage(hunt)


class ConfirmedTest(NamedTuple, Generic[GoalT]):
    """A test, with the goals that it met on the compiled program."""

    test: Test
    goals: frozenset[GoalT]


class Hunt(ABC, Generic[GoalT]):
    """A search for tests that meet some goals. The stages know the goals only through this."""

    noun = "goals"  # for the progress bar

    def __init__(self, model: Model, seed: int) -> None:
        self.model, self.program, self.random = model, model.program, Random(seed)
        self.conclusions: dict[GoalT, Conclusion] = {}  # the latest word on each goal
        # What `Learn` has found out. It lasts from one such stage to the next.
        self.corpus, self.odd_corpus = Corpus(), Corpus()
        self.tried: set[str] = set()  # the inputs of its guesses
        self.slow: list[Test] = []  # the guesses that ran out of steps
        self.trial_limits = SHORT

    # The goals

    @abstractmethod
    def open_goals(self) -> Iterator[GoalT]:
        """Those with neither a test nor a proof. A goal that is settled meanwhile is left out."""

    def is_open(self) -> bool:
        return next(self.open_goals(), None) is not None

    @abstractmethod
    def is_met(self, goal: GoalT) -> bool: ...

    def is_infeasible(self, goal: GoalT) -> bool:
        return goal in self.conclusions and self.conclusions[goal].status == "infeasible"

    # Guessing and solving

    def parents(self) -> Sequence[Test]:
        """The tests whose neighbours are worth trying."""
        return ()

    def affordable(self, count: int) -> int:
        """How many guesses to run in place of `count`. It is fewer if the runs are long."""
        return count if self.trial_limits is SHORT else count // _FEWER

    def work(self) -> int:
        """What its runs have cost so far, if it counts that."""
        return 0

    @abstractmethod
    def ask(self, goal: GoalT, confirm: Confirm) -> Conclusion:
        """Put one goal to the solver."""

    # Confirming

    @abstractmethod
    def offer(self, guesses: list[Test]) -> bool:
        """Run guesses, keep the useful ones, and say whether any did something new."""

    def offer_odd(self, guesses: list[Test]) -> bool:
        """As `offer`, for guesses that may serve only where no other test does."""
        return self.offer(guesses)

    @abstractmethod
    def confirm(self, goal: GoalT, test: Test) -> bool:
        """Whether a test from the solver really meets the goal."""

    @abstractmethod
    def accept(self, test: Test, neighbours: list[Test]) -> None:
        """Take a confirmed test from the solver, and offer the guesses that lie near it."""

    # Making sense

    def oddities(self, tests: Sequence[Test]) -> list[str]:
        """For each test, a label for what is odd about it, or "" if it makes sense."""
        return oddities(self.program, tests)

    def sensible_near(self, test: Test, count: int) -> list[Test]:
        """Tests that make sense: the tidied forms of this one, and up to `count` neighbours."""
        maker = TestMaker(self.program, self.random)
        tidy = tidied(maker, test)
        guesses = tidy + nearby(self.program, tidy, self.random, count)
        trials = completed(self.program, maker, guesses, self.trial_limits)
        return [trial.test for trial in trials if trial.record.has_ended and not trial.oddity]

    # Finishing

    @abstractmethod
    def found(self) -> list[ConfirmedTest[GoalT]]:
        """The tests to choose from."""

    def needed(self, found: Sequence[ConfirmedTest[GoalT]]) -> Collection[GoalT]:
        """The goals that the chosen tests must meet."""
        return {goal for _, goals in found for goal in goals}

    @abstractmethod
    def stand_in(
        self, duty: frozenset[GoalT], old: ConfirmedTest[GoalT], candidates: list[Test]
    ) -> ConfirmedTest[GoalT] | None:
        """The first candidate that meets all the goals in `duty`, and so can replace a test."""

    def tidied(self, old: ConfirmedTest[GoalT], duty: frozenset[GoalT]) -> ConfirmedTest[GoalT]:
        """A test that makes sense and does the same duty, if one lies near this one."""
        tests = self.sensible_near(old.test, _TIDY_GUESSES)
        return (self.stand_in(duty, old, tests) if tests else None) or old

    def is_tidy(self, test: Test) -> bool:
        forms = tidied(TestMaker(self.program, self.random), test)
        return inputs_of(forms[0]) == inputs_of(test)

    def shrunk(self, old: ConfirmedTest[GoalT], duty: frozenset[GoalT]) -> ConfirmedTest[GoalT]:
        """A simpler test that still does its duty, and is odd in no new way."""
        (oddity,) = self.oddities([old.test])

        def stand_in(best: ConfirmedTest[GoalT], tests: list[Test]) -> ConfirmedTest[GoalT] | None:
            labels = zip(tests, self.oddities(tests), strict=True)
            alike = [test for test, label in labels if label in ("", oddity)]
            return self.stand_in(duty, best, alike) if alike else None

        return shrink(self.program, old, attrgetter("test"), stand_in, self.random)

    def without_spares(self, chosen: list[ConfirmedTest[GoalT]]) -> list[Test]:
        """A shrunk test may meet more goals than before, and so make another one needless."""
        return [test for test, _ in chosen]


@dataclass(frozen=True)
class Guess:
    """Offer one batch of random tests."""

    count: int
    style: Daring = Daring.USUAL

    def __call__(self, hunt: Hunt[Any]) -> None:
        hunt.offer(random_tests(hunt.program, hunt.random, self.count, self.style))


@dataclass(frozen=True)
class Solve:
    """Ask the solver about each open goal, and try the neighbours of each test that it finds."""

    effort: int  # for one goal, in the solver's units
    neighbours: int = 0
    # A goal gets an eighth of the effort once it has run out on so many goals, or once so much
    # of it has gone into goals that stayed unknown.
    most_spent: float = math.inf
    most_wasted: float = math.inf
    # After so many unknown goals, the rest get the excuse. It may quote the `first` one's reason.
    most_unknown: int | None = None
    excuse: str = ""

    def __call__(self, hunt: Hunt[GoalT]) -> None:
        asked: set[GoalT] = set()
        reasons: list[str] = []  # of the goals that stayed unknown
        wasted, usual_effort = 0, hunt.model.budget
        with progress("Solving", len(set(hunt.open_goals())), hunt.noun) as advance:
            for goal in hunt.open_goals():
                if goal in asked:
                    continue
                asked.add(goal)
                if len(reasons) == self.most_unknown:
                    excuse = self.excuse.format(count=len(reasons), first="".join(reasons[:1]))
                    hunt.conclusions[goal] = Conclusion("unknown", reason=excuse)
                    continue
                is_hard = reasons.count(SPENT) >= self.most_spent or wasted >= self.most_wasted
                hunt.model.budget = self.effort // 8 if is_hard else self.effort
                self._solve(hunt, goal)
                if not (hunt.is_met(goal) or hunt.is_infeasible(goal)):
                    reasons.append(hunt.conclusions[goal].reason)
                    wasted += hunt.model.spent
                advance(1)
        hunt.model.budget = usual_effort

    def _solve(self, hunt: Hunt[GoalT], goal: GoalT) -> None:
        conclusion = hunt.conclusions[goal] = hunt.ask(goal, partial(hunt.confirm, goal))
        if test := conclusion.test:
            count = hunt.affordable(self.neighbours)
            hunt.accept(test, hunt.sensible_near(test, count) if count else [])


def finish(hunt: Hunt[GoalT], *, largest_first: bool = False) -> list[Test]:
    """Few and simple tests that meet all that the hunt's tests meet, smallest first.

    A test's duty is what no other chosen test does. It is shrunk as far as that duty allows.
    """
    found = hunt.found()
    needed = frozenset(hunt.needed(found))
    tests = [test for test, _ in found]
    labels = hunt.oddities(tests)
    credits = only_if_needed([goals for _, goals in found], labels)
    positions = fewest(tests, [goals & needed for goals in credits])
    if largest_first:
        positions.sort(key=lambda position: -size(tests[position]))
    chosen = {position: ConfirmedTest(tests[position], credits[position]) for position in positions}
    for position in positions:
        others = (other.goals for at, other in chosen.items() if at != position)
        old, duty = chosen[position], needed.difference(*others)
        if duty and (labels[position] or not hunt.is_tidy(old.test)):
            old = hunt.tidied(old, duty)
        test, goals = hunt.shrunk(old, duty)
        if labels[position]:  # an odd test takes over no other test's work
            goals &= credits[position]
        chosen[position] = ConfirmedTest(test, goals)
    return sorted(hunt.without_spares(list(chosen.values())), key=size)


def only_if_needed(
    credits: Sequence[frozenset[GoalT]], labels: Sequence[str]
) -> list[frozenset[GoalT]]:
    """The credits of some tests, where an odd test keeps only those that no sensible test has."""
    pairs = list(zip(credits, labels, strict=True))
    sensible = {goal for goals, label in pairs if not label for goal in goals}
    return [goals - sensible if label else goals for goals, label in pairs]
