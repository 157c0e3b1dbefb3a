"""The coverage criteria. Each lists what it requires of one function."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from testlab.flow import decisions, defuse, paths
from testlab.flow.decisions import Predicate
from testlab.flow.graph import Edge, FlowGraph, FlowNode, never_returns
from testlab.flow.lifetimes import addressed
from testlab.generation.coverage.patterns import Pattern
from testlab.generation.coverage.requirements import Option, PredicateRows, Requirement, quoted
from testlab.generation.outcome import letters
from testlab.running.native.probes.tracer import PathMark
from testlab.support.errors import LabError

MAX_COMBINATIONS = 500  # of the conditions of one predicate
_PASSES = 3  # a path can end one pass of a loop, take another, and start a third


def branches(function: "FunctionGoals") -> Iterator[Requirement]:
    """Branch coverage: each outcome of each decision is taken by some test.

    Ammann and Offutt call it edge coverage. In the graph, an outcome is an edge with a label: true,
    false or a case. A run leaves a *mark* for each outcome that it takes, and `point` makes a goal
    that one mark meets.

    >>> import testlab as tl
    >>> program = tl.from_source("int sign(int n) { if (n < 0) return -1; return 1; }")
    >>> [goal.description for goal in branches(FunctionGoals("sign", program.graphs["sign"]))]
    ['`n < 0` is true', '`n < 0` is false']
    """
    for decision, _, outcome in function.graph.edges:
        if outcome:
            verb = "is" if outcome in ("true", "false") else "takes"
            description = f"{quoted(decision)} {verb} {outcome}"
            mark = PathMark(function.name, decision, outcome)
            yield function.point(f"{decision.line}:{outcome}", description, mark)


def statements(function: "FunctionGoals") -> Iterator[Requirement]:
    """Each node runs, apart from the entry and the exit."""
    for node in function.graph.nodes[1:-1]:
        yield function.point(f"{node.line}", f"{quoted(node)} runs", PathMark(function.name, node))


def edge_pairs(function: "FunctionGoals") -> Iterator[Requirement]:
    """Each two edges in a row are taken."""
    return map(function.path, paths.edge_pairs(function.graph.edges))


def prime_paths(function: "FunctionGoals") -> Iterator[Requirement]:
    """Each simple path that is no part of a longer one is taken."""
    return map(function.path, paths.prime_paths(function.graph.edges, function.name))


def conditions(function: "FunctionGoals") -> Iterator[Requirement]:
    """Each condition of each predicate is true, and is false."""
    for predicate in decisions.predicates(function.graph):
        for number, leaf in enumerate(predicate.conditions, 1):
            for value in ("true", "false"):
                mark = PathMark(function.name, predicate.node, value, leaf)
                id = f"{_line(predicate)}:c{number}:{value}"
                yield function.point(id, f"{quoted(leaf)} is {value}", mark)


def combinations(function: "FunctionGoals") -> Iterator[Requirement]:
    """Each predicate is evaluated in every way that short circuits allow."""
    for predicate in decisions.predicates(function.graph):
        table, line = function.table(predicate), _line(predicate)
        for pattern, row in table.rows.items():
            values = letters([row.values.get(leaf) for leaf in predicate.conditions])
            description = f"the conditions of {quoted(predicate.expression)} are {values}"
            goal = function.require(f"{line}:{values}", line, description, (pattern,))
            yield replace(goal, table=table)


def mcdc(function: "FunctionGoals") -> Iterator[Requirement]:
    """Each entry and exit is taken, and two tests show that each condition decides on its own."""
    name, graph = function.name, function.graph
    yield function.point("entry", f"{name} is entered", PathMark(name, graph.entry))
    for predicate in decisions.predicates(graph):
        table = function.table(predicate)
        patterns, rows = list(table.rows), list(table.rows.values())
        for number, leaf in enumerate(predicate.conditions, 1):
            pairs = decisions.independence_pairs(leaf, rows)
            options = [(patterns[one], patterns[other]) for one, other in pairs]
            id, line = f"{_line(predicate)}:c{number}", leaf.origin.extent.line
            goal = function.require(id, line, f"{quoted(leaf)} decides on its own", *options)
            yield replace(goal, table=table)
    for edge in graph.edges:
        if edge.target is graph.exit:
            how = f"{quoted(edge.source)} {edge.label}".strip()
            id, line = f"exit:{edge.source.line}", edge.source.line
            yield function.require(id, line, f"{name} ends after {how}", (function.walk([edge]),))


def definitions(function: "FunctionGoals") -> Iterator[Requirement]:
    """Each definition reaches some use. One that the graph leads to no use requires nothing."""
    options, shared = defaultdict(list), set(addressed(function.graph.function))
    for pair, pattern in function.du_pairs().items():
        options[pair.definition].append((pattern,))
    for (variable, node, _), own in options.items():
        description = f"{variable.name} from {_place(node)} is used"
        if not variable.is_automatic or variable in shared:  # other code may read it too
            description += f" by name in {function.name}"
        yield function.require(f"{variable.name}:{_where(node)}", node.line, description, *own)


def uses(function: "FunctionGoals") -> Iterator[Requirement]:
    """Each definition reaches each of its uses."""
    for ((variable, node, _), use), pattern in function.du_pairs().items():
        id = f"{variable.name}:{_where(node)}-{use.line}"
        description = f"{variable.name} from {_place(node)} is used at {_place(use)}"
        yield function.require(id, use.line, description, (pattern,))


CRITERIA: dict[str, Callable[["FunctionGoals"], Iterator[Requirement]]] = {
    "statement": statements,
    "branch": branches,
    "condition": conditions,
    "multiple-condition": combinations,
    "mcdc": mcdc,
    "edge-pair": edge_pairs,
    "prime-path": prime_paths,
    "all-defs": definitions,
    "all-uses": uses,
}


class FunctionGoals:
    """One function, with the parts from which the criteria build its requirements."""

    def __init__(self, name: str, graph: FlowGraph) -> None:
        self.name, self.graph = name, graph
        self.nodes = frozenset(PathMark(name, node) for node in graph.nodes)

    def require(self, id: str, line: int, description: str, *options: Option) -> Requirement:
        return Requirement(f"{self.name}:{id}", self.name, line, description, options)

    def point(self, id: str, description: str, mark: PathMark) -> Requirement:
        """That some run passes one mark."""
        line = mark.condition.origin.extent.line if mark.condition else mark.node.line
        return self.require(id, line, description, (Pattern((mark,)),))

    def path(self, edges: Sequence[Edge]) -> Requirement:
        """That some run takes these edges in a row."""
        stops = [(edge.source, edge.label) for edge in edges] + [(edges[-1].target, "")]
        short = {"true": "T", "false": "F", "": ""}
        id = "-".join(_where(node) + short.get(label, f":{label}") for node, label in stops)
        described = " → ".join(f"{_where(node)} {label}".strip() for node, label in stops)
        return self.require(id, edges[0].source.line, f"path {described}", (self.walk(edges),))

    def walk(self, edges: Sequence[Edge]) -> Pattern:
        marks = []
        for node, _, label in edges:
            marks.append(PathMark(self.name, node))
            if label:
                marks.append(PathMark(self.name, node, label))
        # The graph joins a call of `exit` to the exit node, but a run ends at the call.
        last = edges[-1]
        if not (last.source.syntax and never_returns(last.source.syntax)):
            marks.append(PathMark(self.name, last.target))
        return Pattern(tuple(marks), self.nodes, _PASSES)

    def table(self, predicate: Predicate) -> PredicateRows:
        node, expression, leaves = predicate
        count = sum(decisions.count_combinations(expression))
        if count > MAX_COMBINATIONS:
            raise LabError(
                f"The conditions at {self.name}:{_line(predicate)} have {count:,} combinations, "
                f"and the limit is {MAX_COMBINATIONS}. Split the decision, or try condition."
            )
        marks = {
            (leaf, value): PathMark(self.name, node, str(value).lower(), leaf)
            for leaf in leaves
            for value in (True, False)
        }
        breakers = frozenset(marks.values())
        rows = {
            Pattern(tuple(marks[leaf, value] for leaf, value in row.values.items()), breakers): row
            for row in decisions.combinations(expression)
        }
        return PredicateRows(predicate, rows)

    def du_pairs(self) -> dict[defuse.DuPair, Pattern]:
        """A pair's pattern is broken by any node that defines the whole variable anew."""
        killers = defaultdict(set)
        for node, accesses in defuse.accesses(self.graph).items():
            for variable, kind in accesses.defines.items():
                if kind == "whole":
                    killers[variable].add(PathMark(self.name, node))
        return {
            pair: Pattern(
                (PathMark(self.name, pair.definition.node), PathMark(self.name, pair.use)),
                frozenset(killers[pair.variable]),
                _PASSES,
            )
            for pair in defuse.du_pairs(self.graph)
        }


def _line(predicate: Predicate) -> int:
    return predicate.expression.origin.extent.line


def _where(node: FlowNode) -> str:
    return str(node.line) if node.syntax else node.kind


def _place(node: FlowNode) -> str:
    return f"line {node.line}" if node.syntax else "the entry"
