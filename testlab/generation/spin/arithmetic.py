"""C's operators in Promela, which has only `int` arithmetic. An `unsigned` is kept as its bits.

This translates `c/arithmetic.py`, and a test holds the two equal.
"""

import re
from typing import NamedTuple

from testlab.c import rules, types
from testlab.c.printer import POSTFIX, PRECEDENCE, PREFIX
from testlab.c.types import INT, Integer

# Each comes after those that it uses.
MACROS = {
    "INT_MIN": "(-2147483647 - 1)",
    "to_char(a)": "((((a) + 128) & 255) - 128)",
    "to_short(a)": "((((a) + 32768) & 65535) - 32768)",
    "u_order(a)": "((a) ^ INT_MIN)",
    "u_shift(a, n)": "(((a) >> (n)) & ~((INT_MIN >> (n)) << 1))",
    "u_guess(a, b)": "((b) < 0 -> 0 : (u_shift(a, 1) / (b)) << 1)",
    "u_divide(a, b)": "(u_guess(a, b) + (u_order((a) - u_guess(a, b) * (b)) >= u_order(b)))",
}
REPEATING = re.compile(r"\bu_(shift|divide)\(")  # nested, these would grow exponentially


class PromelaExpression(NamedTuple):
    """A Promela expression. It has no side effects."""

    text: str
    precedence: int = POSTFIX
    constant: int | None = None

    def __str__(self) -> str:
        return self.text

    def within(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"


TRUE, FALSE = PromelaExpression("true", constant=1), PromelaExpression("false", constant=0)


def literal(value: int) -> PromelaExpression:
    value = INT.wrap(value)
    text = "INT_MIN" if value == INT.min else str(value)
    return PromelaExpression(text, PREFIX if value < 0 else POSTFIX, value)


def prefix(operator: str, operand: PromelaExpression) -> PromelaExpression:
    if operator == "-" and operand.constant is not None and operand.text.isdigit():
        return literal(-operand.constant)
    # An operand that has a prefix itself gets parentheses, since `!!` and `--` are other operators.
    return PromelaExpression(operator + operand.within(POSTFIX), PREFIX)


def infix(left: PromelaExpression, operator: str, right: PromelaExpression) -> PromelaExpression:
    level = PRECEDENCE[operator]
    needed = PREFIX if operator in rules.BITWISE + rules.SHIFTS else level
    return PromelaExpression(
        f"{left.within(needed)} {operator} {right.within(max(needed, level + 1))}", level
    )


def either(*conditions: PromelaExpression) -> PromelaExpression:
    result = FALSE
    for condition in conditions:
        if condition.constant != 0:
            result = condition if result is FALSE else infix(result, "||", condition)
    return result


def choice(
    condition: PromelaExpression, then: PromelaExpression, otherwise: PromelaExpression
) -> PromelaExpression:
    return PromelaExpression(f"({condition} -> {then} : {otherwise})")


def truth(value: PromelaExpression) -> PromelaExpression:
    """1 or 0."""
    if value.constant is not None:
        return TRUE if value.constant else FALSE
    is_test = value.precedence in map(PRECEDENCE.get, rules.COMPARISONS + rules.LOGICAL)
    return value if is_test else infix(value, "!=", literal(0))


def convert(value: PromelaExpression, source: Integer, target: Integer) -> PromelaExpression:
    if target.bits == 32 or (target.min <= source.min and source.max <= target.max):
        return value
    if value.constant is not None:
        return literal(target.wrap(value.constant))
    if target.name == "_Bool":
        return truth(value)
    if target.signed:
        return PromelaExpression(f"to_{'char' if target.bits == 8 else 'short'}({value})")
    return infix(value, "&", literal(target.max))


def operate(
    left: PromelaExpression, operator: str, right: PromelaExpression, *, is_signed: bool
) -> PromelaExpression:
    if is_signed or operator in ("+", "-", "*", "<<", "==", "!=", *rules.BITWISE):
        return infix(left, operator, right)
    if operator in rules.COMPARISONS:
        return infix(
            PromelaExpression(f"u_order({left})"), operator, PromelaExpression(f"u_order({right})")
        )
    result = PromelaExpression(f"u_{'shift' if operator == '>>' else 'divide'}({left}, {right})")
    return infix(left, "-", infix(result, "*", right)) if operator == "%" else result


def outside(value: PromelaExpression, length: int) -> PromelaExpression:
    """Whether an index or a shift count is out of range."""
    if value.constant is not None:
        return FALSE if 0 <= value.constant < length else TRUE
    return either(infix(value, "<", literal(0)), infix(value, ">=", literal(length)))


def crashes(
    left: PromelaExpression, operator: str, right: PromelaExpression, *, is_signed: bool
) -> PromelaExpression:
    """When the operation stops the run."""
    if operator in rules.SHIFTS:
        return outside(right, INT.bits)
    if operator not in ("/", "%") or right.constant not in (None, 0, -1):
        return FALSE
    by_zero = infix(right, "==", literal(0))
    if not is_signed or left.constant not in (None, INT.min):
        return by_zero
    overflows = infix(infix(left, "==", literal(INT.min)), "&&", infix(right, "==", literal(-1)))
    return either(by_zero, overflows)


def storage(type: Integer) -> str:
    """The smallest of Promela's types that holds every value of C's."""
    if type.name == "_Bool":
        return "bool"
    if type.bits == 8:
        return "short" if type.signed else "byte"
    return "short" if type.bits == 16 and type.signed else "int"


def unset(type: Integer) -> PromelaExpression:
    """The pattern in a variable that has not been set."""
    return literal(type.wrap(types.UNSIGNED.wrap(0xFEFEFEFE)))
