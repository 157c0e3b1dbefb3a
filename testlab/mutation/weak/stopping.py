"""The engine of weak mutation: it stops a mutant's run as soon as a comparison settles the cell.

`docs/mutation.md` has the rules.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from testlab.mutation.engines import Engine, schemata
from testlab.mutation.mutant import Mutants
from testlab.mutation.schemata.rows import OVERFLOW, UNSURE, any_of, by_flag
from testlab.mutation.table import Cell
from testlab.mutation.weak.comparison import Comparisons, at_start, comparisons_at
from testlab.mutation.weak.weak_mutation import check_point
from testlab.programs.original import Original
from testlab.support.errors import LabError, LabWarning, UnsupportedError, warn
from testlab.support.wording import few_names

_DIGESTING = 200_000_000  # nanoseconds, as if the original took them: comparing states is slow
_NAMED = 5  # mutants or tests in a warning


def engine_at(point: str, engine: str) -> Engine:
    check_point(point)
    if engine != "schemata":
        raise LabError(
            f"The engine {engine} compares only the output. To compare at {point}, use schemata."
        )
    return Engine(partial(fill, point=point), partial(comparisons_at, point=point))


def fill(mutants: Mutants, original: Original, point: str) -> list[str]:
    rows = _compared(mutants, original, point)
    for mutant in mutants:
        if cell := at_start(mutant):
            rows[mutant.id] = cell * len(original.suite)
    others = Mutants(mutants.program, [mutant for mutant in mutants if mutant.id not in rows])
    if others:
        _warn("testlab cannot watch these changes, so it compares their output", others.ids)
        rows.update(zip(others.ids, schemata.fill(others, original), strict=True))
    if unsure := [id for id, row in rows.items() if UNSURE in row]:
        _warn("Some runs have too much state to compare in full, and count as no kill", unsure)
    settled = str.maketrans({UNSURE: Cell.SURVIVED, OVERFLOW: Cell.CRASHED})
    return [rows[id].translate(settled) for id in mutants.ids]


def _compared(mutants: Mutants, original: Original, point: str) -> dict[str, str]:
    """The rows of the mutants that have a site. Only the tests that reach one are run."""
    built = comparisons_at(mutants, point)
    original = _among_probes(built, original)
    sites = {mutant.id: built.site(mutant, point) for mutant in mutants}
    reaching, due = by_flag(original.records), {}
    for id, site in sites.items():
        if site:
            due[id] = any_of(reaching[flag] for flag in built.switches.reach[id])
    compare = partial(built.runner.compare_states, original.batch)
    rows = built.judge("Comparing", compare, due, sites)
    return {id: row.decode() for id, row in rows.items()}


def _among_probes(built: Comparisons, original: Original) -> Original:
    """The original as it runs in this build, with the flags that show what each test reaches."""
    records = built.runner.record(original.inputs)
    altered = []
    for test, own, plain in zip(original.suite, records, original.records, strict=True):
        if reason := own.ending.reason:
            raise UnsupportedError(
                f"With probes to compare its states, the original {reason} on test {test.name}. "
                "That points to undefined behaviour or very deep recursion. Leave the test out."
            )
        if built.program.behaviour(own) != built.program.behaviour(plain):
            altered.append(test.name)
    if altered:
        what = "The probes change what the original does, so it depends on what C leaves open"
        _warn(f"{what}, such as the order of operands. See the tests", altered)
    patient = [run._replace(nanoseconds=run.nanoseconds + _DIGESTING) for run in records]
    return replace(original, records=patient)


def _warn(what: str, names: Sequence[str]) -> None:
    warn(LabWarning(f"{what}: {few_names(names, _NAMED)}."))
