"""Read the last values that a run reports, and compare them with those that a test expects."""

import struct
from collections.abc import Iterator, Mapping, Sequence

from testlab.c.source import decode
from testlab.running.endings import Ending
from testlab.running.records import RunRecord
from testlab.running.wire import ERRORS, Unpacker
from testlab.suites.interface import TEXT
from testlab.suites.suite import Test
from testlab.suites.unset import UNSET, agrees
from testlab.suites.values import Value
from testlab.suites.variables import Variable
from testlab.support.errors import UnsupportedError

Calls = list[dict[str, Value]]
_PART = struct.Struct("3i")


def ended(tests: Sequence[Test], records: list[RunRecord]) -> list[RunRecord]:
    """The original's runs with guards, of tests on which it ends normally without them."""
    for test, record in zip(tests, records, strict=True):
        if not (record.is_normal or record.is_abort):
            reason = record.ending.reason
            if record.ending is Ending.OUT_OF_OUTPUT:
                reason = "passed the limit of 128 MB of values"
            raise UnsupportedError(
                f"With its variables watched, the program {reason} on test {test.name}. "
                "Shorten that test, or leave it out."
            )
    return records


def missed_check(
    test: Test, calls: Calls, variables: Mapping[str, Variable], tolerance: float
) -> tuple[str, Value, Value, str] | None:
    """The first check that fails: its variable, the two values, and words for the call."""
    for number, (call, found) in enumerate(zip(test.calls, calls, strict=False), 1):
        for name, expected in call.checks.items():
            if not agrees(expected, found[name], variables[name].type, tolerance):
                return name, expected, found[name], f" in call {number}" * (len(test.calls) > 1)
    return None


def last_values(record: RunRecord, test: Test, variables: Sequence[Variable]) -> Calls:
    """For each call, every variable's value. A crash leaves only the calls before it."""
    unset: dict[str, Value] = {each.name: UNSET for each in variables}
    calls = [unset | found for found in _Reader(record).read(test, variables)]
    if record.is_normal or record.is_abort:
        calls += [unset] * (len(test.calls) - len(calls))
    return calls


class _Reader(Unpacker):
    def __init__(self, record: RunRecord) -> None:
        super().__init__(record.values, record.reals)
        self._output = record.output

    def read(self, test: Test, variables: Sequence[Variable]) -> Iterator[dict[str, Value]]:
        printed = 0
        for call in test.calls:
            if self._position >= len(self._values):
                return
            _, start, printed = self._long(), printed, self._long()
            found: dict[str, Value] = {}
            while self._position < len(self._values):
                number, size, reals = _PART.unpack_from(self._values, self._position)
                if number >= 0:
                    break
                if size < 0:  # the run ended while this was written
                    return
                self._position += _PART.size
                each = variables[-1 - number]
                if reals < 0:
                    found[each.name] = decode(self._output[start:printed])
                elif size == 0 and each.type == TEXT:  # standard error, which is left out if empty
                    found[each.name] = ""
                elif each.type == TEXT and self._take(ERRORS):
                    found[each.name] = decode(self._bytes(self._long()))
                elif each.symbol is None and each.root in call.arguments:
                    found[each.name] = self._argument(each.type, call.arguments[each.root])
                else:
                    found[each.name] = self._read(each.type)
            yield found
