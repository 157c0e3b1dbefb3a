"""Run each test of a file alone on the original, to learn which of them can be columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeGuard

from testlab.c import tree, types
from testlab.c.source import Span, printable
from testlab.programs.c_tests.mains import ACUTEST_TABLE, NoTestsError
from testlab.programs.gathering import Gatherer
from testlab.running.endings import Ending
from testlab.running.native.probes import choosing
from testlab.running.native.probes.choosing import WAYS, Way
from testlab.running.records import RunRecord
from testlab.running.runner import Runner
from testlab.suites import failing
from testlab.suites.c_tests import CTest, TestFile
from testlab.suites.calls import EntryCall, Test
from testlab.suites.finding import Found, FoundTest
from testlab.suites.mentions import callee_name
from testlab.support.errors import SuiteError
from testlab.support.wording import clipped, few_names


@dataclass(frozen=True)
class TrialRun:
    """One run of some tests, with its log."""

    row: Test
    record: RunRecord
    log: list[Any]

    @property
    def has_passed(self) -> bool:
        return self.record.is_normal and self.record.status == 0

    def logged(self, kind: str) -> list[Any]:
        return [about for found, about in self.log if found == kind]


def trials(runner: Runner, rows: Sequence[Test]) -> list[TrialRun]:
    surveys = []
    for row in rows:
        words: Any = row.arguments["args"]
        arguments = row.arguments | {"args": [choosing.surveying(words[0]), *words[1:]]}
        surveys.append(Test(row.name, (EntryCall(arguments),)))
    records, log = runner.record(surveys), runner.executable.log
    return [
        TrialRun(row, record, [entry.label for entry in log.read(record.events)])
        for row, record in zip(rows, records, strict=True)
    ]


class Survey:
    def __init__(self, file: TestFile, gatherer: Gatherer) -> None:
        self._file, self._gatherer = file, gatherer
        self._runner = gatherer.program.runner
        self._found = self._runner.target.found_tests
        self._tests = {test.name: test for test in self._found.tests}
        self._notes: list[str] = []
        self._ignored: dict[str, str] = {}

    def columns(self) -> list[CTest]:
        code = self._found.code
        if not self._tests and not any(map(code.uses_module, code.functions)):
            raise NoTestsError(self._file.name)
        groups = self._groups() if self._tests else {(): self._run(WAYS[0], [[]])[0]}
        self._note_blindness()
        if self._ignored:
            self._notes.append(
                f"These tests of {self._file.name} are ignored, so they have no column: "
                f"{few_names(list(self._ignored), 100)}."
            )
        if not groups:
            raise SuiteError(f"No test runs. {self._notes[-1]}")
        file = replace(self._file, notes=tuple(self._notes), ignored=self._ignored)
        return [self._column(file, names, trial.row) for names, trial in groups.items()]

    def _column(self, file: TestFile, names: tuple[str, ...], row: Test) -> CTest:
        test = self._tests[names[0]] if len(names) == 1 else FoundTest("main", self._found.main)
        where = test.function.origin.extent
        if not file.sources.find(where.file.name):  # we wrote this `main`
            where = Span(file.file, 0, 0)
        return CTest(test.name, row.calls, file, names or ("main",), where.file.name, where.line)

    def _run(self, way: Way, groups: Sequence[Sequence[str]]) -> list[TrialRun]:
        rows = []
        for names in groups:
            words = [way.word(names)]
            if self._found.code.public(ACUTEST_TABLE):
                words += ["--no-exec", "--", *(self._tests[name].label for name in names)]
            arguments: Any = {"args": words, "stdin": ""}
            rows.append(Test("", (EntryCall(arguments),)))
        return trials(self._runner, self._gatherer.complete(rows))

    def _groups(self) -> dict[tuple[str, ...], TrialRun]:
        """The tests that run together, which as a rule are single ones, in the order of a run."""
        (whole,) = self._run(WAYS[0], [list(self._tests)])
        names = list(self._tests)
        entered = [name for name in whole.logged(choosing.ENTERED) if name != "main"]
        if whole.has_passed:
            names = list(dict.fromkeys([*filter(self._tests.__contains__, entered), *names]))
        way, alone = self._best_way(names)
        for name in names:
            trial = alone[name]
            if trial.has_passed and trial.logged(choosing.IGNORED):
                self._ignored[name] = "it asks to be ignored"
            elif trial.has_passed and name not in trial.logged(choosing.ENTERED):
                if name not in entered:
                    self._ignored[name] = "`main` never runs it"
                    continue
                alone[name] = replace(trial, record=trial.record._replace(status=1))
        names = [name for name in names if name not in self._ignored]
        singles: dict[tuple[str, ...], TrialRun] = {(name,): alone[name] for name in names}
        unfit = [name for name in names if not alone[name].has_passed]
        if not unfit:
            if names and not whole.has_passed:
                self._notes.append(
                    f"The tests of {self._file.name} pass one at a time, but not all in one run. "
                    "One of them leaves something behind. Each column starts afresh."
                )
            return singles
        if not whole.has_passed:
            return self._without_failing(way, singles, unfit)
        self._note_order(unfit)
        return {tuple(names): whole}

    def _best_way(self, names: Sequence[str]) -> tuple[Way, dict[str, TrialRun]]:
        """The first way of leaving tests out under which the most pass alone."""
        has_results = any(test.function.result != types.VOID for test in self._tests.values())
        tried = {}
        for way in (way for way in WAYS if has_results or not way.passing):
            tried[way] = self._run(way, [[name] for name in names])
            if all(trial.has_passed for trial in tried[way]):
                break
        best = max(tried, key=lambda way: sum(trial.has_passed for trial in tried[way]))
        return best, dict(zip(names, tried[best], strict=True))

    def _without_failing(
        self, way: Way, singles: dict[tuple[str, ...], TrialRun], unfit: Sequence[str]
    ) -> dict[tuple[str, ...], TrialRun]:
        """Some tests really fail. Others may only need those that come before them."""
        sound: list[str] = []
        for (name,) in singles:
            if name not in unfit or (sound and self._run(way, [[*sound, name]])[0].has_passed):
                sound.append(name)
        if not (dependent := [name for name in unfit if name in sound]):
            return singles
        self._note_order(dependent)
        rest = {names: trial for names, trial in singles.items() if names[0] not in sound}
        return {tuple(sound): self._run(way, [sound])[0]} | rest

    def _note_order(self, dependent: Sequence[str]) -> None:
        self._notes.append(
            f"The tests of {self._file.name} run as one column, `main`, because these pass in "
            f"order but not alone: {few_names(dependent)}. Let each test set up what it needs, "
            "and let `main` not count on how many have run."
        )

    def _note_blindness(self) -> None:
        found, name = self._found, self._file.name
        if _reports_failures(found):
            return
        calls = {callee_name(node) for function in found.outside for node in function.walk()}
        if found.marks or calls & choosing.WATCHED - {"exit"}:
            self._notes.append(
                f"The `main` of {name} returns 0 even if a test fails. testlab takes a failure "
                "that is counted or printed as a failure. Let `main` return non-zero then."
            )
        elif not any(map(failing.asks_library, found.code.functions)):
            self._notes.append(
                f"No test of {name} can fail: it has no assertion, and its `main` returns 0. "
                "What a test prints does not count, so only a mutant that crashes, loops or leaks "
                "is killed. Check results with `assert`."
            )


def _reports_failures(found: Found) -> bool:
    """Whether the runners have a way to end with another status than 0."""
    results = [node.value for node in found.main.walk() if isinstance(node, tree.Return)]
    nodes = (node for function in found.outside for node in function.walk())
    results += [next(iter(node.arguments), None) for node in nodes if _is_exit(node)]
    return any(value and getattr(value, "value", None) != 0 for value in results)


def _is_exit(node: tree.Node) -> TypeGuard[tree.Call]:
    return callee_name(node) == "exit"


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
    marks = trial.logged(choosing.FAILED)
    place = f" at {marks[0].file.name}:{marks[0].line}" if marks else ""
    if not (place or words):
        return f"failed: its program ended with the status {trial.record.status}"
    return f"failed{place}: {words or marks[0].text}"


def _line_at(runner: Runner, reason: str) -> str:
    name, _, number = reason.partition(" at ")[2].rpartition(":")
    file = runner.target.sources.find(name)
    return clipped(printable(file.lines[int(number) - 1].strip()), 200) if file else ""
