"""Do fewer: the mutants of some operators only."""

from collections.abc import Iterable

from testlab.mutation.mutant import Mutant, Mutants, as_mutants
from testlab.mutation.operators import OPERATORS, Choice, as_items, names_in
from testlab.support.arguments import whole
from testlab.support.errors import LabError


def n_selective(mutants: Mutants, n: int) -> Mutants:
    """N-selective mutation: drop the N operators that make the most mutants.

    This function counts on the program at hand, and a tie goes by the alphabet. Sets such as
    "2-selective" come from a count over 28 Fortran programs (Offutt, Rothermel and Zapf, 1993).

    >>> import testlab as tl
    >>> mutants = tl.mutate(tl.load("middle"), "ROR, SAN, SVR")
    >>> mutants.counts
    {'SVR': 57, 'ROR': 21, 'SAN': 7}
    >>> n_selective(mutants, 1).counts
    {'ROR': 21, 'SAN': 7}
    """
    counts = mutants.counts
    most_first = sorted(counts, key=lambda operator: (-counts[operator], operator))
    dropped = most_first[:n]
    kept = [mutant for mutant in mutants if mutant.operator not in dropped]
    return Mutants(mutants.program, kept)


def select(
    mutants: Iterable[Mutant],
    operators: Choice | None = None,
    *,
    without: Choice = (),
    without_top: int = 0,
) -> Mutants:
    """The mutants of some operators or sets, by default all, but for those named in `without`.

    `without_top=N` is N-selective mutation (Offutt and others) by this program's own counts: it
    also drops the N remaining operators that make the most mutants. A tie goes by the alphabet.

    >>> import testlab
    >>> mutants = testlab.mutate(testlab.load("middle"))
    >>> list(select(mutants, "sufficient", without="ABS", without_top=1).counts)
    ['ROR']
    """
    mutants = as_mutants(mutants)
    present = mutants.counts
    wanted = _named("all" if operators is None else operators, present) - _named(without, present)
    chosen = Mutants(mutants.program, (mutant for mutant in mutants if mutant.operator in wanted))
    kept = n_selective(chosen, whole("without_top", without_top, least=0))
    if not kept:
        raise LabError(
            "That selection leaves no mutants. Keep at least one of the operators that made "
            f"these: {', '.join(present) or 'none'}."
        )
    return kept


def _named(choice: Choice, present: Iterable[str]) -> set[str]:
    """The operators that a choice stands for. A user's own are among those that are present."""
    text = " ".join(str(getattr(item, "__name__", item)) for item in as_items(choice))
    return set(names_in(text, dict.fromkeys([*OPERATORS, *present])))
