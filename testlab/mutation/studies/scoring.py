"""Score a suite from a kill matrix. A set of mutants is a number, with a bit for each row."""

import reprlib
from collections.abc import Iterable

from testlab.mutation.matrix import KillMatrix, run
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.studies.subsumption import subsumption
from testlab.support.errors import LabError
from testlab.support.set_cover import bitset, bitsets


class Scorer:
    """What each test kills and finds, and from that the figures of any suite."""

    def __init__(self, matrix: KillMatrix, faults: Mutants | KillMatrix | None) -> None:
        dominators = subsumption(matrix).dominators
        self.matrix, self.faults = matrix, _fault_matrix(matrix, faults)
        self.rows = {id: row for row, id in enumerate(matrix.mutants.ids)}
        self.dominators = self.subset(dominators)
        self.kills = bitsets(matrix.to_numpy().T)
        self.finds = bitsets(self.faults.to_numpy().T) if self.faults else []

    def subset(self, mutants: Iterable[Mutant]) -> int:
        return bitset((self.rows[mutant.id] for mutant in mutants), len(self.rows))

    def holds(self, mutant: object) -> bool:
        if not (isinstance(mutant, Mutant) and mutant.id in self.rows):
            return False
        own = self.matrix.mutants[mutant.id]
        return own is mutant or own.replacement == mutant.replacement

    def figures(self, suite: list[int]) -> dict[str, float]:
        killed = _union(self.kills, suite)
        figures = {
            "tests": len(suite),
            "score": killed.bit_count() / len(self.matrix.killed),
            "dominator_score": (killed & self.dominators).bit_count() / self.dominators.bit_count(),
        }
        if self.faults:
            figures["faults_found"] = _union(self.finds, suite).bit_count() / len(self.faults)
        return figures


def _union(sets: list[int], chosen: list[int]) -> int:
    union = 0
    for index in chosen:
        union |= sets[index]
    return union


def _fault_matrix(matrix: KillMatrix, faults: object) -> KillMatrix | None:
    if faults is None:
        return None
    versions = faults.mutants if isinstance(faults, KillMatrix) else faults
    if not (isinstance(versions, Mutants) and versions):
        shown = reprlib.repr(faults)
        raise LabError(f"`faults` takes what testlab.faults gives, or its matrix, not {shown}.")
    if versions.program.source != matrix.mutants.program.source:
        raise LabError("These faults are versions of another program than the matrix's.")
    if not isinstance(faults, KillMatrix):
        return run(versions, matrix.suite)
    if list(faults.suite) != list(matrix.suite):
        raise LabError("The faults ran on other tests. Give tl.run(faults, matrix.suite).")
    return faults
