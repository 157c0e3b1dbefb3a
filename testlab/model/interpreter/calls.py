"""Calls: of the program's own functions, and of those in the C library that the model covers."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from testlab.c import library as known
from testlab.c import rules, tree, types
from testlab.c.helpers import Helper
from testlab.c.types import INT, Integer, Pointer, Real, Type
from testlab.model import terms
from testlab.model.interpreter import code, memory, streams, text
from testlab.model.interpreter.code import ModelCode, Routine
from testlab.model.interpreter.machine import StoppedError
from testlab.model.interpreter.memory import TEXT, Address, Block, MemoryState, OutsideError
from testlab.model.interpreter.pure import STRING, Arguments, Library
from testlab.model.interpreter.streams import BYTE, AnyInput, KnownInput, Reading
from testlab.model.terms import Number, Term, all_of, choose, negation

INPUT = "standard input"  # with a space, so that no parameter has this name
STREAMS = {name: Block(name, problem="a FILE") for name in ("stdin", "stdout", "stderr")}
# Ways to stop, as statuses that `exit` cannot give.
ABORTED, TRAPPED, ENDLESS = 256, 257, 258
_PRINTED = re.compile(r"(%[-+ #0]*\d*(?:\.\d*)?)(hh|h|ll|l|z|)([diuxXocsfFeEgG])|%%|[^%]+|%")
_SCANNED = re.compile(r"\s*%(\d*)(hh|h|ll|l|)([dufegs])|\s*%c|\s+|[^%]|%")
_DOUBLES = ("lf", "le", "lg")
_WIDTHS = {"hh": "char", "h": "short", "": "int", "l": "long", "ll": "long", "z": "long"}


class Caller(Library):
    def __init__(
        self, code: ModelCode, stdin: KnownInput | AnyInput, budget: int, bound: int
    ) -> None:
        super().__init__(budget, bound)
        self.code, self.stdin = code, stdin
        # Standard output, standard error, and what the first held when it was last flushed.
        self.output = Block("standard output", (TEXT,) * 3, (text.EMPTY,) * 3)
        self._is_to_stderr = False
        self.input = Block(INPUT, (INT, TEXT), (0, text.EMPTY))  # a position, and how it got there
        self.live |= {block.name: block for block in (self.output, self.input)}
        self.directives: set[str] = set()
        self.numerals: list[tuple[terms.Truth, str, Term]] = []  # words that are read as numbers
        self._functions: dict[Block, tree.Symbol] = {}

    def exit(self, status: Number) -> None:
        raise NotImplementedError

    def stop(self, state: MemoryState, status: Number) -> None:
        """These runs end here, without returning."""
        raise NotImplementedError

    def flush(self) -> None:
        """It counts even if nothing was printed here, since a caller may have printed."""
        if self.is_for_every_caller and self.code.may_lose_output:
            printed, errors, _ = self.get(self.output)
            self.put(self.output, (printed, errors, text.then(printed, "flush")))

    def never_ends(self, state: MemoryState) -> None:
        if self.is_for_every_caller:
            self.stop(state, ENDLESS)
        else:
            self.crashes.append(state.guard)

    def may_exit(self, node: tree.Node) -> bool:
        return self.code.may_exit(node)

    def function_address(self, symbol: tree.Symbol) -> Block:
        for block, known_symbol in self._functions.items():
            if code.key(known_symbol) == code.key(symbol):
                return block
        self._functions[block := Block(f"{symbol.name}()")] = symbol
        return block

    def call(self, node: tree.Call) -> Any:
        pointer, *values = self.values([node.callee, *node.arguments])
        return self._through(
            pointer, node, [*zip(values, (a.type for a in node.arguments), strict=True)]
        )

    def _through(self, pointer: Address, node: tree.Call, arguments: Arguments) -> Any:
        (guard, block, _), *others = pointer
        if others:
            first = partial(self._through, memory.address(block), node, arguments)
            rest = partial(self._through, tuple(others), node, arguments)
            return self.branch(guard, first, rest, node.type)
        if block not in self._functions:
            raise OutsideError("a call through this pointer")
        symbol = self._functions[block]
        is_own = bool(self.frames[-1].name) if self.frames else True
        if isinstance(symbol, Helper):
            return self._helper(symbol.role, arguments, node.type)
        if is_own and (routine := self.code.routine(symbol)):
            return self._defined(routine, node, arguments)
        if is_own:
            self.fields = list(_fields(node, arguments))
        try:
            value, type = self._library(symbol.name, arguments)
        finally:
            if is_own:
                self.fields = []
        if isinstance(type, Real) and isinstance(node.type, Integer):
            self.undefined(True, f"calling {symbol.name} without its header")
        is_unused = type == types.VOID or isinstance(node.type, types.Unknown)
        return None if is_unused else self.convert(value, type, node.type)

    def _defined(self, routine: Routine, node: tree.Call, arguments: Arguments) -> Any:
        function, prototype = routine.definition, rules.signature(node.callee).parameters
        wanted = [each.type for each in function.parameters]
        if function.name in known.NEVER_RETURN:  # the graph takes it for the library's
            raise OutsideError(f"a function of your own called `{function.name}`")
        if len(arguments) != len(wanted):
            raise OutsideError(f"a call of {function.name} with another number of arguments")
        given = [type for _, type in arguments] if prototype is None else prototype
        pairs = [*zip(given, wanted, strict=True), (node.type, function.result)]
        if any(_passed_as(a) != _passed_as(b) for a, b in pairs):
            self.undefined(True, f"calling {function.name} as if it had other types")
        values = [self.convert(*each, type) for each, type in zip(arguments, wanted, strict=True)]
        result = self.enter(routine, values)
        return None if result is None else self.convert(result, function.result, node.type)

    def _helper(self, role: str, arguments: Arguments, type: Type) -> Any:
        if role == "trap":
            self.crash()
        value = self.convert(*arguments[0], type)
        if role == "trap_on_zero":
            self.crash(negation(self.truth(value, type)))
            return value
        is_negative = self.truth(*self.operate("<", value, type, 0, INT))
        return memory.either(is_negative, self.negate(value, type), value, type)

    def _library(self, name: str, arguments: Arguments) -> tuple[Any, Type]:
        if name in code.ABORTS or (name == "__builtin_trap" and self.is_for_every_caller):
            self.aborts.append(self.state.guard)
            self.stop(self.state, ABORTED if name in code.ABORTS else TRAPPED)
            raise StoppedError
        if name in ("__builtin_trap", "model_undefined"):
            self.crash()
        stream = 0 if name in ("fprintf", "fscanf", "getc", "fgetc", "fflush") else None
        stream = -1 if name in ("fputs", "fputc", "putc", "fgets") else stream
        if stream is None or not arguments:
            return self._standard(name, arguments)
        (_, file, _), *others = self.convert(*arguments.pop(stream), STRING)
        wanted = ("stdin",) if "get" in name or "scan" in name else ("stdout", "stderr")
        if others or file not in map(STREAMS.get, wanted):
            raise OutsideError(f"`{name}` on this stream")
        if name == "fflush":
            if file.name == "stdout":
                self.flush()
            return self._anything(), INT
        self._is_to_stderr = file.name == "stderr"
        try:
            return self._standard(name, arguments)
        finally:
            self._is_to_stderr = False

    def _standard(self, name: str, arguments: Arguments) -> tuple[Any, Type]:
        """A function of the C library, without its stream if it takes one."""
        match name, arguments:
            case _, [status] if name in code.EXITS:
                if name == "exit":
                    self.flush()
                self.exit(self.convert(*status, INT))
                raise StoppedError
            case "printf" | "fprintf", [format, *rest]:
                self._printf(self._format(format), rest)
            case "puts" | "fputs", [string]:
                self._print_string(self.convert(*string, STRING))
                self._print("\n" * (name == "puts"))
            case "putchar" | "putc" | "fputc" | "model_put", [character]:
                self._print("%c", byte := self.convert(*character, BYTE), BYTE)
                result = terms.convert(byte, BYTE, INT)
                if self.is_for_every_caller and name != "model_put":  # the disk may be full
                    result = choose(terms.is_nonzero(self._anything(), INT), result, -1, INT)
                return result, INT
            case "getchar" | "getc" | "fgetc" | "model_next_visible", []:
                reading = self._read(
                    streams.VISIBLE if "visible" in name else streams.CHARACTER, BYTE
                )
                return choose(
                    reading.has_ended, -1, terms.convert(reading.value, BYTE, INT), INT
                ), INT
            case "model_unread", [(character, _)]:
                position, history = self.get(self.input)
                back = terms.from_truth(terms.compare(">=", INT, character, 0))
                self.put(self.input, (terms.compute("-", INT, position, back), history))
            case "fgets", [_, _]:
                return self.modelled("model_read_line", *arguments)
            case "scanf" | "fscanf", [format, *rest]:
                directives = list(_SCANNED.finditer(self._format(format)))
                return self._scanf(directives, rest, 0), INT
            case "atoi" | "atol" | "atof", [string]:
                type = {"atoi": INT, "atol": types.LONG}.get(name, types.DOUBLE)
                return self._numeral(name, self.convert(*string, STRING), type), type
            case _:
                return self.pure(name.removeprefix("__builtin_"), arguments)
        return self._anything(), INT

    def _anything(self) -> Term:
        """A result that we do not work out, such as printf's. It is another in every run."""
        self.calls += 1
        return terms.variable(f"library's result {self.code.is_original} {self.calls}", INT)

    def _numeral(self, name: str, string: Address, type: Integer | Real) -> Number:
        """A word of the command line may stand for any number at all."""
        self.crash(memory.is_null(string))
        words = [t for t in string if t.block.kind == "word" and t.block.length is not None]
        words = [each for each in words if terms.is_same(each.offset, 0)]
        value: Any = memory.zero(type)
        for guard, block, _ in words:
            number = terms.variable(f"{name} {block.name}", type)
            self.numerals.append((all_of(self.state.guard, guard), block.name, number))
            value = choose(guard, number, value, type) if len(words) > 1 else number
        rest = tuple(
            t for t in string if t.block is not memory.NULL and all(t is not w for w in words)
        )
        if not rest:
            return value  # type: ignore[no-any-return]

        def digit_by_digit() -> Any:
            return self.pure(name, [(rest, STRING)])[0]

        is_word = terms.any_of(*(each.guard for each in words))
        return self.branch(is_word, lambda: value, digit_by_digit, type)  # type: ignore[no-any-return]

    def _known_string(self, block: Block, offset: Number) -> str | None:
        if isinstance(offset, Term) or offset < 0 or set(block.cell_types) != {types.CHAR}:
            return None
        found = ""
        for cell in self.get(block)[int(offset) :]:
            if not isinstance(cell, int) or block.problem:
                break
            if cell == 0:
                return found
            found += chr(cell % 256)
        return None

    def _format(self, argument: tuple[Any, Type]) -> str:
        pointer = self.convert(*argument, STRING)
        found = self._known_string(*pointer[0][1:]) if len(pointer) == 1 else None
        if found is None:
            raise OutsideError("a format that varies")
        return found

    def _print(self, piece: str, value: Number = 0, type: Integer | Real | None = None) -> None:
        cells, stream = list(self.state[self.output]), int(self._is_to_stderr)
        cells[stream] = text.then(cells[stream], piece, value, type)
        self.put(self.output, cells)

    def _print_string(self, pointer: Address, most: int = -1) -> None:
        (guard, block, offset), *others = pointer
        is_any_word = block.kind == "word" and block.length is not None
        if others:
            first = partial(self._print_string, (memory.Target(True, block, offset),), most)
            rest = partial(self._print_string, tuple(others), most)
            self.branch(guard, first, rest, types.VOID)
        elif (string := self._known_string(block, offset)) is not None:
            self._print(string)
        elif is_any_word and terms.is_same(offset, 0):  # nothing writes to one, so its name will do
            self._print(f"%{block.name}", 0, INT)
        else:
            self.modelled("model_print", (pointer, STRING), (most, INT))

    def _printf(self, format: str, arguments: Arguments) -> None:
        for found in _PRINTED.finditer(format):
            flags, size, letter = found.groups()
            if not letter and found[0] != "%":
                self._print("%" if found[0] == "%%" else found[0])
                continue
            if not (letter and arguments) or (size and letter in "cs"):
                raise OutsideError(f"the format {format!r}")
            value, given = arguments.pop(0)
            type: Any = STRING if letter == "s" else types.DOUBLE
            if letter in "diuxXoc":
                type = types.basic_type([_WIDTHS[size], *["unsigned"] * (letter not in "dic")])
            if _passed_as(given) != _passed_as(type):
                self.undefined(True, f"printing {given} with {found[0]}")
            if letter != "s":
                self._print(flags + letter, self.convert(value, given, type), type)
                continue
            self._print("%s" * (flags != "%"), 0, INT)
            most = int(flags.partition(".")[2] or 0) if "." in flags else -1
            self._print_string(self.convert(value, given, STRING), most)
            self._print(f"{flags}s" * (flags != "%"), 0, INT)

    def _read(self, directive: str, type: Integer | Real | None) -> Reading:
        position, history = self.get(self.input)
        reading = self.stdin.read(self.state.guard, position, directive, type)
        self.spend(
            terms.bounds(position)[1] // 2 * (isinstance(position, Term) and not self.is_abstract)
        )
        self.directives.add(directive)
        if isinstance(self.stdin, AnyInput):
            is_idle = self.stdin.has_met_end(position)
            history = memory.either(is_idle, history, text.then(history, directive), TEXT)
        self.put(self.input, (reading.position, history))
        return reading

    def _scanf(self, directives: list[re.Match[str]], targets: Arguments, count: int) -> Number:
        if not directives:
            return count
        found, *rest = directives
        width, size, letter = found.groups()
        whole, is_stored = found[0], "%" in found[0]
        is_odd = (width and letter != "s") or (
            size and letter not in "du" and size + letter not in _DOUBLES
        )
        if whole == "%" or is_odd or (is_stored and not targets):
            raise OutsideError(f"the format {found.string!r}")
        type: Any = None
        if letter == "s":
            has_read, _ = self.modelled(
                "model_read_word", targets[0], (int(width or 2**31 - 1), INT)
            )
            reading = Reading(terms.compare("==", INT, has_read, 0), True, 0, 0)
        elif letter:
            type = types.DOUBLE if size else types.FLOAT
            if letter in "du":
                type = types.basic_type([_WIDTHS[size], "signed" if letter == "d" else "unsigned"])
            reading = self._read(whole.strip(), type)
        elif is_stored:
            reading = self._read(streams.VISIBLE if whole[0].isspace() else whole, type := BYTE)
        elif whole.isspace():
            reading = self._read(streams.SPACE, None)._replace(has_ended=False)
        else:
            reading = self._read(whole, None)

        def go_on() -> Number:
            if type:
                if not isinstance(types.decayed(targets[0][1]), Pointer):
                    raise OutsideError("a number where scanf needs an address")
                self.undefined(memory.is_null(targets[0][0]), "NULL given to scanf")
                self.write(targets[0][0], type, reading.value)
            return self._scanf(rest, targets[is_stored:], count + is_stored)

        failure = choose(reading.has_ended, count or -1, count, INT)
        is_read = all_of(negation(reading.has_ended), reading.matches)
        return self.branch(is_read, go_on, lambda: failure, INT)  # type: ignore[no-any-return]


def _fields(call: tree.Call, arguments: Arguments) -> Iterator[tuple[memory.Target, int]]:
    """Where each argument that is an array inside a struct starts, and its length."""
    for node, (pointer, type) in zip(call.arguments, arguments, strict=True):
        if isinstance(node, tree.Member) and isinstance(type, types.Array):
            yield from ((target, len(memory.cells_of(type))) for target in pointer)


def _passed_as(type: Type) -> object:
    """Equal for two types that travel alike in a call."""
    type = types.promoted_argument(type)
    return type.bits if isinstance(type, Integer) else "*" if isinstance(type, Pointer) else type
