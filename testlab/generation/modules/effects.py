"""What a module's functions do with pointers, as far as their text shows.

This only guides the guesses. Every script is run before it is believed.
"""

from collections.abc import Iterator
from enum import Flag, auto

from testlab.c import library, rules, tree, types
from testlab.c.naming import callee_name
from testlab.c.tree import FunctionDefinition, Node, Symbol
from testlab.c.types import Array, Pointer, Record, Type
from testlab.programs.program import Program
from testlab.suites.reach import reachable

_ALLOCATORS = {"malloc", "calloc", "realloc", "strdup", "strndup", "aligned_alloc", "asprintf"}
_READERS = {"strdup", "strndup", "fopen", "remove", "sscanf", "strtol", "strtoul", "strtod"}


class PointerUse(Flag):
    """What a function does with a pointer that it is given."""

    NONE = 0
    READS = auto()
    WRITES = auto()
    INDEXES = auto()  # it goes past the first element
    KEEPS = auto()  # it stores the pointer, or returns it
    FREES = auto()
    POINTS = auto()  # it stores a pointer there, as in `*result = malloc(n)`


class PointerEffects:
    def __init__(self, program: Program) -> None:
        self._units = program.units
        self.definitions = {f.name: f for unit in program.units for f in unit.functions}
        nodes = (node for function in self.definitions.values() for node in function.walk())
        self._parents = {child: node for node in nodes for child in node.children()}
        self._reached: dict[str, list[Node]] = {}
        self._names: dict[str, set[str]] = {}

    def reached(self, function: str) -> list[Node]:
        if function not in self._reached:
            self._reached[function] = reachable(self._units, function)
        return self._reached[function]

    def names(self, function: str) -> set[str]:
        """The functions and lasting variables that a call may use."""
        if function not in self._names:
            symbols = (n.symbol for n in self.reached(function) if isinstance(n, tree.Name))
            self._names[function] = {function, *(s.name for s in symbols if not s.is_automatic)}
        return self._names[function]

    def allocates(self, function: str) -> bool:
        return not self.names(function).isdisjoint(_ALLOCATORS)

    def frees(self, function: str, target: str) -> bool:
        """Whether it may free, or move, an object of the type with this name."""
        calls = (node for node in self.reached(function) if isinstance(node, tree.Call))
        freed = (a for c in calls if callee_name(c) in ("free", "realloc") for a in c.arguments[:1])
        return any(target_name(_without_casts(pointer).type) == target for pointer in freed)

    def written_fields(self, function: str, record: Record) -> set[str]:
        """To write through a pointer in a field does not set that field."""
        written, nodes = set(), list(self.reached(function))
        operations = (node for node in nodes if isinstance(node, tree.Binary | tree.Unary))
        targets = {next(node.children()) for node in operations if node.operator in ("=", "&")}
        for node in nodes:
            if not isinstance(node, tree.Expression):
                continue
            if isinstance(node, tree.Member) and str(record) in _owners(node):
                if isinstance(node.type, Pointer) and node not in targets:
                    continue
                if PointerUse.WRITES in self._use_of(node, set(), is_inside=True, is_field=True):
                    written.add(node.name)
            elif _overwrites(node, record):
                written |= {str(field.name) for field in record.fields()}
        return written

    def is_changed(self, variable: Symbol) -> bool:
        """Whether any function may write to a global or a static."""
        functions = self.definitions.values()
        names = (node for f in functions for node in f.walk() if isinstance(node, tree.Name))
        own = (n for n in names if n.symbol.name == variable.name and not n.symbol.is_automatic)
        return any(PointerUse.WRITES in self._use_of(name, set(), is_inside=True) for name in own)

    def use(self, function: FunctionDefinition, pointer: Symbol) -> PointerUse:
        return self._use(function, pointer, set())

    def _use(self, function: Node, pointer: Symbol, seen: set[Symbol]) -> PointerUse:
        use = PointerUse.NONE
        if pointer not in seen:
            seen.add(pointer)
            for name in _mentions(function, pointer):
                use |= self._use_of(name, seen)
        return use

    def _use_of(
        self,
        node: tree.Expression,
        seen: set[Symbol],
        is_inside: bool = False,
        is_field: bool = False,
    ) -> PointerUse:
        """`node` is the pointer itself or, with `is_inside`, something that it leads to."""
        parent = self._parents.get(node)
        match parent:
            case tree.Index() | tree.Member() | tree.Unary(operator="*") if _holds_more(node):
                if is_field and isinstance(node.type, Pointer) and isinstance(parent, tree.Member):
                    return PointerUse.READS
                moves = (
                    PointerUse.INDEXES
                    if isinstance(parent, tree.Index) and not is_inside
                    else PointerUse.NONE
                )
                return moves | self._use_of(parent, seen, True, is_field)
            case tree.Cast() | tree.Conditional() | tree.Unary(operator="&") if _leads_on(parent):
                return self._use_of(parent, seen, is_inside, is_field)
            case tree.Binary(operator="=") if node is parent.left:
                if not is_inside:
                    return PointerUse.NONE
                return (
                    PointerUse.WRITES | PointerUse.POINTS
                    if isinstance(node.type, Pointer)
                    else PointerUse.WRITES
                )
            case tree.Unary() | tree.Binary() if _changes(parent, node):
                if is_inside:
                    return PointerUse.READS | PointerUse.WRITES
                return PointerUse.INDEXES | self._use_of(parent, seen)
            case tree.Binary(operator="+" | "-") if _leads_on(parent) and _leads_on(node):
                moves = PointerUse.NONE if is_inside else PointerUse.INDEXES
                return moves | self._use_of(parent, seen, is_inside, is_field)
            case tree.Opaque():
                return PointerUse.NONE
        if not _leads_on(node) or (is_field and isinstance(node, tree.Member) and _is_link(node)):
            return PointerUse.READS if is_inside else PointerUse.NONE
        use = self._handed_on(node, parent, seen)
        return use & (PointerUse.READS | PointerUse.WRITES) if is_inside else use

    def _handed_on(
        self, node: tree.Expression, parent: Node | None, seen: set[Symbol]
    ) -> PointerUse:
        match parent:
            case tree.Call() if node in parent.arguments:
                return self._passed(callee_name(parent), parent.arguments.index(node), seen)
            case (
                tree.Declarator(symbol=copy)
                | tree.Binary(operator="=", left=tree.Name(symbol=copy))
            ):
                return (
                    self._use(self._function(node), copy, seen)
                    if copy.is_automatic
                    else PointerUse.KEEPS
                )
            case tree.Return() | tree.Element() | tree.Binary(operator="="):
                return PointerUse.KEEPS
        return PointerUse.NONE

    def _passed(self, name: str, position: int, seen: set[Symbol]) -> PointerUse:
        function = self.definitions.get(name)
        if function and position < len(function.parameters):
            return self._use(function, function.parameters[position], seen)
        if name in ("free", "realloc"):
            return PointerUse.FREES
        if library.only_writes(name, position) or (name, position) == ("strftime", 0):
            return PointerUse.WRITES | (
                PointerUse.NONE if name.endswith(("scanf", "memset")) else PointerUse.INDEXES
            )
        if library.only_reads(name, position) or position > 0 or name in _READERS:
            return PointerUse.READS | PointerUse.INDEXES
        return PointerUse.READS | PointerUse.WRITES | PointerUse.INDEXES

    def _function(self, node: Node) -> Node:
        while node in self._parents:
            node = self._parents[node]
        return node


def target_name(type: Type) -> str:
    """The name of what a pointer leads to, which is the same in every unit. Else ""."""
    type = types.decayed(type)
    return str(type.target) if isinstance(type, Pointer) else ""


def _mentions(function: Node, symbol: Symbol) -> Iterator[tree.Name]:
    return (n for n in function.walk() if isinstance(n, tree.Name) and n.symbol is symbol)


def _overwrites(node: Node, record: Record) -> bool:
    """As `*list = (List){0}` does."""
    if not (isinstance(node, tree.Binary) and node.operator == "="):
        return False
    return isinstance(node.left, tree.Unary) and str(node.type) == str(record)


def _owners(member: tree.Member) -> tuple[str, str]:
    return str(member.operand.type), target_name(member.operand.type)


def _without_casts(node: tree.Expression) -> tree.Expression:
    return _without_casts(node.operand) if isinstance(node, tree.Cast) else node


def _leads_on(node: tree.Expression) -> bool:
    return isinstance(node.type, Pointer | Array)


def _holds_more(node: tree.Expression) -> bool:
    return isinstance(node.type, Pointer | Array | Record)


def _is_link(node: tree.Expression) -> bool:
    return isinstance(node.type, Pointer) and isinstance(node.type.target, Record)


def _changes(parent: tree.Unary | tree.Binary, node: Node) -> bool:
    return parent.operator in rules.WRITES[1:] and node is next(parent.children())
