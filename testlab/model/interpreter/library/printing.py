"""`printf` and its kin."""

import re
from functools import partial

from testlab.c import types
from testlab.c.types import INT, Integer, Real, Type
from testlab.model import terms
from testlab.model.interpreter.library import common
from testlab.model.interpreter.library.common import STRING, WIDTHS
from testlab.model.interpreter.memory import Address, OutsideError
from testlab.model.interpreter.operators import Typed, convert
from testlab.model.interpreter.run import ModelRun
from testlab.model.interpreter.streams import BYTE
from testlab.model.terms import Number

_PIECE = re.compile(r"(%[-+ #0]*\d*(?:\.\d*)?)(hh|h|ll|l|z|)([diuxXocsfFeEgG])|%%|[^%]+|%")
_NO_LIMIT = -1


def printf(run: ModelRun, format: str, arguments: list[Typed]) -> None:
    machine, waiting = run.machine, list(arguments)
    for piece in _PIECE.finditer(format):
        flags, size, letter = piece.groups()
        if not letter and piece[0] != "%":
            run.streams.print("%" if piece[0] == "%%" else piece[0])
            continue
        if not (letter and waiting) or (size and letter in "cs"):
            raise OutsideError(f"the format {format!r}")
        value, given = waiting.pop(0)
        type = _printed_type(size, letter)
        if not types.travel_alike(given, type):
            machine.undefined(True, f"printing {given} with {piece[0]}")
        value = convert(machine, value, given, type)
        if isinstance(type, Integer | Real):
            run.streams.print(flags + letter, value, type)
        elif flags == "%":
            print_string(run, value)
        else:  # two more pieces mark the start and the end of the text that is padded
            most = int(flags.partition(".")[2] or 0) if "." in flags else _NO_LIMIT
            run.streams.print("%s", 0, INT)
            print_string(run, value, most)
            run.streams.print(f"{flags}s", 0, INT)


def _printed_type(size: str, letter: str) -> Type:
    if letter == "s":
        return STRING
    if letter in "dic":
        return types.basic_type([WIDTHS[size]])
    if letter in "uxXo":
        return types.basic_type([WIDTHS[size], "unsigned"])
    return types.DOUBLE


def print_string(run: ModelRun, pointer: Address, most: int = _NO_LIMIT) -> None:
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
