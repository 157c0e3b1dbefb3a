"""CSV and TSV files."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from testlab.suites.files import disk, tables
from testlab.suites.files.records import RawRecord, SuiteLayout, Values, limited
from testlab.support.errors import SuiteError


def read(layout: SuiteLayout, path: Path) -> Iterable[RawRecord]:
    text = disk.read_text(path)
    if not re.search(r"(?<!\r)\n", text):  # every line end was converted, those in cells too
        text = re.sub(r"\r\n?", "\n", text)
    csv.field_size_limit(max(csv.field_size_limit(), disk.MAX_FILE_BYTES))
    delimiter, padded = _dialect(layout, text, "\t,;|" if _is_tsv(path) else ",;\t|")
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    table: list[list[str]] = []
    try:
        limited(map(table.append, reader), path)  # row by row, so that an error knows its row
    except csv.Error:
        raise SuiteError(
            f"{path}, row {len(table) + 1}: a cell's quotes do not pair up. "
            'Put the whole cell in quotes, and write a quote inside it as "".'
        ) from None
    # Semicolons come from places that write decimal commas, so there a point proves nothing.
    return tables.read(layout, str(path), table, set() if delimiter == ";" else {"."})


def _dialect(layout: SuiteLayout, text: str, delimiters: str) -> tuple[str, bool]:
    """The delimiter that reveals the header, and whether the header has spaces after it."""
    scores: dict[tuple[str, bool], tuple[float, int]] = {}
    for delimiter in delimiters:
        top: list[list[str]] = []
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        with suppress(csv.Error):
            top += islice(reader, tables.MAX_TITLE_ROWS)
        likeness, index = tables.find_header(layout, top)
        later = top[index][1:] if top else []
        padded = bool(later) and all(cell.startswith(" ") for cell in later)
        if (likeness, index) == (1, 0) and later:
            return delimiter, padded
        scores[delimiter, padded] = likeness, -index
    return max(scores, key=scores.__getitem__)


def write(layout: SuiteLayout, records: Sequence[Values], path: Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if _is_tsv(path) else ",", lineterminator="\n")
    writer.writerows(tables.write(layout, records))
    disk.write_text(path, text.getvalue())


def _is_tsv(path: Path) -> bool:
    return path.suffix.lower() == ".tsv"
