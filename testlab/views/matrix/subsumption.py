"""How subsumption shows itself: its graph, from hard mutants to easy ones, and the dominators.

A small graph has a labelled box for each class, which Graphviz places. A large one has dots.
"""

import json
from collections import defaultdict
from statistics import fmean
from typing import Any

import pygraphviz
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyArrowPatch, Patch, Rectangle
from matplotlib.path import Path
from matplotlib.ticker import LogFormatter

from testlab.mutation.mutant import Mutants
from testlab.mutation.studies.subsumption import Subsumption
from testlab.support.wording import count
from testlab.views.common.figures import CHARACTER, DPI, INK, LABEL, Picture, image
from testlab.views.common.listings import short_table
from testlab.views.common.templates import Template
from testlab.views.common.wording import short_line

MAX_BOXES, MAX_WIDTH = 40, 10  # the width in inches, like all lengths here
MAX_DOMINATORS = 12
FILLS = {True: "#ffd9a0", False: "#e4eef8"}  # by whether a class is a dominator's
Edges = list[tuple[int, int]]
_HTML = Template("views/matrix/subsumption.html")


def subsumption_html(found: Subsumption) -> Markup:
    rows = [
        [members[0].id, members[0].change(32), f"{key.bit_count():,}", f"{len(members):,}"]
        for key, members in found.by_killing_set.items()
        if key in found.minimal_classes
    ]
    table = short_table(["dominator", "change", "killed by", "in its class"], rows[:MAX_DOMINATORS])
    return _HTML.subsumption(image(draw(found)), table, len(rows) - MAX_DOMINATORS)


def draw(found: Subsumption) -> Picture:
    edges = list(found.edges())
    boxes = _boxes(found, edges) if len(found.by_killing_set) <= MAX_BOXES else None
    figure = boxes or _dots(found, edges)
    title = f"{short_line(found.matrix.mutants.program.name)}: {found.summary()}"
    figure.suptitle(title, fontsize=9, parse_math=False)
    return figure


def _label(key: int, members: Mutants) -> list[str]:
    """A class's key has a bit for each test that kills it."""
    others = f" and {len(members) - 1:,} more" if len(members) > 1 else ""
    return [
        short_line(members[0].id, 24) + others,
        short_line(members[0].replacement, 24),
        f"killed by {count(key.bit_count(), 'test')}",
    ]


def _boxes(found: Subsumption, edges: Edges) -> Picture | None:
    """None if they do not fit the page."""
    labels = {key: _label(key, members) for key, members in found.by_killing_set.items()}
    layout = _lay_out(labels, edges, found.minimal_classes)
    width, height = _point(layout["bb"])
    if width > MAX_WIDTH:
        return None
    wide, high = max(width + 0.2, 5.4), height + 0.9
    figure = Picture((wide, high), DPI)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=((width - wide) / 2, (width + wide) / 2), ylim=(-0.45, high - 0.45))
    axes.set_axis_off()
    nodes = {node["name"]: node for node in layout["objects"]}
    for place, (key, lines) in enumerate(labels.items()):
        _box(axes, nodes[str(place)], lines, key in found.minimal_classes)
    for edge in layout.get("edges", []):
        tip, *curve = map(_point, edge["pos"].split())
        codes = [Path.MOVETO, *[Path.CURVE4] * (len(curve) - 1), Path.LINETO]
        path = Path([*curve, tip], codes)
        axes.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=9, color="#555"))
    keys = [
        Patch(label="dominator", **_box_style(True)),
        Patch(label="subsumed: an arrow leads to it", **_box_style(False)),
    ]
    figure.legend(handles=keys, loc="lower center", ncols=2, fontsize=8, frameon=False)
    return figure


def _lay_out(labels: dict[int, list[str]], edges: Edges, tops: frozenset[int]) -> Any:
    """Graphviz gets sizes and no text, as in `graph/layout.py`."""
    places = {key: str(place) for place, key in enumerate(labels)}
    graph = pygraphviz.AGraph(directed=True, rankdir="LR", ranksep=0.4, nodesep=0.12)
    graph.node_attr.update(shape="box", fixedsize="true", label="", height=3 * LABEL + 0.08)
    for key, lines in labels.items():
        graph.add_node(places[key], width=CHARACTER * max(map(len, lines)) + 0.16)
    graph.add_edges_from((places[a], places[b]) for a, b in edges)
    graph.add_subgraph([places[key] for key in labels if key in tops], "tops", rank="source")
    return json.loads(graph.draw(format="json0", prog="dot"))


def _point(text: str) -> tuple[float, float]:
    x, y = text.split(",")[-2:]
    return float(x) / 72, float(y) / 72


def _box(axes: Axes, node: dict[str, str], lines: list[str], is_dominator: bool) -> None:
    (x, y), width, height = _point(node["pos"]), float(node["width"]), float(node["height"])
    corner = x - width / 2, y - height / 2
    axes.add_patch(Rectangle(corner, width, height, **_box_style(is_dominator)))
    text = "\n".join(lines)
    axes.text(x, y, text, ha="center", va="center", family="monospace", size=8, parse_math=False)


def _box_style(is_dominator: bool) -> dict[str, Any]:
    return {
        "facecolor": FILLS[is_dominator],
        "edgecolor": INK,
        "linewidth": 1.8 if is_dominator else 0.5,
    }


def _dots(found: Subsumption, edges: Edges) -> Picture:
    heights = _heights(found, edges)
    points = {key: (key.bit_count(), height) for key, height in heights.items()}
    figure = Picture((8.6, 4.4), DPI, layout="constrained")
    axes = figure.subplots()
    shade = "#777" if len(edges) < 2000 else "#bbb"
    alpha = min(0.6, max(0.1, 200 / (len(edges) + 1)))
    lines = [(points[a], points[b]) for a, b in edges]
    axes.add_collection(LineCollection(lines, colors=shade, linewidths=0.5, alpha=alpha))
    area = min(16, 8000 / len(found.matrix.killed))
    for is_top, marker, colour in ((False, "o", "#6fa3d6"), (True, "D", "#f0a030")):
        keys = [key for key in found.by_killing_set if (key in found.minimal_classes) == is_top]
        if keys:
            x, y = zip(*map(points.__getitem__, keys), strict=True)
            sizes = [area * len(found.by_killing_set[key]) for key in keys]
            style: Any = {"marker": marker, "edgecolors": INK, "linewidths": 0.4, "zorder": 2}
            axes.scatter(x, y, sizes, colour, alpha=0.85, **style)
            axes.scatter([], [], 30, colour, label="dominator" if is_top else "subsumed", **style)
    axes.set(xscale="log", yticks=[], ylabel="classes, each near those that subsume it")
    axes.set_xlabel("tests that kill the class (hard on the left, easy on the right)")
    axes.xaxis.set_major_formatter(LogFormatter())
    axes.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 0.5)))
    axes.plot([], [], color="#555", linewidth=0.5, label="the left end subsumes the right")
    axes.plot([], [], " ", label="area: mutants in the class")
    figure.legend(loc="outside lower center", ncols=4, fontsize=8, frameon=False)
    return figure


def _heights(found: Subsumption, edges: Edges) -> dict[int, float]:
    """The dominators in the source's order, and each other class amid those that lead to it."""
    parents = defaultdict(list)
    for inner, outer in edges:
        parents[outer].append(inner)
    tops = sorted(found.minimal_classes, key=lambda key: (found.by_killing_set[key][0].line, key))
    heights = {key: -float(place) for place, key in enumerate(tops)}
    for key in found.by_killing_set:  # the smaller sets come first
        if key not in heights:
            heights[key] = fmean(heights[parent] for parent in parents[key])
    return heights
