"""How groups show themselves: a slider that regroups the paths, their heat map, and the graph."""

from collections import Counter, defaultdict
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import ipywidgets
import traitlets
from markupsafe import Markup

from testlab.flow.graph import Edge, FlowGraph, FlowNode
from testlab.metamorphic.paths.groups import Group, Groups, cluster, group
from testlab.metamorphic.paths.paths import Path
from testlab.programs.graphs import graph
from testlab.support.errors import unknown
from testlab.support.wording import clipped, count
from testlab.views.common.figures import image
from testlab.views.common.panel import Panel
from testlab.views.common.templates import PARTS, Template
from testlab.views.common.widget import Bundle, Pictured, SettingError
from testlab.views.graph.marks import Highlight, Layer, Style
from testlab.views.graph.widget import GraphView
from testlab.views.metamorphic import figures

MAX_PICTURED = 500  # paths
MAX_JOINED = 5  # names, in that of a merged group
OWN = Style("on the paths of just this group", "green", "bold", "A")
SHARED = Style("on the paths of these groups", "faint", "thin", "A B")
PREFIX = Style("the shared prefix", "blue", "band")
END = Style("where the prefix ends", "blue", "bold", "end")
NUMBER = Style("the number of the node", "faint", "none", "#")
REST = Style("the rest of the selected paths", "orange", "dashed")
_HTML = Template("views/metamorphic/groups.html")


class GroupsView(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    """`groups` follows the `slider`, which sets the threshold or the number of clusters.

    The paths keep the names that they came with.
    """

    selected = traitlets.Unicode()  # the name of a group or of a path, or ""

    def __init__(self, groups: Groups) -> None:
        self.groups = self._first = groups
        paths = groups.paths
        style = {"continuous_update": False, "layout": {"width": "30em"}}
        if groups.threshold is None:
            most = max(min(len(paths), 20), len(groups), 1)
            self.slider = ipywidgets.IntSlider(
                len(groups), 1, most, description="clusters", **style
            )
        else:
            style |= {"min": 0, "max": 1, "step": 0.01, "description": "threshold"}
            self.slider = ipywidgets.FloatSlider(groups.threshold, **style)
        self._graph = GraphView(
            graph(paths.program, paths.function), tests=paths.suite, blocks=True
        )
        self._graph.own_marks = self._marks
        self._panel = Panel(self._pick, groups=Markup())
        super().__init__([self.slider, self._panel, self._graph])
        self.slider.observe(self._regroup, "value")
        self._show()

    def _regroup(self, _: object) -> None:
        regroup = cluster if self.groups.threshold is None else group
        self.selected = ""
        self.groups = _named_after(self._first, regroup(self._first.paths, self.slider.value))
        self._show()

    def _show(self) -> None:
        heat_map = Markup()
        if 0 < len(self.groups.paths) <= MAX_PICTURED:
            heat_map = image(figures.heat_map(self.groups))
        self._panel.show(groups=_HTML.group_table(self.groups, heat_map))
        self._graph.draw()

    def _pick(self, _: str, name: str) -> None:
        self.selected = "" if name == self.selected else name

    @property
    def _owners(self) -> dict[str, Group]:
        return {part.name: owner for owner in self.groups for part in (owner, *owner.paths)}

    @traitlets.validate("selected")
    def _check_name(self, proposal: Any) -> Any:
        if proposal.value and proposal.value not in self._owners:
            raise SettingError(unknown("group or path", proposal.value, self._owners))
        return proposal.value

    @traitlets.observe("selected")
    def _show_selection(self, _: object) -> None:
        self._panel.picked = [f"group:{self.selected}"]
        with self._graph.hold_sync():
            self._graph.function = self.groups.paths.function
            chosen = self._owners.get(self.selected)
            end = chosen.prefix.flow_nodes[-1:] if chosen else []
            self._graph.select(end)  # which brings it into view
            self._graph.draw()

    def _marks(self, flow: FlowGraph) -> Layer:
        if flow is not self.groups.paths.program.graphs[self.groups.paths.function]:
            return Layer()
        if not self.selected:
            return _overview(self.groups, flow)
        chosen = self._owners[self.selected]
        paths = chosen.paths if self.selected == chosen.name else [chosen.paths[self.selected]]
        prefix = _parts(chosen.prefix)
        rest = {part: None for path in paths for part in _parts(path) if part not in prefix}
        marks = [
            *(Highlight(part, PREFIX) for part in prefix),
            *(Highlight(part, REST) for part in rest),
        ]
        marks += [Highlight(edge.target, END) for edge in chosen.prefix.edges[-1:]]
        nodes = (part for part in (*prefix, *rest) if isinstance(part, FlowNode))
        marks += [Highlight(node, NUMBER, instead=f"#{node.number}") for node in nodes]
        size, length = count(len(chosen.paths), "path"), count(len(chosen.prefix.nodes), "node")
        return Layer(marks, f"Group {chosen.name} has {size}, and a prefix of {length}.")

    def picture(self) -> Bundle:
        return {"text/html": PARTS.static_panes(self._panel.panes.values(), self._graph.svg())}


def _named_after(first: Groups, later: Groups) -> Groups:
    """A and B merge into A+B, and A falls apart into Aa and Ab."""
    known = {path.edges: (owner.name, path) for owner in first for path in owner.paths}
    origins = [_joined([known[path.edges][0] for path in found.paths]) for found in later]
    totals, seen = Counter(origins), Counter[str]()
    groups = []
    for found, origin in zip(later, origins, strict=True):
        rounds, letter = divmod(seen[origin], len(ascii_lowercase))
        part = ascii_lowercase[letter] * (rounds + 1) if totals[origin] > 1 else ""
        seen[origin] += 1
        paths = first.paths.only(known[path.edges][1] for path in found.paths)
        groups.append(replace(found, name=origin + part, paths=paths))
    in_order = first.paths.only(path for found in groups for path in found.paths)
    return Groups(in_order, later.threshold, tuple(groups))


def _joined(names: list[str]) -> str:
    different = list(dict.fromkeys(names))
    return "+".join(different if len(different) <= MAX_JOINED else [*different[:2], "…"])


def _parts(path: Path) -> dict[FlowNode | Edge, None]:
    return dict.fromkeys([*path.edges, *path.flow_nodes])


def _overview(groups: Groups, flow: FlowGraph) -> Layer:
    """Each block has the letters of the groups that pass through it, unless they all do."""
    passing: dict[FlowNode, list[str]] = defaultdict(list)
    for found in groups:
        for node in {node for path in found.paths for node in path.flow_nodes}:
            passing[node].append(found.name)
    marks = []
    for first, *_ in flow.blocks:
        names = passing[first]
        if len(names) == 1:
            marks.append(Highlight(first, OWN, instead=names[0]))
        elif 1 < len(names) < len(groups):
            marks.append(Highlight(first, SHARED, instead=clipped(" ".join(names), 14)))
    return Layer(marks)
