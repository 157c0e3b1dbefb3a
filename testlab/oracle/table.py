"""Which variables kill which mutants, for a suite or for parts of it."""

import warnings
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy

from testlab.mutation.engines.watching import Watcher
from testlab.mutation.matrix import KillMatrix
from testlab.support.errors import LabError, LabWarning
from testlab.support.set_cover import greedy_cover

Truths: TypeAlias = "numpy.typing.NDArray[numpy.bool]"


class Observations:
    """A table has a row for each mutant and a column for each variable that can be ranked."""

    def __init__(self, matrix: KillMatrix) -> None:
        self.matrix, self.watcher = matrix, Watcher(matrix.mutants, matrix.engine)
        self._columns = [n for n, v in enumerate(self.watcher.variables) if v.kind != "idle"]
        self.variables = [self.watcher.variables[n] for n in self._columns]
        if not self.variables:
            raise LabError(
                f"{matrix.mutants.program.name} has no variable or output that a test could check."
            )

    def tables(self, parts: Sequence[range]) -> Iterator[tuple[Truths, Truths]]:
        """For each run of adjacent tests: its table, and which mutants crash or do not end.

        The parts follow each other, and together they are the suite.
        """
        matrix, width = self.matrix, self.watcher.width
        position = {id: index for index, id in enumerate(matrix.mutants.ids)}
        waiting, packed = list(parts)[::-1], numpy.zeros((len(matrix), width), numpy.uint8)
        for block, found in self.watcher.differences(matrix.suite, matrix.counted_rows):
            rows = [position[id] for id in found]
            cells = numpy.frombuffer(b"".join(found.values()), numpy.uint8)
            cube = cells.reshape(len(rows), len(block), width)
            while waiting and waiting[-1].start < block.stop:
                part = waiting[-1]
                own = cube[:, max(part.start - block.start, 0) : part.stop - block.start]
                packed[rows] |= numpy.bitwise_or.reduce(own, axis=1)
                if part.stop > block.stop:
                    break
                yield self._unpacked(packed, waiting.pop())
                packed[:] = 0

    def _unpacked(
        self, packed: "numpy.typing.NDArray[numpy.uint8]", part: range
    ) -> tuple[Truths, Truths]:
        cut = (row[part.start : part.stop] for row in self.matrix.counted_rows.values())
        crashed = numpy.array(["C" in row or "T" in row for row in cut])
        table = numpy.unpackbits(packed, axis=1, bitorder="little").astype(bool)
        table[crashed] = table[:, list(self.watcher.unsteady)] = False
        return table[:, self._columns], crashed

    def steady(self) -> list[int]:
        """The columns whose values repeat. It warns of the others."""
        kept = [at for at, n in enumerate(self._columns) if n not in self.watcher.unsteady]
        if names := [each.name for at, each in enumerate(self.variables) if at not in kept]:
            message = "These differ between two runs of the original, so they are left out"
            warnings.warn(f"{message}: {', '.join(names)}.", LabWarning, stacklevel=3)
        return kept


def ranked(table: Truths, costs: Sequence[float] | None = None) -> list[int]:
    """All the columns: the greedy cover, and then the rest by their kill counts.

    >>> x, y, ret = [1, 1, 0, 1], [0, 0, 1, 0], [1, 0, 0, 1]
    >>> ranked(numpy.array([ret, x, y], bool).T)
    [1, 2, 0]
    """
    kills = {n: set(numpy.flatnonzero(column).tolist()) for n, column in enumerate(table.T)}
    chosen = greedy_cover(kills, dict(enumerate(costs or ())))
    return chosen + sorted(kills.keys() - chosen, key=lambda n: (-len(kills[n]), n))


def killed_by_first(table: Truths, order: Sequence[int]) -> list[int]:
    """How many rows the first 0, 1, 2, ... of these columns kill."""
    return [0, *numpy.logical_or.accumulate(table[:, order], axis=1).sum(axis=0).tolist()]
