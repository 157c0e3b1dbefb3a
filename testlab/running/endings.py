"""The ways in which a run can end."""

from enum import IntEnum


class Ending(IntEnum):
    """The numbers are those of `enum testlab_ending` in `native/runtime/testlab.h`."""

    RETURNED = 0
    EXITED = 1
    OUT_OF_STEPS = 2
    OUT_OF_OUTPUT = 3
    OUT_OF_TIME = 4
    ZERO_DIVISOR = 5
    QUOTIENT_OVERFLOW = 6
    BAD_SHIFT = 7
    BAD_INDEX = 8
    BAD_POINTER = 9
    BAD_FREE = 10
    ASSERTION = 11
    ABORTED = 12
    TRAPPED = 13
    STACK_OVERFLOW = 14
    FAULT = 15
    DEAD_OBJECT = 16
    UNSET_READ = 17
    CONSTANT_WRITTEN = 18
    MISUSE = 19
    LEAKED = 20

    @property
    def kind(self) -> str:
        """As `Result.ending` gives it."""
        if self in NORMAL:
            return self.name.lower()
        return "over budget" if self in OVER_BUDGET else "crashed"

    @property
    def reason(self) -> str:
        """What the program did, in words. A normal end needs no reason."""
        return "" if self in NORMAL else _REASONS[self]


NORMAL = frozenset({Ending.RETURNED, Ending.EXITED})
OVER_BUDGET = frozenset({Ending.OUT_OF_STEPS, Ending.OUT_OF_OUTPUT, Ending.OUT_OF_TIME})
ABORTS = frozenset({Ending.ASSERTION, Ending.ABORTED})  # a test may expect these

_REASONS = {
    Ending.OUT_OF_STEPS: "ran out of steps",
    Ending.OUT_OF_OUTPUT: "printed past the limit on output",
    Ending.OUT_OF_TIME: "ran out of time",
    Ending.ZERO_DIVISOR: "divided by zero",
    Ending.QUOTIENT_OVERFLOW: "divided the smallest integer by -1",
    Ending.BAD_SHIFT: "shifted by a count outside the width of the type",
    Ending.BAD_INDEX: "indexed out of bounds",
    Ending.BAD_POINTER: "used a null or uninitialised pointer",
    Ending.BAD_FREE: "freed memory that was not allocated",
    Ending.ASSERTION: "failed an assertion",
    Ending.ABORTED: "called abort",
    Ending.TRAPPED: "hit a trap",
    Ending.STACK_OVERFLOW: "overflowed the stack",
    Ending.FAULT: "made an invalid memory access",
    Ending.DEAD_OBJECT: "used memory whose life was over",
    Ending.UNSET_READ: "read memory that was never set",
    Ending.CONSTANT_WRITTEN: "wrote to a constant",
    Ending.MISUSE: "misused a library function",
    Ending.LEAKED: "leaked memory",
}
