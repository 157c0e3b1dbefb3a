"""When a metamutant is worth optimising, and when that can change none of its runs.

The checks stop or define most of what C leaves open. What remains is refused here. An optimised
call also needs less stack, so such a build gets a small one, and gives up where that overflows.
"""

from collections.abc import Sequence

from testlab.c import tree, types
from testlab.c.unit import nodes_of
from testlab.mutation.schemata.rows import DUE, Rows
from testlab.programs.program import Program
from testlab.running.records import RunRecord

OPTIONS = ("-O1", "-fno-omit-frame-pointer")
# An optimiser takes about as long as this many steps would save, at first and for each mutant.
_STEPS_TO_START, _STEPS_A_MUTANT = 30_000_000, 150_000
_SHORT_RUN = 2_000  # steps. Such a run is mostly set-up, checks and the library


def pays(rows: Rows, records: Sequence[RunRecord], held: int) -> bool:
    """For these due cells, if each is as long as the original's run, of a metamutant of `held`."""
    long = {test: run.steps for test, run in enumerate(records) if run.steps > _SHORT_RUN}
    if not long:
        return False
    cells, steps = b"".join(rows.values()), 0
    for test, length in long.items():
        column = cells[test :: len(records)]
        steps += column.count(DUE.encode()) * (length - _SHORT_RUN)
    return steps > _STEPS_TO_START + held * _STEPS_A_MUTANT


def is_safe(program: Program) -> bool:
    """Not with reals, which a compiler may round or convert otherwise, nor with `longjmp`."""
    used = " ".join(name for unit in program.units for name in unit.external)
    if "jmp" in used or "alloca" in used:
        return False
    nodes = nodes_of(program.units)
    return not any(_may_be_real(node) or _has_variable_length(node) for node in nodes)


def _may_be_real(node: tree.Node) -> bool:
    return isinstance(node, tree.Expression) and isinstance(node.type, types.Real | types.Unknown)


def _has_variable_length(node: tree.Node) -> bool:
    if not (isinstance(node, tree.Declarator) and node.symbol.is_automatic):
        return False
    type = node.symbol.type
    while isinstance(type, types.Array) and type.length is not None:
        type = type.element
    return isinstance(type, types.Array)
