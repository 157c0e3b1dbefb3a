"""Make a mutant's change in a copy of the tree."""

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
    return replace(
        with_parts(node, {each: placed(each, place) for each in node.children()}), place=place
    )


def with_parts(node: Any, new: dict[Node, Any]) -> Any:
    """A copy of a node, with the new child that is given for each old one."""
    parts = {name: getattr(node, name) for name in node.parts}
    return replace(
        node,
        **{
            n: tuple(map(new.get, p)) if isinstance(p, tuple) else new.get(p)
            for n, p in parts.items()
        },
    )
