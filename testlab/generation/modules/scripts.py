"""A script: the calls of one test, with handles in variables. It has no expected results."""

import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import networkx as nx

from testlab.c.source import encode
from testlab.c.types import Array, Integer, Pointer, Record, Type
from testlab.generation.modules.handles import Handle
from testlab.generation.modules.parameters import Parameter, count_field
from testlab.generation.modules.public import Module, PublicFunction
from testlab.suites.values import element_of, is_text, zero_of

MOST_STEPS, MOST_VARIABLES, MOST_ROOM = 80, 12, 4096
ALPHABET = string.ascii_lowercase * 40  # its start is the plainest text of any length
FILE_NAMES = ("in.txt", "out.txt")


@dataclass(frozen=True)
class Held:
    number: int


@dataclass(frozen=True)
class Output:
    """Room for so many elements, which the function fills."""

    room: int


@dataclass(frozen=True)
class Callback:
    number: int  # among those that fit the parameter


class ScriptStep(NamedTuple):
    function: str
    arguments: tuple[Any, ...]  # each is one of the above, or a value as in a row
    result: Held | None = None
    is_odd: bool = False  # whether a length does not fit its array


@dataclass(frozen=True, eq=False)
class Script:
    steps: tuple[ScriptStep, ...]
    is_dirty: bool = False  # whether its outputs are filled with junk first, in place of zeros
    stdin: str = ""
    files: tuple[tuple[str, str], ...] = ()  # each one's name and text

    @cached_property
    def key(self) -> str:
        return repr((self.steps, self.is_dirty, self.stdin, self.files))

    @property
    def has_output(self) -> bool:
        return any(isinstance(a, Output) for step in self.steps for a in step.arguments)

    @cached_property
    def size(self) -> int:
        """About how much a reader has to take in."""
        steps = sum(8 + 20 * step.is_odd + sum(map(_size, step.arguments)) for step in self.steps)
        pairs = pairwise(self.steps)
        steps -= 4 * sum(_continues(*pair) for pair in pairs) if len(self.steps) > 5 else 0
        if len(self.steps) > 1:  # a stored 0 cannot be told from nothing
            steps += sum(type(a) is int and a == 0 for step in self.steps for a in step.arguments)
        texts = [text for text in (self.stdin, *(text for _, text in self.files)) if text]
        unended = sum(not text.endswith("\n") for text in texts)
        return steps + 10 * (self.is_dirty + len(self.files) + unended) + sum(map(_size, texts))


def _continues(step: ScriptStep, following: ScriptStep) -> bool:
    """Whether a loop could make both calls."""
    pairs = zip(step.arguments, following.arguments, strict=False)
    are_alike = (a == b or (type(a) is int and b == a + 1) for a, b in pairs)
    return step.function == following.function and all(are_alike)


def _size(value: Any) -> int:
    match value:
        case None:
            return 5
        case Held() | Callback() | bool():
            return 1
        case Output():
            return len(str(value.room))
        case dict():
            return sum(map(_size, value.values()))
        case list():
            return sum(1 + _size(item) for item in value)
        case "":
            return 2  # a letter is more natural
        case str() if value in FILE_NAMES:
            return 0
        case str() if ALPHABET.startswith(value.lower()):
            return len(value) - 1 or 1
        case str():
            return sum(1 if char.isalnum() and char.isascii() else _odd(char) for char in value)
    return len(repr(value))


def _odd(char: str) -> int:
    return 2 if " " <= char <= "~" or char == "\n" else 20


def variables_of(module: Module, steps: Iterable[ScriptStep]) -> dict[Held, Handle]:
    """In the order in which they first appear."""
    found: dict[Held, Handle] = {}
    for step in steps:
        function = module.functions[step.function]
        for parameter, argument in zip(function.parameters, step.arguments, strict=True):
            if isinstance(argument, Held) and parameter.handle:
                found.setdefault(argument, parameter.handle)
        if step.result and function.gives:
            found.setdefault(step.result, function.gives)
    return found


def tidied(module: Module, script: Script) -> Script:
    """Without the steps that lack a handle. Lengths fit arrays, and variables count from 0."""
    names: dict[Held, Held] = {}
    steps = []
    for step in script.steps[:MOST_STEPS]:
        function = module.functions[step.function]
        pairs = list(zip(function.parameters, step.arguments, strict=True))
        new = [(p, a) for p, a in pairs if isinstance(a, Held) and a not in names]
        if not all(_may_be_new(function, parameter) for parameter, _ in new):
            continue
        is_update = function.updates is not None and step.arguments[function.updates] is not None
        if len(names) >= MOST_VARIABLES and (new or (function.gives and not is_update)):
            continue
        for _, variable in new:
            names.setdefault(variable, Held(len(names)))
        arguments = [names[a] if isinstance(a, Held) else a for a in step.arguments]
        result = None
        if function.updates is not None and arguments[function.updates]:
            result = arguments[function.updates]
        elif function.gives:
            is_free = step.result and step.result not in names
            result = Held(len(names))
            names[step.result if step.result and is_free else Held(-1 - len(names))] = result
        fitted = _fitted(function, arguments)
        given = _fitted(function, arguments, is_odd=True) if step.is_odd else fitted
        steps.append(ScriptStep(step.function, given, result, given != fitted))
    return replace(script, steps=tuple(steps))


def strands(module: Module, script: Script) -> list[Script]:
    """Calls that share no handle and no state have nothing to do in one test."""
    if module.state or module.draws or module.counts_callbacks or script.stdin or script.files:
        return [script]
    ties: nx.Graph[int | Held] = nx.Graph()
    for at, step in enumerate(script.steps):
        ties.add_node(at)
        ties.add_edges_from((at, a) for a in (*step.arguments, step.result) if isinstance(a, Held))
    groups = nx.connected_components(ties)
    parts = (tuple(s for at, s in enumerate(script.steps) if at in group) for group in groups)
    return [tidied(module, replace(script, steps=steps)) for steps in parts]


def _may_be_new(function: PublicFunction, parameter: Parameter) -> bool:
    handle = parameter.handle
    assert handle
    return handle.starts_empty or (function.name in handle.makers and function.gives is not handle)


def all_steps(module: Module, script: Script) -> list[ScriptStep]:
    return [*script.steps, *_endings(module, script)]


def _endings(module: Module, script: Script) -> Iterator[ScriptStep]:
    """A call of each handle's destructor. An owner comes before what it holds."""
    for variable, handle in variables_of(module, script.steps).items():
        if handle.destructor in module.functions:
            makers = (step for step in script.steps if step.result == variable)
            numbers = [a for step in makers for a in step.arguments if type(a) is int]
            counts = iter(numbers)  # as in `free_matrix(matrix, rows)`
            parameters = module.functions[handle.destructor].parameters
            arguments = (variable if p.handle else next(counts, 0) for p in parameters)
            yield ScriptStep(handle.destructor, tuple(arguments))


def _fitted(function: PublicFunction, given: list[Any], *, is_odd: bool = False) -> tuple[Any, ...]:
    """An odd call keeps the lengths that it has, except for those of rows."""
    arguments, lengths = list(given), dict[int, int]()
    for position, parameter in enumerate(function.parameters):
        value, length = arguments[position], parameter.length
        if isinstance(value, Output):
            room = 1 if parameter.is_single else getattr(parameter.type, "length", 0) or value.room
            if length is not None and not is_odd:
                arguments[length] = min(abs(arguments[length]), MOST_ROOM)
                room = getattr(parameter.type, "length", 0) or max(arguments[length], 1)
            arguments[position] = Output(room)
        elif parameter.role in ("value", "output"):
            value = _shaped(value, parameter.type, is_odd=is_odd)
            if parameter.is_single and value is not None:
                value = value[:1] or None
            sides = parameter.lengths
            sides = [None, *sides[1:]] if is_odd and sides else sides
            value = _measured(value, sides, lengths, least=0)
            arguments[position] = None if value == [] else value
    for position, length in lengths.items():
        type = function.parameters[position].type
        arguments[position] = min(length, type.max) if isinstance(type, Integer) else length
    return tuple(arguments)


def _measured(value: Any, sides: list[int | None], lengths: dict[int, int], least: int) -> Any:
    """Note an array's lengths. If another array has set one, take that."""
    if not sides:
        return value
    side, *inner = sides
    if isinstance(value, str):
        if side is not None:
            lengths.setdefault(side, len(encode(value)))
        return value
    items = list(value or [])
    if side is not None:
        length = lengths.setdefault(side, max(len(items), least))
        items = ((items or [0]) * length)[:length]
    return [_measured(item, inner, lengths, least=1) for item in items]


def _shaped(value: Any, type: Type, *, is_odd: bool) -> Any:
    """A pointer leads to a list, and a struct's count fits its array."""
    if isinstance(type, Record):
        fields = {
            f.name: _shaped(value.get(f.name, zero_of(f.type)), f.type, is_odd=is_odd)
            for f in type.fields()
        }
        for field in type.fields():
            if (count := count_field(type, field)) and not is_odd:
                fields[count] = len(fields[field.name] or ())
        return fields
    if value is None or is_text(type) or not isinstance(type, Array | Pointer):
        return value
    items = value if isinstance(value, list) else [value]
    items = [
        _shaped(item, element_of(type), is_odd=is_odd)
        for item in items[: getattr(type, "length", None)]
    ]
    return items or (None if isinstance(type, Pointer) else [])
