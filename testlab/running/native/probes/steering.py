"""Probes for a search: the outcomes that runs take, each with its branch distance.

A condition's distance is how far its operands are from giving the other value, from 0 to 1. Those
of `&&` and `||` follow from their conditions', as in Tracey and others (1998).
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from testlab.c import libc, rules, tree, types
from testlab.c.tree import Expression
from testlab.flow.decisions import leaves, predicates
from testlab.flow.graph import FlowNode
from testlab.running.batch import Batch
from testlab.running.native.build import build
from testlab.running.native.probes.tracer import PathMark, Probes, Tracer
from testlab.running.records import Input, Limits
from testlab.running.runner import Runner
from testlab.running.target import Target

LIMITS = Limits(steps=20_000, output=1 << 16)
_TURN = numpy.dtype(
    [("test", "i4"), ("call", "i4"), ("mark", "i4"), ("unused", "i4"), ("distance", "f8")]
)
_COMPARISONS = {"<": 1, "==": 2, "<=": 3, ">": 4, "!=": 5, ">=": 6}


class Steered(NamedTuple):
    """Some runs. A turn is the entry of a function or an outcome, in the order of each run.

    It has a `test`, a number for the `call` of its function, a `mark` and a `distance`.
    For a `switch` the last is the value that was switched on.
    """

    is_normal: NDArray[numpy.bool]
    turns: NDArray[Any]

    def between(self, first: int, end: int) -> "Steered":
        """Just these runs, numbered from 0."""
        turns = self.turns[slice(*self.turns["test"].searchsorted([first, end]))].copy()
        turns["test"] -= first
        return Steered(self.is_normal[first:end], turns)


class Steering:
    def __init__(self, program: Target, with_conditions: bool) -> None:
        self.program = program
        self.probes = probes = Probes(program.graphs, with_conditions=with_conditions)
        self.numbers = {mark: number for number, mark in probes.marks.items()}
        code = (node for graph in program.graphs.values() for node in graph.function.walk())
        self._cases = {n.text: n.values[0] for n in code if isinstance(n, tree.Case) and n.values}
        defined = libc.defined_names(program.units)
        writers = [_Gauge(program.sources, u, defined).using(probes) for u in program.units]
        self.runner = Runner(program, build(writers, program.interface, probes.failed_read + 1))

    def run(self, inputs: Sequence[Input] | NDArray[numpy.int64]) -> Steered:
        """In one call of the worker. An array has a row of packed arguments for each test."""
        if isinstance(inputs, numpy.ndarray):
            batch = Batch.of_numbers(inputs, LIMITS)
        else:
            batch = Batch.to_record(inputs, LIMITS)
        row, turns = self.runner.steer(batch)
        return Steered(
            numpy.frombuffer(row, numpy.uint8) == ord("."), numpy.frombuffer(turns, _TURN)
        )

    def distances(self, found: NDArray[numpy.float64], wanted: PathMark) -> NDArray[numpy.float64]:
        """From 0 to 1: how far turns with these as `distance` were from the outcome they missed."""
        if wanted.label in ("true", "false"):
            test = wanted.condition or wanted.node.syntax
            assert isinstance(test, Expression)
            return found / len(leaves(test))
        if (value := self._cases.get(wanted.label)) is None:
            return numpy.full(len(found), 0.5)
        return below_one(abs(found - value).clip(min=1))


def below_one(distances: NDArray[Any]) -> NDArray[numpy.float64]:
    scaled: NDArray[numpy.float64] = distances / (distances + 1)
    return scaled


@lru_cache(4)
def steering(program: Target, with_conditions: bool = False) -> Steering:
    return Steering(program, with_conditions)


class _Gauge(Tracer):
    """Sets `testlab_distance` just before each outcome is marked."""

    def text(self) -> str:
        found = [each for graph in self.probes.graphs.values() for each in predicates(graph)]
        self._leaves = {leaf for each in found for leaf in each.conditions}
        return super().text()

    def _watch(self, *_: Any, **__: Any) -> str:
        return ""

    def _at_node(self, verb: str, node: FlowNode) -> str:
        return "(void)0" if verb == "visit" else super()._at_node(verb, node)

    def _plain(self, node: Expression) -> str:
        if node in self._switches:
            value = f"__auto_type testlab_s = +({super()._plain(node)})"
            return f"({{ {value}; testlab_distance = testlab_s; testlab_s; }})"
        if isinstance(node, tree.Binary) and node.operator in rules.LOGICAL:
            return self._logical(node) if self._leaves >= {*leaves(node)} else super()._plain(node)
        if node not in self._leaves:
            return super()._plain(node)
        if isinstance(node, tree.Binary) and node.operator in _COMPARISONS:
            if node.left.type.is_arithmetic and node.right.type.is_arithmetic:
                return self._comparison(node)
        elif node.type.is_arithmetic:
            return f"testlab_compared(5, ({super()._plain(node)}), 0)"
        return f"testlab_compared(5, !!({super()._plain(node)}), 0)"

    def _comparison(self, node: tree.Binary) -> str:
        left, right = self.expression(node.left), self.expression(node.right)
        type = types.common_type(node.left.type, node.right.type)
        return (
            f"({{ {type} testlab_x = ({left}), testlab_y = ({right}); "
            f"testlab_compared({_COMPARISONS[node.operator]}, testlab_x, testlab_y); }})"
        )

    def _logical(self, node: tree.Binary) -> str:
        """Each condition that is skipped is as far as can be. Otherwise the nearer one counts."""
        left, right = self.expression(node.left), self.expression(node.right)
        decides = int(node.operator == "||")
        return (
            f"(!!({left}) == {decides} ? (testlab_distance += {len(leaves(node.right))}, {decides})"
            f" : ({{ double testlab_d = testlab_distance; int testlab_t = !!({right});"
            f" if (testlab_t != {decides} && testlab_d < testlab_distance)"
            " testlab_distance = testlab_d; testlab_t; }))"
        )
