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

_OPPOSITE = {"false": "true", "FALSE": "TRUE", "False": "True"}
_OPPOSITE |= {true: false for false, true in _OPPOSITE.items()}
_PLAIN_START = re.compile(r'"[ !#-\[\]-~]')  # printable ASCII, but not a quote or a backslash


def crp(site: Site) -> Iterator[Expression]:
    """Constant replacement: a constant changes by a little.

    An integer or a character moves by 1, and a real by 10%, or by 0.01 if it is zero. `true` and
    `false` swap, and a string gets another first letter. From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("double f(int n) { return 2.0 * n + 7; }"), "CRP")
    4 mutants of program
      CRP-1-1     2.0  →  2.2
      CRP-1-2     2.0  →  1.8
      CRP-1-3     7  →  8
      CRP-1-4     7  →  6
    """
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


def dsa(site: Site) -> Iterator[Expression]:
    """Data statement alteration: CRP's change, in the initialiser of a global or a static.

    No other operator changes those initialisers. From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int limit = 7; int f(void) { return limit; }"), "DSA")
    2 mutants of program
      DSA-1-1     7  →  8
      DSA-1-2     7  →  6
    """
    return crp(site)


def _other_string(node: tree.String) -> Iterator[Expression]:
    """The string with another first letter. A format, and an escape at the start, stay whole."""
    typed = node.origin.extent.text
    is_plain = _PLAIN_START.match(typed) and words(typed) == words(node.text)
    if is_plain and "%" not in typed:
        letter = "Y" if typed[1] in "xX" else "X"
        text = f'"{letter}{node.text[2:]}'
        yield tree.String(node.type, text, place=shown_as(f'"{letter}{typed[2:]}'))


def _opposite(node: Expression, site: Site) -> Expression | None:
    """`false` for `true` and the reverse, if the program has that name with the right value."""
    word, unit = _OPPOSITE.get(node.origin.extent.text, ""), site.code.unit
    value = int(not constant_value(node))
    symbol = unit.scopes.find_at(word, node.origin.first)
    if unit.macros.bodies.get(word, "").strip(" ()") == str(value):
        return replace(literals.number(str(value)), place=shown_as(word))
    return rules.name(symbol) if symbol and symbol.value == value else None


def _beside_name(node: Expression) -> Iterator[Expression]:
    """A macro or an enumerator keeps its name: `LIMIT + 1`."""
    changes = [("+", "1"), ("-", "1")]
    if isinstance(node.type, types.Real) and constant_value(node) == 0:
        changes = [("+", "0.01"), ("-", "0.01")]
    elif isinstance(node.type, types.Real):
        changes = [("*", "1.1"), ("*", "0.9")]
    for operator, amount in changes:
        yield rules.binary(operator, node, literals.number(amount))


def _beside_literal(node: Expression) -> Iterator[Expression]:
    """A number or a character that is written out, perhaps with a sign, gives its neighbours."""
    digits = node.operand if isinstance(node, tree.Unary) else node
    assert isinstance(digits, tree.Number)
    if digits.value is None:
        return
    is_negative = isinstance(node, tree.Unary) and node.operator == "-"
    value = -digits.value if is_negative else digits.value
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
    """A number with the base and the suffix of another literal."""
    if isinstance(value, float):
        return repr(float(f"{value:.15g}")) + model[len(model.rstrip("fFlL")) :]
    suffix = model[len(model.rstrip("uUlL")) :]
    return (f"0x{value:X}" if model[:2].lower() == "0x" else str(value)) + suffix
