"""The expression group: an operator is replaced, or one is inserted."""

from collections.abc import Iterator

from testlab.c import helpers, literals, rules, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.rules import binary, unary
from testlab.c.tree import Binary, Expression
from testlab.mutation.operators.sites import Site, is_constant, is_truth_value
from testlab.mutation.operators.text import span_of

ZERO, ONE = literals.number("0"), literals.number("1")


def abs_(site: Site) -> Iterator[Expression]:
    """To kill all three, tests must make the value negative, positive and zero."""
    node, unit = site.node, site.code.unit
    if not isinstance(node, Expression) or not _is_number(site) or is_constant(node):
        return
    if not isinstance(node.type, types.Integer) or node.type.signed:
        yield helpers.call("abs_of", unit, node)
        yield unary("-", helpers.call("abs_of", unit, node))
        yield helpers.call("trap_on_zero", unit, node)


def aor(site: Site) -> Iterator[Expression]:
    node = site.node
    for family in (rules.ARITHMETIC, rules.BITWISE, rules.SHIFTS):
        if isinstance(node, Binary) and _typed(node, family):
            yield from _others(node, family)
            yield from (node.left, node.right)
    if isinstance(node, Binary) and _typed(node, rules.ASSIGNMENTS[1:]):
        yield from _others(node, rules.ASSIGNMENTS[1:])
    if isinstance(node, tree.Unary) and _typed(node, rules.INCREMENTS):
        yield unary("--" if node.operator == "++" else "++", node.operand, postfix=node.postfix)


def lcr(site: Site) -> Iterator[Expression]:
    node = site.node
    if isinstance(node, Binary) and _typed(node, rules.LOGICAL):
        yield from _others(node, rules.LOGICAL)
        left, right = node.left, node.right
        if not (is_truth_value(left) and is_truth_value(right)):
            left, right = unary("!", left), unary("!", right)
        yield from (binary("==", left, right), binary("!=", left, right))
        yield from (ONE, ZERO, node.left, node.right)


def ror(site: Site) -> Iterator[Expression]:
    node = site.node
    if isinstance(node, Binary) and _typed(node, rules.COMPARISONS):
        yield from _others(node, rules.COMPARISONS)
        yield from (ONE, ZERO)


def uoi(site: Site) -> Iterator[Expression]:
    node = site.node
    if isinstance(node, Expression) and site.is_condition and site.is_read:
        yield unary("!", node)
    elif isinstance(node, Expression) and _is_number(site):
        if constant_value(node) != 0:
            yield unary("-", node)
        yield from (binary("+", node, ONE), binary("-", node, ONE))


def _is_number(site: Site) -> bool:
    is_arithmetic = isinstance(site.node, Expression) and site.node.type.is_arithmetic
    return is_arithmetic and site.is_read and not site.is_condition


def _typed(node: Binary | tree.Unary, family: tuple[str, ...]) -> bool:
    """Whether the operator is of this family, and was typed here and not in a macro's body."""
    is_own = node.origin.operator is not None and all(map(span_of, node.children()))
    return node.operator in family and is_own


def _others(node: Binary, family: tuple[str, ...]) -> Iterator[Expression]:
    for other in family:
        if other != node.operator and rules.operands_fit(other, node.left, node.right):
            yield binary(other, node.left, node.right)
