"""The code of test files, as functions that mention one another."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from testlab.c import libc, rules, tree, types
from testlab.c.naming import callee_name, symbols_in
from testlab.c.source import Sources
from testlab.c.tree import Declarator, FunctionDefinition, Node, Symbol
from testlab.c.unit import Unit

Definition = FunctionDefinition | Declarator
_REMEMBERING = re.compile("rand|strtok|env|open|scanf|get(s|c|char|line)$")  # in the C library
_WORD = re.compile("[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def words_of(name: str) -> list[str]:
    """The words in an identifier.

    >>> words_of("testPush_TWICE2")
    ['test', 'push', 'twice']
    """
    return [word.lower() for word in _WORD.findall(name)]


class Mention(NamedTuple):
    """One use of a function's name: in a call, as an argument, or in a table."""

    function: FunctionDefinition
    path: tuple[Node, ...]  # from the function that mentions it, through any table, to the name

    @property
    def caller(self) -> FunctionDefinition:
        assert isinstance(self.path[0], FunctionDefinition)
        return self.path[0]

    @property
    def is_call(self) -> bool:
        return isinstance(self.path[-2], tree.Call) and self.path[-2].callee is self.path[-1]


class TestCode:
    """What the test files of a program define, as against the code under test."""

    __test__ = False  # not for pytest to collect

    def __init__(self, sources: Sources, units: Sequence[Unit]) -> None:
        self._units = units
        self._own: dict[Symbol, Definition] = {}
        self._under_test: set[str] = set()
        self._mentions: dict[FunctionDefinition, list[Mention]] = {}
        for unit in units:
            definitions: list[Definition] = [*unit.functions, *libc.unit_variables(unit)]
            for found in definitions:
                if found.origin.extent.file.name not in sources.tests:
                    self._under_test.add(found.symbol.name)
                elif found.symbol not in self._own or any(found.children()):
                    self._own[found.symbol] = found
        self._public = {s.name: found for s, found in self._own.items() if s.storage == "extern"}
        self.functions = [f for f in self._own.values() if isinstance(f, FunctionDefinition)]

    def public(self, name: str) -> Definition | None:
        return self._public.get(name)

    def definition(self, symbol: Symbol) -> Definition | None:
        """The function or the global of a test file that a name stands for."""
        is_public = symbol.storage == "extern"
        return self._own.get(symbol) or (self.public(symbol.name) if is_public else None)

    def is_under_test(self, symbol: Symbol) -> bool:
        is_local = symbol.is_automatic or self.definition(symbol)
        return not is_local and symbol.name in self._under_test

    def uses_module(self, node: Node) -> bool:
        """Whether it names a function or a global of the code under test."""
        return any(self.is_under_test(symbol) for symbol in symbols_in(node))

    @cached_property
    def checkers(self) -> set[str]:
        """The functions under test that do nothing but assert, as one for an invariant does."""
        functions = (function for unit in self._units for function in unit.functions)
        return {
            one.name for one in functions if self.is_under_test(one.symbol) and _only_asserts(one)
        }

    @cached_property
    def silenced(self) -> list[str]:
        """The files of tests in which NDEBUG has taken `assert` out."""
        units = (unit for unit in self._units if "NDEBUG" in unit.macros.bodies)
        own = [f for unit in units for f in unit.functions if f in self.functions]
        files = dict.fromkeys(function.origin.extent.file for function in own)
        kept = {f.origin.extent.file for f in own if any(map(_is_failed_assert, f.walk()))}
        return [f.name for f in files if f not in kept and re.search(r"\bassert\s*\(", f.text)]

    @cached_property
    def has_state(self) -> bool:
        """Whether a call may leave something behind: in a static, a file or the C library."""
        symbols = [found.symbol for unit in self._units for found in libc.unit_variables(unit)]
        for function in (function for unit in self._units for function in unit.functions):
            symbols += (s for s in symbols_in(function) if s.storage == "static")
        if any(symbol.kind == "variable" and _may_change(symbol.type) for symbol in symbols):
            return True
        used = {name for unit in self._units for name in unit.external}
        return any(map(_REMEMBERING.search, used - self._under_test - self._public.keys()))

    def mentions(self, function: FunctionDefinition) -> list[Mention]:
        """Of other functions, in the order of the text. A table counts where it is named."""
        if function not in self._mentions:
            self._mentions[function] = list(self._mentions_below((function,)))
        return self._mentions[function]

    def _mentions_below(self, path: tuple[Node, ...]) -> Iterator[Mention]:
        node = path[-1]
        found = self.definition(node.symbol) if isinstance(node, tree.Name) else None
        if found in path:
            return
        if isinstance(found, FunctionDefinition):
            yield Mention(found, path)
        elif found and not found.symbol.type.is_arithmetic:
            yield from self._mentions_below((*path, found))
        for child in node.children():
            yield from self._mentions_below((*path, child))

    def with_helpers(
        self, function: FunctionDefinition, but: Sequence[FunctionDefinition] = ()
    ) -> list[FunctionDefinition]:
        """A function and those that it leads to, without passing through any in `but`."""
        found = [function]
        for caller in found:
            mentioned = dict.fromkeys(mention.function for mention in self.mentions(caller))
            found += [other for other in mentioned if other not in found and other not in but]
        return found


def _only_asserts(function: FunctionDefinition) -> bool:
    """It changes only its own variables, and calls others only to test their results."""
    nodes = list(function.body.walk())
    conditions = filter(None, (getattr(node, "condition", None) for node in nodes))
    tested = {inner for condition in conditions for inner in condition.walk()}
    for node in nodes:
        if isinstance(node, tree.Call) and node not in tested and not _is_failed_assert(node):
            return False
        if isinstance(node, tree.Binary | tree.Unary) and node.operator in rules.WRITES:
            target = next(iter(node.children()))
            if not (isinstance(target, tree.Name) and target.symbol.is_automatic):
                return False
    return function.result == types.VOID and any(map(_is_failed_assert, nodes))


def _is_failed_assert(node: Node) -> bool:
    return callee_name(node).startswith("__assert")


def _may_change(type: types.Type) -> bool:
    """An array of pointers to constants is taken for a table."""
    if isinstance(type, types.Array):
        element = type.element
        is_table = isinstance(element, types.Pointer) and not _may_change(element.target)
        return not is_table and _may_change(element)
    return not type.const
