"""Read an expression that stands outside the program, as if it stood at some place in it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from testlab.c import rules, tree, types
from testlab.c.library import LIMIT_BITS
from testlab.c.reading import parser
from testlab.c.reading.expressions import ExpressionReader
from testlab.c.reading.lexer import TOKEN, words
from testlab.c.reading.preprocess import Token
from testlab.c.reading.statements import StatementReader
from testlab.c.scopes import Scopes
from testlab.c.source import Span
from testlab.c.tree import Expression, Symbol
from testlab.c.unit import Unit
from testlab.support.errors import LabError

MAX_TOKENS = 1_000

# These need no #include.
CONSTANTS = {
    **{f"{name}_MAX": str(2 ** (bits - 1) - 1) for name, bits in LIMIT_BITS.items()},
    **{f"{name}_MIN": f"(-{2 ** (bits - 1) - 1} - 1)" for name, bits in LIMIT_BITS.items()},
    **{f"U{name}_MAX": hex(2**bits - 1) for name, bits in LIMIT_BITS.items() if name != "SCHAR"},
    "NULL": "((void *) 0)",
    "EOF": "(-1)",
    "true": "1",
    "false": "0",
    "CHAR_BIT": "8",
    "SIZE_MAX": hex(2**64 - 1),
    "EXIT_SUCCESS": "0",
    "EXIT_FAILURE": "1",
    "DBL_MAX": "0x1.fffffffffffffp1023",
    "DBL_MIN": "0x1p-1022",
    "DBL_EPSILON": "0x1p-52",
    "FLT_MAX": "0x1.fffffep127f",
    "FLT_MIN": "0x1p-126f",
    "FLT_EPSILON": "0x1p-23f",
    "INFINITY": "(1.0f / 0.0f)",
    "M_PI": "3.14159265358979323846",
}
_PROTOTYPES = {
    "int {}(int);": """abs isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct
        isspace isupper isxdigit tolower toupper""",
    "long {}(long);": "labs",
    "long long {}(long long);": "llabs",
    "int {}(const char *);": "atoi",
    "long {}(const char *);": "atol",
    "double {}(const char *);": "atof",
    "unsigned long {}(const char *);": "strlen",
    "int {}(const char *, const char *);": "strcmp",
    "int {}(const char *, const char *, unsigned long);": "strncmp",
    "char *{}(const char *, int);": "strchr strrchr",
    "char *{}(const char *, const char *);": "strstr",
    "int {}(double);": "isnan isinf isfinite",
    "double {}(double);": "fabs sqrt floor ceil round trunc exp log log10 sin cos tan",
    "double {}(double, double);": "pow fmod fmin fmax hypot",
    "float {}(float);": "fabsf sqrtf",
}


@cache
def library_functions() -> dict[str, Symbol]:
    """Functions that change nothing, which a snippet may call without an #include."""
    reader = StatementReader()
    text = "".join(form.format(f) for form, names in _PROTOTYPES.items() for f in names.split())
    for declaration in reader.parser.read(words(text)):
        reader.declare_from_header(declaration)
    return reader.scopes.globals


def expand(where: Span, units: Sequence[Unit]) -> list[Token]:
    """The tokens of some text, with object-like macros replaced. The first unit's come first."""
    tokens: list[Token] = []
    for match in TOKEN.finditer(where.file.text, where.start, where.end):
        typed = Span(where.file, *match.span())
        for word in _expansion(match[0], typed, units, frozenset()):
            tokens.append(Token(word, typed))
            if len(tokens) > MAX_TOKENS:
                raise LabError(f"The condition is longer than the limit of {MAX_TOKENS:,} tokens.")
    return tokens


def _expansion(
    word: str, typed: Span, units: Sequence[Unit], open: frozenset[str]
) -> Iterator[str]:
    unit = next((u for u in units if word in u.macros.plain or word in u.names), units[0])
    bodies = unit.macros.plain.get(word, set())
    if word in CONSTANTS and all("__" in body for body in bodies):  # none, or the compiler's own
        bodies = {CONSTANTS[word]}
    if len(bodies) > 1:
        raise LabError(typed.point(f"{word} is defined in several ways. Write the value itself"))
    if not bodies or word in open or word in unit.names:
        yield word
        return
    for inner in words(*bodies):
        yield from _expansion(inner, typed, units, open | {word})


class _SnippetScopes(Scopes):
    def __init__(self, unit: Unit, find: Callable[[str], Symbol | None]) -> None:
        super().__init__()
        self._unit, self._find = unit, find

    def find(self, name: str) -> Symbol | None:
        return self._find(name)

    def find_tag(self, tag: str, *, innermost_only: bool = False) -> types.Type | None:
        return None if innermost_only else self._unit.scopes.find_tag(tag)


class _SnippetReader(ExpressionReader):
    def name(self, node: Any, *, called: bool = False) -> Expression:
        missing = Symbol(node.name, types.UNKNOWN, "function" if called else "variable")
        return rules.name(self.scopes.find(node.name) or missing)


def read(
    tokens: list[Token], end: Span, unit: Unit, find: Callable[[str], Symbol | None]
) -> Expression:
    """The typed tree of an expression. A name that `find` lacks gets an unknown type."""
    texts = [token.text for token in tokens]
    symbols = zip(texts, map(find, texts), strict=True)
    typedefs = [text for text, symbol in symbols if symbol and symbol.kind == "typedef"]
    reader = _SnippetReader(_SnippetScopes(unit, find), lambda _: tree.Block(()))
    reader.parser = parser.Parser(typedefs)
    reader.tokens = [*tokens, Token(";", end), Token("", end)]
    for token in tokens:
        if token.text in (";", "{", "}"):
            raise LabError(
                token.where.point(f"a condition is one expression, with no {token.text}")
            )
    try:
        parsed = reader.parser.read_statement([*texts, ";"])
        if getattr(parsed, "expression", None) is None:
            raise LabError(reader.tokens[0].where.point("expected a C condition, such as x > 0"))
        return reader.read(parsed.expression)
    except parser.ParseError:
        raise _malformed(reader.tokens[: reader.parser.position + 1], end) from None
    except ValueError:
        octals = (token for token in tokens if token.text.isdigit() and token.text.startswith("0"))
        octal = next(octals, tokens[0])
        raise LabError(octal.where.point("this is not a number that C can read")) from None
    except RecursionError:
        raise LabError(tokens[0].where.point("this condition nests too deeply")) from None


def _malformed(tokens: list[Token], end: Span) -> LabError:
    """The parser stopped at the last of these tokens."""
    spelt = {"and": "&&", "or": "||", "not": "!", "≤": "<=", "≥": ">=", "≠": "!="}
    for token in tokens[-2:]:
        if token.text in spelt:
            return LabError(token.where.point(f"C writes `{token.text}` as {spelt[token.text]}"))
    if tokens[-1].where == end:
        return LabError(end.point("the condition ends too soon"))
    return LabError(tokens[-1].where.point(f"C does not allow `{tokens[-1].text}` here"))
