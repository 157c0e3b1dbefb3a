"""Whether evaluating an expression can change anything, and whether a call's result is used."""

from functools import lru_cache

from testlab.c import library, rules, tree, types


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


@lru_cache(maxsize=256)
def used_callees(function: tree.FunctionDefinition) -> frozenset[tree.Expression]:
    """The callee of each call whose result is used. A mutant's copy of a call has the same one."""
    dropped: set[tree.Expression | None] = set()
    used = set()
    for node in function.walk():
        match node:
            case tree.Evaluate(expression=part) | tree.Loop(step=part):
                dropped.add(part)
            case tree.Cast(type=types.Void()):
                dropped.add(node.operand)
            case tree.Return() if function.result.unqualified() == types.VOID:
                dropped.add(node.value)
            case tree.Binary(operator="," | "&&" | "||"):
                if node.operator == ",":
                    dropped.add(node.left)
                if node in dropped:
                    dropped.add(node.right)
            case tree.Conditional() if node in dropped:
                dropped.update((node.then, node.otherwise))
            case tree.Call() if node not in dropped:
                used.add(node.callee)
    return frozenset(used)
