"""The program as a Kripke structure: a guarded step for each node of each call.

A step first notes which atoms hold, and then runs the node. So when a run stops, the atoms of
its last state stay as they are for ever.
"""

from testlab.c import tree, types
from testlab.c.tree import Declarator, Expression, Symbol
from testlab.flow.graph import FlowGraph, FlowNode
from testlab.generation.spin import arithmetic as pml
from testlab.generation.spin.arithmetic import PromelaExpression
from testlab.generation.spin.atoms import Observer
from testlab.generation.spin.calls import Body, is_pointer, result_of
from testlab.generation.spin.memory import Place, integer, refusal
from testlab.generation.spin.scopes import returns_value, unset_on_edges
from testlab.generation.spin.statements import Branch, Jump, Statement, Writer
from testlab.programs.program import Program

MAX_STEPS = 1_000
_STATUS = types.Integer("unsigned char", 8, signed=False)


class Steps:
    def __init__(self, program: Program, observer: Observer) -> None:
        self._observer, self._memory = observer, observer.memory
        self._entry = program.graphs[program.entry]
        self._is_main = program.interface.is_main
        self._copies: list[tuple[FlowGraph, int]] = []  # each with the number of its entry
        self._unset: dict[FlowGraph, dict[tuple[FlowNode, str], list[Declarator]]] = {}
        self._enter(self._entry)

    def lines(self) -> list[str]:
        """The options of the model's loop."""
        writer, lines = Writer(), []
        for graph, first in self._copies:  # a call adds a copy
            if graph not in self._unset:
                self._unset[graph] = unset_on_edges(graph)
            for node in graph.nodes:
                number = first + node.number
                action = writer.resumed.get(number) or self._run(graph, node, first)
                body = self._observer.lines(graph, node, depth=int(first > 1))
                body += writer.lines(action, crash="at = STOP")
                lines.append(f":: d_step {{ at == {number} ->  /* {_comment(graph, node)} */")
                lines += [*(f"     {line}" for line in body), "   }"]
        return lines

    def _enter(self, graph: FlowGraph) -> Jump:
        first = 1 + sum(len(each.nodes) for each, _ in self._copies)
        if first + graph.exit.number > MAX_STEPS:
            raise refusal(f"over {MAX_STEPS:,} nodes, counting each call's", graph.function)
        self._copies.append((graph, first))
        return Jump(first, resume=first + graph.exit.number)

    def _exit(self, body: Body, status: PromelaExpression) -> None:
        if self._observer.has_status:
            self._return_status(body, status)
        else:
            body.statements += self._observer.without_result()
        body.statements.append(Jump(1 + self._entry.exit.number))

    def _return_status(self, body: Body, status: PromelaExpression) -> None:
        status = pml.convert(status, types.INT, _STATUS)
        body.store(result_of(self._entry, self._memory), [status])

    def _run(self, graph: FlowGraph, node: FlowNode, first: int) -> list[Statement]:
        if node is graph.exit:
            return [Jump("STOP")]
        body = Body(self._memory, self._observer.order, graph, self._observer.inputs)
        body.enter, body.exit = self._enter, self._exit
        body.statements += self._observer.before(graph, node)
        targets = {edge.label: edge.target for edge in graph.edges if edge.source is node}

        def leave(label: str = "") -> list[Statement]:
            if not (target := targets.get(label)):
                return [Jump("STOP")]  # an endless loop with nothing in it
            with body.aside() as statements:
                for each in self._unset[graph].get((node, label), ()):
                    self._fill(body, each.symbol, each)
                if target is graph.exit and not returns_value(node.syntax):
                    self._miss_return(body, graph)
            noted = self._observer.after(node, label)
            return [*statements, *noted, Jump(first + target.number)]

        if node.kind != "decision":
            self._statement(body, graph, node.syntax)
            return [*body.statements, *leave()]
        assert isinstance(node.syntax, Expression)
        value = body.value(node.syntax)
        if (cases := _cases(graph, node.syntax, value)) is None:
            return [*body.statements, Branch([(value, leave("true"))], leave("false"))]
        options = [(condition, leave(label)) for label, condition in cases.items()]
        return [
            *body.statements,
            *([Branch(options, leave("default"))] if options else leave("default")),
        ]

    def _statement(self, body: Body, graph: FlowGraph, syntax: tree.Node | None) -> None:
        match syntax:
            case tree.Declaration():
                if syntax.sizes:
                    raise refusal("an array whose length is not a constant", syntax)
                for each in (d for d in syntax.declarators if d.symbol.is_automatic):
                    self._declare(body, each)
            case tree.Return(value=Expression() as value):
                type = graph.function.result.unqualified()
                if is_pointer(type):
                    body.text(value)
                elif type == types.VOID:
                    body.discard(value)
                elif self._is_main and graph is self._entry:
                    self._return_status(body, body.converted(value, type)[0])
                else:
                    values = body.converted(value, type)
                    body.store(result_of(graph, self._memory), values)
            case Expression():
                body.discard(syntax)
            case tree.Evaluate():
                body.statement(syntax)

    def _declare(self, body: Body, declarator: Declarator) -> None:
        symbol, value = declarator.symbol, declarator.value
        if not value:
            self._fill(body, symbol, declarator)
        elif any(isinstance(each, tree.Name) and each.symbol is symbol for each in value.walk()):
            raise refusal(f"{symbol.name}, which its own initialiser uses", declarator)
        else:
            place = self._memory.variable(symbol, declarator)
            body.store(place, body.initial(value, place))

    def _fill(self, body: Body, symbol: Symbol, where: tree.Node) -> None:
        place = self._memory.variable(symbol, where)
        body.store(place, _pattern(place, where), is_known=False)

    def _miss_return(self, body: Body, graph: FlowGraph) -> None:
        if self._is_main and graph is self._entry:
            self._return_status(body, pml.literal(0))
        elif graph.function.result.unqualified() != types.VOID:
            place = result_of(graph, self._memory)
            body.store(place, _pattern(place, graph.function), is_known=False)


def _pattern(place: Place, where: tree.Node) -> list[PromelaExpression]:
    cells = place.cells()
    if any(cell.type.name == "_Bool" and "." in cell.path for cell in cells):
        raise refusal("a struct with a _Bool that is not set", where)
    return [pml.unset(cell.type) for cell in cells]


def _cases(
    graph: FlowGraph, selector: Expression, value: PromelaExpression
) -> dict[str, PromelaExpression] | None:
    """For a switch, when each case is taken."""
    switches = (each for each in graph.function.walk() if isinstance(each, tree.Switch))
    if not (switch := next((each for each in switches if each.selector is selector), None)):
        return None
    integer(selector.type, selector)
    inner = {n for s in switch.body.walk() if isinstance(s, tree.Switch) for n in s.walk()}
    cases = {}
    for each in switch.body.walk():
        if isinstance(each, tree.Case) and each.values and each not in inner:
            if len(each.values) > 1 or not isinstance(each.values[0], int) or each.text in cases:
                raise refusal(f"`{each.text}`", each)
            cases[each.text] = pml.infix(value, "==", pml.literal(each.values[0]))
    return cases


def _comment(graph: FlowGraph, node: FlowNode) -> str:
    text = node.text + f" of {graph.function.name}" * (node.syntax is None)
    text = f"{text} ?" if node.kind == "decision" else text
    return f"line {node.line}: {comment(text)}"


def comment(text: str) -> str:
    """Text that can stand on one line, inside a comment."""
    return " ".join(text.split()).replace("*/", "* /").replace("/*", "/ *")
