"""Read an answer in C against the outline of the program, which holds no secret."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from testlab.c import classroom, vendored
from testlab.c.reading.lexer import without_comments
from testlab.c.source import File, Sources, included_names
from testlab.programs.c_tests.mains import NoTestsError, with_main
from testlab.programs.program import Program
from testlab.support.errors import LabError
from testlab.support.wording import count, few_names

_INCLUDE = re.compile(r'(?m)^(\ufeff?[ \t]*#[ \t]*include[ \t]*)["<]([^">\r\n]+)[">]')
_DEFINED = re.compile(r"(?m)^(?!static\b)\w[\w \t*]*?\b(\w+)\s*\([^;{}]*\)\s*\{")


class Entrant(NamedTuple):
    """An answer: the name of its file of tests, and the text of that and of all beside it."""

    name: str
    texts: Mapping[str, str]
    budget: int  # how many of its tests count
    is_run: bool = True  # or only built


class ReadAnswer(NamedTuple):
    program: Program  # the outline, with the tests
    names: list[str]  # of the tests that count
    notes: list[str]


def read_answer(outline: Program, entrant: Entrant) -> ReadAnswer:
    added, name = _sources(outline.sources, entrant)
    sources, units = with_main(outline.sources.joined(added), outline.units, name)
    used = {word for unit in units for word in unit.names}
    used -= {"testlab_framework_main"}  # from the `main` that we write for acutest
    if ours := sorted(word for word in used if word.lower().startswith("testlab_")):
        raise LabError(f"Names such as `{ours[0]}` belong to testlab. Choose another.")
    files = outline.interface.own_files
    program = Program(sources, units, "main", tolerance=outline.tolerance, files=files)
    found, notes = program.found_tests, []
    if not (found.tests or any(map(found.code.uses_module, found.code.functions))):
        raise NoTestsError.of(entrant.name)
    names = [test.name for test in found.tests]
    if found.own_checks or not names:
        names.append("main")
    if not found.tests:
        notes.append(
            "All of the checks count as one test, `main`, so one wrong check spoils the rest. "
            "Let `main` call functions that are named like `test_empty`."
        )
    if found.forgotten:
        notes.append(f"`main` never runs {few_names(list(found.forgotten))}, so they earn nothing.")
    if found.code.silenced:
        notes.append("NDEBUG is defined, so `assert` checks nothing.")
    if len(names) > entrant.budget:
        notes.append(f"Of {count(len(names), 'test')}, only the first {entrant.budget} count.")
    return ReadAnswer(program, names[: entrant.budget], notes)


def _sources(outline: Sources, entrant: Entrant) -> tuple[Sources, str]:
    """The files that the tests need, all beside the program, and the name of the first.

    Students lay out their folders in many ways, so an `#include` goes by the file's own name.
    The program's names always mean ours, and its `.c` files stand for its headers.
    """
    home = posixpath.dirname(outline.units[0].name)
    headers = [posixpath.relpath(file.name, home or ".") for file in outline.headers]
    ours = {posixpath.basename(file.name).lower(): headers for file in outline.units}
    for file in outline.headers + outline.support:
        ours[posixpath.basename(file.name).lower()] = [posixpath.relpath(file.name, home or ".")]
    given = {_plain(name): text for name, text in entrant.texts.items()}
    first = _plain(entrant.name)
    first = f"test_{first}" if first.lower() in ours else first
    theirs = {name: text for name, text in given.items() if name.lower() not in ours}
    theirs[first] = given[_plain(entrant.name)]

    def redirected(line: re.Match[str]) -> str:
        name = _plain(line[2])
        if line[0].endswith(">") and name != line[2]:  # such as <sys/queue.h>
            return line[0]
        meant = [name] if name in theirs else ours.get(name.lower())
        return "\n".join(f'{line[1]}"{path}"' for path in meant) if meant else line[0]

    reached, included = [first], set()
    for name in reached:
        names = [_plain(path) for path, _ in included_names(theirs[name])]
        included.update(names)
        names += [f"{other.removesuffix('.h')}.c" for other in names if other in theirs]
        reached += [n for n in dict.fromkeys(names) if n in theirs and n not in reached]
        if name == reached[-1]:
            reached += _helpers(theirs, reached, outline)[:1]
    if "unity.c" in reached and "unity_fixture.h" not in reached:  # older Unity needed neither
        written = " ".join(_own_code({name: theirs[name] for name in reached}).values())
        lacked = (name for name in ("setUp", "tearDown") if not re.search(rf"\b{name}\b", written))
        theirs[first] += "".join(f"\nvoid {name}(void) {{}}\n" for name in lacked)
    texts = {n: classroom.in_place_of(n, _INCLUDE.sub(redirected, theirs[n])) for n in reached}
    files = {name: File(posixpath.join(home, name), text) for name, text in texts.items()}
    support = _framework(theirs, reached[1:])
    own = [name for name in reached if name not in support]
    compiled = {name for name in own if name.endswith(".c")} - included
    units = [name for name in own if name == first or name in compiled]
    added = Sources(
        tuple(files[name] for name in units),
        tuple(files[name] for name in own if name not in units),
        tuple(files[name] for name in support),
        frozenset(files[name].name for name in own),
    )
    flags = vendored.flags_for(included, (theirs[name] for name in own))
    return replace(added, flags=flags), files[first].name


def _helpers(texts: Mapping[str, str], reached: list[str], outline: Sources) -> list[str]:
    """Other `.c` files that define a function which these files call and lack, and none of ours."""
    code = _own_code(texts)
    own = "\n".join(code.get(name, "") for name in reached)
    taken = {"main", *_DEFINED.findall("\n".join([own, *(file.text for file in outline.units)]))}
    called = set(re.findall(r"\b(\w+)\s*\(", own))
    offers = {name: set(_DEFINED.findall(code[name])) for name in code if name.endswith(".c")}
    return [name for name, has in offers.items() if has & called and not has & taken]


def _own_code(texts: Mapping[str, str]) -> dict[str, str]:
    """Without comments, and without Unity's files."""
    own = (name for name in texts if not name.startswith("unity"))
    return {name: without_comments(texts[name]) for name in own}


def _plain(name: str) -> str:
    return re.sub(r"^\W|[^-\w.+ ]", "_", re.split(r"[/\\]", name)[-1])


def _framework(texts: Mapping[str, str], names: list[str]) -> list[str]:
    """A known framework's headers, what they include, and their `.c` files."""
    headers = [name for name in names if vendored.is_known_library(texts[name])]
    found = {*headers, *(f"{name.removesuffix('.h')}.c" for name in headers)}
    found |= {_plain(path) for name in headers for path, _ in included_names(texts[name])}
    return [name for name in names if name in found]
