"""`scanf` and its kin."""

import re
from dataclasses import dataclass
from typing import Any

from testlab.c import types
from testlab.c.types import BYTE, CHAR, INT, LONG, UNSIGNED_LONG, Integer, Pointer
from testlab.model import terms
from testlab.model.interpreter import expressions, memory, sources
from testlab.model.interpreter.library import common
from testlab.model.interpreter.library.common import STRING, WIDTHS, call_model
from testlab.model.interpreter.memory import Address, MemoryBlock, OutsideError
from testlab.model.interpreter.operators import Typed, convert
from testlab.model.interpreter.run import ModelRun
from testlab.model.interpreter.sources import CHARACTER, SPACE, VISIBLE, KnownInput, Reading
from testlab.model.interpreter.streams import InputStream, reader_block
from testlab.model.terms import Arithmetic, Number, all_of, choose, compare, compute, negation

EOF = -1
_DIRECTIVE = re.compile(
    r"(?P<space>\s*)%(?P<skip>\*?)(?P<width>0*[1-9]\d{0,8}|)(?P<size>hh|h|ll|l|z|)"
    r"(?P<letter>[diuoxXfegscn%]|\[(?:\^.|[^^])[^]]*\])|\s+|.",
    re.ASCII | re.DOTALL,
)
Directive = re.Match[str]
# The cells: how far `sscanf` has come in its string, and the length of the number there.
_PLACE = MemoryBlock("place of sscanf", (LONG, LONG), (0, 0), "local", element=LONG)


def getchar(run: ModelRun, directive: str = CHARACTER) -> Any:
    reading = run.streams.reader.read(directive, BYTE)
    return choose(reading.has_ended, EOF, terms.convert(reading.value, BYTE, INT), INT)


def scanf(run: ModelRun, format: str, targets: list[Typed]) -> Any:
    directives = list(_DIRECTIVE.finditer(format))
    needed = sum(map(_has_target, directives))
    if not all(map(_is_covered, directives)) or needed > len(targets):
        raise OutsideError(f"the format {format!r}")
    return _scan(run, directives, targets, 0, run.streams.reader.position)


def sscanf(run: ModelRun, string: Address, format: str, targets: list[Typed]) -> Any:
    machine, streams = run.machine, run.streams
    call_model(run, "strlen", (string, STRING))
    may_be_known = len(string) == 1 and not machine.is_abstract  # or a loop forgets the position
    known = common.known_string(machine, string[0]) if may_be_known else None
    if known is None:
        streams.reader, block = _StringReader(run, string), _PLACE
    else:
        block = reader_block("place in a known string")
        streams.reader = InputStream(machine, block, KnownInput(known.encode("latin-1")))
    run.objects.add(block)
    machine.put(block, block.initial)
    try:
        return scanf(run, format, targets)
    finally:
        streams.reader = streams.stdin
        machine.state.changed.pop(block, None)
        del run.objects.live[block.name]


def _has_target(directive: Directive) -> bool:
    return directive["letter"] not in (None, "%") and not directive["skip"]


def _is_covered(directive: Directive) -> bool:
    letter, size = directive["letter"], directive["size"]
    if not letter or letter == "%":
        return directive[0] != "%" and not (directive["width"] or size or directive["skip"])
    return not size or letter in "diuoxXn" or (size == "l" and letter in "feg")


def _scan(
    run: ModelRun, directives: list[Directive], targets: list[Typed], count: int, start: Number
) -> Any:
    """Carry out the first directive, and the rest for the inputs on which that one succeeds."""
    if not directives:
        return count
    directive, *rest = directives
    reading = _read(run, directive)

    def go_on() -> Any:
        if not _has_target(directive):
            _finish(run, directive, reading, None, start)
            return _scan(run, rest, targets, count, start)
        if not isinstance(types.decayed(targets[0][1]), Pointer):
            raise OutsideError("a number where scanf needs an address")
        _finish(run, directive, reading, targets[0], start)
        return _scan(run, rest, targets[1:], count + (directive["letter"] != "n"), start)

    on_failure = choose(reading.has_ended, count or EOF, count, INT)
    is_read = all_of(negation(reading.has_ended), reading.matches)
    return run.machine.branch(is_read, go_on, lambda: on_failure, INT)


def _read(run: ModelRun, directive: Directive) -> Reading:
    """What a directive finds. Of text, that is the first character."""
    reader, letter = run.streams.reader, directive["letter"]
    if not letter:
        if re.match(r"\s", directive[0], re.ASCII):
            return reader.read(SPACE, None)._replace(has_ended=False)
        return reader.read(directive[0], None)
    if letter in "sc":
        return reader.read(VISIBLE if letter == "s" or directive["space"] else CHARACTER, BYTE)
    if letter in "diuoxXfeg":
        return reader.read(f"%{directive['width']}{directive['size']}{letter}", _type(directive))
    if directive["space"] or letter == "%":
        reader.read(SPACE, None)
    if letter == "n":
        return Reading(False, True, 0, 0)
    return reader.read("%", None) if letter == "%" else reader.read(f"%{letter}", BYTE)


def _finish(
    run: ModelRun, directive: Directive, reading: Reading, target: Typed | None, start: Number
) -> None:
    """Read the rest of any text, and store what the directive has found."""
    machine, letter = run.machine, directive["letter"] or "%"
    width = int(directive["width"] or (1 if letter == "c" else INT.max))
    if letter == "c" and width == 1:
        if target:
            expressions.write(machine, convert(machine, *target, STRING), BYTE, reading.value)
    elif letter[0] in "sc[":

        def belongs(character: Number) -> Number:
            byte = terms.convert(character, LONG, BYTE)
            if letter == "s":
                return terms.from_truth(negation(sources.is_space(byte)))
            return terms.from_truth(sources.accepts(f"%{letter}", byte))

        if target:
            machine.crash(memory.is_null(target[0]))
        first, ends = (reading.value, BYTE), (int(letter != "c"), INT)
        common.with_step(
            run, belongs, "model_read_text", target or (0, INT), first, (width, INT), ends
        )
    elif target:
        type, value = _type(directive), reading.value
        if letter == "n":
            value = terms.convert(run.streams.reader.count_from(start), INT, type)
        expressions.write(machine, convert(machine, *target, Pointer(type)), type, value)


def _type(directive: Directive) -> Arithmetic:
    letter, size = directive["letter"], directive["size"]
    if letter in "feg":
        return types.DOUBLE if size else types.FLOAT
    type = types.basic_type([WIDTHS[size], "signed" if letter in "din" else "unsigned"])
    assert isinstance(type, Integer)
    return type


@dataclass
class _StringReader:
    """Reads a string that depends on the input, character by character."""

    run: ModelRun
    string: Address

    @property
    def position(self) -> Number:
        return self.run.machine.state[_PLACE][0]  # type: ignore[no-any-return]

    def read(self, directive: str, type: Arithmetic | None) -> Reading:
        if sources.skips_space(directive):
            self._move_on(call_model(self.run, "model_spaces", (self._here(), STRING))[0])
        byte = terms.convert(expressions.read(self.run, self._here(), CHAR), CHAR, BYTE)
        has_ended = compare("==", BYTE, byte, 0)
        if sources.is_number(directive):
            return self._number(directive, type)._replace(has_ended=has_ended)
        matches = directive == SPACE or sources.accepts(directive, byte)
        if directive != SPACE:
            self._move_on(terms.from_truth(all_of(negation(has_ended), matches), LONG))
        return Reading(has_ended, matches, byte, self.position)

    def unread(self, character: Number) -> None:
        self._move_on(choose(compare(">=", INT, character, 0), -1, 0, LONG))

    def count_from(self, start: Number) -> Number:
        return terms.convert(compute("-", LONG, self.position, start), LONG, INT)

    def _number(self, directive: str, type: Arithmetic | None) -> Reading:
        if not isinstance(type, Integer):
            raise OutsideError("reading a real from a string that varies")
        most, base = sources.width_of(directive) or INT.max, sources.BASES[directive[-1]]
        numbers = [(most, LONG), (base, INT), (int(type.signed), INT)]
        used = memory.moved(memory.address(_PLACE), 1), Pointer(LONG)
        value, _ = call_model(self.run, "model_number", (self._here(), STRING), *numbers, used)
        length = self.run.machine.state[_PLACE][1]
        self._move_on(length)
        value = terms.convert(value, UNSIGNED_LONG, type)
        return Reading(False, compare(">", LONG, length, 0), value, self.position)

    def _here(self) -> Address:
        return memory.moved(self.string, self.position)

    def _move_on(self, count: Number) -> None:
        self.run.machine.put(_PLACE, (compute("+", LONG, self.position, count), 0))
