"""A suite of tests in C runs in parts: each file of tests has a program of its own."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from testlab.programs.program import Program
from testlab.running.native.probes.tracer import PathMark
from testlab.suites.c_tests import CTest
from testlab.suites.calls import Test
from testlab.suites.suite import Suite

Marks = Mapping[int, PathMark]


class SuitePart(NamedTuple):
    program: Program
    suite: Suite


def parts(program: Program, suite: Suite) -> list[SuitePart]:
    """Each program that runs some of the tests, with those tests. Rows need only their own."""
    if not suite.c_tests:
        return [SuitePart(program, suite)]
    found = []
    for file in suite.test_files:
        own = program.test_program(file)
        found.append(SuitePart(own, own.suite([t for t in suite.c_tests if t.file == file])))
    return found


def program_for(program: Program, test: Test) -> Program:
    """The one that runs this test."""
    return program.test_program(test.file) if isinstance(test, CTest) else program


def in_order(row: str, names: Sequence[str], wanted: Sequence[str]) -> str:
    """The cells of the wanted tests, from a row that has one for each name."""
    if names == wanted:
        return row
    cells = dict(zip(names, row, strict=True))
    return "".join([cells[name] for name in wanted])


def renumbered(marks: Marks, onto: Marks) -> dict[int, int]:
    """For each mark of a test program, the number of the same mark in the program under test.

    A test file that includes the code has read it anew, so marks are matched by their text.
    """
    numbers = {place: number for number, place in reversed([*_places(onto)])}
    return {number: numbers[place] for number, place in _places(marks) if place in numbers}


def _places(marks: Marks) -> Iterator[tuple[int, object]]:
    """One use of a macro may give several marks the same text, so those are counted."""
    seen: Counter[object] = Counter()
    for number, (function, node, label, condition) in marks.items():
        place = node.kind, node.span, label, condition and condition.origin.extent
        seen[function, place] += 1
        yield number, (place, seen[function, place])
