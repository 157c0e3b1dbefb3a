"""Run the original on each part of a suite."""

from testlab.programs.original import Original, _message, run_original
from testlab.programs.parts import parts
from testlab.programs.program import Program
from testlab.suites.suite import Suite
from testlab.support.errors import OriginalFailsError


def run_parts(program: Program, suite: Suite, *, skip_failing: bool) -> list[Original]:
    """As `run_original`, for each part of a suite that may be in C."""
    originals = []
    for own, tests in parts(program, suite):
        try:
            originals.append(run_original(own, tests, skip_failing=True))
        except OriginalFailsError as error:
            originals.append(Original(own, tests[:0], [], [], error.failures))
    failures = {name: why for original in originals for name, why in original.failures.items()}
    if failures and not (skip_failing and len(failures) < len(suite)):
        raise OriginalFailsError(_message(failures, len(suite)), failures)
    return originals
