"""A probe for a search: the outcomes that runs take, each with its branch distance.

A condition's distance is how far its operands are from giving the other value, from 0 to 1. Those
of `&&` and `||` follow from their conditions', as in Tracey and others (1998).
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from testlab.c import rules, tree, types
from testlab.c.tree import Expression
from testlab.flow.decisions import leaves, predicates
from testlab.flow.graph import FlowGraph
from testlab.running.batch import Batch
from testlab.running.native.instrumenter.writer import UnitWriter
from testlab.running.native.probes.probe import Probe
from testlab.running.native.probes.tracer import Numbering, PathMark, Tracer
from testlab.running.records import Input, Limits
from testlab.running.runner import Runner
from testlab.running.target import Target

LIMITS = Limits(steps=20_000, output=1 << 16)
_TURN = numpy.dtype(
    [("test", "i4"), ("call", "i4"), ("mark", "i4"), ("unused", "i4"), ("distance", "f8")]
)
_LESS, _EQUAL, _GREATER = 1, 2, 4  # as in `runtime/steering.c`
_COMPARISONS = {
    "<": _LESS,
    "<=": _LESS | _EQUAL,
    "==": _EQUAL,
    "!=": _LESS | _GREATER,
    ">=": _GREATER | _EQUAL,
    ">": _GREATER,
}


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
    """A build that measures branch distances, with the key to its marks."""

    def __init__(self, program: Target, with_conditions: bool) -> None:
        self.program = program
        self.numbering = numbering = Numbering(program.graphs, with_conditions=with_conditions)
        self.numbers = {mark: number for number, mark in numbering.marks.items()}
        code = (node for graph in program.graphs.values() for node in graph.function.walk())
        cases = (node for node in code if isinstance(node, tree.Case))
        self._cases = {case.text: case.values[0] for case in cases if case.values}
        probes = [Distances(program.graphs.values()), Tracer(numbering, outcomes_only=True)]
        self.runner = Runner(program, probes)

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
        value = self._cases.get(wanted.label)
        if value is None:
            return numpy.full(len(found), 0.5)
        return below_one(abs(found - value).clip(min=1))


def below_one(distances: NDArray[Any]) -> NDArray[numpy.float64]:
    scaled: NDArray[numpy.float64] = distances / (distances + 1)
    return scaled


@lru_cache(4)
def steering(program: Target, with_conditions: bool = False) -> Steering:
    return Steering(program, with_conditions)


class Distances(Probe):
    """Sets `testlab_distance` just before the tracer marks an outcome."""

    def __init__(self, graphs: Iterable[FlowGraph]) -> None:
        self._conditions: set[Expression] = set()
        self._selectors: set[Expression] = set()
        for graph in graphs:
            for predicate in predicates(graph):
                self._conditions.update(predicate.conditions)
            switches = (node for node in graph.function.walk() if isinstance(node, tree.Switch))
            self._selectors.update(switch.selector for switch in switches)

    def replace(self, writer: UnitWriter, node: tree.Node) -> str | None:
        if not isinstance(node, Expression):
            return None
        if node in self._selectors:
            value = f"__auto_type testlab_s = +({writer.unprobed(node)})"
            return f"({{ {value}; testlab_distance = testlab_s; testlab_s; }})"
        if isinstance(node, tree.Binary) and node.operator in rules.LOGICAL:
            return _logical(writer, node) if self._conditions.issuperset(leaves(node)) else None
        return _condition(writer, node) if node in self._conditions else None


def _condition(writer: UnitWriter, node: Expression) -> str:
    """Anything but a comparison of two numbers counts as a comparison with 0."""
    differs = _COMPARISONS["!="]
    if isinstance(node, tree.Binary) and node.operator in _COMPARISONS:
        if node.left.type.is_arithmetic and node.right.type.is_arithmetic:
            return _comparison(writer, node)
    elif node.type.is_arithmetic:
        return f"testlab_compared({differs}, ({writer.unprobed(node)}), 0)"
    return f"testlab_compared({differs}, !!({writer.unprobed(node)}), 0)"


def _comparison(writer: UnitWriter, node: tree.Binary) -> str:
    left, right = writer.expression(node.left), writer.expression(node.right)
    type = types.common_type(node.left.type, node.right.type)
    return (
        f"({{ {type} testlab_x = ({left}), testlab_y = ({right}); "
        f"testlab_compared({_COMPARISONS[node.operator]}, testlab_x, testlab_y); }})"
    )


def _logical(writer: UnitWriter, node: tree.Binary) -> str:
    """Each condition that is skipped is as far as can be. Otherwise the nearer one counts."""
    left, right = writer.expression(node.left), writer.expression(node.right)
    decides = int(node.operator == "||")
    return (
        f"(!!({left}) == {decides} ? (testlab_distance += {len(leaves(node.right))}, {decides})"
        f" : ({{ double testlab_d = testlab_distance; int testlab_t = !!({right});"
        f" if (testlab_t != {decides} && testlab_d < testlab_distance)"
        " testlab_distance = testlab_d; testlab_t; }))"
    )
