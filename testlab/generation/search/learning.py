"""A stage that learns from its runs: keep each input that does something new, and vary those.

This is coverage-guided fuzzing, with the program's constants and strings as its dictionary.
"""

from dataclasses import dataclass
from typing import Any

from testlab.generation.search.random_numbers import Daring
from testlab.generation.search.random_tests import TestMaker, inputs_of
from testlab.generation.search.stages import Hunt
from testlab.generation.search.trials import LONG, Tryout, completed, cost, try_out
from testlab.running.endings import OVER_BUDGET
from testlab.running.lapses import unset_reads
from testlab.suites.calls import Test

BATCH = 200  # guesses in a round
_ALSO_OFFERED = 40_000  # steps in a round, of guesses that did nothing new


@dataclass(frozen=True)
class Learn:
    """Only with the style ODD does it offer odd tests. List that after the other styles."""

    rounds: int
    patience: int  # rounds in a row that find nothing new
    most_work: int  # in steps
    style: Daring = Daring.BOLD

    def __call__(self, hunt: Hunt[Any]) -> None:
        maker = TestMaker(hunt.program, hunt.random, self.style)
        offer = hunt.offer_odd if self.style is Daring.ODD else hunt.offer
        if self.style is Daring.ODD and hunt.odd_corpus.tests:
            offer(list(hunt.odd_corpus.tests))
        idle, work, work_before = 0, 0, hunt.work()
        for _ in range(self.rounds):
            limits = hunt.trial_limits
            trials = self._try(hunt, maker, self._guesses(hunt, maker))
            new, others = self._sort_out(hunt, trials)
            has_gained = offer(new + others)
            idle = 0 if new or has_gained or limits is not hunt.trial_limits else idle + 1
            work += sum(cost(hunt.program, trial.record) for trial in trials)
            is_spent = work + hunt.work() - work_before > self.most_work
            if idle == self.patience or is_spent or not hunt.is_open():
                break

    def _guesses(self, hunt: Hunt[Any], maker: TestMaker) -> list[Test]:
        """Some are fresh. The others lie near a test of the corpus, or near one of the hunt's."""
        corpora = [hunt.corpus, hunt.odd_corpus] if self.style is Daring.ODD else [hunt.corpus]
        corpora, parents = [corpus for corpus in corpora if corpus.tests], hunt.parents()
        guesses = []
        for _ in range(hunt.affordable(BATCH)):
            if parents and maker.chance(0.3):
                guess = maker.near(hunt.random.choice(parents))
            elif corpora and maker.chance(0.75):
                guess = maker.near(hunt.random.choice(corpora).pick(hunt.random))
            else:
                guess = maker.test()
            if (inputs := inputs_of(guess)) not in hunt.tried:
                hunt.tried.add(inputs)
                guesses.append(guess)
        return guesses

    def _try(self, hunt: Hunt[Any], maker: TestMaker, guesses: list[Test]) -> list[Tryout]:
        if self.style is Daring.ODD:
            return try_out(hunt.program, guesses, hunt.trial_limits)
        trials = completed(hunt.program, maker, guesses, hunt.trial_limits)
        slow = [t.test for t in trials if t.record.ending in OVER_BUDGET and not t.oddity]
        hunt.slow += slow
        has_none = not (hunt.corpus.tests or any(trial.record.has_ended for trial in trials))
        if slow and has_none and hunt.trial_limits is not LONG:
            hunt.trial_limits = LONG  # every run is long
            hunt.tried.clear()
        return trials

    def _sort_out(self, hunt: Hunt[Any], trials: list[Tryout]) -> tuple[list[Test], list[Test]]:
        """The tests that did something new, and as many of the others as a round can afford."""
        new, others, spent = [], [], 0
        for trial in sorted(trials, key=lambda trial: cost(hunt.program, trial.record)):
            if not trial.record.has_ended or (trial.oddity and unset_reads(trial.record.lapses)):
                continue
            corpus = hunt.odd_corpus if trial.oddity else hunt.corpus
            is_wanted = self.style is Daring.ODD or not trial.oddity
            if corpus.is_new(trial.summary) and hunt.model.allows(trial.test):
                corpus.add(trial.test, trial.summary)
                if is_wanted:
                    new.append(trial.test)
            elif is_wanted:
                others.append(trial)
        hunt.random.shuffle(others)
        affordable = []
        for trial in others:
            work = cost(hunt.program, trial.record)
            if spent + work <= _ALSO_OFFERED:
                spent += work
                affordable.append(trial.test)
        return new, affordable
