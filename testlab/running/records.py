"""What goes into one run, and what comes out of it."""

from collections.abc import Iterable
from typing import NamedTuple

from testlab.running.endings import ABORTS, NORMAL, Ending

SPARE_STEPS = 1_000_000
FILL = 0xFE  # each byte of unset memory
FILLS = (FILL, 0x00, 0x7F)  # as numbers: very negative, zero and very large


class Input(NamedTuple):
    """A test as bytes. Two tests that give the same to the program have equal inputs."""

    arguments: bytes
    stdin: bytes


class Limits(NamedTuple):
    steps: int = 100_000_000
    output: int = 16 << 20  # bytes
    seconds: float = 10  # only a backstop, for time spent inside the C library
    spare_steps: int = 0  # for a mutant that may be only slow


FULL = Limits()


class RunRecord(NamedTuple):
    """One run, as the runtime saw it. `Target.result` makes it fit for people to read."""

    ending: Ending
    line: int  # where it stopped
    status: int
    steps: int
    nanoseconds: int
    reals: bytes  # the reals among the values, which are compared with a tolerance
    output: bytes
    values: bytes  # what was observed after each call
    probes: bytes  # a flag for each probe: whether the run reached it
    events: bytes  # the path, if that was asked for
    states: bytes  # the variables along the path, if they were asked for
    fault: bytes  # more words on why it stopped
    lapses: bytes  # reads of unset memory, and leaks, that did not stop it

    @property
    def behaviour(self) -> tuple[object, ...]:
        return self.ending, self.status, self.reals, self.output, self.values

    @property
    def is_normal(self) -> bool:
        return self.ending in NORMAL

    @property
    def is_abort(self) -> bool:
        return self.ending in ABORTS

    @property
    def has_ended(self) -> bool:
        """Whether it returned, exited or aborted, so that a test could expect what it did."""
        return self.is_normal or self.is_abort

    @property
    def has_passed(self) -> bool:
        """For a test in C: whether it ended normally, with the status 0."""
        return self.is_normal and not self.status

    def limits(self) -> Limits:
        """The limits for a mutant, where this is the original's run of the same test."""
        output = min(10 * len(self.output) + (64 << 10), FULL.output)
        seconds = 2 + 50 * self.nanoseconds / 1e9
        return Limits(10_000 + 20 * self.steps, output, seconds, SPARE_STEPS)


def widest(originals: Iterable[RunRecord]) -> Limits:
    """Limits for a mutant that are enough for any of these tests."""
    columns = zip(*(original.limits() for original in originals), strict=True)
    return Limits._make(max(column) for column in columns)
