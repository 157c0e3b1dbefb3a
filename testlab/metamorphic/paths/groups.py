"""Groups of similar paths, each with the prefix that they share."""

import reprlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any, overload

import numpy

from testlab.c.types import UNKNOWN
from testlab.generation.outcome import Status, outline
from testlab.metamorphic.paths import similarity as measures
from testlab.metamorphic.paths.paths import Path, Paths, order
from testlab.metamorphic.relations.evaluators import Given, evaluator, is_true
from testlab.programs.trace import Step, trace_test
from testlab.suites.calls import Test
from testlab.suites.suite import Suite
from testlab.suites.values import Value
from testlab.support.arguments import whole
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError, look_up
from testlab.support.system import common
from testlab.support.wording import count

if TYPE_CHECKING:
    import pandas

THRESHOLD = 0.5
MAX_COMPARED = 5_000  # paths in a table of similarities, or in a clustering
_SHOWN = 12


@dataclass(frozen=True, repr=False)
class Group:
    name: str
    paths: Paths
    threshold: float  # at which a new path would join it

    @cached_property
    def prefix(self) -> Path:
        """As far as all of its paths go together. For a single path, that is all of it."""
        first = self.paths[0]
        length = min(common(first.edges, path.edges) for path in self.paths)
        status: Status = "covered" if self.suite else "unknown"
        return Path(self.name, status, tuple(self.suite), "", first.graph, first.edges[:length])

    @cached_property
    def suite(self) -> Suite:
        """The tests that take one of its paths."""
        return self.paths.suite.only({name for path in self.paths for name in path.tests})

    def states(self, tests: Any = None) -> dict[str, dict[str, Value]]:
        """For each test that takes the prefix, the variables just before its last node runs."""
        suite = self.suite if tests is None else self.paths.program.suite(tests)
        found = {test.name: self._end_of_prefix(test) for test in suite}
        for name, step in found.items():
            if step and step.variables is None:
                raise LabError(f"Test {name} runs too long for its state to be kept. Leave it out.")
        return {name: step.variables or {} for name, step in found.items() if step}

    def failures(self, condition: Given, tests: Any = None) -> Suite:
        """The tests for which a condition on those `states` is false."""
        program = self.paths.program
        suite = self.suite if tests is None else program.suite(tests)
        if not (states := self.states(suite)):
            raise LabError(f"No test takes the prefix of group {self.name}, so nothing is checked.")
        watched = sorted(program.traced.numbering.variables, key=lambda variable: variable.function)
        kinds = {v.name: v.type for v in watched if v.function in ("", self.paths.function)}
        names = {name: kinds.get(name, UNKNOWN) for state in states.values() for name in state}
        holds = evaluator(condition, program, names, program.tolerance)
        failing = {name for name, state in states.items() if not is_true(holds, state)}
        return suite.only(failing)

    def _end_of_prefix(self, test: Test) -> Step | None:
        wanted = [(edge.source, edge.label) for edge in self.prefix.edges]
        matched: dict[int, int] = {}  # by depth, the edges taken by a call that is on the prefix
        for step in trace_test(self.paths.program, test):
            if step.function != self.paths.function:
                continue
            if step.node.kind == "entry":
                matched[step.depth] = 0
            done = matched.pop(step.depth, None)
            if done == len(wanted):
                return step
            if done is not None and wanted[done] == (step.node, step.outcome):
                matched[step.depth] = done + 1
        return None

    def __repr__(self) -> str:
        sizes = f"{count(len(self.paths), 'path')}, {count(len(self.suite), 'test')}"
        return f"<Group {self.name}: {sizes}, prefix {self.prefix.numbers()}>"


@dataclass(frozen=True, eq=False, repr=False)
class Groups(Sequence[Group], Displayable):
    """Groups by position or by name. They are A, B and so on, and their paths A1, A2 and so on."""

    paths: Paths
    threshold: float | None  # None for clusters
    _groups: tuple[Group, ...]

    def __len__(self) -> int:
        return len(self._groups)

    @overload
    def __getitem__(self, key: int | str) -> Group: ...
    @overload
    def __getitem__(self, key: slice) -> "Groups": ...
    def __getitem__(self, key: int | str | slice) -> "Group | Groups":
        if isinstance(key, slice):
            kept = self._groups[key]
            return Groups(self.paths.only(p for g in kept for p in g.paths), self.threshold, kept)
        if not isinstance(key, str):
            return self._groups[key]
        return look_up("group", key, {group.name: group for group in self._groups})

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        rows = [
            (g.name, tuple(p.name for p in g.paths), g.prefix.nodes, g.suite.names) for g in self
        ]
        names = ["name", "paths", "prefix", "tests"]
        return pandas.DataFrame(rows, columns=names).set_index("name")

    def summary(self) -> str:
        how = "by clustering" if self.threshold is None else f"at threshold {self.threshold:g}"
        paths = f"{count(len(self.paths), 'path')} of {self.paths.function}"
        return f"{paths} in {count(len(self), 'group')}, {how}"

    def __repr__(self) -> str:
        return outline(self.summary(), self._groups, _SHOWN)


def group(paths: Paths, threshold: float = THRESHOLD) -> Groups:
    """Join each two paths that are at least this similar. What is connected is a group.

    So no order of paths or tests matters. Paths that are proved infeasible are left out.

    >>> import testlab
    >>> program = testlab.load("triangle_area")
    >>> [len(found.paths) for found in group(testlab.paths(program, program.suite()))]
    [4, 2, 2, 2, 1]
    """
    if not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
        raise LabError(f"The threshold is from 0 to 1, and {reprlib.repr(threshold)} is not.")
    kept = _feasible("group", paths)
    labels = measures.components([path.nodes for path in kept], threshold)
    return named(paths, kept, labels, float(threshold))


def cluster(paths: Paths, count: int) -> Groups:
    """At most `count` groups, of paths that take much the same edges. It suits loops."""
    kept = _few(_feasible("cluster", paths))
    labels = measures.clusters([path.edges for path in kept], whole("count", count, least=1))
    return named(paths, kept, labels, None)


def similarity(paths: Paths | Groups) -> "pandas.DataFrame":
    """The similarity of each two paths, leaving out those that are proved infeasible."""
    import pandas

    paths = paths.paths if isinstance(paths, Groups) else paths
    _few(_feasible("similarity", paths))
    kept = [path for path in paths if path.status != "infeasible"]
    table, names = numpy.eye(len(kept)), [path.name for path in kept]
    for index, others, similarities in measures.rows([path.nodes for path in kept]):
        table[index, others] = table[others, index] = similarities
    return pandas.DataFrame(table, names, names)


def named(
    paths: Paths, kept: Iterable[Path], labels: Iterable[Hashable], threshold: float | None
) -> Groups:
    members = defaultdict(list)
    for path, label in zip(kept, labels, strict=True):
        members[label].append(path)
    groups = []
    for number, found in enumerate(members.values()):
        name = _letters(number)
        renamed = (replace(path, name=f"{name}{n}") for n, path in enumerate(found, 1))
        groups.append(Group(name, paths.only(renamed), 1 if threshold is None else threshold))
    return Groups(paths.only(p for group in groups for p in group.paths), threshold, tuple(groups))


def _feasible(verb: str, paths: Paths) -> list[Path]:
    if not isinstance(paths, Paths):
        raise LabError(f"{verb} takes what testlab.paths gives, and not {reprlib.repr(paths)}.")
    return sorted((p for p in paths if p.status != "infeasible"), key=lambda p: order(p.edges))


def _few(paths: list[Path]) -> list[Path]:
    if len(paths) > MAX_COMPARED:
        limit = f"the limit of {MAX_COMPARED:,} for comparing each two"
        raise LabError(f"{len(paths):,} paths are past {limit}. Take a slice of them.")
    return paths


def _letters(number: int) -> str:
    """As a spreadsheet names its columns."""
    rounds, last = divmod(number, 26)
    start = _letters(rounds - 1) if rounds else ""
    return start + ascii_uppercase[last]
