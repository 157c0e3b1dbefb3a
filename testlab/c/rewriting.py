"""Replace nodes in a copy of a tree, as a mutant does."""

from dataclasses import replace
from typing import Any

from testlab.c import rules, tree
from testlab.c.tree import Expression, Node

_UNTYPED = tree.Element | tree.Braces | tree.StatementExpression | tree.Opaque


def changed(node: Any, changes: dict[Node, Node]) -> Any:
    """A copy of a tree with a mutant's changes made. It shares whatever they leave alone."""
    if node in changes:
        return placed(changes[node], node.place)
    new = {child: changed(child, changes) for child in node.children()}
    if all(old is child for old, child in new.items()):
        return node
    if isinstance(node, Expression) and not isinstance(node, _UNTYPED):
        return replace(rules.with_children(node, new), place=node.place)
    return with_parts(node, new)


def placed(node: Node, place: tree.Place) -> Any:
    """New nodes stand where the old one did, since a graph needs a place for each."""
    if node.place:
        return node
    children = {child: placed(child, place) for child in node.children()}
    return replace(with_parts(node, children), place=place)


def with_parts(node: Any, new: dict[Node, Any]) -> Any:
    """A copy of a node, with the new child that is given for each old one."""
    parts: dict[str, Any] = {}
    for name in node.parts:
        old = getattr(node, name)
        parts[name] = tuple(map(new.get, old)) if isinstance(old, tuple) else new.get(old)
    return replace(node, **parts)
