"""A mutant that runs far longer than a long original is compiled alone, with the optimiser.

It then has no switches, and takes a third of the time. That repays its build.
"""

from collections.abc import Callable

from testlab.mutation.engines.separate import helper_of, target_of
from testlab.mutation.mutant import Mutants
from testlab.mutation.schemata.optimising import OPTIONS
from testlab.mutation.schemata.rows import DUE, Rows, in_parallel
from testlab.mutation.table import Cell
from testlab.programs.original import Original
from testlab.running.batch import Batch, Job
from testlab.running.records import Limits, RunRecord
from testlab.running.runner import Runner

LONG = 2_000_000  # steps of the original
_OVER_BUDGET = Cell.OVER_BUDGET.encode()


def handing_over(judge: Callable[[Batch], Rows], mutants: Mutants, original: Original) -> Rows:
    """`judge` fills the rows with a small budget. The cells that pass it are then run in full."""
    rows, batch = judge(original.batch_with(_small)), original.batch

    def alone(group: list[str]) -> list[bytes]:
        mutant = mutants[group[0]]
        runner = Runner(target_of(mutant), options=OPTIONS, uncounted=helper_of(mutant))
        return runner.judge(batch, [Job(rows[mutant.id].replace(_OVER_BUDGET, DUE.encode()))])

    return rows | in_parallel("Compiling", alone, [[id] for id in rows if _OVER_BUDGET in rows[id]])


def _small(original: RunRecord) -> Limits:
    limits = original.limits()
    return limits._replace(steps=min(limits.steps, LONG + 2 * original.steps), spare_steps=0)
