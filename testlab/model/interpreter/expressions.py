"""Evaluate expressions. A value is a number, an address, or the cells of a struct."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

from testlab.c import literals, rules, tree, types
from testlab.c.effects import has_effects
from testlab.c.initialisers import fills_array
from testlab.c.tree import Binary, Expression, Unary
from testlab.c.types import INT, LONG, Array, Pointer, Record, Type
from testlab.model import terms
from testlab.model.interpreter import memory
from testlab.model.interpreter.machine import OPEN_ORDER, Cut
from testlab.model.interpreter.memory import Address, Block, OutsideError
from testlab.model.interpreter.scalars import Calculator
from testlab.model.terms import Truth, negation

UNSET_READ = "reading a variable that is not set"
_has_effects = lru_cache(10_000)(has_effects)


class Evaluator(Calculator):
    """A subclass knows the program: it finds variables, makes calls and notes conditions."""

    def variable(self, symbol: tree.Symbol) -> Block:
        raise NotImplementedError

    def call(self, node: tree.Call) -> Any:
        raise NotImplementedError

    def special(self, node: tree.StatementExpression) -> Any:
        """The value of a statement expression."""
        raise NotImplementedError

    def classified(self, node: Binary) -> Any:
        """The value of what glibc makes of `isalpha(c)` and its kin; None for any other node."""
        raise NotImplementedError

    def may_exit(self, node: tree.Node) -> bool:
        raise NotImplementedError

    def tested(self, node: Expression) -> Truth:
        return self.truth(self.value(node), node.type)

    def converted(self, node: Expression, type: Type) -> Any:
        return self.convert(self.value(node), node.type, type)

    def in_any_order(self, nodes: Sequence[tree.Node], *actions: Callable[[], Any]) -> list[Any]:
        """Evaluate operands. Each node has its action."""
        effects = [
            index for index, node in enumerate(nodes) if len(nodes) > 1 and _has_effects(node)
        ]
        if not effects:
            return [action() for action in actions]
        if sum(map(_may_be_noticed, nodes)) < 2:
            return self.unordered(actions, effects[-1])
        if any(self.may_exit(nodes[i]) for i in effects):
            self.undefined(True, OPEN_ORDER)
        aborts = len(self.aborts)
        try:
            return self.unordered(actions, effects[-1])
        finally:  # what the other operands did before an abort depends on the order
            reason = f"undefined behaviour is within reach: {OPEN_ORDER}{self.where}"
            self.cuts += [Cut(guard, reason) for guard in self.aborts[aborts:]]

    def values(self, nodes: Sequence[Expression]) -> list[Any]:
        return self.in_any_order(nodes, *(partial(self.value, each) for each in nodes))

    def value(self, node: Expression) -> Any:
        match node:
            case tree.Number(value=known) | tree.Opaque(value=known):
                if known is None:
                    raise OutsideError(f"`{node.text}`")
                return known
            case tree.Name(symbol=symbol) if symbol.kind == "enumerator":
                if symbol.value is None:
                    raise OutsideError(f"the value of `{symbol.name}`")
                return symbol.value
            case Binary():
                return self._binary(node)
            case Unary() if node.operator != "*":
                return self._unary(node)
            case tree.Conditional():
                then = partial(self.converted, node.then, node.type)
                otherwise = partial(self.converted, node.otherwise, node.type)
                return self.branch(self.tested(node.condition), then, otherwise, node.type)
            case tree.Cast():
                return self.converted(node.operand, node.type)
            case tree.Braces(type=Record()) if all(rules.is_null(e.value) for e in node.elements):
                return tuple(self.initial_cells(node.type, None))
            case tree.Call():
                return self.call(node)
            case tree.StatementExpression():
                return self.special(node)
            case tree.Member(operator=".") if not rules.is_object(node):
                assert isinstance(node.operand.type, Record)
                start, type = memory.field_at(node.operand.type, node.name)
                if isinstance(type, Array):
                    raise OutsideError("an array inside a returned struct")
                cells = self.value(node.operand)[start : start + len(memory.cells_of(type))]
                return cells if isinstance(type, Record) else self.used(cells[0], type, node.name)
        return self.read(self.place(node), node.type)

    def read(self, place: Address, type: Type) -> Any:
        if isinstance(type, Array | types.Function):
            return place
        cells = self.load(place, type)
        if isinstance(type, Record):
            return cells
        if not isinstance(cells[0], memory.Unset):
            return cells[0]
        names = (target.block.words or target.block.name for target in place)
        return self.used(cells[0], type, " or ".join(names))

    def used(self, cell: Any, type: Type, name: str) -> Any:
        """The value of a scalar, which may never have been set."""
        self.lapse(memory.is_unset(cell), f"{UNSET_READ} ({name})")
        if self.is_for_every_caller and type.unqualified() == types.BOOL:
            self.undefined(memory.is_unset(cell), "an unset _Bool, which may be neither 0 nor 1")
        return memory.content(cell)

    def write(self, place: Address, type: Type, value: Any) -> None:
        self.store(place, type, value if isinstance(type, Record) else [value])

    def place(self, node: Expression, *, is_addressed: bool = False) -> Address:
        """Where an object is. With `is_addressed`, it may be just past the end of an array."""
        match node:
            case tree.Name():
                return memory.address(self.variable(node.symbol))
            case tree.String():
                return memory.address(literal(node))
            case Unary(operator="*"):
                pointer = self.value(node.operand)
                return pointer if is_addressed else self._whole(pointer, node.type)
            case tree.Index():
                return self._element(node, is_addressed)
            case tree.Member():
                is_arrow = node.operator == "->"
                whole = rules.unary("*", node.operand).type if is_arrow else node.operand.type
                base = self.value(node.operand) if is_arrow else self.place(node.operand)
                if not isinstance(whole, Record):
                    raise OutsideError(f"a field of {whole}")
                if is_arrow and not is_addressed:
                    self._whole(base, whole)
                return memory.moved(base, memory.field_at(whole, node.name)[0])
            case tree.Braces():
                raise OutsideError("a compound literal")
        raise OutsideError("this kind of expression")

    def _whole(self, place: Address, type: Type) -> Address:
        """The runtime checks all of a struct, even if none of it is then read."""
        if isinstance(type, Record):
            self.checked(place, len(memory.cells_of(type)), is_write=False)
        return place

    def _element(self, node: tree.Index, is_addressed: bool) -> Address:
        array, index = sorted(node.children(), key=lambda each: each.type.is_arithmetic)  # type: ignore[attr-defined]
        assert isinstance(array, Expression)
        assert isinstance(index, Expression)
        base, position = self.values([array, index])
        position, type = self.convert(position, index.type, LONG), types.decayed(array.type)
        if not isinstance(type, Pointer):
            raise OutsideError(f"an index into {type}")
        if isinstance(array.type, Array) and array.type.sized:
            length = array.type.length if array.type.length is not None else base[0].block.length
            if length is None or (_is_behind_pointer(array) and length in (0, 1)):
                raise OutsideError("an array of variable length")
            last = terms.compute("-", LONG, length, int(not is_addressed))
            self.crash(negation(terms.within(position, LONG, 0, last)))
        elif isinstance(type.target, Array):  # a row is only an address until it is indexed
            return self.formed(self.advanced(base, type, position, LONG))
        elif not is_addressed:
            self.check_index(base, position, self.stride(base, type))
            return self._whole(self.advanced(base, type, position, LONG), type.target)
        return self.advanced(base, type, position, LONG)

    def _unary(self, node: Unary) -> Any:
        operand = node.operand
        match node.operator:
            case "&":
                return self.formed(self.place(operand, is_addressed=True))
            case "!":
                return terms.from_truth(negation(self.tested(operand)))
            case "++" | "--":
                place = self.place(operand)
                old = self.read(place, operand.type)
                new = self._update(place, operand.type, node.operator[0], old, 1, INT)
                return old if node.postfix else new
        value = self.converted(operand, node.type)
        if node.operator == "~":
            return self.operate("^", value, node.type, -1, INT)[0]
        return self.negate(value, node.type) if node.operator == "-" else value

    def _update(self, place: Address, type: Type, operator: str, a: Any, b: Any, of: Type) -> Any:
        value = self.convert(*self.operate(operator, a, type, b, of), type)
        self.write(place, type, value)
        return value

    def _binary(self, node: Binary) -> Any:
        left, right = node.left, node.right
        if node.operator == "&" and (classes := self.classified(node)) is not None:
            return classes
        if node.operator == ",":
            self.value(left)
            return self.value(right)
        if node.operator in rules.LOGICAL:
            goes_on = self.tested(left)
            found: list[Truth] = [False]
            if node.operator == "||":
                goes_on = negation(goes_on)

            def rest() -> None:
                found[0] = self.tested(right)

            self.branch(goes_on, rest, lambda: None, types.VOID)
            if node.operator == "||":
                return terms.from_truth(terms.any_of(negation(goes_on), found[0]))
            return terms.from_truth(terms.all_of(goes_on, found[0]))
        if node.operator in rules.ASSIGNMENTS:
            return self._assign(node)
        a, b = self.values([left, right])
        return self.operate(node.operator, a, left.type, b, right.type)[0]

    def _assign(self, node: Binary) -> Any:
        left, right = node.left, node.right
        if isinstance(left, tree.Name) and _changes(right, left.symbol):
            self.undefined(True, f"changing `{left.symbol.name}` twice in one expression")

        def target() -> tuple[Address, Any]:
            place = self.place(left)
            if not isinstance(left, tree.Name) and _has_postfix(right):  # as in a[i] = a[j]++
                for each in place:
                    self.get(each.block)
            return place, None if node.operator == "=" else self.read(place, left.type)

        (place, old), value = self.in_any_order([left, right], target, partial(self.value, right))
        if node.operator != "=":
            return self._update(place, left.type, node.operator[:-1], old, value, right.type)
        self.write(place, left.type, value := self.convert(value, right.type, left.type))
        return value

    def initial_cells(self, type: Type, value: Expression | None) -> list[Any]:
        """The cells of an object with this initialiser. What it leaves out is zero."""
        cells = list(map(memory.zero, memory.cells_of(type)))
        entries = _entries(type, value, "") if value else []
        values = self.values([each for _, _, each in entries])
        filled: set[int] = set()
        for (path, part, node), given in zip(entries, values, strict=True):
            start, own = _offset(type, path), memory.cells_of(part)
            if isinstance(node, tree.String) and fills_array(node, part):
                pairs = zip(literal(node).initial, own, strict=False)
                new = [self.convert(code, types.CHAR, cell) for code, cell in pairs]
            else:
                given = self.convert(given, node.type, part)
                new = list(given) if isinstance(part, Record) else [given]
            if not filled.isdisjoint(places := range(start, start + len(own))):
                raise OutsideError("an initialiser that sets a part twice")
            filled.update(places)
            cells[start : start + len(new)] = new
        return cells


def _entries(type: Type, value: Expression, path: str | None) -> list[tuple[str, Type, Expression]]:
    if path is None or (isinstance(value, tree.Braces) and value.type_name):
        raise OutsideError("this initialiser")
    if not isinstance(value, tree.Braces):
        return [(path, type, value)]
    return [
        entry for each in value.elements for entry in _entries(each.type, each.value, each.path)
    ]


def _offset(type: Type, path: str) -> int:
    offset = 0
    for index, name in re.findall(r"\[(\d+)\]|\.(\w+)", path):
        if isinstance(type, Array):
            start, type = int(index) * len(memory.cells_of(type.element)), type.element
        else:
            assert isinstance(type, Record)
            start, type = memory.field_at(type, name)
        offset += start
    return offset


def _may_be_noticed(node: tree.Node) -> bool:
    """Whether it shows if an operand is evaluated: by an effect, a crash or a condition's value."""
    checked = ("/", "%", "<<", ">>", "->", *rules.LOGICAL)
    return has_effects(node) or any(
        isinstance(each, tree.Index | tree.Call | tree.Conditional)
        or getattr(each, "operator", "") in (("*",) if isinstance(each, Unary) else checked)
        for each in node.walk()
    )


def _is_behind_pointer(array: Expression) -> bool:
    """Whether it is a field of a struct that may have been allocated with room to spare."""
    return isinstance(array, tree.Member) and (
        array.operator == "->" or not isinstance(array.operand, tree.Name)
    )


def _has_postfix(node: Expression) -> bool:
    return any(isinstance(each, Unary) and each.postfix for each in node.walk())


def _changes(node: Expression, symbol: tree.Symbol) -> bool:
    writes = (
        n for n in node.walk() if getattr(n, "operator", "") in rules.ASSIGNMENTS + rules.INCREMENTS
    )
    return any(getattr(next(each.children()), "symbol", None) is symbol for each in writes)


@lru_cache(100_000)
def literal(node: tree.String) -> Block:
    if node.type != Array(types.CHAR, getattr(node.type, "length", None)):
        raise OutsideError("a wide string")
    data = literals.string_bytes(node.text)
    codes = tuple(map(types.CHAR.wrap, data + b"\0"))
    cell_types = (types.CHAR,) * len(codes)
    return Block(repr(data), cell_types, codes, "literal", element=types.CHAR, owner="a literal")
