"""Which variables an oracle can check, what they are called, and why the others are left out."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from testlab.c import libc, tree, types
from testlab.c.library import EXITS
from testlab.c.naming import written_name
from testlab.c.source import Span
from testlab.c.tree import FunctionDefinition, Node, Symbol
from testlab.c.types import Array, Pointer, Record, Type
from testlab.c.unit import Unit
from testlab.suites.interface import Interface
from testlab.suites.values import field_type, is_char, is_text

SMALL_ARRAY, SMALL_TEXT = 32, 256  # elements; characters
# An idle variable may be checked but is not ranked: an input, or a stream that nothing writes to.
Kind = Literal["output", "global", "local", "idle"]
_COLUMNS = ("test", "expected", "status")
PRINTERS = {"stdout", "printf", "vprintf", "puts", "putchar", "write"}
ERROR_WRITERS = {"stderr", "__stderrp", "perror"}


@dataclass(frozen=True, eq=False)
class Variable:
    """A number, a text or a small array. A struct is one of these for each field."""

    name: str
    kind: Kind
    type: Type
    root: str  # its name in C; or `return`, a stream, `exit` or a parameter, as observed
    where: Span
    path: str = ""  # from the root to the field
    symbol: Symbol | None = None  # None for what the entry gives to its caller
    unit: Unit | None = None
    function: FunctionDefinition | None = None  # None for a global
    # How an exported test can tell that it has no value yet.
    unset: Literal["never", "pattern", "flag"] = "never"
    is_through: bool = False  # a field of each struct that the root points to
    is_field: bool = False  # a field that has an address, and so can be unset on its own


class Variables:
    """The outputs come first, and then the rest in the order of the source."""

    def __init__(self, interface: Interface) -> None:
        self.watched: dict[str, Variable] = {}
        self.unwatched: dict[str, str] = {}  # each with the reason
        self._interface, self._uses = interface, Counter[str]()
        self._used = libc.library_names(interface.units)
        self._add_outputs()
        self._linked = set(interface.outputs)  # globals that another unit may declare again
        for unit in interface.units:
            self._add_globals(unit)
            for function in unit.functions:
                self._add_locals(unit, function)

    def _add_globals(self, unit: Unit) -> None:
        declarators = {declarator.symbol: declarator for declarator in libc.unit_variables(unit)}
        for symbol, declarator in declarators.items():
            may_be_listed = symbol.storage == "extern" or unit is self._interface.home
            is_listed = may_be_listed and symbol.name in self._linked
            if not (_is_constant(symbol) or is_listed):
                self._add_object(self._global(symbol, declarator.origin.extent, unit))
            if symbol.storage == "extern":
                self._linked.add(symbol.name)

    def _add_outputs(self) -> None:
        interface = self._interface
        entry, unit = interface.entry, interface.home
        where = next(
            function for function in unit.functions if function.name == entry
        ).origin.extent
        observed = interface.direct | {interface.stderr: interface.direct["stdout"]}
        writers = {"stdout": PRINTERS, interface.stderr: ERROR_WRITERS}
        if self._used & EXITS and not interface.is_main:
            observed["exit"] = types.INT
        for root, type in observed.items():
            if root in interface.outputs:
                whole = replace(self._global(unit.scopes.globals[root], where, unit), kind="output")
            else:
                is_idle = root in writers and not self._used & writers[root]
                kind: Kind = "idle" if is_idle else "output"
                whole = Variable(self._named(f"{entry}.{root}"), kind, type, root, where)
            parts = list(_fields(type))
            if root in interface.parameters and isinstance(type, Pointer):
                inner = list(_fields(type.target))
                if all(
                    path and field.is_arithmetic and not is_char(field) for path, field in inner
                ):
                    parts = [(path, Pointer(field)) for path, field in inner]
                    whole = replace(whole, is_through=True)
            elif root in interface.parameters:
                parts = [("", type)]
            for path, part in parts:
                name = whole.name + path
                self.watched[name] = _part_of(whole, path, part)

    def _global(self, symbol: Symbol, where: Span, unit: Unit) -> Variable:
        columns = {name.casefold() for name in (*_COLUMNS, *self._interface.parameters)}
        is_taken = symbol.name.casefold() in columns
        name = self._named(f"global.{symbol.name}" if is_taken else symbol.name)
        is_compared = any(found.symbol is symbol for found in self._interface.globals.values())
        kind: Kind = "output" if is_compared else "global"
        return Variable(name, kind, symbol.type, symbol.name, where, "", symbol, unit)

    def _add_locals(self, unit: Unit, function: FunctionDefinition) -> None:
        nodes = list(function.body.walk())
        writes: dict[Symbol, list[Node]] = {}
        for name in filter(None, map(written_name, nodes)):
            writes.setdefault(name.symbol, []).append(name)
        jumps = _jumps(nodes)
        is_entry = function.name == self._interface.entry and unit is self._interface.home

        def add(symbol: Symbol, node: Node, reason: str, **changes: object) -> None:
            name, where = self._named(f"{function.name}.{symbol.name}"), node.origin.extent
            if self._used & {"longjmp", "_longjmp", "siglongjmp"}:
                reason = "the program uses longjmp"
            elif function.body.origin.span is None or function.body.origin.is_macro:
                reason = "a macro defines its function"
            if reason:
                self.unwatched[name] = reason
                return
            whole = Variable(name, "local", symbol.type, symbol.name, where, "", symbol, unit)
            self._add_object(replace(whole, function=function, **changes))  # type: ignore[arg-type]

        for symbol in function.parameters:
            if not (is_entry and isinstance(symbol.type, Pointer)):
                is_input = is_entry and symbol not in writes
                add(symbol, function, "", kind="idle" if is_input else "local")
        hidden = _inside_macros(nodes)
        for declaration in (node for node in nodes if isinstance(node, tree.Declaration)):
            for declarator in declaration.declarators:
                symbol, reason = declarator.symbol, ""
                if symbol.kind != "variable" or symbol.storage == "extern" or _is_constant(symbol):
                    continue
                if declaration in hidden:
                    reason = "a macro declares it"
                elif any(_is_in(symbol, to) and not _is_in(symbol, at) for at, to in jumps):
                    reason = "a `goto` or a `case` may skip its declaration"
                add(
                    symbol,
                    declarator,
                    reason,
                    unset=_unset(declaration, declarator, writes.get(symbol, [])),
                )

    def _named(self, name: str) -> str:
        """The second `i` of a function `f` is `f.i#2`."""
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}#{self._uses[name]}"

    def _add_object(self, whole: Variable) -> None:
        for path, type, reason in _parts(whole.type, is_local=bool(whole.function)):
            name = whole.name + path
            if reason:
                self.unwatched[name] = reason
            else:
                self.watched[name] = _part_of(whole, path, type)


def _part_of(whole: Variable, path: str, type: Type) -> Variable:
    """The variable for the part that a path such as `[2].size` leads to."""
    outer, is_field = whole.type.target if isinstance(whole.type, Pointer) else whole.type, False
    for name in re.findall(r"\.(\w+)", path):
        struct = types.innermost(outer)
        assert isinstance(struct, Record)
        field = next(field for field in struct.fields() if field.name == name)
        outer, is_field = field.type, field.bits is None
    return replace(whole, name=whole.name + path, type=type, path=path, is_field=is_field)


def _unset(declaration: tree.Declaration, node: tree.Declarator, writes: list[Node]) -> str:
    """In one byte the fill pattern is an ordinary value, so assignments to it raise a flag."""
    if node.value or not node.symbol.is_automatic:
        return "never"
    is_byte = node.symbol.type.is_arithmetic and types.size_of(node.symbol.type) == 1
    is_typed = all(w.origin.span and w.origin.first > declaration.origin.last for w in writes)
    return "flag" if is_byte and is_typed else "pattern"


def _is_constant(symbol: Symbol) -> bool:
    return types.innermost(symbol.type).const and not symbol.is_automatic


def _inside_macros(nodes: list[Node]) -> set[Node]:
    """Declarations that the user did not type, or that have no room for a statement after them."""
    found: set[Node] = set()
    for node in nodes:
        if isinstance(node, tree.Declaration) and not node.origin.span:
            found.add(node)
        elif isinstance(node, tree.Loop) and node.start and not node.origin.span:
            found.add(node.start)
        elif isinstance(node, tree.Statement | tree.StatementExpression) and node.origin.is_macro:
            found.update(node.walk())
    return found


def _jumps(nodes: list[Node]) -> list[tuple[int, int]]:
    """From where to where control may jump. A mutant may send any `goto` to any label."""
    labels = [node for node in nodes if isinstance(node, tree.Label)]
    gotos = [node for node in nodes if isinstance(node, tree.Jump) and node.label]
    farthest = gotos[:1] + gotos[-1:]  # a scope that holds these two holds them all
    pairs: list[tuple[Node, Node]] = [(at, to) for at in farthest for to in labels]
    for switch in (node for node in nodes if isinstance(node, tree.Switch)):
        pairs += [(switch, node) for node in switch.walk() if isinstance(node, tree.Case)]
    return [(at.origin.first, to.origin.first) for at, to in pairs]


def _is_in(symbol: Symbol, position: int) -> bool:
    return symbol.start <= position <= symbol.end


def _fields(type: Type) -> Iterator[tuple[str, Type]]:
    if not isinstance(type, Record):
        yield "", type
        return
    for field in type.fields():
        yield from ((f".{field.name}{path}", part) for path, part in _fields(field_type(field)))


def _parts(type: Type, *, is_local: bool) -> Iterator[tuple[str, Type, str]]:
    """Each part's path and type, and the reason if it cannot be watched."""
    leaf, size = types.innermost(type), _elements(type)
    if isinstance(leaf, Pointer):
        yield "", type, "a pointer's value differs from run to run"
    elif size is None or size > (SMALL_TEXT if is_char(leaf) else SMALL_ARRAY):
        most = f"{SMALL_TEXT} characters" if is_char(leaf) else f"{SMALL_ARRAY} elements"
        yield "", type, f"it may have more than {most}"
    elif leaf.is_arithmetic or is_text(type):
        yield "", type, ""
    elif not (isinstance(leaf, Record) and leaf.layout.keyword == "struct"):
        yield "", type, f"it is {'a union' if isinstance(leaf, Record) else leaf}"
    elif isinstance(type, Array):
        inner = list(_parts(type.element, is_local=is_local))
        for index in range(type.length or 0):
            for path, part, reason in inner:
                yield f"[{index}]{path}", part, reason
    else:
        for field in leaf.layout.fields or []:
            if field.bits is not None and field.name:
                yield f".{field.name}", field.type, "a bit-field has no address" if is_local else ""
            elif field.bits is None:
                step = f".{field.name}" if field.name else ""
                for path, part, reason in _parts(field.type, is_local=is_local):
                    yield step + path if field.name or path else ".(union)", part, reason


def _elements(type: Type) -> int | None:
    if not isinstance(type, Array):
        return 1
    inner = _elements(type.element)
    return type.length * inner if type.length and inner else None
