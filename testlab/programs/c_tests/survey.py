"""Run each test of a file alone on the original, to learn which of them can be columns."""

from collections.abc import Sequence
from dataclasses import replace
from posixpath import dirname
from typing import Any

from testlab.c import rules, tree, types
from testlab.c.naming import callee_name
from testlab.c.source import Span
from testlab.programs.c_tests.mains import ACUTEST_TABLE, NoTestsError
from testlab.programs.c_tests.trials import TrialRun, trials
from testlab.programs.gathering import Gatherer
from testlab.running.native.probes import choosing
from testlab.running.native.probes.choosing import WAYS, Way
from testlab.suites import failing
from testlab.suites.assertions import Assertions
from testlab.suites.c_tests import CTest, TestFile
from testlab.suites.calls import EntryCall, Test
from testlab.suites.finding import SETS_UP, Found, FoundTest, is_named_as_test
from testlab.support.wording import few_names

Groups = dict[tuple[str, ...], TrialRun]  # by the names of the tests that run together
_NEVER_RUN, _ASKS = "`main` never runs it", "it asks to be ignored"


def choosing_row(found: Found, way: Way, names: Sequence[str]) -> Test:
    """The row for a test program that runs these of its tests."""
    words = [way.word(names)]
    if found.code.public(ACUTEST_TABLE):
        labels = {test.name: test.label for test in found.tests}
        words += ["--no-exec", "--", *(labels.get(name, "") for name in names)]
    arguments: Any = {"args": words, "stdin": ""}
    return Test("", (EntryCall(arguments),))


class Survey:
    def __init__(self, file: TestFile, gatherer: Gatherer) -> None:
        self._file, self._gatherer = file, gatherer
        self._runner = gatherer.program.runner
        self._found = self._runner.target.found_tests
        self._tests = {test.name: test for test in self._found.tests}
        if self._found.own_checks:
            self._tests["main"] = FoundTest("main", self._found.main)
        self._notes: list[str] = []
        self._ignored = {
            name: _ASKS if function.origin.extent.text.startswith("IGNORE") else _NEVER_RUN
            for name, function in self._found.forgotten.items()
        }

    def columns(self) -> list[CTest]:
        code = self._found.code
        if not self._tests and not any(map(code.uses_module, code.functions)):
            raise NoTestsError.of(self._file.name)
        groups = self._groups() if self._tests else self._as_one()
        self._note_blindness()
        self._note_words()
        for why in dict.fromkeys(self._ignored.values()):
            names = [name for name in self._ignored if self._ignored[name] == why]
            self._notes.append(_without_column(self._file, names, why))
        if not groups:
            raise NoTestsError(f"{' '.join(self._notes)} It has no other test.")
        has_main = self._file.sources.find(self._found.main.origin.extent.file.name)
        file = replace(self._file, notes=tuple(self._notes), ignored=self._ignored)
        file = replace(file, has_main=bool(has_main or code.public(ACUTEST_TABLE)))
        return [self._column(file, names, trial.row) for names, trial in groups.items()]

    def _column(self, file: TestFile, names: tuple[str, ...], row: Test) -> CTest:
        test = self._tests[names[0]] if len(names) == 1 else FoundTest("main", self._found.main)
        where = test.function.origin.extent
        if not file.sources.find(where.file.name):  # we wrote this `main`
            where = Span(file.file, 0, 0)
        return CTest(test.name, row.calls, file, names or ("main",), where.file.name, where.line)

    def _run(self, way: Way, groups: Sequence[Sequence[str]]) -> list[TrialRun]:
        rows = [choosing_row(self._found, way, names) for names in groups]
        return trials(self._runner, self._gatherer.complete(rows))

    def _as_one(self) -> Groups:
        self._notes.append(
            f"{self._file.name} runs as one column, `main`, because no test functions can be told "
            "apart in it. For a column each, let `main` call functions named like `test_push`."
        )
        return {(): self._run(WAYS[0], [[]])[0]}

    def _groups(self) -> Groups:
        """The tests that run together, which as a rule are single ones, in the order of a run."""
        (whole,) = self._run(WAYS[0], [list(self._tests)])
        entered = [name for name in whole.labels if name in self._tests]
        names = list(dict.fromkeys([*(entered if whole.has_passed else ()), *self._tests]))
        way, alone, unfit = self._best_way(names, entered)
        if unfit and self._may_set_up(names[0]):
            after = {name: self._run(way, [[names[0], name]])[0] for name in unfit}
            if all(trial.has_passed and name in trial.labels for name, trial in after.items()):
                self._notes.append(
                    f"In {self._file.name}, {names[0]} also runs before the tests that need it, "
                    f"so they share its kills: {few_names(unfit)}."
                )
                alone, unfit = alone | after, []
        for name in (name for name in names if name not in unfit):
            if choosing.IGNORED in alone[name].labels:
                self._ignored[name] = _ASKS
            elif name not in alone[name].labels:
                self._ignored[name] = _NEVER_RUN
        names = [name for name in names if name not in self._ignored]
        singles: Groups = {(name,): alone[name] for name in names}
        if unfit and whole.has_passed:
            self._note_order(unfit)
            return {tuple(names): whole}
        checks = self._found.own_checks
        if checks and not (way.skips and self._found.sites.issuperset(checks)):
            self._notes.append(
                f"The checks in the `main` of {self._file.name} cannot be left out, so every "
                "column shares their kills. Move them into a test function."
            )
        if unfit:
            return self._without_failing(way, singles, unfit)
        if names and not whole.has_passed:
            self._notes.append(
                f"The tests of {self._file.name} pass one at a time, but not all in one run. "
                "One of them leaves something behind. Each column starts afresh."
            )
        return singles

    def _may_set_up(self, name: str) -> bool:
        """Whether the first test may be a fixture that is called once."""
        checks = map(failing.is_check, self._found.code.with_helpers(self._tests[name].function))
        return not is_named_as_test(name) and bool(SETS_UP.search(name) or not any(checks))

    def _best_way(
        self, names: Sequence[str], entered: Sequence[str]
    ) -> tuple[Way, dict[str, TrialRun], list[str]]:
        """The best way to leave tests out, each test's run alone, and the tests that fail so."""
        has_results = any(test.function.result != types.VOID for test in self._found.tests)
        tried = []
        for way in (way for way in WAYS if has_results or not way.passing):
            alone = dict(zip(names, self._run(way, [[name] for name in names]), strict=True))
            unfit = [
                name
                for name, trial in alone.items()
                if not trial.has_passed or (name in entered and name not in trial.labels)
            ]
            tried.append((way, alone, unfit))
            if not unfit:
                break
        return min(tried, key=lambda attempt: len(attempt[2]))

    def _without_failing(self, way: Way, singles: Groups, unfit: Sequence[str]) -> Groups:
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
        if silenced := found.code.silenced:
            self._notes.append(
                f"NDEBUG is defined in {few_names(silenced)}, or in a header or a flag, so "
                "`assert` checks nothing there. Write `#undef NDEBUG` and then "
                "`#include <assert.h>` after the other headers."
            )
        if _reports_failures(found):
            return
        calls = {callee_name(node) for function in found.outside for node in function.walk()}
        if found.verdicts.heeded or calls & choosing.WATCHED - {"exit"}:
            self._notes.append(
                f"The `main` of {name} returns 0 even if a test fails. testlab takes a failure "
                "that is counted or printed as a failure. Let `main` return non-zero then."
            )
        elif not (silenced or any(map(self._can_fail, found.code.functions))):
            self._notes.append(
                f"No test of {name} can fail: it has no assertion, and its `main` returns 0. "
                "What a test prints does not count, so only a mutant that crashes, aborts, loops "
                "or leaks is killed. Check results with `assert`."
            )

    def _can_fail(self, function: tree.FunctionDefinition) -> bool:
        called = map(callee_name, function.walk())
        return failing.asks_library(function) or not self._found.code.checkers.isdisjoint(called)

    def _note_words(self) -> None:
        found, verdicts = self._found, self._found.verdicts
        tests = found.tests or [FoundTest("main", found.main)]
        tests = [t for t in tests if verdicts.has_status or t.function in verdicts.asserting]
        tests = [test for test in tests if verdicts.only_prints(test.function)]
        if tests and verdicts.has_status:
            checking = Assertions(found).checking
            tests = [
                test
                for test in tests
                if test.function in verdicts.asserting
                or checking.isdisjoint(found.code.with_helpers(test.function))
            ]
        if tests:
            self._notes.append(
                f"These tests of {self._file.name} can print a failure that does not fail them: "
                f"{few_names([test.name for test in tests])}. Where there are assertions or an "
                "exit status, what is printed does not count. Assert it, or let `main` return it."
            )


def without_forgotten_files(files: list[list[CTest]]) -> list[list[CTest]]:
    """Where a `main` runs the tests of the files beside it, a file that it misses is not run."""
    for position, tests in enumerate(files):
        runner = tests[0].file
        linked = {unit.name for unit in runner.sources.units[1:]} & {test.path for test in tests}
        folders = {dirname(name) for name in linked}
        missed = [
            own
            for own in files
            if runner.has_main and not own[0].file.has_main and dirname(own[0].path) in folders
        ]
        if missed:
            notes = [_without_column(o[0].file, [t.name for t in o], _NEVER_RUN) for o in missed]
            ignored = runner.ignored | {test.name: _NEVER_RUN for own in missed for test in own}
            runner = replace(runner, notes=(*runner.notes, *notes), ignored=ignored)
            files[position] = [replace(test, file=runner) for test in tests]
            return without_forgotten_files([own for own in files if own not in missed])
    return files


def _without_column(file: TestFile, names: Sequence[str], why: str) -> str:
    state = "never run by `main`" if why == _NEVER_RUN else "ignored"
    listed = few_names(names, 100)
    return f"These tests of {file.name} are {state}, so they have no column: {listed}."


def _reports_failures(found: Found) -> bool:
    """Whether the runners have a way to end with another status than 0."""
    results = list(found.verdicts.results)
    nodes = (node for function in found.outside for node in function.walk())
    exits = (node for node in nodes if isinstance(node, tree.Call) and callee_name(node) == "exit")
    results += [status for call in exits for status in call.arguments]
    return not all(map(rules.is_null, results))
