"""Apply the instructor's adjustments to each student."""

import difflib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from testlab.course.assignments.identity import folded, own_names
from testlab.course.assignments.marks.adjustments import Adjustments, Decisions
from testlab.course.assignments.marks.dropping import ids_in
from testlab.course.assignments.marks.lateness import LatePolicy
from testlab.course.assignments.marks.results import (
    HOLDS,
    TOTAL,
    Ruling,
    StudentResult,
    in_points,
    points,
)
from testlab.support.errors import LabError
from testlab.support.wording import count, few_names

MOST_GUESSES = 9  # at a name, since each is slow in a large class


def decisions_for(
    adjustments: Adjustments, results: Sequence[StudentResult], *, is_whole_class: bool
) -> tuple[dict[str, Decisions], list[str]]:
    """What is decided about each student, and notices about names that may yet turn up."""
    owners: dict[str, set[str]] = defaultdict(set)
    for result in results:
        for name in filter(None, map(folded, own_names(result.submission))):
            owners[name].add(result.student)
    found: dict[str, Decisions] = {result.student: {} for result in results}
    mistakes, notices = [], []
    for name, decisions in adjustments.by_name.items():
        students = [name] if name in found else sorted(owners.get(folded(name), ()))
        place = f"{name!r}, under [{min(decisions)}],"
        if len(students) > 1:
            mistakes.append(f"{place} could be {' or '.join(students)}. Write one of these.")
        elif students:
            if twice := found[students[0]].keys() & decisions.keys():
                mistakes.append(f"{students[0]} is under [{min(twice)}] by two names. Keep one.")
            found[students[0]] |= decisions
        else:
            guess = _guess(name, owners) if len(mistakes) < MOST_GUESSES else ""
            if set(decisions) == {"extension"} and not is_whole_class:
                notices.append(f"{name!r} has an extension, but has handed nothing in.{guess}")
            else:
                mistakes.append(f"{place} matches no student.{guess}")
    if mistakes:
        advice = "Use a name from grades.csv, or a login or address from the sheet."
        heading = f"{adjustments.path} needs mending, so nothing was marked. {advice}"
        raise LabError("\n  ".join([heading, *mistakes[:20]]))
    return found, notices


def _guess(name: str, owners: dict[str, set[str]]) -> str:
    close = difflib.get_close_matches(folded(name), owners, n=1)
    return f" Did you mean {min(owners[close[0]])!r}?" if close else ""


def rule(result: StudentResult, decisions: Decisions, adjustments: Adjustments) -> None:
    """First what is dropped, then what is set, then what is added."""
    ruling = result.ruling = Ruling(is_accepted="accept" in decisions)
    if "missing" not in result.answers.problems:
        _drop(result, adjustments)
        _penalise(result, decisions, adjustments.late)
    for task in [*(marked.task for marked in result.marks), TOTAL]:
        if change := decisions.get(f"set.{task}"):
            ruling.given[task] = change.points
            text = f"Your instructor gives {in_points(change.points)}."
            ruling.comments.append((task, f"{text} {change.comment}".strip()))
        if change := decisions.get(f"add.{task}"):
            ruling.added[task] = change.points
            verb = "takes off" if change.points < 0 else "adds"
            text = f"Your instructor {verb} {in_points(abs(change.points))}."
            text = f"{text if change.points else ''} {change.comment}".strip()
            ruling.comments.append((task, text))
    if changed := list(dict.fromkeys(task for task, _ in ruling.comments)):
        ruling.findings["adjusted"] = [f"Adjusted: {', '.join(changed)}."]
    if ruling.is_accepted:
        _let_stand(result, decisions["accept"])


def _let_stand(result: StudentResult, comment: str) -> None:
    """The marks stand as they are. A written answer has none yet, so it still waits."""
    for part, marked in zip(result.key.parts, result.marks, strict=True):
        if marked.status in HOLDS and (part.task.kind, marked.status) != ("written", "held"):
            result.ruling.given.setdefault(marked.task, marked.points)
    result.ruling.findings["accepted"] = []
    if comment:
        result.ruling.comments.append((TOTAL, comment))


def _drop(result: StudentResult, adjustments: Adjustments) -> None:
    ruling = result.ruling
    for part in result.key.parts:
        task, question = part.task.name, part.question(result.variant)
        ids = [id for id in adjustments.dropped_ids.get(task, ()) if id in ids_in(question)]
        if task in adjustments.dropped_tasks:
            ruling.given[task] = part.task.points
            ruling.comments.append((task, "This task is dropped, so everyone gets its points."))
        elif ids and result.has_only_points:
            why = f"Only points were kept, so {task} cannot be marked again. Grade the work again."
            ruling.findings.setdefault("held", []).append(why)
        elif ids:
            names = [part.task.alias(question, id) or id for id in ids]
            text = f"Dropped for the whole class: {few_names(names, 20)}."
            ruling.comments.append((task, f"{text} What you had earned there still counts."))


def _penalise(result: StudentResult, decisions: Decisions, policy: LatePolicy) -> None:
    submission, ruling = result.submission, result.ruling
    timing = submission.timing
    if "handed_in" in decisions:
        timing = replace(timing, handed_in=decisions["handed_in"])
    delay = policy.delay(timing, decisions.get("extension"))
    is_costly = policy.cost(1) > 0 and f"set.{TOTAL}" not in decisions
    if delay is not None:
        days = policy.days(delay)
        text = f"It was up to {count(days, 'day')} late."
    elif not (submission.is_late or timing.late_by):
        if is_costly and submission.platform == "moodle":
            ruling.findings.setdefault("held", []).append(
                "It is not known when it came. Give --sheet a new worksheet in English, "
                "or give the time under [handed_in]."
            )
        return
    elif "extension" in decisions:
        ruling.findings["late"] = ["It has an extension and no known time. Nothing is taken off."]
        return
    else:
        days, text = 1, "Canvas says that it was late."
        if is_costly and policy.cost(2) > policy.cost(1):
            ruling.findings["late"] = []
            why = "Canvas says that it was late, but not how late. Give the time under [handed_in]."
            ruling.findings.setdefault("held", []).append(why)
            return
    if days and is_costly:
        ruling.penalty = round(result.key.points * policy.cost(days) / 100, 2)
        text += f" That costs {points(policy.cost(days))}%, or {in_points(ruling.penalty)}."
        ruling.findings["late"] = [text]
        ruling.comments.append((TOTAL, text))
    elif days:
        ruling.findings["late"] = [f"{text} Nothing is taken off."]
