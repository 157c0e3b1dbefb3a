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
from testlab.oracle.table import Observations, Truths, killed_by_first, ranked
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
    named = list(_suites(mutants.program, suites, seed))
    if not named or not all(suite for _, _, suite in named):
        raise LabError("Give at least one suite, and at least one test in each.")
    seen = Observations(run(mutants, [test for _, _, suite in named for test in suite]))
    ends = accumulate((len(suite) for _, _, suite in named), initial=0)
    tables = list(seen.tables([range(*pair) for pair in pairwise(ends)]))
    kept = seen.steady()
    outputs = sum(seen.variables[n].kind == "output" for n in kept)
    rows = []
    for (criterion, number, _), (table, crashed) in zip(named, tables, strict=True):
        generator = Random(f"oracles {seed} {number}")  # each criterion meets the same splits
        curves = _curves(table[:, kept], crashed, outputs, generator)
        rows += [
            (criterion, number, method, size, curve[size])
            for method, curve in zip(METHODS, curves, strict=True)
            for size in range(1, len(kept) + 1)
        ]
    columns = ["criterion", "suite", "method", "size", "effectiveness"]
    return OracleComparison(mutants, outputs, pandas.DataFrame(rows, columns=columns))


def _mutants(subject: Program | Iterable[Mutant], seed: int) -> Mutants:
    mutants = mutate(subject) if isinstance(subject, Program) else as_mutants(subject)
    if len(mutants) < 2:
        raise LabError("It takes at least two mutants: one to train on, and one to evaluate on.")
    if isinstance(subject, Program) and len(mutants) > MUTANTS:
        return sample(mutants, MUTANTS / len(mutants), seed=seed)
    return mutants


def _suites(program: Program, suites: object, seed: int) -> Iterator[tuple[str, int, Suite]]:
    if isinstance(suites, Mapping) and all(isinstance(v, list | tuple) for v in suites.values()):
        for name, given in suites.items():
            yield from ((str(name), n, program.suite(each)) for n, each in enumerate(given))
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


def _curves(table: Truths, crashed: Truths, outputs: int, generator: Random) -> list[list[float]]:
    """Each method's effectiveness on the evaluation half. The outputs are the first columns."""
    rows, columns = generator.sample(range(len(table)), len(table)), range(table.shape[1])
    training, evaluation = rows[: len(rows) // 2], rows[len(rows) // 2 :]

    def shuffled(some: range) -> list[int]:
        return generator.sample(some, len(some))

    def curve(*orders: list[int]) -> list[float]:
        killed = numpy.mean([killed_by_first(table[evaluation], each) for each in orders], axis=0)
        return list((killed + crashed[evaluation].sum()) / len(evaluation))

    return [
        curve(*(shuffled(columns) for _ in range(DRAWS))),
        curve(*(shuffled(columns[:outputs]) + shuffled(columns[outputs:]) for _ in range(DRAWS))),
        curve(ranked(table[training])),
        curve(ranked(table[evaluation])),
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
