"""A C program with an entry, ready to be called."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from testlab.c import libc
from testlab.c.source import Sources, printable
from testlab.c.unit import Unit
from testlab.flow.graph import FlowGraph, control_flow
from testlab.programs.gathering import Gatherer, own_files
from testlab.running import wire
from testlab.running.native import worker
from testlab.running.native.build import Executable, build
from testlab.running.native.instrumenter.instrumenter import Instrumenter
from testlab.running.native.probes.guards import Guarded, build_guarded
from testlab.running.native.probes.tracer import Probes, Tracer
from testlab.running.result import Result, read_result
from testlab.suites.data_files import Files, Finder
from testlab.suites.interface import describe
from testlab.suites.suite import Suite, Test, make_call, make_suite
from testlab.suites.values import TOLERANCE, Value
from testlab.support.errors import LabError, RunError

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
        self.sources = sources
        self.units = tuple(units)
        self.folder = folder
        interface = describe(units, entry, outputs)
        if files is None and folder and interface.uses_files:
            files = own_files(interface, Finder((folder,)))
        self.interface = replace(interface, own_files=files) if files else interface
        self.entry_file = self.interface.home.file
        self.tolerance = tolerance
        self.tests_file = tests
        self.assumption = assume  # the default of every proof and generation

    @property
    def name(self) -> str:
        return Path(self.entry_file.name).stem

    @property
    def entry(self) -> str:
        return self.interface.entry

    @property
    def source(self) -> str:
        """The text of the file that holds the entry."""
        return printable(self.entry_file.text)

    def __repr__(self) -> str:
        parameters = ", ".join(self.interface.parameters)
        return f"<Program {self.entry_file.name}: {self.entry}({parameters})>"

    def suite(self, tests: Any = None) -> Suite:
        """A suite from a list of tests or a file; with neither, a bundled subject's own."""
        if tests is None and self.tests_file is None:
            raise LabError(
                f"{self.entry_file.name} has no tests of its own. Give a list or a file."
            )
        return self.suite_within(self.tests_file if tests is None else tests, None)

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
        records = worker.record_soundly(self._executable, self._pack(suite))
        return [self._result(record, test) for record, test in zip(records, suite, strict=True)]

    def __call__(self, /, *arguments: Any, **named: Any) -> Value:
        """The return value; without one, what was written through pointers, or else printed."""
        result = self.run(*arguments, **named)
        names = self.interface.results
        if result.reason or not set(names) <= set(result.calls[0]):
            reason = result.reason or f"called exit({result.status})"
            raise RunError(f"{self.entry} {reason}.")
        values = {name: result.calls[0][name] for name in names}
        return values if len(values) > 1 else values[names[0]]

    @cached_property
    def _executable(self) -> Executable:
        defined = libc.defined_names(self.units)
        return build([Instrumenter(self.sources, u, defined) for u in self.units], self.interface)

    @cached_property
    def graphs(self) -> dict[str, FlowGraph]:
        """By name. A static function whose name is taken goes by `file:name`."""
        graphs: dict[str, FlowGraph] = {}
        for unit in self.units:
            for each in unit.functions:
                is_taken = each.name in graphs or (
                    each.name == self.entry and unit.file is not self.entry_file
                )
                graphs[f"{unit.file.name}:" * is_taken + each.name] = control_flow(each)
        return graphs

    @cached_property
    def _traced(self) -> tuple[Probes, Executable]:
        return self._probed(Probes(self.graphs))

    @cached_property
    def _traced_with_conditions(self) -> tuple[Probes, Executable]:
        return self._probed(Probes(self.graphs, with_conditions=True))

    def _probed(self, probes: Probes) -> tuple[Probes, Executable]:
        defined = libc.defined_names(self.units)
        tracers = [Tracer(self.sources, unit, defined).using(probes) for unit in self.units]
        return probes, build(tracers, self.interface, probes.failed_read + 1)

    @cached_property
    def _guarded(self) -> Executable:
        """It reports the last value of every variable, in place of what is observed."""
        defined, variables = libc.defined_names(self.units), self.interface.variables.watched
        writers = [Guarded(self.sources, unit, defined) for unit in self.units]
        return build_guarded(writers, self.interface, dict(enumerate(variables.values())))

    def subject_file(self, *names: str) -> Path | None:
        """The first of these that exists in a subject's folder."""
        folders = self.tests_file.parents if self.tests_file else ()
        home = next((each for each in folders if (each / "subject.toml").is_file()), None)
        return next((home / name for name in names if home and (home / name).exists()), None)

    def _pack(self, suite: Iterable[Test]) -> list[worker.Input]:
        return [wire.pack_test(self.interface, test, self.name) for test in suite]

    def _result(self, record: worker.RunRecord, test: Test) -> Result:
        return read_result(record, test, self.interface, self.sources)
