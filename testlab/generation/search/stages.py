"""From a goal to a test or a proof: the stages that coverage, killing and LTL all go through.

1. State the goals. Each kind of goal has its own subclass of `Hunt`.
2. Guess. Small inputs and their neighbours meet most goals: `Guess`.
3. Solve for the rest, or prove that no test exists: `Solve`.
4. Evolve tests for what is still open. Only coverage does: `campaign.Evolve`.
5. Confirm. A test counts only after a run of the compiled program: `Hunt.offer`, `Hunt.confirm`.
6. Finish. Drop needless tests, and shrink the others: `finish`.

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

from testlab.generation.search.finish import fewest
from testlab.generation.search.random_tests import nearby, random_tests, size
from testlab.generation.search.shrinking import shrink
from testlab.model.checker import SPENT, Confirm, Model
from testlab.model.events import Conclusion
from testlab.suites.calls import Test
from testlab.support.system import progress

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
        return count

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

    @abstractmethod
    def confirm(self, goal: GoalT, test: Test) -> bool:
        """Whether a test from the solver really meets the goal."""

    @abstractmethod
    def accept(self, test: Test, neighbours: list[Test]) -> None:
        """Take a confirmed test from the solver, and offer the guesses that lie near it."""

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

    def shrunk(self, old: ConfirmedTest[GoalT], duty: frozenset[GoalT]) -> ConfirmedTest[GoalT]:
        """A simpler test that still does its duty."""
        stand_in = partial(self.stand_in, duty)
        return shrink(self.program, old, attrgetter("test"), stand_in, self.random)

    def without_spares(self, chosen: list[ConfirmedTest[GoalT]]) -> list[Test]:
        """A shrunk test may meet more goals than before, and so make another one needless."""
        return [test for test, _ in chosen]


Source = Callable[[Hunt[Any], int], list[Test]]  # it gives up to so many guesses


def fresh(hunt: Hunt[Any], count: int) -> list[Test]:
    return random_tests(hunt.program, hunt.random, count)


def neighbours(hunt: Hunt[Any], count: int) -> list[Test]:
    return nearby(hunt.program, hunt.parents(), hunt.random, count)


@dataclass(frozen=True)
class Guess:
    """Run batches of cheap tests, for as long as they find something new."""

    batch: dict[Source, int]  # each source in turn fills the batch up to this size
    rounds: int = 1
    least_rounds: int = 1  # even if no goal is left open
    patience: int = 1  # rounds in a row that find nothing new
    most_work: float = math.inf

    def __call__(self, hunt: Hunt[Any]) -> None:
        idle, work_limit = 0, hunt.work() + self.most_work
        for done in range(1, self.rounds + 1):
            guesses: list[Test] = []
            for source, full in self.batch.items():
                guesses += source(hunt, hunt.affordable(full) - len(guesses))
            idle = 0 if hunt.offer(guesses) else idle + 1
            if idle == self.patience or hunt.work() > work_limit:
                break
            if done >= self.least_rounds and not hunt.is_open():
                break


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
            near = []
            if self.neighbours and hunt.is_open():
                near = nearby(hunt.program, [test], hunt.random, hunt.affordable(self.neighbours))
            hunt.accept(test, near)


def finish(hunt: Hunt[GoalT], *, largest_first: bool = False) -> list[Test]:
    """Few and simple tests that meet all that the hunt's tests meet, smallest first.

    A test's duty is what no other chosen test does. It is shrunk as far as that duty allows.
    """
    found = hunt.found()
    needed = frozenset(hunt.needed(found))
    positions = fewest([test for test, _ in found], [goals & needed for _, goals in found])
    chosen = [found[position] for position in positions]
    if largest_first:
        chosen.sort(key=lambda confirmed: -size(confirmed.test))
    for position in range(len(chosen)):
        others = chosen[:position] + chosen[position + 1 :]
        duty = needed.difference(*(other.goals for other in others))
        chosen[position] = hunt.shrunk(chosen[position], duty)
    return sorted(hunt.without_spares(chosen), key=size)
