"""Join a program's files into one text, in which each keeps its own names and macros."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from testlab.c.reading.lexer import TOKEN, directives, scan
from testlab.c.source import BYTE_ORDER_MARK, NEWLINE, File
from testlab.c.unit import Unit
from testlab.programs.c_writing.literals import string
from testlab.programs.program import Program

_DEFINE = re.compile(r"#\s*define\s+(\w+)")
_ONCE = re.compile(r"#\s*pragma\s+once\b")
_GUARD = re.compile(r"#\s*(?:ifndef\s+|if\s*!\s*defined\W*)(\w+).*\n#\s*define\s+\1\b")


class Joined:
    """The entry's unit comes last. `edited` holds new text for some of the files."""

    def __init__(self, program: Program, edited: Mapping[str, str]) -> None:
        self._sources, self._home = program.sources, program.interface.home
        self._units = sorted(program.units, key=lambda unit: unit is self._home)
        self._edited = edited
        self._in_headers = {word for file in self._sources.headers for word in _words(file.text)}
        self._renamed = {unit: self._clashing(unit) for unit in self._units}
        self._included: set[File] = set()  # headers that are certainly in the text already
        self.names = {name for unit in self._units for name in unit.scopes.globals}

    def name(self, name: str, unit: Unit) -> str:
        """What one of the unit's file-scope names has become."""
        return self._renamed[unit].get(name, name)

    def text(self) -> str:
        sources = self._sources
        given = File("", "\n".join(map(_definition, sources.flags.define)))
        parts: list[str] = []
        for file in sources.support_units:
            parts += given.text, self._expanded(file, {}, (), is_certain=True), _undefined([file])
        for unit in self._units:
            text = self._expanded(unit.file, self._renamed[unit], (), is_certain=True)
            files = [given, *sources.files, *sources.support] if unit is self._home else [unit.file]
            parts += given.text, text, _undefined(files)
        return "\n".join(filter(None, parts))

    # Names

    def _clashing(self, unit: Unit) -> dict[str, str]:
        """New names for those of the unit's own that another unit has too."""
        others = [other for other in self._units if other is not unit]
        if not others:
            return {}
        own, names = _private(unit), set[str]()
        for other in others:
            used = {*other.scopes.globals, *other.external}
            if unit is self._home:
                # The other unit's private names are renamed there, so the entry's can stay.
                shared = own & (used - _private(other))
                names |= {name for name in shared if unit.scopes.globals[name].storage == "static"}
            else:
                names |= (own & used) | (_tags(unit.file) & _tags(other.file))
        return {name: f"{name}_in_file_{self._units.index(unit) + 1}" for name in names}

    def _with_names(self, text: str, names: Mapping[str, str]) -> str:
        """A field that a header declares keeps its name."""
        pieces, done, previous = list[str](), 0, ""
        for start, end in _token_spans(text) if names else ():
            word = text[start:end]
            if word in names and not (previous in (".", "->") and word in self._in_headers):
                pieces += text[done:start], names[word]
                done = end
            previous = word
        return "".join(pieces) + text[done:]

    # Headers

    def _expanded(
        self, file: File, names: Mapping[str, str], outer: tuple[File, ...], *, is_certain: bool
    ) -> str:
        """The file with its local headers in it. `#line` keeps `__LINE__` and messages right."""
        text = self._edited.get(file.name, file.text).removeprefix(BYTE_ORDER_MARK)
        text = self._with_names(text, names)
        pieces, done = [f"#line 1 {string(file.name)}\n"], 0
        conditions = -1 if _has_guard(file) else 0  # the `#if`s that are open, but for the guard
        for kind, start, end in scan(text):
            line = text[start:end] if kind == "directive" else ""
            if re.match(r"#\s*if", line):
                conditions += 1
            elif re.match(r"#\s*endif", line):
                conditions -= 1
            if _ONCE.match(line):
                new = ""
            elif header := next(self._sources.includes(file, line), None):
                is_sure = is_certain and conditions <= 0
                new = self._inlined(header, (*outer, file), is_certain=is_sure)
                new += f"#line {len(NEWLINE.findall(text, 0, end)) + 2} {string(file.name)}"
            else:
                continue
            pieces += text[done:start], new
            done = end
        return "".join(pieces) + text[done:] + "\n"

    def _inlined(self, header: File, outer: tuple[File, ...], *, is_certain: bool) -> str:
        is_once = _has_guard(header) or any(map(_ONCE.match, directives(header.text)))
        # Units that share a header would each define its types, even if it has no guard.
        is_once |= len(self._units) > 1 and self._declares_globals(header)
        is_once |= header in self._sources.support and header.name.endswith(".h")
        if header in outer or (is_once and header in self._included):
            return ""
        if is_certain:
            self._included.add(header)
        text = self._expanded(header, {}, outer, is_certain=is_certain)
        if not is_once or _has_guard(header):
            return text
        guard = f"TESTLAB_HEADER_{(self._sources.files + self._sources.support).index(header)}"
        return f"#ifndef {guard}\n#define {guard}\n{text}#endif\n"

    def _declares_globals(self, header: File) -> bool:
        """Whether it does so in one way only, unlike a table that a macro reads in several."""
        for unit in self._units:
            places = Counter(item.place.extent for item in unit.items if item.place)
            if counts := [count for span, count in places.items() if span.file is header]:
                return max(counts) == 1
        return False


def _definition(macro: str) -> str:
    """What `-D` does, as a directive."""
    name, has_value, value = macro.partition("=")
    return f"#define {name} {value if has_value else 1}"


def _undefined(files: Sequence[File]) -> str:
    """Directives that take back the macros of these files."""
    lines = (line for file in files for line in directives(file.text))
    macros = dict.fromkeys(match[1] for match in map(_DEFINE.match, lines) if match)
    return "".join(f"#undef {name}\n" for name in macros)


def _private(unit: Unit) -> set[str]:
    """The statics, typedefs and enumerators that the unit's own file declares first."""
    own = [item.place for item in unit.items if item.place and item.place.extent.file is unit.file]
    return {
        name
        for name, symbol in unit.scopes.globals.items()
        if symbol.storage == "static" or symbol.kind in ("typedef", "enumerator")
        if any(place.first <= symbol.start <= place.last for place in own)
    }


def _tags(file: File) -> set[str]:
    return set(re.findall(r"\b(?:struct|union|enum) (\w+) \{", " ".join(_words(file.text))))


def _has_guard(file: File) -> bool:
    starts_with_directive = next(scan(file.text), ("",))[0] == "directive"
    return starts_with_directive and bool(_GUARD.match("\n".join(directives(file.text))))


def _words(text: str) -> list[str]:
    return [text[start:end] for start, end in _token_spans(text)]


def _token_spans(text: str) -> Iterator[tuple[int, int]]:
    """The tokens of the code, and of the macros that it defines."""
    for kind, start, end in scan(text):
        if kind != "directive":
            yield start, end
        elif _DEFINE.match(text, start):
            yield from (match.span() for match in TOKEN.finditer(text, start, end))
