"""`compare_oracles`: four ways to choose n variables, judged on mutants that they have not seen."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from random import Random
from typing import Any

import numpy
import pandas

from testlab.generation.generate import generate
from testlab.mutation.generate import mutate
from testlab.mutation.matrix import run
from testlab.mutation.mutant import Mutant, Mutants, as_mutants
from testlab.mutation.sampling import sample
from testlab.mutation.table import Column, KillTable
from testlab.oracle.greedy import Kills, killed_by_first, ranked
from testlab.oracle.observations import CRASHES, Observations
from testlab.programs.program import Program
from testlab.suites.suite import Suite
from testlab.support.arguments import whole
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError
from testlab.support.system import progress
from testlab.support.wording import count

METHODS = ("random", "output-base", "mutation-based", "idealized")
CRITERIA = ("branch", "mcdc")
MUTANTS, DRAWS = 250, 20  # a random order is drawn many times, and its curve is their mean


def compare_oracles(
    subject: Program | Iterable[Mutant],
    suites: int | Mapping[str, Iterable[Any]] = 10,
    *,
    seed: int = 0,
) -> "OracleComparison":
    """For each suite, split the mutants in two: rank on one half, and evaluate on the other.

    A program gives a random 250 of its mutants. `suites` is how many to generate for branch
    coverage and for MC/DC, or a dict that holds lists of suites under names of your own.
    """
    mutants = _mutants(subject, whole("seed", seed))
    mutants.program.interface.need_entry()
    named = list(_suites(mutants.program, suites, seed))
    if not named or not all(suite for _, _, suite in named):
        raise LabError("Give at least one suite, and at least one test in each.")
    observations = Observations(run(mutants, [test for _, _, suite in named for test in suite]))
    ends = accumulate((len(suite) for _, _, suite in named), initial=0)
    tables = list(observations.tables([range(start, end) for start, end in pairwise(ends)]))
    variables = observations.steady()
    outputs = [name for name, variable in variables.items() if variable.kind == "output"]
    internal = [name for name in variables if name not in outputs]
    rows = []
    for (criterion, number, _), table in zip(named, tables, strict=True):
        generator = Random(f"oracles {seed} {number}")  # each criterion meets the same splits
        curves = _curves(table, outputs, internal, generator)
        rows += [
            (criterion, number, method, size, curve[size])
            for method, curve in zip(METHODS, curves, strict=True)
            for size in range(1, len(variables) + 1)
        ]
    columns = ["criterion", "suite", "method", "size", "effectiveness"]
    return OracleComparison(mutants, len(outputs), pandas.DataFrame(rows, columns=columns))


def _mutants(subject: Program | Iterable[Mutant], seed: int) -> Mutants:
    mutants = mutate(subject) if isinstance(subject, Program) else as_mutants(subject)
    if len(mutants) < 2:
        raise LabError("It takes at least two mutants: one to train on, and one to evaluate on.")
    if isinstance(subject, Program) and len(mutants) > MUTANTS:
        return sample(mutants, MUTANTS / len(mutants), seed=seed)
    return mutants


def _suites(program: Program, suites: object, seed: int) -> Iterator[tuple[str, int, Suite]]:
    """Each suite, after the name of its kind and its number within that kind."""
    if isinstance(suites, Mapping) and all(
        isinstance(given, list | tuple) for given in suites.values()
    ):
        for name, given in suites.items():
            yield from ((str(name), n, program.suite(tests)) for n, tests in enumerate(given))
        return
    if isinstance(suites, bool) or not (isinstance(suites, int) and 0 < suites <= 1000):
        raise LabError(
            'Give a number of suites up to 1,000, or lists of them as in {"mine": [suite]}, '
            f"and not {reprlib.repr(suites)}."
        )
    with progress("Generating", suites * len(CRITERIA), "suites") as advance:
        for criterion in CRITERIA:
            for n in range(suites):
                yield criterion, n, generate(program, criterion, seed=seed * suites + n).suite
                advance(1)


def _curves(
    table: KillTable[Column], outputs: list[str], internal: list[str], generator: Random
) -> list[list[float]]:
    """Each method's effectiveness on the evaluation half, in the order of `METHODS`."""
    variables = outputs + internal

    def shuffled(names: Iterable[str]) -> list[str]:
        names = list(names)
        return generator.sample(names, len(names))

    def kills_among(mutants: set[str]) -> Kills:
        return {name: table.kills[name] & mutants for name in variables}

    ids = shuffled(table.mutants.ids)
    training, evaluation = set(ids[: len(ids) // 2]), set(ids[len(ids) // 2 :])
    unseen = kills_among(evaluation)
    crashed = len(table.kills[CRASHES.name] & evaluation)

    def mean_curve(orders: list[list[str]]) -> list[float]:
        killed = numpy.mean([killed_by_first(unseen, order) for order in orders], axis=0)
        return list((killed + crashed) / len(evaluation))

    return [
        mean_curve([shuffled(variables) for _ in range(DRAWS)]),
        mean_curve([shuffled(outputs) + shuffled(internal) for _ in range(DRAWS)]),
        mean_curve([ranked(kills_among(training))]),
        mean_curve([ranked(unseen)]),
    ]


@dataclass(frozen=True, eq=False, repr=False)
class OracleComparison(Displayable):
    """`trials` has the effectiveness for each criterion, suite, method and size."""

    mutants: Mutants
    outputs: int  # how many of the variables are outputs
    trials: pandas.DataFrame

    def to_pandas(self) -> pandas.DataFrame:
        """Each method's mean, for each criterion and size.

        `improvement` is that of mutation-based over output-base, and `distance` that of idealized
        over mutation-based. Both are relative: 0.25 is a quarter more mutants.
        """
        groups = self.trials.groupby(["criterion", "size", "method"], sort=False)
        means = groups["effectiveness"].mean().unstack(sort=False).rename_axis(columns=None)
        base, own, ideal = (means[method] for method in METHODS[1:])
        return means.assign(
            improvement=own / base.where(base > 0) - 1, distance=ideal / own.where(own > 0) - 1
        )

    def summary(self) -> str:
        suites = len(self.trials.groupby(["criterion", "suite"]))
        variables = count(int(self.trials["size"].max()), "variable")
        sizes = f"{count(len(self.mutants), 'mutant')}, {count(suites, 'suite')}"
        outputs = count(self.outputs, "output")
        return f"{self.mutants.program.name}: {sizes}, {variables} with {outputs}"

    def excerpt(self) -> pandas.DataFrame:
        """A few telling sizes, in percent."""
        table, most = self.to_pandas(), self.trials["size"].max()
        sizes = {1, 2, 3, self.outputs, 2 * self.outputs, 20, most}
        shown = table[table.index.get_level_values("size").isin(sizes)]
        return shown.map(lambda share: "" if numpy.isnan(share) else f"{share:.1%}")

    def __repr__(self) -> str:
        return f"{self.summary()}\n{self.excerpt().to_string()}"
