"""Digests of all that a cell depends on, so that an edit changes only those that it touches.

A mutant may take a branch that the original did not. So a test depends on each function that it
can reach by any mention of a name, and not just on those that it ran.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from testlab.c import libc, tree, types
from testlab.c.compiler import find_compiler
from testlab.c.naming import callee_name, symbols_in
from testlab.c.printer import Printer
from testlab.c.reading.lexer import scan
from testlab.c.source import File, Span
from testlab.c.startup import hooks
from testlab.c.tree import Expression, FunctionDefinition, Node, Statement
from testlab.mutation.mutant import Mutant
from testlab.programs.original import Original
from testlab.programs.program import Program
from testlab.running.native.support import Support
from testlab.suites.c_tests import IN_ORDER, CTest
from testlab.support.cache import digest

_NAME = re.compile(r"[\w$]+")
_DIRECTIVE = re.compile(r"(?m)^\s*(#|%:)|\b_Pragma\b")
# Functions that do no more with a line's number than to show it.
_SHOWS_LINE = re.compile(r"__assert|Unity|f?printf$|_assert_|_ck_assert|_mark_point|acutest_")
_ANY_TEST = "*"
_LAYERS = ("support", "c", "flow", "suites", "running", "programs", "mutation")  # that decide cells


class _Piece(NamedTuple):
    """A function's header, its body, or one statement of a function that runs tests."""

    position: int
    digest: str
    names: set[str]


class Fingerprints:
    """`setting` is what any cell may depend on: all but the functions and the tests' inputs."""

    def __init__(self, program: Program) -> None:
        self._program, self._printer = program, _LinelessPrinter(program)
        # By the name that leads to them, and the test that must be chosen for them to run, if any.
        self._pieces: dict[tuple[str, str], list[_Piece]] = defaultdict(list)
        self._count = 0
        self._places: dict[Span, int] = {}  # how many tokens of the setting precede a function
        self._foreign: list[str] = []  # the headers of the system and of support
        self._texts: dict[Node, str] = {}
        outlines = [self._outline(file) for file in program.sources.files]
        declared = []
        for item in (item for unit in program.units for item in unit.items):
            if isinstance(item, FunctionDefinition):
                self._add_function(item)
            elif isinstance(item, tree.Declaration):
                declared.append(self._add_declaration(item))
        self.setting = _short(outlines, declared, self._foreign, *_surroundings(program))
        roots = {program.entry, *program.interface.outputs}
        roots.update(hook.name for hook in hooks(program.units))
        if program.sources.support:  # it may call back, as a framework calls `setUp`
            roots |= Support(program.sources, frozenset()).names
            roots.update(_NAME.findall(" ".join(self._foreign)))
        self._roots = roots & {name for name, _ in self._pieces}

    def code(self, chosen: Iterable[str] = ()) -> str:
        """Of all that the entry can reach, when only these tests in C are chosen."""
        owners, seen, pieces = ("", *chosen), set(self._roots), {}
        waiting = list(seen)
        while waiting:
            name = waiting.pop()
            for piece in (p for owner in owners for p in self._pieces.get((name, owner), ())):
                pieces[piece.position] = piece.digest
                waiting += piece.names - seen
                seen |= piece.names
        return _short([pieces[position] for position in sorted(pieces)])

    def columns(self, original: Original) -> list[str]:
        """Of each test: its input, its code, and the original's run, which sets its limits."""
        program, found, copies = self._program, [], Counter[str]()
        for test, input, record in zip(
            original.suite, original.inputs, original.records, strict=True
        ):
            run = program.behaviour(record), record.steps, record.limits().output
            code = kind = ""  # rows all have the same code, which is in the name of their table
            if isinstance(test, CTest):
                kind = IN_ORDER if test.is_joint else ""
                words: Any = test.arguments["args"]
                way, chosen = words[0][:3], words[0][3:].split()
                code = self.code(chosen if way.startswith("1") else [*chosen, _ANY_TEST])
            key = kind + _short(input, run, code, program.runner.executable.isolated)
            copies[key] += 1  # two tests may be the same, and yet get other limits
            found.append(f"{key} {copies[key]}")
        return found

    def mutant(self, mutant: Mutant) -> str:
        """Of its change, and the function or declaration that it is in, wherever that has moved."""
        assert mutant.sites
        root, span = mutant.sites.root, mutant.edit.span
        whole = root.origin.extent
        if root not in self._texts:
            self._texts[root] = _short(whole.file.name, mutant.function, whole.text)
        place = f"{span.start - whole.start} {span.end - whole.start}"
        return f"{self._texts[root]} {mutant.operator} {place} {mutant.edit.text}"

    def _outline(self, file: File) -> list[str]:
        """The tokens outside its functions. One that has a directive may affect what follows."""
        functions = (function for unit in self._program.units for function in unit.functions)
        spans = {f.origin.extent for f in functions if f.origin.extent.file is file}
        tokens, start = [file.name], 0
        for span in sorted(spans, key=lambda span: span[1:]):
            if not _DIRECTIVE.search(span.text):
                tokens += _tokens(file.text[start : span.start])
                start, self._places[span] = max(start, span.end), len(tokens)
        return tokens + _tokens(file.text[start:])

    def _add(self, name: str, owners: Iterable[str], code: str, *more: object) -> None:
        self._count += 1
        piece = _Piece(self._count, _short(code, more), set(_NAME.findall(code)))
        for owner in owners:
            self._pieces[name, owner].append(piece)

    def _own(self, text: str) -> str:
        """The tree keeps a header that we do not parse in front of the code that follows it."""
        foreign, _, own = text.rpartition("\n")
        self._foreign += [foreign] if foreign else []
        return own

    def _add_declaration(self, item: tree.Declaration) -> list[str]:
        """Its text is part of the setting. A table of functions leads to them."""
        specifiers = self._own(item.specifiers)
        texts = [self._printer.declarator(declarator) for declarator in item.declarators]
        for declarator, text in zip(item.declarators, texts, strict=True):
            self._add(declarator.symbol.name, [""], f"{specifiers} {text}")
        return [specifiers, *texts]

    def _add_function(self, function: FunctionDefinition) -> None:
        name, span, printer = function.name, function.origin.extent, self._printer
        place = span.file.name, self._places.get(span)
        self._add(name, [""], self._own(function.header), place, printer.role(function))
        if function not in printer.runners:
            owner = printer.only_if_chosen.get(function, "")
            self._add(name, [owner], printer.statement(function.body), span.text)
            return
        for statement in function.body.statements:
            tests = printer.skipped_without(statement)
            owners = [*tests, _ANY_TEST] if tests else [""]
            self._add(name, owners, printer.statement(statement), statement.origin.extent.text)


class _LinelessPrinter(Printer):
    """Code after its macros, without line numbers that are only shown.

    It adds what testlab has worked out from other functions, such as what counts as a failure.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._found = found = program.found_tests if program.has_c_tests else None
        tests = {test.function: test.name for test in found.tests} if found else {}
        helpers = {f for test in tests for f in found.code.with_helpers(test)[1:]} if found else ()
        self.runners = found.runners if found else []
        self.only_if_chosen = {test: name for test, name in tests.items() if test not in helpers}
        self._roles = [tests, helpers]
        if found:
            self._roles += [set(found.outside), found.verdicts.asserting]

    def role(self, function: FunctionDefinition) -> object:
        """A function that lacks a result is instrumented otherwise if its unit never names it."""
        values = (node.value for node in function.walk() if isinstance(node, tree.Return))
        lacks_result = function.result != types.VOID and not any(values)
        is_named = lacks_result and function.symbol in self._named
        has_status = self._found and self._found.verdicts.has_status
        return is_named, has_status, [function in role for role in self._roles]

    @cached_property
    def _named(self) -> set[tree.Symbol]:
        items = (item for unit in self._program.units for item in unit.items)
        return {symbol for item in items for symbol in symbols_in(item)}

    def skipped_without(self, node: Statement) -> list[str]:
        """The tests that a statement serves, if it is skipped when none of them is chosen."""
        found = self._found
        return sorted(found.owners.get(node, ())) if found and node in found.sites else []

    def statement(self, node: Statement) -> str:
        is_check = bool(self._found and node in self._found.own_checks)
        return f"{self.skipped_without(node) or ''}{'!' * is_check}{super().statement(node)}"

    def expression(self, node: Expression) -> str:
        text = super().expression(node)
        if self._found and node in (verdicts := self._found.verdicts).marks:
            return f"{verdicts.marks[node], node in verdicts.mere_words}({text})"
        return text

    def operand(self, parent: Node, child: Expression) -> str:
        name = callee_name(parent)
        if _SHOWS_LINE.match(name) and _is_line(child):
            is_in_test = child.origin.extent.file.name in self._program.sources.tests
            is_foreign = next(symbols_in(parent)).start == tree.LIBRARY
            if is_foreign and (is_in_test or name.startswith("__assert")):
                return "__LINE__"
        return super().operand(parent, child)


def _is_line(node: Expression) -> bool:
    """A number that only happens to be its line's is still in the digest of the typed text."""
    if isinstance(node, tree.Cast):
        return _is_line(node.operand)
    if not (isinstance(node, tree.Number) and node.place):
        return False
    return node.value in range(node.place.extent.line, node.place.extent.last_line + 1)


def _surroundings(program: Program) -> Iterator[object]:
    sources, compiler = program.sources, find_compiler()
    yield _own_version(), compiler.command, compiler.version
    yield sources.flags, sorted(sources.tests), [(u.file.name, u.standard) for u in program.units]
    yield [(file.name, file.text) for file in sources.support]
    yield program.entry, program.interface.outputs, program.tolerance
    used = {name for unit in program.units for name in unit.external}
    reads_environment = any("env" in name for name in used - libc.defined_names(program.units))
    yield sorted(os.environ.items()) if reads_environment else os.environ.get("TZ")


@cache
def _own_version() -> str:
    """Of testlab's files, since a clone changes without a new version's number."""
    stamps = []
    walks = (os.walk(Path(__file__).parents[1] / layer) for layer in _LAYERS)
    for folder, _, names in chain.from_iterable(walks):
        for name in (name for name in names if name.endswith((".py", ".c", ".h"))):
            status = os.lstat(f"{folder}/{name}")
            stamps.append((folder, name, status.st_size, status.st_mtime_ns))
    return _short(sorted(stamps))


def _tokens(text: str) -> list[str]:
    return [text[start:end] for _, start, end in scan(text)]


def _short(*parts: object) -> str:
    return digest(repr(parts).encode())[:12].hex()
