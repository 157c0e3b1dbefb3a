"""Pick from the system's headers just the declarations that a program needs.

Headers are many times longer than a student's program and full of extensions, so parsing only
these is both faster and safer. The compiler still sees all of them.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from testlab.c.reading.lexer import words

_TAGS = ("struct", "union", "enum")
_BOUNDARY = re.compile(r'"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])*\'|\)\s*\{|[;{}]')
_NAME = re.compile(r"[A-Za-z_]\w*")
_ATTRIBUTES = re.compile(r"__attribute__\s*\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)")
# Such an attribute changes the type's size, so the name is given a type that we leave alone.
_RESIZED = re.compile(r"typedef [\w ]*?(\w+) __attribute__ ?\(\( ?_*(?:mode|vector_size)[^;]*;")


def needed_declarations(headers: str, names: Iterable[str]) -> list[list[str]]:
    """The tokens of each declaration of these names, and of the types that those rest on."""
    texts, types, objects = _index(headers)
    waiting = [number for name in names for number in (*types[name], *objects[name])]
    found: dict[int, list[str]] = {}
    while waiting:
        number = waiting.pop()
        if number not in found:
            found[number] = words(texts[number])
            waiting += (other for word in found[number] for other in types[word])
    return [found[number] for number in sorted(found)]


@lru_cache(maxsize=8)
def _index(headers: str) -> tuple[list[str], dict[str, list[int]], dict[str, list[int]]]:
    """Each declaration's text, and which of them may define each type and each other name."""
    texts = _split(re.sub(r"(?m)^\s*#.*", "", headers))
    types: dict[str, list[int]] = defaultdict(list)
    objects: dict[str, list[int]] = defaultdict(list)
    keywords = {"typedef", "extern", "const", "signed", "unsigned", "char", "short", "int", "long"}
    known = keywords | {"float", "double", "void", "__extension__", "__restrict", *_TAGS}
    for number, text in enumerate(texts):
        if "typedef" in text or "{" in text:
            tags, outer = _defined(words(text))
            for name in tags:
                types[name].append(number)
        else:
            outer = set(_NAME.findall(text))
        for name in outer - known:
            (types if "typedef" in outer else objects)[name].append(number)
        if "typedef" in outer:
            known |= outer
    return texts, types, objects


def _split(headers: str) -> list[str]:
    """Top-level declarations, without attributes. A function's body becomes a semicolon."""
    headers = _ATTRIBUTES.sub("", _RESIZED.sub(r"typedef __int128_t \1;", headers))
    texts: list[str] = []
    start = depth = body = 0
    for match in _BOUNDARY.finditer(headers):
        text = match.group()
        if text.endswith("{"):
            body = match.end() - 1 if depth == 0 and text != "{" else body
            depth += 1
        elif text == "}":
            depth -= 1
        if depth == 0 and (text == ";" or (text == "}" and body)):
            texts.append(headers[start : body or match.start()] + ";")
            start, body = match.end(), 0
    return texts


def _defined(tokens: list[str]) -> tuple[set[str], set[str]]:
    """The tags and enumerators that a declaration defines, and its names outside any braces."""
    tags, outer = set(), set()
    braces: list[bool] = []  # whether each open brace is an enum's
    for index, token in enumerate(tokens):
        previous = tokens[index - 1]
        if token == "{":
            braces.append("enum" in tokens[max(0, index - 2) : index])
        elif token == "}":
            braces.pop()
        elif not token.isidentifier():
            continue
        elif previous in _TAGS:
            if tokens[index + 1] == "{":
                tags.add(token)
        elif not braces:
            outer.add(token)
        elif braces[-1] and previous in ("{", ","):
            tags.add(token)
    return tags, outer
