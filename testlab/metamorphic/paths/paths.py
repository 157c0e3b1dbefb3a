"""The paths of a function: listed from its graph, or taken from runs."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, overload

from testlab.flow.graph import Edge, FlowNode
from testlab.flow.paths import bounded_paths
from testlab.generation.coverage.criteria import FunctionGoals
from testlab.generation.coverage.patterns import Pattern
from testlab.generation.coverage.requirements import Requirement
from testlab.generation.coverage.structure import Structure
from testlab.generation.generate import cover
from testlab.generation.outcome import Status, outline, status_counts
from testlab.generation.search.hints import hints
from testlab.metamorphic.paths.walks import Walk, Walker
from testlab.programs.arguments import check_program, rows_for
from testlab.programs.graphs import Graph, graph
from testlab.programs.program import Program
from testlab.running.records import FULL
from testlab.suites.calls import Test
from testlab.suites.suite import Suite
from testlab.support.arguments import whole
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError, LabWarning, look_up
from testlab.support.wording import clipped, count

if TYPE_CHECKING:
    import pandas

MAX_PATHS_OF_RUNS = 20_000
_SHOWN = 12


@dataclass(frozen=True, repr=False)
class Path:
    """A way through a function from its entry: all the way, or a prefix."""

    name: str
    status: Status
    takers: tuple[Test, ...] = field(compare=False)
    reason: str  # how it was proved infeasible, or why it is unknown
    graph: Graph = field(compare=False)
    edges: Walk

    @property
    def tests(self) -> tuple[str, ...]:
        """The names of those that take it."""
        return tuple(test.name for test in self.takers)

    @property
    def flow_nodes(self) -> list[FlowNode]:
        return [edge.target for edge in self.edges if edge.target.kind != "exit"]

    @property
    def nodes(self) -> tuple[int, ...]:
        """Its statements and decisions, numbered from 1 in source order."""
        return tuple(node.number for node in self.flow_nodes)

    @property
    def lines(self) -> tuple[int, ...]:
        return tuple(node.line for node in self.flow_nodes)

    @property
    def pattern(self) -> Pattern:
        passes = max(Counter(self.edges).values(), default=0) + 2
        function = FunctionGoals(self.graph.function, self.graph.flow)
        is_first = function.name == self.graph.program.entry and _is_one_walk(self.graph.program)
        return replace(function.walk(self.edges), passes=passes, opens_run=is_first)

    def numbers(self, width: int = 80) -> str:
        """With the case taken at each switch, and a mark if it does not get to the exit."""
        parts = []
        for node, _, label in self.edges[1 : width + 1]:
            is_case = label not in ("", "true", "false")
            parts.append(f"{node.number}({label})" if is_case else f"{node.number}")
        last = self.edges[-1].target
        if last.kind != "exit":
            parts.append(f"{last.number} …")
        return clipped(" ".join(parts), width)

    def __repr__(self) -> str:
        status = "" if self.tests else f" ({self.status})"
        return f"<Path {self.name}: {self.numbers()}{status}>"


@dataclass(frozen=True, eq=False, repr=False)
class Paths(Sequence[Path], Displayable):
    """Paths by position, by name, or by a list of names. A subset keeps the whole suite."""

    program: Program
    function: str
    suite: Suite
    _paths: tuple[Path, ...]

    def __len__(self) -> int:
        return len(self._paths)

    @overload
    def __getitem__(self, key: int | str) -> Path: ...
    @overload
    def __getitem__(self, key: slice | list[str]) -> "Paths": ...
    def __getitem__(self, key: int | str | slice | list[str]) -> "Path | Paths":
        if isinstance(key, slice):
            return self.only(self._paths[key])
        if isinstance(key, list):
            return self.only(self[name] for name in dict.fromkeys(key))
        if not isinstance(key, str):
            return self._paths[key]
        return look_up("path", key, {path.name: path for path in self._paths})

    def only(self, paths: Iterable[Path]) -> "Paths":
        return replace(self, _paths=tuple(paths))

    @property
    def covered(self) -> "Paths":
        return self.only(path for path in self if path.status == "covered")

    @property
    def infeasible(self) -> "Paths":
        return self.only(path for path in self if path.status == "infeasible")

    @property
    def unknown(self) -> "Paths":
        return self.only(path for path in self if path.status == "unknown")

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        names = ["name", "nodes", "status", "tests", "reason"]
        rows = [[getattr(path, name) for name in names] for path in self]
        return pandas.DataFrame(rows, columns=names).set_index("name")

    def summary(self) -> str:
        counts = status_counts(path.status for path in self)
        return f"{count(len(self), 'path')} of {self.function}: {counts}"

    def __repr__(self) -> str:
        return outline(self.summary(), sorted(self, key=lambda path: not path.tests), _SHOWN)


def paths(
    program: Program,
    tests: Any = None,
    *,
    function: str | None = None,
    passes: int = 2,
    assume: str | None = None,
    seed: int = 0,
) -> Paths:
    """The paths that some tests take or, with no tests, all those of the graph.

    The latter take no edge more than `passes` times, which bounds loops. Each is covered by a new
    test that satisfies `assume`, or proved infeasible, or unknown.

    >>> import testlab
    >>> paths(testlab.from_source("int f(int x) { if (x > 1) x = 1; if (x > 2) x = 2; return x; }"))
    4 paths of f: 2 covered, 2 infeasible...
    """
    check_program("paths", program)
    drawn = graph(program, function)
    if tests is None:
        assume = program.assumption if assume is None else assume
        return _of_graph(drawn, whole("passes", passes, least=1), assume, whole("seed", seed))
    if assume is not None:
        raise LabError("`assume` is for new tests. Leave it out, or give no tests.")
    suite, walker = rows_for(program, tests), Walker(drawn)
    return of_runs(drawn, suite, [walker.walks(run) for run in walker.run(suite, FULL)])


def of_runs(drawn: Graph, suite: Suite, walks: Sequence[Iterable[Walk]]) -> Paths:
    takers = defaultdict(list)
    for test, taken in zip(suite, walks, strict=True):
        for walk in taken:
            takers[walk].append(test)
    if len(takers) > MAX_PATHS_OF_RUNS:
        raise LabError(
            f"These tests take {len(takers):,} paths through {drawn.function}, and the limit is "
            f"{MAX_PATHS_OF_RUNS:,}. Give fewer tests."
        )
    found = (
        Path(f"p{number}", "covered", tuple(takers[walk]), "", drawn, walk)
        for number, walk in enumerate(sorted(takers, key=order), 1)
    )
    return Paths(drawn.program, drawn.function, suite, tuple(found))


def _of_graph(drawn: Graph, passes: int, assume: str | None, seed: int) -> Paths:
    flow, name = drawn.flow, drawn.function
    walks = sorted(bounded_paths(flow.edges, flow.entry, flow.exit, passes, name), key=order)
    listed = [Path(f"p{n}", "unknown", (), "", drawn, walk) for n, walk in enumerate(walks, 1)]
    required = [Requirement(p.name, name, flow.entry.line, "", [(p.pattern,)]) for p in listed]
    goals = cover(drawn.program, "path", required, drawn.program.suite([]), assume, seed)
    found = (
        replace(
            path,
            status=goal.status,
            takers=tuple(goals.suite[name] for name in goal.tests),
            reason=goal.reason,
        )
        for path, goal in zip(listed, goals, strict=True)
    )
    if len(goals.infeasible) == len(goals):
        message = f"No path of {name} is feasible with passes={passes}. A loop may need more."
        warnings.warn(message, LabWarning, stacklevel=3)
    return Paths(drawn.program, name, goals.suite, tuple(found))


@lru_cache(4)
def _is_one_walk(program: Program) -> bool:
    """Whether a test is one walk through the entry, and no earlier call can change it."""
    is_afresh = program.interface.is_main or not hints(program).has_state
    return is_afresh and Structure(program).is_one_walk


def order(walk: Sequence[Edge]) -> list[tuple[int, str]]:
    """Paths are in the order of where they end, whichever test came first."""
    return [(edge.source.number, edge.label) for edge in reversed(walk)]
