"""A probe adds C of its own to a program, to watch its runs or to change them."""

from collections.abc import Container, Iterable

from testlab.c.tree import Expression, FunctionDefinition, Node, Statement, Symbol
from testlab.running.native.instrumenter.writer import UnitWriter


class Probe:
    """The instrumenter calls these methods as it writes a program. Override those that you need.

    Probes combine by being listed. **Each one wraps what the probes before it have written**, so
    the first is the innermost: its C starts last and ends first. In `[Metamutant, Tracer]`, the
    tracer marks a statement whichever mutant the metamutant's switch then picks.

    This probe logs each value that a function returns:

    >>> class Returns(Probe):
    ...     def leaving(self, writer, result):
    ...         if result is None:
    ...             return ""
    ...         return writer.log.entry(writer.function.name, result.name, result.type) + ";"
    >>> import testlab as tl
    >>> from testlab.running.runner import Runner
    >>> program = tl.from_source("int sum_to(int n) { return n ? n + sum_to(n - 1) : 0; }")
    >>> runner = Runner(program, [Returns()])
    >>> (run,) = runner.record(program.suite([3]))
    >>> [entry.value for entry in runner.executable.log.read(run.events)]
    [0, 1, 3, 6]

    Start each name that you declare in C with `testlab_`, so that it cannot hide the program's.
    """

    def expression(self, writer: UnitWriter, node: Expression, text: str) -> str:
        """`text` is the C for an expression so far. Give C with the same value and type."""
        return text

    def statement(self, writer: UnitWriter, node: Statement, text: str) -> str:
        """`text` is the C for a statement so far. Give one or several: braces are added."""
        return text

    def entering(self, writer: UnitWriter, function: FunctionDefinition) -> str:
        """Declarations and statements for the start of a function."""
        return ""

    def leaving(self, writer: UnitWriter, result: Symbol | None) -> str:
        """Statements that run as a function returns. `result` holds its value, if it gives one."""
        return ""

    def file(self, writer: UnitWriter, text: str) -> str:
        """`text` is the C for a whole file so far. Add definitions before it or after it."""
        return text

    def set_up(self, writer: UnitWriter) -> str:
        """Statements for one file, which run before the first test of a process."""
        return ""

    # The rest is for probes that need more than to add C around a node.

    flags = 0  # the probe may set `testlab_reached[n]` for each `n` below this
    assigned: Container[Symbol] = ()  # the static objects that `first_value` writes to

    def replace(self, writer: UnitWriter, node: Node) -> str | None:
        """C for an expression, a statement or a function, in place of the instrumenter's own.

        The first probe that gives some wins. All probes then wrap it as usual.
        """
        return None

    def alternatives(self, function: FunctionDefinition) -> Iterable[Node]:
        """The new trees that the probe will write in a function, by `writer.alternative`."""
        return ()

    def first_value(self, writer: UnitWriter, symbol: Symbol) -> str:
        """Statements that change the first value of a global or static variable."""
        return ""

    def harness(self, entry: FunctionDefinition) -> str | None:
        """C that calls the entry and reports on each call, in place of the usual harness."""
        return None
