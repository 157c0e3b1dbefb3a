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
    file, start, end = mutant.edit.span
    edited, trees = [], dict[Node, Node]()
    for unit, own in zip(mutant.program.units, mutant.as_program.units, strict=True):
        theirs = {function.name: function for function in own.functions}
        for function in unit.functions:
            body, new = function.body, theirs.get(function.name)
            extent = body.origin.extent
            if not (extent.file is file and extent.start < start and end < extent.end):
                continue
            found = dict(_differing(body, new.body)) if new else {}
            if not new or Printer().block(changed(body, found)) != Printer().block(new.body):
                return mutant
            edited.append((unit, function))
            trees |= {old: _with_helper(code, mutant.edit.prelude) for old, code in found.items()}
    if not edited:
        return mutant
    units, functions = zip(*edited, strict=True)
    return replace(mutant, sites=Sites(units[0], *functions), trees=trees)


def _differing(old: Node, new: Node) -> Iterator[tuple[Node, Node]]:
    """The whole expressions that differ, as far as the statements around them match."""
    is_list = any(isinstance(node, tree.Braces | tree.Element) for node in (old, new))
    if isinstance(old, Expression) and isinstance(new, Expression) and not is_list:
        if Printer().expression(old) != Printer().expression(new):
            yield old, new
    elif type(old) is type(new):
        for pair in zip(old.children(), new.children(), strict=False):
            yield from _differing(*pair)


def _with_helper(node: Node, prelude: str) -> Node:
    """A function of the prelude, such as `abs_of`, becomes the metamutant's own."""
    names: dict[Node, Node] = {}
    for part in node.walk():
        if isinstance(part, tree.Name) and f" {part.symbol.name}(" in prelude.partition("{")[0]:
            name = part.symbol.name
            helper = Helper(name, part.type, "function", "static", role=name.rstrip("_"))
            names[part] = replace(part, symbol=helper)
    found: Node = changed(node, names)
    return found
