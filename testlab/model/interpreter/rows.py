"""Rows of variable length, as in `int m[n][n]`. In one run their length is known at the call."""

import re
from functools import lru_cache
from typing import Any

from testlab.c import tree
from testlab.c.rewriting import changed
from testlab.c.tree import Symbol
from testlab.c.types import Array, Pointer, Type
from testlab.model.interpreter.code import Routine
from testlab.model.interpreter.inputs import KnownArguments
from testlab.model.interpreter.memory import OutsideError
from testlab.running import wire


class FlatArguments(KnownArguments):
    """Lays such rows end to end, as the harness does."""

    def argument(self, value: Any, type: Type) -> list[Any]:
        if value is not None and wire.has_variable_rows(type):
            value, type = list(wire.leaves(value)), wire.as_passed(type)
        return super().argument(value, type)


def with_known_rows(routine: Routine, arguments: list[Any]) -> Routine:
    """The function as it is for these arguments, where other parameters give the lengths."""
    function, fixed = routine.definition, []
    given = {p.name: value for p, value in zip(function.parameters, arguments, strict=True)}
    for symbol in function.parameters:
        if isinstance(symbol.type, Pointer) and isinstance(symbol.type.target, Array):
            pattern = rf" {re.escape(symbol.name)} (?:\[[^\]]*\]|\))((?: \[[^\]]*\])+)"
            if found := re.search(pattern, function.own_header):
                lengths = [given.get(name) for name in re.findall(r"\[ (.*?) ?\]", found[1])]
                row = _row(symbol.type.target, lengths)
                if row != symbol.type.target:
                    fixed.append((symbol, Pointer(row)))
    return _retyped(routine, tuple(fixed)) if fixed else routine


def _row(type: Type, lengths: list[Any]) -> Type:
    if not (isinstance(type, Array) and lengths):
        return type
    length = type.length or lengths[0]
    if not isinstance(length, int) or length < 1:
        raise OutsideError("rows whose length is not a positive parameter")
    return Array(_row(type.element, lengths[1:]), length)


@lru_cache(64)
def _retyped(routine: Routine, fixed: tuple[tuple[Symbol, Type], ...]) -> Routine:
    types, names = dict(fixed), (part for part in routine.parts if isinstance(part, tree.Name))
    changes: dict[tree.Node, tree.Node] = {
        name: tree.Name(types[name.symbol], name.symbol) for name in names if name.symbol in types
    }
    return Routine(changed(routine.definition, changes), routine.name)
