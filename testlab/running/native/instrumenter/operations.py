"""Write an operation on two numbers with its check, and with its operands in a fixed order."""

from testlab.c import rules, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.effects import has_effects
from testlab.c.types import Integer
from testlab.running.native.instrumenter.writer import UnitWriter

_SYMMETRIC = ("+", "*", *rules.BITWISE, *rules.COMPARISONS)


def operation(writer: UnitWriter, node: tree.Binary) -> str | None:
    """None for an operator that needs no check, and whose order C itself fixes."""
    operator, line = node.operator, writer.line
    if operator in (",", *rules.LOGICAL, *rules.ASSIGNMENTS):
        return None
    left, right = writer.operand(node, node.left), writer.operand(node, node.right)
    if operator in ("/", "%") and isinstance(node.type, Integer):
        kind = f"{node.type}, {signed_bits(node.type)}"
        return f"TESTLAB_DIVIDE({kind}, ({left}), {operator}, ({right}), {line})"
    if operator in rules.SHIFTS:
        right = shift_count(right, node.left.type, line)
    if not _order_may_matter(node):
        return f"{left} {operator} {right}"
    if _may_read_last(writer, node):
        right = f"({{ __auto_type testlab_r = (0, {right}); testlab_v = {left}; testlab_r; }})"
        return f"({{ {node.left.type} testlab_v = {left}; testlab_v {operator} {right}; }})"
    return f"({{ __auto_type testlab_first = (0, {left}); testlab_first {operator} {right}; }})"


def signed_bits(type: Integer) -> int:
    """What the runtime must know to see that a quotient overflows. It is 0 if none can."""
    return type.bits if type.signed else 0


def shift_count(count: str, shifted: types.Type, line: int) -> str:
    """The right operand of a shift, with the check that it is in range."""
    type = types.promoted(shifted)
    return f"testlab_shift(({count}), {type.bits}, {line})" if isinstance(type, Integer) else count


def _order_may_matter(node: tree.Binary) -> bool:
    return has_effects(node) and not (_is_constant(node.left) or _is_constant(node.right))


def _is_constant(node: tree.Expression) -> bool:
    return rules.is_null(node) or constant_value(node) is not None


def _may_read_last(writer: UnitWriter, node: tree.Binary) -> bool:
    """In `count + next()`, gcc reads the variable last and clang reads it first.

    Programs rely on that, so a plain variable stands in, and the compiler still decides.
    """
    left = node.left
    if not (isinstance(left, tree.Name) and writer.homes.pointer(left.symbol)):
        return False
    calls = (inner for inner in node.right.walk() if isinstance(inner, tree.Call))
    calls_own = not all(map(writer.homes.calls_library, calls))
    return node.operator in _SYMMETRIC and left.type.is_arithmetic and calls_own
