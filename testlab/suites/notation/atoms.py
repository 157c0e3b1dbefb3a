"""The number that a numeral, a character or a name stands for."""

import math
import re
import sys
from collections.abc import Mapping

from testlab.c import types
from testlab.c.library import LIMIT_BITS
from testlab.c.source import encode
from testlab.c.types import Integer, Type
from testlab.suites.notation.shapes import is_quoted, unescaped
from testlab.suites.values import at_precision
from testlab.support.errors import unknown
from testlab.support.wording import clipped

_INTEGER = re.compile(r"(0x[0-9a-f]{1,99}|0b[01]{1,99}|[0-9]{1,400})(?:u?l{0,2}|l{1,2}u)")
_REAL = re.compile(
    r"(0x[0-9a-f]+\.?[0-9a-f]*p[-+]?\d+|(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)([fl]?)"
)
_WORDS = {"true": 1, "false": 0, "nan": math.nan, "inf": math.inf, "infinity": math.inf}
_LIMITS: dict[str, float] = {
    **{f"{name}_MIN": -(2 ** (bits - 1)) for name, bits in LIMIT_BITS.items()},
    **{f"{name}_MAX": 2 ** (bits - 1) - 1 for name, bits in LIMIT_BITS.items()},
    **{f"U{name}_MAX": 2**bits - 1 for name, bits in LIMIT_BITS.items() if name != "SCHAR"},
    "SIZE_MAX": 2**64 - 1,
    "EOF": -1,
    "DBL_MAX": sys.float_info.max,
    "DBL_MIN": sys.float_info.min,
    "DBL_EPSILON": sys.float_info.epsilon,
    "FLT_MAX": (2 - 2**-23) * 2**127,
    "FLT_MIN": 2**-126,
    "FLT_EPSILON": 2**-23,
}


def number(atom: str, type: Type, enumerators: Mapping[str, int]) -> float:
    r"""Whether it fits the type is for `coerce` to say.

    >>> [number(atom, types.INT, {}) for atom in ["0x1F", "10u", r"'\n'", "INT_MAX - 1"]]
    [31, 10, 10, 2147483646]
    """
    own = dict(type.enumerators) if isinstance(type, Integer) else {}
    names = {**_LIMITS, **enumerators, **own}
    if is_quoted(atom):
        return _quoted(atom, type, names)
    sign = -1 if atom[0] in "-−" else 1
    rest = atom.lstrip("-+−").strip()
    if not (found := re.fullmatch(r"([^\W\d]\w*)\s*(?:([-+])\s*(\w+))?", rest)):
        if sign < 0 and _INTEGER.fullmatch(rest.lower()) and "u" in rest.lower():
            raise ValueError(f"{clipped(atom, 30)} is not negative in C. Leave out the u")
        return sign * _numeral(rest)
    name, operator, offset = found.groups()
    value = names.get(name, _WORDS.get(name.lower()))
    if value is None and own:
        raise ValueError(unknown("enumerator", name, own).removesuffix("."))
    if value is None:
        raise ValueError(f"{clipped(name, 30)} is not a number, which {type} needs")
    if not operator:
        return sign * value
    return sign * value + (_numeral(offset) if operator == "+" else -_numeral(offset))


def _quoted(atom: str, type: Type, names: Mapping[str, float]) -> float:
    """A suite file has strings for a `char`, an enumerator and a real that is not finite."""
    text, shown = unescaped(atom[1:-1]), clipped(atom, 30)
    is_byte = isinstance(type, Integer) and type.bits == 8
    if len(encode(text)) == 1 and (is_byte or atom[0] == "'"):
        return (type if isinstance(type, Integer) and is_byte else types.CHAR).wrap(encode(text)[0])
    if text in names:
        return names[text]
    if text in ("nan", "inf", "-inf"):
        return float(text)
    if atom[0] == "'" or is_byte:
        raise ValueError(f"{shown} is {len(encode(text))} bytes, but a character is one")
    raise ValueError(f"{shown} is a string, but {type} needs a number")


def _numeral(text: str) -> float:
    shown = clipped(text, 30)
    if found := _INTEGER.fullmatch(text.lower()):
        digits = found[1]
        if re.fullmatch("0[0-7]+", digits) and int(digits) > 7:
            octal = int(digits, 8)
            raise ValueError(f"C reads {shown} as octal. Write {octal} or {int(digits)}")
        return int(digits, 10 if digits.isdigit() else 0)
    if not (found := _REAL.fullmatch(text.lower())):
        raise ValueError(f"{shown} is not a number")
    try:
        real = float.fromhex(found[1]) if "x" in found[1] else float(found[1])
        if math.isfinite(real):
            return at_precision(real, types.FLOAT) if found[2] == "f" else real
    except OverflowError:
        pass
    raise ValueError(f"{shown} is too large")
