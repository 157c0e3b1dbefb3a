"""Bytes and text, to and from the disk."""

import math
import warnings
from pathlib import Path

from testlab.support.errors import LabWarning, SuiteError
from testlab.support.system import common, replacing

MAX_FILE_BYTES = 100_000_000
_PAGES = ["cp1252", "cp1251"]  # nearly any bytes are text in both
_ENCODINGS = ["utf_8", "utf_16", "utf_32", *_PAGES]
_CLEAR_LEAD = 0.1


def read_bytes(path: Path) -> bytes:
    try:
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise SuiteError(f"{path} has {size:,} bytes, past the limit of {MAX_FILE_BYTES:,}.")
        return path.read_bytes()
    except OSError as error:
        raise SuiteError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes  # only now, since it is slow to load

    data = read_bytes(path)
    # Test data need not look like prose, so no reading is dropped for its "chaos", only ranked.
    readings = from_bytes(data, steps=20, threshold=math.inf, cp_isolation=_ENCODINGS)
    ranked = sorted(readings, key=lambda r: (r.encoding in _PAGES, r.chaos, r.encoding == "cp1251"))
    if not ranked or "\0" in str(ranked[0]):
        raise SuiteError(
            f"{path} is not text in UTF-8, UTF-16, Windows-1252 or Windows-1251. Save it as UTF-8."
        )
    best, last = ranked[0], ranked[-1]
    if best.encoding in _PAGES and best is not last and last.chaos - best.chaos < _CLEAR_LEAD:
        _name_doubt(path, str(best), str(last))
    return str(best)


def _name_doubt(path: Path, chosen: str, other: str) -> None:
    start = common(chosen, other)
    line, shown = chosen.count("\n", 0, start) + 1, slice(max(start - 10, 0), start + 10)
    warnings.warn(
        f"{path} may be in Windows-1252 or Windows-1251. Near line {line} it is read as "
        f"{chosen[shown]!r}, but may mean {other[shown]!r}. Save it as UTF-8 to settle that.",
        LabWarning,
        stacklevel=3,
    )


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    """Without a byte-order mark, Excel would misread anything but ASCII."""
    write_bytes(path, text.encode("ascii" if text.isascii() else "utf-8-sig"))


def refusal(path: Path, reason: str) -> SuiteError:
    return SuiteError(f"Cannot save {path}: {reason}. Save it as .json, which holds any suite.")
