"""Where the boxes and arrows of a control-flow graph go, as Graphviz decides.

Graphviz is given sizes and no text. So it never loads a font, which would print a Fontconfig
warning, and the layout is the same on every machine. Lengths are in pixels.
"""

import json
import re
import textwrap
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import graphviz
import pygraphviz

from testlab.flow.graph import Edge, FlowGraph, FlowNode

Point = tuple[float, float]
Group = tuple[FlowNode, ...]  # the nodes that share a box

FONT, SMALL_FONT = 13, 11
LINE_HEIGHT = 16
PADDING = 12
COLUMNS, MAX_LINES = 40, 4  # of one statement
MAX_RANKS_CROSSED = 800  # by all edges together; Graphviz's time grows steeply with it
_INCH = 72


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


class Route(NamedTuple):
    curve: list[Point]  # a start, then three points for each cubic Bézier segment
    tip: Point
    label_at: Point
    signpost: Point | None = None  # where an edge that is cut short names its target


@dataclass(frozen=True)
class GraphLayout:
    flow: FlowGraph
    width: float
    height: float
    groups: dict[Group, Box]
    nodes: dict[FlowNode, Box]
    routes: dict[Edge, Route]  # an edge inside a basic block has none


def groups_of(flow: FlowGraph, blocks: bool) -> list[Group]:
    if blocks:
        return [(flow.entry,), *flow.blocks, (flow.exit,)]
    return [(node,) for node in flow.nodes]


def edges_between(flow: FlowGraph, groups: Iterable[Group]) -> list[Edge]:
    leaders = {group[0] for group in groups}
    return [edge for edge in flow.edges if edge.target in leaders]


def one_line(text: str) -> str:
    """Text with its line breaks closed up, and nothing that XML forbids."""
    return re.sub(r"[\x00-\x1f\ufffe\uffff]", "\ufffd", re.sub(r"\s*[\t-\r]\s*", " ", text))


def label(node: FlowNode) -> list[str]:
    text = one_line(node.text)
    return textwrap.wrap(text, COLUMNS, max_lines=MAX_LINES, placeholder=" …") or [""]


def signpost(edge: Edge) -> str:
    return "to exit" if edge.target.kind == "exit" else f"to line {edge.target.line}"


def text_width(text: str, font: int = FONT) -> float:
    """In a monospaced font."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return 0.61 * font * (len(text) + wide)


def margin(group: Group) -> float:
    """The room for line numbers."""
    return text_width(f"{max(node.line for node in group)} ", SMALL_FONT) if group[0].syntax else 0


def lay_out(flow: FlowGraph, blocks: bool) -> GraphLayout:
    groups = groups_of(flow, blocks)
    edges = edges_between(flow, groups)
    source = _skeleton(groups, edges).source
    found = json.loads(pygraphviz.AGraph(string=source).draw(format="json0", prog="dot"))
    width, height = map(float, found["bb"].split(",")[2:])

    def point(text: str) -> Point:
        x, y = text.split(",")[-2:]
        return float(x), height - float(y)

    centres = {item["name"]: point(item["pos"]) for item in found["objects"] if "pos" in item}
    boxes, nodes, routes = {}, {}, {}
    for index, group in enumerate(groups):
        (x, y), (wide, high) = centres[str(index)], _size(group)
        boxes[group] = box = Box(x - wide / 2, y - high / 2, wide, high)
        top = box.y
        for node in group:
            nodes[node] = Box(box.x, top, wide, _height(node))
            top += _height(node)
    for drawn in found.get("edges", []):
        edge = edges[int(drawn["id"])]
        tip, *curve = map(point, drawn["pos"].split())
        label_at = point(drawn["lp"]) if "lp" in drawn else curve[len(curve) // 2]
        label_at = _better_place(flow, edge, nodes[edge.target], label_at)
        routes[edge] = Route(curve, tip, label_at, centres.get(f"post{drawn['id']}"))
    return GraphLayout(flow, width, height, boxes, nodes, routes)


def _better_place(flow: FlowGraph, edge: Edge, target: Box, label_at: Point) -> Point:
    """Move the label of a switch's case from where Graphviz put it, nearer to what it names."""
    x, y = label_at
    gap = target.y - y
    if _is_in_a_fan(flow, edge) and 0 < gap < 40:
        return target.x + target.width / 2, target.y - min(gap, 20)
    if edge.label not in ("", "true", "false"):  # beside its edge, it would be near another's
        return x - _room_for(edge.label) / 2, y
    return label_at


def _is_in_a_fan(flow: FlowGraph, edge: Edge) -> bool:
    """Among the many cases of a switch, Graphviz can put a label over the next case's box."""
    return len(flow.leaving[edge.source]) > 4 and len(flow.arriving[edge.target]) == 1


def _skeleton(groups: list[Group], edges: list[Edge]) -> graphviz.Digraph:
    dot = graphviz.Digraph(
        graph_attr={"ranksep": "0.3", "nodesep": "0.4", "nslimit": "8"},
        node_attr={"shape": "box", "fixedsize": "true", "label": ""},
        edge_attr={"arrowsize": "0.8"},
    )

    def add(name: str, width: float, height: float) -> None:
        dot.node(name, width=str(width / _INCH), height=str(height / _INCH))

    for index, group in enumerate(groups):
        add(str(index), *_size(group))
    position = {node: index for index, group in enumerate(groups) for node in group}
    too_long = _too_long(edges, position)
    for index, edge in enumerate(edges):
        target = str(position[edge.target])
        if edge in too_long:
            target = f"post{index}"
            add(target, text_width(signpost(edge), SMALL_FONT), LINE_HEIGHT)
        dot.edge(str(position[edge.source]), target, _blank(edge.label), id=str(index))
    with dot.subgraph(graph_attr={"rank": "sink"}) as bottom:
        bottom.node(str(len(groups) - 1))
    return dot


def _too_long(edges: list[Edge], position: dict[FlowNode, int]) -> set[Edge]:
    """The edges to cut short. A hundred early returns would be slow to route, and unreadable."""
    rank = dict.fromkeys(position.values(), 0)
    ends = {edge: (position[edge.source], position[edge.target]) for edge in edges}
    for source, target in sorted(ends.values()):
        if source < target:
            rank[target] = max(rank[target], rank[source] + 1)
    crossed = {edge: abs(rank[a] - rank[b]) - 1 for edge, (a, b) in ends.items()}
    if sum(max(ranks, 0) for ranks in crossed.values()) <= MAX_RANKS_CROSSED:
        return set()
    return {edge for edge in edges if crossed[edge] > 6}


def _room_for(text: str) -> float:
    return text_width(one_line(text), SMALL_FONT) + 32  # and for a badge


def _blank(text: str) -> str | None:
    """An empty label with room for the text, in Graphviz's own notation for tables."""
    size = f'WIDTH="{_room_for(text):.0f}" HEIGHT="12"'
    return f'<<TABLE BORDER="0" {size}><TR><TD></TD></TR></TABLE>>' if text else None


def _height(node: FlowNode) -> float:
    return LINE_HEIGHT * len(label(node)) + 10


def _size(group: Group) -> Point:
    widest = max(text_width(line) for node in group for line in label(node))
    return max(margin(group) + widest + 2 * PADDING, 64), sum(map(_height, group))
