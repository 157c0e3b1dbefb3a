"""Read the last values that a run reports, and compare them with those that a test expects."""

import struct
from collections.abc import Iterator, Mapping, Sequence

from testlab.c.source import decode
from testlab.running.endings import Ending
from testlab.running.records import RunRecord
from testlab.running.wire import Unpacker
from testlab.suites.calls import Test
from testlab.suites.interface import TEXT
from testlab.suites.unset import agrees
from testlab.suites.values import UNSET, Value
from testlab.suites.variables import Variable
from testlab.support.errors import UnsupportedError

Calls = list[dict[str, Value]]
_PART = struct.Struct("3i")


def ended(tests: Sequence[Test], records: list[RunRecord]) -> list[RunRecord]:
    """The original's runs with guards, of tests on which it ends normally without them."""
    for test, record in zip(tests, records, strict=True):
        if not record.has_ended:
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
                which = f" in call {number}" if len(test.calls) > 1 else ""
                return name, expected, found[name], which
    return None


def last_values(record: RunRecord, test: Test, variables: Sequence[Variable]) -> Calls:
    """For each call, every variable's value. A crash leaves only the calls before it."""
    unset: dict[str, Value] = {variable.name: UNSET for variable in variables}
    calls = [unset | found for found in _LastValueUnpacker(record).read(test, variables)]
    if record.has_ended:
        calls += [unset] * (len(test.calls) - len(calls))
    return calls


class _LastValueUnpacker(Unpacker):
    def __init__(self, record: RunRecord) -> None:
        super().__init__(record.values, record.reals)
        self._output = record.output

    def read(self, test: Test, variables: Sequence[Variable]) -> Iterator[dict[str, Value]]:
        printed = 0
        for call in test.calls:
            if self._position >= len(self._values):
                return
            self.number()  # whether the call returned
            start, printed = printed, self.number()
            found: dict[str, Value] = {}
            while self._position < len(self._values):
                number, size, reals = _PART.unpack_from(self._values, self._position)
                if number >= 0:
                    break
                if size < 0:  # the run ended while this was written
                    return
                self._position += _PART.size
                variable = variables[-1 - number]
                if reals < 0:  # standard output, which the record holds already
                    found[variable.name] = decode(self._output[start:printed])
                else:
                    found[variable.name] = self._value(variable, size, call.arguments)
            yield found

    def _value(self, variable: Variable, size: int, arguments: dict[str, Value]) -> Value:
        if variable.type == TEXT and size == 0:  # standard error, which is left out if empty
            return ""
        if variable.type == TEXT and (errors := self.errors()) is not None:
            return errors
        if variable.symbol is None and variable.root in arguments:
            return self._argument(variable.type, arguments[variable.root])
        return self._read(variable.type)
