"""Child processes and files, handled so that an interrupt leaves nothing behind."""

import contextlib
import functools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import takewhile
from operator import eq
from pathlib import Path
from types import TracebackType
from typing import Any, Self, TypeVar

from testlab.support.errors import LabError

Item = TypeVar("Item")
_QUIET_SECONDS = 1.5  # before a progress bar appears
Execute = Callable[[Sequence[str | Path], Path, bytes], subprocess.CompletedProcess[bytes]]
_local = threading.local()
_sandboxes: list[Execute] = []


@functools.cache
def cores() -> int:
    """The number of processors that this process may use, within any container's quota."""
    from loky import cpu_count  # only now, since it is slow to load

    return int(cpu_count())


def batched(items: list[Item], count: int, most: int = 200) -> list[list[Item]]:
    """Work for a pool, in about `count` batches, or more if they would hold over `most` each."""
    size = min(len(items) // count + 1, most)
    return [items[start : start + size] for start in range(0, len(items), size)]


def ipython_shell() -> Any:
    """None unless IPython is running. It is never imported just to ask."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def common(first: Iterable[object], second: Iterable[object]) -> int:
    """The length of the prefix that they share."""
    return sum(takewhile(bool, map(eq, first, second)))


class Scratch:
    """A temporary folder that lives as long as this object."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="testlab-"))
        self.remove = weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.remove()


class Threads(ThreadPoolExecutor):
    """Threads that wait on child processes. Leaving the `with` block stops those still running."""

    def __init__(self, size: int | None = None) -> None:
        self.running: set[subprocess.Popen[bytes]] = set()
        self.closed = False
        pools = (*getattr(_local, "pools", ()), self)  # one may be made in a thread of another
        super().__init__(size or cores(), initializer=setattr, initargs=(_local, "pools", pools))

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self.closed = True
        for process in list(self.running):
            _stop(process)
        self.shutdown(cancel_futures=True)


def confine(sandbox: Execute) -> None:
    """For the rest of this process, `execute` gives each command to the sandbox."""
    _sandboxes.append(sandbox)


def execute(
    command: Sequence[str | Path], folder: Path, stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """Run a command in a folder, in a process group of its own, and capture what it prints."""
    if _sandboxes:
        return _sandboxes[-1](command, folder, stdin)
    pools: Sequence[Threads] = getattr(_local, "pools", ())
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "LC_ALL": "C", "TMPDIR": str(folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            for pool in pools:
                pool.running.add(process)
            if any(pool.closed for pool in pools):
                raise CancelledError
            out, err = process.communicate(stdin)
        finally:
            for pool in pools:
                pool.running.discard(process)
            _stop(process)
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def _stop(process: subprocess.Popen[bytes]) -> None:
    for request in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, request)
                process.wait(2)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` only once it is complete."""
    draft = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise LabError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextlib.contextmanager
def progress(label: str, total: int, unit: str) -> Iterator[Callable[..., object]]:
    """Give a function that advances a bar, with any news. The bar appears only after a while."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield lambda *_: None
        return
    due, done, bar = time.monotonic() + _QUIET_SECONDS, 0, None
    lock = threading.Lock()

    def advance(amount: int, news: str | Callable[[], str] = "") -> None:
        nonlocal done, bar
        with lock:
            done += amount
            if bar is not None:
                if news:
                    bar.set_postfix_str(news() if callable(news) else news, refresh=False)
                bar.update(amount)
            elif done < total and time.monotonic() >= due:
                from tqdm.auto import tqdm  # in a notebook even an unseen bar makes widgets

                bar = tqdm(desc=label, initial=done, total=total, unit=f" {unit}", leave=False)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()
