"""`new_assignment`: a folder that works as it is, and is meant to be edited."""

import math
import os
import posixpath
import re
import shutil
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tomlkit

from testlab.c.source import encode
from testlab.course.assignments.building import SOLUTION, write_model
from testlab.course.assignments.in_c.reading import Entrant, read_answer
from testlab.course.assignments.key import KEY, Part, assembled, draws, fingerprint
from testlab.course.assignments.outline import public_headers
from testlab.course.assignments.plan import FILE, no_tests, parse_plan
from testlab.course.assignments.study import Study
from testlab.course.assignments.subject import write_program
from testlab.course.assignments.tasks import KINDS
from testlab.course.assignments.tasks.suites import MAX_BUDGET, SuiteTask
from testlab.course.assignments.tasks.task import Question, Task
from testlab.programs.loading import load, subject_settings
from testlab.programs.program import Program
from testlab.suites.matching import TOLERANCE
from testlab.suites.suite import Suite
from testlab.support.arguments import whole
from testlab.support.errors import LabError, LabWarning, SetupError, warn
from testlab.support.locations import DATA
from testlab.support.system import Scratch

_COMMENTS = {
    "text": "What the program should do. Students see this, in Markdown.",
    "black_box": "Students get the text and the headers, and no source.",
    "entry": "The function that tests call. If it is empty, tests in C call any public function.",
    "in_c": "Students write their tests in C, and not as rows of a table.",
    "headers": "The headers that students get. They must not give the program away.",
    "output": 'What is compared, if not all: "numbers", "last number", "last line" or a regex.',
    "penalty": "The share of the points that a test costs if the correct program fails it.",
    "feedback": "Early, on Gradescope: none. Or counts, names or hints, which confirm guesses.",
    "withhold": "Whether feedback hides the versions, so that they can serve next year.",
    "tests": "Your own tests, which stay hidden. They help to find killing inputs.",
    "assume": 'A C condition that every test must satisfy, such as "n >= 0".',
    "seed": "Picks the questions. Change it, so that a student's own run gives other ones.",
    "variants": "How many different sets of questions to deal out. With 0, all get the same.",
    "count": "The most mutants or faulty versions to use. If there are more, the seed picks.",
    "budget": "How many rows, test functions, relations or variables of an answer count.",
    "criterion": "Or statement, condition, mcdc, edge-pair, prime-path, all-uses and others.",
    "versions": "A folder of your faulty C files, or a file of changes. If empty, mutants serve.",
    "path": 'Outcomes to pass, such as ["b3", "b8"]. If empty, the seed picks them.',
    "model": "Relations that set the bar for full marks. If empty, guessed ones do.",
}
_HEADING = "# After any change here, run: testlab assignment build THIS_FOLDER"
_WRITTEN = """
# A question that a person marks. To set it, take the # from the next four lines.
# [[task]]
# kind = "written"
# points = 10
# text = "Which of your tests is the most likely to find a fault, and why?"
"""
_BUNDLED = (
    "Every copy of testlab has the source of {}, so this is practice. Where marks matter, use a "
    "program of your own, or change its rules, its tests and its faults."
)
# A task's table has these only if they were given.
_SELDOM_SET = {"target", "partial", "text", "in_c", "hints", "hints_a_day", "reports_a_day"}
_SELDOM_SET |= {"penalty", "feedback", "withhold", "calls"}
_FOLDERS_OF_HEADER = re.compile(r'(?m)^([ \t]*#[ \t]*include[ \t]*")[^"\n]*/')


def new_assignment(
    folder: str | os.PathLike[str],
    subject: Program | str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = "triangle",
    *,
    tests: Any = None,
    assume: str | None = None,
    seed: int = 0,
    black_box: bool = False,
) -> dict[str, str]:
    """Make a folder with `assignment.toml` and a model answer. Say why any task is left out.

    `subject` is a program, or what `load` takes. `tests` are the instructor's own. The
    hand-out of a `black_box` has a specification and a header, and no source.
    """
    target = Path(folder).expanduser()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise LabError(f"{target} is already there. Choose a new folder, or an empty one.")
    program = subject if isinstance(subject, Program) else load(subject)
    if _has_idle_main(program) and tests is None and not program.tests_file:
        same = program.sources, program.units, "", (), program.tolerance
        program = Program(*same, folder=program.folder, c_tests=program.c_tests)
    is_bundled = bool(program.folder and program.folder.is_relative_to(DATA))
    with Scratch() as draft:  # so that a failure leaves nothing
        settings, tasks = _copied(program, tests, draft, black_box)
        settings |= {"seed": whole("seed", seed), "variants": 0}
        settings["assume"] = settings["assume"] if assume is None else assume
        if program.interface.refusal and not settings["assume"]:
            del settings["assume"]  # which only an entry can have
        plan = parse_plan(tomlkit.dumps(settings | {"task": tasks}), FILE)
        program, own = plan.load(draft)
        outline = plan.outline(program, own)
        study = Study(program, own, plan.assume, plan.seed, draft, outline)
        if not (own.is_in_c or program.interface.refusal):
            _ = study.pool  # a program without any test is an error, and not a task left out
        parts, left_out, lines = [], {}, [_HEADING, *_lines(settings)]
        for task in plan.task:
            try:
                questions = task.questions(study, draws(plan, task))
                if isinstance(task, SuiteTask) and "budget" not in task.model_fields_set:
                    budget = _budget(study, questions[0], plan.black_box)
                    task = task.model_copy(update={"budget": budget})
                made_from = fingerprint(plan, task, program, own, draft)
                parts.append(Part(task=task, questions=questions, fingerprint=made_from))
            except SetupError:
                raise
            except LabError as error:
                left_out[task.name] = " ".join(str(error).split())
            table = _task_lines(task, left_out.get(task.name), prints=program.interface.is_main)
            lines += ["", f"# {task.title}.", *table]
        if all(part.task.kind == "written" for part in parts):
            raise LabError(" ".join(["No task can be set on this program.", *left_out.values()]))
        has_written = any(task.kind == "written" for task in plan.task)
        (draft / FILE).write_text("\n".join([*lines, "" if has_written else _WRITTEN]), "utf-8")
        key = assembled(plan, program, outline, study.subject.limits.steps, parts)
        key.save(draft / KEY)
        write_model(key, 0, draft / SOLUTION)
        draft.chmod(0o755)
        shutil.copytree(draft, target, dirs_exist_ok=True)
    if plan.black_box and is_bundled:
        warn(LabWarning(_BUNDLED.format(program.name)))
    return left_out


def _has_idle_main(program: Program) -> bool:
    """Whether `main` takes no input, so that the functions beside it are the ones to test."""
    interface = program.interface
    if not interface.is_main or interface.reads_args or interface.reads_stdin:
        return False
    functions = (function for unit in program.units for function in unit.functions)
    return not interface.uses_files and sum(f.symbol.storage == "extern" for f in functions) > 1


def _copied(
    program: Program, tests: Any, draft: Path, black_box: bool
) -> tuple[dict[str, Any], list[Any]]:
    """Copy the program and what goes with it, and give the settings and the tasks."""
    write_program(program, draft / "program")
    files = _copies(program, (file.name for file in program.sources.units))
    own = program.subject_file("subject.toml")
    about = subject_settings(own.parent) if own else {}
    ready = program.subject_file(FILE)
    given = tomlkit.parse(ready.read_text("utf-8")).unwrap() if ready else {}
    settings = {
        "format": 1,
        "title": given.get("title", about.get("title", f"Testing {program.name}")),
        "text": given.get("text", about.get("description", "")),
        **({"black_box": True} if black_box or given.get("black_box") else {}),
        "program": files if len(files) > 1 else files[0],
        "entry": program.entry,
    }
    flags = asdict(program.sources.flags) | {
        "include": _copies(program, program.sources.flags.include),
        "support": _copies(program, (file.name for file in program.sources.support)),
    }
    settings |= {key: value for key, value in flags.items() if value}
    if outputs := program.interface.outputs:
        settings["outputs"] = list(outputs)
    if program.tolerance != TOLERANCE:
        settings["tolerance"] = program.tolerance
    has_tests = tests is not None or program.tests_file or program.c_tests
    suite = program.suite(tests) if has_tests else no_tests(program)
    if has_tests:
        settings["tests"] = _copied_tests(suite, draft)
    kinds = ["kill", "faults"] if suite.is_in_c else [kind for kind in KINDS if kind != "written"]
    if black_box and not given.get("black_box"):
        kinds, given["task"] = ["faults"], []
    tasks = given.get("task") or [{"kind": kind} for kind in kinds]
    for task in (task for task in tasks if suite.is_in_c and task["kind"] in ("kill", "faults")):
        task["in_c"] = True
    if (suite.is_in_c or "black_box" in settings) and program.sources.headers:
        settings["headers"] = public_headers(program, (file.text for file in suite.test_files))
    for kind, setting, names in [
        ("faults", "versions", ("faults.toml", "faults")),
        ("relations", "model", ("relations.toml",)),
    ]:
        users = [task for task in tasks if task["kind"] == kind]
        path = program.subject_file(*names)
        if users and path:
            copy = shutil.copytree if path.is_dir() else shutil.copyfile
            copy(path, draft / path.name)
            for task in users:
                task[setting] = path.name
    return settings | {"assume": given.get("assume", program.assumption)}, tasks


def _copied_tests(suite: Suite, draft: Path) -> str:
    """Tests in C go into one folder with their framework. The result is the setting `tests`."""
    if not suite.is_in_c:
        suite.save(draft / "tests.csv")
        return "tests.csv"
    (draft / "tests").mkdir()
    for tests in suite.test_files:
        for file in tests.sources.files + tests.sources.support:
            text = _FOLDERS_OF_HEADER.sub(r"\1", file.text)
            (draft / "tests" / posixpath.basename(file.name)).write_bytes(encode(text))
    names = [f"tests/{posixpath.basename(tests.name)}" for tests in suite.test_files]
    return names[0] if len(names) == 1 else "tests"


def _copies(program: Program, names: Iterable[str]) -> list[str]:
    """Where the assignment's folder has these files of the program."""
    return [posixpath.normpath(f"program/{program.sources.base}/{name}") for name in names]


def _budget(study: Study, question: Question, is_black_box: bool) -> int:
    """Half as many again as the model answer has, or more for students who cannot aim."""
    rows = question.answer
    if isinstance(rows, str):
        texts = {**question.shown.get("framework", {}), "model.c": rows}
        rows = read_answer(study.subject.outline, Entrant("model.c", texts, MAX_BUDGET)).names
    if len(rows) > MAX_BUDGET:
        raise LabError(f"It would take {len(rows):,} rows, and the limit is {MAX_BUDGET}.")
    most = max(2 * len(rows), 20) if is_black_box else math.ceil(1.5 * len(rows)) + 1
    return min(most, MAX_BUDGET)


def _task_lines(task: Task, why_left_out: str | None, *, prints: bool) -> list[str]:
    """A task as TOML. One that is left out is all comments, with the reason first."""
    unsaid = (_SELDOM_SET - task.model_fields_set) | {"black_box"}
    if not getattr(task, "output", "") and not prints:
        unsaid.add("output")
    if task.name == task.kind:
        unsaid.add("name")
    lines = ["[[task]]", *_lines(task.model_dump(exclude=unsaid))]
    if why_left_out is None:
        return lines
    return [f"# {line.removeprefix('# ')}" for line in (why_left_out, *lines)]


def _lines(table: dict[str, Any]) -> Iterable[str]:
    for key, value in table.items():
        if key in _COMMENTS and not (key == "text" and "kind" in table):
            yield f"# {_COMMENTS[key]}"
        if key == "points" and value == int(value):
            value = int(value)
        elif key == "text" and "\n" in value:
            value = tomlkit.string(value, multiline=True)
        lines = tomlkit.dumps({key: value}).strip()
        yield f"[task.{lines[1:]}" if isinstance(value, dict) else lines
