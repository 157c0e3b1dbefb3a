"""The engine `schemata` with a memory: after an edit, it runs only the cells that may have changed.

A program has one table in the user's cache, which holds its last run. A cell is known if that
table has the fingerprints of both its mutant and its test.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import compress
from operator import itemgetter
from typing import Self

from testlab.mutation.engines import Engine, schemata
from testlab.mutation.fingerprints import Fingerprints
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.operators import OPERATORS
from testlab.mutation.schemata.rows import DUE, NOT_RUN
from testlab.mutation.table import Cell, has_kill
from testlab.programs.original import Original
from testlab.running.batch import Batch
from testlab.suites.c_tests import IN_ORDER
from testlab.support.cache import CacheEntry

_Run = Callable[[Original, list[Mutant]], dict[str, str]]  # gives the rows of these mutants
MOST_CELLS = 20_000_000
_UNREACHED, _OVER = Cell.NOT_REACHED.value, Cell.OVER_BUDGET.value


def engine(*, stops_at_kill: bool = False) -> Engine:
    return Engine(
        partial(_fill, stops_at_kill=stops_at_kill), partial(_prepare, stops_at_kill=stops_at_kill)
    )


def _entry(prints: Fingerprints, mutants: Mutants, stops_at_kill: bool) -> CacheEntry:
    """Every row of values can reach all that the entry can."""
    code = "" if mutants.program.has_c_tests else prints.code()
    return CacheEntry(prints.setting, code, stops_at_kill, folder="cells")


def _prepare(mutants: Mutants, *, stops_at_kill: bool) -> None:
    if not _entry(Fingerprints(mutants.program), mutants, stops_at_kill).path.exists():
        schemata.prepare(mutants)


def _fill(mutants: Mutants, original: Original, *, stops_at_kill: bool) -> list[str]:
    has_own_library = bool(mutants.program.sources.flags.library_folders)  # it may change unseen
    if has_own_library or len(mutants) * len(original.suite) > MOST_CELLS:
        return schemata.fill(mutants, original, stops_at_kill=stops_at_kill)
    prints = Fingerprints(mutants.program)
    entry, columns = _entry(prints, mutants, stops_at_kill), prints.columns(original)
    # A user's own operator may call a function that the original never names.
    keys = {m.id: prints.mutant(m) for m in mutants if m.sites and m.operator in OPERATORS}
    old_columns, old_rows = _read(entry)
    recall, unknown = _recalling(old_columns, columns, original), DUE * len(columns)
    rows, endless = {}, {}
    positions = {key: position for position, key in enumerate(columns)}
    for mutant in mutants:
        old = old_rows.get(keys.get(mutant.id, ""))
        rows[mutant.id] = recall(old, mutant.function) if old else unknown
        if old and _OVER in old and (key := old_columns[old.index(_OVER)]) in positions:
            endless[mutant.id] = positions[key]
    if _complete(rows, endless, mutants, original, stops_at_kill) or columns != old_columns:
        _write(entry, columns, {key: rows[id] for id, key in keys.items()})
    return [row.replace(DUE, NOT_RUN) for row in rows.values()]


def _write(entry: CacheEntry, columns: list[str], rows: dict[str, str]) -> None:
    """Many mutants have the same row, which is written once."""
    mutants = defaultdict(list)
    for key, row in rows.items():
        mutants[row].append(key)
    entry.write(json.dumps([columns, mutants]).encode())


def _read(entry: CacheEntry) -> tuple[list[str], dict[str, str]]:
    columns, mutants = json.loads(entry.read() or "[[], {}]")
    return columns, {key: row for row, keys in mutants.items() for key in keys}


def _recalling(old: list[str], new: list[str], original: Original) -> Callable[[str, str], str]:
    """A function from a mutant's old row to its new one, with `?` for the cells that are due."""
    positions = {key: position for position, key in enumerate(old)}
    pick = itemgetter(*[positions.get(key, len(old)) for key in new])
    callers = cache(partial(_callers, original))

    @cache
    def recall(before: str, function: str) -> str:
        if old == new:
            return before
        row = "".join(pick(before + DUE))
        if _UNREACHED in before and original.program.has_c_tests:  # so it has a flag for reach
            pairs = zip(row, callers(function), strict=True)
            row = "".join([cell if calls else _UNREACHED for cell, calls in pairs])
        # It stands only if the same tests reach the mutant, in the same order.
        if _depends_on_order(before) and _reaching(new, row) != _reaching(old, before):
            return DUE * len(new)
        return row

    return recall


def _depends_on_order(row: str) -> bool:
    """A mutant that runs out of steps gets fewer on later tests. One that is killed may stop."""
    return _OVER in row or NOT_RUN in row


def _reaching(columns: Sequence[str], row: str) -> list[str]:
    reaching = (key for key, cell in zip(columns, row, strict=True) if cell != _UNREACHED)
    return [key for key in reaching if not key.startswith(IN_ORDER)]  # it is last, and sways none


def _callers(original: Original, function: str) -> list[bool]:
    """Whether each test in C calls a function. `Called` has set a flag for each copy of it."""
    graphs = original.program.tested_graphs.values()
    is_copy = [graph.function.name == function for graph in graphs]
    return [not any(is_copy) or any(compress(run.probes, is_copy)) for run in original.records]


def _complete(
    rows: dict[str, str], endless: dict[str, int], mutants: Mutants, original: Original, stops: bool
) -> bool:
    """Run the due cells, in a metamutant of only their mutants. Say whether there were any.

    `endless` has, for some mutants, a test on which each is known to use up its spare steps.
    """
    due = _due(rows, original)
    held = mutants if len(due) == len(mutants) else mutants.only(due)
    unknown = DUE * len(original.suite)

    def run(tests: Original, chosen: list[Mutant]) -> dict[str, str]:
        found = schemata.fill(held, tests, chosen, stops_at_kill=stops)
        return {mutant.id: row for mutant, row in zip(chosen, found, strict=True)}

    if partly_known := [mutant for mutant in held if rows[mutant.id] != unknown]:
        rows |= _with_gaps_filled(run, partly_known, rows, original)
    if looping := [mutant for mutant in held.only(endless) if rows[mutant.id] == unknown]:
        rows |= _still_endless(run, looping, endless, original)
    if rest := [mutant for mutant in held if rows[mutant.id] == unknown]:
        rows |= run(original, rest)
    return bool(due)


def _due(rows: dict[str, str], original: Original) -> set[str]:
    """The run of all tests in order matters only to a mutant that no single one kills."""
    single = sum(not test.is_joint for test in original.suite.c_tests) or len(original.suite)
    return {
        id
        for id, row in rows.items()
        if DUE in row[:single] or (DUE in row and not has_kill(row[:single]))
    }


def _with_gaps_filled(
    run: _Run, mutants: list[Mutant], rows: dict[str, str], original: Original
) -> dict[str, str]:
    """Run only the tests that have a due cell in one of these mutants' rows."""
    patterns = {rows[mutant.id] for mutant in mutants}
    tests = [n for n, cells in enumerate(zip(*patterns, strict=True)) if DUE in cells]
    found = run(_only(original, tests), mutants)
    return {id: _merged(rows[id], tests, cells) for id, cells in found.items()}


def _merged(row: str, tests: list[int], cells: str) -> str:
    """The row with new cells for some tests. All is due if those may sway the other cells."""
    merged = list(row)
    for position, cell in zip(tests, cells, strict=True):
        merged[position] = cell
    has_others = len(row) - merged.count(_UNREACHED) > len(cells) - cells.count(_UNREACHED)
    return DUE * len(row) if has_others and _depends_on_order(cells) else "".join(merged)


def _still_endless(
    run: _Run, mutants: list[Mutant], endless: dict[str, int], original: Original
) -> dict[str, str]:
    """Run without spare steps. A row stands if the known test is the first that needs them."""
    found = run(_Unsparing.of(original), mutants)
    return {id: row for id, row in found.items() if row.find(_OVER) == endless[id]}


class _Unsparing(Original):
    """Its tests give no spare steps, as for a mutant that has shown itself to be endless."""

    @classmethod
    def of(cls, original: Original) -> Self:
        return cls(original.program, original.suite, original.inputs, original.records, {})

    @cached_property
    def batch(self) -> Batch:
        return self.batch_with(lambda record: record.limits()._replace(spare_steps=0))


def _only(original: Original, tests: Sequence[int]) -> Original:
    names = original.suite.names
    return replace(
        original,
        suite=original.suite.only({names[n] for n in tests}),
        inputs=[original.inputs[n] for n in tests],
        records=[original.records[n] for n in tests],
    )
