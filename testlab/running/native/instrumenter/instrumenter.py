"""Rewrite a unit so that every run of it ends, and ends in the same way each time.

It counts steps, checks the operations that C leaves undefined, gives unset memory a fixed
pattern, and tells the runtime which variables to restore between tests.
"""

import re
from collections.abc import Iterable

from testlab.c import libc, rules, tree, types
from testlab.c.initialisers import fills_array
from testlab.c.printer import Printer
from testlab.c.source import Sources
from testlab.c.tree import Expression, Node, Statement, Symbol
from testlab.c.types import Integer, Pointer, Record, Type
from testlab.c.unit import Unit
from testlab.running.native.instrumenter.accesses import Accesses, is_checked
from testlab.running.native.instrumenter.checked_calls import library_call, stand_in
from testlab.running.native.instrumenter.homes import (
    Homes,
    c_string,
    evaluated,
    is_evaluated_text,
    padded,
)
from testlab.running.native.instrumenter.kept_text import KeptText
from testlab.running.native.instrumenter.operations import operation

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
        self.line = self._position = 0
        self._is_constant = False  # inside the initialiser of a static object
        self._initialised: Symbol | None = None  # the local whose initialiser is being written
        self._declarators: dict[Symbol, tree.Declarator] = {}  # of the current function
        self.function: tree.FunctionDefinition | None = None
        self.homes = Homes(unit, defined)
        self.accesses = Accesses(self)
        self._kept = KeptText(self)
        self._count = 0

    def text(self) -> str:
        return "\n".join(
            self._definition(item) if isinstance(item, tree.FunctionDefinition) else self._top(item)
            for item in self.unit.items
        )

    def set_up(self) -> str:
        """The statements that run before a process's first test, once all globals have homes."""
        return "\n".join(map(self._first_value, self.homes.globals.values()))

    def _first_value(self, node: tree.Declarator) -> str:
        """The addresses in a static object's first value must be those of the homes."""
        name, text = node.symbol.name, ""
        if node.value and _holds_address(node.value, node.symbol.type):
            home = self.homes.pointer(node.symbol)
            copy = f"__builtin_memcpy({home}, (void *)&testlab_new, sizeof testlab_new)"
            text = (
                f"{{ __typeof__({name}) testlab_new = {self._initial(node, node.value)}; "
                f"{padded(copy, name, node.symbol.type)}; }}"
            )
        return text + self.static_object(node.symbol)

    def static_object(self, symbol: Symbol) -> str:
        """What follows the setting of its first value."""
        if types.innermost(symbol.type).const or symbol not in self.homes.globals:
            return ""
        return f"testlab_keep({self.homes.pointer(symbol)}, {self.homes.size(symbol)});"

    def variable(self, symbol: Symbol) -> str:
        """C for the object that a variable names."""
        return self.homes.variable(symbol)

    def named(self, node: tree.Name) -> str:
        """The same, for one use of a variable."""
        symbol = node.symbol
        if symbol is not self._initialised or not (home := self.homes.pointer(symbol)):
            return self.variable(symbol)
        new = self.homes.new_home(symbol, self.line, has_value=False)
        return f"(*({home} = {home} ? {home} : {new}, &{self.variable(symbol)}))"

    def origin(self, kinds: str = "0") -> str:
        """Tells the runtime where the next call of the library stands."""
        return f'testlab_from({self.line}, "{self.homes.function}", {kinds})'

    def _top(self, item: Node) -> str:
        assert isinstance(item, tree.Declaration)
        return Printer.statement(self, item)

    def code_of(self, node: tree.FunctionDefinition) -> Iterable[Node]:
        """All the trees that will be written in a function."""
        return [node.body]

    def _definition(self, node: tree.FunctionDefinition) -> str:
        self._move_to(node)
        self.homes.locals, self.homes.flags = {}, {}
        header = self._kept.sizes(without_register(self.header(node)), node.body.origin.first)
        self.function = node
        self.homes.enter(node, self.code_of(node))
        self._declarators = {n.symbol: n for n in node.walk() if isinstance(n, tree.Declarator)}
        start = "" if node.name == self.uncounted else self._step()
        for symbol in filter(self.homes.pointer, node.parameters):
            home = self._home(symbol, has_value=True, is_copy=True)
            start += f" void *{self.homes.pointer(symbol)} TESTLAB_SCOPED = {home};"
        body = f"{self.block(node.body)}\n{self._missing_return()}"
        self.function = None
        return f"{header} {{ {self.homes.prologue()}{start}\n{body} }}"

    def header(self, node: tree.FunctionDefinition) -> str:
        return node.header

    def _move_to(self, node: Node) -> None:
        if node.place and node.place.extent.file in self._files:
            self.line = self._files[node.place.extent.file] + node.place.extent.line
            self._position = node.place.first

    def _step(self) -> str:
        return f"TESTLAB_STEP({self.line});"

    def _missing_return(self) -> str:
        assert self.function
        result, name = self.function.result, self.function.name
        if name == "main" and isinstance(result, Integer):
            return "return 0;"
        note, pattern = "", "0xFEFEFEFEFEFEFEFE"
        if not self._is_procedure(self.function):
            line = self.line - self.line % LINES_A_FILE + self.function.origin.extent.line
            note = f"testlab_no_result({c_string(f'the result of `{name}`')}, {line});"
            pattern = "testlab_pattern"
        match result:
            case Integer() | Pointer():
                return f"{{ {note} return {_converted(pattern, result)}; }}"
            case types.Real(name=spelt) | Record(layout=types.Layout(name=str(spelt))):
                fill = f"__builtin_memset(&testlab_r, (char){pattern}, sizeof testlab_r)"
                return f"{{ {note} {spelt} testlab_r; {fill}; return testlab_r; }}"
        return "return;" if result.unqualified() == types.VOID else ""

    def _is_procedure(self, function: tree.FunctionDefinition) -> bool:
        """Whether only tests call it, and it never gives a result, as old C says `void`."""
        if any(isinstance(node, tree.Return) and node.value for node in function.walk()):
            return False
        everything = (node for item in self.unit.items for node in item.walk())
        return not any(isinstance(n, tree.Name) and n.symbol is function.symbol for n in everything)

    # Statements

    def statement(self, node: Statement) -> str:
        self._move_to(node)
        match node:
            case tree.Jump(keyword="goto"):
                return f"{{ {self._step()} {super().statement(node)} }}"
            case tree.Declaration():
                return self._declaration(node)
            case tree.Label() | tree.Case():
                # A jump to here may have skipped the declaration of any local in scope.
                find, position = self.unit.scopes.find_at, node.origin.first
                visible = (s for s in self._declarators if find(s.name, position) is s)
                return super().statement(node) + "".join(map(self._prepare, visible))
        return super().statement(node)

    def returning(self, node: tree.Return) -> str:
        return super().returning(node) if node.value else self._missing_return()

    def loop_body(self, node: tree.Loop) -> str:
        return f"{{ {self._step()} {self.statement(node.body)} }}"

    def _declaration(self, node: tree.Declaration) -> str:
        """What must be done between two declarators initialises a further one, a pointer."""
        parts = []
        for declarator in node.declarators:
            parts.append(self.declarator(declarator))
            if declarator.symbol.is_automatic and (pointer := self._settle(declarator)):
                is_last = declarator is node.declarators[-1]  # `__auto_type` allows only one
                parts[-1] += f"; void *{pointer}" if is_last else f", *{pointer}"
        statics = (each.symbol for each in node.declarators if not each.symbol.is_automatic)
        specifiers = self.specifiers(node)
        if any(_may_vary(declarator.symbol) for declarator in node.declarators):
            specifiers = self._kept.sizes(specifiers, self._position)
        return f"{specifiers} {', '.join(parts)};{''.join(map(self._prepare, statics))}"

    def _settle(self, node: tree.Declarator) -> str:
        """A pointer's declarator that gives a new local its home, its flag or the pattern."""
        symbol, has_value = node.symbol, node.value is not None
        home, flag = self.homes.pointer(symbol), self.homes.flags.get(symbol)
        if home:
            is_copy = has_value and not _is_list(node.value)
            action = self._home(symbol, has_value=has_value, is_copy=is_copy)
            if symbol not in self.homes.early:
                return f"{home} TESTLAB_SCOPED = {action}"
            action = f"{home} = {action}"
        else:
            is_filled = has_value or isinstance(symbol.type, Integer | Pointer)
            if is_filled and not flag:
                return ""
            action = "(void *)0" if is_filled else _fill(symbol)
            action = f"{flag} = {has_value:d}, {action}" if flag else action
        self._count += 1
        return f"testlab_unused{self._count} = ({action})"

    def _home(self, symbol: Symbol, *, has_value: bool, is_copy: bool) -> str:
        old = str(self.homes.pointer(symbol)) if symbol in self.homes.early else "0"
        home = self.homes.new_home(symbol, self.line, has_value=has_value, old=old)
        if has_value and not is_copy:
            return padded(home, symbol.name, symbol.type)
        is_struct = is_copy and isinstance(symbol.type, Record)
        return f"testlab_stored({home}, sizeof {symbol.name})" if is_struct else home

    def _prepare(self, symbol: Symbol) -> str:
        """Make a variable ready, unless it is so already."""
        if flag := self.homes.flags.get(symbol):
            return f" if (!{flag}) {_fill(symbol)};"
        home, node = self.homes.pointer(symbol), self._declarators.get(symbol)
        if symbol.storage == "static" and home and node:
            new = self.homes.new_home(symbol, self.line, has_value=node.value is not None)
            return f" if (!{home}) {{ {home} = {new}; {self._first_value(node)} }}"
        if symbol.is_automatic and home and symbol in self.homes.early:
            return f" if (!{home}) {home} = {self._home(symbol, has_value=False, is_copy=False)};"
        return ""

    def specifiers(self, node: tree.Declaration) -> str:
        if any(each.symbol.storage == "register" for each in node.declarators):
            return re.sub(r"\bregister\b", "auto", node.specifiers)  # we need its address
        return node.specifiers

    def declarator(self, node: tree.Declarator) -> str:
        symbol, text = node.symbol, node.text
        if self.function and _may_vary(symbol):
            text = self._kept.declarator(node, node.place.first if node.place else self._position)
        if not node.value:
            is_word = symbol.is_automatic and isinstance(symbol.type, Integer | Pointer)
            return f"{text} = {_converted('testlab_pattern', symbol.type)}" if is_word else text
        outer = self._is_constant, self._initialised
        self._is_constant = not symbol.is_automatic
        self._initialised = symbol if symbol.is_automatic else None
        value = self._initial(node, node.value)
        self._is_constant, self._initialised = outer
        if symbol in self.homes.flags and not _is_list(node.value):
            value = f"({_fill(symbol)}, {value})"  # its own initialiser may read it
        return f"{text} = {value}"

    def _initial(self, parent: tree.Declarator | tree.Element, value: Expression) -> str:
        type = parent.symbol.type if isinstance(parent, tree.Declarator) else parent.type
        if isinstance(value, tree.String) and _keeps_text(value, type):
            return value.text
        return self.operand(parent, value)

    # Expressions

    def expression(self, node: Expression) -> str:
        if isinstance(node, tree.Name) and self.is_library(node):
            return stand_in(node.symbol.name)
        if self._is_constant:
            return super().expression(node)
        self._move_to(node)
        return self._checked(node) or super().expression(node)

    def _checked(self, node: Expression) -> str | None:
        match node:
            case _ if is_checked(node):
                return self.accesses.read(node)
            case tree.Name():
                return self.named(node)
            case tree.String():
                return self.homes.literal(node)
            case tree.Element():
                return f"{node.designator} {self._initial(node, node.value)}"
            case tree.Binary() if node.operator in rules.ASSIGNMENTS and is_checked(node.left):
                return self.accesses.change(node, node.left)
            case tree.Unary(operator="++" | "--") if is_checked(node.operand):
                return self.accesses.change(node, node.operand)
            case tree.Unary(operator="&") if is_checked(node.operand):
                return self.accesses.address(node.operand)
            case tree.Binary(operator="+" | "-", type=Pointer()):
                return self.accesses.moved(node)
            case tree.Binary():
                return operation(self, node)
            case tree.Call():
                return self._call(node)
            case tree.Cast(type=types.Void(), operand=tree.Name()):
                return "(void)0"  # which only says that the variable is not used
            case tree.Cast():
                type_name = self._kept.sizes(node.type_name, self._position)
                return f"({type_name}){self.operand(node, node.operand)}"
            case tree.Opaque():
                rewrite = self._kept.code if is_evaluated_text(node) else self._kept.sizes
                return rewrite(node.text, self._position)
            case tree.StatementExpression():
                return f"({{ {local_labels(node)}{self.block(node.body)[1:]})"
        return None

    def compound_literal(self, node: tree.Braces) -> str:
        """The address of its home."""
        line, text = self.line, Printer.expression(self, node)
        described = f'testlab_c, sizeof *testlab_c, 0, "a compound literal", {line}'
        if self.function:
            pointer = self.homes.unnamed()
            home = f"{pointer} = testlab_home({pointer}, TESTLAB_LOCAL, {described})"
        else:
            home = f"testlab_keep(testlab_home(0, TESTLAB_LASTING, {described}), sizeof *testlab_c)"
        home = padded(home, "*testlab_c", node.type)
        return f"({{ __auto_type testlab_c = &{text}; (__typeof__(testlab_c))({home}); }})"

    def _call(self, node: tree.Call) -> str | None:
        callee = node.callee
        if not isinstance(callee, tree.Name) or callee.symbol.kind != "function":
            return library_call(self, node, "")
        if not self.is_library(callee):
            return None
        if ending := libc.STOPS.get(callee.symbol.name):
            return f"testlab_stop({ending}, {self.line})"
        return library_call(self, node, callee.symbol.name)

    def is_library(self, node: tree.Name) -> bool:
        symbol = node.symbol
        is_external = symbol.kind == "function" and symbol.storage == "extern"
        return is_external and symbol.name not in self.defined


def without_register(header: str) -> str:
    """A function's header, such that its parameters have addresses."""
    return re.sub(r"\bregister\b", "", _IMPLICIT_INT.sub("int ", header))


def local_labels(node: Node) -> str:
    """Declare the labels inside a node as local, so that it can be written out twice."""
    names = [each.name for each in node.walk() if isinstance(each, tree.Label)]
    return f"__label__ {', '.join(names)}; " if names else ""


def _converted(pattern: str, type: Type) -> str:
    return f"(void *){pattern}" if isinstance(type, Pointer) else pattern


def _fill(symbol: Symbol) -> str:
    return f"testlab_fill(&{symbol.name}, sizeof {symbol.name})"


def _may_vary(symbol: Symbol) -> bool:
    """Whether its type may have a variable length."""
    return symbol.is_automatic or symbol.kind == "typedef"


def _is_list(value: Expression | None) -> bool:
    return isinstance(value, tree.Braces) and not value.type_name


def _keeps_text(value: tree.String, target: Type) -> bool:
    """Whether a string in an initialiser gives its characters, or may do, and not its address."""
    return fills_array(value, target) or isinstance(target, types.Unknown)


def _holds_address(value: Expression, target: Type) -> bool:
    if _is_list(value):
        elements = (each for each in value.children() if isinstance(each, tree.Element))
        return any(_holds_address(element.value, element.type) for element in elements)
    if isinstance(value, tree.String):
        return not _keeps_text(value, target)
    return any(
        isinstance(node, tree.String | tree.Braces)
        or (isinstance(node, tree.Name) and node.symbol.kind == "variable")
        for node in evaluated(value)
    )
