"""What must be known of a program to run it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from testlab.c.source import Sources
from testlab.c.unit import Unit
from testlab.flow.graph import FlowGraph, control_flow
from testlab.running import wire
from testlab.running.records import Input, RunRecord
from testlab.running.result import Result, read_result
from testlab.suites.c_tests import ONLY_ROWS, CTest
from testlab.suites.calls import Test
from testlab.suites.finding import Found, find_tests
from testlab.suites.interface import Interface
from testlab.suites.variables import Variables
from testlab.support.errors import SuiteError


class Target:
    """A program's code and its interface. `Program` adds what users do with one."""

    def __init__(
        self, sources: Sources, units: Sequence[Unit], interface: Interface, tolerance: float
    ) -> None:
        self.sources = sources
        self.units = tuple(units)
        self.interface = interface
        self.tolerance = tolerance
        self.entry_file = interface.home.file

    @property
    def name(self) -> str:
        return Path(self.entry_file.name).stem

    @property
    def entry(self) -> str:
        return self.interface.entry

    @property
    def has_c_tests(self) -> bool:
        """Whether it is a test program: code under test, with a file of tests in C."""
        return bool(self.sources.tests)

    @cached_property
    def found_tests(self) -> Found:
        """The tests of a test program."""
        return find_tests(self.sources, self.units)

    def behaviour(self, record: RunRecord) -> tuple[object, ...]:
        """What must be the same for two runs to be alike. A C test only passes or fails."""
        return (record.ending, record.status != 0) if self.has_c_tests else record.behaviour

    @cached_property
    def graphs(self) -> dict[str, FlowGraph]:
        """By name. A static function whose name is taken goes by `file:name`."""
        graphs: dict[str, FlowGraph] = {}
        for unit in self.units:
            for function in unit.functions:
                name = function.name
                if name in graphs or (name == self.entry and unit.file is not self.entry_file):
                    name = f"{unit.file.name}:{name}"
                graphs[name] = control_flow(function)
        return graphs

    @property
    def entry_graph(self) -> FlowGraph:
        return self.graphs[self.entry]

    @cached_property
    def tested_graphs(self) -> dict[str, FlowGraph]:
        """Without the functions of any tests in C, which are neither traced nor covered."""
        tests, graphs = self.sources.tests, self.graphs.items()
        return {name: graph for name, graph in graphs if graph.entry.span.file.name not in tests}

    @cached_property
    def variables(self) -> Variables:
        """All that a test may check, besides what is observed."""
        return Variables(self.interface)

    def pack(self, tests: Iterable[Test | Input]) -> list[Input]:
        """The tests as bytes. Those that are packed already stay as they are."""
        interface, name, tests = self.interface, self.name, list(tests)
        if tests and isinstance(tests[0], CTest) and not self.has_c_tests:
            raise SuiteError(ONLY_ROWS)
        return [
            test if isinstance(test, Input) else Input(*wire.pack_test(interface, test, name))
            for test in tests
        ]

    def result(self, record: RunRecord, test: Test) -> Result:
        result = read_result(record, test, self.interface, self.sources)
        return replace(result, has_passed=result.status == 0) if self.has_c_tests else result
