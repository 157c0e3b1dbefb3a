"""What a C file defines and needs, guessed from its text. No flags are known yet to compile it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from testlab.c.reading.lexer import nesting, scan
from testlab.c.rules import COMPARISONS
from testlab.c.source import included_names, read_file
from testlab.support.errors import LabError


class OutlinedCall(NamedTuple):
    """A name with parentheses inside a function, which may also be an `if` or a macro."""

    name: str
    arguments: list[str]
    outer: str  # the name before the parentheses that it stands in
    is_used: bool  # whether its result is passed on, assigned or compared


class OutlinedFunction(NamedTuple):
    name: str
    is_bare: bool  # whether it has no parameters
    body: list[str]
    calls: list[OutlinedCall]


class _Head(NamedTuple):
    """A name with parentheses, outside any braces."""

    name: str
    has_body: bool
    is_public: bool
    opening: int  # where its parentheses are among the words
    closing: int


class Outline:
    """Directives are passed over, so the code on both sides of an `#if` counts.

    >>> file = Outline(Path("a.c"), "int g(void); static int h() {} int f() { return g(); }")
    >>> file.defined, file.declared
    ({'f'}, {'g'})
    """

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path, self._text = path, text

    @cached_property
    def text(self) -> str:
        """Empty if it cannot be read. That is an error only for a file that the program needs."""
        try:
            return read_file(self.path) if self._text is None else self._text
        except LabError:
            return ""

    @cached_property
    def includes(self) -> set[str]:
        """Without their folders."""
        return {Path(name).name for name, _ in included_names(self.text)}

    @cached_property
    def words(self) -> list[str]:
        return _words(self.text)

    @cached_property
    def macros(self) -> set[str]:
        """Those that take arguments."""
        return set(re.findall(r"#\s*define\s+(\w+)\(", self.text))

    @cached_property
    def functions(self) -> list[OutlinedFunction]:
        found = []
        for name, _, _, opening, closing in (head for head in self._heads if head.has_body):
            body = list(_block(self.words, closing + 1))
            is_bare = self.words[opening + 1 : closing] in ([], ["void"])
            found.append(OutlinedFunction(name, is_bare, body, list(_calls(body))))
        return found

    @cached_property
    def defined(self) -> set[str]:
        """The functions that other files can call."""
        return {head.name for head in self._heads if head.has_body and head.is_public}

    @cached_property
    def declared(self) -> set[str]:
        """Unity's fixtures declare a group's runner and its tests inside macros."""
        runners = {f"{name} runner" for name in self._groups("RUN_TEST_GROUP")}
        named = {head.name for head in self._heads if not head.has_body}
        return named | runners | self._groups("RUN_TEST_CASE")

    @cached_property
    def bodies(self) -> set[str]:
        """Every function that it defines, as far as a macro such as `SUITE(name)` shows it."""
        runners = self._groups("TEST_GROUP_RUNNER")
        named = {head.name for head in self._heads if head.has_body} - runners
        return named | {f"{name} runner" for name in runners} | self._groups("TEST_GROUP")

    def _groups(self, macro: str) -> set[str]:
        return set(re.findall(rf"\b{macro}\s*\(\s*(\w+)", self.text))

    @property
    def has_main(self) -> bool:
        return "main" in self.defined

    @property
    def _heads(self) -> list[_Head]:
        return _heads(self.text)


@lru_cache(maxsize=256)  # each file of tests looks through the files that lie near it
def _words(text: str) -> list[str]:
    return [text[start:end] for kind, start, end in scan(text) if kind != "directive"]


@lru_cache(maxsize=256)
def _heads(text: str) -> list[_Head]:
    words, heads = [*_words(text), ";"], []
    braces = parentheses = start = opening = 0
    for index, word in enumerate(words[:-1]):
        if words[index - 1] != '"C"':  # as in `extern "C" {`
            braces = max(0, braces + nesting(word, "{}"))
        if braces:
            continue
        if word in (";", "}"):
            start = index + 1
        elif word == "(" and not parentheses:
            opening = index
        parentheses = max(0, parentheses + nesting(word))
        if word == ")" and not parentheses:
            name, after = words[opening - 1], words[index + 1]
            has_body = after not in (";", ",", "=", "(", "[", "__attribute__")
            is_public = "static" not in words[start:opening] and not name.isupper()
            if name.isidentifier() and not name.startswith("__"):
                name = words[opening + 1] if name.isupper() else name
                heads.append(_Head(name, has_body, is_public, opening, index))
    return heads


def _block(words: list[str], start: int) -> Iterator[str]:
    """The words up to the end of the next block."""
    depth = 0
    for index in range(start, len(words)):
        yield words[index]
        depth += nesting(words[index], "{}")
        if words[index] == "}" and depth <= 0:
            return


def _calls(body: list[str]) -> Iterator[OutlinedCall]:
    openings: list[int] = []
    for index, (word, after) in enumerate(pairwise(body)):
        if word == "(":
            openings.append(index)
        elif word == ")" and openings:
            opening = openings.pop()
            name, before = body[opening - 1], body[opening - 2]
            outer = body[openings[-1] - 1] if openings else ""
            is_used = bool(outer) or before in ("=", *COMPARISONS) or after in COMPARISONS
            if name.isidentifier():
                yield OutlinedCall(name, body[opening + 1 : index], outer, is_used)


def reached(starts: Iterable[Outline], others: Sequence[Outline]) -> list[Outline]:
    """These files, and those of the others that they include, directly or not."""
    found = list(starts)
    for file in found:
        found += [new for new in others if new.path.name in file.includes and new not in found]
    return found


def needed(files: Sequence[Outline], candidates: Iterable[Outline]) -> Outline | None:
    """A candidate that defines what the files only declare, and that can be linked with them."""
    defined = {name for file in files for name in file.defined} | {"main"}
    missing = {name for file in files for name in file.declared}
    missing -= {name for file in files for name in file.bodies}
    for candidate in candidates if missing else ():
        if candidate.bodies & missing and not candidate.defined & defined:
            return candidate
    return None
