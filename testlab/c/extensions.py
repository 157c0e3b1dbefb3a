"""Find what may change a program's meaning and leaves no mark in its tree, such as an attribute."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from testlab.c.reading.lexer import nesting
from testlab.c.source import File

# These only advise the compiler, or ask it for warnings.
_ADVICE = """always_inline cold deprecated fallthrough format format_arg hot malloc maybe_unused
    nodiscard noinline nonnull noreturn nothrow unused used visibility warn_unused_result"""
_PRAGMA = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+(.*\S)", re.MULTILINE)
_HARMLESS_PRAGMA = re.compile(r"(once|mark|message|warning|(end)?region|(GCC|clang) diagnostic)\b")
_LONG_DOUBLE = re.compile(r"(\d*\.|\d+[eE]|0[xX].*[pP])\S*[lL]")
_KEYWORDS = ("asm", "volatile", "_Alignas", "alignas")


def extensions(words: Sequence[str], files: Sequence[File]) -> Iterator[str]:
    """A name for each such thing among a unit's own tokens, or in its files.

    >>> list(extensions("int x __attribute__ ( ( unused , cleanup ( f ) ) ) ;".split(), []))
    ['the attribute `cleanup`']
    """
    for index, word in enumerate(words):
        if word in ("__attribute__", "__attribute") or (word == "[" and words[index + 1] == "["):
            listed = _attributes(words[index + (word != "[") :])
            names = (name for name in listed if name not in _ADVICE.split())
            yield from (f"the attribute `{name}`" for name in names)
        elif word in _KEYWORDS or (word.startswith("__") and word.strip("_") in _KEYWORDS):
            yield f"`{word}`"
        elif _LONG_DOUBLE.fullmatch(word):  # the tree has it only as exactly as a `double`
            yield "long double"
    for file in files:
        pragmas = (line for line in _PRAGMA.findall(file.text) if not _HARMLESS_PRAGMA.match(line))
        yield from (f"`#pragma {line}`" for line in pragmas)
        if "_Pragma" in file.text:
            yield "`_Pragma`"


def _attributes(words: Sequence[str]) -> Iterator[str]:
    """The names in the `((...))` or `[[...]]` that the words start with."""
    depth = 0
    for word, following in pairwise(words):
        depth += nesting(word) + nesting(word, "[]")
        if depth == 0:
            return
        if depth == 2 and word.isidentifier() and following != "::":
            yield word.strip("_")
