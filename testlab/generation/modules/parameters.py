"""The part that a parameter plays in a call, and which lengths go with which arrays."""

import re
from dataclasses import dataclass, field
from typing import Literal

from testlab.c import types
from testlab.c.tree import FunctionDefinition
from testlab.c.types import Array, Integer, Pointer, Record, Type
from testlab.generation.modules.effects import PointerUse
from testlab.generation.modules.handles import Handle, links_of
from testlab.generation.search.roles import Roles
from testlab.suites.values import is_char, is_text

Role = Literal["value", "output", "handle", "callback"]
_LENGTH = re.compile(r"(?i)len|size|count|cnt|^num|^n(_|b|[A-Z]|$)|^m$|rows|cols|columns|capacity")
_TEXT_LENGTH = re.compile(r"(?i)(buf\w*|max_?|str_?)?(n|len|length|size|capacity)")
_COUNT = re.compile(r"(?i)len|size|count|^num_|^n$")


@dataclass
class Parameter:
    name: str
    type: Type  # as it was declared, so perhaps an array
    role: Role
    use: PointerUse = PointerUse.NONE
    handle: Handle | None = None
    lengths: list[int | None] = field(default_factory=list)  # the parameter for each dimension

    @property
    def is_pointer(self) -> bool:
        return isinstance(self.type, Pointer | Array)

    @property
    def length(self) -> int | None:
        """The parameter that gives its first dimension."""
        return self.lengths[0] if self.lengths else None

    @property
    def is_written(self) -> bool:
        return self.role == "output" or PointerUse.WRITES in self.use

    @property
    def is_single(self) -> bool:
        """Whether it points to one thing, as those of `swap(&a, &b)` do."""
        return isinstance(self.type, Pointer) and not is_text(self.type) and not self.lengths


def pair_lengths(function: FunctionDefinition, parameters: list[Parameter], roles: Roles) -> None:
    """Give each array the parameter that holds its length: by C, by name, by use or by position."""
    numbers = {
        p.name: n
        for n, p in enumerate(parameters)
        if isinstance(p.type, Integer) and not is_char(p.type) and p.type.bits > 1
    }
    arrays = {
        n: p for n, p in enumerate(parameters) if p.is_pointer and p.role in ("value", "output")
    }
    arrays = {
        n: p for n, p in arrays.items() if PointerUse.INDEXES in p.use or isinstance(p.type, Array)
    }
    header = function.own_header.replace(" ", "")
    for array in arrays.values():
        sides = re.search(rf"{array.name}\[([^,]*)\]", header)
        array.lengths = [numbers.get(side) for side in (sides[1] if sides else "").split("][")]
    taken = {n for array in arrays.values() for n in array.lengths}
    free = {name: n for name, n in numbers.items() if n not in taken}
    for array in arrays.values():
        stem = array.name.removesuffix("s")
        names = (name for name in free if len(stem) > 1 and stem in name)
        name = next((name for name in names if _LENGTH.search(name) or "max" in name), None)
        if name and array.lengths[0] is None:
            array.lengths[0] = free.pop(name)
    for array in arrays.values():
        if array.lengths[0] is None and array.name in roles:
            array.lengths[0] = free.get(roles[array.name].length)
    free = {name: n for name, n in free.items() if _LENGTH.search(name)}
    for position, array in sorted(arrays.items(), key=lambda item: item[1].role == "output"):
        fitting = [
            n
            for name, n in free.items()
            if not is_text(array.type) or _TEXT_LENGTH.fullmatch(name)
            if array.role != "output" or (abs(n - position) == 1 and len(name) > 1)
        ]
        unused = [n for n in fitting if all(n not in other.lengths for other in arrays.values())]
        choices = unused or (fitting if array.role == "value" else [])
        if choices and array.lengths[0] is None:
            array.lengths[0] = min(choices, key=lambda n: (n < position, abs(n - position)))


def count_field(record: Record, array: types.Field) -> str:
    """The field that says how many elements of an array are in use, if one is named so."""
    arrays = [f for f in record.fields() if isinstance(f.type, Array | Pointer)]
    arrays = [f for f in arrays if not is_text(f.type) and f.name not in links_of(record)]
    numbers = (str(f.name) for f in record.fields() if isinstance(f.type, Integer))
    counts = [name for name in numbers if _COUNT.search(name)]
    return counts[0] if arrays == [array] and len(counts) == 1 else ""
