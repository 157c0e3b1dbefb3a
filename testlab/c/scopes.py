"""Which declaration each name means."""

from collections import defaultdict

from testlab.c.tree import Symbol
from testlab.c.types import Type


class Scopes:
    """The open scopes while a unit is read. Afterwards it can answer for any position."""

    def __init__(self) -> None:
        self._names: list[dict[str, Symbol]] = [{}]
        self._tags: list[dict[str, Type]] = [{}]
        self._everywhere: dict[str, list[Symbol]] = defaultdict(list)

    @property
    def at_file_scope(self) -> bool:
        return len(self._names) == 1

    @property
    def globals(self) -> dict[str, Symbol]:
        return self._names[0]

    def enter(self) -> None:
        self._names.append({})
        self._tags.append({})

    def leave(self, position: int) -> None:
        self._tags.pop()
        for symbol in self._names.pop().values():
            symbol.end = position

    def declare(self, symbol: Symbol) -> Symbol:
        """Add a symbol, or give the one that it declares again."""
        known = self._names[-1].setdefault(symbol.name, symbol)
        if known is symbol:
            self._everywhere[symbol.name].append(symbol)
        return known

    def find(self, name: str) -> Symbol | None:
        return next((scope[name] for scope in reversed(self._names) if name in scope), None)

    def find_typedef(self, name: str) -> Symbol | None:
        """In `node *node, *next`, a variable hides it before its last use."""
        symbols = (self.find(name), *(scope.get(name) for scope in reversed(self._names)))
        return next((symbol for symbol in symbols if symbol and symbol.kind == "typedef"), None)

    def find_at(self, name: str, position: int) -> Symbol | None:
        visible = (s for s in self._everywhere.get(name, ()) if s.start <= position <= s.end)
        return max(visible, key=lambda symbol: symbol.start, default=None)

    def declare_tag(self, tag: str, type: Type) -> None:
        self._tags[-1][tag] = type

    def find_tag(self, tag: str, *, innermost_only: bool = False) -> Type | None:
        scopes = self._tags[-1:] if innermost_only else reversed(self._tags)
        return next((scope[tag] for scope in scopes if tag in scope), None)
