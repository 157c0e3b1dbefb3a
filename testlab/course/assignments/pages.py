"""A page of feedback for each student, and one on the class."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from testlab.course.assignments.key import Key
from testlab.course.assignments.marking import Marked
from testlab.course.assignments.results import StudentResult, points
from testlab.course.assignments.tasks.task import Task
from testlab.views.common.templates import Template

MOST_MISSED = 10
BANDS = 10
_HTML = Template("course/assignments/pages.html")


class _Share(NamedTuple):
    """A part of a whole, which a page shows as a bar."""

    part: float
    whole: float

    def __str__(self) -> str:
        return f"{points(self.part)} of {points(self.whole)}"


class _TaskSummary(NamedTuple):
    task: Task
    mean: _Share
    answers: int
    full_marks: int
    most_missed: list[tuple[str, str, _Share]]  # an item's id, what it is, and who missed it


def student_page(key: Key, result: StudentResult) -> str:
    tasks = [
        {
            "task": part.task,
            "share": _Share(marked.points, part.task.points),
            "wording": part.task.wording(part.question(result.variant).shown),
            "verdict": _verdict(part.task, marked),
        }
        for part, marked in zip(key.parts, result.marks, strict=True)
    ]
    problems = [text for texts in result.answers.problems.values() for text in texts]
    total, most = points(result.total), points(key.points)
    return str(_HTML.student(key.title, result.student, total, most, problems, tasks))


def self_check(task: Task, marked: Marked) -> Markup:
    """A verdict with its styles, for a notebook."""
    return _HTML.alone(_verdict(task, marked))


def comment(lines: Iterable[str]) -> str:
    """Feedback for a cell of a grading sheet that holds HTML."""
    return str(_HTML.comment(lines))


def _verdict(task: Task, marked: Marked) -> Markup:
    """A mark, or a self-check, with what was missed."""
    mark, is_full = marked.mark, marked.points == task.points
    heading = f"{_Share(marked.points, task.points)} points"
    if mark.share is None:
        heading = "The mark comes after you hand in"
    elif is_full:
        heading = f"✓ {heading}"
    if is_full:
        style = "passed"
    elif mark.share is not None or mark.notes:
        style = "failed"
    else:
        style = "plain"
    missed = [item for item in mark.items if not item.is_met]
    return _HTML.verdict(heading, style, [mark.summary, *mark.notes], missed)


def class_page(key: Key, results: Sequence[StudentResult]) -> str:
    settled = [result for result in results if result.is_settled]
    spread = tasks = Markup()
    if settled:
        spread = _spread(key, [result.total for result in settled])
        summaries = [
            _summary(part.task, [result.marks[index] for result in settled])
            for index, part in enumerate(key.parts)
        ]
        only_points = sum(result.marks[0].status == "unknown" for result in settled)
        tasks = _HTML.tasks(summaries, only_points)
    students = [(result, points(result.total)) for result in results]
    warnings = _shared_ids(results)
    return str(_HTML.whole_class(key.title, len(settled), spread, tasks, warnings, students))


def _spread(key: Key, totals: list[float]) -> Markup:
    students = Counter(min(int(BANDS * total / key.points + 1e-9), BANDS - 1) for total in totals)
    edges = [points(key.points * band / BANDS) for band in range(BANDS + 1)]
    bands = [(edges[band], edges[band + 1], students[band]) for band in range(BANDS)]
    summary = (
        f"Lowest {points(min(totals))}, median {points(statistics.median(totals))}, "
        f"mean {points(statistics.mean(totals))}, highest {points(max(totals))}, "
        f"of {points(key.points)}."
    )
    return _HTML.spread(summary, bands, tallest=max(students.values()))


def _summary(task: Task, marks: Sequence[Marked]) -> _TaskSummary:
    items = [item for marked in marks for item in marked.mark.items]
    asked = Counter((item.id, item.what) for item in items)
    missed = Counter((item.id, item.what) for item in items if not item.is_met)
    worst = sorted(missed, key=lambda item: (-missed[item] / asked[item], item))[:MOST_MISSED]
    return _TaskSummary(
        task,
        mean=_Share(statistics.mean(marked.points for marked in marks), task.points),
        answers=sum(marked.status == "ok" for marked in marks),
        full_marks=sum(marked.points == task.points for marked in marks),
        most_missed=[(id, what, _Share(missed[id, what], asked[id, what])) for id, what in worst],
    )


def _shared_ids(results: Sequence[StudentResult]) -> list[str]:
    users = defaultdict(list)
    for result in results:
        if result.answers.id:
            users["".join(result.answers.id.casefold().split())].append(result.student)
    return [
        f"{', '.join(names)} all give the id {id}." for id, names in users.items() if len(names) > 1
    ]
