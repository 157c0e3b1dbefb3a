"""`grade`: from a class's submissions to sheets and pages."""

import os
import shutil
import warnings
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING

from testlab.course.assignments.editions import Editions
from testlab.course.assignments.key import Key, key_for
from testlab.course.assignments.marks.adjustments import Adjustments, Decisions, read_adjustments
from testlab.course.assignments.marks.earlier import GRADES, Earlier
from testlab.course.assignments.marks.jobs import mark_class
from testlab.course.assignments.marks.publishing import publish
from testlab.course.assignments.marks.results import StudentResult
from testlab.course.assignments.marks.ruling import decisions_for, rule
from testlab.course.assignments.marks.seen import Paper, papers_for
from testlab.course.assignments.marks.sheets import GradeSheet, read_sheet
from testlab.course.assignments.plan import read_plan
from testlab.course.assignments.reading.answers import Answers, gather, recognised
from testlab.course.assignments.reading.submissions import Submission, by_student, opened
from testlab.support.errors import LabError, LabWarning
from testlab.support.wording import count

if TYPE_CHECKING:
    import pandas

PathLike = str | os.PathLike[str]
_PROGRESS = ".marked"  # what an interrupted run had done
_SHEETS = ("canvas.csv", "moodle.csv")


def grade(
    folder: PathLike,
    submissions: PathLike | None,
    out: PathLike,
    *,
    sheet: PathLike | None = None,
    column: str | None = None,
    executor: Executor | None = None,
) -> "pandas.DataFrame":
    """Mark a folder or a zip of submissions, write the results to `out`, and give their table.

    Students whom `out` already has keep their marks, unless they are among the submissions.
    The folder's `adjustments.toml` applies to all, and with no submissions only that is done.
    `sheet` is a CSV file from Canvas or Moodle. Its copy gets the marks, in `column` if that is
    in doubt. `executor` does the marking, which by default runs in local processes.
    """
    home, target = Path(folder).expanduser(), Path(out).expanduser()
    handed = None if submissions is None else Path(submissions).expanduser()
    key = key_for(read_plan(home), home, may_change=False)
    _check_target(target, handed, sheet)
    editions, earlier = Editions(key, home), Earlier(target)
    adjustments = read_adjustments(home, editions)
    column = column or earlier.details.column
    copies = [target / name for name in _SHEETS if (target / name).is_file()]
    source = Path(sheet).expanduser() if sheet else next(iter(copies), None)
    roll = read_sheet(source, key.title, column) if source else None
    new = _handed_in(key, handed) if handed else []
    if not (new or earlier.rows):
        raise LabError(f"There are no marks in {target} yet. Name the submissions.")
    results = [*new, *(earlier.kept(key, name) for name in _not_replaced(earlier, new, roll))]
    for result in filter(earlier.is_unchanged, results):
        result.possible = earlier.details.students[result.student].possible
    ids = _enrolled(key, roll, results, len(new)) if roll else {}
    if roll:
        _learn_from(roll, ids, earlier, is_fresh=bool(sheet))
        if target / f"{roll.platform}.csv" in copies:
            roll.keep_marks_of(read_sheet(target / f"{roll.platform}.csv", key.title, column))
    results.sort(key=lambda result: (result.student.casefold(), result.student))
    if handed and handed.resolve() == (home / "solution").resolve() and len(results) == 1:
        # The model answer is no student, and belongs to the latest hand-out.
        model = {"variant": results[0].variant} if key.variants else {}
        adjustments.by_name = {results[0].student: {"handout": editions.latest.name, **model}}
    decisions, notices = decisions_for(adjustments, results, is_whole_class=bool(roll))
    notices += _outdated(earlier, new, decisions)
    edits = {result.student: earlier.edits(key, result) for result in results}
    papers = _papers(results, decisions, editions, adjustments)
    (target / _PROGRESS).mkdir(parents=True, exist_ok=True)
    mark_class(papers, adjustments.dropped_ids, target / _PROGRESS, executor)
    for result in results:
        rule(result, decisions[result.student], adjustments)
    notices += _untimed(results, decisions, adjustments)
    table = publish(key, results, edits, notices, earlier, column, (roll, ids) if roll else None)
    shutil.rmtree(target / _PROGRESS, ignore_errors=True)
    return table


def _handed_in(key: Key, handed: Path) -> list[StudentResult]:
    with opened(handed) as entries:
        name = handed.resolve().name.removesuffix(".zip")
        found = by_student(entries, lambda file: bool(recognised(key, file)), name)
        if not found:
            raise LabError(f"There are no submissions in {handed}.")
        return [result_of(key, submission) for submission in found]


def _not_replaced(
    earlier: Earlier, results: Sequence[StudentResult], roll: GradeSheet | None
) -> list[str]:
    """The students in the folder who have no new submission. The others take their new name."""
    names = {result.student for result in results}
    submissions = [result.submission for result in results]
    numbers = {own.id: own.student for own in submissions if own.platform}
    if roll:
        numbers |= {id: own.student for own in submissions if (id := roll.id_of(own))}
    left = []
    for student, row in list(earlier.rows.items()):
        submission = earlier.submission(student)
        number = roll.id_of(submission) if roll else submission.id
        is_listed_again = roll and (row["status"], row["total"]) == ("missing", "0")
        if student not in names and number in numbers:
            earlier.rename(student, numbers[number])
        elif not (student in names or is_listed_again):
            left.append(student)
    return left


def _check_target(target: Path, handed: Path | None, sheet: PathLike | None) -> None:
    if handed and target.resolve().is_relative_to(handed.resolve()):
        raise LabError(f"{target} is among the submissions. Choose a folder outside them.")
    written = [(target / name).resolve() for name in (GRADES, *_SHEETS)]
    if sheet and Path(sheet).expanduser().resolve() in written:
        raise LabError(f"The results would replace {sheet}. Move it, or choose another folder.")


def result_of(key: Key, submission: Submission) -> StudentResult:
    """With its answers, and as yet no marks."""
    answers = gather(key, submission.entries)
    if key.variants and answers.by_task and not answers.id:
        answers.note("no id", "There is no student.txt, so the name picks the variant.")
    return StudentResult(key, submission, answers, key.variant_of(answers.id or submission.student))


def _enrolled(
    key: Key, roll: GradeSheet, results: list[StudentResult], new: int
) -> dict[str, StudentResult]:
    """Each row's result. The first so many are new. Those who handed in nothing join them."""
    ids = [roll.id_of(result.submission) for result in results]
    times, found = Counter(ids), {}
    for id, result in zip(ids, results, strict=True):
        if id is not None and times[id] == 1:
            found[id] = result
        elif "not in sheet" not in result.answers.problems:
            why = "Another submission matches the same row" if id else "No one row matches it"
            result.doubts["not in sheet"] = [f"{why}, so enter its mark by hand."]
    if lost := sum("not in sheet" in result.doubts for result in results[:new]):
        message = f"{lost:,} of the submissions are not in the sheet. See grades.csv."
        warnings.warn(message, LabWarning, stacklevel=3)
    for id in roll.students:
        if id not in times:
            nothing = Answers(problems={"missing": ["Nothing was handed in."]})
            found[id] = StudentResult(key, Submission(roll.label(id), roll.platform, id), nothing)
            results.append(found[id])
    return found


def _learn_from(
    roll: GradeSheet, ids: dict[str, StudentResult], earlier: Earlier, *, is_fresh: bool
) -> None:
    """Names and times. An old copy of the sheet says nothing of when new work came."""
    for id, result in ids.items():
        own, timing = result.submission, roll.timing(id)
        own.names = roll.names_of(id)
        is_kept = not own.entries
        if is_fresh and not (is_kept and own.timing.handed_in not in (None, timing.handed_in)):
            own.timing = timing
        elif earlier.is_unchanged(result):
            own.timing = earlier.submission(result.student).timing


def _papers(
    results: Sequence[StudentResult],
    decisions: dict[str, Decisions],
    editions: Editions,
    adjustments: Adjustments,
) -> list[tuple[StudentResult, list[Paper]]]:
    used = {name for result in results for name in result.answers.handouts.values()}
    used.intersection_update(editions.names)
    return [
        (
            result,
            papers_for(result, decisions[result.student], editions, adjustments.handouts, used),
        )
        for result in results
        if not result.has_only_points
    ]


def _outdated(
    earlier: Earlier, new: Sequence[StudentResult], decisions: dict[str, Decisions]
) -> list[str]:
    return [
        f"{result.student} has handed in other work, to which their adjustments still apply."
        for result in new
        if result.student in earlier.details.students
        and not earlier.is_unchanged(result)
        and decisions[result.student].keys() - _about_time(earlier, result.student)
    ]


def _about_time(earlier: Earlier, student: str) -> set[str]:
    """The decisions that are meant for new work. A time is, if the student had no work before."""
    had_none = "missing" in earlier.details.students[student].answers.problems
    return {"extension", "handed_in"} if had_none else {"extension"}


def _untimed(
    results: Sequence[StudentResult], decisions: dict[str, Decisions], adjustments: Adjustments
) -> list[str]:
    number = sum(
        result.submission.platform not in ("canvas", "moodle")
        and not (result.submission.timing.handed_in or result.submission.is_late)
        and "handed_in" not in decisions[result.student]
        for result in results
    )
    if not (number and adjustments.late.cost(1)):
        return []
    return [f"No time is known for {count(number, 'student')}, whose work counts as on time."]
