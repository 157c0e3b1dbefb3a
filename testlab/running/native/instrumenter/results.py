"""Stop a mutant that uses the result of a function which has given none.

A missing result is the pattern of unset memory. As an integer that would pass for true, and no test
could see it. As a pointer it is stopped when it is followed.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from testlab.c import tree
from testlab.c.effects import used_callees
from testlab.c.types import Integer
from testlab.running.native.instrumenter.accesses import receives_result
from testlab.running.native.instrumenter.homes import Homes


class UsedResults:
    def __init__(self, homes: Homes) -> None:
        self._homes = homes
        self._callees: set[tree.Expression] = set()
        self._used: frozenset[tree.Expression] = frozenset()
        self._stored: set[tree.Expression] = set()

    def enter(self, function: tree.FunctionDefinition) -> None:
        self._callees = {node.callee for node in function.walk() if isinstance(node, tree.Call)}
        self._used = used_callees(function)
        assignments = (node for node in function.walk() if isinstance(node, tree.Binary))
        values = (node.right for node in assignments if receives_result(node))
        self._stored = {value.callee for value in values if isinstance(value, tree.Call)}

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
        callee = node.callee
        is_library = isinstance(callee, tree.Name) and self._homes.is_library(callee.symbol)
        if is_library or callee not in self._callees or not isinstance(node.type, Integer):
            return text
        return f"TESTLAB_RESULT({callee in self._used:d}, {text})"
