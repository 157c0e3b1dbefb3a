"""Rewrite a unit so that every run of it ends, and ends in the same way each time.

It counts steps, checks the operations that C leaves undefined, gives unset memory a fixed
pattern, and tells the runtime which variables to restore between tests.
"""

import re

from testlab.c import rules, tree, types
from testlab.c.effects import has_effects
from testlab.c.printer import Printer
from testlab.c.source import Sources
from testlab.c.tree import Expression, Node, Statement, Symbol
from testlab.c.types import Array, Integer, Pointer, Record, Type
from testlab.c.unit import Unit
from testlab.execution import libc

LINES_A_FILE = 10_000_000  # the runtime reports a file and a line as one number
_IMPLICIT_INT = re.compile(r"\bregister\s+(?=[\s*]*\w+\s*[,;)\[])")


class Instrumenter(Printer):
    def __init__(
        self, sources: Sources, unit: Unit, defined: frozenset[str], uncounted: str = ""
    ) -> None:
        self.unit = unit
        self.defined = defined
        self.uncounted = uncounted  # a function whose calls are not steps
        self._files = {file: index * LINES_A_FILE for index, file in enumerate(sources.files)}
        self.line = 0
        self._is_constant = False  # inside the initialiser of a static object
        self._addressed: Node | None = None  # the operand of the latest `&`
        self.function: tree.FunctionDefinition | None = None
        self.flags: dict[Symbol, str] = {}  # for locals, whether each has been prepared
        self._count = 0

    def text(self) -> str:
        return "\n".join(
            self._definition(item) if isinstance(item, tree.FunctionDefinition) else self._top(item)
            for item in self.unit.items
        )

    def set_up(self) -> str:
        """The statements that run before a process's first test."""
        symbols = dict.fromkeys(each.symbol for each in libc.unit_variables(self.unit))
        return "\n".join(map(self.static_object, symbols))

    def static_object(self, symbol: Symbol) -> str:
        is_incomplete = isinstance(symbol.type, Array) and not symbol.type.sized
        if types.innermost(symbol.type).const or is_incomplete:
            return ""
        return f"testlab_keep(&{symbol.name}, sizeof {symbol.name});"

    def variable(self, symbol: Symbol) -> str:
        """C for the object that a variable names."""
        return symbol.name

    def _top(self, item: Node) -> str:
        assert isinstance(item, tree.Declaration)
        return Printer.statement(self, item)

    def _definition(self, node: tree.FunctionDefinition) -> str:
        self.function = node
        self._move_to(node)
        step = "" if node.name == self.uncounted else self._step()
        everything = list(node.body.walk())
        has_labels = any(isinstance(each, tree.Label | tree.Case) for each in everything)
        symbols = (each.symbol for each in everything if isinstance(each, tree.Declarator))
        self.flags = {
            symbol: f"testlab_ready{number}"
            for number, symbol in enumerate(symbols)
            if symbol.kind == "variable"
            if symbol.storage == "static" or (symbol.is_automatic and has_labels)
        }
        flags = "".join(
            f"{'static ' * (symbol.storage == 'static')}char {flag} = 0; "
            for symbol, flag in self.flags.items()
        )
        body = self.block(node.body)
        return f"{self.header(node)} {{ {flags}{step}\n{body}\n{self._missing_return()} }}"

    def header(self, node: tree.FunctionDefinition) -> str:
        return node.header

    def _move_to(self, node: Node) -> None:
        if node.place:
            self.line = self._files.get(node.place.extent.file, 0) + node.place.extent.line

    def _step(self) -> str:
        return f"TESTLAB_STEP({self.line});"

    def _missing_return(self) -> str:
        assert self.function
        match result := self.function.result:
            case Integer() if self.function.name == "main":
                return "return 0;"
            case Integer() | Pointer():
                return f"return {_pattern(result)};"
            case types.Real(name=name) | Record(layout=types.Layout(name=str(name))):
                unset = Symbol("testlab_unset", result, "variable")
                return f"{{ {name} {unset.name}; {self._fill(unset)}; return {unset.name}; }}"
        return "return;" if result.unqualified() == types.VOID else ""

    # Statements

    def statement(self, node: Statement) -> str:
        self._move_to(node)
        match node:
            case tree.Jump(keyword="goto"):
                return f"{{ {self._step()} {super().statement(node)} }}"
            case tree.Declaration():
                symbols = (each.symbol for each in node.declarators)
                return super().statement(node) + "".join(map(self._declared, symbols))
            case tree.Label() | tree.Case():
                # A jump to here may have skipped the declaration of any local in scope.
                find, position = self.unit.scopes.find_at, node.origin.first
                visible = (each for each in self.flags if find(each.name, position) is each)
                return super().statement(node) + "".join(map(self._prepare, visible))
        return super().statement(node)

    def returning(self, node: tree.Return) -> str:
        return super().returning(node) if node.value else self._missing_return()

    def loop_body(self, node: tree.Loop) -> str:
        return f"{{ {self._step()} {self.statement(node.body)} }}"

    def _declared(self, symbol: Symbol) -> str:
        if symbol not in self.flags:
            return ""
        return f" {self.flags[symbol]} = 1;" if symbol.is_automatic else self._prepare(symbol)

    def _prepare(self, symbol: Symbol) -> str:
        action = f"{self._fill(symbol)};" if symbol.is_automatic else self.static_object(symbol)
        return f" if (!{self.flags[symbol]}) {{ {self.flags[symbol]} = 1; {action} }}"

    def _fill(self, symbol: Symbol) -> str:
        is_boolean = types.innermost(symbol.type).unqualified() == types.BOOL
        byte = "(_Bool)TESTLAB_PATTERN" if is_boolean else "(unsigned char)TESTLAB_PATTERN"
        return f"testlab_fill(&{symbol.name}, {byte}, sizeof {symbol.name}, {self.line})"

    def specifiers(self, node: tree.Declaration) -> str:
        if any(each.symbol.storage == "register" for each in node.declarators):
            return re.sub(r"\bregister\b", "auto", node.specifiers)  # we need its address
        return node.specifiers

    def declarator(self, node: tree.Declarator) -> str:
        symbol = node.symbol
        if node.value or not symbol.is_automatic:
            outer, self._is_constant = self._is_constant, not symbol.is_automatic
            text = super().declarator(node)
            self._is_constant = outer
            return text
        if isinstance(symbol.type, Integer | Pointer):
            return f"{node.text} = {_pattern(symbol.type)}"
        self._count += 1
        return f"{node.text}, *testlab_filled{self._count} = {self._fill(symbol)}"

    # Expressions

    def expression(self, node: Expression) -> str:
        if isinstance(node, tree.Name):
            name = node.symbol.name
            return libc.STAND_INS.get(name, name) if self._is_library(node) else name
        if self._is_constant:
            return super().expression(node)
        self._move_to(node)
        checked = None
        addressed, self._addressed = node is self._addressed, None
        match node:
            case tree.Binary(operator="/" | "%" | "/=" | "%="):
                checked = self._division(node)
            case tree.Binary(operator="<<" | ">>" | "<<=" | ">>="):
                checked = self._shift(node)
            case tree.Index():
                checked = self._index(node, addressed)
            case tree.Unary(operator="&"):
                self._addressed = node.operand
            case tree.Unary(operator="*") if not addressed:
                checked = (at := self._at(node.operand)) and f"(*{at})"
            case tree.Member(operator="->") if not addressed:
                checked = (at := self._at(node.operand)) and f"{at}->{node.name}"
            case tree.Call(callee=tree.Name() as callee) if self._is_library(callee):
                if ending := libc.STOPS.get(callee.symbol.name):
                    checked = f"testlab_stop({ending}, {self.line})"
            case tree.StatementExpression():
                checked = f"({{ {local_labels(node)}{self.block(node.body)[1:]})"
        return checked or super().expression(node)

    def _is_library(self, node: tree.Name) -> bool:
        symbol = node.symbol
        is_external = symbol.kind == "function" and symbol.storage == "extern"
        return is_external and symbol.name not in self.defined

    def _division(self, node: tree.Binary) -> str | None:
        type = types.common_type(node.left.type, node.right.type)
        if not isinstance(type, Integer):
            return None
        kind, line = f"{type}, {type.bits * type.signed}", self.line
        left, right = self.expression(node.left), self.expression(node.right)
        if node.operator not in rules.ASSIGNMENTS:
            return f"TESTLAB_DIVIDE({kind}, ({left}), {node.operator}, ({right}), {line})"
        if has_effects(node.left):  # so it must be evaluated once, by way of its address
            if not rules.is_addressable(node.left):
                return f"({left}) {node.operator} TESTLAB_DIVISOR({kind}, 0, ({right}), {line})"
            divisor = f"TESTLAB_DIVISOR({kind}, *testlab_l, ({right}), {line})"
            return (
                f"({{ __auto_type testlab_l = &({left}); *testlab_l {node.operator} {divisor}; }})"
            )
        return f"({left}) {node.operator} TESTLAB_DIVISOR({kind}, ({left}), ({right}), {line})"

    def _shift(self, node: tree.Binary) -> str | None:
        type, line = types.promoted(node.left.type), self.line
        if not isinstance(type, Integer):
            return None
        count = f"testlab_shift(({self.expression(node.right)}), {type.bits}, {line})"
        return f"{self.operand(node, node.left)} {node.operator} {count}"

    def _index(self, node: tree.Index, addressed: bool) -> str | None:
        base, index = node.array, node.index
        if isinstance(base.type, Integer):  # `2[a]`
            base, index = index, base
        if length := _length(base):
            length += " + 1" * addressed  # `&a[n]` is allowed
            line = self.line
            checked = f"testlab_index(({self.expression(index)}), {length}, {line})"
            return f"({self.expression(base)})[{checked}]"
        at = None if addressed else self._at(base, index)
        return at and f"(*{at})"

    def _at(self, base: Expression, index: Expression | None = None) -> str | None:
        """A checked address. The runtime knows the bounds of arguments and of the heap."""
        pointer, line = types.decayed(base.type), self.line
        if not (isinstance(pointer, Pointer) and _has_size(pointer.target)):
            return None
        offset = self.expression(index) if index else 0
        return f"TESTLAB_AT(({self.expression(base)}), ({offset}), {line})"


def without_register(header: str) -> str:
    """A function's header, such that its parameters have addresses."""
    return re.sub(r"\bregister\b", "", _IMPLICIT_INT.sub("int ", header))


def local_labels(node: Node) -> str:
    """Declare the labels inside a node as local, so that it can be written out twice."""
    names = [each.name for each in node.walk() if isinstance(each, tree.Label)]
    return f"__label__ {', '.join(names)}; " if names else ""


def _pattern(type: Type) -> str:
    return "(void *)TESTLAB_PATTERN" if isinstance(type, Pointer) else "TESTLAB_PATTERN"


def _has_size(type: Type) -> bool:
    if isinstance(type, Array):
        return type.sized
    return type.is_scalar or (isinstance(type, Record) and type.layout.fields is not None)


def _length(array: Expression) -> str | None:
    """C for the length of an array whose bounds are known."""
    type = array.type
    if not isinstance(type, Array) or not type.sized:
        return None
    if isinstance(array, tree.Member) and array.operator == "->" and type.length in (0, 1):
        return None  # old C's way to end a struct with an array of any length
    if type.length is not None:
        return str(type.length)
    witness = _witness(array)
    return witness and f"sizeof {witness} / sizeof {witness}[0]"


def _witness(node: Expression) -> str | None:
    """An expression of the same type with no side effects: `sizeof` evaluates a variable array."""
    match node:
        case tree.Name():
            return node.symbol.name
        case tree.Index(array=inner) | tree.Unary(operator="*", operand=inner):
            return (text := _witness(inner)) and f"{text}[0]"
        case tree.Member():
            return (text := _witness(node.operand)) and f"{text}{node.operator}{node.name}"
    return None
