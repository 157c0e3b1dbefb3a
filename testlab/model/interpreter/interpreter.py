"""Start a run of the model and call its entry. `interpret` does that for one test."""

from collections.abc import Callable
from functools import partial
from typing import Any

from testlab.c import types
from testlab.c.source import encode
from testlab.c.tree import Expression, Symbol
from testlab.c.types import INT, Array
from testlab.model.interpreter import calls, control, memory, operators, statements
from testlab.model.interpreter.code import ModelCode, Variant
from testlab.model.interpreter.inputs import KnownArguments
from testlab.model.interpreter.library import functions, printing
from testlab.model.interpreter.machine import Machine, StoppedError, TooLargeError
from testlab.model.interpreter.memory import MemoryBlock, MemoryState, OutsideError
from testlab.model.interpreter.objects import Objects
from testlab.model.interpreter.outcomes import CallEnding, Cut, Outcomes
from testlab.model.interpreter.recording import EventRecorder, Watch, evaluate_aside
from testlab.model.interpreter.run import ModelRun
from testlab.model.interpreter.sources import AnyInput, KnownInput
from testlab.model.interpreter.streams import Streams
from testlab.model.terms import all_of, any_of, implies
from testlab.programs.program import Program
from testlab.suites.calls import Test
from testlab.suites.values import Value

_CONDITION_BUDGET = 20_000


def interpret(
    subject: Program | Variant,
    test: Test,
    assumption: Expression | None = None,
    budget: int = 200_000,
    *,
    only_assumption: bool = False,
    watch: Watch | None = None,
) -> Outcomes:
    """Run one test. If the model cannot follow it to the end, `cuts` says why.

    >>> import testlab as tl
    >>> program = tl.from_source("int twice(int n) { return 2 * n; }")
    >>> interpret(program, program.suite([(21,)])[0]).endings[0].value
    42
    """
    code, arguments = ModelCode(subject), KnownArguments()
    run = start(code, input_of(code, test), budget, bound=budget)
    run.streams.given = code.interface.files_of(test.calls)
    run.monitor, run.is_confirmed = EventRecorder(watch, finds_loops=True), only_assumption
    outcomes = run.machine.outcomes
    try:
        for number, call in enumerate(test.calls, 1):
            values = partial(arguments.of_call, code.program, call)
            call_entry(run, values, assumption, stops=only_assumption and number == len(test.calls))
    except (TooLargeError, RecursionError):
        outcomes.cuts.append(Cut(True, "the run is too long for the model", is_bound=True))
    if any(event.guard is not True for event in outcomes.events):
        outcomes.cuts.append(Cut(True, "the model does not cover the result of printf and its kin"))
    return outcomes


def holds(program: Program, condition: Expression, values: dict[Symbol, Value]) -> bool | None:
    """A condition on these variables: False if it crashes, and None if we cannot tell."""
    run = start(ModelCode(program), KnownInput(b""), _CONDITION_BUDGET, bound=_CONDITION_BUDGET)
    arguments, objects = KnownArguments("copy"), run.objects
    try:
        for symbol, value in values.items():
            cells, cell_types = arguments.cells(value, symbol.type), memory.cells_of(symbol.type)
            if isinstance(symbol.type, Array) and len(cells) > len(cell_types):
                return None
            objects.given[symbol] = MemoryBlock("", cell_types, tuple(cells), "local")
            if symbol.key in objects.lasting:  # a function that the condition calls may read it
                objects.lasting[symbol.key] = objects.given[symbol]
        truth, _ = evaluate_aside(run, condition)
    except (OutsideError, TooLargeError, RecursionError):
        return None
    return truth if isinstance(truth, bool) and not run.machine.outcomes.cuts else None


def input_of(code: ModelCode, test: Test) -> KnownInput:
    return KnownInput(encode(code.interface.stdin_of(test.calls)))


def start(code: ModelCode, stdin: KnownInput | AnyInput, budget: int, *, bound: int) -> ModelRun:
    """A run in which the globals and statics have their first values, and nothing is called yet."""
    machine = Machine(budget)
    objects = Objects(machine)
    is_watched = not code.interface.library_names.isdisjoint(("feof", "ungetc"))
    streams = Streams(machine, stdin, is_watched=is_watched)
    run = ModelRun(code, machine, objects, streams, bound, calls.perform)
    for variable, declarator in code.lasting.items():
        type = declarator.symbol.type
        block = objects.lasting[variable] = objects.new(code.labels[variable], type)
        block.kind, block.is_constant = "lasting", types.innermost(type).const
    for variable, declarator in code.lasting.items():  # one may hold the address of another
        block, type = objects.lasting[variable], declarator.symbol.type
        try:
            block.initial = tuple(statements.initial_cells(run, type, declarator.value))
        except OutsideError as error:
            block.problem = str(error)
        except StoppedError:
            block.problem = "an initialiser whose value C leaves undefined"
    machine.state, machine.outcomes = MemoryState(), Outcomes()
    return run


def call_entry(
    run: ModelRun,
    arguments: Callable[[], list[Any]],
    assumption: Expression | None = None,
    *,
    stops: bool = False,
) -> None:
    """One call of a test, from the state that the last one left. It adds an ending.

    `arguments` is called here, since it may meet a value that the model does not cover. With
    `stops`, only the assumption is evaluated.
    """
    machine, parameters = run.machine, run.code.entry.definition.parameters

    def call() -> Any:
        values = arguments()[: len(parameters)]
        if len(values) < len(parameters):
            raise OutsideError("the third parameter of main")
        if assumption:
            _assume(run, assumption, dict(zip(parameters, values, strict=True)))
        return None if stops else _run_entry(run, values)

    machine.exits = MemoryState(False), 0
    result = machine.attempt(call)
    machine.outcomes.endings.append(CallEnding(machine.state.given(True), result, *machine.exits))


def _run_entry(run: ModelRun, arguments: list[Any]) -> Any:
    code, machine = run.code, run.machine
    if code.obstacle and not run.is_confirmed:
        raise OutsideError(code.obstacle)
    type = code.entry.definition.result
    result = control.enter(
        run, code.entry, arguments, needs_result=type.unqualified() == types.BOOL
    )
    if code.interface.is_main:
        printing.flush(run)
        has_status = isinstance(type, types.Integer)
        functions.exit_with(run, operators.convert(machine, result, type, INT) if has_status else 0)
        machine.state = MemoryState(False)
    return result


def _assume(run: ModelRun, assumption: Expression, arguments: dict[Symbol, Any]) -> None:
    """Only the inputs that satisfy the assumption go on."""
    machine, outcomes = run.machine, run.machine.outcomes
    for symbol, value in arguments.items():
        cell_types, cells = memory.cells_of(symbol.type), memory.as_cells(value, symbol.type)
        run.objects.given[symbol] = MemoryBlock("", cell_types, cells, "local")
    is_met, is_unknown = evaluate_aside(run, assumption)
    run.objects.given.clear()
    if is_unknown is False:
        outcomes.assumed += 1
    may_hold = implies(machine.state.guard, any_of(is_met, is_unknown))
    outcomes.allowed = all_of(outcomes.allowed, may_hold)
    if is_met is False:
        raise StoppedError
    machine.state.guard = all_of(machine.state.guard, is_met)
