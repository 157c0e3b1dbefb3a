"""Write a program with its checks and probes, compile it, and link it with the runtime."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from testlab.c import libc
from testlab.c.compiler import find_compiler
from testlab.c.source import encode
from testlab.c.tree import FunctionDefinition
from testlab.running.native.harness import harness, reporters
from testlab.running.native.instrumenter.instrumenter import Instrumenter
from testlab.running.native.instrumenter.log import Log
from testlab.running.native.probes.probe import Probe
from testlab.running.native.runtime_cache import FLAGS, RUNTIME, runtime_object
from testlab.running.target import Target
from testlab.support.errors import CompileError, LabError, UnsupportedError
from testlab.support.system import Scratch

_HEADERS = ("testlab.h", "harness.h")


@dataclass(frozen=True)
class Executable:
    folder: Scratch
    isolated: bool  # whether each test needs a process of its own
    seeded: bool  # whether it calls `srand`, as a rule with the time
    log: Log

    @property
    def path(self) -> Path:
        return self.folder.path / "worker"


def build(
    target: Target, probes: Sequence[Probe] = (), options: Sequence[str] = (), uncounted: str = ""
) -> Executable:
    """`options` are for the compiler. A call of the function `uncounted` is not a step."""
    compiler, folder, log = find_compiler(), Scratch(), Log()
    objects = []
    texts = unit_texts(target, probes, log, uncounted)
    try:
        for number, text in enumerate(texts):
            source, compiled = f"unit{number}.c", f"unit{number}.o"
            (folder.path / source).write_bytes(encode(text))
            compiler.run([*FLAGS, *options, "-c", source, "-o", compiled], folder.path)
            objects.append(compiled)
        compiler.run([*objects, runtime_object(), "-lm", "-o", "worker"], folder.path)
    except CompileError as error:
        raise _explained(str(error), target) from None
    return Executable(folder, libc.needs_isolation(target.units), libc.is_seeded(target.units), log)


def unit_texts(target: Target, probes: Sequence[Probe], log: Log, uncounted: str = "") -> list[str]:
    """The C of each unit. The one that holds the entry also gets the harness."""
    defined = libc.defined_names(target.units)
    front = "".join((RUNTIME / name).read_text() for name in _HEADERS)
    # The program's own names get a prefix, so that its `read` or `main` is not the runtime's.
    front += "".join(f"#define {name} testlab_user_{name}\n" for name in sorted(defined))
    texts = []
    for number, unit in enumerate(target.units):
        code = Instrumenter(target.sources, unit, number, defined, probes, log, uncounted).text()
        texts.append(front + code + reporters(target.interface, target.units, number))
    home, entry = _entry(target)
    texts[home] += _start(target, probes, entry)
    return texts


def _entry(target: Target) -> tuple[int, FunctionDefinition]:
    """The entry, after the number of its unit."""
    found = []
    for number, unit in enumerate(target.units):
        found += [(number, entry) for entry in unit.functions if entry.name == target.entry]
    return found[-1]


def _start(target: Target, probes: Sequence[Probe], entry: FunctionDefinition) -> str:
    """What the runtime needs from each program: the flags, the set-up and the harness."""
    flags = max((probe.flags for probe in probes), default=0)
    calls = ""
    for stage in ("move_in", "set_up"):
        for number in range(len(target.units)):
            calls += f"void testlab_{stage}{number}(void); testlab_{stage}{number}(); "
    own_harnesses = filter(None, (probe.harness(entry) for probe in probes))
    return (
        f"char testlab_reached[{flags + 1}]; const int testlab_probes = {flags};\n"
        f"void testlab_set_up(void) {{ {calls}}}\n"
        f"{next(own_harnesses, None) or harness(target.interface, entry)}\n"
    )


def _explained(complaint: str, target: Target) -> LabError:
    """The compiler's or the linker's complaint, in the user's terms."""
    missing = set(re.findall(r"undefined (?:reference to|symbol:) `?(\w+)", complaint))
    known = [*libc.KNOWN, *sorted(libc.defined_names(target.units))]
    for unit in target.units:
        for name, where in unit.external.items():
            if {name, f"testlab_user_{name}"} & missing:
                close = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
                remedy = f"Did you mean `{close[0]}`?" if close else "Add the file that does"
                return CompileError(where.point(f"error: nothing defines `{name}`. {remedy}"))
    complaint = complaint.replace("testlab_user_", "")
    if re.search("multiple definition|duplicate symbol", complaint):
        return CompileError(f"Two of the files define the same name.\n{complaint}")
    return UnsupportedError(f"testlab cannot build this program.\n{complaint}")
