"""Compile instrumented units and link them with the runtime."""

import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from testlab.c import libc
from testlab.c.compiler import find_compiler
from testlab.c.source import encode
from testlab.c.tree import FunctionDefinition
from testlab.running.native.harness import harness, reporters
from testlab.running.native.instrumenter.instrumenter import Instrumenter
from testlab.running.native.runtime_cache import FLAGS, RUNTIME, runtime_object
from testlab.suites.interface import Interface
from testlab.support.errors import CompileError, UnsupportedError
from testlab.support.system import Scratch

_HEADERS = ("testlab.h", "harness.h")
Harness = Callable[[Interface, FunctionDefinition], str]


@dataclass(frozen=True)
class Executable:
    folder: Scratch
    isolated: bool  # whether each test needs a process of its own
    seeded: bool  # whether it calls `srand`, as a rule with the time

    @property
    def path(self) -> Path:
        return self.folder.path / "worker"


def build(
    instrumenters: Sequence[Instrumenter],
    interface: Interface,
    probes: int = 0,
    harness: Harness = harness,
    flags: Sequence[str] = (),
) -> Executable:
    """Link a program, of which each unit comes with the instrumenter that writes it."""
    units = [each.unit for each in instrumenters]
    compiler, folder = find_compiler(), Scratch()
    names = []
    for number, text in enumerate(unit_texts(instrumenters, interface, probes, harness)):
        names.append(f"unit{number}")
        (folder.path / f"{names[-1]}.c").write_bytes(encode(text))
    try:
        for name in names:
            compiler.run([*FLAGS, *flags, "-c", f"{name}.c", "-o", f"{name}.o"], folder.path)
        objects = [f"{name}.o" for name in names]
        compiler.run([*objects, runtime_object(), "-lm", "-o", "worker"], folder.path)
    except CompileError as error:
        missing = set(re.findall(r"undefined (?:reference to|symbol:) `?(\w+)", str(error)))
        defined = sorted(instrumenters[0].defined)
        for unit in units:
            for name, where in unit.external.items():
                if {name, f"testlab_user_{name}"} & missing:
                    close = difflib.get_close_matches(name, [*libc.KNOWN, *defined], 1, 0.8)
                    remedy = f"Did you mean `{close[0]}`?" if close else "Add the file that does"
                    message = f"error: nothing defines `{name}`. {remedy}"
                    raise CompileError(where.point(message)) from None
        message = str(error).replace("testlab_user_", "")
        if re.search("multiple definition|duplicate symbol", message):
            raise CompileError(f"Two of the files define the same name.\n{message}") from None
        raise UnsupportedError(f"testlab cannot build this program.\n{message}") from None
    return Executable(folder, libc.needs_isolation(units), libc.is_seeded(units))


def unit_texts(
    instrumenters: Sequence[Instrumenter],
    interface: Interface,
    probes: int,
    harness: Harness = harness,
) -> list[str]:
    # The program's own names get a prefix, so that its `read` or `main` is not the runtime's.
    renames = "".join(f"#define {n} testlab_user_{n}\n" for n in sorted(instrumenters[0].defined))
    front = "".join((RUNTIME / name).read_text() for name in _HEADERS) + renames
    units = [writer.unit for writer in instrumenters]
    texts = [
        front + _unit_text(writer, number) + reporters(interface, units, number)
        for number, writer in enumerate(instrumenters)
    ]
    stages = (f"testlab_{stage}{n}" for stage in ("move_in", "set_up") for n in range(len(texts)))
    calls = "".join(f"void {name}(void); {name}(); " for name in stages)
    home, function = _entry(instrumenters, interface.entry)
    texts[home] += (
        f"char testlab_reached[{probes + 1}]; const int testlab_probes = {probes};\n"
        f"void testlab_set_up(void) {{ {calls}}}\n{harness(interface, function)}\n"
    )
    return texts


def _unit_text(writer: Instrumenter, number: int) -> str:
    code, set_up = writer.text(), writer.set_up()  # first, since they find the literals
    return (
        f"{writer.homes.declarations()}{code}\n"
        f"void testlab_move_in{number}(void) {{ {writer.homes.moving_in()} }}\n"
        f"void testlab_set_up{number}(void) {{ {set_up} }}\n"
    )


def _entry(instrumenters: Sequence[Instrumenter], name: str) -> tuple[int, FunctionDefinition]:
    found = [(n, f) for n, each in enumerate(instrumenters) for f in each.unit.functions]
    return [(number, function) for number, function in found if function.name == name][-1]
