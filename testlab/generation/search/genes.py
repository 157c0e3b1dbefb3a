"""The numbers and characters in a test that a search may change, while the test keeps its shape."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from testlab.c import types
from testlab.c.types import Array, Integer, Pointer, Real, Record, Type
from testlab.suites.calls import EntryCall, Test
from testlab.suites.interface import Interface
from testlab.suites.values import Value, element_of, field_type, is_char, is_text

Number = int | float
LETTER = Integer("letter", 7, signed=False)  # a character of a text
_CHARACTER = re.compile("[ -~]")
_TYPED = re.compile(r"(-?\d{1,9}(\.\d{1,17})?)|[!-~]")  # what `main` reads: numerals too


class Gene(NamedTuple):
    parameter: str
    type: Integer | Real
    value: Number

    @property
    def bounds(self) -> tuple[Number, Number]:
        if isinstance(self.type, Real):
            return -1e30, 1e30
        return (32, 126) if self.type is LETTER else (self.type.min, self.type.max)


def genes(interface: Interface, test: Test) -> list[Gene]:
    found: list[Gene] = []

    def note(gene: Gene) -> Number:
        found.append(gene)
        return gene.value

    _rebuilt(interface, test, note)
    return found


def with_genes(interface: Interface, test: Test, values: Iterable[Number]) -> Test:
    """The test with these in place of its genes, which they must fit."""
    left = iter(values)
    return _rebuilt(interface, test, lambda _: next(left))


def _rebuilt(interface: Interface, test: Test, change: Callable[[Gene], Number]) -> Test:
    def piece(name: str, match: re.Match[str]) -> str:
        if not match.lastindex:
            return chr(int(change(Gene(name, LETTER, ord(match[0])))))
        if match[2]:
            return repr(float(change(Gene(name, types.DOUBLE, float(match[0])))))
        return str(int(change(Gene(name, types.INT, int(match[0])))))

    def part(name: str, value: Any, type: Type) -> Value:
        if value is None:
            return None
        if isinstance(type, Real):
            return float(change(Gene(name, type, value)))
        if isinstance(type, Integer):
            number = int(change(Gene(name, type, ord(value) if isinstance(value, str) else value)))
            if type.name == "_Bool":
                return bool(number)
            return chr(number) if is_char(type) and 32 <= number < 127 else number
        if isinstance(type, Record):
            return {str(f.name): part(name, value[f.name], field_type(f)) for f in type.fields()}
        assert isinstance(type, Array | Pointer)
        if is_text(type):
            pattern = _TYPED if interface.is_main or name == interface.stdin else _CHARACTER
            return pattern.sub(lambda match: piece(name, match), value)
        if isinstance(value, list):
            return [part(name, item, element_of(type)) for item in value]
        return part(name, value, element_of(type))

    def rebuilt(arguments: dict[str, Value]) -> EntryCall:
        given = ((name, type) for name, type in interface.inputs.items() if name in arguments)
        return EntryCall(
            arguments | {name: part(name, arguments[name], type) for name, type in given}
        )

    return Test("", tuple(rebuilt(call.arguments) for call in test.calls))
