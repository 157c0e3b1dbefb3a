"""Find the C tests that have no way to fail: not in their own text, a helper or a fixture."""

import re
from collections.abc import Iterator
from itertools import chain

from testlab.c.naming import symbols_in
from testlab.c.tree import FunctionDefinition
from testlab.programs.parts import parts
from testlab.programs.program import Program
from testlab.suites import failing
from testlab.suites.assertions import Assertions
from testlab.suites.finding import Found, FoundTest, is_named_as_test
from testlab.suites.suite import Suite

_EXPECTS_ENDING = re.compile("raise_signal|exit_test")  # as Check registers such a test


def tests_without_checks(program: Program, suite: Suite) -> tuple[str, ...]:
    if not suite.c_tests:
        return ()
    names: set[str] = set()
    for part in parts(program, suite):
        found = part.program.found_tests
        checking = Assertions(found).checking
        idle = {test.name for test in found.tests if _is_idle(found, test, checking)}
        if not checking:  # a `main` that is the only test
            idle.add("main")
        names |= {test.name for test in part.suite.c_tests if idle >= set(test.functions)}
    return tuple(name for name in suite.names if name in names)


def _is_idle(found: Found, test: FoundTest, checking: set[FunctionDefinition]) -> bool:
    code = found.code
    for site in (site for site in found.sites if test.name in found.owners.get(site, ())):
        is_check = code.uses_module(site) and failing.is_check(site)
        if is_check or _EXPECTS_ENDING.search(site.origin.extent.text):
            return False
    # One macro may write all of a framework's functions into the file, as greatest's does.
    fixtures = (
        one for one in _fixtures(found, test) if one.body.origin.extent != one.origin.extent
    )
    starts = chain([test.function], fixtures)
    return all(checking.isdisjoint(code.with_helpers(function)) for function in starts)


def _fixtures(found: Found, test: FoundTest) -> Iterator[FunctionDefinition]:
    """What may run with a test, apart from code that only runs tests and reports on them."""
    code, tests = found.code, [other.function for other in found.tests]
    for mention in (mention for runner in found.runners for mention in code.mentions(runner)):
        function = mention.function
        is_ours = all(test.name in found.owners.get(node, [test.name]) for node in mention.path)
        if is_ours and function not in tests and function not in found.runners:
            whole = code.with_helpers(function)
            has_assert = any("assert" in s.name.lower() for f in whole for s in symbols_in(f))
            if not mention.is_call or has_assert or any(map(code.uses_module, whole)):
                yield function
    # A framework calls `tearDown` by its name, and the module a mock.
    mentioned = {mention.function for caller in code.functions for mention in code.mentions(caller)}
    for function in set(code.functions) - mentioned - {found.main}:
        if function.symbol.storage == "extern" and not is_named_as_test(function.name):
            yield function
