"""Calls that are not followed. We know what some of the C library's may touch and may give."""

from collections.abc import Sequence
from typing import Any

from testlab.c import library, types
from testlab.c.types import BOOL, INT, Integer, Pointer, Type
from testlab.model import terms
from testlab.model.local import characters, formats, memory
from testlab.model.local.memory import Address
from testlab.model.local.operators import convert, negated, number_type
from testlab.model.local.overview import ALLOCATORS, SCANNERS
from testlab.model.local.run import LocalRun
from testlab.model.local.state import VERSION, WORLD, Tracked, Unless, flag_of, slots_of
from testlab.model.local.values import (
    OBJECT,
    TOKEN,
    WHOLE,
    NotFollowedError,
    Value,
    holds,
    plus,
    unknown,
    unknown_value,
    whole,
)
from testlab.model.terms import all_of, any_of, choose, implies, negation, within

_STREAMS = """printf fprintf puts fputs putchar putc fputc fflush getchar getc fgetc ungetc feof
    ferror perror rand srand"""
_RETURN_FIRST = ("strcpy", "strncpy", "strcat", "strncat", "memcpy", "memmove", "memset")
_WRITE_FIRST = (*_RETURN_FIRST, "sprintf", "snprintf", "fgets", "fread")
# With one of these, any call may write to memory: to `errno`, or to the buffer of a stream.
_HIDDEN_WRITES = ("__errno_location", "__error", "fmemopen", "open_memstream", "setvbuf", "setbuf")
_SILENT = ("fabs", "floor", "ceil", "round", "trunc", "fmin", "fmax")  # they never set `errno`
_FINDERS = ("strchr", "strrchr", "strstr", "strpbrk", "memchr")
_LENGTHS = ("strlen", "strspn", "strcspn")
ALLOCATION = "allocation"  # a risk whose last detail, the size, may be larger in a mutant
_RESULTS = dict.fromkeys(("getchar", "getc", "fgetc"), (-1, 255)) | {"rand": (0, INT.max)}


def call(
    run: LocalRun,
    name: str,
    arguments: Sequence[Value],
    type: Type,
    site: object,
    format: str | None,
    targets: dict[int, tuple[Tracked, Type]],
) -> Value:
    """`format` is the text of a literal format. `targets` are the tracked variables of a scan."""
    if name in SCANNERS:
        return _scan(run, name, arguments, format, targets)
    if "printf" in name and (format is None or formats.may_write(format)):
        return anything(run, name, arguments, type)
    if name in ("abs", "labs", "llabs") and isinstance(type, Integer):
        return absolute(convert(arguments[0], type))
    if name in characters.CLASSES:
        return characters.of_class(run, name, arguments[0], form=name)
    if name in ("tolower", "toupper"):
        return characters.with_case(run, name, arguments[0])
    if name in library.NEVER_RETURN:
        event(run, name, arguments)
        run.halt()
        return unknown_value(name, type, 0)
    if not run.overview.library.isdisjoint(_HIDDEN_WRITES):
        return anything(run, name, arguments, type)
    if (
        name in library.REAL_FUNCTIONS
        and not name.startswith(_SILENT)
        and run.overview.may_show_errno
    ):
        event(run, name, arguments, touches_streams=False)
    if name in library.PURE:
        return _pure(run, name, arguments, type)
    if name in (*ALLOCATORS, "free"):
        return _heap(run, name, arguments, type, site)
    if name not in (*_WRITE_FIRST, *_STREAMS.split()):
        return anything(run, name, arguments, type)
    if name == "snprintf" and format:
        arguments = _with_room_used(run, arguments, format)
    if name in ("putchar", "putc", "fputc"):
        arguments = [convert(arguments[0], types.BYTE), *arguments[1:]]
    touches_streams = name not in (*_RETURN_FIRST, "sprintf", "snprintf")
    world = event(run, name, arguments, touches_streams=touches_streams)
    result = unknown_value("result", type, world)
    if name in _WRITE_FIRST:
        start, zeros = _address(arguments[0]), None
        if name == "memset" and arguments[1].cells == (0,):
            zeros = start.offset, plus(start.offset, arguments[2].number)
        run.overwrite(start.object, unknown("after", TOKEN, world), zeros)
    if name in _RESULTS:
        run.assume(within(result.number, INT, *_RESULTS[name]))
    return arguments[0]._replace(type=type) if name in _RETURN_FIRST else result


def event(
    run: LocalRun, name: str, arguments: Sequence[Value], *, touches_streams: bool = True
) -> Any:
    """Add a call to the history of the world, and give the new history."""
    world = _applied(run, name, arguments, run.state.slots[WORLD])
    run.put({WORLD: world}, is_ordered=touches_streams)
    return world


def _applied(run: LocalRun, name: str, arguments: Sequence[Value], *more: Any) -> Any:
    """A token for a function with its arguments, and with the memory that they lead to."""
    cells = [cell for value in arguments for cell in (*value.cells, *value.are_set)]
    if any(not (value.type.is_arithmetic or _is_literal(run, value)) for value in arguments):
        cells.append(run.version())
    signature = ", ".join(str(value.type) for value in arguments)
    return unknown(f"{name}({signature})", TOKEN, *more, *cells)


def _is_literal(run: LocalRun, value: Value) -> bool:
    return isinstance(value.type, Pointer) and value.cells[0] in run.literals


def _address(pointer: Value) -> Address:
    if not isinstance(pointer.type, Pointer):
        raise NotFollowedError("a number in place of a pointer")
    return Address(*pointer.cells)


def anything(run: LocalRun, name: str, arguments: Sequence[Value], type: Type) -> Value:
    """It may read and write all that lasts, and it may never return."""
    lasting, run.has_lost_track = run.lasting_slots(), True
    state = Value(TOKEN, (run.version(), *map(run.get, lasting)))
    world = event(run, name, [*arguments, state])
    run.halt(holds(unknown("returns", BOOL, world), "==", 0))
    version = unknown("after", TOKEN, world)
    run.remember(version, memory.Anything(version))
    for slot in lasting:
        if slot.owner in run.overview.assigned:
            run.put({slot: unknown(f"global {run.names.number(slot)}", slot.type, world)})
    return _result(world, type)


def without_effects(run: LocalRun, name: str, arguments: Sequence[Value], type: Type) -> Value:
    """A function of the program's own. It is in the history because it may never end."""
    state = Value(TOKEN, (run.version(), *map(run.get, run.lasting_slots())))
    event(run, name, [*arguments, state], touches_streams=False)
    return _result(_applied(run, name, [*arguments, state]), type)


def _result(call: Any, type: Type) -> Value:
    """A function may end with no `return`."""
    value = unknown_value("result", type, call)
    flags = (unknown(f"result {n} is set", BOOL, call) for n in range(len(value.cells)))
    return value._replace(are_set=tuple(flags))


def absolute(value: Value) -> Value:
    type = number_type(value.type)
    is_negative = terms.compare("<", type, value.number, terms.convert(0, INT, type))
    return Value(type, (choose(is_negative, negated(value).number, value.number, type),))


def _pure(run: LocalRun, name: str, arguments: Sequence[Value], type: Type) -> Value:
    if name in ("fabs", "fabsf", "sqrt", "sqrtf"):  # the solver knows something of these
        real = number_type(type)
        return Value(real, (terms.function(name, real, real, convert(arguments[0], real).number),))
    applied = _applied(run, name, arguments)
    if name not in library.REAL_FUNCTIONS:
        run.risk("call", applied)
    result = unknown_value("result", type, applied)
    if name in _LENGTHS:
        run.assume_inside(_address(arguments[0]), plus(result.number, int(name == "strlen")))
    if name == "strlen":
        run.measured(_address(arguments[0]), result.number)
    if name in _FINDERS and isinstance(type, Pointer):
        start, (is_found, offset) = _address(arguments[0]), result.cells
        is_found = holds(is_found, "!=", 0)
        run.assume(implies(is_found, holds(start.offset, "<=", offset)))
        run.assume(implies(is_found, holds(offset, "<", run.extent(start))))
        run.assume(holds(start.object, "!=", 0))
        cells = choose(is_found, start.object, 0, OBJECT), choose(is_found, offset, 0, WHOLE)
        return Value(type, cells)
    return result


def _heap(run: LocalRun, name: str, arguments: Sequence[Value], type: Type, site: object) -> Value:
    """A block's size is not part of the history, since a larger block serves as well."""
    sizes = [value for value in arguments if name != "strndup" and value.type.is_arithmetic]
    others = [value for value in arguments if name == "strndup" or not value.type.is_arithmetic]
    world = event(run, name, others, touches_streams=False)
    version = unknown("after", TOKEN, world, run.state.slots[VERSION])
    if name in ("free", "realloc"):
        old, _ = convert(arguments[0], Pointer(types.VOID)).cells
        run.overwrite(old, version)
        run.freed.append((run.state.guard, old))
    if name == "free":
        return Value(type)
    if not isinstance(type, Pointer):
        raise NotFollowedError(f"`{name}` without its header")
    size: Any = 1
    for factor in sizes:
        size = terms.compute("*", WHOLE, size, whole(convert(factor, types.UNSIGNED_LONG).number))
    block = Address(run.object_of(site, is_lasting=False), 0)
    run.create(block.object, version, is_zero=name == "calloc")
    fails = holds(unknown("fails", BOOL, world, size), "==", 1)
    is_freeing = name == "realloc" and holds(size, "==", 0)  # which gives NULL without failing
    run.cases[Unless.ALLOCATION_FAILS].append(all_of(fails, negation(is_freeing)))
    run.risk(ALLOCATION, world, terms.from_truth(is_freeing), size)
    if run.overview.shows_blocks and name == "calloc":  # a row shows each element that is set
        run.risk("set elements", world, size)
    if run.overview.shows_blocks and name == "realloc":
        room = run.extent(Address(old, 0))
        run.risk("set elements", world, choose(holds(size, "<", room), size, room, WHOLE))
    if sizes:
        run.assume(any_of(fails, holds(size, "==", 0), holds(run.extent(block), "==", size)))
    return Value(type, (choose(fails, 0, block.object, OBJECT), 0))


def _scan(
    run: LocalRun,
    name: str,
    arguments: Sequence[Value],
    format: str | None,
    targets: dict[int, tuple[Tracked, Type]],
) -> Value:
    """A target keeps its value unless the result shows that it was filled."""
    first = SCANNERS[name]
    world = event(run, name, arguments)
    result = unknown("result", INT, world)
    run.assume(within(result, INT, -1, len(arguments) - first))
    for position in range(first, len(arguments)):
        if position not in targets:
            version = unknown(f"after {position}", TOKEN, world, run.state.slots[VERSION])
            run.overwrite(_address(arguments[position]).object, version)
            continue
        (slot,) = slots_of(*targets[position])
        if not (
            format and formats.fills(format, len(arguments) - first, position - first, slot.type)
        ):
            raise NotFollowedError("a format that may not suit its variable")
        is_filled = holds(result, ">", position - first)
        new = unknown(f"scanned {position}", slot.type, world)
        run.put({slot: choose(is_filled, new, run.get(slot), slot.type)})
        run.put({flag_of(slot): choose(is_filled, 1, run.get(flag_of(slot)), BOOL)})
    return Value(INT, (result,))


def _with_room_used(run: LocalRun, arguments: Sequence[Value], format: str) -> list[Value]:
    """To `snprintf`, all sizes that its longest output fits are the same."""

    def longest_text(text: Value) -> int | None:
        objects = _choices(text.cells[0])
        is_known = all(object in run.literals for object in objects)
        return max(run.literals[object] for object in objects) if is_known else None

    target, room, *rest = arguments
    longest = formats.longest_output(format, rest[1:], longest_text)
    if longest is not None and isinstance(room.type, Integer):
        used = choose(holds(room.number, ">", longest), longest + 1, room.number, room.type)
        room = Value(room.type, (used,))
    return [target, room, *rest]


def _choices(value: Any) -> list[Any]:
    if isinstance(value, terms.Term) and value.operator == "choose":
        return [choice for arm in value.operands[1:] for choice in _choices(arm)]
    return [value]
