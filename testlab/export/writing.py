"""`export_tests`: put the support code, the program and the tests in one file, and try it."""

import os
import re
import reprlib
import shlex
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from testlab.c import libc, types
from testlab.c.compiler import LENIENT, find_compiler
from testlab.c.source import NEWLINE, decode, encode, printable
from testlab.export.cases import Cases
from testlab.export.classroom import console, definitions, with_our_headers
from testlab.export.containing import stand_ins
from testlab.export.guarding import guarded
from testlab.export.guards import GuardWriter
from testlab.export.joining import Joined
from testlab.mutation.engines.watching import counterparts
from testlab.mutation.mutant import Mutant
from testlab.programs.arguments import rows_for
from testlab.programs.c_writing.literals import string
from testlab.programs.original import run_original
from testlab.programs.program import Program
from testlab.running.native.runtime_cache import draws_in_c
from testlab.suites.calls import EntryCall, Test
from testlab.suites.matching import tolerance_for
from testlab.suites.suite import Suite
from testlab.suites.variables import Variable, Variables
from testlab.support.errors import LabError, UnsupportedError, look_up
from testlab.support.system import Scratch, execute, replacing

_HERE = Path(__file__).parent
_REPLACED = """malloc calloc realloc reallocarray free getline getdelim time clock sleep usleep
    system atexit exit _exit _Exit abort __assert_fail"""
_HEADER = """\
/* Tests of {entry} in {name}, written by testlab. To build and run them:

       cc FILE.c -lm{flags} && ./a.out

   The exit status is 0 if all pass, and otherwise 1.

   Recorded values are what the program did, right or wrong. They protect against regressions,
   and prove nothing about today's code until a person has reviewed them.

   Part 1 is support code, part 2 is a copy of the program, and part 3 holds the tests. Since
   part 2 is a copy, export the tests again after each change to the program. */
"""


def export_tests(
    subject: Program | Mutant,
    tests: Any,
    path: str | os.PathLike[str],
    *,
    only: str | Iterable[str] | None = None,
) -> None:
    """Write the tests and a copy of the program as one C file, which needs only a compiler.

    A mutant's file holds its source, with the same checks. With `only`, the tests check just
    those variables, and not their expected results.
    """
    if not isinstance(subject, Program | Mutant):
        raise LabError(f"Give a program or one mutant, and not {reprlib.repr(subject)}.")
    if not isinstance(path, str | os.PathLike) or not Path(path).name:
        raise LabError(f"Give the path of a C file to write, and not {reprlib.repr(path)}.")
    program = subject.program if isinstance(subject, Mutant) else subject
    target, suite = Path(path).expanduser(), _selected(rows_for(program, tests), only)
    refuse_source(program, target)
    data = exported(subject, suite, target.name)
    with replacing(target) as draft:
        draft.write_bytes(data)


def exported(subject: Program | Mutant, suite: Suite, name: str) -> bytes:
    """The file, once it has been compiled and tried."""
    program = subject.program if isinstance(subject, Mutant) else subject
    rows_for(program, suite)
    if not any(call.expected or call.checks for test in suite for call in test.calls):
        raise LabError(
            "These tests check nothing. Give them expected results, or record values with "
            "testlab.rank(mutants, tests).record()."
        )
    if subject is program:
        run_original(program, suite, skip_failing=False)
    data = encode(_text(subject, program, suite, name))
    _try(data, _flags(program), must_pass=subject is program)
    return data


def _selected(suite: Suite, only: str | Iterable[str] | None) -> Suite:
    """The suite with just the checks of these variables. An expected abort stays."""
    if only is None:
        return suite
    if not isinstance(only, Iterable):
        raise LabError(f"Give the names of variables, and not {reprlib.repr(only)}.")
    names = [only] if isinstance(only, str) else list(map(str, only))
    variables, checked = Variables(suite.interface), suite.checked_variables
    for name in names:
        if name in variables.unwatched:
            raise LabError(f"testlab cannot check {name}: {variables.unwatched[name]}.")
        look_up("variable", name, variables.watched)
        if name not in checked:
            raise LabError(f"No test checks {name}. Record it with ranking.record(variables).")
    abort = suite.interface.abort

    def narrowed(call: EntryCall) -> EntryCall:
        expected = {part: value for part, value in call.expected.items() if part == abort}
        checks = {name: value for name, value in call.checks.items() if name in names}
        return EntryCall(call.arguments, expected, checks)

    tests = (Test(test.name, tuple(map(narrowed, test.calls))) for test in suite)
    return replace(suite, tests=tuple(tests))


def refuse_source(program: Program, target: Path) -> None:
    """A program does not keep its files' paths, so they are known by their names and contents."""
    try:
        held = target.read_bytes() if target.is_file() else None
    except OSError as error:
        raise LabError(f"Cannot write {target}: {error.strerror}.") from None
    if held is None or held.startswith(encode(_HEADER.partition("{")[0])):
        return
    for file in program.sources.files:
        if held == encode(file.text) or target.resolve().name == Path(file.name).name:
            raise LabError(f"{target} looks like the program's own {file.name}. Use another name.")


def _text(subject: Program | Mutant, original: Program, suite: Suite, name: str) -> str:
    program = subject.as_program if isinstance(subject, Mutant) else subject
    variables = _checked(subject, suite)
    guards = GuardWriter(enumerate(variables.values(), 1))
    joined = Joined(program, guarded(program.units, guards))
    has_files, code = _has_files(program, suite), with_our_headers(joined.text())
    headers = ["support.h", "runner.h"]
    if has_files:
        headers.append("files.h")
        # On a 64-bit system, this macro only leads the library's headers past the stand-ins.
        code = code.replace("_FILE_OFFSET_BITS", "TESTLAB_FILE_OFFSET_BITS")
    support = "\n".join((_HERE / header).read_text() for header in headers)
    tolerance = float(original.tolerance)
    title = string(program.entry_file.name)
    if isinstance(subject, Mutant):
        title += f", as changed by the mutant {string(subject.id)}"
    flags = "".join(f" {shlex.quote(flag)}" for flag in _flags(program)).replace("*/", "*''/")
    warnings = (flag.replace("-Wno-", "-W") for flag in LENIENT if flag != "-w")
    parts = [
        _HEADER.format(entry=program.entry, name=title, flags=flags),
        _banner("1. Support"),
        f"#define TESTLAB_TOLERANCE {tolerance!r}",
        f"#define TESTLAB_FLOAT_TOLERANCE {tolerance_for(types.FLOAT, tolerance)!r}\n",
        '#pragma GCC diagnostic ignored "-Wunused-function"\n',
        guards.definitions(),
        support,
        "/* Old-style C is welcome. */",
        "".join(f'#pragma GCC diagnostic ignored "{warning}"\n' for warning in warnings),
        _redefinitions(program, support),
        definitions(program.sources),
        _banner("2. The program"),
        code,
    ]
    front = "\n".join(parts)
    rest = [
        f"{front}#line {len(NEWLINE.findall(front)) + 2} {string(name)}\n",
        console(libc.library_names(program.units)),
        _banner("3. The tests"),
        (_HERE / "checks.h").read_text(),
        Cases(program, suite, variables, guards, joined, has_files=has_files).text(),
    ]
    return "\n".join(rest)


def _has_files(program: Program, suite: Suite) -> bool:
    interface = suite.interface
    expects = any(interface.files_left in call.expected for test in suite for call in test.calls)
    gives = any(interface.files_of(test.calls) for test in suite)
    return expects or gives or not libc.library_names(program.units).isdisjoint(libc.FILE_FUNCTIONS)


def _banner(title: str) -> str:
    return f"/* {f' {title} ':=^90} */\n"


def _checked(subject: Program | Mutant, suite: Suite) -> dict[str, Variable]:
    """The subject's own variables, by the names under which the suite checks them."""
    found = Variables(suite.interface).watched
    if isinstance(subject, Mutant):
        names, own = list(found), subject.as_program.variables.watched
        numbered = counterparts(subject, list(found.values()), list(own.values()))
        found = {names[number]: variable for number, variable in numbered.items()}
    return {name: found[name] for name in suite.checked_variables if name in found}


def _redefinitions(program: Program, support: str) -> str:
    """Macros that send library calls to stand-ins, and keep the program's names out of the way."""
    units = program.units
    defined = libc.defined_names(units)
    used = libc.library_names(program.units)
    replaced = [name for name in _REPLACED.split() if name in used]
    symbols = (symbol for unit in units for symbol in unit.scopes.globals.values())
    statics = {symbol.name for symbol in symbols if symbol.storage == "static"}
    taken = {"main", *re.findall(r"TESTLAB_LIBC\((\w+)\)", support)}
    own = defined | (statics & taken)
    lines = ["/* The program calls the stand-ins above, and its names are not the C library's. */"]
    lines += [f"#define {name} testlab_{name.lstrip('_').lower()}" for name in replaced]
    if libc.draws_by_rand(used, defined):
        lines += [draws_in_c("testlab_rand", "testlab_srand")]
        lines += ["#define rand testlab_rand", "#define srand testlab_srand"]
    if "__assert_rtn" in used:
        lines.append("#define __assert_rtn testlab_assert_fail")
    lines += [f"#define {name} testlab_user_{name}" for name in sorted(own)]
    return stand_ins(used) + "\n".join(lines) + "\n"


def _flags(program: Program) -> list[str]:
    """Those that the file needs still. It holds the headers and the macros."""
    flags = program.sources.flags
    return [*flags.linking, f"-std={flags.std}"] if flags.std else flags.linking


def _try(data: bytes, flags: list[str], *, must_pass: bool) -> None:
    """Build the file as its reader will, with none of the engine's flags."""
    with Scratch() as folder:
        (folder / "tests.c").write_bytes(data)
        arguments = ["-w", "tests.c", "-lm", *flags, "-o", "tests"]
        done = execute([*find_compiler().command, *arguments], folder)
        if done.returncode:
            raise UnsupportedError(f"The exported tests do not build.\n{_start(done.stderr)}")
        if not must_pass:
            return
        done = execute([folder / "tests"], folder)
        if done.returncode:
            raise UnsupportedError(
                "The program passes these tests in testlab, but not in the exported file."
                f"\n{_start(done.stdout + done.stderr)}"
            )


def _start(output: bytes) -> str:
    lines = printable(decode(output)).replace("testlab_user_", "").splitlines()
    return "\n".join(line[:300] for line in lines[:12])
