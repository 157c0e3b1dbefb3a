"""`printf` and its kin."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from testlab.c import types
from testlab.c.types import BYTE, INT, Type
from testlab.model import terms
from testlab.model.interpreter.library import common
from testlab.model.interpreter.library.common import STRING, WIDTHS
from testlab.model.interpreter.machine import Machine
from testlab.model.interpreter.memory import Address, OutsideError
from testlab.model.interpreter.operators import Typed, convert
from testlab.model.interpreter.run import ModelRun
from testlab.model.terms import Number

_PIECE = re.compile(
    r"(%[-+ #0]*(?:\*|\d*)(?:\.(?:\*|\d*))?)(hh|h|ll|l|z|)([diuxXocsfFeEgG])|%%|[^%]+|%"
)
_NO_LIMIT = -1


class PrintedValue(NamedTuple):
    flags: str  # from the `%` to the precision
    letter: str
    value: Any
    type: Any
    stars: list[Number]  # the value of each `*` in the flags. One that is known is written out.

    @property
    def precision(self) -> Number:
        if self.flags.endswith(".*"):
            return self.stars[-1]
        return int(self.flags.partition(".")[2] or 0) if "." in self.flags else _NO_LIMIT


def pieces(machine: Machine, format: str, arguments: list[Typed]) -> Iterator[str | PrintedValue]:
    """The plain text of a format, and its conversions with their values."""
    waiting = list(arguments)

    def take(type: Type, conversion: str) -> Any:
        value, given = waiting.pop(0)
        if not types.travel_alike(given, type):
            machine.undefined(True, f"printing {given} with {conversion}")
        return convert(machine, value, given, type)

    for piece in _PIECE.finditer(format):
        flags, size, letter = piece.groups()
        if not letter and piece[0] != "%":
            yield "%" if piece[0] == "%%" else piece[0]
            continue
        if not letter or len(waiting) <= flags.count("*") or (size and letter in "cs"):
            raise OutsideError(f"the format {format!r}")
        stars = [take(INT, piece[0]) for _ in range(flags.count("*"))]
        if all(isinstance(star, int) for star in stars):
            flags, stars = _without_stars(flags, stars), []
        type = _printed_type(size, letter)
        yield PrintedValue(flags, letter, take(type, piece[0]), type, stars)


def _without_stars(flags: str, stars: list[int]) -> str:
    """A negative width is the flag `-`, and a negative precision is none."""
    for star in stars:
        flags = flags.replace("*", str(star or ""), 1)
    return flags.partition(".-")[0]


def printf(run: ModelRun, format: str, arguments: list[Typed]) -> None:
    for piece in pieces(run.machine, format, arguments):
        if isinstance(piece, str):
            run.streams.print(piece)
            continue
        for star in piece.stars:
            run.streams.print("%*", star, INT)
        if piece.letter != "s":
            run.streams.print(piece.flags + piece.letter, piece.value, piece.type)
        elif piece.flags == "%":
            print_string(run, piece.value)
        else:  # two more pieces mark the start and the end of the text that is padded
            run.streams.print("%s", 0, INT)
            print_string(run, piece.value, piece.precision)
            run.streams.print(f"{piece.flags}s", 0, INT)


def _printed_type(size: str, letter: str) -> Type:
    if letter == "s":
        return STRING
    if letter in "dic":
        return types.basic_type([WIDTHS[size]])
    if letter in "uxXo":
        return types.basic_type([WIDTHS[size], "unsigned"])
    return types.DOUBLE


def print_string(run: ModelRun, pointer: Address, most: Number = _NO_LIMIT) -> None:
    target, *others = pointer
    if others:
        first = partial(print_string, run, (target._replace(guard=True),), most)
        rest = partial(print_string, run, tuple(others), most)
        run.machine.branch(target.guard, first, rest, types.VOID)
    elif (string := common.known_string(run.machine, target)) is not None:
        run.streams.print(string)
    elif common.is_any_word(target):  # nothing writes to one, so its name will do
        run.streams.print(f"%{target.block.name}", 0, INT)
    else:
        common.call_model(run, "model_print", (pointer, STRING), (most, INT))


def putchar(run: ModelRun, byte: Number, *, may_fail: bool) -> Number:
    run.streams.print("%c", byte, BYTE)
    result = terms.convert(byte, BYTE, INT)
    if may_fail and run.machine.is_for_every_caller:  # the disk may be full
        result = terms.choose(terms.is_nonzero(common.any_result(run), INT), result, -1, INT)
    return result


def flush(run: ModelRun) -> None:
    """It counts even if nothing was printed here, since a caller may have printed."""
    if run.machine.is_for_every_caller and run.code.may_lose_output:
        run.streams.flush()
