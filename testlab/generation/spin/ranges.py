"""The values that SPIN tries for each input.

A range may be wider than the assumption, which the model checks in full, but never narrower.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from testlab.c import rules, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.tree import Binary, Expression, Unary
from testlab.generation.spin.inputs import MAX_WORDS, Inputs, PromelaInput
from testlab.generation.spin.memory import refusal
from testlab.model.events import UNSATISFIABLE
from testlab.support.errors import LabError

MAX_INPUTS = 2_000_000  # combinations
MAX_SAMPLES = 50_000  # combinations, where some inputs have no bounds
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}

Box = dict[PromelaInput, range]  # the values that each input may still have


class Domains(NamedTuple):
    values: dict[PromelaInput, Sequence[int]]
    sampled: list[PromelaInput]  # those for which these are only some of the values allowed

    @property
    def size(self) -> int:
        return math.prod(map(len, self.values.values()))


def domains(
    inputs: Inputs,
    assumption: Expression | None,
    find: Callable[[Expression], PromelaInput | None],
    code: Iterable[tree.Node],
) -> Domains:
    """`find` gives the input that an expression is. Samples come from the constants in `code`."""
    box = {input: range(input.type.min, input.type.max + 1) for input in inputs.all}
    if inputs.count:
        box[inputs.count] = range(1, types.INT.max + 1)
    if assumption:
        box = _Narrowing(find).bounds(box, assumption)
    values: dict[PromelaInput, Sequence[int]] = {**box}
    sampled = [input for input in box if _is_open(input, box[input])]
    if inputs.count:  # a word that is never there needs only one value
        missing = [input for n, input in inputs.words.items() if n >= box[inputs.count][-1]]
        values |= {input: box[input][:1] for input in missing}
        sampled = [input for input in sampled if input not in missing]
    if Domains(values, []).size <= MAX_INPUTS and inputs.count not in sampled:
        return Domains(values, [])
    near = _near_constants(code)
    samples = {input: _samples(box[input], near) for input in sampled}
    if inputs.count and inputs.count in samples:
        most = max([*inputs.words, 0]) + 1
        fewest = box[inputs.count][0]
        if fewest > MAX_WORDS + 1:
            raise refusal(f"more than {MAX_WORDS} arguments", None)
        counts = [most, *range(1, most), most + 1, fewest]
        samples[inputs.count] = [n for n in dict.fromkeys(counts) if n in box[inputs.count]]
    rest = math.prod(len(values[input]) for input in values if input not in samples)
    while rest * math.prod(map(len, samples.values())) > max(MAX_SAMPLES, rest):
        max(samples.values(), key=len).pop()
    return Domains(values | samples, sampled)


def _is_open(input: PromelaInput, values: range) -> bool:
    """Whether nothing but a wide type bounds it."""
    is_lowest = input.type.signed and values[0] == input.type.min
    return len(values) > 256 and (is_lowest or values[-1] == input.type.max)


def _near_constants(code: Iterable[tree.Node]) -> list[int]:
    """The most telling first."""
    nodes = (n for root in code for n in root.walk() if isinstance(n, Expression))
    known = [constant_value(n) for n in nodes if isinstance(n, Unary | tree.Number | tree.Name)]
    constants = sorted({0, 1, *(value for value in known if isinstance(value, int))}, key=abs)
    steps = (0, 1, -1, 2, -2)
    return [
        *(constant + step for step in steps for constant in constants),
        *sorted(range(-9, 10), key=abs),
    ]


def _samples(allowed: range, near: list[int]) -> list[int]:
    least = min(max(0, allowed[0]), allowed[-1])
    candidates = [least, *near, *range(least - 3, least + 4)]
    return [value for value in dict.fromkeys(candidates) if value in allowed]


class _Narrowing(NamedTuple):
    find: Callable[[Expression], PromelaInput | None]

    def bounds(self, box: Box, assumption: Expression) -> Box:
        for _ in range(len(box)):  # each round passes bounds along one more `a < b`
            narrower = self.narrow(box, assumption, is_true=True)
            if narrower is None:
                raise LabError(UNSATISFIABLE)
            if narrower == box:
                break
            box = narrower
        return box

    def narrow(self, box: Box, node: Expression, *, is_true: bool) -> Box | None:
        """A box that holds all of this one's inputs on which the node is true, or else false."""
        match node:
            case Unary(operator="!"):
                return self.narrow(box, node.operand, is_true=not is_true)
            case Binary(operator="&&" | "||"):
                first = self.narrow(box, node.left, is_true=is_true)
                if (node.operator == "&&") == is_true:
                    if first is None:
                        return None
                    return self.narrow(first, node.right, is_true=is_true)
                return _hull(first, self.narrow(box, node.right, is_true=is_true))
            case Binary() if node.operator in rules.COMPARISONS:
                operator = node.operator if is_true else _NEGATED[node.operator]
                first = self._compare(box, node.left, operator, node.right)
                if first is None:
                    return None
                return self._compare(first, node.right, _MIRRORED[operator], node.left)
        return self._compare(box, node, "!=" if is_true else "==", tree.Number(types.INT, "0", 0))

    def _span(self, box: Box, node: Expression) -> range | None:
        known = constant_value(node)
        if isinstance(known, int):
            return range(known, known + 1)
        found = self.find(node)
        return box[found] if found else None

    def _compare(self, box: Box, left: Expression, operator: str, right: Expression) -> Box | None:
        common, other = types.common_type(left.type, right.type), self._span(box, right)
        if not (other and isinstance(common, types.Integer)):
            return box
        if not (input := self.find(left)):
            return box
        own = box[input]
        if not common.signed and min(own[0], other[0]) < 0:  # it would be converted
            return box
        low, high = own[0], own[-1]
        if operator in ("<", "<=", "=="):
            high = min(high, other[-1] - 1 if operator == "<" else other[-1])
        if operator in (">", ">=", "=="):
            low = max(low, other[0] + 1 if operator == ">" else other[0])
        if operator == "!=" and len(other) == 1:  # it narrows a range only at an end
            low = low + 1 if low == other[0] else low
            high = high - 1 if high == other[0] else high
        return box | {input: range(low, high + 1)} if low <= high else None


def _hull(a: Box | None, b: Box | None) -> Box | None:
    if a is None or b is None:
        return b if a is None else a
    return {k: range(min(a[k].start, b[k].start), max(a[k].stop, b[k].stop)) for k in a}
