"""Definitions and uses of variables, and the du-pairs that join them, in one function.

The terms are those of Rapps and Weyuker, "Selecting Software Test Data Using Data Flow
Information" (1985).
"""

from typing import NamedTuple

from testlab.c.tree import Symbol
from testlab.flow.graph import FlowGraph, FlowNode
from testlab.flow.mentions import Kind, NodeAccesses, accesses_of


class Definition(NamedTuple):
    variable: Symbol
    node: FlowNode
    kind: Kind


class DuPair(NamedTuple):
    """A definition, and a node that may read the value that it gave."""

    definition: Definition
    use: FlowNode

    @property
    def variable(self) -> Symbol:
        return self.definition.variable


def du_pairs(graph: FlowGraph) -> tuple[DuPair, ...]:
    """Each definition with each use that a definition-clear path leads to, in source order.

    A path is definition-clear if no node on the way gives the whole variable a new value.

    >>> import testlab as tl
    >>> graph = tl.from_source("int f(int n) { if (n) n = 1; return n; }").graphs["f"]
    >>> for pair in du_pairs(graph):
    ...     print(pair.variable.name, pair.definition.node, pair.use)
    n <0: entry> <1: n>
    n <0: entry> <3: return n;>
    n <2: n = 1;> <3: return n;>
    """
    found = accesses(graph)
    pairs = [
        DuPair(definition, node)
        for node, definitions in reaching_definitions(graph).items()
        for definition in definitions
        if definition.variable in found[node].exposed
    ]

    def position(pair: DuPair) -> tuple[int, int, int, int]:
        # All parameters come into scope at one place, so their order as defined breaks the tie.
        node, variable = pair.definition.node, pair.variable
        order = list(found[node].defines).index(variable)
        return node.number, pair.use.number, variable.start, order

    return tuple(sorted(pairs, key=position))


def reaching_definitions(graph: FlowGraph) -> dict[FlowNode, frozenset[Definition]]:
    """The definitions that may still hold as each node starts. Unreachable code has none.

    What leaves a node is what it defines, and what reached it and was not wholly replaced there.
    What reaches a node is all that leaves its predecessors. We repeat that until nothing grows.
    """
    found = accesses(graph)
    reaching: dict[FlowNode, frozenset[Definition]] = {graph.entry: frozenset()}
    waiting = {graph.entry}
    while waiting:
        node = min(waiting, key=lambda candidate: candidate.number)
        waiting.remove(node)
        defines = found[node].defines
        made = {Definition(variable, node, kind) for variable, kind in defines.items()}
        kept = {old for old in reaching[node] if defines.get(old.variable) != "whole"}
        leaving = made | kept
        for successor in graph.successors(node):
            if successor not in reaching or not leaving <= reaching[successor]:
                reaching[successor] = reaching.get(successor, frozenset()) | leaving
                waiting.add(successor)
    return {node: reaching.get(node, frozenset()) for node in graph.nodes}


def accesses(graph: FlowGraph) -> dict[FlowNode, NodeAccesses]:
    """What each node defines and uses.

    The entry defines the parameters, and the globals and statics that the function mentions.
    """
    found = {node: accesses_of(node.syntax) for node in graph.nodes}
    mentioned = [variable for own in found.values() for variable in (*own.uses, *own.defines)]
    lasting = [variable for variable in mentioned if not variable.is_automatic]
    found[graph.entry].defines = dict.fromkeys([*graph.function.parameters, *lasting], "whole")
    return found
