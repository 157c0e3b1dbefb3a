"""Which variables kill which mutants, for a suite or for parts of it."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy

from testlab.mutation.engines.watching import Watcher
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.table import Cell, Column, KillTable, Letters, legend_with, rows_from
from testlab.programs.arguments import rows_for
from testlab.suites.variables import Variable
from testlab.support.errors import LabError, LabWarning

# A mutant that crashes or does not end is killed by any oracle, so no variable gets the credit.
CRASHES = Column("(crashes)", "a crash or an endless run fails any test")
_LEGEND = legend_with(not_reached="not compared", survived="always the same", different="differs")


class Observations:
    """Watches a matrix's runs. Its tables have the column `CRASHES`, then one for each variable."""

    def __init__(self, matrix: KillMatrix) -> None:
        rows_for(matrix.mutants.program, matrix.suite)
        self.matrix = matrix
        self.watcher = Watcher(matrix.mutants, matrix.engine)
        # The variables that can be ranked, by their numbers in the watcher.
        self._numbered = {
            number: variable
            for number, variable in enumerate(self.watcher.variables)
            if variable.kind != "idle"
        }
        if not self._numbered:
            raise LabError(
                f"{matrix.mutants.program.name} has no variable or output that a test could check."
            )
        self.variables = {variable.name: variable for variable in self._numbered.values()}
        self._columns = (CRASHES, *map(_column_of, self.variables.values()))

    def tables(self, parts: Sequence[range]) -> Iterator[KillTable[Column]]:
        """A table for each part of the suite. The parts follow each other, and leave no gap."""
        matrix, width = self.matrix, self.watcher.width
        row_of = {id: row for row, id in enumerate(matrix.mutants.ids)}
        letters = replace(matrix, rows=matrix.counted_rows).letters()
        waiting = list(reversed(parts))
        differs = numpy.zeros((len(matrix), width), numpy.uint8)  # a bit for each variable
        # The watcher runs the tests in blocks, which need not end where the parts do.
        for block, found in self.watcher.differences(matrix.suite, matrix.counted_rows):
            rows = [row_of[id] for id in found]
            bits = numpy.frombuffer(b"".join(found.values()), numpy.uint8)
            by_test = bits.reshape(len(rows), len(block), width)
            while waiting and waiting[-1].start < block.stop:
                part = waiting[-1]
                shared = by_test[:, max(part.start - block.start, 0) : part.stop - block.start]
                differs[rows] |= numpy.bitwise_or.reduce(shared, axis=1)
                if part.stop > block.stop:
                    break
                yield self._table(differs, letters[:, part.start : part.stop])
                waiting.pop()
                differs[:] = 0

    def _table(
        self, differs: "numpy.typing.NDArray[numpy.uint8]", letters: Letters
    ) -> KillTable[Column]:
        """From the variables' bits, and the matrix's cells for the same tests."""
        bits = numpy.unpackbits(differs, axis=1, bitorder="little")
        bits[:, list(self.watcher.unsteady)] = 0
        cells = numpy.full((len(bits), len(self._columns)), ord(Cell.SURVIVED), numpy.uint8)
        cells[:, 0] = ord(Cell.NOT_REACHED)
        cells[:, 1:][bits[:, list(self._numbered)] == 1] = ord(Cell.DIFFERENT)
        for ending in (Cell.OVER_BUDGET, Cell.CRASHED):  # if a mutant has both, show the crash
            ends_so = (letters == ord(ending)).any(axis=1)
            cells[ends_so] = ord(Cell.NOT_REACHED)
            cells[ends_so, 0] = ord(ending)
        mutants = self.matrix.mutants
        rows = rows_from(mutants.ids, cells)
        return KillTable(mutants, self._columns, rows, noun="variable", own_legend=_LEGEND)

    def steady(self) -> dict[str, Variable]:
        """The variables whose values have repeated so far. It warns of the others."""
        unsteady = [
            variable.name
            for number, variable in self._numbered.items()
            if number in self.watcher.unsteady
        ]
        if unsteady:
            message = "These differ between two runs of the original, so they are left out"
            warnings.warn(f"{message}: {', '.join(unsteady)}.", LabWarning, stacklevel=3)
        return {name: variable for name, variable in self.variables.items() if name not in unsteady}


def _column_of(variable: Variable) -> Column:
    return Column(variable.name, f"{variable.kind}, {variable.type}, line {variable.where.line}")
