"""Folders of NAME.in and NAME.out, whose bytes are passed on exactly."""

import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from testlab.c.source import BYTE_ORDER_MARK, decode, encode
from testlab.suites.files import disk
from testlab.suites.files.records import EXPECTED_FILES, RawRecord, SuiteLayout, Values
from testlab.support.errors import SuiteError
from testlab.support.system import replacing

_KEYS = {
    ".in": "stdin",
    ".out": "expected",
    ".args": "args",
    ".stderr": "stderr",
    ".files": "files",
    ".left": EXPECTED_FILES,
}
_TREES = (".files", ".left")  # these are folders
_ORDER = "order.txt"  # the names, one a line, where their own order is not the suite's


def read(layout: SuiteLayout, folder: Path) -> Iterator[RawRecord]:
    tests: dict[str, dict[str, Path]] = {}
    for path in _test_files(folder):
        files = tests.setdefault(path.stem, {})
        other = files.setdefault(_keys(layout)[path.suffix.lower()], path)
        if other != path:
            raise SuiteError(f"{folder} has both {other.name} and {path.name}. Remove one.")
    if not tests:
        raise SuiteError(f"{folder} holds no NAME.in file. Name the folder that has the tests.")
    listing = folder / _ORDER
    order = _text(layout, listing).splitlines() if listing.is_file() else []
    for name in dict.fromkeys([*filter(tests.__contains__, order), *sorted(tests, key=_natural)]):
        files = tests[name]
        if files.keys().isdisjoint(["stdin", "args"]):
            stray = min(files.values())
            raise SuiteError(f"{stray} has no {name}.in. Add it, even if it is empty.")
        cells = {
            key: _tree(layout, path) if path.suffix.lower() in _TREES else _text(layout, path)
            for key, path in files.items()
        }
        cells["args"] = str(cells.get("args", "")).removeprefix(BYTE_ORDER_MARK)
        yield RawRecord(str(folder / name), {"test": name, **cells}, "file for")


def _keys(layout: SuiteLayout) -> dict[str, str]:
    return _KEYS | {".stderr": layout.interface.stderr, ".files": layout.interface.files}


def _text(layout: SuiteLayout, path: Path) -> str:
    if not layout.may_read(path):
        raise SuiteError(f"{path} leads out of its folder. Put the file itself there.")
    return decode(disk.read_bytes(path))


def _tree(layout: SuiteLayout, folder: Path) -> dict[str, str]:
    files = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file():
            files[name] = _text(layout, path)
        elif path.is_dir() and not any(path.iterdir()):
            files[f"{name}/"] = ""
    return files


def _test_files(folder: Path) -> list[Path]:
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise SuiteError(f"Cannot read {folder}: {error.strerror}.") from None
    # a.out is what a compiler leaves behind, unless there is a test called a.
    names = {path.name.lower() for path in paths}
    leftover = "a.out" if names.isdisjoint({"a.in", "a.args"}) else None
    paths = [path for path in paths if path.suffix.lower() not in _TREES or path.is_dir()]
    return [path for path in paths if path.suffix.lower() in _KEYS and path.name != leftover]


def _natural(name: str) -> tuple[list[str | int], str]:
    """A key that sorts t2 before t10."""
    pieces = re.split(r"([0-9]+)", name)
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], name


def write(layout: SuiteLayout, records: Sequence[Values], folder: Path) -> None:
    files = _contents(layout, records, folder)
    if not folder.exists():
        with replacing(folder) as draft:
            try:
                draft.mkdir()
                _store(files, draft)
            except BaseException:
                shutil.rmtree(draft, ignore_errors=True)
                raise
        return
    present = [*_test_files(folder), *folder.glob(_ORDER)]
    present += [inner for path in present if path.is_dir() for inner in path.rglob("*")]
    wanted = {path for name in files for path in (folder / name, *(folder / name).parents)}
    if stale := [path.relative_to(folder) for path in present if path not in wanted]:
        raise SuiteError(
            f"Cannot save {folder}: it already holds {stale[0]}, which is not of this suite. "
            "Remove the old tests, or choose a new folder."
        )
    _store(files, folder)


def _store(files: dict[str, bytes], folder: Path) -> None:
    for name, data in files.items():
        if name.endswith("/"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            disk.write_bytes(folder / name, data)


def _contents(layout: SuiteLayout, records: Sequence[Values], folder: Path) -> dict[str, bytes]:
    names = [str(record["test"]) for record in records]
    if not names:
        raise disk.refusal(folder, "a folder needs at least one test")
    if len({name.casefold() for name in names}) < len(names):
        raise disk.refusal(folder, "some disks cannot tell apart names that differ only in case")
    files: dict[str, bytes] = {}
    for name, record in zip(names, records, strict=True):
        if re.search(r"^\.|[/\\]", name) or not name.isprintable() or len(encode(name)) > 200:
            raise disk.refusal(folder, f"{name!r} cannot be the name of a file")
        if "status" in record:
            raise disk.refusal(folder, f"a folder cannot hold the exit status that {name} expects")
        files[f"{name}.in"] = encode(str(record["stdin"]))
        if "expected" in record:
            files[f"{name}.out"] = encode(str(record["expected"]))
        if layout.interface.stderr in record:
            files[f"{name}.stderr"] = encode(str(record[layout.interface.stderr]))
        for suffix in _TREES:
            tree: Any = record.get(_keys(layout)[suffix], {})
            for inner, contents in tree.items():
                is_full = inner.endswith("/") and sum(n.startswith(inner) for n in tree) > 1
                if contents is None or is_full or inner.startswith(("/", "../")):
                    raise disk.refusal(folder, f"a folder cannot hold what {name} says of {inner}")
                files[f"{name}{suffix}/{inner}"] = encode(contents)
        args = record["args"]
        if isinstance(args, list) and args:
            files[f"{name}.args"] = encode(shlex.join(map(str, args)) + "\n")
    if names != sorted(names, key=_natural):
        files[_ORDER] = "".join(f"{name}\n" for name in names).encode()
    return files
