"""The commands' output for people."""

from collections import Counter
from typing import TYPE_CHECKING

from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutants
from testlab.mutation.operators import OPERATORS
from testlab.mutation.table import Cell, furthest
from testlab.support.wording import count, first_few

if TYPE_CHECKING:
    from testlab.generation.outcome import Goals, Verdict

_SHOWN = 30


def mutants(made: Mutants, *, diff: bool) -> str:
    width = max(map(len, made.ids), default=0)
    if diff:
        lines = [f"{mutant.diff}\n" for mutant in made]
    else:
        lines = [f"{mutant.id:<{width}}  {mutant.change()}" for mutant in made]
    counts = ", ".join(f"{name} {number:,}" for name, number in made.counts.items())
    total = f"{count(len(made), 'mutant')} of {made.program.name}"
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
    for name, made in sorted(result.mutants.counts.items()):
        label = f"{name}  {OPERATORS[name].description}"
        lines.append(f"{label:<42}{made:>8,}{killed[name]:>8,}{made - killed[name]:>8,}")
    return "\n".join([*lines, ""])


def _live(result: KillMatrix) -> str:
    width = max(map(len, result.live.ids), default=0)
    lines = []
    for mutant in result.live:
        line = f"  {mutant.id:<{width}}  {mutant.change()}"
        if furthest(result[mutant]) == Cell.NOT_REACHED:
            line += "  (not reached)"
        lines.append(line)
    return _section("Live mutants (an id is the operator, the line and a number):", lines)


def goals(result: "Goals") -> str:
    tests = [f"  {repr(test).removeprefix('<Test ').removesuffix('>')}" for test in result.suite]
    parts = [_section("Tests:", tests)]
    for title, group in (("Infeasible:", result.infeasible), ("Unknown:", result.unknown)):
        lines = [f"  {goal.id}  {goal.description}  ({goal.reason})" for goal in group]
        parts.append(_section(title, lines))
    return "\n".join([*filter(None, parts), repr(result).partition("\n")[0]])


def verdict(result: "Verdict") -> str:
    if not result.trace:
        return repr(result)
    steps = [f"  {repr(step).removeprefix('<Step ').removesuffix('>')}" for step in result.trace]
    return "\n".join([repr(result), "The run:", *first_few(steps, _SHOWN, "  ... and {:,} more")])


def _section(title: str, lines: list[str]) -> str:
    if not lines:
        return ""
    shown = first_few(lines, _SHOWN, "  ... and {:,} more, which --json lists")
    return "\n".join([title, *shown, ""])
