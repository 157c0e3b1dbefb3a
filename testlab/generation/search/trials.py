"""Try guesses on the original, and let the program itself say what standard input it wants."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from testlab.c.library import ABORTS
from testlab.c.source import decode, encode
from testlab.generation.search.hints import hints
from testlab.generation.search.oddities import odd_value
from testlab.generation.search.random_tests import TestMaker
from testlab.generation.search.roles import LONGEST
from testlab.programs.program import Program
from testlab.running.lapses import ABSURD_SIZE, NO_MEMORY, TOLERATED, kinds_of
from testlab.running.native.probes.feedback import Read, Summary, with_feedback
from testlab.running.records import Limits, RunRecord
from testlab.suites.calls import EntryCall, Test

SHORT = Limits(steps=20_000, output=1 << 16)
LONG = Limits(steps=500_000, output=1 << 20)
ABORTING = "abort"  # the label of a test that is odd only in how it ends
_REPAIRS = 4
_START, _ISOLATED_START = 50, 8_000  # steps, to start a run in a loop or in a process of its own


class Tryout(NamedTuple):
    test: Test
    record: RunRecord
    summary: Summary
    oddity: str  # a label, or "" for a test that makes sense


def cost(program: Program, record: RunRecord) -> int:
    """The work of a run, in steps."""
    start = _ISOLATED_START if program.runner.executable.isolated else _START
    return start + record.steps + len(record.output) // 4 + len(record.values) // 16


def try_out(program: Program, tests: Sequence[Test], limits: Limits = SHORT) -> list[Tryout]:
    runner, _ = with_feedback(program)
    trials = []
    for test, record in zip(tests, runner.record(tests, limits) if tests else (), strict=True):
        summary = Summary.of(record)
        trials.append(Tryout(test, record, summary, _oddity(program, test, record, summary)))
    return trials


def oddities(program: Program, tests: Sequence[Test]) -> list[str]:
    """A label for each test. The tests are run only if their values cannot tell."""
    if hints(program).reads_input or may_abort(program):
        return [trial.oddity for trial in try_out(program, tests, LONG)]
    return [odd_value(program, test) for test in tests]


def may_abort(program: Program) -> bool:
    return not program.interface.library_names.isdisjoint(ABORTS)


def _oddity(program: Program, test: Test, record: RunRecord, summary: Summary) -> str:
    if label := odd_value(program, test):
        return label
    if summary.failed_read:
        return "short_input" if summary.has_ended else "malformed_input"
    if kinds_of(record.lapses) & {NO_MEMORY, ABSURD_SIZE}:
        return "out_of_memory"
    if TOLERATED in kinds_of(record.lapses):
        return "undefined_behaviour"
    known = hints(program)
    if known.only_scans and record.is_normal:
        text = encode(program.interface.stdin_of(test.calls))
        if text[summary.bytes_read :].strip():
            return "extra_input"
        if known.reads_words and len(text.split()) != summary.values_read:
            return "malformed_input"
    return ABORTING if record.is_abort else ""


def completed(
    program: Program, maker: TestMaker, tests: Sequence[Test], limits: Limits = SHORT
) -> list[Tryout]:
    """As `try_out`, but standard input is first made to hold just what the program reads.

    Where a read fails, the input is cut, and goes on with values that suit that read. So a count
    gets as many values as it says, with no need to know that it is a count.
    """
    _, reads = with_feedback(program)
    done: list[Tryout] = []
    for attempt in range(_REPAIRS + 1):
        trials, tests = try_out(program, tests, limits), []
        for trial in trials:
            text, summary = encode(program.interface.stdin_of(trial.test.calls)), trial.summary
            if summary.failed_read and attempt < _REPAIRS:
                kept = decode(text[: summary.read_start])
                more = _more_input(maker, reads, reads[summary.failed_read - 1], kept, attempt)
                gap = "\n" if kept and not kept[-1].isspace() else ""
                tests.append(_with_stdin(program, trial.test, kept + gap + more))
            elif maker.hints.only_scans and text[summary.bytes_read :].strip():
                kept = decode(text[: summary.bytes_read])
                ending = "\n" if kept and not kept.endswith("\n") else ""
                test = _with_stdin(program, trial.test, kept + ending)
                oddity = _oddity(program, test, trial.record, summary)
                done.append(trial._replace(test=test, oddity=oddity))
            else:
                done.append(trial)
    return done


def _more_input(maker: TestMaker, reads: list[Read], failed: Read, kept: str, attempt: int) -> str:
    """Input for the reads of one loop, for as many passes as a number so far may ask for."""
    beside = [read for read in reads if read.scope is failed.scope]
    at = beside.index(failed)
    numbers = (int(number) for number in re.findall(r"(?<!\S)\d{1,4}(?!\S)", kept)[:3])
    passes = max([3**attempt, *(n for n in numbers if n <= LONGEST)])
    maker.begin()
    lines = [
        maker.text() + "\n" if read.format is None else maker.scanned(read.format)
        for _ in range(min(passes, 24))
        for read in beside[at:] + beside[:at]
    ]
    return "".join(lines) * -(-passes // 24)


def _with_stdin(program: Program, test: Test, text: str) -> Test:
    """The calls of a test share one input, so the first can hold all of it."""
    name = program.interface.stdin
    first, *rest = ({k: v for k, v in call.arguments.items() if k != name} for call in test.calls)
    if text or program.interface.is_main:
        first[name] = text
    return Test("", tuple(map(EntryCall, (first, *rest))))
