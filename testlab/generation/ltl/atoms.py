"""The program as a Kripke structure: what each atom of a formula means at each node.

Nothing here depends on a run. `states.py` follows one.
"""

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from testlab.c import library
from testlab.c.naming import symbols_in
from testlab.c.source import File, Span
from testlab.c.tree import RESULT, Expression, Symbol
from testlab.flow.breakpoints import Breakpoint, breakpoints
from testlab.flow.defuse import accesses
from testlab.flow.graph import FlowNode
from testlab.flow.lifetimes import addressed
from testlab.flow.paths import reachable
from testlab.generation.ltl.block_ends import BlockEnds
from testlab.generation.ltl.formulas import ATOMS, Formula
from testlab.programs import conditions
from testlab.programs.arguments import check_program
from testlab.programs.graphs import graph
from testlab.programs.program import Program
from testlab.running.native.probes.tracer import PathMark
from testlab.support.errors import LabError, unknown

if TYPE_CHECKING:
    import networkx as nx


class LastReading(NamedTuple):
    """A condition as it reads inside a block that a run has just left."""

    atom: Formula
    source: FlowNode  # the block's last node, which may have changed the condition's value
    expression: Expression


class Atoms:
    """A formula's atoms, with their names checked. An atom holds in a state in one of three ways.

    - `holds_at` says that it holds whenever a run is at the node.
    - It is in `outcomes`, and the run has just taken that outcome.
    - It is in `conditions`, its `expression` there is true, and that one's `locals_of` are set.

    A local is set after a node that `sets` it, until after a node at which it is not `in_scope`.
    If a run comes from the source of one of a node's `last_readings`, that is the expression.
    """

    def __init__(self, program: Program, formula: Formula) -> None:
        self.program, self.formula = program, formula
        graphs = program.graphs
        self._graph = graphs[program.entry]
        self._breakpoints = breakpoints(graphs, program.entry)
        self._accesses = {n: found for g in graphs.values() for n, found in accesses(g).items()}
        self._functions = {node: name for name, flow in graphs.items() for node in flow.nodes}
        self._sets: dict[FlowNode, frozenset[Symbol]] = {}
        returned = program.interface.observed.get("return")
        self.result = Symbol("result", returned, "variable", start=RESULT) if returned else None

        self.atoms = tuple(dict.fromkeys(part for part in formula.walk() if part.operator in ATOMS))
        for atom in self.atoms:
            self._check_name(atom)
        points = {a: self._breakpoints.get(a.text) for a in self.atoms if a.operator == "name"}
        self.outcomes: dict[Formula, Breakpoint] = {
            atom: point for atom, point in points.items() if point and point.label
        }
        self.conditions = tuple(atom for atom in self.atoms if atom.operator == "condition")
        self._ends = {name: BlockEnds(flow) for name, flow in graphs.items() if self.conditions}
        self._last_readings: dict[tuple[FlowNode, bool], list[LastReading]] = defaultdict(list)
        self._expressions = {atom: self._read(atom) for atom in self.conditions}
        last = [reading for found in self._last_readings.values() for reading in found]
        self.last_nodes = tuple(dict.fromkeys(reading.source for reading in last))
        expressions = [e for found in self._expressions.values() for e in found.values() if e]
        self.expressions = tuple(dict.fromkeys([*expressions, *(r.expression for r in last)]))
        parameters = {p for flow in graphs.values() for p in flow.function.parameters}
        self._locals = {
            expression: frozenset(s for s in symbols_in(expression) if s.is_automatic) - parameters
            for expression in self.expressions
        }
        self.locals = tuple(
            sorted({s for found in self._locals.values() for s in found}, key=lambda s: s.start)
        )

    def holds_at(self, atom: Formula, node: FlowNode, depth: int) -> bool:
        match atom.operator, atom.text:
            case "name", "entry":
                return depth == 0 and node is self._graph.entry
            case "name", "exit":
                return depth == 0 and node is self._graph.exit
            case "name", name:
                return self._breakpoints[name].node is node and atom not in self.outcomes
            case "def", name:
                return any(symbol.name == name for symbol in self._accesses[node].defines)
            case "use", name:
                return any(symbol.name == name for symbol in self._accesses[node].uses)
        return False

    def expression(self, atom: Formula, node: FlowNode, depth: int) -> Expression | None:
        """A condition as it reads at a node. None if one of its variables is out of scope."""
        return self._expressions[atom][node, depth == 0 and node is self._graph.exit]

    def last_readings(self, node: FlowNode, depth: int) -> list[LastReading]:
        return self._last_readings.get((node, depth == 0 and node is self._graph.exit), [])

    def watch(self, mark: PathMark, depth: int) -> list[Expression | None]:
        """What `Event.watched` is to tell at a node: `conditions`, then `last_readings`."""
        here = [self.expression(atom, mark.node, depth) for atom in self.conditions]
        return here + [reading.expression for reading in self.last_readings(mark.node, depth)]

    def unseen_value(self) -> str:
        """Why no state may show some value of a variable in a condition, if that is so."""
        named = {symbol for expression in self.expressions for symbol in symbols_in(expression)}
        for name, ends in self._ends.items():
            for node, symbol in ends.changed_before(self._stopping(name)):
                if symbol in named:
                    return (
                        f"a run may stop inside line {node.line}, after it changes {symbol.name}. "
                        "Split the statement"
                    )
            for node, symbol in ends.renewed():
                if any(
                    symbol in symbols_in(e) and ends.may_change(node, e) for e in self.expressions
                ):
                    return (
                        f"no state shows the value that line {node.line} leaves in {symbol.name}. "
                        "Give it an initialiser"
                    )
        for place, readings in self._last_readings.items():
            for atom, source, expression in readings:
                usual, ends = self._expressions[atom][place], self._ends[self._functions[source]]
                hidden = {s.name: s for s in symbols_in(usual)} if usual else {}
                for inner in ends.ended(source, place[0]) & set(symbols_in(expression)):
                    if inner.name in hidden and ends.may_hide(inner, hidden[inner.name]):
                        return f"one variable called {inner.name} hides another. Rename one"
        return ""

    def _stopping(self, function: str) -> set[str]:
        """The functions that may end a run with no later state of this one."""
        units = self.program.units
        stops = set(library.NEVER_RETURN)
        if function == self.program.entry:  # `exit()` leads to its exit
            stops = {name for name in stops if "exit" not in name.lower()}
        calls = [(s.name, f.name) for unit in units for f in unit.functions for s in symbols_in(f)]
        return reachable(calls, stops)

    def locals_of(self, expression: Expression) -> frozenset[Symbol]:
        """Those of its variables that may be unset. `locals` has those of all the conditions."""
        return self._locals[expression]

    def sets(self, node: FlowNode) -> frozenset[Symbol]:
        """Those of `locals` that a node defines in any way, or whose address it takes."""
        if node not in self._sets:
            touched = {*self._accesses[node].defines, *addressed(node.syntax)}
            self._sets[node] = frozenset(touched.intersection(self.locals))
        return self._sets[node]

    def in_scope(self, local: Symbol, node: FlowNode) -> bool:
        """Whether a local of the node's own function exists there, even if another hides it."""
        function = self.program.graphs[self._functions[node]].function
        return local.start <= conditions.position(function, node) <= local.end

    def _check_name(self, atom: Formula) -> None:
        touched = (s for found in self._accesses.values() for s in (*found.defines, *found.uses))
        variables = dict.fromkeys(symbol.name for symbol in touched)
        names = ["entry", "exit", *self._breakpoints]
        if atom.operator in ("def", "use") and atom.text not in variables:
            raise LabError(_where(atom).point(unknown("variable", atom.text, variables)))
        if atom.operator == "name" and atom.text not in names:
            problem = unknown("atom", atom.text, names)
            if atom.text in variables or atom.text == "result":
                problem = f"a C condition goes in braces, as in {{{atom.text} != 0}}"
            raise LabError(_where(atom).point(problem))

    def _read(self, atom: Formula) -> dict[tuple[FlowNode, bool], Expression | None]:
        """By node, and by whether that is the exit of the outermost call."""
        places = [(node, False) for node in self._functions] + [(self._graph.exit, True)]
        steps = [(*step, False) for ends in self._ends.values() for step in ends.steps()]
        steps += [(node, target, True) for node, target, _ in steps if target is self._graph.exit]
        scopes = [self._scope(node, is_last) for node, is_last in places]
        scopes += [self._scope(node, is_last, is_after=True) for node, _, is_last in steps]
        found = conditions.read(_where(atom), scopes)
        for (node, target, is_last), expression in zip(steps, found[len(places) :], strict=True):
            ends = self._ends[self._functions[node]]
            has_ended = expression and ends.ended(node, target) & set(symbols_in(expression))
            if expression and has_ended and ends.may_change(node, expression):
                self._last_readings[target, is_last].append(LastReading(atom, node, expression))
        return dict(zip(places, found, strict=False))

    def _scope(self, node: FlowNode, is_last: bool, *, is_after: bool = False) -> conditions.Scope:
        result = self.result if is_last else None
        return conditions.Scope(
            self.program, self._functions[node], node, result, is_after=is_after
        )


def _where(atom: Formula) -> Span:
    return atom.where or Span(File("formula", atom.text), 0, len(atom.text))


def kripke(program: Program, function: str | None = None) -> "nx.MultiDiGraph[int]":
    """The Kripke structure of a function, by default the entry, as a networkx graph.

    It is the control-flow graph, with a loop from the exit to itself. Each node has the `atoms`
    that hold there, and the names that it `defines` and `uses`. A breakpoint that stands for an
    outcome is among the `atoms` of that edge.

    >>> import testlab as tl
    >>> kripke(tl.from_source("int twice(int n) { return 2 * n; }")).nodes[0]["atoms"]
    ('entry', 'def(n)')
    """
    check_program("kripke", program)
    structure = graph(program, function).to_networkx()
    name = function or program.entry
    flow = program.graphs[name]
    points: dict[tuple[FlowNode, str], tuple[str, ...]] = {}
    if name == program.entry:
        points = {(flow.entry, ""): ("entry",), (flow.exit, ""): ("exit",)}
    for point in breakpoints(program.graphs, program.entry).values():
        place = point.node, point.label
        points[place] = (*points.get(place, ()), point.name)
    for node, found in accesses(flow).items():
        defines = tuple(dict.fromkeys(symbol.name for symbol in found.defines))
        uses = tuple(dict.fromkeys(symbol.name for symbol in found.uses))
        labels = [f"def({name})" for name in defines] + [f"use({name})" for name in uses]
        atoms = (*points.get((node, ""), ()), *labels)
        structure.nodes[node.number].update(atoms=atoms, defines=defines, uses=uses)
    structure.add_edge(flow.exit.number, flow.exit.number, label="")
    for source, _, data in structure.edges(data=True):
        data["atoms"] = points.get((flow.nodes[source], data["label"]), ()) if data["label"] else ()
    structure.graph["initial"] = flow.entry.number
    return structure
