"""The ways to fill a kill matrix."""

import importlib
from collections.abc import Callable
from typing import NamedTuple

from testlab.mutation.engines import schemata, separate
from testlab.mutation.mutant import Mutants
from testlab.programs.original import Original

Fill = Callable[[Mutants, Original], list[str]]  # gives a row of cells for each mutant


class Engine(NamedTuple):
    fill: Fill
    prepare: Callable[[Mutants], object] = lambda _: None  # may be done while the original runs


def _loaded_when_used(module: str) -> Fill:
    return lambda mutants, original: importlib.import_module(module).fill(mutants, original)


ENGINES = {
    "schemata": Engine(schemata.fill, schemata.prepare),
    "compile": Engine(separate.fill),
    "patch": Engine(_loaded_when_used("testlab.mutation.engines.patch")),
    "interpret": Engine(_loaded_when_used("testlab.mutation.engines.interpret")),
}
