"""The source that stands beside a graph, and which of its lines belong to which node."""

from collections.abc import Iterable
from typing import Any

from testlab.c.source import File, printable
from testlab.flow.graph import FlowGraph, FlowNode
from testlab.views.common.listings import MAX_LINES, highlighted


def file_of(flow: FlowGraph) -> File:
    return flow.entry.span.file


def lines_of(flow: FlowGraph, nodes: Iterable[FlowNode]) -> list[int]:
    spans = [node.span for node in nodes if node.span.file is file_of(flow)]
    return sorted({line for span in spans for line in range(span.line, span.last_line + 1)})


def nodes_on(flow: FlowGraph, lines: Iterable[int]) -> list[FlowNode]:
    wanted = set(lines)
    return [node for node in flow.nodes if wanted.intersection(lines_of(flow, [node]))]


def extent(flow: FlowGraph) -> range:
    return range(flow.entry.line, flow.exit.span.last_line + 1)


def listing(flow: FlowGraph) -> dict[str, Any]:
    """The function's file as highlighted lines, or only the function if the file is long."""
    file = file_of(flow)
    lines = file.typed_lines
    shown = range(1, len(lines) + 1) if len(lines) <= MAX_LINES else extent(flow)
    text = printable("\n".join(lines[shown.start - 1 : shown.stop - 1]))
    return {"name": file.name, "first": shown.start, "html": highlighted(text + "\n", "c")}
