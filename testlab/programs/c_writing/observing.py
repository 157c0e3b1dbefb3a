"""What the original does on each row, and what that tells about the entry's parameters."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from testlab.c.source import encode
from testlab.c.types import Array, Pointer, Record, Type
from testlab.programs.c_writing.subject import Tested
from testlab.programs.expected import missed
from testlab.running.addresses import Addresses, read_addresses
from testlab.running.lapses import ABSURD_SIZE, NO_MEMORY, kinds_of
from testlab.running.result import Result, read_result
from testlab.suites.calls import Test
from testlab.suites.matching import matches
from testlab.suites.values import element_of, is_text, scalars_in
from testlab.suites.variables import ERROR_WRITERS, PRINTERS
from testlab.support.errors import OriginalFailsError


class ObservedRun(NamedTuple):
    test: Test
    result: Result
    addresses: Addresses
    lacks_memory: bool


class RowRuns:
    """A test checks what the entry changes in any of them, so all tests have one shape."""

    def __init__(self, program: Tested, tests: Sequence[Test]) -> None:
        self._interface = program.interface
        runs = list(_runs(program, tests))
        self.runs = [run for run in runs if not run.lacks_memory]
        self.left_out = [run.test.name for run in runs if run.lacks_memory]

    def _values(self, name: str) -> Iterator[tuple[Any, Any]]:
        """An argument before and after each call that returned."""
        for run in self.runs:
            for call, after in zip(run.test.calls, run.result.calls, strict=False):
                if name in after:
                    yield call.arguments[name], after[name]

    @cached_property
    def changed(self) -> set[str]:
        """The parameters through which the entry writes, and as `.name` the fields."""
        found: set[str] = set()
        for name, type in self._interface.parameters.items():
            for before, after in self._values(name):
                if not _is_same(before, after, type):
                    found.update([name], _changed_fields(before, after, type))
        return found

    @cached_property
    def everything(self) -> set[str]:
        """All the parameters and fields, as if they were all `changed`."""
        parameters = self._interface.parameters
        return {*parameters, *(name for type in parameters.values() for name in _fields(type))}

    def room(self, name: str) -> int:
        """The size of a buffer for its texts, or 0 if the entry never makes one longer."""
        pairs = ((_text_sizes(before), _text_sizes(after)) for before, after in self._values(name))
        sizes = [pair for before, after in pairs for pair in zip(before, after, strict=False)]
        if all(after <= before for before, after in sizes):
            return 0
        return max(32, 2 << max(map(max, sizes)).bit_length())

    def is_list(self, name: str) -> bool:
        """Whether a pointer parameter may lead to several elements."""
        given = (call.arguments[name] for run in self.runs for call in run.test.calls)
        lengths = {len(value) for value in given if isinstance(value, list)}
        is_struct = isinstance(getattr(self._interface.parameters[name], "target", None), Record)
        is_single = lengths <= {0, 1} if name in self.changed else is_struct and lengths == {1}
        return bool(lengths) and not is_single

    @cached_property
    def frees_arguments(self) -> bool:
        return any(block.is_freed for run in self.runs for block in run.addresses.given)

    def streams(self, *, may_be_silent: bool) -> list[str]:
        """Those that the entry writes to in some test, or even those that it only could."""
        interface, calls = self._interface, [c for run in self.runs for c in run.result.calls]
        return [
            name
            for name, writers in (("stdout", PRINTERS), (interface.stderr, ERROR_WRITERS))
            if any(call.get(name) for call in calls)
            or (may_be_silent and writers & interface.library_names)
        ]

    @cached_property
    def written_files(self) -> list[str]:
        return list(dict.fromkeys(name for run in self.runs for name in run.result.files))

    @cached_property
    def has_binary_input(self) -> bool:
        return any("\0" in self._interface.stdin_of(run.test.calls) for run in self.runs)


def _text_sizes(value: Any) -> list[int]:
    return [len(encode(text)) for text in scalars_in(value) if isinstance(text, str)]


def _is_same(before: Any, after: Any, type: Type) -> bool:
    return bool(before == after) or (matches(before, after, type, 0) and "\0" not in str(after))


def _changed_fields(before: Any, after: Any, type: Type) -> Iterator[str]:
    if _is_same(before, after, type):
        return
    if isinstance(type, Record) and isinstance(before, dict) and isinstance(after, dict):
        for name, inner, _ in type.fields():
            if not _is_same(before[name], after[name], inner):
                yield from (f".{name}", *_changed_fields(before[name], after[name], inner))
    elif isinstance(type, Array | Pointer) and len(old := _items(before)) == len(_items(after)):
        for pair in zip(old, _items(after), strict=True):
            yield from _changed_fields(*pair, element_of(type)) if not is_text(type) else ()
    else:
        yield from _fields(type)


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _fields(type: Type, above: tuple[Type, ...] = ()) -> Iterator[str]:
    """Of all the structs that a value of this type leads to."""
    if isinstance(type, Array | Pointer):
        yield from _fields(element_of(type), above)
    elif isinstance(type, Record) and type not in above:
        for name, inner, _ in type.fields():
            yield from (f".{name}", *_fields(inner, (*above, type)))


def _runs(program: Tested, tests: Sequence[Test]) -> Iterator[ObservedRun]:
    interface = program.interface
    types = [*interface.parameters.values(), *interface.direct.values()][:-1]  # but for stdout
    has_pointers = not interface.is_main and not all(type.is_arithmetic for type in types)
    for test, (record, again) in zip(tests, program.runner.record_twice(tests), strict=True):
        result = read_result(record, test, interface, program.sources)
        problem = result.reason
        if record.has_ended:
            problem = missed(program.runner.target, test, result) or ""
        if not problem and record.behaviour != again.behaviour:
            problem = "differed between two runs, as it may with the time or an address"
        if problem:
            raise OriginalFailsError(
                f"The program fails the test {test.name}: it {problem}. Repair the program or the "
                "test, or save the suite in another form, such as .csv.",
                {test.name: problem},
            )
        addresses = Addresses([], [])
        if has_pointers:
            addresses = read_addresses(program.addressed.record([test])[0], test, interface)
        yield ObservedRun(
            test, result, addresses, bool({NO_MEMORY, ABSURD_SIZE} & kinds_of(record.lapses))
        )
