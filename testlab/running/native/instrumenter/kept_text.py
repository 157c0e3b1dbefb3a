"""Add the checks to code that the tree keeps as text, such as the `n` of `int a[n]`."""

from collections.abc import Iterator

from testlab.c import libc, rules, tree
from testlab.c.reading.lexer import scan, words
from testlab.c.types import Array
from testlab.running.native.instrumenter.accesses import CheckedAccesses
from testlab.running.native.instrumenter.checked_calls import origin
from testlab.running.native.instrumenter.writer import UnitWriter


class KeptText:
    """In each method, `position` is the token at which the text's names are looked up."""

    def __init__(self, writer: UnitWriter, accesses: CheckedAccesses) -> None:
        self._writer, self._accesses = writer, accesses

    def code(self, text: str, position: int) -> str:
        pieces, done, previous = [], 0, ""
        for kind, start, end in scan(text):
            word = text[start:end]
            is_name = kind == "name" and previous not in (".", "->", "struct", "union", "enum")
            symbol = self._writer.unit.scopes.find_at(word, position) if is_name else None
            if symbol:
                pieces += [text[done:start], self._name(rules.name(symbol))]
                done = end
            previous = word
        return "".join([*pieces, text[done:]])

    def sizes(self, text: str, position: int, *, are_lengths: bool = False) -> str:
        """In a type, only what stands between brackets is evaluated."""
        pieces, done = [], 0
        for start, end in _brackets(text):
            size = self.code(text[start:end], position)
            if are_lengths and self._is_variable(text[start:end], position):
                size = f"testlab_length(({size}), {self._writer.line})"
            pieces += [text[done:start], size]
            done = end
        return "".join([*pieces, text[done:]])

    def declarator(self, node: tree.Declarator, position: int) -> str:
        is_array = isinstance(node.symbol.type, Array) and not node.value
        return self.sizes(node.text, position, are_lengths=is_array)

    def _is_variable(self, size: str, position: int) -> bool:
        symbols = (self._writer.unit.scopes.find_at(word, position) for word in words(size))
        has_variable = any(
            symbol and symbol.kind == "variable" and not symbol.type.const for symbol in symbols
        )
        return has_variable and "sizeof" not in size

    def _name(self, node: tree.Name) -> str:
        writer, name = self._writer, node.symbol.name
        if writer.homes.is_library(node.symbol) and libc.stand_in(name) != name:
            return f"({origin(writer)}, {libc.stand_in(name)})"
        if node.symbol in writer.homes.flags:
            return f"(*{self._accesses.if_set(node, f'&{name}', writer.line)})"
        is_constant = node.type.const and node.type.is_arithmetic  # which clang may fold
        return name if is_constant else writer.homes.variable(node.symbol)


def _brackets(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of what each outermost pair of square brackets holds."""
    if "[" not in text:
        return
    opened = []
    for _, start, end in scan(text):
        if text[start:end] == "[":
            opened.append(end)
        elif text[start:end] == "]":
            inside = opened.pop()
            if not opened:
                yield inside, start
