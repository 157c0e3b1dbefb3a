"""Edge pairs and prime paths, as in Ammann and Offutt, "Introduction to Software Testing".

They work on any graph, given as edges: tuples that start with a source and a target. A path is a
tuple of edges, so two edges between the same nodes make two paths.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, TypeVar

from testlab.support.errors import LabError

Edge = TypeVar("Edge", bound=tuple[Any, ...])
Node = TypeVar("Node", bound=Hashable)

_source, _target = itemgetter(0), itemgetter(1)  # of an edge

MAX_PRIME_PATHS = MAX_PATHS = 2_000
MAX_SIMPLE_PATHS = 500_000  # looked at on the way


def edge_pairs(edges: Sequence[Edge]) -> list[tuple[Edge, ...]]:
    """The paths of two edges, and any edge that is in none of them.

    >>> edge_pairs([(1, 2), (2, 3), (4, 5)])
    [((1, 2), (2, 3)), ((4, 5),)]
    """
    onward = leaving(edges)
    pairs: list[tuple[Edge, ...]] = [(a, b) for a in edges for b in onward[_target(a)]]
    paired = {edge for pair in pairs for edge in pair}
    return pairs + [(edge,) for edge in edges if edge not in paired]


def prime_paths(edges: Sequence[Edge], name: str = "The graph") -> list[tuple[Edge, ...]]:
    """The simple paths that are part of no longer simple path.

    A simple path passes no node twice, but it may end where it starts.

    >>> prime_paths([(1, 2), (2, 2), (2, 3)])
    [((1, 2), (2, 3)), ((2, 2),)]
    """
    onward, before = leaving(edges), defaultdict(set)
    for source, target, *_ in edges:
        before[target].add(source)

    def is_prime(start: Node, end: Node, nodes: set[Node]) -> bool:
        """A cycle is. Any other path is if one more edge, at either end, makes it not simple."""
        if end == start:
            return True
        if any(target == start or target not in nodes for _, target, *_ in onward[end]):
            return False
        return not any(source == end or source not in nodes for source in before[start])

    found, looked_at = [], 0
    for start in list(onward):
        if before[start] and before[start].isdisjoint(reachable(edges, [start])):
            continue  # any path from here could start a node sooner
        for path, nodes in _simple_paths(onward, start):
            looked_at += 1
            if is_prime(start, _target(path[-1]), nodes):
                found.append(tuple(path))
            if len(found) > MAX_PRIME_PATHS or looked_at > MAX_SIMPLE_PATHS:
                limit = f"{MAX_PRIME_PATHS:,} prime paths or {MAX_SIMPLE_PATHS:,} simple paths"
                raise LabError(f"{name} has more than the limit of {limit}. Try edge-pair.")
    return found


def _simple_paths(
    onward: dict[Any, list[Edge]], start: Node
) -> Iterator[tuple[list[Edge], set[Node]]]:
    """Depth first, each with its nodes. The list and the set change after each is given."""
    path: list[Edge] = []
    nodes, choices = {start}, [iter(onward[start])]
    while choices:
        edge = next(choices[-1], None)
        if edge is None:  # all ways on from the last node have been tried, so step back
            choices.pop()
            if path:
                nodes.remove(_target(path.pop()))
        elif _target(edge) == start:
            yield [*path, edge], nodes
        elif _target(edge) not in nodes:
            path.append(edge)
            nodes.add(_target(edge))
            choices.append(iter(onward[_target(edge)]))
            yield path, nodes


def bounded_paths(
    edges: Sequence[Edge], start: Node, end: Node, passes: int, name: str = "The graph"
) -> list[tuple[Edge, ...]]:
    """The paths from `start` to `end` that take no edge more than `passes` times.

    >>> bounded_paths([(1, 2), (2, 2), (2, 3)], 1, 3, passes=1)
    [((1, 2), (2, 2), (2, 3)), ((1, 2), (2, 3))]
    """
    onward, uses = leaving(edges), dict.fromkeys(edges, 0)
    found: list[tuple[Edge, ...]] = []
    path: list[Edge] = []
    choices, steps = [iter(onward[start])], 0
    while choices:
        edge = next(choices[-1], None)
        if edge is None:  # all ways on from the last node have been tried, so step back
            choices.pop()
            if path:
                uses[path.pop()] -= 1
        elif _target(edge) == end:
            found.append((*path, edge))
        elif uses[edge] < passes:
            path.append(edge)
            uses[edge] += 1
            choices.append(iter(onward[_target(edge)]))
        steps += 1
        if len(found) > MAX_PATHS or steps > 2 * MAX_SIMPLE_PATHS:
            limit = f"{MAX_PATHS:,} paths, or {2 * MAX_SIMPLE_PATHS:,} steps to list them"
            remedy = "Allow fewer passes, or take the paths from tests."
            raise LabError(f"{name} has more than the limit of {limit}. {remedy}")
    return found


def leaving(edges: Iterable[Edge]) -> dict[Any, list[Edge]]:
    """The edges that leave each node."""
    found = defaultdict(list)
    for edge in edges:
        found[_source(edge)].append(edge)
    return found


def reachable(edges: Iterable[tuple[Any, ...]], starts: Iterable[Node]) -> set[Node]:
    """The starts, and every node that a path leads to from one of them."""
    onward, found = leaving(edges), set(starts)
    waiting = list(found)
    while waiting:
        new = {_target(edge) for edge in onward[waiting.pop()]} - found
        found |= new
        waiting += new
    return found
