"""The tests that have been run so far: the smallest for each set of patterns that any held."""

from collections import Counter
from collections.abc import Iterator, Sequence

from testlab.generation.coverage.measure import (
    Meter,
    are_steady,
    packed_records,
    path_of,
)
from testlab.generation.coverage.patterns import Pattern
from testlab.generation.search.random_tests import size
from testlab.model.checker import Model
from testlab.running.records import Input, Limits, RunRecord
from testlab.suites.calls import Test

Credits = frozenset[Pattern]


class Archive:
    def __init__(self, model: Model, meter: Meter) -> None:
        self.program, self.model, self.meter = meter.program, model, meter
        self.given: set[Pattern] = set()  # held by the user's tests
        self.seen: set[Pattern] = set()
        self.smallest: dict[Credits, Test] = {}
        self.promising: list[Test] = []  # each was the first to do something
        self.after_abort: set[Pattern] = set()  # seen only in runs that go on to abort
        self.marks_read = 0
        self._features: set[tuple[int, int]] = set()

    def start_from(self, tests: Sequence[Test], credits: Sequence[Credits]) -> None:
        for test, earned in zip(tests, credits, strict=True):
            if not earned <= self.given:
                self.promising.append(test)
                self.given |= earned
        self.seen |= self.given

    def offer(self, tests: Sequence[Test], limits: Limits, *, is_last_resort: bool = False) -> None:
        """Run tests. Keep each that does something new, or the same as a larger one.

        A test of last resort may be odd, so it is kept only for a pattern that no test has held.
        """
        kept: dict[Credits, Test] = {}
        inputs: dict[int, Input] = {}
        for test, (input, record) in self._run(sorted(tests, key=size), limits):
            inputs[id(test)] = input
            if is_last_resort:
                if record.has_ended and self.meter.read(record) - self.seen:
                    self._consider(test, record, kept)
            elif record.is_normal:
                self._consider(test, record, kept)
        if not kept:
            return
        steady = are_steady(self.program, [inputs[id(test)] for test in kept.values()])
        for (credits, test), is_steady in zip(kept.items(), steady, strict=True):
            if is_steady:
                self.smallest[credits] = test
                self.seen |= credits

    def _earned(self, record: RunRecord) -> Credits:
        """A run that aborts earns only what no normal run has."""
        credits = self.meter.read(record)
        return credits - (self.seen - self.after_abort) if record.is_abort else credits

    def _consider(self, test: Test, record: RunRecord, kept: dict[Credits, Test]) -> None:
        path, credits = path_of(record), self._earned(record)
        self.marks_read += len(path)
        # As in a fuzzer, passing a mark about twice as often as before is new too.
        features = {(mark, times.bit_length()) for mark, times in Counter(path).items()}
        rival = kept.get(credits) or self.smallest.get(credits)
        is_best = rival is None or size(test) < size(rival)
        is_new = not features <= self._features or not (rival or credits <= self.seen)
        if (is_new or is_best) and self.model.allows(test):
            self._features |= features
            if is_new:
                self.promising.append(test)
            if is_best:
                kept[credits] = test
                if record.is_abort:
                    self.after_abort |= credits

    def first_with(
        self, duty: Credits, tests: Sequence[Test], limits: Limits
    ) -> tuple[Test, Credits] | None:
        """The first of these that is fit for a suite and holds all of some patterns."""
        for test, (input, record) in self._run(tests, limits):
            if self._holds(duty, test, record) and all(are_steady(self.program, [input])):
                return test, self._earned(record)
        return None

    def hold(self, duty: Credits, limits: Limits, tests: Sequence[Test]) -> Iterator[bool]:
        """Whether each holds all of some patterns, on a single run."""
        return (self._holds(duty, test, record) for test, (_, record) in self._run(tests, limits))

    def _holds(self, duty: Credits, test: Test, record: RunRecord) -> bool:
        has_ended = record.is_normal or (record.is_abort and not duty.isdisjoint(self.after_abort))
        is_hopeful = has_ended and self.meter.may_hold(record, duty)
        return is_hopeful and duty <= self.meter.read(record) and self.model.allows(test)

    def _run(
        self, tests: Sequence[Test], limits: Limits
    ) -> Iterator[tuple[Test, tuple[Input, RunRecord]]]:
        return zip(tests, packed_records(self.program, tests, limits), strict=True)
