"""Run tests in C on the original with a log, and say how one has failed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from testlab.c.source import printable
from testlab.running.endings import Ending
from testlab.running.native.instrumenter.log import LogEntry
from testlab.running.native.probes import choosing
from testlab.running.records import RunRecord
from testlab.running.result import with_lines
from testlab.running.runner import Runner
from testlab.suites.calls import EntryCall, Test
from testlab.support.wording import clipped


@dataclass(frozen=True)
class TrialRun:
    """One run of some tests, with its log."""

    row: Test
    record: RunRecord
    log: list[LogEntry]

    @property
    def has_passed(self) -> bool:
        return self.record.is_normal and self.record.status == 0

    @property
    def labels(self) -> list[Any]:
        return [entry.label for entry in self.log]


def trials(runner: Runner, rows: Sequence[Test]) -> list[TrialRun]:
    surveys = []
    for row in rows:
        words: Any = row.arguments["args"]
        arguments = row.arguments | {"args": [choosing.surveying(words[0]), *words[1:]]}
        surveys.append(Test(row.name, (EntryCall(arguments),)))
    records, log = runner.record(surveys), runner.executable.log
    return [
        TrialRun(row, record, log.read(record.events))
        for row, record in zip(rows, records, strict=True)
    ]


_TELLING = re.compile(r"(?i)\.[ch]:\d+|fail|error|expected|\bgot\b|actual|not ok")
_SUMMARY = re.compile(
    r"(?i)\b\d+ (tests?|test\(s\)|unit tests?|failures?|passed|failed)\b"
    r"|\b(pass|fail|run|error|checks)\w*: *\d+(,|$)|^\W*(fail(ed)?|f|\.+|ok)?\W*$"
    r"|\[ +(FAILED|RUN) +\]|^Test \S+\.\.\.|^Running suite"
)


def how_it_failed(runner: Runner, test: Test) -> str:
    """In the test's own words, with its line."""
    (trial,) = trials(runner, [test])
    result = runner.target.result(trial.record, test)
    if trial.record.ending == Ending.ASSERTION:
        return f"{result.reason}: {_line_at(runner, result.reason)}"
    output = re.sub(r"\x1b\[[\d;]*m", "", printable(f"{result.stdout}\n{result.stderr}"))
    lines = [line.strip() for line in re.sub(r":\n\t", ": ", output).splitlines()]
    lines = [line for line in lines if not _SUMMARY.search(line)]
    telling = [line for line in lines if _TELLING.search(line)]
    words = " | ".join(clipped(line, 200) for line in telling[:3] or lines[-2:])
    if result.reason:
        return f"{result.reason}: {words}" if telling else result.reason
    marked = [entry.value for entry in trial.log if entry.label == choosing.FAILED and entry.value]
    if marked and not re.search(r"\.[ch]:\d", words):
        reason = with_lines(b"failed at @%d" % marked[0], runner.target.sources)
        return f"{reason}: {words or _line_at(runner, reason)}"
    return f"failed: {words or f'its program ended with the status {trial.record.status}'}"


def _line_at(runner: Runner, reason: str) -> str:
    name, _, number = reason.partition(" at ")[2].rpartition(":")
    file = runner.target.sources.find(name)
    return clipped(printable(file.lines[int(number) - 1].strip()), 200) if file else ""
