"""What a hand-out says in Markdown, and the files with which it works without its notebook."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from testlab.c.source import NEWLINE, File, encode, printable
from testlab.course.assignments.editions import write_label
from testlab.course.assignments.key import Key, Part
from testlab.course.assignments.marking import subject_of
from testlab.course.assignments.marks.results import points
from testlab.course.assignments.reading.answers import STUDENT
from testlab.course.assignments.tasks.killing import ExposingTask, starts_with_unity
from testlab.course.assignments.tasks.suites import SuiteTask
from testlab.course.assignments.tasks.task import Task, described
from testlab.programs.program import Program
from testlab.suites.files.disk import write_bytes
from testlab.suites.files.records import SuiteLayout

ANSWERS, PROGRAM, FRAMEWORK = "answers", "program", "framework"
_COLUMNS_OF_MAIN = (
    "`test` is a name of your choice, `args` the command line, `stdin` the input and `expected` "
    "what is printed. `status`, the exit status, may stay empty. Put a cell in double quotes if it "
    "has a comma or several lines."
)
_CELLS = 'In a spreadsheet, type an array as `[1, 2]` and a struct as `{"x": 1, "y": 2}`.'


def needs_no_notebook(key: Key) -> bool:
    return key.black_box or _has_task_in_c(key)


def _has_task_in_c(key: Key) -> bool:
    return any(isinstance(part.task, ExposingTask) and part.task.in_c for part in key.parts)


def title(key: Key) -> str:
    return "# " + re.sub(r"([\\`*_\[\]<>#$&])", r"\\\1", " ".join(key.title.split()))


def specification(key: Key) -> list[str]:
    """Its paragraphs. In a black box, the headers are part of it."""
    assume = f"Every test must satisfy `{key.assume}`." if key.assume else ""
    headers = subject_of(key).outline.sources.headers if key.black_box else ()
    return [paragraph for paragraph in (key.text, assume, *map(_listed, headers)) if paragraph]


def _listed(file: File) -> str:
    text = NEWLINE.sub("\n", printable(file.text)).strip()
    fence = "```" + max(re.findall("`+", text), key=len, default="")
    return f"### `{Path(file.name).name}`\n\n{fence}c\n{text}\n{fence}"


def introduction(task: Task) -> list[str]:
    rules = []
    if task.target < 1:
        rules.append(f"Reaching {task.target:.0%} earns them all.")
    if not task.partial:
        rules.append("There is no partial credit.")
    heading = f"## {task.title} (`{task.name}`, {points(task.points)} points)"
    return [heading, task.text, " ".join(rules)]


def write_briefing(key: Key, folder: Path) -> None:
    """A README, any framework, and the start of each answer that needs no notebook."""
    (folder / ANSWERS).mkdir()
    paragraphs = [title(key), *specification(key), "## How to work", *_guide(key)]
    for part in key.parts:
        paragraphs += introduction(part.task)
        paragraphs += _question(key, part)
        paragraphs += _started(key, part, folder)
        write_label(folder / ANSWERS / f"{STUDENT}.txt", "", part.task.name, key.handout)
    text = "\n\n".join(paragraph.strip("\n") for paragraph in paragraphs if paragraph)
    (folder / "README.md").write_text(f"{text}\n", "utf-8")


def _guide(key: Key) -> Iterator[str]:
    yield (
        f"There are {points(key.points)} points. Use the notebook, or edit the files in the folder "
        f"`{ANSWERS}` and hand in a zip of that folder."
    )
    if key.variants:
        yield f"Without the notebook, add your login to `{ANSWERS}/{STUDENT}.txt`, on a new line."
    if key.black_box and _has_task_in_c(key):
        yield (
            f"The functions in `{PROGRAM}` are empty. They let your tests compile, and what they "
            "return means nothing."
        )
    elif key.black_box:
        yield f"You cannot run the program. The files in `{PROGRAM}` are only its outline."


def _question(key: Key, part: Part) -> list[str]:
    task, shown = part.task, part.questions[0].shown
    if task.kind in ("faults", "written"):
        return [task.wording(shown)]
    if task.kind == "kill" and not key.variants:
        mutants = subject_of(key).mutants(shown["mutants"])
        lines = (f"    {mutant.id}, {mutant.file}, {described(mutant)}" for mutant in mutants)
        return [task.wording(shown), printable("\n".join(lines))]
    return ["The notebook has this question."]


def _started(key: Key, part: Part, folder: Path) -> list[str]:
    """Write the start of an answer, and say how to go on with it."""
    task, subject, name = part.task, subject_of(key), f"{ANSWERS}/{part.task.file}"
    if isinstance(task, ExposingTask) and task.in_c:
        shown = part.questions[0].shown
        task.write(subject, task.starter_in_c(subject, shown), folder / name)
        return _started_in_c(key, shown, name, folder)
    if isinstance(task, SuiteTask):
        layout = SuiteLayout(subject.program.interface)
        (folder / name).write_text(f"{','.join(layout.keys)}\n", "utf-8")
        if layout.interface.is_main:
            return [f"Add a row to `{name}` for each run of the program. {_COLUMNS_OF_MAIN}"]
        return [
            f"Add a row to `{name}` for each call, with a name under `{layout.test}` and the "
            f"result under `{layout.expected}`. Rows that share a name are one test. {_CELLS}"
        ]
    return [f"Your answer goes in `{name}`."]


def _started_in_c(key: Key, shown: dict[str, Any], name: str, folder: Path) -> list[str]:
    """Write what the tests include, and give a command that builds them."""
    subject, paragraphs = subject_of(key), []
    outline = subject.outline
    program = outline if key.black_box else subject.program
    home = folder / PROGRAM / program.sources.base
    for file in outline.sources.headers:
        if not (home / file.name).exists():  # it was written for a program that has none
            write_bytes(home / file.name, encode(file.text))
    for base, text in shown.get("framework", {}).items():
        (folder / FRAMEWORK).mkdir(exist_ok=True)
        write_bytes(folder / FRAMEWORK / base, encode(text))
    if "framework" in shown:
        paragraphs.append(f"You may use the files in `{FRAMEWORK}`, and need not hand them in.")
    headers = sorted({path.parent.relative_to(folder) for path in folder.rglob("*.[hH]")})
    flags = program.sources.flags
    command = ["cc", *(f"-I{path}" for path in headers), *(f"-D{macro}" for macro in flags.define)]
    if starts_with_unity(shown):
        command.append("-DUNITY_INCLUDE_DOUBLE")
    command.append(name)
    if _can_be_linked(program, outline):
        files = (file.name for file in program.sources.units + program.sources.support)
        command += [os.path.relpath(home / file, folder) for file in files if file.endswith(".c")]
        if starts_with_unity(shown):
            command.append(f"{FRAMEWORK}/unity.c")
        command += [f"-l{library}" for library in dict.fromkeys([*flags.libraries, "m"])]
        command += ["-o", "run-tests"]
    else:
        command.append("-fsyntax-only")
    return [
        *paragraphs,
        f"Write your tests in `{name}`. To see that they compile:",
        f"    {shlex.join(command)}",
    ]


def _can_be_linked(program: Program, outline: Program) -> bool:
    """Not if it has a `main` of its own, or if tests call a function that is static."""
    functions = (function for unit in program.units for function in unit.functions)
    public = {function.name for function in functions if function.symbol.storage == "extern"}
    called = {function.name for unit in outline.units for function in unit.functions}
    return "main" not in public and (program is outline or called <= public)
