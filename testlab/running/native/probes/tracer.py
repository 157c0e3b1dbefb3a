"""Add probes that mark each node and outcome of the control-flow graph, and watch variables."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from testlab.c import tree, types
from testlab.c.tree import Expression, Node, Statement, Symbol
from testlab.c.types import Type
from testlab.flow.decisions import conditions
from testlab.flow.graph import FlowGraph, FlowNode
from testlab.running.native.instrumenter.instrumenter import Instrumenter
from testlab.running.native.probes import watch


class PathMark(NamedTuple):
    """A node that a run visits or, with a label, an outcome that it takes there.

    With a condition too, the label is the value of that condition, which is part of the node.
    """

    function: str
    node: FlowNode
    label: str = ""
    condition: Expression | None = None


class Variable(NamedTuple):
    name: str
    type: Type
    function: str = ""  # empty for a global


class Probes:
    """The numbers by which the runtime names marks and variables."""

    def __init__(
        self, graphs: dict[str, FlowGraph], first: int = 0, *, with_conditions: bool = False
    ) -> None:
        self.graphs = {graph.function: graph for graph in graphs.values()}
        self.marks: dict[int, PathMark] = {}
        self.numbers: dict[tuple[FlowNode | Expression, str], int] = {}
        self.nodes = {n.syntax: n for graph in graphs.values() for n in graph.nodes if n.syntax}
        self.variables: list[Variable] = []
        self._slots: dict[object, int] = {}
        for name, graph in graphs.items():
            marks = [PathMark(name, node) for node in graph.nodes]
            marks += [PathMark(name, source, label) for source, _, label in graph.edges if label]
            for leaf, node in conditions(graph).items() if with_conditions else ():
                marks += [PathMark(name, node, value, leaf) for value in ("true", "false")]
            for number, mark in enumerate(marks, first + len(self.marks)):
                self.marks[number] = mark
                self.numbers[mark.condition or mark.node, mark.label] = number
        # One more flag follows the marks. It is set if a read fails and the program does not look.
        self.failed_read = first + len(self.marks)
        statements = (each for each in self.nodes if isinstance(each, tree.Evaluate))
        self.unchecked = {each.expression for each in statements if with_conditions}

    def number(self, key: object, variable: Variable) -> int:
        if key not in self._slots:
            self._slots[key] = len(self.variables)
            self.variables.append(variable)
        return self._slots[key]


class Tracer(Instrumenter):
    def using(self, probes: Probes) -> Self:
        self.probes = probes
        self._slots: dict[Symbol, int] = {}  # of the current function's variables, in its frame
        self._open: set[Node] = set()  # a mutant's code may hold the decision that it replaces
        self._switches: list[Node] = []
        return self

    def set_up(self) -> str:
        changeable = (each for each in self.homes.globals if not types.innermost(each.type).const)
        watched = (each for each in changeable if getattr(each.type, "sized", True))
        return super().set_up() + "".join(self._watch(each, "0", (-1, -1)) for each in watched)

    def block(self, node: tree.Block) -> str:
        if not self.function or node is not self.function.body:
            return super().block(node)
        declared = (each.symbol for each in node.walk() if isinstance(each, tree.Declarator))
        own = (s for s in declared if s.kind == "variable" and s.storage != "extern")
        self._slots = {each: n for n, each in enumerate([*self.function.parameters, *own], 1)}
        count = len(self._slots) + 1  # the first is for the result
        return (
            f"{{ {self._result_type()}"
            f" struct testlab_variable testlab_variables[{count}] = {{{{0}}}};"
            f" struct testlab_frame testlab_frame = {{testlab_variables, {count}}};"
            f"{''.join(map(self._declare, self.function.parameters))}"
            f" {self._at_node('enter', self._graph.entry)};"
            f"{super().block(node)[1:-1]}{self.falling_off()} }}"
        )

    def falling_off(self) -> str:
        return f"{self._at_node('leave', self._graph.exit)};"

    def bounds(self, nodes: Iterable[FlowNode | None]) -> str:
        """The first and the last of these nodes, as two arguments for the runtime."""
        numbers = [self.probes.numbers[node, ""] for node in nodes if node]
        return f"{min(numbers, default=0)}, {max(numbers, default=-1)}"

    @property
    def _graph(self) -> FlowGraph:
        assert self.function
        return self.probes.graphs[self.function]

    def _at_node(self, verb: str, node: FlowNode) -> str:
        return f"testlab_{verb}(&testlab_frame, {self.probes.numbers[node, '']})"

    def statement(self, node: Statement) -> str:
        if isinstance(node, tree.Switch):
            self._switches.append(node.selector)
        text = super().statement(node)
        match node:
            case tree.Switch():
                text += self._chosen(self._switches.pop(), "default")
            case tree.Declaration():
                text += "".join(self._declare(each.symbol) for each in node.declarators)
            case tree.Label() | tree.Case():  # a jump to here may have skipped a declaration
                find, position = self.unit.scopes.find_at, node.origin.first
                visible = (each for each in self._slots if find(each.name, position) is each)
                text += "".join(map(self._declare, visible))
                if isinstance(node, tree.Case):
                    text += self._chosen(self._switches[-1], node.text)
        visited = self.probes.nodes.get(node)
        return f"{self._at_node('visit', visited)}; {text}" if visited else text

    def _chosen(self, selector: Node, label: str) -> str:
        """Of the labels that a switch passes, only the first is its outcome."""
        if not (decision := self.probes.nodes.get(selector)):
            return ""
        outcome = self._outcome(decision, label, 0)
        return f" if (testlab_frame.is_choosing) testlab_frame.is_choosing = {outcome};"

    def _outcome(self, decision: FlowNode | Expression, label: str, value: int) -> str:
        number = self.probes.numbers.get((decision, label))
        return str(value) if number is None else f"testlab_outcome({number}, {value})"

    def _truth(self, decision: FlowNode | Expression, text: str) -> str:
        true, false = self._outcome(decision, "true", 1), self._outcome(decision, "false", 0)
        return f"(({text}) ? {true} : {false})"

    def _failure(self, call: Expression) -> str:
        """How to tell from its result that a call has left a variable unread."""
        match call:
            case tree.Call(callee=tree.Name() as callee) if self.is_library(callee):
                count = len(call.arguments)
                tests = {"scanf": f"< {count - 1}", "fscanf": f"< {count - 2}", "fgets": "== 0"}
                return tests.get(callee.symbol.name, "")
        return ""

    def _plain(self, node: Expression) -> str:
        return super().expression(node)

    def _marked(self, node: Expression) -> str:
        text = self._plain(node)
        if node in self.probes.unchecked and (failure := self._failure(node)):
            return f"(({text}) {failure} && (testlab_reached[{self.probes.failed_read}] = 1))"
        return self._truth(node, text) if (node, "true") in self.probes.numbers else text

    def expression(self, node: Expression) -> str:
        if not (visited := self.probes.nodes.get(node)) or node in self._open:
            return self._marked(node)
        self._open.add(node)
        text = self._marked(node)
        self._open.remove(node)
        if node in self._switches:
            text = f"testlab_frame.is_choosing = 1, ({text})"
        elif visited.kind == "decision":
            text = self._truth(visited, text)
        return f"({self._at_node('visit', visited)}, {text})"

    def returning(self, node: tree.Return) -> str:
        assert self.function
        type, leave = self.function.result.unqualified(), self._at_node("leave", self._graph.exit)
        if not node.value:
            return f"{{ {leave}; {super().returning(node)} }}"
        value = f"({self.expression(node.value)})"
        if type == types.VOID:
            return f"{{ {value}; {leave}; return; }}"
        keep = f"{'testlab_returned' if self._result_type() else '__auto_type'} testlab_result"
        result = Symbol("testlab_result", type, "variable")
        exit = self.probes.numbers[self._graph.exit, ""]
        number = self.probes.number(self.function, Variable("return", type, self.function.name))
        watched = self._watch(result, "testlab_variables", (exit, exit), number)
        return f"{{ {keep} = {value};{watched} {leave}; return testlab_result; }}"

    def _result_type(self) -> str:
        """A name for the function's result, unless a parameter hides the function's own name."""
        assert self.function
        name, parameters = self.function.name, [each.name for each in self.function.parameters]
        call = f"{name}({', '.join(parameters)})"
        return "" if name in parameters else f"typedef __typeof__({call}) testlab_returned;"

    def _declare(self, symbol: Symbol) -> str:
        if symbol not in self._slots:
            return ""
        assert self.function
        graph, is_parameter = self._graph, symbol in self.function.parameters
        inside = [graph.entry] * is_parameter + [
            node
            for node in graph.nodes
            if node.syntax and symbol.start <= node.syntax.origin.first <= symbol.end
        ]
        if is_parameter or symbol.end >= self.function.body.origin.last:
            inside.append(graph.exit)
        if not inside:
            return ""
        slot = f"testlab_variables + {self._slots[symbol]}" if symbol.storage != "static" else "0"
        numbers = self.probes.numbers
        return self._watch(symbol, slot, (numbers[inside[0], ""], numbers[inside[-1], ""]))

    def _watch(
        self, symbol: Symbol, slot: str, scope: tuple[int, int], number: int | None = None
    ) -> str:
        if number is None:
            owner = self.function.name if self.function and scope[0] >= 0 else ""
            number = self.probes.number(symbol, Variable(symbol.name, symbol.type, owner))
        described = describe(self.variable(symbol), symbol.type, number, scope)
        return f" {{ {described} testlab_watch({slot}, testlab_variable); }}"


def describe(name: str, type: Type, number: int, scope: tuple[int, int] = (-1, -1)) -> str:
    """Declarations that describe an object to the runtime as `testlab_variable`."""
    return (
        f"{watch.shapes(name, type)} struct testlab_variable testlab_variable = "
        f"{{&{name}, sizeof {name}, testlab_shapes, {number}, {scope[0]}, {scope[1]}}};"
    )
