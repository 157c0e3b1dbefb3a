"""`%%c` cells: C typed into a notebook becomes a `Program`."""

import argparse
import builtins
import keyword
import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from testlab.c.source import MAX_SOURCE_BYTES, File, Sources
from testlab.c.unit import translate
from testlab.programs.loading import output_names
from testlab.programs.program import Program
from testlab.suites.matching import TOLERANCE
from testlab.support.errors import CompileError, LabError

USAGE = "%%c [NAME] [--entry FUNCTION] [--outputs GLOBAL,GLOBAL] [--tolerance X]"
MAX_ERRORS = 3  # later ones mostly follow from the first
_NOISE = re.compile(r": In function|At top level|each undeclared identifier|errors? generated")


def register() -> None:
    """Do nothing unless IPython is running."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        return
    cells = Cells(shell.user_ns)

    def c(line: str, body: str) -> None:
        print(cells.run(line, body))

    c.__doc__ = f"Compile the cell as C, and bind the Program to NAME, or its entry's.\n\n{USAGE}"
    shell.events.register("pre_run_cell", cells.notice)
    shell.register_magic_function(sys.modules["IPython.core.magic"].no_var_expand(c), "cell")


class Cells:
    """The `%%c` cells of one kernel."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self.variables = variables
        self.owners: dict[str, str | None] = {}  # for each name, the id of the cell that bound it
        self.cell_id: str | None = None
        self.blank_lines = 0

    def notice(self, cell: Any) -> None:
        """IPython hands a magic neither the cell's id nor the blank lines above `%%c`."""
        self.cell_id = cell.cell_id
        text = cell.raw_cell
        self.blank_lines = text[: len(text) - len(text.lstrip())].count("\n")

    def run(self, line: str, body: str) -> str:
        before = {
            name: value for name, value in self.variables.items() if isinstance(value, Program)
        }
        # Forget first, so that an interrupt leaves no old program behind either.
        named = re.sub(r"#.*|--\w+(=|\s+)\S+", "", line).split()[:1]
        own = [name for name, cell in self.owners.items() if cell and cell == self.cell_id]
        self._forget([*named, *own])
        try:
            options = _Options(add_help=False).read(line)
            program = self._compile(body, options)
        except LabError as error:
            if not (named or own):  # it may be a copy of an older cell, and its entry is unknown
                self._forget(name for name in self.owners if re.search(rf"\b{name}\s*\(", body))
            gone = " and ".join(name for name in before if name not in self.variables)
            note = f"\n\nUntil this cell runs, {gone} will not be defined." if gone else ""
            raise type(error)(f"{error}{note}") from None
        self.variables[program.name], self.owners[program.name] = program, self.cell_id
        return _confirmation(program, before.get(program.name))

    def _forget(self, names: Iterable[str]) -> None:
        for name in names:
            if isinstance(self.variables.get(name), Program):
                del self.variables[name]

    def _compile(self, body: str, options: argparse.Namespace) -> Program:
        if len(body) > MAX_SOURCE_BYTES:
            raise LabError(f"The cell is larger than the limit of {MAX_SOURCE_BYTES:,} bytes.")

        def read(name: str) -> Program:
            # A comment stands in for the magic's line, so the file's lines are the cell's.
            text = "\n" * self.blank_lines + f"/* %%c {name} */\n{body}"
            sources = Sources((File(f"{name}.c", text),))
            outputs = output_names(options.outputs)
            return Program(
                sources,
                translate(sources),
                options.entry,
                outputs,
                options.tolerance,
                folder=Path.cwd(),
            )

        try:
            program = read(self._checked(options.name or read("cell").entry))
            program.link()
        except CompileError as error:
            raise CompileError(f"This cell does not compile.\n{_short(str(error))}") from None
        return program

    def _checked(self, name: str) -> str:
        if not name.isidentifier() or keyword.iskeyword(name):
            problem = "cannot be the name of a Python variable"
        elif isinstance(self.variables.get(name), ModuleType):
            problem = "is a module that this notebook uses"
        else:
            return name
        raise LabError(f"{name!r} {problem}. Choose another name, as in: %%c mine")


class _Options(argparse.ArgumentParser):
    def read(self, line: str) -> argparse.Namespace:
        self.add_argument("name", nargs="?")
        self.add_argument("--entry")
        self.add_argument("--outputs", default="")
        self.add_argument("--tolerance", type=float, default=TOLERANCE)
        try:
            return self.parse_args(shlex.split(line, comments=True))
        except ValueError as error:
            self.error(str(error).lower())

    def error(self, message: str) -> NoReturn:
        raise LabError(f"Cannot read the first line: {message}.\nIts form is: {USAGE}")


def _short(complaint: str) -> str:
    """The compiler's first errors, each with its line and caret."""
    kept, errors = [], 0
    for line in complaint.splitlines():
        if re.match(r"\S+:\d+:\d+: (fatal )?error: ", line):
            errors += 1
        if errors > MAX_ERRORS:
            kept.append("More errors follow. Mend these first.")
            break
        if not _NOISE.search(line):
            kept.append(re.sub(r"^\w+\.c:(\d+):\d+: (?:(?:fatal )?error: )?", r"Line \1: ", line))
    return "\n".join(kept)


def _confirmation(program: Program, older: Program | None) -> str:
    name = program.name
    what = "" if name == program.entry else f" {program.entry}"
    text = f"Compiled{what}. Call it as {name}({', '.join(program.interface.parameters)})."
    if older and older.source != program.source:
        text += " It has changed, so run the cells that use it again."
    if hasattr(builtins, name):
        text += f" It hides Python's own {name}; to avoid that, start with %%c my_{name}"
    return text
