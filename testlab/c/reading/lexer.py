"""Split C text into the tokens that the preprocessor sees."""

import bisect
import re
from collections.abc import Iterator
from itertools import accumulate

_SPLICE = re.compile(r"\\[ \t]*(?:\r\n|\r|\n)")  # a backslash that joins two lines
_COMMENT = r"/\*.*?\*/|//[^\r\n]*"
_STRING = r'"(?:\\.|[^"\\\r\n])*"'
_NUMBER = r"\.?[0-9](?:[eEpP][+-]|[0-9A-Za-z_.]|'[0-9A-Fa-f])*"
_CHARACTER = r"'(?:\\.|[^'\\\r\n])+'"
_UNIVERSAL = r"\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}"
_PASTED_SPACE = r"[\xa0\u202f]"  # a token of its own: gcc refuses it, and clang skips it
_LETTER = rf"[A-Za-z_$]|[^\0-\x7f\xa0\u202f\ufeff]|{_UNIVERSAL}"
_DIGRAPHS = {"<:": "[", ":>": "]", "<%": "{", "%>": "}"}
_TOKENS = (
    rf"(?P<string>(?:u8|[LuU])?{_STRING})"
    rf"|(?P<character>(?:u8|[LuU])?{_CHARACTER})"
    rf"|(?P<number>{_NUMBER})"
    rf"|(?P<name>(?:{_LETTER})(?:{_LETTER}|[0-9])*)"
    r"|(?P<other>\.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||[-+*/%&|^<>=!]=|<[:%]|[:%]>|::"
    rf"|{_PASTED_SPACE}|[^\s\ufeff])"
)
TOKEN = re.compile(_TOKENS, re.DOTALL)
_SOURCE = re.compile(
    rf"(?P<skip>{_COMMENT})"
    rf"|(?P<directive>(?:\#|%:)(?:{_COMMENT}|{_STRING}|\b{_NUMBER}|{_CHARACTER}|[^\r\n])*)|{_TOKENS}",
    re.DOTALL,
)


def scan(text: str) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each token. A whole directive counts as one token.

    >>> [kind for kind, _, _ in scan("x += 'a'; /* y */ #if 1")]
    ['name', 'other', 'character', 'other', 'directive']
    """
    # Lines are joined first, even in the middle of a token, so offsets need mapping back.
    pieces = _SPLICE.split(text)
    joins = list(accumulate(map(len, pieces[:-1])))
    removed = [0, *accumulate(map(len, _SPLICE.findall(text)))]
    for match in _SOURCE.finditer("".join(pieces)):
        if match.lastgroup and match.lastgroup != "skip":
            start, end = match.span()
            start += removed[bisect.bisect_right(joins, start)]
            end += removed[bisect.bisect_left(joins, end)]
            yield match.lastgroup, start, end


def directives(text: str) -> list[str]:
    return [text[start:end] for kind, start, end in scan(text) if kind == "directive"]


def without_comments(text: str) -> str:
    """With a space in place of each.

    >>> without_comments('a /* b */ "// c" // d')
    'a   "// c"  '
    """
    pattern = f"({_STRING}|{_CHARACTER})|{_COMMENT}"
    return re.sub(pattern, lambda match: match[1] or " ", text, flags=re.DOTALL)


def spelling(token: str) -> str:
    r"""The one spelling of a token that has several. gcc writes a name's accents as escapes.

    >>> print(*map(spelling, ["<%", r"caf\U000000e9", r'"\u00e9"']))
    { café "\u00e9"
    """
    if "\\" not in token or token.endswith(("'", '"')):
        return _DIGRAPHS.get(token, token)
    return re.sub(_UNIVERSAL, lambda match: chr(int(match[0][2:], 16)), _SPLICE.sub("", token))


def nesting(token: str, brackets: str = "()") -> int:
    """What a token adds to the depth in one kind of brackets."""
    return {brackets[0]: 1, brackets[1]: -1}.get(token, 0)


def words(text: str) -> list[str]:
    """The tokens of text that has no comments or directives."""
    return [match.group() for match in TOKEN.finditer(text)]
