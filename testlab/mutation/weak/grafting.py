"""Give trees to a mutant that has only its text, so that weak mutation can watch its change.

Such a mutant changes a macro's argument that `#` quotes, as in `assert`, or came from a file.
"""

from collections.abc import Iterator
from dataclasses import replace

from testlab.c import tree
from testlab.c.helpers import Helper
from testlab.c.printer import Printer
from testlab.c.rewriting import changed
from testlab.c.tree import Expression, Node
from testlab.mutation.mutant import Mutant
from testlab.mutation.operators.sites import Sites


def with_trees(mutant: Mutant) -> Mutant:
    """It gets them if its text differs only in the expressions of one function."""
    if mutant.trees:
        return mutant
    span = mutant.edit.span
    for unit, own in zip(mutant.program.units, mutant.as_program.units, strict=True):
        theirs = {each.name: each for each in own.functions}
        for old in unit.functions if unit.file is span.file else ():
            body = old.body.origin.extent
            if body.start < span.start and span.end < body.end and (new := theirs.get(old.name)):
                trees = dict(_differing(old.body, new.body))
                if Printer().block(changed(old.body, trees)) == Printer().block(new.body):
                    trees = {o: _with_helper(n, mutant.edit.prelude) for o, n in trees.items()}
                    return replace(mutant, sites=Sites(unit, old), trees=trees)
    return mutant


def _differing(old: Node, new: Node) -> Iterator[tuple[Node, Node]]:
    """The whole expressions that differ, as far as the statements around them match."""
    is_list = any(isinstance(each, tree.Braces | tree.Element) for each in (old, new))
    if isinstance(old, Expression) and isinstance(new, Expression) and not is_list:
        if Printer().expression(old) != Printer().expression(new):
            yield old, new
    elif type(old) is type(new):
        for pair in zip(old.children(), new.children(), strict=False):
            yield from _differing(*pair)


def _with_helper(node: Node, prelude: str) -> Node:
    """A function of the prelude, such as `abs_of`, becomes the metamutant's own."""
    names: dict[Node, Node] = {}
    for each in node.walk():
        if isinstance(each, tree.Name) and f" {each.symbol.name}(" in prelude.partition("{")[0]:
            name = each.symbol.name
            helper = Helper(name, each.type, "function", "static", role=name.rstrip("_"))
            names[each] = replace(each, symbol=helper)
    found: Node = changed(node, names)
    return found
