"""Where work runs: in local processes, on a Dask cluster, or on any executor."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from typing import Any, TypeVar

from testlab.support.errors import LabError, SetupError
from testlab.support.system import cores

Name = TypeVar("Name")
Value = TypeVar("Value")
_CONNECT_SECONDS = 10


def completed(
    executor: Executor | None, function: Callable[..., Value], jobs: Mapping[Name, tuple[Any, ...]]
) -> Generator[tuple[Name, Value], None, None]:
    """Call the function with each job's arguments, and give the results as they come."""
    if not (executor is None or callable(getattr(executor, "submit", None))):
        raise LabError(f"The executor must be one of concurrent.futures, and {executor!r} is not.")
    if not jobs:
        return
    waiting: dict[Future[Value], Name] = {}
    with contextlib.nullcontext(executor) if executor else _local(len(jobs)) as chosen:
        try:
            for name, arguments in jobs.items():
                waiting[chosen.submit(function, *arguments)] = name
            while waiting:
                for future in wait(waiting, return_when=FIRST_COMPLETED).done:
                    yield waiting.pop(future), future.result()
        except BrokenExecutor:
            raise SetupError("A worker process was stopped. Run this again to go on.") from None
        finally:
            for future in waiting:
                future.cancel()


def _local(jobs: int) -> Executor:
    import loky  # whose processes, unlike Python's own, do not run the caller's script again

    executor: Executor = loky.ProcessPoolExecutor(
        min(jobs, cores()), initializer=_end_with, initargs=(os.getpid(),)
    )
    return executor


def _end_with(parent: int) -> None:
    """A worker whose parent is killed would otherwise wait for its next job for ever."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def cluster(address: str | None) -> Iterator[Executor | None]:
    """The executor of the Dask scheduler at an address, or None for no address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise SetupError("--scheduler needs Dask. Run: pip install distributed") from None
    try:
        client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise SetupError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            raise SetupError(f"The scheduler has no workers. Start one: dask worker {address}")
        try:
            yield client.get_executor(pure=False)
        except (KilledWorker, ImportError) as error:
            raise SetupError(f"Each worker needs testlab and a C compiler. {error}") from None
