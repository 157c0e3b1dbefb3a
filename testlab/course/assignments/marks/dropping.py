"""Take a disputed mutant, goal or faulty version out of a question."""

from collections.abc import Mapping, Sequence

from testlab.course.assignments.key import Key
from testlab.course.assignments.marking import Marked
from testlab.course.assignments.tasks.task import Question

Missed = tuple[tuple[str, tuple[str, ...]], ...]  # tasks, each with some of its ids


def ids_in(question: Question) -> list[str]:
    mutants = [*question.shown.get("mutants", []), *question.hidden.get("mutants", [])]
    return [*(mutant["id"] for mutant in mutants), *question.shown.get("goals", {})]


def droppable(key: Key, task: str) -> list[str]:
    """The ids in any variant of a task."""
    questions = next(part.questions for part in key.parts if part.task.name == task)
    return [id for question in questions for id in ids_in(question)]


def missed_in(marks: Sequence[Marked], dropped: Mapping[str, Sequence[str]]) -> Missed:
    """The dropped ids that cost this student points."""
    found = []
    for marked in marks:
        unmet = {item.id for item in marked.mark.items if not item.is_met}
        if ids := sorted(unmet.intersection(dropped.get(marked.task, ()))):
            found.append((marked.task, tuple(ids)))
    return tuple(found)


def without(key: Key, dropped: Mapping[str, Sequence[str]]) -> Key:
    """The key in which these ids, given by task, neither earn nor cost anything."""
    parts = []
    for part in key.parts:
        ids = set(dropped.get(part.task.name, ()))
        questions = [_without(question, ids) if ids else question for question in part.questions]
        parts.append(part.model_copy(update={"questions": questions}))
    return key.model_copy(update={"parts": parts})


def _without(question: Question, dropped: set[str]) -> Question:
    ids = dropped & set(ids_in(question))
    shown, hidden = dict(question.shown), dict(question.hidden)
    if "enough" not in shown:
        hidden["excused"] = sorted(ids.union(question.excused))
    else:  # the model answer's kills set the bar, so it falls by those that are dropped
        if kills := hidden.get("kills"):
            bar = {id for name in question.answer for id in kills[name]}
            hidden["kills"] = {name: sorted(set(own) - ids) for name, own in kills.items()}
        else:
            bar = set(hidden["hints"])
        shown["mutants"] = [mutant for mutant in shown["mutants"] if mutant["id"] not in ids]
        shown["enough"] = max(shown["enough"] - len(ids & bar), 1)
    return question.model_copy(update={"shown": shown, "hidden": hidden})
