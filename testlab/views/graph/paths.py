"""The path of a trace over the graphs, and how two paths line up."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from testlab.flow.graph import Edge, FlowNode
from testlab.programs.trace import Trace


class TracedPath:
    """A trace, with its steps linked within each call."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.steps = list(trace)
        self.previous: list[int | None] = []  # each step's last one in the same call
        self.caller: list[int | None] = []
        # By function, how often each node and edge was passed. An edge may not be in the graph.
        self.passes: dict[str, Counter[FlowNode | Edge]] = defaultdict(Counter)
        labels = {
            (edge.source, edge.target): edge.label
            for flow in trace.program.graphs.values()
            for edge in flow.edges
        }
        latest: dict[int, int] = {}  # by depth
        for index, step in enumerate(self.steps):
            before = None if step.node.kind == "entry" else latest.get(step.depth)
            self.previous.append(before)
            self.caller.append(latest.get(step.depth - 1))
            latest[step.depth] = index
            self.passes[step.function][step.node] += 1
            last = None if before is None else self.steps[before]
            if last is not None and last.function == step.function:
                ends = last.node, step.node
                label = (last.outcome or labels[ends]) if ends in labels else ""
                self.passes[step.function][Edge(*ends, label)] += 1

    def stack(self, index: int, most: int) -> list[str]:
        """The names of the innermost calls at a step, outermost first."""
        names: list[str] = []
        at: int | None = index
        while at is not None and len(names) < most:
            names.insert(0, self.steps[at].function)
            at = self.caller[at]
        return names if at is None else ["…", *names]

    def places(self) -> list[tuple[FlowNode, int]]:
        return [(step.node, step.depth) for step in self.steps]


def align(first: Sequence[Hashable], second: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Pairs of positions that walk both paths at once. Where they part, the first to rejoin waits.

    >>> align("abxyc", "abzc")
    [(0, 0), (1, 1), (2, 2), (3, 3), (4, 3)]
    """
    pairs = []
    i = j = 0
    while i < len(first) or j < len(second):
        first_detour, second_detour = _detours(first, i, second, j)
        first_stop = min(i + first_detour, len(first) - 1)
        second_stop = min(j + second_detour, len(second) - 1)
        for step in range(max(first_detour, second_detour)):
            pairs.append((min(i + step, first_stop), min(j + step, second_stop)))
        i, j = i + first_detour, j + second_detour
        if i < len(first) and j < len(second):
            pairs.append((i, j))
            i, j = i + 1, j + 1
    return pairs


def _detours(
    first: Sequence[Hashable], i: int, second: Sequence[Hashable], j: int
) -> tuple[int, int]:
    """How far each path goes, from `i` and from `j`, before they next meet or else end."""
    # After how many steps each path first comes to each place.
    in_first: dict[Hashable, int] = {}
    in_second: dict[Hashable, int] = {}
    for step in range(max(len(first) - i, len(second) - j)):
        reached = []
        if i + step < len(first):
            in_first.setdefault(first[i + step], step)
            reached.append(first[i + step])
        if j + step < len(second):
            in_second.setdefault(second[j + step], step)
            reached.append(second[j + step])
        for place in reached:
            if place in in_first and place in in_second:
                return in_first[place], in_second[place]
    return len(first) - i, len(second) - j
