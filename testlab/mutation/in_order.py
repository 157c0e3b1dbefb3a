"""Tests that pass alone may yet kill more in order, since each leaves state to the next.

So a file with shared state is also run whole, as its author runs it. That run is no column, since
each test starts from fresh state. It serves to name the mutants that only the order kills.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from testlab.mutation.table import has_kill
from testlab.programs.c_tests.mains import ACUTEST_TABLE
from testlab.programs.original import Original, with_passing
from testlab.running.native.probes.choosing import rechosen
from testlab.suites.c_tests import IN_ORDER, CTest
from testlab.suites.calls import EntryCall
from testlab.suites.suite import Suite, of_c_tests
from testlab.support.errors import LabWarning, warn
from testlab.support.wording import first_few


def with_whole_files(originals: Sequence[Original], suite: Suite) -> tuple[list[Original], Suite]:
    """The parts and their suite, with a last test for each file that should be run whole."""
    extended = list(originals)
    for position, original in enumerate(originals):
        if _may_kill_more(original):
            tests = original.suite.c_tests
            prefix = f"{tests[0].file.name.rpartition('/')[2]}:" if len(originals) > 1 else ""
            whole = _whole(prefix + IN_ORDER, tests)
            longer = of_c_tests(suite.interface, [*suite, whole], suite.reader)
            if passed := with_passing(original, longer[-1]):
                extended[position], suite = passed, longer
    return extended, suite


def without_whole_files(rows: dict[str, str], tried: Suite, given: int) -> dict[str, str]:
    """The rows with just the `given` first cells. What only a later one kills gets a warning."""
    live = {id: row for id, row in rows.items() if not has_kill(row[:given])}
    for position, test in enumerate(tried.c_tests[given:], given):
        if ids := [id for id, row in live.items() if has_kill(row[position])]:
            message = (
                f"No test of {test.file.name} kills {', '.join(first_few(ids, 5))} by itself, but "
                "the tests do when they run in order, through state that one leaves to the next. "
                "Write one test that builds that state and checks it."
            )
            warn(LabWarning(message))
    return {id: row[:given] for id, row in rows.items()}


def _may_kill_more(original: Original) -> bool:
    """Whether the part has a column for each test of its file, and the tests may share state."""
    tests, found = original.suite.c_tests, original.program.found_tests
    if len(tests) < 2 or any(len(test.functions) > 1 for test in tests):
        return False
    wanted = len(found.tests) + bool(found.own_checks)
    ignored = tests[0].file.ignored.keys() & {"main", *(test.name for test in found.tests)}
    if len(tests) + len(original.failures) + len(ignored) < wanted:
        return False
    if found.code.public(ACUTEST_TABLE):  # it gives each test a process of its own
        return False
    takes_state = any(test.function.parameters for test in found.tests)
    return takes_state or bool(found.own_checks) or found.code.has_state


def _whole(name: str, tests: Sequence[CTest]) -> CTest:
    functions = tuple(function for test in tests for function in test.functions)
    arguments: dict[str, Any] = {}
    for test in tests:
        for key, value in test.arguments.items():  # each test has the data files that it reads
            arguments[key] = arguments.get(key, {}) | value if isinstance(value, dict) else value
    arguments["args"] = [rechosen(arguments["args"][0], functions)]
    return replace(tests[0], name=name, calls=(EntryCall(arguments),), functions=functions)
