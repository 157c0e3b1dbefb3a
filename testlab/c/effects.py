"""Whether evaluating an expression can change anything, and whether a call's result is used."""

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


def used_callees(root: tree.FunctionDefinition | tree.Expression) -> frozenset[tree.Expression]:
    """The callee of each call whose result is used. A mutant's copy of a call has the same one.

    The value of `root` itself counts as dropped.
    """
    is_void = isinstance(root, tree.FunctionDefinition) and root.result.unqualified() == types.VOID
    dropped: set[tree.Node | None] = {root}
    giving: set[tree.Statement] = set()  # the last statement of a `({ ... })` whose value is used
    used = set()
    for node in root.walk():
        match node:
            case tree.StatementExpression() if node not in dropped:
                giving.update(node.body.statements[-1:])
            case tree.Evaluate() if node not in giving:
                dropped.add(node.expression)
            case tree.Loop():
                dropped.add(node.step)
            case tree.Cast(type=types.Void()):
                dropped.add(node.operand)
            case tree.Return() if is_void:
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
