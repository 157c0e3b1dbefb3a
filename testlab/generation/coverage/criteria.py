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


class FunctionGoals:
    """Builds the requirements of one function."""

    def __init__(self, name: str, graph: FlowGraph) -> None:
        self.name, self.graph = name, graph
        self.nodes = frozenset(PathMark(name, node) for node in graph.nodes)

    def require(self, id: str, line: int, description: str, *options: Option) -> Requirement:
        return Requirement(f"{self.name}:{id}", self.name, line, description, options)

    def point(self, id: str, description: str, mark: PathMark) -> Requirement:
        line = mark.condition.origin.extent.line if mark.condition else mark.node.line
        return self.require(id, line, description, (Pattern((mark,)),))

    # The graph

    def statements(self) -> Iterator[Requirement]:
        for node in self.graph.nodes[1:-1]:
            yield self.point(f"{node.line}", f"{quoted(node)} runs", PathMark(self.name, node))

    def branches(self) -> Iterator[Requirement]:
        for node, _, label in self.graph.edges:
            if label:
                verb = "is" if label in ("true", "false") else "takes"
                description = f"{quoted(node)} {verb} {label}"
                yield self.point(
                    f"{node.line}:{label}", description, PathMark(self.name, node, label)
                )

    def edge_pairs(self) -> Iterator[Requirement]:
        return map(self._path, paths.edge_pairs(self.graph.edges))

    def prime_paths(self) -> Iterator[Requirement]:
        return map(self._path, paths.prime_paths(self.graph.edges, self.name))

    def _path(self, path: Sequence[Edge]) -> Requirement:
        stops = [(edge.source, edge.label) for edge in path] + [(path[-1].target, "")]
        short = {"true": "T", "false": "F", "": ""}
        id = "-".join(_where(node) + short.get(label, f":{label}") for node, label in stops)
        described = " → ".join(f"{_where(node)} {label}".strip() for node, label in stops)
        return self.require(id, path[0].source.line, f"path {described}", (self.walk(path),))

    def walk(self, path: Sequence[Edge]) -> Pattern:
        marks = []
        for node, _, label in path:
            marks += [PathMark(self.name, node), *[PathMark(self.name, node, label)] * bool(label)]
        # The graph joins a call of `exit` to the exit node, but a run ends at the call.
        if not (path[-1].source.syntax and never_returns(path[-1].source.syntax)):
            marks.append(PathMark(self.name, path[-1].target))
        return Pattern(tuple(marks), self.nodes, _PASSES)

    # Conditions

    def conditions(self) -> Iterator[Requirement]:
        for predicate in decisions.predicates(self.graph):
            for number, leaf in enumerate(predicate.conditions, 1):
                for value in ("true", "false"):
                    mark = PathMark(self.name, predicate.node, value, leaf)
                    id = f"{_line(predicate)}:c{number}:{value}"
                    yield self.point(id, f"{quoted(leaf)} is {value}", mark)

    def combinations(self) -> Iterator[Requirement]:
        for predicate in decisions.predicates(self.graph):
            table, line = self._table(predicate), _line(predicate)
            for pattern, row in table.rows.items():
                values = letters([row.values.get(each) for each in predicate.conditions])
                description = f"the conditions of {quoted(predicate.expression)} are {values}"
                goal = self.require(f"{line}:{values}", line, description, (pattern,))
                yield replace(goal, table=table)

    def mcdc(self) -> Iterator[Requirement]:
        yield self.point("entry", f"{self.name} is entered", PathMark(self.name, self.graph.entry))
        for predicate in decisions.predicates(self.graph):
            table = self._table(predicate)
            patterns, rows = list(table.rows), list(table.rows.values())
            for number, leaf in enumerate(predicate.conditions, 1):
                pairs = [
                    (patterns[a], patterns[b]) for a, b in decisions.independence_pairs(leaf, rows)
                ]
                id, line = f"{_line(predicate)}:c{number}", leaf.origin.extent.line
                goal = self.require(id, line, f"{quoted(leaf)} decides on its own", *pairs)
                yield replace(goal, table=table)
        for edge in self.graph.edges:
            if edge.target is self.graph.exit:
                how = f"{quoted(edge.source)} {edge.label}".strip()
                id, line = f"exit:{edge.source.line}", edge.source.line
                yield self.require(id, line, f"{self.name} ends after {how}", (self.walk([edge]),))

    def _table(self, predicate: Predicate) -> PredicateRows:
        node, expression, leaves = predicate
        if (count := sum(decisions.count_combinations(expression))) > MAX_COMBINATIONS:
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
            Pattern(tuple(marks[each] for each in row.values.items()), breakers): row
            for row in decisions.combinations(expression)
        }
        return PredicateRows(predicate, rows)

    # Data flow

    def definitions(self) -> Iterator[Requirement]:
        """A definition that reaches no use requires nothing."""
        uses, shared = defaultdict(list), set(addressed(self.graph.function))
        for pair, pattern in self._du_pairs().items():
            uses[pair.definition].append((pattern,))
        for (variable, node, _), options in uses.items():
            description = f"{variable.name} from {_place(node)} is used"
            if not variable.is_automatic or variable in shared:  # other code may read it too
                description += f" by name in {self.name}"
            yield self.require(f"{variable.name}:{_where(node)}", node.line, description, *options)

    def uses(self) -> Iterator[Requirement]:
        for ((variable, node, _), use), pattern in self._du_pairs().items():
            id = f"{variable.name}:{_where(node)}-{use.line}"
            description = f"{variable.name} from {_place(node)} is used at {_place(use)}"
            yield self.require(id, use.line, description, (pattern,))

    def _du_pairs(self) -> dict[defuse.DuPair, Pattern]:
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


CRITERIA: dict[str, Callable[[FunctionGoals], Iterator[Requirement]]] = {
    "statement": FunctionGoals.statements,
    "branch": FunctionGoals.branches,
    "condition": FunctionGoals.conditions,
    "multiple-condition": FunctionGoals.combinations,
    "mcdc": FunctionGoals.mcdc,
    "edge-pair": FunctionGoals.edge_pairs,
    "prime-path": FunctionGoals.prime_paths,
    "all-defs": FunctionGoals.definitions,
    "all-uses": FunctionGoals.uses,
}


def _line(predicate: Predicate) -> int:
    return predicate.expression.origin.extent.line


def _where(node: FlowNode) -> str:
    return str(node.line) if node.syntax else node.kind


def _place(node: FlowNode) -> str:
    return f"line {node.line}" if node.syntax else "the entry"
