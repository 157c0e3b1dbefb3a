"""The typing rules. Each function builds a node, and works out its type from its operands."""

from dataclasses import replace

from testlab.c import types
from testlab.c.arithmetic import constant_value
from testlab.c.tree import (
    Binary,
    Braces,
    Call,
    Cast,
    Conditional,
    Expression,
    Index,
    Member,
    Name,
    Node,
    Symbol,
    Unary,
)
from testlab.c.types import INT, UNKNOWN, Array, Integer, Pointer, Record, Type, decayed

ARITHMETIC = ("+", "-", "*", "/", "%")
BITWISE = ("&", "|", "^")
SHIFTS = ("<<", ">>")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
LOGICAL = ("&&", "||")
ASSIGNMENTS = ("=", *(f"{operator}=" for operator in ARITHMETIC + BITWISE + SHIFTS))
INCREMENTS = ("++", "--")
WRITES = ASSIGNMENTS + INCREMENTS


def name(symbol: Symbol) -> Name:
    return Name(symbol.type, symbol)


def unary(operator: str, operand: Expression, *, postfix: bool = False) -> Unary:
    type: Type
    match operator, decayed(operand.type):
        case "&", _:
            type = Pointer(operand.type)
        case "*", Pointer(target=target):
            type = target
        case "*", _:
            type = UNKNOWN
        case "!", _:
            type = INT
        case "++" | "--", value:
            type = value
        case _:
            type = types.promoted(operand.type)
    return Unary(type, operator, operand, postfix)


def binary(operator: str, left: Expression, right: Expression) -> Binary:
    a, b = decayed(left.type), decayed(right.type)
    type: Type
    if operator in COMPARISONS or operator in LOGICAL:
        type = INT
    elif operator in ASSIGNMENTS:
        type = a
    elif operator == ",":
        type = b
    elif operator in SHIFTS:
        type = types.promoted(a)
    elif isinstance(a, Pointer) and isinstance(b, Pointer):
        type = types.LONG
    elif isinstance(a, Pointer):
        type = a if isinstance(b, Integer) else UNKNOWN
    else:
        type = b if isinstance(b, Pointer) else types.common_type(a, b)
    return Binary(type, operator, left, right)


def conditional(condition: Expression, then: Expression, otherwise: Expression) -> Conditional:
    a, b = decayed(then.type), decayed(otherwise.type)
    type: Type
    if a.is_arithmetic and b.is_arithmetic:
        type = types.common_type(a, b)
    elif a == b or (isinstance(a, Pointer) and is_null(otherwise)):
        type = a
    elif isinstance(b, Pointer) and is_null(then):
        type = b
    elif isinstance(a, Pointer) and isinstance(b, Pointer):
        target = a.target if same_target(a, b) else types.VOID
        type = Pointer(target.qualified() if a.target.const or b.target.const else target)
    else:
        type = UNKNOWN
    return Conditional(type, condition, then, otherwise)


def signature(callee: Expression) -> types.Function:
    type = decayed(callee.type)
    if isinstance(type, Pointer) and isinstance(type.target, types.Function):
        return type.target
    return types.Function(UNKNOWN, None)


def call(callee: Expression, *arguments: Expression) -> Call:
    return Call(signature(callee).result.unqualified(), callee, arguments)


def index(array: Expression, subscript: Expression) -> Index:
    sides = decayed(array.type), decayed(subscript.type)
    type = next((side.target for side in sides if isinstance(side, Pointer)), UNKNOWN)
    return Index(type, array, subscript)


def member(operand: Expression, operator: str, field_name: str) -> Member:
    whole = unary("*", operand).type if operator == "->" else operand.type
    for field in whole.fields() if isinstance(whole, Record) else []:
        if field.name == field_name:
            type = field.type
            if field.bits is not None and type.unqualified() != types.BOOL:
                # A narrow bit-field is read as an int. Compilers disagree about a wide one.
                if 0 < field.bits < INT.bits:
                    type = INT
                elif not (isinstance(type, Integer) and field.bits == type.bits):
                    type = UNKNOWN
            type = type.qualified() if whole.const or field.type.const else type
            return Member(type, operand, operator, field_name, field.bits is not None)
    return Member(UNKNOWN, operand, operator, field_name)


def with_children(node: Expression, new: dict[Node, Expression]) -> Expression:
    """A node like this one, with some of its operands replaced and its type worked out anew."""

    def get(child: Expression) -> Expression:
        return new.get(child, child)

    match node:
        case Unary():
            return unary(node.operator, get(node.operand), postfix=node.postfix)
        case Binary():
            return binary(node.operator, get(node.left), get(node.right))
        case Conditional():
            return conditional(get(node.condition), get(node.then), get(node.otherwise))
        case Call():
            return call(get(node.callee), *map(get, node.arguments))
        case Index():
            return index(get(node.array), get(node.index))
        case Member():
            return member(get(node.operand), node.operator, node.name)
        case Cast():
            return replace(node, operand=get(node.operand), place=None)
    raise TypeError(f"{type(node).__name__} has no operands")


def same_target(a: Pointer, b: Pointer) -> bool:
    """Whether two pointers point to the same type, `const` aside."""
    return a.target.qualified() == b.target.qualified()


def is_null(node: Expression) -> bool:
    """Whether this is a null pointer constant: `0`, or `(void *) 0`."""
    if isinstance(node, Cast) and node.type == Pointer(types.VOID):
        node = node.operand
    return isinstance(node.type, Integer) and constant_value(node) == 0


def is_object(node: Expression) -> bool:
    """Whether this is an lvalue."""
    match node:
        case Name():
            return node.symbol.kind == "variable"
        case Member():
            return node.operator == "->" or is_object(node.operand)
        case Unary():
            return node.operator == "*"
    return isinstance(node, Index | Braces)


def is_assignable(node: Expression) -> bool:
    return is_object(node) and not node.type.const and not isinstance(node.type, Array)


def is_addressable(node: Expression) -> bool:
    match node:
        case Name():
            return node.symbol.kind == "variable" and node.symbol.storage != "register"
        case Member() if node.is_bit_field or node.operator == ".":
            return not node.is_bit_field and is_addressable(node.operand)
    return is_object(node)


def converts(value: Expression, target: Type) -> bool:
    """Whether the value can be assigned to the type, without even a warning."""
    source, target = decayed(value.type), decayed(target)
    if target == types.BOOL:
        return source.is_scalar
    if target.is_arithmetic:
        return source.is_arithmetic
    if isinstance(source, Pointer) and isinstance(target, Pointer):
        untyped = any(isinstance(side.target, types.Void) for side in (source, target))
        keeps_const = types.innermost(target.target).const >= types.innermost(source.target).const
        return keeps_const and (untyped or same_target(source, target))
    return source == target and not isinstance(source, types.Unknown)


def _takes(target: Type, value: Expression) -> bool:
    return converts(value, target) or (isinstance(target, Pointer) and is_null(value))


def operands_fit(operator: str, left: Expression, right: Expression) -> bool:
    """Whether a binary operator accepts these operands."""
    a, b = decayed(left.type), decayed(right.type)
    if operator == ",":
        return True
    if operator in ASSIGNMENTS:
        if operator == "=":
            return is_assignable(left) and _takes(a, right)
        fits = operands_fit(operator[:-1], left, right) and not isinstance(b, Pointer)
        return fits and is_assignable(left)
    if operator in LOGICAL:
        return a.is_scalar and b.is_scalar
    if a.is_arithmetic and b.is_arithmetic:
        whole = isinstance(a, Integer) and isinstance(b, Integer)
        return whole or operator not in ("%", *BITWISE, *SHIFTS)
    if operator in ("==", "!=") and a.is_scalar and b.is_scalar:
        return any(isinstance(t, Pointer) and _takes(t, v) for t, v in ((a, right), (b, left)))
    if isinstance(a, Pointer) and isinstance(b, Pointer):
        return same_target(a, b) and operator in ("-", *COMPARISONS) and not is_null(right)
    if isinstance(a, Pointer):
        return isinstance(b, Integer) and operator in ("+", "-")
    return isinstance(a, Integer) and isinstance(b, Pointer) and operator == "+"


def is_well_typed(node: Expression) -> bool:
    """Whether this node's operator accepts its operands. A call's are checked one by one."""
    match node:
        case Unary(operator="&"):
            return is_addressable(node.operand)
        case Unary(operator="++" | "--"):
            return is_assignable(node.operand) and node.type.is_scalar
        case Unary(operator="!"):
            return decayed(node.operand.type).is_scalar
        case Unary(operator="~"):
            return isinstance(node.type, Integer)
        case Unary(operator="+" | "-"):
            return node.type.is_arithmetic
        case Binary():
            return operands_fit(node.operator, node.left, node.right)
        case Index():
            whole = any(isinstance(side.type, Integer) for side in (node.array, node.index))
            return whole and not isinstance(node.type, types.Unknown)
        case Cast():
            pair = (node.type, decayed(node.operand.type))
            return not {Pointer, types.Real} <= {type(side) for side in pair}
        case Call():
            return True
    return not isinstance(node.type, types.Unknown)
