"""Judge relations by the mutants that they catch."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from testlab.metamorphic.paths.groups import THRESHOLD
from testlab.metamorphic.relations.checking import Findings, check_relations
from testlab.metamorphic.relations.judging import Judge
from testlab.metamorphic.relations.pairs import Pair
from testlab.metamorphic.relations.relation import Relation
from testlab.metamorphic.relations.zones import ZoneMap, grid
from testlab.mutation.engines import ENGINES
from testlab.mutation.matrix import CELLS, KillMatrix
from testlab.mutation.mutant import Mutant, Mutants, as_mutants
from testlab.suites.suite import Suite, Test
from testlab.support.arguments import whole
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError, LabWarning, unknown
from testlab.support.set_cover import greedy_cover

if TYPE_CHECKING:
    import pandas

Names = str | Iterable[str] | None


class _Table(KillMatrix):
    """The one table of what kills what, with a test of no calls standing for each relation."""

    _noun = "relation"

    @property
    def _legend(self) -> dict[str, str]:
        own = {"-": "not reached", ".": "held", "K": "violated"}
        return own | {letter: CELLS[letter] for letter in "CT"}


@dataclass(frozen=True, eq=False, repr=False)
class RelationMatrix(Displayable):
    """A row for each mutant and a column for each relation. A capital letter is a kill.

    A crash kills whatever the relation says, so only a violation counts towards a region.
    """

    mutants: Mutants
    findings: Findings  # on the original
    _pairs: list[Pair]  # those that hold there
    _rows: dict[str, str]  # a letter for each pair
    _engine: str

    @cached_property
    def _spans(self) -> dict[str, list[int]]:
        spans: dict[str, list[int]] = {name: [] for name in self.findings}
        for index, pair in enumerate(self._pairs):
            spans[pair.relation].append(index)
        return spans

    @cached_property
    def _table(self) -> KillMatrix:
        parts = [slice(own[0], own[-1] + 1) if own else slice(0) for own in self._spans.values()]
        rows = {
            id: "".join(next((c for c in "KCT." if c in row[part]), "-") for part in parts)
            for id, row in self._rows.items()
        }
        columns = Suite(self.mutants.program.interface, tuple(Test(n, ()) for n in self.findings))
        captions = {name: relation.follow_up_text for name, relation in self.relations.items()}
        return _Table(self.mutants, columns, rows, _captions=captions)

    @property
    def relations(self) -> dict[str, Relation]:
        return {name: finding.rule.relation for name, finding in self.findings.items()}

    @property
    def killed(self) -> Mutants:
        return self._table.killed

    @property
    def live(self) -> Mutants:
        return self._table.live

    @property
    def score(self) -> float:
        return self._table.score

    def violations(self, mutant: Mutant | str, relations: Names = None) -> Suite:
        """The tests on which a mutant violates any of these relations, by default of all."""
        row = self._rows[self._table.id_of(mutant)]
        return self._sources(index for index in self._indices(relations) if row[index] == "K")

    def region(self, relations: Names = None) -> Suite:
        """The metamorphic region: the tests on which some mutant violates one of the relations."""
        return self._sources(index for index in self._indices(relations) if self._caught[index])

    def blind_zone(self, relations: Names = None) -> Suite:
        """The rest of their domain. It is blind to these mutants, and perhaps not to others."""
        region = set(self.region(relations).names)
        indices = self._indices(relations)
        return self._sources(i for i in indices if self._pairs[i].source.name not in region)

    def zone_map(self, relations: Names, /, **inputs: Any) -> ZoneMap:
        """Map the blind zone over two parameters, each given as a range or a list.

        Each other parameter is given as a value, or as C that works it out from those two.
        """
        names, points = self._names(relations), grid(self.mutants.program, inputs)
        runner = self.findings.runner
        check = partial(check_relations, threshold=runner.threshold, function=runner.graph.function)
        findings = check(self.mutants.program, [self.relations[n] for n in names], points.suite)
        matrix, pairs = judge_relations(self.mutants, findings, self._engine), defaultdict(list)
        for index, pair in enumerate(matrix._pairs):
            pairs[pair.source.name].append(index)
        rows = matrix._rows.values()
        caught = {t: sum("K" in itemgetter(*own)(row) for row in rows) for t, own in pairs.items()}
        violated = frozenset(name for each in findings.values() for name in each.violated.names)
        return ZoneMap(tuple(names), len(self.mutants), points, caught, violated)

    def rates(self) -> "pandas.DataFrame":
        """For each relation, the mutants that it kills, and the tests that it is blind on."""
        import pandas

        letters, rows = self.to_pandas(), {}
        for name, own in self._spans.items():
            violated, killed = (letters[name].isin([*kinds]).sum() for kinds in ("K", "KCT"))
            rate = killed / len(self.mutants) if own else float("nan")
            rows[name] = len(own), len(self.blind_zone(name)), violated, killed, rate
        names = ["tests", "blind_tests", "mutants_violating", "mutants_killed", "rate"]
        return pandas.DataFrame.from_dict(rows, "index", columns=names).rename_axis("relation")

    def fewest(self, most: int | None = None) -> list[str]:
        """The fewest relations that kill all that any kills; or greedily the best `most`."""
        smallest = list(self._table.smallest_suite().names)
        if most is None or len(smallest) <= whole("most", most, least=1):
            return smallest
        kills = zip(self.findings, self._table.to_numpy().T, strict=True)
        return greedy_cover({name: set(column.nonzero()[0]) for name, column in kills})[:most]

    def to_pandas(self) -> "pandas.DataFrame":
        """The letters, with the mutants' ids as the index and the relations as the columns."""
        return self._table.to_pandas()

    @cached_property
    def _caught(self) -> list[int]:
        """For each pair, how many mutants violate it."""
        cells, width = "".join(self._rows.values()), len(self._pairs)
        return [cells[index::width].count("K") for index in range(width)]

    def _names(self, relations: Names) -> list[str]:
        given = self._spans if relations is None else relations
        names = [given] if isinstance(given, str) else list(given)
        if odd := [name for name in names if not (isinstance(name, str) and name in self._spans)]:
            raise LabError(unknown("relation", odd[0], self._spans))
        return names

    def _indices(self, relations: Names) -> list[int]:
        return [index for name in self._names(relations) for index in self._spans[name]]

    def _sources(self, indices: Iterable[int]) -> Suite:
        return self.findings.suite.only({self._pairs[index].source.name for index in indices})

    def __repr__(self) -> str:
        return f"<RelationMatrix of {self.mutants.program.name}, {self._table.summary()}>"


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
        if unsteady := applied - violated - len(matrix._spans[name]):
            yield f"{unsteady:,} pairs of {name} differ between two runs, and are set aside."


def judge_relations(mutants: Mutants, findings: Findings, engine: str) -> RelationMatrix:
    pairs = [pair for each in findings.values() for pair in each.pairs if not pair.is_violated]
    if not pairs:
        return RelationMatrix(mutants, findings, [], dict.fromkeys(mutants.ids, ""), engine)
    rules = {name: finding.rule.lenient() for name, finding in findings.items()}
    judge = Judge(mutants, pairs, rules, engine)
    return RelationMatrix(mutants, findings, judge.pairs, judge.rows(), engine)
