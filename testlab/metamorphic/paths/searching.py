"""Look for inputs that take given paths or prefixes, and count what that costs."""

import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Any

from testlab.generation.generate import model_of
from testlab.generation.search.bit_strings import BYTE, BitStrings, Ranges
from testlab.generation.search.genes import genes
from testlab.generation.search.genetic import Settings
from testlab.generation.search.random_tests import inputs_of, random_tests
from testlab.metamorphic.paths.attempts import MAX_RUNS, Attempt, Population, evolve, solve
from testlab.metamorphic.paths.groups import Group, Groups
from testlab.metamorphic.paths.paths import Path, Paths
from testlab.programs.program import Program
from testlab.suites.calls import Test
from testlab.suites.suite import Suite
from testlab.support.arguments import whole
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError, unknown
from testlab.support.system import progress
from testlab.support.wording import clipped, count

if TYPE_CHECKING:
    import pandas

METHODS = ("genetic", "random", "solver")
MAX_POPULATION, MAX_INDIVIDUALS = MAX_RUNS, 2_000_000
_PAPER = Settings()


@dataclass(frozen=True, eq=False, repr=False)
class Search(Displayable):
    program: Program
    method: str
    _trials: tuple[Attempt, ...]

    @cached_property
    def suite(self) -> Suite:
        """The different inputs that were found, each named after its target and its seed."""
        found: dict[str, Test] = {}
        for trial in self._trials:
            if trial.test:
                name = f"{trial.target.name}-{trial.seed}"
                found.setdefault(inputs_of(trial.test), Test(name, trial.test.calls))
        return self.program.suite(list(found.values()))

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each target and seed. A trial that fails has spent its whole budget."""
        import pandas

        names = ["method", "target", "seed", "found", "generations", "runs", "seconds", "fitness"]
        rows = [
            (self.method, t.target.name, t.seed, bool(t.test), *_costs(t)) for t in self._trials
        ]
        return pandas.DataFrame(rows, columns=names)

    def summary(self) -> str:
        trials = self._trials
        successes = [trial for trial in trials if trial.test]
        targets = dict.fromkeys(trial.target.name for trial in trials)
        text = (
            f"{self.method} search for {count(len(targets), 'target')}: "
            f"{len(successes):,} of {count(len(trials), 'trial')} found a test, "
            f"in {count(sum(trial.runs for trial in trials), 'run')}"
        )
        met = {trial.target.name for trial in successes}
        if unmet := ", ".join(name for name in targets if name not in met):
            text += f". None was found for {clipped(unmet, 60)}"
            if self.method != "solver":
                text += " within the `ranges` and the lengths of `like`"
        return text

    def __repr__(self) -> str:
        return f"<Search of {self.program.entry}, {self.summary()}>"


def _costs(trial: Attempt) -> tuple[object, ...]:
    return len(trial.history), trial.runs, trial.seconds, tuple(trial.history)


def search(
    targets: Groups | Paths | Group | Path | Iterable[Group | Path],
    method: str = "genetic",
    *,
    trials: int = 5,
    seed: int = 0,
    assume: str | None = None,
    ranges: Ranges = BYTE,
    like: Any = None,
    population: int = _PAPER.population,
    selection: float = _PAPER.selection,
    crossover: float = _PAPER.crossover,
    mutation: float = _PAPER.mutation,
    generations: int = _PAPER.generations,
) -> Search:
    """Search for each target on its own, `trials` times: for a path, or for a group's prefix.

    `method` is "genetic", "random" or "solver". The first two take each number from `ranges`, which
    is `(low, high)`, `(low, high, step)` or a dict of those by parameter. Arrays and texts keep the
    lengths that they have in the test `like`. Trial n has the seed `seed + n`.
    """
    if method not in METHODS:
        raise LabError(unknown("method", method, METHODS))
    chosen, first = _targets(targets), whole("seed", seed)
    seeds = range(first, first + whole("trials", trials, least=1))
    rates = _rates(selection=selection, crossover=crossover, mutation=mutation)
    size, most = whole("population", population, 2), whole("generations", generations, 1)
    if size > MAX_POPULATION:
        raise LabError(f"A population of {size:,} is past the limit of {MAX_POPULATION:,}.")
    if len(chosen) * len(seeds) * size > MAX_INDIVIDUALS:
        raise LabError(f"Targets × trials × population is past the limit of {MAX_INDIVIDUALS:,}.")
    program = chosen[0].graph.program
    model = model_of(program, assume, first)
    settings = Settings(size, *rates, most)
    attempts: list[Attempt] = []
    populations = []
    with progress("Searching", len(chosen) * len(seeds), "trials") as advance:
        for target in chosen:
            own = [Attempt(target, trial_seed) for trial_seed in seeds]
            attempts += own
            if method == "solver":
                for attempt in own:
                    solve(attempt, model)
                    advance(1)
            else:
                encoding = BitStrings(program, _example(program, like, target), ranges)
                populations += [Population(attempt, encoding, settings, method) for attempt in own]
        if populations:
            evolve(populations, model, advance)
    return Search(program, method, tuple(attempts))


def _targets(given: Any) -> list[Path]:
    listed = list(given) if isinstance(given, Iterable) else [given]
    chosen = [target.prefix if isinstance(target, Group) else target for target in listed]
    if not all(isinstance(target, Path) for target in chosen):
        raise LabError(f"search takes paths or groups, and not {reprlib.repr(given)}.")
    chosen = [path for path in chosen if path.status != "infeasible"]
    if not chosen:
        raise LabError("There is no feasible path to search for.")
    if any(path.graph.program is not chosen[0].graph.program for path in chosen):
        raise LabError("These paths come from different programs, or from two loads of one.")
    return chosen


def _rates(**given: Any) -> tuple[float, float, float]:
    for name, rate in given.items():
        if not (isinstance(rate, int | float) and 0 <= rate <= 1):
            raise LabError(f"`{name}` is from 0 to 1, and {reprlib.repr(rate)} is not.")
    return given["selection"], given["crossover"], given["mutation"]


def _example(program: Program, like: Any, target: Path) -> Test:
    """Only its shape matters: that of a test known to take the target, or else of a large guess."""
    if like is not None:
        return program.suite([like])[0]
    known = [test for test in target.takers if genes(program.interface, test)]
    known = known or random_tests(program, Random(0), 20)
    return max(known, key=lambda test: len(genes(program.interface, test)))
