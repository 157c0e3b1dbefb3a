"""Run tests in C on the original with a log, and say how one has failed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from testlab.c.source import Sources, printable
from testlab.running.endings import Ending
from testlab.running.native.instrumenter.log import LogEntry
from testlab.running.native.probes import choosing
from testlab.running.records import RunRecord
from testlab.running.result import with_lines
from testlab.running.runner import Runner
from testlab.suites.calls import EntryCall, Test
from testlab.suites.failing import COLOUR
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


_PLACE = re.compile(r"\.[ch]:\d")
_VALUES = re.compile(r"(?i)\b(expected|got|actual)\b|\[ +ERROR +\]")
_BAD_NEWS = re.compile(r"(?i)fail|error|not ok")
_SUMMARY = re.compile(
    r"(?i)\b\d+ (tests?|test\(s\)|unit tests?|failures?|passed|failed)\b"
    r"|\b(pass|fail|run|error|checks)\w*: *\d+(,|$)|^\W*(fail(ed)?|f|\.+|ok)?\W*$"
    r"|\[ +(FAILED|RUN) +\]|^Test \S+\.\.\.|^Running suite|:PASS$"
)


def how_it_failed(runner: Runner, test: Test) -> str:
    """In the test's own words, with its line."""
    (trial,) = trials(runner, [test])
    result, sources = runner.target.result(trial.record, test), runner.target.sources
    if trial.record.ending == Ending.ASSERTION:
        return _with_code(result.reason, sources)
    if result.reason and not result.is_abort:
        return result.reason
    words = _message(f"{result.stdout}\n{result.stderr}")
    reason = result.reason or "failed"
    marked = [entry.value for entry in trial.log if entry.label == choosing.FAILED and entry.value]
    if marked and not _PLACE.search(reason + words):
        reason += with_lines(b" at @%d" % marked[0], sources)
    if words:
        return f"{reason}: {words}"
    if reason == "failed":
        return f"failed: its program ended with the status {trial.record.status}"
    return _with_code(reason, sources)


def _message(output: str) -> str:
    """The few lines that say what went wrong, without a framework's banners and totals."""
    plain = re.sub(r":\n\t", ": ", COLOUR.sub("", printable(output)))
    distinct = dict.fromkeys(line.strip() for line in plain.splitlines())
    lines = [line for line in distinct if _is_placed_failure(line) or not _SUMMARY.search(line)]
    exact = [line for line in lines if _PLACE.search(line) or _VALUES.search(line)]
    chosen = exact or [line for line in lines if _BAD_NEWS.search(line)] or lines[-2:]
    return " | ".join(clipped(line, 200) for line in chosen[:3])


def _is_placed_failure(line: str) -> bool:
    return bool(_PLACE.search(line) and _BAD_NEWS.search(line)) and not line.endswith(":PASS")


def _with_code(reason: str, sources: Sources) -> str:
    """A reason that ends with a place, and then the line of C that is there."""
    place = re.search(r" at (.+):(\d+)$", reason)
    if not (place and (file := sources.find(place[1]))):
        return reason
    return f"{reason}: {clipped(printable(file.lines[int(place[2]) - 1].strip()), 200)}"
