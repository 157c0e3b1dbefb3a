"""Run each test of a file alone on the original, to learn which of them can be columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from testlab.c import rules, tree, types
from testlab.c.source import Span
from testlab.programs.c_tests.mains import ACUTEST_TABLE, NoTestsError
from testlab.programs.c_tests.trials import TrialRun, trials
from testlab.programs.gathering import Gatherer
from testlab.running.native.probes import choosing
from testlab.running.native.probes.choosing import WAYS, Way
from testlab.suites import failing
from testlab.suites.c_tests import CTest, TestFile
from testlab.suites.calls import EntryCall, Test
from testlab.suites.finding import Found, FoundTest
from testlab.suites.mentions import callee_name
from testlab.support.wording import few_names

Groups = dict[tuple[str, ...], TrialRun]  # by the names of the tests that run together
_NEVER_RUN = "`main` never runs it"


class Survey:
    def __init__(self, file: TestFile, gatherer: Gatherer) -> None:
        self._file, self._gatherer = file, gatherer
        self._runner = gatherer.program.runner
        self._found = self._runner.target.found_tests
        self._tests = {test.name: test for test in self._found.tests}
        self._notes: list[str] = []
        self._ignored = dict.fromkeys(self._found.forgotten, _NEVER_RUN)

    def columns(self) -> list[CTest]:
        code = self._found.code
        if not self._tests and not any(map(code.uses_module, code.functions)):
            raise NoTestsError.of(self._file.name)
        groups = self._groups() if self._tests else self._as_one()
        self._note_blindness()
        for why in dict.fromkeys(self._ignored.values()):
            names = few_names([name for name in self._ignored if self._ignored[name] == why], 100)
            state = "never run by `main`" if why == _NEVER_RUN else "ignored"
            self._notes.append(
                f"These tests of {self._file.name} are {state}, so they have no column: {names}."
            )
        if not groups:
            raise NoTestsError(f"{' '.join(self._notes)} It has no other test.")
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
        for name in (name for name in names if name not in unfit):
            if choosing.IGNORED in alone[name].labels:
                self._ignored[name] = "it asks to be ignored"
            elif name not in alone[name].labels:
                self._ignored[name] = _NEVER_RUN
        names = [name for name in names if name not in self._ignored]
        singles: Groups = {(name,): alone[name] for name in names}
        if unfit and whole.has_passed:
            self._note_order(unfit)
            return {tuple(names): whole}
        if unfit:
            return self._without_failing(way, singles, unfit)
        if names and not whole.has_passed:
            self._notes.append(
                f"The tests of {self._file.name} pass one at a time, but not all in one run. "
                "One of them leaves something behind. Each column starts afresh."
            )
        return singles

    def _best_way(
        self, names: Sequence[str], entered: Sequence[str]
    ) -> tuple[Way, dict[str, TrialRun], list[str]]:
        """The best way to leave tests out, each test's run alone, and the tests that fail so."""
        has_results = any(test.function.result != types.VOID for test in self._tests.values())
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
        if "NDEBUG" in self._runner.target.interface.home.macros.bodies:
            self._notes.append(f"NDEBUG is defined in {name}, so `assert` checks nothing there.")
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
    results = list(found.results(found.main))
    nodes = (node for function in found.outside for node in function.walk())
    exits = (node for node in nodes if isinstance(node, tree.Call) and callee_name(node) == "exit")
    results += [status for call in exits for status in call.arguments]
    return not all(map(rules.is_null, results))
