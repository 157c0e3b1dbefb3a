"""Write the C that keeps each variable's last value, and reports it after each call."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Self

from testlab.c import tree, types
from testlab.c.tree import Expression, FunctionDefinition, Statement, Symbol
from testlab.c.types import Array, Type
from testlab.execution import harness
from testlab.execution.build import Executable, build
from testlab.execution.instrument import Instrumenter
from testlab.execution.interface import Interface
from testlab.execution.last_values.variables import Variable, written_name
from testlab.execution.runtime_cache import RUNTIME
from testlab.execution.values import is_text
from testlab.execution.wire import as_passed

Numbered = dict[int, Variable]
_STATES = {"never": "TESTLAB_SET", "pattern": "TESTLAB_ASK", "flag": "TESTLAB_UNSET"}


class Guards:
    """The C around the watched locals, for the engine and for exported tests alike."""

    def __init__(
        self,
        variables: Iterable[tuple[int, Variable]],
        object_of: Callable[[Symbol], str] = lambda symbol: symbol.name,
    ) -> None:
        self._object = object_of
        self.copies = {
            each: f"testlab_{re.sub(r'[^A-Za-z0-9]+', '_', each.name)}_{number}"
            for number, each in variables
            if each.function
        }
        self._parts: dict[Symbol | None, list[Variable]] = defaultdict(list)
        for each in self.copies:
            self._parts[each.symbol].append(each)

    def definitions(self) -> str:
        lines = [(RUNTIME / "guards.h").read_text()]
        for each, copy in self.copies.items():
            type, lengths = each.type, ""
            while isinstance(type, Array):
                lengths += f"[{type.length}]"
                type = type.element
            fields = f"char testlab_is_set; {type} testlab_value{lengths};"
            lines.append(f"static struct {{ {fields} }} {copy};")
        return "\n".join(lines) + "\n"

    def after(self, symbols: Iterable[Symbol]) -> str:
        """What follows the declaration of these."""
        return "".join(
            f" TESTLAB_WATCH({self._object(symbol)}{v.path}, {self.copies[v]}, {_STATES[v.unset]});"
            for symbol in symbols
            for v in self._parts.get(symbol, ())
        )

    def assigned(self, symbol: Symbol) -> str:
        """What stands for a variable where it is assigned to, if its guard must be told."""
        flagged = [each for each in self._parts.get(symbol, ()) if each.unset == "flag"]
        target = self._object(symbol)
        return "".join(f"TESTLAB_ASSIGNED({target}, {self.copies[v]})" for v in flagged)

    def forgetting(self) -> str:
        """What ends a call. A static keeps its value for the next."""
        passing = (copy for v, copy in self.copies.items() if v.symbol and v.symbol.is_automatic)
        return "".join(f"    {copy}.testlab_is_set = 0;\n" for copy in passing)


class Guarded(Instrumenter):
    def watching(self, variables: Numbered, number: int) -> Self:
        self._own = {n: each for n, each in variables.items() if each.unit is self.unit}
        self._guards, self._number = Guards(self._own.items(), self.variable), number
        self._guarded: set[Symbol] = set()
        self._target: Expression | None = None
        return self

    def text(self) -> str:
        writer, copies, reports = _Writer(f"u{self._number}"), self._guards.copies, []
        for number, each in self._own.items():
            if copy := copies.get(each):
                report = writer.variable(number, f"{copy}.testlab_value", each.type)
                reports.append(f"if ({copy}.testlab_is_set) {{ {report} }}")
            else:
                root = self.variable(each.symbol) if each.symbol else each.root
                reports.append(writer.variable(number, root + each.path, each.type))
        body = "\n".join([*reports, self._guards.forgetting()])
        report = f"void testlab_put_variables{self._number}(void) {{\n{body}}}"
        return "\n".join([self._guards.definitions(), super().text(), *writer.functions(), report])

    def set_up(self) -> str:
        copies = self._guards.copies.values()
        return super().set_up() + "".join(f"testlab_keep(&{c}, sizeof {c});" for c in copies)

    def block(self, node: tree.Block) -> str:
        if not self.function or node is not self.function.body:
            return super().block(node)
        return f"{{{self._guards.after(self.function.parameters)}{super().block(node)[1:]}"

    def statement(self, node: Statement) -> str:
        text = super().statement(node)
        if not isinstance(node, tree.Declaration):
            return text
        symbols = [each.symbol for each in node.declarators]
        self._guarded.update(symbols)
        return text + self._guards.after(symbols)

    def expression(self, node: Expression) -> str:
        outer, self._target = self._target, written_name(node)
        text = super().expression(node)
        self._target = outer
        return text

    def named(self, node: tree.Name) -> str:
        is_target = node is self._target and node.symbol in self._guarded
        return (is_target and self._guards.assigned(node.symbol)) or super().named(node)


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
    writer, returned = _Writer("entry"), []
    reports = (f"testlab_put_variables{number}" for number in range(units))
    always = [f"void {name}(void); {name}();" for name in reports]
    for number, each in variables.items():
        if each.symbol:
            continue
        if each.root in interface.parameters:
            returned.append(_argument(writer, number, each, interface))
        elif each.root == "stdout":
            always.append(_part(number, "", is_printed=True))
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
    count = f"testlab_put_pointer({name}, sizeof *{name}, 0)"
    field = writer.put(f"{name}[testlab_i]{variable.path}", variable.type.target)
    loop = f"for (long testlab_i = 0, testlab_n = {count}; testlab_i < testlab_n; testlab_i++)"
    return _part(number, f"{loop} {{ {field} }}")
