"""Weak mutation (Howden, 1982) at the four points of Leonardo (Offutt and Lee, 1994).

A mutant's run stops where its state is compared with the original's. See `docs/mutation.md`.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

from testlab.c import tree
from testlab.c.arithmetic import constant_value
from testlab.mutation.engines import ENGINES, Engine
from testlab.mutation.explaining.infection import starts_infected
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.schemata import reach
from testlab.mutation.weak.comparison import Comparisons
from testlab.programs.original import Original
from testlab.running.batch import Job
from testlab.support.errors import LabError, LabWarning, UnsupportedError, unknown
from testlab.support.system import Threads, cores, progress

POINTS = {
    "expression": "after the first evaluation of the changed expression",
    "statement": "after the first execution of the changed statement",
    "block": "after the first execution of the changed block",
    "block-n": "after any execution of the changed block",
}
_DIGESTING = 200_000_000  # nanoseconds, as if the original took them: comparing states is slow
_built: WeakKeyDictionary[Mutants, dict[bool, Comparisons]] = WeakKeyDictionary()


def engine_at(point: str, engine: str) -> Engine:
    if not isinstance(point, str) or point not in POINTS:
        raise LabError(unknown("point to compare at", point, ["output", *POINTS]))
    if engine != "schemata":
        raise LabError(
            f"The engine {engine} compares only the output. To compare at {point}, use schemata."
        )
    return Engine(partial(fill, point=point), partial(prepare, point=point))


def prepare(mutants: Mutants, point: str) -> Comparisons:
    """Build the metamutant, once for as long as these mutants are kept."""
    built, of_values = _built.setdefault(mutants, {}), point == "expression"
    if of_values not in built:
        built[of_values] = Comparisons(mutants.program, mutants, of_values=of_values)
    return built[of_values]


def fill(mutants: Mutants, original: Original, point: str) -> list[str]:
    comparisons = prepare(mutants, point)
    watched = [mutant for mutant in mutants if comparisons.site(mutant, point)]
    rows = _compared(comparisons, watched, probed(comparisons, original), point)
    for mutant in mutants:
        if cell := at_start(mutant):
            rows[mutant.id] = cell * len(original.suite)
    if others := Mutants(mutants.program, (m for m in mutants if m.id not in rows)):
        _warn("testlab cannot watch these changes, so it compares their output", others.ids)
        rows.update(zip(others.ids, ENGINES["schemata"].fill(others, original), strict=True))
    if unsure := [id for id, row in rows.items() if "U" in row]:
        _warn("Some runs have too much state to compare in full, and count as no kill", unsure)
    return [rows[id].replace("U", ".").replace("S", "C") for id in mutants.ids]


def at_start(mutant: Mutant) -> str:
    """The cell of a change to a static object's first value, which is there before any statement.

    It is "" for any other change, and where the value cannot be worked out.
    """
    code, trees = mutant.sites, mutant.trees
    if not (code and trees and all(old in code.static for old in trees)):
        return ""
    if starts_infected(mutant) or any(isinstance(old, tree.String) for old in trees):
        return "K"
    values = (n for pair in trees.items() for n in pair if isinstance(n, tree.Expression))
    return "" if None in map(constant_value, values) else "."


def probed(comparisons: Comparisons, original: Original) -> Original:
    """The original as it runs among the probes, with the flags that show what each test reaches."""
    records = comparisons.runner.record(original.inputs)
    altered = []
    for test, own, plain in zip(original.suite, records, original.records, strict=True):
        if reason := own.ending.reason:
            raise UnsupportedError(
                f"With probes to compare its states, the original {reason} on test {test.name}. "
                "That points to undefined behaviour or very deep recursion. Leave the test out."
            )
        altered += [test.name] * (own.behaviour != plain.behaviour)
    if altered:
        what = "The probes change what the original does, so it depends on what C leaves open"
        _warn(f"{what}, such as the order of operands. See the tests", altered)
    patient = [each._replace(nanoseconds=each.nanoseconds + _DIGESTING) for each in records]
    return replace(original, records=patient)


def _compared(
    comparisons: Comparisons, mutants: Sequence[Mutant], original: Original, point: str
) -> dict[str, str]:
    by_probe = reach.by_probe(original.records, len(original.records[0].probes))
    rows, by_site = {}, defaultdict(list)
    for mutant in mutants:
        rows[mutant.id] = reach.any_of([by_probe[n] for n in comparisons.switches.reach[mutant.id]])
        if b"?" in rows[mutant.id]:
            by_site[comparisons.site(mutant, point)].append(mutant)

    def jobs(batch: list[list[Mutant]]) -> Iterator[Job]:
        """At each site the original runs first, and leaves its states for the mutants."""
        for group in batch:
            reached = reach.any_of(list({rows[mutant.id] for mutant in group}))
            yield comparisons.job(reached, group[0], point, is_active=False)
            yield from (comparisons.job(rows[mutant.id], mutant, point) for mutant in group)

    groups, count = list(by_site.values()), min(len(by_site), 8 * cores())
    batches = [groups[start::count] for start in range(count)]
    judge = partial(comparisons.runner.compare_states, original.batch)
    with Threads() as pool, progress("Comparing", sum(map(len, groups)), "mutants") as advance:
        replies = pool.map(judge, [list(jobs(batch)) for batch in batches])
        for batch, reply in zip(batches, map(iter, replies), strict=True):
            for group in batch:
                next(reply)  # the original's
                rows.update({mutant.id: next(reply) for mutant in group})
                advance(len(group))
    return {id: row.decode() for id, row in rows.items()}


def _warn(what: str, names: Sequence[str]) -> None:
    more = f" and {len(names) - 5:,} more" * (len(names) > 5)
    warnings.warn(f"{what}: {', '.join(names[:5])}{more}.", LabWarning, stacklevel=5)
