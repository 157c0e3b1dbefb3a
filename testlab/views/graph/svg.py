"""A laid-out graph and its marks as SVG, for the widget and for files.

A drawing is geometry, which Python says more clearly than a template would. `_tag` writes every
element, and words get into one only through `_words`, which escapes them.
"""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from html import escape

from markupsafe import Markup

from testlab.flow.graph import Edge, FlowNode
from testlab.views.graph import layout as sizes
from testlab.views.graph.layout import FONT, SMALL_FONT, Box, GraphLayout, Point, Route, text_width
from testlab.views.graph.marks import Highlight, Layer, Line, Style

Palette = dict[str, str]
PRINTED: Palette = {
    "paper": "#ffffff",
    "ink": "#1b1b1b",
    "faint": "#666666",
    "blue": "#186db7",
    "orange": "#c86400",
    "green": "#27863a",
    "red": "#c3302d",
}
THEMED: Palette = {name: f"var(--tl-{name})" for name in PRINTED}
STROKES: dict[Line, dict[str, object]] = {
    "none": {"stroke_width": 0},
    "thin": {"stroke_width": 1.4},
    "bold": {"stroke_width": 3},
    "dashed": {"stroke_width": 2.4, "stroke_dasharray": "7 4"},
    "dotted": {"stroke_width": 3.6, "stroke_dasharray": "0.1 6.5", "stroke_linecap": "round"},
    "band": {"stroke_width": 10, "stroke_opacity": 0.42, "stroke_linejoin": "round"},
}
FONTS = "Menlo, Consolas, 'DejaVu Sans Mono', monospace"
BORDER = 24


def widget_svg(layout: GraphLayout, layer: Layer) -> Markup:
    drawing = _Drawing(layout, layer, THEMED)
    return _svg(drawing.width, drawing.height, drawing.markup)


def standalone_svg(layout: GraphLayout, layer: Layer, captions: list[str]) -> Markup:
    """With its legend, and with no style sheet, so that any program draws it alike."""
    drawing = _Drawing(layout, layer, PRINTED)
    rows: list[tuple[str, str]] = [
        (swatch(style, PRINTED), style.meaning) for style in layer.legend
    ]
    indent = max(map(_swatch_width, layer.legend), default=0) + 6
    sentences = (sizes.one_line(text) for text in (*captions, layer.summary))
    rows += [("", line) for text in sentences for line in textwrap.wrap(text, 64)]
    parts, width, y = [drawing.markup], drawing.width, drawing.height
    for sample, words in rows:
        x = BORDER + indent if sample else BORDER
        parts.append(_tag("g", sample, transform=f"translate({BORDER} {y - 11:.1f})"))
        parts.append(_text(words, (x, y), PRINTED["ink"], SMALL_FONT))
        width, y = max(width, x + text_width(words, SMALL_FONT) + BORDER), y + 22
    paper = _tag("rect", width="100%", height="100%", fill=PRINTED["paper"])
    return _svg(width, y, _words("title", layout.flow.function.name) + paper + "".join(parts))


def swatch(style: Style, palette: Palette = THEMED) -> Markup:
    """A sample for the legend."""
    length = _sample_length(style)
    symbol = _badges([(style.symbol, style)], (length, 11), palette)
    return _svg(_swatch_width(style), 22, _stroke(f"M2 11H{length}", style, palette) + symbol)


def _sample_length(style: Style) -> int:
    if style.line == "none":
        return 2
    return 22 if style.symbol else 32


def _swatch_width(style: Style) -> float:
    return _sample_length(style) + (_badge_width(style.symbol) if style.symbol else 2)


class _Drawing:
    """The graph itself, as `markup` of a `width` and a `height`."""

    def __init__(self, layout: GraphLayout, layer: Layer, palette: Palette) -> None:
        self.layout, self.palette = layout, palette
        self.marks: dict[FlowNode | Edge, list[Highlight]] = defaultdict(list)
        for mark in layer.marks:
            self.marks[mark.on].append(mark)
        self.labels: list[str] = []  # drawn last, so that no line crosses them
        self.left, self.right = 0.0, layout.width
        self.numbers = {edge: number for number, edge in enumerate(layout.flow.edges)}
        links = [on for on in self.marks if isinstance(on, Edge) and on not in self.numbers]
        parts = [
            *(self.edge(edge, route) for edge, route in layout.routes.items()),
            *(self.link(link) for link in links),
            *(self.group(group, box) for group, box in layout.groups.items()),
            _tag("g", "".join(self.labels), pointer_events="none"),
        ]
        self.width = self.right - self.left + 2 * BORDER
        self.height = layout.height + 2 * BORDER
        shift = f"translate({BORDER - self.left:.1f} {BORDER})"
        self.markup = _tag("g", "\n".join(parts), transform=shift)

    def group(self, group: sizes.Group, box: Box) -> str:
        shape = _outline(box, group[0].kind if len(group) == 1 else "statement")
        paper = _tag("path", d=shape, fill=self.palette["paper"], stroke=self.palette["faint"])
        styles = dict.fromkeys(mark.style for node in group for mark in self.marks[node])
        bands = [_stroke(shape, style, self.palette) for style in styles if style.line == "band"]
        rows = [self.node(node, sizes.margin(group)) for node in group]
        return _tag("g", "".join([*bands, paper, *rows]), class_="tl-group")

    def node(self, node: FlowNode, margin: float) -> str:
        box, palette, marks = self.layout.nodes[node], self.palette, self.marks[node]
        shape = _outline(box, node.kind)
        edged = {"stroke": palette["faint"]} if node.kind == "decision" else {}
        parts = [
            _words("title", sizes.one_line(node.text)),
            _tag("path", d=shape, fill="none", class_="tl-shape", **edged),
        ]
        for style in (mark.style for mark in marks if mark.style.line not in ("band", "none")):
            if style.symbol:
                parts.append(_tag("path", d=shape, fill=palette[style.colour], opacity=0.12))
            parts.append(_stroke(shape, style, palette))
        x, y = box.x + sizes.PADDING, box.y + 5 + sizes.LINE_HEIGHT / 2
        if node.syntax:
            parts.append(_text(str(node.line), (x, y), palette["faint"], SMALL_FONT))
        else:
            x = box.x + (box.width - text_width(node.text)) / 2
        for row, line in enumerate(sizes.label(node)):
            parts.append(_text(line, (x + margin, y + row * sizes.LINE_HEIGHT), palette["ink"]))
        self.badges(marks, (box.right - 14, box.y))
        left = _points([(box.x, box.middle)])  # for the page to put a pointer at
        return _tag("g", "".join(parts), class_="tl-node", data_node=node.number, data_left=left)

    def edge(self, edge: Edge, route: Route) -> str:
        (x, y), words, first = route.label_at, sizes.one_line(edge.label), len(self.labels)
        if route.signpost:
            self.label(sizes.signpost(edge), route.signpost)
        if words:
            if any(mark.badge for mark in self.marks[edge]):
                x -= 8  # centre the words and the badge together
            self.label(words, (x, y))
            x += text_width(words, SMALL_FONT) / 2
        self.badges(self.marks[edge], (x + 4, y))
        if words:  # an outcome can be clicked
            label, number = "".join(self.labels[first:]), self.numbers[edge]
            self.labels[first:] = [_tag("g", label, data_edge=number, pointer_events="all")]
        return self.arrow(route, self.marks[edge])

    def link(self, link: Edge) -> str:
        """An arc that passes to the left of the nodes between its ends."""
        source, target = self.layout.nodes[link.source], self.layout.nodes[link.target]
        start, tip = (source.x, source.middle + 4), (target.x, target.middle - 4)
        top, bottom = sorted((source.y, target.y))
        x = min(box.x for box in self.layout.nodes.values() if top <= box.y <= bottom)
        x -= 26 + min((bottom - top) / 10, 40)  # a longer arc goes round a shorter one
        bend = max(-40, min((tip[1] - start[1]) / 2, 40))
        out, back = (x, start[1] + bend), (x, tip[1] - bend)
        curve = [start, (x, start[1]), (x, start[1]), out, out, back, back]
        curve += [(x, tip[1]), (x, tip[1]), (tip[0] - 8, tip[1])]
        self.left = min(self.left, x)
        return self.arrow(Route(curve, tip, tip), self.marks[link], is_link=True)

    def arrow(self, route: Route, marks: list[Highlight], is_link: bool = False) -> str:
        path = f"M{_points(route.curve[:1])}C{_points(route.curve[1:])}"
        lines = [mark.style for mark in marks if mark.style.line not in ("band", "none")]
        colour = self.palette[lines[-1].colour if lines else "faint"]
        strokes = sorted((mark.style for mark in marks), key=lambda style: style.line != "band")
        parts = [_stroke(path, style, self.palette) for style in strokes]
        if not lines:
            parts.append(_tag("path", d=path, fill="none", stroke=colour, stroke_width=1.2))
        (x, y), (dx, dy) = route.curve[-1], _direction(route.curve[-1], route.tip)
        head = [route.tip, (x - 4 * dy, y + 4 * dx), (x + 4 * dy, y - 4 * dx)]
        parts.append(_tag("polygon", points=_points(head), fill=colour))
        return _tag("g", "".join(parts), class_="tl-link" if is_link else "tl-edge")

    def label(self, words: str, centre: Point) -> None:
        width = text_width(words, SMALL_FONT)
        x, y = centre[0] - width / 2, centre[1]
        self.left = min(self.left, x)
        backing = _outline(Box(x - 1, y - 6, width + 2, 12), "statement")
        self.labels.append(_tag("path", d=backing, fill=self.palette["paper"], opacity=0.8))
        self.labels.append(_text(words, (x, y), self.palette["ink"], SMALL_FONT))

    def badges(self, marks: list[Highlight], at: Point) -> None:
        badges = [(mark.badge, mark.style) for mark in marks if mark.badge]
        self.labels.append(_badges(badges, at, self.palette))
        self.right = max(self.right, at[0] + sum(_badge_width(text) for text, _ in badges) - 12)


def _badges(badges: list[tuple[str, Style]], at: Point, palette: Palette) -> str:
    """A row of pills that starts at a point. Those of a heavy style are filled."""
    (x, y), parts = at, []
    for text, style in badges:
        if not text:
            continue
        colour, paper = palette[style.colour], palette["paper"]
        ink, fill = (colour, paper) if style.line in ("thin", "band") else (paper, colour)
        shape = _outline(Box(x, y - 7.5, _badge_width(text) - 2, 15), "entry")
        parts.append(_tag("path", d=shape, fill=fill, stroke=colour))
        parts.append(_text(text, (x + 4, y), ink, SMALL_FONT, font_weight="bold"))
        x += _badge_width(text)
    return "".join(parts)


def _badge_width(text: str) -> float:
    return text_width(text, SMALL_FONT) + 10


def _outline(box: Box, kind: str) -> str:
    """A statement is a rectangle, a decision has pointed sides, and the ends are round."""
    x, y, right, bottom = box.x, box.y, box.right, box.y + box.height
    if kind == "statement":
        return f"M{_points([(x, y), (right, y), (right, bottom), (x, bottom)])}Z"
    if kind == "decision":
        top = [(x, box.middle), (x + 9, y), (right - 9, y)]
        return f"M{_points([*top, (right, box.middle), (right - 9, bottom), (x + 9, bottom)])}Z"
    r = box.height / 2
    arc = f"a{r} {r} 0 0 1 0"
    return f"M{_points([(x + r, y), (right - r, y)])}{arc} {2 * r}H{x + r:.1f}{arc} {-2 * r}Z"


def _direction(start: Point, end: Point) -> Point:
    length = math.dist(start, end) or 1
    return (end[0] - start[0]) / length, (end[1] - start[1]) / length


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _stroke(path: str, style: Style, palette: Palette) -> str:
    return _tag(
        "path", "", d=path, fill="none", stroke=palette[style.colour], **STROKES[style.line]
    )


def _text(text: str, at: Point, colour: str, font: int = FONT, **more: str) -> str:
    """`at` is the middle of the text's left side."""
    y = at[1] + 0.35 * font
    return _words("text", text, x=at[0], y=y, fill=colour, font_size=font, **more)


def _svg(width: float, height: float, content: str) -> Markup:
    attributes = {
        "xmlns": "http://www.w3.org/2000/svg",
        "width": f"{width:.0f}",
        "height": f"{height:.0f}",
        "viewBox": f"0 0 {width:.0f} {height:.0f}",
        "font-family": FONTS,
        "xml:space": "preserve",
    }
    return Markup(_tag("svg", content, **attributes))


def _words(name: str, text: str, /, **attributes: object) -> str:
    return _tag(name, escape(text), **attributes)


def _tag(name: str, content: str = "", /, **attributes: object) -> str:
    """`class_` is written as class, and `font_size` as font-size."""
    written = ""
    for key, value in attributes.items():
        short = round(value, 2) if isinstance(value, float) else value
        written += f' {key.strip("_").replace("_", "-")}="{short}"'
    return f"<{name}{written}>{content}</{name}>"
