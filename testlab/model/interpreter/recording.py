"""Note the path of a run as events, and whether the conditions of a formula hold along it."""

from collections.abc import Callable, Sequence
from functools import partial

from testlab.c import types
from testlab.c.naming import symbols_in
from testlab.c.tree import Expression
from testlab.c.types import INT
from testlab.flow.graph import FlowNode
from testlab.model import terms
from testlab.model.events import Event
from testlab.model.interpreter import expressions, operators
from testlab.model.interpreter.code import Routine
from testlab.model.interpreter.loops import LoopStay
from testlab.model.interpreter.machine import Machine
from testlab.model.interpreter.memory import MemoryBlock, Pointee
from testlab.model.interpreter.run import ModelRun, Monitor
from testlab.model.terms import Number, Truth, all_of, any_of, negation
from testlab.running.native.probes.tracer import PathMark

# For a node and the depth of its call, the conditions to evaluate there. None is false.
Watch = Callable[[PathMark, int], Sequence[Expression | None]]
# Each watched step counts as a write to this, since a formula can see the order of the steps.
_ORDER = MemoryBlock("order of the steps")
_EARLY_PASSES = 16  # of a loop, whose states are all kept. After them, only pass 32, 64, ...


class EventRecorder(Monitor):
    """With `finds_loops`, it also sets aside the runs that come back to an earlier state."""

    def __init__(self, watch: Watch | None, *, finds_loops: bool) -> None:
        self._watch, self._finds_loops = watch, finds_loops

    def visit(self, run: ModelRun, routine: Routine, node: FlowNode) -> None:
        self._note_node(run, routine, node, None)

    def took(
        self, run: ModelRun, routine: Routine, node: FlowNode, label: str, guard: Truth
    ) -> None:
        if shown := routine.visible.get(node):
            _note(run.machine, guard, PathMark(routine.name, shown, label))

    def tested(self, run: ModelRun, condition: Expression, truth: Truth) -> None:
        machine = run.machine
        if not machine.frames or machine.is_in_library:
            return
        routine = run.code.routine(machine.frames[-1].function.symbol)
        if routine and condition in routine.conditions:
            for label, holds in (("true", truth), ("false", negation(truth))):
                mark = PathMark(routine.name, routine.conditions[condition], label, condition)
                _note(machine, all_of(machine.state.guard, holds), mark)

    def exiting(self, run: ModelRun, status: Number) -> None:
        """A call of `exit` leads straight to the entry's exit node."""
        machine, frames = run.machine, run.machine.frames
        if frames:
            machine.frames = frames[:1]
            self._note_node(run, run.code.entry, run.code.entry.graph.exit, status)
            machine.frames = frames

    def next_pass(self, run: ModelRun, stay: LoopStay) -> None:
        machine, outcomes = run.machine, run.machine.outcomes
        if not self._finds_loops or machine.is_in_library:
            return

        def note_loop(index: int, guard: Truth) -> None:
            outcomes.loops.append((guard, index))

        for earlier, index in stay.earlier:
            machine.spend(len(machine.state.changed) // 4)
            if (is_same := machine.state.repeats(earlier)) is not False:
                machine.leave(is_same, partial(note_loop, index))
        if stay.passes <= _EARLY_PASSES or stay.passes.bit_count() == 1:
            stay.earlier.append((machine.state.given(True), len(outcomes.events)))

    def _note_node(
        self, run: ModelRun, routine: Routine, node: FlowNode, status: "Number | None"
    ) -> None:
        if node not in routine.visible:
            return
        machine, mark = run.machine, PathMark(routine.name, routine.visible[node])
        watched: tuple[Truth, ...] = ()
        if self._watch:
            machine.touch(Pointee(True, _ORDER, 0), 1, is_write=True)
            run.objects.result = _result_at_exit(run, status) if node.kind == "exit" else None
            conditions = self._watch(mark, machine.frames[-1].depth)
            watched = tuple(_watched(run, condition) for condition in conditions)
        _note(machine, machine.state.guard, mark, watched)


def evaluate_aside(run: ModelRun, condition: Expression) -> tuple[Truth, Truth]:
    """Whether a condition holds, and whether that is unknown. It changes nothing in the run."""
    machine, cuts = run.machine, run.machine.outcomes.cuts
    cuts_before, monitor = len(cuts), run.monitor
    run.monitor = Monitor()
    try:
        with machine.aside():
            truth = machine.attempt(partial(expressions.tested, run, condition))
            holds = machine.state.guard is not False and all_of(machine.state.guard, truth)
    finally:
        run.monitor = monitor
    return holds, any_of(*(cut.guard for cut in cuts[cuts_before:]))


def reads_result(condition: Expression) -> bool:
    return any(symbol.is_result for symbol in symbols_in(condition))


def _note(machine: Machine, guard: Truth, mark: PathMark, watched: tuple[Truth, ...] = ()) -> None:
    frame, outcomes = machine.frames[-1], machine.outcomes
    if guard is not False:
        call = len(outcomes.endings)
        outcomes.events.append(Event(guard, mark, frame.number, call, frame.depth, watched))


def _watched(run: ModelRun, condition: Expression | None) -> Truth:
    if condition is None or (not run.objects.result and reads_result(condition)):
        return False
    run.is_watching = True
    try:
        return evaluate_aside(run, condition)[0]
    finally:
        run.is_watching = False


def _result_at_exit(run: ModelRun, status: "Number | None") -> MemoryBlock | None:
    """What `result` stands for. `status` is given after a call of `exit`."""
    machine, entry = run.machine, run.machine.frames[0]
    if not run.code.interface.is_main:
        return entry.result if status is None else None
    type = entry.function.result
    if status is None and entry.result and isinstance(type, types.Integer):
        returned = operators.convert(machine, machine.state[entry.result][0], type, INT)
        status = terms.compute("&", INT, returned, 255)
    return MemoryBlock("", (INT,), (0 if status is None else status,), "local")
