"""Where each breakpoint stands in the drawing of a graph."""

from collections.abc import Iterable

from testlab.flow.breakpoints import Breakpoint, block_names
from testlab.flow.graph import Edge, FlowGraph, FlowNode


class Places:
    """A breakpoint stands on its block. An outcome with no block of its own stands on its edge."""

    def __init__(self, flow: FlowGraph, points: Iterable[Breakpoint]) -> None:
        own = [point for point in points if point.function == flow.function.name]
        edges = {(edge.source, edge.label): edge for edge in flow.edges}
        outcomes = {edges[point.node, point.label]: point.name for point in own if point.label}
        blocks = {node: point.name for node, point in block_names(flow, own).items()}
        firsts = {blocks[block[0]]: block[0] for block in flow.blocks}
        # The name that each node and each outcome goes by, and the one place of each name.
        self.names: dict[FlowNode | Edge, str] = {**outcomes, **blocks}  # type: ignore[dict-item]
        on_edges = {name: edge for edge, name in outcomes.items()}
        self.of: dict[str, FlowNode | Edge] = {
            point.name: firsts.get(point.name) or on_edges[point.name] for point in own
        }

    def parts(self, name: str) -> list[FlowNode | Edge]:
        """A breakpoint's outcome, if it is one, and the nodes of its block."""
        return [part for part, its_name in self.names.items() if its_name == name]
