"""Stop a mutant that uses the result of a function which has given none.

A missing result is the pattern of unset memory. As an integer that would pass for true, and no test
could see it. As a pointer it is stopped when it is followed.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from testlab.c import tree
from testlab.c.effects import used_callees
from testlab.c.types import Integer
from testlab.running.native.instrumenter.accesses import stored_call
from testlab.running.native.instrumenter.homes import Homes


class UsedResults:
    """Calls are known by their callees, which a mutant's copy of a call shares."""

    def __init__(self, homes: Homes) -> None:
        self._homes = homes
        self._checkable: set[tree.Expression] = set()
        self._stored: set[tree.Expression] = set()
        self._used: frozenset[tree.Expression] = frozenset()

    def enter(self, function: tree.FunctionDefinition) -> None:
        self._checkable, self._stored, self._used = set(), set(), used_callees(function)
        for node in function.walk():
            if isinstance(node, tree.Call):
                if isinstance(node.type, Integer) and not self._homes.calls_library(node):
                    self._checkable.add(node.callee)
            elif call := stored_call(node):
                self._stored.add(call.callee)

    @contextmanager
    def inside(self, alternative: tree.Expression) -> Iterator[None]:
        """A mutant may use a result that the original drops, as in `n && !log(n);`."""
        outer = self._used
        self._used |= used_callees(alternative)
        yield
        self._used = outer

    def call(self, node: tree.Call, text: str) -> str:
        return text if node.callee in self._stored else self._checked(node, text)

    def stored(self, value: tree.Expression, assignment: str) -> str:
        """Check `a[i] = f()` as a whole, so that the compiler keeps its order of the two sides."""
        if isinstance(value, tree.Call) and value.callee in self._stored:
            return self._checked(value, assignment)
        return assignment

    def _checked(self, node: tree.Call, text: str) -> str:
        if node.callee not in self._checkable:
            return text
        return f"TESTLAB_RESULT({node.callee in self._used:d}, {text})"
