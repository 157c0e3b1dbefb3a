"""The lessons, and how a student gets a copy of the course to work in."""

import os
import shutil
from pathlib import Path

from testlab.support import locations
from testlab.support.errors import SetupError


def lessons() -> list[Path]:
    """The notebooks in order. The first is where the course opens."""
    return sorted(locations.NOTEBOOKS.glob("*.ipynb"))


def copy_around(folder: Path) -> Path:
    """The copy of the course that a folder is part of, or else the folder itself."""
    for place in (folder, *folder.parents):
        if (place / "data").is_dir() and any((place / path.name).exists() for path in lessons()):
            return place
    return folder


def copy_course(target: Path) -> list[Path]:
    """Copy the notebooks to `target` and the subjects to `target/data`; return the new files.

    A file that is already there may hold a student's work, so it is left alone.
    """
    for folder in (locations.NOTEBOOKS, locations.DATA):
        if not folder.is_dir():
            raise SetupError(f"The course's folder {folder} is missing. Install testlab again.")
        if target.resolve().is_relative_to(folder.resolve()):
            raise SetupError(f"{target} is part of the original course. Choose another folder.")
    try:
        return _copy_folder(locations.NOTEBOOKS, target) + _copy_folder(
            locations.DATA, target / "data"
        )
    except FileExistsError as error:
        raise SetupError(
            f"{error.filename} is not a folder. Move it, or choose another folder for the course."
        ) from error
    except OSError as error:
        raise SetupError(
            f"Cannot copy the course to {target}: {error}. Choose a folder that you can write to."
        ) from error


def _copy_folder(source: Path, target: Path) -> list[Path]:
    target.mkdir(parents=True, exist_ok=True)
    copied = []
    for original in sorted(source.iterdir()):
        if original.name.startswith(".") or original.name == "__pycache__":
            continue  # checkpoints and the like
        copy = target / original.name
        if original.is_dir():
            copied += _copy_folder(original, copy)
        elif not os.path.lexists(copy):
            _copy_file(original, copy)
            copied.append(copy)
    return copied


def _copy_file(original: Path, copy: Path) -> None:
    """Write under another name first: a half-written copy would pass for a student's work."""
    partial = copy.with_name(f".{copy.name}.{os.getpid()}.partial")
    try:
        shutil.copyfile(original, partial)  # not the permissions, which may be read-only
        partial.rename(copy)
    finally:
        partial.unlink(missing_ok=True)
