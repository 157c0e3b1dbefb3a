"""Copy into each test the user's files that it needs, so that no run touches the real ones.

Only a run can tell which those are, since a program may build a name or read it from its input.
So the original runs, the files that it looked for in vain are added, and it runs again.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Protocol

from testlab.c.source import decode
from testlab.running import wire
from testlab.running.records import Input, Limits
from testlab.running.runner import Runner
from testlab.suites.calls import Test
from testlab.suites.data_files import Files, Finder, is_name, pack_files, plain_name
from testlab.suites.interface import Interface
from testlab.suites.reach import possible_file_names
from testlab.suites.values import Value, scalars_in
from testlab.support.errors import SuiteError

MAX_ROUNDS = 100
MAX_LISTED = 1_000  # entries of a folder that the program opens
_LIMITS = Limits(steps=10_000_000)  # without its file, a program may never end
_READING, _CREATING, _LISTING, _HOLDING = "rwlh"  # as in `runtime/folder.c`


def own_files(interface: Interface, finder: Finder) -> Files:
    """The files that the program's text names. Every test has them, a generated one too."""
    files: Files = {}
    for name in dict.fromkeys(possible_file_names(interface.reached)):
        with contextlib.suppress(SuiteError):  # it may be no more than a word
            files |= _found(finder, name, _READING if _is_file(finder, name) else _CREATING)
            files |= _found(finder, name.rpartition("/")[0], _HOLDING)
    return files


class Runnable(Protocol):
    """The part of a `Program` that is needed here."""

    interface: Interface

    @property
    def runner(self) -> Runner: ...


@dataclass(frozen=True)
class Gatherer:
    program: Runnable
    finder: Finder

    def beside(self, suite: Path) -> "Gatherer":
        return replace(self, finder=self.finder.beside(suite))

    def complete(self, tests: Sequence[Test]) -> list[Test]:
        """The tests, each with the files that its arguments name or that the program opens."""
        interface = self.program.interface
        if not interface.uses_files:
            return list(tests)
        given = [interface.given_files(test.calls) for test in tests]
        found: list[Files] = [{} for _ in tests]
        created: list[set[str]] = [set() for _ in tests]
        due = list(range(len(tests)))
        for _ in range(MAX_ROUNDS):
            sought = self._sought([(tests[n], found[n] | given[n]) for n in due])
            before = {n: len(found[n]) for n in due}
            for n, purposes in zip(due, sought, strict=True):
                created[n] = {name for name, why in purposes.items() if why == _CREATING}
                for name, purpose in purposes.items():
                    if name not in given[n]:
                        found[n] |= _found(self.finder, name, purpose)
            due = [n for n in due if len(found[n]) > before[n]]
            if not due:
                break
        return list(map(self._with_files, tests, given, found, created))

    def _sought(self, tests: Sequence[tuple[Test, Files]]) -> Iterator[dict[str, str]]:
        """For each test, the names that its run did not find, and why it first wanted each."""
        runner, inputs = self.program.runner, []
        for test, files in tests:
            arguments, stdin = wire.pack_arguments(
                runner.target.interface, test, runner.target.name
            )
            inputs.append(Input(pack_files(files, is_seeking=True) + arguments, stdin))
        for record in runner.record(inputs, _LIMITS):
            purposes: dict[str, str] = {}
            for note in decode(record.values).split("\0")[:-1]:
                purposes.setdefault(plain_name(note[1:] or "/"), note[0])
            yield purposes

    def _with_files(self, test: Test, given: Files, found: Files, created: set[str]) -> Test:
        """What the program only writes is left out, so that an earlier output changes nothing."""
        interface, (first, *later) = self.program.interface, test.calls
        for call in test.calls:
            for word in _words([call.arguments[name] for name in interface.parameters]):
                if _is_file(self.finder, word) and plain_name(word) not in created:
                    with contextlib.suppress(SuiteError):  # the original does not need it
                        found = _found(self.finder, word, _READING) | found
        found = dict.fromkeys(created & interface.own_files.keys()) | found
        names = [name for name, contents in (found | given).items() if contents is not None]
        implied = {f"{folder}/" for name in names for folder in PurePosixPath(name).parents}
        new = {name: found[name] for name in found.keys() - given.keys() - implied}
        if not new:
            return test
        files = dict(sorted((interface.given_files([first]) | new).items()))
        arguments = first.arguments | {interface.files: dict[str, Value](files)}
        return Test(test.name, (replace(first, arguments=arguments), *later))


def _is_file(finder: Finder, name: str) -> bool:
    path = finder.find(name)
    return path is not None and path.is_file()


def _found(finder: Finder, name: str, purpose: str) -> Files:
    """What a test needs, for a name that the program uses for this purpose."""
    path = finder.find(name)
    if not path and name.startswith("/"):  # where `../..` leads in a run
        path = next(filter(None, (finder.find("../" * up + name[1:]) for up in (2, 3, 4))), None)
    if not path or purpose == _CREATING:
        return {}
    name = plain_name(name).rstrip("/")
    if path.is_file():
        return {} if purpose == _HOLDING else {name: finder.read(path)}
    files: Files = {f"{name}/": ""}
    for entry in _entries(path) if purpose == _LISTING else ():
        inner = f"{name}/{entry.name}"
        if is_name(inner) and finder.allows(entry):
            if entry.is_file():
                files[inner] = finder.read(entry)
            elif entry.is_dir() and not entry.is_symlink():
                files[f"{inner}/"] = ""
    return files


def _entries(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise SuiteError(f"Cannot read {folder}: {error.strerror}.") from None
    if len(entries) > MAX_LISTED:
        raise SuiteError(f"A test opens {folder}, which is past the limit of {MAX_LISTED:,} files.")
    return entries


def _words(value: Value) -> Iterator[str]:
    return (scalar for scalar in scalars_in(value) if isinstance(scalar, str))
