"""Stop a mutant that uses the result of a function which has given none.

A missing result is the pattern of unset memory. As an integer that would pass for true, and no test
could see it. As a pointer it is stopped when it is followed.
"""

from testlab.c import tree
from testlab.c.effects import used_callees
from testlab.c.types import Integer, Type
from testlab.running.native.instrumenter.accesses import receives_result


def checked_callees(function: tree.FunctionDefinition) -> frozenset[tree.Expression]:
    """In `a[i] = f()` a check would change which side the compiler works out first."""
    assignments = (node for node in function.walk() if isinstance(node, tree.Binary))
    stored = (node.right for node in assignments if receives_result(node))
    return used_callees(function) - {call.callee for call in stored if isinstance(call, tree.Call)}


def checked_result(call: str, type: Type) -> str:
    if isinstance(type, Integer) and type.bits <= 64:
        return f"TESTLAB_RESULT({type}, {call})"
    return call
