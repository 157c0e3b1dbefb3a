"""A C expression as Promela: statements for its effects and crashes, and code for its value."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from testlab.c import rules, tree, types
from testlab.c.arithmetic import constant_as, constant_value
from testlab.c.tree import Binary, Expression, Unary
from testlab.c.types import INT, Array, Integer, Record, Type
from testlab.generation.spin import arithmetic as pml
from testlab.generation.spin.arithmetic import PromelaExpression
from testlab.generation.spin.memory import Memory, Place, fits, integer, refusal
from testlab.generation.spin.order import OPEN_ORDER, Order
from testlab.generation.spin.statements import Branch, Check, Statement, flatten

Operand = tuple[Expression, Callable[[], list[PromelaExpression]]]  # with the way to evaluate it


class Expressions:
    """Appends to `statements`. A value is a list of codes: one, or a struct's cells in order."""

    is_program = False  # a condition that goes wrong is only false

    def __init__(self, memory: Memory, order: Order, owner: object) -> None:
        self.memory, self.order = memory, order
        self.statements: list[Statement] = []
        self._owner = owner  # two translators whose code can be under way at once must differ
        self._temporaries = 0

    def call(self, node: tree.Call) -> list[PromelaExpression]:
        raise refusal("this call", node)

    def discard(self, node: Expression) -> None:
        self.values(node)

    @contextmanager
    def aside(self) -> Iterator[list[Statement]]:
        """Collect statements that may not run, or not yet."""
        outer, self.statements = self.statements, []
        yield self.statements
        self.statements = outer

    def check(self, condition: PromelaExpression, *, is_undefined: bool = False) -> None:
        if condition.constant != 0:
            self.statements.append(Check(condition, is_undefined=is_undefined and self.is_program))

    def load(self, place: Place) -> list[PromelaExpression]:
        """An object's value. A run that reads an unknown one goes on, but there is no proof."""
        cells = place.cells()
        self.statements += [f"assert({cell.is_known})" for cell in cells if cell.is_known]
        return [cell.code for cell in cells]

    def store(
        self, place: Place, values: Sequence[PromelaExpression], *, is_known: bool = True
    ) -> None:
        for cell, value in zip(place.cells(), values, strict=True):
            # The flag comes first, since its index may read the cell.
            if cell.is_known:
                self.statements.append(f"{cell.is_known} = {str(is_known).lower()}")
            self.statements.append(f"{cell.code} = {value}")

    def temporary(self, type: Type, where: Expression | None = None) -> Place:
        self._temporaries += 1
        type = INT if fits(type) else type
        return self.memory.place((self._owner, self._temporaries, type), "tmp", type, where)

    def kept(self, values: Sequence[PromelaExpression], type: Type) -> list[PromelaExpression]:
        """The values as they are now, whatever is assigned later."""
        self.store(place := self.temporary(type), values)
        return [cell.code for cell in place.cells()]

    def unsequenced(
        self, operands: Sequence[Operand], whole: tree.Node
    ) -> list[list[PromelaExpression]]:
        """The values of operands. Those with calls go last, so that no crash hides behind one."""
        calls = [each.calls for each in self.order.unsequenced([e for e, _ in operands], whole)]
        values, has_called = {}, False
        for index in sorted(range(len(operands)), key=calls.__getitem__):
            with self.aside() as statements:
                values[index] = operands[index][1]()
            for check in (each for each in flatten(statements) if isinstance(each, Check)):
                if has_called:
                    raise refusal(OPEN_ORDER, whole)
                check.is_doubtful |= sum(calls) > calls[index]
            has_called = calls[index]
            self.statements += statements
        return [values[index] for index in range(len(operands))]

    # Values

    def value(self, node: Expression) -> PromelaExpression:
        return self.values(node)[0]

    def converted(self, node: Expression, type: Type) -> list[PromelaExpression]:
        """The value after conversion as by assignment."""
        if isinstance(type, Record | Array):
            return self.values(node)
        target = integer(type, node)
        if not fits(node.type) and (known := constant_as(node, target)) is not None:
            return [pml.literal(int(known))]
        return [pml.convert(self.value(node), integer(node.type, node), target)]

    def values(self, node: Expression) -> list[PromelaExpression]:
        if isinstance(node, tree.String):
            raise refusal("a string", node)
        if not (fits(node.type) or isinstance(node.type, Record)):
            known = constant_value(node)  # such as `sizeof a / sizeof a[0]`
            if isinstance(known, int) and INT.min <= known <= INT.max:
                return [pml.literal(known)]
            integer(node.type, node)
        match node:
            case tree.Name(symbol=tree.Symbol(name=name, value=int(value))):
                return [self.memory.constant(name, INT.wrap(value))]
            case tree.Number(value=int(value)) | tree.Opaque(value=int(value)):
                return [pml.literal(value)]
            case tree.Member(operator=".") if not _is_variable(node):
                whole = self.temporary(node.operand.type, node)
                self.store(whole, self.values(node.operand))
                return [cell.code for cell in whole.member(node.name).cells()]
            case tree.Name() | tree.Index() | tree.Member():
                return self.load(self.locate(node)[0])
            case tree.Cast():
                return self.converted(node.operand, node.type)
            case Unary() | Binary() if node.operator in rules.ASSIGNMENTS + rules.INCREMENTS:
                return self.assign(node, is_used=True)
            case Unary(operator="*"):
                raise refusal("a pointer", node)
            case Unary():
                operand = self.value(node.operand)
                return [operand if node.operator == "+" else pml.prefix(node.operator, operand)]
            case Binary(operator=","):
                self.discard(node.left)
                return self.values(node.right)
            case Binary(operator="&&" | "||"):
                return [self._short_circuit(node)]
            case Binary():
                operands = [(each, partial(self.values, each)) for each in (node.left, node.right)]
                (left,), (right,) = self.unsequenced(operands, node)
                return [self._operate(node, left, node.operator, right)]
            case tree.Conditional():
                return self._conditional(node)
            case tree.Call():
                return self.call(node)
            case tree.Braces():
                return self._braces(node)
        raise refusal("this expression", node)

    def _operate(
        self, node: Binary, left: PromelaExpression, operator: str, right: PromelaExpression
    ) -> PromelaExpression:
        sides = [types.promoted(each.type) for each in (node.left, node.right)]
        type = sides[0] if operator in rules.SHIFTS else types.common_type(*sides)
        if operator in rules.COMPARISONS and isinstance(type, Integer) and not fits(type):
            # One side is a constant, so 32 bits give the same answer unless that is negative.
            is_signed = all(isinstance(each, Integer) and each.signed for each in sides)
            wide = [code for code, t in zip((left, right), sides, strict=True) if not fits(t)]
            if is_signed or all((each.constant or 0) >= 0 for each in wide):
                type = INT if is_signed else types.UNSIGNED
        is_signed = integer(type, node).signed
        if operator in ("/", "%", *rules.SHIFTS):  # these repeat their operands
            left, right = self._brief(left), self._brief(right)
        crashes = pml.crashes(left, operator, right, is_signed=is_signed)
        self.check(crashes, is_undefined=operator in rules.SHIFTS)
        return pml.operate(left, operator, right, is_signed=is_signed)

    def _brief(self, value: PromelaExpression) -> PromelaExpression:
        is_long = len(value.text) > 80 or pml.REPEATING.search(value.text)
        return self.kept([value], INT)[0] if is_long else value

    def _short_circuit(self, node: Binary) -> PromelaExpression:
        left = self.value(node.left)
        with self.aside() as statements:
            right = self.value(node.right)
        goes_on = left if node.operator == "&&" else pml.prefix("!", left)
        checks = [each for each in statements if isinstance(each, Check)]
        if len(checks) == len(statements):
            for check in checks:
                condition = pml.infix(goes_on, "&&", check.condition)
                self.check(condition, is_undefined=check.is_undefined)
            return pml.infix(left, node.operator, right)
        result = self.temporary(INT).code
        taken = [*statements, f"{result} = {pml.truth(right)}"]
        skipped = f"{result} = {int(node.operator == '||')}"
        self.statements.append(Branch([(goes_on, taken)], [skipped]))
        return result

    def _conditional(self, node: tree.Conditional) -> list[PromelaExpression]:
        condition = self.value(node.condition)
        with self.aside() as then:
            first = self.converted(node.then, node.type)
        with self.aside() as otherwise:
            second = self.converted(node.otherwise, node.type)
        if not then and not otherwise and fits(node.type):
            return [pml.choice(condition, first[0], second[0])]
        result = self.temporary(node.type, node)
        for arm, values in ((then, first), (otherwise, second)):
            with self.aside() as stores:
                self.store(result, values)
            arm += stores
        self.statements.append(Branch([(condition, then)], otherwise))
        return [cell.code for cell in result.cells()]

    # Objects

    def locate(
        self, node: Expression, *others: Operand
    ) -> tuple[Place, list[list[PromelaExpression]]]:
        """An object, and the values of other operands that are not sequenced with its indices."""
        steps: list[tree.Index | tree.Member] = []
        root = node
        while isinstance(root, tree.Index | tree.Member):
            steps.insert(0, root)
            root = root.array if isinstance(root, tree.Index) else root.operand
            if not isinstance(root.type, Array | Record):
                raise refusal("a pointer", node)
        if not isinstance(root, tree.Name):
            raise refusal("a pointer" if isinstance(root, Unary) else "this object", node)
        place = self.memory.variable(root.symbol, root)
        indices = [(s.index, partial(self._index, s)) for s in steps if isinstance(s, tree.Index)]
        values = self.unsequenced([*indices, *others], node)
        for step in steps:
            if isinstance(step, tree.Index):
                place = place.element(values.pop(0)[0])
            else:
                place = place.member(step.name)
        if isinstance(place.type, Record) and place.offset and place.offset.constant is None:
            place = place._replace(offset=self.kept([place.offset], INT)[0])  # a copy may change it
        return place, values

    def _index(self, node: tree.Index) -> list[PromelaExpression]:
        assert isinstance(node.array.type, Array)
        index = self.value(node.index)
        if "[" in index.text:  # SPIN refuses `a[a[0]]`
            (index,) = self.kept([index], INT)
        self.check(pml.outside(index, node.array.type.length or 0), is_undefined=True)
        return [index]

    def assign(self, node: Binary | Unary, *, is_used: bool) -> list[PromelaExpression]:
        """An assignment, `++` or `--`."""
        target = node.left if isinstance(node, Binary) else node.operand
        self.order.assignment(target, node)
        change = node
        if isinstance(change, Unary):
            change = Binary(node.type, f"{node.operator[0]}=", target, tree.Number(INT, "1", 1))
        right, operator = change.right, change.operator[:-1]
        read = (
            partial(self.values, right) if operator else partial(self.converted, right, node.type)
        )
        place, (values,) = self.locate(target, (right, read))
        is_postfix = is_used and isinstance(node, Unary) and node.postfix
        before = self.kept([place.code], INT) if is_postfix else []
        if operator:
            result = self._operate(change, self.load(place)[0], operator, values[0])
            values = [pml.convert(result, INT, integer(target.type, node))]
        if is_used and not before and place.offset:
            before = values = self.kept(values, node.type)  # the store may change the index
        self.store(place, values)
        return before or [cell.code for cell in place.cells()]

    def _braces(self, node: tree.Braces) -> list[PromelaExpression]:
        return self.initial(node, self.temporary(node.type, node))

    def initial(self, node: Expression, place: Place) -> list[PromelaExpression]:
        """What an initialiser gives to each cell of an object."""
        if not isinstance(node, tree.Braces):
            return self.converted(node, place.type)
        paths = [cell.path for cell in place.cells()]
        given = dict.fromkeys(paths, pml.literal(0))
        elements = list(_elements(node))
        operands = [(e.value, partial(self.converted, e.value, e.type)) for e in elements]
        seen: set[str] = set()
        is_in_order = elements == [each for each in node.elements if not each.designator]
        for element, values in zip(elements, self.unsequenced(operands, node), strict=True):
            inside = [p for p in paths if _is_within(p, element.path)]
            if node.type_name and is_in_order:  # a compound literal's elements have no paths
                inside = paths[len(seen) : len(seen) + len(values)]
            if len(inside) != len(values) or seen & {*inside}:
                raise refusal("this initialiser", node)
            seen |= {*inside}
            given |= zip(inside, values, strict=True)
        return list(given.values())


def _is_variable(node: Expression) -> bool:
    """Whether this is not just part of a value, such as a call's."""
    while isinstance(node, tree.Member) and node.operator == ".":
        node = node.operand
    return rules.is_object(node) and not isinstance(node, tree.Braces)


def _elements(node: tree.Braces) -> Iterator[tree.Element]:
    paths = [each.path or "" for each in node.elements]
    for index, each in enumerate(node.elements):
        if not isinstance(each.value, tree.Braces) or each.value.type_name:
            yield each
        elif any(_is_within(path, each.path) for path in paths[:index]):
            raise refusal("an initialiser that sets a part twice", node)
        else:
            yield from _elements(each.value)


def _is_within(path: str, outer: str | None) -> bool:
    return outer is not None and f"{path}.".startswith((f"{outer}.", f"{outer}["))
