"""The standard streams. The input is a test's own text, or any text at all."""

import re
from typing import Any, NamedTuple

from testlab.c import arithmetic, literals, types
from testlab.c.source import decode
from testlab.c.types import INT, LONG, Integer, Real
from testlab.model import terms
from testlab.model.interpreter import memory, text
from testlab.model.interpreter.machine import Machine
from testlab.model.interpreter.memory import TEXT, MemoryBlock, MemoryState, OutsideError
from testlab.model.terms import Arithmetic, Number, Term, Truth, ValueOf, all_of, choose, negation

FILES = {name: MemoryBlock(name, problem="a FILE") for name in ("stdin", "stdout", "stderr")}
# What the streams have done is kept in memory, so that it branches and joins like all the rest.
# The names have a space, so that no parameter has one of them.
# The cells: standard output, standard error, and what the first held when it was last flushed.
OUTPUT = MemoryBlock("standard output", (TEXT, TEXT, TEXT), (text.EMPTY, text.EMPTY, text.EMPTY))
# The cells: a position, and the directives by which the run got there.
INPUT = MemoryBlock("standard input", (INT, TEXT), (0, text.EMPTY))
BYTE = Integer("unsigned char", 8, signed=False)
COUNT = Integer("count", 24, signed=False)  # of readings
CHARACTER, VISIBLE, SPACE = "%c", " %c", " "
_INTEGER = re.compile(rb"\s*([-+]?\d*)")
_REAL = re.compile(rb"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![eExX])|(?![-+.\dinIN]))")


class Reading(NamedTuple):
    """What one directive of `scanf` finds."""

    has_ended: Truth
    matches: Truth
    value: Number
    position: Number  # afterwards


class KnownInput:
    def __init__(self, data: bytes) -> None:
        self.data = data

    def read(self, _: Truth, position: Any, directive: str, type: Arithmetic | None) -> Reading:
        """A directive is one of the three above, a literal character, or a number's conversion."""
        if directive in (VISIBLE, SPACE) or (type and type is not BYTE):
            position = len(self.data) - len(self.data[position:].lstrip())
        if position >= len(self.data) or directive == SPACE:
            return Reading(position >= len(self.data), True, 0, position)
        if type is None or type is BYTE:
            matches = bool(type) or chr(self.data[position]) == directive
            return Reading(False, matches, self.data[position], position + int(matches))
        found = (_REAL if isinstance(type, Real) else _INTEGER).match(self.data, position)
        if not found:
            raise OutsideError("this way to write a real")
        if not found[1].strip(b"+-"):
            return Reading(False, False, 0, found.end())
        digits = found[1].decode().lower()
        value = literals.real(digits, type) if isinstance(type, Real) else int(digits)
        if isinstance(type, Integer) and not LONG.min <= value <= max(type.max, LONG.max):
            raise OutsideError("a number that is too large for scanf")
        return Reading(False, True, arithmetic.convert(value, type), found.end())


class AnyInput:
    """Each directive that a run carries out takes one place, and may find anything there.

    That allows more than real text can do, which is safe for a proof. A test is made from the
    readings of one run, and is then confirmed.
    """

    def __init__(self, *, is_abstract: bool) -> None:
        self.is_abstract = is_abstract
        self.length = terms.convert(terms.variable("length of stdin", COUNT), COUNT, INT)
        self.readings: list[tuple[Truth, Number, str, Reading]] = []

    def read(self, guard: Truth, position: Any, directive: str, type: Arithmetic | None) -> Reading:
        has_ended = terms.compare(">=", INT, position, self.length)
        value = self._at(position, f"stdin {directive}", type) if type else 0
        matches: Truth = True
        if directive == VISIBLE:
            is_space = terms.any_of(
                terms.within(value, BYTE, 9, 13), terms.compare("==", BYTE, value, 32)
            )
            value = choose(is_space, ord("x"), value, BYTE)
        elif directive not in (CHARACTER, SPACE):
            failure = self._at(position, f"fails {directive}", types.BOOL)
            matches = terms.compare("==", types.BOOL, failure, 0)
        following = terms.compute("+", INT, position, 1)
        after = choose(self.has_met_end(position), position, following, INT)
        reading = Reading(has_ended, matches, value, after)
        self.readings.append((all_of(guard, negation(has_ended)), position, directive, reading))
        return reading

    def has_met_end(self, position: Number) -> Truth:
        """Finding the end takes a place too, since `%d` may find it where `%c` finds a space."""
        return terms.compare(">", INT, position, self.length)

    def _at(self, position: Number, name: str, type: Arithmetic) -> Number:
        if self.is_abstract:
            return terms.function(f"{name}[]", type, INT, position)
        low, high = terms.bounds(position)
        value: Term = terms.variable(f"{name}[{high}]", type)
        for place in range(low, high):
            is_here = terms.compare("==", INT, position, place)
            value = choose(is_here, terms.variable(f"{name}[{place}]", type), value, type)
        return value


class Streams:
    """Reads and prints for one run."""

    def __init__(self, machine: Machine, stdin: KnownInput | AnyInput) -> None:
        self._machine, self._stdin = machine, stdin
        self.directives: set[str] = set()  # all that the run has used
        self.is_to_stderr = False

    def print(self, piece: str, value: Number = 0, type: Arithmetic | None = None) -> None:
        """Add a piece, as in `text.then`."""
        output, errors, flushed = self._machine.state[OUTPUT]
        if self.is_to_stderr:
            errors = text.then(errors, piece, value, type)
        else:
            output = text.then(output, piece, value, type)
        self._machine.put(OUTPUT, (output, errors, flushed))

    def flush(self) -> None:
        output, errors, _ = self._machine.get(OUTPUT)
        self._machine.put(OUTPUT, (output, errors, text.then(output, "flush")))

    def read(self, directive: str, type: Arithmetic | None) -> Reading:
        machine = self._machine
        position, history = machine.get(INPUT)
        reading = self._stdin.read(machine.state.guard, position, directive, type)
        is_choice = isinstance(position, Term) and not machine.is_abstract
        machine.spend(position.high // 2 if is_choice else 0)
        self.directives.add(directive)
        if isinstance(self._stdin, AnyInput):
            is_idle = self._stdin.has_met_end(position)
            history = memory.either(is_idle, history, text.then(history, directive), TEXT)
        machine.put(INPUT, (reading.position, history))
        return reading

    def unread(self, character: Number) -> None:
        """Go back by the character that was just read, unless it was EOF."""
        position, history = self._machine.get(INPUT)
        back = terms.from_truth(terms.compare(">=", INT, character, 0))
        self._machine.put(INPUT, (terms.compute("-", INT, position, back), history))


def standard_output(state: MemoryState) -> bytes | None:
    """What has been printed, if that is the same for all inputs."""
    return text.printed(state[OUTPUT][0])


def standard_error(state: MemoryState) -> bytes | None:
    return text.printed(state[OUTPUT][1])


def reading_history(state: MemoryState) -> Any:
    return state[INPUT][1]


def written(inputs: list[AnyInput], value_of: ValueOf) -> str:
    """Text on which these runs read what a solution says that they do."""
    found: dict[tuple[int, str], Reading] = {}
    for stdin in inputs:
        taken = {place for place, _ in found}  # an earlier run has the first say
        for guard, position, directive, reading in stdin.readings:
            if value_of(guard) and value_of(position) not in taken:
                found[value_of(position), directive] = reading
    data, after_number = b"", False
    for (_, directive), reading in sorted(found.items(), key=lambda item: item[0][0]):
        is_character = directive in (CHARACTER, VISIBLE)
        is_number = directive.startswith("%") and not is_character
        if after_number and (is_number or directive in (VISIBLE, SPACE)):
            data += b" "
        if not value_of(reading.matches):
            data += b"?"
        elif is_character:
            data += bytes([value_of(reading.value)])
        elif is_number:
            data += str(value_of(reading.value)).encode()
        elif directive != SPACE:
            data += directive.encode("latin-1")
        after_number = is_number
    directives = {directive for stdin in inputs for _, _, directive, _ in stdin.readings}
    if after_number and CHARACTER not in directives:
        data += b"\n"
    return decode(data)
