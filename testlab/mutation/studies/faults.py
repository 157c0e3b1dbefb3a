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
from testlab.programs.arguments import check_program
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
    check_program("faults", program, needs_entry=False)
    found: dict[str, Mutant] = {}
    for name, texts in _versions(program, _own(program) if versions is None else versions):
        id = re.sub(r"[^-\w]", "_", name) or "fault"
        if id in found:
            id += f"-{len(found) + 1}"
        while id in found:
            id += "_"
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
            if error:
                errors[version.id] = error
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
    """Each version's name and text, from any of the forms that `faults` takes."""
    if isinstance(given, Mapping):
        return [(str(name), _texts(program, version)) for name, version in given.items()]
    if isinstance(given, str | os.PathLike):
        path = _path(given)
        if path.suffix.lower() == ".toml":
            return _from_changes(program, path)
        given = _versions_in(path) if path.is_dir() else [given]
    elif not isinstance(given, Iterable):
        given = [given]
    return [(_name(program, version), _texts(program, version)) for version in given]


def _versions_in(folder: Path) -> list[Path]:
    """Its C files, and its folders of C files, with `v2` before `v10`."""

    def padded(path: Path) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)

    paths = (path for path in folder.iterdir() if not path.name.startswith("."))
    versions = (path for path in paths if path.suffix in (".c", ".C") or _c_files(path))
    return sorted(versions, key=padded)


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
    if any(Path(file.name).name == path.name for file in program.sources.units):
        return path.parent.name
    return path.name if path.is_dir() else path.stem


def _read(program: Program, version: object) -> dict[str, str]:
    """The text of each of a version's files, by the version's own name for it."""
    if isinstance(version, Program):
        return {file.name: file.text for file in version.sources.files}
    place = _path(version)
    if not place.is_dir():
        return {place.name: read_file(place)}
    namesakes = (place / file.name for file in program.sources.files)
    paths = [*_c_files(place), *filter(Path.is_file, namesakes)]
    return {path.relative_to(place).as_posix(): read_file(path) for path in paths}


def _texts(program: Program, version: object) -> Texts:
    texts = _read(program, version)
    known = {file: texts[file.name] for file in program.sources.files if file.name in texts}
    if known.keys() & set(program.sources.units):
        return known
    # A file of another name stands for the one that it has the most lines in common with.
    others = [text for name, text in texts.items() if name.lower().endswith(".c") or not known]
    if len(others) != 1:
        raise LabError(f"Cannot tell which file of {version} is the version of {program.name}.")
    lines = set(NEWLINE.split(others[0]))
    nearest = max(program.sources.units, key=lambda file: len(lines.intersection(file.lines)))
    return known | {nearest: others[0]}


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
                    counts = {file: text.count(old) for file, text in texts.items()}
                case _:
                    raise LabError(f"In {path}, each [[{name}]] needs an `old` and a `new` text.")
            if sum(counts.values()) != 1:
                raise LabError(
                    f"In {path}, {name} replaces {old!r}, which occurs {sum(counts.values())} "
                    f"times in {program.name}. Quote enough of the program to find just one place."
                )
            texts = {file: text.replace(old, new) for file, text in texts.items()}
        versions.append((name, texts))
    return versions


def _difference(program: Program, id: str, texts: Texts) -> Edit | None:
    edits = list(filter(None, (_edit(file, text) for file, text in texts.items())))
    if len(edits) > 1 or any(edit.span.file in program.sources.headers for edit in edits):
        names = " and ".join(edit.span.file.name for edit in edits)
        raise LabError(
            f"The version {id} changes {names}. A version may change one C file and no header, "
            "so leave it out or put the program in one file."
        )
    return edits[0] if edits else None


def _edit(file: File, text: str) -> Edit | None:
    """The whole lines from the first that differs to the last. Line breaks are not compared."""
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
    for unit in program.units:
        for function in unit.functions:
            extent = function.origin.extent
            if extent.file is span.file and extent.line <= span.line <= extent.last_line:
                return function.name
    return ""


def _objection(fault: Mutant) -> LabError | None:
    """Why a version cannot be used, if it cannot."""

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
