"""A page of feedback for each student, one on the class, and one of answers to review."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from testlab.course.assignments.key import Key, plain_id
from testlab.course.assignments.marking import Marked
from testlab.course.assignments.marks.likeness import SameAnswer
from testlab.course.assignments.marks.results import TOTAL, StudentResult, points
from testlab.course.assignments.tasks.task import Task
from testlab.support.wording import clipped, count
from testlab.views.common.assets import script
from testlab.views.common.templates import Template

MOST_MISSED = 10
BANDS = 10
MAX_SHOWN = 50_000  # characters of an answer
REVIEW = "review.html"
_OLDER = (
    "An older testlab set these questions. They are marked with today's corrected verdicts, "
    "so a mark may differ from one that it gave."
)
_EXCUSED = "These were set under older rules, are no longer certain, and do not count: {}."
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


def student_page(result: StudentResult) -> str:
    key, waiting, tasks = result.key, result.waiting, []
    for part, marked in zip(key.parts, result.final_marks, strict=True):
        question, is_waiting = part.question(result.variant), marked.task in waiting
        comments = result.comments_on(marked.task)
        if question.excused:
            comments.append(_EXCUSED.format(", ".join(question.excused)))
        tasks.append(
            {
                "task": part.task,
                "share": None if is_waiting else _Share(marked.points, part.task.points),
                "wording": part.task.wording(question.shown),
                "comments": comments,
                "verdict": _HTML.waiting(marked) if is_waiting else _verdict(part.task, marked),
                "writing": marked.mark.writing,
            }
        )
    problems = [text for texts in result.answers.problems.values() for text in texts]
    comments = result.comments_on(TOTAL) + ([_OLDER] if key.is_older else [])
    return str(_HTML.student(key.title, result.student, _total(result), problems, comments, tasks))


def _total(result: StudentResult) -> Markup:
    return _HTML.total(None if result.holds else points(result.total), points(result.key.points))


def amended(page: str, result: StudentResult) -> str:
    """A page that cannot be made again, with the instructor's decisions at its top."""
    page = re.sub(r'(?s)<aside class="decided">.*?</aside>', "", page, count=1)
    if not (comments := [f"{task}: {text}" for task, text in result.ruling.comments]):
        return page
    box = str(_HTML.amendment(_total(result), comments))
    return re.sub("<body[^>]*>", lambda body: body[0] + box, page, count=1)


def self_check(task: Task, marked: Marked) -> Markup:
    """A verdict with its styles, for a notebook."""
    if marked.status == "unreadable":
        return _HTML.alone(_HTML.verdict("Mend this first", "failed", [marked.mark.summary], []))
    return _HTML.alone(_verdict(task, marked))


def comment(lines: Iterable[str]) -> str:
    """Feedback for a cell of a grading sheet that holds HTML."""
    return str(_HTML.comment(lines))


def _verdict(task: Task, marked: Marked) -> Markup:
    """A mark, or a self-check, with what was missed."""
    mark, is_full = marked.mark, marked.points >= task.points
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


def overview(key: Key, results: Sequence[StudentResult], same: Sequence[SameAnswer]) -> str:
    """What both the command and the class's page say first."""
    totals = [result.total for result in results if result.is_settled]
    text = f"{len(totals):,} of {count(len(results), 'student')} have a mark"
    if totals:
        text += f", with a mean of {_Share(statistics.mean(totals), key.points)} points"
    if held := sum(bool(result.holds) for result in results):
        text += f". {held:,} held for review"
    if same:
        text += f". {count(len(same), 'group')} of identical answers"
    return f"{text}."


def class_page(
    key: Key, results: Sequence[StudentResult], notices: Sequence[str], same: Sequence[SameAnswer]
) -> str:
    settled = [result for result in results if result.is_settled]
    held = defaultdict(list)  # by the reasons, which many may share
    for result in results:
        if reasons := result.holds:
            held[tuple(reasons)].append(result)
    sections = []
    if held:
        sections.append(_HTML.held(sorted(held.items(), key=lambda pair: len(pair[1])), REVIEW))
    sections.append(_HTML.decided([*notices, *_rules(results), *_shared_ids(results)]))
    if settled:
        marks = zip(*(result.final_marks for result in settled), strict=True)
        summaries = [_summary(part.task, own) for part, own in zip(key.parts, marks, strict=True)]
        only_points = sum(result.has_only_points for result in settled)
        sections.append(_spread(key, [result.total for result in settled]))
        sections.append(_HTML.tasks(summaries, only_points))
    if same:
        sections.append(_HTML.identical(same))
    students = [(result, points(result.total) if result.is_settled else "") for result in results]
    return str(_HTML.whole_class(key.title, overview(key, results, same), sections, students))


def _rules(results: Sequence[StudentResult]) -> list[str]:
    """Where marks rest on an earlier hand-out, or on verdicts that have been corrected."""
    marked = [result for result in results if result.answers.by_task]
    texts = [_OLDER] if any(result.key.is_older for result in marked) else []
    excused = defaultdict[str, set[str]](set)
    for result in marked:
        for part in result.key.parts:
            excused[part.task.name].update(part.question(result.variant).excused)
    texts += [
        f"{task}: {_EXCUSED.format(', '.join(sorted(ids)))}" for task, ids in excused.items() if ids
    ]
    handouts = Counter(result.key.handout or "latest" for result in marked)
    if len(handouts) > 1:
        shares = ", ".join(f"{number:,} on {name}" for name, number in handouts.most_common())
        texts.append(f"Students are marked on different hand-outs: {shares}.")
    return texts


def review_page(key: Key, results: Sequence[StudentResult]) -> str:
    """The answers that wait for a person, task by task, with a place for their points."""
    answers = defaultdict(list)
    for result in (result for result in results if result.holds):
        waiting = result.waiting
        for marked in (marked for marked in result.marks if marked.task in waiting):
            answer, text = result.answers.by_task.get(marked.task), marked.mark.writing
            if answer and not text and 0 not in answer.data:
                text = answer.data.decode("utf-8-sig", "replace")
            answers[marked.task].append((result, marked, clipped(text, MAX_SHOWN)))
    tasks = [(p.task, points(p.task.points), answers[p.task.name]) for p in key.parts]
    return str(_HTML.review(key.title, tasks, script("course/assignments/review.js")))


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
    named = [(item.id, f"{item.alias}: {item.what}" if item.alias else item.what) for item in items]
    asked = Counter(named)
    missed = Counter(name for name, item in zip(named, items, strict=True) if not item.is_met)
    worst = sorted(missed, key=lambda item: (-missed[item] / asked[item], item))[:MOST_MISSED]
    return _TaskSummary(
        task,
        mean=_Share(statistics.mean(marked.points for marked in marks), task.points),
        answers=sum(marked.status == "ok" for marked in marks),
        full_marks=sum(marked.points >= task.points for marked in marks),
        most_missed=[(id, what, _Share(missed[id, what], asked[id, what])) for id, what in worst],
    )


def _shared_ids(results: Sequence[StudentResult]) -> list[str]:
    users = defaultdict(list)
    for result in results:
        if result.answers.id:
            users[plain_id(result.answers.id)].append(result.student)
    return [
        f"{', '.join(names)} all give the id {id}." for id, names in users.items() if len(names) > 1
    ]
