"""pandas DataFrames, whose cells hold Python values or the text of a CSV file's cells."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from testlab.c.types import Pointer, Real
from testlab.suites.files import notes, tables
from testlab.suites.files.records import RawRecord, SuiteLayout, Values, limited
from testlab.suites.values import Value, is_char, is_text
from testlab.support.errors import SuiteError

if TYPE_CHECKING:
    import pandas


def to_frame(layout: SuiteLayout, records: Sequence[Values]) -> "pandas.DataFrame":
    import pandas

    columns = {}
    for key in tables.columns_of(layout, records):
        values = [record.get(key) for record in records]
        if layout.variable(key):
            values = [
                _check(layout, key, record[key]) if key in record else None for record in records
            ]
        elif not (_is_literal(layout, key) or key in layout.columns):
            values = [json.dumps(value) if isinstance(value, str) else value for value in values]
        if key == layout.expected:  # to pandas, NaN is an empty cell
            values = ["nan" if _is_nan(value) else value for value in values]
        is_numeric = {type(value) for value in values} in ({int}, {float}, {bool})
        columns[key] = pandas.Series(values, dtype=None if is_numeric else object)
    return pandas.DataFrame(columns)


def _check(layout: SuiteLayout, key: str, value: Value) -> Value:
    """As a file has it, where the value itself would look like a gap or another value."""
    is_plain = not (value is None or isinstance(value, str) or _is_nan(value))
    return value if is_plain else str(tables.write_cell(layout, key, value))


def _is_literal(layout: SuiteLayout, key: str) -> bool:
    """Whether a string in this column is the value itself."""
    type = None if layout.variable(key) else layout.type_of(key)
    return key == layout.test or (type is not None and (is_text(type) or is_char(type)))


def _is_nan(value: Value) -> bool:
    return isinstance(value, float) and math.isnan(value)


def from_frame(layout: SuiteLayout, frame: "pandas.DataFrame") -> Iterator[RawRecord]:
    if frame.index.name is not None and layout.key(frame.index.name):
        frame = frame.reset_index(allow_duplicates=True)
    ignored = notes.columns(layout, [str(heading) for heading in frame.columns])
    frame = frame.iloc[:, [i for i in range(frame.shape[1]) if i not in ignored]]
    keys = layout.resolve("The DataFrame", frame.columns, "column")
    rows = zip(frame.index, frame.to_numpy(object), frame.isna().to_numpy(), strict=True)
    for label, values, gaps in limited(rows):
        place = f"The DataFrame, row {label}"
        cells: dict[str, object] = {}
        for key, value, is_gap in zip(keys, values, gaps, strict=True):
            try:
                if not is_gap:
                    cells[key] = _value(layout, key, value)
                elif key in layout.required:
                    cells[key] = _gap(layout, key, value)
            except ValueError as error:
                raise SuiteError(f"{place}, column {key!r}: {error}.") from None
        yield RawRecord(place, cells, "column")


def _value(layout: SuiteLayout, key: str, value: object) -> object:
    type = layout.type_of(key)
    if isinstance(value, str) and not _is_literal(layout, key):
        return tables.read_cell(layout, key, value, {"."}) if value else None
    if isinstance(value, float) and value.is_integer() and not isinstance(type, Real):
        return int(value) if abs(value) < 2**53 else value  # one gap turns a column into floats
    return value


def _gap(layout: SuiteLayout, key: str, value: object) -> object:
    """A missing argument: None is NULL, and NaN is itself or else an empty cell."""
    type = layout.interface.parameters[key]
    while isinstance(type, Pointer):
        type = type.target
    if value is None or isinstance(type, Real):
        return value
    return tables.read_cell(layout, key, "", {"."})
