"""The front end's stages in order: check, preprocess, parse, type."""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from testlab.c import classroom, standards
from testlab.c.reading import parser
from testlab.c.reading.headers import needed_declarations
from testlab.c.reading.markers import Macros
from testlab.c.reading.preprocess import Expansion, Token, erase_extensions, preprocess
from testlab.c.reading.statements import StatementReader
from testlab.c.scopes import Scopes
from testlab.c.source import File, Sources, Span
from testlab.c.tree import Declaration, FunctionDefinition, Node
from testlab.support.errors import CompileError, UnsupportedError
from testlab.support.system import Scratch, Threads, cores

MAX_DEPTH = 400
# Each level of a tree costs the parser and the printer about twenty Python frames.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 25 * MAX_DEPTH))


@dataclass(eq=False)
class Unit:
    """One C file with all that it includes."""

    file: File
    items: tuple[Node, ...]  # declarations and function definitions
    scopes: Scopes
    macros: Macros
    external: dict[str, Span]  # the first use of each name that the linker resolves
    names: frozenset[str]  # every identifier that the user's code holds
    extensions: tuple[str, ...]  # attributes and the like, whose meaning the tree does not show
    standard: str  # in which it was read, or "" for the usual one

    @property
    def is_c23(self) -> bool:
        return standards.is_c23(self.macros)

    @cached_property
    def files(self) -> set[File]:
        """Its own file, and each header that gives it some code."""
        return {self.file, *(item.place.extent.file for item in self.items if item.place)}

    @cached_property
    def functions(self) -> tuple[FunctionDefinition, ...]:
        return tuple(item for item in self.items if isinstance(item, FunctionDefinition))

    @cached_property
    def declarations(self) -> tuple[Declaration, ...]:
        return tuple(item for item in self.items if isinstance(item, Declaration))


def nodes_of(units: Iterable[Unit]) -> Iterator[Node]:
    return (node for unit in units for item in unit.items for node in item.walk())


def translate(sources: Sources, known: Sequence[Unit] = ()) -> tuple[Unit, ...]:
    """The typed trees of a program, or the compiler's reason for rejecting it.

    Units that are `known` are not read again, unless a new file has its own `getch` or the like.
    """
    own = classroom.own_names(sources) if known else set()
    units = {unit.file: unit for unit in known if own.isdisjoint(unit.macros.bodies)}
    new = [file for file in sources.units if file not in units]
    with Scratch() as scratch, Threads(2) as pool:
        folder = sources.write(scratch)
        checks = {file: pool.submit(standards.standard_for, sources, file, folder) for file in new}
        pool.submit(cores)  # it is slow at first, and we only wait for the compiler now
        units |= {file: _read_checked(sources, file, folder, checks[file]) for file in new}
    return tuple(units[file] for file in sources.units)


def _read_checked(sources: Sources, file: File, folder: Path, standard: Future[str]) -> Unit:
    """We read while the compiler checks. Its complaint explains any failure of ours."""
    try:
        unit = read_unit(sources, file, folder, spans=True)
    except Exception:
        error = standard.exception()
        if isinstance(error, CompileError):
            raise error from None
        if standard.result() == sources.flags.std:
            raise
    if standard.result() == sources.flags.std:
        return unit
    return read_unit(standards.with_standard(sources, standard.result()), file, folder, spans=True)


def read_unit(sources: Sources, file: File, folder: Path, *, spans: bool) -> Unit:
    """The typed tree of one file that is known to compile."""
    expansion = preprocess(sources, file, folder, spans=spans)
    tokens = expansion.tokens
    words = [token.text for token in tokens[:-1]]
    reader = StatementReader()
    reader.parser.has_c23_keywords = standards.has_c23_keywords(expansion.macros)
    _read_headers(reader, expansion, file)
    reader.expressions.tokens = tokens
    try:
        items: list[Node] = [
            reader.read(node)
            if isinstance(node, parser.WholeDeclaration)
            else reader.function(node)
            for node in reader.parser.read(words)
        ]
    except parser.ParseError:
        construct, position = parser.describe_failure(words, reader.parser.position)
        raise UnsupportedError(
            tokens[position].where.point(f"testlab cannot handle {construct}")
        ) from None
    except RecursionError:
        raise _too_deep(tokens[reader.parser.position].where) from None
    for item in items:
        _check_depth(item)
    items.append(Declaration(tokens[-1].before, ()))  # headers that come after all of the code
    external, names = reader.expressions.external, frozenset(words)
    extensions = (*expansion.extensions, *reader.expressions.types.doubts)
    scopes, macros, standard = reader.scopes, expansion.macros, sources.flags.std
    return Unit(file, tuple(items), scopes, macros, external, names, extensions, standard)


def _read_headers(reader: StatementReader, expansion: Expansion, file: File) -> None:
    nowhere = Span(file, 0, 0)
    names = {token.text for token in expansion.tokens}
    for words in needed_declarations(expansion.headers, names):
        tokens = erase_extensions([Token(word, nowhere) for word in words])
        # What we cannot read stays undeclared, so its type is unknown and it is left alone.
        with contextlib.suppress(parser.ParseError):
            for node in reader.parser.read([token.text for token in tokens]):
                reader.declare_from_header(node)


def _check_depth(item: Node) -> None:
    level = [item]
    for _ in range(MAX_DEPTH):
        if not (level := [child for node in level for child in node.children()]):
            return
    raise _too_deep(level[0].origin.extent)


def _too_deep(where: Span) -> UnsupportedError:
    return UnsupportedError(where.point(f"the code nests past the limit of {MAX_DEPTH} levels"))
