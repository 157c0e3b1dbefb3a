"""A C program, ready to be called or tested."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from testlab.c import libc
from testlab.c.source import Sources, is_file, printable
from testlab.c.unit import Unit
from testlab.programs.c_tests.mains import with_main
from testlab.programs.c_tests.reading import files_of_tests, read_c_tests
from testlab.programs.c_tests.survey import Survey
from testlab.programs.gathering import Gatherer, own_files
from testlab.programs.roles import no_tests
from testlab.running.addresses import AddressProbe
from testlab.running.native.probes.calls import Called
from testlab.running.native.probes.guards import LastValueGuards
from testlab.running.native.probes.tracer import Numbering, PathMark, Tracer
from testlab.running.native.support import names_used
from testlab.running.result import Result
from testlab.running.runner import Runner
from testlab.running.target import Target
from testlab.suites.c_tests import CTest, TestFile
from testlab.suites.calls import Test
from testlab.suites.data_files import Files, Finder
from testlab.suites.interface import describe
from testlab.suites.matching import TOLERANCE
from testlab.suites.suite import Suite, make_suite, of_c_tests
from testlab.suites.values import Value
from testlab.suites.written import make_call
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError, RunError, SuiteError
from testlab.support.wording import count


class Traced(NamedTuple):
    """A build that marks each node and outcome of the graphs, with the key to its marks."""

    numbering: Numbering
    runner: Runner


class Program(Target, Displayable):
    """Made by `testlab.load` or `testlab.from_source`. It is a snapshot of its files."""

    def __init__(
        self,
        sources: Sources,
        units: Sequence[Unit],
        entry: str | None = None,
        outputs: Sequence[str] = (),
        tolerance: float = TOLERANCE,
        tests: Path | None = None,
        assume: str = "",
        *,
        folder: Path | None = None,
        files: Files | None = None,
        c_tests: Sequence[Path] = (),
        roles: str = "",
    ) -> None:
        """Data files are looked for in `folder`. A program that was saved brings its `files`."""
        if not (isinstance(tolerance, int | float) and 0 <= tolerance < 1):
            raise LabError(f"The tolerance must be from 0 to below 1, and {tolerance!r} is not.")
        libc.refuse_uncontained(units, may_fork=bool(sources.tests))
        interface = replace(describe(units, entry, outputs), support_names=names_used(sources))
        if files is None and folder and interface.uses_files:
            files = own_files(interface, Finder((folder,)))
        if files:
            interface = replace(interface, own_files=files)
        super().__init__(sources, units, interface, tolerance)
        self.folder = folder
        self.tests_file = tests
        self.c_tests = tuple(c_tests)  # a project's own files of tests
        self.roles = roles  # which of a project's files were taken for what
        self.assumption = assume  # the default of every proof and generation
        self._test_programs: dict[TestFile, Program] = {}

    @property
    def is_module(self) -> bool:
        """Whether it has no entry. Tests in C then call its functions."""
        return self.interface.is_module

    @property
    def source(self) -> str:
        """The text of the file that holds the entry."""
        return printable(self.entry_file.text)

    def __repr__(self) -> str:
        what = f"{self.entry}({', '.join(self.interface.parameters)})"
        if self.is_module:
            what = count(len(self.graphs), "function")
        return f"<Program {self.entry_file.name}: {what}>\n{self.roles}".rstrip()

    def suite(self, tests: Any = None) -> Suite:
        """A suite from a list of tests, or from files of rows or of C. The default is its own."""
        suite = self._suite(tests)
        return suite if suite.writer else replace(suite, writer=self._save_as_c)

    def _save_as_c(self, suite: Suite, path: Path) -> list[str]:
        from testlab.programs.c_writing.saving import save_as_c  # few commands need the writers

        return save_as_c(self, suite, path)

    def _suite(self, tests: Any) -> Suite:
        if tests is None:
            tests = self.tests_file or self.c_tests or None
        if tests is None:
            raise no_tests(self.sources, self.entry_file.name, "Give a list or a file.")
        if isinstance(tests, Suite) and tests.interface is self.interface:
            return tests
        given = [tests] if isinstance(tests, CTest) else tests
        if isinstance(given, list | tuple | Suite):
            is_empty = self.is_module and not given
            if is_empty or any(isinstance(test, CTest) for test in given):
                return of_c_tests(self.interface, given, self.suite)
        if files := files_of_tests(tests, self.sources):
            return of_c_tests(self.interface, read_c_tests(files, self._columns), self.suite)
        if (
            self.is_module
            and isinstance(tests, str | Path)
            and not is_file(Path(tests).expanduser())
        ):
            raise SuiteError(f"There is no .c file of tests at {tests}. Name one, or its folder.")
        return self.suite_within(tests, None)

    def test_program(self, file: TestFile) -> "Program":
        """This code together with a file of tests, whose `main` is the entry."""
        if self.has_c_tests:
            return self
        if file not in self._test_programs:
            sources, units = with_main(self.sources.joined(file.sources), self.units, file.name)
            self._test_programs[file] = Program(sources, units, "main", tolerance=self.tolerance)
        return self._test_programs[file]

    def _columns(self, file: TestFile) -> list[CTest]:
        """Data files are looked for beside the tests, and in the folders that they may run in."""
        root = file.sources.root
        home = (root / file.name).parent.resolve() if root else None
        folders = tuple(filter(None, (home, self.folder, home and home.parent)))
        return Survey(file, Gatherer(self.test_program(file), Finder(folders))).columns()

    def suite_within(self, tests: Any, folder: Path | None) -> Suite:
        """With a folder, no file outside it is copied into a test."""
        return make_suite(self.interface, tests, self.gatherer(folder))

    def gatherer(self, within: Path | None = None) -> Gatherer:
        return Gatherer(self, Finder((self.folder,) if self.folder else (), within))

    def run(self, /, *arguments: Any, **named: Any) -> Result:
        """Everything that one call does, however it ends."""
        return self.results([self.test_of(arguments, named)])[0]

    def test_of(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> Test:
        """One call as a test, with the files that it needs."""
        gatherer = self.gatherer()
        call = make_call(self.interface, arguments, named, gatherer.finder)
        return gatherer.complete([Test("call", (call,))])[0]

    def results(self, tests: Any = None) -> list[Result]:
        """What each test of a suite does."""
        suite = self.suite(tests)
        if suite.is_in_c and not self.has_c_tests:
            return [self.test_program(test.file).results([test])[0] for test in suite.c_tests]
        records = self.runner.record_soundly(suite)
        return [self.result(record, test) for record, test in zip(records, suite, strict=True)]

    def __call__(self, /, *arguments: Any, **named: Any) -> Value:
        """The return value; without one, what was written through pointers, or else printed."""
        result = self.run(*arguments, **named)
        names = self.interface.results
        if result.reason or not set(names) <= set(result.calls[0]):
            reason = result.reason or f"called exit({result.status})"
            raise RunError(f"{self.entry} {reason}.")
        values = {name: result.calls[0][name] for name in names}
        return values if len(values) > 1 else values[names[0]]

    def link(self) -> None:
        """Build the program now, so that a function that nothing defines is reported now."""
        if not self.is_module:
            _ = self.runner

    @cached_property
    def runner(self) -> Runner:
        self.interface.need_entry()
        if self.has_c_tests:
            return Runner(self, [Called(graph.function for graph in self.tested_graphs.values())])
        return Runner(self)

    @cached_property
    def marks(self) -> dict[int, PathMark]:
        """As `traced_with_conditions` numbers them, but with no need to build it."""
        return Numbering(self.tested_graphs, with_conditions=True).marks

    @cached_property
    def traced(self) -> Traced:
        numbering = Numbering(self.tested_graphs)
        return Traced(numbering, Runner(self, [Tracer(numbering)]))

    @cached_property
    def traced_with_conditions(self) -> Traced:
        numbering = Numbering(self.tested_graphs, with_conditions=True)
        return Traced(numbering, Runner(self, [Tracer(numbering)]))

    @cached_property
    def guarded(self) -> Runner:
        """It reports the last value of every variable, in place of what is observed."""
        return Runner(self, [LastValueGuards(self)])

    @cached_property
    def addressed(self) -> Runner:
        """It reports where pointers lead, in place of what is observed."""
        return Runner(self, [AddressProbe(self.interface)])

    def subject_file(self, *names: str) -> Path | None:
        """The first of these that exists in a subject's folder."""
        tests = self.tests_file or next(iter(self.c_tests), None)
        for folder in tests.absolute().parents if tests else ():
            if (folder / "subject.toml").is_file():
                return next((folder / name for name in names if (folder / name).exists()), None)
        return None
