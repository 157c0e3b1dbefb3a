"""How alike two paths are, and which belong together. A path here is a sequence of numbers."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

import numpy
from numpy.typing import NDArray

from testlab.support.system import common

Nodes = tuple[int, ...]


def similarity(first: Nodes, second: Nodes) -> float:
    """The length of the common prefix, over that of the longer path (An and Zhang, 2016).

    >>> similarity((1, 2, 3, 5), (1, 2, 4))
    0.5
    """
    if first == second:
        return 1.0
    shared = 0
    while shared < min(len(first), len(second)) and first[shared] == second[shared]:
        shared += 1
    return shared / max(len(first), len(second))


def group_paths(paths: Sequence[Nodes], threshold: float) -> list[set[Nodes]]:
    """Join each two paths whose similarity reaches the threshold (An and Zhang, 2016).

    Whatever is then connected is a group, so the order of the paths does not matter.

    >>> [sorted(group) for group in group_paths([(1, 2, 3), (1, 4, 5), (1, 2, 6)], 0.5)]
    [[(1, 4, 5)], [(1, 2, 3), (1, 2, 6)]]
    """
    groups: list[set[Nodes]] = []
    for path in paths:
        joined, apart = {path}, []
        for group in groups:
            if any(similarity(path, member) >= threshold for member in group):
                joined |= group
            else:
                apart.append(group)
        groups = [*apart, joined]
    return groups


# The same two definitions, fast enough for thousands of paths.


def rows(
    paths: Sequence[Nodes],
) -> Iterator[tuple[int, NDArray[numpy.intp], NDArray[numpy.float64]]]:
    """For each path: its index, those of some others, and their similarities. Each pair comes once.

    Among sorted paths, two share the shortest prefix that any neighbours between them share.
    """
    order = numpy.array(sorted(range(len(paths)), key=paths.__getitem__), int)
    shared = numpy.array([common(paths[a], paths[b]) for a, b in pairwise(order)], int)
    lengths = numpy.array([len(paths[index]) for index in order])
    for at in range(len(shared)):
        longer = numpy.maximum(lengths[at], lengths[at + 1 :])
        prefixes = numpy.minimum.accumulate(shared[at:])
        yield order[at], order[at + 1 :], numpy.where(longer, prefixes / longer.clip(1), 1)


def components(paths: Sequence[Nodes], threshold: float) -> list[int]:
    """A label for each path. Two get the same if a chain of similar enough pairs joins them.

    >>> components([(1, 2, 3), (1, 4, 5), (1, 2, 6)], 0.5)
    [0, 1, 0]
    """
    labels = numpy.arange(len(paths))
    for index, others, similarities in rows(paths):
        joined = labels[others[similarities >= threshold]]
        joined = joined[joined != labels[index]]
        if len(joined):
            labels[numpy.isin(labels, joined)] = labels[index]
    return [int(label) for label in labels]


def clusters(paths: Sequence[Sequence[Hashable]], count: int) -> list[int]:
    """A label for each path, of at most `count`, by average linkage on Jaccard's distance.

    A path is the set of its parts, and of those that it repeats. So how often a loop goes round,
    which spoils a common prefix, counts only as never, once or more.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(paths) <= count:
        return list(range(len(paths)))
    parts = dict.fromkeys(part for path in paths for part in path)
    columns = {part: column for column, part in enumerate(parts)}
    uses = numpy.array(
        [numpy.bincount([columns[p] for p in path], minlength=len(columns)) for path in paths]
    )
    tree = linkage(numpy.hstack([uses >= 1, uses >= 2]), "average", "jaccard")
    return [int(label) for label in fcluster(tree, count, "maxclust")]
