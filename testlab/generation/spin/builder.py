"""Collects the Promela statements of one step, or of one condition.

A C expression becomes statements for its effects and its crashes, which go to a builder, and a
value. A value is a list of Promela expressions: one, or those of a struct's integers in order.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

from testlab.c import tree
from testlab.c.tree import Expression
from testlab.c.types import INT, Type
from testlab.flow.graph import FlowGraph
from testlab.generation.spin.arithmetic import REPEATING, PromelaExpression
from testlab.generation.spin.inputs import Inputs
from testlab.generation.spin.memory import Location, Memory, fits, refusal
from testlab.generation.spin.order import OPEN_ORDER, Order
from testlab.generation.spin.statements import Check, GoTo, Statement, flatten

Values = list[PromelaExpression]
Operand = tuple[Expression, Callable[[], Values]]  # with the way to translate it
_LONG_TEXT = 80


class Jumps(Protocol):
    """How the code of a step leaves it."""

    def enter(self, graph: FlowGraph) -> GoTo:
        """Make a copy of a function, and jump to it."""

    def exit(self, builder: "Builder", status: PromelaExpression) -> None:
        """End the run with a status."""


@dataclass
class Builder:
    memory: Memory
    order: Order
    inputs: Inputs
    owner: object  # of its temporaries. Two builders whose code can be under way at once differ
    jumps: Jumps | None  # None for a condition, which calls no function of the program
    # These are in `calls.py`, which `expressions.py` cannot import, since it is imported there.
    call: Callable[["Builder", tree.Call], Values]
    discard: Callable[["Builder", Expression], None]
    statements: list[Statement] = field(default_factory=list)
    _temporaries: int = 0

    @contextmanager
    def aside(self) -> Iterator[list[Statement]]:
        """Collect statements that may not run, or not yet."""
        outer, self.statements = self.statements, []
        yield self.statements
        self.statements = outer

    def check(self, crashes: PromelaExpression, *, is_undefined: bool = False) -> None:
        """The run crashes here if this holds. A condition that goes wrong is only false."""
        if crashes.constant != 0:
            is_program = self.jumps is not None
            self.statements.append(Check(crashes, is_undefined=is_undefined and is_program))

    def load(self, location: Location) -> Values:
        """An object's value. A run that reads an unknown one goes on, but there is no proof."""
        cells = location.cells()
        self.statements += [f"assert({cell.is_known})" for cell in cells if cell.is_known]
        return [cell.code for cell in cells]

    def store(self, location: Location, values: Values, *, is_known: bool = True) -> None:
        for cell, value in zip(location.cells(), values, strict=True):
            # The flag comes first, since its index may read the cell.
            if cell.is_known:
                self.statements.append(f"{cell.is_known} = {str(is_known).lower()}")
            self.statements.append(f"{cell.code} = {value}")

    def temporary(self, type: Type, where: Expression | None = None) -> Location:
        self._temporaries += 1
        type = INT if fits(type) else type
        return self.memory.place((self.owner, self._temporaries, type), "tmp", type, where)

    def kept(self, values: Values, type: Type) -> Values:
        """The values as they are now, whatever is assigned later."""
        location = self.temporary(type)
        self.store(location, values)
        return location.codes

    def brief(self, value: PromelaExpression) -> PromelaExpression:
        """The same value, in a form that is short enough to be written several times."""
        is_long = len(value.text) > _LONG_TEXT or REPEATING.search(value.text)
        return self.kept([value], INT)[0] if is_long else value

    def unsequenced(self, operands: Sequence[Operand], whole: tree.Node) -> list[Values]:
        """The values of operands. Those with calls go last, so that no crash hides behind one."""
        effects = self.order.unsequenced([operand for operand, _ in operands], whole)
        callers = [index for index, effect in enumerate(effects) if effect.calls]
        others = [index for index, effect in enumerate(effects) if not effect.calls]
        values, has_called = {}, False
        for index in others + callers:
            _, translate = operands[index]
            with self.aside() as statements:
                values[index] = translate()
            for statement in flatten(statements):
                if isinstance(statement, Check):
                    if has_called:
                        raise refusal(OPEN_ORDER, whole)
                    statement.is_doubtful |= any(caller != index for caller in callers)
            has_called = index in callers
            self.statements += statements
        return [values[index] for index in range(len(operands))]
