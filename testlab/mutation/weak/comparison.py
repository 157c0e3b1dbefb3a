"""A traced metamutant with a probe at each place where weak mutation compares two states.

A *site* is what a group of mutants is compared after: an expression, a statement or a block. The
original and the mutants run in this one program, so their addresses agree.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Self

from testlab.c import libc, literals, tree, types
from testlab.c.printer import Printer
from testlab.c.tree import Expression, Node, Statement
from testlab.flow.graph import FlowNode
from testlab.mutation.explaining.infection import VALUE, changes_state, with_own_trees
from testlab.mutation.mutant import Mutant
from testlab.mutation.operators.sites import Sites
from testlab.mutation.schemata.metamutant import Metamutant
from testlab.mutation.schemata.switches import Switches
from testlab.mutation.weak.grafting import with_trees
from testlab.programs.program import Program
from testlab.running.batch import Job
from testlab.running.native.build import build
from testlab.running.native.instrumenter.instrumenter import Instrumenter
from testlab.running.native.probes.tracer import Probes, Tracer, Variable, describe
from testlab.running.runner import Runner

_HAS_STATE, _REPEATS = 1, 2  # as in `runtime/weak.c`
_FORMS = (types.LONG, types.UNSIGNED_LONG, types.DOUBLE)  # of a number there


class Comparisons:
    """Holds the sites of the point `expression`, or else those of the other three points.

    A probe inside an expression may change the order in which its operands are evaluated, so the
    other points do without those.
    """

    def __init__(self, program: Program, mutants: Iterable[Mutant], *, of_values: bool) -> None:
        own = with_own_trees(map(with_trees, mutants))
        self.switches = Switches(own)
        self.probes = Probes(program.graphs, first=len(self.switches.probes))
        for type in _FORMS:
            self.probes.number(type, Variable("", type, VALUE))
        self.values: dict[Node, tuple[int, Sites, Expression]] = {}  # the site, and the original
        self.nodes: dict[FlowNode, dict[int, FlowNode | None]] = defaultdict(dict)  # and the next
        self.statements: dict[Node, dict[int, list[Node]]] = defaultdict(dict)
        self.expressions: dict[str, Expression] = {}  # for the mutants whose value is compared
        # The assignments that follow a declaration: the mutant, the variable, and the rest.
        self.letters: dict[Node, list[tuple[int, tree.Symbol, str]]] = defaultdict(list)
        self._blocks = {n: b for g in program.graphs.values() for b in g.blocks for n in b}
        self._numbers: dict[object, int] = {}
        self._sites: dict[str, tuple[int, int]] = {}  # a mutant's first site, and its block
        for mutant in own:
            if not (code := mutant.sites) or not code.static.keys().isdisjoint(mutant.trees):
                continue
            if mutant.id in self.switches.numbers:
                self._add(mutant, code, of_values=of_values)
            elif mutant.operator == "CRP" and self._switch_letter(mutant, code):
                self._add(mutant, code, of_values=False)
        defined = libc.defined_names(program.units)
        writers = [
            _Writer(program.sources, unit, defined, self.switches).comparing(self)
            for unit in program.units
        ]
        flags = len(self.switches.probes) + len(self.probes.marks)
        self.runner = Runner(program, build(writers, program.interface, flags))

    def site(self, mutant: Mutant, point: str) -> int:
        """The number by which the runtime knows the comparison, or 0 if it has none."""
        first, block = self._sites.get(mutant.id, (0, 0))
        return {"block": block, "block-n": block and block | _REPEATS}.get(point, first)

    def job(self, row: bytes, mutant: Mutant, point: str, *, is_active: bool = True) -> Job:
        number = self.switches.numbers[mutant.id] if is_active else 0
        return Job(row, number, self.site(mutant, point))

    def _number(self, *key: object) -> int:
        return self._numbers.setdefault(key, 4 * len(self._numbers) + 4)

    def _add(self, mutant: Mutant, code: Sites, *, of_values: bool) -> None:
        olds = list(mutant.trees)
        if of_values and isinstance(olds[0], Expression) and mutant.operator != "SAN":
            self.expressions[mutant.id] = olds[0]
            site = self._number(*olds)
            for old, new in mutant.trees.items():
                assert isinstance(old, Expression)
                self.values[old] = self.values[new] = site, code, old
            has_state = any(map(changes_state, [*olds, *mutant.trees.values()]))
            self._sites[mutant.id] = site | _HAS_STATE * has_state, 0
            return
        around = ([old, *code.ancestors(old)] for old in olds)
        nodes = [self.probes.nodes[n] for each in around for n in each if n in self.probes.nodes]
        if len(nodes) == len(olds):
            first = self._path([(node,) for node in nodes])
            block = self._path([self._blocks[node] for node in nodes])
        else:  # an `if`, a loop or a `switch`, which ends its block
            first = block = self._number(*olds)
            self.statements[olds[0]][first] = olds
        self._sites[mutant.id] = first | _HAS_STATE, block | _HAS_STATE

    def _switch_letter(self, mutant: Mutant, code: Sites) -> bool:
        """No switch fits in `char s[] = "abc"`, so CRP's first letter is set just after it."""
        if len(mutant.trees) != 1:
            return False
        ((old, new),) = mutant.trees.items()
        around = code.ancestors(old)
        owner = next(each for each in around if not isinstance(each, Expression))
        path = getattr(around[0], "path", "")
        if not (isinstance(new, tree.String) and isinstance(owner, tree.Declarator)):
            return False
        node = self.probes.nodes.get(code.parents[owner])
        if not node or path is None or any(getattr(each, "type_name", "") for each in around):
            return False
        number = self.switches.numbers[mutant.id] = len(self.switches.numbers) + 1
        self.switches.reach[mutant.id] = [self.probes.numbers[node, ""]]
        self.letters[code.parents[owner]].append((number, owner.symbol, f"{path} = *{new.text}"))
        return True

    def _path(self, paths: list[tuple[FlowNode, ...]]) -> int:
        """The site that ends when a run leaves one of these. Only a macro gives several."""
        site = self._number(*dict.fromkeys(paths))
        for path in paths:
            for node, following in zip(path, [*path[1:], None], strict=True):
                self.nodes[node][site] = following
        return site


class _Values(Instrumenter):
    """Probes the original's expression and each mutant's, inside the switch among them."""

    comparisons: Comparisons
    _is_mutated: bool

    def expression(self, node: Expression) -> str:
        text, found = super().expression(node), self.comparisons.values.get(node)
        if not found or (node is found[2] and self._is_mutated):
            return text
        site, code, old = found
        compare = f"if (TESTLAB_IS_SITE({site})) testlab_compare(&testlab_frame"
        if code.is_discarded(old) or old.type == types.VOID:
            return f"({{ {text}; {compare}, 0); }})"
        type = types.promoted(node.type).unqualified()
        if code.is_tested(old) and not type.is_arithmetic:
            return f"((int)testlab_integer(&testlab_frame, {site}, 1, !!({text})))"
        if old.type.is_arithmetic or code.is_tested(old):
            if isinstance(type, types.Real):
                return f"(({type})testlab_real(&testlab_frame, {site}, ({text})))"
            if isinstance(type, types.Integer) and type.bits <= 64:
                return (
                    f"(({type})testlab_integer(&testlab_frame, {site}, {type.signed:d}, ({text})))"
                )
        type = types.decayed(old.type)
        number = self.comparisons.probes.number(type, Variable("", type, VALUE))
        return (
            f"({{ __typeof__((0, {Printer().expression(old)})) testlab_value = ({text}); "
            f"{describe('testlab_value', type, number)} {compare}, &testlab_variable); "
            "testlab_value; })"
        )


class _Writer(Tracer, Metamutant, _Values):
    def comparing(self, comparisons: Comparisons) -> Self:
        self.comparisons = comparisons
        return self.using(comparisons.probes)

    def _at_node(self, verb: str, node: FlowNode) -> str:
        calls = [super()._at_node(verb, node)]
        for site, following in self.comparisons.nodes.get(node, {}).items():
            within = f"testlab_within(&testlab_frame, {self.bounds([following])})"
            calls.append(f"TESTLAB_IS_SITE({site}) ? {within} : (void)0")
        return ", ".join(calls)

    def statement(self, node: Statement) -> str:
        return super().statement(node) + "".join(
            f" if (testlab_mutant == {number}) *(char *){self.variable(symbol)}{rest};"
            for number, symbol, rest in self.comparisons.letters.get(node, ())
        )

    def switched(self, node: Node, text: str) -> str:
        for site, statements in self.comparisons.statements.get(node, {}).items():
            inside = (self.probes.nodes.get(each) for s in statements for each in s.walk())
            within = f"testlab_within_statement(&testlab_frame, {self.bounds(inside)})"
            text = f"if (TESTLAB_IS_SITE({site})) {within}; {text}"
        return text

    def falling_off(self) -> str:
        """To fall off the end of `main` is to return 0."""
        assert self.function
        if self.function.name == "main" and isinstance(self.function.result, types.Integer):
            return self.returning(tree.Return(literals.number("0")))
        return super().falling_off()
