"""The stand-ins with which an exported test keeps to its own files. `files.h` has their words."""

from collections.abc import Collection

from testlab.c import libc

_AT = "a, TESTLAB_PATH_AT((long)a, b), c, d, e"
_OPENED_AT = "a, TESTLAB_OPENED_AT((long)a, b), c, d, e"
_LINK_AT = "TESTLAB_PATH_AT((long)b, c)"
# The arguments for the library's own function. Any other takes one name, which comes first.
_ARGUMENTS = {
    "fopen freopen open creat stat lstat access": "TESTLAB_OPENED(a), b, c, d, e",
    "openat fstatat faccessat": _OPENED_AT,
    "mkdirat unlinkat fchmodat utimensat": _AT,
    "rename link": "TESTLAB_PATH(a), TESTLAB_PATH(b), c, d, e",
    "renameat linkat": "a, TESTLAB_PATH_AT((long)a, b), c, TESTLAB_PATH_AT((long)c, d), e",
    "symlink": "TESTLAB_TARGET(a, TESTLAB_PATH(b)), TESTLAB_PATH(b), c, d, e",
    "symlinkat": f"TESTLAB_TARGET(a, {_LINK_AT}), b, {_LINK_AT}, d, e",
}
_RESULTS = {
    "mkstemp mkostemp": "testlab_temporary_file(a, 0)",
    "mkstemps mkostemps": "testlab_temporary_file(a, (long)b)",
    "mkdtemp": "testlab_c_mkdir(TESTLAB_PATH(testlab_fill_in(a, 0)), 0700) ? 0 : a",
    "tmpnam": "testlab_temporary_name(a)",
    "tmpfile": "(testlab_temporary_name((char[20]){0}), testlab_c_tmpfile())",
}


def stand_ins(used: Collection[str]) -> str:
    """C that defines one for each of these functions that takes the name of a file."""
    names = [name for name in libc.FILE_FUNCTIONS if name in used]
    renames = [f"#define {name} testlab_{name}" for name in names]
    return "\n".join([*map(_definition, names), *renames, ""])


def _definition(name: str) -> str:
    if result := _entry(_RESULTS, name):
        return f"TESTLAB_GIVING({name}, {result})"
    return f"TESTLAB_CALLING({name}, {_entry(_ARGUMENTS, name) or 'TESTLAB_PATH(a), b, c, d, e'})"


def _entry(table: dict[str, str], name: str) -> str | None:
    found = (text for names, text in table.items() if name.removesuffix("64") in names.split())
    return next(found, None)
