"""Evaluate expressions. Types are worked out on the way, since a change may alter them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

from testlab.c import literals, rules, tree, types
from testlab.c.effects import has_effects, is_effect
from testlab.c.tree import Binary, Expression, Node, Unary
from testlab.c.types import INT, LONG, Array, Pointer, Type
from testlab.model import terms
from testlab.model.interpreter.ctype import class_macro
from testlab.model.local import characters, operators
from testlab.model.local.memory import Address
from testlab.model.local.operators import convert, from_truth, operate, truth
from testlab.model.local.overview import is_size
from testlab.model.local.run import LocalRun
from testlab.model.local.state import LENGTHS, Place, Tracked, Visit
from testlab.model.local.values import (
    TOKEN,
    WHOLE,
    NotFollowedError,
    Value,
    cells_of,
    field_of,
    is_variable,
    size_of,
    unknown,
    whole,
)
from testlab.model.terms import Truth, all_of, any_of, choose, negation

_has_effects = lru_cache(10_000)(has_effects)


class ExpressionRunner(ABC):
    def __init__(self, run: LocalRun) -> None:
        self.run = run
        self.literal_objects: list[Address] = []  # compound literals, which live as locals do

    @abstractmethod
    def call(self, node: tree.Call) -> Value: ...

    @abstractmethod
    def compound(self, node: tree.Braces | tree.StatementExpression) -> Value: ...

    @abstractmethod
    def literal_place(self, node: tree.Braces) -> Address: ...

    @contextmanager
    def changed(self, node: Node) -> Iterator[Any]:
        """Give what the mutant has in a node's place. That may hold the node itself."""
        new = self.run.changes.pop(node, None)
        yield new or node
        if new:
            self.run.changes[node] = new
            self.run.met.add(node)

    def value(self, node: Expression, *, is_dropped: bool = False) -> Value:
        run, before = self.run, self.run.state
        run.spend()
        if node in run.changes:
            with self.changed(node) as new:
                return self.value(new, is_dropped=is_dropped)
        value = self._value(node)
        if isinstance(node, tree.Call) and value.type.is_scalar and not is_dropped:
            value = run.used(value, node.callee)
        run.visits.setdefault(node, []).append(Visit(run.context, before, value, run.state))
        return value

    def tested(self, node: Expression) -> Truth:
        return truth(self.value(node))

    def values(self, nodes: Sequence[Expression]) -> list[Value]:
        return self.together(nodes, [partial(self.value, node) for node in nodes])

    def together(self, nodes: Sequence[Node], actions: Sequence[Callable[[], Any]]) -> list[Any]:
        if len(nodes) > 1 and any(map(_has_effects, nodes)):
            return self.run.in_any_order(actions, has_calls=any(map(_has_call, nodes)))
        return [action() for action in actions]

    def _value(self, node: Expression) -> Value:
        match node:
            case tree.Number(value=known) | tree.Opaque(value=known) if known is not None:
                return Value(operators.number_type(node.type), (known,))
            case tree.Opaque() if is_size(node):
                return self._size(node)
            case tree.Name(symbol=symbol) if symbol.value is not None:
                return Value(operators.number_type(node.type), (symbol.value,))
            case Binary():
                return self._binary(node)
            case Unary() if node.operator != "*":
                return self._unary(node)
            case tree.Conditional():
                return self._conditional(node)
            case tree.Cast() if not is_variable(getattr(node.type, "target", node.type)):
                is_void = isinstance(node.type, types.Void)
                return convert(self.value(node.operand, is_dropped=is_void), node.type)
            case tree.Call():
                return self.call(node)
            case tree.StatementExpression():
                return self.compound(node)
            case tree.Braces() if not isinstance(node.type, Array):
                return self.compound(node)
            case tree.Member(operator=".") if not rules.is_object(node):
                return self._field_of_value(node)
        place, type = self._place(node, is_addressed=isinstance(node.type, Array))
        if not isinstance(type, Array | types.Function):
            return self.run.read(place, type.unqualified())
        assert isinstance(place, Address)
        if isinstance(node, tree.Name | tree.String):
            return Value(types.decayed(type), tuple(place))
        return operators.formed(self.run, place, types.decayed(type))

    def _size(self, node: tree.Opaque) -> Value:
        """Of a variable array we know only that its size depends on the state."""
        if node.measured and not is_variable(node.measured):
            return Value(types.UNSIGNED_LONG, (size_of(node.measured),))
        place, state = self.run.names.number((self.run.context, node)), self.run.state
        size = unknown(f"size {place}", types.UNSIGNED_LONG, *state.slots.values())
        return Value(types.UNSIGNED_LONG, (size,))

    def _field_of_value(self, node: tree.Member) -> Value:
        record = self.value(node.operand)
        start, type = field_of(record.type, node.name)
        offsets = [cell.offset for cell in cells_of(record.type)]
        if isinstance(type, Array) or any(cell.type == TOKEN for cell in cells_of(record.type)):
            raise NotFollowedError("a field of a large result")
        first = offsets.index(start)
        part = slice(first, first + len(cells_of(type)))
        value = Value(type.unqualified(), record.cells[part], record.flags[part])
        return self.run.used(value, node) if type.is_scalar else value

    # Objects

    def place(self, node: Expression, *, is_addressed: bool = False) -> tuple[Place, Type]:
        self.run.placed.add(node)
        with self.changed(node) as new:
            return self._place(new, is_addressed=is_addressed)

    def _place(self, node: Expression, *, is_addressed: bool = False) -> tuple[Place, Type]:
        run = self.run
        match node:
            case tree.Name(symbol=symbol) if symbol.kind != "enumerator":
                return self.place_of(symbol), symbol.type
            case tree.String() if isinstance(node.type, Array):
                text = run.object_of((node.type, literals.string_bytes(node.text)), is_lasting=True)
                run.literals[text] = len(literals.string_bytes(node.text))
                return Address(text, 0), node.type
            case Unary(operator="*"):
                return _target(self.value(node.operand))
            case tree.Index():
                return self._element(node, is_addressed=is_addressed)
            case tree.Member(operator="->"):
                return self._field(*_target(self.value(node.operand)), node.name)
            case tree.Member():
                return self._field(*self.place(node.operand), node.name)
            case tree.Braces():
                return self.literal_place(node), node.type
        raise NotFollowedError("this kind of expression")

    def place_of(self, symbol: tree.Symbol) -> Place:
        if symbol.kind == "variable" and self.run.overview.is_tracked(symbol):
            return Tracked(symbol.key)
        return Address(self.run.object_of(symbol.key, is_lasting=not symbol.is_automatic), 0)

    def _field(self, record: Place, type: Type, name: str) -> tuple[Place, Type]:
        offset, field = field_of(type, name)
        if isinstance(record, Tracked):
            return Tracked(record.owner, record.offset + offset), field
        return record.moved(offset), field

    def _element(self, node: tree.Index, *, is_addressed: bool) -> tuple[Address, Type]:
        base, index = self.values([node.array, node.index])
        if not isinstance(base.type, Pointer):
            raise NotFollowedError("an index before its array")
        array = self.run.changes.get(node.array, node.array)
        assert isinstance(array, Expression)
        if isinstance(array.type, Array):
            position, length = convert(index, LONG).number, array.type.length
            if length is not None and (length > 1 or not isinstance(array, tree.Member)):
                last = length if is_addressed else length - 1
                self.run.crash(negation(terms.within(position, LONG, 0, last)))
            else:
                self.run.risk("index", *base.cells, position, self.run.state.slots[LENGTHS])
        if is_variable(row := base.type.target):
            name = f"row of {self.run.names.number((self.run.context, node))}"
            distance = unknown(name, WHOLE, self.run.state.slots[LENGTHS], whole(index.number))
            return Address(*base.cells).moved(distance), row
        return operators.advanced(base, index), base.type.target

    # Operators

    def _unary(self, node: Unary) -> Value:
        match node.operator:
            case "&":
                place, type = self.place(node.operand, is_addressed=True)
                if isinstance(place, Tracked):
                    raise NotFollowedError("the address of a tracked variable")
                return operators.formed(self.run, place, Pointer(type))
            case "!":
                return from_truth(negation(self.tested(node.operand)))
            case "++" | "--":
                place, type = self.place(node.operand)
                old = self.run.read(place, type.unqualified())
                new = convert(operate(self.run, node.operator[0], old, Value(INT, (1,))), type)
                self.run.write(place, new)
                return old if node.postfix else new
        value = self.value(node.operand)
        if node.operator == "+":
            return convert(value, types.promoted(value.type))
        negated = operators.negated(value)
        return (
            negated if node.operator == "-" else operate(self.run, "-", negated, Value(INT, (1,)))
        )

    def _binary(self, node: Binary) -> Value:
        if node.operator == ",":
            self.value(node.left, is_dropped=True)
            return self.value(node.right)
        if node.operator in rules.LOGICAL:
            left = self.tested(node.left)
            goes_on = left if node.operator == "&&" else negation(left)
            right, _ = self.run.either(goes_on, partial(self.tested, node.right), lambda: None)
            return from_truth(all_of(left, right) if node.operator == "&&" else any_of(left, right))
        if node.operator in rules.ASSIGNMENTS:
            return self._assign(node)
        if macro := class_macro(node):
            return characters.of_class(self.run, macro[0], self.value(macro[1]), form="macro")
        return operate(self.run, node.operator, *self.values([node.left, node.right]))

    def _assign(self, node: Binary) -> Value:
        run, is_plain = self.run, node.operator == "="

        def target() -> tuple[Place, Type, Value | None]:
            place, type = self.place(node.left)
            return place, type, None if is_plain else run.read(place, type.unqualified())

        source = partial(self.value, node.right)
        (place, type, old), new = self.together([node.left, node.right], [target, source])
        if _may_write_twice(node):
            raise NotFollowedError("two writes whose order C leaves open")
        new = convert(operate(run, node.operator[:-1], old, new) if old else new, type)
        run.write(place, new, may_be_silent=is_plain)
        return new

    def _conditional(self, node: tree.Conditional) -> Value:
        condition = self.tested(node.condition)
        arms = (partial(self.value, arm) for arm in (node.then, node.otherwise))
        a, b = self.run.either(condition, *arms)
        type = a.type if isinstance(a.type, Pointer) or b.type.is_arithmetic else b.type
        if a.type.is_arithmetic and b.type.is_arithmetic:
            type = types.common_type(a.type, b.type)
        elif isinstance(node.type, types.Void | Pointer):
            type = node.type
        a, b = convert(a, type), convert(b, type)
        kinds = [cell.type for cell in cells_of(type)]
        cells = tuple(map(partial(choose, condition), a.cells, b.cells, kinds))
        if type.is_scalar:
            return Value(type, cells)
        flags = (
            choose(condition, *pair, types.BOOL) for pair in zip(a.flags, b.flags, strict=True)
        )
        return Value(type, cells, tuple(flags))


@lru_cache(10_000)
def _has_call(node: Node) -> bool:
    return any(isinstance(part, tree.Call) and is_effect(part) for part in node.walk())


def _target(pointer: Value) -> tuple[Address, Type]:
    if not isinstance(pointer.type, Pointer):
        raise NotFollowedError(f"the target of {pointer.type}")
    return Address(*pointer.cells), pointer.type.target


@lru_cache(10_000)
def _may_write_twice(assignment: Binary) -> bool:
    """As in `i = i++`, or in `a[i] = a[j]++`."""
    left = assignment.left
    for node in assignment.right.walk():
        if isinstance(node, Binary | Unary) and node.operator in rules.WRITES:
            target = next(node.children())
            if isinstance(left, tree.Name) and isinstance(target, tree.Name):
                if left.symbol is target.symbol:
                    return True
            elif isinstance(node, Unary) and not isinstance(target, tree.Name):
                return not isinstance(left, tree.Name) and left.type == node.type
    return False
