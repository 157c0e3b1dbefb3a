"""`scanf` and its kin."""

import re
from typing import Any

from testlab.c import types
from testlab.c.types import INT, Pointer, Type
from testlab.model import terms
from testlab.model.interpreter import expressions, memory
from testlab.model.interpreter.library.common import WIDTHS, call_model
from testlab.model.interpreter.memory import OutsideError
from testlab.model.interpreter.operators import Typed
from testlab.model.interpreter.run import ModelRun
from testlab.model.interpreter.streams import BYTE, SPACE, VISIBLE, Reading
from testlab.model.terms import all_of, choose, negation

EOF = -1
_DIRECTIVE = re.compile(r"\s*%(\d*)(hh|h|ll|l|)([dufegs])|\s*%c|\s+|[^%]|%")
_DOUBLES = ("lf", "le", "lg")


def getchar(run: ModelRun, directive: str) -> Any:
    reading = run.streams.read(directive, BYTE)
    return choose(reading.has_ended, EOF, terms.convert(reading.value, BYTE, INT), INT)


def scanf(run: ModelRun, format: str, targets: list[Typed]) -> Any:
    return _scan(run, list(_DIRECTIVE.finditer(format)), targets, 0)


def _scan(run: ModelRun, directives: list[re.Match[str]], targets: list[Typed], count: int) -> Any:
    """Carry out the first directive, and the rest for the inputs on which that one succeeds."""
    if not directives:
        return count
    machine, (directive, *rest) = run.machine, directives
    has_target = "%" in directive[0]
    if not _is_covered(directive) or (has_target and not targets):
        raise OutsideError(f"the format {directive.string!r}")
    reading, type = _read(run, directive, targets)

    def go_on() -> Any:
        if type:
            pointer, pointer_type = targets[0]
            if not isinstance(types.decayed(pointer_type), Pointer):
                raise OutsideError("a number where scanf needs an address")
            machine.undefined(memory.is_null(pointer), "NULL given to scanf")
            expressions.write(machine, pointer, type, reading.value)
        if has_target:
            return _scan(run, rest, targets[1:], count + 1)
        return _scan(run, rest, targets, count)

    on_failure = choose(reading.has_ended, count or EOF, count, INT)
    is_read = all_of(negation(reading.has_ended), reading.matches)
    return machine.branch(is_read, go_on, lambda: on_failure, INT)


def _is_covered(directive: re.Match[str]) -> bool:
    width, size, letter = directive.groups()
    if directive[0] == "%" or (width and letter != "s"):
        return False
    return not size or letter in "du" or size + letter in _DOUBLES


def _read(
    run: ModelRun, directive: re.Match[str], targets: list[Typed]
) -> tuple[Reading, Type | None]:
    """What a directive finds, and the type in which that is to be stored, if it still is."""
    text, (width, size, letter) = directive[0], directive.groups()
    if letter == "s":
        has_read, _ = call_model(run, "model_read_word", targets[0], (int(width or INT.max), INT))
        return Reading(terms.compare("==", INT, has_read, 0), True, 0, 0), None
    if letter:
        type: Any = types.DOUBLE if size else types.FLOAT
        if letter in "du":
            type = types.basic_type([WIDTHS[size], "signed" if letter == "d" else "unsigned"])
        return run.streams.read(text.strip(), type), type
    if text.endswith("%c"):
        return run.streams.read(VISIBLE if text[0].isspace() else text, BYTE), BYTE
    if text.isspace():
        return run.streams.read(SPACE, None)._replace(has_ended=False), None
    return run.streams.read(text, None), None
