"""Match each entry of an initialiser list with the part of the object that it sets."""

from dataclasses import dataclass

from testlab.c import types
from testlab.c.tree import Expression, String
from testlab.c.types import Array, Field, Record, Type

Part = tuple[Type, str | None]  # a type, and its path from the whole object
LOST: Part = (types.UNKNOWN, None)


@dataclass
class _Level:
    type: Type
    path: str | None
    index: int = 0

    @property
    def fields(self) -> list[Field]:
        fields = self.type.layout.fields if isinstance(self.type, Record) else None
        return [field for field in fields or [] if field.name or field.bits is None]

    @property
    def is_full(self) -> bool:
        if isinstance(self.type, Array):
            return self.type.length is not None and self.index >= self.type.length
        return self.index >= (len(self.fields) if isinstance(self.type, Record) else 1)

    def part(self) -> Part:
        type, step = self.type, ""
        if isinstance(self.type, Array):
            type, step = self.type.element, f"[{self.index}]"
        elif isinstance(self.type, Record):
            name, type, _ = self.fields[self.index]
            step = f".{name}" if name else ""
        return type, None if self.path is None else self.path + step

    def advance(self) -> None:
        is_union = isinstance(self.type, Record) and self.type.layout.keyword == "union"
        self.index = len(self.fields) if is_union else self.index + 1


class Cursor:
    """The "current object" of C17 6.7.9. Once it cannot tell, every later part is `LOST`."""

    def __init__(self, type: Type, path: str | None) -> None:
        self._levels = [_Level(type, path)]
        self.length: int | None = 0  # of the outermost array, as far as it has been filled

    def designate(self, steps: list[int | str | None]) -> None:
        """Move to a designator such as `[2].name`."""
        del self._levels[1:]
        for depth, step in enumerate(steps):
            if depth and self.length is not None:
                self._levels.append(_Level(*self._levels[-1].part()))
            level = self._levels[-1]
            names = [field.name for field in level.fields]
            if isinstance(step, int) and isinstance(level.type, Array):
                level.index = step
            elif isinstance(step, str) and step in names:
                level.index = names.index(step)
            else:
                self.length = None

    def take(self, value: Expression | None) -> Part:
        """The part that the next entry sets. None stands for an entry in braces."""
        levels = self._levels
        while len(levels) > 1 and levels[-1].is_full:
            levels.pop()
            levels[-1].advance()
        if self.length is None or levels[-1].is_full:
            return LOST
        if value and not levels[0].index and fills_array(value, levels[0].type):
            self.length = value.type.length if isinstance(value.type, Array) else None
            return levels[0].type, levels[0].path
        self.length = max(self.length, levels[0].index + 1)
        type, path = levels[-1].part()
        while value and isinstance(type, Array | Record) and not _fills(value, type):
            levels.append(_Level(type, path))  # the inner braces were left out
            if levels[-1].is_full or (isinstance(type, Array) and type.length is None):
                self.length = None
                return LOST
            type, path = levels[-1].part()
        levels[-1].advance()
        return type, path


def fills_array(value: Expression, type: Type) -> bool:
    """Whether this is a string that initialises a whole array of characters."""
    is_text = isinstance(type, Array) and isinstance(type.element, types.Integer)
    return is_text and isinstance(value, String)


def _fills(value: Expression, type: Type) -> bool:
    return fills_array(value, type) or value.type.unqualified() == type.unqualified()
