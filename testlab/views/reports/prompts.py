"""Tell a program's prompts from its answers, by what it prints just before it reads."""

import re
from collections.abc import Iterator
from itertools import pairwise

from testlab.c import libc, tree
from testlab.c.literals import string_bytes
from testlab.c.naming import name_of
from testlab.c.source import decode
from testlab.programs.program import Program
from testlab.suites.reach import reachable

_WRITERS = {"printf", "fprintf", "puts", "fputs"}
_CONVERSION = re.compile(r"%[-+ #\d.*hlLjzt]*[a-zA-Z%]")


class Prompts:
    r"""
    >>> import testlab as tl
    >>> body = 'int n; printf("Number? "); scanf("%d", &n); printf("Twice: %d", 2 * n);'
    >>> program = tl.from_source("#include <stdio.h>\nint main(void) { %s }" % body)
    >>> list(Prompts(program).split("Number? Twice: 6"))
    [('Number? ', True), ('Twice: 6', False)]
    """

    def __init__(self, program: Program) -> None:
        functions = [function for unit in program.units for function in unit.functions]
        self._readers, self._writers = set(libc.STDIN_READERS), set(_WRITERS)
        for function in functions if program.interface.reads_stdin else ():
            names = {name_of(node) for node in reachable(program.units, function.name)}
            if names & libc.STDIN_READERS:
                self._readers.add(function.name)
            elif names & _WRITERS:
                self._writers.add(function.name)
        texts = {text for function in functions for text in self._asked_in(function)}
        patterns = [_pattern(text) for text in sorted(texts, key=len, reverse=True)]
        # Only at the start of a line, so that the prompt `n: ` is not found in `min: 3`.
        run = rf"(?m)^((?:[ \t]*(?:{'|'.join(patterns)})\n*)+)"
        self._run = re.compile(run) if patterns else None

    def split(self, output: str) -> Iterator[tuple[str, bool]]:
        """The whole output in pieces, each with whether it is prompts."""
        for position, piece in enumerate(self._run.split(output) if self._run else [output]):
            if piece:
                yield piece, position % 2 == 1

    def _asked_in(self, function: tree.FunctionDefinition) -> Iterator[str]:
        nodes = list(function.walk())
        for node in nodes:
            if isinstance(node, tree.Call) and self._is_asking(name_of(node.callee)):
                yield from filter(_is_question, _texts(node))  # as in `get_int("Height: ")`
            elif isinstance(node, tree.Block):
                yield from self._before_reads(node)

    def _is_asking(self, name: str) -> bool:
        is_own = name in self._readers and name not in libc.STDIN_READERS
        return is_own or name.startswith("cs50_get_")

    def _before_reads(self, block: tree.Block) -> Iterator[str]:
        """The text before each read, and the items of a menu before that."""
        steps = [(statement, self._first_use(statement)) for statement in block.statements]
        backwards = [step for step in reversed(steps) if step[1]]
        is_asked = False
        for (_, later), (statement, use) in pairwise(backwards):
            texts = _texts(statement) if isinstance(statement, tree.Evaluate) else []
            text = texts[0] if texts and use in _WRITERS else ""
            is_last = later in self._readers
            is_asked = _is_question(text) if is_last else is_asked and _is_menu(text)
            if is_asked:
                yield f"{text}\n" if use == "puts" else text

    def _first_use(self, statement: tree.Statement) -> str:
        """The first name in it that reads or writes."""
        if "fflush" in map(name_of, statement.walk()) and isinstance(statement, tree.Evaluate):
            return ""
        uses = self._readers | self._writers
        return next((name for name in map(name_of, statement.walk()) if name in uses), "")


def _texts(code: tree.Node) -> list[str]:
    strings = (node for node in code.walk() if isinstance(node, tree.String))
    return [decode(string_bytes(string.text)) for string in strings]


def _is_question(text: str) -> bool:
    """A text that shows a value may be an answer, unless it ends as a question does."""
    if _CONVERSION.search(text):
        return text.rstrip().endswith((":", "?", ">", "=")) and not text.lstrip().startswith("%")
    return bool(text.strip())


def _is_menu(text: str) -> bool:
    is_item = re.match(r"\s*[(\[]?\w ?[-.):\]]", text)
    return bool(is_item or text.rstrip().endswith(":")) and not _CONVERSION.search(text)


def _pattern(text: str) -> str:
    """Any word may stand for a conversion, as in `Mark %d: `."""
    return r"[^\s:?>=]*".join(map(re.escape, _CONVERSION.split(text.lstrip())))
