"""The user's own text: files, and spans within them."""

import bisect
import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from testlab.c.flags import Flags
from testlab.support.errors import LabError

MAX_SOURCE_BYTES = 2_000_000
NEWLINE = re.compile(r"\r\n|\r|\n")
BYTE_ORDER_MARK = "\ufeff"
# Comments and literals are matched too, so that what they hold is passed over.
_INCLUDE = re.compile(
    r'#[ \t]*include[ \t]*(?:"([^"\r\n]+)"|<([^>\r\n]+)>)|/\*.*?\*/|//[^\r\n]*'
    r"""|"(?:\\.|[^"\\\r\n])*"|'(?:\\.|[^'\\\r\n])'""",
    re.DOTALL,
)


def decode(data: bytes) -> str:
    """Bytes as text, in a way that `encode` undoes exactly, whatever the encoding."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def printable(text: str) -> str:
    """Text for people, with a replacement character for each byte that is not UTF-8."""
    return encode(text).decode("utf-8", "replace")


@dataclass(frozen=True, eq=False, repr=False)
class File:
    name: str
    text: str

    def __repr__(self) -> str:
        return f"<File {self.name}>"

    @cached_property
    def line_starts(self) -> list[int]:
        first = int(self.text.startswith(BYTE_ORDER_MARK))
        return [first, *(match.end() for match in NEWLINE.finditer(self.text))]

    @cached_property
    def lines(self) -> list[str]:
        return NEWLINE.split(self.text.removeprefix(BYTE_ORDER_MARK))

    @property
    def typed_lines(self) -> list[str]:
        """Without the empty one that follows the last line break."""
        return self.lines[:-1] if self.lines[-1] == "" else self.lines


class Span(NamedTuple):
    """The characters `file.text[start:end]`. Lines and columns count characters, from 1."""

    file: File
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    @property
    def line(self) -> int:
        return bisect.bisect(self.file.line_starts, self.start)

    @property
    def last_line(self) -> int:
        return bisect.bisect(self.file.line_starts, max(self.start, self.end - 1))

    @property
    def column(self) -> int:
        return self.start - self.file.line_starts[self.line - 1] + 1

    def to(self, other: "Span") -> "Span":
        """From the start of this span to the end of the other."""
        if other.file is not self.file:
            return self
        return Span(self.file, min(self.start, other.start), max(self.end, other.end))

    def replaced(self, inner: "Span", text: str) -> str:
        """This span's text, with a span inside it replaced."""
        whole = self.file.text
        return whole[self.start : inner.start] + text + whole[inner.end : self.end]

    def point(self, message: str) -> str:
        """The message, with this place's source line and a caret beneath it."""
        line = printable(self.file.lines[self.line - 1])
        indent = re.sub(r"[^\t]", " ", line[: self.column - 1])
        return f"{self.file.name}:{self.line}:{self.column}: {message}\n  {line}\n  {indent}^"


@dataclass(frozen=True)
class Sources:
    """A snapshot of a program's files. `units` are compiled; `headers` are only included.

    Those that `tests` names are tests, and the others are under test. `support` is a framework or
    a library, which we never parse. A name may start with `../`, but stays inside `base`.
    """

    units: tuple[File, ...]
    headers: tuple[File, ...] = ()
    support: tuple[File, ...] = ()
    tests: frozenset[str] = frozenset()
    flags: Flags = field(default_factory=Flags)
    base: str = ""  # the end of the path of the folder at which the names start
    root: Path | None = field(default=None, compare=False)  # that folder, on the user's disk

    @property
    def files(self) -> tuple[File, ...]:
        return self.units + self.headers

    def is_under_test(self, file: File) -> bool:
        return file in self.files and file.name not in self.tests

    @property
    def support_units(self) -> tuple[File, ...]:
        """The support that must be compiled and linked."""
        sources = [file for file in self.support if file.name.lower().endswith(".c")]
        return tuple(file for file in sources if file not in self._included)

    @property
    def unit_folders(self) -> list[str]:
        """Where a name in quotes is looked for, after the folder of the file that has it."""
        return list(dict.fromkeys(posixpath.dirname(unit.name) or "." for unit in self.units))

    def find(self, name: str) -> File | None:
        """The file that the compiler means by this name, such as `tests/../stack.h`."""
        return self._by_path.get(self._path(name))

    def includes(self, file: File, text: str | None = None) -> Iterator[File]:
        """The files that this one includes, or that a part of its text does."""
        beside = [posixpath.dirname(file.name), *self.unit_folders]
        for name, is_quoted in included_names(file.text if text is None else text):
            folders = [*beside, *self.flags.include] if is_quoted else self.flags.include
            candidates = (self.find(posixpath.join(folder, name)) for folder in folders)
            if found := next(filter(None, candidates), None):
                yield found

    def reached_from(self, file: File) -> list[File]:
        """The file and all that it may include, directly or not."""
        reached = [file]
        for including in reached:
            reached += [found for found in self.includes(including) if found not in reached]
        return reached

    def run_command(self, code: Sequence[str], tests: str) -> str:
        """The command that tests only these files, from where the user stands."""
        paths = [os.path.relpath((self.root or Path()) / name) for name in (*code, tests)]
        return shlex.join(["testlab", "run", *paths[:-1], "--tests", paths[-1]])

    def write(self, folder: Path) -> Path:
        """Write every file, and give the folder at which their names start."""
        for name in (".", *self.flags.include):
            (folder / self._path(name)).mkdir(parents=True, exist_ok=True)
        for name, file in self._by_path.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(encode(file.text))
        return folder / self.base

    def changed(self, change: Callable[[File], File]) -> "Sources":
        """These sources, with a change made to each unit and header."""
        units, headers = tuple(map(change, self.units)), tuple(map(change, self.headers))
        return replace(self, units=units, headers=headers)

    def with_file(self, new: File) -> "Sources":
        """These sources, with `new` in place of the file of that name."""
        return self.changed(lambda file: new if file.name == new.name else file)

    def joined(self, other: "Sources") -> "Sources":
        """With the files of a test too. A unit that the test includes is no longer compiled."""
        taken = {file.name for file in self.files + self.support}

        def new(files: tuple[File, ...]) -> tuple[File, ...]:
            return tuple(file for file in files if file.name not in taken)

        whole = replace(
            self,
            units=self.units + new(other.units),
            headers=self.headers + new(other.headers),
            support=self.support + new(other.support),
            tests=self.tests | other.tests,
            flags=self.flags + other.flags,
            base=max(self.base, other.base, key=len),
        )
        included = {file for unit in other.units for file in whole.reached_from(unit)[1:]}
        units = tuple(unit for unit in whole.units if unit not in included)
        headers = whole.headers + tuple(unit for unit in whole.units if unit in included)
        return replace(whole, units=units, headers=headers)

    def to_record(self) -> dict[str, Any]:
        """Plain data, which `from_record` reads."""
        optional = {
            "support": {file.name: file.text for file in self.support},
            "test_files": sorted(self.tests),
            "flags": {name: value for name, value in asdict(self.flags).items() if value},
            "base": self.base,
        }
        return {
            "units": {file.name: file.text for file in self.units},
            "headers": {file.name: file.text for file in self.headers},
            **{key: value for key, value in optional.items() if value},
        }

    @staticmethod
    def from_record(record: Mapping[str, Any]) -> "Sources":
        """The files are written to disk to be compiled, so no name may lead out of their folder."""
        units, headers, support = (
            tuple(File(name, text) for name, text in record.get(role, {}).items())
            for role in ("units", "headers", "support")
        )
        given = dict(record.get("flags", {}))
        std = given.pop("std", "")
        flags = Flags(**{name: tuple(values) for name, values in given.items()}, std=std)
        tests = frozenset(record.get("test_files", ()))
        sources = Sources(units, headers, support, tests, flags, record.get("base", ""))
        paths = [*sources._by_path, *map(sources._path, (".", *flags.include))]
        if not units or any(path.split("/")[0] in ("", "..") for path in paths):
            raise ValueError
        return sources

    def _path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.base, name))

    @cached_property
    def _by_path(self) -> dict[str, File]:
        return {self._path(file.name): file for file in self.files + self.support}

    @cached_property
    def _included(self) -> set[File]:
        return {found for file in self._by_path.values() for found in self.includes(file)}


def included_names(text: str) -> list[tuple[str, bool]]:
    """The name in each `#include`, and whether it is in quotes.

    >>> included_names('#include <stdio.h>\\n#include "stack.h" // #include "old.h"')
    [('stdio.h', False), ('stack.h', True)]
    """
    found = _INCLUDE.findall(text)
    return [(quoted or angled, bool(quoted)) for quoted, angled in found if quoted or angled]


def is_file(path: Path) -> bool:
    """False too where `Path.is_file` raises, as for a name that is too long."""
    return os.path.isfile(path)  # noqa: PTH113


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise LabError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_SOURCE_BYTES:
        raise LabError(f"{path} is larger than the limit of {MAX_SOURCE_BYTES:,} bytes a file.")
    if b"\0" in data:
        raise LabError(f"{path} is binary or UTF-16, which C compilers do not read. Use UTF-8.")
    return decode(data)
