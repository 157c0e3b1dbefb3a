"""What we know about the functions of the C library."""

from testlab.c import types

_MATH = """acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2
    expm1 fabs fdim floor fma fmax fmin fmod hypot ldexp log log10 log1p log2 logb nearbyint
    nextafter pow remainder rint round scalbn sin sinh sqrt tan tanh tgamma trunc nan inf
    huge_val"""
REAL_FUNCTIONS = {
    name + suffix: type
    for name in _MATH.split()
    for suffix, type in (("", types.DOUBLE), ("f", types.FLOAT), ("l", types.LONG_DOUBLE))
}
_CLASSIFY = "isnan isinf isinf_sign isfinite isnormal signbit fpclassify"
_READ_ONLY = """abs labs llabs div ldiv atoi atol atoll atof lround llround lrint strlen strnlen
    strcmp strncmp strcasecmp strncasecmp strchr strrchr strstr strspn strcspn strpbrk memcmp
    memchr isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace
    isupper isxdigit tolower toupper __ctype_b_loc __errno_location __error __maskrune"""
# These change nothing, so it does not matter in which order they are called.
PURE = frozenset([*REAL_FUNCTIONS, *_CLASSIFY.split(), *_READ_ONLY.split()])
_NOT_INT = """malloc calloc realloc alloca free labs llabs lround llround lrint strspn strcspn
    strcpy strncpy strcat strncat strchr strrchr strstr strpbrk strdup strndup index rindex memcpy
    memmove memset memchr fwrite exit abort"""
_FILL_FIRST = "fgets fread gets memcpy memmove memset snprintf sprintf strcpy strncpy"
EXITS = frozenset(["exit", "_exit", "_Exit"])
ABORTS = frozenset(["abort", "__assert_fail", "__assert_rtn"])
NEVER_RETURN = EXITS | ABORTS | {"__builtin_trap"}
# The width behind each macro such as INT_MAX.
LIMIT_BITS = {"CHAR": 8, "SCHAR": 8, "SHRT": 16, "INT": 32, "LONG": 64, "LLONG": 64}
LIMIT_BITS |= {f"INT{bits}": bits for bits in (8, 16, 32, 64)}


def undeclared_result(name: str) -> types.Type:
    """The result of a function that is called without a declaration.

    C89 says `int`, but compilers know better for the library functions that they have built in.
    """
    plain = name.removeprefix("__builtin_")
    if plain in REAL_FUNCTIONS:
        return REAL_FUNCTIONS[plain]
    if plain == "strlen":
        return types.UNSIGNED_LONG
    if plain in _NOT_INT.split() or (name.startswith("__") and plain not in _CLASSIFY.split()):
        return types.UNKNOWN
    return types.INT


def only_reads(name: str, position: int) -> bool:
    """Whether a function is known to write nothing through the argument at this position."""
    if name in ("sprintf", "snprintf"):
        return position > 0
    return name in PURE or name in ("printf", "fprintf", "puts", "fputs", "free")


def only_writes(name: str, position: int) -> bool:
    """Whether a function is known to write through this argument without reading through it."""
    first_target = {"scanf": 1, "fscanf": 2, "sscanf": 2}
    name = name.removeprefix("msvc_").removesuffix("_s") if name.startswith("msvc_") else name
    if name in first_target:
        return position >= first_target[name]
    return position == 0 and name in _FILL_FIRST.split()
