"""Find what may change a program's meaning and leaves no mark in its tree, such as an attribute."""

import re
from collections.abc import Iterator, Sequence

from testlab.c.reading.lexer import nesting
from testlab.c.source import File

# These only advise the compiler, or ask it for warnings.
_ADVICE = """always_inline cold deprecated fallthrough format format_arg hot malloc maybe_unused
    noinline nonnull noreturn nothrow unused used visibility warn_unused_result"""
_PRAGMA = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+(.*\S)", re.MULTILINE)
_HARMLESS_PRAGMA = re.compile(r"(once|mark|message|warning|(end)?region|(GCC|clang) diagnostic)\b")
_LONG_DOUBLE = re.compile(r"(\d*\.|\d+[eE]|0[xX].*[pP])\S*[lL]")
_KEYWORDS = ("asm", "volatile", "_Alignas")


def extensions(words: Sequence[str], files: Sequence[File]) -> Iterator[str]:
    """A name for each such thing among a unit's own tokens, or in its files.

    >>> list(extensions("int x __attribute__ ( ( unused , cleanup ( f ) ) ) ;".split(), []))
    ['the attribute `cleanup`']
    """
    for index, word in enumerate(words):
        if word in ("__attribute__", "__attribute"):
            names = (name for name in _attributes(words, index) if name not in _ADVICE.split())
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


def _attributes(words: Sequence[str], start: int) -> Iterator[str]:
    depth = 0
    for word in words[start + 1 :]:
        depth += nesting(word)
        if depth == 0:
            return
        if depth == 2 and word.isidentifier():
            yield word.strip("_")
