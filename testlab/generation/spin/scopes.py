"""The declarations that a run passes between two nodes. Those that set nothing are not nodes."""

from collections.abc import Iterator

from testlab.c import tree
from testlab.c.tree import Declarator
from testlab.flow.graph import Edge, FlowGraph, FlowNode, control_flow
from testlab.flow.lifetimes import declared_on_edges, locals_in
from testlab.flow.paths import reachable
from testlab.generation.spin.memory import refusal


def _in_scope(symbol: tree.Symbol, node: FlowNode) -> bool:
    return bool(node.syntax and symbol.start <= node.syntax.origin.first <= symbol.end)


def unset_on_edges(graph: FlowGraph) -> dict[tuple[FlowNode, str], list[Declarator]]:
    """For each node and outcome, the locals that get the pattern on the way to the next node."""
    found = declared_on_edges(graph)
    # A local whose declaration a jump skips has the pattern too, the first time.
    skipped = _skipped(control_flow(graph.function, declarations=True))
    found.setdefault((graph.entry, ""), []).extend(skipped)
    return found


def _passed(graph: FlowGraph) -> Iterator[tuple[Declarator, Edge]]:
    """Each local with each edge that jumps into its scope."""
    for local in locals_in(graph.function.body):
        for edge in graph.edges:
            symbol = local.symbol
            enters = _in_scope(symbol, edge.target) and not _in_scope(symbol, edge.source)
            if enters and local not in locals_in(edge.source.syntax):
                yield local, edge


def _skipped(graph: FlowGraph) -> list[Declarator]:
    passed = list(_passed(graph))
    for local, (source, target, _) in passed:
        is_inner = local.symbol.end < graph.function.body.origin.last
        if is_inner and source in reachable(graph.edges, [target]):  # its memory may be reused
            raise refusal(f"a jump in a loop past the declaration of {local.symbol.name}", local)
    return list(dict.fromkeys(local for local, _ in passed))


def may_be_unset(graph: FlowGraph) -> set[tree.Symbol]:
    """The locals that have no initialiser, or one that a jump may pass."""
    bare = {local.symbol for local in locals_in(graph.function.body) if not local.value}
    passed = _passed(control_flow(graph.function, declarations=True))
    return bare | {local.symbol for local, _ in passed}


def returns_value(syntax: tree.Node | None) -> bool:
    return isinstance(syntax, tree.Return) and syntax.value is not None


def may_miss_return(graph: FlowGraph) -> bool:
    last = (edge.source.syntax for edge in graph.edges if edge.target is graph.exit)
    return not all(map(returns_value, last))
