"""Run mutants with every variable watched, and learn which variables differ on each test."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial

from testlab.mutation.engines import separate
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.schemata.metamutant import Metamutant
from testlab.mutation.schemata.rows import DUE, Rows, due_at
from testlab.mutation.schemata.switches import Switches
from testlab.mutation.table import Cell
from testlab.running.batch import Batch, Job
from testlab.running.last_values import Calls, ended, last_values
from testlab.running.native.probes.guards import LastValueGuards, Numbered
from testlab.running.runner import Runner
from testlab.running.target import Target
from testlab.suites.calls import EntryCall, Test
from testlab.suites.interface import describe
from testlab.suites.variables import Variable
from testlab.support.errors import CompileError, UnsupportedError
from testlab.support.system import Threads, progress

MAX_VARIABLES = 1 << 14  # as in `runtime/last_values.c`
# What one block of tests may hold, so that memory does not grow with the suite.
_MOST_TESTS, _MOST_VALUES, _MOST_BYTES = 500, 500_000, 32 << 20
# Only these cells are run again: the others change nothing, or do not end normally.
_TO_RUN = due_at(Cell.SURVIVED, Cell.NOT_PROPAGATED, Cell.DIFFERENT)

Bits = dict[str, bytes]  # by mutant: for each test of a block, a bit for each variable
Flags = Callable[[EntryCall], bytes]  # a byte for each variable, which says whether to compare it


class Watcher:
    """Workers compare each call's values with the original's, and only the verdicts come back."""

    def __init__(self, mutants: Mutants, engine: str = "schemata") -> None:
        self.mutants, self.program = mutants, mutants.program
        self.variables = list(self.program.variables.watched.values())
        if len(self.variables) > MAX_VARIABLES:
            raise UnsupportedError(
                f"{self.program.name} has {len(self.variables):,} variables, which is past the "
                f"limit of {MAX_VARIABLES:,}. Load fewer of its files."
            )
        self.width = (len(self.variables) + 7) // 8
        self.unsteady: set[int] = set()  # variables in which the original differs from itself
        self._switches = Switches(mutants if engine != "compile" else [])
        self._metamutant: Runner | None = None
        self._alone: dict[str, Runner] = {}

    def differences(
        self, tests: Sequence[Test], rows: Mapping[str, str], flags: Flags | None = None
    ) -> Iterator[tuple[range, Bits]]:
        """Block after block of tests. Only cells that are reached and end normally are run."""
        with Threads() as pool, progress("Watching", len(tests), "tests") as advance:
            if self._switches.numbers:
                pool.submit(lambda: self.program.guarded)  # built beside the metamutant
                self._switched()
            for block in self._blocks(tests):
                due = _due(rows, block)
                batch = self._batch(tests[block.start : block.stop], flags)
                parts = list(pool.map(partial(self._compare, batch, due), self._groups(list(due))))
                yield block, {id: bits for part in parts for id, bits in part.items()}
                advance(len(block))

    def values(self, test: Test, mutant: Mutant) -> tuple[Calls, Calls]:
        """The original's last values in each call, and the mutant's as far as it gets."""
        inputs = self.program.pack([test])
        (original,) = ended([test], self.program.guarded.record(inputs))
        runner, number = self._runner(mutant.id)
        (own,) = runner.replay(Batch.to_judge(inputs, [original]), [Job(DUE.encode(), number)])
        return last_values(original, test, self.variables), last_values(own, test, self.variables)

    def _blocks(self, tests: Sequence[Test]) -> Iterator[range]:
        most = min(_MOST_TESTS, _MOST_BYTES // (len(self.mutants) * self.width))
        start = values = 0
        for end, test in enumerate(tests, 1):
            values += len(test.calls) * len(self.variables)
            if values >= _MOST_VALUES or end - start >= most or end == len(tests):
                yield range(start, end)
                start, values = end, 0

    def _batch(self, tests: Sequence[Test], flags: Flags | None) -> Batch:
        """Record the original. Run it again at another time and place, to see what is steady."""
        inputs, count = self.program.pack(tests), len(self.variables)
        records = ended(tests, self.program.guarded.record(inputs))
        batch, again = Batch.to_judge(inputs, records), self._switched() or self.program.guarded
        (bits,) = again.compare_variables(batch, [Job(batch.every_test, 0, count)], epoch=1)
        for index, byte in enumerate(bits):
            first = index % self.width * 8
            self.unsteady.update(first + bit for bit in range(8) if byte >> bit & 1)
        if flags or self.unsteady:
            return Batch.to_judge(inputs, records, [self._mask(test, flags) for test in tests])
        return batch

    def _mask(self, test: Test, flags: Flags | None) -> bytes:
        """The flags of all of a test's calls. An unsteady variable is never compared."""
        count = len(self.variables)
        mask = bytearray().join(flags(call) if flags else b"\1" * count for call in test.calls)
        for number in self.unsteady:
            mask[number::count] = bytes(len(test.calls))
        return bytes(mask)

    def _groups(self, ids: list[str]) -> list[list[str]]:
        numbers = self._switches.numbers
        alone = [[id] for id in ids if id not in numbers]
        return self._switches.groups([id for id in ids if id in numbers]) + alone

    def _compare(self, batch: Batch, rows: Rows, ids: list[str]) -> Bits:
        runner, _ = self._runner(ids[0])
        count, numbers = len(self.variables), self._switches.numbers
        jobs = [Job(rows[id], numbers.get(id, 0), count) for id in ids]
        bits = runner.compare_variables(batch, jobs, may_share=self._switches.may_share(ids[0]))
        return dict(zip(ids, bits, strict=True))

    def _runner(self, id: str) -> tuple[Runner, int]:
        runner = self._switched() if id in self._switches.numbers else None
        if runner:
            return runner, self._switches.numbers[id]
        if id not in self._alone:
            self._alone[id] = _build_alone(self.mutants[id], self.variables)
        return self._alone[id], 0

    def _switched(self) -> Runner | None:
        """The metamutant with guards. If it cannot be built, each mutant is compiled alone."""
        if not self._metamutant and self._switches.numbers:
            probes = [Metamutant(self._switches), LastValueGuards(self.program)]
            try:
                self._metamutant = Runner(self.program, probes)
            except (CompileError, UnsupportedError):
                self._switches = Switches([])
        return self._metamutant


@lru_cache(maxsize=2)  # a workbench runs one test after another on the same mutants
def watcher_of(mutants: Mutants, engine: str = "schemata") -> Watcher:
    return Watcher(mutants, engine)


def _due(rows: Mapping[str, str], block: range) -> Rows:
    cut = {id: row[block.start : block.stop].translate(_TO_RUN) for id, row in rows.items()}
    return {id: row.encode() for id, row in cut.items() if DUE in row}


def _build_alone(mutant: Mutant, variables: Sequence[Variable]) -> Runner:
    """Its interface is worked out afresh, since the variables must be those of its own trees."""
    code = separate.target_of(mutant, spans=True)
    interface = describe(code.units, code.entry, code.interface.outputs)
    target = Target(code.sources, code.units, interface, code.tolerance)
    own = counterparts(mutant, variables, list(target.variables.watched.values()))
    return Runner(target, [LastValueGuards(target, own)], uncounted=separate.helper_of(mutant))


def counterparts(mutant: Mutant, originals: Sequence[Variable], own: list[Variable]) -> Numbered:
    """The mutant's variables, under the original's numbers. One that is gone stays unset."""

    def key(variable: Variable) -> tuple[object, ...]:
        file = variable.unit.file.name if variable.unit else None
        function = variable.function.name if variable.function else None
        return file, function, variable.root, variable.path, str(variable.type)

    def is_edited(number: int) -> bool:
        (file, start, end), where = mutant.edit.span, originals[number].where
        return where.file is file and start <= where.start < end

    ours, theirs = defaultdict(list), defaultdict(list)
    for number, variable in enumerate(originals):
        ours[key(variable)].append(number)
    for variable in own:
        theirs[key(variable)].append(variable)
    found = Numbered()
    for name, numbers in ours.items():
        if len(numbers) != len(theirs[name]):  # the change removes a declaration
            numbers = [number for number in numbers if not is_edited(number)]
        found |= dict(zip(numbers, theirs[name], strict=False))
    return found
