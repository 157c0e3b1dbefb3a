"""Read the user's files into a snapshot, by following what they include."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from testlab.c import vendored
from testlab.c.flags import Flags
from testlab.c.source import File, Sources, included_names, is_file, read_file
from testlab.support.errors import LabError

NO_FLAGS = Flags()


def read_sources(
    given: Sequence[Path | File],
    flags: Flags = NO_FLAGS,
    support: Sequence[Path] = (),
    top: Path | None = None,
) -> Sources:
    """Read C files, or folders of them, and every local file that they include.

    A `File` stands in the current folder. Names start at the folder that holds all of the code
    under test, and `top` too.
    """
    reader = _Collector(map(Path, flags.include))
    starts = [path for item in given for path in reader.add(item, Path.cwd())]
    reader.support |= {path: None for item in support for path in reader.add(item, Path.cwd())}
    reader.beside = [path.parent for path in starts]
    own = reader.follow(starts)
    reader.follow_support()
    units = [path for path in dict.fromkeys(starts) if path not in reader.included] or starts[:1]
    folders = [path.parent for path in own] + ([absolute(top)] if top else [])
    if isinstance(given[0], File):
        folders = [Path.cwd()]
    return reader.snapshot(Path(os.path.commonpath(folders)), units, own, flags)


def read_tests(sources: Sources, test: Path | File) -> Sources:
    """What a file of tests adds to a program: itself, its helpers and its framework."""
    root = sources.root or (absolute(test).parent if isinstance(test, Path) else Path.cwd())
    reader = _Collector(root / folder for folder in sources.flags.include)
    known = {absolute(root / file.name): file.text for file in sources.files + sources.support}
    reader.texts |= known
    (start,) = reader.add(test, root)
    if start in known:
        raise LabError(f"{start.name} is part of the program, so it cannot also be its tests.")
    reader.beside = [*(absolute(root / folder) for folder in sources.unit_folders), start.parent]
    reader.known, reader.searches_from = set(known), start.parent
    own = reader.follow([start])
    reader.follow_support()
    flags = Flags(libraries=tuple(reader.libraries))
    added = reader.snapshot(root, [start], own, flags)
    return replace(added, tests=frozenset(file.name for file in added.files))


def absolute(path: Path) -> Path:
    """The full path without `..`. Unlike `resolve`, this keeps the name of a symbolic link."""
    return Path(os.path.normpath(path.absolute()))


class _Collector:
    """Finds headers as the compiler does, and tells the user's own from support."""

    def __init__(self, include: Iterable[Path]) -> None:
        self.include = [absolute(folder) for folder in include]
        self.beside: list[Path] = []  # the folders of the units
        self.searches_from: Path | None = None  # a missing header is looked for near this folder
        self.known: set[Path] = set()  # what an earlier snapshot holds
        self.texts: dict[Path, str] = {}
        self.included: set[Path] = set()
        self.support: dict[Path, None] = {}
        self.libraries: list[str] = []

    def add(self, item: Path | File, folder: Path) -> list[Path]:
        """Read a file or a folder's C files, or take a text as if it were in `folder`."""
        if isinstance(item, File):
            self.texts[folder / item.name] = item.text
            return [folder / item.name]
        found = sorted(item.glob("*.[cC]")) if item.is_dir() else [item]
        if not found:
            raise LabError(f"The folder {item} holds no .c file.")
        for path in map(absolute, found):
            self._text(path)
        return [absolute(path) for path in found]

    def follow(self, starts: Sequence[Path]) -> list[Path]:
        """These files and all that they include, apart from support, which is set aside."""
        own = list(dict.fromkeys(starts))
        for path in own:
            for header in self._includes(path):
                if self._is_support(header):
                    self.support[header] = None
                elif header not in own:
                    own.append(header)
        self.known.update(own)
        return own

    def follow_support(self) -> None:
        """What only support includes is support too, and so is the .c file of a framework."""
        waiting = list(self.support)
        for path in waiting:
            for found in [*self._includes(path), *vendored.sources_of(path, self._text(path))]:
                if found not in self.support:
                    self.support[found] = None
                    waiting.append(found)

    def snapshot(self, root: Path, units: list[Path], own: list[Path], flags: Flags) -> Sources:
        def name(path: Path) -> str:
            return Path(os.path.relpath(path, root)).as_posix()

        def files(paths: Iterable[Path]) -> tuple[File, ...]:
            return tuple(File(name(path), self._text(path)) for path in paths)

        paths = [*own, *self.support]
        top = os.path.commonpath([root, *self.include, *(path.parent for path in paths)])
        return Sources(
            files(units),
            files(path for path in own if path not in units),
            files(self.support),
            flags=replace(flags, include=tuple(map(name, self.include))),
            base="/".join(root.relative_to(top).parts),
            root=root,
        )

    def _text(self, path: Path) -> str:
        if path not in self.texts:
            self.texts[path] = read_file(path)
        return self.texts[path]

    def _is_support(self, header: Path) -> bool:
        if header in self.support or header.with_suffix(".c") in self.support:
            return True
        return vendored.is_framework(header, self._text(header))

    def _includes(self, path: Path) -> Iterator[Path]:
        """The files that this one includes, if no earlier snapshot has them."""
        for name, is_quoted in included_names(self._text(path)):
            folders = [path.parent, *self.beside, *self.include] if is_quoted else self.include
            candidates = (absolute(folder / name) for folder in folders)
            found = next((p for p in candidates if p in self.texts or is_file(p)), None)
            found = found or self._search(name, is_quoted)
            if not found:
                self.libraries += vendored.LIBRARIES.get(name, ())
            elif found not in self.known:
                self.included.add(found)
                yield found

    def _search(self, name: str, is_quoted: bool) -> Path | None:
        """A test's header that no flag leads to. Its folder is then searched as if by `-I`."""
        if not self.searches_from or not (is_quoted or name in vendored.FRAMEWORKS):
            return None
        folder = vendored.folder_with(name, self.searches_from)
        if not folder:
            return None
        self.include.append(folder)
        return absolute(folder / name)
