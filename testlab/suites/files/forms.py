"""Which form a path stands for."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from testlab.suites.files import command_lines, delimited, disk, folders, objects, workbooks
from testlab.suites.files.records import RawRecord, SuiteLayout, Values
from testlab.support.errors import SuiteError

_FORMS = {
    ".csv": (delimited.read, delimited.write),
    ".tsv": (delimited.read, delimited.write),
    ".xlsx": (workbooks.read, workbooks.write),
    ".json": (objects.read, objects.write),
    ".txt": (command_lines.read, command_lines.write),
}


def read(layout: SuiteLayout, path: Path) -> Iterable[RawRecord]:
    try:
        is_folder, is_file = path.is_dir(), path.is_file()
    except OSError as error:
        raise SuiteError(f"Cannot read {path}: {error.strerror}.") from None
    if not (is_folder or is_file):
        raise SuiteError(f"There is no suite file or folder {str(path)!r}. Check the path.")
    if is_folder:
        _check_main(layout, path, "a folder")
        return folders.read(layout, path)
    return _FORMS[_extension(layout, path)][0](layout, path)


def write(layout: SuiteLayout, records: Sequence[Values], path: Path) -> None:
    try:
        if path.is_dir() or not path.suffix:
            _check_main(layout, path, "a folder")
            _refuse_checks(layout, records, path)
            folders.write(layout, records, path)
        else:
            if _extension(layout, path) == ".txt":
                _refuse_checks(layout, records, path)
            _FORMS[_extension(layout, path)][1](layout, records, path)
    except OSError as error:
        raise SuiteError(f"Cannot write {path}: {error.strerror}.") from None


def _refuse_checks(layout: SuiteLayout, records: Sequence[Values], path: Path) -> None:
    if further := [key for record in records for key in record if key not in layout.known]:
        raise disk.refusal(path, f"only a table or JSON can hold the values of {further[0]}")


def check_writable(layout: SuiteLayout, path: Path) -> None:
    """Refuse before long work what `write` would refuse after it."""
    if path.is_dir() or not path.suffix:
        _check_main(layout, path, "a folder")
    else:
        _extension(layout, path)
    if path.suffix and not path.parent.is_dir():
        raise SuiteError(f"Cannot write {path}: there is no folder {path.parent}.")


def _extension(layout: SuiteLayout, path: Path) -> str:
    extension = path.suffix.lower() or ".txt"
    if extension == ".c":
        raise SuiteError(
            f"{path}: a suite of rows cannot be a .c file, or be mixed with one. "
            f"Use {', '.join(_FORMS)}, or keep the tests in C in a suite of their own."
        )
    if extension not in _FORMS:
        raise SuiteError(
            f"{path}: a suite cannot be a {extension} file. "
            f"Use {', '.join(_FORMS)}, or a folder of NAME.in and NAME.out."
        )
    if extension == ".txt":
        _check_main(layout, path, "a file of command lines")
    return extension


def _check_main(layout: SuiteLayout, path: Path, form: str) -> None:
    if not layout.interface.is_main:
        raise SuiteError(
            f"{path}: {form} holds tests of main, but the entry is {layout.interface.entry}. "
            "Check that the program has a main, or use a .csv, .tsv, .xlsx or .json file."
        )
