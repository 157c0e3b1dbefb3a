"""C's arithmetic on known values, used to work out constant expressions."""

import math
import operator
from collections.abc import Callable
from typing import Any

from testlab.c import types
from testlab.c.literals import rounded
from testlab.c.tree import Binary, Cast, Conditional, Expression, Name, Number, Opaque, Unary

Value = int | float
_UNARY: dict[str, Callable[[Any], Value]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": operator.not_,
}
_BINARY: dict[str, Callable[[Any, Any], Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def constant_value(node: Expression) -> Value | None:
    """The value of a constant expression; None if it is not one, or we cannot tell."""
    value: Value | None = None
    match node:
        case Number() | Opaque():
            return node.value
        case Name():
            return node.symbol.value
        case Cast():
            value = constant_value(node.operand)
        case Unary() if node.operator in _UNARY:
            if (operand := constant_value(node.operand)) is not None:
                value = _UNARY[node.operator](operand)
        case Conditional() if (condition := constant_value(node.condition)) is not None:
            value = constant_value(node.then if condition else node.otherwise)
        case Binary() if (right := constant_value(node.right)) is not None:
            if (left := constant_value(node.left)) is not None:
                value = _binary(node, left, right)
    return convert(value, node.type)


def convert(value: Value | None, type: types.Type) -> Value | None:
    if value is None or not type.is_arithmetic:
        return None
    if isinstance(type, types.Real):
        return rounded(value, type)
    assert isinstance(type, types.Integer)
    if type.name == "_Bool":
        return int(value != 0)
    return type.wrap(int(value)) if math.isfinite(value) else None


def _binary(node: Binary, left: Value, right: Value) -> Value | None:
    if node.operator in ("&&", "||"):
        return bool(left and right) if node.operator == "&&" else bool(left or right)
    if node.operator in ("<<", ">>"):
        if not isinstance(node.type, types.Integer) or not 0 <= right < node.type.bits:
            return None
        return int(left) << int(right) if node.operator == "<<" else int(left) >> int(right)
    common = types.common_type(node.left.type, node.right.type)
    a, b = convert(left, common), convert(right, common)
    if a is None or b is None:
        return None
    if node.operator in _BINARY:
        return _BINARY[node.operator](a, b)
    if node.operator not in ("/", "%") or b == 0:
        return None
    if isinstance(common, types.Real):
        return a / b
    return divide(node.operator, int(a), int(b))


def divide(sign: str, a: int, b: int) -> int:
    """`/` or `%`, which C rounds towards zero."""
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return quotient if sign == "/" else a - quotient * b
