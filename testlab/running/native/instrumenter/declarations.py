"""Write declarations, so that each variable gets its home, its flag or the unset pattern."""

import re
from collections.abc import Sequence

from testlab.c import tree, types
from testlab.c.initialisers import fills_array
from testlab.c.tree import Expression, Symbol
from testlab.c.types import Integer, Pointer, Record, Type
from testlab.running.native.instrumenter.homes import evaluated, padded
from testlab.running.native.instrumenter.kept_text import KeptText
from testlab.running.native.instrumenter.writer import UnitWriter
from testlab.running.native.probes.probe import Probe


class Declarations:
    def __init__(self, writer: UnitWriter, kept: KeptText, probes: Sequence[Probe]) -> None:
        self._writer, self._homes, self._kept, self._probes = writer, writer.homes, kept, probes
        self._declarators: dict[Symbol, tree.Declarator] = {}  # of the current function
        self._unused_names = 0

    def at_file_scope(self, node: tree.Declaration) -> str:
        declarators = ", ".join(map(self._declarator, node.declarators))
        return f"{self._specifiers(node)} {declarators};"

    def set_up(self) -> str:
        """The statements that run before a process's first test, once all globals have homes."""
        return "\n".join(map(self._first_value, self._homes.globals.values()))

    def enter(self, function: tree.FunctionDefinition) -> str:
        """Start a function. The result moves its parameters to their homes."""
        declarators = (node for node in function.walk() if isinstance(node, tree.Declarator))
        self._declarators = {declarator.symbol: declarator for declarator in declarators}
        text = ""
        for symbol in filter(self._homes.pointer, function.parameters):
            home = self._home(symbol, has_value=True, is_copy=True)
            text += f" void *{self._homes.pointer(symbol)} TESTLAB_SCOPED = {home};"
        return text

    def in_function(self, node: tree.Declaration) -> str:
        """No statement can stand between two declarators, so that work initialises a pointer."""
        parts = []
        for declarator in node.declarators:
            parts.append(self._declarator(declarator))
            pointer = self._settle(declarator) if declarator.symbol.is_automatic else ""
            if pointer:
                is_last = declarator is node.declarators[-1]  # `__auto_type` allows only one
                parts[-1] += f"; void *{pointer}" if is_last else f", *{pointer}"
        symbols = [declarator.symbol for declarator in node.declarators]
        specifiers = self._specifiers(node)
        if any(map(_may_vary, symbols)):
            specifiers = self._kept.sizes(specifiers, self._writer.position)
        statics = "".join(self._prepare(symbol) for symbol in symbols if not symbol.is_automatic)
        return f"{specifiers} {', '.join(parts)};{statics}"

    def after_label(self, label: tree.Statement) -> str:
        """A jump to here may have skipped the declaration of any local in scope."""
        visible = visible_at(self._writer, label, list(self._declarators))
        return "".join(map(self._prepare, visible))

    def _specifiers(self, node: tree.Declaration) -> str:
        text, symbols = node.specifiers, [declarator.symbol for declarator in node.declarators]
        if any(symbol.storage == "register" for symbol in symbols):
            text = re.sub(r"\bregister\b", "auto", text)  # we need its address
        return _without_const(text) if any(map(self._is_assigned, symbols)) else text

    def _declarator(self, node: tree.Declarator) -> str:
        writer, symbol, text = self._writer, node.symbol, node.text
        if self._is_assigned(symbol):
            text = _without_const(text)
        elif writer.function and _may_vary(symbol):
            text = self._kept.declarator(node, node.place.first if node.place else writer.position)
        if not node.value:
            is_word = symbol.is_automatic and isinstance(symbol.type, Integer | Pointer)
            return f"{text} = {pattern_as(symbol.type)}" if is_word else text
        outer = writer.is_constant, self._homes.initialising
        writer.is_constant = not symbol.is_automatic
        self._homes.initialising = symbol if symbol.is_automatic else None
        value = initial(writer, node, node.value)
        writer.is_constant, self._homes.initialising = outer
        used = (part.symbol for part in evaluated(node) if isinstance(part, tree.Name))
        if symbol in self._homes.flags and not _is_list(node.value) and symbol in used:
            value = f"({_fill(symbol)}, {value})"  # its own initialiser reads it
        return f"{text} = {value}"

    def _is_assigned(self, symbol: Symbol) -> bool:
        """Whether a probe changes its first value, so that it cannot be `const`."""
        return any(symbol in probe.assigned for probe in self._probes)

    def _first_value(self, node: tree.Declarator) -> str:
        """The addresses in a static object's first value must be those of the homes."""
        symbol, name, text = node.symbol, node.symbol.name, ""
        home = self._homes.pointer(symbol)
        if node.value and _holds_address(node.value, symbol.type):
            copy = f"__builtin_memcpy({home}, (void *)&testlab_new, sizeof testlab_new)"
            text = (
                f"{{ __typeof__({name}) testlab_new = {initial(self._writer, node, node.value)}; "
                f"{padded(copy, name, symbol.type)}; }}"
            )
        text += "".join(probe.first_value(self._writer, symbol) for probe in self._probes)
        if symbol in self._homes.globals and not types.innermost(symbol.type).const:
            text += f"testlab_keep({home}, {self._homes.size(symbol)});"  # to restore for each test
        return text

    def _settle(self, node: tree.Declarator) -> str:
        """A pointer's declarator that gives a new local its home, its flag or the pattern."""
        symbol, has_value = node.symbol, node.value is not None
        home, flag = self._homes.pointer(symbol), self._homes.flags.get(symbol)
        if home:
            is_copy = has_value and not _is_list(node.value)
            action = self._home(symbol, has_value=has_value, is_copy=is_copy)
            if symbol not in self._homes.early:
                return f"{home} TESTLAB_SCOPED = {action}"
            action = f"{home} = {action}"
        else:
            is_filled = has_value or isinstance(symbol.type, Integer | Pointer)
            if is_filled and not flag:
                return ""
            action = "(void *)0" if is_filled else _fill(symbol)
            if flag:
                action = f"{flag} = {has_value:d}, {action}"
        self._unused_names += 1
        return f"testlab_unused{self._unused_names} = ({action})"

    def _home(self, symbol: Symbol, *, has_value: bool, is_copy: bool) -> str:
        old = str(self._homes.pointer(symbol)) if symbol in self._homes.early else "0"
        home = self._homes.new_home(symbol, self._writer.line, has_value=has_value, old=old)
        if has_value and not is_copy:
            return padded(home, symbol.name, symbol.type)
        is_struct = is_copy and isinstance(symbol.type, Record)
        return f"testlab_stored({home}, sizeof {symbol.name})" if is_struct else home

    def _prepare(self, symbol: Symbol) -> str:
        """Make a variable ready, unless it is so already."""
        if flag := self._homes.flags.get(symbol):
            return f" if (!{flag}) {_fill(symbol)};"
        home, node = self._homes.pointer(symbol), self._declarators.get(symbol)
        if symbol.storage == "static" and home and node:
            new = self._homes.new_home(symbol, self._writer.line, has_value=node.value is not None)
            return f" if (!{home}) {{ {home} = {new}; {self._first_value(node)} }}"
        if symbol.is_automatic and home and symbol in self._homes.early:
            return f" if (!{home}) {home} = {self._home(symbol, has_value=False, is_copy=False)};"
        return ""


def initial(writer: UnitWriter, parent: tree.Declarator | tree.Element, value: Expression) -> str:
    """The first value of an object, or of one of its parts."""
    type = parent.symbol.type if isinstance(parent, tree.Declarator) else parent.type
    if isinstance(value, tree.String) and _keeps_text(value, type):
        return value.text
    return writer.operand(parent, value)


def visible_at(writer: UnitWriter, node: tree.Node, symbols: Sequence[Symbol]) -> list[Symbol]:
    """Those of the symbols that can be named at a node."""
    find, position = writer.unit.scopes.find_at, node.origin.first
    return [symbol for symbol in symbols if find(symbol.name, position) is symbol]


def pattern_as(type: Type, pattern: str = "testlab_pattern") -> str:
    """The pattern of unset memory, as an integer or a pointer."""
    return f"(void *){pattern}" if isinstance(type, Pointer) else pattern


def _fill(symbol: Symbol) -> str:
    return f"testlab_fill(&{symbol.name}, sizeof {symbol.name})"


def _without_const(text: str) -> str:
    headers, newline, own = text.rpartition("\n")
    return headers + newline + re.sub(r"\bconst\b", "", own)


def _may_vary(symbol: Symbol) -> bool:
    """Whether its type may have a variable length."""
    return symbol.is_automatic or symbol.kind == "typedef"


def _is_list(value: Expression | None) -> bool:
    return isinstance(value, tree.Braces) and not value.type_name


def _keeps_text(value: tree.String, target: Type) -> bool:
    """Whether a string in an initialiser gives its characters, or may do, and not its address."""
    return fills_array(value, target) or isinstance(target, types.Unknown)


def _holds_address(value: Expression, target: Type) -> bool:
    if isinstance(value, tree.Braces) and _is_list(value):
        return any(_holds_address(element.value, element.type) for element in value.elements)
    if isinstance(value, tree.String):
        return not _keeps_text(value, target)
    return any(
        isinstance(node, tree.String | tree.Braces)
        or (isinstance(node, tree.Name) and node.symbol.kind == "variable")
        for node in evaluated(value)
    )
