"""The `interpret` engine, as in Mothra: nothing is compiled, and Python walks each mutant's graph.

The interpreter is the model's own, with a count of steps added.
"""

import math
import struct
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from testlab.c import tree, types
from testlab.c.rewriting import with_parts
from testlab.flow.graph import FlowNode
from testlab.model.interpreter import text
from testlab.model.interpreter.calls import ABORTED
from testlab.model.interpreter.code import ModelCode, Routine
from testlab.model.interpreter.control import Loop
from testlab.model.interpreter.interpreter import Run, input_of, passed
from testlab.model.interpreter.memory import MemoryState, OutsideError
from testlab.model.interpreter.observing import UNKNOWN_RESULT, Observer
from testlab.model.interpreter.pure import Arguments
from testlab.model.interpreter.rows import FlatArguments, with_known_rows
from testlab.model.terms import Truth
from testlab.mutation.engines.refusal import completed
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.variants import variant_of
from testlab.programs.original import Original
from testlab.programs.program import Program
from testlab.running import wire
from testlab.running.records import RunRecord
from testlab.suites.suite import Call, Test
from testlab.suites.values import tolerance_for
from testlab.support.errors import UnsupportedError
from testlab.support.system import progress

MAX_STEPS = 100_000  # of the original on one test
# A mutant's whole budget would take seconds for each cell. So a run is followed only for twice the
# original's steps and these, which is always within the budget.
PATIENCE = 500


class CutError(Exception):
    """The interpreter cannot follow a run. The message says why."""


def fill(mutants: Mutants, original: Original) -> list[str]:
    counted: dict[Routine, Routine] = {}
    _check_original(_counting(original.program, counted), original)
    rows, refused, tolerance = {}, {}, original.program.tolerance
    with progress("Interpreting", len(mutants), "mutants") as advance:
        for mutant in mutants:
            code = _counting(mutant, dict(counted))
            runs = zip(original.suite, original.records, strict=True)
            try:
                rows[mutant.id] = "".join(Counted(code, *each, tolerance).cell() for each in runs)
            except CutError as error:
                refused[mutant.id] = str(error)
            advance(1)
    return completed("interpret", mutants, original, rows, refused)


def _check_original(code: ModelCode, original: Original) -> None:
    """Interpreted, the original must do what it did when compiled, step for step."""
    for test, record in zip(original.suite, original.records, strict=True):
        try:
            if record.steps > MAX_STEPS:
                raise CutError(f"it takes more than {MAX_STEPS:,} steps")
            run = Counted(code, test, record, original.program.tolerance)
            if (run.cell(), run.steps) != (".", record.steps):
                raise CutError("it ends otherwise than when it is compiled")
        except CutError as error:
            raise UnsupportedError(
                f"The engine interpret cannot run {original.program.name} on test {test.name}: "
                f"{error}. Use the engine schemata."
            ) from None


class Step(tree.Statement):
    """Stands wherever the instrumenter counts a step."""


def _with_steps(node: tree.Node) -> Any:
    if isinstance(node, tree.Expression):  # the model runs no loop or jump inside one
        return node
    node = with_parts(node, {child: _with_steps(child) for child in node.children()})
    step = Step(place=node.place)
    if isinstance(node, tree.Loop | tree.FunctionDefinition):
        return replace(node, body=tree.Block((step, node.body), place=node.body.place))
    if isinstance(node, tree.Jump) and node.keyword == "goto":
        return tree.Block((step, node), place=node.place)
    return node


def _counting(subject: Program | Mutant, counted: dict[Routine, Routine]) -> ModelCode:
    """The code with its steps. `counted` keeps the functions that have been given theirs."""
    code = ModelCode(variant_of(subject) if isinstance(subject, Mutant) else subject)
    helper = subject.edit.prelude if isinstance(subject, Mutant) else ""  # calling it is no step
    for key, routine in code.routines.items():
        if routine not in counted and f" {routine.name}(" not in helper.partition("{")[0]:
            counted[routine] = Routine(_with_steps(routine.definition), routine.name)
        code.routines[key] = counted.get(routine, routine)
    code.entry = counted[code.entry]
    return code


class Counted(Run):
    """One run of one test, to be compared with the original's record."""

    is_glibc = False

    def __init__(self, code: ModelCode, test: Test, expected: RunRecord, tolerance: float) -> None:
        self.steps, self.is_endless, self.printed = 0, False, text.EMPTY
        self.errors_reported = 0
        super().__init__(code, input_of(code, test), sys.maxsize, sys.maxsize)
        self.test, self.expected, self.tolerance, self.has_events = test, expected, tolerance, False

    def enter(self, routine: Routine, arguments: list[Any]) -> Any:
        return super().enter(with_known_rows(routine, arguments), arguments)

    def execute(self, syntax: tree.Node) -> Any:
        if not isinstance(syntax, Step):
            return super().execute(syntax)
        self.steps += 1
        if self.steps > 2 * self.expected.steps + PATIENCE:
            raise CutError("it runs far longer than the original, and may never end")
        return None

    def lapse(self, condition: Truth, what: str) -> None:
        """Only the compiled program knows whether its checks stop this."""
        if not self.code.is_original:
            self.undefined(condition, what.removesuffix(self.where))

    def pure(self, name: str, arguments: Arguments) -> tuple[Any, types.Type]:
        if name in ("strcmp", "strchr", "atoi", "atol"):  # the checks want a whole string
            for string in arguments[: 2 if name == "strcmp" else 1]:
                self.modelled("strlen", string)
        return super().pure(name, arguments)

    def repeats(self, loop: Loop) -> None:
        """A loop that comes back to an earlier state will use up any budget, so stop at once."""
        if loop.earlier and self.state.repeats(loop.earlier[0][0]) is True:
            self.is_endless = True
            self._leave(True, self.crashes.append)
        if loop.passes.bit_count() == 1:
            loop.earlier = [(self.state.given(True), 0)]

    def _leave(self, condition: Truth, record: Callable[[Truth], None]) -> None:
        self.printed = self.state[self.output][0]
        super()._leave(condition, record)

    def visit(self, routine: Routine, node: FlowNode, status: Any = None) -> None:
        if self.state.guard is not True:
            raise OutsideError(UNKNOWN_RESULT)

    def cell(self) -> str:
        """The letter for the kill matrix, by the rules of `verdict` in `runtime/run.c`."""
        observer = Observer(self.code.interface.static_limits)
        try:
            for call in self.test.calls:
                if (ending := self._call(call, observer)) != "returned":
                    break
            output = self._output()
        except OutsideError as error:
            raise CutError(f"the model does not cover {error}") from None
        except RecursionError:
            raise CutError("its calls or its results nest too deeply") from None
        if self.is_endless or len(output) > self.expected.limits().output:
            return "T"
        if ending == "crashed" or (ending == "aborted" and not self.expected.is_abort):
            return "C"
        status = self.expected.status if ending == "aborted" else self.endings[-1].status
        ours = ending, status, output, bytes(observer.values)
        expected = "aborted" if self.expected.is_abort else self.expected.ending.kind
        theirs = expected, self.expected.status
        reals = [each for (each,) in struct.iter_unpack("d", self.expected.reals)]
        is_same = ours == (*theirs, self.expected.output, self.expected.values)
        is_same &= len(reals) == len(observer.reals)
        return "." if is_same and all(map(self._is_close, reals, observer.reals)) else "K"

    def _call(self, call: Call, observer: Observer) -> str:
        """Make one call, write down what it shows, and say how it ended."""
        interface, arguments = self.code.interface, []

        def values() -> list[Any]:
            arguments.extend(passed(self.code, FlatArguments(), call.arguments))
            return arguments

        self.call_entry(values, None)
        returned, value, exited, status = self.endings[-1]
        if self.cuts:
            raise CutError(self.cuts[0].reason)
        if any(each is True for each in self.crashes):
            return "crashed"
        state = returned if returned.guard is True else exited
        if state.guard is not True or not isinstance(status, int):
            raise OutsideError(UNKNOWN_RESULT)
        self.printed = state[self.output][0]
        observer.integer(state is returned)
        observer.integer(len(self._output()))
        self._report_errors(state, observer)
        for name in interface.outputs:
            block = self.lasting[self.code.named([name])[0]]
            observer.observe(state, state[block], interface.observed[name])
        if state is exited:
            return "aborted" if status == ABORTED else "exited"
        for name, each in [("return", value), *zip(interface.parameters, arguments, strict=True)]:
            if type := interface.observed.get(name):
                cells = each if isinstance(type, types.Record) else (each,)
                observer.observe(state, cells, wire.as_passed(type), is_argument=name != "return")
        if interface.hidden_globals:
            raise OutsideError("a global that is compared by its digest")
        for symbol, _ in interface.globals.values():
            observer.integer(wire.WHOLE)
            block = self.lasting[symbol.name]
            if block.problem:
                raise OutsideError(block.problem)
            observer.observe(state, state[block], symbol.type)
        return "returned"

    def _report_errors(self, state: MemoryState, observer: Observer) -> None:
        if (errors := text.printed(state[self.output][1])) is None:
            raise OutsideError(UNKNOWN_RESULT)
        if new := errors[self.errors_reported :]:
            observer.mark(wire.ERRORS)
            observer.integer(len(new))
            observer.values += new
        self.errors_reported = len(errors)

    def _output(self) -> bytes:
        if (output := text.printed(self.printed)) is None:
            raise OutsideError(UNKNOWN_RESULT)
        return output

    def _is_close(self, a: float, actual: tuple[float, types.Real]) -> bool:
        b, type = actual
        tolerance = tolerance_for(type, self.tolerance)
        return math.isclose(a, b, rel_tol=tolerance) or (math.isnan(a) and math.isnan(b))
