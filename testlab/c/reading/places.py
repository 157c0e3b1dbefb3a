"""From a range of preprocessed tokens to the user's text, and back to C."""

from testlab.c.reading.markers import TypedItem
from testlab.c.reading.preprocess import Token
from testlab.c.source import Span
from testlab.c.tree import Place


def locate(tokens: list[Token], ranges: list[tuple[int, int]], operator: int | None) -> Place:
    """The place of a node, given its tokens without and with each pair of parentheses."""
    for depth, (first, last) in enumerate(ranges):
        if items := _typed_as(tokens[first], tokens[last]):
            start, end = items
            span = start.span.to(end.span)
            return Place(
                first,
                last,
                extent=span,
                span=span,
                copies=start.copies,
                quoted=start.quoted,
                is_macro=start is end and start.is_macro,
                has_parentheses=depth > 0,
                in_parentheses=depth < len(ranges) - 1,
                operator=None if operator is None else _typed_beside(tokens[operator], start),
            )
    first, last = ranges[0]
    start_span, end_span = (tokens[end].outermost or tokens[end].where for end in ranges[0])
    return Place(first, last, extent=start_span.to(end_span))


def _typed_as(first: Token, last: Token) -> tuple[TypedItem, TypedItem] | None:
    """The innermost run of items that expands to exactly these tokens."""
    for start, copy in reversed(first.opens):
        for end, end_copy in last.closes:
            if start.group is end.group and copy == end_copy:
                return start, end
    return None


def _typed_beside(token: Token, neighbour: TypedItem) -> Span | None:
    for copy in token.opens:
        if copy.item.group is neighbour.group and copy in token.closes:
            return copy.item.span
    return None


def text_of(tokens: list[Token], start: int, end: int) -> str:
    """The tokens from `start` up to `end` as C, with the attributes and headers among them."""
    return " ".join(token.before + token.text for token in tokens[start:end])
