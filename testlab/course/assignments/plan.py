"""`assignment.toml`: what the instructor asks for. `docs/formats.md` describes it."""

import tomllib
from collections import Counter
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from testlab.c.source import NEWLINE
from testlab.course.assignments.outline import outline_of, public_headers
from testlab.course.assignments.tasks import KINDS, AnyTask
from testlab.course.assignments.tasks.killing import ExposingTask
from testlab.mutation.records import program_record
from testlab.programs.conditions import assumption
from testlab.programs.loading import load
from testlab.programs.options import KEYS, PATH_KEYS
from testlab.programs.program import Program
from testlab.suites.files.disk import read_text
from testlab.suites.interface import find_entry
from testlab.suites.matching import TOLERANCE
from testlab.suites.suite import Suite, of_c_tests
from testlab.support.errors import LabError, unknown
from testlab.support.wording import clipped

FILE = "assignment.toml"
COLUMNS = ("student", "total", "max", "status", "variant", "notes", "feedback")  # of grades.csv
_BLACK_BOX = {"penalty": 0.1, "feedback": "none", "withhold": True}  # defaults


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    format: Literal[1] = 1
    title: str = Field(min_length=1, max_length=200)
    text: str = ""
    black_box: bool = False
    program: list[str] = Field(min_length=1)
    headers: list[str] = []
    entry: str | None = None
    outputs: list[str] = []
    tolerance: float = Field(TOLERANCE, ge=0, lt=1)
    include: list[str] = []
    define: list[str] = []
    library_folders: list[str] = []
    libraries: list[str] = []
    std: str = ""
    support: list[str] = []
    tests: str = ""
    assume: str = ""
    seed: int = Field(0, ge=0)
    variants: int = Field(0, ge=0, le=500)
    task: list[AnyTask] = Field(min_length=1, max_length=30)

    def load(self, folder: Path) -> tuple[Program, Suite]:
        """The program, and the instructor's own tests."""
        paths = [folder / name for name in self.program]
        options = self.model_dump(include={"entry", "outputs", "tolerance", *KEYS})
        for key in PATH_KEYS:
            options[key] = [folder / name for name in options[key]]
        program = load(paths, **options)
        if self.assume.strip() and program.interface.refusal:
            raise LabError(
                "`assume` is about the parameters of an entry that rows can call, and this program "
                "has none. Leave it empty, and say in `text` which calls are allowed."
            )
        own = program.suite(folder / self.tests) if self.tests else no_tests(program)
        if own.c_tests:
            program.c_tests = (folder / self.tests,)  # from whose calls a search starts
        return program, own

    def outline(self, program: Program, own: Suite) -> dict[str, Any]:
        """Its record, if the hand-out or a task needs one."""
        in_c = any(getattr(task, "in_c", False) for task in self.task)
        if not (self.black_box or in_c):
            return {}
        if in_c and program.entry:
            unit, entry = find_entry(program.units, program.entry)
            if entry.symbol.storage != "extern" and entry.origin.extent.file is unit.file:
                raise LabError(f"Tests in C cannot call {entry.name}. Take away its `static`.")
        tests = (file.text for file in own.test_files)
        outline = outline_of(program, self.headers or public_headers(program, tests), self.assume)
        if self.black_box:
            try:
                assumption(outline, self.assume)
            except LabError as error:
                problem = "In a black box, `assume` can use only what the header declares."
                raise LabError(f"{problem}\n{error}") from None
        return program_record(outline)

    def fitted(self, program: Program) -> "Plan":
        """With what the program decides: its own assumption, and C where rows cannot call it."""
        changes: dict[str, Any] = {}
        if "assume" not in self.model_fields_set:
            changes["assume"] = program.assumption
        if program.interface.refusal:
            changes["task"] = [
                task.model_copy(update={"in_c": True}) if isinstance(task, ExposingTask) else task
                for task in self.task
            ]
        return self.model_copy(update=changes)


def no_tests(program: Program) -> Suite:
    if program.interface.refusal:
        return of_c_tests(program.interface, [], program.suite)
    return program.suite([])


def read_plan(folder: Path) -> Plan:
    path = folder / FILE
    if not path.is_file():
        raise LabError(f"There is no {path}. Make one with: testlab assignment new {folder}")
    return parse_plan(read_text(path), str(path))


def parse_plan(text: str, source: str) -> Plan:
    try:
        data = _tidied(tomllib.loads(NEWLINE.sub("\n", text)))
        version = data.get("format")
        if isinstance(version, int) and version > 1:
            raise LabError(f"{source} has format {version}. Upgrade testlab to open it.")
        plan = Plan.model_validate(data)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise LabError(f"{source} is not TOML: {error}. Text needs straight quotes.") from None
    except ValidationError as error:
        mistakes = dict.fromkeys(map(_explained, error.errors()[:10]))
        raise LabError("\n  ".join([f"{source} needs mending.", *mistakes])) from None
    if plan.black_box and (others := {task.kind for task in plan.task} - {"faults", "written"}):
        raise LabError(
            f"In {source}, a task of the kind {min(others)} would show the program. "
            "A black box has only the kinds faults and written."
        )
    names = [*COLUMNS, "answers", *(task.name for task in plan.task)]
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise LabError(f"In {source}, the name {name!r} is taken. Give that task another `name`.")
    return plan


def _tidied(data: dict[str, Any]) -> dict[str, Any]:
    """Letter case is free, one file needs no list, and a task is named after its kind."""
    data = _lowered(data)
    for key in ("program", "headers", "define", "libraries", *PATH_KEYS):
        if isinstance(data.get(key), str):
            data[key] = [data[key]]
    if isinstance(data.get("task"), dict):
        data["task"] = [data["task"]]
    if isinstance(data.get("task"), list):
        data["task"] = [_tidied_task(task, data.get("black_box") is True) for task in data["task"]]
    return data


def _tidied_task(task: object, is_black_box: bool) -> object:
    if not isinstance(task, dict):
        return task  # which validation will refuse
    table = _lowered(task)
    if isinstance(table.get("kind"), str):
        table["kind"] = table["kind"].lower()
        table.setdefault("name", table["kind"])
    if table.get("kind") == "faults":
        if isinstance(table.get("feedback"), str):
            table["feedback"] = table["feedback"].lower()
        table = (_BLACK_BOX if is_black_box else {}) | table | {"black_box": is_black_box}
    return table


def _lowered(table: dict[str, Any]) -> dict[str, Any]:
    lowered = {key.lower(): value for key, value in table.items()}
    return lowered if len(lowered) == len(table) else table


def _explained(error: ErrorDetails) -> str:
    place, keys, path = "", Plan.model_fields, error["loc"]
    if path[0] == "task" and len(path) > 1:
        place = f"Task {int(path[1]) + 1}: "
        if len(path) == 2:
            given = error["input"].get("kind") if isinstance(error["input"], dict) else None
            missing = f"It needs a `kind`. The choices are: {', '.join(KINDS)}."
            return place + (unknown("kind", given, KINDS) if given else missing)
        keys, path = KINDS[str(path[2])].model_fields, path[3:]
    match error["type"]:
        case "extra_forbidden":
            message = place + unknown("key", path[0], keys)
            if path[0] in Plan.model_fields:
                message += " Move it above the first [[task]]."
            return message
        case "missing":
            return f"{place}`{path[0]}` is missing. Add it."
        case "value_error":
            return f"{place}`{path[0]}`: {error['ctx']['error']}"
        case "string_pattern_mismatch":
            rule = "should be a word of small letters, digits and _"
        case _:
            rule = error["msg"].removeprefix("Input ")
    return f"{place}`{path[0]}` is {clipped(repr(error['input']), 60)}, but {rule}."
