"""A probe that keeps each variable's last value, and reports it after each call."""

from collections import defaultdict
from collections.abc import Iterable

from testlab.c import tree, types
from testlab.c.tree import FunctionDefinition, Statement, Symbol
from testlab.c.types import Array, Type
from testlab.running.native import harness
from testlab.running.native.instrumenter.writer import UnitWriter
from testlab.running.native.probes.probe import Probe
from testlab.running.target import Target
from testlab.running.wire import as_passed
from testlab.suites.interface import Interface
from testlab.suites.values import is_text
from testlab.suites.variables import Variable

Numbered = dict[int, Variable]


class LastValueGuards(Probe):
    """A caller cannot see a local. So each has a guard, which copies it as its scope ends.

    A run then reports these variables in place of what is usually observed.
    """

    def __init__(self, target: Target, variables: Numbered | None = None) -> None:
        """By default the variables are all that can be watched, numbered in their order."""
        if variables is None:
            variables = dict(enumerate(target.variables.watched.values()))
        self._target, self._variables = target, variables
        self._copies: dict[Variable, str] = {}  # the pointer to the copy of each local
        self._parts: dict[Symbol | None, list[Variable]] = defaultdict(list)  # a struct has several
        for number, variable in variables.items():
            if variable.unit and variable.function:
                self._copies[variable] = f"testlab_last{number}"
                self._parts[variable.symbol].append(variable)

    def entering(self, writer: UnitWriter, function: FunctionDefinition) -> str:
        return self._guards(writer, function.parameters)

    def statement(self, writer: UnitWriter, node: Statement, text: str) -> str:
        if isinstance(node, tree.Declaration):
            return text + self._guards(writer, [part.symbol for part in node.declarators])
        return text

    def set_up(self, writer: UnitWriter) -> str:
        return "".join(f"testlab_keep(&{copy}, sizeof {copy});" for copy in self._copies_in(writer))

    def file(self, writer: UnitWriter, text: str) -> str:
        values, reports = _LastValueWriter(f"u{writer.number}"), []
        for number, variable in self._variables.items():
            if variable.unit is not writer.unit:
                continue
            assert variable.symbol
            if copy := self._copies.get(variable):
                value = f"(*({harness.spell(variable.type)} *){copy})"
                reports.append(f"if ({copy}) {{ {values.variable(number, value, variable.type)} }}")
                if variable.symbol.is_automatic:  # a static keeps its value for the next call
                    reports.append(f"{copy} = 0;")
            else:
                whole = writer.homes.variable(variable.symbol)
                reports.append(values.field(number, whole, variable))
        copies = [f"static void *{copy};" for copy in self._copies_in(writer)]
        header = f"void testlab_put_variables{writer.number}(void) {{"
        return "\n".join([*copies, text, *values.functions(), header, *reports, "}"])

    def harness(self, entry: FunctionDefinition) -> str:
        interface = self._target.interface
        values, returned = _LastValueWriter("entry", interface.static_limits), []
        reports = (f"testlab_put_variables{number}" for number in range(len(self._target.units)))
        always = [f"void {name}(void); {name}();" for name in reports]
        for number, variable in self._variables.items():
            if variable.symbol:  # its own unit reports it
                continue
            if variable.root in interface.parameters:
                returned.append(_argument(values, number, variable, interface))
            elif variable.root == "stdout":
                always.append(_part(number, "", is_printed=True))
            elif variable.root == interface.stderr:
                always.append(_part(number, "testlab_put_errors();"))
            elif variable.root == "exit" or interface.is_main:
                always.append(f"testlab_put_status({number});")
            else:
                returned.append(values.field(number, "testlab_result", variable))
        return harness.around(interface, entry, values, "\n".join(always), "\n".join(returned))

    def _copies_in(self, writer: UnitWriter) -> list[str]:
        return [copy for variable, copy in self._copies.items() if variable.unit is writer.unit]

    def _guards(self, writer: UnitWriter, symbols: Iterable[Symbol]) -> str:
        homes, guards = writer.homes, []
        for symbol in symbols:
            flag = f"&{homes.flags[symbol]}" if symbol in homes.flags else "0"
            for part in self._parts.get(symbol, ()):
                value = homes.variable(symbol) + part.path
                guards.append(f" TESTLAB_GUARD({value}, {flag}, {self._copies[part]});")
        return "".join(guards)


class _LastValueWriter(harness.HarnessWriter):
    """A text counts as far as its NUL, which is what a person would write down."""

    def put(self, lvalue: str, type: Type) -> str:
        if isinstance(type, Array) and is_text(type):
            return f"testlab_put_chars({lvalue}, sizeof {lvalue});"
        return super().put(lvalue, type)

    def variable(self, number: int, lvalue: str, type: Type) -> str:
        is_plain = types.innermost(type).is_arithmetic
        return _part(number, self.put(lvalue, type) if is_plain else self.observe(lvalue, type))

    def field(self, number: int, whole: str, variable: Variable) -> str:
        """A variable that may be a field of a struct, and then may be unset."""
        lvalue = whole + variable.path
        if variable.is_field and isinstance(variable.type, types.Integer):
            return _part(number, self.put_part(lvalue, variable.type))
        return self.variable(number, lvalue, variable.type)


def _part(number: int, code: str, *, is_printed: bool = False) -> str:
    return f"testlab_begin_variable({number}); {code} testlab_end_variable({int(is_printed)});"


def _argument(
    values: _LastValueWriter, number: int, variable: Variable, interface: Interface
) -> str:
    name = f"testlab_argument{list(interface.parameters).index(variable.root)}"
    if not variable.is_through:
        return values.variable(number, name, as_passed(variable.type))
    assert isinstance(variable.type, types.Pointer)
    count = f"testlab_put_elements({name}, sizeof *{name}, 0, 1)"
    put = values.put_part if variable.is_field else values.put
    field = put(f"{name}[testlab_i]{variable.path}", variable.type.target)
    loop = f"for (long testlab_i = 0, testlab_n = {count}; testlab_i < testlab_n; testlab_i++)"
    return _part(number, f"{loop} {{ {field} }}")
