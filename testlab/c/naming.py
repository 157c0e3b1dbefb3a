"""The names in a piece of code: those that it mentions, calls and writes to."""

from collections.abc import Iterator

from testlab.c import rules, tree
from testlab.c.tree import Name, Node, Symbol


def symbols_in(node: Node) -> Iterator[Symbol]:
    return (inner.symbol for inner in node.walk() if isinstance(inner, Name))


def name_of(node: Node) -> str:
    """Empty unless the node is a plain name."""
    return node.symbol.name if isinstance(node, Name) else ""


def callee_name(node: Node) -> str:
    """The name of the function that a node calls, if it is such a call."""
    return name_of(node.callee) if isinstance(node, tree.Call) else ""


def variable_of(target: Node) -> Name | None:
    """The variable that an object is, or is part of."""
    match target:
        case tree.Index(array=whole) | tree.Member(operand=whole):
            return variable_of(whole)
    return target if isinstance(target, Name) else None


def written_name(node: Node) -> Name | None:
    """The variable that this very node changes, in whole or in part, or takes the address of."""
    match node:
        case tree.Binary() if node.operator in rules.ASSIGNMENTS:
            return variable_of(node.left)
        case tree.Unary() if node.operator in (*rules.INCREMENTS, "&"):
            return variable_of(node.operand)
    return None


def written(node: Node) -> Symbol | None:
    name = written_name(node)
    return name.symbol if name else None
