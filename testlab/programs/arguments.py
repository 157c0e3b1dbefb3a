"""Check the program that a public function was given."""

import reprlib

from testlab.programs.program import Program
from testlab.support.errors import LabError


def check_program(verb: str, program: object, *, needs_entry: bool = True) -> None:
    if not isinstance(program, Program):
        shown = reprlib.repr(program)
        raise LabError(f"{verb} takes a program, such as testlab.load gives, and not {shown}.")
    if needs_entry:
        program.interface.need_entry()
