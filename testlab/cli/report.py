"""The commands' output for people."""

from collections import Counter
from typing import TYPE_CHECKING

from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutants
from testlab.mutation.operators import OPERATORS

if TYPE_CHECKING:
    from testlab.generation.ltl.verdict import Verdict
    from testlab.generation.outcome import Goals

_SHOWN = 30


def mutants(made: Mutants, *, diff: bool) -> str:
    width = max(map(len, made.ids), default=0)
    lines = [f"{m.diff}\n" if diff else f"{m.id:<{width}}  {m.change()}" for m in made]
    counts = ", ".join(f"{name} {count:,}" for name, count in made.counts.items())
    total = f"{len(made):,} mutant{'s' * (len(made) != 1)} of {made.program.name}"
    return "\n".join([*lines, f"{total}: {counts}" if counts else total])


def matrix(result: KillMatrix) -> str:
    parts = [skipped(result), _by_operator(result), _live(result)]
    return "\n".join([*filter(None, parts), f"{result.mutants.program.name}, {result.summary()}"])


def skipped(result: KillMatrix) -> str:
    if not result.skipped:
        return ""
    lines = [f"  {name}: {reason}" for name, reason in result.skipped.items()]
    return _section(f"Set aside, because the original fails them ({len(lines):,}):", lines)


def _by_operator(result: KillMatrix) -> str:
    killed = Counter(result.killed.counts)
    lines = [f"{'operator':<42}{'mutants':>8}{'killed':>8}{'live':>8}"]
    for name, count in sorted(result.mutants.counts.items()):
        label = f"{name}  {OPERATORS[name].description}"
        lines.append(f"{label:<42}{count:>8,}{killed[name]:>8,}{count - killed[name]:>8,}")
    return "\n".join([*lines, ""])


def _live(result: KillMatrix) -> str:
    width = max(map(len, result.live.ids), default=0)
    lines = [
        f"  {mutant.id:<{width}}  {mutant.change()}{'  (not reached)' * (not row.strip('-'))}"
        for mutant, row in zip(result.mutants, result, strict=True)
        if mutant in result.live
    ]
    return _section("Live mutants (an id is the operator, the line and a number):", lines)


def goals(result: "Goals") -> str:
    tests = [f"  {repr(test).removeprefix('<Test ').removesuffix('>')}" for test in result.suite]
    parts = [_section("Tests:", tests)]
    for title, group in (("Infeasible:", result.infeasible), ("Unknown:", result.unknown)):
        parts.append(_section(title, [f"  {g.id}  {g.description}  ({g.reason})" for g in group]))
    return "\n".join([*filter(None, parts), repr(result).partition("\n")[0]])


def verdict(result: "Verdict") -> str:
    steps = [
        f"  {repr(step).removeprefix('<Step ').removesuffix('>')}" for step in result.trace or ()
    ]
    more = [f"  ... and {len(steps) - _SHOWN:,} more"] * (len(steps) > _SHOWN)
    return "\n".join([repr(result), *["The run:"] * bool(steps), *steps[:_SHOWN], *more])


def _section(title: str, lines: list[str]) -> str:
    rest = len(lines) - _SHOWN
    more = [f"  ... and {rest:,} more, which --json lists"] if rest > 0 else []
    return "\n".join([title, *lines[:_SHOWN], *more, ""]) if lines else ""
