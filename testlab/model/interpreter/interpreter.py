"""Run a program or a mutant in the model: on one test, or on all inputs at once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from testlab.c import tree, types
from testlab.c.source import encode
from testlab.c.tree import Expression, Symbol
from testlab.c.types import INT, Array, Record
from testlab.flow.graph import FlowNode
from testlab.model import terms
from testlab.model.events import Event
from testlab.model.interpreter import code, memory
from testlab.model.interpreter.calls import STREAMS, Caller
from testlab.model.interpreter.code import ModelCode, Routine, Variant
from testlab.model.interpreter.control import Loop
from testlab.model.interpreter.inputs import KnownArguments
from testlab.model.interpreter.machine import Cut, StoppedError, TooLargeError
from testlab.model.interpreter.memory import Block, MemoryState, OutsideError
from testlab.model.interpreter.streams import AnyInput, KnownInput
from testlab.model.terms import Number, Truth, all_of, any_of, negation
from testlab.programs.program import Program
from testlab.running.native.probes.tracer import PathMark
from testlab.suites.suite import Test
from testlab.suites.values import Value

Watch = Callable[[PathMark, int], Sequence[Expression | None]]
_ORDER = Block("order of the steps")


class Ending(NamedTuple):
    """How one call of the entry ends."""

    returned: MemoryState
    value: Any
    exited: MemoryState
    status: Number


class Run(Caller):
    def __init__(
        self, code: ModelCode, stdin: KnownInput | AnyInput, budget: int, bound: int
    ) -> None:
        super().__init__(code, stdin, budget, bound)
        self.events: list[Event] = []
        self.loops: list[tuple[Truth, int]] = []
        self.endings: list[Ending] = []
        self.allowed: Truth = True  # by the assumption
        self.assumed = 0  # how many calls it has been asked about
        self.watch: Watch | None = None
        self.has_events = True
        self.finds_loops = False
        self._is_watching = False
        self.is_confirmed = False  # whether the compiled program checks whatever is found
        self.overrides: dict[Symbol, Block] = {}  # the variables of a condition
        self._result: Block | None = None
        self._exits: tuple[MemoryState, Number] = MemoryState(False), 0
        self.lasting: dict[object, Block] = {}
        for key, declarator in code.lasting.items():
            self.lasting[key] = block = self.local(code.labels[key], declarator.symbol.type)
            block.kind, block.is_constant = "lasting", types.innermost(declarator.symbol.type).const
        for key, block in self.lasting.items():
            try:
                declarator = code.lasting[key]
                block.initial = tuple(self.initial_cells(declarator.symbol.type, declarator.value))
            except OutsideError as error:
                block.problem = str(error)
            except StoppedError:
                block.problem = "an initialiser whose value C leaves undefined"
        self.state, self.crashes, self.cuts, self.lapses = MemoryState(), [], [], {}

    @property
    def is_cut(self) -> Truth:
        return any_of(*(each.guard for each in self.cuts))

    @property
    def has_behaviour(self) -> Truth:
        """Whether it returns, exits or aborts, so that a test could expect what it does."""
        return negation(any_of(self.is_cut, *self.crashes, *(guard for guard, _ in self.loops)))

    @property
    def is_normal(self) -> Truth:
        return all_of(self.has_behaviour, negation(any_of(*self.aborts)))

    def call_entry(
        self,
        arguments: Callable[[], list[Any]],
        assumption: Expression | None,
        *,
        stops: bool = False,
    ) -> None:
        """One call of a test, from the state that the last one left. It may stop at the start."""
        self._exits, function = (MemoryState(False), 0), self.code.entry.definition

        def call() -> Any:
            values = arguments()[: len(function.parameters)]
            if len(values) < len(function.parameters):
                raise OutsideError("the third parameter of main")
            if assumption:
                self._assume(assumption, dict(zip(function.parameters, values, strict=True)))
            if stops:
                return None
            if self.code.obstacle and not self.is_confirmed:
                raise OutsideError(self.code.obstacle)
            value = self.enter(self.code.entry, values)
            if self.code.interface.is_main:
                self.flush()
                is_whole = isinstance(function.result, types.Integer)
                self.exit(self.convert(value, function.result, INT) if is_whole else 0)
                self.state = MemoryState(False)
            return value

        value = self.attempt(call)
        self.endings.append(Ending(self.state.given(True), value, *self._exits))

    def _assume(self, assumption: Expression, values: dict[Symbol, Any]) -> None:
        for symbol, value in values.items():
            cells = value if isinstance(symbol.type, Record) else (value,)
            self.overrides[symbol] = Block("", memory.cells_of(symbol.type), tuple(cells), "local")
        (holds, is_unknown), self.overrides = self.condition(assumption), {}
        self.assumed += is_unknown is False
        may_hold = memory.implies(self.state.guard, any_of(holds, is_unknown))
        self.allowed = all_of(self.allowed, may_hold)
        if holds is False:
            raise StoppedError
        self.state.guard = all_of(self.state.guard, holds)

    def condition(self, node: Expression) -> tuple[Truth, Truth]:
        """Whether a condition holds, and whether that is unknown. It changes nothing."""
        cuts = len(self.cuts)
        with self._aside():
            truth = self.attempt(partial(self.tested, node))
            holds = self.state.guard is not False and all_of(self.state.guard, truth)
        return holds, any_of(*(each.guard for each in self.cuts[cuts:]))

    @contextmanager
    def _aside(self) -> Iterator[None]:
        saved = self.state, self.crashes, self.has_events, self.reads, self.writes, self._exits
        self.state, self.crashes, self.has_events = self.state.given(True), [], False
        self.reads, self.writes = [], []
        mishaps, self.aborts, self.lapses = (self.aborts, self.lapses), [], {}
        try:
            yield
        finally:
            self.aborts, self.lapses = mishaps
            self.state, self.crashes, self.has_events, self.reads, self.writes, self._exits = saved

    def exit(self, status: Number) -> None:
        status = terms.compute("&", INT, status, 255)
        if self.frames and self.has_events:
            frames, self.frames = self.frames, self.frames[:1]
            self.visit(self.code.entry, self.code.entry.graph.exit, status)
            self.frames = frames
        self.put(self.output, self.state[self.output])  # so that its order among operands counts
        self.stop(self.state, status)

    def stop(self, state: MemoryState, status: Number) -> None:
        earlier, other = self._exits
        if earlier.guard is not False:
            status = terms.choose(state.selector(earlier), status, other, INT)
        self._exits = state.given(True).joined(earlier), status

    def used(self, cell: Any, type: types.Type, name: str) -> Any:
        if not self._is_watching:
            return super().used(cell, type, name)
        if isinstance(type, types.Pointer):  # a condition on an unset pointer is false
            self.crash(memory.is_unset(cell))
        return memory.content(cell)

    def variable(self, symbol: Symbol) -> Block:
        frame = self.frames[-1] if self.frames else None
        if symbol.kind == "function":
            return self.function_address(symbol)
        if frame and symbol in frame.blocks:
            return frame.blocks[symbol]
        if self._result and symbol.start == -2:
            return self._result
        if found := self.overrides.get(symbol) or self.lasting.get(code.key(symbol)):
            return found
        if stream := STREAMS.get(symbol.name.strip("_").removesuffix("p")):
            return Block("", (types.decayed(symbol.type),), (memory.address(stream),), "literal")
        raise OutsideError(f"`{symbol.name}`")

    def special(self, node: tree.StatementExpression) -> Any:
        jumps = tree.Jump | tree.Return | tree.Loop | tree.Switch | tree.Label
        if not self.frames or any(isinstance(part, jumps) for part in node.walk()):
            raise OutsideError("a loop or a jump inside an expression")
        blocks = self.frames[-1].blocks
        symbols = [part.symbol for part in node.walk() if isinstance(part, tree.Declarator)]
        if symbols and isinstance(node.type, types.Pointer | Record):
            raise OutsideError("a pointer that leaves a block inside an expression")
        value = self.execute(node.body)
        if symbols:
            self.state.end([blocks[symbol] for symbol in symbols if symbol in blocks])
        return value

    def _note(self, guard: Truth, mark: PathMark, watched: tuple[Truth, ...] = ()) -> None:
        frame = self.frames[-1]
        if guard is not False:
            self.events.append(
                Event(guard, mark, frame.number, len(self.endings), frame.depth, watched)
            )

    def visit(self, routine: Routine, node: FlowNode, status: "Number | None" = None) -> None:
        if self.has_events and (shown := routine.visible.get(node)):
            mark = PathMark(routine.name, shown)
            watched: list[Truth] = []
            if self.watch:
                for each in self.writes[1:]:
                    each.add(_ORDER)
                self._result = self._result_at_exit(status) if node.kind == "exit" else None
                for condition in self.watch(mark, self.frames[-1].depth):
                    if condition is None or (not self._result and reads_result(condition)):
                        watched.append(False)
                    else:
                        watched.append(self._watched(condition))
            self._note(self.state.guard, mark, tuple(watched))

    def _watched(self, condition: Expression) -> Truth:
        self._is_watching = True
        try:
            return self.condition(condition)[0]
        finally:
            self._is_watching = False

    def _result_at_exit(self, status: "Number | None") -> Block | None:
        """What `result` stands for. `status` is given after a call of `exit`."""
        returned, type = self.frames[0].result, self.frames[0].function.result
        if not self.code.interface.is_main:
            return returned if status is None else None
        if status is None and returned and isinstance(type, types.Integer):
            status = terms.compute("&", INT, self.convert(self.state[returned][0], type, INT), 255)
        return Block("", (INT,), (0 if status is None else status,), "local")

    def took(self, routine: Routine, node: FlowNode, label: str, guard: Truth) -> None:
        if label and self.has_events and (shown := routine.visible.get(node)):
            self._note(guard, PathMark(routine.name, shown, label))

    def tested(self, node: Expression) -> Truth:
        truth = super().tested(node)
        if self.has_events and self.frames and self.frames[-1].name:
            routine = self.code.routine(self.frames[-1].function.symbol)
            if routine and (owner := routine.conditions.get(node)):
                for label, value in (("true", truth), ("false", negation(truth))):
                    self._note(
                        all_of(self.state.guard, value), PathMark(routine.name, owner, label, node)
                    )
        return truth

    def repeats(self, loop: Loop) -> None:
        if not (self.finds_loops and self.has_events and self.frames[-1].name):
            return
        for earlier, index in loop.earlier:
            self.spend(len(self.state.changed) // 4)
            if (is_same := self.state.repeats(earlier)) is not False:
                self._leave(is_same, lambda guard, index=index: self.loops.append((guard, index)))  # type: ignore[misc]
        if loop.passes <= 16 or loop.passes.bit_count() == 1:
            loop.earlier.append((self.state.given(True), len(self.events)))


def reads_result(condition: Expression) -> bool:
    return any(isinstance(each, tree.Name) and each.symbol.start == -2 for each in condition.walk())


def interpret(
    subject: Program | Variant,
    test: Test,
    assumption: Expression | None = None,
    budget: int = 200_000,
    *,
    only_assumption: bool = False,
    watch: Watch | None = None,
) -> Run:
    """Run one test. If the model cannot follow it to the end, `cuts` says why."""
    source, arguments = ModelCode(subject), KnownArguments()
    run = Run(source, input_of(source, test), budget, budget)
    run.finds_loops, run.watch = True, watch
    run.is_confirmed = only_assumption
    try:
        for number, call in enumerate(test.calls, 1):
            stops = only_assumption and number == len(test.calls)
            run.call_entry(
                partial(passed, source, arguments, call.arguments), assumption, stops=stops
            )
    except (TooLargeError, RecursionError):
        run.cuts.append(Cut(True, "the run is too long for the model", is_bound=True))
    if any(each.guard is not True for each in run.events):
        run.cuts.append(Cut(True, "the model does not cover the result of printf and its kin"))
    return run


def input_of(source: ModelCode, test: Test) -> KnownInput:
    return KnownInput(encode(source.interface.stdin_of(test.calls)))


def passed(source: ModelCode, arguments: KnownArguments, call: dict[str, Any]) -> list[Any]:
    """The entry's arguments in one call of a test."""
    if source.interface.is_main:
        return list(arguments.command_line([source.program.name, *call["args"]]))
    parameters = source.interface.parameters.items()
    return [as_value(arguments.argument(call[name], type), type) for name, type in parameters]


def as_value(cells: list[Any], type: types.Type) -> Any:
    return tuple(cells) if isinstance(type, Record) else cells[0]


def holds(program: Program, condition: Expression, values: dict[Symbol, Value]) -> bool | None:
    """A condition on these variables: False if it crashes, and None if we cannot tell."""
    run, arguments = (
        Run(ModelCode(program), KnownInput(b""), 20_000, 20_000),
        KnownArguments("copy"),
    )
    try:
        for symbol in values:
            cells = arguments.cells(values[symbol], symbol.type)
            if isinstance(symbol.type, Array) and len(cells) > len(memory.cells_of(symbol.type)):
                return None
            run.overrides[symbol] = Block("", memory.cells_of(symbol.type), tuple(cells), "local")
            if code.key(symbol) in run.lasting:  # a function that the condition calls may read it
                run.lasting[code.key(symbol)] = run.overrides[symbol]
        truth, _ = run.condition(condition)
    except (OutsideError, TooLargeError, RecursionError):
        return None
    return truth if isinstance(truth, bool) and not run.cuts else None
