"""What `check` gives."""

from dataclasses import dataclass
from typing import Literal

from testlab.programs.program import Program
from testlab.programs.trace import Trace
from testlab.suites.suite import Test
from testlab.support.displayable import Displayable


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Displayable):
    """Whether a formula holds on every run and, if it does not, a run that breaks it."""

    program: Program
    formula: str
    verdict: Literal["holds", "violated", "unknown"]
    reason: str  # how it was proved, how the test breaks it, or why it is unknown
    test: Test | None = None  # with expected results, if it ends normally
    trace: Trace | None = None  # of that test on the compiled program
    step: int | None = None  # of the trace, at which the violation shows; `F p` fails at none
    cycle: range | None = None  # the steps of the trace that an endless run repeats

    def __bool__(self) -> bool:
        """True only for a proof, so that `assert check(...)` means what it says."""
        return self.verdict == "holds"

    def __repr__(self) -> str:
        lines = [f"Verdict on {self.formula}: {self.verdict}"]
        if self.test:
            lines.append("; ".join(f"{self.program.entry}{call!r}" for call in self.test.calls))
        return "\n  ".join([*lines, self.reason])
