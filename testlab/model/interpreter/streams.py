"""The standard streams, and the files that a run opens.

What they have done is kept in memory, so that it branches and joins like all the rest. The names of
those blocks have a space, so that no parameter has one of them.
"""

from dataclasses import dataclass, field
from typing import Any, Protocol

from testlab.c.types import BYTE, INT, VOID
from testlab.model import terms
from testlab.model.interpreter import memory, sources, text
from testlab.model.interpreter.machine import Machine
from testlab.model.interpreter.memory import TEXT, MemoryBlock, MemoryState
from testlab.model.interpreter.sources import CHARACTER, AnyInput, KnownInput, Reading
from testlab.model.terms import Arithmetic, Number, Term, Truth, all_of, any_of, choose, compare
from testlab.suites.data_files import Files

FILES = {name: MemoryBlock(name, problem="a FILE") for name in ("stdin", "stdout", "stderr")}
# The cells: standard output, standard error, what the first held when it was last flushed, and all
# that has been done to files. Runs that have done the same to them have left the same in them.
STDOUT, STDERR, _FLUSHED, FILE_LOG = range(4)
OUTPUT = MemoryBlock("standard output", (TEXT,) * 4, (text.EMPTY,) * 4)
_NO_CHARACTER, _SPACE_PUT_BACK = -1, -2


def reader_block(name: str) -> MemoryBlock:
    """The cells: a position, the directives that led there, and the character just read, if any."""
    return MemoryBlock(name, (INT, TEXT, INT), (0, text.EMPTY, _NO_CHARACTER))


INPUT = reader_block("standard input")


class TextReader(Protocol):
    """A stream, or the string of `sscanf`."""

    @property
    def position(self) -> Number: ...

    def read(self, directive: str, type: Arithmetic | None) -> Reading: ...

    def unread(self, character: Number) -> None:
        """Go back by the character that was just read, unless it was EOF."""

    def count_from(self, start: Number) -> Number:
        """How many characters have been read since that position."""


@dataclass(eq=False)
class InputStream:
    machine: Machine
    block: MemoryBlock
    source: KnownInput | AnyInput
    is_watched: bool = False  # whether `ungetc` or `feof` may ask what was read last
    is_file: bool = False
    directives: set[str] = field(default_factory=set)  # all that the run has used

    @property
    def position(self) -> Number:
        return self.machine.get(self.block)[0]  # type: ignore[no-any-return]

    def read(self, directive: str, type: Arithmetic | None) -> Reading:
        machine, source = self.machine, self.source
        position, history, last = machine.get(self.block)
        reading = source.read(machine.state.guard, position, directive, type)
        is_choice = isinstance(position, Term) and not machine.is_abstract
        machine.spend(position.high // 2 if is_choice else 0)
        self.directives.add(directive)
        if self.is_file:
            _add(machine, FILE_LOG, directive)
        if isinstance(source, AnyInput):
            is_idle = source.has_met_end(position)
            history = memory.either(is_idle, history, text.then(history, directive), TEXT)
            if sources.skips_space(directive):
                # A space that was put back takes a place, but may be all that is left of the text.
                is_spent = all_of(
                    compare("==", INT, last, _SPACE_PUT_BACK),
                    compare(">=", INT, reading.position, source.length),
                    self.is_watched and source.fails(position, "after the last space"),
                )
                reading = reading._replace(has_ended=any_of(reading.has_ended, is_spent))
        last = _NO_CHARACTER
        if self.is_watched and directive == CHARACTER:
            last = choose(reading.has_ended, last, terms.convert(reading.value, BYTE, INT), INT)
        machine.put(self.block, (reading.position, history, last))
        return reading

    def unread(self, character: Number) -> None:
        position, history, last = self.machine.get(self.block)
        back = terms.from_truth(compare(">=", INT, character, 0))
        if self.is_watched:
            is_space = sources.is_space(terms.convert(character, INT, BYTE))
            last = choose(is_space, _SPACE_PUT_BACK, _NO_CHARACTER, INT)
        self.machine.put(self.block, (terms.compute("-", INT, position, back), history, last))
        if self.is_file:
            _add(self.machine, FILE_LOG, "unread", back, INT)

    def count_from(self, start: Number) -> Number:
        return self.source.count(start, self.position)

    def put_back(self, character: Number) -> None:
        """`ungetc`."""
        machine = self.machine
        position, history, last = machine.get(self.block)
        is_last = all_of(compare(">=", INT, last, 0), compare("==", INT, character, last))
        is_other = terms.negation(any_of(is_last, compare("==", INT, character, -1)))
        machine.cut(is_other, "the model does not cover ungetc of a character that was not read")
        machine.put(self.block, (position, text.then(history, "ungetc"), last))
        self.directives.add("ungetc")
        machine.branch(is_last, lambda: self.unread(character), lambda: None, VOID)

    def is_at_end(self) -> Truth:
        """`feof`. A number that is read may have met the end too."""
        position, _, last = self.machine.get(self.block)
        if isinstance(self.source, KnownInput):
            return position > self.source.length  # type: ignore[no-any-return]
        may_be = compare("==", INT, last, _NO_CHARACTER)
        has_met = all_of(may_be, self.source.fails(position, "before the end"))
        return any_of(self.source.has_met_end(position), has_met)


@dataclass(eq=False)
class OpenFile:
    name: str | None  # if it is the same for all inputs
    is_opened: Truth
    reader: InputStream | None  # None if it is for writing


class Streams:
    """Reads and prints for one run."""

    def __init__(
        self,
        machine: Machine,
        stdin: KnownInput | AnyInput,
        *,
        is_watched: bool = False,
    ) -> None:
        self._machine = machine
        self.given: Files | None = None  # a test's own files. Without them, there may be any.
        self.stdin = InputStream(machine, INPUT, stdin, is_watched)
        self.files: dict[MemoryBlock, OpenFile] = {}  # by what their `FILE *` points to
        # What the function of the library that is under way reads from, and prints to.
        self.reader: TextReader = self.stdin
        self.sink = STDOUT

    def print(self, piece: str, value: Number = 0, type: Arithmetic | None = None) -> None:
        """Add a piece, as in `text.then`."""
        _add(self._machine, self.sink, piece, value, type)

    def log(self, event: str) -> None:
        """Note something that is done to a file."""
        _add(self._machine, FILE_LOG, event, 0, INT)

    def flush(self) -> None:
        cells = list(self._machine.get(OUTPUT))
        cells[_FLUSHED] = text.then(cells[STDOUT], "flush")
        self._machine.put(OUTPUT, cells)


def _add(
    machine: Machine, cell: int, piece: str, value: Number = 0, type: Arithmetic | None = None
) -> None:
    cells = list(machine.state[OUTPUT])
    cells[cell] = text.then(cells[cell], piece, value, type)
    machine.put(OUTPUT, cells)


def standard_output(state: MemoryState) -> bytes | None:
    """What has been printed, if that is the same for all inputs."""
    return text.printed(state[OUTPUT][STDOUT])


def standard_error(state: MemoryState) -> bytes | None:
    return text.printed(state[OUTPUT][STDERR])


def reading_history(state: MemoryState) -> Any:
    return state[INPUT][1]
