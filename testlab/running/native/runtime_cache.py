"""Compile the runtime once, and keep it in the user's cache folder for later processes."""

import contextlib
import hashlib
import os
import threading
from functools import cache
from pathlib import Path

from testlab.c.compiler import DIALECT, Compiler, find_compiler
from testlab.support.errors import LabError
from testlab.support.system import Scratch, replacing

RUNTIME = Path(__file__).with_name("runtime")
# Hardening that some systems turn on would make a verdict depend on the machine.
FLAGS = ("-U_FORTIFY_SOURCE", "-fno-stack-protector")
_lock = threading.Lock()


def runtime_object() -> Path:
    with _lock:
        return _compiled(find_compiler()).path / "worker.o"


@cache
def _compiled(compiler: Compiler) -> Scratch:
    """An entry is a digest, then the object. One that is missing or damaged is made again."""
    folder, options = Scratch(), (*FLAGS, "-Og")  # a first run waits for this, and -O1 is slow
    target = folder.path / "worker.o"
    sources = [path.read_bytes() for path in sorted(RUNTIME.glob("*.[ch]"))]
    machine = os.uname().nodename, os.uname().machine  # a home folder may be shared by many
    key = repr((machine, compiler.command, compiler.version, DIALECT, options, sources))
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    entry = Path(home, "testlab", f"runtime-{_digest(key.encode()).hex()}")
    with contextlib.suppress(OSError):
        stored = entry.read_bytes()
        if stored[:32] == _digest(stored[32:]):
            target.write_bytes(stored[32:])
            return folder
    compiler.run([*options, "-c", RUNTIME / "worker.c", "-o", target], folder.path)
    code = target.read_bytes()
    with contextlib.suppress(OSError, LabError):  # without a cache, each process compiles it
        entry.parent.mkdir(parents=True, exist_ok=True)
        with replacing(entry) as draft:
            draft.write_bytes(_digest(code) + code)
    return folder


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
