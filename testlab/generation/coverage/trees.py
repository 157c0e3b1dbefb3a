"""The breakpoints of one of a program's functions, as users meet them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

from testlab.flow import breakpoints as flow
from testlab.generation.coverage.requirements import quoted
from testlab.programs.arguments import check_program
from testlab.programs.graphs import graph
from testlab.programs.program import Program
from testlab.support.displayable import Displayable


class BreakpointPlace(NamedTuple):
    line: int
    description: str


@dataclass(frozen=True, eq=False)
class BreakpointTree:
    """The outcomes inside one control statement, by name."""

    keyword: str  # if, switch, while, do or for
    line: int
    breakpoints: tuple[str, ...]
    leaves: tuple[str, ...]  # those that dominate no other
    parents: Mapping[str, str | None]  # None for an outcome of the statement itself

    def children(self, name: str | None = None) -> tuple[str, ...]:
        """Those directly under a breakpoint, or under the statement."""
        return tuple(child for child in self.breakpoints if self.parents[child] == name)

    def __repr__(self) -> str:
        size = f"{len(self.breakpoints)} breakpoints, {len(self.leaves)} leaves"
        return f"<BreakpointTree of the {self.keyword} at line {self.line}: {size}>"


@dataclass(frozen=True, eq=False)
class Breakpoints(Displayable):
    """The names that an LTL formula can use for the places in one function."""

    program: Program
    function: str
    points: Mapping[str, BreakpointPlace]
    trees: tuple[BreakpointTree, ...]
    entries: tuple[str, ...]
    exits: tuple[str, ...]

    def _outline(self, tree: BreakpointTree, name: str | None, indent: str) -> Iterator[str]:
        for child in tree.children(name):
            yield f"{indent}{child}: {self.points[child].description}"
            yield from self._outline(tree, child, indent + "  ")

    def __repr__(self) -> str:
        ends = f"from {', '.join(self.entries)} to {', '.join(self.exits)}"
        lines = [f"Breakpoints of {self.function}, {ends}"]
        for tree in self.trees:
            lines += [f"{tree.keyword} at line {tree.line}", *self._outline(tree, None, "  ")]
        in_trees = {name for tree in self.trees for name in tree.breakpoints}
        lines += [f"{n}: {p.description}" for n, p in self.points.items() if n not in in_trees]
        return "\n  ".join(lines)


def breakpoints(program: Program, function: str | None = None) -> Breakpoints:
    """The breakpoints of a function, by default the entry, with their trees.

    >>> import testlab
    >>> breakpoints(testlab.load("three_way")).trees[0].leaves
    ('b4', 'b5', 'b6', 'b7')
    """
    check_program("breakpoints", program)
    name = graph(program, function).function
    own, is_entry = program.graphs[name], name == program.entry
    points = [
        p for p in flow.breakpoints(program.graphs, program.entry).values() if p.function == name
    ]
    exits = tuple(point.name for point in flow.exit_points(own, points))
    return Breakpoints(
        program,
        name,
        MappingProxyType(
            {point.name: BreakpointPlace(point.line, describe(point)) for point in points}
        ),
        tuple(map(_tree, flow.trees(own, points))),
        ("entry",) if is_entry else tuple(point.name for point in points[:1]),
        ("exit",) if is_entry and len(exits) < 2 else exits,
    )


def describe(point: flow.Breakpoint) -> str:
    return f"{quoted(point.node)} → {point.label}" if point.label else f"at {quoted(point.node)}"


def _tree(tree: flow.StatementTree) -> BreakpointTree:
    parents = {child.name: above.name if above else None for child, above in tree.parents.items()}
    return BreakpointTree(
        getattr(tree.statement, "keyword", type(tree.statement).__name__.lower()),
        tree.statement.origin.extent.line,
        tuple(parents),
        tuple(leaf.name for leaf in tree.leaves),
        MappingProxyType(parents),
    )
