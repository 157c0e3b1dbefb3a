"""From violated and satisfied pairs to the suspicious group, and then to the suspicious lines.

A violation does not say which of its runs was wrong, so a pair covers all that any of them covers.
A source test fails if any of its pairs is violated, and then only those pairs count: in the others
the fault may well have run twice, and cancelled out.
"""

import math
import reprlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from testlab.c.source import printable
from testlab.flow.graph import FlowNode
from testlab.metamorphic.paths.groups import Groups, named
from testlab.metamorphic.paths.similarity import components
from testlab.metamorphic.relations.checking import Findings
from testlab.metamorphic.relations.pairs import Pair, bare
from testlab.programs.program import Program
from testlab.running.native.probes.tracer import PathMark
from testlab.running.records import RunRecord
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError
from testlab.support.wording import count

if TYPE_CHECKING:
    import pandas

Part = TypeVar("Part", bound=Hashable)


def suspicions(
    covered: Mapping[str, Iterable[Part]], failing: Collection[str]
) -> dict[Part, "Spectrum"]:
    """Ochiai's suspicion of each part of a program, from the parts that each test covers.

    It is (failing tests that cover the part) / sqrt(all failing tests × all tests that cover it).
    That is 1 for a part that every failing test covers, and no other test does.

    >>> covered = {"t1": ["if", "then"], "t2": ["if", "else"], "t3": ["if"], "t4": ["if"]}
    >>> {part: found.suspicion for part, found in suspicions(covered, failing={"t1"}).items()}
    {'if': 0.5, 'then': 1.0, 'else': 0.0}
    """
    failures, passes = Counter[Part](), Counter[Part]()
    for test, parts in covered.items():
        for part in dict.fromkeys(parts):  # a test counts once, however often it runs a part
            if test in failing:
                failures[part] += 1
            else:
                passes[part] += 1
    spectra = {}
    for part, tests in (failures + passes).items():
        suspicion = math.sqrt(failures[part] ** 2 / (len(failing) * tests))
        spectra[part] = Spectrum(suspicion, failures[part], passes[part])
    return spectra


class Spectrum(NamedTuple):
    """The source tests, failing and passing, that cover some part of the program."""

    suspicion: float
    failing: int
    passing: int


class Suspect(NamedTuple):
    """A line. Lines of equal suspicion all have the last of their places as their `rank`."""

    rank: int
    file: str
    line: int
    function: str
    text: str
    suspicion: float
    failing: int
    passing: int


@dataclass(frozen=True, eq=False, repr=False)
class Localisation(Displayable):
    """`ranking` has the suspicion of each of the `groups`, and `lines` each line that ran."""

    program: Program
    groups: Groups  # with the paths that only follow-ups take
    lines: tuple[Suspect, ...]
    group_spectra: dict[str, Spectrum]
    node_spectra: dict[FlowNode, Spectrum]
    _pairs: Sequence[Pair]

    @property
    def ranking(self) -> dict[str, float]:
        return {name: spectrum.suspicion for name, spectrum in self.group_spectra.items()}

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each line, the most suspicious first."""
        import pandas

        return pandas.DataFrame(self.lines, columns=Suspect._fields)

    def summary(self) -> str:
        violated = sum(pair.is_violated for pair in self._pairs)
        failing = len({pair.source.name for pair in self._pairs if pair.is_violated})
        pairs = f"{violated:,} of {count(len(self._pairs), 'pair')} violated"
        return f"{self.program.name}: {pairs}, from {count(failing, 'failing test')}"

    def __repr__(self) -> str:
        groups = ", ".join(f"{name} {s:.2f}" for name, s in list(self.ranking.items())[:6])
        lines = (f"{s.suspicion:.2f}  {s.file}:{s.line}  {s.text}" for s in self.lines[:5])
        return "\n  ".join([f"{self.summary()}. Suspicion of the groups: {groups}", *lines])


def localise(findings: Findings) -> Localisation:
    """Rank groups and lines by Ochiai's measure, from what `check_relations` found.

    >>> import testlab
    >>> fault = testlab.faults(testlab.load("triangle_area"))["f4"]
    >>> found = localise(testlab.check_relations(fault))
    >>> next(iter(found.ranking)), found.lines[0].text
    ('E', 'area = sqrt(3) * a * a / 2;')
    """
    if not isinstance(findings, Findings):
        shown = reprlib.repr(findings)
        raise LabError(f"localise takes what testlab.check_relations gives, and not {shown}.")
    pairs = [pair for finding in findings.values() for pair in finding.pairs]
    if not any(pair.is_violated for pair in pairs):
        raise LabError("No relation was violated, so there is no fault to look for.")
    runner, groups = findings.runner, _with_follow_ups(findings, pairs)
    failing = {pair.source.name for pair in pairs if pair.is_violated}
    runs: dict[str, list[RunRecord]] = defaultdict(list)
    for pair in pairs:
        if pair.is_violated or pair.source.name not in failing:
            runs[pair.source.name] += (record for record, _ in runner.runs(pair.tests))

    def spectra(parts_of: Callable[[RunRecord], Iterable[Part]]) -> dict[Part, Spectrum]:
        covered = {test: chain(*map(parts_of, records)) for test, records in runs.items()}
        return suspicions(covered, failing)

    walks, marks = runner.walker.walks, runner.walker.marks
    owners = {path.edges: group.name for group in groups for path in group.paths}
    by_group = spectra(lambda record: [owners[walk] for walk in walks(record)])
    for walk, spectrum in spectra(walks).items():  # a fault may lie on just one of a group's paths
        by_group[owners[walk]] = max(by_group[owners[walk]], spectrum)
    names = [group.name for group in groups if group.name in by_group]
    names.sort(key=lambda name: -by_group[name].suspicion)
    ranking = {name: by_group[name] for name in names}

    by_mark = spectra(lambda record: compress(marks.values(), record.probes))
    nodes = {mark: by_mark[mark] for mark in by_mark if mark.node.syntax and not mark.label}
    by_node = {mark.node: spectrum for mark, spectrum in nodes.items()}
    return Localisation(findings.program, groups, _lines(nodes), ranking, by_node, pairs)


def _lines(nodes: dict[PathMark, Spectrum]) -> tuple[Suspect, ...]:
    """A line is as suspicious as its worst node."""
    lines: dict[tuple[str, int], Suspect] = {}
    for mark in sorted(nodes, key=lambda mark: (-nodes[mark].suspicion, mark.node.line)):
        file, line = mark.node.span.file, mark.node.line
        text = printable(file.lines[line - 1].strip())
        suspect = Suspect(0, file.name, line, mark.function, text, *nodes[mark])
        lines.setdefault((file.name, line), suspect)
    last = {suspect.suspicion: place for place, suspect in enumerate(lines.values(), 1)}
    return tuple(suspect._replace(rank=last[suspect.suspicion]) for suspect in lines.values())


def _with_follow_ups(findings: Findings, pairs: Sequence[Pair]) -> Groups:
    """The suite's groups keep their names. A new path joins the first that it is connected to."""
    runner, known = findings.runner, findings.groups
    later = [bare(test, "follow-up") for pair in pairs for test in pair.follow_ups]
    everything = runner.paths(findings.suite + later)
    paths = {path.edges: path for path in everything}
    old = [paths.pop(path.edges) for path in known.paths]
    new = list(paths.values())
    joined = components([path.nodes for path in old + new], runner.threshold)
    labels: list[Hashable] = [group.name for group in known for _ in group.paths]
    first_group: dict[int, Hashable] = {}  # in each component
    for component, name in zip(joined, labels, strict=False):
        first_group.setdefault(component, name)
    labels += [first_group.get(component, component) for component in joined[len(old) :]]
    return named(everything, old + new, labels, runner.threshold)
