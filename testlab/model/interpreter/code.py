"""A program, or a variant of one, laid out for the interpreter."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from testlab.c import libc, tree
from testlab.c.library import ABORTS, EXITS
from testlab.c.rewriting import changed
from testlab.c.tree import Expression, Node, Symbol
from testlab.flow.decisions import conditions
from testlab.flow.graph import Edge, FlowGraph, FlowNode, control_flow
from testlab.model.interpreter.lifetimes import ScopeChange, scope_changes
from testlab.programs.program import Program

_EFFECT_IN_SIZE = re.compile(r"\[[^]]*(\+\+|--|=|\b(?!sizeof)\w+ \()")
_POINTER = "any function, through a pointer"


class Routine:
    """One function. `shown` is its graph as users see it, which lacks bare declarations."""

    def __init__(
        self, definition: tree.FunctionDefinition, name: str = "", shown: FlowGraph | None = None
    ) -> None:
        self.definition, self.name, self.shown = definition, name, shown
        self.graph = control_flow(definition, declarations=True)
        self.parts = list(definition.body.walk())
        self.declarators = [part for part in self.parts if isinstance(part, tree.Declarator)]
        symbols = [*definition.parameters, *(declarator.symbol for declarator in self.declarators)]
        self.variables = [symbol for symbol in symbols if symbol.is_automatic]
        self.has_labels = any(isinstance(part, tree.Label) for part in self.parts)
        self.switches = {
            part.selector: part for part in self.parts if isinstance(part, tree.Switch)
        }

    @cached_property
    def visible(self) -> dict[FlowNode, FlowNode]:
        """For each node that users see, its twin in `shown`."""
        if not self.shown:
            return {}
        theirs = {(node.kind, node.syntax): node for node in self.shown.nodes}
        return {
            n: theirs[n.kind, n.syntax] for n in self.graph.nodes if (n.kind, n.syntax) in theirs
        }

    @cached_property
    def conditions(self) -> dict[Expression, FlowNode]:
        return conditions(self.shown) if self.shown else {}

    @cached_property
    def scope_changes(self) -> dict[Edge, ScopeChange]:
        return scope_changes(self.graph)

    @cached_property
    def callees(self) -> set[object]:
        return _callees(self.parts)

    def declared_from(self, head: FlowNode) -> list[Symbol]:
        """The variables that are set afresh before any use, whenever a run leaves this node."""
        if self.has_labels or self.switches:  # a jump may skip a declaration
            return []
        later = (n.syntax for n, place in self.order.items() if place >= self.order[head])
        return [d.symbol for s in later if isinstance(s, tree.Declaration) for d in s.declarators]

    @cached_property
    def order(self) -> dict[FlowNode, int]:
        """Source order, but with the step of a `for` after its body."""
        numbers: dict[Node | None, float] = {n.syntax: n.number for n in self.graph.nodes}
        for loop in reversed(self.parts):
            if isinstance(loop, tree.Loop) and loop.step in numbers and loop.step:
                last = max(numbers.get(part, -1) for part in loop.walk())
                # Half way from the loop's last node to the next, so that inner steps come first.
                numbers[loop.step] = (last + int(last) + 1) / 2
        nodes = sorted(self.graph.nodes, key=lambda n: numbers[n.syntax] if n.syntax else n.number)
        return {node: index for index, node in enumerate(nodes)}

    @cached_property
    def latches(self) -> dict[FlowNode, int]:
        """For the head of each loop, the last place in `order` from which a run goes back to it."""
        found: dict[FlowNode, int] = {}
        for source, target, _ in self.graph.edges:
            if self.order[target] <= self.order[source]:
                found[target] = max(found.get(target, 0), self.order[source])
        return found


class Variant(NamedTuple):
    """A changed version of a program, such as a mutant."""

    program: Program
    function: str  # where the change is; empty if it is outside any function
    trees: dict[Node, Node]  # nodes of `program` to replace; none if it has the change already


class ModelCode:
    """Functions, globals and statics go by their `key`."""

    def __init__(self, subject: Program | Variant) -> None:
        program, _, changes = subject if isinstance(subject, Variant) else (subject, "", {})
        self.is_original = subject is program
        self.interface, self.program = program.interface, program
        names = {graph.function: name for name, graph in program.graphs.items()}
        self.routines: dict[object, Routine] = {}
        self.lasting: dict[object, tree.Declarator] = {}  # the globals and statics
        self.labels: dict[object, str] = {}  # the names of their blocks
        for number, unit in enumerate(program.units):
            declarators = [changed(variable, changes) for variable in libc.unit_variables(unit)]
            for original in unit.functions:
                name = names[original]
                routine = _routine(original, name, program.graphs[name])
                if not changes.keys().isdisjoint(routine.parts):
                    routine = Routine(changed(original, changes), name)
                self.routines[original.symbol.key] = routine
                declarators += [d for d in routine.declarators if d.symbol.storage == "static"]
            for index, declarator in enumerate(declarators):
                symbol = declarator.symbol
                if symbol.kind == "variable" and (
                    declarator.value or symbol.key not in self.lasting
                ):
                    self.lasting[symbol.key] = declarator
                    self.labels[symbol.key] = f"{symbol.name} {number}.{index}"
        self.entry = self.routines[program.entry_graph.function.symbol.key]

    @cached_property
    def obstacle(self) -> str:
        """What may change the meaning of any line, and is not in the trees that the model runs."""
        found = [name for unit in self.program.units for name in unit.extensions]
        for routine in self.routines.values():
            if has_effect_in_header(routine.definition):
                found.append("a side effect in an array's length")
        return found[0] if found else ""

    @cached_property
    def may_lose_output(self) -> bool:
        """Whether a run can end without flushing its streams, as a function's caller may."""
        if not self.interface.is_main:
            return True
        abrupt = (ABORTS | EXITS) - {"exit"}
        return any(not abrupt.isdisjoint(unit.external) for unit in self.program.units)

    def named(self, names: Sequence[str]) -> list[object]:
        """The keys of the globals and statics that have these names."""
        return [key for key, variable in self.lasting.items() if variable.symbol.name in names]

    def routine(self, symbol: Symbol) -> Routine | None:
        return self.routines.get(symbol.key)

    def may_exit(self, node: Node) -> bool:
        return not self._exiting.isdisjoint(_callees(node.walk()))

    @cached_property
    def _exiting(self) -> set[object]:
        """The keys of the functions that may call `exit`."""
        found: set[object] = set(EXITS)
        while True:
            callers = {name for name, routine in self.routines.items() if routine.callees & found}
            if callers <= found:
                return found
            found |= {*callers, _POINTER}


def has_effect_in_header(function: tree.FunctionDefinition) -> bool:
    """As in `int v[n++]`, which the tree keeps as text."""
    return bool(_EFFECT_IN_SIZE.search(function.own_header))


def _callees(nodes: Iterable[Node]) -> set[object]:
    found = set()
    for node in nodes:
        match node:
            case tree.Call(callee=tree.Name(symbol=Symbol(kind="function") as symbol)):
                found.add(symbol.key)
            case tree.Call():
                found.add(_POINTER)
    return found


def _routine(definition: tree.FunctionDefinition, name: str, shown: FlowGraph) -> Routine:
    """Kept with the graph, so that a program's mutants share what they leave alone."""
    if "routine" not in vars(shown):
        vars(shown)["routine"] = Routine(definition, name, shown)
    return vars(shown)["routine"]  # type: ignore[no-any-return]
