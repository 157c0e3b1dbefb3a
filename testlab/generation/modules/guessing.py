"""Scripts: drawn at random, changed a little, or made simpler."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from random import Random
from typing import Any

from testlab.c.types import Array, Integer, Pointer, Record, Type
from testlab.generation.modules.callbacks import callbacks_for
from testlab.generation.modules.handles import Handle
from testlab.generation.modules.parameters import Parameter
from testlab.generation.modules.public import Module, PublicFunction
from testlab.generation.modules.scripts import (
    ALPHABET,
    FILE_NAMES,
    Callback,
    Held,
    Output,
    Script,
    ScriptStep,
    tidied,
    variables_of,
)
from testlab.generation.search.hints import Hints
from testlab.generation.search.random_numbers import Daring
from testlab.generation.search.random_texts import with_gaps
from testlab.generation.search.random_values import ValueGuesser
from testlab.generation.search.roles import Role
from testlab.suites.values import element_of, is_text

ROOMS = (16, 64, 256, 1024)  # of an output whose length nothing tells
_MOST_SIMPLER = 200  # values for one argument
_SMALL = 256


class ScriptGuesser(ValueGuesser):
    def __init__(self, module: Module, hints: Hints, generator: Random) -> None:
        super().__init__(hints, generator, Daring.MODEST)
        self.module, self._numbers = module, count(100)
        others = [f for f in module.functions.values() if f.name not in module.destructors]
        # For each function, those that can come before it or after it to some purpose.
        ties = {name: _ties(module, function) for name, function in module.functions.items()}
        self._partners = {name: [f for f in others if ties[f.name] & ties[name]] for name in ties}
        self.wanted = list(module.functions.values())  # those that lead to an open goal
        self.examples: dict[tuple[str, int], list[Any]] = {}  # from the user's own tests

    # New scripts

    def script(self) -> Script:
        self.begin()
        pick = self.random.choice
        last, steps = pick(self.wanted), list[ScriptStep]()
        partners = self._partners[last.name]
        # What builds the state up is the likeliest to come first.
        allocates = self.module.effects.allocates
        weights = [
            1 + 2 * _takes_values(f) + 2 * allocates(f.name) * bool(f.handles) for f in partners
        ]
        if partners:
            for function in self.random.choices(partners, weights, k=pick((0, 1, 2, 3, 5, 8))):
                self._add(steps, function)
        if steps and self.dares(Daring.BOLD, 0.3):  # fill it up
            steps += self._repeated(steps[-1], self.long_length())
        self._add(steps, last)
        for _ in range(pick((0, 1, 1, 3)) if partners else 0):
            self._add(steps, pick(partners))
        return tidied(self.module, self._with_input(Script(tuple(steps))))

    def _add(self, steps: list[ScriptStep], function: PublicFunction, depth: int = 0) -> ScriptStep:
        """Append a call, after any that make the handles which it needs."""
        self.lengths.clear()
        arguments = [
            self._variable(steps, function, parameter, depth)
            if parameter.handle
            else self._argument(function, position)
            for position, parameter in enumerate(function.parameters)
        ]
        result = Held(next(self._numbers)) if function.gives else None
        if function.updates is not None and arguments[function.updates]:
            result = arguments[function.updates]
        step = ScriptStep(function.name, tuple(arguments), result)
        steps.append(self._made_odd(step) if self.dares(Daring.ODD, 0.4) else step)
        return steps[-1]

    def _made_odd(self, step: ScriptStep) -> ScriptStep:
        """With a length that is too small, or with no array for it."""
        arguments, pick = list(step.arguments), self.random.choice
        parameters = self.module.functions[step.function].parameters
        for position, parameter in enumerate(parameters):
            for length in (n for n in parameter.lengths[:1] if n is not None):
                given, type = arguments[position], parameters[length].type
                size = len(given) if isinstance(given, list | str) else 1
                arguments[length] = pick((size, size, 0, max(getattr(type, "min", 0), -1)))
                arguments[position] = None if self.chance(0.3) else given
        return step._replace(arguments=tuple(arguments), is_odd=True)

    def _variable(
        self, steps: list[ScriptStep], function: PublicFunction, parameter: Parameter, depth: int
    ) -> Held | None:
        handle = parameter.handle
        assert handle
        if _may_be_null(parameter) and function.name == handle.destructor and self.chance(0.5):
            return None
        if _may_be_null(parameter) and self.dares(Daring.ODD, 0.15):
            return None
        known = [v for v, own in variables_of(self.module, steps).items() if own is handle]
        is_started = function.name in handle.makers and function.gives is not handle
        wants_more = function.handles.count(handle) > 1 and len(known) < 3 and self.chance(0.5)
        if known and not wants_more and not (is_started and handle.destructor):
            return known[-1] if self.chance(0.4) else self.random.choice(known)
        return Held(next(self._numbers)) if is_started else self._made(steps, handle, depth)

    def _made(self, steps: list[ScriptStep], handle: Handle, depth: int) -> Held:
        makers = [self.module.functions[n] for n in handle.makers if n in self.module.functions]
        if not makers or depth > 3 or (handle.starts_empty and self.chance(0.5)):
            return Held(next(self._numbers))
        step = self._add(steps, self.random.choice(makers), depth + 1)
        made = variables_of(self.module, [step])
        return next(variable for variable, own in made.items() if own is handle)

    def _argument(self, function: PublicFunction, position: int) -> Any:
        parameter = function.parameters[position]
        if parameter.is_pointer and self.dares(Daring.ODD, 0.15):
            return None
        if parameter.role == "callback":
            return Callback(self.random.randrange(len(callbacks_for(parameter.type))))
        examples = self.examples.get((function.name, position))
        if examples and self.chance(0.4):
            return self.random.choice(examples)
        if parameter.role == "output":
            return Output(self.random.choice(ROOMS[1:3] if self.style < Daring.BOLD else ROOMS))
        if is_text(parameter.type) and self.module.opens_files(function.name) and self.chance(0.7):
            return FILE_NAMES[position % 2 if self.chance(0.8) else 0]
        role = Role(is_array=not parameter.is_single, length="given" if parameter.lengths else "")
        return self._in_range(self.value(_sized(parameter.type), 0, role), parameter.type)

    def _in_range(self, value: Any, type: Type) -> Any:
        """Only an odd guess gives an `enum` a value that has no name."""
        if isinstance(type, Record):
            return {f.name: self._in_range(value[f.name], f.type) for f in type.fields()}
        if isinstance(value, list) and isinstance(type, Array | Pointer):
            return [self._in_range(item, element_of(type)) for item in value]
        if isinstance(type, Integer) and type.enumerators and not self.dares(Daring.ODD, 0.5):
            named = [number for _, number in type.enumerators]
            return value if value in named else self.random.choice(named)
        return value

    def _with_input(self, script: Script) -> Script:
        called = [step.function for step in script.steps]
        if any(map(self.module.reads_stdin, called)):
            script = replace(script, stdin=self._lines())
        if any(map(self.module.opens_files, called)) and self.chance(0.8):
            script = replace(script, files=((FILE_NAMES[0], self._lines()),))
        return script

    def _lines(self) -> str:
        pick, formats = self.random.choice, self.hints.formats or self.hints.layouts
        lines = range(pick((0, 1, 1, 2, 3, 6)))
        return "".join(
            self.scanned(pick(formats)) if formats else f"{self.text()}\n" for _ in lines
        )

    # Neighbours

    def near(self, script: Script) -> Script:
        self.begin()
        self.used = [a for step in script.steps for a in step.arguments if type(a) is int]
        steps, pick = list(script.steps), self.random.choice
        partners = self._partners[steps[-1].function]
        wanted = [function for function in self.wanted if function in partners] or partners
        for _ in range(pick((1, 1, 2, 3))):
            at, kind = self.random.randrange(len(steps)), self.random.random()
            if (script.stdin or script.files) and self.chance(0.5):
                script = self._with_changed_input(script)
            elif not partners or kind < 0.45:
                steps[at] = self._changed_step(steps[at])
            elif kind < 0.55 and len(steps) > 1:
                del steps[at]
            elif kind < 0.65:
                times = self.long_length() if self.dares(Daring.BOLD, 0.5) else pick((1, 2, 4))
                steps[at + 1 : at + 1] = self._repeated(steps[at], times)
            else:
                before = steps[: pick((at, len(steps)))]
                after = steps[len(before) :]
                self._add(before, pick(wanted if self.chance(0.3) else partners))
                steps = before + after
        return tidied(self.module, replace(script, steps=tuple(steps)))

    def swept(self, script: Script) -> Iterator[Script]:
        """Each number of a single call takes every small value, since few may be the right kind."""
        if len(script.steps) != 1:
            return
        (step,) = script.steps
        parameters = self.module.functions[step.function].parameters
        for position, type in enumerate(parameter.type for parameter in parameters):
            if isinstance(type, Integer) and not type.enumerators:
                for number in range(min(_SMALL, type.max + 1)):
                    swept = step._replace(arguments=_replaced(step.arguments, position, number))
                    yield tidied(self.module, replace(script, steps=(swept,)))

    def _repeated(self, step: ScriptStep, times: int) -> Iterator[ScriptStep]:
        """The numbers and the names count up, so that a set grows too."""
        rise = self.random.choice((0, 1, 1))
        for turn in range(1, min(times, 70) + 1):
            parameters = self.module.functions[step.function].parameters
            pairs = zip(parameters, step.arguments, strict=True)
            yield step._replace(arguments=tuple(_raised(a, p.type, rise * turn) for p, a in pairs))

    def _changed_step(self, step: ScriptStep) -> ScriptStep:
        function, arguments = self.module.functions[step.function], list(step.arguments)
        positions = [n for n, parameter in enumerate(function.parameters) if not parameter.handle]
        if not positions:
            return step
        position = self.random.choice(positions)
        old, type = arguments[position], function.parameters[position].type
        if isinstance(old, Output | Callback) or old is None or self.chance(0.1):
            arguments[position] = self._argument(function, position)
        elif old in self.hints.words and self.chance(0.6):  # a keyword from the same table
            words, at = self.hints.words, self.hints.words.index(old)
            arguments[position] = self.random.choice(words[max(at - 6, 0) : at + 7])
        else:
            role = Role(is_array=True, length="given")
            arguments[position] = self._in_range(self.changed(old, _sized(type), role), type)
        step = step._replace(arguments=tuple(arguments))
        return self._made_odd(step) if self.dares(Daring.ODD, 0.4) else step

    def _with_changed_input(self, script: Script) -> Script:
        if not script.files:
            return replace(script, stdin=self.changed_input(script.stdin))
        files = ((name, self.changed_input(text)) for name, text in script.files)
        return replace(script, files=tuple(files))

    # Simpler scripts

    def simpler_scripts(self, script: Script, most: int) -> list[Script]:
        """Smallest first. At most so many have fewer calls, and so many have simpler values."""
        shorter = (replace(script, steps=tuple(s)) for s in with_gaps(list(script.steps)) if s)
        others = list(islice(self._with_simpler_values(script), 10 * most))
        others = self.random.sample(others, min(len(others), most))
        whole = [replace(script, is_dirty=False), replace(script, files=()), *_ranked(script)]
        whole += self._evened(script)
        found = (tidied(self.module, new) for new in (*islice(shorter, most), *whole, *others))
        smaller = {new.key: new for new in found if new.steps and new.size < script.size}
        return sorted(smaller.values(), key=lambda new: new.size)

    def _plain(self, step: ScriptStep, turn: int) -> ScriptStep:
        pairs = zip(self.module.functions[step.function].parameters, step.arguments, strict=False)
        plain = (_raised(1 if type(a) is int else a, p.type, turn) for p, a in pairs)
        return step._replace(arguments=tuple(plain))

    def _evened(self, script: Script) -> Iterator[Script]:
        """The calls of one function all get the same plain values, or values that count up."""
        for name, times in Counter(step.function for step in script.steps).items():
            for rise in (0, 1) if times > 2 else ():
                turns, steps = count(0, rise), []
                for step in script.steps:
                    steps.append(self._plain(step, next(turns)) if step.function == name else step)
                yield replace(script, steps=tuple(steps))

    def _with_simpler_values(self, script: Script) -> Iterator[Script]:
        if script.stdin:
            yield from (replace(script, stdin=text) for text in self.simpler_input(script.stdin))
        for name, old in script.files[:1]:
            yield from (replace(script, files=((name, text),)) for text in self.simpler_input(old))
        for at, step in enumerate(script.steps):
            yield replace(script, steps=_replaced(script.steps, at, step._replace(is_odd=False)))
            parameters = self.module.functions[step.function].parameters
            for position, (parameter, old) in enumerate(
                zip(parameters, step.arguments, strict=True)
            ):
                for new in islice(
                    self._simpler_arguments(step.function, old, parameter), _MOST_SIMPLER
                ):
                    arguments = _replaced(step.arguments, position, new)
                    steps = _replaced(script.steps, at, step._replace(arguments=arguments))
                    yield replace(script, steps=steps)

    def _simpler_arguments(self, function: str, old: Any, parameter: Parameter) -> Iterator[Any]:
        is_named = bool(getattr(parameter.type, "enumerators", ()))
        if isinstance(old, Output):
            yield from map(Output, ROOMS)
        elif parameter.role == "value" and old not in FILE_NAMES and not is_named:
            if isinstance(old, str) and is_text(parameter.type):
                yield from (ALPHABET[: len(old)], ALPHABET[: len(old)].upper())
                yield from FILE_NAMES if self.module.opens_files(function) else ()
            yield from self.simpler(old, _sized(parameter.type))


def _ranked(script: Script) -> Iterator[Script]:
    """The numbers become 1, 2, 3 and so on, in the same order. That keeps the shape of a tree."""
    numbers = sorted({a for step in script.steps for a in step.arguments if type(a) is int})
    if len(script.steps) == 1 or len(numbers) > 99:
        return
    signs = {number: -rank for rank, number in enumerate([n for n in numbers if n < 0][::-1], 1)}
    for ranks in ({}, signs):
        rest = (number for number in numbers if number not in ranks)
        ranks |= {number: rank for rank, number in enumerate(list(rest), 1)}
        steps = (
            step._replace(
                arguments=tuple(ranks[a] if type(a) is int else a for a in step.arguments)
            )
            for step in script.steps
        )
        yield replace(script, steps=tuple(steps))


def _replaced(items: Sequence[Any], position: int, new: Any) -> tuple[Any, ...]:
    return (*items[:position], new, *items[position + 1 :])


def _raised(argument: Any, type: Type, more: int) -> Any:
    if isinstance(argument, str) and is_text(type) and more:
        return ALPHABET[more // 26] + ALPHABET[more % 26]
    is_number = isinstance(type, Integer) and not type.enumerators and isinstance(argument, int)
    return argument + more if is_number and argument + more <= type.max else argument  # type: ignore[attr-defined]


def _sized(type: Type) -> Type:
    """A guess may not leave the length of a row open."""
    if isinstance(type, Pointer) and isinstance(type.target, Array):
        return Array(type.target, None)
    return type


def _ties(module: Module, function: PublicFunction) -> set[object]:
    """The handles and the lasting variables through which one call bears on another."""
    handles = {*function.handles, function.gives} - {None}
    is_used = (
        p.handle
        for f in module.functions.values()
        for p in f.parameters
        if p.handle and f.name != p.handle.destructor
    )
    lasting = {*module.state, "rand"} & module.effects.names(function.name)
    return {*handles.intersection(is_used), *lasting}


def _takes_values(function: PublicFunction) -> bool:
    return any(parameter.role == "value" for parameter in function.parameters)


def _may_be_null(parameter: Parameter) -> bool:
    assert parameter.handle
    return parameter.handle.is_pointer and str(parameter.type).replace("const ", "") == str(
        parameter.handle.type
    )
