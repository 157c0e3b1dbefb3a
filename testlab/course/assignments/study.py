"""What is known about an assignment's program: the material from which fair questions are drawn."""

import re
import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any, TypeVar

from testlab.course.assignments.subject import Subject
from testlab.generation.coverage import measure
from testlab.generation.generate import generate
from testlab.generation.search.finish import extended
from testlab.generation.search.random_pool import pool
from testlab.generation.search.random_tests import inputs_of, size
from testlab.generation.undefined import defined, strays
from testlab.metamorphic.relations.pairs import bare
from testlab.mutation.generate import mutate
from testlab.mutation.matrix import KillMatrix, run
from testlab.mutation.mutant import Mutant
from testlab.mutation.table import Cell, furthest
from testlab.programs.original import run_parts
from testlab.programs.program import Program
from testlab.suites.calls import Test
from testlab.suites.suite import Suite
from testlab.support.errors import LabError, LabWarning
from testlab.support.set_cover import bitsets, hardest
from testlab.support.system import Threads, progress

POOL, SAMPLES = 600, 40  # tests
SURVIVORS = 50
LEAST_STEPS = 20_000
_SURE_KILLS = (Cell.DIFFERENT, Cell.CRASHED)  # a run that is over budget may just be slow
_LARGE_NUMBER = re.compile(r"\d{5}|e\+|inf|nan")
Item = TypeVar("Item")
Witnesses = dict[Mutant, list[Test]]  # the tests that kill each without undefined behaviour


class Study:
    """Tests, kill matrices and killing inputs for one program. Each is worked out once."""

    def __init__(
        self,
        program: Program,
        own: Suite,
        assume: str,
        seed: int,
        folder: Path,
        outline: Mapping[str, Any] | None = None,
    ) -> None:
        originals = run_parts(program, own, skip_failing=False) if own else []
        records = (record for original in originals for record in original.records)
        steps = max([LEAST_STEPS, *(2 * record.steps for record in records)])
        self.subject = Subject(program, assume, steps, outline)
        self.program, self.own, self.seed, self.folder = program, own, seed, folder
        rows = () if own.is_in_c else own
        self._own = [bare(test) for test in rows if self.subject.allows(test)]
        self._matrices: dict[str, KillMatrix] = {}
        self._witnesses: Witnesses = {}

    @property
    def framework(self) -> dict[str, Any]:
        """For a question's `shown`: the framework of the instructor's tests, which all may use."""
        files = (file for tests in self.own.test_files for file in tests.sources.support)
        texts = {Path(file.name).name: file.text for file in files}
        return {"framework": texts} if texts else {}

    def sound(self, tests: Sequence[Test]) -> Suite:
        """Those on which the original is defined, each expecting what it does."""
        kept = defined(self.program, tests, self.subject.limits)
        suite = extended(self.program, [], map(bare, kept), describes=False)
        if not self.subject.has_state:  # a student's rows are then each a test of their own
            suite = self.program.suite([Test("", (call,)) for test in suite for call in test.calls])
        return suite

    def _guessed(self, given: Sequence[Test], seed: int) -> Suite:
        with warnings.catch_warnings(action="ignore", category=LabWarning):  # of a small domain
            wanted = len(given) + POOL
            return pool(self.program, wanted, given, assume=self.subject.assume, seed=seed)

    @cached_property
    def pool(self) -> Suite:
        branches = generate(self.program, "branch", self._own, assume=self.subject.assume)
        tests = self.sound(self._guessed(branches.suite, self.seed))
        if not tests:
            raise LabError(f"No test was found on which {self.program.entry} is well defined.")
        return tests

    @cached_property
    def samples(self) -> Suite:
        """Tests that students may see: modest inputs on many paths, and no model answer's."""
        tests = sorted(self.sound(self._guessed(self.pool, self.seed + 1)), key=size)
        modest = [test for test in tests if not _LARGE_NUMBER.search(inputs_of(test))] or tests
        known = set(map(inputs_of, self.pool))
        fresh = [test for test in modest if inputs_of(test) not in known]
        tests = fresh if len(fresh) >= SAMPLES else modest
        Random(self.seed).shuffle(tests)
        runs = measure.records(self.program, tests, self.subject.limits)
        paths = [frozenset(measure.path_of(record)) for record in runs]
        chosen = taking_turns(tests, paths)[:SAMPLES]
        return self.program.suite([bare(test, "") for test in chosen])

    def settled(self, mutants: Iterable[Mutant]) -> KillMatrix:
        """The pool's kills, and for some survivors a killing test or a proof from the solver."""
        matrix = run(mutants, self.pool, skip_failing=True)
        if not matrix.live:
            return matrix
        some = Random(self.seed).sample(matrix.live.ids, min(len(matrix.live), SURVIVORS))
        assume = self.subject.assume
        goals = generate(self.program, "mutation", assume=assume, mutants=matrix[some])
        found = goals.uninterrupted().matrix
        assert found is not None
        if added := found.suite[len(matrix.suite) :]:
            matrix = matrix.add_tests(added)
        return replace(matrix, proofs=found.proofs)

    def matrix(self, operators: str) -> KillMatrix:
        if operators not in self._matrices:
            self._matrices[operators] = self.settled(mutate(self.program, operators))
        return self._matrices[operators]

    def witnesses(self, matrix: KillMatrix, mutants: Sequence[Mutant]) -> Witnesses:
        """Those of the mutants that have any, with the smallest test first."""
        added = matrix.suite[len(self.pool) :]
        unsound = set(added) - set(defined(self.program, added, self.subject.limits))

        def find(mutant: Mutant) -> list[Test]:
            cells = zip(matrix.suite, matrix.rows[mutant.id], strict=True)
            killers = [test for test, cell in cells if cell in _SURE_KILLS and test not in unsound]
            return sorted(defined(mutant, killers, self.subject.patient_limits), key=size)

        due = [mutant for mutant in mutants if mutant not in self._witnesses]
        with Threads() as threads, progress("Confirming", len(due), "mutants") as advance:
            for mutant, tests in zip(due, threads.map(find, due), strict=True):
                self._witnesses[mutant] = [] if tests and strays(mutant, tests[0]) else tests
                advance(1)
        return {mutant: self._witnesses[mutant] for mutant in mutants if self._witnesses[mutant]}

    def dominators(self, matrix: KillMatrix) -> Witnesses:
        """Among the mutants that have a witness, one of each class that no other subsumes."""
        killers = dict(zip(matrix.mutants, bitsets(matrix.to_numpy()), strict=True))
        left = [mutant for mutant in matrix.killed if furthest(matrix[mutant]) in _SURE_KILLS]
        while True:
            firsts = {killers[mutant]: mutant for mutant in reversed(left)}
            tops = [firsts[killing_set] for killing_set in hardest(firsts)]
            found = self.witnesses(matrix, tops)
            doubtful = set(tops) - set(found)
            if not doubtful:
                return found
            left = [mutant for mutant in left if mutant not in doubtful]


def taking_turns(items: Sequence[Item], kinds: Sequence[Hashable]) -> list[Item]:
    """The items in an order in which each kind gives one before any gives a second.

    >>> taking_turns(["a1", "a2", "a3", "b1", "b2"], "aaabb")
    ['a1', 'b1', 'a2', 'b2', 'a3']
    """
    seen: Counter[Hashable] = Counter()
    turns = []
    for kind in kinds:
        seen[kind] += 1
        turns.append(seen[kind])
    return [items[index] for index in sorted(range(len(items)), key=turns.__getitem__)]


def drawn(ease: Mapping[Item, int], count: int, generator: Random) -> list[Item]:
    """One item from each of `count` bands of difficulty, so that all draws are about as hard."""
    ranked, count = sorted(ease, key=ease.__getitem__), min(count, len(ease))
    bands = (ranked[n * len(ease) // count : (n + 1) * len(ease) // count] for n in range(count))
    return [generator.choice(band) for band in bands]
