"""What glibc's `<ctype.h>` makes of `isalpha(c)` and its kin: a bit of an entry in a table."""

from testlab.c import tree
from testlab.c.arithmetic import constant_value

_BITS = "blank cntrl punct alnum - - - - upper lower alpha digit xdigit space print graph"
MASKS = {f"is{name}": 1 << bit for bit, name in enumerate(_BITS.split()) if name != "-"}
_NAMES = {mask: name for name, mask in MASKS.items()}


def class_macro(node: tree.Expression) -> tuple[str, tree.Expression] | None:
    """For `(*__ctype_b_loc())[c] & mask`, the macro that was typed, and `c`."""
    if not (isinstance(node, tree.Binary) and node.operator == "&"):
        return None
    match node.left:
        case tree.Index(array=tree.Unary(operand=tree.Call(callee=tree.Name(symbol=table)))):
            name = _NAMES.get(int(constant_value(node.right) or 0))
            if table.name == "__ctype_b_loc" and name:
                return name, node.left.index
    return None
