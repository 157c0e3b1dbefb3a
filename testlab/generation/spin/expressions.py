"""A C expression as Promela. Its statements go to the builder, and its value is returned."""

from collections.abc import Iterator
from functools import partial

from testlab.c import rules, tree, types
from testlab.c.arithmetic import constant_as, constant_value
from testlab.c.tree import Binary, Expression, Unary
from testlab.c.types import INT, Array, Integer, Record, Type
from testlab.generation.spin import arithmetic as pml
from testlab.generation.spin.arithmetic import PromelaExpression
from testlab.generation.spin.builder import Builder, Operand, Values
from testlab.generation.spin.memory import Location, fits, integer, refusal
from testlab.generation.spin.statements import Branch, Check


def value(builder: Builder, node: Expression) -> PromelaExpression:
    """For an expression that is a number."""
    return values(builder, node)[0]


def converted(builder: Builder, node: Expression, type: Type) -> Values:
    """The value after conversion as by assignment."""
    if isinstance(type, Record | Array):
        return values(builder, node)
    target = integer(type, node)
    known = None if fits(node.type) else constant_as(node, target)
    if known is not None:
        return [pml.literal(int(known))]
    return [pml.convert(value(builder, node), integer(node.type, node), target)]


def values(builder: Builder, node: Expression) -> Values:
    if isinstance(node, tree.String):
        raise refusal("a string", node)
    if not (fits(node.type) or isinstance(node.type, Record)):
        known = constant_value(node)  # such as `sizeof a / sizeof a[0]`
        if isinstance(known, int) and INT.min <= known <= INT.max:
            return [pml.literal(known)]
        integer(node.type, node)  # which refuses it
    match node:
        case tree.Name(symbol=tree.Symbol(name=name, value=int(number))):
            return [builder.memory.constant(name, INT.wrap(number))]
        case tree.Number(value=int(number)) | tree.Opaque(value=int(number)):
            return [pml.literal(number)]
        case tree.Member(operator=".") if not _is_variable(node):
            whole = builder.temporary(node.operand.type, node)
            builder.store(whole, values(builder, node.operand))
            return whole.member(node.name).codes
        case tree.Name() | tree.Index() | tree.Member():
            return builder.load(locate(builder, node)[0])
        case tree.Cast():
            return converted(builder, node.operand, node.type)
        case Unary() | Binary() if node.operator in rules.WRITES:
            return assign(builder, node, is_used=True)
        case Unary(operator="*"):
            raise refusal("a pointer", node)
        case Unary():
            operand = value(builder, node.operand)
            return [operand if node.operator == "+" else pml.prefix(node.operator, operand)]
        case Binary(operator=","):
            builder.discard(builder, node.left)
            return values(builder, node.right)
        case Binary(operator="&&" | "||"):
            return [_short_circuit(builder, node)]
        case Binary():
            sides = [(side, partial(values, builder, side)) for side in (node.left, node.right)]
            (left,), (right,) = builder.unsequenced(sides, node)
            return [_operate(builder, node, left, node.operator, right)]
        case tree.Conditional():
            return _conditional(builder, node)
        case tree.Call():
            return builder.call(builder, node)
        case tree.Braces():
            return initial(builder, node, builder.temporary(node.type, node))
    raise refusal("this expression", node)


def _operate(
    builder: Builder, node: Binary, left: PromelaExpression, operator: str, right: PromelaExpression
) -> PromelaExpression:
    sides = [types.promoted(node.left.type), types.promoted(node.right.type)]
    type = sides[0] if operator in rules.SHIFTS else types.common_type(*sides)
    if operator in rules.COMPARISONS and isinstance(type, Integer) and not fits(type):
        # One side is a constant, so 32 bits give the same answer unless that is negative.
        wide = [code for code, side in zip((left, right), sides, strict=True) if not fits(side)]
        if all(isinstance(side, Integer) and side.signed for side in sides):
            type = INT
        elif all((code.constant or 0) >= 0 for code in wide):
            type = types.UNSIGNED
    is_signed = integer(type, node).signed
    if operator in ("/", "%", *rules.SHIFTS):  # these repeat their operands
        left, right = builder.brief(left), builder.brief(right)
    crashes = pml.crashes(left, operator, right, is_signed=is_signed)
    builder.check(crashes, is_undefined=operator in rules.SHIFTS)
    return pml.operate(left, operator, right, is_signed=is_signed)


def _short_circuit(builder: Builder, node: Binary) -> PromelaExpression:
    left = value(builder, node.left)
    with builder.aside() as statements:
        right = value(builder, node.right)
    goes_on = left if node.operator == "&&" else pml.prefix("!", left)
    checks = [statement for statement in statements if isinstance(statement, Check)]
    if len(checks) == len(statements):  # the right side changes nothing
        for check in checks:
            crashes = pml.infix(goes_on, "&&", check.condition)
            builder.check(crashes, is_undefined=check.is_undefined)
        return pml.infix(left, node.operator, right)
    result = builder.temporary(INT).code
    taken = [*statements, f"{result} = {pml.truth(right)}"]
    skipped = f"{result} = {1 if node.operator == '||' else 0}"
    builder.statements.append(Branch([(goes_on, taken)], [skipped]))
    return result


def _conditional(builder: Builder, node: tree.Conditional) -> Values:
    condition = value(builder, node.condition)
    with builder.aside() as then:
        first = converted(builder, node.then, node.type)
    with builder.aside() as otherwise:
        second = converted(builder, node.otherwise, node.type)
    if not then and not otherwise and fits(node.type):
        return [pml.choice(condition, first[0], second[0])]
    result = builder.temporary(node.type, node)
    for arm, arm_values in ((then, first), (otherwise, second)):
        with builder.aside() as stores:
            builder.store(result, arm_values)
        arm += stores
    builder.statements.append(Branch([(condition, then)], otherwise))
    return result.codes


# Objects


def locate(builder: Builder, node: Expression, *others: Operand) -> tuple[Location, list[Values]]:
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
    location = builder.memory.variable(root.symbol, root)
    indices = [(s.index, partial(_index, builder, s)) for s in steps if isinstance(s, tree.Index)]
    results = builder.unsequenced([*indices, *others], node)
    for step in steps:
        if isinstance(step, tree.Index):
            location = location.element(results.pop(0)[0])
        else:
            location = location.member(step.name)
    offset = location.offset
    if isinstance(location.type, Record) and offset and offset.constant is None:
        # Copying one field of the struct may change the index for the next.
        location = location._replace(offset=builder.kept([offset], INT)[0])
    return location, results


def _index(builder: Builder, node: tree.Index) -> Values:
    assert isinstance(node.array.type, Array)
    index = value(builder, node.index)
    if "[" in index.text:  # SPIN refuses `a[a[0]]`
        (index,) = builder.kept([index], INT)
    builder.check(pml.outside(index, node.array.type.length or 0), is_undefined=True)
    return [index]


def assign(builder: Builder, node: Binary | Unary, *, is_used: bool) -> Values:
    """An assignment, `++` or `--`."""
    target = node.left if isinstance(node, Binary) else node.operand
    builder.order.assignment(target, node)
    change = node
    if isinstance(change, Unary):
        change = Binary(node.type, f"{node.operator[0]}=", target, tree.Number(INT, "1", 1))
    right, operator = change.right, change.operator.removesuffix("=")
    if operator:
        location, (new,) = locate(builder, target, (right, partial(values, builder, right)))
    else:
        translate = partial(converted, builder, right, node.type)
        location, (new,) = locate(builder, target, (right, translate))
    is_postfix = is_used and isinstance(node, Unary) and node.postfix
    result = builder.kept([location.code], INT) if is_postfix else []
    if operator:
        computed = _operate(builder, change, builder.load(location)[0], operator, new[0])
        new = [pml.convert(computed, INT, integer(target.type, node))]
    if is_used and not result and location.offset:
        result = new = builder.kept(new, node.type)  # the store may change the index
    builder.store(location, new)
    return result or location.codes


def initial(builder: Builder, node: Expression, location: Location) -> Values:
    """What an initialiser gives to each cell of an object."""
    if not isinstance(node, tree.Braces):
        return converted(builder, node, location.type)
    paths = [cell.path for cell in location.cells()]
    given = dict.fromkeys(paths, pml.literal(0))
    elements = list(_elements(node))
    operands = [(e.value, partial(converted, builder, e.value, e.type)) for e in elements]
    seen: set[str] = set()
    is_in_order = elements == [element for element in node.elements if not element.designator]
    for element, new in zip(elements, builder.unsequenced(operands, node), strict=True):
        inside = [path for path in paths if _is_within(path, element.path)]
        if node.type_name and is_in_order:  # a compound literal's elements have no paths
            inside = paths[len(seen) : len(seen) + len(new)]
        if len(inside) != len(new) or not seen.isdisjoint(inside):
            raise refusal("this initialiser", node)
        seen.update(inside)
        given |= zip(inside, new, strict=True)
    return list(given.values())


def _is_variable(node: Expression) -> bool:
    """Whether this is not just part of a value, such as a call's."""
    while isinstance(node, tree.Member) and node.operator == ".":
        node = node.operand
    return rules.is_object(node) and not isinstance(node, tree.Braces)


def _elements(node: tree.Braces) -> Iterator[tree.Element]:
    paths = [element.path or "" for element in node.elements]
    for index, element in enumerate(node.elements):
        if not isinstance(element.value, tree.Braces) or element.value.type_name:
            yield element
        elif any(_is_within(path, element.path) for path in paths[:index]):
            raise refusal("an initialiser that sets a part twice", node)
        else:
            yield from _elements(element.value)


def _is_within(path: str, outer: str | None) -> bool:
    return outer is not None and f"{path}.".startswith((f"{outer}.", f"{outer}["))
