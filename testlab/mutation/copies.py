"""A header's code has a copy in each unit that includes it, and one mutant changes them all."""

from collections.abc import Callable, Iterable, Sequence

from testlab.c import tree
from testlab.c.edits import Edit
from testlab.c.source import Span
from testlab.c.tree import Node
from testlab.mutation.operators.sites import Sites

Change = tuple[str, Edit, dict[Node, Node]]  # an operator's name, the new text, and its trees


def merged(
    copies: Sequence[Sites], changes_of: Callable[[Sites], Iterable[Change]]
) -> tuple[Sites, Iterable[Change]]:
    """The changes that suit every copy, with their trees in all the copies that may run."""
    if len(copies) == 1:
        return copies[0], changes_of(copies[0])
    offers = {
        code: {(name, edit): trees for name, edit, trees in changes_of(code)} for code in copies
    }
    used = [code for code in copies if _is_used(code)] or copies[:1]
    changes = []
    for name, edit in dict.fromkeys(key for offer in offers.values() for key in offer):
        if any((name, edit) not in offers[code] and _holds(code, edit.span) for code in copies):
            continue
        parts = [offers[code].get((name, edit), {}) for code in used]
        trees = {old: new for part in parts for old, new in part.items()}
        changes.append((name, edit, trees if all(parts) else {}))
    return Sites(used[0].unit, *(code.root for code in used)), changes


def _is_used(code: Sites) -> bool:
    """A unit that never names a static function cannot run its copy."""
    symbol = code.function.symbol if code.function else None
    if not symbol or symbol.storage != "static":
        return True
    nodes = (node for item in code.unit.items for node in item.walk())
    return any(isinstance(node, tree.Name) and node.symbol is symbol for node in nodes)


def _holds(code: Sites, span: Span) -> bool:
    """False if `#if` keeps this text out of the copy."""
    for node in code.nodes:
        if node.place and node.place.extent.file is span.file:
            _, start, end = node.place.extent
            is_around = isinstance(node, tree.Expression) and start <= span.start < end
            if is_around or span.start <= start < span.end:
                return True
    return False
