"""Judge relations by the mutants that they catch."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from testlab.metamorphic.paths.groups import THRESHOLD
from testlab.metamorphic.relations.checking import Findings, check_relations
from testlab.metamorphic.relations.judging import PairJudge
from testlab.metamorphic.relations.pairs import Pair
from testlab.metamorphic.relations.relation import Relation
from testlab.metamorphic.relations.zones import ZoneMap, grid
from testlab.mutation.engines import ENGINES
from testlab.mutation.mutant import Mutant, Mutants, as_mutants
from testlab.mutation.table import Cell, Column, KillTable, furthest, legend_with
from testlab.suites.suite import Suite
from testlab.support.arguments import whole
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError, LabWarning, unknown
from testlab.support.set_cover import greedy_cover

if TYPE_CHECKING:
    import numpy
    import pandas

Names = str | Iterable[str] | None
_LEGEND = legend_with(survived="held", different="violated")


@dataclass(frozen=True, eq=False, repr=False)
class RelationMatrix(Displayable):
    """A row for each mutant and a column for each relation. A capital letter is a kill.

    A crash kills whatever the relation says, so only a violation counts towards a region.
    """

    findings: Findings  # on the original
    by_pair: KillTable[Pair]  # its columns are the pairs that hold there, relation by relation
    _engine: str

    @cached_property
    def table(self) -> KillTable[Column]:
        """A relation's cell is the furthest that any of its pairs got."""
        spans = [slice(span.start, span.stop) for span in self._spans.values()]
        rows = {
            id: "".join(furthest(row[span]) for span in spans)
            for id, row in self.by_pair.rows.items()
        }
        columns = [
            Column(name, relation.follow_up_text) for name, relation in self.relations.items()
        ]
        return KillTable(self.mutants, columns, rows, noun="relation", own_legend=_LEGEND)

    @cached_property
    def _spans(self) -> dict[str, range]:
        """Where each relation's pairs are among the columns of `by_pair`."""
        sizes = Counter(pair.relation for pair in self.by_pair.columns)
        spans, start = {}, 0
        for name in self.findings:
            spans[name] = range(start, start + sizes[name])
            start += sizes[name]
        return spans

    @property
    def relations(self) -> dict[str, Relation]:
        return {name: finding.rule.relation for name, finding in self.findings.items()}

    @property
    def mutants(self) -> Mutants:
        return self.by_pair.mutants

    @property
    def killed(self) -> Mutants:
        return self.table.killed

    @property
    def live(self) -> Mutants:
        return self.table.live

    @property
    def score(self) -> float:
        return self.table.score

    def pairs(self, relations: Names = None) -> list[Pair]:
        """The pairs that hold on the original, of these relations or of all."""
        return [self.by_pair.columns[position] for position in self._positions(relations)]

    def pairs_with(self, cell: str, mutant: Mutant | str, relations: Names = None) -> list[Pair]:
        """Those of `pairs` that have this cell in a mutant's row."""
        row, pairs = self.by_pair.rows[self.by_pair.id_of(mutant)], self.by_pair.columns
        return [pairs[position] for position in self._positions(relations) if row[position] == cell]

    def violations(self, mutant: Mutant | str, relations: Names = None) -> Suite:
        """The tests on which a mutant violates any of these relations, by default of all."""
        return self._sources(self.pairs_with(Cell.DIFFERENT, mutant, relations))

    def region(self, relations: Names = None) -> Suite:
        """The metamorphic region: the tests on which some mutant violates one of the relations."""
        positions = [n for n in self._positions(relations) if self._violators[n].any()]
        return self._sources(self.by_pair.columns_at(positions))

    def blind_zone(self, relations: Names = None) -> Suite:
        """The rest of their domain. It is blind to these mutants, and perhaps not to others."""
        region = set(self.region(relations).names)
        pairs = self.pairs(relations)
        return self._sources(pair for pair in pairs if pair.source.name not in region)

    def zone_map(self, relations: Names, /, **inputs: Any) -> ZoneMap:
        """Map the blind zone over two parameters, each given as a range or a list.

        Each other parameter is given as a value, or as C that works it out from those two.
        """
        program, runner = self.mutants.program, self.findings.runner
        names, points = self._names(relations), grid(program, inputs)
        findings = check_relations(
            program,
            [self.relations[name] for name in names],
            points.suite,
            threshold=runner.threshold,
            function=runner.graph.function,
        )
        caught = judge_relations(self.mutants, findings, self._engine)._violators_by_source()
        violated = {name for finding in findings.values() for name in finding.violated.names}
        return ZoneMap(tuple(names), len(self.mutants), points, caught, frozenset(violated))

    def rates(self) -> "pandas.DataFrame":
        """For each relation, the mutants that it kills, and the tests that it is blind on."""
        import pandas

        rows = {}
        for position, (name, span) in enumerate(self._spans.items()):
            violating = sum(row[position] == Cell.DIFFERENT for row in self.table)
            killed = len(self.table.kills[name])
            rate = killed / len(self.mutants) if span else float("nan")
            rows[name] = len(span), len(self.blind_zone(name)), violating, killed, rate
        names = ["tests", "blind_tests", "mutants_violating", "mutants_killed", "rate"]
        return pandas.DataFrame.from_dict(rows, "index", columns=names).rename_axis("relation")

    def fewest(self, most: int | None = None) -> list[str]:
        """The fewest relations that kill all that any kills; or greedily the best `most`."""
        smallest = [self.table.names[position] for position in self.table.fewest_columns()]
        if most is None or len(smallest) <= whole("most", most, least=1):
            return smallest
        return greedy_cover(self.table.kills)[:most]

    def to_pandas(self) -> "pandas.DataFrame":
        """The letters, with the mutants' ids as the index and the relations as the columns."""
        return self.table.to_pandas()

    @cached_property
    def _violators(self) -> "numpy.typing.NDArray[numpy.bool]":
        """For each pair and each mutant, whether the mutant violates it."""
        import numpy

        return numpy.equal(self.by_pair.letters().T, ord(Cell.DIFFERENT))

    def _violators_by_source(self) -> dict[str, int]:
        """For each source test, how many mutants violate one of its pairs."""
        by_source = defaultdict(list)
        for position, pair in enumerate(self.by_pair.columns):
            by_source[pair.source.name].append(position)
        return {
            name: int(self._violators[positions].any(axis=0).sum())
            for name, positions in by_source.items()
        }

    def _names(self, relations: Names) -> list[str]:
        given = self._spans if relations is None else relations
        names = [given] if isinstance(given, str) else list(given)
        for name in names:
            if not (isinstance(name, str) and name in self._spans):
                raise LabError(unknown("relation", name, self._spans))
        return names

    def _positions(self, relations: Names) -> list[int]:
        return [position for name in self._names(relations) for position in self._spans[name]]

    def _sources(self, pairs: Iterable[Pair]) -> Suite:
        return self.findings.suite.only({pair.source.name for pair in pairs})

    def __repr__(self) -> str:
        return f"<RelationMatrix of {self.mutants.program.name}, {self.table.summary()}>"


def run_relations(
    mutants: Mutant | Iterable[Mutant],
    relations: Any = None,
    tests: Any = None,
    *,
    threshold: float = THRESHOLD,
    function: str | None = None,
    engine: str = "schemata",
) -> RelationMatrix:
    """Check the relations on the original, then on every mutant or faulty version.

    A pair that the original violates is set aside, with a warning. Groups are the original's.

    >>> import testlab
    >>> matrix = run_relations(testlab.faults(testlab.load("triangle_area")))
    >>> len(matrix.violations("f3", ["R4", "R5", "R6"]))
    8
    """
    if engine not in ENGINES:
        raise LabError(unknown("engine", engine, ENGINES))
    if not (mutants := as_mutants(mutants)):
        raise LabError("There are no mutants to run. Choose other operators, or another entry.")
    program = mutants.program
    findings = check_relations(program, relations, tests, threshold=threshold, function=function)
    matrix = judge_relations(mutants, findings, engine)
    for message in _left_out(matrix):
        warnings.warn(message, LabWarning, stacklevel=2)
    return matrix


def _left_out(matrix: RelationMatrix) -> Iterator[str]:
    for name, finding in matrix.findings.items():
        applied, violated = len(finding.pairs), len(finding.violated)
        if violated:
            yield (
                f"The original violates {name} on {violated:,} of {applied:,} tests, which are set "
                f"aside. Either the relation or the program is wrong.\n{finding.counterexample}"
            )
        if not applied:
            yield f"{name} applies to none of the tests, so it can kill nothing."
        unsteady = applied - violated - len(matrix.pairs(name))
        if unsteady:
            yield f"{unsteady:,} pairs of {name} differ between two runs, and are set aside."


def judge_relations(mutants: Mutants, findings: Findings, engine: str) -> RelationMatrix:
    pairs = [pair for finding in findings.values() for pair in finding.pairs]
    pairs = [pair for pair in pairs if not pair.is_violated]
    rows = dict.fromkeys(mutants.ids, "")
    if pairs:
        rules = {name: finding.rule.lenient() for name, finding in findings.items()}
        judge = PairJudge(mutants, pairs, rules, engine)
        pairs, rows = judge.pairs, judge.rows()
    by_pair = KillTable(mutants, pairs, rows, noun="pair", own_legend=_LEGEND)
    return RelationMatrix(findings, by_pair, engine)
