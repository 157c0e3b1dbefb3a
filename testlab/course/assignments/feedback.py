"""What a student learns of a hidden task before the deadline, at the level that it sets."""

from collections.abc import Mapping, Sequence

from testlab.course.assignments.tasks.faults import FaultsTask
from testlab.course.assignments.tasks.task import Question, TaskMark
from testlab.support.wording import count

DAY = 24 * 60 * 60  # seconds
Unlocked = Mapping[str, float]  # the time at which each version's hint was first given


def gets_report(task: FaultsTask, times: Sequence[float], now: float) -> bool:
    """Whether a submission gets any feedback. `times` are those of the student's earlier ones."""
    return task.feedback != "none" and sum(now - time < DAY for time in times) < task.reports_a_day


def no_report(task: FaultsTask) -> list[str]:
    if task.feedback == "none":
        return []
    return [
        f"You have handed in {count(task.reports_a_day, 'time')} or more in the last 24 hours, "
        "so this gets no feedback. It is marked like any other."
    ]


def early_feedback(
    task: FaultsTask, question: Question, mark: TaskMark, earlier: Unlocked, now: float
) -> tuple[list[str], Unlocked]:
    """The lines of a report, and all the hints that the student now has."""
    if not mark.items:  # why it could not be marked
        return [mark.summary], earlier
    missed = [item.id for item in mark.items if not item.is_met]
    lines = [task.tally.format(f"{len(mark.items) - len(missed)} of {len(mark.items)}")]
    if mark.wrong:
        lines.append(f"The correct program fails {count(len(mark.wrong), 'test')} of yours.")
    if mark.is_held:
        short = f", within {task.most_calls} calls" if task.most_calls else ""
        lines.append(
            "A person must read your tests. To avoid that, test more than one kind of result, "
            f"and let each test do its work alone{short}."
        )
    if task.feedback == "counts":
        return lines, earlier
    if mark.wrong:
        lines.append(f"Wrong: {', '.join(mark.wrong)}.")
    if task.feedback == "names":  # which would say as much as the hints
        return [*lines, f"Missed: {', '.join(missed) or 'none'}."], earlier
    left_today = task.hints_a_day - sum(now - time < DAY for time in earlier.values())
    new = [id for id in missed if id not in earlier][: max(left_today, 0)]
    unlocked = {**earlier, **dict.fromkeys(new, now)}
    functions = {record["id"]: record["function"] for record in task.records(question)}
    lines += [f"Hint: {task.hint(id, functions[id])}" for id in missed if id in unlocked]
    if set(missed) - unlocked.keys():
        lines.append(f"You get {count(task.hints_a_day, 'new hint')} in 24 hours.")
    return lines, unlocked
