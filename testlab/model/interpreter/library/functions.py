"""Which function of the C library a name stands for, and the functions that end a run."""

from collections.abc import Callable
from functools import partial
from typing import Any

from testlab.c.library import ABORTS, EXITS
from testlab.c.types import BYTE, DOUBLE, INT, LONG, UNSIGNED_LONG, VOID, Integer, Pointer, Real
from testlab.model import terms
from testlab.model.interpreter import memory
from testlab.model.interpreter.library import (
    allocating,
    copying,
    files,
    formatting,
    printing,
    pure,
    scanning,
)
from testlab.model.interpreter.library.allocating import ANY_POINTER
from testlab.model.interpreter.library.common import STRING, any_result, call_model, with_format
from testlab.model.interpreter.machine import StoppedError
from testlab.model.interpreter.memory import OutsideError
from testlab.model.interpreter.objects import TOKEN
from testlab.model.interpreter.operators import Typed, convert
from testlab.model.interpreter.outcomes import ABORTED, TRAPPED
from testlab.model.interpreter.run import ModelRun
from testlab.model.interpreter.streams import OUTPUT, InputStream
from testlab.model.terms import Number

_STREAM_FIRST = ("fprintf", "fscanf", "getc", "fgetc", "fflush", "fclose", "feof")
_STREAM_LAST = ("fputs", "fputc", "putc", "fgets", "ungetc")
_NUMERALS: dict[str, Integer | Real] = {"atoi": INT, "atol": LONG, "atof": DOUBLE}


def call(run: ModelRun, name: str, arguments: list[Typed]) -> Typed:
    """The result of a function of the library. Names that start `model_` serve `library.c`."""
    machine = run.machine
    if name in ABORTS or (name == "__builtin_trap" and machine.is_for_every_caller):
        machine.outcomes.aborts.append(machine.state.guard)
        machine.exit(machine.state, ABORTED if name in ABORTS else TRAPPED)
        raise StoppedError
    if name == "__builtin_trap":
        machine.crash()
    if name == "model_undefined":
        machine.undefined(True, "a bad argument given to the C library")
    if name == "model_unknown":
        raise OutsideError("this way to write a number")
    if arguments and name in _STREAM_FIRST:
        return _on_stream(run, name, arguments[0], arguments[1:])
    if arguments and name in _STREAM_LAST:
        return _on_stream(run, name, arguments[-1], arguments[:-1])
    return _on_memory(run, name, arguments) or _call_plainly(run, name, arguments)


def exit_with(run: ModelRun, status: Number) -> None:
    """The program ends, by a call of `exit` or by a return from `main`."""
    machine, status = run.machine, terms.compute("&", INT, status, 255)
    run.monitor.exiting(run, status)
    machine.put(OUTPUT, machine.state[OUTPUT])  # so that its order among operands counts
    machine.exit(machine.state, status)


def _on_memory(run: ModelRun, name: str, arguments: list[Typed]) -> Typed | None:
    """The result of a function on blocks and bytes, or None if it is no such function."""
    machine = run.machine

    def size(argument: Typed) -> Any:
        return convert(machine, *argument, UNSIGNED_LONG)

    match name.removeprefix("__builtin_"), arguments:
        case "malloc", [bytes]:
            return allocating.malloc(run, size(bytes)), ANY_POINTER
        case "calloc", [count, bytes]:
            return allocating.calloc(run, size(count), size(bytes)), ANY_POINTER
        case "realloc", [old, bytes]:
            pointer = convert(machine, *old, ANY_POINTER)
            return allocating.realloc(run, pointer, size(bytes)), ANY_POINTER
        case "free", [old]:
            allocating.free(run, convert(machine, *old, ANY_POINTER))
            return None, VOID
        case "memset", [to, byte, bytes]:
            copying.memset(run, to, convert(machine, *byte, BYTE), size(bytes))
            return to[0], ANY_POINTER
        case "memcpy" | "memmove", [to, source, bytes]:
            copying.memmove(run, to, source, size(bytes), may_overlap=name.endswith("move"))
            return to[0], ANY_POINTER
        case "memcmp", [left, right, bytes]:
            difference = copying.memcmp(run, left, right, size(bytes))
            return pure.order(machine, name, difference, []), INT
        case "model_apart", [(one, _), (other, _)]:
            copying.require_apart(machine, one, other)
            return None, VOID
        case "model_step", [number]:
            return run.steps[-1](convert(machine, *number, LONG)), INT
        case "model_token", []:
            return memory.address(TOKEN), Pointer(STRING)
    return None


def _on_stream(run: ModelRun, name: str, stream: Typed, arguments: list[Typed]) -> Typed:
    type = STRING if name == "fgets" else INT
    action = partial(_call_plainly, run, name, arguments)
    return files.on_stream(run, name, convert(run.machine, *stream, files.FILE), action, type), type


def _call_plainly(run: ModelRun, name: str, arguments: list[Typed]) -> Typed:
    """If the function takes a stream, that is no longer among the arguments."""
    machine, reader = run.machine, run.streams.reader
    match name, arguments:
        case _, [status] if name in EXITS:
            if name == "exit":
                printing.flush(run)
            exit_with(run, convert(machine, *status, INT))
            raise StoppedError
        case "printf" | "fprintf", [format, *rest]:
            with_format(run, format, lambda text: printing.printf(run, text, rest), VOID)
        case "sprintf", [to, *rest]:
            return _call_plainly(run, "snprintf", [to, (-1, LONG), *rest])
        case "snprintf", [to, size, format, *rest]:
            buffer = convert(machine, *to, STRING), convert(machine, *size, UNSIGNED_LONG)
            action: Callable[[str], Any] = partial(formatting.snprintf, run, *buffer, values=rest)
            return with_format(run, format, action, INT), INT
        case "fflush", []:
            pass
        case "puts" | "fputs", [string]:
            printing.print_string(run, convert(machine, *string, STRING))
            run.streams.print("\n" if name == "puts" else "")
        case "putchar" | "putc" | "fputc" | "model_put", [character]:
            byte = convert(machine, *character, BYTE)
            return printing.putchar(run, byte, may_fail=name != "model_put"), INT
        case "getchar" | "getc" | "fgetc", []:
            return scanning.getchar(run), INT
        case "model_unread", [(character, _)]:
            reader.unread(character)
        case "ungetc", [character] if isinstance(reader, InputStream):
            reader.put_back(convert(machine, *character, INT))
            return convert(machine, *character, INT), INT
        case "feof", [] if isinstance(reader, InputStream):
            return pure.truth_value(run, name, reader.is_at_end()), INT
        case "fopen", [path, mode]:
            action = partial(files.fopen, run, convert(machine, *path, STRING))
            return with_format(run, mode, action, files.FILE), files.FILE
        case "fgets", [_, _]:
            return call_model(run, "model_read_line", *arguments)
        case "scanf" | "fscanf", [format, *rest]:
            return with_format(run, format, partial(scanning.scanf, run, targets=rest), INT), INT
        case "sscanf", [string, format, *rest]:
            action = partial(scanning.sscanf, run, convert(machine, *string, STRING), targets=rest)
            return with_format(run, format, action, INT), INT
        case _, [string] if name in _NUMERALS:
            pointer, type = convert(machine, *string, STRING), _NUMERALS[name]
            return pure.numeral(run, name, pointer, type), type
        case _:
            return pure.call(run, name.removeprefix("__builtin_"), arguments)
    return any_result(run), INT
