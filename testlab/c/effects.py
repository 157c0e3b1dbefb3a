"""Whether evaluating an expression can change anything."""

from testlab.c import library, rules, tree


def has_effects(expression: tree.Node) -> bool:
    return any(map(is_effect, expression.walk()))


def is_effect(node: tree.Node) -> bool:
    match node:
        case tree.Binary() | tree.Unary():
            return node.operator in rules.WRITES
        case tree.Call(callee=tree.Name(symbol=symbol)):
            # A program may define a function of its own with a library's name.
            is_own = symbol.start >= 0
            return is_own or symbol.name.removeprefix("__builtin_") not in library.PURE
        case tree.Opaque():
            return node.text.startswith(("__builtin_va_", "_Generic"))
    return isinstance(node, tree.Call | tree.StatementExpression)
