"""The key: each task's questions, fixed once, so that neither time nor an upgrade changes them."""

import hashlib
import json
import warnings
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, Literal

from pydantic import BaseModel

from testlab.course.assignments.plan import FILE, Plan
from testlab.course.assignments.study import Study
from testlab.course.assignments.subject import Subject
from testlab.course.assignments.tasks import AnyTask
from testlab.course.assignments.tasks.task import Question, Task
from testlab.mutation.records import program_from, program_record
from testlab.programs.program import Program
from testlab.suites.files.disk import read_bytes, write_bytes
from testlab.suites.suite import Suite, to_records
from testlab.support.errors import LabError, LabWarning, SetupError

KEY, FORMAT = "key.json", 2


class Part(BaseModel):
    task: AnyTask
    questions: list[Question]  # one for each variant, or one for all
    fingerprint: str = ""  # of all that they were made from

    def question(self, variant: int) -> Question:
        return self.questions[variant % len(self.questions)]

    def asking(self, question: Question) -> "Part":
        """The same task, with just this question."""
        return self.model_copy(update={"questions": [question]})


class Key(BaseModel):
    kind: Literal["testlab key", "testlab hand-out"] = "testlab key"
    format: int = FORMAT
    title: str
    text: str
    program: dict[str, Any]
    assume: str
    steps: int
    variants: int
    black_box: bool = False  # the hand-out then holds only an outline of the program
    outline: dict[str, Any] = {}  # for that, and for tasks in C
    handout: str = ""  # the fingerprint that its answers carry
    is_older: bool = False  # its questions were set in format 1
    parts: list[Part]

    @property
    def points(self) -> float:
        return round(sum(part.task.points for part in self.parts), 2)

    @property
    def points_by_task(self) -> dict[str, float]:
        return {part.task.name: part.task.points for part in self.parts}

    def variant_of(self, student: str) -> int:
        return int(digest(plain_id(student)), 16) % (self.variants or 1)

    def only(self, variant: int) -> "Key":
        parts = [part.asking(part.question(variant)) for part in self.parts]
        return self.model_copy(update={"parts": parts})

    def parts_for(self, student: str) -> dict[str, Part]:
        """By the task's name, each with just this student's question."""
        return {part.task.name: part for part in self.only(self.variant_of(student)).parts}

    def reviewed(self) -> "Key":
        """Under today's rules. The questions stay, but what is no longer certain does not count."""
        if self.format == FORMAT:
            return self
        subject, parts = Subject(program_from(self.program), self.assume, self.steps), []
        for part in self.parts:
            questions = [part.task.reviewed(subject, question) for question in part.questions]
            parts.append(part.model_copy(update={"questions": questions}))
        return self.model_copy(update={"format": FORMAT, "is_older": True, "parts": parts})

    def as_json(self) -> str:
        """In ASCII, with escapes for any bytes of the program that are not UTF-8."""
        return json.dumps(self.model_dump(), indent=1) + "\n"

    def save_handout(self, path: Path) -> None:
        """What students get. Its parts are built up from what they may see, and not cut down."""
        parts = [
            {
                "task": part.task.model_dump(exclude=part.task.private | part.task.secret),
                "questions": [{"shown": question.shown} for question in part.questions],
            }
            for part in self.parts
        ]
        data = self.model_dump() | {"kind": "testlab hand-out", "parts": parts}
        if self.black_box:
            data["program"] = self.outline
        write_bytes(path, json.dumps(data, indent=1).encode())

    def save(self, path: Path) -> None:
        write_bytes(path, self.as_json().encode())


def plain_id(student: str) -> str:
    """Letter case and spaces in an id do not matter."""
    return "".join(student.casefold().split())


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def read_key(path: Path) -> Key:
    try:
        data = json.loads(read_bytes(path))
        if data["format"] > FORMAT:
            raise LabError(f"{path} has format {data['format']}. Upgrade testlab to open it.")
        return Key.model_validate(data)
    except (ValueError, LookupError, TypeError, RecursionError):
        raise LabError(f"{path} is damaged. Restore it, or delete it and build again.") from None


def key_for(plan: Plan, folder: Path, *, may_change: bool) -> Key:
    """The folder's key under the plan's present settings, with new questions where it needs any."""
    with warnings.catch_warnings():
        if not may_change:  # `build` has said all that is to say of the instructor's own tests
            warnings.simplefilter("ignore", LabWarning)
        program, own = plan.load(folder)
    plan = plan.fitted(program)
    outline = plan.outline(program, own)
    old = read_key(folder / KEY).reviewed() if (folder / KEY).exists() else None
    known = {part.fingerprint: part.questions for part in old.parts} if old else {}
    study = cache(lambda: Study(program, own, plan.assume, plan.seed, folder, outline))
    parts = []
    for task in plan.task:
        made_from = fingerprint(plan, task, program, own, folder)
        if made_from not in known and not may_change:
            raise LabError(
                f"The task {task.name} is new, or its settings or files have changed. "
                f"Undo the change, or run: testlab assignment build {folder}"
            )
        questions = known.get(made_from) or _asked(plan, task, study(), folder)
        parts.append(Part(task=task, questions=questions, fingerprint=made_from))
    if old and all(part.fingerprint in known for part in parts):
        same = old.model_dump(include={"handout", "is_older"})
        return assembled(plan, program, outline, old.steps, parts).model_copy(update=same)
    return assembled(plan, program, outline, study().subject.limits.steps, parts)


def assembled(
    plan: Plan, program: Program, outline: dict[str, Any], steps: int, parts: list[Part]
) -> Key:
    settings = plan.model_dump(include={"title", "text", "assume", "variants", "black_box"})
    return Key(
        **settings, program=program_record(program), outline=outline, steps=steps, parts=parts
    )


def draws(plan: Plan, task: Task) -> list[Random]:
    return [Random(f"{plan.seed} {task.name} {number}") for number in range(plan.variants or 1)]


def _asked(plan: Plan, task: Task, study: Study, folder: Path) -> list[Question]:
    try:
        return task.questions(study, draws(plan, task))
    except SetupError:
        raise
    except LabError as error:
        raise LabError(f"In {folder / FILE}, the task {task.name} cannot be set. {error}") from None


def fingerprint(plan: Plan, task: Task, program: Program, own: Suite, folder: Path) -> str:
    """Points, texts and most budgets can change without changing a question."""
    settings = task.model_dump(include={"kind", "name"} | task.private | task.formative)
    settings |= task.model_dump(include=task.formative_if_set, exclude_defaults=True)
    tests = [file.text for file in own.test_files] if own.is_in_c else to_records(own)
    paths: list[Path] = []
    for given in task.inputs(folder):
        paths += [given, *sorted(given.rglob("*.[ch]"))]
    contents = [read_bytes(path).split() for path in paths if not path.is_dir()]
    shared = program_record(program), tests, plan.assume, plan.seed, plan.variants
    return digest(json.dumps([shared, settings], sort_keys=True), contents)
