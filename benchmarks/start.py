"""The fixed cost of a command: a warm `testlab run triangle`, here and in an older checkout.

    python benchmarks/start.py OLDER [--runs N]

The two take turns, so that a busy machine slows both alike. Compiled code may come from the
cache. This checkout is timed without the cells of an earlier run, and then again with them, as
when a user repeats the command.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(checkout: Path, cache: Path) -> tuple[float, float]:
    """The seconds of one command, by the clock and of the processors."""
    environment = {**os.environ, "PYTHONPATH": str(checkout), "XDG_CACHE_HOME": str(cache)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-m", "testlab", "run", "triangle"]
    start, used = time.perf_counter(), processor_seconds()
    subprocess.run(command, cwd=cache, env=environment, capture_output=True, check=True)
    return time.perf_counter() - start, processor_seconds() - used


def turn(older: Path, cache: Path) -> list[tuple[float, float]]:
    times = []
    for checkout in (older, ROOT):
        shutil.rmtree(cache / "testlab/cells", ignore_errors=True)
        times.append(timed(checkout, cache))
    return [*times, timed(ROOT, cache)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("older", type=Path, help="the folder of an older checkout")
    parser.add_argument("--runs", type=int, default=21, help="of each checkout")
    options = parser.parse_args()
    if not (options.older / "testlab/__main__.py").is_file():
        parser.error(f"{options.older} is not a checkout of testlab")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    with tempfile.TemporaryDirectory() as cache:
        turns = [turn(options.older.resolve(), Path(cache)) for _ in range(options.runs + 1)]
    ways = list(zip(*turns[1:], strict=True))  # the first turn fills the cache
    print(f"{f'median of {options.runs}':<16}   older    this   ratio   again   ratio")
    for column, name in enumerate(("seconds", "processor time")):
        before, *own = (median(run[column] for run in runs) for runs in ways)
        figures = "".join(f"{now:>8.3f}{now / before:>8.2f}" for now in own)
        print(f"{name:<16}{before:>8.3f}{figures}")


if __name__ == "__main__":
    main()
