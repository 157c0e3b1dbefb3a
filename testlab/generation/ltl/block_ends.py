"""Where a run leaves a block, so that the last values of its variables need one more state.

A state shows the variables before a node runs. So what the last node of a block does would be seen
in no state, if the block's variables were out of scope at the next.
"""

from collections.abc import Collection, Iterator

from testlab.c import tree
from testlab.c.effects import has_effects, is_effect
from testlab.c.naming import symbols_in, written
from testlab.c.tree import Expression, Symbol
from testlab.flow.defuse import accesses
from testlab.flow.graph import FlowGraph, FlowNode
from testlab.flow.lifetimes import addressed, declared_on_edges
from testlab.programs.conditions import position


class BlockEnds:
    """Those of one function."""

    def __init__(self, graph: FlowGraph) -> None:
        self.graph = graph
        self._accesses = accesses(graph)
        self._addressed = set(addressed(graph.function))
        declarators = (node for node in graph.function.walk() if isinstance(node, tree.Declarator))
        self._values = {d.symbol: d.value for d in declarators if d.symbol.kind == "variable"}

    def steps(self) -> Iterator[tuple[FlowNode, FlowNode]]:
        """Each node with a next one at which some variable has gone out of scope."""
        for node in self.graph.nodes[1:-1]:
            following = dict.fromkeys(self.graph.successors(node))
            if node.syntax and any(isinstance(part, tree.Call) for part in node.syntax.walk()):
                following[self.graph.exit] = None  # the call may lead to `exit()`
            yield from ((node, target) for target in following if self.ended(node, target))

    def ended(self, node: FlowNode, target: FlowNode) -> set[Symbol]:
        """The variables that are in scope after a node, and not at the next."""
        function = self.graph.function
        before, after = position(function, node, is_after=True), position(function, target)
        return {
            symbol
            for symbol in self._values
            if symbol.start <= before <= symbol.end and not symbol.start <= after <= symbol.end
        }

    def may_change(self, node: FlowNode, condition: Expression) -> bool:
        """Whether a condition may have another value after a node than before it."""
        named = set(symbols_in(condition))
        if not named.isdisjoint(self._accesses[node].defines):
            return True
        if isinstance(node.syntax, tree.Return) and any(symbol.is_result for symbol in named):
            return True  # it sets `result`
        is_shared = any(map(self._is_shared, named))
        return is_shared and node.syntax is not None and has_effects(node.syntax)

    def _is_shared(self, symbol: Symbol) -> bool:
        """Whether code that does not name it can change what it gives."""
        is_private = symbol.is_automatic and symbol.type.is_arithmetic
        return symbol.kind != "enumerator" and (not is_private or symbol in self._addressed)

    def may_hide(self, inner: Symbol, outer: Symbol) -> bool:
        """Whether the outer of two namesakes may get a value that no state in the block shows."""
        return not (inner.is_automatic and self._values[inner]) or outer in self._addressed

    def renewed(self) -> Iterator[tuple[FlowNode, Symbol]]:
        """Each node with each variable that a loop declares afresh before the next state."""
        for (node, _), declarators in declared_on_edges(self.graph).items():
            place = position(self.graph.function, node, is_after=True)
            yield from (
                (node, d.symbol) for d in declarators if d.symbol.start <= place <= d.symbol.end
            )

    def changed_before(self, functions: Collection[str]) -> Iterator[tuple[FlowNode, Symbol]]:
        """Each node that calls one of these, with each variable that it may change first."""
        for node in self.graph.nodes[1:-1]:
            whole = (
                node.syntax.expression if isinstance(node.syntax, tree.Evaluate) else node.syntax
            )
            parts = list(whole.walk()) if whole else []
            if any(isinstance(p, tree.Name) and p.symbol.name in functions for p in parts):
                early = (written(part) for part in parts[1:] if is_effect(part))
                yield from ((node, symbol) for symbol in early if symbol)
