"""Which of a student's files answers which task."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from testlab.course.assignments.key import Key
from testlab.course.assignments.marking import Answer, subject_of
from testlab.course.assignments.submissions import Entry, members
from testlab.course.assignments.tasks.suites import SuiteTask
from testlab.suites.data_files import is_name
from testlab.support.wording import clipped

MAX_ANSWER, MAX_ZIP = 500_000, 20_000_000  # bytes
MAX_DATA = 5_000_000  # bytes, in all the files that a student's tests may read
MAX_ZIPS, MAX_FILES = 10, 2_000
STUDENT = "student"  # the file with the id that picks a variant
# As in `Kill (2).csv`, `kill-1.csv` from Canvas, `kill copy.csv` and `kill.csv.txt` from Notepad.
_NAME = re.compile(r"(\w+?)(?:[ -]*copy)?(?: ?\((\d{1,9})\)|[ -](\d{1,9}))?(\.[a-z]+)(?:\4|\.txt)?")


class _RefusalError(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass
class Answers:
    by_task: dict[str, Answer] = field(default_factory=dict)
    problems: dict[str, list[str]] = field(default_factory=dict)  # by kind
    id: str = ""  # the one that the student typed

    def note(self, kind: str, text: str) -> None:
        self.problems.setdefault(kind, []).append(clipped(text, 400))


def recognised(key: Key, name: str) -> tuple[str, int, str] | None:
    """The task, the number of the copy, and the suffix."""
    suffixes = {part.task.name: part.task.suffixes for part in key.parts} | {STUDENT: (".txt",)}
    found = _NAME.fullmatch(name.lower().strip())
    if found and found[4] in suffixes.get(found[1], ()):
        return found[1], int(found[2] or found[3] or 0), found[4]
    return None


def gather(key: Key, entries: list[Entry]) -> Answers:
    """Of two files for one task the later counts: by Canvas's order, and then by copy number."""
    answers, strange = Answers(), list[Entry]()
    candidates: dict[str, list[tuple[tuple[int, ...], str, Entry]]] = defaultdict(list)
    for copy, entry in _unzipped(entries, answers):
        if entry.problem:
            answers.note("unreadable", f"{entry.name} {entry.problem}.")
        elif found := recognised(key, entry.parts[-1]):
            age = entry.upload, copy, found[1], -len(entry.parts)
            candidates[found[0]].append((age, found[2], entry))
        else:
            strange.append(entry)
    for task, own in candidates.items():
        *earlier, (_, suffix, entry) = sorted(own, key=lambda each: (each[0], each[2].name))
        try:
            data = _read(entry, MAX_ANSWER)
        except _RefusalError as error:
            answers.note(error.kind, str(error))
            continue
        if task == STUDENT:
            answers.id = clipped(" ".join(data.decode("utf-8-sig", "replace").split()), 200)
            continue
        answers.by_task[task] = Answer(task + suffix, data)
        if suffix in SuiteTask.suffixes and strange and subject_of(key).uses_files:
            files = tuple(_files_beside(entry, strange, answers))
            answers.by_task[task] = Answer(task + suffix, data, files)
        if earlier:
            others = ", ".join(each.name for _, _, each in earlier)
            answers.note("twice", f"{entry.name} is marked, and not {others}.")
    missing = [part.task.file for part in key.parts if part.task.name not in candidates]
    if strange and missing:
        names = [entry.name for entry in strange]
        listed = clipped(", ".join(names), 200)
        advice = " A notebook is never run." * any(name.endswith(".ipynb") for name in names)
        answers.note("misnamed", f"Found {listed}, but not {', '.join(missing)}.{advice}")
    return answers


def _files_beside(
    suite: Entry, others: list[Entry], answers: Answers
) -> Iterator[tuple[str, bytes]]:
    """The other files in a suite's folder and below it, by their names from there."""
    folder, room = suite.parts[:-1], MAX_DATA
    for entry in others:
        name = "/".join(entry.parts[len(folder) :])
        if entry.parts[: len(folder)] != folder or not is_name(name) or len(name.encode()) > 200:
            continue
        try:
            data = _read(entry, room)
        except _RefusalError as error:
            answers.note(error.kind, str(error))
        else:
            room -= len(data)
            yield name, data


def _unzipped(entries: list[Entry], answers: Answers) -> Iterator[tuple[int, Entry]]:
    """The files, with those of a student's zips in place of them, and each zip's copy number."""
    zips = [entry for entry in entries if entry.open and entry.name.lower().endswith(".zip")]
    if len(zips) > MAX_ZIPS or len(entries) > MAX_FILES:
        limits = f"{MAX_FILES:,} files or {MAX_ZIPS} zips"
        answers.note("too large", f"There are more than {limits}, so none is read.")
        return
    yield from ((0, entry) for entry in entries if entry not in zips)
    for entry in zips:
        try:
            inside = list(members(zipfile.ZipFile(io.BytesIO(_read(entry, MAX_ZIP)))))
            if len(inside) > MAX_FILES:
                raise _RefusalError("too large", f"{entry.name} holds over {MAX_FILES:,} files.")
        except _RefusalError as error:
            answers.note(error.kind, str(error))
        except Exception:  # zipfile raises a dozen kinds for a bad file
            answers.note("unreadable", f"{entry.name} is damaged, or is not a zip.")
        else:
            number = re.search(r"(?i)[ (-](\d{1,9})\)?\.zip$", entry.name)
            for each in (each for each in inside if each.open or each.problem):
                moved = each._replace(parts=entry.parts + each.parts, upload=entry.upload)
                yield int(number[1]) if number else 0, moved


def _read(entry: Entry, most: int) -> bytes:
    assert entry.open
    try:
        with entry.open() as stream:
            data = stream.read(most + 1)
    except Exception:  # zipfile and its codecs raise a dozen kinds
        raise _RefusalError("unreadable", f"{entry.name} is damaged or locked.") from None
    if len(data) > most:
        raise _RefusalError("too large", f"{entry.name} is past the limit of {most:,} bytes.")
    return data
