"""What the instrumenter offers to its own parts, and to probes."""

from typing import Protocol

from testlab.c.tree import Expression, FunctionDefinition, Node, Statement
from testlab.c.unit import Unit
from testlab.running.native.instrumenter.homes import Homes
from testlab.running.native.instrumenter.log import Log


class UnitWriter(Protocol):
    """The instrumenter, while it writes one C file."""

    unit: Unit
    number: int  # of the unit, among those of its program
    function: FunctionDefinition | None  # the one that is being written
    line: int  # of the code that is being written, as the runtime numbers lines
    position: int  # of that code, among the unit's tokens
    homes: Homes  # `homes.variable(symbol)` is the C that names a variable
    log: Log  # `log.entry(...)` is the C that sends a number back to Python
    is_constant: bool  # inside the initialiser of a static object, where no check can stand
    is_in_alternative: bool  # inside a call of `alternative`

    def expression(self, node: Expression) -> str:
        """An expression, with the checks and with all probes."""

    def operand(self, parent: Node, child: Expression) -> str:
        """The same, in parentheses if its parent needs them."""

    def unprobed(self, node: Expression) -> str:
        """An expression with the checks, and with probes only on its operands."""

    def statement(self, node: Statement) -> str:
        """A statement, with the checks and with all probes."""

    def definition(self, node: FunctionDefinition, header: str) -> str:
        """A function, under a header that need not be its own."""

    def alternative(self, node: Node, old: Node | None = None) -> str:
        """Code that a run may take in place of the program's own, such as a mutant's.

        If it stands for the expression `old`, a fault in it is reported at the line of `old`.
        """
