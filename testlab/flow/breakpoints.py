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
        return [point for point in self.parents if point not in inner]


Place = FlowNode | Breakpoint


def trees(graph: FlowGraph, points: Sequence[Breakpoint]) -> list[StatementTree]:
    """A tree for each control statement that is inside no other (Nguyễn and Hà, 2012).

    A *breakpoint* is a named place that a run may pass, such as a decision's outcome. A tree holds
    the outcomes in its statement. Each one's parent is the nearest that every path to it passes.

    >>> import testlab as tl
    >>> code = "int f(int n) { if (n > 0) { if (n > 9) return 2; } return 0; }"
    >>> graphs = tl.from_source(code).graphs
    >>> (found,) = trees(graphs["f"], list(breakpoints(graphs, "f").values()))
    >>> sorted((leaf.node.text, leaf.label) for leaf in found.leaves)
    [('n > 0', 'false'), ('n > 9', 'false'), ('n > 9', 'true')]
    """
    outcomes = [point for point in points if point.label]
    dominator = _nearest_dominators(graph, outcomes)
    found = []
    for statement in _outermost(graph.function.body):
        inside = set(statement.walk())
        members = [outcome for outcome in outcomes if outcome.node.syntax in inside]
        parents: dict[Breakpoint, Breakpoint | None] = dict.fromkeys(members)
        for child in members:
            above = dominator.get(child)
            while above is not None and above not in parents:
                above = dominator.get(above)
            parents[child] = above
        if members:
            found.append(StatementTree(statement, parents))
    return found


def breakpoints(graphs: dict[str, FlowGraph], entry: str) -> dict[str, Breakpoint]:
    """b1, b2 and so on, in source order, starting with any entry function."""
    found: dict[str, Breakpoint] = {}
    for function in sorted(graphs, key=lambda name: name != entry):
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
    at, arms = {(point.node, point.label): point for point in points}, _arms(graph)
    names: dict[FlowNode, Breakpoint] = {}
    for block in graph.blocks:
        arm = arms.get(block[0])
        name = at[arm.source, arm.label] if arm else at[block[0], ""]
        names |= dict.fromkeys(block, name)
    return names


def exit_points(graph: FlowGraph, points: Sequence[Breakpoint]) -> list[Breakpoint]:
    """The blocks and outcomes that lead straight to the exit."""
    at, names = {(point.node, point.label): point for point in points}, block_names(graph, points)
    found = []
    for source, target, label in graph.edges:
        if target is graph.exit and source is not graph.entry:
            found.append(at[source, label] if label else names[source])
    return list(dict.fromkeys(found))


def _nearest_dominators(graph: FlowGraph, outcomes: Sequence[Breakpoint]) -> dict[Place, Place]:
    """The immediate dominators, in a graph that has each outcome as a node of its own."""
    import networkx as nx

    on_edge = {(outcome.node, outcome.label): outcome for outcome in outcomes}
    network: nx.DiGraph[Place] = nx.DiGraph()
    network.add_node(graph.entry)
    for source, target, label in graph.edges:
        if label:
            nx.add_path(network, [source, on_edge[source, label], target])
        else:
            network.add_edge(source, target)
    nearest: dict[Place, Place] = nx.immediate_dominators(network, graph.entry)
    nearest.pop(graph.entry, None)
    return nearest


def _outermost(block: tree.Block) -> Iterator[tree.If | tree.Loop | tree.Switch]:
    for statement in block.statements:
        if isinstance(statement, tree.If | tree.Loop | tree.Switch):
            yield statement
        elif isinstance(statement, tree.Block):
            yield from _outermost(statement)
