"""The marks that a folder already holds, with which a later run of `grade` merges.

A hidden file keeps each student's answers, and the cells that testlab worked out. Any cell of
`grades.csv` that differs from those was typed by the instructor, and stays.
"""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from testlab.course.assignments.key import Key
from testlab.course.assignments.marking import Marked
from testlab.course.assignments.marks.lateness import Timing
from testlab.course.assignments.marks.results import TOTAL, StudentResult, points
from testlab.course.assignments.plan import COLUMNS
from testlab.course.assignments.reading.answers import Answers
from testlab.course.assignments.reading.submissions import UNKNOWN, Submission
from testlab.course.assignments.tasks.task import TaskMark
from testlab.suites.files.disk import read_bytes, read_text, write_bytes
from testlab.support.errors import LabError

GRADES, DETAILS = "grades.csv", ".details.json"
TEXTS = ("status", "notes")
PAGE = re.compile(r"feedback/[-\w]+\.html")  # as we name them, and no other path
Row = dict[str, str]


class Detail(BaseModel):
    """What is kept of one student."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    platform: str
    id: str
    is_late: bool = False
    upload: int = 0
    is_upload_zip: bool = False
    timing: Timing = Timing()
    answers: Answers
    known: dict[str, list[Marked]] = {}
    only_points: list[Marked] = []  # where there are no answers to mark again
    possible: list[str] = []  # the hand-outs that answers with no fingerprint may belong to
    passed_on: float | None = None  # the last share of the full marks that a sheet could get
    cells: Row  # as testlab worked them out


_OF_SUBMISSION = ("platform", "id", "is_late", "upload", "is_upload_zip", "timing")


class Details(BaseModel):
    model_config = Detail.model_config

    format: Literal[2] = 2  # a folder of format 1 has no details
    title: str = ""
    points: dict[str, float] = {}  # the most for each task
    column: str | None = None  # of the sheet
    students: dict[str, Detail] = {}


class Earlier:
    """The marks in a folder of results, by student."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / GRADES
        self.rows = {_student(row): row for row in _read_rows(self.path)}
        self.details = _read_details(folder / DETAILS) if self.rows else Details()
        self.deleted = sorted(self.details.students.keys() - self.rows.keys())

    def rename(self, old: str, new: str) -> None:
        """The student has come back under another name, and what was typed follows them."""
        if new not in self.rows:
            self.rows[new] = self.rows.pop(old)
            if old in self.details.students:
                self.details.students[new] = self.details.students.pop(old)

    def submission(self, student: str) -> Submission:
        if detail := self.details.students.get(student):
            return Submission(student, **{name: getattr(detail, name) for name in _OF_SUBMISSION})
        number = re.search(r"_(\d+)$", student)  # which may be that of Canvas or Moodle
        return Submission(student, UNKNOWN, number[1]) if number else Submission(student)

    def _is_for(self, key: Key, row: Row) -> bool:
        has_tasks = all(part.task.name in row for part in key.parts)
        is_same = has_tasks and self.details.title in ("", key.title)
        return is_same and number_in(row, "max") == key.points

    def kept(self, key: Key, student: str) -> StudentResult:
        row = self.rows[student]
        if not self._is_for(key, row):
            raise LabError(
                f"{self.path} has a mark for {student} from another assignment, or from other "
                "tasks or points. Grade the whole class again, or choose another folder."
            )
        if student not in self.details.students:
            self.details.students[student] = _from_row(key, row, self.submission(student))
        detail = self.details.students[student]
        result = StudentResult(key, self.submission(student), detail.answers, known=detail.known)
        if PAGE.fullmatch(row["feedback"]):
            result.page = row["feedback"]
        if detail.only_points:
            result.has_only_points, result.marks = True, detail.only_points
            result.variant = int(number_in(row, "variant")) - 1 if row.get("variant") else 0
        return result

    def is_unchanged(self, result: StudentResult) -> bool:
        """Whether the folder has had just this work before."""
        detail = self.details.students.get(result.student)
        return bool(detail and detail.answers == result.answers and result.student in self.rows)

    def typed(self, student: str) -> Row:
        """The cells that the instructor has typed over."""
        row, detail = self.rows.get(student), self.details.students.get(student)
        if not (row and detail):
            return {}
        blanks = {marked.task: "" for marked in detail.only_points} | {TOTAL: ""}
        ours = detail.cells or blanks
        cells = {name: _unquoted(row.get(name, "")).strip() for name in ours}
        for name in cells.keys() - TEXTS:
            with suppress(LabError, KeyError):
                cells[name] = points(number_in(row, name))
        return {name: cell for name, cell in cells.items() if cell and cell != ours[name]}

    def edits(self, key: Key, result: StudentResult) -> Row:
        """The typed cells that are about this very work, and are still out of the same points."""
        if not self.is_unchanged(result):
            return {}
        row, now = self.rows[result.student], key.points_by_task
        then = self.details.points or (now if self._is_for(key, row) else {})
        most = {task: now[task] for task in now if now[task] == then.get(task)}
        if then == now:
            most[TOTAL] = key.points
        typed = self.typed(result.student)
        for name in typed.keys() & most:
            if number_in(row, name) > most[name] and not result.has_only_points:
                raise LabError(
                    f"In {GRADES}, {result.student} has {typed[name]} for {name}, where the most "
                    f"is {points(most[name])}. Mend it, or give a bonus under [add.{name}]."
                )
        return {name: cell for name, cell in typed.items() if name in most or name in TEXTS}

    def passed_on(self, student: str) -> float | None:
        """The share of the full marks that the student was last given."""
        row, detail = self.rows.get(student), self.details.students.get(student)
        if detail and detail.passed_on is not None:
            return detail.passed_on
        with suppress(LabError, ZeroDivisionError):
            if row and row["status"] != "missing":
                return number_in(row, TOTAL) / number_in(row, "max")
        return None

    def own_cells(self, key: Key, student: str) -> Row:
        """A student's cells in the columns that the instructor has added."""
        row, ours = self.rows.get(student, {}), {*COLUMNS, *key.points_by_task}
        if detail := self.details.students.get(student):
            ours |= detail.cells.keys()
        return {name: cell for name, cell in row.items() if name and name not in ours}


def _from_row(key: Key, row: Row, submission: Submission) -> Detail:
    """A student of whom nothing else is left. Points that were adjusted count as typed."""
    kinds = [kind for kind in row["status"].split(", ") if kind not in ("", "ok")]
    notes = row["notes"].replace("Canvas says that it was late. Nothing is taken off.", "").strip()
    problems = {kind: list[str]() for kind in kinds if kind not in ("late", "adjusted")}
    if not row[TOTAL].strip():
        problems.setdefault("held", [])
    if notes and problems:
        problems["held" if "held" in problems else next(iter(problems))].append(notes)
    marks, blank = [], TaskMark(share=None, summary="Only the points were kept.")
    for name in (part.task.name for part in key.parts):
        earned, status = (number_in(row, name), "unknown") if row[name].strip() else (0, "held")
        marks.append(Marked(task=name, points=earned, mark=blank, status=status))
    cells = {marked.task: points(marked.points) for marked in marks}
    cells[TOTAL] = points(sum(marked.points for marked in marks))
    return Detail(
        platform=submission.platform,
        id=submission.id,
        is_late="late" in kinds,
        answers=Answers(problems=problems),
        only_points=marks,
        cells={} if "adjusted" in kinds else cells,
    )


def save_details(
    earlier: Earlier,
    key: Key,
    column: str | None,
    results: Sequence[StudentResult],
    cells: Mapping[str, Row],
) -> None:
    students = {
        result.student: Detail(
            **{name: getattr(result.submission, name) for name in _OF_SUBMISSION},
            answers=result.answers,
            known=result.known,
            only_points=result.marks if result.has_only_points else [],
            possible=result.possible,
            passed_on=result.share if result.is_settled else earlier.passed_on(result.student),
            cells=cells[result.student],
        )
        for result in results
    }
    details = Details(title=key.title, points=key.points_by_task, column=column, students=students)
    text = json.dumps(details.model_dump(mode="json"))
    write_bytes(earlier.path.with_name(DETAILS), text.encode())


def _read_details(path: Path) -> Details:
    try:
        return Details.model_validate(json.loads(read_bytes(path))) if path.exists() else Details()
    except (ValueError, RecursionError):
        raise LabError(
            f"{path} is damaged, or is from a newer testlab. Restore it, or delete it to go on "
            f"with just the points in {GRADES}."
        ) from None


def _read_rows(path: Path) -> list[Row]:
    """The file may have been through a spreadsheet."""
    if not path.exists():
        return []
    text = read_text(path)
    for delimiter in ",;\t":
        reader = csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter, restval="")
        with suppress(csv.Error):
            if set(COLUMNS) - {"variant"} <= set(reader.fieldnames or ()):
                rows = [row for row in reader if row["student"].strip()]
                if len(rows) == len(set(map(_student, rows))):
                    return rows
    raise LabError(
        f"{path} is not a table of marks from testlab, with one row for each student. "
        "Move it, or choose another folder."
    )


def _student(row: Row) -> str:
    """A spreadsheet turns the name 007 into 7, but leaves the name of its page alone."""
    page = re.fullmatch(r"feedback/(\d+)\.html", row["feedback"])
    is_number = re.fullmatch(r"\d+|\d[.,]?\d*[eE]\+\d+", row["student"])
    return page[1] if page and is_number else _unquoted(row["student"])


def _unquoted(cell: str) -> str:
    """Without the quote that keeps a text from being a formula."""
    return re.sub(r"^'(?=\s*[=+@-].)", "", cell)


def number_in(row: Row, column: str) -> float:
    if not re.fullmatch(r"\s*\d+([.,]\d+)?\s*", row[column]):
        raise LabError(
            f"In {GRADES}, {row['student']} has {row[column]!r} for {column}. Make it a number."
        )
    return float(row[column].replace(",", "."))
