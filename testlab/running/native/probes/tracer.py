"""A probe that marks each node and outcome of the control-flow graph, and watches variables."""

from collections.abc import Iterable
from typing import NamedTuple

from testlab.c import tree, types
from testlab.c.tree import Expression, FunctionDefinition, Node, Statement, Symbol
from testlab.c.types import Type
from testlab.flow.decisions import conditions
from testlab.flow.graph import FlowGraph, FlowNode
from testlab.running.native.instrumenter.declarations import visible_at
from testlab.running.native.instrumenter.writer import UnitWriter
from testlab.running.native.probes import watch
from testlab.running.native.probes.probe import Probe

_NO_SLOT = "0"  # a global or a static has no slot in a frame


class PathMark(NamedTuple):
    """A node that a run visits or, with a label, an outcome that it takes there.

    With a condition too, the label is the value of that condition, which is part of the node.
    """

    function: str
    node: FlowNode
    label: str = ""
    condition: Expression | None = None


class TracedVariable(NamedTuple):
    name: str
    type: Type
    function: str = ""  # empty for a global


class Numbering:
    """The numbers by which the runtime names marks and variables. Marks count from `first`."""

    def __init__(
        self, graphs: dict[str, FlowGraph], first: int = 0, *, with_conditions: bool = False
    ) -> None:
        self.graphs = {graph.function: graph for graph in graphs.values()}
        self.with_conditions = with_conditions
        self.marks: dict[int, PathMark] = {}
        self.numbers: dict[tuple[FlowNode | Expression, str], int] = {}
        self.nodes: dict[Node, FlowNode] = {}
        for name, graph in graphs.items():
            self.nodes.update({node.syntax: node for node in graph.nodes if node.syntax})
            marks = [PathMark(name, node) for node in graph.nodes]
            marks += [PathMark(name, source, label) for source, _, label in graph.edges if label]
            if with_conditions:
                for leaf, node in conditions(graph).items():
                    marks += [PathMark(name, node, value, leaf) for value in ("true", "false")]
            for number, mark in enumerate(marks, first + len(self.marks)):
                self.marks[number] = mark
                self.numbers[mark.condition or mark.node, mark.label] = number
        # One more flag follows the marks. It is set if a read fails and the program does not look.
        self.failed_read = first + len(self.marks)
        self.variables: list[TracedVariable] = []
        self.variable_numbers: dict[object, int] = {}  # as a rule, by symbol

    def of_node(self, node: FlowNode) -> int:
        return self.numbers[node, ""]

    def of_variable(self, key: object, variable: TracedVariable) -> int:
        if key not in self.variable_numbers:
            self.variable_numbers[key] = len(self.variables)
            self.variables.append(variable)
        return self.variable_numbers[key]

    def bounds(self, nodes: Iterable[FlowNode | None]) -> str:
        """The first and the last of these nodes, as two arguments for the runtime."""
        numbers = [self.of_node(node) for node in nodes if node]
        return f"{min(numbers, default=0)}, {max(numbers, default=-1)}"


class Tracer(Probe):
    """Marks each node and outcome that a run passes, and watches the variables there.

    `numbering` says which number stands for which node. Other probes can be listed beside this one:

    >>> import testlab as tl
    >>> from testlab.programs.trace import Recording, read_trace
    >>> from testlab.running.runner import Runner
    >>> program = tl.from_source("int twice(int n) { return 2 * n; }")
    >>> numbering, suite = Numbering(program.graphs), program.suite([4])
    >>> (record,) = Runner(program, [Probe(), Tracer(numbering)]).record_traces(suite)
    >>> read_trace(program, suite[0], Recording(record, numbering))[1].text
    'return 2 * n;'

    It declares `testlab_frame` in each numbered function, which the probes before it may use.
    """

    def __init__(
        self, numbering: Numbering, *, outcomes_only: bool = False, main_gives_zero: bool = False
    ) -> None:
        """With `outcomes_only` it marks calls and outcomes, but no other node and no variable.

        With `main_gives_zero`, to fall off the end of `main` looks just like `return 0`.
        """
        self._numbering, self.flags = numbering, numbering.failed_read + 1
        self._outcomes_only, self._main_gives_zero = outcomes_only, main_gives_zero
        self._slots: dict[Symbol, int] = {}  # of the current function's variables, in its frame
        self._selector_of: dict[Node, Expression] = {}  # for each `case`
        self._selectors: set[Expression] = set()
        self._discarded: set[Expression | None] = set()

    def set_up(self, writer: UnitWriter) -> str:
        text = ""
        for symbol in writer.homes.globals:
            if not types.innermost(symbol.type).const and getattr(symbol.type, "sized", True):
                number = self._numbering.of_variable(
                    symbol, TracedVariable(symbol.name, symbol.type)
                )
                text += self._watch(writer, symbol, number, _NO_SLOT, watch.EVERYWHERE)
        return text

    def entering(self, writer: UnitWriter, function: FunctionDefinition) -> str:
        if function not in self._numbering.graphs:
            return ""
        variables = list(function.parameters)
        for node in function.walk():
            match node:
                case tree.Declarator(symbol=Symbol(kind="variable") as symbol):
                    if symbol.storage != "extern":
                        variables.append(symbol)
                case tree.Switch(selector=selector):  # an inner one comes later, and so wins
                    self._selectors.add(selector)
                    cases = (inner for inner in node.body.walk() if isinstance(inner, tree.Case))
                    self._selector_of.update(dict.fromkeys(cases, selector))
                case tree.Evaluate() if node in self._numbering.nodes:
                    self._discarded.add(node.expression)
        self._slots = {symbol: slot for slot, symbol in enumerate(variables, 1)}
        count = len(self._slots) + 1  # slot 0 is for the result
        return (
            f" struct testlab_variable testlab_variables[{count}] = {{{{0}}}};"
            f" struct testlab_frame testlab_frame = {{testlab_variables, {count}}};"
            f"{self._declare(writer, function.parameters)}"
            f" {self._mark('enter', self._numbering.graphs[function].entry)};"
        )

    def leaving(self, writer: UnitWriter, result: Symbol | None) -> str:
        function, text = writer.function, ""
        if not function or function not in self._numbering.graphs:
            return ""
        exit, type = self._numbering.graphs[function].exit, function.result.unqualified()
        is_main = function.name == "main" and isinstance(type, types.Integer)
        if not result and is_main and self._main_gives_zero:
            result = Symbol("testlab_result", type, "variable")
            text = f"{type} {result.name} = 0;"
        if result:
            number = self._numbering.of_variable(
                function, TracedVariable("return", type, function.name)
            )
            at_exit = self._numbering.of_node(exit)
            text += self._watch(writer, result, number, "testlab_variables", (at_exit, at_exit))
        return f"{text} {self._mark('leave', exit)};"

    def statement(self, writer: UnitWriter, node: Statement, text: str) -> str:
        if writer.function not in self._numbering.graphs:
            return text
        match node:
            case tree.Switch():
                text += self._chosen(node.selector, "default")
            case tree.Declaration():
                text += self._declare(writer, [part.symbol for part in node.declarators])
            case tree.Label() | tree.Case():  # a jump to here may have skipped a declaration
                text += self._declare(writer, visible_at(writer, node, list(self._slots)))
                if isinstance(node, tree.Case):
                    text += self._chosen(self._selector_of[node], node.text)
        visited = self._numbering.nodes.get(node)
        if not visited or self._outcomes_only:
            return text
        return f"{self._mark('visit', visited)}; {text}"

    def expression(self, writer: UnitWriter, node: Expression, text: str) -> str:
        numbering = self._numbering
        if numbering.with_conditions:
            failure = _failure(writer, node) if node in self._discarded else ""
            if failure:
                text = f"(({text}) {failure} && (testlab_reached[{numbering.failed_read}] = 1))"
            elif (node, "true") in numbering.numbers:
                text = self._truth(node, text)
        visited = numbering.nodes.get(node)
        if not visited:
            return text
        if node in self._selectors:
            text = f"testlab_frame.is_choosing = 1, ({text})"
        elif visited.kind == "decision":
            text = self._truth(visited, text)
        return f"({text})" if self._outcomes_only else f"({self._mark('visit', visited)}, {text})"

    # Marks

    def _mark(self, verb: str, node: FlowNode) -> str:
        return f"testlab_{verb}(&testlab_frame, {self._numbering.of_node(node)})"

    def _chosen(self, selector: Node, label: str) -> str:
        """Of the labels that a switch passes, only the first is its outcome."""
        decision = self._numbering.nodes.get(selector)
        if not decision:
            return ""
        outcome = self._outcome(decision, label, 0)
        return f" if (testlab_frame.is_choosing) testlab_frame.is_choosing = {outcome};"

    def _outcome(self, decision: FlowNode | Expression, label: str, value: int) -> str:
        number = self._numbering.numbers.get((decision, label))
        return str(value) if number is None else f"testlab_outcome({number}, {value})"

    def _truth(self, decision: FlowNode | Expression, text: str) -> str:
        true, false = self._outcome(decision, "true", 1), self._outcome(decision, "false", 0)
        return f"(({text}) ? {true} : {false})"

    # Variables

    def _declare(self, writer: UnitWriter, symbols: Iterable[Symbol]) -> str:
        """Watch those of the symbols that are the current function's own variables."""
        function, text = writer.function, ""
        assert function
        for symbol in symbols:
            scope = self._scope(function, symbol) if symbol in self._slots else None
            if scope:
                number = self._numbering.of_variable(
                    symbol, TracedVariable(symbol.name, symbol.type, function.name)
                )
                is_static = symbol.storage == "static"
                slot = _NO_SLOT if is_static else f"testlab_variables + {self._slots[symbol]}"
                text += self._watch(writer, symbol, number, slot, scope)
        return text

    def _scope(self, function: FunctionDefinition, symbol: Symbol) -> tuple[int, int] | None:
        """The first and the last node at which a variable is in scope, if there is any."""
        graph, is_parameter = self._numbering.graphs[function], symbol in function.parameters
        inside = [graph.entry] if is_parameter else []
        for node in graph.nodes:
            if node.syntax and symbol.start <= node.syntax.origin.first <= symbol.end:
                inside.append(node)
        if is_parameter or symbol.end >= function.body.origin.last:
            inside.append(graph.exit)
        if not inside:
            return None
        return self._numbering.of_node(inside[0]), self._numbering.of_node(inside[-1])

    def _watch(
        self, writer: UnitWriter, symbol: Symbol, number: int, slot: str, scope: tuple[int, int]
    ) -> str:
        if self._outcomes_only:
            return ""
        described = watch.describe(writer.homes.variable(symbol), symbol.type, number, scope)
        return f" {{ {described} testlab_watch({slot}, testlab_variable); }}"


def _failure(writer: UnitWriter, call: Expression) -> str:
    """How to tell from its result that a call has left a variable unread."""
    match call:
        case tree.Call(callee=tree.Name(symbol=callee)) if writer.homes.is_library(callee):
            count = len(call.arguments)
            tests = {"scanf": f"< {count - 1}", "fscanf": f"< {count - 2}", "fgets": "== 0"}
            return tests.get(callee.name, "")
    return ""
