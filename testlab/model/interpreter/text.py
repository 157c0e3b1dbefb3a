"""What a run has printed, as a chain of pieces whose values may depend on the inputs."""

import ctypes
import math
from typing import Any

from testlab.c import types
from testlab.model import terms
from testlab.model.terms import Arithmetic, Number, Term, Truth, all_of, choose

Text = Term  # of a kind that never reaches the solver
Pair = tuple[Text, Text]
EMPTY = terms.node("empty")
MAX_PAIRS = 50_000  # past which two chains count as perhaps different
_snprintf = ctypes.CDLL(None).snprintf
_snprintf.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p


def unknown(name: str) -> Text:
    return terms.node("unknown text", name)


def then(before: Text, piece: str, value: Number = 0, type: Arithmetic | None = None) -> Text:
    """A piece is plain text or, with a type, a conversion such as `%d` with its value."""
    return terms.node("then", before, piece, value, on=type) if piece else before


def either(condition: Truth, a: Text, b: Text) -> Text:
    return terms.node("either", condition, a, b)


def printed(chain: Text) -> bytes | None:
    """The bytes that a chain stands for, or None if any of its pieces is not known."""
    pieces, parts = [], [bytearray()]
    while chain is not EMPTY:
        if chain.operator != "then" or isinstance(chain.operands[2], Term):
            return None
        pieces.append(chain)
        chain = chain.operands[0]
    for link in reversed(pieces):
        piece, value, type = link.operands[1].encode("latin-1"), link.operands[2], link.on
        if type and piece == b"%s":  # a string with a width starts here
            parts.append(bytearray())
            continue
        if type and piece.endswith(b"s"):
            piece = _formatted(piece, bytes(parts.pop()))
        elif isinstance(type, types.Real):
            piece = _formatted(piece, ctypes.c_double(math.nan if math.isnan(value) else value))
        elif type and piece.endswith(b"c"):
            piece = _formatted(piece, value)
        elif type:
            piece = _formatted(piece[:-1] + b"l" + piece[-1:], ctypes.c_long(value))
        parts[-1] += piece
    return bytes(parts[0])


def _formatted(conversion: bytes, value: Any) -> bytes:
    """One conversion, by the C library's own `snprintf`."""
    size = max(_snprintf(None, 0, conversion, value), 0)
    buffer = ctypes.create_string_buffer(size + 1)
    _snprintf(buffer, size + 1, conversion, value)
    return buffer.raw[:size]


def are_equal(a: Text, b: Text) -> Truth:
    """Whether two chains have the same pieces. Others may print alike too, as 1 23 and 12 3 do."""
    known: dict[Pair, Truth] = {}
    waiting = [(a, b)]  # a chain may be too long for recursion
    while waiting and len(known) + len(waiting) < MAX_PAIRS:
        condition, pairs = _last_step(*waiting[-1])
        if missing := [pair for pair in pairs if pair not in known]:
            waiting += missing
        elif len(pairs) == 2:
            known[waiting.pop()] = choose(condition, known[pairs[0]], known[pairs[1]])
        else:
            known[waiting.pop()] = all_of(condition, *(known[pair] for pair in pairs))
    return known.get((a, b), False)


def _last_step(a: Text, b: Text) -> tuple[Truth, list[Pair]]:
    """A condition that chooses between two shorter pairs, or else one that has to hold."""
    if a is b:
        return True, []
    if a.operator == b.operator == "either" and a.operands[0] is b.operands[0]:
        return a.operands[0], list(zip(a.operands[1:], b.operands[1:], strict=True))
    if a.operator == "either":
        return a.operands[0], [(arm, b) for arm in a.operands[1:]]
    if b.operator == "either":
        return b.operands[0], [(a, arm) for arm in b.operands[1:]]
    if not (a.operator == b.operator == "then" and a.operands[1] == b.operands[1]):
        return False, []
    if (a.on and a.on.name) != (b.on and b.on.name):
        return False, []
    same = terms.identical(a.operands[2], b.operands[2], a.on or types.INT)
    return same, [] if same is False else [(a.operands[0], b.operands[0])]
