"""A formula's atoms as variables of the model, which each step sets and the never claim reads."""

from collections.abc import Sequence

from testlab.c import tree, types
from testlab.c.naming import symbols_in
from testlab.c.tree import Expression, Symbol
from testlab.flow.graph import FlowGraph, FlowNode
from testlab.flow.lifetimes import changeable
from testlab.generation.ltl.atoms import Atoms
from testlab.generation.ltl.formulas import Formula
from testlab.generation.spin import arithmetic as pml
from testlab.generation.spin import calls, expressions
from testlab.generation.spin.arithmetic import PromelaExpression
from testlab.generation.spin.builder import Builder, Jumps
from testlab.generation.spin.calls import result_of
from testlab.generation.spin.inputs import Inputs
from testlab.generation.spin.memory import Memory, identity
from testlab.generation.spin.order import Order
from testlab.generation.spin.scopes import may_be_unset, may_miss_return
from testlab.generation.spin.statements import Check, Statement, StatementWriter, flatten
from testlab.programs.program import Program


class AtomFlags:
    """`names` has the variable of each atom."""

    def __init__(self, program: Program, formula: Formula, chosen: Sequence[Symbol]) -> None:
        self.atoms = Atoms(program, formula)
        self._entry = program.entry_graph
        self.has_status = program.entry == "main"  # so `exit(3)` gives its result 3
        names = (name for unit in program.units for name in unit.names)
        self.memory = Memory(names, _doubts(program, chosen))
        self.inputs = Inputs(program, self.memory, chosen)
        self.order = Order(program.graphs.values(), self._is_seen)
        self.names = {
            atom: self.memory.name(f"is_{_short(atom, number)}")
            for number, atom in enumerate(self.atoms.atoms, 1)
        }
        result = self.atoms.result
        if result and any(map(self._reads_result, self.atoms.expressions)):
            self.memory.aliases[result] = result_of(self._entry, self.memory)

    def _reads_result(self, expression: Expression) -> bool:
        return any(symbol is self.atoms.result for symbol in symbols_in(expression))

    def _is_seen(self, graph: FlowGraph) -> bool:
        """Whether an atom may be true during a call of the function."""
        marked = [*(point.node for point in self.atoms.outcomes.values()), *self.atoms.last_nodes]
        if any(node in graph.nodes for node in marked):
            return True
        return any(self._may_hold(atom, node) for atom in self.atoms.atoms for node in graph.nodes)

    def _may_hold(self, atom: Formula, node: FlowNode) -> bool:
        """At a node of a function that the entry has called."""
        if atom.operator == "condition":
            return self.atoms.expression(atom, node, 1) is not None
        return self.atoms.holds_at(atom, node, 1)

    def _flag(self, key: object, name: str) -> PromelaExpression:
        return self.memory.place(("flag", key), name, types.BOOL).code

    def _is_set(self, local: Symbol) -> PromelaExpression:
        return self._flag(local, f"{local.name}_is_set")

    def builder(self, owner: object = "condition", jumps: Jumps | None = None) -> Builder:
        """For a condition or, given `jumps`, for a step of the function `owner`."""
        memory, order, inputs = self.memory, self.order, self.inputs
        return Builder(memory, order, inputs, owner, jumps, calls.call, calls.discard)

    def assign(self, name: str, condition: Expression, *needs: PromelaExpression) -> list[str]:
        """Set a variable to whether a condition holds. One that crashes does not."""
        builder = self.builder()
        value = pml.truth(expressions.value(builder, condition))
        if any(isinstance(statement, str) for statement in flatten(builder.statements)):
            for need in needs:  # so that it does not read what is unset
                builder.statements.insert(0, Check(pml.prefix("!", need)))
        else:
            for need in needs:
                value = pml.infix(need, "&&", value)
        return StatementWriter().lines(
            [*builder.statements, f"{name} = {value}"], f"{name} = false"
        )

    def lines(self, graph: FlowGraph, node: FlowNode, depth: int) -> list[str]:
        """Note which atoms hold before a node runs."""
        plain = ["running = true;"] if node is self._entry.entry else []
        lines = []
        for atom, name in self.names.items():
            point = self.atoms.outcomes.get(atom)
            if point and (point.node, node, point.label) in graph.edges:
                taken = self._flag(atom, f"took_{atom.text}")
                plain.append(f"{name} = {taken}; {taken} = false;")
                continue
            own = self._condition(atom, graph, node, depth) if atom.operator == "condition" else []
            if own:
                lines += own
            else:
                plain.append(f"{name} = {str(self.atoms.holds_at(atom, node, depth)).lower()};")
        return [" ".join(plain), *lines] if plain else lines

    def _condition(self, atom: Formula, graph: FlowGraph, node: FlowNode, depth: int) -> list[str]:
        """Lines that set a condition's variable, or none if it is always false at the node."""
        name, usual = self.names[atom], self.atoms.expression(atom, node, depth)
        lines = self.assign(name, usual, *self._needs(usual)) if usual else []
        readings = [
            reading for reading in self.atoms.last_readings(node, depth) if reading.atom == atom
        ]
        if not readings:
            return lines
        options = {}
        for _, source, last in readings:
            came_from = f"{self._previous(graph)} == {source.number}"
            options[came_from] = self.assign(name, last, *self._needs(last))
        options["else"] = lines or [f"{name} = false;"]
        choice = ["if"]
        for guard, body in options.items():
            choice += [f":: {guard} ->", *(f"   {line}" for line in body)]
        return [*choice, "fi;"]

    def _previous(self, graph: FlowGraph) -> PromelaExpression:
        """The number of the function's node that ran last."""
        name = f"{graph.function.name}_previous"
        return self.memory.place(("previous", graph), name, types.INT).code

    def _needs(self, expression: Expression) -> list[PromelaExpression]:
        unset = self.atoms.locals_of(expression)
        needs = [self._is_set(local) for local in self.atoms.locals if local in unset]
        if not self.has_status and self._reads_result(expression):
            needs.append(pml.prefix("!", self._flag("exited", "called_exit")))
        return needs

    def without_result(self) -> list[Statement]:
        """For a call of `exit`, when the entry is not `main`."""
        called_exit = self._flag("exited", "called_exit")
        return [f"{called_exit} = true"] if self.memory.aliases else []

    def _locals(self, graph: FlowGraph) -> list[Symbol]:
        declared = {n.symbol for n in graph.function.walk() if isinstance(n, tree.Declarator)}
        return [local for local in self.atoms.locals if local in declared]

    def before(self, graph: FlowGraph, node: FlowNode) -> list[Statement]:
        """Note the node, the locals that it sets, and those that have gone out of scope."""
        atoms, noted = self.atoms, list[Statement]()
        if any(last in graph.nodes for last in atoms.last_nodes):
            noted.append(f"{self._previous(graph)} = {node.number}")
        sources = [edge.source for edge in graph.edges if edge.target is node]
        for local in self._locals(graph):
            was_there = any(atoms.in_scope(local, n) or local in atoms.sets(n) for n in sources)
            is_called = node is graph.entry and graph is not self._entry
            if local in atoms.sets(node):
                noted.append(f"{self._is_set(local)} = true")
            elif is_called or (was_there and not atoms.in_scope(local, node)):
                noted.append(f"{self._is_set(local)} = false")
        return noted

    def after(self, node: FlowNode, label: str) -> list[str]:
        """Note the outcome that is taken."""
        return [
            f"{self._flag(atom, f'took_{atom.text}')} = true"
            for atom, point in self.atoms.outcomes.items()
            if (point.node, point.label) == (node, label)
        ]


def open_variables(program: Program) -> dict[object, Symbol]:
    """The globals and statics that may hold anything when the entry is called."""
    symbols = [] if program.interface.is_main else changeable(program.units)
    return {identity(symbol): symbol for symbol in symbols}


def _doubts(program: Program, chosen: Sequence[Symbol]) -> dict[object, str]:
    """What to say when a run reads a value that it has not set, by its key in `Memory`."""
    doubts: dict[object, str] = {}
    for key, symbol in open_variables(program).items():
        doubts[key] = f"A run reads {symbol.name}, which a caller or an earlier call may have set."
        if any(symbol is unit.scopes.globals.get(symbol.name) for unit in program.units):
            doubts[key] += " For a proof, bound it in the assumption."
    for symbol in chosen:
        del doubts[identity(symbol)]
    for name, graph in program.graphs.items():
        for symbol in may_be_unset(graph):
            doubts[symbol] = f"A run reads {symbol.name} before it is set."
        if may_miss_return(graph) and not name == program.entry == "main":
            doubts[graph] = f"A run uses the result of {name}, which has returned none."
    return doubts


def _short(atom: Formula, number: int) -> str:
    if atom.operator == "condition":
        return f"condition{number}"
    return atom.text if atom.operator == "name" else f"{atom.operator}_{atom.text}"
