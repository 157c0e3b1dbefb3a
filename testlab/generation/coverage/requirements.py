"""A goal before anyone tries it: the patterns that would cover it."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from testlab.c import tree
from testlab.c.printer import Printer
from testlab.c.source import printable
from testlab.flow.decisions import Combination, Predicate
from testlab.flow.graph import FlowNode
from testlab.generation.coverage.patterns import Pattern

Option = tuple[Pattern, ...]


class PredicateRows(NamedTuple):
    """A predicate, with a pattern for each way to evaluate it."""

    predicate: Predicate
    rows: dict[Pattern, Combination]


@dataclass(frozen=True, eq=False)
class Requirement:
    """It is met when each pattern of any one option occurs in some test."""

    id: str
    function: str
    line: int
    description: str
    options: Sequence[Option]
    witness: str = ""
    table: PredicateRows | None = None

    def met_by(self, seen: Container[Pattern]) -> list[Option]:
        return [option for option in self.options if all(part in seen for part in option)]


def patterns_of(requirements: Iterable[Requirement]) -> list[Pattern]:
    found: dict[Pattern, None] = {}
    for requirement in requirements:
        if requirement.table:
            found |= dict.fromkeys(requirement.table.rows)
        for option in requirement.options:
            found |= dict.fromkeys(option)
    return list(found)


def with_distinct_ids(requirements: Iterable[Requirement]) -> list[Requirement]:
    """An id names a line. The second goal with that id gets `#2`, and so on."""
    counts: Counter[str] = Counter()
    found = []
    for requirement in requirements:
        id = requirement.id.replace(" ", "_")
        counts[id] += 1
        found.append(replace(requirement, id=id if counts[id] == 1 else f"{id}#{counts[id]}"))
    return found


def text_of(code: FlowNode | tree.Expression) -> str:
    """As the user typed it, on one line."""
    if isinstance(code, FlowNode):
        text = code.text
    else:
        span = code.origin.span
        text = printable(span.text) if span else Printer().expression(code)
    return " ".join(text.split())


def quoted(code: FlowNode | tree.Expression) -> str:
    text = text_of(code)
    return f"`{text}`" if len(text) <= 60 else f"`{text[:57]}...`"
