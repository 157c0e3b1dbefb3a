"""The options that say how a program is built, in Python and in `subject.toml`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypedDict

from testlab.c.collecting import absolute
from testlab.c.flags import Flags
from testlab.support.errors import LabError, unknown

PathLike = str | os.PathLike[str]


class BuildOptions(TypedDict, total=False):
    include: PathLike | Iterable[PathLike]
    define: str | Iterable[str]
    library_folders: PathLike | Iterable[PathLike]
    libraries: str | Iterable[str]
    std: str | None
    support: PathLike | Iterable[PathLike]


KEYS = tuple(BuildOptions.__annotations__)
PATH_KEYS = ("include", "library_folders", "support")


def read_options(options: Mapping[str, Any], start: Path = Path()) -> tuple[Flags, list[Path]]:
    """The flags and the support. A relative path begins at `start`."""
    for key in options:
        if key not in KEYS:
            raise LabError(unknown("option", key, ("entry", "outputs", "tolerance", *KEYS)))

    def paths(key: str) -> list[Path]:
        return [absolute(start / Path(text).expanduser()) for text in _texts(options, key)]

    def folders(key: str, flag: str) -> tuple[str, ...]:
        for path, text in zip(paths(key), _texts(options, key), strict=True):
            if not os.path.isdir(path):  # noqa: PTH112
                raise LabError(f"{flag} ({key}) takes a folder, and {text!r} is none.")
        return tuple(map(str, paths(key)))

    flags = Flags(
        folders("include", "-I"),
        _texts(options, "define"),
        folders("library_folders", "-L"),
        _texts(options, "libraries"),
        " ".join(_texts(options, "std")),
    )
    support = paths("support")
    for path in support:
        if path.suffix.lower() not in (".c", ".h") and not os.path.isdir(path):  # noqa: PTH112
            raise LabError(
                f"--with (support) takes C files, or a folder of them, and {path.name} is neither. "
                "A compiled library needs -L and -l."
            )
    return flags, support


def _texts(options: Mapping[str, Any], key: str) -> tuple[str, ...]:
    """One value needs no list."""
    value = options.get(key)
    is_several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    items = list(value or ()) if is_several or value is None else [value]
    if not all(isinstance(item, str | os.PathLike) and "\0" not in str(item) for item in items):
        raise LabError(f"{key} takes text or a list of texts, and not {value!r}.")
    return tuple(map(os.fspath, items))
