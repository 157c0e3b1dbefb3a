"""Write the file for a suite, and try it on the original until each test passes."""

import re
import warnings
from collections.abc import Container
from dataclasses import dataclass, replace

from testlab.c import classroom
from testlab.c.source import File, Sources
from testlab.programs.c_writing.frame import FileFrame
from testlab.programs.c_writing.observing import RowRuns
from testlab.programs.c_writing.rows import BodyStyle, RowBodies
from testlab.programs.c_writing.subject import Tested
from testlab.running import lapses
from testlab.running.records import RunRecord
from testlab.suites.suite import Suite
from testlab.support.errors import CompileError, LabWarning, SuiteError, UnsupportedError
from testlab.support.wording import few_names

_STYLES = (
    BodyStyle(),
    BodyStyle(uses_destructor=False),
    BodyStyle(is_roomy=True),
    BodyStyle(frees=False),
    BodyStyle(has_terminators=False),
    BodyStyle(is_roomy=True, frees=False, has_terminators=False),
)


@dataclass(frozen=True)
class ShortFile:
    """A file of tests that has no place on the disk yet."""

    file: File
    tests: Suite  # as testlab reads it
    records: tuple[RunRecord, ...]  # of the original, on each of those
    functions: dict[str, str]  # the name in `tests` of each test that was to be written
    notes: tuple[str, ...] = ()

    @property
    def lapses(self) -> set[int]:
        """The kinds that the original has on these tests, such as a leak."""
        return {kind for record in self.records for kind in lapses.kinds_of(record.lapses)}

    @property
    def expecting_failure(self) -> set[str]:
        """The tests that expect the exit status 1."""
        functions = re.findall(r"(?ms)^static void (\w+)\(void\)\n\{\n(.*?)^\}", self.file.text)
        status = re.compile(r"(?s)ASSERT_EXITS\(.*, 1\);|run_\w+\(.*\) == 1\);|\(1, run_")
        return {name for name, body in functions if status.search(body)}


def draft(program: Tested, suite: Suite, thorough: Container[str] = ()) -> ShortFile:
    """For rows, or for tests generated in C. `thorough` names the rows that check more."""
    if file := suite.generated_file:
        tests = [test for test in suite.c_tests if test.file == file]
        names = {test.name: test.name for test in tests}
        return _tried(program, file.file, program.suite(tests), names)
    if not suite:
        raise SuiteError("The suite has no tests, so there is no C file to write.")
    if any(test.has_checks for test in suite):
        raise SuiteError(
            "These tests check variables inside the program, which a caller cannot see. "
            "`export_tests` writes them, with a copy of the program."
        )
    _refuse_other_dialects(program.sources)
    seen = RowRuns(program, suite)
    why = "that need `malloc` to fail"
    if not seen.runs:
        raise _no_short_form(f"It has only tests {why}.")
    found = _passing(program, seen, thorough)
    if seen.left_out:
        return replace(
            found,
            notes=(f"Tests {why} are left out: {few_names(seen.left_out)}.",),
        )
    return found


def _passing(program: Tested, seen: RowRuns, thorough: Container[str]) -> ShortFile:
    frame, names = FileFrame(program), [run.test.name for run in seen.runs]
    rows, functions = RowBodies(program, frame, seen), frame.function_names(names)
    styles = [
        [*(replace(style, is_thorough=True) for style in _STYLES if name in thorough), *_STYLES]
        for name in names
    ]
    while True:
        bodies = {function: rows.body(n, styles[n][0]) for n, function in enumerate(functions)}
        file = frame.file(bodies)
        try:
            with warnings.catch_warnings(action="ignore", category=LabWarning):
                tests = program.suite(file)
        except CompileError as error:
            if frame.includes_source:
                raise _no_short_form(f"They do not build.\n{error}") from None
            frame.includes_source = True
            continue
        found = _tried(program, file, tests, dict(zip(names, functions, strict=True)))
        records = dict(zip(tests.names, found.records, strict=True))
        failing = [n for n, name in enumerate(functions) if not _has_passed(records.get(name))]
        for n, name in enumerate(functions):  # the program's destructor may free only a part
            plain = replace(styles[n][0], uses_destructor=False)
            if n not in failing and _leaks(records[name]) and rows.body(n, plain) != bodies[name]:
                failing.append(n)
        if not failing:
            return found
        for n in failing:
            styles[n] = [
                style for style in styles[n] if rows.body(n, style) != bodies[functions[n]]
            ]
            if not styles[n]:
                raise _no_short_form(f"The program would fail {names[n]} there.")


def _tried(program: Tested, file: File, tests: Suite, functions: dict[str, str]) -> ShortFile:
    records = program.test_program(tests.test_files[0]).runner.record_soundly(tests)
    return ShortFile(file, tests, tuple(records), functions)


def _leaks(record: RunRecord) -> bool:
    return lapses.LEAK in lapses.kinds_of(record.lapses)


def _has_passed(record: RunRecord | None) -> bool:
    return record is not None and record.has_passed


def _no_short_form(why: str) -> UnsupportedError:
    return UnsupportedError(
        f"testlab cannot write these tests as a short C file, but `export_tests` may. {why}"
    )


def _refuse_other_dialects(sources: Sources) -> None:
    """CS50 has a library to link. Turbo C and Visual Studio have none for this compiler."""
    names = [re.split("[(=]", macro)[0] for macro in classroom.macros(sources)]
    if names := [name for name in names if not name.startswith("get_")]:
        raise _no_short_form(f"Most compilers lack `{names[0]}`.")
