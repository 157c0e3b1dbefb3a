"""The marks that a folder already holds, with which a later run of `grade` merges.

`grades.csv` is the record, so an instructor's changes there stay. A hidden file beside it has the
details that only the class's page needs.
"""

import csv
import io
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from testlab.course.assignments.answers import Answers
from testlab.course.assignments.key import Key
from testlab.course.assignments.marking import Marked
from testlab.course.assignments.plan import COLUMNS
from testlab.course.assignments.results import StudentResult
from testlab.course.assignments.submissions import UNKNOWN, Submission
from testlab.course.assignments.tasks.task import TaskMark
from testlab.suites.files.disk import read_text, write_bytes
from testlab.support.errors import LabError

GRADES, DETAILS = "grades.csv", ".details.json"
Row = dict[str, str]


class Detail(BaseModel):
    id: str  # the one that the student typed
    marks: list[Marked]


class Details(BaseModel):
    title: str = ""
    column: str | None = None  # of the sheet
    students: dict[str, Detail] = {}


@dataclass
class Kept(StudentResult):
    """A result that is as its row in `grades.csv` says."""

    row: Row = field(default_factory=dict)

    @property
    def total(self) -> float:
        return _number(self.row, "total")

    @property
    def problems(self) -> dict[str, list[str]]:
        return {kind: [] for kind in self.row["status"].split(", ") if kind not in ("", "ok")}

    @property
    def notes(self) -> str:
        return self.row["notes"]


class Earlier:
    """The marks in a folder of results, by student."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / GRADES
        self.rows = {_student(row): row for row in _read_rows(self.path)}
        self.details = Details()
        with suppress(OSError, ValueError):
            self.details = Details.model_validate(json.loads((folder / DETAILS).read_bytes()))

    def kept(self, key: Key, student: str) -> Kept:
        row, names = self.rows[student], [part.task.name for part in key.parts]
        is_same = self.details.title in ("", key.title) and set(names) <= set(row)
        if not is_same or _number(row, "max") != key.points:
            raise LabError(
                f"{self.path} has a mark for {student} from another assignment, or from other "
                "tasks or points. Grade the whole class again, or choose another folder."
            )
        detail = self.details.students.get(student, Detail(id="", marks=[]))
        known = {marked.task: marked for marked in detail.marks}
        unknown = Marked(task="", points=0, mark=TaskMark(share=None, summary=""), status="unknown")
        marks = [
            known.get(name, unknown).model_copy(update={"task": name, "points": _number(row, name)})
            for name in names
        ]
        _number(row, "total")  # refuse now, before any work
        variant = int(_number(row, "variant")) - 1 if row.get("variant") else 0
        answers = Answers(id=detail.id)
        return Kept(submission_of(student), answers, variant, marks, row["feedback"], row)

    def own_cells(self, key: Key, student: str) -> Row:
        """A student's cells in the columns that the instructor has added."""
        row = self.rows.get(student, {})
        ours = {*COLUMNS, *(part.task.name for part in key.parts)}
        if detail := self.details.students.get(student):
            ours |= {marked.task for marked in detail.marks}
        return {name: cell for name, cell in row.items() if name and name not in ours}


def submission_of(student: str) -> Submission:
    """The number at the end of a name may be that of Canvas or Moodle."""
    number = re.search(r"_(\d+)$", student)
    return Submission(student, UNKNOWN, number[1]) if number else Submission(student)


def save_details(
    folder: Path, key: Key, column: str | None, results: Sequence[StudentResult]
) -> None:
    students = {
        result.student: Detail(id=result.answers.id, marks=result.marks) for result in results
    }
    details = Details(title=key.title, column=column, students=students)
    write_bytes(folder / DETAILS, json.dumps(details.model_dump()).encode())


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
                if len(rows) == len({row["student"] for row in rows}):
                    return rows
    raise LabError(
        f"{path} is not a table of marks from testlab, with one row for each student. "
        "Move it, or choose another folder."
    )


def _student(row: Row) -> str:
    """Without the quote that keeps a name from being a formula."""
    return re.sub(r"^'(?=\s*[=+@-].)", "", row["student"])


def _number(row: Row, column: str) -> float:
    if not re.fullmatch(r"\s*\d+([.,]\d+)?\s*", row[column]):
        raise LabError(
            f"In {GRADES}, {row['student']} has {row[column]!r} for {column}. Make it a number."
        )
    return float(row[column].replace(",", "."))
