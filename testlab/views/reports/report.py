"""A kill matrix as a report: a page for people, or JSON for other mutation tools."""

import os
import reprlib
from pathlib import Path

from testlab.mutation.matrix import KillMatrix
from testlab.support.errors import LabError
from testlab.support.system import replacing
from testlab.views.reports.schema import as_json


def report(matrix: KillMatrix, path: str | os.PathLike[str]) -> None:
    """Write one self-contained .html page, or .json in the mutation-testing-report-schema."""
    if not isinstance(matrix, KillMatrix):
        shown = reprlib.repr(matrix)
        raise LabError(f"A report is of a kill matrix, such as testlab.run gives, not of {shown}.")
    target = report_path(path)
    if target.suffix.lower() == ".json":
        text = as_json(matrix)
    else:
        from testlab.views.reports.page import as_page  # Jinja takes a while to load

        text = as_page(matrix)
    with replacing(target) as draft:
        draft.write_text(text, "utf-8")


def report_path(path: str | os.PathLike[str]) -> Path:
    """The path, if a report can be written there."""
    if not isinstance(path, str | os.PathLike):
        raise LabError(f"A report needs a path, such as 'report.html', not {reprlib.repr(path)}.")
    target = Path(path).expanduser()
    problem = f"Cannot write the report {os.fspath(path)!r}"
    if target.suffix.lower() not in (".html", ".json"):
        raise LabError(f"{problem}: its name must end in .html or .json.")
    if not target.parent.is_dir():
        raise LabError(f"{problem}: there is no folder {target.parent}. Make it first.")
    if target.is_dir():
        raise LabError(f"{problem}: a folder has that name. Choose another.")
    if not os.access(target.parent, os.W_OK):
        raise LabError(f"{problem}: the folder {target.parent} is read-only. Choose another.")
    return target
