"""Write an operation on two numbers with its check, and with its operands in a fixed order."""

from typing import TYPE_CHECKING

from testlab.c import rules, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.effects import has_effects
from testlab.c.types import Integer

if TYPE_CHECKING:
    from testlab.running.native.instrumenter.instrumenter import Instrumenter

_SYMMETRIC = ("+", "*", *rules.BITWISE, *rules.COMPARISONS)


def operation(writer: "Instrumenter", node: tree.Binary) -> str | None:
    operator, line = node.operator, writer.line
    if operator in (",", *rules.LOGICAL, *rules.ASSIGNMENTS):
        return None
    left, right = writer.operand(node, node.left), writer.operand(node, node.right)
    if operator in ("/", "%") and isinstance(type := node.type, Integer):
        kind = f"{type}, {type.bits * type.signed}"
        return f"TESTLAB_DIVIDE({kind}, ({left}), {operator}, ({right}), {line})"
    if operator in rules.SHIFTS and isinstance(type := types.promoted(node.left.type), Integer):
        right = f"testlab_shift(({right}), {type.bits}, {line})"
    if not _order_may_matter(node):
        return f"{left} {operator} {right}"
    if _may_read_last(writer, node):
        right = f"({{ __auto_type testlab_r = (0, {right}); testlab_v = {left}; testlab_r; }})"
        return f"({{ {node.left.type} testlab_v = {left}; testlab_v {operator} {right}; }})"
    return f"({{ __auto_type testlab_first = (0, {left}); testlab_first {operator} {right}; }})"


def _order_may_matter(node: tree.Binary) -> bool:
    operands = node.left, node.right
    is_fixed = (rules.is_null(each) or constant_value(each) is not None for each in operands)
    return has_effects(node) and not any(is_fixed)


def _may_read_last(writer: "Instrumenter", node: tree.Binary) -> bool:
    """In `count + next()`, gcc reads the variable last and clang reads it first.

    Programs rely on that, so a plain variable stands in, and the compiler still decides.
    """
    left = node.left
    if not (isinstance(left, tree.Name) and writer.homes.pointer(left.symbol)):
        return False
    callees = (inner.callee for inner in node.right.walk() if isinstance(inner, tree.Call))
    calls_own = any(not (isinstance(f, tree.Name) and writer.is_library(f)) for f in callees)
    return node.operator in _SYMMETRIC and left.type.is_arithmetic and calls_own
