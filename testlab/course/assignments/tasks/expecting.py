"""Judge rows by what they expect and by nothing else, in the part of the output that matters."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from testlab.course.assignments.failings import ENOUGH_TO_GUESS, Failings
from testlab.course.assignments.subject import Subject
from testlab.mutation.mutant import Mutant, Mutants
from testlab.programs.expected import missed
from testlab.running.records import SPARE_STEPS, RunRecord
from testlab.suites.calls import EntryCall, Test

_NUMBER = r"(?<![\w.])[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
PARTS = {
    "numbers": _NUMBER,
    "last number": rf"(?s)({_NUMBER})(?!.*{_NUMBER})",
    "last word": r"(\w+)\W*\Z",
    "last line": r"(.*\S)\s*\Z",
}


def part_of(output: str, part: str) -> str:
    r"""The pieces of an output that matter, one on each line. `part` may be a regular expression.

    >>> part_of("Enter 2 numbers: The larger is -7.\n", "last number")
    '-7'
    >>> part_of("a=1 b=2", r"=(\d)")
    '1\n2'
    """
    matches = re.finditer(PARTS.get(part.lower(), part), output)
    return "\n".join(" ".join(filter(None, match.groups() or [match[0]])) for match in matches)


def row_failings(subject: Subject, rows: Sequence[Test], versions: Mutants, part: str) -> Failings:
    tests = narrowed(subject, rows, part)
    wrong = failures(subject, tests, None, part)
    right = [test for test in tests if test.name not in wrong]
    claims = [row for row in rows if row.name in wrong]  # each may quote a version's own output
    failing = {}
    for version in versions:
        own = [*right, *narrowed(subject, claims, part, version)]
        failing[version.id] = set(failures(subject, own, version, part))
    names = [test.name for test in tests]
    is_guess = _is_guess(rows, wrong) or _is_guess(tests, wrong)
    return Failings(names, wrong, failing, [], is_guess=is_guess)


def _is_guess(tests: Sequence[Test], wrong: Collection[str]) -> bool:
    """Whether all the right tests expect one result, and a wrong test expects it too."""
    of_right, of_wrong = set[str](), set[str]()
    for test in tests:
        expected = of_wrong if test.name in wrong else of_right
        expected.update(repr(call.expected) for call in test.calls)
    return len(tests) >= ENOUGH_TO_GUESS and len(of_right) == 1 and of_right <= of_wrong


def narrowed(
    subject: Subject, tests: Sequence[Test], part: str, version: Mutant | None = None
) -> Sequence[Test]:
    """The tests, expecting just the pieces that matter.

    They may have given a whole output, of the correct program or of this version.
    """
    if not (part and tests):
        return tests
    program, found = subject.program, []
    runner = subject.runner_of(version) if version else program.runner
    for test, record in zip(tests, runner.record(tests, subject.limits), strict=True):
        runs = program.result(record, test).calls
        outputs = (str(run.get("stdout", "")) for run in runs)
        bare = [output for output in outputs if not part_of(output, part)]
        calls = []
        for call in test.calls:
            expected = dict(call.expected)
            if program.interface.is_main and not test.expects_abort:
                expected = {}  # its status, standard error and files do not count
            if isinstance(text := call.expected.get("stdout"), str):
                # A text with no match is either an output that has no pieces, or a regex's groups.
                is_whole = part.lower() in PARTS or any(_quotes(text, output) for output in bare)
                expected["stdout"] = part_of(text, part) or ("" if is_whole else text)
            calls.append(EntryCall(call.arguments, expected))
        found.append(Test(test.name, tuple(calls)))
    return found


def _quotes(text: str, output: str) -> bool:
    """Whether a text is this output, or all of it that follows a prompt."""
    before, _, after = output.rpartition(text.strip() or "\n")
    follows_prompt = before.rstrip(" \t").endswith((":", "?", ">", "\n"))
    return text.split() == output.split() or (follows_prompt and not after.strip())


def failures(
    subject: Subject, tests: Sequence[Test], version: Mutant | None, part: str
) -> dict[str, str]:
    """How each of these narrowed tests fails, if it does, on a version or the correct program."""
    if version:
        steps = max(subject.patient_limits.steps, SPARE_STEPS)  # slow is not wrong
        records = subject.runner_of(version).record(tests, subject.limits._replace(steps=steps))
    else:
        records = subject.program.runner.record_soundly(tests, subject.limits)
    pairs = zip(tests, records, strict=True)
    reasons = {test.name: _failure(subject, test, record, part) for test, record in pairs}
    return {name: reason for name, reason in reasons.items() if reason}


def _failure(subject: Subject, test: Test, record: RunRecord, part: str) -> str | None:
    result = subject.program.result(record, test)
    if not (result.is_normal or (result.is_abort and test.expects_abort)):
        return result.reason
    if part:
        calls = (call | {"stdout": part_of(str(call["stdout"]), part)} for call in result.calls)
        result = replace(result, calls=tuple(calls))
    return missed(subject.program, test, result)
