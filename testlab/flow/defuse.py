"""Definitions and uses of variables, and the du-pairs that join them.

The analysis sees one function at a time and follows no aliases. A pointer stands for itself and
for what it points to, so `p[i] = 0` both uses `p` and defines part of it. The terms are those of
Rapps and Weyuker, "Selecting Software Test Data Using Data Flow Information" (1985).
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from testlab.c import library, rules, tree, types
from testlab.c.tree import Expression, Symbol
from testlab.flow.graph import FlowGraph, FlowNode

# "whole": `x = 1`, the only kind that kills other definitions.
# "partial": `a[i] = 1` or `s.f = 1`.
# "possible": `scanf("%d", &x)`, or `x = 1` where `&&`, `||` or `?:` may skip it.
Kind = Literal["whole", "partial", "possible"]
_STRONGEST_FIRST: tuple[Kind, ...] = ("whole", "partial", "possible")


class Definition(NamedTuple):
    variable: Symbol
    node: FlowNode
    kind: Kind


class DuPair(NamedTuple):
    """A definition, and a node that may read the value that it gave."""

    definition: Definition
    use: FlowNode

    @property
    def variable(self) -> Symbol:
        return self.definition.variable


@dataclass
class Accesses:
    """What one node does with variables, in order of first mention."""

    defines: dict[Symbol, Kind] = field(default_factory=dict)
    uses: list[Symbol] = field(default_factory=list)
    exposed: list[Symbol] = field(default_factory=list)  # used before the node wholly defines them


def accesses(graph: FlowGraph) -> dict[FlowNode, Accesses]:
    """The entry defines the parameters, and the globals and statics that the function mentions."""
    found = {node: _Reader().read(node.syntax) for node in graph.nodes}
    mentioned = [variable for each in found.values() for variable in (*each.uses, *each.defines)]
    lasting = [variable for variable in mentioned if not variable.is_automatic]
    found[graph.entry].defines = dict.fromkeys([*graph.function.parameters, *lasting], "whole")
    return found


def reaching_definitions(graph: FlowGraph) -> dict[FlowNode, frozenset[Definition]]:
    """The definitions that may still hold as each node starts. Unreachable code has none."""
    found = accesses(graph)
    reaching: dict[FlowNode, frozenset[Definition]] = {graph.entry: frozenset()}
    waiting = {graph.entry}
    while waiting:
        waiting.remove(node := min(waiting, key=lambda each: each.number))
        defines = found[node].defines
        kept = {each for each in reaching[node] if defines.get(each.variable) != "whole"}
        leaving = kept | {Definition(variable, node, kind) for variable, kind in defines.items()}
        for successor in graph.successors(node):
            if successor not in reaching or not leaving <= reaching[successor]:
                reaching[successor] = reaching.get(successor, frozenset()) | leaving
                waiting.add(successor)
    return {node: reaching.get(node, frozenset()) for node in graph.nodes}


def du_pairs(graph: FlowGraph) -> tuple[DuPair, ...]:
    """Each definition with each use that a definition-clear path leads to, in source order.

    >>> from testlab.c.source import File, Sources
    >>> from testlab.c.unit import translate
    >>> from testlab.flow.graph import control_flow
    >>> (unit,) = translate(Sources((File("f.c", "int f(int n) { if (n) n = 1; return n; }"),)))
    >>> for pair in du_pairs(control_flow(unit.functions[0])):
    ...     print(pair.variable.name, pair.definition.node, pair.use)
    n <0: entry> <1: n>
    n <0: entry> <3: return n;>
    n <2: n = 1;> <3: return n;>
    """
    found = accesses(graph)
    pairs = [
        DuPair(definition, node)
        for node, definitions in reaching_definitions(graph).items()
        for definition in definitions
        if definition.variable in found[node].exposed
    ]

    def position(pair: DuPair) -> tuple[int, int, int, int]:
        # All parameters come into scope at one place, so their order as defined breaks the tie.
        node, variable = pair.definition.node, pair.variable
        order = list(found[node].defines).index(variable)
        return node.number, pair.use.number, variable.start, order

    return tuple(sorted(pairs, key=position))


class _Reader:
    """Walks one node's syntax in the order of evaluation."""

    def __init__(self) -> None:
        self.found = Accesses()
        self.certain = True  # whether the part being read runs whenever the node does
        self.hidden: set[Symbol] = set()  # declared inside a statement expression

    def read(self, syntax: tree.Node | None) -> Accesses:
        if syntax:
            self.visit(syntax)
        return self.found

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
            self.found.defines[symbol] = next(each for each in _STRONGEST_FIRST if each in kinds)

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
