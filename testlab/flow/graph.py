"""The control-flow graph of a function, with a node for each statement and each decision."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from testlab.c import library, tree
from testlab.c.source import Span, printable

if TYPE_CHECKING:
    import networkx as nx

Kind = Literal["entry", "exit", "statement", "decision"]


@dataclass(frozen=True, eq=False, repr=False)
class FlowNode:
    number: int  # its position in `FlowGraph.nodes`
    kind: Kind
    syntax: tree.Node | None
    span: Span  # for the entry, the function's header; for the exit, its closing brace

    def __repr__(self) -> str:
        return f"<{self.number}: {self.text}>"

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def text(self) -> str:
        return self.kind if self.syntax is None else printable(self.span.text)


class Edge(NamedTuple):
    source: FlowNode
    target: FlowNode
    label: str  # an outcome: "true", "false", "case 3" or "default"; otherwise ""


@dataclass(frozen=True, eq=False, repr=False)
class FlowGraph:
    """Nodes in source order. Two outcomes of a decision are two edges, even to one target."""

    function: tree.FunctionDefinition
    nodes: tuple[FlowNode, ...]
    edges: tuple[Edge, ...]

    def __repr__(self) -> str:
        size = f"{len(self.nodes)} nodes, {len(self.edges)} edges"
        return f"<FlowGraph of {self.function.name}: {size}>"

    @property
    def entry(self) -> FlowNode:
        return self.nodes[0]

    @property
    def exit(self) -> FlowNode:
        return self.nodes[-1]

    def successors(self, node: FlowNode) -> tuple[FlowNode, ...]:
        return tuple(dict.fromkeys(edge.target for edge in self.leaving[node]))

    @cached_property
    def leaving(self) -> dict[FlowNode, list[Edge]]:
        edges: dict[FlowNode, list[Edge]] = {node: [] for node in self.nodes}
        for edge in self.edges:
            edges[edge.source].append(edge)
        return edges

    @cached_property
    def arriving(self) -> dict[FlowNode, list[Edge]]:
        edges: dict[FlowNode, list[Edge]] = {node: [] for node in self.nodes}
        for edge in self.edges:
            edges[edge.target].append(edge)
        return edges

    @cached_property
    def blocks(self) -> tuple[tuple[FlowNode, ...], ...]:
        """The maximal basic blocks: runs of nodes with one way in and one way out."""
        inner = self.nodes[1:-1]
        following = {
            source: target
            for source, target, _ in self.edges
            if source is not self.entry and target is not self.exit
            if len(self.leaving[source]) == len(self.arriving[target]) == 1
        }
        followers = set(following.values())
        leaders = [node for node in inner if node not in followers]
        blocks, left = [], set(inner)
        for first in (*leaders, *inner):  # an unreachable cycle has no leader
            block = []
            node: FlowNode | None = first
            while node is not None and node in left:
                left.remove(node)
                block.append(node)
                node = following.get(node)
            if block:
                blocks.append(tuple(block))
        return tuple(sorted(blocks, key=lambda block: block[0].number))

    def to_networkx(self) -> "nx.MultiDiGraph[FlowNode]":
        """The same nodes and edges. Each node and each edge has a `label`."""
        import networkx as nx

        graph: nx.MultiDiGraph[FlowNode] = nx.MultiDiGraph(name=self.function.name)
        for node in self.nodes:
            graph.add_node(node, label=node.text, kind=node.kind, line=node.line)
        for source, target, label in self.edges:
            graph.add_edge(source, target, label=label)
        return graph


def control_flow(function: tree.FunctionDefinition, *, declarations: bool = False) -> FlowGraph:
    """The graph of a function. A decision is one node, however many conditions it has.

    A declaration that sets nothing is a node only with `declarations`.

    >>> from testlab.c.source import File, Sources
    >>> from testlab.c.unit import translate
    >>> (unit,) = translate(Sources((File("f.c", "int f(int n) { while (n) n--; return n; }"),)))
    >>> for edge in control_flow(unit.functions[0]).edges:
    ...     print(*edge)
    <0: entry> <1: n>
    <1: n> <2: n--;> true
    <1: n> <3: return n;> false
    <2: n--;> <1: n>
    <3: return n;> <4: exit>
    """
    return _GraphBuilder(declarations).build(function)


@dataclass(eq=False)
class _Point:
    """A place between statements. An edge can aim at one before we know what comes there."""

    next: "_Point | FlowNode | None" = None

    def node(self) -> FlowNode | None:
        """The first node from here on. An empty endless loop has none."""
        passed = set()
        here: _Point | FlowNode | None = self
        while isinstance(here, _Point):
            if here in passed:
                return None
            passed.add(here)
            here = here.next
        return here


@dataclass(frozen=True)
class _Context:
    """What `break`, `continue` and `case` mean at some place."""

    on_break: _Point | None = None
    on_continue: _Point | None = None
    cases: dict[str, _Point] | None = None


class _GraphBuilder:
    """Each method lays out the code that runs from the point `here` to the point `after`."""

    def __init__(self, declarations: bool) -> None:
        self.kept = (tree.Declaration,) if declarations else ()
        self.nodes: list[FlowNode] = []
        self.links: list[tuple[FlowNode, _Point, str]] = []
        self.labels: dict[str, _Point] = defaultdict(_Point)
        self.end = _Point()

    def build(self, function: tree.FunctionDefinition) -> FlowGraph:
        header, closing_brace = _ends(function)
        start = _Point()
        self.links.append((self.add("entry", None, header), start, ""))
        self.statement(function.body, start, self.end, _Context())
        self.end.next = self.add("exit", None, closing_brace)
        links = [(source, point.node(), label) for source, point, label in self.links]
        edges = [Edge(source, target, label) for source, target, label in links if target]
        edges.sort(key=lambda edge: edge.source.number)
        return FlowGraph(function, tuple(self.nodes), tuple(dict.fromkeys(edges)))

    def add(self, kind: Kind, syntax: tree.Node | None, span: Span) -> FlowNode:
        self.nodes.append(FlowNode(len(self.nodes), kind, syntax, span))
        return self.nodes[-1]

    def node(self, kind: Kind, syntax: tree.Node, here: _Point, context: _Context) -> FlowNode:
        here.next = node = self.add(kind, syntax, syntax.origin.extent)
        for jump in _escapes(syntax):
            self.links.append((node, self.destination(jump, context), ""))
        return node

    def destination(self, jump: tree.Jump | tree.Return, context: _Context) -> _Point:
        if isinstance(jump, tree.Return):
            return self.end
        if jump.keyword == "goto":
            return self.labels[jump.label]
        point = context.on_break if jump.keyword == "break" else context.on_continue
        assert point is not None  # or the compiler would have refused
        return point

    def statement(self, syntax: tree.Node, here: _Point, after: _Point, context: _Context) -> None:
        match syntax:
            case tree.Block():
                for inner in syntax.statements:
                    between = _Point()
                    self.statement(inner, here, between, context)
                    here = between
                here.next = after
            case tree.If():
                self.if_statement(syntax, here, after, context)
            case tree.Loop():
                self.loop(syntax, here, after, context)
            case tree.Switch():
                self.switch(syntax, here, after, context)
            case tree.Label():
                here.next = self.labels[syntax.name].next = after
            case tree.Case():
                assert context.cases is not None
                here.next = context.cases[syntax.text] = after
            case tree.Jump() | tree.Return():
                self.node("statement", syntax, here, context)
            case _ if _does_nothing(syntax) and not isinstance(syntax, self.kept):
                here.next = after
            case _:
                node = self.node("statement", syntax, here, context)
                self.links.append((node, self.end if never_returns(syntax) else after, ""))

    def decision(
        self, test: tree.Expression, here: _Point, true: _Point, false: _Point, context: _Context
    ) -> None:
        node = self.node("decision", test, here, context)
        self.links += [(node, true, "true"), (node, false, "false")]

    def if_statement(self, syntax: tree.If, here: _Point, after: _Point, context: _Context) -> None:
        then, otherwise = _Point(), _Point(after)
        self.decision(syntax.condition, here, then, otherwise, context)
        self.statement(syntax.then, then, after, context)
        if syntax.otherwise:
            self.statement(syntax.otherwise, otherwise, after, context)

    def loop(self, syntax: tree.Loop, here: _Point, after: _Point, context: _Context) -> None:
        # A part that the loop lacks leads straight on to the next.
        body = _Point()
        test = _Point(body)
        step = _Point(test)
        inside = replace(context, on_break=after, on_continue=step)
        # Only clang lets a statement expression in the header jump with no other loop around.
        header = _Context(context.on_break or after, context.on_continue or step)
        here.next = body if syntax.keyword == "do" else test
        if syntax.keyword == "do":
            self.statement(syntax.body, body, step, inside)
        if syntax.start:
            self.statement(syntax.start, here, test, header)
        if syntax.condition:
            self.decision(syntax.condition, test, body, after, header)
        if syntax.step:
            self.statement(syntax.step, step, test, header)
        if syntax.keyword != "do":
            self.statement(syntax.body, body, step, inside)

    def switch(self, syntax: tree.Switch, here: _Point, after: _Point, context: _Context) -> None:
        node = self.node("decision", syntax.selector, here, context)
        cases: dict[str, _Point] = {}
        self.statement(syntax.body, _Point(), after, replace(context, on_break=after, cases=cases))
        cases.setdefault("default", after)
        self.links += [(node, point, label) for label, point in cases.items()]


def _ends(function: tree.FunctionDefinition) -> tuple[Span, Span]:
    """The function's header and its closing brace."""
    whole, body = function.origin.extent, function.body.origin.extent
    if whole.file is not body.file or whole.start >= body.start:  # a macro wrote the function
        return whole, whole
    header = whole.file.text[whole.start : body.start].rstrip()
    return whole._replace(end=whole.start + len(header)), body._replace(start=body.end - 1)


def _does_nothing(syntax: tree.Node) -> bool:
    if isinstance(syntax, tree.Declaration):
        initialised = (declarator.symbol for declarator in syntax.declarators if declarator.value)
        initialises = any(symbol.is_automatic for symbol in initialised)
        return not initialises and not syntax.sizes
    return isinstance(syntax, tree.Evaluate) and syntax.expression is None


def never_returns(syntax: tree.Node) -> bool:
    call = syntax.expression if isinstance(syntax, tree.Evaluate) else syntax
    while isinstance(call, tree.Cast):
        call = call.operand
    match call:
        case tree.Call(callee=tree.Name(symbol=tree.Symbol(kind="function", name=name))):
            return name in library.NEVER_RETURN
    return False


def _escapes(syntax: tree.Node) -> Iterator[tree.Jump | tree.Return]:
    """The jumps that leave this code: itself, or those in its statement expressions."""
    own_labels = {part.name for part in syntax.walk() if isinstance(part, tree.Label)}

    def search(node: tree.Node, caught: tuple[str, ...]) -> Iterator[tree.Jump | tree.Return]:
        if isinstance(node, tree.Loop):
            caught += ("break", "continue")
        elif isinstance(node, tree.Switch):
            caught += ("break",)
        elif isinstance(node, tree.Return) or (
            isinstance(node, tree.Jump)
            and node.keyword not in caught
            and node.label not in own_labels
        ):
            yield node
        if not isinstance(node, tree.Opaque):  # whose operands are never evaluated
            for child in node.children():
                yield from search(child, caught)

    return search(syntax, ())
