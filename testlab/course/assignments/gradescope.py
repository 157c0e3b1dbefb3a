"""Gradescope's autograder: its zip, and what runs there."""

import json
import re
import sys
import time
import zipfile
from contextlib import suppress
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from testlab.course.assignments.feedback import Unlocked, early_feedback, gets_report, no_report
from testlab.course.assignments.identity import on_gradescope
from testlab.course.assignments.in_c.examiner import SECONDS
from testlab.course.assignments.key import KEY, Key, Part, read_key
from testlab.course.assignments.marking import Answer, Marked, as_text, mark, subject_of
from testlab.course.assignments.marks.grading import result_of
from testlab.course.assignments.reading.submissions import Submission, opened
from testlab.course.assignments.subject import Subject
from testlab.course.assignments.tasks.faults import FaultsTask

STEADY = 2 * SECONDS  # for a black box's answer in C: its own limit, and as much for our builds
_PACKAGE = Path(__file__).parents[2]
_NOT_NEEDED = ("jupyter", "anywidget", "ipywidgets", "matplotlib", "nbclient", "pygraphviz")
_SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install -y gcc libc6-dev python3 python3-venv
# The default image has no finished release of a recent Python, so uv fetches one.
python3 -m venv tools
tools/bin/pip install uv
tools/bin/uv venv --python {python} venv
tools/bin/uv pip install --python venv -r requirements.txt -c constraints.txt
"""
_RUN = """\
#!/usr/bin/env bash
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
[ -d "$root/source" ] || root=$(dirname "$root")
if [ "$(id -u)" = 0 ]; then
    # Tests in C run as a user who can read nothing here but the library.
    export TESTLAB_SANDBOX=user
    find "$root" "$root/source" -mindepth 1 -maxdepth 1 ! -type l -exec chmod go= {} +
    chmod go=x "$root" "$root/source"
    chmod -R go=rX "$root/source/testlab"
fi
PATH="$root/source/venv/bin:$PATH" PYTHONPATH="$root/source" \\
    exec python3 -P -m testlab.course.assignments.gradescope "$root"
"""


def write_zip(key: Key, path: Path) -> None:
    """It carries this testlab, so that the marks there are the marks here."""
    texts = {
        "setup.sh": _SETUP.format(python=f"{sys.version_info.major}.{sys.version_info.minor}"),
        "run_autograder": _RUN,
        KEY: key.as_json(),
        "requirements.txt": "".join(f"{requirement}\n" for requirement in _requirements()),
        "constraints.txt": "".join(f"{pin}\n" for pin in _pins(_requirements())),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, text in texts.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if text.startswith("#!") else 0o100644) << 16
            archive.writestr(member, text, zipfile.ZIP_DEFLATED)
        for file in sorted(_PACKAGE.rglob("*")):
            inner = file.relative_to(_PACKAGE.parent).as_posix()
            if file.is_file() and not re.search("/(__pycache__|data|notebooks)/", inner):
                archive.write(file, inner)


def _requirements() -> list[str]:
    """The libraries that marking needs."""
    return [
        requirement
        for requirement in metadata.requires("testlab") or ()
        if "extra" not in requirement and not requirement.startswith(_NOT_NEEDED)
    ]


def _pins(requirements: list[str]) -> list[str]:
    """The installed version of each of these libraries, and of all that they need."""
    versions, waiting = {}, list(requirements)
    for requirement in waiting:
        name = re.split(r"[^-\w.]", requirement)[0].lower().replace("_", "-")
        with suppress(metadata.PackageNotFoundError):  # it is for another system
            if name not in versions:
                versions[name] = metadata.version(name).partition("+")[0]
                waiting += [more for more in metadata.requires(name) or () if "extra" not in more]
    return sorted(f"{name}=={version}" for name, version in versions.items())


class _Attempts(NamedTuple):
    now: float  # the time of this submission
    times: list[float]  # of the earlier ones
    hints: dict[str, Unlocked]  # that those were given, by task


def results(key: Key, submission: Path) -> dict[str, Any]:
    """Students see `output` at once. Gradescope hides the tests and the total until published."""
    with opened(submission) as entries:
        files = [entry for entry in entries if entry.open or entry.problem]
        result = result_of(key, Submission("", entries=files))
    key, variant = on_gradescope(key, submission.parent, result.answers)
    subject, parts, answers = subject_of(key), key.only(variant).parts, result.answers.by_task
    history = _history(submission.parent / "submission_metadata.json")
    # All checks come first, so that no run on a hidden version can have a part in one.
    checks = [mark(subject, part, answers.get(part.task.name), checks=True) for part in parts]
    visible = [text for texts in result.answers.problems.values() for text in texts]
    tests = []
    for part, check in zip(parts, checks, strict=True):
        task, said = part.task, f"{part.task.name}: {as_text(check)}"
        if task.kind == "written":
            visible += [said, f"{task.name} has no automatic score. A person gives its points."]
            continue
        marked, lines = _marked(subject, part, answers.get(task.name), history)
        visible.append("\n".join([said, *(line for line in lines if line not in said)]))
        tests.append(
            {
                "name": task.name,
                "score": marked.points,
                "max_score": task.points,
                "output": as_text(marked),
                "visibility": "after_published",
            }
        )
    found: dict[str, Any] = {"output": "\n\n".join(visible), "tests": tests}
    found |= dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    if not tests:  # Gradescope needs one or the other
        found["score"] = 0
    if any(history.hints.values()):
        found["extra_data"] = {"hints": history.hints}
    return found


def _marked(
    subject: Subject, part: Part, answer: Answer | None, history: _Attempts
) -> tuple[Marked, list[str]]:
    """The mark, and what the student is told of it now. Any new hint joins the history."""
    task, start = part.task, time.monotonic()
    marked = mark(subject, part, answer)
    if not isinstance(task, FaultsTask):
        return marked, []
    if gets_report(task, history.times, history.now):
        had = history.hints.get(task.name, {})
        lines, history.hints[task.name] = early_feedback(
            task, part.questions[0], marked.mark, had, history.now
        )
        return marked, lines
    if task.black_box and answer and answer.name.endswith(".c"):
        # A test can spend time to tell what it saw, and students see how long we take.
        time.sleep(max(start + STEADY - time.monotonic(), 0))
    return marked, no_report(task)


def _history(path: Path) -> _Attempts:
    about = json.loads(path.read_bytes()) if path.exists() else {}
    history = _Attempts(_seconds(about.get("created_at")), [], {})
    for earlier in about.get("previous_submissions") or ():
        history.times.append(_seconds(earlier.get("submission_time")))
        kept = (earlier.get("results") or {}).get("extra_data") or {}
        for task, unlocked in kept.get("hints", {}).items():
            history.hints[task] = {**unlocked, **history.hints.get(task, {})}
    return history


def _seconds(stamp: str | None) -> float:
    return datetime.fromisoformat(stamp).timestamp() if stamp else 0


if __name__ == "__main__":
    root = Path(sys.argv[1])
    found = results(read_key(root / "source" / KEY).reviewed(), root / "submission")
    (root / "results").mkdir(exist_ok=True)
    (root / "results" / "results.json").write_text(json.dumps(found, indent=1))
