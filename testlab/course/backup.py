"""`backup`, which loads its widget when called."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from testlab.course import files
from testlab.support.errors import LabError

if TYPE_CHECKING:
    from testlab.course.backup_view import BackupView


def backup(folder: str | os.PathLike[str] | None = None) -> "BackupView":
    """Two buttons: one downloads your work as a zip, and one restores it from such a zip.

    `folder` is by default the copy of the course that this notebook is in, or else its own folder.
    """
    from testlab.course.backup_view import BackupView

    if folder is None:
        return BackupView(files.copy_around(Path.cwd()))
    if not isinstance(folder, str | os.PathLike) or not Path(folder).expanduser().is_dir():
        raise LabError(f"{folder!r} is not a folder. Give one, or nothing for the course's own.")
    return BackupView(Path(folder).expanduser().resolve())
