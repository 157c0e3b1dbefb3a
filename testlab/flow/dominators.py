"""Dominators and post-dominators: the nodes that a run cannot avoid."""

from collections.abc import Sequence

from testlab.flow.graph import FlowGraph, FlowNode
from testlab.flow.paths import reachable

Dominators = dict[FlowNode, tuple[FlowNode, ...]]


def dominators(graph: FlowGraph) -> Dominators:
    """`a` dominates `b` if every path from the entry to `b` passes through `a`.

    Each node that can be reached has its dominators, from the node itself back to the entry.

    >>> import testlab as tl
    >>> graph = tl.from_source("int f(int n) { if (n) n = 1; return n; }").graphs["f"]
    >>> dominators(graph)[graph.exit]
    (<4: exit>, <3: return n;>, <1: n>, <0: entry>)
    """
    return _dominators(graph.nodes, [(edge.source, edge.target) for edge in graph.edges])


def post_dominators(graph: FlowGraph) -> Dominators:
    """`a` post-dominates `b` if every path from `b` to the exit passes through `a`.

    These are the dominators of the graph with its edges turned round.
    """
    found = _dominators(graph.nodes[::-1], [(edge.target, edge.source) for edge in graph.edges])
    return dict(reversed(found.items()))


def _dominators(nodes: Sequence[FlowNode], edges: list[tuple[FlowNode, FlowNode]]) -> Dominators:
    """Paths start at the first node.

    A node's dominators are the node itself, and those that dominate all of its predecessors. We
    start by guessing "all nodes", and apply that rule until nothing changes.
    """
    start, reached = nodes[0], reachable(edges, [nodes[0]])
    nodes = [node for node in nodes if node in reached]
    predecessors: dict[FlowNode, list[FlowNode]] = {node: [] for node in nodes}
    for source, target in edges:
        if source in reached:
            predecessors[target].append(source)
    found = dict.fromkeys(nodes, reached) | {start: {start}}
    has_changed = True
    while has_changed:
        has_changed = False
        for node in nodes[1:]:
            new = {node} | set.intersection(*(found[before] for before in predecessors[node]))
            if new != found[node]:
                found[node], has_changed = new, True
    # Of two dominators of a node, the nearer has more dominators of its own.
    depth = {node: len(found[node]) for node in nodes}
    return {node: tuple(sorted(found[node], key=depth.__getitem__, reverse=True)) for node in nodes}
