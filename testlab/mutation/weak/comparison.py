"""Choose the sites at which weak mutation compares each mutant's state with the original's."""

from collections import defaultdict
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from testlab.c import tree
from testlab.c.arithmetic import constant_value
from testlab.c.tree import Expression, Node, Statement
from testlab.mutation.explaining.infection import starts_infected
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.operators.sites import Sites
from testlab.mutation.schemata import notes
from testlab.mutation.schemata.notes import NotedMetamutant, NotedValue
from testlab.mutation.table import Cell
from testlab.mutation.weak.grafting import with_trees
from testlab.programs.program import Program
from testlab.running.native.instrumenter.writer import UnitWriter
from testlab.running.native.probes.probe import Probe


class Comparisons(NotedMetamutant):
    """Holds the sites of the point `expression`, or else those of the other three points.

    A note inside an expression may change the order in which its operands are evaluated, so the
    other points do without those.
    """

    def __init__(self, program: Program, mutants: Iterable[Mutant], *, of_values: bool) -> None:
        super().__init__(program, map(with_trees, mutants))
        self.expressions: dict[str, Expression] = {}  # for the mutants whose value is compared
        self._first_sites: dict[str, int] = {}  # of a mutant's expression, or else its statement
        self._block_sites: dict[str, int] = {}
        blocks = (block for graph in program.tested_graphs.values() for block in graph.blocks)
        self._block_of = {node: block for block in blocks for node in block}
        self._letters = _FirstLetters()
        for mutant in self.mutants:
            code = mutant.sites
            if not code or any(old in code.static for old in mutant.trees):
                continue
            is_switched = mutant.id in self.switches.numbers
            if is_switched and of_values and _has_value(mutant):
                self._compare_value(mutant, code)
            elif is_switched or self._switch_first_letter(mutant, code):
                self._compare_state(mutant, code)
        self.build(self._letters, main_gives_zero=True)

    def site(self, mutant: Mutant, point: str) -> int:
        """The number by which the runtime knows the comparison, or 0 if it has none."""
        sites = self._block_sites if point in ("block", "block-n") else self._first_sites
        if mutant.id not in sites:
            return 0
        site = sites[mutant.id] | notes.IS_WEAK
        return site | notes.REPEATS if point == "block-n" else site

    def _compare_value(self, mutant: Mutant, code: Sites) -> None:
        site = self.notes.site(*mutant.trees)
        self._first_sites[mutant.id] = site | notes.state_flag(mutant)
        for old, new in mutant.trees.items():
            assert isinstance(old, Expression)
            self.expressions.setdefault(mutant.id, old)
            self.notes.own_values[old] = self.notes.own_values[new] = NotedValue(site, code, old)

    def _compare_state(self, mutant: Mutant, code: Sites) -> None:
        olds = list(mutant.trees)
        around = [part for old in olds for part in (old, *code.ancestors(old))]
        nodes = [self.numbering.nodes[part] for part in around if part in self.numbering.nodes]
        if len(nodes) == len(olds):
            first = self.notes.after_paths([(node,) for node in nodes])
            block = self.notes.after_paths([self._block_of[node] for node in nodes])
        else:  # an `if`, a loop or a `switch`, which ends its block
            first = block = self.notes.after_statements(code, olds)
        self._first_sites[mutant.id] = first | notes.HAS_STATE
        self._block_sites[mutant.id] = block | notes.HAS_STATE

    def _switch_first_letter(self, mutant: Mutant, code: Sites) -> bool:
        """Take in a mutant of `char s[] = "abc"`, or say that this is not one."""
        if mutant.operator != "CRP" or len(mutant.trees) != 1:
            return False
        ((old, new),) = mutant.trees.items()
        around = code.ancestors(old)
        owner = next(part for part in around if not isinstance(part, Expression))
        if not (isinstance(new, tree.String) and isinstance(owner, tree.Declarator)):
            return False
        declaration = code.parents[owner]
        node, path = self.numbering.nodes.get(declaration), getattr(around[0], "path", "")
        is_in_literal = any(getattr(part, "type_name", "") for part in around)
        if not node or path is None or is_in_literal:
            return False
        number = self.switches.numbers[mutant.id] = len(self.switches.numbers) + 1
        self.switches.reach[mutant.id] = [self.numbering.of_node(node)]
        self._letters.changes[declaration].append((number, owner.symbol, path, new.text))
        return True


class _FirstLetters(Probe):
    """No switch fits in `char s[] = "abc"`, so CRP's first letter is set just after it."""

    def __init__(self) -> None:
        # For a declaration: the mutant's number, the variable, its part, and the new string.
        self.changes: dict[Node, list[tuple[int, tree.Symbol, str, str]]] = defaultdict(list)

    def statement(self, writer: UnitWriter, node: Statement, text: str) -> str:
        for number, symbol, path, string in self.changes.get(node, ()):
            array = writer.homes.variable(symbol) + path
            text += f" if (testlab_mutant == {number}) *(char *){array} = *{string};"
        return text


def _has_value(mutant: Mutant) -> bool:
    return isinstance(next(iter(mutant.trees)), Expression) and mutant.operator != "SAN"


_built: WeakKeyDictionary[Mutants, dict[bool, Comparisons]] = WeakKeyDictionary()


def comparisons_at(mutants: Mutants, point: str) -> Comparisons:
    """Build the metamutant, once for as long as these mutants are kept."""
    built, of_values = _built.setdefault(mutants, {}), point == "expression"
    if of_values not in built:
        built[of_values] = Comparisons(mutants.program, mutants, of_values=of_values)
    return built[of_values]


def at_start(mutant: Mutant) -> Cell | None:
    """The cell of a change to a static object's first value, which is there before any statement.

    It is None for any other change, and where the value cannot be worked out.
    """
    code, trees = mutant.sites, mutant.trees
    if not (code and trees and all(old in code.static for old in trees)):
        return None
    if starts_infected(mutant) or any(isinstance(old, tree.String) for old in trees):
        return Cell.DIFFERENT
    values = [node for node in (*trees, *trees.values()) if isinstance(node, Expression)]
    return None if None in map(constant_value, values) else Cell.SURVIVED
