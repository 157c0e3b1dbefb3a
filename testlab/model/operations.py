"""What each operator gives on known values. `solver.py` says the same of each to Z3.

They are total. The interpreter stops a run before it divides by zero, and so on.
"""

import ctypes
import ctypes.util
import math
import operator as python
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from testlab.c.arithmetic import divide
from testlab.c.literals import rounded
from testlab.c.types import Integer, Real

EXACT: dict[str, Callable[[Any, Any], Any]] = {
    "+": python.add,
    "-": python.sub,
    "*": python.mul,
    "&": python.and_,
    "|": python.or_,
    "^": python.xor,
}
_COMPARISONS = {"<": python.lt, "<=": python.le, "==": python.eq}


def compute(operator: str, type: Integer | Real, a: Any, b: Any = None) -> int | float:
    """
    >>> from testlab.c.types import INT
    >>> compute("/", INT, -7, 2), compute("%", INT, -7, 2), compute("+", INT, 2**31 - 1, 1)
    (-3, -1, -2147483648)
    """
    if isinstance(type, Real):
        return rounded(_real(operator, a, b), type)
    if operator in EXACT:
        return type.wrap(EXACT[operator](a, b))
    if operator in ("<<", ">>"):
        return type.wrap(a << b % type.bits if operator == "<<" else a >> b % type.bits)
    if b == 0:
        return type.wrap(0 if operator == "/" else a)
    return type.wrap(divide(operator, a, b))


def _real(operator: str, a: float, b: float) -> float:
    if operator in EXACT:
        return float(EXACT[operator](a, b))
    if operator == "/":
        return a / b if b else a * math.copysign(math.inf, b)
    return -a if operator == "negate" else library(operator, a)


def library(name: str, *arguments: float) -> float:
    """A function of `math.h`, from the C library itself. Python's raise errors."""
    function = getattr(_libm(), name)
    function.restype = kind = ctypes.c_float if is_single(name) else ctypes.c_double
    return float(function(*map(kind, arguments)))


def is_single(name: str) -> bool:
    return name.endswith("f") and name != "erf"


@cache
def _libm() -> ctypes.CDLL:
    return ctypes.CDLL(ctypes.util.find_library("m"))


def compare(operator: str, a: Any, b: Any) -> bool:
    return bool(_COMPARISONS[operator](a, b))


def convert(value: int | float, type: Integer | Real) -> int | float:
    if isinstance(type, Real):
        return rounded(value, type)
    if type.name == "_Bool":
        return int(value != 0)
    return type.wrap(int(value)) if math.isfinite(value) else 0


def apply(operator: str, type: Integer | Real | None, operands: Sequence[Any]) -> Any:
    """Any operator that a term may have."""
    match operator:
        case "and":
            return all(operands)
        case "or":
            return any(operands)
        case "not":
            return not operands[0]
        case "choose":
            return operands[1] if operands[0] else operands[2]
        case "identical":
            return operands[0].hex() == operands[1].hex() and not math.isnan(operands[0])
        case "function":
            return library(*operands) if operands[0].isidentifier() else 0
    if type is None:
        return compare(operator, *operands)
    return (
        convert(operands[0], type) if operator == "convert" else compute(operator, type, *operands)
    )
