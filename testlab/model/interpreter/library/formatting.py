"""`sprintf` and `snprintf`, which need each character where `printf` only notes the pieces."""

import re
from dataclasses import dataclass, field

from testlab.c import types
from testlab.c.types import CHAR, INT, LONG, UNSIGNED_LONG, Integer
from testlab.model import terms
from testlab.model.interpreter import access, expressions, memory, text
from testlab.model.interpreter.library import common, printing
from testlab.model.interpreter.library.common import STRING
from testlab.model.interpreter.library.printing import PrintedValue
from testlab.model.interpreter.memory import Address, OutsideError
from testlab.model.interpreter.operators import Typed
from testlab.model.interpreter.run import ModelRun
from testlab.model.terms import Number, Term, Truth, all_of, choose, compare, compute, negation

_FLAGS = re.compile(r"%([-+ #0]*)(\d*)(\.\d*)?")
_MAX_WIDTH = 200


@dataclass
class _Printout:
    run: ModelRun
    start: Address
    size: Number  # an `unsigned long`
    length: Number = 0  # of the text so far, with what did not fit
    strings: list[tuple[Address, Number]] = field(default_factory=list)  # copied, with lengths

    def put(self, index: Number, character: Number, condition: Truth = True) -> None:
        """Write a character if it leaves room for the NUL."""
        following = terms.convert(compute("+", LONG, index, 1), LONG, UNSIGNED_LONG)
        fits = all_of(condition, compare("<", UNSIGNED_LONG, following, self.size))
        self.write(index, character, fits)

    def write(self, index: Number, character: Number, condition: Truth) -> None:
        machine, place = self.run.machine, memory.moved(self.start, index)

        def write() -> None:
            for target in place:
                access.check_fields(machine, target)
            expressions.write(machine, place, CHAR, character)

        machine.branch(condition, write, lambda: None, types.VOID)

    def add(self, character: Number, condition: Truth = True) -> None:
        self.put(self.length, character, condition)
        self.length = compute("+", LONG, self.length, terms.from_truth(condition, LONG))

    def pad(self, character: str, width: int, used: Number) -> None:
        for place in range(width):
            self.add(ord(character), compare("<=", LONG, used, place))


def snprintf(run: ModelRun, to: Address, size: Number, format: str, values: list[Typed]) -> Number:
    machine, buffer = run.machine, _Printout(run, to, size)
    for piece in printing.pieces(machine, format, values):
        if isinstance(piece, str):
            _add_text(buffer, piece.encode("latin-1"))
        elif piece.letter == "s":
            _add_string(buffer, piece)
        elif piece.stars:
            raise OutsideError("a width that varies in sprintf")
        elif not isinstance(piece.value, Term):
            link = text.then(text.EMPTY, piece.flags + piece.letter, piece.value, piece.type)
            _add_text(buffer, text.printed(link) or b"")
        else:
            _add_number(buffer, piece)
    fits = compare("<", UNSIGNED_LONG, terms.convert(buffer.length, LONG, UNSIGNED_LONG), size)
    last = compute("-", LONG, terms.convert(size, UNSIGNED_LONG, LONG), 1)
    end = choose(fits, buffer.length, last, LONG)
    buffer.write(end, 0, compare("!=", UNSIGNED_LONG, size, 0))
    _refuse_overlap(buffer, compute("+", LONG, end, 1))
    return terms.convert(buffer.length, LONG, INT)


def _add_text(buffer: _Printout, data: bytes) -> None:
    for byte in data:
        buffer.add(CHAR.wrap(byte))


def _add_string(buffer: _Printout, piece: PrintedValue) -> None:
    run, string = buffer.run, piece.value
    if "*" in piece.flags.partition(".")[0]:
        raise OutsideError("a width that varies in sprintf")
    flags, width, _ = _parts(piece.flags.removesuffix("*"))
    most = piece.precision, INT
    count, _ = common.call_model(run, "strnlen", (string, STRING), most)
    count = terms.convert(count, UNSIGNED_LONG, LONG)
    buffer.pad(" ", 0 if "-" in flags else width, count)
    start = buffer.length

    def copy(index: Number) -> Number:
        character = expressions.read(run, memory.moved(string, index), CHAR)
        buffer.put(compute("+", LONG, start, index), character)
        return 0

    common.repeat(run, count, copy)
    buffer.length = compute("+", LONG, start, count)
    buffer.strings.append((string, compute("+", LONG, count, 1)))
    buffer.pad(" ", width if "-" in flags else 0, count)


def _add_number(buffer: _Printout, piece: PrintedValue) -> None:
    (flags, width, precision), type = _parts(piece.flags), piece.type
    if not isinstance(type, Integer) or precision or "#" in flags:
        raise OutsideError(f"{piece.flags}{piece.letter} of a value that varies, in sprintf")
    sign: list[tuple[Number, Truth]] = []
    digits: list[tuple[Number, Truth]]
    if piece.letter == "c":
        digits, flags = [(terms.convert(piece.value, type, CHAR), True)], flags.replace("0", "")
    else:
        is_negative = compare("<", type, piece.value, 0)
        plus = "+" if "+" in flags else " " if " " in flags else ""
        if type.signed:
            sign = [
                (choose(is_negative, ord("-"), ord(plus or "-"), CHAR), bool(plus) or is_negative)
            ]
        size = choose(is_negative, terms.negate(piece.value, type), piece.value, type)
        digits = _digits(size, type, piece.letter)
    used: Number = 0
    for _, is_there in sign + digits:
        used = compute("+", LONG, used, terms.from_truth(is_there, LONG))
    side = "right" if "-" in flags else "zeros" if "0" in flags else "left"
    buffer.pad(" ", width if side == "left" else 0, used)
    for character in sign:
        buffer.add(*character)
    buffer.pad("0", width if side == "zeros" else 0, used)
    for character in digits:
        buffer.add(*character)
    buffer.pad(" ", width if side == "right" else 0, used)


def _digits(size: Number, type: Integer, letter: str) -> list[tuple[Number, Truth]]:
    """Each digit that the number may have, from the left, and whether it has that one."""
    unsigned = Integer(f"{type.bits} bits", type.bits, signed=False)
    size = terms.convert(size, type, unsigned)
    base, ten = {"o": 8, "x": 16, "X": 16}.get(letter, 10), "A" if letter == "X" else "a"
    digits, power = [], 1
    while power == 1 or power <= terms.bounds(size)[1]:
        digit = compute("%", unsigned, compute("/", unsigned, size, power), base)
        zero = choose(base > 10 and compare(">", unsigned, digit, 9), ord(ten) - 10, ord("0"), CHAR)
        character = compute("+", CHAR, terms.convert(digit, unsigned, CHAR), zero)
        digits.append((character, power == 1 or negation(compare("<", unsigned, size, power))))
        power *= base
    return digits[::-1]


def _parts(flags: str) -> tuple[str, int, str]:
    found = _FLAGS.fullmatch(flags)
    if not found or int(found[2] or 0) > _MAX_WIDTH:
        raise OutsideError(f"the format {flags!r} in sprintf")
    return found[1], int(found[2] or 0), found[3] or ""


def _refuse_overlap(buffer: _Printout, written: Number) -> None:
    for string, length in buffer.strings:
        for a, b in ((a, b) for a in buffer.start for b in string if a.block is b.block):
            meets = all_of(a.guard, b.guard, memory.meet(a.offset, written, b.offset, length))
            buffer.run.machine.undefined(meets, "sprintf of a string onto itself")
