"""Last values for people to read: in a table, as a suite's checks, or beside a mutant's."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from testlab.programs.arguments import rows_for
from testlab.programs.original import watch_twice
from testlab.programs.program import Program
from testlab.running.last_values import Calls, last_values
from testlab.suites.calls import Test
from testlab.suites.suite import Suite
from testlab.suites.unset import agrees
from testlab.suites.values import Value
from testlab.suites.variables import Variable
from testlab.support.errors import LabError
from testlab.support.system import batched

if TYPE_CHECKING:
    import pandas


class Difference(NamedTuple):
    """A variable whose last value in a call is not the original's."""

    call: int
    variable: str
    original: Value
    mutant: Value


def watch(program: Program, tests: Any = None) -> "pandas.DataFrame":
    """Each variable's last value in each call, or "<unset>". A crash ends a test's rows.

    >>> import testlab
    >>> watch(testlab.load("gcd"), [(12, 18)])["gcd.return"].tolist()
    [6]
    """
    import pandas

    if not isinstance(program, Program):
        raise LabError(f"Give a program, such as testlab.load gives, not {reprlib.repr(program)}.")
    suite, variables = rows_for(program, tests), list(program.variables.watched.values())
    records = program.guarded.record(suite) if suite else []
    rows = {
        (test.name, number): values
        for test, record in zip(suite, records, strict=True)
        for number, values in enumerate(last_values(record, test, variables), 1)
    }
    names = [variable.name for variable in variables if variable.kind != "idle"]
    index = pandas.MultiIndex.from_tuples(list(rows), names=["test", "call"])
    return pandas.DataFrame(list(rows.values()), index, names, dtype=object)


def recorded(program: Program, suite: Suite, variables: Mapping[str, Sequence[str]]) -> Suite:
    """Each test with checks of its variables. What a person has written stays."""
    tests = []
    for batch in batched(list(suite), 1):
        for test, (calls, _) in zip(batch, watch_twice(program, batch), strict=True):
            names = variables.get(test.name, ())
            checked = (
                replace(call, checks={name: values[name] for name in names} | call.checks)
                for call, values in zip(test.calls, calls, strict=True)
            )
            tests.append(Test(test.name, tuple(checked)))
    return program.suite(tests)


def differences(
    ours: Calls, theirs: Calls, variables: Mapping[str, Variable], tolerance: float
) -> list[Difference]:
    return [
        Difference(number, name, old[name], new[name])
        for number, (old, new) in enumerate(zip(ours, theirs, strict=False), 1)
        for name, variable in variables.items()
        if not agrees(old[name], new[name], variable.type, tolerance)
    ]
