"""Keep a command's output from taking the place of one of its inputs."""

import shutil
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

import click

from testlab.c.vendored import folders_below
from testlab.support.errors import LabError

Name = str | Path | None  # None if the option was not given


def check_outputs(outputs: Mapping[str, Name], programs: Iterable[str], tests: Name = None) -> None:
    """Refuse, before a long run, an output that is also an input or another output."""
    taken = [("PROGRAM", path) for name in programs for path in _files_of(name)]
    taken += [("--tests", path) for path in _files_of(tests)]
    for flag, name in outputs.items():
        if name is None:
            continue
        target = Path(name).expanduser()
        for other, path in taken:
            if _is_same(target, path):
                raise LabError(f"{flag} and {other} both name {name}. Give {flag} another file.")
        taken.append((flag, target))


def keep_old_suite(output: str, tests: Name) -> None:
    """A suite may be extended in place, but its file may have notes that the new one lacks."""
    target = Path(output).expanduser()
    if tests is not None and target.is_file() and _is_same(target, Path(tests).expanduser()):
        copies = (target.with_stem(f"{target.stem}-old-{number}") for number in count(1))
        copy = shutil.copy2(target, next(path for path in copies if not path.exists()))
        click.echo(f"The old {output} is kept as {copy}.", err=True)


def _files_of(name: Name) -> list[Path]:
    if name is None:
        return []
    path = Path(name).expanduser()
    if not path.is_dir():
        return [path]
    patterns = ("*.[chCH]", "*.toml", "*.in", "*.out", "*.args")
    files = [file for pattern in patterns for file in path.glob(pattern)]
    return files + [file for inner in folders_below(path) for file in inner.glob(patterns[0])]


def _is_same(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()
