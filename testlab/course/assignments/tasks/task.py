"""What all tasks share. A task is its settings, and knows how to ask a question and to mark it."""

import math
import re
import warnings
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from random import Random
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from testlab.course.assignments.study import Study
from testlab.course.assignments.subject import Subject
from testlab.mutation.mutant import Mutant
from testlab.suites.calls import Test
from testlab.suites.files.disk import read_text, write_bytes
from testlab.support.errors import LabError, LabWarning
from testlab.support.wording import clipped

NAME = r"^[a-z][a-z0-9_]{0,39}$"


class HeldError(LabError):
    """An answer that cannot be read with certainty, so that a person must look at it."""


class Question(BaseModel):
    """Only `shown` reaches the hand-out. `answer` earns full marks, and is what `write` takes."""

    shown: dict[str, Any]
    hidden: dict[str, Any] = {}
    answer: Any = None

    @property
    def excused(self) -> list[str]:
        return list(self.hidden.get("excused", []))


class MarkedItem(BaseModel):
    """A mutant or a goal, and whether an answer dealt with it."""

    id: str
    what: str
    is_met: bool
    hint: str = ""
    alias: str = ""  # what students see in place of an id that would tell too much


class TaskMark(BaseModel):
    share: float | None  # from 0 to 1; None from a self-check that cannot tell
    summary: str
    notes: list[str] = []
    items: list[MarkedItem] = []
    wrong: list[str] = []  # the tests that the correct program fails, where those cost marks
    penalty: float = 0  # what they have taken off the share
    is_held: bool = False  # for a person, who gives the points
    writing: str = ""  # the student's own text, for that person to read


class Task(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    kind: str
    name: str = Field(pattern=NAME)
    points: float = Field(10, gt=0, le=10_000, multiple_of=0.01)
    target: float = Field(1, gt=0, le=1)  # the share that earns all the points
    partial: bool = True
    text: str = ""

    title: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = (".txt",)  # of an answer's file, the usual one first
    starter: ClassVar[str] = "[]"  # an empty answer, in Python
    private: ClassVar[set[str]] = set()  # settings that students do not see
    formative: ClassVar[set[str]] = set()  # others on which the questions depend
    formative_if_set: ClassVar[set[str]] = set()  # likewise, but older keys do not have these
    secret: ClassVar[set[str]] = set()  # others that students do not see

    @abstractmethod
    def questions(self, study: Study, draws: list[Random]) -> list[Question]:
        """One for each variant's generator, or a single one for all."""

    @abstractmethod
    def wording(self, shown: dict[str, Any]) -> str:
        """The question, with backticks around code."""

    @abstractmethod
    def mark(self, subject: Subject, question: Question, path: Path) -> TaskMark:
        """Judge an answer's file. It raises `LabError` if that cannot be read."""

    def check(self, subject: Subject, question: Question, path: Path) -> TaskMark:
        """What can be said without the hidden part."""
        return self.mark(subject, question, path)

    def alias(self, question: Question, id: str) -> str:
        """What students see in place of an id, if that would tell too much."""
        return ""

    def reviewed(self, subject: Subject, question: Question) -> Question:
        """A question that was set under older rules, made fair under today's."""
        return question

    def excusing(self, question: Question, ids: Iterable[str]) -> Question:
        """The question, in which these mutants or goals neither earn nor cost anything."""
        if not (excused := sorted(ids)):
            return question
        warnings.warn(
            f"The task {self.name} was set under older rules. These are no longer certain, and "
            f"do not count: {clipped(', '.join(excused), 200)}.",
            LabWarning,
            stacklevel=2,
        )
        return question.model_copy(update={"hidden": question.hidden | {"excused": excused}})

    def write(self, subject: Subject, answer: Any, path: Path) -> None:
        """By default an answer is a text, or a list of names."""
        is_one = isinstance(answer, str) or not isinstance(answer, Iterable)
        parts = [answer] if is_one else answer
        lines = [getattr(part, "id", part) for part in parts]  # a mutant stands for its id
        if not all(isinstance(line, str) for line in lines):
            raise LabError(f"The answer to {self.name} must be text, or a list of texts.")
        write_bytes(path, "".join(f"{line}\n" for line in lines).encode())

    def inputs(self, folder: Path) -> list[Path]:
        """The instructor's files on which the questions depend."""
        return []

    @property
    def file(self) -> str:
        return self.name + self.suffixes[0]

    def earned(self, share: float | None) -> float:
        """Points are rounded down to hundredths, so that only a full answer shows as one."""
        credit = min((share or 0) / self.target + 1e-9, 1)
        if credit < 1 and not self.partial:
            return 0.0
        return math.floor(100 * self.points * credit + 1e-6) / 100


def how_many(wanted: int, available: int, draws: list[Random]) -> int:
    """Variants take at most two thirds of what there is, so that they differ."""
    return min(wanted, available if len(draws) == 1 else math.ceil(2 * available / 3))


def in_order(mutants: Iterable[Mutant]) -> list[Mutant]:
    return sorted(mutants, key=lambda mutant: (mutant.file, mutant.line, mutant.column, mutant.id))


def described(mutant: Mutant) -> str:
    place = f"line {mutant.line}"
    if mutant.edit.span.file.lines[mutant.line - 1].count(mutant.original) > 1:
        place += f", column {mutant.column}"
    return f"{place}: {mutant.change(60)}"


def mutant_item(mutant: Mutant, is_met: bool, hints: Mapping[str, str]) -> MarkedItem:
    return MarkedItem(
        id=mutant.id, what=described(mutant), is_met=is_met, hint=hints.get(mutant.id, "")
    )


def as_call(test: Test) -> str:
    return clipped("; ".join(map(repr, test.calls)), 400)


def typed_text(path: Path) -> str:
    """With plain hyphens in place of typeset ones."""
    return re.sub("[\u2010-\u2015\u2212]", "-", read_text(path))


def lines_of(path: Path) -> Iterator[str]:
    """The lines of a typed answer, without comments and empty ones."""
    lines = (line.partition("#")[0].strip() for line in typed_text(path).splitlines())
    return filter(None, lines)


def names_in(path: Path, known: Iterable[str]) -> tuple[list[str], list[str]]:
    """The known names that a file lists, in any letter case and with any separator, and notes."""
    names = list(known)
    folded = {name.casefold(): name for name in names} | {name: name for name in names}
    text = " ".join(lines_of(path))
    words = dict.fromkeys(re.findall(r"\w(?:[-\w.:@>]|\[\d*\])*(?<![-.:])", text))
    meant = {word: folded.get(word, folded.get(word.casefold())) for word in words}
    # Other words are taken for reasons, unless they look like a name.
    odd = (word for word in words if not meant[word] and re.search(r"[a-zA-Z]-\d|\w\w\.\w", word))
    strange = clipped(", ".join(odd), 200)
    notes = [f"These are not among the choices, and are ignored: {strange}."] if strange else []
    return [name for name in dict.fromkeys(meant.values()) if name], notes
