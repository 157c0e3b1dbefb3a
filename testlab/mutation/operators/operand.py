"""The operand group: one operand becomes another that the same function mentions.

A *scalar* is a variable that is not an array. A *reference* is `a[i]`, `*p`, `s.f` or `p->f`.
CRP belongs to this group too, and is in `constant.py`.
"""

from collections.abc import Iterator

from testlab.c import rules, tree, types
from testlab.c.naming import symbols_in
from testlab.c.tree import Expression
from testlab.mutation.operators.sites import Site, operand_kind


def other_operands(site: Site, kind: str, by: str) -> Iterator[Expression]:
    """If the site is an operand of this kind: each operand of the kind `by` that could be there."""
    node, code = site
    if not isinstance(node, Expression) or operand_kind(node) != kind or _is_left_alone(site):
        return
    identity = code.identity(node)
    for other in code.operands[by]:
        is_new = by != kind or code.identity(other) != identity
        if is_new and _are_comparable(node.type, other.type) and _is_available(other, site):
            yield other


def svr(site: Site) -> Iterator[Expression]:
    """Scalar variable replacement: a variable becomes another variable.

    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int a, int b) { return a - b; }"), "SVR")
    2 mutants of program
      SVR-1-1     a  →  b
      SVR-1-2     b  →  a
    """
    return other_operands(site, "scalar", by="scalar")


def asr(site: Site) -> Iterator[Expression]:
    """Array reference for scalar replacement: a variable becomes a reference.

    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int a[2], int n) { return a[0] + n; }"), "ASR")
    1 mutant of program
      ASR-1-1     n  →  a[0]
    """
    return other_operands(site, "scalar", by="reference")


def csr(site: Site) -> Iterator[Expression]:
    """Constant for scalar replacement: a variable becomes a constant.

    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int n) { return n + 7; }"), "CSR")
    1 mutant of program
      CSR-1-1     n  →  7
    """
    return other_operands(site, "scalar", by="constant")


def sar(site: Site) -> Iterator[Expression]:
    """Scalar for array reference replacement: a reference becomes a variable.

    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int a[2], int n) { return a[0] + n; }"), "SAR")
    1 mutant of program
      SAR-1-1     a[0]  →  n
    """
    return other_operands(site, "reference", by="scalar")


def aar(site: Site) -> Iterator[Expression]:
    """Array reference for array reference replacement: a reference becomes another.

    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int a[2]) { return a[0] - a[1]; }"), "AAR")
    2 mutants of program
      AAR-1-1     a[0]  →  a[1]
      AAR-1-2     a[1]  →  a[0]
    """
    return other_operands(site, "reference", by="reference")


def car(site: Site) -> Iterator[Expression]:
    """Constant for array reference replacement: a reference becomes a constant.

    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int *p) { return *p + 7; }"), "CAR")
    1 mutant of program
      CAR-1-1     *p  →  7
    """
    return other_operands(site, "reference", by="constant")


def scr(site: Site) -> Iterator[Expression]:
    """Scalar for constant replacement: a constant becomes a variable.

    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int n) { return n + 7; }"), "SCR")
    1 mutant of program
      SCR-1-1     7  →  n
    """
    return other_operands(site, "constant", by="scalar")


def acr(site: Site) -> Iterator[Expression]:
    """Array reference for constant replacement: a constant becomes a reference.

    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int *p) { return *p + 7; }"), "ACR")
    1 mutant of program
      ACR-1-1     7  →  *p
    """
    return other_operands(site, "constant", by="reference")


def src(site: Site) -> Iterator[Expression]:
    """Source constant replacement: a constant becomes another constant.

    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int n) { return 2 * n + 7; }"), "SRC")
    2 mutants of program
      SRC-1-1     2  →  7
      SRC-1-2     7  →  2
    """
    return other_operands(site, "constant", by="constant")


def cnr(site: Site) -> Iterator[Expression]:
    """Comparable array name replacement: an array becomes another of the same type.

    From Mothra (King and Offutt, 1991).

    >>> import testlab as tl
    >>> tl.mutate(tl.from_source("int f(int a[2], int b[2]) { return a[0] - b[1]; }"), "CNR")
    2 mutants of program
      CNR-1-1     a  →  b
      CNR-1-2     b  →  a
    """
    return other_operands(site, "array", by="array")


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
    symbols = list(symbols_in(operand))
    if any(symbol.start <= place.first < symbol.ready for symbol in symbols):
        return False
    if operand.place is None:  # a variable, met in its declaration
        return site.code.unit.scopes.find_at(symbols[0].name, place.first) is symbols[0]
    return site.code.means_the_same(operand, place.first, place.extent.start)
