"""Trace preprocessed tokens back to the user's text.

A copy of each file gets a numbered marker before and after every *item*: a token, or a whole
use of a macro. The markers pass through the preprocessor, and show what each item became.
"""

import re
from dataclasses import dataclass, field

from testlab.c.reading.lexer import nesting, scan, spelling, words
from testlab.c.source import File, Span

MARKER = re.compile(r"__tl([be])(\d+)_")
_DEFINE = re.compile(r"^#define ([^\s(]+)(\([^)]*\))? ?(.*)", re.MULTILINE)


@dataclass(eq=False, slots=True)
class TypedItem:
    span: Span
    group: object  # shared by the items of one file, or of one argument of a macro
    is_macro: bool
    copies: int = 0  # how often it appears after preprocessing
    quoted: bool = False  # whether a macro also turns it into a string


class Macros:
    """Every macro that a unit defines, read from the preprocessor's output."""

    def __init__(self, output: str) -> None:
        self.bodies: dict[str, str] = {}
        self.plain: dict[str, set[str]] = {}  # the bodies of each macro that takes no arguments
        self._with_parameters = {"_Pragma"}
        for name, parameters, body in _DEFINE.findall(output):
            name = spelling(name)
            self.bodies[name] = f"{self.bodies.get(name, '')} {body}"
            if parameters:
                self._with_parameters.add(name)
            else:
                self.plain.setdefault(name, set()).add(body.strip())

    def number(self, name: str) -> int:
        """The value of a macro such as `__GNUC__`, or 0 if the compiler lacks it."""
        digits = re.match(r"\s*(\d+)", self.bodies.get(name, ""))
        return int(digits[1]) if digits else 0

    def takes_arguments(self, name: str, seen: frozenset[str] = frozenset()) -> bool:
        if name in self._with_parameters:
            return True
        last = words(self.bodies.get(name, ""))[-1:]
        return name not in seen and any(self.takes_arguments(w, seen | {name}) for w in last)

    def pastes(self, name: str) -> bool:
        """Whether the macro, or one that it uses, joins tokens with `##`."""
        seen, waiting = {name}, [name]
        while waiting:
            body = self.bodies.get(waiting.pop(), "")
            if "##" in re.sub(r",\s*##", ",", body):
                return True
            new = set(words(body)) - seen
            waiting += new
            seen |= new
        return "_Pragma" in seen


@dataclass
class Marker:
    """Marks files. With `in_arguments` off, each use of a macro is marked only as a whole."""

    macros: Macros
    in_arguments: bool
    items: list[TypedItem] = field(default_factory=list)

    def mark(self, file: File) -> File:
        tokens = [Span(file, a, b) for kind, a, b in scan(file.text) if kind != "directive"]
        inserts: list[tuple[int, str]] = []
        self._mark_group(tokens, inserts)
        pieces: list[str] = []
        done = 0
        for offset, marker in inserts:
            pieces += file.text[done:offset], marker
            done = offset
        return File(file.name, "".join(pieces) + file.text[done:])

    def _mark_group(self, tokens: list[Span], inserts: list[tuple[int, str]]) -> None:
        group, index = object(), 0
        while index < len(tokens):
            first, name = tokens[index], spelling(tokens[index].text)
            arguments: list[list[Span]] = []
            last = index
            if self.macros.takes_arguments(name):
                arguments, last = _arguments(tokens, index)
                if not self.in_arguments:
                    last = _end_of_calls(tokens, last)
            number = len(self.items)
            self.items.append(TypedItem(first.to(tokens[last]), group, name in self.macros.bodies))
            inserts.append((first.start, f" __tlb{number}_ "))
            if arguments and self.in_arguments and not self.macros.pastes(name):
                for argument in arguments:
                    # A macro passed by name must stay next to the "(" that it will meet.
                    if len(argument) != 1 or not self.macros.takes_arguments(argument[0].text):
                        self._mark_group(argument, inserts)
            inserts.append((tokens[last].end, f" __tle{number}_ "))
            index = last + 1


def _end_of_calls(tokens: list[Span], last: int) -> int:
    """A macro may expand to the name of another, as in `F(a)(b)`."""
    while True:
        _, end = _arguments(tokens, last)
        if end == last:
            return last
        last = end


def _arguments(tokens: list[Span], name: int) -> tuple[list[list[Span]], int]:
    """The arguments that follow `tokens[name]`, and the index of their closing parenthesis."""
    arguments: list[list[Span]] = [[]]
    depth = 0
    for index in range(name + 1, len(tokens)):
        text = tokens[index].text
        depth += nesting(text)
        if depth <= 0:
            return (arguments, index) if index > name + 1 else ([], name)
        if depth == 1 and text == ",":
            arguments.append([])
        elif index > name + 1:
            arguments[-1].append(tokens[index])
    return [], name
