"""The user's own text: files, and spans within them."""

import bisect
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from testlab.support.errors import LabError

MAX_SOURCE_BYTES = 2_000_000
NEWLINE = re.compile(r"\r\n|\r|\n")
BYTE_ORDER_MARK = "\ufeff"
_LOCAL_INCLUDE = re.compile(r'^[ \t\ufeff]*#[ \t]*include[ \t]*"([^"\n]+)"', re.MULTILINE)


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
    """A snapshot of a program's files. `units` are compiled; `headers` are only included."""

    units: tuple[File, ...]
    headers: tuple[File, ...] = ()

    @property
    def files(self) -> tuple[File, ...]:
        return self.units + self.headers

    def write(self, folder: Path) -> None:
        for file in self.files:
            path = folder / file.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(encode(file.text))

    def with_file(self, new: File) -> "Sources":
        """These sources, with `new` in place of the unit of that name."""
        units = tuple(new if file.name == new.name else file for file in self.units)
        return Sources(units, self.headers)


def read_sources(paths: Sequence[Path]) -> Sources:
    """Read C files, or folders of them, and every local file that they include."""
    given: list[Path] = []
    for path in paths:
        found = sorted(path.glob("*.[cC]")) if path.is_dir() else [path]
        if not found:
            raise LabError(f"The folder {path} holds no .c file.")
        given += map(_absolute, found)
    texts = {path: read_file(path) for path in given}
    included: set[Path] = set()
    waiting = list(texts)
    while waiting:
        path = waiting.pop()
        for header in _includes(texts[path], [path.parent, *(unit.parent for unit in given)]):
            included.add(header)
            if header not in texts:
                texts[header] = read_file(header)
                waiting.append(header)
    root = os.path.commonpath([path.parent for path in texts])
    files = {path: File(path.relative_to(root).as_posix(), text) for path, text in texts.items()}
    units = [path for path in dict.fromkeys(given) if path not in included] or given[:1]
    headers = [file for path, file in files.items() if path not in units]
    return Sources(tuple(files[path] for path in units), tuple(headers))


def _absolute(path: Path) -> Path:
    """The full path without `..`. Unlike `resolve`, this keeps the name of a symbolic link."""
    return Path(os.path.normpath(path.absolute()))


def _includes(text: str, folders: Sequence[Path]) -> Iterable[Path]:
    for name in _LOCAL_INCLUDE.findall(text):
        candidates = (_absolute(folder / name) for folder in folders)
        if found := next((path for path in candidates if path.is_file()), None):
            yield found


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
