"""Types, declarations and values, as a person writes them in C."""

import math
import re
from typing import Any

from testlab.c import types
from testlab.c.literals import character
from testlab.c.source import encode
from testlab.c.types import Array, Function, Integer, Pointer, Real, Record, Type
from testlab.suites.values import at_precision, is_char, is_text, scalars_in, zero_of

_ESCAPES = {"\n": r"\n", "\t": r"\t", "\r": r"\r", '"': r"\"", "\\": r"\\"}
_LIMITS = {
    types.INT.min: "INT_MIN",
    types.INT.max: "INT_MAX",
    types.UNSIGNED.max: "UINT_MAX",
    types.LONG.min: "LONG_MIN",
    types.LONG.max: "LONG_MAX",
    types.UNSIGNED_LONG.max: "ULONG_MAX",
}


def declaration(type: Type, name: str = "") -> str:
    """A declaration without its semicolon. With no name, it is the name of the type.

    >>> declaration(Array(Pointer(types.CHAR.qualified()), 3), "words")
    'const char *words[3]'
    """
    const = "const " if type.const else ""
    if type.alias or not isinstance(type, Pointer | Array | Function):
        base = type.alias or ("bool" if type.unqualified() == types.BOOL else str(type))
        return f"{const}{base} {name}".rstrip()
    if isinstance(type, Pointer):
        return declaration(type.target, f"*{const}{name}".rstrip())
    inner = f"({name})" if name.startswith("*") else name
    if isinstance(type, Array):
        return declaration(type.element, f"{inner}[{type.length or ''}]")
    parameters = ", ".join(map(declaration, type.parameters or ())) or "void"
    return declaration(type.result, f"{inner}({parameters})")


def literal(value: Any, type: Type) -> str:
    """A number, a string or NULL; for an array or a struct, its initialiser in braces.

    A pointer to anything but text needs a variable to point to. Give that as a `Code`.

    >>> literal([1, 0], Array(types.BOOL, 2))
    '{true, false}'
    """
    if isinstance(value, Code):
        return str(value)
    if value is None:
        return "NULL"
    match type:
        case Integer():
            return _integer(value, type)
        case Real():
            return _real(value, type)
        case Record():
            fields = (f".{name} = {literal(value[str(name)], t)}" for name, t, _ in type.fields())
            return f"{{{', '.join(fields)}}}"
        case Array(element=Integer(), length=int(length)) if (
            length > 8 and not is_text(type) and is_zero(value)
        ):
            return "{0}"
        case Array() if not is_text(type):
            return f"{{{', '.join(literal(item, type.element) for item in _short(value, type))}}}"
    return string(value)


class Code(str):
    """C that stands in the place of a value, such as `&node`."""

    __slots__ = ()


def _short(items: list[Any], type: Array) -> list[Any]:
    """C fills the rest of an array with zeros, but its braces may not be empty."""
    if type.length and type.length > 8:
        while items and is_zero(items[-1]):
            items = items[:-1]
    return items or [zero_of(type.element)]


def is_zero(value: Any) -> bool:
    return all(not scalar and str(scalar) != "-0.0" for scalar in scalars_in(value))


def _integer(value: Any, type: Integer) -> str:
    number = ord(value) if isinstance(value, str) else int(value)
    for name, known in type.enumerators:
        if known == number:
            return name
    if type.unqualified() == types.BOOL:
        return "true" if number else "false"
    if is_char(type):
        is_legible = number >= 32 or number in (0, 9, 10, 13)
        return character(number) if is_legible else str(number)
    if number in _LIMITS:
        return _LIMITS[number]
    return f"{number}u" if number > types.LONG.max else str(number)


def _real(value: float, type: Real) -> str:
    if math.isnan(value):
        return "NAN"
    if math.isinf(value):
        return "INFINITY" if value > 0 else "-INFINITY"
    if type.bits > 32:
        return repr(float(value))
    exact = at_precision(value, type)
    roundings = (float(f"{exact:.{digits}g}") for digits in range(1, 10))
    fits = (near for near in roundings if abs(near) < 3.4028235e38)
    return f"{next((near for near in fits if at_precision(near, type) == exact), exact)!r}f"


def string(text: str) -> str:
    r"""A string literal that holds no trigraph, and could stand in a comment.

    >>> print(string('"é"??/ */\n'))
    "\"\303\251\"?\?/ *\057\n"
    """
    body = "".join(map(_escaped, encode(text)))
    body = re.sub(r"(?<=\?)\?", r"\\?", body).replace("*/", r"*\057").replace("/*", r"\057*")
    return f'"{body}"'


def _escaped(byte: int) -> str:
    letter = chr(byte)
    if letter in _ESCAPES:
        return _ESCAPES[letter]
    return letter if " " <= letter <= "~" else f"\\{byte:03o}"


def with_lengths(type: Type, given: Any) -> Type:
    """A parameter's type, in which each array of variable length is as long as the given one."""
    if isinstance(type, Pointer) and isinstance(type.target, Array):
        return Pointer(with_lengths(type.target, given[0] if given else None))
    if not isinstance(type, Array):
        return type
    items = encode(given) if isinstance(given, str) else given or []
    inner = with_lengths(type.element, items[0] if items else None)
    return Array(inner if isinstance(inner, Array) else type.element, type.length or len(items))
