"""Set cover: the fewest columns of a table that between them kill all that any column kills."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import numpy

Column = TypeVar("Column", bound=Hashable)
Row = TypeVar("Row", bound=Hashable)
SEARCH_BUDGET = 2_000_000  # sets looked at; a count, so that the answer never depends on the clock
MAX_NODES = 10_000  # of the integer program's search


def greedy_cover(
    kills: Mapping[Column, set[Row]], costs: Mapping[Column, float] | None = None
) -> list[Column]:
    """Greedy set cover: take the column that kills most of what is left, until nothing is.

    With costs, take the one that kills most for its cost. A tie goes to the first. The cover is at
    most ln m + 1 times the best, for m rows (Chvátal, 1979). Here `b` and `c` would do:

    >>> greedy_cover({"a": {1, 2, 3, 4}, "b": {1, 2, 5}, "c": {3, 4, 6}})
    ['a', 'b', 'c']
    """
    costs = costs or dict.fromkeys(kills, 1)
    left: set[Row] = set().union(*kills.values())
    chosen = []
    while left:
        best = max(kills, key=lambda column: len(kills[column] & left) / costs[column])
        chosen.append(best)
        left -= kills[best]
    return chosen


def cheapest_cover(
    table: "numpy.typing.NDArray[numpy.bool]", costs: Sequence[float]
) -> tuple[list[int], bool]:
    """The columns of least total cost, by integer programming, and whether that was proved."""
    import numpy
    from scipy.optimize import Bounds, LinearConstraint, milp

    rows = numpy.unique(table[table.any(axis=1)], axis=0)
    if not len(rows):
        return [], True
    all_are_killed = LinearConstraint(rows.astype(float), lb=1)
    options = {"mip_rel_gap": 0, "node_limit": MAX_NODES}
    prices = numpy.divide(costs, min(costs))
    found = milp(
        prices, constraints=all_are_killed, integrality=1, bounds=Bounds(0, 1), options=options
    )
    return numpy.flatnonzero(found.x > 0.5).tolist(), bool(found.success)


def smallest_cover(killers: Iterable[int]) -> tuple[list[int], bool]:
    """The fewest columns, by branch and bound, and whether the search proved it within budget.

    Each row is given as a number with a bit set for each column that kills it.

    >>> smallest_cover([0b011, 0b011, 0b101, 0b101, 0b010, 0b100])
    ([1, 2], True)
    """
    rows = hardest(killers)
    kills: dict[int, set[int]] = defaultdict(set)
    for index, row in enumerate(rows):
        for column in bits(row):
            kills[column].add(index)
    best, budget = greedy_cover(dict(sorted(kills.items()))), SEARCH_BUDGET

    def search(left: list[int], chosen: list[int]) -> None:
        nonlocal best, budget
        if not left:
            best = min(best, chosen, key=len)
            return
        if len(chosen) + _disjoint(left) >= len(best):
            return
        # Some column must kill the first row that is left. Try those that kill most first.
        options = {column: {row for row in left if row >> column & 1} for column in bits(left[0])}
        budget -= len(options) * len(left)
        tried: list[set[int]] = []
        for column, killed in sorted(options.items(), key=lambda option: -len(option[1])):
            if budget > 0 and not any(killed <= other for other in tried):
                tried.append(killed)
                search([row for row in left if row not in killed], [*chosen, column])

    search(rows, [])
    return sorted(best), budget > 0


def hardest(killers: Iterable[int]) -> list[int]:
    """Drop each row that is killed whenever some other is. Those with fewest killers come first."""
    kept: list[int] = []
    for row in sorted(set(killers) - {0}, key=lambda row: (row.bit_count(), row)):
        if not any(row & other == other for other in kept):
            kept.append(row)
    return kept


def _disjoint(rows: list[int]) -> int:
    """A lower bound: rows that share no killer need a column each."""
    used = count = 0
    for row in rows:
        if not row & used:
            used, count = used | row, count + 1
    return count


def bitsets(table: "numpy.typing.NDArray[numpy.bool]") -> list[int]:
    """Each row of a table as a number, with a bit set for each column that is true."""
    import numpy

    packed = numpy.packbits(numpy.ascontiguousarray(table), axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]


def bitset(indices: Iterable[int], width: int) -> int:
    """The number that has just these bits set. It undoes `bits`."""
    digits, one = bytearray(b"0" * (width + 1)), ord("1")
    for index in indices:
        digits[width - index] = one
    return int(digits, 2)


def bits(number: int) -> list[int]:
    """The positions of the bits that are set."""
    return [index for index, digit in enumerate(f"{number:b}"[::-1]) if digit == "1"]
