"""A relation's blind zone and metamorphic region, over a grid of two inputs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice, product
from typing import TYPE_CHECKING, Any, NamedTuple

from testlab.metamorphic.relations.evaluators import evaluator
from testlab.programs.program import Program
from testlab.suites.suite import Suite
from testlab.suites.values import is_text
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError

if TYPE_CHECKING:
    import pandas

MAX_POINTS = 10_000
OUTSIDE, VIOLATED = "outside the domain", "violated by the original"
BLIND, REGION = "blind zone", "metamorphic region"
ZONES = (OUTSIDE, VIOLATED, BLIND, REGION)


class Grid(NamedTuple):
    axes: dict[str, list[Any]]
    fixed: dict[str, Any]
    suite: Suite  # a test for each point, the second axis changing fastest


def grid(program: Program, inputs: Mapping[str, Any]) -> Grid:
    parameters = program.interface.parameters
    axes = {
        name: list(islice(given, MAX_POINTS + 1))
        for name, given in inputs.items()
        if name in parameters and parameters[name].is_arithmetic
        if isinstance(given, Iterable) and not isinstance(given, str)
    }
    if len(axes) != 2:
        raise LabError(
            "Give a range or a list for just two parameters that are numbers, and a value for "
            f"each other, as in a=range(1, 20). {program.entry} takes {', '.join(parameters)}."
        )
    across, up = axes.values()
    if not 0 < len(across) * len(up) <= MAX_POINTS:
        raise LabError(f"A map has from 1 to {MAX_POINTS:,} points. Give other ranges.")
    fixed = {name: given for name, given in inputs.items() if name not in axes}
    derived = {
        name: evaluator(given, program, {n: parameters[n] for n in axes}, program.tolerance)
        for name, given in fixed.items()
        if callable(given) or (isinstance(given, str) and not is_text(parameters.get(name)))  # type: ignore[arg-type]
    }
    tests = []
    for values in product(across, up):
        plain = (value.item() if hasattr(value, "item") else value for value in values)  # NumPy's
        point = dict(zip(axes, plain, strict=True))
        tests.append(fixed | point | {name: make(point) for name, make in derived.items()})
    return Grid(axes, fixed, program.suite(tests))


@dataclass(frozen=True, eq=False, repr=False)
class ZoneMap(Displayable):
    relations: tuple[str, ...]
    mutant_count: int
    grid: Grid
    _caught: dict[str, int]  # by test, the number of mutants that violate the relation there
    _violated: frozenset[str]

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each point: the two inputs, its `zone`, and how many mutants are `caught`."""
        import pandas

        rows = []
        points = product(*self.grid.axes.values())
        for point, name in zip(points, self.grid.suite.names, strict=True):
            rows.append((*point, self._zone(name), self._caught.get(name, 0)))
        return pandas.DataFrame(rows, columns=[*self.grid.axes, "zone", "caught"])

    def _zone(self, test: str) -> str:
        if test in self._violated:
            return VIOLATED
        if test not in self._caught:
            return OUTSIDE
        return REGION if self._caught[test] else BLIND

    def __repr__(self) -> str:
        blind = list(self._caught.values()).count(0)
        points = f"{blind:,} of the {len(self._caught):,} points in its domain"
        return f"<ZoneMap of {', '.join(self.relations)}: blind at {points}>"
