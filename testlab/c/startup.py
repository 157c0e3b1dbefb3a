"""Constructors and destructors: the functions that run before `main`, and as a program exits."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from testlab.c import tree
from testlab.c.unit import Unit, nodes_of

_NO_PRIORITY = 65536
# As the tree keeps them, with a space between any two tokens.
_ATTRIBUTES = re.compile(
    r"__attribute(?:__)? \( \( (?:[^()]|\((?:[^()]|\([^()]*\))*\))*\) \)|\[ \[ [^]]*\] \]"
)
_STAGE = re.compile(r"\b(?:__)?(constructor|destructor)(?:__)?\b( \((?:[^()]|\([^()]*\))*\))?")


class Hook(NamedTuple):
    stage: str
    priority: int
    unit: int  # the number of the unit that defines it
    name: str


def hooks(units: Sequence[Unit]) -> list[Hook]:
    """In the order in which constructors run. Destructors run in the opposite order."""
    found = []
    for number, unit in enumerate(units):
        marks = {(name, stage): priority for name, stage, priority in _marks(unit)}
        for function in unit.functions if marks else ():
            for stage in ("constructor", "destructor"):
                if (function.name, stage) in marks:
                    found.append(Hook(stage, marks[function.name, stage], number, function.name))
    return sorted(found, key=lambda hook: hook.priority)


def without_hooks(code: str) -> str:
    """The C of a unit, in which the system no longer runs those functions by itself."""
    return _ATTRIBUTES.sub(lambda listed: _STAGE.sub("used", listed[0]), code)


def _marks(unit: Unit) -> Iterator[tuple[str, str, int]]:
    """The name, stage and priority of each function that has one of the two attributes."""
    if not any("structor" in name for name in unit.extensions):
        return
    for name, text in _declared(unit):
        for stage, priority in _STAGE.findall(" ".join(_ATTRIBUTES.findall(text))):
            digits = priority.strip("() ")
            yield name, stage, int(digits) if digits.isdecimal() else _NO_PRIORITY


def _declared(unit: Unit) -> Iterator[tuple[str, str]]:
    for node in nodes_of([unit]):
        if isinstance(node, tree.FunctionDefinition):
            yield node.name, node.header
        elif isinstance(node, tree.Declaration):
            for declarator in node.declarators:
                yield declarator.symbol.name, f"{node.specifiers} {declarator.text}"
