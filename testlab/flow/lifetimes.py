"""Where variables start afresh, and which of them code may change or reach by a pointer."""

from collections.abc import Iterator, Sequence

from testlab.c import tree, types
from testlab.c.naming import written
from testlab.c.tree import Declarator, Expression, Symbol
from testlab.c.unit import Unit
from testlab.flow.graph import FlowGraph, FlowNode, control_flow


def locals_in(syntax: tree.Node | None) -> list[Declarator]:
    nodes = syntax.walk() if syntax else ()
    return [node for node in nodes if isinstance(node, Declarator) and node.symbol.is_automatic]


def declared_on_edges(graph: FlowGraph) -> dict[tuple[FlowNode, str], list[Declarator]]:
    """For each node and outcome, the locals declared on the way to the next node.

    A declaration that sets nothing is not a node.
    """
    full = control_flow(graph.function, declarations=True)
    own = {node.syntax: node for node in graph.nodes if node.syntax}
    real = {node: own[node.syntax] for node in full.nodes if node.syntax in own}
    real |= {full.entry: graph.entry, full.exit: graph.exit}
    found: dict[tuple[FlowNode, str], list[Declarator]] = {}
    for source, target, label in full.edges:
        passed: list[FlowNode] = []
        while target not in real and target not in passed:
            passed.append(target)
            target = next(iter(full.successors(target)), target)
        if source in real:
            found[real[source], label] = [d for node in passed for d in locals_in(node.syntax)]
    return found


def changeable(units: Sequence[Unit]) -> list[Symbol]:
    """The globals and statics that a caller, or an earlier call, may have changed."""
    items = [item for unit in units for item in unit.items]
    nodes = [node for item in items for node in item.walk()]
    changed = {*map(written, nodes), *(symbol for item in items for symbol in addressed(item))}
    return [
        symbol
        for symbol in dict.fromkeys(node.symbol for node in nodes if isinstance(node, Declarator))
        if symbol.kind == "variable" and not types.innermost(symbol.type).const
        if symbol.storage == "extern" or (symbol.storage == "static" and symbol in changed)
    ]


def addressed(syntax: tree.Node | None) -> Iterator[Symbol]:
    """The variables whose address some code takes, with `&` or by using an array as a pointer."""
    for node in syntax.walk() if syntax else ():
        for child in node.children():
            is_array = isinstance(child, Expression) and isinstance(child.type, types.Array)
            decays = is_array and not isinstance(node, tree.Index | tree.Opaque)
            if decays or (isinstance(node, tree.Unary) and node.operator == "&"):
                yield from _whole(child)


def _whole(part: tree.Node) -> Iterator[Symbol]:
    """The variable that an object is a part of, unless it lies behind a pointer."""
    match part:
        case tree.Name():
            yield part.symbol
        case tree.Member(operator="."):
            yield from _whole(part.operand)
        case tree.Index() if isinstance(part.array.type, types.Array):
            yield from _whole(part.array)
