"""Give an exported test what the program uses of CS50 and Turbo C, so that it builds alone."""

import re
from collections.abc import Set

from testlab.c import classroom
from testlab.c.source import Sources
from testlab.running.native.runtime_cache import RUNTIME
from testlab.support.errors import UnsupportedError

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"](\w+\.h)[>"]', re.MULTILINE)
_LINE = re.compile(r"^#line (\d+)", re.MULTILINE)
_FOR_CONSOLE = """\
#define TESTLAB_PROMPT vprintf
#define TESTLAB_LASTING_COPY(text) \\
    __builtin_strcpy(testlab_malloc(__builtin_strlen(text) + 1), text)
#define TESTLAB_TYPED_AT(place) ({ char byte = 0; testlab_c_pread(0, &byte, 1, place); byte; })
"""


def definitions(sources: Sources) -> str:
    """What the compiler's options would have put before the program."""
    macros = (macro.replace("=", " ", 1) for macro in classroom.macros(sources))
    prototypes = classroom.PROTOTYPES.read_text() if classroom.macros(sources) else ""
    return "".join(f"#define {macro}\n" for macro in macros) + prototypes


def with_our_headers(code: str) -> str:
    """The text of each in place of its `#include`. `#line` keeps `__LINE__` right."""

    def inlined(directive: re.Match[str]) -> str:
        header = classroom.INCLUDE / directive[1]
        if not header.is_file():
            return directive[0]
        *_, marker = _LINE.finditer(code, 0, directive.start())
        number = int(marker[1]) + code.count("\n", marker.start(), directive.end())
        return f"{header.read_text()}#line {number}"

    return _INCLUDE.sub(inlined, code)


def console(used: Set[str]) -> str:
    """The functions that those macros lead to, if the program uses any."""
    lacking = sorted(name[5:] for name in used & classroom.FUNCTIONS if name.startswith("msvc_"))
    if lacking:
        raise UnsupportedError(
            f"testlab cannot export tests of a program that uses `{lacking[0]}`, which most "
            "compilers lack. Use standard C in its place, or save the tests as a suite."
        )
    return _FOR_CONSOLE + (RUNTIME / "console.c").read_text() if used & classroom.FUNCTIONS else ""
