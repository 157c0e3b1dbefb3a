"""The control-flow graph of one of a program's functions, as users meet it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from testlab.flow.graph import FlowGraph
from testlab.programs.arguments import check_program
from testlab.programs.program import Program
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError, unknown

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, repr=False)
class Graph(Displayable):
    """A node for each statement and each decision, between an entry and an exit."""

    program: Program
    function: str

    @property
    def flow(self) -> FlowGraph:
        return self.program.graphs[self.function]

    def to_networkx(self) -> "nx.MultiDiGraph[int]":
        """Nodes are numbers with a `label`, a `kind` and a `line`. Edges have a `label`."""
        import networkx as nx

        numbers = {node: node.number for node in self.flow.nodes}
        return nx.relabel_nodes(self.flow.to_networkx(), numbers)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return repr(self.flow).replace("FlowGraph", "Graph", 1)


def graph(program: Program, function: str | None = None) -> Graph:
    """The control-flow graph of a function, by default the entry or a module's first."""
    check_program("graph", program, needs_entry=False)
    if function is not None and function not in program.graphs:
        raise LabError(unknown("function", function, program.graphs))
    own = (
        name for name, flow in program.graphs.items() if flow.entry.span.file is program.entry_file
    )
    return Graph(program, function or program.entry or next(own, next(iter(program.graphs))))
