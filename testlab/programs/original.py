"""Run the original first. Only a test that it passes, twice alike, can judge a mutant."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from testlab.c import classroom
from testlab.programs.c_tests.trials import how_it_failed
from testlab.programs.expected import missed
from testlab.programs.parts import parts
from testlab.programs.program import Program
from testlab.running.batch import Batch
from testlab.running.endings import Ending
from testlab.running.lapses import UNSET_READ, unset_reads
from testlab.running.last_values import Calls, ended, last_values, missed_check
from testlab.running.records import FULL, Input, Limits, RunRecord
from testlab.running.result import brief, with_lines
from testlab.suites.calls import Test
from testlab.suites.suite import Suite
from testlab.support.errors import LabWarning, OriginalFailsError
from testlab.support.system import Threads, batched, progress

TwoRuns = tuple[RunRecord, RunRecord]
_BATCH = 250
_SHOWN, _NAMED = 10, 100  # how many failures are listed with their reasons, and then by name
_READERS = {"getchar", "getc", "fgetc", "fgets", "scanf", "fscanf"} | classroom.READERS


@dataclass(frozen=True)
class Original:
    """The tests that the original passes, and what it did on each."""

    program: Program
    suite: Suite
    inputs: list[Input]
    records: list[RunRecord]
    failures: dict[str, str]  # the other tests, and why

    @cached_property
    def batch(self) -> Batch:
        """All of the tests, ready for a runner to judge mutants on."""
        return self.batch_with(RunRecord.limits)

    def batch_with(self, limits: Callable[[RunRecord], Limits]) -> Batch:
        """The same, with other limits. They follow from the original's run of each test."""
        tolerance = self.program.tolerance
        return Batch.to_judge(self.inputs, self.records, tolerance=tolerance, limits=limits)

    def batch_of(self, index: int) -> Batch:
        inputs, records = [self.inputs[index]], [self.records[index]]
        return Batch.to_judge(inputs, records, tolerance=self.program.tolerance)


def run_original(
    program: Program, suite: Suite, *, skip_failing: bool, explains: bool = True
) -> Original:
    """Raise `OriginalFailsError` if it fails a test, unless such tests may be skipped.

    With `explains`, failures get hints, and reads of unset memory a warning.
    """
    original = _tried(program, suite, explains)
    _require_passes([original], skip_failing)
    if explains:
        _warn_of_unset_reads(program, original.records)
    return original


def run_parts(program: Program, suite: Suite, *, skip_failing: bool) -> list[Original]:
    """As `run_original`, for each part of a suite that may be in C."""
    originals = [_tried(*part, explains=True) for part in parts(program, suite)]
    _require_passes(originals, skip_failing)
    for original in originals:
        _warn_of_unset_reads(original.program, original.records)
    return originals


def with_passing(original: Original, test: Test) -> Original | None:
    """A part with one more test in C, or None if it fails that test."""
    program = original.program
    inputs = program.pack([test])
    ((first, second),) = program.runner.record_twice(inputs)
    if any(record.status or not record.is_normal for record in (first, second)):
        return None
    return replace(
        original,
        suite=program.suite([*original.suite, test]),
        inputs=original.inputs + inputs,
        records=[*original.records, first],
    )


def _require_passes(originals: Sequence[Original], skip_failing: bool) -> None:
    failures = {name: why for original in originals for name, why in original.failures.items()}
    passed = sum(len(original.suite) for original in originals)
    if failures and not (skip_failing and passed):
        raise OriginalFailsError(_message(failures, passed + len(failures)), failures)


def _tried(program: Program, suite: Suite, explains: bool) -> Original:
    inputs = program.pack(suite)
    pairs = _run_twice(program, inputs)
    failures = _failures(program, suite, pairs)
    if explains:
        for name in list(failures)[:_SHOWN]:
            failures[name] += _hint(program, suite[name], failures[name])
    passed = [index for index, test in enumerate(suite) if test.name not in failures]
    kept = suite.only(set(suite.names) - failures.keys()) if failures else suite
    records = [pairs[index][0] for index in passed]
    return Original(program, kept, [inputs[index] for index in passed], records, failures)


def _run_twice(program: Program, inputs: list[Input]) -> list[TwoRuns]:
    runner, pairs = program.runner, []
    batches = [inputs[start : start + _BATCH] for start in range(0, len(inputs), _BATCH)]
    with Threads() as pool, progress("Running the original", len(inputs), "tests") as advance:
        for done in pool.map(runner.record_twice, batches):
            pairs += done
            advance(len(done))
    return pairs


def _failures(program: Program, suite: Suite, pairs: Sequence[TwoRuns]) -> dict[str, str]:
    reasons = {
        test.name: _failure(program, test, *pair) for test, pair in zip(suite, pairs, strict=True)
    }
    with_checks = [test for test in suite if test.has_checks and not reasons[test.name]]
    for tests in batched(with_checks, 1):
        for test, calls in zip(tests, watch_twice(program, tests), strict=True):
            reasons[test.name] = _failed_check(program, test, *calls)
    return {name: reason for name, reason in reasons.items() if reason}


def _warn_of_unset_reads(program: Program, records: Sequence[RunRecord]) -> None:
    distinct = dict.fromkeys(run.lapses for run in records)
    found = (read for data in distinct for read in unset_reads(data) if read.kind == UNSET_READ)
    places = dict.fromkeys(b"%b at @%d" % (read.words, read.line) for read in found)
    if places:
        reads = with_lines(b"; ".join(list(places)[:_SHOWN]), program.sources)
        message = f"The program reads memory that was never set: {reads}. No test's result "
        warnings.warn(
            message + "depends on it, but C leaves it undefined.", LabWarning, stacklevel=5
        )


def _failure(program: Program, test: Test, first: RunRecord, second: RunRecord) -> str | None:
    if program.has_c_tests and (first.status or not first.is_normal):
        return how_it_failed(program.runner, test)
    if not (first.is_normal or (first.is_abort and test.expects_abort)):
        return program.result(first, test).reason
    if program.behaviour(first) != program.behaviour(second):
        return "differed between two runs, as it may with the time or an address"
    if not any(call.expected for call in test.calls):
        return None
    return missed(program, test, program.result(first, test))


def watch_twice(program: Program, tests: Sequence[Test]) -> list[tuple[Calls, Calls]]:
    """The last values in each call of each test, in two runs with other times and addresses."""
    inputs, variables = program.pack(tests), list(program.variables.watched.values())
    runs = []
    for epoch in (0, 1):
        records = ended(tests, program.guarded.record(inputs, epoch=epoch))
        runs.append([last_values(r, t, variables) for r, t in zip(records, tests, strict=True)])
    return list(zip(*runs, strict=True))


def _failed_check(program: Program, test: Test, first: Calls, second: Calls) -> str | None:
    variables = program.variables.watched
    for calls, when in ((first, ""), (second, "in a second run ")):
        if found := missed_check(test, calls, variables, program.tolerance):
            name, expected, actual, which = found
            left, wanted = (brief(value, type=variables[name].type) for value in (actual, expected))
            return f"{when}left {name} as {left}, but {wanted} was expected{which}"
    return None


def _hint(program: Program, test: Test, reason: str) -> str:
    """The place or the likely cause, for slips that beginners often make."""
    from testlab.programs.trace import trace_test  # only now, since few tests fail

    if reason == Ending.FAULT.reason and (steps := trace_test(program, test)) and steps.is_complete:
        return f" at {steps[-1].node.span.file.name}:{steps[-1].line}"
    if program.has_c_tests:
        is_long = reason.startswith(Ending.OUT_OF_STEPS.reason)
        return f". A test may take {FULL.steps:,} steps, so give it less to do" if is_long else ""
    if (
        reason.startswith((Ending.ASSERTION.reason, Ending.ABORTED.reason))
        and not test.expects_abort
    ):
        return ". If it should, let the test expect an abort"
    reads = any(_READERS & set(unit.external) for unit in program.units)
    if reason.startswith(Ending.OUT_OF_STEPS.reason) and reads:
        return ". If it waits for more input there, note that the test's input ends"
    return ""


def _message(failures: dict[str, str], total: int) -> str:
    lines = [f"The original program fails {len(failures)} of {total} tests, so there is no score."]
    lines += [f"  {name}: {reason}" for name, reason in list(failures.items())[:_SHOWN]]
    rest = list(failures)[_SHOWN:]
    if len(rest) > _NAMED:
        rest = [*rest[:_NAMED], "..."]
    if rest:
        lines.append(f"  and {', '.join(rest)}")
    advice = "Repair the program or the tests."
    if len(failures) < total:
        advice += (
            " To set them aside, give skip_failing=True to tl.run or tl.rank, "
            "or --skip-failing to the command run or oracle."
        )
    lines.append(advice)
    return "\n".join(lines)
