"""`rank`: order a program's variables by the mutants that checking them would kill."""

import math
import reprlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy

from testlab.mutation.matrix import KillMatrix, run
from testlab.mutation.mutant import Mutant, Mutants
from testlab.oracle import recording
from testlab.oracle.table import Observations, Truths, killed_by_first, ranked
from testlab.suites.suite import Suite, Test
from testlab.suites.variables import Variable
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError, LabWarning, look_up, unknown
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
    seen = Observations(_matrix(mutants, tests, skip_failing))
    prices = _prices(seen.variables, {} if costs is None else costs)
    ((table, crashed),) = seen.tables([range(len(seen.matrix.suite))])
    kept = seen.steady()
    return Ranking(threshold, seen, kept, table[:, kept], crashed, [prices[n] for n in kept])


def _matrix(mutants: Any, tests: Any, skip_failing: bool) -> KillMatrix:
    if not isinstance(mutants, KillMatrix):
        return run(mutants, tests, skip_failing=skip_failing)
    if tests is not None:
        raise LabError("A kill matrix brings its own tests. Give its .mutants to use others.")
    if mutants.compare != "output":
        raise LabError("A weak matrix stops its runs early. Give its .mutants and its .suite.")
    mutants = mutants.current()
    if not (mutants.suite and (mutants.killed or mutants.live)):
        raise LabError("This matrix has no tests, or no mutants that a test could kill.")
    killable: KillMatrix = mutants[[m for m in mutants.mutants if m not in mutants.equivalent]]
    return killable


def _prices(variables: Sequence[Variable], costs: Mapping[str, float]) -> list[float]:
    names = [each.name for each in variables]
    if not isinstance(costs, Mapping):
        raise LabError('Give the costs as a dict, such as {"internal": 3}.')
    for name, cost in costs.items():
        if name not in (*names, "internal"):
            raise LabError(unknown("variable", name, ["internal", *names]))
        if isinstance(cost, bool) or not (isinstance(cost, Real) and 0 < cost < math.inf):
            raise LabError(f"The cost of {name} must be above 0, and {reprlib.repr(cost)} is not.")
    internal = costs.get("internal", 1)
    return [costs.get(each.name, 1 if each.kind == "output" else internal) for each in variables]


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Displayable):
    """A mutant that crashes or does not end is killed by any oracle, and credits no variable."""

    threshold: float
    _seen: Observations
    _kept: list[int]  # the columns of `_seen` that repeat
    _table: Truths
    _crashed: Truths
    _costs: list[float]

    @property
    def mutants(self) -> Mutants:
        return self._seen.matrix.mutants

    @property
    def suite(self) -> Suite:
        return self._seen.matrix.suite

    @property
    def skipped(self) -> dict[str, str]:
        """The tests that the original fails, and why."""
        return self._seen.matrix.skipped

    @cached_property
    def _variables(self) -> dict[str, Variable]:
        return {each.name: each for each in map(self._seen.variables.__getitem__, self._kept)}

    @cached_property
    def _order(self) -> list[int]:
        return ranked(self._table, self._costs)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """All of them, the best first. Ties go to outputs, and then by the order of the source."""
        return self._names(self._order)

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(name for name, each in self._variables.items() if each.kind == "output")

    @property
    def unwatched(self) -> dict[str, str]:
        """The variables that are left out, and why."""
        unsteady = (each.name for each in self._seen.variables if each.name not in self._variables)
        reasons = dict.fromkeys(unsteady, "it differs between two runs of the original")
        return self.mutants.program.interface.variables.unwatched | reasons

    @property
    def counts(self) -> dict[str, int]:
        """How many mutants each kills by itself, the most first."""
        counts = zip(self._variables, self._table.sum(axis=0).tolist(), strict=True)
        return dict(sorted(counts, key=lambda pair: -pair[1]))

    @cached_property
    def _killed(self) -> list[int]:
        return [n + int(self._crashed.sum()) for n in killed_by_first(self._table, self._order)]

    @property
    def curve(self) -> list[float]:
        """The effectiveness of the first 0, 1, 2, ... variables."""
        return [killed / len(self.mutants) for killed in self._killed]

    @cached_property
    def chosen(self) -> tuple[str, ...]:
        """The first variables, as far as each gains more than the threshold for its cost."""
        return self._chosen(self._table)

    @property
    def size(self) -> int:
        return len(self.chosen)

    def kills(self, variables: Names) -> Mutants:
        """The mutants that an oracle of these variables kills."""
        killed = self._table[:, self._columns(variables)].any(axis=1) | self._crashed
        return Mutants(
            self.mutants.program, (self.mutants[n] for n in killed.nonzero()[0].tolist())
        )

    def effectiveness(self, variables: Names) -> float:
        return len(self.kills(variables)) / len(self.mutants)

    def smallest(self) -> tuple[str, ...]:
        """The fewest variables, or with costs the cheapest, that kill as many as all of them."""
        columns, is_proved = cheapest_cover(self._table, self._costs)
        if not is_proved:
            message = "This oracle is the smallest found, but the search was too long to finish."
            warnings.warn(message, LabWarning, stacklevel=2)
        return self._names(n for n in self._order if n in columns)

    def per_test(self) -> dict[str, tuple[str, ...]]:
        """The variables that would be chosen for each test, if it were the only one."""
        tables = self._seen.tables([range(n, n + 1) for n in range(len(self.suite))])
        pairs = zip(self.suite.names, tables, strict=True)
        return {name: self._chosen(table[:, self._kept]) for name, (table, _) in pairs}

    def record(self, variables: Names | Mapping[str, Names] | None = None) -> Suite:
        """The suite, with the original's values as checks, for a person to review.

        The default is the chosen variables. A dict, such as `per_test` gives, has each test's own.
        Recorded values protect against regressions, and prove nothing about today's code.
        """
        given = self.chosen if variables is None else variables
        if not isinstance(given, Mapping):
            given = dict.fromkeys(self.suite.names, self._names(self._columns(given)))
        own = {self.suite[test].name: self._names(self._columns(v)) for test, v in given.items()}
        return recording.recorded(self.mutants.program, self.suite, own)

    def follow(
        self, mutant: Mutant | str, test: Test | str | int | None = None
    ) -> "pandas.DataFrame":
        """A row for each variable that differs in each call. The default test shows the most."""
        import pandas

        _, _, rows = self._follow(mutant, test)
        return pandas.DataFrame(rows, columns=["call", "variable", "original", "mutant"])

    def _follow(
        self, mutant: Mutant | str, test: Test | str | int | None
    ) -> tuple[Test, int, list[recording.Difference]]:
        """The test, the number of calls that the mutant finishes, and what differs in them."""
        id = self._seen.matrix.id_of(mutant)
        key = test.name if isinstance(test, Test) else test
        followed = self.suite[self._telling(id) if key is None else key]
        ours, theirs = self._seen.watcher.values(followed, self.mutants[id])
        tolerance = self.mutants.program.tolerance
        return (
            followed,
            len(theirs),
            recording.differences(ours, theirs, self._variables, tolerance),
        )

    def _telling(self, id: str) -> int:
        """The test in which the most variables differ, or else the first that gets furthest."""
        watcher, row = self._seen.watcher, self._seen.matrix.counted_rows[id]
        spread = numpy.zeros(len(row), int)
        for block, found in watcher.differences(self.suite, {id: row}):
            for bits in found.values():
                cells = numpy.unpackbits(numpy.frombuffer(bits, numpy.uint8))
                spread[block] = cells.reshape(len(block), -1).sum(axis=1)
        return int(spread.argmax()) if spread.any() else row.index(min(row, key="KCTi.r-".index))

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each variable, in the order of the ranking."""
        import pandas

        return pandas.DataFrame(self.records()).set_index("variable")

    def records(self) -> list[dict[str, Any]]:
        counts, total = self.counts, len(self.mutants)
        return [
            {"variable": name, "kind": self._variables[name].kind, "cost": self._costs[column]}
            | {"kills": counts[name], "added": after - before}
            | {"gain": (after - before) / total, "effectiveness": after / total}
            for name, column, (before, after) in zip(
                self.variables, self._order, pairwise(self._killed), strict=True
            )
        ]

    def _chosen(self, table: Truths) -> tuple[str, ...]:
        order = ranked(table, self._costs)
        added = dict(zip(order, numpy.diff(killed_by_first(table, order)), strict=True))
        total, costs = len(table), self._costs
        return self._names(takewhile(lambda n: added[n] / total / costs[n] > self.threshold, order))

    def _names(self, columns: Iterable[int]) -> tuple[str, ...]:
        return tuple(self._seen.variables[self._kept[n]].name for n in columns)

    def _columns(self, variables: Names) -> list[int]:
        if not isinstance(variables, Iterable):
            raise LabError(f"Give the names of variables, and not {reprlib.repr(variables)}.")
        names = [variables] if isinstance(variables, str) else list(map(str, variables))
        if left_out := [name for name in names if name in self.unwatched]:
            raise LabError(f"testlab cannot check {left_out[0]}: {self.unwatched[left_out[0]]}.")
        numbers = {name: number for number, name in enumerate(self._variables)}
        return [look_up("variable", name, numbers) for name in dict.fromkeys(names)]

    def summary(self) -> str:
        sizes = f"{count(len(self.mutants), 'mutant')} × {count(len(self.suite), 'test')}"
        if not self._table.any():
            crashed = f", except the {self._killed[0]:,} that crash or do not end" * bool(
                self._killed[0]
            )
            return f"{sizes}: no variable tells a mutant from the original{crashed}. Add tests."
        chosen = f"{self.size:,} of {count(len(self.variables), 'variable')}"
        text = f"{sizes}: checking {chosen} kills {self.curve[self.size]:.1%}"
        if len(self.outputs) == len(self.variables):
            return f"{text}. There are no internal variables to check."
        return f"{text}, and checking the outputs {self.effectiveness(self.outputs):.1%}."

    def lines(self, most: int) -> list[str]:
        records = self.records()[:most]
        width = max(len("variable"), *(len(each["variable"]) for each in records))
        lines = [f"      {'variable':<{width}}  kind     kills   adds  effectiveness"]
        lines.append(
            f"      {'(crashes)':<{width + 16}} {self._killed[0]:>6,}  {self.curve[0]:13.1%}"
        )
        row = "{variable:<{0}}  {kind:<7} {kills:>6,} {added:>6,}  {effectiveness:13.1%}"
        for at, each in enumerate(records, 1):
            lines.append(f"{at:>3} {'*' if at <= self.size else ' '} {row.format(width, **each)}")
        rest = len(self.variables) - most
        return lines + [f"      and {rest:,} more"] * (rest > 0)

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *self.lines(_SHOWN)])
