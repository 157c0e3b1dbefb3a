"""What an overlay or a path says about a graph. The drawing knows nothing else about them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from testlab.flow.graph import Edge, FlowNode

Colour = Literal["blue", "orange", "green", "red", "faint"]
Line = Literal["none", "thin", "bold", "dashed", "dotted", "band"]


class Style(NamedTuple):
    """One entry of the legend. Its line or its symbol must tell it apart without the colour."""

    meaning: str
    colour: Colour
    line: Line
    symbol: str = ""


class Highlight(NamedTuple):
    """A style on a node or an edge. An edge that the graph lacks is drawn as an extra link."""

    on: FlowNode | Edge
    style: Style
    text: str = ""  # shown after the symbol, such as a count
    instead: str = ""  # shown in the symbol's place

    @property
    def badge(self) -> str:
        return f"{self.instead or self.style.symbol} {self.text}".strip()


@dataclass(frozen=True)
class Layer:
    marks: list[Highlight] = field(default_factory=list)
    summary: str = ""  # a sentence under the graph
    notes: dict[str, list[str]] = field(default_factory=dict)  # lists beside it, by heading
    shades: dict[int, float] = field(default_factory=dict)  # of source lines, from 0 to 1

    @property
    def legend(self) -> list[Style]:
        return sorted(
            {mark.style for mark in self.marks}, key=lambda style: style.colour + style.meaning
        )

    def __add__(self, other: "Layer") -> "Layer":
        summary = f"{self.summary} {other.summary}".strip()
        return Layer(
            self.marks + other.marks, summary, self.notes | other.notes, self.shades | other.shades
        )
