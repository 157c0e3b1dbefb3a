"""A truth table as HTML, with the pair of rows that shows each condition deciding on its own."""

from collections.abc import Collection, Sequence
from itertools import product
from typing import NamedTuple

from testlab.generation.outcome import TruthRow, TruthTable, letters
from testlab.views.common import panel_markup as html

KEY = "A dash is not evaluated. Rings mark each condition's pair; a dashed ring has no test."


class Pair(NamedTuple):
    rows: tuple[int, ...]
    note: str = ""  # HTML, such as the status of its goal


def render(table: TruthTable, given: Collection[Pair] = (), chosen: Collection[int] = ()) -> str:
    """A condition that none of the `given` pairs is for gets one. The `chosen` rows stand out."""
    pairs = [
        next((each for each in given if is_pair(table, n, each.rows)), None) or pair_for(table, n)
        for n in range(len(table.conditions))
    ]

    def cell(number: int, column: int, value: bool | None) -> str:
        if value is None:
            return '<td class="tl-hint" title="not evaluated">–</td>'
        if number not in pairs[column].rows:
            return f"<td>{letters([value])}</td>"
        unmet = "" if table.rows[number].tests else " tl-unmet"
        return f'<td><b class="tl-pair{unmet}">{letters([value])}</b></td>'

    def line(number: int, row: TruthRow) -> str:
        cells = "".join(cell(number, *each) for each in enumerate(row.values))
        return (
            f'<tr class="{"tl-chosen" * (number in chosen)}"><td class="tl-hint">{number + 1}</td>'
            f'{cells}<td class="tl-outcome">{letters([row.outcome])}</td>'
            f"<td>{html.few(row.tests) or html.hint('none')}</td></tr>"
        )

    heads = "".join(f"<th>{html.code(text)}</th>" for text in table.conditions)
    head = f'<tr><th>row</th>{heads}<th class="tl-outcome">outcome</th><th>tests</th></tr>'
    body = "".join(line(*each) for each in enumerate(table.rows))
    title = f"<b>{html.code(table.predicate)}</b> in {html.code(table.function)}, line {table.line}"
    grid = f"<table><thead>{head}</thead><tbody>{body}</tbody>{_footer(pairs)}</table>"
    return f'<p>{title}</p><div class="tl-truth" tabindex="0">{grid}</div><p>{html.hint(KEY)}</p>'


def _footer(pairs: Sequence[Pair]) -> str:
    numbers = (", ".join(str(row + 1) for row in sorted(pair.rows)) for pair in pairs)
    cells = (f"<td>{text}<br>{pair.note}</td>" for text, pair in zip(numbers, pairs, strict=True))
    return f'<tfoot><tr><th>pair</th>{"".join(cells)}<td colspan="2"></td></tr></tfoot>'


def pair_for(table: TruthTable, column: int) -> Pair:
    """Of the pairs that show a condition's independence, one with as many tested rows as any."""

    def rows(value: bool, is_tested: bool) -> list[int]:
        kinds = ((row.values[column], bool(row.tests)) for row in table.rows)
        return [number for number, kind in enumerate(kinds) if kind == (value, is_tested)]

    tested = product((True, False), repeat=2)
    pairs = (pair for a, b in tested for pair in product(rows(True, a), rows(False, b)))
    return Pair(next((pair for pair in pairs if is_pair(table, column, pair)), ()))


def is_pair(table: TruthTable, column: int, rows: tuple[int, ...]) -> bool:
    """Whether two outcomes differ, and of the conditions that both rows evaluate just this one."""
    first, second = (table.rows[number] for number in rows)
    both = enumerate(zip(first.values, second.values, strict=True))
    return first.outcome != second.outcome and all(
        (None not in (a, b) and a != b) == (index == column) for index, (a, b) in both
    )
