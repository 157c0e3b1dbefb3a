"""Decide from types alone whether a replaced expression still compiles where it stands."""

from testlab.c import rules, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.tree import Expression, Node
from testlab.c.types import Array, Integer
from testlab.mutation.operators.sites import Sites


def fit(code: Sites, replaced: dict[Expression, Expression]) -> dict[Node, Node] | None:
    """Widen each replacement until its surroundings can no longer tell it from the original.

    Replacing `n` by a real in `n / 2 > 0` changes the division and then the comparison, which is
    still an `int`. The result maps that comparison to its new form, or is None if some step on
    the way is ill-typed. Copies made by a macro change together, so they widen to the root.
    """
    waiting: dict[Node, Expression] = dict(replaced.items())
    settled: dict[Node, Node] = {}
    while waiting:
        node = max(waiting, key=code.depth.__getitem__)
        assert isinstance(node, Expression)
        may_stop = len(replaced) == 1 and node not in code.static
        if code.is_root(node) or (may_stop and code.is_tested(node)):
            if not _accepts(code, node, waiting[node]):
                return None
        elif not (may_stop and is_invisible(code, node, waiting[node])):
            parent = code.parents[node]
            assert isinstance(parent, Expression)
            operands = {part: waiting.pop(part) for part in parent.children() if part in waiting}
            new = rules.with_children(parent, operands)
            waiting[parent] = new
            if not _takes(code, new, operands) or (node in code.static and _is_undefined(new)):
                return None
            continue
        settled[node] = waiting.pop(node)
    return {old: new for old, new in settled.items() if old not in code.unevaluated}


def is_invisible(code: Sites, old: Node, new: Expression) -> bool:
    """Whether `flag ? new : old` could stand here and mean exactly either of them."""
    assert isinstance(old, Expression)
    if any(isinstance(node.type, Array | types.Function) for node in (old, new)):
        return False
    return types.promoted(old.type) == types.promoted(new.type) and not code.needs_object(old)


def _takes(code: Sites, parent: Expression, operands: dict[Node, Expression]) -> bool:
    """Whether an operation is still well typed with its new operands."""
    changed = {old: new for old, new in operands.items() if not is_invisible(code, old, new)}
    for old, new in changed.items():
        assert isinstance(old, Expression)
        if (isinstance(parent, tree.Call) or code.is_tested(old)) and not _accepts(code, old, new):
            return False
    return not changed or rules.is_well_typed(parent)


def _accepts(code: Sites, old: Expression, new: Expression) -> bool:
    """Whether what uses the old value, such as a `return` or a call, could use the new one."""
    parent = code.parents[old]
    if types.decayed(old.type) == types.decayed(new.type) or code.is_discarded(old):
        return True
    if code.is_tested(old):
        return types.decayed(new.type).is_scalar
    if isinstance(parent, tree.Switch):
        return isinstance(new.type, Integer)
    if isinstance(parent, tree.Declarator):
        declaration = code.parents[parent]
        specifiers = getattr(declaration, "specifiers", "").split()
        if "__auto_type" in specifiers or (code.unit.is_c23 and "auto" in specifiers):
            return False
    if target := code.target_type(old):
        return rules.converts(new, target)
    is_argument = isinstance(parent, tree.Call)
    return is_argument and types.promoted_argument(old.type) == types.promoted_argument(new.type)


def _is_undefined(node: Expression) -> bool:
    """Whether the compiler would refuse to work this out in a static initialiser."""
    if not (isinstance(node, tree.Binary) and isinstance(node.type, Integer)):
        return False
    right = constant_value(node.right)
    if node.operator in rules.SHIFTS:
        return right is not None and not 0 <= right < node.type.bits
    return node.operator in ("/", "%") and right == 0
