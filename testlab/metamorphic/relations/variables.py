"""The variables that a relation can read: parameters, `result`, `result2`, `input2` and so on."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from testlab.c import types
from testlab.metamorphic.relations.expressions import Scope, Shape
from testlab.running.result import Result
from testlab.suites.calls import Test
from testlab.suites.data_files import FILES
from testlab.suites.interface import TEXT, Interface
from testlab.suites.values import Value


class Meaning(NamedTuple):
    kind: str  # parameter, input, result, output, stdout, stderr, files, globals or status
    run: int  # 0 for the source
    shape: Shape

    @property
    def needs_result(self) -> bool:
        return self.kind not in ("parameter", "input")


class RelationVariables:
    """Of so many runs. A parameter keeps its name, unless a result needs it."""

    def __init__(self, interface: Interface, runs: int, *, with_results: bool = True) -> None:
        self.parts = parts = interface.results
        self._interface, observed = interface, interface.direct
        kinds: dict[str, Shape] = {"input": interface.inputs}
        if with_results:
            shapes = {part: observed[part] for part in parts}
            kinds["result"] = shapes if len(parts) > 1 else shapes[parts[0]]
            kinds |= {"output": observed, "stdout": TEXT, "status": types.INT}
            kinds |= {"stderr": TEXT, "files": FILES}
            kinds["globals"] = {name: interface.observed[name] for name in interface.globals}
        self.meanings = {n: Meaning("parameter", 0, t) for n, t in interface.inputs.items()}
        suffixes = {"": 0} | {str(run + 1): run for run in range(runs)}  # `result` is `result1`
        for kind, shape in kinds.items():
            for suffix, run in suffixes.items():
                if kind == "result" or kind + suffix not in self.meanings:
                    self.meanings[kind + suffix] = Meaning(kind, run, shape)
        self.shapes = {name: meaning.shape for name, meaning in self.meanings.items()}

    def scope(
        self, names: Iterable[str], tests: Sequence[Test], results: Sequence[Result], call: int
    ) -> Scope:
        """Their values in one call. It lacks any that a run did not give, as after an `exit`."""
        scope: dict[str, Any] = {}
        for name in names:
            meaning = self.meanings[name]
            kind, run = meaning.kind, meaning.run
            if not meaning.needs_result:
                given = tests[run].calls[call].arguments
                arguments = {input: given.get(input, "") for input in self._interface.inputs}
                scope[name] = arguments if kind == "input" else arguments[name]
                continue
            observed = results[run].calls[call]
            if kind != "result":
                scope[name] = self._whole(kind, observed, results[run].status or 0)
            elif all(part in observed for part in self.parts):
                values = {part: observed[part] for part in self.parts}
                scope[name] = values if len(values) > 1 else values[self.parts[0]]
        return scope

    def _whole(self, kind: str, observed: dict[str, Value], status: int) -> Value:
        interface = self._interface
        match kind:
            case "output" | "globals":
                names = interface.direct if kind == "output" else interface.globals
                return {name: observed[name] for name in names if name in observed}
            case "stderr":
                return observed.get(interface.stderr, "")
            case "files":
                return observed.get(interface.files_left, {})
        return status if kind == "status" else observed["stdout"]
