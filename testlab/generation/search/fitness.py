"""Fitness as approach level plus branch distance (Wegener, Baresel and Sthamer, 2001).

The approach level counts the decisions that still lay between a run and its target when it turned
away. The branch distance, below 1, says how narrowly it turned away.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import networkx as nx
import numpy

from testlab.c import tree
from testlab.c.naming import symbols_in
from testlab.flow.decisions import predicates
from testlab.flow.graph import Edge
from testlab.generation.search.genetic import Scores
from testlab.running.native.probes.steering import Steered, Steering, below_one
from testlab.running.native.probes.tracer import PathMark


class Fitness:
    def __init__(self, steering: Steering) -> None:
        self.steering, self.marks = steering, steering.numbering.marks
        self._levels = cache(self._approach_levels)
        self._functions = numpy.array([mark.function for mark in self.marks.values()])
        self._rivals: dict[object, list[PathMark]] = defaultdict(list)  # the outcomes of one test
        for mark in self.marks.values():
            if mark.label:
                self._rivals[mark.condition or mark.node].append(mark)

    def of_path(self, runs: Steered, function: str, edges: Sequence[Edge]) -> Scores:
        """0 if some call of the function starts with these edges."""
        entry = PathMark(function, self.steering.program.graphs[function].entry)
        wanted = [entry, *(PathMark(function, node, label) for node, _, label in edges if label)]
        numbers = numpy.array([self.steering.numbers[mark] for mark in wanted])
        turns = runs.turns
        if len(self.steering.program.graphs) > 1:
            turns = turns[(self._functions == function)[turns["mark"]]]
        if (numpy.diff(turns["call"]) < 0).any():  # one call is inside another
            turns = turns[turns["call"].argsort(kind="stable")]

        # Follow all calls at once, decision by decision, as far as each keeps to the path.
        marks, calls, tests = turns["mark"], turns["call"], turns["test"]
        scores = numpy.full(len(runs.is_normal), float(len(wanted)))
        if function != self.steering.program.entry:
            scores += below_one(self._of_mark(runs, entry))
        here = numpy.flatnonzero(marks == numbers[0])
        for position, mark in enumerate(wanted[1:], 1):
            level = len(wanted) - 1 - position
            numpy.minimum.at(scores, tests[here], level + 1.0)
            here = here[here + 1 < len(turns)]
            here = here[calls[here + 1] == calls[here]] + 1
            is_right = marks[here] == numbers[position]
            wrong, here = here[~is_right], here[is_right]
            distances = self.steering.distances(turns["distance"][wrong], mark)
            numpy.minimum.at(scores, tests[wrong], level + distances)
        scores[tests[here]] = 0
        scores[~runs.is_normal] += 1
        return scores

    def of_marks(self, runs: Steered, marks: Sequence[PathMark]) -> Scores:
        """0 if the run passes all of these, in whatever order."""
        scores: Scores = numpy.sum([self._of_mark(runs, mark) for mark in marks], axis=0)
        return scores + ~runs.is_normal

    def _of_mark(self, runs: Steered, target: PathMark) -> Scores:
        levels, turns = self._levels(target), runs.turns
        scores = numpy.full(len(runs.is_normal), float(len(self.marks)))
        for number in numpy.unique(turns["mark"]):
            taken, these = self.marks[number], turns[turns["mark"] == number]
            costs = numpy.full(len(these), float(levels.get(taken, math.inf)))
            for other in self._rivals.get(taken.condition or taken.node, ()):
                if other != taken and other in levels:
                    distances = self.steering.distances(these["distance"], other)
                    costs = numpy.minimum(costs, levels[other] + distances)
            numpy.minimum.at(scores, these["test"], costs)
        return scores

    def _approach_levels(self, target: PathMark) -> dict[PathMark, float]:
        """For each mark, the fewest decisions that must go right between it and the target."""
        return dict(nx.shortest_path_length(self._backwards, target, weight="weight"))

    @cached_property
    def _backwards(self) -> "nx.DiGraph[PathMark]":
        graph: nx.DiGraph[PathMark] = nx.DiGraph()
        graph.add_nodes_from(self.marks.values())
        graph.add_weighted_edges_from((to, start, cost) for start, to, cost in self._steps())
        return graph

    def _steps(self) -> Iterator[tuple[PathMark, PathMark, int]]:
        graphs = self.steering.program.graphs
        for name, graph in graphs.items():
            for node, target, label in graph.edges:
                if label:
                    yield PathMark(name, node), PathMark(name, node, label), 1
                yield PathMark(name, node, label), PathMark(name, target), 0
            for node in graph.nodes[1:-1]:
                for callee in _callees(node.syntax) & graphs.keys():
                    yield PathMark(name, node), PathMark(callee, graphs[callee].entry), 0
            for node, _, conditions in predicates(graph):
                before = [PathMark(name, node)]
                for leaf in conditions:
                    values = [PathMark(name, node, value, leaf) for value in ("true", "false")]
                    yield from ((start, value, 1) for start in before for value in values)
                    before = values


def _callees(code: tree.Node | None) -> set[str]:
    symbols = symbols_in(code) if code else ()
    return {symbol.name for symbol in symbols if symbol.kind == "function"}
