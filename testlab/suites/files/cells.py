"""One value in one cell of a table."""

import json
import math
import re
import reprlib
import shlex

from testlab.c.types import Array, Integer, Pointer, Type
from testlab.suites.files.numerals import read_number
from testlab.suites.files.objects import parse_json
from testlab.suites.files.records import strict_value
from testlab.suites.values import Value, is_char, is_text

Cell = str | int | float

_NULL = ("null", "NULL")
_FORMULA = re.compile(r"\s*[=@+]|\s*-(?![0-9]+(\.[0-9]+)?\s*\Z)|\t")
# Characters that a spreadsheet drops or changes, and its own escape for them.
_FRAGILE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]|_x[0-9A-Fa-f]{4}_|x005F_"
)


def write_text(text: str) -> str:
    """Text as itself, or as a JSON string where a plain cell would not keep it.

    >>> print(write_text("a = 1"), write_text("=a"), write_text('"a"'))
    a = 1 "=a" "a"
    """
    return _json(text) if _needs_quotes(text) else text


def read_text(cell: str) -> str:
    """Undo `write_text`. Quotes around text that did not need them are part of the text."""
    inner = _unquoted(cell)
    return inner if inner is not None and _needs_quotes(inner) else cell


def _needs_quotes(text: str) -> bool:
    if not text.strip() or text in _NULL or _FORMULA.match(text) or _FRAGILE.search(text):
        return True
    return read_text(text) != text


def _unquoted(cell: str) -> str | None:
    try:
        return str(json.loads(cell)) if cell[:1] == cell[-1:] == '"' else None
    except ValueError:
        return None


def _json(value: Value) -> str:
    text = json.dumps(strict_value(value), ensure_ascii=False)
    return _FRAGILE.sub(lambda found: "".join(f"\\u{ord(c):04x}" for c in found[0]), text)


def write_args(args: Value) -> str:
    """A command line, or a JSON list where a plain cell would not keep that."""
    assert isinstance(args, list)
    line = shlex.join(map(str, args))
    if _FORMULA.match(line):
        first, space, rest = line.partition(" ")
        line = f"'{first}'{space}{rest}"
    return _json(args) if _FRAGILE.search(line) else line


def read_args(cell: str) -> object:
    try:
        return parse_json(cell) if cell.lstrip().startswith("[") else cell
    except ValueError:
        return cell


def read_files(cell: str) -> object:
    """An object of names and contents, or else just names, written as on a command line."""
    return _read_json(cell.strip()) if cell.lstrip().startswith(("{", "[")) else cell


def write_value(value: Value, type: Type | None) -> Cell:
    if isinstance(value, str) and type and (is_text(type) or is_char(type)):
        return write_text(value)
    if isinstance(value, int) and type and is_char(type) and 0 <= value <= 9:
        return _json(chr(value))  # a lone digit would be that character
    if isinstance(value, bool) or not isinstance(value, int | float):
        return _json(value)
    return value if math.isfinite(value) else write_text(str(value))


def read_value(cell: str, type: Type, marks: set[str]) -> object:
    """What the cell says, for `coerce` to check. `marks` are the file's decimal marks."""
    text = cell.strip()
    if isinstance(type, Array | Pointer) and cell in _NULL:
        return None
    if is_text(type):
        return read_text(cell)
    if is_char(type) and len(text or cell) == 1:
        return text or cell
    if not text:
        raise ValueError(f"the cell is empty, but needs a value of {type}")
    if isinstance(type, Integer) and re.fullmatch(r"'[ -~]'", text):
        return ord(text[1])
    if text[0] in '[{"':
        return _read_json(text)
    if isinstance(type, Pointer):
        is_bytes = isinstance(type.target, Integer) and type.target.bits == 8
        value = read_value(cell, type.target, marks)
        return cell if is_bytes and isinstance(value, str) else value
    if not type.is_arithmetic:
        return cell
    number = read_number(text, marks, whole=isinstance(type, Integer))
    return text if number is None else number


def _read_json(text: str) -> object:
    try:
        return parse_json(text)
    except ValueError as error:
        raise ValueError(
            f"{reprlib.repr(text)} is not JSON ({error}). "
            'Write an array like [1, 2.5] and a struct like {"x": 1}, with straight quotes'
        ) from None
