"""`memset` and its kin. They count bytes, and the model takes a whole element at a time."""

from collections.abc import Callable
from itertools import product
from typing import Any

from testlab.c import types
from testlab.c.types import BYTE, INT, LONG, UNSIGNED_LONG, Array, Integer, Pointer, Type
from testlab.model import terms
from testlab.model.interpreter import access, expressions, memory, sizes
from testlab.model.interpreter.library.common import repeat
from testlab.model.interpreter.machine import Machine
from testlab.model.interpreter.memory import Address, OutsideError
from testlab.model.interpreter.operators import Typed
from testlab.model.interpreter.run import ModelRun
from testlab.model.terms import Number, Truth, all_of, any_of, choose, compare, compute

_FEW = 32  # elements, which are handled without a loop


def memset(run: ModelRun, to: Typed, byte: Number, size: Number) -> None:
    machine, (pointer, _) = run.machine, to
    element, count = _elements(machine, size, to)
    if terms.is_same(count, 0):
        return
    filled = {type: _filled(machine, type, byte) for type in memory.cells_of(element)}
    cells = [filled[type] for type in memory.cells_of(element)]

    def fill(index: Number) -> None:
        access.store(machine, _at(pointer, element, index), element, cells)

    if isinstance(count, int) and _is_all_modelled(pointer):
        access.store(machine, pointer, Array(element, count), cells * count)
    else:
        _for_each(run, count, fill)


def memmove(run: ModelRun, to: Typed, source: Typed, size: Number, *, may_overlap: bool) -> None:
    machine, target, origin = run.machine, to[0], source[0]
    element, count = _elements(machine, size, to, source)
    if terms.is_same(count, 0):
        return
    cells = compute("*", LONG, count, len(memory.cells_of(element)))
    is_backwards: Truth = False
    for a, b in product(target, origin):
        both = all_of(a.guard, b.guard)
        if a.block is b.block:
            is_later = all_of(both, compare(">", LONG, a.offset, b.offset))
            is_backwards = any_of(is_backwards, is_later)
            overlaps = all_of(both, memory.meet(a.offset, cells, b.offset, cells))
            if not may_overlap:
                machine.crash(all_of(overlaps, compare("!=", LONG, a.offset, b.offset)))
        elif may_overlap and machine.sharing:
            is_shared = all_of(both, machine.sharing.overlap(a.block, b.block))
            machine.cut(is_shared, "the model does not cover memmove on arguments that overlap")

    def copy(step: Number) -> None:
        from_end = compute("-", LONG, compute("-", LONG, count, 1), step)
        index = choose(may_overlap and is_backwards, from_end, step, LONG)
        values = access.load(machine, _at(origin, element, index), element)
        access.store(machine, _at(target, element, index), element, values)

    if isinstance(count, int) and _is_all_modelled((*target, *origin)):
        whole = Array(element, count)
        access.store(machine, target, whole, access.load(machine, origin, whole))
    else:
        _for_each(run, count, copy)


def memcmp(run: ModelRun, left: Typed, right: Typed, size: Number) -> Any:
    """The difference of the first bytes that differ."""
    machine = run.machine
    element, count = _elements(machine, size, left, right)
    if terms.is_same(count, 0):
        return 0
    cell_types = memory.cells_of(element)
    if sizes.has_padding(element) or not all(isinstance(type, Integer) for type in cell_types):
        raise OutsideError(f"comparing the bytes of {element}")

    def difference(index: Number) -> Number:
        found: Number = 0
        for offset, type in reversed(list(enumerate(cell_types))):
            places = (memory.moved(_at(side[0], element, index), offset) for side in (left, right))
            a, b = (_bytes(expressions.read(run, place, type), type) for place in places)
            for x, y in zip(reversed(a), reversed(b), strict=True):
                found = choose(compare("==", INT, x, y), found, compute("-", INT, x, y), INT)
        return found

    return repeat(run, count, difference)


def require_apart(machine: Machine, one: Address, other: Address) -> None:
    """The strings of `strcpy` and its kin must not overlap, so these pointers must differ."""
    for a, b in product(one, other):
        both = all_of(a.guard, b.guard)
        if a.block is b.block and a.block.kind != "special":
            meets = all_of(both, compare("==", LONG, a.offset, b.offset))
            machine.undefined(meets, "strings that overlap given to the C library")
        elif machine.sharing:
            machine.crash(all_of(both, machine.sharing.are_equal(a, b)))


def _elements(machine: Machine, size: Number, *arguments: Typed) -> tuple[Type, Number]:
    """The type that the arguments point to, and how many of those the bytes are."""
    element, *others = map(_element, arguments)
    if not all(memory.are_alike(element, other) for other in others):
        raise OutsideError("reading an object as another type")
    machine.crash(compare(">=", UNSIGNED_LONG, size, memory.FAR))
    bytes, step = terms.convert(size, UNSIGNED_LONG, LONG), sizes.size_of(element)
    count = sizes.divided(bytes, step)
    is_partial = compare("!=", LONG, compute("*", LONG, count, step), bytes)
    machine.cut(is_partial, f"the model does not cover a part of {element}")

    def check_ends() -> None:
        for pointer, _ in arguments:
            for guard, block, _ in pointer:
                if block.element and sizes.has_gap_between(block.element, element):
                    is_several = all_of(guard, compare(">", LONG, count, 1))
                    machine.cut(is_several, "the model does not cover the padding between fields")
            last = _at(pointer, element, compute("-", LONG, count, 1))
            access.checked(machine, last, element, is_write=False)

    machine.branch(compare(">", LONG, count, 0), check_ends, lambda: None, types.VOID)
    return element, count


def _element(argument: Typed) -> Type:
    """A `void *` goes by the objects that it may point into."""
    pointer, type = argument[0], types.decayed(argument[1])
    if not isinstance(type, Pointer):
        raise OutsideError("a conversion between a pointer and a number")
    if type.target.unqualified() != types.VOID:
        return memory.element_of(type.target)
    found: set[Type | None] = {t.block.element for t in pointer if t.block is not memory.NULL}
    if len(found) != 1 or not (element := found.pop()):
        raise OutsideError("the bytes behind this `void *`")
    return element


def _for_each(run: ModelRun, count: Number, action: Callable[[Number], None]) -> None:
    if isinstance(count, int) and count <= _FEW:
        for index in range(count):
            action(index)
        return

    def step(index: Number) -> Number:
        action(index)
        return 0

    repeat(run, count, step)


def _at(pointer: Address, element: Type, index: Number) -> Address:
    return memory.moved(pointer, compute("*", LONG, index, len(memory.cells_of(element))))


def _is_all_modelled(pointer: Address) -> bool:
    return all(target.block.length is None for target in pointer)


def _filled(machine: Machine, type: Type, byte: Number) -> Any:
    """The value of a cell whose bytes are all this one."""
    if isinstance(type, Integer) and type != types.BOOL:
        ones = type.wrap(0x0101010101010101)
        return compute("*", type, terms.convert(byte, BYTE, type), ones)
    most = 1 if type == types.BOOL else 0
    machine.cut(compare(">", BYTE, byte, most), f"the model does not cover such bytes in {type}")
    return terms.convert(byte, BYTE, types.BOOL) if most else memory.zero(type)


def _bytes(value: Number, type: Any) -> list[Number]:
    """Those of an integer, each as an `int`, with the lowest first."""
    shifted = [value, *(compute(">>", type, value, shift) for shift in range(8, type.bits, 8))]
    return [terms.convert(terms.convert(part, type, BYTE), BYTE, INT) for part in shifted]
