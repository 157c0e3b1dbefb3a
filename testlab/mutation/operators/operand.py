"""The operand group: one operand becomes another that the same function mentions."""

from collections.abc import Callable, Iterator

from testlab.c import rules, tree, types
from testlab.c.tree import Expression
from testlab.mutation.operators.sites import Site, operand_kind


def replacing(kind: str, by: str) -> Callable[[Site], Iterator[Expression]]:
    def operator(site: Site) -> Iterator[Expression]:
        node, code = site
        if not isinstance(node, Expression) or operand_kind(node) != kind or _is_left_alone(site):
            return
        identity = code.identity(node)
        for other in code.operands[by]:
            is_new = by != kind or code.identity(other) != identity
            if is_new and _are_comparable(node.type, other.type) and _is_available(other, site):
                yield other

    return operator


svr = replacing("scalar", by="scalar")
asr = replacing("scalar", by="reference")
csr = replacing("scalar", by="constant")
sar = replacing("reference", by="scalar")
aar = replacing("reference", by="reference")
car = replacing("reference", by="constant")
scr = replacing("constant", by="scalar")
acr = replacing("constant", by="reference")
src = replacing("constant", by="constant")
cnr = replacing("array", by="array")


def _is_left_alone(site: Site) -> bool:
    """A value that nothing uses, or the `s` of `s.f`, which is mutated as a whole reference."""
    parent = site.code.parents[site.node]
    is_part = isinstance(parent, tree.Member) and parent.operator == "."
    return is_part or site.code.is_discarded(site.node)


def _are_comparable(a: types.Type, b: types.Type) -> bool:
    a, b = types.decayed(a), types.decayed(b)
    if isinstance(a, types.Pointer) and isinstance(b, types.Pointer):
        return rules.same_target(a, b)
    return a == b or (a.is_arithmetic and b.is_arithmetic)


def _is_available(operand: Expression, site: Site) -> bool:
    """Whether the operand is in scope here, and not the very variable being initialised."""
    place = site.node.origin
    symbols = [each.symbol for each in operand.walk() if isinstance(each, tree.Name)]
    if any(symbol.start <= place.first < symbol.ready for symbol in symbols):
        return False
    if operand.place is None:  # a variable, met in its declaration
        return site.code.unit.scopes.find_at(symbols[0].name, place.first) is symbols[0]
    return site.code.means_the_same(operand, place.first, place.extent.start)
