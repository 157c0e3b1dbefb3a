"""The simplest way for a probe to get numbers back from a run."""

import struct
from collections.abc import Hashable
from typing import NamedTuple

from testlab.c import types
from testlab.c.types import Type
from testlab.support.errors import LabError

MAX_ENTRIES = 1 << 20  # of one run, as in `runtime/probes.c`
_FORMATS = {"long": "q", "unsigned long": "Q", "double": "d"}


class LogEntry(NamedTuple):
    label: Hashable
    value: int | float


class Log:
    """All the probes of a build share one log, so their entries come back in the run's order."""

    def __init__(self) -> None:
        self._keys: dict[tuple[Hashable, str], int] = {}  # by label and C type

    def entry(self, label: Hashable, value: str = "0", type: Type = types.LONG) -> str:
        """A C expression that adds an entry to the log, each time that it is evaluated.

        The label is any Python value, such as a name or a line. `value` is C for a number of the
        given type. A pointer is logged as its address.
        """
        if not type.is_scalar:
            raise LabError(f"A log holds numbers and pointers, and `{type}` is neither.")
        if isinstance(type, types.Real):
            stored = "double"
        elif isinstance(type, types.Integer) and type.signed:
            stored = "long"
        else:
            stored = "unsigned long"
        key = self._keys.setdefault((label, stored), len(self._keys))
        return f"testlab_log({key}, &({stored}){{({stored})({value})}})"

    def read(self, events: bytes) -> list[LogEntry]:
        """The entries of one run."""
        rows = list(struct.iter_unpack("q8s", events))
        if len(rows) >= MAX_ENTRIES:
            raise LabError(
                f"A run filled its log, which holds {MAX_ENTRIES:,} entries. "
                "Log less, or use a shorter test."
            )
        meanings, entries = list(self._keys), []
        for key, data in rows:
            label, stored = meanings[key]
            (value,) = struct.unpack(_FORMATS[stored], data)
            entries.append(LogEntry(label, value))
        return entries
