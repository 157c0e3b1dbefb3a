"""Write a replacement as one edit of the user's own text."""

from typing import NamedTuple

from testlab.c import printer, tree
from testlab.c.printer import Printer, needed_precedence
from testlab.c.reading.lexer import words
from testlab.c.source import File, Span
from testlab.c.tree import Expression, Node
from testlab.mutation.operators.sites import Site


class Rewrite(NamedTuple):
    """A change, both as text and as the new form of each node that it affects."""

    span: Span
    text: str
    trees: dict[Node, Node]


def span_of(node: Node) -> Span | None:
    """The user's text for a node, or None for a new node or a part of a macro's body."""
    return node.place.span if node.place else None


def shown_as(text: str) -> tree.Place:
    """A place for a new node that is written differently from what it expands to."""
    span = Span(File("", text), 0, len(text))
    return tree.Place(0, 0, span, span)


def bare_text(old: Expression, new: Expression) -> str:
    """The text of a replacement. If only the operator changes, the layout around it stays."""
    place = old.origin
    same_operands = type(old) is type(new) and [*old.children()] == [*new.children()]
    if not (same_operands and place.operator and place.span):
        return _ReplacementPrinter().expression(new)
    assert isinstance(new, tree.Binary | tree.Unary)
    pieces = [(place.operator, new.operator)]
    for operand in new.children():
        assert isinstance(operand, Expression)
        if not operand.origin.in_parentheses:
            pieces.append((operand.origin.extent, _ReplacementPrinter().operand(new, operand)))
    text, done = "", place.span.start
    for span, piece in sorted(pieces, key=lambda pair: pair[0].start):
        text = _joined(_joined(text, span.file.text[done : span.start]), piece)
        done = span.end
    return _joined(text, place.span.file.text[done : place.span.end])


def needs_parentheses(site: Site, new: Expression) -> bool:
    if printer.precedence(new) == printer.COMMA:  # it might be the argument of a macro
        return True
    needed = needed_precedence(site.code.parents[site.node], site.node)
    return _binding(new) < needed and not site.node.origin.in_parentheses


def kept_apart(span: Span, text: str) -> str:
    """The text, with a space on any side where it would fuse with its neighbour."""
    whole = span.file.text
    before, after = whole[max(0, span.start - 40) : span.start], whole[span.end : span.end + 2]
    return _gap(before, text) + text + _gap(text, after)


def _joined(left: str, right: str) -> str:
    return left + _gap(left, right) + right


def _gap(left: str, right: str) -> str:
    return " " if _fuses(left, right) else ""


def _fuses(left: str, right: str) -> bool:
    """Whether two texts would form one token or a comment if they touched, as `-` and `-x` do."""
    if not left or not right or {left[-1], right[0]} & set(" \t\r\n()[]{},;"):
        return False
    if left[-1] + right[0] in ("//", "/*"):
        return not left.endswith("*/")
    last = words(left[-40:])[-1:] or [left[-1]]
    return words(last[0] + right[:2])[:1] != last


def _binding(node: Expression) -> int:
    """How tightly a node's text holds together. Its own parentheses make that very tight."""
    has_own = node.place and node.place.span and node.place.has_parentheses
    return printer.POSTFIX if has_own else printer.precedence(node)


class _ReplacementPrinter(Printer):
    """Writes the new nodes, and copies the user's text for the old ones among them."""

    def expression(self, node: Expression) -> str:
        span = span_of(node)
        return span.text if span else super().expression(node)

    def operand(self, parent: Node, child: Expression) -> str:
        text = self.expression(child)
        return f"({text})" if _binding(child) < needed_precedence(parent, child) else text
