"""How groups show themselves: a slider that regroups the paths, their heat map, and the graph."""

from collections import defaultdict
from typing import Any

import ipywidgets
import traitlets

from testlab.flow.graph import Edge, FlowGraph, FlowNode
from testlab.metamorphic.paths.groups import Group, Groups, cluster, group
from testlab.metamorphic.paths.paths import Path
from testlab.programs.graphs import graph
from testlab.support.errors import unknown
from testlab.support.wording import clipped, count
from testlab.views.common import panel_markup as html
from testlab.views.common.embedding import embed
from testlab.views.common.panel import Panel
from testlab.views.common.widget import Pictured, SettingError
from testlab.views.graph.marks import Highlight, Layer, Style
from testlab.views.graph.widget import GraphView
from testlab.views.metamorphic import figures
from testlab.views.metamorphic.results import more

MAX_ROWS, MAX_PICTURED = 200, 500
OWN = Style("on the paths of just this group", "green", "bold", "A")
SHARED = Style("on the paths of these groups", "faint", "thin", "A B")
PREFIX = Style("the shared prefix", "blue", "band")
END = Style("where the prefix ends", "blue", "bold", "end")
NUMBER = Style("the number of the node", "faint", "none", "#")
REST = Style("the rest of the selected paths", "orange", "dashed")


class GroupsView(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    """`groups` follows the `slider`, which sets the threshold or the number of clusters."""

    selected = traitlets.Unicode()  # the name of a group or of a path, or ""

    def __init__(self, groups: Groups) -> None:
        self.groups, paths = groups, groups.paths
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
        self._graph._own_marks = self._marks
        self._panel = Panel(self._pick, groups="")
        super().__init__([self.slider, self._panel, self._graph])
        self.slider.observe(self._regroup, "value")
        self._show()

    def _regroup(self, _: object) -> None:
        regroup = cluster if self.groups.threshold is None else group
        self.selected = ""
        self.groups = regroup(self.groups.paths, self.slider.value)
        self._show()

    def _show(self) -> None:
        groups = self.groups
        rows = (
            [
                html.button("group", g.name),
                _buttons(g),
                html.code(g.prefix.numbers(40)),
                f"{len(g.suite):,}",
            ]
            for g in groups[:MAX_ROWS]
        )
        table = html.listed(["group", "paths", "nodes of the shared prefix", "tests"], rows)
        rest = more(len(groups) - MAX_ROWS, "group")
        hint = html.hint("Select a group or a path to see it on the graph.")
        left = f"<p><b>{html.prose(groups.summary())}</b></p>{table}{rest}<p>{hint}</p>"
        picture = embed(figures.heat_map(groups)) if 0 < len(groups.paths) <= MAX_PICTURED else ""
        self._panel.show(
            groups=f'<div class="tl-columns"><div>{left}</div><div>{picture}</div></div>'
        )
        self._graph._draw()

    def _pick(self, _: str, name: str) -> None:
        self.selected = "" if name == self.selected else name

    @property
    def _owners(self) -> dict[str, Group]:
        return {part.name: each for each in self.groups for part in (each, *each.paths)}

    @traitlets.validate("selected")
    def _check_name(self, proposal: Any) -> Any:
        if proposal.value and proposal.value not in self._owners:
            raise SettingError(unknown("group or path", proposal.value, self._owners))
        return proposal.value

    @traitlets.observe("selected")
    def _show_selection(self, _: object) -> None:
        self._panel._picked = [f"group:{self.selected}"]
        with self._graph.hold_sync():
            self._graph.function = self.groups.paths.function
            chosen = self._owners.get(self.selected)
            self._graph._select(
                chosen.prefix.flow_nodes[-1:] if chosen else []
            )  # brings it into view
            self._graph._draw()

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
        sizes = count(len(chosen.paths), "path"), count(len(chosen.prefix.nodes), "node")
        return Layer(marks, "Group {} has {}, and a prefix of {}.".format(chosen.name, *sizes))

    def _picture(self) -> dict[str, Any]:
        return {"text/html": html.static(self._panel._panes["groups"], self._graph._export(".svg"))}


def _buttons(shown: Group) -> str:
    buttons = (html.button("group", p.name, title=p.numbers()) for p in shown.paths[:8])
    return " ".join(buttons) + html.hint(f" and {len(shown.paths) - 8:,} more") * (
        len(shown.paths) > 8
    )


def _parts(path: Path) -> dict[FlowNode | Edge, None]:
    return dict.fromkeys([*path.edges, *path.flow_nodes])


def _overview(groups: Groups, flow: FlowGraph) -> Layer:
    """Each block has the letters of the groups that pass through it, unless they all do."""
    passing: dict[FlowNode, dict[str, None]] = defaultdict(dict)
    for each in groups:
        for node in {node for path in each.paths for node in path.flow_nodes}:
            passing[node][each.name] = None
    marks = [
        Highlight(node, OWN if len(names) == 1 else SHARED, instead=clipped(" ".join(names), 14))
        for node, names in ((block[0], passing[block[0]]) for block in flow.blocks)
        if names and (len(names) < len(groups) or len(groups) == 1)
    ]
    return Layer(marks)
