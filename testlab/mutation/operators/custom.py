"""An operator of the user's own: a function from an expression to templates for its mutants."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from testlab.c import rules, tree, types
from testlab.c.reading import parser
from testlab.c.reading.expressions import ExpressionReader
from testlab.c.reading.lexer import words
from testlab.c.reading.preprocess import Token
from testlab.c.scopes import Scopes
from testlab.c.source import printable
from testlab.mutation.operators.sites import Site, operand_kind
from testlab.mutation.operators.text import span_of
from testlab.support.errors import LabError, unknown

_HOLE = re.compile(r"\{(\w+)\}")
_KINDS = {
    tree.Binary: "binary",
    tree.Unary: "unary",
    tree.Call: "call",
    tree.Conditional: "conditional",
    tree.String: "string",
}


@dataclass(frozen=True)
class DescribedExpression:
    """What a custom operator is told about each expression of the program."""

    kind: str  # binary, unary, call, conditional, scalar, reference, array, constant, string, other
    operator: str  # of a binary or unary expression; for a call, the function's name
    operands: tuple[str, ...]  # the text of what a template calls {0}, {1}, ...
    text: str
    type: str
    is_condition: bool
    function: str
    line: int


CustomOperator = Callable[[DescribedExpression], Iterable[str] | str | None]


def name_of(function: CustomOperator) -> str:
    """The operator's name in its mutants' ids."""
    return re.sub(r"\W", "", getattr(function, "__name__", "custom")).upper()


def adapted(function: CustomOperator) -> Callable[[Site], Iterator[tree.Expression]]:
    """The user's function as an operator like the library's own."""

    def operator(site: Site) -> Iterator[tree.Expression]:
        node = site.node
        if not isinstance(node, tree.Expression):
            return
        operands = _operands(node)
        if not all(map(span_of, operands)):
            return  # a part of it is in a macro's body
        holes = {"it": node} | {str(number): operand for number, operand in enumerate(operands)}
        templates = function(_described(site, node, operands)) or ()
        for template in [templates] if isinstance(templates, str) else templates:
            if new := _read(template, holes, site):
                yield new

    return operator


def _operands(node: tree.Expression) -> list[tree.Expression]:
    if isinstance(node, tree.Opaque | tree.StatementExpression):
        return []
    parts = node.arguments if isinstance(node, tree.Call) else node.children()
    return [part for part in parts if isinstance(part, tree.Expression)]


def _described(
    site: Site, node: tree.Expression, operands: list[tree.Expression]
) -> DescribedExpression:
    operator = getattr(node, "operator", "")
    if isinstance(node, tree.Call) and isinstance(node.callee, tree.Name):
        operator = node.callee.symbol.name
    return DescribedExpression(
        kind=operand_kind(node) or _KINDS.get(type(node), "other"),
        operator=operator,
        operands=tuple(printable(operand.origin.extent.text) for operand in operands),
        text=printable(node.origin.extent.text),
        type=str(node.type),
        is_condition=site.is_condition,
        function=site.code.function.name if site.code.function else "",
        line=node.origin.extent.line,
    )


class _ScopesAt(Scopes):
    """The names that are in scope at a site."""

    def __init__(self, site: Site) -> None:
        super().__init__()
        self.site = site

    def find(self, name: str) -> tree.Symbol | None:
        return self.site.code.unit.scopes.find_at(name, self.site.node.origin.first)


class _TemplateReader(ExpressionReader):
    """Reads a template in which each hole, such as `{0}`, has become a name, such as `$0`."""

    def __init__(self, site: Site, holes: dict[str, tree.Expression]) -> None:
        super().__init__(_ScopesAt(site), self._no_block)
        self.holes, self.known = holes, site.code.unit.names

    def _no_block(self, _: Any) -> tree.Block:
        raise parser.ParseError("a statement")

    def name(self, node: Any, *, called: bool = False) -> tree.Expression:
        if node.name.startswith("$"):
            if node.name[1:] not in self.holes:
                raise LabError(unknown("part of a template", node.name[1:], self.holes))
            return self.holes[node.name[1:]]
        if node.name not in self.known:
            raise LabError(
                f"A template names `{node.name}`. It may name only the variables, functions "
                "and enumerators that the program itself uses."
            )
        symbol = self.scopes.find(node.name)
        return rules.name(symbol or tree.Symbol(node.name, types.UNKNOWN, "variable"))


def _read(template: str, holes: dict[str, tree.Expression], site: Site) -> tree.Expression | None:
    """The tree for a template, or None where its types do not fit."""
    reader = _TemplateReader(site, holes)
    try:
        tokens = words(_HOLE.sub(r" $\1 ", template))
        reader.tokens = [Token(word, site.node.origin.extent) for word in (*tokens, ";", "")]
        parsed = reader.parser.read_statement([*tokens, ";"])
        if getattr(parsed, "expression", None) is None:
            raise parser.ParseError("no expression")
        new = reader.read(parsed.expression)
    except (parser.ParseError, TypeError):
        raise LabError(
            f"An operator gave {template!r}, which is not the template of a C expression. "
            'Yield strings such as "{1} - {0}".'
        ) from None
    return new if _is_well_typed(new) else None


def _is_well_typed(node: tree.Node) -> bool:
    if span_of(node):
        return True
    if not (isinstance(node, tree.Expression) and rules.is_well_typed(node)):
        return False
    if isinstance(node, tree.Conditional) and not types.decayed(node.condition.type).is_scalar:
        return False
    if isinstance(node, tree.Cast) and node.type != types.VOID:
        between_scalars = node.type.is_scalar and types.decayed(node.operand.type).is_scalar
        return between_scalars and _is_well_typed(node.operand)
    if isinstance(node, tree.Call) and not _arguments_fit(node):
        return False
    return all(map(_is_well_typed, node.children()))


def _arguments_fit(call: tree.Call) -> bool:
    signature = rules.signature(call.callee)
    if signature.parameters is None:
        return signature.result != types.UNKNOWN
    extra = len(call.arguments) - len(signature.parameters)
    counted = extra == 0 or (extra > 0 and signature.variadic)
    return counted and all(map(rules.converts, call.arguments, signature.parameters))
