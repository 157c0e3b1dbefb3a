"""C's types on a 64-bit Unix, and the conversions between them."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self


@dataclass(frozen=True)
class Type:
    const: bool = field(default=False, kw_only=True)
    # How the program wrote it, such as `size_t` or `enum colour`. Only C that we write uses this.
    alias: str = field(default="", kw_only=True, compare=False, repr=False)

    @property
    def is_arithmetic(self) -> bool:
        return isinstance(self, Integer | Real)

    @property
    def is_scalar(self) -> bool:
        return isinstance(self, Integer | Real | Pointer)

    def qualified(self) -> Self:
        return replace(self, const=True)

    def unqualified(self) -> Self:
        return replace(self, const=False) if self.const else self


@dataclass(frozen=True)
class Void(Type):
    def __str__(self) -> str:
        return "void"


@dataclass(frozen=True)
class Unknown(Type):
    """A type that we do not model, such as `_Complex`. Values of it are left alone."""

    name: str = "an unknown type"

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Integer(Type):
    name: str
    bits: int
    signed: bool
    enumerators: tuple[tuple[str, int], ...] = field(default=(), compare=False, repr=False)

    def __str__(self) -> str:
        return self.name

    @property
    def min(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def max(self) -> int:
        return (1 << self.bits - 1) - 1 if self.signed else (1 << self.bits) - 1

    def wrap(self, value: int) -> int:
        """The value after conversion to this type."""
        if self.name == "_Bool":
            return int(value != 0)
        return (value - self.min) % (1 << self.bits) + self.min


@dataclass(frozen=True)
class Real(Type):
    name: str
    bits: int

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Pointer(Type):
    target: Type

    def __str__(self) -> str:
        target = f"const {self.target}" if self.target.const else str(self.target)
        return f"{target} *".replace("* *", "**")


@dataclass(frozen=True)
class Array(Type):
    element: Type
    length: int | None  # None where it is not given, or not a constant that we can work out
    sized: bool = True  # whether the compiler knows the length, if only at run time

    def __str__(self) -> str:
        return f"{self.element}[{'' if self.length is None else self.length}]"

    def qualified(self) -> Self:
        return replace(self, element=self.element.qualified(), alias="")


class Field(NamedTuple):
    name: str | None  # None for an anonymous struct or union
    type: Type
    bits: int | None = None


@dataclass(eq=False)
class Layout:
    """The identity of a struct or union. Its fields arrive when its definition is complete."""

    keyword: str
    name: str | None  # how C can spell it: by its tag, or else by a typedef
    fields: list[Field] | None = None


@dataclass(frozen=True)
class Record(Type):
    layout: Layout

    def __str__(self) -> str:
        return self.layout.name or f"an unnamed {self.layout.keyword}"

    def fields(self) -> list[Field]:
        """The named fields, with those of anonymous members among them."""
        found: list[Field] = []
        for member in self.layout.fields or []:
            if member.name:
                found.append(member)
            elif isinstance(member.type, Record):
                found += member.type.fields()
        return found


@dataclass(frozen=True)
class Function(Type):
    result: Type
    parameters: tuple[Type, ...] | None  # None without a prototype
    variadic: bool = False

    def __str__(self) -> str:
        return "function"


VOID = Void()
UNKNOWN = Unknown()
BOOL = Integer("_Bool", 1, signed=False)
CHAR = Integer("char", 8, signed=True)
BYTE = Integer("unsigned char", 8, signed=False)
INT = Integer("int", 32, signed=True)
UNSIGNED = Integer("unsigned int", 32, signed=False)
LONG = Integer("long", 64, signed=True)
UNSIGNED_LONG = Integer("unsigned long", 64, signed=False)
LONG_LONG = Integer("long long", 64, signed=True)
UNSIGNED_LONG_LONG = Integer("unsigned long long", 64, signed=False)
FLOAT = Real("float", 32)
DOUBLE = Real("double", 64)
LONG_DOUBLE = Real("long double", 128)
_BY_RANK = [INT, UNSIGNED, LONG, UNSIGNED_LONG, LONG_LONG, UNSIGNED_LONG_LONG]


def basic_type(keywords: list[str]) -> Type:
    """The type that keywords such as `long unsigned int` name."""
    signed = "unsigned" not in keywords
    rest = " ".join(sorted(set(keywords) - {"signed", "unsigned", "int"}))
    sign = "" if signed else "unsigned "
    match rest:
        case "":
            return INT if signed else UNSIGNED
        case "char":
            return Integer("signed char" if "signed" in keywords else f"{sign}char", 8, signed)
        case "short":
            return Integer(f"{sign}short", 16, signed)
        case "long":
            return Integer(sign + " ".join(["long"] * keywords.count("long")), 64, signed)
    known = {"void": VOID, "_Bool": BOOL, "float": FLOAT, "double": DOUBLE}
    return (known | {"double long": LONG_DOUBLE}).get(rest, Unknown(" ".join(keywords)))


def decayed(type: Type) -> Type:
    """The type of a value read from an object of this type."""
    if isinstance(type, Array):
        return Pointer(type.element)
    return Pointer(type) if isinstance(type, Function) else type.unqualified()


def promoted(type: Type) -> Type:
    """The type after decay and the integer promotions."""
    return INT if isinstance(type, Integer) and type.bits < 32 else decayed(type)


def promoted_argument(type: Type) -> Type:
    """The type in which an argument travels where no prototype converts it."""
    return DOUBLE if decayed(type) == FLOAT else promoted(type)


def travel_alike(a: Type, b: Type) -> bool:
    """Whether a function that expects one type can be passed the other, as `%u` can an `int`."""
    a, b = promoted_argument(a), promoted_argument(b)
    if isinstance(a, Integer) and isinstance(b, Integer):
        return a.bits == b.bits
    return a == b or (isinstance(a, Pointer) and isinstance(b, Pointer))


def common_type(left: Type, right: Type) -> Type:
    """The usual arithmetic conversions.

    >>> print(common_type(CHAR, CHAR), common_type(INT, UNSIGNED), common_type(LONG, FLOAT))
    int unsigned int float
    """
    left, right = promoted(left), promoted(right)
    if isinstance(left, Integer) and isinstance(right, Integer):
        low, high = sorted((left, right), key=_BY_RANK.index)
        return UNSIGNED_LONG_LONG if (low, high) == (UNSIGNED_LONG, LONG_LONG) else high
    if not (left.is_arithmetic and right.is_arithmetic):
        return UNKNOWN
    reals = [side for side in (left, right) if isinstance(side, Real)]
    return max(reals, key=lambda real: real.bits)


def innermost(type: Type) -> Type:
    """What an array holds, through all of its dimensions."""
    return innermost(type.element) if isinstance(type, Array) else type


def size_of(type: Type) -> int | None:
    """The size in bytes, where it does not depend on how the compiler lays out a struct."""
    match type:
        case Integer(bits=bits) | Real(bits=bits) if bits <= 64:
            return max(1, bits // 8)
        case Pointer():
            return 8
        case Array(element=element, length=int(length)):
            size = size_of(element)
            return size * length if size else None
    return None
