"""Tests and suites, and the ways to write them down in Python."""

import os
import re
import reprlib
import sys
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from numbers import Number
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, overload

from testlab.c.types import Array, Record
from testlab.suites.data_files import Finder, check_together
from testlab.suites.files import forms, frames
from testlab.suites.files.records import RawRecord, SuiteColumns, limited, strict
from testlab.suites.interface import Interface
from testlab.suites.values import Value
from testlab.support.displayable import Displayable
from testlab.support.errors import SuiteError, unknown
from testlab.support.wording import count

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Call:
    """Arguments in parameter order, and what is expected of any of the observed parts.

    After the parameters, `arguments` holds any standard input and files that the call is given.
    `checks` holds the expected last values of variables, by names such as `function.variable`.
    """

    arguments: dict[str, Value]
    expected: dict[str, Value] = field(default_factory=dict)
    checks: dict[str, Value] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash(tuple(self.arguments))

    def __repr__(self) -> str:
        text = f"({_brief(self.arguments)})"
        expected = self.expected | dict(islice(self.checks.items(), 3))
        more = f", and {len(self.checks) - 3} more checks" if len(self.checks) > 3 else ""
        return f"{text} -> {_brief(expected)}{more}" if expected else text


@dataclass(frozen=True)
class Test:
    """Successive calls, starting from a fresh state. Most tests have just one."""

    __test__ = False  # not for pytest to collect

    name: str
    calls: tuple[Call, ...]

    @property
    def arguments(self) -> dict[str, Value]:
        return self._only_call().arguments

    @property
    def expected(self) -> dict[str, Value]:
        return self._only_call().expected

    @property
    def has_checks(self) -> bool:
        return any(call.checks for call in self.calls)

    @property
    def expects_abort(self) -> bool:
        expected = (call.expected for call in self.calls)
        return any(parts.get("abort") is True or parts.get("does abort") for parts in expected)

    def _only_call(self) -> Call:
        if len(self.calls) != 1:
            raise SuiteError(f"Test {self.name} has {len(self.calls)} calls. Pick one of .calls.")
        return self.calls[0]

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        more = f"; and {len(self.calls) - 3} more" if len(self.calls) > 3 else ""
        return f"<Test {self.name}: {'; '.join(map(repr, self.calls[:3]))}{more}>"


class FileSource(Protocol):
    """Finds the files that tests need. That takes a run, so `programs/gathering.py` does it."""

    @property
    def finder(self) -> Finder: ...

    def beside(self, suite: Path) -> "FileSource": ...

    def complete(self, tests: Sequence[Test]) -> list[Test]: ...


@dataclass(frozen=True, eq=False)
class Suite(Sequence[Test], Displayable):
    """Tests with distinct names that fit one interface. `make_suite` builds and checks one."""

    interface: Interface
    tests: tuple[Test, ...] = ()
    gatherer: FileSource | None = None  # finds the files of tests that are added

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self._by_name)

    @cached_property
    def _by_name(self) -> dict[str, Test]:
        return {test.name: test for test in self.tests}

    @property
    def checked_variables(self) -> list[str]:
        """The variables that any call checks."""
        return list(dict.fromkeys(n for test in self for call in test.calls for n in call.checks))

    def __len__(self) -> int:
        return len(self.tests)

    def __iter__(self) -> Iterator[Test]:
        return iter(self.tests)

    def __contains__(self, test: object) -> bool:
        return test in self._by_name if isinstance(test, str) else test in self.tests

    @overload
    def __getitem__(self, key: int | str) -> Test: ...
    @overload
    def __getitem__(self, key: slice) -> "Suite": ...
    def __getitem__(self, key: int | str | slice) -> "Test | Suite":
        if isinstance(key, slice):
            return replace(self, tests=self.tests[key])
        if not isinstance(key, str):
            return self.tests[key]
        if key not in self._by_name:
            raise SuiteError(unknown("test", key, self.names))
        return self._by_name[key]

    def only(self, names: Container[str]) -> "Suite":
        return replace(self, tests=tuple(test for test in self if test.name in names))

    def __add__(self, other: object) -> "Suite":
        """These tests keep their names. One of the others whose name is taken gets a new one."""
        added = _tests_in(self.interface, other, self.gatherer)
        return _named(self.interface, [*self, *added], self.gatherer)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Suite) and self.tests == other.tests

    def __hash__(self) -> int:
        return hash(self.names)

    def __repr__(self) -> str:
        title = f"Suite of {count(len(self), 'test')} for {self.interface.entry}"
        lines = [repr(test).removeprefix("<Test ").removesuffix(">") for test in self.tests[:10]]
        more = [f"... and {len(self) - 10:,} more"] if len(self) > 10 else []
        return "\n  ".join([title, *lines, *more])

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each call, with the columns of a suite file."""
        return frames.to_frame(SuiteColumns(self.interface), _records(self))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .csv, .tsv, .xlsx, .json or .txt file or, with no extension, a folder."""
        forms.write(SuiteColumns(self.interface), _records(self), Path(path).expanduser())


def make_suite(interface: Interface, tests: object, gatherer: FileSource | None = None) -> Suite:
    """A suite from another suite, a path, a DataFrame, or tuples, dicts and Tests in a list.

    Without a gatherer, a test has only the files whose contents it gives.
    """
    if isinstance(tests, Suite) and tests.interface is interface:
        return tests
    return _named(interface, _tests_in(interface, tests, gatherer), gatherer)


def salvage(
    interface: Interface, path: Path, gatherer: FileSource | None = None
) -> tuple[Suite, list[str]]:
    """The sound rows of a file, and what is wrong with each of the others."""
    problems: list[str] = []
    return _named(interface, _read(interface, path, gatherer, problems), gatherer), problems


def _read(
    interface: Interface, path: Path, gatherer: FileSource | None, problems: list[str] | None = None
) -> list[Test]:
    gatherer = gatherer and gatherer.beside(path)
    layout = SuiteColumns(interface, problems, gatherer.finder if gatherer else None)
    return _grouped(layout, forms.read(layout, path), gatherer)


def make_call(
    interface: Interface,
    positional: Sequence[object],
    keywords: Mapping[str, object],
    finder: Finder | None = None,
) -> Call:
    """The call that `program(*positional, **keywords)` means.

    For `main`, the positional values are `args` and then `stdin` if the first is a list or a lone
    string. Otherwise they are the words of the command line.
    """
    layout, place = SuiteColumns(interface, finder=finder), f"The call of {interface.entry}"
    if interface.is_main and positional:
        is_line = len(positional) == 1 and isinstance(positional[0], str)
        if not (is_line or isinstance(positional[0], list | tuple)):
            positional = [positional]
    if len(positional) > len(interface.parameters):
        raise SuiteError(f"{place} has {layout.miscount(len(positional))}.")
    given = dict(zip(interface.parameters, positional, strict=False))
    if twice := [name for name in keywords if name in given]:
        raise SuiteError(f"{place} gives {twice[0]} twice, by position and by name.")
    return Call(layout.arguments(RawRecord(place, given | dict(keywords), "argument")))


def to_records(suite: Suite) -> list[dict[str, Value]]:
    """A dict for each call. This is strict JSON, and `make_suite` reads it back exactly."""
    return [strict(record) for record in _records(suite)]


def _records(suite: Suite) -> list[dict[str, Value]]:
    layout = SuiteColumns(suite.interface)
    return [
        layout.record(test.name, call.arguments, call.expected) | call.checks
        for test in suite
        for call in test.calls
    ]


def _tests_in(interface: Interface, tests: object, gatherer: FileSource | None) -> list[Test]:
    """The tests, checked against the interface. Those that need a name have an empty one."""
    if isinstance(tests, str | os.PathLike):
        return _read(interface, Path(tests).expanduser(), gatherer)
    layout = SuiteColumns(interface, finder=gatherer.finder if gatherer else None)
    if "pandas" in sys.modules and isinstance(tests, sys.modules["pandas"].DataFrame):
        return _grouped(layout, frames.from_frame(layout, tests), gatherer)
    if isinstance(tests, Test):
        tests = [tests]
    if isinstance(tests, Mapping | bytes) or not isinstance(tests, Iterable):
        shown = reprlib.repr(tests)
        advice = "its .suite" if hasattr(tests, "suite") else f"[{shown}]"
        raise SuiteError(f"Tests come in a list or a file, not as {shown}. Try {advice}.")
    items = limited(tests)
    if _is_one_test(interface, items):
        given = items if len(interface.parameters) == 1 else tuple(items)
        raise SuiteError(
            f"{reprlib.repr(given)} looks like the arguments of one test, not a list of tests. "
            f"Put it in a list: [{reprlib.repr(given)}]."
        )
    rows = (_as_row(layout, item, i) for i, item in enumerate(items, 1))
    return _grouped(layout, rows, gatherer)


def _is_one_test(interface: Interface, items: list[object]) -> bool:
    types = list(interface.parameters.values())
    if interface.is_main or (len(types) == 1 and isinstance(types[0], Array | Record)):
        return bool(items) and all(isinstance(item, Number) for item in items)
    return len(items) == len(types) > 1 and any(isinstance(item, Number | str) for item in items)


def _as_row(layout: SuiteColumns, item: object, number: int) -> RawRecord | Test:
    """An item of a list of tests, with its values under their names."""
    place, names = f"Test {number}", list(layout.interface.parameters)
    if isinstance(item, Call):
        return Test("", (item,))
    if isinstance(item, Test):
        return item
    if hasattr(item, "tolist"):  # from numpy
        item = item.tolist()
    if isinstance(item, Mapping) and not layout.is_bare_struct(item):
        return RawRecord(place, item, "key")
    if layout.interface.is_main:
        if isinstance(item, str | bytes | list | tuple):
            return RawRecord(place, {"stdin" if isinstance(item, str | bytes) else "args": item})
    elif len(names) == 1 and not isinstance(item, tuple):
        is_number = layout.interface.parameters[names[0]].is_arithmetic
        if not (is_number and isinstance(item, list)):
            return RawRecord(place, {names[0]: item})
    if isinstance(item, tuple | list) and len(item) == len(names):
        return RawRecord(place, dict(zip(names, item, strict=True)))
    problem = f"{place} is {reprlib.repr(item)}, "
    if layout.interface.is_main:
        raise SuiteError(f"{problem}but main takes a tuple of args, a string for stdin or a dict.")
    given = len(item) if isinstance(item, tuple | list) else 1
    advice = "Give each test as a tuple of its arguments, or as a dict if it has `expected`."
    raise SuiteError(f"{problem}which is {layout.miscount(given)}. {advice}")


def _grouped(
    layout: SuiteColumns, rows: Iterable[RawRecord | Test], gatherer: FileSource | None
) -> list[Test]:
    """Rows that share a name are the successive calls of one test. A `Test` has its files."""
    written: list[int] = []  # the positions of the tests that came as rows
    tests: list[tuple[str, list[Call]]] = []
    calls_of: dict[str, list[Call]] = {}
    for row in rows:
        if isinstance(row, Test):
            tests.append(_checked(layout, row))
            continue
        try:
            name, *parts = layout.read(row)
        except SuiteError as error:
            layout.reject(error)
            continue
        if name not in calls_of:
            written.append(len(tests))
            tests.append((name, [Call(*parts)]))
            if name:
                calls_of[name] = tests[-1][1]
        elif layout.interface.is_main:
            taken = f"{row.place}: the name {name!r} is taken, and main runs once in a test."
            layout.reject(SuiteError(f"{taken} Give each test its own name."))
        elif problem := _clash(layout.interface, calls_of[name], Call(*parts)):
            layout.reject(SuiteError(f"{row.place}: {problem}."))
        else:
            calls_of[name].append(Call(*parts))
    found = [Test(name, tuple(calls)) for name, calls in tests]
    if gatherer and written:
        completed = gatherer.complete([found[position] for position in written])
        for position, test in zip(written, completed, strict=True):
            found[position] = test
    return found


def _clash(interface: Interface, earlier: list[Call], call: Call) -> str | None:
    """Why a call's files cannot be in one folder with those of the calls before it."""
    if not (new := interface.given_files([call])):
        return None
    old = interface.given_files(earlier)
    if names := [name for name in new if old.get(name, new[name]) != new[name]]:
        return f"an earlier call of this test gives another {names[0]!r}. Rename one"
    try:
        check_together(old | new)
    except ValueError as error:
        return str(error)
    return None


def _checked(layout: SuiteColumns, test: Test) -> tuple[str, list[Call]]:
    place = f"Test {test.name}".strip()
    if not test.calls or (layout.interface.is_main and len(test.calls) > 1):
        needed = "exactly" if layout.interface.is_main else "at least"
        raise SuiteError(f"{place} has {len(test.calls)} calls, but needs {needed} one.")
    calls = [
        Call(
            layout.arguments(RawRecord(place, call.arguments)),
            layout.parts(place, call.expected),
            layout.checks(RawRecord(place, call.checks, "variable")),
        )
        for call in test.calls
    ]
    return layout.name(place, test.name), calls


def _named(interface: Interface, tests: Sequence[Test], gatherer: FileSource | None) -> Suite:
    """Name tests t1, t2, ... by position. A name that is taken gets the suffix _2, _3, ..."""
    reserved = {test.name for test in tests}
    suffixes: dict[str, int] = {}
    named: dict[str, Test] = {}
    for position, test in enumerate(tests, 1):
        if not test.name or test.name in named:
            name = stem = f"t{position}" if re.fullmatch(r"(t\d+)?", test.name) else test.name
            while name in reserved:
                suffixes[stem] = suffixes.get(stem, 1) + 1
                name = f"{stem}_{suffixes[stem]}"
            reserved.add(name)
            test = Test(name, test.calls)
        named[test.name] = test
    return Suite(interface, tuple(named.values()), gatherer)


def _brief(values: Mapping[str, Value]) -> str:
    texts = (f"{name}={value!r}".removeprefix("return=") for name, value in values.items())
    return ", ".join(text if len(text) <= 70 else f"{text[:67]}..." for text in texts)
