"""From the files of tests in C that a user names to their `CTest`s."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from testlab.c.collecting import absolute, read_tests
from testlab.c.source import File, Sources, is_file
from testlab.programs.c_tests.mains import NoTestsError
from testlab.programs.c_tests.survey import without_forgotten_files
from testlab.suites.c_tests import CTest, TestFile, told_apart
from testlab.support.errors import LabWarning, SuiteError, warn
from testlab.support.system import Threads, progress

_OF_ROWS = (".in", ".args")  # a folder with such a file holds rows
_NAMED_AS_TESTS = re.compile("(?i)test|check|spec")


def files_of_tests(tests: object, sources: Sources) -> list[TestFile]:
    """Those that make a test program each. There are none if `tests` means rows."""
    items: Sequence[Any] = tests if isinstance(tests, list | tuple) else [tests]
    if not all(isinstance(item, str | os.PathLike | File | TestFile) for item in items):
        return []
    if items is tests and not any(map(_is_no_row, items)):
        return []
    given = [_files_of(item, sources) for item in items]
    if not (given and all(given)):
        return []
    files = list(dict.fromkeys(file for files in given for file in files))
    parts = {name for file in files for name in _parts(file)}
    return [file for file in files if file.name not in parts] or files[:1]


def read_c_tests(files: list[TestFile], columns: Callable[[TestFile], list[CTest]]) -> list[CTest]:
    """`columns` finds the tests of one file."""
    found: list[list[CTest]] = []
    problems = []
    with Threads() as pool, progress("Reading", len(files), "test files") as advance:
        for reading in [pool.submit(columns, file) for file in files]:
            try:
                found.append(reading.result())
            except NoTestsError as error:
                problems.append(error)
            advance(1)
    if not found:
        raise problems[0]
    found = without_forgotten_files(found)
    for note in [*(note for own in found for note in own[0].file.notes), *map(str, problems)]:
        warn(LabWarning(note))
    return told_apart([test for own in found for test in own])


def _parts(file: TestFile) -> set[str]:
    """The suites, helpers and framework that its program takes in. They make none of their own."""
    return {part.name for part in file.sources.files + file.sources.support} - {file.name}


def _is_no_row(item: object) -> bool:
    """In a list, a string may also be the input of a row."""
    if isinstance(item, str):
        return item.lower().endswith(".c") and is_file(Path(item).expanduser())
    return True


def _files_of(
    item: str | os.PathLike[str] | File | TestFile, sources: Sources
) -> Sequence[TestFile]:
    if isinstance(item, TestFile):
        return [TestFile(item.name, item.sources)]
    if isinstance(item, File):
        return [_read(item, sources)]
    path = Path(item).expanduser()
    if os.path.isdir(path):  # noqa: PTH112
        return [_read(file, sources) for file in _in_folder(absolute(path), sources)]
    if path.suffix.lower() != ".c":
        return []
    if not is_file(path):
        raise SuiteError(f"There is no file of tests {str(path)!r}. Check the path.")
    return [_read(path, sources)]


def _in_folder(folder: Path, sources: Sources) -> list[Path]:
    """Beside the code under test, only a file's name tells tests from another program."""
    if any(next(folder.glob(f"*{suffix}"), None) for suffix in _OF_ROWS):
        return []
    root = sources.root or folder
    own = {absolute(root / file.name) for file in sources.files + sources.support}
    files = [file for file in sorted(folder.glob("*.[cC]")) if file not in own and is_file(file)]
    if any(absolute(root / unit.name).parent == folder for unit in sources.units):
        return [file for file in files if _NAMED_AS_TESTS.search(file.stem)]
    return files


def _read(item: Path | File, sources: Sources) -> TestFile:
    added = read_tests(sources, item)
    return TestFile(added.units[0].name, added)
