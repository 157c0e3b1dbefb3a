"""Which variables the code of one node defines, and which it uses.

It follows no aliases. A pointer stands for itself and for what it points to, so `p[i] = 0` both
uses `p` and defines part of it.
"""

from dataclasses import dataclass, field
from typing import Literal

from testlab.c import library, rules, tree, types
from testlab.c.tree import Expression, Symbol

# "whole": `x = 1`, the only kind that kills other definitions.
# "partial": `a[i] = 1` or `s.f = 1`.
# "possible": `scanf("%d", &x)`, or `x = 1` where `&&`, `||` or `?:` may skip it.
Kind = Literal["whole", "partial", "possible"]
_STRONGEST_FIRST: tuple[Kind, ...] = ("whole", "partial", "possible")


@dataclass
class NodeAccesses:
    """What one node does with variables, in order of first mention."""

    defines: dict[Symbol, Kind] = field(default_factory=dict)
    uses: list[Symbol] = field(default_factory=list)
    exposed: list[Symbol] = field(default_factory=list)  # used before the node wholly defines them


def accesses_of(syntax: tree.Node | None) -> NodeAccesses:
    reader = _AccessReader()
    if syntax:
        reader.visit(syntax)
    return reader.found


class _AccessReader:
    """Walks one node's syntax in the order of evaluation."""

    def __init__(self) -> None:
        self.found = NodeAccesses()
        self.certain = True  # whether the part being read runs whenever the node does
        self.hidden: set[Symbol] = set()  # declared inside a statement expression

    def tracks(self, symbol: Symbol) -> bool:
        is_users = symbol.start >= 0  # unlike `stdin`
        return symbol.kind == "variable" and is_users and symbol not in self.hidden

    def use(self, symbol: Symbol) -> None:
        if self.tracks(symbol) and symbol not in self.found.uses:
            self.found.uses.append(symbol)
            if self.found.defines.get(symbol) != "whole":
                self.found.exposed.append(symbol)

    def define(self, symbol: Symbol | None, kind: Kind) -> None:
        if symbol and self.tracks(symbol):
            kinds = (kind if self.certain else "possible", self.found.defines.get(symbol))
            self.found.defines[symbol] = next(
                strongest for strongest in _STRONGEST_FIRST if strongest in kinds
            )

    def visit(self, node: tree.Node) -> None:
        match node:
            case tree.Name():
                self.use(node.symbol)
            case tree.Binary() if node.operator in rules.ASSIGNMENTS:
                self.visit(node.right)
                self.assign(node.left, reads=node.operator != "=")
            case tree.Unary() if node.operator in rules.INCREMENTS:
                self.assign(node.operand, reads=True)
            case tree.Unary(operator="&"):
                self.locate(node.operand)
            case tree.Binary() if node.operator in rules.LOGICAL:
                self.visit(node.left)
                self.perhaps(node.right)
            case tree.Conditional():
                self.visit(node.condition)
                self.perhaps(node.then, node.otherwise)
            case tree.Call():
                self.call(node)
            case tree.StatementExpression():
                self.hidden |= {n.symbol for n in node.walk() if isinstance(n, tree.Declarator)}
                self.perhaps(node.body)
            case tree.Declaration():
                for part in (*node.sizes, *node.declarators):
                    self.visit(part)
            case tree.Declarator():
                if node.value and node.symbol.is_automatic:
                    self.visit(node.value)
                    self.define(node.symbol, "whole")
            case tree.Opaque():
                pass
            case _:
                for child in node.children():
                    self.visit(child)

    def perhaps(self, *nodes: tree.Node) -> None:
        outer, self.certain = self.certain, False
        for node in nodes:
            self.visit(node)
        self.certain = outer

    def assign(self, target: Expression, *, reads: bool) -> None:
        if reads:
            self.visit(target)
        else:
            self.locate(target)
        self.define(_variable(target), "whole" if isinstance(target, tree.Name) else "partial")

    def locate(self, place: Expression) -> None:
        """Read only what it takes to find an object: `i` in `a[i]`, and `p` in `p->f`."""
        if isinstance(place, tree.Member) and place.operator == ".":
            self.locate(place.operand)
        elif isinstance(place, tree.Index | tree.Member | tree.Unary):
            for operand in place.children():
                assert isinstance(operand, Expression)
                self.address(operand)
        elif not isinstance(place, tree.Name):
            self.visit(place)

    def address(self, node: Expression) -> None:
        """Evaluate an operand. If it is an array, none of its elements is read."""
        if isinstance(node.type, types.Array):
            self.locate(node)
        else:
            self.visit(node)

    def call(self, node: tree.Call) -> None:
        self.visit(node.callee)
        name = node.callee.symbol.name if isinstance(node.callee, tree.Name) else ""
        parameters = rules.signature(node.callee).parameters or ()
        written = []
        for position, argument in enumerate(node.arguments):
            variable = _pointed_to(argument)
            if library.only_writes(name, position):
                self.address(argument)
            else:
                self.visit(argument)
                if variable:
                    self.use(variable)
            type = parameters[position] if position < len(parameters) else argument.type
            is_const = isinstance(type, types.Pointer) and types.innermost(type.target).const
            if not is_const and not library.only_reads(name, position):
                written.append(variable)
        for variable in written:
            self.define(variable, "possible")


def _variable(place: Expression) -> Symbol | None:
    """The variable that an object is, is part of, or is reached through."""
    match place:
        case tree.Name():
            return place.symbol
        case tree.Member(operator="."):
            return _variable(place.operand)
        case tree.Member() | tree.Unary(operator="*"):
            return _pointed_to(place.operand)
        case tree.Index():
            return _pointed_to(place.array) or _pointed_to(place.index)
    return None


def _pointed_to(pointer: Expression) -> Symbol | None:
    """The variable that stands for what this points to. None if it is no pointer."""
    if not isinstance(types.decayed(pointer.type), types.Pointer):
        return None
    match pointer:
        case tree.Unary(operator="&"):
            return _variable(pointer.operand)
        case tree.Cast() | tree.Unary(operator="++" | "--"):
            return _pointed_to(pointer.operand)
        case tree.Binary(operator=","):
            return _pointed_to(pointer.right)
        case tree.Binary():
            return _pointed_to(pointer.left) or _pointed_to(pointer.right)
    return _variable(pointer)
