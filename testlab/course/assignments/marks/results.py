"""One student's result, as the sheets and the pages show it."""

from dataclasses import dataclass, field

from testlab.course.assignments.key import Key
from testlab.course.assignments.marking import Marked
from testlab.course.assignments.reading.answers import Answers
from testlab.course.assignments.reading.submissions import Submission

ADJUSTMENTS, TOTAL = "adjustments.toml", "total"
HOLDS = {"held", "unreadable", "misnamed", "too large", "error"}  # a person must look
Problems = dict[str, list[str]]  # by kind


@dataclass
class Ruling:
    """What the instructor has decided. The points are by task, or for the total."""

    given: dict[str, float] = field(default_factory=dict)
    added: dict[str, float] = field(default_factory=dict)
    penalty: float = 0
    comments: list[tuple[str, str]] = field(default_factory=list)  # for the student to read
    findings: Problems = field(default_factory=dict)
    is_accepted: bool = False


@dataclass
class StudentResult:
    """`marks` are testlab's own. The ruling is made anew in each run, so it never counts twice."""

    key: Key  # the one that the student saw
    submission: Submission
    answers: Answers
    variant: int = 0
    marks: list[Marked] = field(default_factory=list)
    page: str = ""  # the path of its feedback
    doubts: Problems = field(default_factory=dict)  # about who it is, and what they were asked
    ruling: Ruling = field(default_factory=Ruling)
    known: dict[str, list[Marked]] = field(default_factory=dict)  # by a digest of key and answers
    possible: list[str] = field(default_factory=list)  # hand-outs, if its answers name none
    has_only_points: bool = False  # it comes from a row of grades.csv alone

    @property
    def student(self) -> str:
        return self.submission.student

    def points_for(self, marked: Marked) -> float:
        own = self.ruling.given.get(marked.task, marked.points)
        return max(0, round(own + self.ruling.added.get(marked.task, 0), 2))

    @property
    def total(self) -> float:
        earned = max(0, sum(map(self.points_for, self.marks)) - self.ruling.penalty)
        total = self.ruling.given.get(TOTAL, earned) + self.ruling.added.get(TOTAL, 0)
        return float(max(0, round(total, 2)))

    @property
    def share(self) -> float:
        return self.total / self.key.points

    def comments_on(self, task: str) -> list[str]:
        return [text for name, text in self.ruling.comments if name == task and text]

    @property
    def waiting(self) -> list[str]:
        """The tasks whose points a person has still to give."""
        is_in_doubt = not self.ruling.is_accepted and "held" in self.doubts
        may_be_lost = not self.ruling.is_accepted and bool(self._bad_files)

        def waits(marked: Marked) -> bool:
            if marked.task in self.ruling.given:
                return False
            if marked.status == "missing":
                return may_be_lost
            return marked.status in HOLDS or is_in_doubt

        return [marked.task for marked in self.marks if waits(marked)]

    @property
    def _bad_files(self) -> list[str]:
        """A row alone has had its mark before, and only an error held that back."""
        kinds = {"held", "error"} if self.has_only_points else HOLDS
        found = self.answers.problems
        return [text for kind in found if kind in kinds for text in found[kind] or [kind]]

    @property
    def holds(self) -> list[str]:
        """Why there is no total yet."""
        if TOTAL in self.ruling.given:
            return []
        waiting, reasons = self.waiting, []
        if not self.ruling.is_accepted:
            absent = {marked.task for marked in self.marks if marked.status == "missing"}
            if not absent or absent.intersection(waiting):
                reasons += self._bad_files
            if waiting:
                reasons += self.doubts.get("held", [])
            reasons += self.ruling.findings.get("held", [])
        for part, marked in zip(self.key.parts, self.marks, strict=True):
            if marked.task in waiting and marked.status in HOLDS:
                is_written = part.task.kind == "written" and marked.status == "held"
                why = "A person marks it." if is_written else marked.mark.summary
                reasons.append(f"{marked.task}: {why}")
        return reasons

    @property
    def is_missing(self) -> bool:
        return "missing" in self.answers.problems and not (self.ruling.given or self.ruling.added)

    @property
    def is_settled(self) -> bool:
        """Whether there is a mark to pass on."""
        return not (self.is_missing or self.holds)

    @property
    def final_marks(self) -> list[Marked]:
        """With the instructor's points in place of ours."""
        marks = []
        for marked in self.marks:
            final = marked.model_copy(update={"points": self.points_for(marked)})
            if marked.status == "held" and marked.task in self.ruling.given:
                update = {"share": 1, "summary": "Your instructor has marked this."}
                final.status, final.mark = "ok", marked.mark.model_copy(update=update)
            marks.append(final)
        return marks

    @property
    def problems(self) -> Problems:
        """What an instructor should know, by kind. Wrong answers are not among them."""
        found: Problems = {}

        def add(more: Problems) -> None:
            for kind, texts in more.items():
                found.setdefault(kind, []).extend(texts)

        add(self.answers.problems)
        blank = [marked.task for marked in self.marks if marked.status == "missing"]
        if blank and not found:
            is_empty = len(blank) == len(self.marks)
            found["empty" if is_empty else "incomplete"] = [f"No answer to {', '.join(blank)}."]
        add(self.doubts)
        for marked in self.final_marks:
            if marked.status in HOLDS:
                add({marked.status: [f"{marked.task}: {marked.mark.summary}"]})
            elif marked.mark.notes:
                first, *rest = marked.mark.notes
                more = f" (and {len(rest)} more)" if rest else ""
                add({"remarks": [f"{marked.task}: {first}{more}"]})
        add(self.ruling.findings)
        if not self.holds:
            found.pop("held", None)
        return found

    @property
    def status(self) -> str:
        return ", ".join(self.problems) or "ok"

    @property
    def notes(self) -> str:
        joined = " ".join(text for texts in self.problems.values() for text in texts)
        return " ".join(joined.split())  # on one line


def in_points(number: float) -> str:
    return "1 point" if number == 1 else f"{points(number)} points"


def points(number: float) -> str:
    return f"{number:.2f}".rstrip("0").rstrip(".")
