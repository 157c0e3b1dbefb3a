"""Mistakes that people make in a relation's expressions, and what to write instead."""

import re
from collections.abc import Collection

from testlab.c import tree
from testlab.c.rules import COMPARISONS
from testlab.c.tree import Expression
from testlab.programs import conditions
from testlab.support.errors import unknown

_OTHER_NAMES = {
    "strcat": "concat",
    "append": "concat",
    "strrev": "reverse",
    "reversed": "reverse",
    "sort": "sorted",
    "length": "len",
    "str": "text",
    "substr": "slice",
    "isclose": "near",
}


def slip(node: Expression) -> str:
    """What is wrong with C that parses, but cannot be what was meant."""
    match node:
        case tree.Binary(operator="==" | "!=") if tree.String in map(type, node.children()):
            return ""  # texts are values here
        case tree.Unary(operator="*") if node.operand.type.is_arithmetic:
            return "`*` needs a pointer. C has no `**`: write x * x, or pow(x, 2)"
        case tree.Binary(operator="^") if any(map(_is_comparison, node.children())):
            return "`^` is exclusive or, and binds less tightly than ==. For a power, write pow"
        case tree.Number(value=None) if node.text.startswith("'"):
            return "single quotes hold one character. Put a text in double quotes"
    return conditions.slip(node)


def _is_comparison(node: tree.Node) -> bool:
    is_one = isinstance(node, tree.Binary) and node.operator in COMPARISONS
    return is_one and not node.origin.in_parentheses


def unknown_variable(name: str, known: Collection[str]) -> str:
    match = re.fullmatch(r"(\w+?)_?(\d)", name)
    if match and match[1] in known and f"input{match[2]}" in known:
        return f"Unknown variable {name!r}. Write input{match[2]}.{match[1]} for that run's input."
    return unknown("variable", name, known)


def unknown_function(name: str, known: Collection[str]) -> str:
    if name in _OTHER_NAMES:
        return f"Unknown function {name!r}. Here it is called {_OTHER_NAMES[name]}."
    return unknown("function", name, known)
