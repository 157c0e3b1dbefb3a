"""One student's result, as the sheets and the pages show it."""

from dataclasses import dataclass

from testlab.course.assignments.answers import Answers
from testlab.course.assignments.marking import Marked
from testlab.course.assignments.submissions import Submission


@dataclass
class StudentResult:
    submission: Submission
    answers: Answers
    variant: int
    marks: list[Marked]
    page: str = ""  # the path of its feedback

    @property
    def student(self) -> str:
        return self.submission.student

    @property
    def total(self) -> float:
        return round(sum(marked.points for marked in self.marks), 2)

    @property
    def is_settled(self) -> bool:
        """Whether there is a mark to pass on."""
        return not {"missing", "error"}.intersection(self.problems)

    @property
    def problems(self) -> dict[str, list[str]]:
        """What an instructor should know, by kind. Wrong answers are not among them."""
        found = {kind: list(texts) for kind, texts in self.answers.problems.items()}
        blank = [marked.task for marked in self.marks if marked.status == "missing"]
        if blank and not found:
            is_empty = len(blank) == len(self.marks)
            found["empty" if is_empty else "incomplete"] = [f"No answer to {', '.join(blank)}."]
        for marked in self.marks:
            if marked.status in ("unreadable", "error"):
                found.setdefault(marked.status, []).append(f"{marked.task}: {marked.mark.summary}")
            elif marked.mark.notes:
                first, *rest = marked.mark.notes
                more = f" (and {len(rest)} more)" if rest else ""
                found.setdefault("remarks", []).append(f"{marked.task}: {first}{more}")
        if self.submission.is_late:
            found["late"] = ["Canvas says that it was late. Nothing is taken off."]
        return found

    @property
    def status(self) -> str:
        return ", ".join(self.problems) or "ok"

    @property
    def notes(self) -> str:
        joined = " ".join(text for texts in self.problems.values() for text in texts)
        return " ".join(joined.split())  # on one line


def points(number: float) -> str:
    return f"{number:.2f}".rstrip("0").rstrip(".")
