"""Which of a student's files answers which task. `docs/formats.md` has the rules."""

import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from testlab.course.assignments.editions import read_label
from testlab.course.assignments.key import Key
from testlab.course.assignments.marking import Answer, subject_of
from testlab.course.assignments.reading.archives import MAX_ARCHIVE, read, unpacked
from testlab.course.assignments.reading.submissions import ARCHIVE, Entry
from testlab.course.assignments.reading.typed_answers import read_notebook
from testlab.course.assignments.tasks.suites import SuiteTask
from testlab.course.assignments.tasks.task import Task
from testlab.course.assignments.tasks.written import DOCUMENTS
from testlab.suites.data_files import is_name
from testlab.support.errors import LabError
from testlab.support.system import Scratch
from testlab.support.wording import clipped
from testlab.views.workbench.shelf import FOLDER as MY_WORK
from testlab.views.workbench.work import Work, read_work

MAX_ANSWER = 500_000  # bytes
MAX_DATA = 5_000_000  # bytes, in all the files that come with a suite
MAX_TRIED = 10  # notebooks, files of workbenches, or files that may answer one task
STUDENT = "student"  # the file with the id that picks a variant
# As in `Kill (2).csv`, `kill-1.csv` from Canvas, `kill copy.csv` and `kill.csv.txt` from Notepad.
_NAME = re.compile(r"(\w+?)(?:[ -]*copy)?(?: ?\((\d{1,9})\)|[ -](\d{1,9}))?(\.[a-z]+)(?:\4|\.txt)?")
_NO_ANSWER = re.compile(
    r"handout\.json|(gnu)?makefile|cmakelists\.txt|.*\.(h|o|out|exe|gc..)"  # given, or built
    r"|(unity\w*|cmocka|munit|cutest|.*_runner)\.c"  # frameworks
)


@dataclass
class Answers:
    by_task: dict[str, Answer] = field(default_factory=dict)
    problems: dict[str, list[str]] = field(default_factory=dict)  # by kind
    id: str = ""  # the one that the student typed
    handouts: dict[str, str] = field(default_factory=dict)  # their fingerprints, by task

    def note(self, kind: str, text: str) -> None:
        self.problems.setdefault(kind, []).append(clipped(text, 400))


class AnswerName(NamedTuple):
    """What the name of a file such as `kill (2).csv` says."""

    task: str
    copy: int
    suffix: str


def recognised(key: Key, file: str) -> AnswerName | None:
    suffixes = {part.task.name: part.task.suffixes for part in key.parts} | {STUDENT: (".txt",)}
    found = _NAME.fullmatch(file.lower().strip())
    if not found:
        return None
    task, copy_in_brackets, copy_after_dash, suffix = found.groups()
    if suffix not in suffixes.get(task, ()):
        return None
    return AnswerName(task, int(copy_in_brackets or copy_after_dash or 0), suffix)


def gather(key: Key, entries: list[Entry]) -> Answers:
    """A student's answers. The surest sign comes first, and a task keeps the first that it gets."""
    search = _AnswerSearch(key, entries)
    search.by_exact_name()
    if search.open and search.spare:
        search.set_aside_the_given()
        search.by_part_of_name()
        search.in_notebooks()
        search.by_elimination()
        search.hold_the_rest()
    return search.answers


class _AnswerSearch:
    def __init__(self, key: Key, entries: list[Entry]) -> None:
        self.key, self.answers = key, Answers()
        self.tasks: dict[str, Task] = {part.task.name: part.task for part in key.parts}
        self.open = dict(self.tasks)  # those with no answer yet
        self.files: list[Entry] = []  # all but the answers
        for entry in unpacked(entries, self.answers.note):
            if entry.problem:
                self.answers.note("unreadable", f"{entry.name} {entry.problem}.")
            else:
                self.files.append(entry)
        self.spare = list(self.files)  # those that may yet be an answer
        self.doubts: dict[str, str] = {}  # by task

    def by_exact_name(self) -> None:
        """Of two files for one task, the later counts."""
        named: dict[str, dict[Entry, AnswerName]] = defaultdict(dict)
        for entry in self.files:
            if name := recognised(self.key, entry.parts[-1]):
                named[name.task][entry] = name
        self._use([entry for files in named.values() for entry in files])
        for task, files in named.items():
            *earlier, last = sorted(files, key=lambda entry: _lateness(entry, files[entry].copy))
            if task == STUDENT:
                label = read(last, MAX_ANSWER, self.answers.note)
                self.answers.id, self.answers.handouts = read_label(label or b"")
                continue
            self._take(self.tasks[task], last, files[last].suffix)
            if earlier and not _are_alike([*earlier, last]):
                self.answers.note("twice", f"{last.name} is marked, and not {_listed(earlier)}.")

    def set_aside_the_given(self) -> None:
        """The hand-out's own files, a framework and what a compiler leaves are no answers."""
        program = subject_of(self.key).program
        names = [*(file.name for file in program.sources.files), *program.interface.own_files]
        given = {PurePosixPath(name).name.lower() for name in names}
        self.spare = [
            entry
            for entry in self.spare
            if not (_file(entry) in given or _NO_ANSWER.fullmatch(_file(entry)))
            and MY_WORK not in entry.parts
        ]

    def by_part_of_name(self) -> None:
        """As in `ab123_faults.csv`, `My Relations.txt` or `equivalent.md`."""
        for task in list(self.open.values()):
            named = [entry for entry in self.spare if self._named_in(entry) == [task.name]]
            self._choose(task, [entry for entry in named if _suffix_for(task, entry)])

    def in_notebooks(self) -> None:
        notebooks = [entry for entry in self.spare if _suffix(entry) == ".ipynb"][:MAX_TRIED]
        works = list(self._works()) if notebooks else []
        found: dict[str, list[Entry]] = defaultdict(list)
        for notebook in notebooks if self.open else ():
            data = read(notebook, MAX_ARCHIVE, self.answers.note)
            if not (data and (typed := read_notebook(self.key, data, works))):
                continue
            self._use([notebook])
            self.answers.id = self.answers.id or clipped(typed.student.strip(), 200)
            written = [_made(notebook, name, text) for name, text in typed.files.items()]
            self.files += written
            self.spare += written
            for task, (suffix, text) in typed.answers.items():
                found[task].append(_made(notebook, task + suffix, text))
            for task, why in typed.doubts.items():
                self.doubts[task] = f"{notebook.name} may answer this. {why}"
        for task in self.open.keys() & found:
            self._choose(self.tasks[task], found[task])
        self.set_aside_the_given()
        self.by_part_of_name()

    def by_elimination(self) -> None:
        """A file of any name, if just one task is left that it can answer."""
        found: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.spare:
            fitting = [task for task in self.open.values() if _suffix(entry) in task.suffixes]
            is_telling = fitting and fitting[0].suffixes != (".txt",)  # or notes would pass for it
            if len(fitting) == 1 and is_telling and not self._named_in(entry):
                found[fitting[0].name].append(entry)
        for task, files in found.items():
            self._choose(self.tasks[task], files)

    def hold_the_rest(self) -> None:
        held = []
        for task in list(self.open.values()):
            named = [entry for entry in self.spare if task.name in self._named_in(entry)]
            if named:
                held += named
                forms = ", ".join(task.suffixes)
                self._hold(task, f"{_listed(named)} may answer this, but it takes {forms}.")
            elif task.name in self.doubts:
                self._hold(task, self.doubts[task.name])
        self._use(held)
        # Tests may also be in a file with the program's name, or in `my-work` with no notebook.
        wanted = {suffix for task in self.open.values() for suffix in task.suffixes}
        found = [entry for entry in self.spare if _suffix(entry) != ".c" or ".c" in wanted]
        if not found:
            theirs = (e for e in self.files if {"program", "handout.json"}.isdisjoint(e.parts))
            found = [entry for entry in theirs if _suffix(entry) in wanted & {".c", ".json"}]
        if self.open and found:
            missing = ", ".join(task.file for task in self.open.values())
            self.answers.note("misnamed", f"Found {_listed(found)}, but not {missing}.")

    def _named_in(self, entry: Entry) -> list[str]:
        """The tasks that a file's name mentions. `kill_hard.csv` does not also mention `kill`."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", entry.parts[-1]).lower()
        words, found = re.sub(r"[\W_]+", "_", spaced), []
        for name in sorted(self.tasks, key=len, reverse=True):
            words, times = re.subn(rf"(?<![a-z]){name.removesuffix('s')}s?(?![a-z])", "", words)
            if times and _suffix(entry) != ".ipynb":
                found.append(name)
        return found

    def _choose(self, task: Task, files: list[Entry]) -> None:
        """Take the one answer among these files, or hold the task if there are several."""
        in_c = [entry for entry in files if _suffix(entry) == ".c"]
        if len(in_c) > 1:  # the others are then helpers, or the student's own program
            helpers = [entry for entry in in_c if "test" not in _file(entry)]
            if len(in_c) - len(helpers) != 1:
                helpers = [entry for entry in in_c if not _has_tests(entry)]
            files = [entry for entry in files if entry not in helpers] or files
        if not files:
            return
        self._use(files)
        if not _are_alike(files):
            self._hold(task, f"Any of {_listed(files)} may be the answer.")
        else:
            self._take(task, files[0], _suffix_for(task, files[0]))

    def _use(self, entries: list[Entry]) -> None:
        used = set(entries)
        self.files = [entry for entry in self.files if entry not in used]
        self.spare = [entry for entry in self.spare if entry not in used]

    def _hold(self, task: Task, why: str) -> None:
        del self.open[task.name]
        self.answers.by_task[task.name] = Answer(task.file, b"", doubt=why)

    def _take(self, task: Task, entry: Entry, suffix: str) -> None:
        del self.open[task.name]
        data = read(entry, MAX_ARCHIVE if suffix in DOCUMENTS else MAX_ANSWER, self.answers.note)
        if data is None:
            return
        if data and suffix in DOCUMENTS:  # it is never opened, so its hash can stand for it
            data = b"\0" + hashlib.sha256(data).digest()  # which no page takes for text
        beside = tuple(self._beside(entry, suffix)) if isinstance(task, SuiteTask) else ()
        if suffix == ".c":  # a copy of the tests is no helper
            beside = tuple((name, text) for name, text in beside if text.strip() != data.strip())
        self.answers.by_task[task.name] = Answer(task.name + suffix, data, beside)

    def _beside(self, suite: Entry, suffix: str) -> Iterator[tuple[str, bytes]]:
        """The C and the data that it may need from its folder and below, by their names there."""
        folder, room = _place(suite)[:-1], MAX_DATA
        for entry in self.files:
            name = "/".join(_place(entry)[len(folder) :])
            is_code = suffix == ".c" and _suffix(entry) in (".c", ".h")
            is_near = _place(entry)[: len(folder)] == folder and len(name.encode()) <= 200
            if is_near and is_name(name) and (is_code or subject_of(self.key).uses_files):
                data = read(entry, room, self.answers.note)
                if data is not None:
                    room -= len(data)
                    yield name, data

    def _works(self) -> Iterator[Work]:
        for entry in [e for e in self.files if e.parts[-2:-1] == (MY_WORK,)][:MAX_TRIED]:
            with Scratch() as folder, suppress(LabError):
                (folder / "work").write_bytes(_contents(entry))
                yield read_work(folder / "work")


def _file(entry: Entry) -> str:
    return entry.parts[-1].lower().strip()


def _suffix(entry: Entry) -> str:
    return PurePosixPath(re.sub(r"(\.[a-z]+)\.txt$", r"\1", _file(entry))).suffix


def _suffix_for(task: Task, entry: Entry) -> str:
    """The form in which a task can read a file, if there is one."""
    if _suffix(entry) in task.suffixes:
        return _suffix(entry)
    is_text = _suffix(entry) in (".txt", ".md", ".csv")
    return task.suffixes[0] if is_text and not isinstance(task, SuiteTask) else ""


def _lateness(entry: Entry, copy: int) -> tuple[int, int, int, int, str]:
    """By Canvas's order, then by copy number. A file in a deeper folder counts as earlier."""
    archive = next((part for part in entry.parts if ARCHIVE.search(part)), "")
    number = re.search(r"[ (-](\d{1,9})\)?$", ARCHIVE.sub("", archive))
    return entry.upload, int(number[1]) if number else 0, copy, -len(entry.parts), entry.name


def _made(notebook: Entry, name: str, text: str) -> Entry:
    """A file that a notebook stands for."""
    return Entry((*notebook.parts, name), partial(io.BytesIO, text.encode(errors="replace")))


def _place(entry: Entry) -> tuple[str, ...]:
    """Such a file lies beside its notebook."""
    return *(part for part in entry.parts[:-1] if not part.endswith(".ipynb")), entry.parts[-1]


def _contents(entry: Entry) -> bytes:
    return read(entry, MAX_ANSWER, lambda *_: None) or b""


def _are_alike(files: list[Entry]) -> bool:
    if len(files) > MAX_TRIED:
        return False
    return len(files) == 1 or len({_contents(entry) or entry for entry in files}) == 1


def _has_tests(entry: Entry) -> bool:
    return bool(re.search(rb"\b(main|test\w{0,99}|TEST\w{0,99}) ?\(", _contents(entry)))


def _listed(files: list[Entry]) -> str:
    return clipped(", ".join(entry.name for entry in files), 200)
