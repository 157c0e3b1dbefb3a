"""Where the life of a local variable ends, and where a jump passes over its declaration."""

from typing import NamedTuple

from testlab.c import tree
from testlab.c.tree import Node, Symbol
from testlab.flow.graph import Edge, FlowGraph

Scope = tuple[Symbol, ...]


class ScopeChange(NamedTuple):
    ended: Scope  # only those that a pointer may point to
    skipped: Scope


def scope_changes(graph: FlowGraph) -> dict[Edge, ScopeChange]:
    """For a graph that has a node for each declaration. The end of the function is left out."""
    before: dict[Node | None, Scope] = {None: ()}
    after: dict[Node | None, Scope] = {None: ()}

    def walk(node: Node, scope: Scope) -> None:
        before[node] = after[node] = scope
        if isinstance(node, tree.Declaration):
            after[node] += tuple(d.symbol for d in node.declarators if d.symbol.is_automatic)
        elif not isinstance(node, tree.Expression):
            for child in node.children():
                walk(child, scope)
                scope = after[child]

    walk(graph.function.body, ())
    addressed, changes = _addressed(graph.function), {}
    for edge in graph.edges:
        old = after[edge.source.syntax]
        new = old if edge.target is graph.exit else before[edge.target.syntax]
        ended = (s for s in old if s not in new and (s in addressed or not s.type.is_scalar))
        changes[edge] = ScopeChange(tuple(ended), tuple(s for s in new if s not in old))
    return changes


def _addressed(function: Node) -> set[Symbol]:
    unary = (node for node in function.walk() if isinstance(node, tree.Unary))
    operands = (node.operand for node in unary if node.operator == "&")
    return {operand.symbol for operand in operands if isinstance(operand, tree.Name)}
