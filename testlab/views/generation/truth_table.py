"""A truth table as HTML, with the pair of rows that shows each condition deciding on its own."""

from collections.abc import Collection
from itertools import product
from typing import NamedTuple

from markupsafe import Markup

from testlab.generation.outcome import Goal, TruthTable
from testlab.views.common.templates import PARTS, Template

_HTML = Template("views/generation/truth_table.html")


class ShownPair(NamedTuple):
    rows: tuple[int, ...]
    goal: Goal | None = None  # the one that asks for these rows


def truth_table_html(table: TruthTable) -> Markup:
    return PARTS.static_panes([table_with_pairs(table)])


def table_with_pairs(
    table: TruthTable, given: Collection[ShownPair] = (), chosen: Collection[int] = ()
) -> Markup:
    """A condition that none of the `given` pairs is for gets one. The `chosen` rows stand out."""
    pairs = []
    for column in range(len(table.conditions)):
        own = [pair for pair in given if _is_pair(table, column, pair.rows)]
        pairs.append(own[0] if own else pair_for(table, column))
    return _HTML.truth_table(table, pairs, chosen)


def pair_for(table: TruthTable, column: int) -> ShownPair:
    """Of the pairs that show a condition's independence, one with as many tested rows as any."""

    def rows_where(value: bool, is_tested: bool) -> list[int]:
        return [
            number
            for number, row in enumerate(table.rows)
            if row.values[column] == value and bool(row.tests) == is_tested
        ]

    for true_is_tested, false_is_tested in product((True, False), repeat=2):
        for rows in product(rows_where(True, true_is_tested), rows_where(False, false_is_tested)):
            if _is_pair(table, column, rows):
                return ShownPair(rows)
    return ShownPair(())


def _is_pair(table: TruthTable, column: int, rows: tuple[int, ...]) -> bool:
    """Whether two outcomes differ, and of the conditions that both rows evaluate just this one."""
    first, second = (table.rows[number] for number in rows)
    differing = [
        index
        for index, values in enumerate(zip(first.values, second.values, strict=True))
        if set(values) == {True, False}
    ]
    return first.outcome != second.outcome and differing == [column]
