"""The program as a Kripke structure: a guarded step for each node of each call.

A step first notes which atoms hold, and then runs the node. So when a run stops, the atoms of
its last state stay as they are for ever.
"""

from testlab.c import tree, types
from testlab.c.naming import symbols_in
from testlab.c.tree import Declarator, Expression, Symbol
from testlab.flow.graph import FlowGraph, FlowNode
from testlab.generation.spin import arithmetic as pml
from testlab.generation.spin import calls, expressions
from testlab.generation.spin.arithmetic import PromelaExpression
from testlab.generation.spin.atoms import AtomFlags
from testlab.generation.spin.builder import Builder
from testlab.generation.spin.calls import is_pointer, result_of
from testlab.generation.spin.memory import Location, integer, refusal
from testlab.generation.spin.scopes import returns_value, unset_on_edges
from testlab.generation.spin.statements import Branch, GoTo, Statement, StatementWriter
from testlab.programs.program import Program

MAX_STEPS = 1_000


class Steps:
    """Each call has its own copy of the function's steps, so a return knows where to go."""

    def __init__(self, program: Program, flags: AtomFlags) -> None:
        self._flags, self._memory = flags, flags.memory
        self._entry = program.entry_graph
        self._is_main = program.interface.is_main
        self._copies: list[tuple[FlowGraph, int]] = []  # each with the number of its entry
        self._unset: dict[FlowGraph, dict[tuple[FlowNode, str], list[Declarator]]] = {}
        self.enter(self._entry)

    def lines(self) -> list[str]:
        """The options of the model's loop."""
        writer, lines = StatementWriter(), []
        for graph, first in self._copies:  # a call adds a copy
            if graph not in self._unset:
                self._unset[graph] = unset_on_edges(graph)
            for node in graph.nodes:
                number = first + node.number
                action = writer.resumed.get(number) or self._run(graph, node, first)
                body = self._flags.lines(graph, node, depth=0 if first == 1 else 1)
                body += writer.lines(action, crash="at = STOP")
                lines.append(f":: d_step {{ at == {number} ->  /* {_comment(graph, node)} */")
                lines += [*(f"     {line}" for line in body), "   }"]
        return lines

    def enter(self, graph: FlowGraph) -> GoTo:
        first = 1 + sum(len(copy.nodes) for copy, _ in self._copies)
        if first + graph.exit.number > MAX_STEPS:
            raise refusal(f"over {MAX_STEPS:,} nodes, counting each call's", graph.function)
        self._copies.append((graph, first))
        return GoTo(first, resume=first + graph.exit.number)

    def exit(self, builder: Builder, status: PromelaExpression) -> None:
        if self._flags.has_status:
            self._return_status(builder, status)
        else:
            builder.statements += self._flags.without_result()
        builder.statements.append(GoTo(1 + self._entry.exit.number))

    def _return_status(self, builder: Builder, status: PromelaExpression) -> None:
        status = pml.convert(status, types.INT, types.BYTE)
        builder.store(result_of(self._entry, self._memory), [status])

    def _run(self, graph: FlowGraph, node: FlowNode, first: int) -> list[Statement]:
        if node is graph.exit:
            return [GoTo("STOP")]
        builder = self._flags.builder(graph, jumps=self)
        builder.statements += self._flags.before(graph, node)
        targets = {edge.label: edge.target for edge in graph.edges if edge.source is node}

        def leave(label: str = "") -> list[Statement]:
            if not (target := targets.get(label)):
                return [GoTo("STOP")]  # an endless loop with nothing in it
            with builder.aside() as statements:
                for local in self._unset[graph].get((node, label), ()):
                    self._fill(builder, local.symbol, local)
                if target is graph.exit and not returns_value(node.syntax):
                    self._miss_return(builder, graph)
            noted = self._flags.after(node, label)
            return [*statements, *noted, GoTo(first + target.number)]

        if node.kind != "decision":
            self._statement(builder, graph, node.syntax)
            return [*builder.statements, *leave()]
        assert isinstance(node.syntax, Expression)
        value = expressions.value(builder, node.syntax)
        cases = _cases(graph, node.syntax, value)
        if cases is None:
            return [*builder.statements, Branch([(value, leave("true"))], leave("false"))]
        options = [(condition, leave(label)) for label, condition in cases.items()]
        if not options:
            return [*builder.statements, *leave("default")]
        return [*builder.statements, Branch(options, leave("default"))]

    def _statement(self, builder: Builder, graph: FlowGraph, syntax: tree.Node | None) -> None:
        match syntax:
            case tree.Declaration():
                if syntax.sizes:
                    raise refusal("an array whose length is not a constant", syntax)
                for declarator in syntax.declarators:
                    if declarator.symbol.is_automatic:
                        self._declare(builder, declarator)
            case tree.Return(value=Expression() as value):
                type = graph.function.result.unqualified()
                if is_pointer(type):
                    calls.discard_text(builder, value)
                elif type == types.VOID:
                    calls.discard(builder, value)
                elif self._is_main and graph is self._entry:
                    self._return_status(builder, expressions.converted(builder, value, type)[0])
                else:
                    values = expressions.converted(builder, value, type)
                    builder.store(result_of(graph, self._memory), values)
            case Expression():
                calls.discard(builder, syntax)
            case tree.Evaluate():
                calls.statement(builder, syntax)

    def _declare(self, builder: Builder, declarator: Declarator) -> None:
        symbol, value = declarator.symbol, declarator.value
        if not value:
            self._fill(builder, symbol, declarator)
        elif symbol in symbols_in(value):
            raise refusal(f"{symbol.name}, which its own initialiser uses", declarator)
        else:
            location = self._memory.variable(symbol, declarator)
            builder.store(location, expressions.initial(builder, value, location))

    def _fill(self, builder: Builder, symbol: Symbol, where: tree.Node) -> None:
        location = self._memory.variable(symbol, where)
        builder.store(location, _pattern(location, where), is_known=False)

    def _miss_return(self, builder: Builder, graph: FlowGraph) -> None:
        if self._is_main and graph is self._entry:
            self._return_status(builder, pml.literal(0))
        elif graph.function.result.unqualified() != types.VOID:
            location = result_of(graph, self._memory)
            builder.store(location, _pattern(location, graph.function), is_known=False)


def _pattern(location: Location, where: tree.Node) -> list[PromelaExpression]:
    cells = location.cells()
    if any(cell.type.name == "_Bool" and "." in cell.path for cell in cells):
        raise refusal("a struct with a _Bool that is not set", where)
    return [pml.unset(cell.type) for cell in cells]


def _cases(
    graph: FlowGraph, selector: Expression, value: PromelaExpression
) -> dict[str, PromelaExpression] | None:
    """For a switch, when each case is taken."""
    switches = (part for part in graph.function.walk() if isinstance(part, tree.Switch))
    switch = next((switch for switch in switches if switch.selector is selector), None)
    if not switch:
        return None
    integer(selector.type, selector)
    cases = {}
    for case in switch.cases():
        if len(case.values) > 1 or not isinstance(case.values[0], int) or case.text in cases:
            raise refusal(f"`{case.text}`", case)
        cases[case.text] = pml.infix(value, "==", pml.literal(case.values[0]))
    return cases


def _comment(graph: FlowGraph, node: FlowNode) -> str:
    text = node.text if node.syntax else f"{node.text} of {graph.function.name}"
    text = f"{text} ?" if node.kind == "decision" else text
    return f"line {node.line}: {comment(text)}"


def comment(text: str) -> str:
    """Text that can stand on one line, inside a comment."""
    return " ".join(text.split()).replace("*/", "* /").replace("/*", "/ *")
