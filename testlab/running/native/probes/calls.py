"""A probe that sets a flag for each function that a run calls."""

from collections.abc import Iterable

from testlab.c.tree import FunctionDefinition
from testlab.running.native.instrumenter.writer import UnitWriter
from testlab.running.native.probes.probe import Probe


class Called(Probe):
    def __init__(self, functions: Iterable[FunctionDefinition]) -> None:
        self._flags = {function: flag for flag, function in enumerate(functions)}
        self.flags = len(self._flags)

    def entering(self, writer: UnitWriter, function: FunctionDefinition) -> str:
        return f"testlab_reached[{self._flags[function]}] = 1;" if function in self._flags else ""
