"""C's operators and conversions, on numbers and on pointers."""

from typing import Any

from testlab.c import rules, types
from testlab.c.types import LONG, Integer, Pointer, Real, Record, Type
from testlab.model import terms
from testlab.model.interpreter import memory
from testlab.model.interpreter.machine import ANOTHER_TYPE, Machine
from testlab.model.interpreter.memory import NULL, UNSET, Address, OutsideError, Target
from testlab.model.terms import Truth, all_of, any_of, compare, compute, negation

STRAY = "a pointer that leaves its array"


class Calculator(Machine):
    def truth(self, value: Any, type: Type) -> Truth:
        type = types.decayed(type)
        if isinstance(type, Pointer):
            self._require_known(value)
            return negation(memory.is_null(value))
        return terms.is_nonzero(value, _arithmetic(type))

    def convert(self, value: Any, source: Type, target: Type) -> Any:
        source, target = types.decayed(source), types.decayed(target)
        if target == types.VOID or (isinstance(target, Record) and source == target):
            return value
        if target == types.BOOL:
            return terms.from_truth(self.truth(value, source), types.BOOL)
        if isinstance(target, Pointer) and isinstance(source, Pointer):
            self._check_cast(value, source.target, target.target)
            return value
        if isinstance(target, Pointer) and terms.is_same(value, 0):
            return memory.address(NULL)
        if isinstance(source, Pointer) or isinstance(target, Pointer):
            raise OutsideError("a conversion between a pointer and a number")
        source, target = _arithmetic(source), _arithmetic(target)
        if isinstance(source, Real) and isinstance(target, Integer):
            wide = terms.convert(value, source, types.DOUBLE)
            above = compare(">", types.DOUBLE, wide, target.min - 1.0)
            fits = all_of(above, compare("<", types.DOUBLE, wide, target.max + 1.0))
            self.undefined(negation(fits), f"a real that does not fit {target}")
        return terms.convert(value, source, target)

    def _check_cast(self, pointer: Address, source: Type, target: Type) -> None:
        """Offsets count cells and not bytes, so a pointer must keep to its object's own type."""
        if isinstance(target, types.Void | types.Function) or memory.are_alike(source, target):
            return
        for guard, block, _ in pointer:
            if block.element and not memory.are_alike(block.element, target):
                self.cut(guard, ANOTHER_TYPE)

    def operate(self, operator: str, a: Any, left: Type, b: Any, right: Type) -> tuple[Any, Type]:
        """A binary operator's value and type."""
        left, right = types.decayed(left), types.decayed(right)
        if isinstance(left, Pointer) or isinstance(right, Pointer):
            return self._on_pointers(operator, a, left, b, right)
        if operator in rules.SHIFTS:
            type, count = _arithmetic(types.promoted(left)), self.convert(b, right, LONG)
            self.crash(negation(terms.within(count, LONG, 0, type.bits - 1)))
            a, b = self.convert(a, left, type), terms.convert(count, LONG, type)
            return compute(operator, type, a, b), type
        type = _arithmetic(types.common_type(left, right))
        a, b = self.convert(a, left, type), self.convert(b, right, type)
        if operator in rules.COMPARISONS:
            return terms.from_truth(compare(operator, type, a, b)), types.INT
        if operator in ("/", "%") and isinstance(type, Integer):
            self.crash(compare("==", type, b, 0))
            if type.signed:
                self.crash(all_of(compare("==", type, a, type.min), compare("==", type, b, -1)))
        return compute(operator, type, a, b), type

    def negate(self, value: Any, type: Type) -> Any:
        return terms.negate(value, _arithmetic(type))

    def _on_pointers(
        self, operator: str, a: Any, left: Type, b: Any, right: Type
    ) -> tuple[Any, Type]:
        if operator == "+" and isinstance(right, Pointer):
            a, left, b, right = b, right, a, left
        if isinstance(left, Pointer) and isinstance(right, Integer) and operator in "+-":
            self.undefined(any_of(*(t.guard for t in a if t.block is NULL)), "arithmetic on NULL")
            return self.formed(self.advanced(a, left, b, right, backwards=operator == "-")), left
        type = left if isinstance(left, Pointer) else right
        a, b = self.convert(a, left, type), self.convert(b, right, type)
        self._require_known((*a, *b))
        pairs = [(all_of(x.guard, y.guard), x, y) for x in a for y in b]
        shared: list[Truth] = []
        for guard, x, y in pairs:
            if x.block is not y.block:
                is_decided: Truth = operator in ("==", "!=") and _are_apart(x, y)
                if self.sharing and self.sharing.overlap(x.block, y.block) is False:
                    is_decided = all_of(is_decided, negation(_may_touch(x, y)))
                reason = "comparing pointers into different objects"
                self.undefined(all_of(guard, negation(is_decided)), reason)
                if self.sharing:
                    shared.append(all_of(guard, self.sharing.are_equal(x, y)))
            elif self.sharing and _may_straddle_padding(x.block.element, type):
                is_tie = all_of(guard, compare("==", LONG, x.offset, y.offset))
                self.cut(is_tie, "the model does not cover the padding between fields")
        together = [(guard, x.offset, y.offset) for guard, x, y in pairs if x.block is y.block]
        if operator == "-":
            assert isinstance(type, Pointer)
            cells = 0
            for guard, x_offset, y_offset in together:
                cells = terms.choose(guard, compute("-", LONG, x_offset, y_offset), cells, LONG)
            return compute("/", LONG, cells, self.stride(a, type)), LONG
        plain = operator.replace("!=", "==")
        holds = any_of(*(all_of(g, compare(plain, LONG, x, y)) for g, x, y in together), *shared)
        return terms.from_truth(holds if plain == operator else negation(holds)), types.INT

    def advanced(
        self, pointer: Address, type: Pointer, count: Any, kind: Type, *, backwards: bool = False
    ) -> Address:
        count, stride = self.convert(count, kind, LONG), self.stride(pointer, type)
        is_far = negation(terms.within(count, LONG, -memory.FAR, memory.FAR))
        self.undefined(is_far, STRAY)
        return memory.moved(pointer, compute("*", LONG, count, -stride if backwards else stride))

    def formed(self, pointer: Address) -> Address:
        """C lets a pointer go just past the end of its object, and no further."""
        for guard, block, offset in pointer:
            if block.kind != "special":
                self.lapse(all_of(guard, negation(block.holds(offset, 0))), STRAY + self.where)
        return pointer

    def stride(self, pointer: Address, type: Pointer) -> int:
        """The cells in one step of a pointer."""
        if not (wanted := memory.cells_of(type.target)):
            raise OutsideError("an array of no elements")
        for guard, block, _ in pointer:
            if block.problem and block is not memory.LOST:
                self.cut(guard, f"the model does not cover {block.problem}")
        return len(wanted)

    def _require_known(self, pointer: Address) -> None:
        for guard, block, offset in pointer:
            if block is memory.LOST or (block in (NULL, UNSET) and not terms.is_same(offset, 0)):
                self.cut(guard, f"the model does not cover {memory.LOST.problem}")
            elif block.problem == memory.ENDED.problem:
                self.undefined(guard, block.problem)


def _are_apart(a: Target, b: Target) -> Truth:
    """Whether pointers into two objects surely differ. One object may end where another starts."""
    if NULL in (a.block, b.block):
        return True
    if "copy" in (a.block.kind, b.block.kind):
        return False
    if a.block.kind == b.block.kind == "literal":  # the compiler may store one inside the other
        short, long = sorted((a.block.initial, b.block.initial), key=len)
        if long[-len(short) :] == short:
            return False
    inside = (
        each.block.holds(each.offset, int(each.block.kind != "argument"))
        for each in (a, b)
        if each.block.kind != "special"
    )
    return all_of(*inside)


def _may_touch(a: Target, b: Target) -> Truth:
    """Whether one is at the end of an argument's object, where the other's may start."""
    if "special" in (a.block.kind, b.block.kind):
        return False
    ends = (
        all_of(compare("!=", LONG, offset, 0), negation(block.holds(offset, 1)))
        for _, block, offset in (a, b)
        if block.kind == "argument"
    )
    return any_of(*ends)


def _may_straddle_padding(whole: Type | None, pointer: Type) -> bool:
    """Whether one such pointer may end a field, and another start the next after a gap."""
    assert isinstance(pointer, Pointer)
    if not isinstance(whole, Record) or memory.are_alike(whole, pointer.target):
        return False
    cells = memory.cells_of(whole)
    if len(set(map(types.size_of, cells))) == 1:
        return False
    parts = (pointer.target, *(field.type for field in whole.layout.fields or ()))
    if any(isinstance(types.innermost(part), types.Void | Record) for part in parts):
        return True
    return all(memory.are_alike(cell, pointer.target) for cell in (cells[0], cells[-1]))


def _arithmetic(type: Type) -> Integer | Real:
    memory.cells_of(type)
    if not isinstance(type, Integer | Real):
        raise OutsideError(f"arithmetic on {type}")
    return type
