"""Whether the order of operands, which C leaves open, can be seen in a run."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import permutations

from testlab.c import tree
from testlab.c.library import EXITS
from testlab.c.naming import callee_name, variable_of, written
from testlab.c.tree import Expression
from testlab.flow.graph import FlowGraph
from testlab.generation.spin.memory import identity, refusal

OPEN_ORDER = "an expression whose order of evaluation C leaves open, and matters. Split it up"


@dataclass
class Effects:
    """Of some code, and of all that it calls. Variables go by their `identity`."""

    mentions: set[object] = field(default_factory=set)
    writes: set[object] = field(default_factory=set)
    calls: bool = False
    is_seen: bool = False  # whether a call has a state in which an atom may be true


class Order:
    """Knows the program's functions, and refuses recursion."""

    def __init__(self, graphs: Iterable[FlowGraph], is_seen: Callable[[FlowGraph], bool]) -> None:
        self._graphs = {identity(graph.function.symbol): graph for graph in graphs}
        self._is_seen = is_seen
        self._functions: dict[FlowGraph, Effects | None] = {}  # None while it is being read

    def callee(self, call: tree.Call) -> FlowGraph | None:
        """The function that is called, if it is the program's own."""
        if not isinstance(call.callee, tree.Name) or call.callee.symbol.kind != "function":
            raise refusal("a call through a pointer", call)
        return self._graphs.get(identity(call.callee.symbol))

    def effects(self, code: tree.Node, *, lasting_only: bool = False) -> Effects:
        found = Effects()
        for node in code.walk():
            named = node.symbol if isinstance(node, tree.Name) else None
            for symbol, group in ((named, found.mentions), (written(node), found.writes)):
                if symbol and not (lasting_only and symbol.is_automatic):
                    group.add(identity(symbol))
            inner = self._of_call(node) if isinstance(node, tree.Call) else None
            if inner:
                found.mentions |= inner.mentions
                found.writes |= inner.writes
                found.calls |= inner.calls
                found.is_seen |= inner.is_seen
        return found

    def _of_call(self, call: tree.Call) -> Effects | None:
        if not (graph := self.callee(call)):
            return Effects(calls=True, is_seen=True) if callee_name(call) in EXITS else None
        if graph not in self._functions:
            self._functions[graph] = None
            found = self.effects(graph.function.body, lasting_only=True)
            found.calls, found.is_seen = True, found.is_seen or self._is_seen(graph)
            self._functions[graph] = found
        if not self._functions[graph]:
            raise refusal(f"recursion, and {graph.function.name} is recursive", call)
        return self._functions[graph]

    def unsequenced(self, operands: Sequence[Expression], whole: tree.Node) -> list[Effects]:
        """The effects of operands that may be evaluated in any order."""
        found = [self.effects(operand) for operand in operands]
        active = [effects for effects in found if effects.writes or effects.calls]
        for a, b in permutations(found, 2) if active else ():
            if a.writes & b.mentions or (a.is_seen and (b.calls or b.writes)):
                raise refusal(OPEN_ORDER, whole)
        return found

    def assignment(self, target: Expression, whole: tree.Binary | tree.Unary) -> None:
        """Refuse `i = i++`, and `n += f()` where `f` sets `n`."""
        value = whole.right if isinstance(whole, tree.Binary) else None
        while whole.operator == "=" and isinstance(value, tree.Binary) and value.operator == "=":
            value = value.right  # `a[0] = a[1] = 0`
        parts = [target, value] if value else [target]
        changed = {
            identity(symbol) for part in parts for symbol in map(written, part.walk()) if symbol
        }
        if whole.operator != "=" and value:
            changed |= self.effects(value).writes
        variable = variable_of(target)
        if variable and identity(variable.symbol) in changed:
            raise refusal(OPEN_ORDER, whole)
