"""The calls that the user's own tests make, as scripts to start from."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

from testlab.c import tree
from testlab.c.naming import callee_name
from testlab.c.types import Array, Integer, Pointer, Record, Type
from testlab.generation.modules.guessing import ROOMS
from testlab.generation.modules.parameters import Parameter
from testlab.generation.modules.public import Module, PublicFunction
from testlab.generation.modules.scripts import Callback, Held, Output, Script, ScriptStep, tidied
from testlab.programs.parts import parts
from testlab.programs.program import Program
from testlab.programs.trace import Recording
from testlab.running.native.probes.showing import Showing
from testlab.running.native.probes.tracer import Numbering
from testlab.running.native.probes.watch import MORE
from testlab.running.records import Limits
from testlab.running.runner import Runner
from testlab.suites.suite import Suite
from testlab.suites.values import Unreadable, coerce, element_of, is_text, scalars_in, zero_of

_LIMITS = Limits(steps=1_000_000)
_MOST_FILES, _MOST_CALLS = 4, 40


def seeds_from(module: Module, suite: Suite | None) -> list[Script]:
    """A script for each test, and one for each call that needs no other."""
    found: dict[str, Script] = {}
    for program, tests in parts(module.program, suite)[:_MOST_FILES] if suite else ():
        for calls in _calls_made(module, program, tests):
            steps = list(_steps(module, calls))
            is_sequence = module.state or any(module.functions[s.function].handles for s in steps)
            for chosen in [steps] if is_sequence else [[step] for step in steps]:
                script = tidied(module, Script(tuple(chosen)))
                if script.steps:
                    found[script.key] = script
    return list(found.values())


def _calls_made(module: Module, program: Program, tests: Suite) -> Iterator[list[tuple[str, Any]]]:
    """For each test, the name and the arguments of each call to the module."""
    nodes = (node for function in program.found_tests.code.functions for node in function.walk())
    calls = [n for n in nodes if isinstance(n, tree.Call) and callee_name(n) in module.functions]
    owners: dict[tree.Node, tree.Call] = {
        argument: call for call in calls for argument in call.arguments
    }
    probe = Showing(
        dict.fromkeys((c for c in calls if not c.arguments), False), (), dict.fromkeys(owners, True)
    )
    for record in Runner(program, [probe]).record_traces(tests, _LIMITS):
        made: list[tuple[str, Any]] = []
        waiting = defaultdict[tree.Call, dict[tree.Node, Any]](dict)
        for event in Recording(record, Numbering({})).events:
            shown = probe.shown[event.mark]
            if event.state < 0 or len(made) == _MOST_CALLS:
                break
            if shown.role == "call":
                made.append((callee_name(shown.node), []))
            elif shown.role == "look":
                call = owners[shown.node]
                waiting[call][shown.node] = shown.value_at(record.states, event.state)
                if len(waiting[call]) == len(call.arguments):
                    values = waiting.pop(call)
                    made.append((callee_name(call), [values[node] for node in call.arguments]))
        yield made


def _steps(module: Module, calls: list[tuple[str, Any]]) -> Iterator[ScriptStep]:
    """A call is taken to use the latest handles of each type."""
    made: dict[object, list[Held]] = defaultdict(list)
    numbers = map(Held, count())
    for name, values in calls:
        function = module.functions[name]
        if name in module.destructors or len(values) != len(function.parameters):
            continue
        try:
            arguments = _arguments(function, values)
        except (ValueError, TypeError, KeyError):  # such as a pointer that the test has cast
            continue
        for handle in set(function.handles):
            positions = [n for n, p in enumerate(function.parameters) if p.handle is handle]
            made[handle] = made[handle] or [next(numbers)]
            latest = (made[handle][:1] * len(positions) + made[handle])[-len(positions) :]
            for position, variable in zip(positions, latest, strict=True):
                arguments[position] = variable
        result = next(numbers) if function.gives and function.updates is None else None
        made[function.gives] += [result] if result else []
        yield ScriptStep(name, tuple(arguments), result)


def _arguments(function: PublicFunction, values: list[Any]) -> list[Any]:
    found = []
    for parameter, value in zip(function.parameters, values, strict=True):
        length = parameter.length
        if length is not None and isinstance(value, list) and isinstance(values[length], int):
            value = value[: max(values[length], 0)] if not _is_blank(value) else value
        found.append(_argument(parameter, value))
    return found


def _argument(parameter: Parameter, value: Any) -> Any:
    if parameter.role in ("handle", "callback"):
        return Callback(0)  # a handle's variable takes its place
    if parameter.role == "output" and value is not None:
        return Output(ROOMS[2])
    value = _known(value, parameter.type)
    is_room = isinstance(value, list) and len(value) > 8 and _is_blank(value)
    is_room &= not any(length is not None for length in parameter.lengths)
    if parameter.is_written and is_room and not isinstance(element_of(parameter.type), Pointer):  # type: ignore[arg-type]
        return Output(ROOMS[1])
    return coerce(value, parameter.type, {})


def _known(value: Any, type: Type) -> Any:
    """With zero for all that was not set, or not shown."""
    if isinstance(value, Unreadable):
        return "" if is_text(type) else zero_of(type)
    if isinstance(type, Record):
        return {f.name: _known(value[f.name], f.type) for f in type.fields()}
    if isinstance(type, Array | Pointer):
        if isinstance(value, str) or not value:
            return value.removesuffix(MORE) if isinstance(value, str) else None
        items = value if isinstance(value, list) else [value]
        items = [_known(item, element_of(type)) for item in items if item is not MORE]
        return items[: getattr(type, "length", None)]
    return (
        type.wrap(value)
        if isinstance(type, Integer) and type.bits > 1 and isinstance(value, int)
        else value
    )


def _is_blank(value: Any) -> bool:
    return all(not scalar or isinstance(scalar, Unreadable) for scalar in scalars_in(value))
