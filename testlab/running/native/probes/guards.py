"""Write the C that keeps each variable's last value, and reports it after each call."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Self

from testlab.c import tree, types
from testlab.c.tree import FunctionDefinition, Statement, Symbol
from testlab.c.types import Array, Type
from testlab.running.native import harness
from testlab.running.native.build import Executable, build
from testlab.running.native.instrumenter.instrumenter import Instrumenter
from testlab.running.wire import as_passed
from testlab.suites.interface import Interface
from testlab.suites.values import is_text
from testlab.suites.variables import Variable

Numbered = dict[int, Variable]


class Guarded(Instrumenter):
    """A caller cannot see a local. So each has a guard, which copies it as its scope ends."""

    def watching(self, variables: Numbered, number: int) -> Self:
        self._own = {n: each for n, each in variables.items() if each.unit is self.unit}
        self._number = number
        self._copies = {v: f"testlab_last{n}" for n, v in self._own.items() if v.function}
        self._parts: dict[Symbol | None, list[Variable]] = defaultdict(list)
        for variable in self._copies:
            self._parts[variable.symbol].append(variable)
        return self

    def text(self) -> str:
        writer, reports = _Writer(f"u{self._number}"), []
        for number, variable in self._own.items():
            assert variable.symbol
            if copy := self._copies.get(variable):
                value = f"(*({harness.spell(variable.type)} *){copy})"
                reports.append(f"if ({copy}) {{ {writer.variable(number, value, variable.type)} }}")
                if variable.symbol.is_automatic:  # a static keeps its value for the next call
                    reports.append(f"{copy} = 0;")
            else:
                value = self.variable(variable.symbol) + variable.path
                reports.append(writer.variable(number, value, variable.type))
        copies = (f"static void *{copy};" for copy in self._copies.values())
        report = f"void testlab_put_variables{self._number}(void) {{"
        return "\n".join([*copies, super().text(), *writer.functions(), report, *reports, "}"])

    def set_up(self) -> str:
        copies = self._copies.values()
        return super().set_up() + "".join(f"testlab_keep(&{c}, sizeof {c});" for c in copies)

    def block(self, node: tree.Block) -> str:
        if not self.function or node is not self.function.body:
            return super().block(node)
        return f"{{{self._guards(self.function.parameters)}{super().block(node)[1:]}"

    def statement(self, node: Statement) -> str:
        text = super().statement(node)
        if isinstance(node, tree.Declaration):
            return text + self._guards(declarator.symbol for declarator in node.declarators)
        return text

    def _guards(self, symbols: Iterable[Symbol]) -> str:
        guards = []
        for symbol in symbols:
            flag = f"&{self.homes.flags[symbol]}" if symbol in self.homes.flags else "0"
            for part in self._parts.get(symbol, ()):
                value = self.variable(symbol) + part.path
                guards.append(f" TESTLAB_GUARD({value}, {flag}, {self._copies[part]});")
        return "".join(guards)


class _Writer(harness.Writer):
    """A text counts as far as its NUL, which is what a person would write down."""

    def put(self, lvalue: str, type: Type) -> str:
        if isinstance(type, Array) and is_text(type):
            return f"testlab_put_chars({lvalue}, sizeof {lvalue});"
        return super().put(lvalue, type)

    def variable(self, number: int, lvalue: str, type: Type) -> str:
        is_plain = types.innermost(type).is_arithmetic
        return _part(number, self.put(lvalue, type) if is_plain else self.observe(lvalue, type))


def _part(number: int, code: str, *, is_printed: bool = False) -> str:
    return f"testlab_begin_variable({number}); {code} testlab_end_variable({int(is_printed)});"


def build_guarded(
    writers: Sequence[Guarded], interface: Interface, variables: Numbered, probes: int = 0
) -> Executable:
    for number, each in enumerate(writers):
        each.watching(variables, number)
    return build(writers, interface, probes, partial(_harness, variables, len(writers)))


def _harness(
    variables: Numbered, units: int, interface: Interface, function: FunctionDefinition
) -> str:
    writer, returned = _Writer("entry", interface.static_limits), []
    reports = (f"testlab_put_variables{number}" for number in range(units))
    always = [f"void {name}(void); {name}();" for name in reports]
    for number, each in variables.items():
        if each.symbol:
            continue
        if each.root in interface.parameters:
            returned.append(_argument(writer, number, each, interface))
        elif each.root == "stdout":
            always.append(_part(number, "", is_printed=True))
        elif each.root == interface.stderr:
            always.append(_part(number, "testlab_put_errors();"))
        elif each.root == "exit" or interface.is_main:
            always.append(f"testlab_put_status({number});")
        else:
            returned.append(writer.variable(number, f"testlab_result{each.path}", each.type))
    return harness.around(interface, function, writer, "\n".join(always), "\n".join(returned))


def _argument(writer: _Writer, number: int, variable: Variable, interface: Interface) -> str:
    name = f"testlab_argument{list(interface.parameters).index(variable.root)}"
    if not variable.is_through:
        return writer.variable(number, name, as_passed(variable.type))
    assert isinstance(variable.type, types.Pointer)
    count = f"testlab_put_elements({name}, sizeof *{name}, 0, 1)"
    field = writer.put(f"{name}[testlab_i]{variable.path}", variable.type.target)
    loop = f"for (long testlab_i = 0, testlab_n = {count}; testlab_i < testlab_n; testlab_i++)"
    return _part(number, f"{loop} {{ {field} }}")
