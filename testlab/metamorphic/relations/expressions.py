"""C expressions over a test's values. They are read by the C front end, and can only compute."""

import math
import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from testlab.c import arithmetic, literals, tree, types
from testlab.c.reading import snippets
from testlab.c.reading.lexer import TOKEN
from testlab.c.reading.preprocess import Token
from testlab.c.source import File, Span, decode
from testlab.c.tree import Expression, Symbol
from testlab.metamorphic.relations.operations import (
    FUNCTIONS,
    binary,
    element,
    field,
    items,
    near,
    number,
    truth,
)
from testlab.metamorphic.relations.slips import slip, unknown_function, unknown_variable
from testlab.programs import conditions
from testlab.programs.program import Program
from testlab.suites.values import Unreadable, element_of, is_text
from testlab.support.errors import LabError

Scope = Mapping[str, Any]
Shape = types.Type | Mapping[str, types.Type]  # the latter for a dict of named parts
Computation = Callable[[Scope], Any]
MAX_WORK = 5_000_000  # operations and elements in one evaluation
_LOOPS = ("map", "all", "any")  # as in `map(x, items, 2 * x)`
_UNARY: dict[str, Callable[[Any], Any]] = {
    "-": lambda value: -number(value),
    "+": number,
    "~": lambda value: ~number(value),
    "!": lambda value: int(not truth(value)),
    "*": lambda value: element(value, 0),
}


class OverworkError(Exception):
    """The allowance is used up.

    This is not a `LabError`, because one of those counts as an odd result of a mutant.
    """


@dataclass
class Allowance:
    """The steps that are left for all evaluations together."""

    steps: int

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OverworkError


ALLOWANCE: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


class CExpression:
    """`reads` has those of `variables` that it mentions.

    Unless it `wraps`, unsigned arithmetic is as exact as signed.
    """

    def __init__(
        self,
        text: str,
        program: Program,
        variables: Mapping[str, Shape],
        tolerance: float,
        wraps: bool = True,
    ) -> None:
        self.reads: set[str] = set()
        self._functions = {"near": partial(near, tolerance=tolerance)} | FUNCTIONS
        self._variables, self._wraps, self._work = variables, wraps, 0
        parsed = _parse(text, program, variables, {*self._functions, *_LOOPS})
        try:
            self._code = self._compile(parsed, frozenset())
        except RecursionError:
            raise LabError("The expression nests too deeply.") from None

    def __call__(self, scope: Scope) -> Any:
        self._work, shapes = 0, self._variables
        return self._code({n: _with_codes(scope[n], shapes[n]) for n in self.reads if n in scope})

    def _compile(self, node: Expression, bound: frozenset[str]) -> Computation:
        def of(*parts: Expression) -> list[Computation]:
            return [self._compile(part, bound) for part in parts]

        if problem := slip(node):
            raise _error(node, problem)
        match node:
            case tree.Number(value=int() | float() as value):
                return lambda _: value
            case tree.String():
                text = decode(literals.string_bytes(node.text)).removesuffix("\0")
                return lambda _: text
            case tree.Name():
                return self._name(node, bound)
            case tree.Binary(operator="&&"):
                left, right = of(node.left, node.right)
                return lambda scope: int(truth(left(scope)) and truth(right(scope)))
            case tree.Binary(operator="||"):
                left, right = of(node.left, node.right)
                return lambda scope: int(truth(left(scope)) or truth(right(scope)))
            case tree.Conditional():
                test, then, otherwise = of(node.condition, node.then, node.otherwise)
                return lambda scope: then(scope) if truth(test(scope)) else otherwise(scope)
            case tree.Binary():
                operation: Callable[..., Any] = partial(binary, node.operator)
                unsigned = _unsigned(node)
                if self._wraps and unsigned:
                    operation = _wrapped(operation, unsigned)
                return self._apply(node, operation, of(node.left, node.right))
            case tree.Unary(operator="~" | "-", type=types.Integer(signed=False) as type):
                return self._apply(node, _wrapped(_UNARY[node.operator], type), of(node.operand))
            case tree.Unary() if node.operator in _UNARY:
                return self._apply(node, _UNARY[node.operator], of(node.operand))
            case tree.Index():
                return self._apply(node, element, of(node.array, node.index))
            case tree.Member():
                return self._apply(node, partial(field, name=node.name), of(node.operand))
            case tree.Cast():
                return self._apply(node, partial(_cast, node.type), of(node.operand))
            case tree.Call(callee=tree.Name(symbol=Symbol(name=name))):
                if name in _LOOPS:
                    return self._loop(node, name, bound)
                if name not in self._functions:
                    raise _error(node, unknown_function(name, [*_LOOPS, *self._functions]))
                return self._apply(node, self._functions[name], of(*node.arguments))
        raise _error(node, "a relation cannot use this. It computes with values only")

    def _name(self, node: tree.Name, bound: frozenset[str]) -> Computation:
        name = node.symbol.name
        if name not in bound and name not in self._variables:
            if (value := node.symbol.value) is not None:  # an enumerator
                return lambda _: value
            raise _error(node, unknown_variable(name, [*bound, *self._variables]))
        self.reads |= {name} - bound
        return self._apply(node, lambda scope: scope[name], [lambda scope: scope])

    def _loop(self, node: tree.Call, name: str, bound: frozenset[str]) -> Computation:
        if len(node.arguments) != 3 or not isinstance(node.arguments[0], tree.Name):
            raise _error(node, f"write {name}(x, array, an expression of x)")
        variable = node.arguments[0].symbol.name
        whole = self._apply(node, items, [self._compile(node.arguments[1], bound)])
        body = self._compile(node.arguments[2], bound | {variable})

        def run(scope: Scope) -> Any:
            values = (body({**scope, variable: item}) for item in whole(scope))
            if name == "map":
                return list(values)
            truths = map(truth, values)
            return int(all(truths) if name == "all" else any(truths))

        return run

    def _apply(
        self, node: Expression, function: Callable[..., Any], parts: list[Computation]
    ) -> Computation:
        def run(scope: Scope) -> Any:
            operands = [part(scope) for part in parts]
            try:
                value = function(*operands)
            except ValueError as error:
                raise _error(node, str(error)) from None
            except KeyError:
                raise _error(node, "this has no value here") from None
            except (TypeError, AttributeError, OverflowError):
                given = ", ".join(type(operand).__name__ for operand in operands)
                raise _error(node, f"this does not apply to ({given})") from None
            is_made = isinstance(node, tree.Call) and isinstance(value, list | str)
            work = 1 + (len(value) if is_made else 0)
            self._work += work
            if allowance := ALLOWANCE.get():
                allowance.spend(work)
            if self._work > MAX_WORK:
                raise _error(node, f"this takes more than the limit of {MAX_WORK:,} steps")
            return value

        return run


def _parse(
    text: str, program: Program, variables: Mapping[str, Shape], functions: set[str]
) -> Expression:
    """Macros, enumerators and types are the program's, unless one of our own names hides them."""
    unit = next(unit for unit in program.units if unit.file is program.entry_file)
    own, bound = {*variables, *functions}, re.findall(r"\b(?:map|all|any)\s*\(\s*(\w+)", text)
    file, tokens = File("expression", text), list[Token]()
    for match in TOKEN.finditer(text):
        where = Span(file, *match.span())
        tokens += [Token(match[0], where)] if match[0] in own else snippets.expand(where, [unit])
        if len(tokens) > snippets.MAX_TOKENS:
            raise LabError(f"The expression is past the limit of {snippets.MAX_TOKENS:,} tokens.")

    def find(name: str) -> Symbol | None:
        shape = None if name in bound else variables.get(name)
        if isinstance(shape, types.Integer | types.Real):  # other values carry their own shape
            return Symbol(name, shape, "variable")
        symbol = None if name in own else unit.scopes.globals.get(name)
        return symbol if symbol and symbol.kind in ("enumerator", "typedef") else None

    return snippets.read(tokens, Span(file, len(text), len(text)), unit, find)


def _with_codes(value: Any, shape: Shape) -> Any:
    """With each char as its code. Only the type tells a char from a text of one letter."""
    if isinstance(value, Unreadable) or not isinstance(value, str | list | dict):
        return value
    if isinstance(shape, types.Record):
        shape = {str(member.name): member.type for member in shape.fields()}
    if isinstance(shape, Mapping):
        return {name: _with_codes(part, shape[name]) for name, part in dict(value).items()}  # type: ignore[arg-type]
    if isinstance(shape, types.Array | types.Pointer) and not is_text(shape):
        if not isinstance(value, list):
            return value if isinstance(value, str) else _with_codes(value, element_of(shape))
        return [_with_codes(item, element_of(shape)) for item in value]
    return ord(value) if isinstance(shape, types.Integer) and isinstance(value, str) else value


def _unsigned(node: tree.Binary) -> types.Integer | None:
    """The type in which C works this out, if that is known and is unsigned."""
    left, right = node.left.type, node.right.type
    if not (isinstance(left, types.Integer) and isinstance(right, types.Integer)):
        return None
    type = node.type if node.operator in ("<<", ">>") else types.common_type(left, right)
    return type if isinstance(type, types.Integer) and not type.signed else None


def _wrapped(operation: Callable[..., Any], type: types.Integer) -> Callable[..., Any]:
    return lambda *operands: type.wrap(operation(*map(type.wrap, operands)))


def _cast(type: types.Type, value: Any) -> Any:
    if isinstance(type, types.Pointer) and value == 0:
        return None
    if not isinstance(type, types.Integer | types.Real):
        raise ValueError(f"a value cannot be cast to {type}")
    if isinstance(type, types.Integer) and not math.isfinite(number(value)):
        raise ValueError(f"{value} does not fit {type}")
    return arithmetic.convert(number(value), type)


def _error(node: Expression, message: str) -> LabError:
    return LabError(conditions.caret(node).point(message))
