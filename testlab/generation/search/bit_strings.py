"""An and Zhang's encoding: each input is a few bits, and an individual is all of them in a row."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy
from numpy.typing import NDArray

from testlab.c.types import Integer, Real
from testlab.generation.search.genes import LETTER, Gene, genes, with_genes
from testlab.generation.search.genetic import Bits, Individuals
from testlab.programs.program import Program
from testlab.running.records import Input
from testlab.suites.calls import Test
from testlab.support.errors import LabError, unknown

Range = Sequence[float]  # the lowest value, the highest, and perhaps a step
Ranges = Range | Mapping[str, Range]
BYTE = (0, 255)
MAX_GENES, MAX_VALUES = 1_000, 2**32


class BitStrings(Bits):
    """The individuals stand for tests of the same shape as `like`."""

    def __init__(self, program: Program, like: Test, ranges: Ranges) -> None:
        self.program, self.like = program, like
        parameters = program.interface.inputs
        self.genes = genes(program.interface, like)
        if not 0 < len(self.genes) <= MAX_GENES:
            raise LabError(
                f"A search changes from 1 to {MAX_GENES:,} numbers or characters of a test, and "
                f"this one has {len(self.genes):,}. Give another as `like`."
            )
        for name in ranges if isinstance(ranges, Mapping) else ():
            if name not in parameters:
                raise LabError(unknown("parameter", name, parameters))
        scales = [_scale(gene, ranges) for gene in self.genes]
        self.lows, self.steps, counts = numpy.array(scales).T
        widths = [(int(count) - 1).bit_length() for count in counts]
        self.shrink = counts / numpy.exp2(widths)  # where a range is no power of two
        self.owners = numpy.repeat(range(len(widths)), widths)  # the gene of each bit
        self.weights = numpy.array([2.0**bit for width in widths for bit in range(width)[::-1]])
        super().__init__(len(self.weights))
        self._is_flat = len(like.calls) == 1 and all(t.is_arithmetic for t in parameters.values())

    def values(self, individuals: Individuals) -> NDArray[numpy.float64]:
        """A row for each individual, and a column for each gene."""
        codes = numpy.zeros((len(individuals), len(self.genes)))
        owners, starts = numpy.unique(self.owners, return_index=True)
        if len(owners):
            codes[:, owners] = numpy.add.reduceat(individuals * self.weights, starts, axis=1)
        found: NDArray[numpy.float64] = self.lows + self.steps * numpy.floor(codes * self.shrink)
        return found

    def tests(self, individuals: Individuals) -> list[Test]:
        rows = self.values(individuals).tolist()
        return [with_genes(self.program.interface, self.like, row) for row in rows]

    def packed(self, individuals: Individuals) -> list[Input] | NDArray[numpy.int64]:
        """For the worker. Plain numbers need no `Test` each, which would take most of the time."""
        if not self._is_flat:
            return self.program.pack(self.tests(individuals))
        values = self.values(individuals)
        columns = [
            column.view(numpy.int64) if isinstance(gene.type, Real) else column.astype(numpy.int64)
            for gene, column in zip(self.genes, values.T.copy(), strict=True)
        ]
        return numpy.column_stack([numpy.ones(len(values), numpy.int64), *columns])  # one call


def _scale(gene: Gene, ranges: Any) -> tuple[float, float, int]:
    """The gene's lowest value, its step, and how many values it has within its type."""
    is_named = isinstance(ranges, Mapping) and gene.parameter in ranges
    given = ranges.get(gene.parameter, BYTE) if isinstance(ranges, Mapping) else ranges
    if not (
        isinstance(given, tuple | list)
        and len(given) in (2, 3)
        and all(isinstance(number, int | float) and abs(number) <= 2**53 for number in given)
        and given[0] <= given[1]
        and (*given, 1)[2] > 0
    ):
        shown = reprlib.repr(given)
        raise LabError(
            f"A range is (low, high) or (low, high, step), up to 2**53, and not {shown}."
        )
    low, high, step = (*given, 1)[:3]
    if len(given) == 2 and isinstance(gene.type, Real) and isinstance(high - low, float):
        step = (high - low) / 255 or 1
    if gene.type is LETTER and not is_named:
        low, high, step = *gene.bounds, 1
    if isinstance(gene.type, Integer):
        low, step = math.ceil(low), math.ceil(step)
    low, high = max(low, gene.bounds[0]), min(high, gene.bounds[1])
    count = math.floor((high - low) / step + 1e-9) + 1
    if not 0 < count <= MAX_VALUES:
        raise LabError(
            f"The range {tuple(given)} gives {gene.parameter} {max(count, 0):,} values of its "
            f"type. Choose one with from 1 to {MAX_VALUES:,}."
        )
    return low, step, count
