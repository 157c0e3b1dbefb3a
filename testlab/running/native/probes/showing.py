"""A probe that shows what a test gets from the code under test, and what it looks at."""

from collections.abc import Container, Mapping
from typing import Any, Literal, NamedTuple

from testlab.c import tree, types
from testlab.c.tree import Expression, FunctionDefinition, Node, Symbol
from testlab.c.types import Pointer, Record, Type
from testlab.running.native.instrumenter.declarations import visible_at
from testlab.running.native.instrumenter.writer import UnitWriter
from testlab.running.native.probes import watch
from testlab.running.native.probes.probe import Probe

_HEADER = 4  # numbers before a value, as `testlab_show` in the runtime writes them
Role = Literal["look", "result", "variable", "parameter", "call", "errors"]
_OF_STREAMS = {"call": "FILES", "errors": "ERRORS"}
_ADDRESS = Pointer(types.VOID)


class Shown(NamedTuple):
    """A place at which a run shows a value. A call shows only the output and the files so far."""

    role: Role
    node: Node
    type: Type
    name: str = ""  # of a variable or a parameter

    def value_at(self, states: bytes, position: int) -> Any:
        reader = watch.StateReader(states, position)
        for _ in range(_HEADER):
            reader.number()
        return reader.object(self.type)


class Showing(Probe):
    """The marks of a traced run are then positions in `shown`, each with a state of one value."""

    def __init__(
        self,
        calls: Mapping[Node, bool],
        callbacks: Container[FunctionDefinition],
        looks: Mapping[Node, bool],
    ) -> None:
        """After each of the `calls` it shows the variables, and the result if it maps to true.

        It shows the value of each of the `looks`, with what it points to if it maps to true.
        """
        self._calls, self._callbacks, self._looks = calls, callbacks, looks
        self._variables: list[Symbol] = []
        self.shown: list[Shown] = []

    def entering(self, writer: UnitWriter, function: FunctionDefinition) -> str:
        declared = (node.symbol for node in function.walk() if isinstance(node, tree.Declarator))
        globals = filter(writer.homes.pointer, writer.unit.scopes.globals.values())
        symbols = dict.fromkeys([*function.parameters, *declared, *globals])
        self._variables = [symbol for symbol in symbols if _can_change(writer, symbol)]
        given = function.parameters if function in self._callbacks else ()
        return "".join(self._variable(writer, "parameter", function, symbol) for symbol in given)

    def expression(self, writer: UnitWriter, node: Expression, text: str) -> str:
        if writer.is_in_alternative or not (node in self._calls or node in self._looks):
            return text
        type, shows = types.decayed(node.type), ""
        if isinstance(node, tree.Member) and node.is_bit_field:
            type, text = types.promoted(type), f"+({text})"
        if node in self._calls:
            if self._calls[node] and type != types.VOID:
                shows += self._show(Shown("result", node, type), "testlab_got")
            for symbol in visible_at(writer, node, self._variables):
                if symbol.ready <= node.origin.first:
                    shows += self._variable(writer, "variable", node, symbol)
            shows += self._show(Shown("call", node, types.INT), "(int){0}")
            shows += self._show(Shown("errors", node, types.INT), "(int){0}")
        if node in self._looks:
            is_address = isinstance(type, Pointer) and not self._looks[node]
            shows += self._show(
                Shown("look", node, _ADDRESS if is_address else type), "testlab_got"
            )
        if type == types.VOID:
            return f"({{ {text}; {shows} }})"
        return f"({{ __auto_type testlab_got = ({text}); {shows} testlab_got; }})"

    def _variable(self, writer: UnitWriter, role: Role, node: Node, symbol: Symbol) -> str:
        shown = Shown(role, node, symbol.type, symbol.name)
        return self._show(shown, writer.homes.variable(symbol))

    def _show(self, shown: Shown, lvalue: str) -> str:
        self.shown.append(shown)
        described = watch.describe(lvalue, shown.type, len(self.shown) - 1)
        compared = "HANDLE" if _is_handle(shown.type) else "CONTENTS"
        compared = _OF_STREAMS.get(shown.role, compared)
        return f"{{ {described} testlab_show(&testlab_variable, TESTLAB_{compared}); }}"


def _can_change(writer: UnitWriter, symbol: Symbol) -> bool:
    inner = types.innermost(symbol.type)
    is_complete = getattr(symbol.type, "sized", True) and not _is_incomplete(inner)
    is_defined = symbol.storage != "extern" or bool(writer.homes.pointer(symbol))
    is_fixed = inner.const and inner.is_arithmetic
    return symbol.kind == "variable" and is_complete and is_defined and not is_fixed


def _is_handle(type: Type) -> bool:
    """Whether it points to what only the module can look into. Then its address alone counts."""
    return isinstance(type, Pointer) and _is_incomplete(type.target)


def _is_incomplete(type: Type) -> bool:
    return isinstance(type, Record) and type.layout.fields is None
