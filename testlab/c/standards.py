"""Choose the standard of C for a file, where the user has named none."""

import re
from dataclasses import replace
from pathlib import Path

from testlab.c.compiler import check
from testlab.c.reading.markers import Macros
from testlab.c.source import File, Sources
from testlab.support.errors import CompileError

C23 = "gnu2x"
_STRICT = "c17"  # whose headers leave names such as `getline` and `clock_t` to the program
_CLASH = r"(?s)error: [^\n]*(conflicting types|redefinition|redeclared).*/include/"
_ADVICE = {
    r"error: .*'(bool|true|false|nullptr|constexpr)'": (
        "`{}` is a keyword only in C23. For that, use gcc 13, clang 19, CC=zig or a later one."
    ),
    r"variably modified '(\w+)' at file scope": (
        "Only clang takes a `const` variable for the length of `{}`. Set CC=clang or CC=zig."
    ),
}


def standard_for(sources: Sources, file: File, folder: Path) -> str:
    """The standard in which a unit compiles, or "" for the usual one. Or its complaint."""
    attempts = [sources.flags.std] if sources.flags.std else ["", C23]
    if _would_be_misread("".join(reached.text for reached in sources.reached_from(file))):
        attempts.reverse()
    complaints = {}
    for standard in attempts:
        try:
            check(with_standard(sources, standard), file.name, folder)
        except CompileError as error:
            complaints[standard] = str(error)
            if not standard and re.search(_CLASH, str(error)):
                attempts.append(_STRICT)
        else:
            return standard
    # The standard with the fewest errors is the one that was meant.
    meant = min(sorted(complaints), key=lambda standard: complaints[standard].count("error: "))
    lines = [complaints[meant]]
    for pattern, advice in _ADVICE.items():
        if found := re.search(pattern, lines[0]):
            lines.append(advice.format(found[1]))
    raise CompileError("\n".join(lines))


def _would_be_misread(text: str) -> bool:
    """C17 takes `auto x` for an `int`, and `static_assert` for an undeclared function."""
    lacks_header = "static_assert" in text and "assert.h" not in text
    return lacks_header or bool(re.search(r"\bauto\s+\w+\s*=", text))


def with_standard(sources: Sources, standard: str) -> Sources:
    return replace(sources, flags=replace(sources.flags, std=standard)) if standard else sources


def is_c23(macros: Macros) -> bool:
    return macros.number("__STDC_VERSION__") > 201710


def has_c23_keywords(macros: Macros) -> bool:
    """Older compilers accept the standard's name, and know only a little of it."""
    is_recent = macros.number("__GNUC__") >= 13 or macros.number("__clang_major__") >= 15
    return is_c23(macros) and is_recent
