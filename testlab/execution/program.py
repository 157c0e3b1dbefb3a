"""A C program with an entry, ready to be called."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from testlab.c.source import Sources, printable
from testlab.c.unit import Unit
from testlab.errors import LabError, RunError
from testlab.execution import libc, wire, worker
from testlab.execution.build import Executable, build
from testlab.execution.files import Files, Finder
from testlab.execution.gathering import Gatherer, own_files
from testlab.execution.instrument import Instrumenter
from testlab.execution.interface import describe
from testlab.execution.last_values.guards import Guarded, build_guarded
from testlab.execution.result import Result, read_result
from testlab.execution.suite import Suite, Test, make_call, make_suite
from testlab.execution.tracer import Probes, Tracer
from testlab.execution.values import TOLERANCE, Value
from testlab.flow.graph import FlowGraph, control_flow

__all__ = ["TOLERANCE", "Program"]


class Program:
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
    ) -> None:
        """Data files are looked for in `folder`. A program that was saved brings its `files`."""
        if not (isinstance(tolerance, int | float) and 0 <= tolerance < 1):
            raise LabError(f"The tolerance must be from 0 to below 1, and {tolerance!r} is not.")
        libc.refuse_uncontained(units)
        self._sources = sources
        self._units = tuple(units)
        self._folder = folder
        interface = describe(units, entry, outputs)
        if files is None and folder and interface.uses_files:
            files = own_files(interface, Finder((folder,)))
        self._interface = replace(interface, own_files=files) if files else interface
        self._file = self._interface.home.file
        self._tolerance = tolerance
        self._tests = tests
        self._assume = assume  # the default of every proof and generation

    @property
    def name(self) -> str:
        return Path(self._file.name).stem

    @property
    def entry(self) -> str:
        return self._interface.entry

    @property
    def source(self) -> str:
        """The text of the file that holds the entry."""
        return printable(self._file.text)

    def __repr__(self) -> str:
        return f"<Program {self._file.name}: {self.entry}({', '.join(self._interface.parameters)})>"

    def suite(self, tests: Any = None) -> Suite:
        """A suite from a list of tests or a file; with neither, a bundled subject's own."""
        if tests is None and self._tests is None:
            raise LabError(f"{self._file.name} has no tests of its own. Give a list or a file.")
        return self._suite_within(self._tests if tests is None else tests, None)

    def _suite_within(self, tests: Any, folder: Path | None) -> Suite:
        """With a folder, no file outside it is copied into a test."""
        return make_suite(self._interface, tests, self._gatherer(folder))

    def _gatherer(self, within: Path | None = None) -> Gatherer:
        return Gatherer(self, Finder((self._folder,) if self._folder else (), within))

    def run(self, /, *arguments: Any, **named: Any) -> Result:
        """Everything that one call does, however it ends."""
        return self.results([self._test_of(arguments, named)])[0]

    def _test_of(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> Test:
        """One call as a test, with the files that it needs."""
        gatherer = self._gatherer()
        call = make_call(self._interface, arguments, named, gatherer.finder)
        return gatherer.complete([Test("call", (call,))])[0]

    def results(self, tests: Any = None) -> list[Result]:
        """What each test of a suite does."""
        suite = self.suite(tests)
        records = worker.record_soundly(self._executable, self._pack(suite))
        return [self._result(record, test) for record, test in zip(records, suite, strict=True)]

    def __call__(self, /, *arguments: Any, **named: Any) -> Value:
        """The return value; without one, what was written through pointers, or else printed."""
        result = self.run(*arguments, **named)
        names = self._interface.results
        if result.reason or not set(names) <= set(result.calls[0]):
            reason = result.reason or f"called exit({result.status})"
            raise RunError(f"{self.entry} {reason}.")
        values = {name: result.calls[0][name] for name in names}
        return values if len(values) > 1 else values[names[0]]

    @cached_property
    def _executable(self) -> Executable:
        defined = libc.defined_names(self._units)
        return build(
            [Instrumenter(self._sources, u, defined) for u in self._units], self._interface
        )

    @cached_property
    def _graphs(self) -> dict[str, FlowGraph]:
        """By name. A static function whose name is taken goes by `file:name`."""
        graphs: dict[str, FlowGraph] = {}
        for unit in self._units:
            for each in unit.functions:
                is_taken = each.name in graphs or (
                    each.name == self.entry and unit.file is not self._file
                )
                graphs[f"{unit.file.name}:" * is_taken + each.name] = control_flow(each)
        return graphs

    @cached_property
    def _traced(self) -> tuple[Probes, Executable]:
        return self._probed(Probes(self._graphs))

    @cached_property
    def _traced_with_conditions(self) -> tuple[Probes, Executable]:
        return self._probed(Probes(self._graphs, with_conditions=True))

    def _probed(self, probes: Probes) -> tuple[Probes, Executable]:
        defined = libc.defined_names(self._units)
        tracers = [Tracer(self._sources, unit, defined).using(probes) for unit in self._units]
        return probes, build(tracers, self._interface, probes.failed_read + 1)

    @cached_property
    def _guarded(self) -> Executable:
        """It reports the last value of every variable, in place of what is observed."""
        defined, variables = libc.defined_names(self._units), self._interface.variables.watched
        writers = [Guarded(self._sources, unit, defined) for unit in self._units]
        return build_guarded(writers, self._interface, dict(enumerate(variables.values())))

    def _beside(self, *names: str) -> Path | None:
        """The first of these that exists in a subject's folder."""
        folders = self._tests.parents if self._tests else ()
        home = next((each for each in folders if (each / "subject.toml").is_file()), None)
        return next((home / name for name in names if home and (home / name).exists()), None)

    def _pack(self, suite: Iterable[Test]) -> list[worker.Input]:
        return [wire.pack_test(self._interface, test, self.name) for test in suite]

    def _result(self, record: worker.Record, test: Test) -> Result:
        return read_result(record, test, self._interface, self._sources)
