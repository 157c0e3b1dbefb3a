"""The overlays. Each is a function from a `Scene` to a `Layer`, and is listed in `OVERLAYS`."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache

from testlab.c.source import Span
from testlab.flow.breakpoints import Breakpoint
from testlab.flow.defuse import accesses, du_pairs
from testlab.flow.dominators import dominators, post_dominators
from testlab.flow.graph import Edge, FlowGraph, FlowNode
from testlab.mutation.matrix import KillMatrix
from testlab.suites.suite import Suite
from testlab.support.wording import count, first_few
from testlab.views.graph.breakpoints import Places
from testlab.views.graph.marks import Highlight, Layer, Style

MAX_LINKS = 12  # du-pairs drawn when no node is selected
MAX_NOTES = 200

COVERED = Style("covered (number of tests)", "green", "thin", "✓")
MISSED = Style("not covered", "red", "dashed", "✗")
DOMINATOR = Style("dominator: on every path to it", "green", "bold", "▲")
POST_DOMINATOR = Style("post-dominator: on every path from it", "orange", "dashed", "▼")
DEFINITION = Style("definition", "orange", "bold", "def")
WEAK_DEFINITION = Style("partial or possible definition", "orange", "dashed", "def?")
USE = Style("use", "green", "thin", "use")
DU_PAIR = Style("du-pair", "orange", "dotted")
LIVE = Style("number of live mutants", "orange", "bold", "●")
NONE_LIVE = Style("no mutant lives", "green", "none", "✓")
BREAKPOINT = Style("a breakpoint, on its block or else on its edge", "faint", "none", "b")


@dataclass(frozen=True)
class Scene:
    """All that an overlay may look at."""

    flow: FlowGraph
    selected: list[FlowNode]
    variable: str
    suite: Suite
    matrix: KillMatrix | None
    coverage: Callable[[], dict[FlowNode | Edge, int]]  # runs the suite when first called
    breakpoints: Collection[Breakpoint] = ()  # of the whole program


def coverage_overlay(scene: Scene) -> Layer:
    if not scene.suite:
        return Layer(summary="There are no tests, so nothing is covered.")
    tests = scene.coverage()
    statements = scene.flow.nodes[1:-1]
    outcomes = [edge for edge in scene.flow.edges if edge.label]
    marks = [
        Highlight(node, COVERED, f"{tests[node]:,}") if tests.get(node) else Highlight(node, MISSED)
        for node in statements
    ]
    marks += [Highlight(edge, COVERED if tests.get(edge) else MISSED) for edge in outcomes]
    nodes = sum(bool(tests.get(node)) for node in statements)
    edges = sum(bool(tests.get(edge)) for edge in outcomes)
    return Layer(
        marks,
        f"Covered by {count(len(scene.suite), 'test')}: "
        f"{nodes} of {count(len(statements), 'node')}, "
        f"{edges} of {count(len(outcomes), 'outcome')}.",
    )


def dominators_overlay(scene: Scene) -> Layer:
    if not scene.selected:
        return Layer(summary="Select a node to see its dominators and post-dominators.")
    node = scene.selected[0]
    last = scene.selected[-1] if tuple(scene.selected) in scene.flow.blocks else node
    before, after = dominators(scene.flow).get(node), post_dominators(scene.flow).get(last)
    marks = []
    for chain, style in ((before or (), DOMINATOR), (after or (), POST_DOMINATOR)):
        marks += [Highlight(nearest, style, "immediate") for nearest in chain[1:2]]
        marks += [Highlight(other, style) for other in chain[2:]]
    above = f"has {count(len(before) - 1, 'other dominator')}" if before else "is unreachable"
    below = f"has {count(len(after) - 1, 'other post-dominator')}" if after else "never exits"
    return Layer(marks, f"Line {node.line} {above} and {below}.")


def def_use_overlay(scene: Scene) -> Layer:
    if not scene.variable:
        return Layer(summary="This function has no variables.")
    marks = []
    for node, found in accesses(scene.flow).items():
        if any(variable.name == scene.variable for variable in found.uses):
            marks.append(Highlight(node, USE))
        marks += [
            Highlight(node, DEFINITION if kind == "whole" else WEAK_DEFINITION)
            for variable, kind in found.defines.items()
            if variable.name == scene.variable
        ]
    pairs = [pair for pair in du_pairs(scene.flow) if pair.variable.name == scene.variable]
    links = [Edge(pair.definition.node, pair.use, "du-pair") for pair in pairs]
    summary = f"{scene.variable} has {count(len(links), 'du-pair')}."
    own = [link for link in links if {link.source, link.target} & set(scene.selected)]
    if own:
        links, summary = own, f"{summary} Those of the selection are drawn."
    elif len(links) > MAX_LINKS:
        links, summary = [], f"{summary} Select a definition or a use to see its own."
    return Layer(marks + [Highlight(link, DU_PAIR) for link in links], summary)


def mutants_overlay(scene: Scene) -> Layer:
    if scene.matrix is None:
        return Layer(summary="There is no kill matrix. Give one with matrix=.")
    live: dict[FlowNode, list[str]] = defaultdict(list)
    mutants = [m for m in scene.matrix.mutants if m.function == scene.flow.function.name]
    for mutant in mutants:
        here = live[node_at(scene.flow, mutant.edit.span)]
        if scene.matrix.status(mutant) == "live":
            here.append(f"{mutant.id}\n" + mutant.change().replace("  →", "\n→", 1))
    marks = [
        Highlight(node, LIVE, f"{len(texts):,}") if texts else Highlight(node, NONE_LIVE)
        for node, texts in live.items()
    ]
    total = sum(map(len, live.values()))
    where = f" at the point {scene.matrix.compare}" if scene.matrix.is_weak else ""
    summary = f"Live in this function{where}: {total:,} of {count(len(mutants), 'mutant')}."
    if not scene.selected:
        return Layer(marks, summary, {"Select a node to list its live mutants": []})
    listed = [text for node in scene.selected for text in live.get(node, ())]
    notes = {f"{count(len(listed), 'live mutant')} here": first_few(listed, MAX_NOTES)}
    return Layer(marks, summary, notes)


def breakpoints_overlay(scene: Scene) -> Layer:
    places = Places(scene.flow, scene.breakpoints).of
    return Layer([Highlight(place, BREAKPOINT, instead=name) for name, place in places.items()])


OVERLAYS: dict[str, Callable[[Scene], Layer]] = {
    "none": lambda scene: Layer(),
    "coverage": coverage_overlay,
    "dominators": dominators_overlay,
    "def-use": def_use_overlay,
    "mutants": mutants_overlay,
    "breakpoints": breakpoints_overlay,
}


def variables(flow: FlowGraph) -> list[str]:
    names = []
    for found in accesses(flow).values():
        names += [variable.name for variable in (*found.defines, *found.uses)]
    return list(dict.fromkeys(names))


@lru_cache(maxsize=4096)
def node_at(flow: FlowGraph, change: Span) -> FlowNode:
    """The first node that a change touches. The entry stands for code that has no node."""
    for node in flow.nodes[1:-1]:
        file, start, end = node.span
        if file is change.file and start < change.end and change.start < end:
            return node
    return flow.entry
