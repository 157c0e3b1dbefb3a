"""Check the program and the tests that a public function was given."""

import reprlib

from testlab.programs.program import Program
from testlab.suites.c_tests import ONLY_ROWS
from testlab.suites.suite import Suite
from testlab.support.errors import LabError, SuiteError


def check_program(verb: str, program: object, *, needs_entry: bool = True) -> None:
    if not isinstance(program, Program):
        shown = reprlib.repr(program)
        raise LabError(f"{verb} takes a program, such as testlab.load gives, and not {shown}.")
    if needs_entry:
        program.interface.need_entry()


def rows_for(program: Program, tests: object) -> Suite:
    """A suite, for a method that needs an entry and cannot work on tests in C."""
    program.interface.need_entry()
    suite = program.suite(tests)
    if suite.is_in_c:
        raise SuiteError(ONLY_ROWS)
    return suite
