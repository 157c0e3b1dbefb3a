"""Python values for C's types: the one canonical form of each."""

import math
import numbers
import reprlib
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from testlab.c import types
from testlab.c.source import decode, encode
from testlab.c.types import Array, Field, Integer, Pointer, Real, Record, Type
from testlab.support.errors import unknown

Value: TypeAlias = "int | bool | float | str | list[Value] | dict[str, Value] | None"

MAX_DEPTH = 100  # lists and structs within each other, and so the nodes of a linked list
MAX_ELEMENTS = 1_000_000  # elements and fields in one value
MAX_TEXT_BYTES = 10_000_000  # in all the strings of one value
_NOT_FINITE = ("nan", "inf", "-inf")  # as strict JSON has to spell them


class Unreadable(str):
    """Words that stand in for a value, such as `<unset>`."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


UNSET, FREED = Unreadable("<unset>"), Unreadable("<freed>")


class StaticArray(list[Value]):
    """What a pointer into static storage leads to. A test may expect just its first element."""


def scalars_in(value: object) -> Iterator[object]:
    """The numbers, strings and NULLs in a value, however deep in its arrays and structs."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from scalars_in(part)
    else:
        yield value


def is_unset(value: object) -> bool:
    return all(scalar is UNSET for scalar in scalars_in(value))


def coerce(
    value: object, type: Type, enumerators: Mapping[str, int], *, is_result: bool = False
) -> Value:
    """The canonical form of a value, or a ValueError that says why it does not fit the type.

    Any part of a result may be `<unset>` or `<freed>`.

    >>> coerce((3.0, "RED"), Pointer(types.INT), {"RED": 1})
    [3, 1]
    >>> coerce([97, 300], Array(types.INT, 1), {})
    Traceback (most recent call last):
    ValueError: [97, 300] has 2 elements, but int[1] holds only 1
    """
    if value is None and isinstance(type, Array):
        return None  # an array parameter is really a pointer
    coercion = _Coercion(enumerators, is_result)
    try:
        return coercion.value(value, type)
    except ValueError as error:
        path = "".join(coercion.path[:12])
        if len(coercion.path) > 12:
            path += "..."
        raise ValueError(f"at {path}, {error}" if path else str(error)) from None


def is_char(type: Type) -> bool:
    return isinstance(type, Integer) and type.name == "char"


def is_text(type: Type) -> bool:
    """Whether values of this type are strings."""
    return isinstance(type, Array | Pointer) and is_char(element_of(type))


def element_of(type: Array | Pointer) -> Type:
    return type.element if isinstance(type, Array) else type.target


class _Coercion:
    """One walk through a value, which keeps its place and counts towards the limits."""

    def __init__(self, enumerators: Mapping[str, int], is_result: bool) -> None:
        self.enumerators, self.is_result = enumerators, is_result
        self.path: list[str] = []
        self.elements = self.text_bytes = 0

    def value(self, value: object, type: Type) -> Value:
        if hasattr(value, "tolist"):  # from numpy or pandas
            _check_limit(getattr(value, "size", 0), MAX_ELEMENTS, "elements")
            value = value.tolist()
        if self.is_result and isinstance(value, str) and value in (UNSET, FREED):
            return Unreadable(value)
        match type:
            case Integer():
                return self.integer(value, type)
            case Real():
                return _real(value, type)
            case Record():
                return self.record(value, type)
            case Pointer() if value is None:
                return None
            case Pointer() | Array() if is_text(type):
                return self.text(value, type)
            case Pointer() | Array():
                return self.sequence(value, type)
        raise ValueError(f"a test cannot give a value of {type}")

    def inside(self, step: str, value: object, type: Type) -> Value:
        self.path.append(step)
        _check_limit(len(self.path), MAX_DEPTH, "levels of nesting")
        result = self.value(value, type)
        self.path.pop()
        return result

    def count(self, elements: int) -> None:
        self.elements += elements
        _check_limit(self.elements, MAX_ELEMENTS, "elements")

    def integer(self, value: object, type: Integer) -> Value:
        number = self.named(value, type) if isinstance(value, str) else _whole(value, type)
        if not type.min <= number <= type.max:
            raise ValueError(
                f"{_show(number)} does not fit {type}, which holds {type.min} to {type.max}"
            )
        if type.name == "_Bool":
            return bool(number)
        return chr(number) if is_char(type) and 32 <= number < 127 else number

    def named(self, text: str, type: Integer) -> int:
        """The number that a character or an enumerator stands for."""
        if type.bits == 8 and len(_bytes(text)) == 1:
            return type.wrap(_bytes(text)[0])
        if text in self.enumerators:
            return self.enumerators[text]
        if type.bits == 8:
            raise ValueError(f"{_show(text)} is not one byte. Give one character or its code")
        if self.enumerators and text.isidentifier():
            raise ValueError(unknown("enumerator", text, self.enumerators).removesuffix("."))
        raise ValueError(f"{_show(text)} is text, but {type} needs a whole number")

    def record(self, value: object, type: Record) -> Value:
        fields = type.fields()
        names = [str(field.name) for field in fields]
        if isinstance(value, list | tuple) and len(value) == len(names):
            value = dict(zip(names, value, strict=True))
        if not isinstance(value, Mapping):
            raise ValueError(f"{_show(value)} is not {type}. Give its fields: {', '.join(names)}")
        if extra := [key for key in value if key not in names]:
            raise ValueError(unknown("field", extra[0], names).removesuffix("."))
        if missing := [name for name in names if name not in value]:
            raise ValueError(f"{_show(value)} lacks {', '.join(missing)}. Give every field")
        self.count(len(names))
        return {
            name: self.inside(f".{name}", value[name], field_type(field))
            for name, field in zip(names, fields, strict=True)
        }

    def text(self, value: object, type: Array | Pointer) -> str:
        if isinstance(value, list | tuple):
            self.count(len(value))
            data = bytes(self.byte(f"[{i}]", item) for i, item in enumerate(value))
        elif isinstance(value, str | bytes | bytearray):
            data = _bytes(value) if isinstance(value, str) else bytes(value)
        else:
            raise ValueError(f"{_show(value)} is not text, which {type} needs. Put it in quotes")
        self.text_bytes += len(data)
        _check_limit(self.text_bytes, MAX_TEXT_BYTES, "bytes of text")
        _check_length(value, len(data), "bytes", type)
        return decode(data)

    def byte(self, step: str, value: object) -> int:
        if isinstance(value, int) and 0 <= value <= 255:
            return value
        char = self.inside(step, value, types.CHAR)
        return char % 256 if isinstance(char, int) else ord(str(char))

    def sequence(self, value: object, type: Array | Pointer) -> Value:
        element = element_of(type)
        if isinstance(element, Integer) and element.bits == 8:
            if isinstance(value, str):  # as in C, a string brings its NUL if there is room
                data = _bytes(value)
                value = data if isinstance(type, Array) and type.length else data + b"\0"
            if isinstance(value, bytes | bytearray):
                _check_limit(len(value), MAX_ELEMENTS, "elements")
                value = [element.wrap(byte) for byte in value]
        if not isinstance(value, list | tuple | range):
            if isinstance(type, Pointer):
                return self.value(value, element)
            raise ValueError(f"{_show(value)} is not a list. Write {type} like [1, 2, 3]")
        self.count(len(value[: MAX_ELEMENTS + 1]))
        _check_length(value, len(value), "elements", type)
        items = [self.inside(f"[{i}]", item, element) for i, item in enumerate(value)]
        _check_rows(items, element)
        return items


def _whole(value: object, type: Integer) -> int:
    if isinstance(value, int):
        return int(value)
    if not (isinstance(value, float) and value.is_integer()):
        raise ValueError(f"{_show(value)} is not a whole number, which {type} needs")
    if abs(value) > 2**53:
        raise ValueError(f"{value} may have been rounded. Write it with all of its digits")
    return int(value)


def _real(value: object, type: Real) -> float:
    if not (isinstance(value, numbers.Real) or value in _NOT_FINITE):
        raise ValueError(f"{_show(value)} is not a number, which {type} needs")
    try:
        number = float(value)
        at_precision(number, type)
    except OverflowError:
        raise ValueError(f"{_show(value)} is too large for {type}") from None
    # Lists and dicts compare by identity first, so with one NaN equal tests are equal.
    return math.nan if math.isnan(number) else number


def at_precision(number: float, type: Real) -> float:
    return float(struct.unpack("<f", struct.pack("<f", number))[0]) if type.bits == 32 else number


def _bytes(text: str) -> bytes:
    try:
        return encode(text)
    except UnicodeEncodeError:
        raise ValueError(f"{_show(text)} holds half of a surrogate pair. Remove it") from None


def field_type(field: Field) -> Type:
    if field.bits and isinstance(field.type, Integer) and field.bits < field.type.bits:
        return Integer(f"{field.type} : {field.bits}", field.bits, field.type.signed)
    return field.type


def _check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(f"the value has more than the limit of {limit:,} {what}")


def _check_length(value: object, length: int, what: str, type: Type) -> None:
    if isinstance(type, Array) and type.length is not None and length > type.length:
        raise ValueError(f"{_show(value)} has {length} {what}, but {type} holds only {type.length}")


def _check_rows(rows: Sequence[Value], type: Type) -> None:
    """Where the type does not fix the length of a row, the rows have to agree on it."""
    if not isinstance(type, Array):
        return
    sized = (encode(row) if isinstance(row, str) else row for row in rows)
    lengths = sorted({len(row) for row in sized if isinstance(row, bytes | list)})
    if type.length is None and len(lengths) > 1:
        raise ValueError(f"rows have {lengths[0]} and {lengths[-1]} elements. Make them equal")
    _check_rows([inner for row in rows if isinstance(row, list) for inner in row], type.element)


def _show(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > 128:
        return f"a number of {value.bit_length()} bits"
    return reprlib.repr(value)


def zero_of(type: Type) -> Value:
    match type:
        case Record():
            return {str(field.name): zero_of(field.type) for field in type.fields()}
        case Array():
            return "" if is_text(type) else []
    return None if isinstance(type, Pointer) else 0
