"""The `schemata` engine: compile once, and run only the cells that a test reaches and infects.

`schemata/mutant_schemata.py` has the method without these shortcuts.
"""

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import NamedTuple
from weakref import WeakKeyDictionary

from testlab.mutation.engines import long_runs, separate
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.schemata import optimising
from testlab.mutation.schemata.metamutant import Metamutant, Reach
from testlab.mutation.schemata.rows import (
    DUE,
    NOT_RUN,
    OVERFLOW,
    Rows,
    any_of,
    by_flag,
    has_due,
    in_parallel,
)
from testlab.mutation.schemata.screening import Regions, Screen, screen
from testlab.mutation.schemata.switches import Switches
from testlab.mutation.table import KILLS, Cell
from testlab.programs.original import Original
from testlab.running.batch import Batch, Job
from testlab.running.records import RunRecord
from testlab.running.runner import Runner
from testlab.support.errors import CompileError, LabWarning, UnsupportedError, warn
from testlab.support.system import batched, cores

_MOST_SCREENED = 1000  # about how many mutants one run of the original screens
_MOST_JUDGED, _GROUPS_A_CORE = 100, 4
_MOST_LONG = 16  # mutants for one worker, where runs are long
_SMALL_WORK = 2_000_000  # steps, for which one worker is enough
# Screening leaves these letters in the cells that need no run.
_SETTLED = (Cell.NOT_REACHED + Cell.NOT_INFECTED + Cell.SURVIVED + Cell.CRASHED + NOT_RUN).encode()
_KILLS = "".join(KILLS).encode()
_KNOWN = _SETTLED + _KILLS
_GIVE_UP = bytes(letter if letter in _KNOWN else ord(NOT_RUN) for letter in range(256))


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

    With `stops_at_kill`, the cells of a killed mutant may be `_`, for not run. A run may also
    end at a wrong output, with `K`, though it would go on to crash or loop.
    """
    mutants = held if only is None else only
    try:
        built = prepare(held)
        rows = reached(built, original, mutants)
    except (CompileError, UnsupportedError) as error:
        warn(LabWarning(f"Each mutant is compiled alone, which is slower. {error}"))
        return separate.fill(mutants, original)
    # One short test, as a workbench adds, takes less time than starting more processes would.
    is_small = len(original.inputs) == 1 and len(rows) * original.records[0].steps < _SMALL_WORK
    fastest = _optimised(held, original, rows) or built
    if not is_small:
        rows |= _screened(fastest, original.batch, rows)
    if stops_at_kill:
        rows |= _given_up(rows, original)
    is_long = any(record.steps > long_runs.LONG for record in original.records)
    judge = partial(_judged, fastest, rows=rows, stops_at_kill=stops_at_kill, is_long=is_long)
    # A row that stopped at a run that is only handed over would lack its later kills.
    if is_long and fastest is not built and (len(original.inputs) == 1 or not stops_at_kill):
        rows |= long_runs.handing_over(judge, held, original)
    else:
        rows |= judge(original.batch, is_small=is_small)
    if stops_at_kill:  # so that a killed mutant is not compiled alone for an overflow
        rows |= _given_up(rows, original)
    return _completed(mutants, original, rows)


def _given_up(rows: Rows, original: Original) -> Rows:
    """The rows that have enough kills, with `_` for each cell that is still open."""
    enough = 2 if original.program.has_c_tests else 1
    killed = (id for id, row in rows.items() if sum(map(row.count, _KILLS)) >= enough)
    return {id: rows[id].translate(_GIVE_UP) for id in killed}


def prepare(mutants: Mutants) -> Built:
    """Build the metamutant, once for as long as these mutants are kept."""
    if mutants not in _built:
        switches = Switches(mutants)
        regions = Regions(switches)
        probes = [Metamutant(switches), Screen(switches, regions), Reach(switches)]
        _built[mutants] = Built(switches, regions, Runner(mutants.program, probes))
    return _built[mutants]


def _optimised(held: Mutants, original: Original, rows: Rows) -> Built | None:
    """For long work, the metamutant is built again, with the optimiser and with no flags to set."""
    pays = optimising.pays(rows, original.records, len(held))
    if not (pays and optimising.is_safe(held.program)):
        return None
    switches, regions, _ = prepare(held)
    probes = [Metamutant(switches), Screen(switches, regions)]
    runner, batch = Runner(held.program, probes, options=optimising.OPTIONS), original.batch
    (own,) = runner.judge(batch, [Job(batch.every_test, 0, len(regions.numbers) + 1)])
    return None if own.strip(Cell.SURVIVED.encode()) else Built(switches, regions, runner)


def reached(built: Built, original: Original, mutants: Sequence[Mutant]) -> Rows:
    """A row for each switched mutant, in which the tests that reach it are due."""
    records, behaviour = built.runner.record(original.inputs), original.program.behaviour
    for test, own, expected in zip(original.suite, records, original.records, strict=True):
        if (behaviour(own), own.steps) != (behaviour(expected), expected.steps):
            raise UnsupportedError(
                f"On test {test.name} the program behaves differently when its memory is laid out "
                "differently, which points to undefined behaviour."
            )
    return _reached(built, records, mutants)


def estimate(
    built: Built,
    batch: Batch,
    records: Sequence[RunRecord],
    mutants: Sequence[Mutant],
    *,
    screens: bool = True,
) -> Rows:
    """For a search: a row for each switched mutant, with `r` where screening saw no infection.

    The records are the metamutant's own, so nothing has checked them against the original.
    """
    rows = _reached(built, records, mutants)
    is_small = len(rows) * sum(record.steps for record in records) < _SMALL_WORK
    if screens:
        rows |= _screened(built, batch, rows, is_small)
    rows = {id: row.replace(b".", Cell.NOT_INFECTED.encode()) for id, row in rows.items()}
    return rows | _judged(built, batch, rows, stops_at_kill=False, is_small=is_small)


def _reached(built: Built, records: Sequence[RunRecord], mutants: Sequence[Mutant]) -> Rows:
    reaching, rows = by_flag(records), {}
    for mutant in mutants:
        flags = built.switches.reach.get(mutant.id)
        if flags:
            rows[mutant.id] = any_of(reaching[flag] for flag in flags)
        elif flags is not None:  # a first value, which every test reaches
            rows[mutant.id] = DUE.encode() * len(records)
    return rows


def _screened(built: Built, batch: Batch, rows: Rows, is_small: bool = False) -> Rows:
    """Settle the cells in which a mutant's expression always gives the original's value."""
    numbers, region_of = built.switches.numbers, built.regions.of

    def work(ids: list[str]) -> list[bytes]:
        jobs = [Job(rows[id], numbers[id], region_of[id]) for id in ids]
        return screen(built.runner, batch, jobs)

    due = [id for id, row in rows.items() if id in region_of and has_due(row)]
    size = min(len(due) // (1 if is_small else cores()), _MOST_SCREENED)
    return in_parallel("Screening", work, built.regions.groups(due, size))


def _judged(
    built: Built,
    batch: Batch,
    rows: Rows,
    stops_at_kill: bool,
    is_small: bool = False,
    *,
    is_long: bool = False,
) -> Rows:
    """Run the cells that are left."""
    switches, regions = built.switches, built.regions

    def work(ids: list[str]) -> list[bytes]:
        jobs = [Job(rows[id], switches.numbers[id], regions.site(id)) for id in ids]
        may_share = switches.may_share(ids[0])
        return built.runner.judge(batch, jobs, stops_at_kill=stops_at_kill, may_share=may_share)

    due = [id for id, row in rows.items() if row.strip(_SETTLED)]
    sharing = list(filter(switches.may_share, due))
    size = len(due) if is_small else min(len(due) // (_GROUPS_A_CORE * cores()), _MOST_JUDGED)
    groups = regions.groups(sharing, size)
    if is_long:  # one region could then keep a core busy long after the others are done
        groups = [part for group in groups for part in batched(group, 1, min(size + 1, _MOST_LONG))]
    groups += switches.groups([id for id in due if not switches.may_share(id)], is_small=is_small)
    Random(0).shuffle(groups)  # so that those which are done are a sample of all
    return in_parallel("Running", work, groups, partial(_score_so_far, rows, due))


def _score_so_far(before: Rows, due: Sequence[str], done: Rows) -> str:
    """An estimate, which takes the mutants that are left to fare like those that are done."""
    killed = {id for id, row in before.items() if _has_kill(row)}
    left = [id for id in due if id not in killed]
    sample = [_has_kill(done[id]) for id in left if id in done]
    if not sample:
        return ""
    return f"score about {(len(killed) + len(left) * sum(sample) / len(sample)) / len(before):.0%}"


def _has_kill(row: bytes) -> bool:
    return any(letter in row for letter in _KILLS)


def _completed(mutants: Sequence[Mutant], original: Original, rows: Rows) -> list[str]:
    """Compile a mutant alone if it has no switch, or if its stack overflowed.

    The metamutant's frames are larger, so an overflow there may not be the mutant's own.
    """
    unknown = OVERFLOW * len(original.inputs)
    cells = dict.fromkeys([mutant.id for mutant in mutants], unknown)
    cells |= {id: row.decode() for id, row in rows.items()}
    if alone := [mutant for mutant in mutants if OVERFLOW in cells[mutant.id]]:
        for mutant, row in zip(alone, separate.fill(alone, original), strict=True):
            pairs = zip(cells[mutant.id], row, strict=True)
            cells[mutant.id] = "".join(own if cell == OVERFLOW else cell for cell, own in pairs)
    return [cells[mutant.id] for mutant in mutants]
