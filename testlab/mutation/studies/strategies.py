"""The ways to pick fewer mutants that an experiment can be given."""

import inspect
import reprlib
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, cast

from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant, Mutants, as_mutants
from testlab.mutation.sampling import sample
from testlab.mutation.selective import select
from testlab.mutation.studies.scoring import Scorer
from testlab.support.errors import LabError

Picker = Callable[[Mutants, int], Iterable[Mutant]]
Strategy = float | str | Mutants | Picker


def named_strategies(strategies: Any) -> dict[str, Any]:
    """One strategy, several or a dict of them, each under its name."""
    if isinstance(strategies, Mapping):
        named = {str(name): strategy for name, strategy in strategies.items()}
    else:
        is_one = isinstance(strategies, str | Mutants | KillMatrix)
        given = (
            list(strategies) if isinstance(strategies, Iterable) and not is_one else [strategies]
        )
        if given and all(isinstance(item, Mutant) for item in given):
            given = [as_mutants(given)]
        named = {_name(strategy): strategy for strategy in given}
        if len(named) < len(given):
            raise LabError('Two strategies have the same name. Name them: {"mine": ..., ...}.')
    if not named:
        raise LabError('There is no strategy to judge. Give some, such as [0.1, "sufficient"].')
    return named


def _name(strategy: object) -> str:
    if isinstance(strategy, Real):
        return f"{100 * float(strategy):.4g}% sample"
    if isinstance(strategy, Mutants):
        return f"{len(strategy):,} chosen"
    return str(getattr(strategy, "__name__", strategy)).replace("<lambda>", "your own")


def picker(name: str, strategy: Any, scorer: Scorer) -> Callable[[int], int]:
    """A function from a seed to the strategy's subset."""
    mutants = scorer.matrix.mutants

    def checked(picked: Any) -> int:
        items = list(picked) if isinstance(picked, Iterable) else [picked]
        if strangers := [item for item in items if not scorer.holds(item)]:
            shown = reprlib.repr(strangers[0])
            raise LabError(f"The strategy {name!r} must pick the matrix's mutants, not {shown}.")
        if not items:
            raise LabError(f"The strategy {name!r} picked no mutants. It needs at least one.")
        return scorer.subset(items)

    if isinstance(strategy, Real):
        return lambda seed: scorer.subset(sample(mutants, cast(float, strategy), seed=seed))
    if callable(strategy) and not isinstance(strategy, Mutant):
        try:
            inspect.signature(strategy).bind(mutants, 0)
        except TypeError:
            raise LabError(f"The strategy {name!r} must take (mutants, seed).") from None
        return lambda seed: checked(strategy(mutants, seed))
    if isinstance(strategy, str):
        try:
            strategy = select(mutants, strategy)
        except LabError as error:
            raise LabError(f"The strategy {name!r} cannot be used. {error}") from None
    elif isinstance(strategy, KillMatrix) or not isinstance(strategy, Iterable | Mutant):
        raise LabError(
            "A strategy is a rate, names of operators, some mutants or a function of "
            f"(mutants, seed), and not {reprlib.repr(strategy)}."
        )
    fixed = checked(strategy)
    return lambda _: fixed
