"""A graph and its marks in Graphviz's DOT language."""

from collections import defaultdict

import graphviz

from testlab.flow.graph import Edge, FlowGraph, FlowNode
from testlab.views.graph.layout import edges_between, groups_of, one_line
from testlab.views.graph.marks import Highlight, Layer
from testlab.views.graph.svg import PRINTED

SHAPES = {"entry": "oval", "exit": "oval", "statement": "box", "decision": "hexagon"}
LINES = {"bold": "bold", "band": "bold", "dashed": "dashed", "dotted": "dotted"}


def to_dot(flow: FlowGraph, blocks: bool, layer: Layer) -> str:
    marks: dict[FlowNode | Edge, list[Highlight]] = defaultdict(list)
    for mark in layer.marks:
        marks[mark.on].append(mark)

    def text(words: str, part: FlowNode | Edge) -> str:
        badges = [f"[{mark.badge}]" for mark in marks[part] if mark.badge]
        # Graphviz reads both backslashes and HTML's entities.
        return str(graphviz.escape(one_line(" ".join([words, *badges])).replace("&", "&amp;")))

    font = {"fontname": "monospace"}
    dot = graphviz.Digraph(flow.function.name, node_attr=font, edge_attr=font)
    groups = groups_of(flow, blocks)
    names = {node: f"n{group[0].number}" for group in groups for node in group}
    for group in groups:
        rows = [text(f"{n.line}: {n.text}" if n.syntax else n.text, n) for n in group]
        label = rows[0] if len(rows) == 1 else "".join(rf"{row}\l" for row in rows)
        shape = SHAPES[group[0].kind] if len(rows) == 1 else "box"
        look = _look([mark for node in group for mark in marks[node]])
        dot.node(names[group[0]], graphviz.nohtml(label), shape=shape, **look)
    links = [on for on in marks if isinstance(on, Edge) and on not in flow.edges]
    for edge in (*edges_between(flow, groups), *links):
        look = _look(marks[edge]) | ({"constraint": "false"} if edge in links else {})
        label = graphviz.nohtml(text(edge.label, edge).strip())
        dot.edge(names[edge.source], names[edge.target], label or None, **look)
    return str(dot.source)


def _look(marks: list[Highlight]) -> dict[str, str]:
    if not marks:
        return {}
    lines = dict.fromkeys(LINES.get(mark.style.line, "solid") for mark in marks)
    return {"color": PRINTED[marks[-1].style.colour], "style": ",".join(lines)}
