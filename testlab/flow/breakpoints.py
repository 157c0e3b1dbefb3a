"""Breakpoints, and the tree of them for each control statement (Nguyễn and Hà, 2012).

Each outcome of a decision is a breakpoint, so an absent `else` has one. A basic block that only
one outcome leads to goes by that outcome's name. Every other block is a breakpoint of its own.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from testlab.c import tree
from testlab.flow.graph import Edge, FlowGraph, FlowNode


class Breakpoint(NamedTuple):
    name: str
    function: str
    node: FlowNode
    label: str  # an outcome of the node, or "" if the node starts a block
    line: int


class StatementTree(NamedTuple):
    statement: tree.If | tree.Loop | tree.Switch
    parents: dict[Breakpoint, Breakpoint | None]  # the nearest in the tree that dominates each

    @property
    def leaves(self) -> list[Breakpoint]:
        inner = set(self.parents.values())
        return [each for each in self.parents if each not in inner]


def breakpoints(graphs: dict[str, FlowGraph], entry: str) -> dict[str, Breakpoint]:
    """b1, b2 and so on, in source order, starting with the entry function."""
    found: dict[str, Breakpoint] = {}
    for function in dict.fromkeys([entry, *graphs]):
        graph = graphs[function]
        arms = _arms(graph)
        places = [(block[0], "") for block in graph.blocks if block[0] not in arms]
        places += [(edge.source, edge.label) for edge in graph.edges if edge.label]
        for node, label in sorted(places, key=lambda place: place[0].number):
            name = f"b{len(found) + 1}"
            found[name] = Breakpoint(name, function, node, label, node.line)
    return found


def _arms(graph: FlowGraph) -> dict[FlowNode, Edge]:
    """The nodes that nothing leads to but one outcome."""
    ways_in = Counter(edge.target for edge in graph.edges)
    return {edge.target: edge for edge in graph.edges if edge.label and ways_in[edge.target] == 1}


def states(graph: FlowGraph, points: Sequence[Breakpoint]) -> dict[Breakpoint, FlowNode]:
    """The node at which each of a function's breakpoints holds."""
    targets = {(edge.source, edge.label): edge.target for edge in graph.edges}
    return {p: targets[p.node, p.label] if p.label else p.node for p in points}


def block_names(graph: FlowGraph, points: Sequence[Breakpoint]) -> dict[FlowNode, Breakpoint]:
    """For each node of a block, the breakpoint that the block goes by."""
    at, arms = {(p.node, p.label): p for p in points}, _arms(graph)
    return {
        node: at[arm.source, arm.label] if (arm := arms.get(block[0])) else at[block[0], ""]
        for block in graph.blocks
        for node in block
    }


def exit_points(graph: FlowGraph, points: Sequence[Breakpoint]) -> list[Breakpoint]:
    """The blocks and outcomes that lead straight to the exit."""
    at, names = {(p.node, p.label): p for p in points}, block_names(graph, points)
    last = (e for e in graph.edges if e.target is graph.exit and e.source is not graph.entry)
    return list(dict.fromkeys(at[e.source, e.label] if e.label else names[e.source] for e in last))


def trees(graph: FlowGraph, points: Sequence[Breakpoint]) -> list[StatementTree]:
    """One for each control statement that is inside no other, if it decides anything."""
    import networkx as nx

    outcomes = {(p.node, p.label): p for p in points if p.label}
    network: nx.DiGraph[object] = nx.DiGraph()
    network.add_node(graph.entry)
    for source, target, label in graph.edges:  # with an outcome as a node in the middle
        nx.add_path(network, [source, *([outcomes[source, label]] if label else []), target])
    nearest = nx.immediate_dominators(network, graph.entry)
    nearest.pop(graph.entry, None)

    found = []
    for statement in _outermost(graph.function.body):
        inside = set(statement.walk())
        parents: dict[Breakpoint, Breakpoint | None] = {
            each: None for each in outcomes.values() if each.node.syntax in inside
        }
        for each in parents:
            above = nearest.get(each)
            while above is not None and above not in parents:
                above = nearest.get(above)
            parents[each] = above
        if parents:
            found.append(StatementTree(statement, parents))
    return found


def _outermost(block: tree.Block) -> Iterator[tree.If | tree.Loop | tree.Switch]:
    for each in block.statements:
        if isinstance(each, tree.If | tree.Loop | tree.Switch):
            yield each
        elif isinstance(each, tree.Block):
            yield from _outermost(each)
