"""Which mutants some tests kill: a quick estimate for guesses, and the verdict for those kept."""

from collections.abc import Collection, Sequence
from functools import cache, cached_property

from testlab.generation.search.finish import with_expected
from testlab.generation.search.trials import cost
from testlab.model.checker import Model
from testlab.mutation.engines import schemata, separate
from testlab.mutation.mutant import Mutants
from testlab.mutation.schemata.rows import OVERFLOW, UNSURE
from testlab.mutation.table import KILLS, Cell, has_kill
from testlab.programs.original import run_original
from testlab.running.batch import Batch, Job
from testlab.running.records import FULL, Limits, RunRecord
from testlab.suites.calls import Test
from testlab.support.errors import CompileError, OriginalFailsError, UnsupportedError

_OVERHEAD = 100_000  # steps, which cost as much as the start of the workers


class Judge:
    def __init__(self, model: Model, mutants: Mutants) -> None:
        self.model, self.program = model, model.program
        self.mutants = mutants  # the whole metamutant is built once, and serves any of them
        self.work = 0  # of the estimates, in steps
        self._build_alone = cache(separate.build_alone)

    @cached_property
    def _built(self) -> schemata.Built | None:
        try:
            return schemata.prepare(self.mutants)
        except (CompileError, UnsupportedError):
            return None

    def estimate(
        self, tests: Sequence[Test], ids: Collection[str], limits: Limits, *, screens: bool = True
    ) -> dict[str, str]:
        """A row for each mutant. The original runs only once, and a mutant has few steps to spare.

        So a `T` may be only slow. A test on which the original does not end reaches nothing.
        """
        runner = self._built.runner if self._built else self.program.runner
        inputs = self.program.pack(tests)
        records = runner.record_soundly(inputs, limits) if tests else []
        ended = [at for at, record in enumerate(records) if record.has_ended]
        if not ended:
            return dict.fromkeys(ids, Cell.NOT_REACHED * len(tests))
        records = [records[at] for at in ended]
        batch = Batch.to_judge([inputs[at] for at in ended], records, limits=_tight)
        mutants, rows = [self.mutants[id] for id in ids], {}
        if self._built:
            rows = schemata.estimate(self._built, batch, records, mutants, screens=screens)
        for mutant in mutants:
            if mutant.id not in rows:  # it has no switch
                (rows[mutant.id],) = self._build_alone(mutant).judge(batch, [Job(batch.every_test)])
        self._count_work(records, rows.values())
        cells = {id: row.decode().replace(OVERFLOW, Cell.OVER_BUDGET) for id, row in rows.items()}
        return {id: _spread(cells[id], ended, len(tests)) for id in ids}

    def _count_work(self, records: Sequence[RunRecord], rows: Collection[bytes]) -> None:
        """To screen a mutant costs about an eighth of a run."""
        self.work += _OVERHEAD
        for at, record in enumerate(records):
            column = bytes(row[at] for row in rows)
            screened = column.count(Cell.NOT_INFECTED.encode())
            runs = len(column) - screened - column.count(Cell.NOT_REACHED.encode())
            self.work += cost(self.program, record) * (1 + runs + screened // 8)

    def fault_on_all(self, tests: Sequence[Test]) -> str:
        """Why the original fails the first of these tests, if it fails them all."""
        numbered = [Test(str(index), test.calls) for index, test in enumerate(tests)]
        try:
            run_original(self.program, self.program.suite(numbered), skip_failing=True)
        except OriginalFailsError as error:
            return next(iter(error.failures.values()))
        return ""

    def verdict(self, tests: Sequence[Test], ids: Collection[str]) -> list[set[str]]:
        """Which of `ids` each test kills. One that is not allowed, or has a fault, kills none.

        It is dear to show that a mutant is endless, so that is done only if nothing else kills it.
        """
        kills: list[set[str]] = [set() for _ in tests]
        numbered = (Test(str(index), test.calls) for index, test in enumerate(tests))
        allowed = list(filter(self.model.allows, numbered)) if ids else []
        sound = list(filter(None, with_expected(self.program, allowed, may_abort=True)))
        if not sound:
            return kills
        rows = self.estimate(sound, ids, FULL, screens=False)
        rows = {id: row.replace(Cell.OVER_BUDGET, UNSURE) for id, row in rows.items()}
        if doubtful := [id for id, row in rows.items() if UNSURE in row and not has_kill(row)]:
            rows |= self._exact_rows(sound, doubtful)
        for test, killed in zip(sound, kills_in(rows, len(sound)), strict=True):
            kills[int(test.name)] = killed
        return kills

    def _exact_rows(self, tests: list[Test], ids: list[str]) -> dict[str, str]:
        suite, mutants = self.program.suite(tests), [self.mutants[id] for id in ids]
        try:
            original = run_original(self.program, suite, skip_failing=True, explains=False)
        except OriginalFailsError:
            return {}
        places = [suite.names.index(name) for name in original.suite.names]
        rows = zip(ids, schemata.fill(self.mutants, original, mutants), strict=True)
        return {id: _spread(row, places, len(tests)) for id, row in rows}


def kills_in(rows: dict[str, str], count: int) -> list[set[str]]:
    """For each of `count` columns, the ids of the rows that have a kill there."""
    kills: list[set[str]] = [set() for _ in range(count)]
    for id, row in rows.items():
        if has_kill(row):
            for at, cell in enumerate(row):
                if cell in KILLS:
                    kills[at].add(id)
    return kills


def _tight(original: RunRecord) -> Limits:
    return original.limits()._replace(steps=300 + 4 * original.steps, spare_steps=0)


def _spread(cells: str, places: list[int], width: int) -> str:
    """The row, with its cells at these places of a wider one."""
    if len(cells) == width:
        return cells
    by_place = dict(zip(places, cells, strict=True))
    return "".join(by_place.get(place, Cell.NOT_REACHED) for place in range(width))
