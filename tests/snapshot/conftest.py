"""The snapshot: what testlab gives for its subjects, compared with the files in `recorded/`.

    pytest tests/snapshot                          compare everything
    pytest tests/snapshot -k 'cells[gcd]'          compare one part for one subject
    SNAPSHOT_DUMP=DIR pytest tests/snapshot        also write each whole value into DIR
    SNAPSHOT_RECORD=1 pytest tests/snapshot -n 0   record the chosen tests anew

A long value is recorded as its first lines and a digest. To see how it changed, dump it before and
after your change, and compare the two folders with `diff -r`.
"""

import difflib
import hashlib
import importlib.metadata
import os
import platform
import re
from pathlib import Path

import pytest

RECORDED = Path(__file__).with_name("recorded")
MOST_LINES, FIRST_LINES, MOST_COLUMNS = 12, 4, 160

# Many inputs satisfy a formula, and another build of Z3 may pick another one.
RECORDED_SOLVER = ("Linux", "x86_64", "5.5.0.0")
SOLVER = (platform.system(), platform.machine(), importlib.metadata.version("z3-solver"))


def pytest_itemcollected(item):
    """`--quick` compares every part for two subjects."""
    if item.name.endswith(("[sort]", "[triangle]")):
        item.add_marker("quick")


def shorten(text):
    """A short text as it is. Of a long one, the first lines and a digest of it all."""
    lines = text.splitlines()
    if len(lines) <= MOST_LINES and all(len(line) <= MOST_COLUMNS for line in lines):
        return "\n".join(line.rstrip() for line in lines).strip("\n")
    start = [line[:MOST_COLUMNS].rstrip() for line in lines[:FIRST_LINES]]
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    return "\n".join([*start, f"... {len(lines)} lines in all, sha256 {digest}"]).strip("\n")


def read_sections(file):
    """The texts of a recorded file, by subject and then by label."""
    sections = {}
    pieces = re.split(r"(?m)^## (.+?): (.+)\n", file.read_text("utf-8") if file.exists() else "")
    for subject, label, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        sections.setdefault(subject, {})[label] = text.strip("\n")
    return sections


def write_sections(file, sections):
    pieces = []
    for subject in sorted(sections):
        for label, text in sections[subject].items():
            pieces.append(f"## {subject}: {label}\n{text}\n")
    file.write_text("\n".join(pieces), "utf-8")


def dump(folder, texts):
    folder.mkdir(parents=True, exist_ok=True)
    for label, text in texts.items():
        (folder / (re.sub(r"\W+", "-", label) + ".txt")).write_text(text + "\n", "utf-8")


@pytest.fixture
def pin(request, tmp_path):
    """A function that compares texts, by label, with those recorded for this test and subject.

    The texts in `solved` hold inputs that Z3 may have picked. They are compared only under the
    build of Z3 that recorded them.
    """
    part = request.node.originalname.removeprefix("test_")
    subject = request.node.callspec.id
    file = RECORDED / f"{part}.txt"

    def compare(texts, solved=None):
        solved = solved or {}
        whole = texts | solved
        found = {label: shorten(text) for label, text in whole.items()}
        folder = Path(os.environ.get("SNAPSHOT_DUMP") or tmp_path, part, subject)
        dump(folder, whole)

        sections = read_sections(file)
        if os.environ.get("SNAPSHOT_RECORD"):
            assert not hasattr(request.config, "workerinput"), "Record in one process: add -n 0."
            assert SOLVER == RECORDED_SOLVER, f"Set RECORDED_SOLVER to {SOLVER}, and record all."
            write_sections(file, sections | {subject: found})
            return

        recorded = sections.get(subject, {})
        differences = []
        for label in recorded | found:
            if label in solved and SOLVER != RECORDED_SOLVER:
                continue
            before = recorded.get(label, "(not recorded)").splitlines()
            now = found.get(label, "(no longer given)").splitlines()
            name = f"{part} of {subject}: {label}"
            differences += difflib.unified_diff(before, now, name, "now", lineterm="")
        if differences:
            pytest.fail("\n".join([*differences, f"The whole values are in {folder}"]), False)

    return compare
