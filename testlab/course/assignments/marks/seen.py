"""Mark each student on the questions that they saw, or hold them if those are not known."""

from collections.abc import Sequence
from typing import NamedTuple

from testlab.course.assignments.editions import EARLIER, Edition, Editions
from testlab.course.assignments.identity import Choice, own_variant, variant_seen, varying
from testlab.course.assignments.marking import Marked
from testlab.course.assignments.marks.adjustments import Decisions
from testlab.course.assignments.marks.results import StudentResult, points
from testlab.course.assignments.tasks.task import TaskMark
from testlab.support.errors import LabError

MAX_TRIED = 3  # hand-outs, for answers that name none
_ADVICE = 'Name one under [handout], such as default = "latest".'


class Paper(NamedTuple):
    """A set of questions that a student may have had."""

    edition: Edition
    choice: Choice


class MarkedPaper(NamedTuple):
    paper: Paper
    marks: list[Marked]

    @property
    def total(self) -> float:
        return sum(marked.points for marked in self.marks)

    @property
    def outcome(self) -> list[tuple[float, str]]:
        return [(marked.points, marked.status) for marked in self.marks]

    def __str__(self) -> str:
        name, _, unseen = self.paper.edition
        lack = f" (which has no task {', '.join(sorted(unseen))})" if unseen else ""
        return f"{points(self.total)} on {name}{lack}"

    def misfits(self, result: StudentResult) -> int:
        """Answers to other questions draw remarks, such as on ids that are not there."""
        answered = (marked for marked in self.marks if marked.task in result.answers.by_task)
        return sum(len(marked.mark.notes) + (marked.status != "ok") for marked in answered)


def papers_for(
    result: StudentResult,
    decisions: Decisions,
    editions: Editions,
    rules: dict[str, str],
    used: set[str],
) -> list[Paper]:
    """`rules` are the instructor's for the whole class. `used` are the hand-outs that it names."""
    if decided := decisions.get("handout", rules.get("everyone")):
        names = [decided]
    else:
        names = _handouts(result, editions, rules.get("default", ""), used)
    papers = []
    for name in names:
        edition = editions[name]
        if "variant" not in decisions:
            choice = variant_seen(edition.key, result.submission, result.answers)
        elif decisions["variant"] < edition.key.variants:
            choice = Choice(decisions["variant"])
        else:
            number = decisions["variant"] + 1
            raise LabError(
                f"Under [variant], {result.student} has {number}, but there is none such."
            )
        papers.append(Paper(edition, choice))
    return papers


def _named(result: StudentResult) -> list[str]:
    stamps = result.answers.handouts
    of_answers = {stamps[task] for task in result.answers.by_task if task in stamps}
    return sorted(of_answers or set(stamps.values()))


def _handouts(result: StudentResult, editions: Editions, default: str, used: set[str]) -> list[str]:
    named, latest = _named(result), editions.latest.name
    if not result.answers.by_task:
        return [latest]
    if lost := [name for name in named if name not in editions.names]:
        _hold(
            result,
            f"It answers hand-out {lost[0]}, whose key is not here. Put that key at "
            f"{EARLIER}/{lost[0]}.json, or name another under [handout].",
        )
        return [latest]
    if named:
        return named
    # This is settled when the work is first graded, since it cannot answer a later build.
    result.possible = [name for name in result.possible if name in editions.names]
    result.possible = result.possible or _possible(result, editions, used)
    if default:
        return [result.possible[0] if default == latest else default]
    if len(result.possible) > MAX_TRIED:
        _hold(result, f"It names no hand-out, and there are {len(result.possible)}. {_ADVICE}")
        return result.possible[:1]
    return result.possible


def _possible(result: StudentResult, editions: Editions, used: set[str]) -> list[str]:
    """The latest first. One that no classmate names was a draft, unless it is too old to name."""
    return [
        name
        for name in editions.names
        if name == editions.latest.name or name in used or not used or editions[name].key.is_older
        if editions[name].unseen.isdisjoint(result.answers.by_task)
    ]


def _hold(result: StudentResult, why: str) -> None:
    result.doubts.setdefault("held", []).append(why)


def choose(result: StudentResult, tried: Sequence[tuple[Paper, list[Marked]]]) -> None:
    """The best marks count if the others are the same, or plainly belong to other questions."""
    attempts = [MarkedPaper(paper, _without_unseen(paper, marks)) for paper, marks in tried]
    best = max(attempts, key=lambda attempt: (attempt.total, -attempt.misfits(result)))
    others = [attempt for attempt in attempts if attempt.outcome != best.outcome]
    edition, choice = best.paper
    result.key, result.variant, result.marks = edition.key, choice.variant, best.marks
    is_mixed = len(_named(result)) > 1
    if any(is_mixed or other.misfits(result) <= best.misfits(result) for other in others):
        totals = ", ".join(map(str, attempts))
        if is_mixed:
            why = f"It names several hand-outs, and earns {totals}. Name one under [handout]."
        else:
            why = f"It names no hand-out, and earns {totals}. {_ADVICE}"
        _hold(result, why)
    elif others:
        result.doubts["remarks"] = [f"It names no hand-out, but fits only {edition.name}."]
    if not choice.is_certain:
        _doubt_variant(result, choice)


def _without_unseen(paper: Paper, marks: list[Marked]) -> list[Marked]:
    mark = TaskMark(share=None, summary="This task was not in the student's hand-out.")
    return [
        Marked(task=marked.task, points=0, mark=mark, status="held")
        if marked.task in paper.edition.unseen
        else marked
        for marked in marks
    ]


def _doubt_variant(result: StudentResult, choice: Choice) -> None:
    key, typed = result.key, result.answers.id
    own = own_variant(key, result.submission) + 1
    if choice.is_foreign:
        advice = "" if result.submission.names else " A sheet's logins may settle that."
        _hold(
            result,
            f"The id {typed!r} is not known as this student's.{advice} It picks variant "
            f"{choice.variant + 1}, which earns {points(result.total)}, and theirs is {own}. "
            "Name the student under [accept] or [variant].",
        )
        return
    at_stake = varying(key) & result.answers.by_task.keys()
    marks = zip(key.parts, result.marks, strict=True)
    if any(m.task in at_stake and m.points < part.task.points for part, m in marks):
        _hold(
            result,
            f"It has no id, so it may answer another variant than {own}, which earns "
            f"{points(result.total)}. Name the student under [accept] or [variant].",
        )
