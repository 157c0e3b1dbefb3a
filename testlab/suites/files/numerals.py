"""Numbers as people and spreadsheets write them, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal

_SPACES = " \u00a0\u202f'\u2019"  # these only ever group thousands
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+)"
        rf"([{mark}]\d*)?(e[-+]?\d{{1,4}})?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that cells such as `0,5` leave no doubt about."""
    readings = (_readings(cell) for cell in cells if "." in cell or "," in cell)
    return {mark for meanings in readings if len(meanings) == 1 for mark in meanings}


def read_number(cell: str, marks: set[str], *, whole: bool) -> int | float | None:
    """The number in a cell, if any. `1,234` is read only if the type and the file's marks agree.

    >>> read_number("1,234", {","}, whole=False), read_number("1,234", {"."}, whole=True)
    (1.234, 1234)
    """
    text = _tidy(cell)
    if re.fullmatch(r"-?[1-9][0-9]{0,20}|0", text):
        return int(text)
    if re.fullmatch(r"[-+]?0x[0-9a-f]+", text):
        return int(text, 16)
    if text in ("true", "false"):
        return text == "true"
    if re.fullmatch(r"[-+]?(nan|inf|infinity)", text):
        return float(text)
    readings = _readings(text)
    if len(set(readings.values())) > 1:
        low, high = sorted(readings.values(), key=abs)
        readings = {mark: readings[mark] for mark in marks}
        if set(readings.values()) != {high if whole else low}:
            advice = "it with no separator" if whole else f"{low}0 or {high}"
            raise ValueError(f"{cell!r} may mean {low} or {high}. Write {advice}")
    if not readings:
        return None
    number = next(iter(readings.values()))
    if math.isinf(number):
        raise ValueError(f"{cell!r} is too large for any C type")
    if not whole or number != int(number):
        return float(number)
    if re.search(r"[.,]\d{4,}e\+", text):
        raise ValueError(f"{cell!r} looks rounded by a spreadsheet. Write all of its digits")
    return int(number)


def _tidy(cell: str) -> str:
    return cell.strip().lower().replace("\N{MINUS SIGN}", "-")


def _readings(cell: str) -> dict[str, Decimal]:
    """What the cell means under each decimal mark that makes it a number."""
    text = _tidy(cell)
    return {
        mark: Decimal(re.sub(rf"[^-+\de{mark}]", "", text).replace(mark, "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(text)
    }
