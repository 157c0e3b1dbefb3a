"""A C condition in a formula or an assumption, as a typed expression."""

import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from testlab.c import library, rules, tree, types
from testlab.c.reading import snippets
from testlab.c.source import File, Span
from testlab.c.tree import Expression, FunctionDefinition, Symbol
from testlab.flow.graph import FlowNode
from testlab.programs.program import Program
from testlab.support.errors import LabError, unknown
from testlab.support.wording import count

MAX_DEPTH = 200
_ORDERINGS, _EQUALITIES = ("<", "<=", ">", ">="), ("==", "!=")
_APART = Symbol("apart", types.Function(types.INT, None), "function")


@dataclass(eq=False, slots=True)
class Apart(tree.Number):
    """`apart(a, b)` in an assumption: nothing that `a` leads to overlaps anything that `b` does.

    A test's arguments never overlap, so its value is 1. It narrows only what a proof speaks of.
    """

    variables: frozenset[Symbol]


class Scope:
    """What names mean just before a node runs, or else just after.

    Globals and functions are in scope everywhere, wherever they are declared.
    """

    def __init__(
        self,
        program: Program,
        function: str,
        node: FlowNode,
        result: Symbol | None = None,
        *,
        is_after: bool = False,
    ) -> None:
        definition = program.graphs[function].function
        self.program, self.result = program, result
        self.unit = next(unit for unit in program.units if definition in unit.functions)
        self.position = position(definition, node, is_after=is_after)

    def find(self, name: str) -> Symbol | None:
        units = (self.unit, *self.program.units)
        found = [self.unit.scopes.find_at(name, self.position)]
        found += [unit.scopes.globals.get(name) for unit in units]
        own = (symbol for symbol in found if symbol and symbol.start >= 0)
        result = self.result if self.result and self.result.name == name else None
        built_in = _APART if name == "apart" else snippets.library_functions().get(name)
        return next(own, None) or result or built_in or found[0]

    def variables(self) -> Iterator[str]:
        for name in sorted({"result"}.union(*(unit.names for unit in self.program.units))):
            symbol = self.find(name)
            if symbol and symbol.kind == "variable" and symbol.start != tree.LIBRARY:
                yield name


def position(function: FunctionDefinition, node: FlowNode, *, is_after: bool = False) -> int:
    """Where a node starts among its unit's tokens, or else where it ends."""
    if node.syntax:
        return node.syntax.origin.last if is_after else node.syntax.origin.first
    return function.body.origin.first if node.kind == "entry" else function.body.origin.last


def assumption(program: Program, text: str | None) -> Expression | None:
    """A condition on the entry's parameters and the globals. Blank text assumes nothing."""
    if text is not None and not isinstance(text, str):
        shown = reprlib.repr(text)
        raise LabError(f'An assumption is C in a string, such as "n >= 0", and not {shown}.')
    if text is None or not text.strip():
        return None
    scope = Scope(program, program.entry, program.entry_graph.entry)
    return read(Span(File("assumption", text), 0, len(text)), [scope], is_assumed=True)[0]


def kept_apart(assumption: Expression | None) -> set[frozenset[Symbol]]:
    """The pairs of variables that an assumption says do not overlap."""
    nodes = assumption.walk() if assumption else ()
    return {node.variables for node in nodes if isinstance(node, Apart)}


def _with_apart(node: Expression) -> Expression:
    """An assumption in which each `apart(a, b)` that `&&` joins to the rest is an `Apart`."""
    match node:
        case tree.Binary(operator="&&"):
            return replace(node, left=_with_apart(node.left), right=_with_apart(node.right))
        case tree.Call(callee=tree.Name(symbol=symbol)) if symbol is _APART:
            variables = frozenset(map(_apart_variable, node.arguments))
            if len(node.arguments) != 2 or len(variables) != 2:
                problem = "apart takes two different pointers, as in apart(a, b)"
                raise LabError(caret(node).point(problem))
            return Apart(types.INT, "1", 1, variables, place=node.place)
    return node


def _apart_variable(argument: Expression) -> Symbol:
    match argument:
        case tree.Name(symbol=Symbol(kind="variable") as symbol) if _has_address(symbol.type):
            return symbol
        case tree.Unary(operator="&", operand=tree.Name(symbol=Symbol(kind="variable") as symbol)):
            if not symbol.is_automatic:
                return symbol
    problem = "apart takes the name of a pointer or an array, or the address of a global"
    raise LabError(argument.origin.extent.point(problem))


def _has_address(type: types.Type) -> bool:
    if isinstance(type, types.Record):
        return any(isinstance(types.innermost(f.type), types.Pointer) for f in type.fields())
    return isinstance(type, types.Pointer | types.Array)


def read(where: Span, scopes: list[Scope], *, is_assumed: bool = False) -> list[Expression | None]:
    """The condition in each scope, or None where it makes no sense. It must in at least one."""
    units = scopes[0].program.units
    tokens = {unit: snippets.expand(where, (unit, *units)) for unit in units}
    names = {unit: dict.fromkeys(token.text for token in found) for unit, found in tokens.items()}
    keys = [(scope.unit, *map(scope.find, names[scope.unit])) for scope in scopes]
    end = where._replace(start=where.end)
    readings: dict[object, Expression] = {}
    errors: list[LabError] = []
    missing: list[list[tree.Name]] = []
    # Scopes that give the names the same meanings share one expression.
    for key, scope in dict(zip(keys, scopes, strict=True)).items():
        try:
            found = snippets.read(tokens[scope.unit], end, scope.unit, scope.find)
            if absent := [name for name in _names(found) if not scope.find(name.symbol.name)]:
                missing.append(absent)
            else:
                readings[key] = _checked(_with_apart(found) if is_assumed else found, scope.program)
        except LabError as error:
            errors.append(error)
    if not readings:
        raise errors[0] if errors else _out_of_scope(min(missing, key=len), scopes)
    return [readings.get(key) for key in keys]


def _names(node: tree.Node) -> list[tree.Name]:
    return [inner for inner in node.walk() if isinstance(inner, tree.Name)]


def _out_of_scope(absent: list[tree.Name], scopes: list[Scope]) -> LabError:
    nowhere = [name for name in absent if not any(s.find(name.symbol.name) for s in scopes)]
    node, program = (nowhere or absent)[0], scopes[0].program
    name = node.symbol.name
    if not nowhere:
        problem = f"`{name}` is never in scope together with the condition's other variables"
    elif node.symbol.kind == "function" and scopes[0].unit.macros.takes_arguments(name):
        problem = f"`{name}` is a macro with parameters. Write out what it stands for"
    elif node.symbol.kind == "function":
        problem = unknown("function", name, [*program.graphs, *snippets.library_functions()])
    else:
        known = dict.fromkeys(variable for scope in scopes for variable in scope.variables())
        enumerators = (constant for constant in program.interface.enumerators if constant[0] != "_")
        problem = unknown("variable", name, [*known, *enumerators])
    return LabError(node.origin.extent.point(problem))


def _checked(condition: Expression, program: Program) -> Expression:
    level: list[tree.Node] = [condition]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in node.children()]
    if level:
        raise LabError(f"The condition nests past the limit of {MAX_DEPTH} levels.")
    nodes = [node for node in condition.walk() if isinstance(node, Expression)]
    # An operand's type is at fault before its operator's, but a slip explains both.
    problems = [(node, slip(node)) for node in nodes]
    problems += [(node, _type_error(node, program)) for node in reversed(nodes)]
    if not (condition.type.is_scalar or isinstance(condition.type, types.Array)):
        problems.append((condition, f"a condition is true or false, but this is {condition.type}"))
    for node, problem in problems:
        if problem:
            raise LabError(caret(node).point(problem))
    return condition


def caret(node: Expression) -> Span:
    """An infix operator, or else the start of the node."""
    whole = node.origin.extent
    if not isinstance(node, tree.Binary):
        return whole
    start = whole.file.text.find(node.operator, node.left.origin.extent.end, whole.end)
    return whole._replace(start=max(start, whole.start))


def slip(node: Expression) -> str:
    """What is wrong with C that compiles, but changes something or cannot be what was meant."""
    match node:
        case tree.Binary(operator="="):
            return "`=` assigns, and a condition may change nothing. To compare, write =="
        case tree.Binary() | tree.Unary() if node.operator in rules.ASSIGNMENTS + rules.INCREMENTS:
            return f"`{node.operator}` changes a variable, and a condition may change nothing"
        case tree.Binary(operator=","):
            return "a comma discards what is on its left. Join conditions with &&"
        case tree.Binary(operator="==" | "!=") if tree.String in map(type, node.children()):
            return "this compares addresses. To compare strings, write strcmp(a, b) == 0"
        case tree.Binary(left=tree.Binary() as left) if _is_chain(left, node):
            a, b, c = (_typed(operand) for operand in (left.left, left.right, node.right))
            remedy = f"{a} {left.operator} {b} && {b} {node.operator} {c}"
            return f"comparisons do not chain in C. Write {remedy}"
    return ""


def _is_chain(left: tree.Binary, node: tree.Binary) -> bool:
    is_alike = any({left.operator, node.operator} <= {*kind} for kind in (_ORDERINGS, _EQUALITIES))
    return is_alike and left.origin.first == node.origin.first  # else it is in parentheses


def _typed(node: Expression) -> str:
    return node.origin.extent.text


def _type_error(node: Expression, program: Program) -> str:
    operands = [str(child.type) for child in node.children() if isinstance(child, Expression)]
    match node:
        case tree.Call():
            return _call_error(node, program)
        case tree.Name(symbol=Symbol(kind="variable", start=tree.LIBRARY)):
            return f"`{node.symbol.name}` belongs to the C library, and a condition cannot read it"
        case tree.Name(type=types.Unknown()) | tree.String(type=types.Array(length=None)):
            return "testlab does not model the type of this"
        case tree.Number(value=None) | tree.Opaque(value=None):
            return "testlab cannot work out this constant"
        case tree.Member() if not rules.is_well_typed(node):
            whole = rules.unary("*", node.operand) if node.operator == "->" else node.operand
            if isinstance(whole.type, types.Record):
                return unknown("field", node.name, [str(f.name) for f in whole.type.fields()])
            return f"`{node.operator}` does not apply to {node.operand.type}"
        case tree.Conditional() if not types.decayed(node.condition.type).is_scalar:
            return f"`?` does not apply to {node.condition.type}"
        case tree.Cast() if not (
            node.type.is_scalar and types.decayed(node.operand.type).is_scalar
        ):
            return f"{node.operand.type} cannot be cast to {node.type}"
    if rules.is_well_typed(node):
        return ""
    what = f"`{node.operator}`" if isinstance(node, tree.Binary | tree.Unary) else "`[]`"
    return f"{what} does not apply to {' and '.join(operands) or node.type}"


def _call_error(call: tree.Call, program: Program) -> str:
    if not isinstance(call.callee, tree.Name) or call.callee.symbol.kind != "function":
        return "a condition can call only a function, and by its name"
    name, signature = call.callee.symbol.name, rules.signature(call.callee)
    parameters = signature.parameters
    if call.callee.symbol is _APART:
        return "apart(a, b) can stand only in an assumption, alone or joined to the rest by &&"
    if name in program.graphs:
        parameters = tuple(parameter.type for parameter in program.graphs[name].function.parameters)
        if static := _static_in(name, program):
            return f"a condition cannot call {name}, which keeps state in the static `{static}`"
    elif name not in library.PURE:
        return f"a condition cannot call {name}, which may change something"
    if parameters is None or signature.variadic:
        return ""
    if len(call.arguments) != len(parameters):
        return f"{name} takes {count(len(parameters), 'argument')}, and not {len(call.arguments)}"
    for number, (argument, type) in enumerate(zip(call.arguments, parameters, strict=True), 1):
        if not (rules.converts(argument, type) or (type.is_scalar and rules.is_null(argument))):
            return f"argument {number} of {name} must be {type}, and not {argument.type}"
    return ""


def _static_in(function: str, program: Program) -> str | None:
    """A static local that a call may read. A trace shows those only inside their own function."""
    reached = [function]
    for name in reached:
        definition = program.graphs[name].function
        for symbol in (use.symbol for use in _names(definition)):
            is_own_function = symbol.kind == "function" and symbol.name in program.graphs
            if is_own_function and symbol.name not in reached:
                reached.append(symbol.name)
            is_static = symbol.storage == "static" and symbol.end <= definition.origin.last
            if is_static and symbol.kind == "variable" and not types.innermost(symbol.type).const:
                return symbol.name
    return None
