"""Find each student's files in a folder or a zip. Nothing is unpacked to the disk."""

import contextlib
import io
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from testlab.c.source import printable
from testlab.course.assignments.marks.lateness import Timing
from testlab.support.errors import LabError

MAX_ENTRIES, MAX_STUDENTS = 200_000, 10_000
MAX_DEPTH = 8  # of folders
_UTF8_FLAG = 0x800  # of a zip's member
UNKNOWN = "unknown"  # the platform of a submission of which only the name is left
Parts = tuple[str, ...]
_CANVAS = re.compile(
    r"(?P<name>\d+_|(?:.*?_)??)(?P<late>LATE_|late_)?(?P<id>\d+|anon_[A-Za-z0-9]+)_"
    r"(?:(?P<upload>\d+)_(?P<file>.+)|(?P<page>text|link)\.html)"
)
_MOODLE = re.compile(r"(?P<name>.*)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
ARCHIVE = re.compile(r"(?i)\.(zip|tgz|tar(\.gz|\.bz2|\.xz)?)$")
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, ValueError, RuntimeError)
_NOISE = {"__macosx", "thumbs.db", "desktop.ini", "__pycache__"}


class Entry(NamedTuple):
    """A file, or with no `open` an empty folder."""

    parts: Parts
    open: Callable[[], IO[bytes]] | None = None
    upload: int = 0  # Canvas numbers files as they arrive
    problem: str = ""

    @property
    def name(self) -> str:
        return "/".join(self.parts)


@dataclass
class Submission:
    student: str
    platform: str = ""  # canvas or moodle
    id: str = ""  # there
    entries: list[Entry] = field(default_factory=list)
    is_late: bool = False
    names: list[str] = field(default_factory=list)  # the login and other names, from a sheet
    timing: Timing = field(default_factory=Timing)
    upload: int = 0  # Canvas's number for one of the files, to which feedback is attached
    is_upload_zip: bool = False


@contextlib.contextmanager
def opened(path: Path) -> Iterator[list[Entry]]:
    if path.is_dir():
        yield _limited(_walk(path, ()), path)
        return
    try:
        is_tar = not zipfile.is_zipfile(path) and tarfile.is_tarfile(path)
        archive = tarfile.TarFile.open(path) if is_tar else zipfile.ZipFile(path)
        entries = _limited(members(archive), path)
    except FileNotFoundError:
        raise LabError(f"There is no folder or zip {path}.") from None
    except _DAMAGED:
        raise LabError(f"{path} is not a zip, or is damaged. Download it again.") from None
    with archive:
        yield entries


def _limited(entries: Iterator[Entry], path: Path) -> list[Entry]:
    found = list(islice(entries, MAX_ENTRIES + 1))
    if len(found) > MAX_ENTRIES:
        raise LabError(f"{path} holds more than the limit of {MAX_ENTRIES:,} files.")
    return sorted(found, key=lambda entry: entry.parts)


def _is_noise(name: str) -> bool:
    return name.lower() in _NOISE or (name.startswith((".", "~$")) and name != "..")


def _walk(folder: Path, above: Parts) -> Iterator[Entry]:
    try:
        inside = [child for child in os.scandir(folder) if not _is_noise(child.name)]
    except OSError as error:
        if not above:
            raise LabError(f"Cannot read {folder}: {error.strerror}.") from None
        yield Entry(above, problem=f"cannot be read: {error.strerror}")
        return
    if above and not inside:
        yield Entry(above)
    for child in inside:
        parts = *above, printable(child.name)
        if child.is_dir(follow_symlinks=False):
            if len(parts) < MAX_DEPTH and not Path(child, "pyvenv.cfg").exists():
                yield from _walk(Path(child), parts)
        elif child.is_file(follow_symlinks=False):
            yield Entry(parts, partial(io.FileIO, child.path))
        else:
            yield Entry(parts, problem="is a link, or not an ordinary file")


def _stored(archive: zipfile.ZipFile | tarfile.TarFile) -> Iterator[tuple[str, Entry]]:
    """Each member, with its name as the archive has it."""
    if isinstance(archive, tarfile.TarFile):
        for item in archive:
            opener: Any = partial(archive.extractfile, item) if item.isfile() else None
            problem = "" if opener or item.isdir() else "is a link, or not an ordinary file"
            yield printable(item.name), Entry((), opener, problem=problem)
        return
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & _UTF8_FLAG:  # Canvas and macOS write UTF-8 without saying so
            with contextlib.suppress(UnicodeError):
                name = name.encode("cp437").decode()
        yield name, Entry((), None if member.is_dir() else partial(archive.open, member))


def members(archive: zipfile.ZipFile | tarfile.TarFile) -> Iterator[Entry]:
    for name, entry in _stored(archive):
        parts = tuple(part for part in re.split(r"[/\\]", name) if part not in ("", "."))
        if ".." in parts or name.startswith("/"):
            owner = parts[:1] if name[0] not in "./" else ()
            yield Entry((*owner, name), problem="points outside the archive")
        elif parts and not any(map(_is_noise, parts)):
            yield entry._replace(parts=parts)


def by_student(
    entries: list[Entry], is_answer: Callable[[str], bool], name: str
) -> list[Submission]:
    """`name` is that of the whole folder, which may be one student's."""

    def is_own(part: str) -> bool:
        is_ours = is_answer(part) or ARCHIVE.sub("", part.lower()) == "answers"
        return is_ours and not _names_student(part)

    def holds_students(entry: Entry) -> bool:
        inner = entry.parts[1]
        return bool(_names_student(inner) or entry.parts[2:] or ARCHIVE.search(inner))

    tops = {entry.parts[0] for entry in entries}
    inside = [entry for entry in entries if entry.parts[1:]]
    if tops and all(map(is_own, tops)):
        return [Submission(name, entries=entries)]
    has_one_top = len(tops) == 1 and not _MOODLE.fullmatch(min(tops))
    top_has_answers = any(is_own(entry.parts[1]) for entry in inside)
    if has_one_top and not top_has_answers and any(map(holds_students, inside)):
        # The whole class lies in one more folder.
        entries = [entry._replace(parts=entry.parts[1:]) for entry in inside]
    found: dict[tuple[str, str], Submission] = {}
    for entry in entries:
        owner, own = _owned(entry, is_answer)
        kept = found.setdefault((owner.platform, owner.id or owner.student), owner)
        kept.is_late |= owner.is_late
        if own.upload:
            upload = own.name.lower().endswith(".zip"), own.upload
            kept.is_upload_zip, kept.upload = max(upload, (kept.is_upload_zip, kept.upload))
        if own.open or own.problem:
            kept.entries.append(own)
    if len(found) > MAX_STUDENTS:
        raise LabError(f"There are {len(found):,} submissions, past the limit of {MAX_STUDENTS:,}.")
    return list(found.values())


def _names_student(name: str) -> bool:
    return bool(_CANVAS.fullmatch(name) or _MOODLE.fullmatch(name))


def _owned(entry: Entry, is_answer: Callable[[str], bool]) -> tuple[Submission, Entry]:
    top, *rest = entry.parts
    is_file = bool(entry.open) and not rest
    if moodle := _MOODLE.fullmatch(top):
        owner = Submission(f"{moodle['name']}_{moodle['id']}", "moodle", moodle["id"])
        return owner, entry._replace(parts=tuple(rest) or (moodle["file"] or top,))
    canvas = _CANVAS.fullmatch(top)
    if is_file and canvas:
        student = canvas["name"].lstrip("_") + canvas["id"]
        owner = Submission(student, "canvas", canvas["id"], is_late=bool(canvas["late"]))
        file = canvas["file"] or f"{canvas['page']}.html"
        return owner, entry._replace(parts=(file,), upload=int((canvas["upload"] or "0")[:30]))
    student = top
    if is_file and ARCHIVE.search(top):
        student = re.sub(r" \(\d+\)$", "", ARCHIVE.sub("", top))
    elif is_file:  # as in NAME_faults.csv
        cuts = (cut.start() for cut in re.finditer("[-_ ]", top) if is_answer(top[cut.end() :]))
        student = top[: next(cuts, None)].rstrip("-_ ")
    return Submission(student or top), entry._replace(parts=tuple(rest) or (top,))
