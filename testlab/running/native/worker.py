"""Start the runtime's worker process, and speak its protocol (see `runtime/worker.c`)."""

import math
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from testlab.c.source import decode
from testlab.running.lapses import unset_reads
from testlab.running.native.build import Executable
from testlab.support.errors import SetupError
from testlab.support.system import Scratch, execute

_RECORD = struct.Struct("13q")
_TICKS_A_SECOND = 4


class Limits(NamedTuple):
    steps: int = 100_000_000
    output: int = 16 << 20  # bytes
    seconds: float = 10  # only a backstop, for time spent inside the C library
    spare_steps: int = 0  # for a mutant that may be only slow


FULL = Limits()
SPARE_STEPS = 1_000_000
FILL = 0xFE  # each byte of unset memory
FILLS = (FILL, 0x00, 0x7F)  # as numbers: very negative, zero and very large
_UNSET_READ = 17  # as in `result.ENDINGS`


class RunRecord(NamedTuple):
    """One run, as the runtime saw it."""

    ending: int
    line: int
    status: int
    steps: int
    nanoseconds: int
    reals: bytes
    output: bytes
    values: bytes
    probes: bytes
    events: bytes
    states: bytes
    fault: bytes  # more words on why it stopped
    lapses: bytes  # reads of unset memory, and leaks, that did not stop it

    @property
    def behaviour(self) -> tuple[object, ...]:
        return self.ending, self.status, self.reals, self.output, self.values

    @property
    def is_normal(self) -> bool:
        return self.ending in (0, 1)  # it returned or exited, as in `result.ENDINGS`

    @property
    def is_abort(self) -> bool:
        return self.ending in (11, 12)  # it failed an assertion or called `abort`

    def limits(self) -> Limits:
        """The limits for a mutant, where this is the original's run of the same test."""
        output = min(10 * len(self.output) + (64 << 10), Limits().output)
        seconds = 2 + 50 * self.nanoseconds / 1e9
        return Limits(10_000 + 20 * self.steps, output, seconds, SPARE_STEPS)


def widest(originals: Iterable[RunRecord]) -> Limits:
    """Limits for a mutant that are enough for any of these tests."""
    return Limits._make(map(max, zip(*(each.limits() for each in originals), strict=True)))


class Job(NamedTuple):
    row: bytes  # `?` for each test to run
    mutant: int = 0
    site: int = 0  # the change on which to take notes


Input = tuple[bytes, bytes]  # arguments and standard input


def write_tests(
    path: Path,
    inputs: Sequence[Input],
    originals: Sequence[RunRecord] = (),
    limits: Limits = FULL,
    flags: Sequence[bytes] = (),
) -> None:
    """With the original's records, a worker can judge mutants; without, it can only record.

    A test's `flags` say which variables to compare in each of its calls.
    """
    with path.open("wb") as file:
        file.write(struct.pack("q", len(inputs)))
        for index, (arguments, stdin) in enumerate(inputs):
            expected = b""
            if originals:
                limits = originals[index].limits()
                parts = [*originals[index][5:8], flags[index] if flags else b""]
                parts += [b"", b"", b"", originals[index].lapses]
                header = _RECORD.pack(*originals[index][:5], *map(len, parts))
                expected = b"".join([header, *parts])
            file.write(header_of(limits, len(arguments), len(stdin), len(expected)))
            for data in (arguments + stdin, expected):
                file.write(data + bytes(-len(data) % 8))


def header_of(limits: Limits, arguments: int, stdin: int, expected: int) -> bytes:
    """What stands before a test's data, which has these sizes."""
    ticks = math.ceil(limits.seconds * _TICKS_A_SECOND)
    steps = limits.steps, limits.spare_steps
    return struct.pack("7q", *steps, limits.output, ticks, arguments, stdin, expected)


def record(
    executable: Executable,
    inputs: Sequence[Input],
    epoch: int = 0,
    fill: int = FILL,
    limits: Limits = FULL,
) -> list[RunRecord]:
    """Run the tests with no mutant active. `epoch` sets the make-believe clock."""
    with Scratch() as folder:
        write_tests(folder / "tests", inputs, limits=limits)
        job = Job(b"?" * len(inputs))
        data = _work(executable, folder / "tests", "record", [job], epoch=epoch, fill=fill)
    return _records(data, len(inputs))


def record_soundly(executable: Executable, inputs: Sequence[Input]) -> list[RunRecord]:
    """As `record`, but a run that depends on unset memory ends where it first reads it."""
    records = record(executable, inputs)
    doubtful = [index for index, run in enumerate(records) if unset_reads(run.lapses)]
    for fill in FILLS[1:]:
        if not doubtful:
            break
        limits = widest(records[index] for index in doubtful)
        limits = limits._replace(steps=min(limits.steps, FULL.steps), seconds=FULL.seconds)
        others = record(executable, [inputs[index] for index in doubtful], fill=fill, limits=limits)
        for index, other in zip(list(doubtful), others, strict=True):
            if other.behaviour != records[index].behaviour:
                records[index] = _stopped_at_unset_read(records[index])
                doubtful.remove(index)
    return records


def _stopped_at_unset_read(run: RunRecord) -> RunRecord:
    first, *rest = unset_reads(run.lapses)
    others = [
        b", or %b at @%d" % (each.words, each.line) for each in rest if each.kind == first.kind
    ]
    return run._replace(
        ending=_UNSET_READ, line=first.line, fault=b"".join([first.words, *others[:3]])
    )


def record_twice(
    executable: Executable, inputs: Sequence[Input]
) -> list[tuple[RunRecord, RunRecord]]:
    """The second run has another time of day, other addresses and the reverse order.

    A run that crashes or goes over budget is not repeated, and stands for both.
    """
    first = record_soundly(executable, inputs)
    ended = [index for index, run in enumerate(first) if run.is_normal or run.is_abort][::-1]
    second = dict(zip(ended, record(executable, [inputs[i] for i in ended], epoch=1), strict=True))
    return [(run, second.get(index, run)) for index, run in enumerate(first)]


def paths(
    executable: Executable, inputs: Sequence[Input], limits: Limits, mode: str = "path"
) -> list[RunRecord]:
    """Run the tests, each with its path: one `int` a mark or, in the mode "trace", as `trace`."""
    with Scratch() as folder:
        write_tests(folder / "tests", inputs, limits=limits)
        data = _work(executable, folder / "tests", mode, [Job(b"?" * len(inputs))])
    return _records(data, len(inputs))


def trace(
    executable: Executable, input: Input, jobs: Sequence[Job], original: RunRecord | None = None
) -> list[RunRecord]:
    """Run one test once for each job, with its path. `original` gives a mutant's limits."""
    with Scratch() as folder:
        write_tests(folder / "tests", [input], [original] if original else [])
        return _records(_work(executable, folder / "tests", "trace", jobs), len(jobs))


def replay(executable: Executable, tests: Path, jobs: Sequence[Job]) -> list[RunRecord]:
    """A record for each `?` of each job."""
    count = sum(job.row.count(b"?") for job in jobs)
    return _records(_work(executable, tests, "record", jobs), count)


def _records(data: bytes, count: int) -> list[RunRecord]:
    records, position = [], 0
    while position < len(data):
        numbers = _RECORD.unpack_from(data, position)
        position += _RECORD.size
        parts = []
        for size in numbers[5:]:
            parts.append(data[position : position + size])
            position += size
        records.append(RunRecord._make([*numbers[:5], *parts]))
    if len(records) != count:
        raise SetupError("The program overwrote the memory of the process that was running it.")
    return records


def judge(
    executable: Executable,
    tests: Path,
    jobs: Sequence[Job],
    tolerance: float,
    mode: str = "judge",
    may_share: bool = False,
    epoch: int = 0,
) -> list[bytes]:
    """Each job's row, with letters in place of `?`s. Jobs that may share a process save a fork."""
    data = _work(
        executable, tests, mode, jobs, epoch=epoch, tolerance=tolerance, may_share=may_share
    )
    width = len(data) // len(jobs)
    return [data[index * width : (index + 1) * width] for index in range(len(jobs))]


def _work(
    executable: Executable,
    tests: Path,
    mode: str,
    jobs: Iterable[Job],
    *,
    epoch: int = 0,
    fill: int = FILL,
    tolerance: float = 0,
    may_share: bool = False,
) -> bytes:
    isolation = "isolate" if executable.isolated else "share" if may_share else "loop"
    command: list[str | Path] = [
        executable.path,
        tests,
        mode,
        isolation,
        str(0 if executable.seeded else epoch),  # so `srand(time(NULL))` repeats
        str(fill),
        str(tolerance),
    ]
    with Scratch() as folder:
        requests = (struct.pack("2i", job.mutant, job.site) + job.row for job in jobs)
        done = execute(command, folder, b"".join(requests))
    if done.returncode != 0:
        reason = decode(done.stderr).strip() or f"it ended with status {done.returncode}"
        raise SetupError(f"A worker process was stopped, so there is no verdict: {reason}.")
    return done.stdout
