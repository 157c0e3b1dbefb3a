"""The ways to fill a kill matrix."""

from collections.abc import Callable
from typing import NamedTuple

from testlab.mutation.engines import patch, schemata, separate
from testlab.mutation.mutant import Mutants
from testlab.programs.original import Original

Fill = Callable[[Mutants, Original], list[str]]  # gives a row of cells for each mutant


class Engine(NamedTuple):
    fill: Fill
    prepare: Callable[[Mutants], object] = lambda _: None  # may be done while the original runs
    needs_rows: bool = False  # whether it cannot run tests in C


def _interpret(mutants: Mutants, original: Original) -> list[str]:
    from testlab.mutation.engines import interpret  # only now, since the model is slow to load

    return interpret.fill(mutants, original)


ENGINES = {
    "schemata": Engine(schemata.fill, schemata.prepare),
    "compile": Engine(separate.fill),
    "patch": Engine(patch.fill),
    "interpret": Engine(_interpret, needs_rows=True),
}
