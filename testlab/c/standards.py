"""Choose between C17 and C23 for a file, where the user has named no standard."""

import re
from dataclasses import replace
from pathlib import Path

from testlab.c.compiler import check
from testlab.c.reading.markers import Macros
from testlab.c.source import File, Sources
from testlab.support.errors import CompileError

C23 = "gnu2x"
_KEYWORD_IN_ERROR = re.compile(r"error: .*'(bool|true|false|nullptr|constexpr)'")
_ADVICE = "`{}` is a keyword only in C23. For that, use gcc 13, clang 19, CC=zig or a later one."


def needs_c23(sources: Sources, file: File, folder: Path) -> bool:
    """Whether a unit must be read as C23. If it compiles in neither way, this raises."""
    attempts = [False] if sources.flags.std else [False, True]
    if _would_be_misread("".join(reached.text for reached in sources.reached_from(file))):
        attempts.reverse()
    complaints = {}
    for as_c23 in attempts:
        try:
            check(in_c23(sources) if as_c23 else sources, file.name, folder)
        except CompileError as error:
            complaints[as_c23] = str(error)
        else:
            return as_c23
    # The standard with fewer errors is the one that was meant.
    complaint = complaints[min(sorted(complaints), key=lambda key: _errors(complaints[key]))]
    if keyword := _KEYWORD_IN_ERROR.search(complaint):
        complaint += "\n" + _ADVICE.format(keyword[1])
    raise CompileError(complaint)


def _would_be_misread(text: str) -> bool:
    """C17 takes `auto x` for an `int`, and `static_assert` for an undeclared function."""
    lacks_header = "static_assert" in text and "assert.h" not in text
    return lacks_header or bool(re.search(r"\bauto\s+\w+\s*=", text))


def _errors(complaint: str) -> int:
    return complaint.count("error: ")


def in_c23(sources: Sources) -> Sources:
    return replace(sources, flags=replace(sources.flags, std=sources.flags.std or C23))


def is_c23(macros: Macros) -> bool:
    return macros.number("__STDC_VERSION__") > 201710


def has_c23_keywords(macros: Macros) -> bool:
    """Older compilers accept the standard's name, and know only a little of it."""
    is_recent = macros.number("__GNUC__") >= 13 or macros.number("__clang_major__") >= 15
    return is_c23(macros) and is_recent
