"""Write a tree as C, with the parentheses that its meaning needs and no others."""

from testlab.c import rules, tree
from testlab.c.tree import Binary, Expression, Node, Statement, Unary

_INFIX = [
    (",",),
    rules.ASSIGNMENTS,
    ("?",),
    ("||",),
    ("&&",),
    ("|",),
    ("^",),
    ("&",),
    ("==", "!="),
    ("<", "<=", ">", ">="),
    rules.SHIFTS,
    ("+", "-"),
    ("*", "/", "%"),
]
PRECEDENCE = {operator: level for level, row in enumerate(_INFIX) for operator in row}
COMMA, ASSIGNMENT, CONDITIONAL = 0, 1, 2
CAST, PREFIX, POSTFIX = range(len(_INFIX), len(_INFIX) + 3)


def precedence(node: Expression) -> int:
    """How tightly the expression holds together."""
    if isinstance(node, Binary):
        return PRECEDENCE[node.operator]
    if isinstance(node, Unary):
        return POSTFIX if node.postfix else PREFIX
    if isinstance(node, tree.Opaque) and not node.text.startswith(("__builtin", "_Generic")):
        return PREFIX
    return {tree.Conditional: CONDITIONAL, tree.Cast: CAST}.get(type(node), POSTFIX)


def needed_precedence(parent: Node, child: Node) -> int:
    """The precedence that a child needs to stand in its parent without parentheses."""
    match parent:
        case Binary() if parent.operator in rules.ASSIGNMENTS:
            return PREFIX if child is parent.left else ASSIGNMENT
        case Binary():  # `a - b - c` is `(a - b) - c`
            level = PRECEDENCE[parent.operator]
            return level if child is parent.left else level + 1
        case Unary(postfix=True):
            return POSTFIX
        case Unary():
            return PREFIX if parent.operator in rules.INCREMENTS else CAST
        case tree.Conditional() if child is parent.then:
            return COMMA
        case tree.Conditional():
            return CONDITIONAL + 1 if child is parent.condition else CONDITIONAL
        case tree.Cast():
            return CAST
        case tree.Call():
            return POSTFIX if child is parent.callee else ASSIGNMENT
        case tree.Index():
            return POSTFIX if child is parent.array else COMMA
        case tree.Member():
            return POSTFIX
        case tree.Opaque():
            return PREFIX
    return ASSIGNMENT if isinstance(parent, tree.Element | tree.Declarator) else COMMA


class Printer:
    """Subclasses override `expression`, `operand` and `statement` to add to what is written."""

    def operand(self, parent: Node, child: Expression) -> str:
        text = self.expression(child)
        return f"({text})" if precedence(child) < needed_precedence(parent, child) else text

    def expression(self, node: Expression) -> str:
        match node:
            case tree.Name():
                return node.symbol.name
            case tree.Number() | tree.String() | tree.Opaque():
                return node.text
            case Binary():
                left, right = self.operand(node, node.left), self.operand(node, node.right)
                if node.operator == ",":
                    return f"{left}, {right}"
                return f"{left} {node.operator} {right}"
            case Unary():
                operand = self.operand(node, node.operand)
                if node.postfix:
                    return operand + node.operator
                would_join = node.operator in ("+", "-", "&") and operand.startswith(node.operator)
                return f"{node.operator} {operand}" if would_join else node.operator + operand
            case tree.Call():
                arguments = ", ".join([self.operand(node, part) for part in node.arguments])
                return f"{self.operand(node, node.callee)}({arguments})"
            case tree.Index():
                return f"{self.operand(node, node.array)}[{self.operand(node, node.index)}]"
            case tree.Member():
                return self.operand(node, node.operand) + node.operator + node.name
            case tree.Conditional():
                parts = (node.condition, node.then, node.otherwise)
                return "{} ? {} : {}".format(*[self.operand(node, part) for part in parts])
            case tree.Cast():
                return f"({node.type_name}){self.operand(node, node.operand)}"
            case tree.Element():
                return f"{node.designator} {self.operand(node, node.value)}".lstrip()
            case tree.Braces():
                elements = ", ".join([self.expression(element) for element in node.elements])
                braces = f"{{{elements}}}"
                return f"({node.type_name}){braces}" if node.type_name else braces
        assert isinstance(node, tree.StatementExpression)
        return f"({self.block(node.body)})"

    def statement(self, node: Statement) -> str:
        match node:
            case tree.Evaluate():
                return f"{self._optional(node, node.expression)};"
            case tree.Declaration():
                declarators = ", ".join([self.declarator(part) for part in node.declarators])
                return f"{self.specifiers(node)} {declarators};"
            case tree.Block():
                return self.block(node)
            case tree.If():
                text = f"if ({self.operand(node, node.condition)}) {self.braced(node.then)}"
                return f"{text} else {self.braced(node.otherwise)}" if node.otherwise else text
            case tree.Loop():
                return self._loop(node)
            case tree.Switch():
                return f"switch ({self.operand(node, node.selector)}) {self.braced(node.body)}"
            case tree.Label():
                return f"{node.name}:;"
            case tree.Case():
                return f"{node.text}:;"
            case tree.Jump():
                return f"{node.keyword} {node.label}".strip() + ";"
        assert isinstance(node, tree.Return)
        return self.returning(node)

    def returning(self, node: tree.Return) -> str:
        return f"return {self.operand(node, node.value)};" if node.value else "return;"

    def specifiers(self, node: tree.Declaration) -> str:
        return node.specifiers

    def declarator(self, node: tree.Declarator) -> str:
        return f"{node.text} = {self.operand(node, node.value)}" if node.value else node.text

    def block(self, node: tree.Block) -> str:
        return "\n".join(["{", *[self.statement(inner) for inner in node.statements], "}"])

    def braced(self, node: Statement) -> str:
        return f"{{ {self.statement(node)} }}"

    def loop_body(self, node: tree.Loop) -> str:
        return self.braced(node.body)

    def _loop(self, node: tree.Loop) -> str:
        if node.keyword == "do":
            return f"do {self.loop_body(node)} while ({self._optional(node, node.condition)});"
        # The start gets a block of its own, where it may grow into several statements.
        start = self.statement(node.start) if node.start else ""
        condition, step = self._optional(node, node.condition), self._optional(node, node.step)
        head = f"while ({condition})" if node.keyword == "while" else f"for (; {condition}; {step})"
        loop = f"{head} {self.loop_body(node)}"
        return f"{{ {start} {loop} }}" if start else loop

    def _optional(self, parent: Node, child: Expression | None) -> str:
        return self.operand(parent, child) if child else ""
