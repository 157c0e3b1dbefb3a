"""Run pairs that hold on the original on every mutant, for a cell each."""

import copy
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from testlab.generation.search.random_tests import inputs_of
from testlab.metamorphic.relations.pairs import Pair, bare
from testlab.metamorphic.relations.rule import Rule
from testlab.mutation.engines import ENGINES
from testlab.mutation.engines.replay import Replayer
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.table import Cell, check_size
from testlab.programs.original import run_original
from testlab.running.records import Input, RunRecord
from testlab.running.result import Result
from testlab.suites.calls import Test
from testlab.suites.suite import Suite
from testlab.support.system import Threads, batched, cores, progress

Changes = dict[int, Result]  # a mutant's results, by run, where they are not the original's
Records = dict[Input, RunRecord]
# A pair starts with the worst cell of its runs.
_WORST_LAST = "".join(
    [Cell.NOT_REACHED, Cell.SURVIVED, Cell.DIFFERENT, Cell.OVER_BUDGET, Cell.CRASHED]
)


class _OwnFollowUps(NamedTuple):
    """Follow-ups that are made from a mutant's result, and so are not the original's."""

    position: int  # of the pair
    source_result: Result
    tests: tuple[Test, ...]


class PairJudge:
    """An engine finds the runs that differ at all. Only those are fetched and put to a relation.

    Pairs share many of their tests. Each distinct test is one *run*, and is known by its number.
    """

    def __init__(
        self, mutants: Mutants, pairs: Sequence[Pair], rules: Mapping[str, Rule], engine: str
    ) -> None:
        self.mutants, self.program, self.rules = mutants, mutants.program, rules
        tests = {inputs_of(test): test for pair in pairs for test in pair.tests}
        check_size(len(mutants), max(len(tests), len(pairs)))
        named = tuple(bare(test, str(number)) for number, test in enumerate(tests.values()))
        suite = Suite(self.program.interface, named)
        original = run_original(self.program, suite, skip_failing=True)
        run_of = {inputs_of(test): run for run, test in enumerate(original.suite)}
        self.pairs: list[Pair] = []
        self._runs: list[list[int]] = []  # of each pair, the source's first
        self._users: dict[int, list[int]] = defaultdict(list)  # the pairs that each run is in
        for pair in pairs:
            keys = [inputs_of(test) for test in pair.tests]
            if all(key in run_of for key in keys):  # a run that does not repeat can judge nothing
                for key in keys:
                    self._users[run_of[key]].append(len(self.pairs))
                self.pairs.append(pair)
                self._runs.append([run_of[key] for key in keys])
        exact = copy.copy(self.program)
        exact.tolerance = 0  # a relation may be stricter than the program's tolerance
        self._original, self._engine = replace(original, program=exact), engine
        self._replayer = Replayer(mutants, self._original, engine)
        # Mutants of one batch that behave alike share a result, and so a verdict.
        self._results: dict[object, Result] = {}
        self._verdicts: dict[object, Cell] = {}

    def rows(self) -> dict[str, str]:
        """For each mutant, a cell for each pair."""
        by_run = ENGINES[self._engine].fill(self.mutants, self._original)
        batches = batched(list(zip(self.mutants, by_run, strict=True)), 2 * cores(), 100)
        rows: list[str] = []
        with Threads() as pool, progress("Judging", len(self.mutants), "mutants") as advance:
            for batch, records in zip(batches, pool.map(self._fetch, batches), strict=True):
                rows += self._judged(batch, records)
                advance(len(batch))
        return dict(zip(self.mutants.ids, rows, strict=True))

    def _fetch(self, batch: list[tuple[Mutant, str]]) -> list[Records]:
        inputs, wanted = self._original.inputs, []
        for mutant, cells in batch:
            wanted.append((mutant, [inputs[run] for run in _differing(cells)]))
        return self._replayer.records(wanted)

    def _judged(self, batch: list[tuple[Mutant, str]], fetched: list[Records]) -> list[str]:
        self._results.clear()
        self._verdicts.clear()
        rows, waiting, wanted = [], [], []
        for (mutant, cells), records in zip(batch, fetched, strict=True):
            row, follow_ups = self._first_row(cells, records)
            rows.append(row)
            waiting.append(follow_ups)
            tests = (test for own in follow_ups for test in own.tests)
            wanted.append((mutant, self.program.pack(tests)))
        answers = self._replayer.records(wanted)
        for row, follow_ups, records in zip(rows, waiting, answers, strict=True):
            for own in follow_ups:
                row[own.position] = self._cell_of_own(own, records)
        return ["".join(row) for row in rows]

    def _first_row(self, cells: str, records: Records) -> tuple[list[str], list[_OwnFollowUps]]:
        """A mutant's row as far as the shared runs decide it, and the pairs that need more runs."""
        changes = {run: self._result(run, records) for run in _differing(cells)}
        row = [max([cells[run] for run in runs], key=_WORST_LAST.index) for runs in self._runs]
        follow_ups = []
        for position in {user for run in changes for user in self._users[run]}:
            pair, source = self.pairs[position], changes.get(self._runs[position][0])
            rule = self.rules[pair.relation]
            if source and source.is_normal and rule.reads_result:
                tests = rule.follow_ups(pair.source, source)
                follow_ups.append(_OwnFollowUps(position, source, tests))
            elif row[position] == Cell.DIFFERENT:
                row[position] = self._cell_of_shared(position, changes)
        return row, follow_ups

    def _result(self, run: int, records: Records) -> Result:
        record = records[self._original.inputs[run]]
        key = run, record.behaviour
        if key not in self._results:
            self._results[key] = self.program.result(record, self._original.suite[run])
        return self._results[key]

    def _cell_of_shared(self, position: int, changes: Changes) -> Cell:
        pair = self.pairs[position]
        results = list(map(changes.get, self._runs[position], pair.results))
        key = position, *map(id, results)
        if key not in self._verdicts:
            self._verdicts[key] = _cell(self.rules[pair.relation], pair.tests, results)
        return self._verdicts[key]

    def _cell_of_own(self, own: _OwnFollowUps, records: Records) -> Cell:
        pair, results = self.pairs[own.position], [own.source_result]
        for test, packed in zip(own.tests, self.program.pack(own.tests), strict=True):
            results.append(self.program.result(records[packed], test))
        return _cell(self.rules[pair.relation], [pair.source, *own.tests], results)


def _differing(cells: str) -> list[int]:
    return [match.start() for match in re.finditer(Cell.DIFFERENT, cells)]


def _cell(rule: Rule, tests: Sequence[Test], results: Sequence[Result]) -> Cell:
    endings = {result.ending for result in results}
    if "crashed" in endings:
        return Cell.CRASHED
    if "over budget" in endings:
        return Cell.OVER_BUDGET
    return Cell.SURVIVED if rule.holds(tests, results) else Cell.DIFFERENT
