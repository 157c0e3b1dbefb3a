"""Run mutants with every variable watched, and learn which variables differ on each test."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path

from testlab.c import libc
from testlab.mutation.engines import separate
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.schemata.metamutant import Metamutant
from testlab.mutation.schemata.switches import Switches
from testlab.running.last_values import Calls, ended, last_values
from testlab.running.native import worker
from testlab.running.native.build import Executable
from testlab.running.native.probes.guards import Guarded, Numbered, build_guarded
from testlab.suites.interface import describe
from testlab.suites.suite import Call, Test
from testlab.suites.variables import Variable
from testlab.support.errors import CompileError, UnsupportedError
from testlab.support.system import Scratch, Threads, batched, cores, progress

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
        self._metamutant: Executable | None = None
        self._alone: dict[str, Executable] = {}

    def differences(
        self, tests: Sequence[Test], rows: Mapping[str, str], flags: Flags | None = None
    ) -> Iterator[tuple[range, Bits]]:
        """Block after block of tests. Only cells that are reached and end normally are run."""
        with Threads() as pool, progress("Watching", len(tests), "tests") as advance:
            if self._switches.numbers:
                pool.submit(getattr, self.program, "_guarded")  # built beside the metamutant
                self._switched()
            for block in self._blocks(tests):
                cut = {
                    id: row[block.start : block.stop].translate(_DUE) for id, row in rows.items()
                }
                due = {id: row.encode() for id, row in cut.items() if "?" in row}
                with Scratch() as folder:
                    self._write(folder / "tests", tests[block.start : block.stop], flags)
                    work = partial(self._compare, folder / "tests", due)
                    parts = list(pool.map(work, self._batches(list(due))))
                yield block, {id: bits for part in parts for id, bits in part.items()}
                advance(len(block))

    def values(self, test: Test, mutant: Mutant) -> tuple[Calls, Calls]:
        """The original's last values in each call, and the mutant's as far as it gets."""
        inputs = self.program._pack([test])
        (original,) = ended([test], worker.record(self.program._guarded, inputs))
        executable, number = self._runner(mutant.id)
        with Scratch() as folder:
            worker.write_tests(folder / "tests", inputs, [original])
            (own,) = worker.replay(executable, folder / "tests", [worker.Job(b"?", number)])
        return last_values(original, test, self.variables), last_values(own, test, self.variables)

    def _blocks(self, tests: Sequence[Test]) -> Iterator[range]:
        most = min(_MOST_TESTS, _MOST_BYTES // (len(self.mutants) * self.width))
        start = values = 0
        for end, test in enumerate(tests, 1):
            values += len(test.calls) * len(self.variables)
            if values >= _MOST_VALUES or end - start >= most or end == len(tests):
                yield range(start, end)
                start, values = end, 0

    def _write(self, path: Path, tests: Sequence[Test], flags: Flags | None) -> None:
        """Record the original. Run it again at another time and place, to see what is steady."""
        inputs, count = self.program._pack(tests), len(self.variables)
        records = ended(tests, worker.record(self.program._guarded, inputs))
        worker.write_tests(path, inputs, records)
        again, job = (
            self._switched() or self.program._guarded,
            worker.Job(b"?" * len(tests), 0, count),
        )
        (reply,) = worker.judge(again, path, [job], self.program.tolerance, "variables", epoch=1)
        for at, byte in enumerate(reply[len(tests) :]):
            self.unsteady.update(at % self.width * 8 + n for n in range(8) if byte >> n & 1)
        if flags or self.unsteady:
            masks = []
            for test in tests:
                mask = bytearray().join(flags(c) if flags else b"\1" * count for c in test.calls)
                for number in self.unsteady:
                    mask[number::count] = bytes(len(test.calls))
                masks.append(bytes(mask))
            worker.write_tests(path, inputs, records, flags=masks)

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

    def _compare(self, tests: Path, rows: Mapping[str, bytes], ids: list[str]) -> Bits:
        executable, first = self._runner(ids[0])
        count, numbers = len(self.variables), self._switches.numbers
        jobs = [worker.Job(rows[id], numbers.get(id, 0), count) for id in ids]
        may_share = first not in self._initial
        tolerance = self.program.tolerance
        replies = worker.judge(executable, tests, jobs, tolerance, "variables", may_share)
        return {id: reply[len(rows[id]) :] for id, reply in zip(ids, replies, strict=True)}

    def _runner(self, id: str) -> tuple[Executable, int]:
        if id in self._switches.numbers and (executable := self._switched()):
            return executable, self._switches.numbers[id]
        if id not in self._alone:
            self._alone[id] = _build_alone(self.mutants[id], self.variables)
        return self._alone[id], 0

    def _switched(self) -> Executable | None:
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
                self._metamutant = built
            except (CompileError, UnsupportedError):
                self._switches = Switches([])
        return self._metamutant


@lru_cache(maxsize=2)  # a workbench runs one test after another on the same mutants
def watcher_of(mutants: Mutants, engine: str = "schemata") -> Watcher:
    return Watcher(mutants, engine)


def _build_alone(mutant: Mutant, variables: Sequence[Variable]) -> Executable:
    writers, old = separate.writers_of(mutant, Guarded, spans=True), mutant.program.interface
    interface = describe([each.unit for each in writers], old.entry, old.outputs)
    own = list(interface.variables.watched.values())
    return build_guarded(writers, interface, counterparts(mutant, variables, own))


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
