"""A test's files: their names, their bytes on the way to a run, and where they are found."""

import os
import posixpath
import reprlib
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Self

from testlab.c.source import decode, encode
from testlab.c.types import Unknown
from testlab.suites.values import MAX_TEXT_BYTES
from testlab.support.errors import SuiteError

# Contents by name. None means that there is no such file, and a name that ends with / is a folder.
Files = dict[str, str | None]
FILES = Unknown("files")  # stands where the other parts of a test have a C type

_FOLDER = "/.above/.here"  # where a run starts, as in `runtime/folder.c`
_WITH_FILES, _SEEKING_FILES = -1, -2
_MAX_NAME_BYTES, _MAX_PATH_BYTES = 255, 900


def private_path(name: str) -> str:
    """The full path of a file, in the file system that a run sees."""
    path = "/" + posixpath.normpath(posixpath.join(_FOLDER, name)).lstrip("/")
    return f"{path.rstrip('/')}/" if name.endswith("/") else path


def plain_name(name: str) -> str:
    """The one way in which a test spells a file's name.

    >>> plain_name("./data//a.txt"), plain_name("../inputs/"), plain_name("/tmp/x/../a")
    ('data/a.txt', '../inputs/', '/tmp/a')
    """
    path = private_path(name)
    for folder, prefix in ((_FOLDER, ""), (posixpath.dirname(_FOLDER), "../")):
        if path.startswith(f"{folder}/"):
            return prefix + path.removeprefix(f"{folder}/") or "./"
    return path


def is_name(name: str) -> bool:
    """Whether a test can have a file or a folder of this name."""
    path = encode(private_path(name))
    is_short = len(path) <= _MAX_PATH_BYTES and max(map(len, path.split(b"/"))) <= _MAX_NAME_BYTES
    is_own_folder = f"{_FOLDER}/".startswith(f"{private_path(name).rstrip('/')}/")
    return is_short and not is_own_folder and "\0" not in name


def checked_files(given: Mapping[object, object]) -> Files:
    """The canonical form of files, or a ValueError that says what is wrong with them."""
    files: Files = {}
    for key, contents in given.items():
        name = os.fspath(key) if isinstance(key, os.PathLike) else key
        if not (isinstance(name, str) and is_name(name)):
            raise ValueError(f"{reprlib.repr(name)} cannot be the name of a file")
        if plain_name(name) in files:
            raise ValueError(f"the file {name!r} appears twice. Remove one")
        if contents and name.endswith("/"):
            raise ValueError(f"{name!r} is a folder, so it has no contents")
        files[plain_name(name)] = _contents(name, contents)
    check_together(files)
    return dict(sorted(files.items()))


def _contents(name: str, given: object) -> str | None:
    if given is None:
        return None
    if not isinstance(given, str | bytes | bytearray):
        raise ValueError(f"{name!r} holds {reprlib.repr(given)}. Give its contents as text")
    data = encode(given) if isinstance(given, str) else bytes(given)
    if len(data) > MAX_TEXT_BYTES:
        raise ValueError(f"{name!r} has more than the limit of {MAX_TEXT_BYTES:,} bytes")
    return decode(data)


def check_together(files: Files) -> None:
    names = [name for name, contents in files.items() if contents is not None]
    folders = {str(folder) for name in names for folder in PurePosixPath(f"{name}x").parents}
    if both := folders.intersection(names):
        raise ValueError(f"{min(both)!r} is both a file and a folder. Rename one")


def pack_files(files: Files, *, is_seeking: bool = False) -> bytes:
    """What stands before a test's arguments. A run that seeks lists the files that it lacks."""
    parts = []
    for name, contents in files.items():
        if contents is not None:
            path, data = encode(private_path(name)) + b"\0", encode(contents)
            padding = bytes(-(len(path) + len(data)) % 8)
            parts += [struct.pack("2q", len(path), len(data)), path, data, padding]
    kind = _SEEKING_FILES if is_seeking else _WITH_FILES
    return b"".join([struct.pack("2q", kind, sum(map(len, parts))), *parts])


@dataclass(frozen=True)
class Finder:
    """Looks for the user's files in some folders, in order. It reads none outside `within`."""

    folders: tuple[Path, ...] = ()
    within: Path | None = None
    _read: dict[Path, str] = field(default_factory=dict, compare=False, repr=False)

    def beside(self, suite: Path) -> Self:
        """With the places of a suite's own inputs first."""
        suite = suite.absolute()
        if suite.is_dir():
            own = [suite, suite.parent]
        else:
            own = [suite.parent, suite.parent / "inputs", suite.parent / ".." / "inputs"]
        return replace(self, folders=(*own, *self.folders))

    def allows(self, path: Path) -> bool:
        if self.within is None:
            return True
        return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.within))

    def find(self, name: str) -> Path | None:
        """The ordinary file or the folder that has this name."""
        if not is_name(name):
            return None
        paths = [Path(name)] if name.startswith("/") else [at / name for at in self.folders]
        found = (path for path in paths if os.path.isfile(path) or os.path.isdir(path))  # noqa: PTH112, PTH113
        return next(filter(self.allows, found), None)

    def read(self, path: Path) -> str:
        if path not in self._read:
            try:
                with path.open("rb") as file:
                    data = file.read(MAX_TEXT_BYTES + 1)
            except OSError as error:
                raise SuiteError(f"Cannot read {path}: {error.strerror}.") from None
            if len(data) > MAX_TEXT_BYTES:
                raise SuiteError(f"{path} is past a test's limit of {MAX_TEXT_BYTES:,} bytes.")
            self._read[path] = decode(data)
        return self._read[path]

    def contents(self, name: str) -> str:
        """Of a file that a test asks for by its name."""
        if (path := self.find(name)) and path.is_file():
            return self.read(path)
        raise ValueError(f"there is no file {name!r} beside the suite or the program")
