"""Decide where in the metamutant each mutant is switched on, and which probe shows its reach."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from testlab.c import rules, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.effects import has_effects
from testlab.c.initialisers import fills_array
from testlab.c.reading.lexer import words
from testlab.c.tree import Expression, Node, Symbol
from testlab.mutation.mutant import Mutant
from testlab.mutation.operators.fit import is_invisible
from testlab.mutation.operators.sites import Sites


class Switches:
    """Mutants that get no number here cannot be switched at run time, and are compiled alone."""

    def __init__(self, mutants: Iterable[Mutant]) -> None:
        self.numbers: dict[str, int] = {}
        self.reach: dict[str, list[int]] = {}  # a mutant's probes; none if it is always reached
        self.places: dict[str, tuple[Sites, dict[Node, Node]]] = {}  # a mutant's own switches
        self.probes: dict[Node, int] = {}
        self.choices: dict[Node, list[tuple[int, Node]]] = defaultdict(list)
        self.conversions: dict[Node, str] = {}
        self.initial: dict[Symbol, list[tuple[int, str, Expression]]] = defaultdict(list)
        self._has_effects = cache(has_effects)
        by_place: dict[Node, list[tuple[Mutant, Sites, dict[Node, Node]]]] = defaultdict(list)
        for mutant in mutants:
            if (code := mutant.sites) and can_switch(mutant):
                trees = dict(self._widened(code, *pair) for pair in mutant.trees.items())
                by_place[next(iter(trees))].append((mutant, code, trees))
        for group in by_place.values():  # so that the mutants of one place have adjacent numbers
            for mutant, code, trees in group:
                self._add(mutant, code, trees)

    def _add(self, mutant: Mutant, code: Sites, trees: dict[Node, Node]) -> None:
        number = self.numbers[mutant.id] = len(self.numbers) + 1
        self.places[mutant.id] = code, trees
        evaluated = (_probed(code, old) for old in mutant.trees if old not in code.static)
        self.reach[mutant.id] = [self.probes.setdefault(n, len(self.probes)) for n in evaluated]
        for old, new in trees.items():
            if old in code.static:
                assert isinstance(new, Expression)
                path = getattr(code.parents[old], "path", "")
                self.initial[code.static[old].symbol].append((number, path, new))
                continue
            self.choices[old].append((number, new))
            if isinstance(new, Expression) and not is_invisible(code, old, new):
                assert isinstance(old, Expression)
                self.conversions[old] = conversion(code, old)

    def _widened(self, code: Sites, old: Node, new: Node) -> tuple[Node, Node]:
        """Move the switch out of any expression whose order of evaluation it might alter.

        C leaves open whether `n + next()` reads `n` first, and compilers decide by the shape of
        the operands. Switched as a whole, the expression has the shape of the mutant's own text.
        """
        if not isinstance(new, Expression):
            return old, new
        depth, node = code.depth[old], old
        while not code.is_root(node):
            if self._is_order_open(code.parents[node], node):
                depth = code.depth[node] - 1
            node = code.parents[node]
        moved = False
        while code.depth[old] > depth or (moved and not _may_hold_switch(code, old, new)):
            parent = code.parents[old]
            assert isinstance(parent, Expression)
            old, new, moved = parent, rules.with_children(parent, {old: new}), True
        return old, new

    def _is_order_open(self, node: Node, changed: Node) -> bool:
        operator = getattr(node, "operator", "")
        if isinstance(node, tree.Conditional) or operator in (",", *rules.LOGICAL):
            return False
        operands = [each for each in node.children() if each is changed or not _is_fixed(each)]
        if isinstance(node, tree.Binary) and operator == "=" and isinstance(node.left, tree.Name):
            return False
        return len(operands) > 1 and any(map(self._has_effects, operands))


def _may_hold_switch(code: Sites, old: Node, new: Expression) -> bool:
    return code.is_root(old) or is_invisible(code, old, new)


def _is_fixed(node: Node) -> bool:
    assert isinstance(node, Expression)
    is_function = isinstance(node, tree.Name) and node.symbol.kind == "function"
    return is_function or isinstance(node, tree.String) or constant_value(node) is not None


def _probed(code: Sites, node: Node) -> Node:
    """The largest piece of code around a node that never runs without it."""
    while isinstance(node, Expression) and not code.is_root(node):
        parent = code.parents[node]
        may_skip = (
            isinstance(parent, tree.Conditional) or getattr(parent, "operator", "") in rules.LOGICAL
        )
        if may_skip and node is not next(parent.children()):
            break
        node = parent
    return node


def conversion(code: Sites, node: Expression) -> str:
    """What the context does to a value. Done to each choice, it gives them all one type."""
    if code.is_tested(node):
        return "!!"
    if code.is_discarded(node):
        return "(void)"
    type = code.target_type(node) or types.promoted(node.type)
    return f"({type})" if type.is_arithmetic else ""


def can_switch(mutant: Mutant) -> bool:
    code, trees = mutant.sites, mutant.trees
    if not (code and trees):
        return False
    for old, new in trees.items():
        if not (isinstance(old, Expression) and isinstance(new, Expression)):
            continue
        parent, target = code.parents[old], code.target_type(old)
        if target and code.is_root(old) and fills_array(old, target):
            return False
        if isinstance(target, types.Unknown) and isinstance(parent, tree.Element):
            return False
        widths = {types.size_of(types.promoted(each.type)) for each in (old, new)}
        if isinstance(parent, tree.Switch) and len(widths) > 1:
            return False
        if len(trees) > 1 and any(each in trees for each in code.ancestors(old)):
            return False
        if old in code.static and not _can_assign(code, old):
            return False
    return True


def _can_assign(code: Sites, value: Expression) -> bool:
    """Whether the part of a static object that a value sets can be written by name."""
    declarator = code.static[value]
    declaration, element = code.parents[declarator], code.parents[value]
    assert isinstance(declaration, tree.Declaration)
    around = [each for each in code.ancestors(value) if isinstance(each, tree.Braces)]
    if any(each.type_name for each in around) or getattr(element, "path", "") is None:
        return False
    is_const = types.innermost(declarator.symbol.type).const
    if isinstance(element, tree.Element) and element.type.const and not is_const:
        return False
    own = words(declaration.specifiers.rpartition("\n")[2])
    if "const" not in own and not is_const:
        return True
    # We must drop `const`, which only works if it is written here and nothing relies on it.
    named = (code.unit.scopes.find_at(word, declarator.origin.first) for word in own)
    if any(s and s.kind == "typedef" and types.innermost(s.type).const for s in named):
        return False
    symbols = (each.symbol for each in declaration.declarators)
    return not any(symbol.folded or symbol.declarations > 1 for symbol in symbols)
