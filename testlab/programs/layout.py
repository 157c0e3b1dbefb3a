"""Tell a project's code under test from its tests and its support."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from testlab.c import vendored
from testlab.c.collecting import absolute, read_tests
from testlab.c.outline import Outline, needed, reached
from testlab.c.source import Sources, is_file
from testlab.c.vendored import INCLUDE_FOLDER, LIBRARY_FOLDER, SOURCE_FOLDER, TEST_FOLDER
from testlab.support.errors import LabError
from testlab.support.wording import few_names

_TEST_NAME = re.compile(r"(?i:(.*[-_.])?(unit)?test(s|er)?([-_.\d].*)?)|[tT]est[A-Z].*|.*Tests?")
_CHECKING = re.compile(r"assert|check|expect|verify|fail|pass|test", re.IGNORECASE)
_ASSERTION = re.compile(r"#\s*define\s+\w*(assert|expect)\w*\(", re.IGNORECASE)
_STARTS_ITSELF = re.compile(r"__attribute__\s*\(\(\s*_*constructor")
_MOST_READ = 3  # files of tests, to name their framework


@dataclass
class FileRoles:
    """The files of a program, by their roles. Headers are found later, from these."""

    code: list[Path]
    tests: list[Path] = field(default_factory=list)
    support: list[Path] = field(default_factory=list)
    left_out: list[Path] = field(default_factory=list)  # each has a `main` of its own
    include: list[Path] = field(default_factory=list)
    foreign: list[Path] = field(default_factory=list)  # folders of other people's code
    project: Path | None = None
    is_plain: bool = True  # whether the code is just the C files that were named

    def summary(self, sources: Sources, named_tests: Sequence[Path]) -> str:
        """What was taken for what."""
        root = sources.root or Path()
        tests = [absolute(path) for path in named_tests or self.tests]
        added = (read_tests(sources, test) for test in tests[:_MOST_READ] if is_file(test))
        support = [file.name for part in (sources, *added) for file in part.support]
        roles = {
            "Under test": [file.name for file in sources.files],
            "Tests": [os.path.relpath(path, root) for path in tests],
            "Support": list(dict.fromkeys(support)),
            "Left out, as a program of its own": [os.path.relpath(p, root) for p in self.left_out],
        }
        return "\n".join(f"{role}: {few_names(names, 8)}" for role, names in roles.items() if names)


def find(paths: Sequence[Path], taken: Sequence[Path], *, keeps_main: bool) -> FileRoles:
    """The layout of a folder or of some files. The user has given those `taken` other roles.

    Tests in C bring their own `main`, so a project's is left out unless `keeps_main`.
    """
    taken = [*map(absolute, taken)]
    if len(paths) == 1 and os.path.isdir(paths[0]):  # noqa: PTH112
        return _of_folder(paths[0], taken, keeps_main=keeps_main)
    return _of_files([file for path in paths for file in c_files(path) or [path]], taken)


def holds_c(folder: Path) -> bool:
    return any(any(inner.glob("*.[chC]")) for inner in vendored.folders_below(folder))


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
    project = _Project(absolute(folder), taken)
    if not (project.tests or project.own):
        raise LabError(project.why_empty(folder))
    code, left_out = project.code(keeps_main=keeps_main)
    support = project.support_of(code)
    code = [file for file in code if file not in support]
    if not code:
        raise LabError(
            f"The folder {folder} holds tests, such as {project.tests[0].path.name}, but no code "
            "for them to test. Name that code as the PROGRAM, and the tests with --tests."
        )
    layout = FileRoles(_paths(code), _paths(project.tests), _paths(support), _paths(left_out))
    layout.project = project.top
    at_top = [path for path in sorted(project.top.glob("*.[cC]")) if path not in taken]
    layout.is_plain = layout.code == at_top and not (layout.tests or support)
    if not layout.is_plain:
        inner = [inner for inner in project.folders if inner.parent == project.top]
        layout.include = [path for path in inner if INCLUDE_FOLDER.fullmatch(path.name)]
        libraries = (path for path in inner if LIBRARY_FOLDER.fullmatch(path.name))
        layout.foreign = [f for f in libraries if not any(f in c.parents for c in layout.code)]
    return layout


class _Project:
    """The C files in and below a folder."""

    def __init__(self, top: Path, taken: Sequence[Path]) -> None:
        self.top, self.folders = top, vendored.folders_below(top)
        paths = (path for folder in self.folders for path in sorted(folder.glob("*.[chC]")))
        self.files = [Outline(path) for path in paths if not os.path.isdir(path)]  # noqa: PTH112
        free = [file for file in self.files if file.path not in taken]
        free = [file for file in free if not vendored.is_part_of_library(file)]
        self.headers = [file for file in free if _is_header(file)]
        self.sources = [file for file in free if not _is_header(file)]
        named = [file for file in self.files if file.path in taken and self._is_program(file)]
        self.tests = self._tests()
        self.testing = reached([*self.tests, *named], self.files)  # with all that they include
        self.own = [file for file in self.sources if self._is_own(file)]
        if not (self.own or self.testing):
            self.own = [file for file in self.headers if self._is_own(file) and file.bodies]
        if not (self.own or self.tests):
            self.own = [
                file for file in self.files if self._is_at_top(file) and not _is_header(file)
            ]

    def code(self, *, keeps_main: bool) -> tuple[list[Outline], list[Outline]]:
        """The code under test, and the programs that are left out of it."""
        code, left_out = list(self.own), []
        if self.testing:
            code = [file for file in code if not self._serves_tests(file)]
            if not keeps_main:
                left_out = [file for file in code if file.has_main and not self._is_tested(file)]
            code = [file for file in code if file not in left_out]
        has_own = bool(code)
        others = [file for file in self.sources if self._is_other(file, may_be_library=not has_own)]
        code += self._closure([*code, *self.testing], others)
        if not code:
            included = (file for file in self.testing if file in self.headers + others)
            code = [file for file in included if file.bodies and not self._serves_tests(file)]
        return (code, left_out) if code else (left_out, [])

    def support_of(self, code: list[Outline]) -> list[Outline]:
        """The libraries that the code needs. A file that starts itself, untested, is one too."""
        vendors = [file for file in self.sources if self._is_in(file, LIBRARY_FOLDER)]
        support = self._closure([*code, *self.testing], [f for f in vendors if f not in code])
        starting = [file for file in code if _STARTS_ITSELF.search(file.text) and not file.has_main]
        starting = [file for file in starting if not self._is_tested(file)]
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
        return bool(checks) or _uses_framework(reached([file], self.files))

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

    def _is_tested(self, file: Outline) -> bool:
        names = file.defined - {"main"} - {name for f in self.testing for name in f.bodies}
        return file in self.testing or any(names.intersection(f.words) for f in self.testing)

    def _serves_tests(self, file: Outline) -> bool:
        """A helper of the tests, or a framework that we do not know by name."""
        if _TEST_NAME.fullmatch(file.path.stem) or file.path.stem.lower().startswith("mock"):
            return not file.has_main
        header = Outline(file.path.with_suffix(".h"))
        is_framework = len(_ASSERTION.findall(header.text)) > 2 or _uses_framework([file])
        return is_framework or self._is_in(file, TEST_FOLDER)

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
    chosen = [*mains, *(file for file in rest if not _is_helper_name(file))]
    return [file for file in tests if file in chosen]


def _has_bare_tests(file: Outline) -> bool:
    return _asserts(file) and any(name.lower().startswith("test") for name in file.bodies)


def _asserts(file: Outline) -> bool:
    return any("assert" in word.lower() for word in file.words if word.isidentifier())


def _is_helper_name(file: Outline) -> bool:
    return bool(re.search("helper|util|common|support|mock|stub", file.path.stem, re.IGNORECASE))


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
