"""The statements that compare an expression with a value, in plain `assert` or in Unity."""

import math
import re
from collections.abc import Iterable
from typing import Any

from testlab.c import types
from testlab.c.source import encode
from testlab.c.types import Array, Integer, Pointer, Real, Record, Type
from testlab.programs.c_writing.literals import declaration, is_zero, literal, string
from testlab.suites.matching import TOLERANCE, tolerance_for
from testlab.suites.values import (
    FREED,
    UNSET,
    StaticArray,
    element_of,
    is_text,
    is_unset,
    scalars_in,
)

INDENT = "    "
_FEW = 3  # values, which are checked one by one
_COUNT = re.compile(r"(?i)count|size|len(gth)?$|^n(um)?(_|$)")
_NO_VALUE = (UNSET, FREED, "<invalid pointer>", "<seen before>")


class Asserts:
    """Single assertions, in plain `assert`. All their arguments are C."""

    def true(self, condition: str) -> str:
        return f"assert({condition});"

    def false(self, condition: str) -> str:
        return f"assert(!{condition});"

    def null(self, actual: str) -> str:
        return self.true(f"{actual} == NULL")

    def not_null(self, actual: str) -> str:
        return self.true(f"{actual} != NULL")

    def same(self, actual: str, expected: str, type: Type) -> str:
        """For integers and pointers."""
        return self.true(f"{actual} == {expected}")

    def near(self, actual: str, expected: str, margin: str, type: Type) -> str:
        if expected.startswith("-"):
            return self.true(f"fabs({actual} + {expected[1:]}) < {margin}")
        return self.true(f"fabs({actual} - {expected}) < {margin}")

    def text(self, actual: str, expected: str) -> str:
        return self.true(f"strcmp({actual}, {expected}) == 0")

    def memory(self, actual: str, expected: str, size: str) -> str:
        return self.true(f"memcmp({actual}, {expected}, {size}) == 0")

    def integers(self, actual: str, expected: str, type: Array) -> str:
        return self.memory(actual, expected, f"sizeof {expected}")


class UnityAsserts(Asserts):
    def true(self, condition: str) -> str:
        return f"TEST_ASSERT_TRUE({condition});"

    def false(self, condition: str) -> str:
        return f"TEST_ASSERT_FALSE({condition});"

    def null(self, actual: str) -> str:
        return f"TEST_ASSERT_NULL({actual});"

    def not_null(self, actual: str) -> str:
        return f"TEST_ASSERT_NOT_NULL({actual});"

    def same(self, actual: str, expected: str, type: Type) -> str:
        kind = "PTR"
        if isinstance(type, Integer):
            kind = "INT" if type.signed or type.enumerators else "UINT"
            kind += "64" if type.bits == 64 and type.alias != "size_t" else ""
        return f"TEST_ASSERT_EQUAL_{kind}({expected}, {actual});"

    def near(self, actual: str, expected: str, margin: str, type: Type) -> str:
        if type.unqualified() == types.FLOAT:
            return f"TEST_ASSERT_FLOAT_WITHIN({margin}, {expected}, {actual});"
        return super().near(actual, expected, margin, type)  # Unity has doubles only on request

    def text(self, actual: str, expected: str) -> str:
        return f"TEST_ASSERT_EQUAL_STRING({expected}, {actual});"

    def memory(self, actual: str, expected: str, size: str) -> str:
        return f"TEST_ASSERT_EQUAL_MEMORY({expected}, {actual}, {size});"

    def integers(self, actual: str, expected: str, type: Array) -> str:
        element = type.element
        if not isinstance(element, Integer) or element.bits < 8:
            return super().integers(actual, expected, type)
        kind = "INT" if element.signed or element.enumerators else "UINT"
        bits = "" if element.bits == 32 else element.bits
        return f"TEST_ASSERT_EQUAL_{kind}{bits}_ARRAY({expected}, {actual}, {type.length});"


class Checks:
    """Writes the checks of one test, and names its variables.

    >>> Checks(Asserts()).equal("v", [3, 4], Pointer(types.INT))
    ['assert(v[0] == 3);', 'assert(v[1] == 4);']
    """

    def __init__(
        self,
        asserts: Asserts,
        taken: Iterable[str] = (),
        tolerance: float = TOLERANCE,
        *,
        is_thorough: bool = False,
        has_terminators: bool = True,
    ) -> None:
        """Thorough checks also see what follows a string's end, and all of a static table."""
        self.asserts, self._taken, self._tolerance = asserts, set(taken), tolerance
        self._is_thorough, self._has_terminators = is_thorough, has_terminators

    def fresh(self, stem: str) -> str:
        """A name for a new variable."""
        name, number = stem, 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}" if stem[-1].isdigit() else f"{stem}{number}"
        self._taken.add(name)
        return name

    def equal(self, actual: str, value: Any, type: Type) -> list[str]:
        """A number, NULL or a string evaluates `actual` once, so that it may be a call.

        What is unset or freed is not checked.
        """
        if isinstance(value, str) and value in _NO_VALUE:
            return []
        if value is None:
            return [self.asserts.null(actual)]
        match type:
            case Integer() if type.unqualified() == types.BOOL:
                return [self.asserts.true(actual) if value else self.asserts.false(actual)]
            case Integer():
                return [self.asserts.same(actual, literal(value, type), type)]
            case Real():
                return [self._real(actual, value, type)]
            case Record():
                value = value if self._is_thorough else _as_counted(value, type)
                fields = sorted(type.fields(), key=lambda field: isinstance(field.type, Pointer))
                parts = ((member(actual, str(n)), value[n], t) for n, t, _ in fields)
                return [line for part in parts for line in self.equal(*part)]
            case Array() | Pointer() if is_text(type):
                return self._text(actual, value, type)
        assert isinstance(type, Array | Pointer)
        element = element_of(type)
        if isinstance(value, StaticArray) and not (element.is_arithmetic or self._is_thorough):
            value = value[0]
        if not isinstance(value, list):
            return self.equal(f"*{actual}", value, element)
        return self.elements(actual, value, element)

    def elements(self, actual: str, items: list[Any], element: Type) -> list[str]:
        """A few are checked one by one, and many against a table."""
        while items and is_unset(items[-1]):
            items = items[:-1]
        are_few = len(list(scalars_in(items))) <= _FEW
        if are_few or len(items) == 1 or not _fit_a_table(items, element):
            parts = ((indexed(actual, index), item, element) for index, item in enumerate(items))
            return [line for part in parts for line in self.equal(*part)]
        table, type = self.fresh("expected"), Array(_constant(element), len(items))
        lines = [f"{declaration(type, table)} = {literal(items, type)};"]
        return lines + self._as_table(actual, table, type, 0)

    def _as_table(self, actual: str, expected: str, type: Type, depth: int) -> list[str]:
        if is_text(type):
            return [self.asserts.text(actual, expected)]
        if isinstance(type, Record):
            fields = ((f"{actual}.{n}", f"{expected}.{n}", t) for n, t, _ in type.fields())
            return [line for field in fields for line in self._as_table(*field, depth)]
        if isinstance(type, Real):
            margin = f"{tolerance_for(type, self._tolerance)!r} * fabs({expected})"
            return [self.asserts.true(f"fabs({actual} - {expected}) <= {margin}")]
        if not isinstance(type, Array):
            return [self.asserts.same(actual, expected, type)]
        if isinstance(type.element, Integer):
            return [self.asserts.integers(actual, expected, type)]
        index = self.index(depth)
        parts = indexed(actual, index), indexed(expected, index), type.element
        return loop(index, type.length or 0, self._as_table(*parts, depth + 1))

    def index(self, depth: int = 0) -> str:
        """The counter of a loop."""
        name = "ijk"[depth] if depth < 3 else f"i{depth}"
        return self.fresh(name) if name in self._taken else name

    def _real(self, actual: str, value: float, type: Real) -> str:
        tolerance = tolerance_for(type, self._tolerance)
        if math.isnan(value):
            return self.asserts.true(f"isnan({actual})")
        is_tiny = abs(value) < (1e-30 if type.bits == 32 else 1e-290)
        if math.isinf(value) or not tolerance or (is_tiny and (value or self._is_thorough)):
            return self.asserts.true(f"{actual} == {literal(value, type)}")
        if not value:
            return self.asserts.true(f"fabs({actual}) < {_short_real(tolerance)}")
        power = math.floor(math.log10(tolerance * abs(value)))
        rounded = _short_real(round(value, 1 - power))
        return self.asserts.near(actual, rounded, _short_real(float(f"1e{power}")), type)

    def _text(self, actual: str, text: str, type: Array | Pointer) -> list[str]:
        text, gap, _ = text.partition(UNSET)
        if not self._is_thorough:
            text = text.partition("\0")[0]
        size, room = len(encode(text)), getattr(type, "length", None)
        is_open = bool(gap) or size == room or not self._has_terminators
        if self._is_thorough and room and not is_open and room - size > 1:
            table = self.fresh("expected")
            line = f"{declaration(Array(types.CHAR.qualified(), room), table)} = {string(text)};"
            return [line, self.asserts.memory(actual, table, f"sizeof {table}")]
        if is_open or "\0" in text:
            size += not is_open
            return [self.asserts.memory(actual, string(text), str(size))] if size else []
        return [self.asserts.text(actual, string(text))]


def member(struct: str, name: str) -> str:
    if struct.startswith("*"):
        return f"{_operand(struct[1:])}->{name}"
    return f"{struct}.{name}"


def indexed(array: str, index: int | str) -> str:
    return f"{_operand(array)}[{index}]"


def _operand(expression: str) -> str:
    return f"({expression})" if expression.startswith("*") else expression


def loop(index: str, count: int, body: list[str]) -> list[str]:
    head, inner = f"for (int {index} = 0; {index} < {count}; {index}++)", indented(body)
    return [head, *inner] if len(body) == 1 else [f"{head} {{", *inner, "}"]


def indented(lines: Iterable[str]) -> list[str]:
    return [INDENT + line if line else "" for line in lines]


def _short_real(value: float) -> str:
    return re.sub(r"e\+?(-?)0*", r"e\1", repr(value))


def _constant(type: Type) -> Type:
    """The type of a table's elements."""
    return Pointer(types.CHAR.qualified()) if is_text(type) else type.qualified()


def _as_counted(struct: dict[str, Any], type: Record) -> dict[str, Any]:
    """Without the zeros that follow the part of its array that it counts as in use."""
    arrays = [n for n, t, _ in type.fields() if isinstance(t, Array) and not is_text(t)]
    counts = [value for name, value in struct.items() if _COUNT.search(name)]
    if len(arrays) != 1 or len(counts) != 1 or not isinstance(counts[0], int) or counts[0] < 0:
        return struct
    items = struct[str(arrays[0])]
    is_spare = isinstance(items, list) and is_zero(items[counts[0] :])
    is_flags = isinstance(items, list) and any(isinstance(item, bool) for item in items)
    return struct | {str(arrays[0]): items[: counts[0]]} if is_spare and not is_flags else struct


def _fit_a_table(values: list[Any], type: Type) -> bool:
    """Whether they are all set, and are plain numbers and strings."""
    if isinstance(type, Record):
        has_name = bool(type.alias or type.layout.name)
        columns = (([value[name] for value in values], t) for name, t, _ in type.fields())
        return has_name and all(_fit_a_table(*column) for column in columns)
    if is_text(type):
        room = getattr(type, "length", None) or math.inf
        texts = (value for value in values if isinstance(value, str) and value not in _NO_VALUE)
        whole = [t for t in texts if UNSET not in t and "\0" not in t and len(encode(t)) < room]
        return len(whole) == len(values)
    if isinstance(type, Array):
        return _fit_a_table([item for row in values for item in row], type.element)
    if isinstance(type, Real):
        return all(value is not UNSET and math.isfinite(value) for value in values)
    return isinstance(type, Integer) and UNSET not in values
