"""Write a class's folder of results: the gradebook, the pages, the sheet and the zips."""

import re
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from testlab.course.assignments import pages
from testlab.course.assignments.key import Key
from testlab.course.assignments.marks.earlier import (
    GRADES,
    PAGE,
    TEXTS,
    Earlier,
    Row,
    save_details,
)
from testlab.course.assignments.marks.gradebook import row_of, take_edits, write_grades
from testlab.course.assignments.marks.likeness import identical
from testlab.course.assignments.marks.results import TOTAL, StudentResult
from testlab.course.assignments.marks.returning import write_zips
from testlab.course.assignments.marks.sheets import GradeSheet
from testlab.suites.files.disk import read_bytes, write_bytes
from testlab.support.errors import LabWarning

if TYPE_CHECKING:
    import pandas

Enrolment = tuple[GradeSheet, dict[str, StudentResult]]  # with each row's result, by its id


def publish(
    key: Key,
    results: Sequence[StudentResult],
    edits: Mapping[str, Row],
    notices: Sequence[str],
    earlier: Earlier,
    column: str | None,
    enrolment: Enrolment | None,
) -> "pandas.DataFrame":
    """`edits` are by student. `notices` become warnings, and stand on the class's page."""
    import pandas

    target = earlier.path.parent
    ours = {result.student: take_edits(result, edits[result.student]) for result in results}
    notices = [*notices, *_overruled(earlier, ours, edits), *_forgotten(earlier, ours, edits)]
    _write_feedback(results, earlier, target)
    same, groups_of, rows = identical(results), defaultdict(list), []
    for group in same:
        for student in group.students:
            groups_of[student].append(group)
    for result in results:
        student = result.student
        row = row_of(result, groups_of[student], has_variants=bool(key.variants))
        ours[student] |= {name: row[name] for name in TEXTS}
        row |= {name: cell for name, cell in edits[student].items() if name in TEXTS}
        rows.append(row | earlier.own_cells(key, student))
    write_grades(rows, target)
    save_details(earlier, key, column, results, ours)
    write_bytes(target / "class.html", pages.class_page(key, results, notices, same).encode())
    if any(result.holds for result in results):
        write_bytes(target / pages.REVIEW, pages.review_page(key, results).encode())
    else:
        (target / pages.REVIEW).unlink(missing_ok=True)
    moodle_ids = {}
    if enrolment:
        _write_sheet(key, enrolment, earlier)
        if enrolment[0].platform == "moodle":
            moodle_ids = {result.student: id for id, result in enrolment[1].items()}
    write_zips(target, results, moodle_ids)
    for notice in notices:
        warnings.warn(notice, LabWarning, stacklevel=3)
    table = pandas.DataFrame(rows).set_index("student")
    table.attrs["summary"] = pages.overview(key, results, same)
    return table


def _overruled(earlier: Earlier, ours: Mapping[str, Row], edits: Mapping[str, Row]) -> list[str]:
    """Typed cells that hide a change, such as a new adjustment."""
    return [
        f"In {GRADES}, {student} keeps the {cell} that you typed for {name}, where there would "
        f"now be {ours[student][name] or 'a blank'}. Empty the cell to get that."
        for student, cells in edits.items()
        for name, cell in cells.items()
        if name not in TEXTS
        and ours[student][name] not in (cell, earlier.details.students[student].cells.get(name))
    ]


def _forgotten(earlier: Earlier, ours: Mapping[str, Row], edits: Mapping[str, Row]) -> list[str]:
    """What this run takes out of the folder for good."""
    lapsed = [
        f"The {cell!r} that you typed for {name} of {student} is gone from {GRADES}, since the "
        "work or the points have changed. Type it again if it still holds."
        for student, kept in edits.items()
        for name, cell in earlier.typed(student).items()
        if name not in kept
    ]
    lapsed += [  # with no details, a typed number looks like any other
        f"{student} had {row[TOTAL]} in {GRADES}, and now has {ours[student][TOTAL] or 'a blank'}."
        for student, row in earlier.rows.items()
        if student in ours and student not in earlier.details.students
        if row[TOTAL].strip() not in ("", "0", ours[student][TOTAL])
    ]
    return lapsed + [
        f"The row of {student} is gone from {GRADES}, and so is their mark. To get it back, grade "
        "their work again."
        for student in earlier.deleted
        if student not in edits
    ]


def _write_feedback(results: Sequence[StudentResult], earlier: Earlier, target: Path) -> None:
    (target / "feedback").mkdir(exist_ok=True)
    taken = {result.page.casefold() for result in results}
    for result in results:
        if not result.page:
            name = re.sub(r"[^-\w]+", "_", result.student)[:50].strip("-_") or "student"
            while f"feedback/{name}.html".casefold() in taken:
                name += f"-{len(taken) - 1}"
            result.page = f"feedback/{name}.html"
            taken.add(result.page.casefold())
        path = target / result.page
        if result.has_only_points and path.is_file():
            page = pages.amended(read_bytes(path).decode(errors="replace"), result)
        else:
            page = pages.student_page(result)
        write_bytes(path, page.encode())
    for page in (row["feedback"] for row in earlier.rows.values()):
        if PAGE.fullmatch(page) and page.casefold() not in taken:
            (target / page).unlink(missing_ok=True)  # its student has a new page


def _write_sheet(key: Key, enrolment: Enrolment, earlier: Earlier) -> None:
    roll, results = enrolment
    for id, result in results.items():
        if result.is_settled:
            roll.fill(id, result, key.points)
        elif (share := earlier.passed_on(result.student)) is not None:
            roll.withdraw(id, share, key.points)
    # Canvas compares the first heading exactly, so a byte-order mark would spoil it.
    encoding = "utf-8" if roll.platform == "canvas" else "utf-8-sig"
    write_bytes(earlier.path.with_name(f"{roll.platform}.csv"), roll.text().encode(encoding))
