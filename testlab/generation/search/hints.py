"""What a program's text suggests about the inputs that matter to it."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from testlab.c import libc, literals, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.naming import name_of
from testlab.c.source import decode
from testlab.c.unit import nodes_of
from testlab.generation.search.roles import LONGEST, PointerUsage
from testlab.programs.program import Program

_PRINTERS = {"printf", "fprintf", "puts", "fputs", "perror", "__assert_fail", "__assert_rtn"}
# CS50's functions read what these formats would. Any line suits `get_string`.
_KINDS = {"char": "%c", "int": "%d", "long": "%d", "long_long": "%d", "float": "%f", "double": "%f"}
_ASKED = {f"cs50_get_{kind}": format for kind, format in _KINDS.items()}
_WORDS = re.compile(r"(\s|%\d*[hlLjzt]*[diuoxXaefgAEFGs])*")


@dataclass(frozen=True)
class Hints:
    numbers: tuple[int | float, ...]
    characters: str
    words: tuple[str, ...]  # strings that are not just printed
    formats: tuple[str, ...]  # of `scanf`, in source order
    word_counts: tuple[int, ...]  # likely numbers of command-line arguments
    reads_input: bool
    has_state: bool  # whether one call can affect the next
    dimensions: dict[str, list[str]]  # `int m[rows][3]` gives m: rows, 3
    lengths: tuple[int, ...]  # of its arrays, and its other constants that could be one
    layouts: tuple[str, ...]  # the formats of `sscanf`
    only_scans: bool  # whether `scanf` reads all of standard input
    usage: PointerUsage

    @cached_property
    def reads_words(self) -> bool:
        """Whether standard input is just values with white space between them."""
        return self.only_scans and all(map(_WORDS.fullmatch, self.formats))


@lru_cache(8)
def hints(program: Program) -> Hints:
    nodes = list(nodes_of(program.units))
    expressions = [node for node in nodes if isinstance(node, tree.Expression)]
    formats: list[tree.Expression] = []
    layouts: list[tree.Expression] = []
    printed: set[tree.Expression] = set()
    for call in (node for node in nodes if isinstance(node, tree.Call)):
        name = name_of(call.callee)
        if name in ("scanf", "fscanf", "msvc_scanf_s", "msvc_fscanf_s"):
            formats += call.arguments[:2]
        elif name == "sscanf":
            layouts += call.arguments[1:2]
        elif name in _ASKED:
            formats.append(literals.string(f'"{_ASKED[name]}"'))
            printed.update(call.arguments)
        elif name in _PRINTERS:
            printed.update(call.arguments)
    not_input = printed.union(formats, layouts)
    words = _strings([node for node in expressions if node not in not_input])

    cases = [value for node in nodes if isinstance(node, tree.Case) for value in node.values]
    values = [*map(constant_value, expressions), *cases]
    numbers = tuple(dict.fromkeys(value for value in values if value is not None))
    codes = (n for n in numbers if isinstance(n, int) and (32 <= n < 127 or n in (9, 10)))

    entry = program.entry_graph.function
    symbols = (node.symbol for node in nodes if isinstance(node, tree.Declarator))
    lasting = [s for s in symbols if s.kind == "variable" and not s.is_automatic]
    rooms = (getattr(n.type, "length", 0) for n in expressions if not isinstance(n, tree.String))
    lengths = (n for n in (*rooms, *numbers) if isinstance(n, int) and 2 < n < LONGEST)
    readers = program.interface.library_names & libc.STDIN_READERS
    return Hints(
        numbers,
        "".join(map(chr, codes)) + "".join(words)[:200],
        words,
        _strings(formats),
        _word_counts(entry, expressions),
        program.interface.reads_stdin,
        any(not types.innermost(symbol.type).const for symbol in lasting),
        _dimensions(entry),
        tuple(dict.fromkeys(lengths)),
        _strings(layouts),
        readers == {"scanf"} and bool(_strings(formats)),
        PointerUsage(program.units),
    )


def _strings(nodes: list[tree.Expression]) -> tuple[str, ...]:
    texts = (literals.string_bytes(node.text) for node in nodes if isinstance(node, tree.String))
    return tuple(decode(text).partition("\0")[0] for text in texts)


def _dimensions(function: tree.FunctionDefinition) -> dict[str, list[str]]:
    header = re.sub(r"\s*([][])\s*", r"\1", function.own_header)
    return {
        name: [size.strip() for size in sizes[1:-1].split("][")]
        for name, sizes in re.findall(r"(\w+)((?:\[[^]]*\])+)", header)
    }


def _word_counts(main: tree.FunctionDefinition, nodes: list[tree.Expression]) -> tuple[int, ...]:
    """From the constants that `argc` is compared with, and the largest index of `argv`."""
    if len(main.parameters) < 2:
        return (0,)
    argc, argv = (parameter.name for parameter in main.parameters[:2])
    compared, indices = [], [0]
    for node in nodes:
        if isinstance(node, tree.Binary) and argc in map(name_of, node.children()):
            compared += [int(n) - 1 for n in map(constant_value, (node.left, node.right)) if n]
        elif isinstance(node, tree.Index) and name_of(node.array) == argv:
            indices.append(int(constant_value(node.index) or 3))
    return tuple(count for count in (*compared, max(indices)) if 0 <= count <= 100) or (0,)
