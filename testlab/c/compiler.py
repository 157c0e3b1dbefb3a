"""The one door to the C compiler."""

import importlib.util
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from testlab.c import classroom, vendored
from testlab.c.reading.lexer import scan
from testlab.c.source import Sources, Span, decode, printable
from testlab.support.errors import CompileError, SetupError
from testlab.support.system import Scratch, execute

# One dialect and one arithmetic, whichever compiler is used.
DIALECT = ("-std=gnu17", "-O0", "-fwrapv", "-fsigned-char", "-fcommon", "-ffp-contract=off")
# Apple's headers put their own checks in place of `strcpy` and its kin, unless this is 0.
UNFORTIFIED = ("-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=0")
# Recent compilers reject these habits of old-style C unless told not to.
LENIENT = (
    "-w",
    "-Wno-implicit-function-declaration",
    "-Wno-implicit-int",
    "-Wno-int-conversion",
    "-Wno-incompatible-pointer-types",
    "-Wno-return-type",
    "-Wno-return-mismatch",
    "-Wno-declaration-missing-parameter-type",
)
PASTED = {
    "\u201c": ("a curly quote", 'a straight "'),
    "\u201d": ("a curly quote", 'a straight "'),
    "\u2018": ("a curly quote", "a straight '"),
    "\u2019": ("a curly quote", "a straight '"),
    "\u00a0": ("a non-breaking space", "an ordinary space"),
    "\u202f": ("a non-breaking space", "an ordinary space"),
    "\u200b": ("an invisible zero-width space", "nothing"),
    "\u2013": ("a typographic dash", "a plain -"),
    "\u2014": ("a typographic dash", "a plain -"),
    "\u2212": ("a typographic minus sign", "a plain -"),
}
# The same characters in a file saved as Windows-1252.
_IN_WINDOWS = {decode(letter.encode("cp1252", "ignore")): fix for letter, fix in PASTED.items()}
PASTED |= {letter: fix for letter, fix in _IN_WINDOWS.items() if letter}
_MISSING_HEADER = re.compile(r"error: (?:(.+): No such file|'(.+)' file not found)")


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]

    def run(self, arguments: Sequence[str | Path], folder: Path) -> str:
        """What the compiler prints, or a `CompileError` with its complaint."""
        done = execute([*self.command, *DIALECT, *LENIENT, *arguments], folder)
        if done.returncode == 0:
            return decode(done.stdout)
        message = printable(decode(done.stderr))
        if done.returncode < 0 or re.search("No space left|quota exceeded", message):
            raise SetupError(f"The C compiler was stopped, or ran out of room.\n{message}")
        lines = [line for line in message.splitlines() if "'-Wno-" not in line]
        raise CompileError("\n".join(line[:300] for line in lines[:30]))

    @cached_property
    def version(self) -> str:
        with Scratch() as folder:
            return decode(execute([*self.command, "--version"], folder).stdout).partition("\n")[0]


def find_compiler() -> Compiler:
    """The compiler that `CC` names, else the system's, else the one in the `ziglang` package."""
    return _find_compiler(os.environ.get("CC", ""), os.environ.get("PATH", ""))


@cache
def _find_compiler(named: str, search_path: str) -> Compiler:
    if sys.platform == "win32":
        raise SetupError("testlab needs Linux or macOS. On Windows, use WSL or Binder.")
    for command in _candidates(named, search_path):
        # macOS has a `cc` even where no compiler is installed.
        compiler = Compiler(command)
        if compiler.version:
            return compiler
    if named:
        raise SetupError(f"CC is set to {named!r}, which does not run. Correct it or unset it.")
    raise SetupError("No C compiler was found. Install gcc or clang, or run: pip install ziglang")


def _candidates(named: str, search_path: str) -> Iterator[tuple[str, ...]]:
    beside_python = str(Path(sys.executable).parent)
    for name, *flags in [shlex.split(named)] if named.strip() else [["cc"], ["gcc"], ["clang"]]:
        if found := shutil.which(name, path=search_path + os.pathsep + beside_python):
            yield (str(Path(found).absolute()), *flags)
    zig = importlib.util.find_spec("ziglang") if named in ("", "zig") else None
    if zig and zig.origin:
        yield (str(Path(zig.origin).with_name("zig")), "cc", "-fno-sanitize=undefined", "-g0")


def source_arguments(sources: Sources, name: str) -> list[str]:
    """How to name one of the units to the compiler, in the folder that holds the sources."""
    includes = [word for folder in sources.unit_folders for word in ("-iquote", _as_path(folder))]
    flags = [*UNFORTIFIED, *sources.flags.compiling, *classroom.options(sources)]
    return [*includes, *flags, "-x", "c", _as_path(name)]


def _as_path(name: str) -> str:
    """A name that the compiler cannot take for an option."""
    return f"./{name}" if name.startswith(("-", "@", "=", "$")) else name


def check(sources: Sources, name: str, folder: Path) -> None:
    """Raise the compiler's own complaint about a unit, if it has one."""
    try:
        with Scratch() as output:
            arguments = ["-c", *source_arguments(sources, name), "-o", str(output / "unit.o")]
            find_compiler().run(arguments, folder)
    except CompileError as error:
        message = str(error)
        clash = re.search(r"conflicting types for '(\w+)'", message)
        if clash and "/include/" in message:
            message += f"\nThe C library has its own `{clash[1]}`. Give yours another name."
        if missing := _MISSING_HEADER.search(message):
            message += f"\n{_how_to_find(missing[1] or missing[2], sources)}"
        raise CompileError(pasted_character(sources) or message) from None


def _how_to_find(header: str, sources: Sources) -> str:
    """The flag that gives a missing header, with its folder if that is nearby."""
    project = sources.root and vendored.project_of(sources.root / sources.units[0].name)
    folders = vendored.folders_with(header, project) if project else []
    flags = " or ".join(f"-I {shlex.quote(os.path.relpath(folder))}" for folder in folders[:3])
    advice = f"Name the folder that holds {header} with {flags or '-I DIR'} (in Python, include=)."
    return f"{advice} Or install it." if header in vendored.FRAMEWORKS - vendored.COPIED else advice


def pasted_character(sources: Sources) -> str | None:
    """Point at a character that came from a slide or a web page and is not C."""
    pattern = re.compile("|".join(PASTED))
    for file in sources.files:
        for kind, start, end in scan(file.text):
            match = pattern.search(file.text, start, end) if kind in ("name", "other") else None
            if match:
                what, fix = PASTED[match.group()]
                message = f"error: this is {what}, as pasted text often has. Replace it with {fix}"
                return Span(file, *match.span()).point(message)
    return None
