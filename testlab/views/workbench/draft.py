"""Test files in C while they are being edited: their text, and the matrix of the last run."""

import re
import warnings
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from testlab.c.complaints import first_errors
from testlab.c.source import File, encode, included_names
from testlab.mutation.matrix import KillMatrix, run_reusing
from testlab.programs.c_writing.starter import starter
from testlab.programs.program import Program
from testlab.suites.c_tests import CTest, TestFile
from testlab.suites.suite import Suite
from testlab.support.errors import LabError, LabWarning, OriginalFailsError, SuiteError
from testlab.support.system import replacing
from testlab.views.workbench.merging import merged
from testlab.views.workbench.work import TypedSuite


class Complaint(NamedTuple):
    """A message about a line of a test file. The line is 0 if it is about no single one."""

    file: str
    line: int
    text: str


class Draft:
    """The typed text is kept whether or not it compiles. Only what an edit touches is run."""

    shape = "in-c"  # for the layout

    def __init__(self, matrix: KillMatrix, more: Suite) -> None:
        self.matrix, self._program = matrix, matrix.mutants.program
        self._files = {file.name: file for file in matrix.suite.test_files}  # as they last compiled
        self.texts = {name: file.text for name, file in self._files.items()}
        self.complaints = [Complaint("", 0, f"{n}: {why}") for n, why in matrix.skipped.items()]
        self.warnings: list[str] = []
        self.is_behind = False  # the text does not compile, so the matrix is of an older one
        self._ran = dict(self.texts)
        self._restored: set[str] = set()  # files from saved work, which the cell does not give
        self.added: dict[str, str] = {}  # the texts as `add_tests` last gave them
        if more:
            self.add_tests(more)
        elif not self.texts:
            self.texts = _starter(self._program)

    @property
    def reasons(self) -> dict[str, str]:
        """Why each test is left out of the matrix."""
        return self.matrix.skipped

    def add_tests(self, suite: Suite) -> None:
        if suite and not suite.is_in_c:
            raise SuiteError("This workbench holds tests in C. Open a new one for rows.")
        if self.texts == _starter(self._program):
            self.texts, self._files = {}, {}
        files = [file for file in suite.test_files if file.name not in self._restored]
        for file in files:
            if self.texts.get(file.name, file.text) != file.text:
                raise SuiteError(f"The workbench has another {file.name}. Rename one of them.")
        self._files |= {file.name: file for file in files}
        for file in suite.test_files:  # one that came back takes in any edits of its own file
            before, ours = (texts.get(file.name, file.text) for texts in (self.added, self.texts))
            self.texts[file.name] = merged(before, ours, file.text)
            self.added[file.name] = file.text
        self.run()

    def typed(self) -> TypedSuite:
        return TypedSuite([], dict(self.texts))

    def restore(self, texts: dict[str, str]) -> None:
        """Take these files in place of all others."""
        if texts != self.texts:
            self._restored, self.texts = texts.keys() - self.texts.keys(), dict(texts)
            self.run()

    def take(self, matrix: KillMatrix) -> None:
        """Keep the cells of a matrix that has the same tests, such as a refined one."""
        self.matrix = matrix

    def without(self, names: Collection[str]) -> KillMatrix:
        """The matrix with some tests switched off."""
        kept = [name for name in self.matrix.names if name not in names]
        return self.matrix[:, kept] if names else self.matrix

    def save(self, name: str, path: Path) -> None:
        if path.suffix.lower() != ".c":
            raise LabError(f"These tests are in C, so end the name in .c, as in {Path(name).name}.")
        with replacing(path) as draft:
            draft.write_bytes(encode(self.texts[name]))

    def run(self) -> None:
        """Run the text as it is now. An error or an interrupt leaves the matrix as it was."""
        if self.texts == self._ran and not self.is_behind:
            return
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", LabWarning)
            try:
                suite = self._program.suite([self._read(name) for name in self.texts])
                self.matrix = self._filled(suite)
            except LabError as error:
                found = self._located(str(error))
                self.complaints = [found._replace(text=first_errors(found.text))]
                self.is_behind = True
                return
        self._files = {file.name: file for file in suite.test_files}
        self._ran, self.is_behind = dict(self.texts), False
        self.warnings = [str(found.message) for found in caught if found.category is LabWarning]
        failing = [test for test in suite.c_tests if test.name in self.matrix.skipped]
        self.complaints = [self._failure(test) for test in failing]

    def _read(self, name: str) -> TestFile | File:
        """The headers and the framework are looked for again only if other ones are included."""
        text, known = self.texts[name], self._files.get(name)
        if known and included_names(known.text) == included_names(text):
            return known if known.text == text else known.with_text(text)
        return File(name, text)

    def _filled(self, suite: Suite) -> KillMatrix:
        """The matrix of a suite, with the columns that are known already."""
        old = self.matrix
        known = {test: index for index, test in enumerate(old.suite)}
        due = suite.only({test.name for test in suite if test not in known})
        new = replace(old[:, []], skipped={})
        try:
            if due:
                new = run_reusing(
                    old.mutants, due, engine=old.engine, compare=old.compare, skip_failing=True
                )
        except OriginalFailsError as error:
            new = replace(new, skipped=error.failures)
        known |= {test: index for index, test in enumerate(new.suite, len(old.suite))}
        sound = suite.only({test.name for test in suite if test in known})
        places = [known[test] for test in sound]
        joined = {id: row + new.rows[id] for id, row in old.rows.items()}
        rows = {id: "".join(row[place] for place in places) for id, row in joined.items()}
        return replace(old, columns=sound, rows=rows, skipped=new.skipped)

    def _failure(self, test: CTest) -> Complaint:
        found = self._located(f"{test.name}: {self.matrix.skipped[test.name]}")
        if found.line or test.path not in self.texts:
            return found
        return Complaint(test.path, test.line, found.text)

    def _located(self, message: str) -> Complaint:
        """At the line of a test file that the message blames, or else at one that it names."""
        place = rf"(?<![\w.-])({'|'.join(map(re.escape, self.texts))}):(\d+)"
        for ending in (r":\d+: (fatal )?error", r":\d+", ""):
            if found := re.search(place + ending, message):
                return Complaint(found[1], int(found[2]), message)
        return Complaint("", 0, message)


def _starter(program: Program) -> dict[str, str]:
    """A file with one empty test. A module that has no header is included whole."""
    headers = [file for file in program.sources.headers if file.name.endswith(".h")]
    names = (file.name for file in headers or [program.entry_file])
    return {f"test_{program.name}.c": starter(names)}
