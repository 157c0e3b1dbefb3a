"""Write a file with new text around some of its nodes, and all else as the user typed it."""

import re
from collections.abc import Callable

from testlab.c.source import NEWLINE, File, Span
from testlab.c.tree import Node
from testlab.c.unit import Unit
from testlab.mutation.mutant import Mutant

INDENT = "    "


class Splicer:
    """One form of metamutant. A subclass says how to hold a mutant, and what the file needs."""

    def __init__(self, file: File, units: tuple[Unit, ...]) -> None:
        self.file = file
        self._taken = {name for unit in units for name in (*unit.names, *unit.macros.bodies)}
        self.selector = self.fresh("mutant")
        self._writers: dict[Node, Callable[[], str]] = {}
        self._depths: dict[Node, int] = {}

    def hold(self, mutant: Mutant, number: int) -> str:
        """Take a mutant in, or say why that cannot be done."""
        raise NotImplementedError

    def front(self) -> list[str]:
        """The definitions that come before the program."""
        raise NotImplementedError

    def fresh(self, name: str) -> str:
        """A name that the program does not use."""
        return self.fresh(f"{name}_") if name in self._taken else name

    def splice(self, node: Node, depth: int, write: Callable[[], str]) -> None:
        self._writers[node], self._depths[node] = write, depth

    def text(self, span: Span, depth: int = -1) -> str:
        """A span's text, with the splices that lie in it and deeper than `depth` in the tree."""
        inside = []
        for node, own_depth in self._depths.items():
            extent = node.origin.extent
            if own_depth > depth and span.start <= extent.start and extent.end <= span.end:
                inside.append(node)
        inside.sort(key=lambda node: (node.origin.extent.start, self._depths[node]))
        text, done = "", span.start
        for node in inside:
            _, start, end = node.origin.extent
            if start >= done:  # otherwise it is part of the splice before it
                text += self.file.text[done:start] + self._writers[node]()
                done = end
        return text + self.file.text[done : span.end]


def margin(span: Span) -> str:
    """The white space that starts the span's line."""
    line = span.file.lines[span.line - 1]
    return line[: len(line) - len(line.lstrip())]


def indented(text: str) -> str:
    """Text whose later lines are one level deeper. A line that `\\` continues stays as it is."""
    return re.sub(r"(?<!\\)\n(?=.)", f"\n{INDENT}", NEWLINE.sub("\n", text))


def has_directive(node: Node) -> bool:
    return bool(re.search(r"[\r\n]\s*#", node.origin.extent.text))
