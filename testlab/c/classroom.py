"""What CS50, Turbo C and Visual Studio add to C.

Each name is a macro, which leads to standard C or to a function of the runtime. A program gets only
the names that it uses and does not declare, so a function of its own always wins.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from testlab.c.reading.lexer import nesting, scan
from testlab.c.source import Sources, included_names

INCLUDE = Path(__file__).with_name("include")
PROTOTYPES = Path(__file__).with_name("classroom.h")
FUNCTIONS = frozenset(re.findall(r"(\w+)\(", PROTOTYPES.read_text()))
READERS = frozenset(name for name in FUNCTIONS if re.search(r"get|kbhit|_scanf", name))  # of stdin
_WORD = re.compile(r"\w+")
_CALLED = re.compile(r"\b(\w+)\s*\(")
_POINTER = re.compile(r"\(\s*\*\s*(\w+)\s*\)\s*\(")  # to a function
_REAL_CS50 = re.compile(r"\bget_string\s*\(\s*va_list\b")


def _each(names: str, head: str, body: str) -> dict[str, str]:
    """For each name, its definition as `-D` takes it. `{}` in the body is the name."""
    return {name: f"{name}{head}={body.format(name.lstrip('_'))}" for name in names.split()}


_ASKING = "get_char get_double get_float get_int get_long get_long_long get_string"
_CS50 = _each(_ASKING, "", "cs50_{}")
# The screen, sounds and pauses are no part of a program's behaviour.
_CONSOLE = {
    **_each("clreol delline insline highvideo lowvideo normvideo nosound", "()", "((void)0)"),
    **_each("gotoxy window delay sound Sleep Beep", "(...)", "((void)(__VA_ARGS__))"),
    **_each("textcolor textbackground textattr _setcursortype", "(a)", "((void)(a))"),
    **_each("kbhit _kbhit", "", "conio_{}"),
    **_each("cprintf _cprintf", "", "printf"),
    **_each("cscanf _cscanf", "", "scanf"),
    **_each("putch _putch", "", "putchar"),
    **_each("cputs _cputs", "(a)", "fputs(a, stdout)"),
}
_COLOURS = """BLACK BLUE GREEN CYAN RED MAGENTA BROWN LIGHTGRAY DARKGRAY LIGHTBLUE LIGHTGREEN
    LIGHTCYAN LIGHTRED LIGHTMAGENTA YELLOW WHITE"""
_SCREEN_CONSTANTS = {name: number for number, name in enumerate(_COLOURS.split())}
_SCREEN_CONSTANTS |= {"BLINK": 128, "_NOCURSOR": 0, "_SOLIDCURSOR": 1, "_NORMALCURSOR": 2}
_SECURE = """scanf_s fscanf_s sscanf_s gets_s fread_s sprintf_s vsprintf_s _snprintf_s strcpy_s
    strncpy_s strcat_s strncat_s strnlen_s memcpy_s memmove_s"""
# These are in the standard headers there, or are often called with no header at all.
_ANYWHERE = {
    **_each("clrscr", "()", "((void)0)"),
    **_each("getch _getch getche _getche", "", "conio_{}"),
    **_each(_SECURE, "", "msvc_{}"),
    **_each("strrev _strrev strupr _strupr strlwr _strlwr itoa _itoa", "", "msvc_{}"),
    **{f"{name}_s": f"{name}_s={name}" for name in ("printf", "fprintf", "vprintf", "vfprintf")},
    **_each("snprintf_s", "", "snprintf"),
    **_each("strtok_s", "", "strtok_r"),
    **_each("_strdup", "", "strdup"),
    **_each("stricmp _stricmp strcmpi _strcmpi", "", "strcasecmp"),
    **_each("strnicmp _strnicmp strncmpi", "", "strncasecmp"),
    **_each("fopen_s", "(a,b,c)", "((*(a) = fopen(b, c)) ? 0 : conio_errno())"),
    **_each("freopen_s", "(a,b,c,d)", "((*(a) = freopen(b, c, d)) ? 0 : conio_errno())"),
    **_each("localtime_s", "(a,b)", "(localtime_r(b, a) ? 0 : conio_errno())"),
    **_each("ctime_s", "(a,b,c)", "msvc_strcpy_s(a, b, ctime(c))"),
    **_each("_countof", "(a)", "(sizeof(a) / sizeof(*(a)))"),
}
_NAMES = frozenset([*_CS50, *_CONSOLE, *_ANYWHERE, *_SCREEN_CONSTANTS])


def options(sources: Sources) -> list[str]:
    """What the compiler needs for these sources. It goes after the user's own `-I`."""
    found = [f"-I{INCLUDE}", *(f"-D{macro}" for macro in macros(sources))]
    return [*found, "-include", str(PROTOTYPES)] if macros(sources) else found


@lru_cache(maxsize=8)
def macros(sources: Sources) -> tuple[str, ...]:
    """The definitions that a program needs, as `-D` takes them."""
    text = "\n".join(file.text for file in sources.files + sources.support)
    headers = {posixpath.basename(name).lower() for name, _ in included_names(text)}
    called = set(_CALLED.findall(text))
    offered = _ANYWHERE | (_CONSOLE if headers & {"conio.h", "dos.h", "windows.h"} else {})
    wanted = {name: macro for name, macro in offered.items() if name in called}
    if headers & {"cs50.h", "cs50.c"}:
        wanted |= _CS50
    own = own_names(sources) | set(_POINTER.findall(text)) if wanted else set()
    wanted = {name: macro for name, macro in wanted.items() if name not in own}
    if wanted.keys() & {"textcolor", "textbackground", "textattr", "_setcursortype"}:
        used = set(_WORD.findall(text)) - own
        wanted |= {name: f"{name}={n}" for name, n in _SCREEN_CONSTANTS.items() if name in used}
    if wanted and "_TRUNCATE" in text:
        wanted["_TRUNCATE"] = "_TRUNCATE=((unsigned long)-1)"
    for name in ("errno_t", "rsize_t"):
        if name in text and not re.search(rf"\b{name}\s*;", text):  # which would be its typedef
            wanted[name] = f"{name}=msvc_{name}"
    return tuple(wanted.values())


def own_names(sources: Sources) -> set[str]:
    """Those of our names that the program declares for itself."""
    texts = (file.text for file in sources.files + sources.support)
    suspects = (text for text in texts if not _NAMES.isdisjoint(_WORD.findall(text)))
    return {name for text in suspects for name in _outermost_words(text) if name in _NAMES}


def _outermost_words(text: str) -> Iterator[str]:
    """The words outside all functions, parentheses and first values."""
    depth, previous = 0, ""
    for _, start, end in scan(text):
        word = text[start:end]
        depth = max(0, depth + nesting(word) + nesting(word, "{}"))
        if depth == 0 and previous not in ("=", "&"):
            yield word
        previous = word


def in_place_of(name: str, text: str) -> str:
    """The text to use for a file. CS50's own two give way to ours, wherever they lie."""
    is_real = name in ("cs50.h", "cs50.c") and _REAL_CS50.search(text)
    return (INCLUDE / "cs50.h").read_text() if is_real else text
