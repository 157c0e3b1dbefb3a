"""Edge pairs and prime paths, as in Ammann and Offutt, "Introduction to Software Testing".

They work on any graph, given as edges: tuples that start with a source and a target. A path is a
tuple of edges, so two edges between the same nodes make two paths.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from testlab.support.errors import LabError

Edge = TypeVar("Edge", bound=tuple[Any, ...])
Node = TypeVar("Node", bound=Hashable)

MAX_PRIME_PATHS = MAX_PATHS = 2_000
MAX_SIMPLE_PATHS = 500_000  # looked at on the way


def leaving(edges: Iterable[Edge]) -> dict[Any, list[Edge]]:
    found = defaultdict(list)
    for edge in edges:
        found[edge[0]].append(edge)
    return found


def reachable(edges: Iterable[tuple[Any, ...]], starts: Iterable[Node]) -> set[Node]:
    """The starts, and every node that a path leads to from one of them."""
    onward, found = leaving(edges), set(starts)
    waiting = list(found)
    while waiting:
        new = {edge[1] for edge in onward[waiting.pop()]} - found
        found |= new
        waiting += new
    return found


def edge_pairs(edges: Sequence[Edge]) -> list[tuple[Edge, ...]]:
    """The paths of two edges, and any edge that is in none of them.

    >>> edge_pairs([(1, 2), (2, 3), (4, 5)])
    [((1, 2), (2, 3)), ((4, 5),)]
    """
    onward = leaving(edges)
    pairs: list[tuple[Edge, ...]] = [(a, b) for a in edges for b in onward[a[1]]]
    paired = {edge for pair in pairs for edge in pair}
    return pairs + [(edge,) for edge in edges if edge not in paired]


def prime_paths(edges: Sequence[Edge], name: str = "The graph") -> list[tuple[Edge, ...]]:
    """The simple paths that are part of no longer one. A simple path may end where it starts.

    >>> prime_paths([(1, 2), (2, 2), (2, 3)])
    [((1, 2), (2, 3)), ((2, 2),)]
    """
    onward, before = leaving(edges), defaultdict(set)
    for source, target, *_ in edges:
        before[target].add(source)
    found, count = [], 0
    for start in list(onward):
        if before[start] and before[start].isdisjoint(reachable(edges, [start])):
            continue  # any path from here could start a node sooner
        for path, nodes in _simple_paths(onward, start):
            end, count = path[-1][1], count + 1
            grows_forward = any(edge[1] == start or edge[1] not in nodes for edge in onward[end])
            grows_back = any(each == end or each not in nodes for each in before[start])
            if end == start or not (grows_forward or grows_back):
                found.append(tuple(path))
            if len(found) > MAX_PRIME_PATHS or count > MAX_SIMPLE_PATHS:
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
        if (edge := next(choices[-1], None)) is None:
            choices.pop()
            if path:
                nodes.remove(path.pop()[1])
        elif edge[1] == start:
            yield [*path, edge], nodes
        elif edge[1] not in nodes:
            path.append(edge)
            nodes.add(edge[1])
            choices.append(iter(onward[edge[1]]))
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
        if (edge := next(choices[-1], None)) is None:
            choices.pop()
            if path:
                uses[path.pop()] -= 1
        elif edge[1] == end:
            found.append((*path, edge))
        elif uses[edge] < passes:
            path.append(edge)
            uses[edge] += 1
            choices.append(iter(onward[edge[1]]))
        if len(found) > MAX_PATHS or (steps := steps + 1) > 2 * MAX_SIMPLE_PATHS:
            limit = f"{MAX_PATHS:,} paths, or {2 * MAX_SIMPLE_PATHS:,} steps to list them"
            remedy = "Allow fewer passes, or take the paths from tests."
            raise LabError(f"{name} has more than the limit of {limit}. {remedy}")
    return found
