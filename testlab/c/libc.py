"""How a program's use of the C library decides the way that its tests are run."""

import re
from collections.abc import Sequence, Set

from testlab.c import classroom, library
from testlab.c.tree import Call, Declarator, Name, String
from testlab.c.unit import Unit, nodes_of
from testlab.support.errors import UnsupportedError

# The runtime has stand-ins for all of these. Those of the first three groups check their arguments.
_CHECKED_FRESH = "malloc calloc realloc free strdup strndup strtok getline getdelim"
_CHECKED_STATELESS = """strlen strnlen strcpy strncpy strcat strncat strcmp strncmp strncasecmp
    strsep strtok_r memcpy memmove memset bzero memcmp memchr qsort bsearch alloca printf fprintf
    sprintf snprintf vprintf vfprintf vsprintf vsnprintf scanf fscanf sscanf fgets gets fread fwrite
    fflush"""
_CHECKED_OTHERS = "stpcpy vscanf vfscanf vsscanf read write reallocarray aligned_alloc asprintf"
_RESTARTED = "exit rand srand time clock sleep system abort"
_STREAMS = "fclose fdopen fmemopen open_memstream fchmod fchown"
_BY_NAME = """fopen freopen open openat creat tmpfile tmpnam mkstemp mkstemps mkostemp mkostemps
    mkdtemp mkdir mkdirat mkfifo rmdir remove unlink unlinkat rename renameat link linkat symlink
    symlinkat truncate chdir opendir stat lstat fstatat access faccessat chmod fchmodat chown utime
    utimes utimensat"""
# These take the name of a file. Their stand-ins work on the test's private copy.
FILE_FUNCTIONS = {
    name + suffix: f"testlab_{name}" for name in _BY_NAME.split() for suffix in ("", "64")
}
CHECKED = frozenset(f"{_CHECKED_FRESH} {_CHECKED_STATELESS} {_CHECKED_OTHERS}".split())
# The runtime's own versions, which start afresh for each test.
_FRESH = {name: f"testlab_{name}" for name in f"{_CHECKED_FRESH} {_RESTARTED}".split()} | {
    "_exit": "testlab_exit",
    "_Exit": "testlab_exit",
    "usleep": "testlab_sleep",
}
_STAND_INS = _FRESH | FILE_FUNCTIONS | {name: f"testlab_{name}" for name in _STREAMS.split()}
STDIN_READERS = classroom.READERS.union(
    """stdin __stdinp getchar getchar_unlocked getwchar gets scanf vscanf wscanf read readv
    fdopen""".split()  # noqa: SIM905
)
STOPS = {
    "abort": "TESTLAB_ABORTED",
    "__builtin_trap": "TESTLAB_TRAPPED",
    "__builtin_unreachable": "TESTLAB_TRAPPED",
    "__assert_fail": "TESTLAB_ASSERTION",
    "__assert_rtn": "TESTLAB_ASSERTION",
}
_STATELESS = """stdin stdout stderr getchar getc fgetc ungetc putchar putc fputc puts fputs feof
    ferror clearerr perror strerror strtol strtoll strtoul strtoull strtod strtof strtold frexp modf
    difftime expect setjmp _setjmp longjmp __ctype_tolower_loc __ctype_toupper_loc"""
# All that we can reset between tests.
KNOWN = classroom.FUNCTIONS.union(
    [*_FRESH, *STOPS, *library.PURE, *_CHECKED_STATELESS.split(), *_STATELESS.split()]
)
# A worker that judges can undo these too: it closes the streams and empties the folder.
USUAL_FILE_FUNCTIONS = frozenset(
    """fopen fclose fseek fseeko ftell ftello rewind fgetpos fsetpos remove rename
    unlink""".split()  # noqa: SIM905
)
# Commands that do nothing here.
_CONSOLE = re.compile(r'"\s*(pause|cls|clear|color|title|chcp)\b[^"&|;]*"', re.IGNORECASE)
_REFUSED = {
    "other processes": """fork vfork clone system popen posix_spawn posix_spawnp execl execle execlp
        execv execve execvp execvpe fexecve daemon forkpty wordexp""",
    "threads": "pthread_create thrd_create",
    "signals to other processes": "kill killpg",
    "the network": "socket",
    "calls that it cannot see": "syscall dlopen dlsym",
    "files in a way that it cannot keep in the test's folder": """chroot mount umount umount2 mknod
        mknodat mkfifoat renameat2 renamex_np lchmod lchown fchownat lutimes futimesat setxattr
        lsetxattr fsetxattr removexattr lremovexattr fremovexattr shm_open shm_unlink sem_open
        sem_unlink mq_open mq_unlink setmntent open_by_handle_at acct swapon updwtmp copyfile""",
}


SEEDING = frozenset({"srand", "srandom", "srand48"})
# What support code calls. We do not know the types of its arguments, so formats go unchecked.
PLAIN_STAND_INS = (
    {name: "testlab_uncontained" for names in _REFUSED.values() for name in names.split()}
    | {name: f"testlab_{name}" for name in CHECKED if not re.search("(print|scan)f|alloca$", name)}
    | {name: stand_in for name, stand_in in _STAND_INS.items() if name != "system"}
    | {name: f"testlab_plain_{name}" for name in ("malloc", "realloc")}
    | dict.fromkeys(("__assert_fail", "__assert_rtn"), "testlab_abort")
)
del PLAIN_STAND_INS["fork"]


def stand_in(name: str) -> str:
    """What is called in place of a function of the library."""
    plain = name.removeprefix("__builtin_")
    return f"testlab_{plain}" if plain in CHECKED else _STAND_INS.get(name, name)


def defined_names(units: Sequence[Unit]) -> frozenset[str]:
    """The functions and variables that the program itself gives to the linker."""
    symbols = [function.symbol for unit in units for function in unit.functions]
    symbols += [variable.symbol for unit in units for variable in unit_variables(unit)]
    return frozenset(symbol.name for symbol in symbols if symbol.storage == "extern")


def library_names(units: Sequence[Unit]) -> set[str]:
    """Those that it takes from the linker, and does not give."""
    return {name for unit in units for name in unit.external} - defined_names(units)


def unit_variables(unit: Unit) -> list[Declarator]:
    """The file-scope variables that a unit defines, and does not merely declare."""
    return [
        declarator
        for declaration in unit.declarations
        for declarator in declaration.declarators
        if declarator.symbol.kind == "variable"
        if declarator.value or "extern" not in declaration.specifiers.rpartition("\n")[2].split()
    ]


def is_known(name: str) -> bool:
    """Whether we can undo all that a function leaves in the C library. An open file we cannot."""
    return name in KNOWN or name.removeprefix("__builtin_") in KNOWN


def is_seeded(units: Sequence[Unit]) -> bool:
    return any(SEEDING & unit.external.keys() for unit in units)


def draws_by_rand(used: Set[str], defined: Set[str]) -> bool:
    """Whether a file of tests can bring its own `rand`. The library's `srand` may seed `random`."""
    return "rand" in used and "random" not in used and "srand" not in defined


def refuse_uncontained(units: Sequence[Unit], *, may_fork: bool = False) -> None:
    defined = defined_names(units) | ({"fork"} if may_fork else set())
    for unit in units:
        for what, names in _REFUSED.items():
            for name in names.split():
                if name in unit.external and name not in defined:
                    if name == "system" and _only_tidies_console(unit):
                        continue
                    message = f"testlab cannot run a program that uses {what}. Remove `{name}`"
                    raise UnsupportedError(unit.external[name].point(message))


def _only_tidies_console(unit: Unit) -> bool:
    """Whether each use of `system` is a call such as `system("pause")`."""
    uses = 0
    for node in nodes_of([unit]):
        match node:
            case Name(symbol=symbol) if symbol.name == "system":
                uses += 1
            case Call(callee=Name(symbol=symbol), arguments=[String(text=command)]):
                uses -= symbol.name == "system" and bool(_CONSOLE.fullmatch(command))
    return uses == 0
