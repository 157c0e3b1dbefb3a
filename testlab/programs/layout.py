"""Tell a project's code under test from its tests and its support."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from testlab.c import vendored
from testlab.c.collecting import absolute
from testlab.c.outline import Outline, needed, reached
from testlab.c.vendored import INCLUDE_FOLDER, LIBRARY_FOLDER, SOURCE_FOLDER, TEST_FOLDER
from testlab.programs.roles import FileRoles
from testlab.programs.usage import Usage, asserts_on, checking_functions, holds_tests
from testlab.support.errors import LabError
from testlab.support.wording import few_names

_TEST_NAME = re.compile(r"(?i:(.*[-_.])?(unit)?test(s|er)?([-_.\d].*)?)|[tT]est[A-Z].*|.*Tests?")
_CHECKING = re.compile(r"assert|check|expect|verify|fail|pass|test", re.IGNORECASE)
_ASSERTION = re.compile(r"#\s*define\s+\w*(assert|expect)\w*\(", re.IGNORECASE)
_STARTS_ITSELF = re.compile(r"__attribute__\s*\(\(\s*_*constructor")
_HELPER_NAME = re.compile("helper|util|common|support|fixture|mock|stub|fake", re.IGNORECASE)
_STAND_IN_NAME = re.compile(r"(?i)(.*[-_])?(mock|stub|fake|fixture)s?([-_].*)?|mock.*")
_READS_INPUT = {"argv", "stdin", "scanf", "getchar", "gets"}


def find(paths: Sequence[Path], taken: Sequence[Path], *, keeps_main: bool) -> FileRoles:
    """The layout of a folder or of some files. The user has given those `taken` other roles.

    Tests in C bring their own `main`, so a project's is left out unless `keeps_main`.
    """
    taken = [*map(absolute, taken)]
    if len(paths) == 1 and os.path.isdir(paths[0]):  # noqa: PTH112
        return _of_folder(paths[0], taken, keeps_main=keeps_main)
    return _of_files([file for path in paths for file in c_files(path) or [path]], taken)


def c_files(path: Path) -> list[Path]:
    """The file if it is a C file, or those in the folder."""
    if os.path.isdir(path):  # noqa: PTH112
        return sorted(path.glob("*.[cC]"))
    return [path] if path.suffix.lower() == ".c" else []


def _of_files(paths: Sequence[Path], taken: Sequence[Path]) -> FileRoles:
    """Named files are under test, but for a framework, its tests, and those that are `taken`."""
    files = [Outline(path) for path in paths if absolute(path) not in taken]
    support = [file for file in files if vendored.is_part_of_library(file)]
    tests = [file for file in files if file not in support and _uses_framework([file])]
    code = [file for file in files if file not in support + tests]
    if not code:
        return FileRoles(list(paths))
    is_plain = not (tests or support)
    return FileRoles(
        _paths(code), [absolute(file.path) for file in tests], _paths(support), is_plain=is_plain
    )


def _of_folder(folder: Path, taken: Sequence[Path], *, keeps_main: bool) -> FileRoles:
    project = _Project(absolute(folder), taken, keeps_main=keeps_main)
    if not (project.tests or project.own):
        raise LabError(project.why_empty(folder))
    code = project.code()
    support = project.support_of(code)
    code = [file for file in code if file not in support]
    if not code:
        raise LabError(
            f"The folder {folder} holds tests, such as {project.tests[0].path.name}, but no code "
            "for them to test. Name that code as the PROGRAM, and the tests with --tests."
        )
    untested = [file for file in code if project.testing and not project.is_tested(file)]
    code.sort(key=untested.__contains__)  # a module is named after its first file
    layout = FileRoles(_paths(code), _paths(project.tests), _paths(support), _paths(untested))
    layout.project = project.top
    at_top = [path for path in sorted(project.top.glob("*.[cC]")) if path not in taken]
    layout.is_plain = sorted(layout.code) == at_top and not (layout.tests or support)
    if not layout.is_plain:
        inner = [inner for inner in project.folders if inner.parent == project.top]
        layout.include = [path for path in inner if INCLUDE_FOLDER.fullmatch(path.name)]
        libraries = (path for path in inner if LIBRARY_FOLDER.fullmatch(path.name))
        layout.foreign = [f for f in libraries if not any(f in c.parents for c in layout.code)]
    return layout


class _Project:
    """The C files in and below a folder."""

    def __init__(self, top: Path, taken: Sequence[Path], *, keeps_main: bool) -> None:
        self._keeps_main = keeps_main
        self.top, self.folders = top, vendored.folders_below(top)
        paths = (path for folder in self.folders for path in sorted(folder.glob("*.[chC]")))
        self.files = [Outline(path) for path in paths if not os.path.isdir(path)]  # noqa: PTH112
        free = [file for file in self.files if file.path not in taken]
        free = [file for file in free if not vendored.is_part_of_library(file)]
        self.headers = [file for file in free if _is_header(file)]
        self.sources = [file for file in free if not _is_header(file)]
        named = [file for file in self.files if file.path in taken and self._is_program(file)]
        self.tests = self._tests()
        self._programs = [*self.tests, *named]
        self.testing = reached(self._programs, self.files)  # with all that they include
        self.own = [file for file in self.sources if self._is_own(file)]
        if not (self.own or self.testing):
            self.own = [file for file in self.headers if self._is_own(file) and file.bodies]
        if not (self.own or self.tests):
            self.own = [
                file for file in self.files if self._is_at_top(file) and not _is_header(file)
            ]

    def code(self) -> list[Outline]:
        """The code under test. A `main` that the tests do not use is left out, if there is more."""
        code, programs = list(self.own), []
        if self.testing:
            code = [file for file in code if not self._serves_tests(file)]
            if not self._keeps_main:
                programs = [file for file in code if file.has_main and not self.is_tested(file)]
            code = [file for file in code if file not in programs]
        others = [file for file in self.sources if self._is_other(file, may_be_library=not code)]
        others = [file for file in others if not (self.testing and self._serves_tests(file))]
        code += self._closure([*code, *self.testing], others)
        # What only the tests include is code if they are about it, or if there is no other.
        rest = [file for file in self.headers + others if file not in reached(code, self.files)]
        rest = [file for file in rest if file in self.testing and file.bodies]
        rest = [file for file in rest if not self._serves_tests(file)]
        if code:
            rest = [file for file in rest if not self._is_in(file, LIBRARY_FOLDER)]
        subjects = [file for file in rest if self._usage.is_subject(file)]
        return code + subjects or rest or programs

    def support_of(self, code: list[Outline]) -> list[Outline]:
        """The libraries that the code needs. A file that starts itself, untested, is one too."""
        vendors = [file for file in self.sources if self._is_in(file, LIBRARY_FOLDER)]
        support = self._closure([*code, *self.testing], [f for f in vendors if f not in code])
        starting = [file for file in code if _STARTS_ITSELF.search(file.text) and not file.has_main]
        starting = [file for file in starting if not self.is_tested(file)]
        return support + starting if len(starting) < len(code) else support

    def why_empty(self, shown: Path) -> str:
        inner = dict.fromkeys(file.path.relative_to(self.top).parts[0] for file in self.sources)
        advice = f" Name one of its folders that do: {few_names(list(inner))}." if inner else ""
        return f"The folder {shown} holds no .c file.{advice}"

    def _tests(self) -> list[Outline]:
        """Programs that look like tests, and that use the project's code."""
        likely = [file for file in self.sources if self._looks_like_test(file)]
        if not likely:
            return []
        likely += [file for file in self.sources if file not in likely and self._runs(file, likely)]
        code = [file for file in self.sources + self.headers if file not in likely]
        code += [f for f in likely if not (f.has_main or _asserts(f) or _uses_framework([f]))]
        code = [file for file in code if not self._is_in(file, TEST_FOLDER)]
        tests = [
            file for file in _without_helpers(likely, self.files) if self._uses(file, likely, code)
        ]
        if any(self._is_in(file, TEST_FOLDER) for file in tests):  # then `test.c` is a demo
            tests = [file for file in tests if file.path != self.top / "test.c"]
        return tests

    def _looks_like_test(self, file: Outline) -> bool:
        if self._is_in(file, TEST_FOLDER):
            return True
        if not self._is_home(file):
            return False
        is_named = _TEST_NAME.fullmatch(file.path.stem)
        checks = is_named and any(map(_CHECKING.search, file.words))
        return (
            bool(checks) or _uses_framework(reached([file], self.files)) or self._only_tests(file)
        )

    def _only_tests(self, file: Outline) -> bool:
        """Whether it checks other files and reads no input. A `main.c` stays the program."""
        if self._keeps_main or file.path.stem == "main" or not file.has_main:
            return False
        has_sign = "test" in file.path.stem.lower() or holds_tests(file)
        is_closed = _READS_INPUT.isdisjoint(file.words)
        return has_sign and is_closed and asserts_on(file, self.sources + self.headers)

    def _runs(self, file: Outline, likely: list[Outline]) -> bool:
        """Whether its `main` calls a file of tests, which makes assertions about a third file."""
        if not (file.has_main and self._is_home(file)):
            return False
        code = [other for other in self.sources if other not in likely and other is not file]
        called = (test for test in likely if test.bodies.intersection(file.words) - {"main"})
        return any(
            not test.has_main and _asserts(test) and other.defined.intersection(test.words)
            for test in called
            for other in code
        )

    def _uses(self, test: Outline, helpers: list[Outline], code: list[Outline]) -> bool:
        whole = reached([test, *self._closure([test], helpers)], self.files)
        words = {word for file in whole for word in file.words} - {"main"}
        return any(file in whole or file.defined & words for file in code)

    def _is_program(self, file: Outline) -> bool:
        return not vendored.is_part_of_library(file) and bool(_without_helpers([file], self.files))

    def is_tested(self, file: Outline) -> bool:
        names = file.defined - {"main"} - {name for f in self.testing for name in f.bodies}
        return file in self.testing or any(names.intersection(f.words) for f in self.testing)

    def _serves_tests(self, file: Outline) -> bool:
        """Whether it is test code. What it does and who uses it decide, and only then its name."""
        header = Outline(file.path.with_suffix(".h"))
        is_framework = len(_ASSERTION.findall(header.text)) > 2 or _uses_framework([file])
        if is_framework or file in self._test_code:
            return True
        if file.has_main:
            return False
        usage, stem = self._usage, file.path.stem
        is_named = _has_test_name(file) or stem.lower().startswith("test")
        if _STAND_IN_NAME.fullmatch(stem) or (is_named and _HELPER_NAME.search(stem)):
            return not usage.is_subject(file)
        if not (is_named or file in usage.judges):
            return False
        users = [other for other in self._rest if other not in usage.judges]
        if usage.is_used_by(file, [user for user in users if not _has_test_name(user)]):
            return False
        if file in usage.judges:
            return any(user.bodies - {"main"} for user in users)
        return not usage.is_subject(file)

    @cached_property
    def _test_code(self) -> list[Outline]:
        """The tests, and the files with more of them that they include or link."""
        files = self.sources + self.headers
        linked = self.testing + self._closure(self.testing, self.sources)
        holding = [file for file in files if file in linked and not file.has_main]
        holding = [file for file in holding if holds_tests(file) and asserts_on(file, files)]
        inside = [file for file in files if self._is_in(file, TEST_FOLDER)]
        return list(dict.fromkeys([*self._programs, *holding, *inside]))

    @cached_property
    def _rest(self) -> list[Outline]:
        return [file for file in self.sources + self.headers if file not in self._test_code]

    @cached_property
    def _usage(self) -> Usage:
        linked = self.testing + self._closure(self.testing, self._test_code)
        return Usage([file for file in self._test_code if file in linked], self._rest)

    def _closure(self, files: list[Outline], candidates: list[Outline]) -> list[Outline]:
        """The candidates that must be linked with these files."""
        found: list[Outline] = []
        while candidates and (new := needed(reached(files + found, self.files), candidates)):
            found.append(new)
        return found

    def _is_own(self, file: Outline) -> bool:
        """Beside C files at the top, `src` counts as a whole only if there are tests."""
        if file in self.tests or self._is_in(file, TEST_FOLDER):
            return False
        if _is_header(file) and self._is_in(file, INCLUDE_FOLDER):
            return True
        is_flat = not self.testing and any(map(self._is_at_top, self.sources))
        return self._is_at_top(file) if is_flat else self._is_home(file)

    def _is_other(self, file: Outline, *, may_be_library: bool) -> bool:
        if file in self.own or file in self.tests or self._is_in(file, TEST_FOLDER):
            return False
        return may_be_library or not self._is_in(file, LIBRARY_FOLDER)

    def _is_home(self, file: Outline) -> bool:
        first = file.path.relative_to(self.top).parts[0]
        in_sources = SOURCE_FOLDER.fullmatch(first) and not self._is_in(file, LIBRARY_FOLDER)
        return self._is_at_top(file) or bool(in_sources)

    def _is_at_top(self, file: Outline) -> bool:
        return file.path.parent == self.top

    def _is_in(self, file: Outline, kind: re.Pattern[str]) -> bool:
        """Whether it is below such a folder, which lies at the top or in `src`."""
        folders = file.path.relative_to(self.top).parts[:-1]
        depth = 2 if folders and SOURCE_FOLDER.fullmatch(folders[0]) else 1
        return any(map(kind.fullmatch, folders[:depth]))


def _without_helpers(tests: list[Outline], files: list[Outline]) -> list[Outline]:
    """Those with a `main`, and those with tests that no other includes or must link."""
    mains = [file for file in tests if file.has_main]
    helpers = reached(mains, files)
    for main in mains:
        linked = [main]
        while new := needed(reached(linked, files), tests):
            linked.append(new)
        helpers += linked
    rest = [file for file in tests if file not in helpers]
    rest = [f for f in rest if _uses_framework(reached([f], files)) or _has_bare_tests(f)]
    chosen = mains + [f for f in rest if holds_tests(f) or not _HELPER_NAME.search(f.path.stem)]
    return [file for file in tests if file in chosen]


def _has_bare_tests(file: Outline) -> bool:
    is_named = any(name.lower().startswith("test") for name in file.bodies)
    return bool(checking_functions(file)) or (is_named and _asserts(file))


def _asserts(file: Outline) -> bool:
    return any("assert" in word.lower() for word in file.words if word.isidentifier())


def _has_test_name(file: Outline) -> bool:
    return bool(_TEST_NAME.fullmatch(file.path.stem))


def _uses_framework(files: Iterable[Outline]) -> bool:
    """A program may have a `check.h` of its own, so that name alone does not count."""
    return any(
        file.includes & (vendored.FRAMEWORKS - {"check.h"})
        or ("check.h" in file.includes and re.search("START_TEST|srunner_", file.text))
        for file in files
    )


def _is_header(file: Outline) -> bool:
    return file.path.suffix == ".h"


def _paths(files: Iterable[Outline]) -> list[Path]:
    return [file.path for file in files]
