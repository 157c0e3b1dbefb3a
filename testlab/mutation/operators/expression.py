"""The expression group: an operator is replaced, or one is inserted."""

from collections.abc import Iterator
from typing import TypeGuard

from testlab.c import helpers, literals, rules, types
from testlab.c.arithmetic import constant_value
from testlab.c.rules import binary, unary
from testlab.c.tree import Binary, Expression, Node, Unary
from testlab.mutation.operators.sites import Site, is_constant, is_truth_value
from testlab.mutation.operators.text import span_of

ZERO, ONE = literals.number("0"), literals.number("1")
COMPOUND_ASSIGNMENTS = tuple(operator for operator in rules.ASSIGNMENTS if operator != "=")


def ror(site: Site) -> Iterator[Expression]:
    """Relational operator replacement: a comparison becomes each other one, true, and false.

    To kill them all, tests must make the left side less than, equal to and more than the right.
    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int age) { return age >= 18; }"), "ROR")
    7 mutants of program
      ROR-1-1     age >= 18  →  age < 18
      ROR-1-2     age >= 18  →  age <= 18
      ROR-1-3     age >= 18  →  age > 18
      ROR-1-4     age >= 18  →  age == 18
      ROR-1-5     age >= 18  →  age != 18
      ROR-1-6     age >= 18  →  1
      ROR-1-7     age >= 18  →  0
    """
    node = site.node
    if is_binary(node, rules.COMPARISONS):
        yield from with_other_operators(node, rules.COMPARISONS)
        yield ONE
        yield ZERO


def aor(site: Site) -> Iterator[Expression]:
    """Arithmetic operator replacement: an operator becomes each other one of its family.

    The families are `+ - * / %`, `& | ^`, `<< >>`, the assignments such as `+=`, and `++ --`. In
    the first three, each operand also stands alone. From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int a, int b) { return a + b; }"), "AOR")
    6 mutants of program
      AOR-1-1     a + b  →  a - b
      AOR-1-2     a + b  →  a * b
      AOR-1-3     a + b  →  a / b
      AOR-1-4     a + b  →  a % b
      AOR-1-5     a + b  →  a
      AOR-1-6     a + b  →  b
    """
    node = site.node
    for family in (rules.ARITHMETIC, rules.BITWISE, rules.SHIFTS):
        if is_binary(node, family):
            yield from with_other_operators(node, family)
            yield node.left
            yield node.right
    if is_binary(node, COMPOUND_ASSIGNMENTS):
        yield from with_other_operators(node, COMPOUND_ASSIGNMENTS)
    if is_unary(node, rules.INCREMENTS):
        other = "--" if node.operator == "++" else "++"
        yield unary(other, node.operand, postfix=node.postfix)


def lcr(site: Site) -> Iterator[Expression]:
    """Logical connector replacement: `&&` and `||` become each other.

    They also become "both equal", "both different", true, false, and each operand alone. From
    Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int a, int b) { return a && b; }"), "LCR")
    7 mutants of program
      LCR-1-1     a && b  →  a || b
      LCR-1-2     a && b  →  !a == !b
      LCR-1-3     a && b  →  !a != !b
      LCR-1-4     a && b  →  1
      LCR-1-5     a && b  →  0
      LCR-1-6     a && b  →  a
      LCR-1-7     a && b  →  b
    """
    node = site.node
    if is_binary(node, rules.LOGICAL):
        yield from with_other_operators(node, rules.LOGICAL)
        left, right = node.left, node.right
        if not (is_truth_value(left) and is_truth_value(right)):
            left, right = unary("!", left), unary("!", right)  # 1 and 2 are both true
        yield binary("==", left, right)
        yield binary("!=", left, right)
        yield from (ONE, ZERO, node.left, node.right)


def abs_(site: Site) -> Iterator[Expression]:
    """Absolute value insertion: a value becomes `abs`, `-abs`, or a trap when it is zero.

    To kill all three, tests must make the value negative, positive and zero. Constants and unsigned
    values are left alone. From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int x) { return x; }"), "ABS")
    3 mutants of program
      ABS-1-1     x  →  abs_of(x)
      ABS-1-2     x  →  -abs_of(x)
      ABS-1-3     x  →  trap_on_zero(x)
    """
    node, unit = site.node, site.code.unit
    if isinstance(node, Expression) and is_number(site) and not is_constant(node):
        is_unsigned = isinstance(node.type, types.Integer) and not node.type.signed
        if not is_unsigned:
            yield helpers.call("abs_of", unit, node)
            yield unary("-", helpers.call("abs_of", unit, node))
            yield helpers.call("trap_on_zero", unit, node)


def uoi(site: Site) -> Iterator[Expression]:
    """Unary operator insertion: a number is negated or moves by 1, and a condition gains `!`.

    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int x) { return x; }"), "UOI")
    3 mutants of program
      UOI-1-1     x  →  -x
      UOI-1-2     x  →  x + 1
      UOI-1-3     x  →  x - 1
    """
    node = site.node
    if not isinstance(node, Expression):
        return
    if site.is_condition and site.is_read:
        yield unary("!", node)
    elif is_number(site):
        if constant_value(node) != 0:
            yield unary("-", node)
        yield binary("+", node, ONE)
        yield binary("-", node, ONE)


def is_number(site: Site) -> bool:
    """Whether the program uses this as a number, and not as a condition or a place to write."""
    is_arithmetic = isinstance(site.node, Expression) and site.node.type.is_arithmetic
    return is_arithmetic and site.is_read and not site.is_condition


def is_binary(node: Node, family: tuple[str, ...]) -> TypeGuard[Binary]:
    """Whether this is a binary operation of the family, which may be changed."""
    return isinstance(node, Binary) and node.operator in family and _is_written_here(node)


def is_unary(node: Node, family: tuple[str, ...]) -> TypeGuard[Unary]:
    """Whether this is a unary operation of the family, which may be changed."""
    return isinstance(node, Unary) and node.operator in family and _is_written_here(node)


def _is_written_here(node: Binary | Unary) -> bool:
    """Whether the operator and its operands are in the user's text, and not in a macro's body."""
    return node.origin.operator is not None and all(map(span_of, node.children()))


def with_other_operators(node: Binary, family: tuple[str, ...]) -> Iterator[Expression]:
    """The operation with each other operator of the family that its operands' types allow."""
    for other in family:
        if other != node.operator and rules.operands_fit(other, node.left, node.right):
            yield binary(other, node.left, node.right)
