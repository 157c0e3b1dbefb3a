"""Load a program: a bundled subject, the user's files, or text."""

import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from testlab.c.collecting import read_sources
from testlab.c.source import MAX_SOURCE_BYTES, File, Sources
from testlab.c.unit import translate
from testlab.programs.program import Program
from testlab.suites.matching import TOLERANCE
from testlab.support.errors import LabError, unknown
from testlab.support.locations import DATA

PathLike = str | os.PathLike[str]


def subjects() -> dict[str, str]:
    """The name and description of each bundled subject."""
    return {
        path.parent.name: subject_settings(path.parent)["description"] for path in _subject_files()
    }


def load(
    program: PathLike | Iterable[PathLike],
    *,
    entry: str | None = None,
    outputs: str | Iterable[str] = (),
    tolerance: float | None = None,
) -> Program:
    """A bundled subject by name, a C file, a folder of C files, or a list of files.

    `entry` is the function that tests call. `outputs` names globals that count as behaviour.
    Reals count as equal within the relative `tolerance`.
    """
    if isinstance(program, str) and ("\n" in program or "{" in program):
        raise LabError("This looks like C and not a path. Use testlab.from_source(text) for it.")
    given = [program] if isinstance(program, str | os.PathLike) else list(program)
    if not given:
        raise LabError("The list of C files is empty.")
    paths = [Path(path).expanduser() for path in given]
    names = [path.parent.name for path in _subject_files()]
    if isinstance(program, str) and re.fullmatch(r"[\w-]+", program) and not _holds_c(paths[0]):
        if program not in names:
            raise LabError(f"No file is called {program}. {unknown('subject', program, names)}")
        paths = [DATA / program]
    about = subject_settings(paths[0]) if len(paths) == 1 else {}
    is_own_entry = entry in (None, about.get("entry", entry))
    has_suite = is_own_entry and "suite" in about
    sources = read_sources(paths)
    return Program(
        sources,
        translate(sources),
        entry or about.get("entry"),
        output_names(outputs),
        about.get("tolerance", TOLERANCE) if tolerance is None else tolerance,
        (paths[0] / about["suite"]).absolute() if has_suite else None,
        about.get("assume", "").strip() if is_own_entry else "",
        folder=(paths[0] if paths[0].is_dir() else paths[0].parent).absolute(),
    )


def from_source(
    text: str,
    *,
    entry: str | None = None,
    outputs: str | Iterable[str] = (),
    tolerance: float = TOLERANCE,
) -> Program:
    """A program from its text, as the file `program.c`. The options are those of `load`.

    >>> from_source("int twice(int n) { return 2 * n; }")(21)
    42
    """
    if len(text) > MAX_SOURCE_BYTES:
        raise LabError(f"The text is larger than the limit of {MAX_SOURCE_BYTES:,} bytes a file.")
    # Triple quotes start with a line break, which would shift every line number.
    sources = Sources((File("program.c", text.removeprefix("\n")),))
    return Program(
        sources, translate(sources), entry, output_names(outputs), tolerance, folder=Path.cwd()
    )


def output_names(outputs: str | Iterable[str]) -> list[str]:
    names = outputs.replace(",", " ").split() if isinstance(outputs, str) else outputs
    return list(dict.fromkeys(names))


def _holds_c(path: Path) -> bool:
    """Whether a bare name means something here. A compiled `triangle` does not hide the subject."""
    return os.path.isdir(path) and any(path.glob("*.[cC]"))  # noqa: PTH112


def _subject_files() -> list[Path]:
    return sorted(DATA.glob("*/subject.toml"))


def subject_settings(folder: Path) -> dict[str, Any]:
    """A subject is a folder with a `subject.toml`."""
    path = folder / "subject.toml"
    if not os.path.isfile(path):  # noqa: PTH113
        return {}
    try:
        about = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise LabError(f"Cannot read {path}: {error}.") from None
    for key in ("entry", "suite", "assume"):
        if not isinstance(about.get(key, ""), str):
            raise LabError(f"In {path}, {key} must be text in quotes.")
    return about
