"""Faulty versions of a program, as mutants, so that all that works on mutants works on them."""

import os
import re
import reprlib
import tomllib
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from testlab.c.edits import Edit
from testlab.c.source import NEWLINE, File, Span, read_file
from testlab.mutation.mutant import Mutant, Mutants
from testlab.programs.program import Program
from testlab.support.errors import LabError, LabWarning, SetupError
from testlab.support.system import Threads, common, progress

Version = str | os.PathLike[str] | Program
Texts = dict[File, str]  # a version's text for some of the program's files
_CELL_HEADING = re.compile(r"\A\n*/\* %%c \w+ \*/\n")


def faults(
    program: Program, versions: Version | Iterable[Version] | Mapping[str, Version] | None = None
) -> Mutants:
    """Faulty versions of a program, by default a subject's own, under the operator FAULT.

    `versions` is a folder with a C file or a folder for each, a `.toml` file of changes, or a list
    of C files, folders and programs. A dict of those gives them names. Of several versions, those
    that cannot be used are left out, with a warning.

    >>> import testlab
    >>> fault = faults(testlab.load("next_date"))["no-century-rule"]
    >>> fault({"year": 1900, "month": 2, "day": 28})
    {'year': 1900, 'month': 2, 'day': 29}
    """
    if not isinstance(program, Program):
        shown = reprlib.repr(program)
        raise LabError(f"faults takes a program, such as testlab.load gives, and not {shown}.")
    found: dict[str, Mutant] = {}
    for name, texts in _versions(program, _own(program) if versions is None else versions):
        id = stem = re.sub(r"[^-\w]", "_", name) or "fault"
        while id in found:
            id = f"{stem}-{len(found) + 1}" if id == stem else f"{id}_"
        if edit := _difference(program, id, texts):
            found[id] = Mutant(id, "FAULT", _function_at(program, edit.span), program, edit)
        else:
            message = f"{name} is the same as the original, so it is left out."
            warnings.warn(message, LabWarning, stacklevel=2)
    if not found:
        shown = versions if isinstance(versions, str | os.PathLike) else reprlib.repr(versions)
        raise LabError(f"There is no faulty version of {program.name} in {shown}.")
    return Mutants(program, _usable(list(found.values())))


def _usable(versions: list[Mutant]) -> list[Mutant]:
    errors: dict[str, LabError] = {}
    with Threads() as pool, progress("Reading", len(versions), "versions") as advance:
        for version, error in zip(versions, pool.map(_objection, versions), strict=True):
            errors |= {version.id: error} if error else {}
            advance(1)
    if errors:
        first = next(iter(errors.values()))
        if len(errors) == len(versions):
            raise first
        left_out = f"Left out {len(errors)} of {len(versions)} versions: {', '.join(errors)}."
        warnings.warn(f"{left_out}\n{first}", LabWarning, stacklevel=3)
    return [version for version in versions if version.id not in errors]


def _own(program: Program) -> Path:
    if found := program.subject_file("faults.toml", "faults"):
        return found
    raise LabError(
        f"{program.name} has no faulty versions of its own. Give a folder or a list of C files."
    )


def _versions(program: Program, given: Any) -> list[tuple[str, Texts]]:
    if isinstance(given, Mapping):
        return [(str(name), _texts(program, each)) for name, each in given.items()]
    if isinstance(given, str | os.PathLike) and (path := _path(given)).suffix.lower() == ".toml":
        return _from_changes(program, path)
    if isinstance(given, str | os.PathLike) and path.is_dir():
        inside = (each for each in path.iterdir() if not each.name.startswith("."))
        given = [each for each in inside if each.suffix in (".c", ".C") or _c_files(each)]
        given.sort(key=lambda each: re.sub(r"\d+", lambda n: n[0].zfill(20), each.name))
    elif isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    return [(_name(program, each), _texts(program, each)) for each in given]


def _path(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise LabError(f"A version is a path or a program, and not {reprlib.repr(given)}.")
    if isinstance(given, str) and ("\n" in given or "{" in given):
        raise LabError("This looks like C and not a path. Use testlab.from_source(text) for it.")
    return Path(given).expanduser().absolute()


def _c_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.[cC]"))


def _name(program: Program, version: object) -> str:
    """`v1.c` and `v1/tcas.c` are both `v1`."""
    if isinstance(version, Program):
        return version.name
    path = _path(version)
    is_namesake = any(Path(file.name).name == path.name for file in program.sources.units)
    return path.parent.name if is_namesake else path.name if path.is_dir() else path.stem


def _texts(program: Program, version: object) -> Texts:
    if isinstance(version, Program):
        texts = {file.name: file.text for file in version.sources.files}
    elif (path := _path(version)).is_dir():
        headers = (path / file.name for file in program.sources.files)
        paths = [*_c_files(path), *filter(Path.is_file, headers)]
        texts = {each.relative_to(path).as_posix(): read_file(each) for each in paths}
    else:
        texts = {path.name: read_file(path)}
    known = {file: texts[file.name] for file in program.sources.files if file.name in texts}
    if known.keys() & set(program.sources.units):
        return known
    # A file of another name stands for the one that it has the most lines in common with.
    others = [text for name, text in texts.items() if name.lower().endswith(".c") or not known]
    if len(others) != 1:
        raise LabError(f"Cannot tell which file of {version} is the version of {program.name}.")
    lines = set(NEWLINE.split(others[0]))
    return known | {max(program.sources.units, key=lambda f: len(lines & {*f.lines})): others[0]}


def _from_changes(program: Program, path: Path) -> list[tuple[str, Texts]]:
    """Each `[[name]]` table replaces its `old` text, which must occur once, with its `new`."""
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise LabError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise LabError(f"{path} is not in UTF-8, as TOML must be. Save it as UTF-8.") from None
    except ValueError as error:
        raise LabError(f"Cannot read {path}: {error}.") from None
    versions = []
    for name, changes in tables.items():
        texts = {file: NEWLINE.sub("\n", file.text) for file in program.sources.units}
        for change in changes if isinstance(changes, list) else [changes]:
            match change:
                case {"old": str(old), "new": str(new)} if old:
                    places = [f for f, text in texts.items() for _ in range(text.count(old))]
                case _:
                    raise LabError(f"In {path}, each [[{name}]] needs an `old` and a `new` text.")
            if len(places) != 1:
                raise LabError(
                    f"In {path}, {name} replaces {old!r}, which occurs {len(places)} times in "
                    f"{program.name}. Quote enough of the program to find just one place."
                )
            texts[places[0]] = texts[places[0]].replace(old, new)
        versions.append((name, texts))
    return versions


def _difference(program: Program, id: str, texts: Texts) -> Edit | None:
    edits = [edit for file, text in texts.items() if (edit := _edit(file, text))]
    if len(edits) > 1 or any(edit.span.file in program.sources.headers for edit in edits):
        names = " and ".join(edit.span.file.name for edit in edits)
        raise LabError(
            f"The version {id} changes {names}. A version may change one C file and no header, "
            "so leave it out or put the program in one file."
        )
    return edits[0] if edits else None


def _edit(file: File, text: str) -> Edit | None:
    """The whole lines from the first that differs to the last. The kind of line break is none."""
    heading = _CELL_HEADING.match(file.text)
    old = file.lines
    new = File("", (heading[0] if heading else "") + _CELL_HEADING.sub("", text)).lines
    if "\n".join(old).rstrip() == "\n".join(new).rstrip():
        return None
    most = min(len(old), len(new)) - 1  # so that each side keeps a line to show
    before = min(common(old, new), most)
    after = min(common(old[::-1], new[::-1]), most - before)
    last = len(old) - after - 1
    span = Span(file, file.line_starts[before], file.line_starts[last] + len(old[last]))
    newline = NEWLINE.search(file.text)
    return Edit(span, (newline[0] if newline else "\n").join(new[before : len(new) - after]))


def _function_at(program: Program, span: Span) -> str:
    """The function that the first changed line is part of."""
    for function in (each for unit in program.units for each in unit.functions):
        extent = function.origin.extent
        if extent.file is span.file and extent.line <= span.line <= extent.last_line:
            return function.name
    return ""


def _objection(fault: Mutant) -> LabError | None:
    def types(program: Program) -> list[str]:
        interface = program.interface
        return [*map(str, interface.parameters.values()), *map(str, interface.direct.values())]

    try:
        if types(fault.as_program) != types(fault.program):
            return LabError(
                f"The version {fault.id} changes the parameters or the result of "
                f"{fault.program.entry}. The same tests must fit both."
            )
        fault.as_program.link()
    except SetupError:
        raise
    except LabError as error:
        return type(error)(f"The version {fault.id} cannot be used.\n{error}")
    return None
