"""Where each variable of an instrumented unit lives, and how the runtime learns that it is set.

A variable that a pointer can lead to gets a *home* in the runtime's arena, which knows its bounds.
Its declaration stays, for its type and its first value, and each use of it goes to the home. So do
string literals. Any other local stays where it is, with a *flag* if it can be read while unset.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from testlab.c import libc, tree, types
from testlab.c.library import EXITS
from testlab.c.reading.lexer import words
from testlab.c.source import encode
from testlab.c.tree import FunctionDefinition, Node, Symbol
from testlab.c.types import Array, Pointer, Record, Type
from testlab.c.unit import Unit
from testlab.support.wording import clipped

# With this attribute the compiler itself uses a variable's address, so it cannot move.
_PINNING = re.compile(r"\b(__)?cleanup(__)?\s*\(")
_HEAP = {"malloc", "calloc", "realloc", "free", "strdup", "strndup", "getline", "getdelim"}
_PLAIN = set(range(32, 127)) - set(b'"\\?')  # the bytes that need no escape in a C string


class Homes:
    def __init__(self, unit: Unit, defined: frozenset[str], shared: frozenset[str]) -> None:
        """The program defines the names in `defined`. Support code may use those in `shared`."""
        self.unit, self._defined, self._shared = unit, defined, shared
        self._lasting: dict[Symbol, str] = {}  # the pointers to the homes of static locals
        self._literals: dict[str, str] = {}
        self.function = ""
        self.locals: dict[Symbol, str] = {}  # the pointers to the homes of this function's locals
        self.flags: dict[Symbol, str] = {}
        self.early: set[Symbol] = set()  # locals in use before their declaration is complete
        self.initialising: Symbol | None = None  # the local whose initialiser is being written
        self._unnamed: list[str] = []
        self._declarators: dict[Symbol, tree.Declarator] = {}

    def enter(self, function: FunctionDefinition, code: Iterable[Node]) -> None:
        """Decide for a function's variables. `code` is all that will be written in it."""
        nodes = [node for part in code for node in evaluated(part)]
        addressed: set[Symbol] = set()
        in_text: set[str] = set()  # the names in code that the tree keeps as text
        for node in nodes:
            match node:
                case tree.Unary(operator="&", operand=tree.Name(symbol=symbol)):
                    addressed.add(symbol)
                case tree.Opaque() if is_evaluated_text(node):
                    in_text.update(words(node.text))
        declared = self._declarators = dict(_declared(nodes))
        self.function, self.locals, self.flags, self._unnamed = function.name, {}, {}, []
        self.early = _early(nodes, declared)
        for number, symbol in enumerate([*function.parameters, *declared]):
            # At an `exit`, the search for leaks must find the pointers that are still in use.
            is_root = isinstance(symbol.type, Pointer) and function.name in self._may_exit
            lacks_value = symbol in declared and not declared[symbol].value
            may_be_unset = lacks_value or symbol in self.early
            if not symbol.is_automatic:
                self._lasting.setdefault(symbol, f"testlab_static{len(self._lasting)}")
            elif symbol in addressed or is_root or isinstance(symbol.type, Array | Record):
                self.locals[symbol] = f"testlab_local{number}"
            elif may_be_unset and symbol.type.is_scalar and symbol.name not in in_text:
                self.flags[symbol] = f"testlab_is_set{number}"

    def leave(self) -> None:
        """Forget the locals of the last function."""
        self.locals, self.flags = {}, {}

    def is_library(self, symbol: Symbol) -> bool:
        """Whether this is a function that the program uses, but does not define."""
        is_external = symbol.kind == "function" and symbol.storage == "extern"
        return is_external and symbol.name not in self._defined

    def calls_library(self, call: tree.Call) -> bool:
        return isinstance(call.callee, tree.Name) and self.is_library(call.callee.symbol)

    def pointer(self, symbol: Symbol) -> str | None:
        """The name of the pointer to a variable's home, if it has one."""
        if symbol.is_automatic:
            return self.locals.get(symbol)
        is_public = symbol.storage == "extern" and symbol.name in self._defined
        if symbol.kind == "variable" and (is_public or symbol in self.globals):
            return f"testlab_home_{symbol.name}"
        return self._lasting.get(symbol)

    def variable(self, symbol: Symbol) -> str:
        """C for the object that a variable names."""
        pointer = self.pointer(symbol)
        return f"(*(__typeof__(&{symbol.name})){pointer})" if pointer else symbol.name

    def may_be_unset(self, symbol: Symbol) -> bool:
        """Whether it has a home of which bytes may be unset. A static gets those from a struct."""
        is_structured = isinstance(types.innermost(symbol.type), Record)
        return bool(self.pointer(symbol)) and (symbol.is_automatic or is_structured)

    def size(self, symbol: Symbol) -> str:
        name, declarator = symbol.name, self._declarators.get(symbol) or self.globals.get(symbol)
        if not getattr(symbol.type, "sized", True):
            return f"sizeof {name}[0]"
        elements = list(declarator.value.children()) if declarator and declarator.value else []
        match elements:
            case [*_, tree.Element(type=Array(sized=False), value=tail, path=path)] if path:
                length = getattr(tail.type, "length", 0) or 0  # of a flexible array member
                return f"sizeof {name} + {length} * sizeof {name}{path}[0]"
        return f"sizeof {name}"

    def name(self, symbol: Symbol) -> str:
        """What a message calls a variable, as a C string."""
        owner = "" if symbol in self.globals else f" in `{self.function}`"
        return c_string(f"`{symbol.name}`{owner}")

    def new_home(self, symbol: Symbol, line: int, *, has_value: bool, old: str = "0") -> str:
        """A call that gives a variable's home, with the value of the variable as declared."""
        kind = "LOCAL"
        if not symbol.is_automatic:
            kind = "LASTING" if symbol in self.globals else "STATIC"
        if types.innermost(symbol.type).const:
            kind += " + TESTLAB_CONSTANT"
        kind += f" + TESTLAB_ALIGNED * __alignof__({symbol.name})"
        name, element, type = symbol.name, symbol.name, symbol.type
        while isinstance(type, Array):
            element, type = f"{element}[0]", type.element
        unit = f"sizeof {element}" if element != name else "0"
        if isinstance(type, Record):
            kind += " + TESTLAB_STRUCTURED"
        value = f"&{name}" if has_value else "0"
        described = f"{self.size(symbol)}, {unit}, {self.name(symbol)}, {line}"
        return f"testlab_home({old}, TESTLAB_{kind}, {value}, {described})"

    def literal(self, node: tree.String) -> str:
        pointer = self._literals.setdefault(node.text, f"testlab_literal{len(self._literals)}")
        return f"(*(__typeof__({node.text}) *){pointer})"

    def unnamed(self) -> str:
        """A new pointer to a home, which lasts until the function returns."""
        self._unnamed.append(f"testlab_unnamed{len(self._unnamed)}")
        return self._unnamed[-1]

    def prologue(self) -> str:
        """What the function must declare before its own code."""
        early = [pointer for symbol, pointer in self.locals.items() if symbol in self.early]
        pointers = (f"void *{pointer} TESTLAB_SCOPED = 0; " for pointer in early + self._unnamed)
        return "".join([*pointers, *(f"char {flag} = 0; " for flag in self.flags.values())])

    def declarations(self) -> str:
        """What the unit must declare before its own code."""
        private = {symbol.name for symbol in self.globals if symbol.storage == "static"}
        own = [f"testlab_home_{name}" for name in sorted(private)]
        own += [*self._lasting.values(), *self._literals.values()]
        shared = (f"void *testlab_home_{name};\n" for name in sorted(self._defined - private))
        return "".join([*shared, *(f"static void *{pointer};\n" for pointer in own)])

    def moving_in(self) -> str:
        """The statements that give the globals and literals their homes, once in a process."""
        lines = []
        for symbol, declarator in self.globals.items():
            pointer = self.pointer(symbol)
            home = self.new_home(symbol, 0, has_value=bool(declarator.value), old=str(pointer))
            if symbol.name in self._shared and not types.innermost(symbol.type).const:
                home = f"(void *)&{symbol.name}"  # support code knows no other place
            lines.append(f"{pointer} = {home};")
        for text, pointer in self._literals.items():
            name = c_string(f"the literal {clipped(text, 30)}")
            sizes = f"sizeof {text}, sizeof *{text}"
            kind = "TESTLAB_LASTING + TESTLAB_CONSTANT"
            lines.append(f"{pointer} = testlab_home(0, {kind}, {text}, {sizes}, {name}, 0);")
        # A static local gets a new home in each test, when its declaration is first passed.
        lines += (f"testlab_keep(&{name}, sizeof {name});" for name in self._lasting.values())
        return "\n".join(lines)

    @cached_property
    def globals(self) -> dict[Symbol, tree.Declarator]:
        """Those that this unit defines, each with the declarator that has its first value."""
        in_order = sorted(libc.unit_variables(self.unit), key=lambda node: node.value is not None)
        return {declarator.symbol: declarator for declarator in in_order}

    @cached_property
    def _may_exit(self) -> set[str]:
        """The functions during which the program may call `exit` with blocks on the heap."""
        own = {function.name for function in self.unit.functions}
        own |= {symbol.name for symbol in self.globals}
        elsewhere = self._defined - own
        if not elsewhere and not _HEAP & self.unit.external.keys():
            return set()
        callees = {function.name: set(_callees(function)) for function in self.unit.functions}
        found = {*EXITS, *elsewhere, ""}
        while more := {name for name in callees.keys() - found if callees[name] & found}:
            found |= more
        return found


def padded(home: str, name: str, type: Type) -> str:
    """The pointer to a home that a list has initialised, with zeros in its padding."""
    statements = _padding(f"(*(__typeof__(&{name}))testlab_h)", type)
    return f"({{ void *testlab_h = {home}; {statements} testlab_h; }})" if statements else home


def _padding(lvalue: str, type: Type) -> str:
    if isinstance(type, Array):
        i = f"testlab_i{len(lvalue)}"
        inner = _padding(f"{lvalue}[{i}]", type.element)
        length = f"sizeof {lvalue} / sizeof {lvalue}[0]"
        return f"for (long {i} = 0; {i} < {length}; {i}++) {{ {inner} }}" if inner else ""
    if not isinstance(type, Record) or type.layout.keyword == "union":
        return ""
    fields = type.layout.fields
    if not fields or not all(map(_has_address_and_size, fields)):
        return ""
    parts = [f"{lvalue}.{field.name}" for field in fields]
    ends = [*(f"&{part}" for part in parts[1:]), f"&{lvalue} + 1"]
    return "".join(
        f"{_padding(part, field.type)}testlab_pad(&{part} + 1, {end}); "
        for part, end, field in zip(parts, ends, fields, strict=True)
    )


def _has_address_and_size(field: types.Field) -> bool:
    return bool(field.name) and not field.bits and getattr(field.type, "sized", True)


def evaluated(root: Node) -> Iterator[Node]:
    """A walk that leaves out the operands of `sizeof` and the like."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, tree.Opaque):
            waiting += reversed([*node.children()])


def is_evaluated_text(node: tree.Opaque) -> bool:
    return node.text.startswith(("_Generic", "__builtin_va_"))


def c_string(text: str) -> str:
    """A literal for a message of the runtime, in which `@12` would stand for a line."""
    data = encode(re.sub(r"@(?=\d)", "@ ", text))
    return '"' + "".join(chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in data) + '"'


def _declared(nodes: list[Node]) -> Iterator[tuple[Symbol, tree.Declarator]]:
    for node in (node for node in nodes if isinstance(node, tree.Declaration)):
        for declarator in node.declarators:
            symbol = declarator.symbol
            is_pinned = symbol.is_automatic and _PINNING.search(node.specifiers + declarator.text)
            if symbol.kind == "variable" and symbol.storage != "extern" and not is_pinned:
                yield symbol, declarator


def _early(nodes: list[Node], declared: dict[Symbol, tree.Declarator]) -> set[Symbol]:
    """The variables that their own initialiser mentions, or whose declaration a jump may pass."""
    # Each jump is the positions that it goes from and to. A `goto` may come from anywhere: 0.
    jumps = [(0, node.origin.first) for node in nodes if isinstance(node, tree.Label)]
    switches = [node.origin for node in nodes if isinstance(node, tree.Switch) and node.place]
    for case in (node.origin.first for node in nodes if isinstance(node, tree.Case)):
        around = (switch.first for switch in switches if switch.first <= case <= switch.last)
        jumps.append((max(around, default=0), case))
    found = set()
    for symbol, declarator in declared.items():
        is_passed = any(_may_pass(symbol, source, target) for source, target in jumps)
        used = (node.symbol for node in evaluated(declarator) if isinstance(node, tree.Name))
        if symbol in used or (is_passed and not _has_variable_length(symbol, nodes)):
            found.add(symbol)
    return found


def _may_pass(symbol: Symbol, source: int, target: int) -> bool:
    """Whether a jump may land in a variable's block, and not run its declaration."""
    return source < symbol.start and target <= symbol.end and (symbol.start < target or not source)


def _has_variable_length(symbol: Symbol, nodes: list[Node]) -> bool:
    """C lets no jump enter the scope of such an array, and its size may change."""
    type = symbol.type
    while isinstance(type, Array) and type.length is not None:
        type = type.element
    sized_late = (node for node in nodes if isinstance(node, tree.Declaration) and node.sizes)
    declarators = (declarator for node in sized_late for declarator in node.declarators)
    is_own = any(declarator.symbol is symbol for declarator in declarators)
    return isinstance(type, Array) and (is_own or not _mentions_size(symbol, nodes))


def _mentions_size(symbol: Symbol, nodes: list[Node]) -> bool:
    """Whether its own declarator has the brackets, and not a `typedef`."""
    declarators = (node for node in nodes if isinstance(node, tree.Declarator))
    return any(node.symbol is symbol and "[" in node.text for node in declarators)


def _callees(function: FunctionDefinition) -> Iterator[str]:
    """By name. A call through a pointer has none."""
    for node in function.walk():
        match node:
            case tree.Call(callee=tree.Name(symbol=Symbol(kind="function", name=name))):
                yield name
            case tree.Call():
                yield ""
