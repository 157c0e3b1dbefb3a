"""Name the mutants that an engine cannot run, or that a listing cannot hold."""

from collections import defaultdict

from testlab.mutation.engines import separate
from testlab.mutation.mutant import Mutants
from testlab.programs.original import Original
from testlab.support.errors import LabWarning, warn
from testlab.support.wording import few_names

_SHOWN = 6


class RefusalWarning(LabWarning):
    """`reasons` has the reason for each refused mutant, by its id."""

    reasons: dict[str, str]


def completed(
    engine: str, mutants: Mutants, original: Original, rows: dict[str, str], refused: dict[str, str]
) -> list[str]:
    """An engine's rows, and among them those of `compile` for the mutants that it refused."""
    if refused:
        count = f"{len(refused):,} of {len(mutants):,} mutants"
        opening = f"The engine {engine} cannot run {count}. Those are compiled alone."
        warning = RefusalWarning("\n  ".join([opening, *by_reason(refused)]))
        warning.reasons = refused
        warn(warning)
        alone = separate.fill([mutants[id] for id in refused], original)
        rows = rows | dict(zip(refused, alone, strict=True))
    return [rows[id] for id in mutants.ids]


def by_reason(reasons: dict[str, str]) -> list[str]:
    """A line for each reason, with the mutants that have it."""
    groups = defaultdict(list)
    for id, reason in reasons.items():
        groups[reason].append(id)
    lines = [f"{few_names(ids, _SHOWN)}: {reason}" for reason, ids in groups.items()][:_SHOWN]
    if rest := sum(map(len, list(groups.values())[_SHOWN:])):
        lines.append(f"{rest:,} more, for other reasons")
    return lines
