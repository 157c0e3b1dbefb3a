"""Run mutants with every variable watched, and learn which variables differ on each test."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial

from testlab.c import libc
from testlab.mutation.engines import separate
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.schemata.metamutant import Metamutant
from testlab.mutation.schemata.switches import Switches
from testlab.running.batch import Batch, Job
from testlab.running.last_values import Calls, ended, last_values
from testlab.running.native.probes.guards import Guarded, Numbered, build_guarded
from testlab.running.runner import Runner
from testlab.suites.interface import describe
from testlab.suites.suite import Call, Test
from testlab.suites.variables import Variable
from testlab.support.errors import CompileError, UnsupportedError
from testlab.support.system import Threads, batched, cores, progress

MAX_VARIABLES = 1 << 14  # as in `runtime/last_values.c`
# What one block of tests may hold, so that memory does not grow with the suite.
_MOST_TESTS, _MOST_VALUES, _MOST_BYTES = 500, 500_000, 32 << 20
_DUE = str.maketrans(dict.fromkeys(".iK", "?") | dict.fromkeys("rCT_", "-"))

Bits = dict[str, bytes]  # by mutant: for each test of a block, a bit for each variable
Flags = Callable[[Call], bytes]  # a byte for each variable, which says whether to compare it


class _GuardedMetamutant(Guarded, Metamutant):
    pass


class Watcher:
    """Workers compare each call's values with the original's, and only the verdicts come back."""

    def __init__(self, mutants: Mutants, engine: str = "schemata") -> None:
        self.mutants, self.program = mutants, mutants.program
        self.variables = list(self.program.interface.variables.watched.values())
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
                pool.submit(getattr, self.program, "guarded")  # built beside the metamutant
                self._switched()
            for block in self._blocks(tests):
                cut = {
                    id: row[block.start : block.stop].translate(_DUE) for id, row in rows.items()
                }
                due = {id: row.encode() for id, row in cut.items() if "?" in row}
                batch = self._batch(tests[block.start : block.stop], flags)
                parts = list(pool.map(partial(self._compare, batch, due), self._batches(list(due))))
                yield block, {id: bits for part in parts for id, bits in part.items()}
                advance(len(block))

    def values(self, test: Test, mutant: Mutant) -> tuple[Calls, Calls]:
        """The original's last values in each call, and the mutant's as far as it gets."""
        inputs = self.program.pack([test])
        (original,) = ended([test], self.program.guarded.record(inputs))
        runner, number = self._runner(mutant.id)
        (own,) = runner.replay(Batch.to_judge(inputs, [original]), [Job(b"?", number)])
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
        for at, byte in enumerate(bits):
            self.unsteady.update(at % self.width * 8 + n for n in range(8) if byte >> n & 1)
        if flags or self.unsteady:
            masks = []
            for test in tests:
                mask = bytearray().join(flags(c) if flags else b"\1" * count for c in test.calls)
                for number in self.unsteady:
                    mask[number::count] = bytes(len(test.calls))
                masks.append(bytes(mask))
            return Batch.to_judge(inputs, records, masks)
        return batch

    def _batches(self, ids: list[str]) -> list[list[str]]:
        numbers = self._switches.numbers
        shared = [id for id in ids if id in numbers and numbers[id] not in self._initial]
        initial = [id for id in ids if numbers.get(id) in self._initial]
        alone = [[id] for id in ids if id not in numbers]
        return batched(shared, 4 * cores()) + batched(initial, cores()) + alone

    @cached_property
    def _initial(self) -> set[int]:
        """A changed initial value is set as a process starts, so these cannot share one."""
        return {number for each in self._switches.initial.values() for number, _, _ in each}

    def _compare(self, batch: Batch, rows: Mapping[str, bytes], ids: list[str]) -> Bits:
        runner, first = self._runner(ids[0])
        count, numbers = len(self.variables), self._switches.numbers
        jobs = [Job(rows[id], numbers.get(id, 0), count) for id in ids]
        may_share = first not in self._initial
        bits = runner.compare_variables(batch, jobs, may_share=may_share)
        return dict(zip(ids, bits, strict=True))

    def _runner(self, id: str) -> tuple[Runner, int]:
        if id in self._switches.numbers and (runner := self._switched()):
            return runner, self._switches.numbers[id]
        if id not in self._alone:
            self._alone[id] = _build_alone(self.mutants[id], self.variables)
        return self._alone[id], 0

    def _switched(self) -> Runner | None:
        """The metamutant with guards. If it cannot be built, each mutant is compiled alone."""
        if not self._metamutant and self._switches.numbers:
            program, switches = self.program, self._switches
            defined, numbered = libc.defined_names(program.units), dict(enumerate(self.variables))
            writers = [
                _GuardedMetamutant(program.sources, unit, defined, switches)
                for unit in program.units
            ]
            try:
                built = build_guarded(writers, program.interface, numbered, len(switches.probes))
                self._metamutant = Runner(program, built)
            except (CompileError, UnsupportedError):
                self._switches = Switches([])
        return self._metamutant


@lru_cache(maxsize=2)  # a workbench runs one test after another on the same mutants
def watcher_of(mutants: Mutants, engine: str = "schemata") -> Watcher:
    return Watcher(mutants, engine)


def _build_alone(mutant: Mutant, variables: Sequence[Variable]) -> Runner:
    writers, old = separate.writers_of(mutant, Guarded, spans=True), mutant.program.interface
    interface = describe([each.unit for each in writers], old.entry, old.outputs)
    own = list(interface.variables.watched.values())
    built = build_guarded(writers, interface, counterparts(mutant, variables, own))
    return Runner(mutant.program, built)


def counterparts(mutant: Mutant, originals: Sequence[Variable], own: list[Variable]) -> Numbered:
    """The mutant's variables, under the original's numbers. One that is gone stays unset."""

    def key(each: Variable) -> tuple[object, ...]:
        place = each.unit and each.unit.file.name, each.function and each.function.name
        return *place, each.root, each.path, str(each.type)

    ours, theirs = defaultdict(list), defaultdict(list)
    for number, each in enumerate(originals):
        ours[key(each)].append(number)
    for each in own:
        theirs[key(each)].append(each)
    span, found = mutant.edit.span, Numbered()
    for name, numbers in ours.items():
        if len(numbers) != len(theirs[name]):  # the change removes a declaration
            numbers = [n for n in numbers if not span.start <= originals[n].where.start < span.end]
        found |= dict(zip(numbers, theirs[name], strict=False))
    return found
