"""`rank`: order a program's variables by the mutants that checking them would kill."""

import math
import reprlib
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy

from testlab.mutation.matrix import KillMatrix, run
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.table import Column, KillTable, furthest
from testlab.oracle import recording
from testlab.oracle.greedy import Kills, greedy_oracle, killed_by_first, ranked
from testlab.oracle.observations import CRASHES, Observations
from testlab.suites.calls import Test
from testlab.suites.suite import Suite
from testlab.suites.variables import Variable
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError, LabWarning, unknown
from testlab.support.set_cover import cheapest_cover
from testlab.support.wording import count

if TYPE_CHECKING:
    import pandas

Names = str | Iterable[str]
_SHOWN = 15


def rank(
    mutants: Mutant | Iterable[Mutant] | KillMatrix,
    tests: Any = None,
    *,
    costs: Mapping[str, float] | None = None,
    threshold: float = 0,
    skip_failing: bool = False,
) -> "Ranking":
    """Rank every variable and output by greedy set cover.

    A kill matrix brings its own tests, and its equivalent mutants are left out. `costs` gives the
    effort of checking a variable, by its name or for all that are "internal"; the default is 1.
    Variables are chosen until one gains no more than `threshold`, a share of the mutants.

    >>> import testlab
    >>> rank(testlab.mutate(testlab.load("gcd"), "ROR")).chosen
    ('gcd.return',)
    """
    if isinstance(threshold, bool) or not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        shown = reprlib.repr(threshold)
        raise LabError(f"The threshold is a share from 0 to 1, such as 0.01, and {shown} is not.")
    observations = Observations(_matrix(mutants, tests, skip_failing))
    all_costs = _costs(observations.variables, {} if costs is None else costs)
    (table,) = observations.tables([range(len(observations.matrix.suite))])
    return Ranking(threshold, observations.steady(), all_costs, observations, table)


def _matrix(mutants: Any, tests: Any, skip_failing: bool) -> KillMatrix:
    if not isinstance(mutants, KillMatrix):
        return run(mutants, tests, skip_failing=skip_failing)
    if tests is not None:
        raise LabError("A kill matrix brings its own tests. Give its .mutants to use others.")
    if mutants.is_weak:
        raise LabError("A weak matrix stops its runs early. Give its .mutants and its .suite.")
    matrix = mutants.current()
    if not (matrix.suite and (matrix.killed or matrix.live)):
        raise LabError("This matrix has no tests, or no mutants that a test could kill.")
    killable: KillMatrix = matrix[[id for id in matrix.rows if not matrix.equivalence(id)]]
    return killable


def _costs(variables: Mapping[str, Variable], given: Mapping[str, float]) -> dict[str, float]:
    """The cost of every variable."""
    if not isinstance(given, Mapping):
        raise LabError('Give the costs as a dict, such as {"internal": 3}.')
    for name, cost in given.items():
        if name not in variables and name != "internal":
            raise LabError(unknown("variable", name, ["internal", *variables]))
        if isinstance(cost, bool) or not (isinstance(cost, Real) and 0 < cost < math.inf):
            raise LabError(f"The cost of {name} must be above 0, and {reprlib.repr(cost)} is not.")
    internal = given.get("internal", 1)
    return {
        name: given.get(name, 1 if variable.kind == "output" else internal)
        for name, variable in variables.items()
    }


class FollowedMutant(NamedTuple):
    """How a mutant's variables differ from the original's in one test."""

    test: Test
    finished: int  # how many of the test's calls the mutant finishes
    differences: list[recording.Difference]


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Displayable):
    """A mutant that crashes or does not end is killed by any oracle, and credits no variable."""

    threshold: float
    watched: dict[str, Variable]  # the outputs, and then the rest in the order of the source
    costs: dict[str, float]
    _observations: Observations
    _unranked: KillTable[Column]

    @property
    def matrix(self) -> KillMatrix:
        """What each test does to each mutant."""
        return self._observations.matrix

    @cached_property
    def table(self) -> KillTable[Column]:
        """What each variable does to each mutant: the column `CRASHES`, and then the best first."""
        table: KillTable[Column] = self._unranked[:, [CRASHES, *self.variables]]
        return table

    @property
    def mutants(self) -> Mutants:
        return self.matrix.mutants

    @property
    def suite(self) -> Suite:
        return self.matrix.suite

    @property
    def skipped(self) -> dict[str, str]:
        """The tests that the original fails, and why."""
        return self.matrix.skipped

    @cached_property
    def _kills(self) -> Kills:
        return self._kills_in(self._unranked)

    def _kills_in(self, table: KillTable[Column]) -> Kills:
        return {name: table.kills[name] for name in self.watched}

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """All of them, the best first. Ties go to outputs, and then by the order of the source."""
        return tuple(ranked(self._kills, self.costs))

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(name for name, variable in self.watched.items() if variable.kind == "output")

    @property
    def unwatched(self) -> dict[str, str]:
        """The variables that are left out, and why."""
        unsteady = [name for name in self._observations.variables if name not in self.watched]
        reasons = dict.fromkeys(unsteady, "it differs between two runs of the original")
        return self.mutants.program.variables.unwatched | reasons

    @property
    def counts(self) -> dict[str, int]:
        """How many mutants each kills by itself, the most first."""
        names = sorted(self.watched, key=lambda name: -len(self._kills[name]))
        return {name: len(self._kills[name]) for name in names}

    @property
    def crashed(self) -> int:
        """How many mutants crash or do not end."""
        return len(self._unranked.kills[CRASHES.name])

    def killed_by_first(self, variables: Iterable[str]) -> list[int]:
        """How many mutants the first 0, 1, 2, ... of these kill, with those that crash."""
        return [self.crashed + killed for killed in killed_by_first(self._kills, variables)]

    @property
    def curve(self) -> list[float]:
        """The effectiveness of the first 0, 1, 2, ... variables."""
        return [killed / len(self.mutants) for killed in self.killed_by_first(self.variables)]

    @cached_property
    def chosen(self) -> tuple[str, ...]:
        """The first variables, as far as each gains more than the threshold for its cost."""
        return self._oracle_for(self._kills)

    def _oracle_for(self, kills: Kills) -> tuple[str, ...]:
        return tuple(greedy_oracle(kills, len(self.mutants), self.costs, self.threshold))

    @property
    def size(self) -> int:
        return len(self.chosen)

    def kills(self, variables: Names) -> Mutants:
        """The mutants that an oracle of these variables kills."""
        return self.mutants.only(self._killed_ids(variables))

    def _killed_ids(self, variables: Names) -> set[str]:
        kills = self._unranked.kills
        return kills[CRASHES.name].union(*(kills[name] for name in self.names_in(variables)))

    def effectiveness(self, variables: Names) -> float:
        return len(self._killed_ids(variables)) / len(self.mutants)

    def gains(self, variables: Names) -> dict[str, int]:
        """How many more mutants each variable would kill, beside these."""
        killed = self._killed_ids(variables)
        return {name: len(kills - killed) for name, kills in self._kills.items()}

    def smallest(self) -> tuple[str, ...]:
        """The fewest variables, or with costs the cheapest, that kill as many as all of them."""
        names = list(self.watched)
        is_kill = self._unranked[:, names].to_numpy()
        columns, is_proved = cheapest_cover(is_kill, [self.costs[name] for name in names])
        if not is_proved:
            message = "This oracle is the smallest found, but the search was too long to finish."
            warnings.warn(message, LabWarning, stacklevel=2)
        return tuple(sorted((names[column] for column in columns), key=self.variables.index))

    def per_test(self) -> dict[str, tuple[str, ...]]:
        """The variables that would be chosen for each test, if it were the only one."""
        tables = self._observations.tables([range(n, n + 1) for n in range(len(self.suite))])
        return {
            name: self._oracle_for(self._kills_in(table))
            for name, table in zip(self.suite.names, tables, strict=True)
        }

    def record(self, variables: Names | Mapping[str, Names] | None = None) -> Suite:
        """The suite, with the original's values as checks, for a person to review.

        The default is the chosen variables. A dict, such as `per_test` gives, has each test's own.
        Recorded values protect against regressions, and prove nothing about today's code.
        """
        given = self.chosen if variables is None else variables
        if isinstance(given, Mapping):
            by_test = {self.suite[test].name: self.names_in(own) for test, own in given.items()}
        else:
            by_test = dict.fromkeys(self.suite.names, self.names_in(given))
        return recording.recorded(self.mutants.program, self.suite, by_test)

    def follow(
        self, mutant: Mutant | str, test: Test | str | int | None = None
    ) -> "pandas.DataFrame":
        """A row for each variable that differs in each call. The default test shows the most."""
        import pandas

        rows = self.followed(mutant, test).differences
        return pandas.DataFrame(rows, columns=["call", "variable", "original", "mutant"])

    def followed(
        self, mutant: Mutant | str, test: Test | str | int | None = None
    ) -> FollowedMutant:
        """What `follow` makes its table from."""
        id = self.matrix.id_of(mutant)
        position = self._most_telling_test(id) if test is None else self.matrix.position(test)
        test = self.suite[position]
        ours, theirs = self._observations.watcher.values(test, self.mutants[id])
        tolerance = self.mutants.program.tolerance
        differences = recording.differences(ours, theirs, self.watched, tolerance)
        return FollowedMutant(test, len(theirs), differences)

    def _most_telling_test(self, id: str) -> int:
        """The test in which the most variables differ, or else the first that gets furthest."""
        row = self.matrix.counted_rows[id]
        differing = numpy.zeros(len(row), int)
        for block, found in self._observations.watcher.differences(self.suite, {id: row}):
            if id in found:
                bits = numpy.unpackbits(numpy.frombuffer(found[id], numpy.uint8))
                differing[block] = bits.reshape(len(block), -1).sum(axis=1)
        return int(differing.argmax()) if differing.any() else row.index(furthest(row))

    def names_in(self, variables: Names) -> list[str]:
        """The names that a user gave, each once. It refuses one that cannot be checked."""
        if not isinstance(variables, Iterable):
            raise LabError(f"Give the names of variables, and not {reprlib.repr(variables)}.")
        names = [variables] if isinstance(variables, str) else list(map(str, variables))
        unwatched = self.unwatched
        for name in names:
            if name in unwatched:
                raise LabError(f"testlab cannot check {name}: {unwatched[name]}.")
            if name not in self.watched:
                raise LabError(unknown("variable", name, self.watched))
        return list(dict.fromkeys(names))

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each variable, in the order of the ranking."""
        import pandas

        return pandas.DataFrame(self.records()).set_index("variable")

    def records(self) -> list[dict[str, Any]]:
        steps = pairwise(self.killed_by_first(self.variables))
        return [
            {
                "variable": name,
                "kind": self.watched[name].kind,
                "cost": self.costs[name],
                "kills": len(self._kills[name]),
                "added": after - before,
                "gain": (after - before) / len(self.mutants),
                "effectiveness": after / len(self.mutants),
            }
            for name, (before, after) in zip(self.variables, steps, strict=True)
        ]

    def summary(self) -> str:
        sizes = f"{count(len(self.mutants), 'mutant')} × {count(len(self.suite), 'test')}"
        if not any(self._kills.values()):
            text = f"{sizes}: no variable tells a mutant from the original"
            if self.crashed:
                text += f", except the {self.crashed:,} that crash or do not end"
            return f"{text}. Add tests."
        chosen = f"{self.size:,} of {count(len(self.variables), 'variable')}"
        text = f"{sizes}: checking {chosen} kills {self.curve[self.size]:.1%}"
        if len(self.outputs) == len(self.variables):
            return f"{text}. There are no internal variables to check."
        return f"{text}, and checking the outputs {self.effectiveness(self.outputs):.1%}."

    def lines(self, most: int) -> list[str]:
        """The first variables as a table of text. A star marks those that are chosen."""
        width = max(map(len, ["variable", *self.variables[:most]]))
        lines = [
            f"      {'variable':<{width}}  kind     kills   adds  effectiveness",
            f"      {CRASHES.name:<{width + 16}} {self.crashed:>6,}  {self.curve[0]:13.1%}",
        ]
        row = "{variable:<{0}}  {kind:<7} {kills:>6,} {added:>6,}  {effectiveness:13.1%}"
        for place, record in enumerate(self.records()[:most], 1):
            star = "*" if place <= self.size else " "
            lines.append(f"{place:>3} {star} {row.format(width, **record)}")
        if len(self.variables) > most:
            lines.append(f"      and {len(self.variables) - most:,} more")
        return lines

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *self.lines(_SHOWN)])
