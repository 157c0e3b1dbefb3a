"""The outline of a program: its public headers, and functions with empty bodies.

It is all that a black-box hand-out holds, and all that a student's C is compiled against.
"""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from testlab.c import libc, tree, types
from testlab.c.reading.lexer import without_comments
from testlab.c.source import File, Sources, Span, included_names
from testlab.c.startup import hooks
from testlab.c.tree import FunctionDefinition, Symbol
from testlab.c.unit import Unit, translate
from testlab.programs.program import Program
from testlab.suites.interface import find_entry
from testlab.support.errors import LabError, SetupError, look_up

_HEADING = "/* This is not the program. Its functions do nothing, so that tests can compile. */"
_MACRO = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+\(?)(?:\\\r?\n|.)*")
_DECLARES = re.compile(r"\b(?:struct|union|enum)\s+(\w+)\s*\{")


def public_headers(program: Program, tests: Iterable[str] = ()) -> list[str]:
    """Those that some tests in C include, or else those that declare what a test may call."""
    included = {posixpath.basename(name) for text in tests for name, _ in included_names(text)}
    headers = [file for file in program.sources.headers if file.name.lower().endswith(".h")]
    found = [file for file in headers if posixpath.basename(file.name) in included]
    if not found:
        across = {name for unit in program.units for name in _used_from_others(unit)}
        names = {function.name for function in _callable(program)}
        names = names - across or names
        found = [file for file in headers if names & _declared_in([file], program).keys()]
    return [file.name for file in found]


def outline_of(program: Program, headers: Sequence[str], assume: str = "") -> Program:
    """With no headers, one is written from the program's own declarations."""
    if hooks(program.units):
        raise LabError("This needs a program without constructors or destructors.")
    sources, known = program.sources, {file.name: file for file in program.sources.headers}
    named = (look_up("header", name, known) for name in headers)
    public = list(dict.fromkeys(file for one in named for file in sources.reached_from(one)))
    public = [file for file in public if file not in sources.support]
    if code := [file.name for file in public if not file.name.lower().endswith(".h")]:
        raise LabError(f"A header for students includes {code[0]}, which they must not get.")
    declared, home = _declared_in(public, program), program.interface.home
    functions = [f for f in _callable(program) if f.name in declared or f.name == program.entry]
    if not public and program.is_module:
        functions = _callable(program)
    functions = [f for f in functions if f.origin.extent.file not in public]
    outputs = [name for name in program.interface.outputs if name not in declared]
    missing = [f"{_prototype(f)};" for f in functions if f.name not in (*declared, "main")]
    missing += [_extern(home, name) for name in outputs]
    needed = _needed(program, public, [*map(_prototype, functions), *missing, assume])
    if missing or needed:
        public.append(_own_header(program, public, [*needed, *missing]))
    variables = [name for name, symbol in declared.items() if symbol.kind == "variable"]
    variables = [name for name in variables if name in libc.defined_names(program.units)] + outputs
    lines = [_HEADING, *_includes(program.sources.files), "#include <stdio.h>"]
    lines += [f'#include "{_from(home.file, file)}"' for file in public]
    lines += [f"__typeof__({name}) {name};" for name in variables]
    lines += [f"\n{_prototype(f)}\n{{\n{_body(program, f, variables)}}}" for f in functions]
    texts = {unit: "\n".join(lines) if unit is home.file else _HEADING for unit in sources.units}
    units = tuple(File(unit.name, text + "\n") for unit, text in texts.items())
    words = {word for file in (*units, *public, *sources.support) for word in _words(file.text)}
    define = tuple(macro for macro in sources.flags.define if _words(macro)[0] in words)
    flags = replace(sources.flags, define=define)
    return _program(program, replace(sources, units=units, headers=tuple(public), flags=flags))


def giveaways(program: Program, outline: Program) -> list[str]:
    """The functions whose code an outline shows, and the constants that it took from the source."""
    headers = outline.sources.headers
    functions = (function for unit in outline.units for function in unit.functions)
    names = [function.name for function in functions if function.origin.extent.file in headers]
    given = {file.text for file in program.sources.headers}
    for text in (file.text for file in headers if file.text not in given):
        names += re.findall(r"(?<=define )\w+|\w+(?=\s*=[^=])", text)
    return list(dict.fromkeys(names))


def _program(program: Program, sources: Sources) -> Program:
    interface = program.interface
    try:
        units = translate(sources)
    except SetupError:
        raise
    except LabError as error:
        advice = "Put what tests need in a header, and name that under `headers`."
        raise LabError(
            f"The program's declarations do not stand alone. {advice}\n{error}"
        ) from None
    return Program(
        replace(sources, root=None),
        units,
        program.entry,
        interface.outputs,
        program.tolerance,
        files=interface.own_files,
    )


def _callable(program: Program) -> list[FunctionDefinition]:
    """The entry, and unless that is `main`, all functions that another file could call."""
    entry = [] if program.is_module else [find_entry(program.units, program.entry)[1]]
    functions = (function for unit in program.units for function in unit.functions)
    others = [f for f in functions if f.symbol.storage == "extern" and f.name != "main"]
    return entry if program.interface.is_main else list(dict.fromkeys(entry + others))


def _used_from_others(unit: Unit) -> set[str]:
    is_driver = any(function.name == "main" for function in unit.functions)
    return set() if is_driver else unit.external.keys() - libc.defined_names([unit])


def _declared_in(files: Sequence[File], program: Program) -> dict[str, Symbol]:
    items = (item for unit in program.units for item in unit.declarations if item.place)
    inside = (item for item in items if item.origin.extent.file in files)
    return {part.symbol.name: part.symbol for item in inside for part in item.declarators}


def _prototype(function: FunctionDefinition) -> str:
    """As it was typed, but for `static` and any comments."""
    whole, body = function.origin.extent, function.body.origin.extent
    text = without_comments(Span(whole.file, whole.start, body.start).text)
    return re.sub(r"\b(static|inline)\s+(?![^\[]*\])", "", text).strip()


def _extern(unit: Unit, name: str) -> str:
    for declaration in unit.declarations:
        for part in (part for part in declaration.declarators if part.symbol.name == name):
            specifiers = declaration.specifiers.rpartition("\n")[2]
            return f"extern {re.sub(r'(static|extern) ', '', specifiers)} {part.text};"
    raise LabError(f"The output {name} is not declared in {unit.file.name}.")


def _needed(program: Program, public: Sequence[File], texts: Sequence[str]) -> list[str]:
    """The macros and types outside the public headers that these texts use, directly or not."""
    private = [file for file in program.sources.files if file not in public]
    offered = [({m[1]}, m[0]) for f in private for m in _MACRO.finditer(without_comments(f.text))]
    for item in (item for unit in program.units for item in unit.declarations if item.place):
        text = without_comments(item.origin.extent.text)
        if item.origin.extent.file in private and (names := _type_names(item, text)):
            offered.append((names, text.rstrip(";") + ";"))
    in_public = {word for file in public for word in _uses(file.text)}  # which may be opaque
    wanted, found = set[str](), list[str]()
    while new := {word for text in (*texts, *found) for word in _uses(text)} - in_public - wanted:
        wanted |= new
        found = [text for names, text in offered if names & wanted]
    return list(dict.fromkeys(found))


def _type_names(item: tree.Declaration, text: str) -> set[str]:
    """The types and enumerators that a declaration defines, unless it has a variable too."""
    if any(part.symbol.kind != "typedef" for part in item.declarators):
        return set()
    names = {part.symbol.name for part in item.declarators} | set(_DECLARES.findall(text))
    lists = re.findall(r"\benum\b[^{};]*\{([^}]*)", text)
    return names | {name for inside in lists for name in re.findall(r"(?:^|,)\s*(\w+)", inside)}


def _own_header(program: Program, public: Sequence[File], declarations: Sequence[str]) -> File:
    name = f"{program.entry_file.name.rpartition('.')[0]}.h"
    while any(file.name == name for file in (*public, *program.sources.support)):
        name = name.replace(".h", "_more.h")
    includes = _includes(program.sources.files)
    includes += [f'#include "{_from(program.entry_file, file)}"' for file in public]
    paragraphs = ["#pragma once", "\n".join(includes), "\n".join(declarations)]
    return File(name, "\n\n".join(filter(None, paragraphs)) + "\n")


def _includes(files: Sequence[File]) -> list[str]:
    """The standard headers that give names to types."""
    names = {name for file in files for name, _ in included_names(file.text)}
    typed = ("stdbool.h", "stddef.h", "stdint.h", "inttypes.h", "limits.h", "stdio.h", "time.h")
    if any("size_t" in file.text for file in files):
        names.add("stddef.h")
    return [f"#include <{name}>" for name in (*typed, "sys/types.h", "cs50.h") if name in names]


def _body(program: Program, function: FunctionDefinition, variables: Sequence[str]) -> str:
    """The entry keeps the traits from which a suite's columns follow."""
    lines, interface, result = [], program.interface, function.result.unqualified()
    if function.name == program.entry and not interface.refusal:
        written = (name for name in variables if name in interface.globals)
        lines += [f"__builtin_memset(&{name}, 0, sizeof {name});" for name in written]
        if interface.is_main and interface.reads_args:
            lines.append(f"if ({function.parameters[0].name}) {{}}")
        if interface.reads_stdin:
            lines.append("getchar();")
        if interface.uses_files:
            lines.append('fopen("", "r");')
    if result != types.VOID:
        lines.append("return 0;" if result.is_scalar else f"return ({result}){{0}};")
    return "".join(f"    {line}\n" for line in lines)


def _from(here: File, file: File) -> str:
    return posixpath.relpath(file.name, posixpath.dirname(here.name) or ".")


def _uses(text: str) -> list[str]:
    """Its words, and `name(` for each call, since only a call uses a macro with parameters."""
    return _words(text) + [f"{name}(" for name in re.findall(r"(\w+)\s*\(", text)]


def _words(text: str) -> list[str]:
    return re.findall(r"[A-Za-z_]\w*", without_comments(text))
