"""The values and types of literals."""

import math
import re
from fractions import Fraction

from testlab.c import types
from testlab.c.arithmetic import rounded
from testlab.c.reading.lexer import words
from testlab.c.source import encode
from testlab.c.tree import Number, String

_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|0[bB][01]+|[0-9]+)([uUlL]*)")
_REAL = re.compile(r"(0[xX].*[pP][-+]?[0-9]+|[0-9.]+(?:[eE][-+]?[0-9]+)?)([fFlL]?)")
_PIECE = re.compile(r"\\(?:x[0-9a-fA-F]+|[0-7]{1,3}|u\w{4}|U\w{8}|.)|.", re.DOTALL)
_CHARACTER_TYPES = {
    "u8": types.basic_type(["unsigned", "char"]),
    "u": types.basic_type(["unsigned", "short"]),
    "U": types.UNSIGNED,
}
ESCAPES = {"a": 7, "b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13, "e": 27}


def number(text: str) -> Number:
    r"""The node for an integer, real or character literal.

    >>> [(str(n.type), n.value) for n in map(number, ["017", "0xFFFFFFFF", "'\\n'", "2.5f"])]
    [('int', 15), ('unsigned int', 4294967295), ('int', 10), ('float', 2.5)]
    """
    if text.endswith("'"):
        codes = _codes(text[text.index("'") + 1 : -1])
        plain = text.startswith("'") and len(codes) == 1
        type = _CHARACTER_TYPES.get(text.partition("'")[0], types.INT)
        return Number(type, text, types.CHAR.wrap(codes[0]) if plain else None)
    numeral = text.replace("'", "")  # as in 1'000
    if match := _INTEGER.fullmatch(numeral):
        return _integer(text, match[1], match[2].lower())
    if match := _REAL.fullmatch(numeral):
        return _real(text, match[1].lower(), match[2].lower())
    return Number(types.UNKNOWN, text, None)


def _real(text: str, digits: str, suffix: str) -> Number:
    type = {"": types.DOUBLE, "f": types.FLOAT, "l": types.LONG_DOUBLE}[suffix]
    value = real(digits, type)
    beyond_python = type == types.LONG_DOUBLE and math.isinf(value)
    return Number(type, text, None if beyond_python else value)


def real(digits: str, type: types.Real) -> float:
    """The value of a decimal or hexadecimal numeral in lower case, rounded once.

    >>> real("16777217.0000000001", types.FLOAT)
    16777218.0
    """
    try:
        near = float.fromhex(digits) if "x" in digits else float(digits)
    except OverflowError:
        return math.inf
    if type.bits > 32 or near == 0 or math.isinf(near):
        return near
    if "x" not in digits:
        return rounded(Fraction(digits), type)
    mantissa, _, exponent = digits.partition("p")
    whole, _, fraction = mantissa.partition(".")
    scale = Fraction(2) ** (int(exponent) - 4 * len(fraction))
    return rounded(int(whole + fraction, 16) * scale, type)


def _integer(text: str, digits: str, suffix: str) -> Number:
    value = int(digits, 8) if digits[0] == "0" and digits.isdigit() else int(digits, 0)
    pairs = [
        (types.INT, types.UNSIGNED),
        (types.LONG, types.UNSIGNED_LONG),
        (types.LONG_LONG, types.UNSIGNED_LONG_LONG),
    ]
    for signed, unsigned in pairs[suffix.count("l") :]:
        if "u" not in suffix and value <= signed.max:
            return Number(signed, text, value)
        if ("u" in suffix or digits[0] == "0") and value <= unsigned.max:
            return Number(unsigned, text, value)
    return Number(types.UNKNOWN, text, None)


def string(text: str) -> String:
    """The node for one or more adjacent string literals."""
    literals = words(text)
    if not all(literal.startswith(('"', "u8")) for literal in literals):
        return String(types.Array(types.Unknown("wchar_t"), None), text)
    return String(types.Array(types.CHAR, len(string_bytes(text)) + 1), text)


def string_bytes(text: str) -> bytes:
    """What adjacent plain string literals hold, without the NUL at the end."""
    bodies = (literal[literal.index('"') + 1 : -1] for literal in words(text))
    return bytes(code % 256 for body in bodies for code in _codes(body))


def _codes(body: str) -> list[int]:
    """The bytes between a literal's quotes."""
    codes: list[int] = []
    for piece in _PIECE.findall(body):
        if piece[0] != "\\":
            codes += encode(piece)
        elif piece[1] in "uU":
            codes += encode(chr(int(piece[2:], 16)))
        elif piece[1] in "x01234567":
            codes.append(int(piece[2:], 16) if piece[1] == "x" else int(piece[1:], 8))
        else:
            codes.append(ESCAPES.get(piece[1], ord(piece[1])))
    return codes


def character(code: int) -> str:
    r"""The literal for a character.

    >>> print(*map(character, [97, 39, 10, 0, -1]))
    'a' '\'' '\n' '\0' '\377'
    """
    names = {value: name for name, value in ESCAPES.items() if name != "e"} | {39: "'", 92: "\\"}
    if code in names:
        return f"'\\{names[code]}'"
    return f"'{chr(code)}'" if 32 <= code < 127 else f"'\\{code % 256:o}'"
