"""CRP and DSA: a constant changes by a little."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from testlab.c import literals, rules, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.reading.lexer import words
from testlab.c.tree import Expression
from testlab.mutation.operators.sites import Site, is_constant
from testlab.mutation.operators.text import shown_as

_TRUTH = [("false", "true"), ("FALSE", "TRUE"), ("False", "True")]
_OPPOSITE = {word: pair[1 - value] for pair in _TRUTH for value, word in enumerate(pair)}


def crp(site: Site) -> Iterator[Expression]:
    """DSA is this same change, made in the initialiser of a global or static object."""
    node = site.node
    if isinstance(node, tree.String):
        yield from _other_string(node)
    elif isinstance(node, Expression) and is_constant(node) and site.is_read:
        if opposite := _opposite(node, site):
            yield opposite
        elif node.origin.extent.text.isidentifier():
            yield from _beside_name(node)
        else:
            yield from _beside_literal(node)


def _other_string(node: tree.String) -> Iterator[Expression]:
    typed = node.origin.extent.text
    is_plain = re.match(r'"[ !#-\[\]-~]', typed) and words(typed) == words(node.text)
    if is_plain and "%" not in typed:
        letter = "Y" if typed[1] in "xX" else "X"
        text = f'"{letter}{node.text[2:]}'
        yield tree.String(node.type, text, place=shown_as(f'"{letter}{typed[2:]}'))


def _opposite(node: Expression, site: Site) -> Expression | None:
    word, unit = _OPPOSITE.get(node.origin.extent.text, ""), site.code.unit
    value = int(not constant_value(node))
    symbol = unit.scopes.find_at(word, node.origin.first)
    if unit.macros.bodies.get(word, "").strip(" ()") == str(value):
        return replace(literals.number(str(value)), place=shown_as(word))
    return rules.name(symbol) if symbol and symbol.value == value else None


def _beside_name(node: Expression) -> Iterator[Expression]:
    """A macro or an enumerator keeps its name: `LIMIT + 1`."""
    changes = [("+", "1"), ("-", "1")]
    if isinstance(node.type, types.Real):
        is_zero = constant_value(node) == 0
        changes = [("+", "0.01"), ("-", "0.01")] if is_zero else [("*", "1.1"), ("*", "0.9")]
    for operator, amount in changes:
        yield rules.binary(operator, node, literals.number(amount))


def _beside_literal(node: Expression) -> Iterator[Expression]:
    digits = node.operand if isinstance(node, tree.Unary) else node
    assert isinstance(digits, tree.Number)
    if digits.value is None:
        return
    value = -digits.value if isinstance(node, tree.Unary) and node.operator == "-" else digits.value
    if digits is node and digits.text.endswith("'"):
        for code in (int(value) + 1, int(value) - 1):
            yield literals.number(literals.character(code))
        return
    others = [value + 1, value - 1]
    if isinstance(value, float):
        others = [value * 1.1, value * 0.9] if value else [0.01, -0.01]
    for other in filter(math.isfinite, others):
        number = literals.number(_written_like(abs(other), digits.text))
        if number.type.is_arithmetic:
            yield rules.unary("-", number) if other < 0 else number


def _written_like(value: float, model: str) -> str:
    if isinstance(value, float):
        return repr(float(f"{value:.15g}")) + model[len(model.rstrip("fFlL")) :]
    suffix = model[len(model.rstrip("uUlL")) :]
    return (f"0x{value:X}" if model[:2].lower() == "0x" else str(value)) + suffix
