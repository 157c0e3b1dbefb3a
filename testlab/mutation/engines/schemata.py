"""The `schemata` engine: compile once, and run only the cells that a test reaches and infects."""

import warnings
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple
from weakref import WeakKeyDictionary

from testlab.c import libc
from testlab.mutation.engines import separate
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.schemata import reach
from testlab.mutation.schemata.screening import Regions, ScreenedMetamutant, screen
from testlab.mutation.schemata.switches import Switches
from testlab.programs.original import Original
from testlab.running.batch import Batch, Job
from testlab.running.native.build import build
from testlab.running.runner import Runner
from testlab.support.errors import CompileError, LabWarning, UnsupportedError
from testlab.support.system import Threads, batched, cores, progress

Rows = dict[str, bytes]  # by mutant, with `?` for each cell that is not yet known
_NOT_RUN = bytes(code if code in b"-.C" else ord("_") for code in range(256))


class Built(NamedTuple):
    switches: Switches
    regions: Regions
    runner: Runner


_built: WeakKeyDictionary[Mutants, Built] = WeakKeyDictionary()


def fill(
    held: Mutants,
    original: Original,
    only: Sequence[Mutant] | None = None,
    *,
    stops_at_kill: bool = False,
) -> list[str]:
    """A row for each mutant that the metamutant holds, or for some of them.

    With `stops_at_kill`, the cells of a killed mutant may be `_`, for not run.
    """
    mutants = held if only is None else only
    try:
        built = prepare(held)
        rows = reached(built, original, mutants)
    except (CompileError, UnsupportedError) as error:
        message = f"Each mutant is compiled alone, which is slower. {error}"
        warnings.warn(message, LabWarning, stacklevel=4)
        return separate.fill(mutants, original)
    rows |= _screened(built, original.batch, rows)
    if stops_at_kill:
        rows |= {id: row.translate(_NOT_RUN) for id, row in rows.items() if b"C" in row}
    rows |= _judged(built, original.batch, rows, stops_at_kill)
    cells = {id: row.decode() for id, row in rows.items()}
    # The metamutant's frames are larger, so a stack overflow (S) may not be the mutant's own.
    alone = [mutant for mutant in mutants if "S" in cells.get(mutant.id, "S")]
    for mutant, row in zip(alone, separate.fill(alone, original) if alone else [], strict=True):
        known = cells.get(mutant.id, "S" * len(row))
        cells[mutant.id] = "".join(b if a == "S" else a for a, b in zip(known, row, strict=True))
    return [cells[mutant.id] for mutant in mutants]


def prepare(mutants: Mutants) -> Built:
    """Build the metamutant, once for as long as these mutants are kept."""
    if mutants not in _built:
        program, switches = mutants.program, Switches(mutants)
        defined, regions = libc.defined_names(program.units), Regions(switches)
        writers = [
            ScreenedMetamutant(program.sources, unit, defined, switches, regions)
            for unit in program.units
        ]
        executable = build(writers, program.interface, len(switches.probes))
        _built[mutants] = Built(switches, regions, Runner(program, executable))
    return _built[mutants]


def reached(built: Built, original: Original, mutants: Sequence[Mutant]) -> Rows:
    """`?` under the tests that reach a mutant, and `-` under the others."""
    records = built.runner.record(original.inputs)
    for test, own, expected in zip(original.suite, records, original.records, strict=True):
        if (own.behaviour, own.steps) != (expected.behaviour, expected.steps):
            raise UnsupportedError(
                f"On test {test.name} the program behaves differently when its memory is laid out "
                "differently, which points to undefined behaviour."
            )
    probed, everywhere = reach.by_probe(records, len(built.switches.probes)), b"?" * len(records)
    return {
        mutant.id: reach.any_of([probed[probe] for probe in probes]) if probes else everywhere
        for mutant in mutants
        if (probes := built.switches.reach.get(mutant.id)) is not None
    }


def _screened(built: Built, batch: Batch, rows: Rows) -> Rows:
    numbers, region = built.switches.numbers, built.regions.of

    def work(ids: list[str]) -> list[bytes]:
        jobs = [Job(rows[id], numbers[id], region[id]) for id in ids]
        return screen(built.runner, batch, jobs)

    due = sorted((id for id in rows if id in region and b"?" in rows[id]), key=region.__getitem__)
    batches: list[list[str]] = []
    for _, ids in groupby(due, region.__getitem__):  # classes are numbered within a whole region
        if not batches or len(batches[-1]) > min(len(due) // cores(), 1000):
            batches.append([])
        batches[-1] += ids
    return _in_parallel("Screening", work, batches)


def _judged(built: Built, batch: Batch, rows: Rows, stops_at_kill: bool) -> Rows:
    numbers, region = built.switches.numbers, built.regions.of
    # A changed initial value is set as a process starts, so such a mutant cannot share one.
    initial = {number for each in built.switches.initial.values() for number, _, _ in each}

    def work(ids: list[str]) -> list[bytes]:
        jobs = [Job(rows[id], numbers[id], built.regions.site(id)) for id in ids]
        may_share = jobs[0].mutant not in initial
        return built.runner.judge(batch, jobs, stops_at_kill=stops_at_kill, may_share=may_share)

    due = [id for id, row in rows.items() if row.strip(b"-.C_")]
    due.sort(key=lambda id: region.get(id, 0))
    batches = batched([id for id in due if numbers[id] not in initial], 4 * cores())
    batches += batched([id for id in due if numbers[id] in initial], cores())
    return _in_parallel("Running", work, batches)


def _in_parallel(
    label: str, work: Callable[[list[str]], list[bytes]], batches: list[list[str]]
) -> Rows:
    rows: Rows = {}
    with Threads() as pool, progress(label, sum(map(len, batches)), "mutants") as advance:
        for ids, done in zip(batches, pool.map(work, batches), strict=True):
            rows.update(zip(ids, done, strict=True))
            advance(len(ids))
    return rows
