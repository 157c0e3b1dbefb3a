"""A function or a global declaration, indexed so that operators can ask about any of its nodes."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from testlab.c import rules, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.effects import has_effects
from testlab.c.naming import symbols_in
from testlab.c.printer import Printer
from testlab.c.reading.lexer import words
from testlab.c.tree import Binary, Expression, FunctionDefinition, Name, Node, Unary
from testlab.c.types import Array, Pointer, Record, Type
from testlab.c.unit import Unit

_DEFINITION = re.compile(r"#\s*(?:define|undef)\s+(\w+)")


class Sites:
    """The places that may be mutated in one function or global declaration, and what is around."""

    def __init__(self, unit: Unit, root: Node, *twins: Node) -> None:
        """`twins` are what the same text of a header has become in other units."""
        self.unit = unit
        self.root = root
        self.roots = (root, *twins)
        self.function = root if isinstance(root, FunctionDefinition) else None
        self.nodes = [node for root in self.roots for node in root.walk()]
        self.parents = {child: node for node in self.nodes for child in node.children()}
        self.depth = dict.fromkeys(self.roots, 0)
        self.unevaluated: set[Node] = set()  # inside `sizeof` and the like
        self.static: dict[Node, tree.Declarator] = {}  # inside a static object's initialiser
        self._left_alone: set[Node] = set()  # a null pointer, or a part of a constant
        self._identifiers: dict[Node, set[str]] = {}
        for node in filter(self.parents.__contains__, self.nodes):
            parent = self.parents[node]
            self.depth[node] = self.depth[parent] + 1
            if parent in self.unevaluated or node in getattr(parent, "unevaluated", ()):
                self.unevaluated.add(node)
            if isinstance(node, tree.Declarator) and not node.symbol.is_automatic:
                self.static[node] = node
            elif parent in self.static:
                self.static[node] = self.static[parent]
            if parent in self._left_alone or is_constant(parent) or self._is_null_pointer(node):
                self._left_alone.add(node)

    @cached_property
    def sites(self) -> list[tuple["Site", ...]]:
        """Each piece of the user's text that may be mutated, with all copies that macros made."""
        copies: dict[object, list[Site]] = defaultdict(list)
        file = self.root.origin.extent.file
        for node in self.nodes:
            span = node.place and node.place.span
            if span and span.file is file and self._is_site(node):
                copies[span, isinstance(node, Expression)].append(Site(node, self))
        found = []
        for sites in copies.values():
            has_every_copy = len(sites) == sites[0].node.origin.copies
            if has_every_copy and any(site.node not in self.unevaluated for site in sites):
                found.append(tuple(sites))
        return found

    def _is_site(self, node: Node) -> bool:
        if isinstance(node, tree.Statement):
            is_start = node is getattr(self.parents.get(node), "start", None)
            return bool(self.function) and node.origin.copies == 1 and not is_start
        if not isinstance(node, Expression) or isinstance(node, tree.Element | tree.Braces):
            return False
        return node not in self._left_alone and not isinstance(node.type, types.Unknown)

    def _is_null_pointer(self, node: Node) -> bool:
        """Whether this is a `0` that stands for a pointer. No other integer could."""
        if not isinstance(node, Expression):
            return False
        wanted: Type | None = self.target_type(node)
        parent = self.parents[node]
        match parent:
            case Binary() if parent.operator in rules.COMPARISONS:
                wanted = (parent.right if node is parent.left else parent.left).type
            case tree.Conditional() if node is not parent.condition:
                wanted = parent.type
            case tree.Cast():
                wanted = parent.type
        is_pointer = isinstance(node.type, Pointer) or (wanted and not wanted.is_arithmetic)
        return bool(is_pointer) and rules.is_null(node)

    def target_type(self, node: Expression) -> Type | None:
        """The type to which this value is converted as if by assignment, if it is."""
        parent = self.parents[node]
        match parent:
            case tree.Return() if isinstance(root := self.ancestors(node)[-1], FunctionDefinition):
                return root.result
            case tree.Declarator():
                return parent.symbol.type
            case tree.Element():
                return parent.type
            case Binary(operator="=") if node is parent.right:
                return parent.left.type
            case tree.Call() if node is not parent.callee:
                position = parent.arguments.index(node)
                parameters = rules.signature(parent.callee).parameters or ()
                return parameters[position] if position < len(parameters) else None
        return None

    def ancestors(self, node: Node) -> list[Node]:
        """From the parent outwards."""
        found = []
        while node in self.parents:
            node = self.parents[node]
            found.append(node)
        return found

    def by_root(self, nodes: Iterable[Node]) -> dict[Node, list[Node]]:
        """The nodes that lie in the root, and those in each twin."""
        found = defaultdict(list)
        for node in nodes:
            found[self.ancestors(node)[-1]].append(node)
        return found

    def is_root(self, node: Node) -> bool:
        """Whether this expression is not an operand of another."""
        parent = self.parents[node]
        return isinstance(parent, tree.Element | tree.Opaque) or not isinstance(parent, Expression)

    def is_tested(self, node: Node) -> bool:
        """Whether all that matters about this expression is whether it is zero."""
        parent = self.parents[node]
        is_logical = getattr(parent, "operator", "") in ("!", *rules.LOGICAL)
        return is_logical or node is getattr(parent, "condition", None)

    def needs_object(self, node: Node) -> bool:
        """Whether this must be an lvalue, or may have to be."""
        parent = self.parents[node]
        match parent:
            case Unary() | tree.Member():
                return parent.operator in ("&", ".", *rules.INCREMENTS)
            case Binary():
                return parent.operator in rules.ASSIGNMENTS and node is parent.left
        return False

    def is_discarded(self, node: Node) -> bool:
        """Whether this expression is evaluated only for its effects."""
        parent = self.parents[node]
        match parent:
            case tree.Evaluate():
                return not self.gives_value(parent)
            case tree.Loop():
                return node is parent.step
            case Binary(operator=","):
                return node is parent.left or self.is_discarded(parent)
            case tree.Conditional():
                return node is not parent.condition and self.is_discarded(parent)
            case tree.Cast():
                return parent.type == types.VOID
        return False

    def gives_value(self, statement: Node) -> bool:
        """Whether this is the last statement of a statement expression that has a value."""
        block = self.parents[statement]
        owner = self.parents.get(block)
        if not isinstance(owner, tree.StatementExpression) or owner.type == types.VOID:
            return False
        return statement is owner.body.statements[-1]

    def means_the_same(self, node: Expression | tree.Statement, position: int, offset: int) -> bool:
        """Whether a node's text would mean the same at another token, and offset in the file."""
        find, place = self.unit.scopes.find_at, node.origin
        if node not in self._identifiers:
            self._identifiers[node] = _identifiers(node)
        for name in self._identifiers[node]:
            if find(name, position) is not find(name, place.first):
                return False
        low, high = sorted((offset, place.extent.start))
        redefined = {name for at, name in self._definitions if low < at < high}
        return not (redefined and redefined & set(words(place.extent.text)))

    @cached_property
    def _definitions(self) -> list[tuple[int, str]]:
        """Where each macro is defined or undefined inside this code."""
        file, start, end = self.root.origin.extent
        return [(match.start(), match[1]) for match in _DEFINITION.finditer(file.text, start, end)]

    @cached_property
    def operands(self) -> dict[str, list[Expression]]:
        """What the function mentions, by kind, each once."""
        found: dict[str, dict[object, Expression]] = defaultdict(dict)
        symbols = list(self.function.parameters if self.function else ())
        symbols += [node.symbol for node in self.nodes if isinstance(node, tree.Declarator)]
        mentioned = [sites[0].node for sites in self.sites if sites[0].node not in self.static]
        for node in (*map(rules.name, symbols), *mentioned):
            kind = operand_kind(node)
            if kind and not has_effects(node):
                assert isinstance(node, Expression)
                found[kind].setdefault(self.identity(node), node)
        return defaultdict(list, {kind: list(nodes.values()) for kind, nodes in found.items()})

    def identity(self, operand: Expression) -> object:
        """Equal for two operands that are the same, such as `1` and `TRUE`."""
        value = constant_value(operand) if is_constant(operand) else None
        if value is not None:
            return value, isinstance(operand.type, types.Real)
        return Printer().expression(operand), *symbols_in(operand)


class Site(NamedTuple):
    """A node that an operator may replace."""

    node: Node
    code: Sites  # the function around it, which knows each node's parent, type and neighbours

    @property
    def is_condition(self) -> bool:
        return self.code.is_tested(self.node) or is_truth_value(self.node)

    @property
    def is_read(self) -> bool:
        """Whether the expression's value is used."""
        return not (self.code.needs_object(self.node) or self.code.is_discarded(self.node))


def _identifiers(node: Expression | tree.Statement) -> set[str]:
    """The names in a node's text, apart from those of fields."""
    text = Printer().expression(node) if isinstance(node, Expression) else Printer().statement(node)
    pairs = pairwise(["", *words(text)])
    return {word for before, word in pairs if word.isidentifier() and before not in (".", "->")}


def is_truth_value(node: Node) -> bool:
    """Whether this is an operation that gives 0 or 1."""
    return getattr(node, "operator", "") in ("!", *rules.COMPARISONS, *rules.LOGICAL)


def is_constant(node: Node) -> bool:
    """A number with or without a sign, an enumerator, or a macro that stands for a number."""
    place = node.place
    if not (isinstance(node, Expression) and node.type.is_arithmetic and place and place.span):
        return False
    if place.is_macro:
        return place.span.text.isidentifier() and constant_value(node) is not None
    match node:
        case tree.Number():
            return node.text == place.span.text  # and so not `__LINE__`
        case Unary(operator="-" | "+", operand=tree.Number() as number):
            return is_constant(number) and not number.origin.is_macro
    return isinstance(node, Name) and node.symbol.kind == "enumerator"


def operand_kind(node: Node) -> str | None:
    """One of scalar, reference, constant and array, or None for any other node."""
    if is_constant(node):
        return "constant"
    match node:
        case Name() if node.symbol.kind == "variable":
            if isinstance(node.symbol.as_array or node.type, Array):
                return "array"
            kind = "scalar"
        case tree.Index() | tree.Member() | Unary(operator="*"):
            kind = "reference"
        case _:
            return None
    return kind if node.type.is_scalar or isinstance(node.type, Record) else None
