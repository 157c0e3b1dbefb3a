"""Shrink a test of many calls. It has many places to simplify, so changes are made in bulk."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress, islice
from random import Random
from typing import NamedTuple

from testlab.generation.search.guessing import simpler_arguments
from testlab.programs.program import Program
from testlab.suites.suite import Call, Test
from testlab.suites.values import Value

Fits = Callable[[list[Test]], Iterator[bool]]  # whether each could stand in for the test
_ROUNDS, _MOST_CHANGES = 8, 150


class _Change(NamedTuple):
    """New values for some arguments of one call, or None to leave that call out."""

    at: int
    values: dict[str, Value] | None


def shrink_sequence(program: Program, test: Test, fits: Fits, generator: Random) -> Test:
    """Leave out calls, and then simplify the arguments of those that are left."""
    test = _with_fewer_calls(test, fits)
    for round in range(_ROUNDS):
        # Most arguments do not matter, so the first round offers each only its simplest value.
        changes = (
            _Change(at, values)
            for at, call in enumerate(test.calls)
            for name in call.arguments
            for values in simpler_arguments(program, call, name, generator)[: None if round else 1]
        )
        better = _improved(test, list(islice(changes, _MOST_CHANGES)), fits)
        if better is test and round:
            break
        test = better
    return _with_fewer_calls(test, fits)


def _with_fewer_calls(test: Test, fits: Fits) -> Test:
    while len(test.calls) > 1:
        last_first = range(len(test.calls))[::-1][:_MOST_CHANGES]
        if (better := _improved(test, [_Change(at, None) for at in last_first], fits)) is test:
            break
        test = better
    return test


def _improved(test: Test, changes: list[_Change], fits: Fits) -> Test:
    """Try each change alone. Then make as many of the harmless ones as go together."""
    harmless: dict[object, _Change] = {}
    for change in compress(changes, fits([_changed(test, [each]) for each in changes])):
        harmless.setdefault((change.at, *(change.values or ())), change)
    if not harmless:
        return test
    first, *waiting = harmless.values()
    made = [first]
    while waiting:
        counts = range(len(waiting), 0, -1)
        trials = [_changed(test, made + waiting[:count]) for count in counts]
        count = next(compress(counts, fits(trials)), 0)
        made, waiting = made + waiting[:count], waiting[count + 1 :]
    return _changed(test, made)


def _changed(test: Test, changes: Sequence[_Change]) -> Test:
    calls = dict(enumerate(test.calls))
    for at, values in changes:
        if values is None:
            del calls[at]
        else:
            calls[at] = Call({**calls[at].arguments, **values})
    return Test("", tuple(calls.values()))
