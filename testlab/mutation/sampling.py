"""Do fewer: a random sample of the mutants."""

import math
import reprlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from numbers import Real
from random import Random

from testlab.mutation.mutant import Mutant, Mutants, as_mutants
from testlab.support.arguments import whole
from testlab.support.errors import LabError, unknown

Stratum = Callable[[Mutant], Hashable]  # says which stratum a mutant is in
STRATA: dict[str, Stratum] = {
    "operator": lambda mutant: mutant.operator,
    "function": lambda mutant: (mutant.file, mutant.function),
    "line": lambda mutant: (mutant.file, mutant.line),
}


def random_sample(mutants: Mutants, rate: float, generator: Random) -> Mutants:
    """Mutant sampling: keep a share of the mutants, and give each the same chance.

    Tests that kill the sample are likely to kill most of the others too (Wong and Mathur, 1995).

    >>> import testlab as tl
    >>> mutants = tl.mutate(tl.load("middle"), "ROR")
    >>> len(mutants), random_sample(mutants, 0.1, Random(0)).ids
    (21, ('ROR-12-6', 'ROR-12-7'))
    """
    size = sample_size(len(mutants), rate)
    drawn = generator.sample(mutants.ids, size)
    return mutants.only(set(drawn))


def stratified_sample(
    mutants: Mutants, rate: float, generator: Random, stratum_of: Stratum
) -> Mutants:
    """Each stratum gives its share: line them up, and take evenly spaced mutants.

    The start is random, so every mutant has the same chance. To round each stratum's share by
    itself would spoil that.
    """
    strata = defaultdict(list)
    for mutant in generator.sample(mutants, len(mutants)):
        strata[stratum_of(mutant)].append(mutant.id)
    line = [id for stratum in strata.values() for id in stratum]
    size, start = sample_size(len(line), rate), generator.randrange(len(line))
    return mutants.only({line[(start + step * len(line)) // size] for step in range(size)})


def sample_size(total: int, rate: float) -> int:
    """The nearest whole number. A half is rounded up."""
    return math.floor(rate * total + 0.5)


def sample(
    mutants: Iterable[Mutant], rate: float, *, by: str | None = None, seed: int = 0
) -> Mutants:
    """A share of the mutants, drawn at random (Acree; Budd; Wong), in their own order.

    With `by`, each "operator", "function" or "line" gives its share, rounded up or down.

    >>> import testlab
    >>> mutants = testlab.mutate(testlab.load("middle"), "ROR, SAN")
    >>> mutants.counts, sample(mutants, 1 / 7, by="operator").counts
    ({'ROR': 21, 'SAN': 7}, {'ROR': 3, 'SAN': 1})
    """
    mutants = as_mutants(mutants)
    _check_rate(rate, len(mutants))
    generator = Random(whole("seed", seed))
    if by is None:
        return random_sample(mutants, rate, generator)
    if not (isinstance(by, str) and by in STRATA):
        raise LabError(unknown("value of `by`", by, STRATA))
    return stratified_sample(mutants, rate, generator, STRATA[by])


def _check_rate(rate: float, total: int) -> None:
    if isinstance(rate, bool) or not isinstance(rate, Real) or not 0 <= rate <= 1:
        raise LabError(
            f"The rate must be a number from 0 to 1, and {reprlib.repr(rate)} is not. "
            "For 10%, give 0.1."
        )
    if not total:
        raise LabError("There are no mutants to sample. Choose other operators, or another entry.")
    if not sample_size(total, rate):
        raise LabError(
            f"A rate of {rate} gives an empty sample of these {total:,} mutants. "
            f"Raise it to {1 / total:.2g} or more."
        )
