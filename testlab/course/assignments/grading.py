"""`grade`: from a class's submissions to sheets and pages."""

import json
import os
import re
import shutil
import warnings
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import closing, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from testlab.course.assignments import pages
from testlab.course.assignments.answers import Answers, gather, recognised
from testlab.course.assignments.earlier import GRADES, Earlier, Kept, save_details, submission_of
from testlab.course.assignments.key import Key, digest, key_for
from testlab.course.assignments.marking import Marked, mark_all
from testlab.course.assignments.plan import read_plan
from testlab.course.assignments.results import StudentResult, points
from testlab.course.assignments.sheets import GradeSheet, as_csv, inert, read_sheet
from testlab.course.assignments.submissions import Submission, by_student, opened
from testlab.course.executors import completed
from testlab.suites.files.disk import write_bytes
from testlab.support.errors import LabError, LabWarning
from testlab.support.system import progress

if TYPE_CHECKING:
    import pandas

PathLike = str | os.PathLike[str]
_PROGRESS = ".marked"  # what an interrupted run had done
_SHEETS = ("canvas.csv", "moodle.csv")


def grade(
    folder: PathLike,
    submissions: PathLike,
    out: PathLike,
    *,
    sheet: PathLike | None = None,
    column: str | None = None,
    executor: Executor | None = None,
) -> "pandas.DataFrame":
    """Mark a folder or a zip of submissions, write the results to `out`, and give their table.

    Students whom `out` already has keep their marks, unless they are among the submissions.
    `sheet` is a CSV file from Canvas or Moodle. Its copy gets the marks, in `column` if that is
    in doubt. `executor` does the marking, which by default runs in local processes.
    """
    import pandas

    home, handed, target = (Path(path).expanduser() for path in (folder, submissions, out))
    key = key_for(read_plan(home), home, may_change=False)
    _check_target(target, handed, sheet)
    earlier = Earlier(target)
    column = column or earlier.details.column
    copies = [target / name for name in _SHEETS if (target / name).is_file()]
    source = Path(sheet).expanduser() if sheet else next(iter(copies), None)
    roll = read_sheet(source, key.title, column) if source else None
    with opened(handed) as entries:
        name = handed.resolve().name.removesuffix(".zip")
        found = by_student(entries, lambda file: bool(recognised(key, file)), name)
        if not found:
            raise LabError(f"There are no submissions in {handed}.")
        results = [result_of(key, submission) for submission in found]
    kept = [earlier.kept(key, student) for student in _not_replaced(earlier, results, roll)]
    ids = _enrolled(roll, results, kept) if roll else {}
    if roll and target / f"{roll.platform}.csv" in copies:
        roll.keep_marks_of(read_sheet(target / f"{roll.platform}.csv", key.title, column))
    (target / _PROGRESS).mkdir(parents=True, exist_ok=True)
    results.sort(key=_by_name)
    _mark(key, results, target / _PROGRESS, executor)
    results = sorted([*results, *kept], key=_by_name)
    _write_pages(key, results, earlier, target)
    rows = [_row(key, result) | earlier.own_cells(key, result.student) for result in results]
    save_details(target, key, column, results)
    _write_grades(rows, target / GRADES)
    if roll:
        for id, result in ids.items():
            if result.is_settled:
                roll.fill(id, result, key.points)
        write_bytes(target / f"{roll.platform}.csv", roll.text().encode("utf-8-sig"))
    shutil.rmtree(target / _PROGRESS, ignore_errors=True)
    return pandas.DataFrame(rows).set_index("student")


def _by_name(result: StudentResult) -> tuple[str, str]:
    return result.student.casefold(), result.student


def _not_replaced(
    earlier: Earlier, results: Sequence[StudentResult], roll: GradeSheet | None
) -> list[str]:
    """The students in the folder who have no new submission, under this name or another."""
    names = {result.student for result in results}
    numbers = {result.submission.id for result in results if result.submission.platform}
    if roll:
        numbers.update(filter(None, (roll.id_of(result.submission) for result in results)))
    left = []
    for student, row in earlier.rows.items():
        submission = submission_of(student)
        number = roll.id_of(submission) if roll else submission.id
        is_listed_again = roll and row["status"] == "missing"
        if not (student in names or number in numbers or is_listed_again):
            left.append(student)
    return left


def _check_target(target: Path, handed: Path, sheet: PathLike | None) -> None:
    if target.resolve().is_relative_to(handed.resolve()):
        raise LabError(f"{target} is among the submissions. Choose a folder outside them.")
    written = [(target / name).resolve() for name in (GRADES, *_SHEETS)]
    if sheet and Path(sheet).expanduser().resolve() in written:
        raise LabError(f"The results would replace {sheet}. Move it, or choose another folder.")


def result_of(key: Key, submission: Submission) -> StudentResult:
    """With its answers, and as yet no marks."""
    answers = gather(key, submission.entries)
    if key.variants and answers.by_task and not answers.id:
        answers.note("no id", "There is no student.txt, so the name picks the variant.")
    return StudentResult(submission, answers, key.variant_of(answers.id or submission.student), [])


def _enrolled(
    roll: GradeSheet, results: list[StudentResult], kept: Sequence[StudentResult]
) -> dict[str, StudentResult]:
    """Each row's result. Those who handed in nothing join the results."""
    ids = [roll.id_of(result.submission) for result in results]
    times, found = Counter(ids), {}
    for id, result in zip(ids, results, strict=True):
        if id is not None and times[id] == 1:
            found[id] = result
        else:
            why = "Another submission matches the same row" if id else "No one row matches it"
            result.answers.note("not in sheet", f"{why}, so enter its mark by hand.")
    if lost := len(results) - len(found):
        message = f"{lost:,} of the submissions are not in the sheet. See grades.csv."
        warnings.warn(message, LabWarning, stacklevel=3)
    earlier_ids = [roll.id_of(result.submission) for result in kept]
    times.update(earlier_ids)
    for id, result in zip(earlier_ids, kept, strict=True):
        if id and times[id] == 1:
            found[id] = result
    for id in roll.students:
        if id not in times:
            nothing = Answers(problems={"missing": ["Nothing was handed in."]})
            results.append(StudentResult(Submission(roll.label(id)), nothing, 0, []))
    return found


def _mark(
    key: Key, results: Sequence[StudentResult], kept: Path, executor: Executor | None
) -> None:
    """Equal answers are marked once, and each result is kept as soon as it is known."""
    text_of = cache(lambda variant: key.only(variant).as_json())
    jobs = [(text_of(result.variant), result.answers.by_task) for result in results]
    stamps = {text: digest(version("testlab"), text) for text, _ in jobs}
    names = [digest(stamps[text], sorted(answers.items())) for text, answers in jobs]
    marks: dict[str, list[Marked]] = {}
    for name in names:
        with suppress(OSError, ValueError, TypeError):
            marks[name] = _parsed((kept / name).read_text())
    due = {name: job for name, job in zip(names, jobs, strict=True) if name not in marks}
    with (
        progress("Marking", len(due), "submissions") as advance,
        closing(completed(executor, mark_all, due)) as finished,
    ):
        for name, text in finished:
            write_bytes(kept / name, text.encode())
            marks[name] = _parsed(text)
            advance(1)
    for result, name in zip(results, names, strict=True):
        result.marks = marks[name]


def _parsed(text: str) -> list[Marked]:
    return [Marked.model_validate(marked) for marked in json.loads(text)]


def _write_pages(
    key: Key, results: Sequence[StudentResult], earlier: Earlier, target: Path
) -> None:
    (target / "feedback").mkdir(exist_ok=True)
    taken = {result.page.casefold() for result in results}
    for result in results:
        if isinstance(result, Kept):
            continue
        name = re.sub(r"[^-\w]+", "_", result.student)[:50].strip("-_") or "student"
        while f"feedback/{name}.html".casefold() in taken:
            name += f"-{len(taken) - 1}"
        result.page = f"feedback/{name}.html"
        taken.add(result.page.casefold())
        write_bytes(target / result.page, pages.student_page(key, result).encode())
    for page in (row["feedback"] for row in earlier.rows.values()):
        if re.fullmatch(r"feedback/[-\w]+\.html", page) and page.casefold() not in taken:
            (target / page).unlink(missing_ok=True)  # its student has a new page
    write_bytes(target / "class.html", pages.class_page(key, results).encode())


def _row(key: Key, result: StudentResult) -> dict[str, Any]:
    row: dict[str, Any] = {"student": result.student, "total": result.total, "max": key.points}
    row |= {marked.task: marked.points for marked in result.marks}
    if key.variants:
        row["variant"] = result.variant + 1
    return row | {"status": result.status, "notes": result.notes, "feedback": result.page}


def _write_grades(rows: Sequence[dict[str, Any]], path: Path) -> None:
    header = list(dict.fromkeys(name for row in rows for name in row))
    lines = [[_cell(row.get(name, "")) for name in header] for row in rows]
    write_bytes(path, as_csv([header, *lines]).encode())


def _cell(value: str | float) -> str:
    return inert(value) if isinstance(value, str) else points(value)
