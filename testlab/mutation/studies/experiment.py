"""Judge ways to use fewer mutants: is a suite that kills the few good enough for them all?

A trial picks a subset, builds a suite for it from a pool of tests, and scores that suite on every
mutant. Nothing runs again: one kill matrix answers every trial. A set of mutants is a number
here, with a bit for each row.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutants
from testlab.mutation.studies.scoring import Scorer
from testlab.mutation.studies.strategies import Strategy, named_strategies, picker
from testlab.suites.suite import Suite
from testlab.support.arguments import whole
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError, unknown
from testlab.support.set_cover import bitset
from testlab.support.system import progress
from testlab.support.wording import count

if TYPE_CHECKING:
    import pandas

SMALL_POOL = 100  # tests; below this, the result carries a warning


def adequate_suite(subset: int, kills: list[int], order: Iterable[int]) -> list[int]:
    """Try the tests in turn, as a tester would, and keep each that kills a survivor of the subset.

    >>> adequate_suite(0b011, kills=[0b100, 0b001, 0b101, 0b111], order=range(4))
    [1, 3]
    """
    suite, live = [], subset
    for test in order:
        if kills[test] & live:
            suite.append(test)
            live &= ~kills[test]
    return suite


class Trial(NamedTuple):
    """One strategy with one seed. `suite` holds the positions of the tests that it kept."""

    strategy: str
    seed: int
    suite: list[int]
    figures: dict[str, float]


def experiment(
    matrix: KillMatrix,
    strategies: Strategy | Iterable[Strategy] | Mapping[str, Strategy],
    *,
    seeds: int | Iterable[int] = 30,
    faults: Mutants | KillMatrix | None = None,
) -> "Experiment":
    """Try each strategy with each seed, beside a random sample of the same size.

    A strategy is a rate to sample at, the names of operators, some of the matrix's mutants, or a
    function from `(mutants, seed)` to some of them. A dict gives them names. `faults` are faulty
    versions for the suites to find, or their kill matrix on the same tests.

    >>> import testlab
    >>> matrix = testlab.run(testlab.mutate(testlab.load("middle")))
    >>> table = experiment(matrix, [0.05, "all"]).to_pandas()
    >>> print(table.score["5% sample"] < 1, table.score["all"])
    True 1.0
    """
    scorer = Scorer(matrix, faults)
    named = named_strategies(strategies)
    pickers = {name: picker(name, strategy, scorer) for name, strategy in named.items()}
    numbers, trials = _seeds(seeds), []
    with progress("Judging", len(numbers), "seeds") as advance:
        for seed in numbers:
            # All strategies meet the tests in the same order, so that luck favours none.
            generator = Random(f"experiment {seed}")
            order = generator.sample(range(len(matrix.suite)), len(matrix.suite))
            shuffled = generator.sample(range(len(matrix)), len(matrix))
            for name, pick in pickers.items():
                subset = pick(seed)
                size = subset.bit_count()
                random_subset = bitset(shuffled[:size], len(matrix))
                suite = adequate_suite(subset, scorer.kills, order)
                rival = adequate_suite(random_subset, scorer.kills, order)
                figures = {"mutants": size, "saving": 1 - size / len(matrix)}
                figures |= scorer.figures(suite)
                figures |= {f"random_{key}": value for key, value in scorer.figures(rival).items()}
                trials.append(Trial(name, seed, suite, figures))
            advance(1)
    return Experiment(matrix, scorer.faults, tuple(trials))


def _seeds(seeds: int | Iterable[int]) -> list[int]:
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        return list(range(whole("seeds", seeds, least=1)))
    numbers = list(dict.fromkeys(whole("seed", seed) for seed in seeds))
    if not numbers:
        raise LabError("`seeds` is empty. Give how many to try, or the seeds themselves.")
    return numbers


@dataclass(frozen=True, repr=False)
class Experiment(Displayable):
    """Made by `testlab.experiment`. A score is a share of the mutants that the whole pool kills."""

    matrix: KillMatrix
    _faults: KillMatrix | None
    _trials: tuple[Trial, ...]

    @property
    def trials(self) -> "pandas.DataFrame":
        """A row for each strategy and seed. Columns that start `random_` are the sample's."""
        import pandas

        rows = (
            {"strategy": trial.strategy, "seed": trial.seed, **trial.figures}
            for trial in self._trials
        )
        return pandas.DataFrame(rows)

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each strategy, with the means of its trials and the spread of its score.

        `score_floor` is the score if none of the mutants that the pool leaves alive is equivalent.
        """
        groups = self.trials.drop(columns="seed").groupby("strategy", sort=False)
        table, scores = groups.mean(), groups["score"]
        extra = {
            "score_sd": scores.std(),
            "score_min": scores.min(),
            "score_max": scores.max(),
            "score_floor": table["score"] * self.matrix.score,
        }
        for place, (name, column) in enumerate(extra.items(), list(table).index("score") + 1):
            table.insert(place, name, column)
        return table

    def suite(self, strategy: str, seed: int = 0) -> Suite:
        """The tests that one trial kept."""
        trials = {trial.seed: trial for trial in self._trials if trial.strategy == strategy}
        if not trials:
            known = dict.fromkeys(trial.strategy for trial in self._trials)
            raise LabError(unknown("strategy", strategy, known))
        if whole("seed", seed) not in trials:
            raise LabError(unknown("seed", seed, map(str, trials)))
        return self.matrix.columns_at(trials[seed].suite)

    def summary(self) -> str:
        seeds = len({trial.seed for trial in self._trials})
        return (
            f"{self.matrix.mutants.program.name}: {len(self.matrix):,} mutants, a pool of "
            f"{len(self.matrix.suite):,} tests, means over {count(seeds, 'seed')}"
            f"{self.matrix.weakness}"
        )

    def notes(self) -> list[str]:
        """What a reader of the figures must know."""
        matrix, faults, notes = self.matrix, self._faults, []
        if matrix.live:
            note = (
                f"The pool leaves {len(matrix.live):,} of the mutants alive without proof. The "
                "score counts them as equivalent. In `to_pandas()`, `score_floor` counts "
                "them as live."
            )
            if not matrix.is_weak:
                note += ' `generate(program, "mutation", mutants=matrix)`'
                note += " tries to kill or prove them."
            notes.append(note)
        if len(matrix.suite) < SMALL_POOL:
            notes.append("A small pool can flatter every strategy. `pool` makes a larger one.")
        if faults:
            found = f"{len(faults.killed):,} of the {len(faults):,}"
            notes.append(f"The whole pool finds {found} faulty versions.")
        empty = [trial.strategy for trial in self._trials if not trial.suite]
        notes += [
            f"No test kills any mutant that `{name}` picked with {empty.count(name):,} of the "
            "seeds. Those suites are empty, and score 0."
            for name in dict.fromkeys(empty)
        ]
        return notes

    def __repr__(self) -> str:
        table = self.to_pandas()
        keys = ["saving", "score", "score_min", "score_max", "random_score", "dominator_score"]
        if self._faults:
            keys += ["faults_found", "random_faults_found"]
        text = table[keys].rename_axis(None).to_string(float_format=percent)
        return "\n".join([self.summary(), text, *self.notes()])


def percent(share: float) -> str:
    """Only a whole shows as 100%."""
    return f"{share if share == 1 else min(share, 0.9999):.2%}"
