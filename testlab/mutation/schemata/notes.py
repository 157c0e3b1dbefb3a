"""The probe that takes a note each time that a change runs: of its value, the state, or both.

Weak mutation compares the notes as they are taken. The search for an infection compares them after
the run. The original and the mutants run in one program, so that their addresses agree.

A *site* is what a group of mutants is watched at: an expression, a statement or a block.
`runtime/notes.c` is the other end.
"""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from testlab.c import tree, types
from testlab.c.effects import has_effects
from testlab.c.helpers import is_helper_call
from testlab.c.printer import Printer
from testlab.c.rewriting import with_parts
from testlab.c.tree import Expression, Node, Statement
from testlab.flow.graph import FlowNode
from testlab.mutation.mutant import Mutant
from testlab.mutation.operators.sites import Sites
from testlab.mutation.schemata.metamutant import Metamutant, Reach
from testlab.mutation.schemata.rows import Rows, any_of, has_due, in_parallel
from testlab.mutation.schemata.switches import Switches, conversion
from testlab.programs.program import Program
from testlab.programs.trace import Recording
from testlab.running.batch import Batch, Job
from testlab.running.native.instrumenter.writer import UnitWriter
from testlab.running.native.probes.probe import Probe
from testlab.running.native.probes.tracer import Numbering, TracedVariable, Tracer
from testlab.running.native.probes.watch import describe
from testlab.running.runner import Runner
from testlab.support.system import cores

VALUE = "(value)"  # as the function of a traced variable: it is the value of a changed expression
# A job adds these flags to the number of its site, which is a multiple of 8.
HAS_STATE = 1  # note the state, and not only the value
REPEATS = 2  # for weak mutation: compare every note, and not only the first
IS_WEAK = 4  # compare each note at once
_NUMBER_FORMS = (types.LONG, types.UNSIGNED_LONG, types.DOUBLE)


class NotedValue(NamedTuple):
    site: int
    code: Sites
    old: Expression  # the original's expression at that site


class Notes(Probe):
    """List it after the switches, and before the tracer."""

    def __init__(self, numbering: Numbering) -> None:
        self._numbering = numbering
        for type in _NUMBER_FORMS:
            numbering.of_variable(type, TracedVariable("", type, VALUE))
        self._sites: dict[object, int] = {}
        # An expression's own value is noted inside its switch, before any conversion.
        self.own_values: dict[Node, NotedValue] = {}
        # The value that its context uses, such as only its truth, is noted outside the switch.
        self.used_values: dict[Node, set[NotedValue]] = defaultdict(set)
        self._statements: dict[Node, dict[int, Sequence[Node]]] = defaultdict(dict)
        self._next_nodes: dict[Node | None, dict[int, FlowNode | None]] = defaultdict(dict)

    def site(self, *parts: object) -> int:
        """The number of the site that has these parts. A macro, a header or DER gives several."""
        return self._sites.setdefault(parts, 8 * (len(self._sites) + 1))

    def after_statements(self, code: Sites, statements: Sequence[Node]) -> int:
        """A site that ends when a run leaves these statements, which count as one."""
        site = self.site(*statements)
        for together in code.by_root(statements).values():
            self._statements[together[0]][site] = together
        return site

    def after_paths(self, paths: Sequence[tuple[FlowNode, ...]]) -> int:
        """A site that ends when a run leaves one of these paths through the graph."""
        site = self.site(*dict.fromkeys(paths))
        for path in paths:
            for node, following in zip(path, [*path[1:], None], strict=True):
                self._next_nodes[node.syntax][site] = following
        return site

    def replace(self, writer: UnitWriter, node: Node) -> str | None:
        noted = self.own_values.get(node)
        if not noted or _is_borrowed(writer, node, noted):
            return None
        assert isinstance(node, Expression)
        return self._own_value(node, writer.unprobed(node), noted)

    def expression(self, writer: UnitWriter, node: Expression, text: str) -> str:
        for noted in sorted(self.used_values.get(node, ()), key=lambda noted: noted.site):
            if not _is_borrowed(writer, node, noted):
                text = self._used_value(text, noted)
        steps = self._path_steps(node)
        return f"({', '.join(steps)}, {text})" if steps else text

    def statement(self, writer: UnitWriter, node: Statement, text: str) -> str:
        if not writer.is_in_alternative:
            for site, statements in self._statements.get(node, {}).items():
                parts = (part for statement in statements for part in statement.walk())
                bounds = self._numbering.bounds(map(self._numbering.nodes.get, parts))
                text = _at(site, f"testlab_begin_statement(&testlab_frame, {bounds})") + f"; {text}"
        return "".join(f"{step}; " for step in self._path_steps(node)) + text

    def _path_steps(self, node: Node) -> list[str]:
        """Calls that tell the runtime at which next node a site's path goes on."""
        return [
            _at(site, f"testlab_within(&testlab_frame, {self._numbering.bounds([following])})")
            for site, following in self._next_nodes.get(node, {}).items()
        ]

    def _own_value(self, node: Expression, text: str, noted: NotedValue) -> str:
        """A number counts by its value, whatever its type, so `2` and `2.0` agree."""
        site, code, old = noted
        if code.is_discarded(old) or old.type == types.VOID:
            return _without_value(site, text)
        type, is_tested = types.promoted(node.type).unqualified(), code.is_tested(old)
        if is_tested and not type.is_arithmetic:
            type, text = types.INT, f"!!({text})"
        if is_tested or old.type.is_arithmetic:
            if isinstance(type, types.Real):
                return f"(({type})testlab_real(&testlab_frame, {site}, ({text})))"
            if isinstance(type, types.Integer) and type.bits <= 64:
                arguments = f"&testlab_frame, {site}, {type.signed:d}, ({text})"
                return f"(({type})testlab_integer({arguments}))"
        return self._with_value(noted, f"({text})")

    def _used_value(self, text: str, noted: NotedValue) -> str:
        site, code, old = noted
        convert = conversion(code, old)
        if convert == "(void)" or old.type == types.VOID:
            return _without_value(site, text)
        if not convert:
            return self._with_value(noted, f"({text})")
        type = types.INT if convert == "!!" else code.target_type(old) or types.promoted(old.type)
        return self._with_value(noted, f"{convert}({text})", type)

    def _with_value(self, noted: NotedValue, text: str, type: types.Type | None = None) -> str:
        """Note a value of this type, or else of the type that the original's expression has."""
        site, _, old = noted
        if type:
            spelt = str(type.unqualified())
        else:
            type, spelt = types.decayed(old.type), f"__typeof__((0, {Printer().expression(old)}))"
        variable = TracedVariable(old.origin.extent.text, type, VALUE)
        described = describe("testlab_value", type, self._numbering.of_variable(old, variable))
        begin = _at(site, "testlab_begin()")
        end = _at(site, "testlab_end(&testlab_frame, &testlab_variable)")
        return f"({{ {begin}; {spelt} testlab_value = {text}; {described} {end}; testlab_value; }})"


def _without_value(site: int, text: str) -> str:
    begin, end = _at(site, "testlab_begin()"), _at(site, "testlab_end(&testlab_frame, 0)")
    return f"({{ {begin}; {text}; {end}; }})"


def _at(site: int, call: str) -> str:
    return f"TESTLAB_IS_SITE({site}) ? {call} : (void)0"


def _is_borrowed(writer: UnitWriter, node: Node, noted: NotedValue) -> bool:
    """Whether this is the original's expression inside the code of some other site's mutant."""
    return node is noted.old and writer.is_in_alternative


class NotedMetamutant:
    """A traced metamutant with notes. A subclass chooses the sites, and then calls `build`."""

    runner: Runner

    def __init__(self, program: Program, mutants: Iterable[Mutant]) -> None:
        self.program = program
        self.mutants = [_with_own_trees(mutant) for mutant in mutants]
        self.switches = Switches(self.mutants)
        self.numbering = Numbering(program.tested_graphs, first=len(self.switches.flags))
        self.notes = Notes(self.numbering)

    def build(self, *more: Probe, main_gives_zero: bool = False) -> None:
        tracer = Tracer(self.numbering, main_gives_zero=main_gives_zero)
        probes = [Metamutant(self.switches), *more, self.notes, Reach(self.switches), tracer]
        self.runner = Runner(self.program, probes)

    def trace(self, test: Batch, mutant: Mutant, site: int) -> tuple[Recording, Recording]:
        """The original's run of one test and the mutant's, both to their end, with their notes."""
        numbers = 0, self.switches.numbers[mutant.id]
        jobs = [Job(test.every_test, number, site) for number in numbers]
        original, mutated = self.runner.trace(test, jobs)
        return Recording(original, self.numbering), Recording(mutated, self.numbering)

    def judge(
        self,
        label: str,
        compare: Callable[[list[Job]], list[bytes]],
        rows: Rows,
        sites: Mapping[str, int],
    ) -> Rows:
        """Fill the cells that are due. At each site the original runs first, for its notes."""

        def by_site(ids: Iterable[str]) -> dict[int, list[str]]:
            groups = defaultdict(list)
            for id in ids:
                groups[sites[id]].append(id)
            return groups

        def work(ids: list[str]) -> list[bytes]:
            jobs = []
            for site, group in by_site(ids).items():
                jobs.append(Job(any_of(rows[id] for id in group), 0, site))
                jobs += [Job(rows[id], self.switches.numbers[id], site) for id in group]
            return [row for job, row in zip(jobs, compare(jobs), strict=True) if job.mutant]

        groups = list(by_site(id for id, row in rows.items() if has_due(row)).values())
        shares: list[list[str]] = [[] for _ in range(min(len(groups), 8 * cores()))]
        for index, group in enumerate(groups):
            shares[index % len(shares)] += group
        return rows | in_parallel(label, work, shares)


def state_flag(mutant: Mutant) -> int:
    """A change without side effects is judged by its value, and any other by the state too."""
    has_state = any(map(_changes_state, [*mutant.trees, *mutant.trees.values()]))
    return HAS_STATE if has_state else 0


def _changes_state(node: Node) -> bool:
    if isinstance(node, tree.Unary) and node.operator == "-":
        return _changes_state(node.operand)
    if isinstance(node, tree.Call) and is_helper_call(node):
        return any(map(has_effects, node.arguments))
    return isinstance(node, Statement) or has_effects(node)


def _with_own_trees(mutant: Mutant) -> Mutant:
    """Replacements share nodes with each other and with the original. Copies tell them apart."""
    return replace(mutant, trees={old: _copied(new) for old, new in mutant.trees.items()})


def _copied(node: Node) -> Node:
    """An operand may come from a node of the graph, and must not bring that node's mark along."""
    operands = [child for child in node.children() if isinstance(child, Expression)]
    if not (operands and isinstance(node, Expression)):
        return copy.copy(node)
    copied: Node = with_parts(node, {operand: _copied(operand) for operand in operands})
    return copied
