"""The small C functions that ABS and SAN call. A saved mutant starts with the one that it needs."""

from dataclasses import dataclass

from testlab.c import rules, tree, types
from testlab.c.tree import Expression, Symbol
from testlab.c.unit import Unit

_DEFINITIONS = {
    "abs_of": "static {type} {name}({type} x) {{ return x < 0 ? -x : x; }}",
    "trap_on_zero": "static {type} {name}({type} x) {{ if (x == 0) __builtin_trap(); return x; }}",
    "trap": "static void {name}(void) {{ __builtin_trap(); }}",
}


@dataclass(eq=False)
class Helper(Symbol):
    role: str = ""

    def definition(self, name: str) -> str:
        assert isinstance(self.type, types.Function)
        return _DEFINITIONS[self.role].format(type=self.type.result, name=name)


def call(role: str, unit: Unit, *arguments: Expression) -> tree.Call:
    name = role
    while name in unit.names or name in unit.macros.bodies:
        name += "_"
    parameters = tuple(types.promoted(argument.type) for argument in arguments)
    type = types.Function(parameters[0] if parameters else types.VOID, parameters)
    return rules.call(rules.name(Helper(name, type, "function", "static", role=role)), *arguments)


def is_helper_call(node: tree.Node) -> bool:
    match node:
        case tree.Call(callee=tree.Name(symbol=Helper())):
            return True
    return False


def helper_in(node: tree.Node) -> Helper | None:
    """The helper that a replacement calls. It is always at the front."""
    while True:
        if isinstance(node, tree.Name) and isinstance(node.symbol, Helper):
            return node.symbol
        first = next(node.children(), None)
        if node.place or first is None:
            return None
        node = first
