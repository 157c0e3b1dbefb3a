"""The driver: one build of a module that can run any script, so that no guess is compiled.

To the engines, a script is a row and the driver is an ordinary program.
"""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from testlab.c import types
from testlab.c.source import encode
from testlab.c.tree import Node
from testlab.c.types import Array, Integer, Pointer, Real, Record, Type
from testlab.c.unit import nodes_of
from testlab.generation.modules.callbacks import COUNTERS, callbacks_for
from testlab.generation.modules.handles import has_pointers, links_of
from testlab.generation.modules.parameters import Parameter
from testlab.generation.modules.public import Module, PublicFunction
from testlab.generation.modules.scripts import Callback, Held, Output, Script, all_steps
from testlab.programs.program import Program
from testlab.running.native.harness import HarnessWriter, spell
from testlab.running.records import Input
from testlab.running.wire import as_passed, has_variable_rows, leaves, pack_number, pack_value
from testlab.suites.data_files import pack_files
from testlab.suites.interface import Interface
from testlab.suites.reach import static_limits
from testlab.suites.values import is_text


@dataclass(frozen=True)
class _DriverInterface(Interface):
    @cached_property
    def reached(self) -> list[Node]:
        return list(nodes_of(self.units))

    @cached_property
    def _written(self) -> dict[str, Any]:
        return {}


def driver_of(module: Module) -> Program:
    """The same trees and graphs, so that the module's mutants and marks serve as they are."""
    program = module.program
    _ = program.graphs, program.marks
    texts = [_Writer(module, number).text() for number in range(len(program.units))]
    names = [f"testlab_call{number}" for number in range(len(module.functions))]
    texts[0] += (
        f"\nlong testlab_{', testlab_'.join(COUNTERS)};"
        f"\nvoid {', '.join(f'{name}(void)' for name in names)};"
        f"\nvoid testlab_put_outputs(void) {{ testlab_put_last_words(); }}"
        f"\nvoid testlab_test(void) {{ testlab_{' = testlab_'.join(COUNTERS)} = 0;"
        f" testlab_run_script((void (*const[])(void)){{{', '.join(names)}}}); }}\n"
    )
    driver = copy(program)
    for built in ("runner", "traced", "traced_with_conditions", "guarded"):
        vars(driver).pop(built, None)
    driver.interface = _DriverInterface(
        next(iter(module.functions)),
        {},
        {},
        units=program.units,
        support_names=program.interface.support_names,
        harnesses=tuple(texts),
    )
    return driver


def is_watched(module: Module, parameter: Parameter) -> bool:
    """Whether an argument is looked at after the call."""
    if handle := parameter.handle:
        is_changed = parameter.is_written or has_pointers(handle.target)
        return is_changed and parameter.is_pointer and module.can_see(handle.target)
    return parameter.is_pointer and parameter.is_written and parameter.role != "callback"


def held_type(parameter: Parameter) -> Type:
    """The type of what holds an argument."""
    return parameter.handle.type if parameter.handle else as_passed(parameter.type)


def junk_for(parameter: Parameter) -> int:
    """The byte that fills an output of a dirty script."""
    if is_text(parameter.type):
        return ord("#")
    type = held_type(parameter)
    is_array_of_structs = isinstance(type, Pointer) and not parameter.is_single
    if isinstance(type, Pointer) and (is_array_of_structs or isinstance(type.target, Integer)):
        return 0xFF if _takes_any_bytes(type.target) else 0
    return 0


def _takes_any_bytes(type: Type) -> bool:
    type = types.innermost(type)
    if isinstance(type, Record):
        return all(_takes_any_bytes(field.type) for field in type.fields())
    return isinstance(type, Integer) and type.bits > 1


def room_for(text: str, parameter: Parameter, *, is_nested: bool) -> int:
    """A string that the function may write to has some room to grow."""
    needed = len(encode(text)) + 1
    if not parameter.is_written or parameter.length is not None:
        return needed
    return max(128 if is_nested else 64, 1 << (2 * needed).bit_length())


class _Writer(HarnessWriter):
    """For each function of one unit, C that reads its arguments, calls it and looks at them."""

    def __init__(self, module: Module, unit: int) -> None:
        super().__init__("script")
        self.module, self.unit = module, unit
        self.limits = static_limits(list(module.nodes()))
        self.lookers: dict[str, str] = {}  # by type
        self.definitions: list[str] = []
        self.depth = 0

    def text(self) -> str:
        functions = enumerate(self.module.functions.values())
        calls = [self.call(number, f) for number, f in functions if f.unit == self.unit]
        for number, (symbol, unit) in enumerate(self.module.globals):
            if unit == self.unit:
                look = self.look(f"TESTLAB_GLOBAL({symbol.name})", symbol.type)
                calls.append(f"void testlab_look_at_global{number}(void) {{ {look} }}")
        declarations = [f"static void {name}(void *);" for name in self.lookers.values()]
        declarations.append(f"extern long testlab_{', testlab_'.join(COUNTERS)};")
        return "\n".join([*declarations, *self.functions(), *self.definitions, *calls, ""])

    def call(self, number: int, function: PublicFunction) -> str:
        module, before, passed, after = self.module, [], [], []
        for position, parameter in enumerate(function.parameters):
            holder = f"testlab_held{position}"
            before.append(self.fetch(holder, parameter, position, number))
            passed.append(_passed(holder, parameter))
            if is_watched(module, parameter):
                after.append(self.observe_held(holder, held_type(parameter)))
        call, result = f"{function.name}({', '.join(passed)})", function.result
        if function.name in module.destructors:
            (position,) = (n for n, p in enumerate(function.parameters) if p.handle)
            test = f"testlab_get_integer() && testlab_is_released(*testlab_held{position})"
            before.append(f"if ({test}) return;")
        before.append("*testlab_errno() = 0; testlab_withheld.name = 0;")
        if module.can_see(result) or function.gives:
            is_integer = int(isinstance(result, Integer))
            call = (
                f"__auto_type testlab_got = {call}; int testlab_error = *testlab_errno();"
                " void *testlab_result = testlab_variable(sizeof testlab_got, 1);"
                f" testlab_assign(testlab_result, &testlab_got, sizeof testlab_got, {is_integer});"
            )
            look = self.observe_held("testlab_result", result)
            if isinstance(result, Pointer) and not is_text(result) and not function.gives:
                size = "sizeof *testlab_got" if module.can_see(result.target) else "sizeof(int)"
                look = look.replace("{", f"{{ if (!testlab_look_inside(testlab_got, {size}))", 1)
            after.insert(0, look)
        else:
            call += "; int testlab_error = *testlab_errno();"
        if module.sets_errno:
            after.append("testlab_put_integer(testlab_error);")
        if module.counts_callbacks:
            after += [f"testlab_put_integer(testlab_{name});" for name in COUNTERS]
        for index in range(len(module.globals)):
            look = f"testlab_look_at_global{index}"
            after.append(f"void {look}(void); testlab_forget_pointers(); {look}();")
        if module.complains(function.name):
            after.append("testlab_put_errors();")
        return "\n".join([f"void testlab_call{number}(void) {{", *before, call, *after, "}"])

    def fetch(self, holder: str, parameter: Parameter, position: int, function: int) -> str:
        if parameter.role == "callback":
            names = []
            for code in callbacks_for(parameter.type):
                names.append(f"testlab_{code.name}{function}_{position}")
                body = " ".join(code.body).replace("callback_", "testlab_callback_")
                self.definitions.append(f"{code.header.format(names[-1])} {{ {body} }}")
            return (
                f"void *{holder} = (void *[]){{0, {', '.join(names)}}}[1 + testlab_get_integer()];"
            )
        type = held_type(parameter)
        start = f"{spell(type)} *{holder} ="
        if handle := parameter.handle:
            is_zero = int(handle.is_pointer or handle.starts_empty)
            return f"{start} testlab_variable(sizeof *{holder}, {is_zero});"
        text = f"{start} testlab_argument(sizeof *{holder});"
        if not isinstance(type, Pointer):
            return f"{text} {self.get(f'(*{holder})', type)}"
        fill = (
            f"long testlab_room = testlab_get_integer() * sizeof **{holder};"
            f" *(void **){holder} = __builtin_memset("
            "testlab_argument(testlab_room), testlab_get_integer(), testlab_room);"
        )
        given = self.get(f"(*{holder})", type) if parameter.role == "value" else ""
        return (
            f"{text} if (testlab_get_integer()) {{ {fill} }} else {{ {given} }}"
            f" testlab_give({position}, *{holder});"
        )

    def observe_held(self, holder: str, type: Type) -> str:
        """Look at it now and, if it may lead to the heap, again at the end."""
        looker = self.looker(type)
        later = f"testlab_release_later({looker}, {holder});" if has_pointers(type) else ""
        return f"testlab_forget_pointers(); {{ {looker}({holder}); }} {later}"

    def looker(self, type: Type) -> str:
        key = spell(type)
        if key not in self.lookers:
            name = self.lookers[key] = f"testlab_look{len(self.lookers)}"
            lvalue = f"(*({key} *)testlab_p)"
            body = (
                self.fields(lvalue, type) if isinstance(type, Record) else self.look(lvalue, type)
            )
            self.definitions.append(f"static void {name}(void *testlab_p) {{ {body} }}")
        return self.lookers[key]

    def look(self, lvalue: str, type: Type) -> str:
        """`Sights.value` reads what this writes."""
        module = self.module
        match type:
            case Integer() | Real():
                return self.put_part(lvalue, type) if module.can_see(type) else ""
            case Record() if type.layout.name and module.can_see(type):
                return f"{self.looker(type)}((void *)&{lvalue});"
            case Record():
                return self.fields(lvalue, type)
            case Array() if not module.can_see(type.element):
                return ""
            case Array():
                room = f"sizeof {lvalue}" if type.sized else f"testlab_extent({lvalue})"
                if is_text(type):
                    return f"testlab_look_at_text({lvalue}, {room} ? {room} : -1);"
                count = (
                    f"testlab_look_at_array({lvalue}, sizeof *{lvalue}, {room} / sizeof *{lvalue})"
                )
                return self.each(count, lvalue, type.element)
            case Pointer():
                behind = self.behind(lvalue, type)
                return f"if (!testlab_put_unset(&{lvalue}, sizeof {lvalue})) {{ {behind} }}"
        return ""

    def behind(self, lvalue: str, type: Pointer) -> str:
        if is_text(type):
            return f"testlab_look_at_text({lvalue}, 0);"
        target = type.target
        if not self.module.can_see(target):
            return f"testlab_look_behind((void *){lvalue}, 0, 1);"
        is_flexible = isinstance(target, Record) and not getattr(
            target.fields()[-1].type, "sized", True
        )
        most = 1 if is_flexible or links_of(target) else -self.limits.get(str(target), 0)
        return self.each(f"testlab_look_behind({lvalue}, sizeof *{lvalue}, {most})", lvalue, target)

    def each(self, count: str, lvalue: str, element: Type) -> str:
        self.depth += 1
        i, n = f"testlab_at{self.depth}", f"testlab_count{self.depth}"
        body = self.look(f"{lvalue}[{i}]", element)
        return f"for (long {i} = 0, {n} = {count}; {i} < {n}; {i}++) {{ {body} }}"

    def fields(self, lvalue: str, type: Record) -> str:
        return "\n".join(
            self.look(f"{lvalue}.{field.name}", field.type)
            if field.bits is None
            else f"testlab_put_integer({lvalue}.{field.name});"
            for field in (type.fields() if self.module.can_see(type) else ())
        )


def indirection(parameter: Parameter) -> int:
    """1 if a handle's variable is passed by its address, -1 if what it points to is passed."""
    assert parameter.handle
    return str(types.decayed(parameter.type)).count("*") - str(parameter.handle.type).count("*")


def _passed(holder: str, parameter: Parameter) -> str:
    if parameter.role == "callback":
        return holder
    stars = "*" * (1 - indirection(parameter)) if parameter.handle else "*"
    return f"{'(void *)' if parameter.is_pointer else ''}{stars}{holder}"


def pack(module: Module, script: Script) -> Input:
    numbers, steps = {name: n for n, name in enumerate(module.functions)}, all_steps(module, script)
    parts = [pack_files(dict(script.files))] if module.uses_files else []
    parts.append(pack_number(len(steps)))
    for position, step in enumerate(steps):
        function = module.functions[step.function]
        parts.append(pack_number(numbers[step.function]))
        for parameter, argument in zip(function.parameters, step.arguments, strict=True):
            parts.append(_argument(argument, parameter, is_dirty=script.is_dirty))
        if step.function in module.destructors:
            parts.append(pack_number(position >= len(script.steps)))
        if module.can_see(function.result) or function.gives:
            parts.append(pack_number(step.result.number if step.result else -1))
    return Input(b"".join(parts), encode(script.stdin))


def _argument(argument: Any, parameter: Parameter, *, is_dirty: bool) -> bytes:
    if isinstance(argument, Held | Callback):
        return pack_number(argument.number)
    if parameter.role in ("handle", "callback"):
        return pack_number(-1)
    if isinstance(argument, Output):
        return (
            pack_number(1)
            + pack_number(argument.room)
            + pack_number(junk_for(parameter) if is_dirty else 0)
        )

    def nested_room(text: str, pointer: Pointer) -> int:
        if pointer.target.const:
            return len(encode(text)) + 1
        return room_for(text, parameter, is_nested=True)

    type = held_type(parameter)
    if not isinstance(type, Pointer):
        return pack_value(argument, type, None, nested_room)
    if parameter.role == "output":
        return pack_number(0)
    if has_variable_rows(parameter.type) and argument is not None:
        argument = list(leaves(argument))
    room = (
        getattr(parameter.type, "length", None) if type == types.decayed(parameter.type) else None
    )
    if isinstance(argument, str):
        room = room or room_for(argument, parameter, is_nested=False)
    return pack_number(0) + pack_value(argument, type, room, nested_room)
