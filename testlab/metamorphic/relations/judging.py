"""Run pairs that hold on the original on every mutant, for a letter each."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from testlab.generation.search.guessing import inputs_of
from testlab.metamorphic.relations.pairs import Pair, bare
from testlab.metamorphic.relations.rule import Rule
from testlab.mutation.engines import ENGINES
from testlab.mutation.engines.replay import Replayer
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.table import check_size
from testlab.programs.original import run_original
from testlab.running.records import Input, RunRecord
from testlab.running.result import Result
from testlab.suites.suite import Suite, Test
from testlab.support.system import Threads, batched, cores, progress

Changes = dict[int, Result]  # a mutant's results, by column, where they are not the original's


class Judge:
    """An engine finds the runs that differ at all. Only those are fetched and put to a relation."""

    def __init__(
        self, mutants: Mutants, pairs: Sequence[Pair], rules: Mapping[str, Rule], engine: str
    ) -> None:
        self.mutants, self.program, self.rules = mutants, mutants.program, rules
        tests = {inputs_of(test): test for pair in pairs for test in pair.tests}
        check_size(len(mutants), max(len(tests), len(pairs)))
        named = tuple(bare(test, str(n)) for n, test in enumerate(tests.values()))
        original = run_original(
            self.program, Suite(self.program.interface, named), skip_failing=True
        )
        column = {inputs_of(test): index for index, test in enumerate(original.suite)}
        # A run that does not repeat can judge nothing.
        self.pairs = [p for p in pairs if all(inputs_of(test) in column for test in p.tests)]
        self._columns = [[column[inputs_of(test)] for test in p.tests] for p in self.pairs]
        self._users: dict[int, list[int]] = defaultdict(list)
        for index, columns in enumerate(self._columns):
            for each in columns:
                self._users[each].append(index)
        exact = copy.copy(self.program)
        exact.tolerance = 0  # a relation may be stricter than the program's tolerance
        self._original, self._engine = replace(original, program=exact), engine
        self._replayer = Replayer(mutants, self._original, engine)
        self._results: dict[object, Result] = {}
        self._verdicts: dict[object, bool] = {}

    def rows(self) -> dict[str, str]:
        """For each mutant, a letter for each pair."""
        cells = ENGINES[self._engine].fill(self.mutants, self._original)
        batches = batched(list(zip(self.mutants, cells, strict=True)), 2 * cores(), 100)
        rows: list[str] = []
        with Threads() as pool, progress("Judging", len(self.mutants), "mutants") as advance:
            for batch, records in zip(batches, pool.map(self._fetch, batches), strict=True):
                rows += self._judged(batch, records)
                advance(len(batch))
        return dict(zip(self.mutants.ids, rows, strict=True))

    def _fetch(self, batch: list[tuple[Mutant, str]]) -> list[dict[Input, RunRecord]]:
        inputs = self._original.inputs
        return self._replayer.records([(m, [inputs[c] for c in _kills(row)]) for m, row in batch])

    def _judged(
        self, batch: list[tuple[Mutant, str]], fetched: list[dict[Input, RunRecord]]
    ) -> list[str]:
        inputs, rows = self._original.inputs, []
        self._results.clear()
        self._verdicts.clear()
        due: list[dict[int, tuple[Result, tuple[Test, ...]]]] = []  # follow-ups of a mutant's own
        for (_, cells), records in zip(batch, fetched, strict=True):
            changes = {c: self._result(c, records[inputs[c]]) for c in _kills(cells)}
            row = [max([cells[c] for c in own], key="-.KTC".index) for own in self._columns]
            due.append({})
            for index in {user for column in changes for user in self._users[column]}:
                pair, source = self.pairs[index], changes.get(self._columns[index][0])
                if source and source.is_normal and self.rules[pair.relation].reads_result:
                    due[-1][index] = (
                        source,
                        self.rules[pair.relation].follow_ups(pair.source, source),
                    )
                elif row[index] == "K":
                    row[index] = self._letter(index, changes)
            rows.append(row)
        pack = self.program.pack
        wanted = [pack(test for _, tests in own.values() for test in tests) for own in due]
        answers = self._replayer.records([(m, w) for (m, _), w in zip(batch, wanted, strict=True)])
        for row, own, records in zip(rows, due, answers, strict=True):
            for index, (source, tests) in own.items():
                later = map(self.program.result, map(records.__getitem__, pack(tests)), tests)
                pair, results = self.pairs[index], [source, *later]
                holds = self.rules[pair.relation].holds([pair.source, *tests], results)
                row[index] = _letter(results, holds)
        return ["".join(row) for row in rows]

    def _result(self, column: int, record: RunRecord) -> Result:
        """Mutants that behave alike share a result, and so a verdict."""
        if (key := (column, record.behaviour)) not in self._results:
            self._results[key] = self.program.result(record, self._original.suite[column])
        return self._results[key]

    def _letter(self, index: int, changes: Changes) -> str:
        pair = self.pairs[index]
        results = list(map(changes.get, self._columns[index], pair.results))
        if (key := (index, *map(id, results))) not in self._verdicts:
            self._verdicts[key] = self.rules[pair.relation].holds(pair.tests, results)
        return _letter(results, self._verdicts[key])


def _kills(row: str) -> Iterator[int]:
    return (column for column, cell in enumerate(row) if cell == "K")


def _letter(results: Sequence[Result], holds: bool) -> str:
    endings = {each.ending for each in results}
    return "C" if "crashed" in endings else "T" if "over budget" in endings else "K."[holds]
