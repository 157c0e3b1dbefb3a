"""What the library's functions share: the models in `library.c`, and the reading of strings."""

from functools import cache
from pathlib import Path

from testlab.c.source import File, Sources
from testlab.c.types import CHAR, INT, Pointer
from testlab.c.unit import translate
from testlab.model import terms
from testlab.model.interpreter import control
from testlab.model.interpreter.code import Routine
from testlab.model.interpreter.machine import Machine
from testlab.model.interpreter.memory import OutsideError, Pointee
from testlab.model.interpreter.operators import Typed, convert
from testlab.model.interpreter.run import ModelRun
from testlab.model.terms import Term

STRING = Pointer(CHAR)
# The word in C for each length in a format, as in `%hd`.
WIDTHS = {"hh": "char", "h": "short", "": "int", "l": "long", "ll": "long", "z": "long"}


@cache
def models() -> dict[str, Routine]:
    """The functions of `library.c`."""
    path = Path(__file__).with_name("library.c")
    (unit,) = translate(Sources((File(path.name, path.read_text("utf-8")),)))
    return {function.name: Routine(function) for function in unit.functions}


def call_model(run: ModelRun, name: str, *arguments: Typed) -> Typed:
    """Call a function of `library.c`."""
    routine = models()[name]
    function = routine.definition
    if len(arguments) != len(function.parameters):
        raise OutsideError(f"this call of `{name}`")
    pairs = zip(arguments, function.parameters, strict=True)
    values = [convert(run.machine, *argument, parameter.type) for argument, parameter in pairs]
    return control.enter(run, routine, values), function.result


def any_result(run: ModelRun) -> Term:
    """A result that we do not work out, such as printf's. It is another in every run."""
    run.calls += 1
    return terms.variable(f"library's result {run.code.is_original} {run.calls}", INT)


def is_any_word(target: Pointee) -> bool:
    """Whether it is the start of a word of the command line that the solver chooses."""
    _, block, offset = target
    return block.kind == "word" and block.length is not None and terms.is_same(offset, 0)


def known_string(machine: Machine, target: Pointee) -> str | None:
    """The text that starts here, if it is the same for all inputs."""
    _, block, offset = target
    if isinstance(offset, Term) or offset < 0 or set(block.cell_types) != {CHAR}:
        return None
    found = ""
    for cell in machine.get(block)[int(offset) :]:
        if not isinstance(cell, int) or block.problem:
            break
        if cell == 0:
            return found
        found += chr(cell % 256)
    return None


def known_format(machine: Machine, argument: Typed) -> str:
    pointer = convert(machine, *argument, STRING)
    found = known_string(machine, pointer[0]) if len(pointer) == 1 else None
    if found is None:
        raise OutsideError("a format that varies")
    return found
