"""Cheap tests: random ones, neighbours of good ones, and simpler forms of those that are kept."""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any

from testlab.c.types import Array, Integer, Type
from testlab.generation.search.hints import hints
from testlab.generation.search.random_values import ValueGuesser
from testlab.programs.program import Program
from testlab.suites.calls import EntryCall, Test
from testlab.suites.values import Value, element_of, is_text

Arguments = dict[str, Any]
_LONGEST_SIDE = 8  # of an array whose size is a parameter
_MOST_SIMPLER = 150


def size(test: Test) -> int:
    """About how many characters it takes to write the inputs. All digits are equally simple."""
    return sum(1 + _size(call.arguments) for call in test.calls)


def _size(value: Value) -> int:
    match value:
        case int():
            return 1 if type(value) is bool else len(repr(value))
        case dict():
            return sum(map(_size, value.values()))
        case list():
            return sum(1 + _size(item) for item in value)
        case str():
            return sum(1 if " " <= char <= "~" or char == "\n" else 3 for char in value)
    return len(repr(value))


def inputs_of(test: Test) -> str:
    """Equal for tests with the same inputs, whatever their names and expected results."""
    return repr([call.arguments for call in test.calls])


def random_tests(program: Program, generator: Random, count: int) -> list[Test]:
    """Up to `count` different tests, with values that are small or near the program's constants."""
    maker = _TestMaker(program, generator)
    return _distinct(maker.test() for _ in range(count))


def nearby(program: Program, tests: Sequence[Test], generator: Random, count: int) -> list[Test]:
    """Up to `count` different tests, each a few changes away from one of these."""
    maker = _TestMaker(program, generator)
    return _distinct(maker.near(generator.choice(tests)) for _ in range(count if tests else 0))


def simpler(program: Program, test: Test, generator: Random) -> list[Test]:
    """Smaller tests that differ from this one in one place, smallest first."""
    found = _distinct(islice(_TestMaker(program, generator).reductions(test), 10 * _MOST_SIMPLER))
    limit = size(test)
    return sorted((smaller for smaller in found if size(smaller) < limit), key=size)[:_MOST_SIMPLER]


def simpler_arguments(
    program: Program, call: EntryCall, name: str, generator: Random
) -> list[Arguments]:
    """Smaller values for one argument, smallest first, each with any array that it resizes."""
    maker, old = _TestMaker(program, generator), call.arguments
    if name not in maker.inputs:  # its files
        return []
    values = islice(maker.simpler(old[name], maker.inputs[name]), _MOST_SIMPLER)
    found = {repr(value): maker.shaped({**old, name: value}) for value in values}
    return [
        {key: value for key, value in new.items() if value != old.get(key)}
        for new in sorted(found.values(), key=_size)
        if _size(new) < _size(dict(old))
    ]


def _distinct(tests: Iterator[Test]) -> list[Test]:
    return list({inputs_of(test): test for test in tests}.values())


class _TestMaker(ValueGuesser):
    """Puts guessed values together into whole tests."""

    def __init__(self, program: Program, generator: Random) -> None:
        super().__init__(hints(program), generator)
        self.is_main = program.interface.is_main
        self.parameters = program.interface.parameters
        self.inputs, self.stdin = program.interface.inputs, program.interface.stdin
        self.may_repeat = self.hints.has_state and not self.is_main

    def test(self) -> Test:
        self.begin()
        count = self.random.choice((1, 1, 2, 3, 5, 12)) if self.may_repeat else 1
        return self._test([self._arguments() for _ in range(count)])

    def _arguments(self) -> Arguments:
        if self.is_main:
            return {"args": self._words(), "stdin": self._stdin()}
        self.lengths.clear()
        arguments = {name: self.value(type) for name, type in self.parameters.items()}
        counts = [name for name, type in self.parameters.items() if _may_count(type)]
        if self.lengths and counts and self.chance(0.7):
            name = self.random.choice((counts[0], self.random.choice(counts)))
            arguments[name] = self.lengths[0]
        if self.stdin in self.inputs:
            arguments[self.stdin] = self._stdin()
        return arguments

    def _words(self) -> list[str]:
        count = self.random.choice(self.hints.word_counts)
        if any(self.hints.word_counts) and self.chance(0.15):
            count = self.random.choice((0, max(count - 1, 0), count + 1))
        wordy = self.random.choice((0, 0, 0.5))
        return [self.word() if self.chance(wordy) else str(self.integer()) for _ in range(count)]

    def _stdin(self) -> str:
        if not self.hints.reads_input:
            return ""
        if not self.hints.formats or self.chance(0.1):
            lines = [self.text() for _ in range(self.random.choice((1, 1, 2, 4)))]
            ending = "\n" if self.chance(0.7) else ""
            return "\n".join(lines) + ending
        most = self.random.choice((1, 1, 4, 10))  # a call of `scanf` may be in a loop
        lines = []
        for format in self.hints.formats:
            lines += [self.scanned(format) for _ in range(self.random.randint(1, most))]
        return "".join(lines)

    def near(self, test: Test) -> Test:
        self.begin()
        calls = [dict(call.arguments) for call in test.calls]
        for _ in range(self.random.choice((1, 1, 2, 3))):
            at = self.random.randrange(len(calls))
            self.used = [value for value in calls[at].values() if type(value) is int]
            if self.may_repeat and self.chance(0.3):
                calls.insert(at, dict(self.random.choice((calls[at], self._arguments()))))
            elif self.is_main:
                self._change_command(calls[at])
            elif self.inputs:
                name = self.random.choice(list(self.inputs))
                if name == self.stdin:
                    calls[at][name] = self._changed_stdin(str(calls[at].get(name, "")))
                else:
                    calls[at][name] = self.changed(calls[at][name], self.inputs[name])
        return self._test(calls)

    def _changed_stdin(self, text: str) -> str:
        return text + self._stdin() if self.chance(0.15) else self.changed_text(text)

    def _change_command(self, arguments: Arguments) -> None:
        words = arguments["args"] = list(arguments["args"])
        if self.hints.reads_input and (not words or self.chance(0.7)):
            arguments["stdin"] = self._changed_stdin(arguments["stdin"])
        elif words and self.chance(0.95):
            at = self.random.randrange(len(words))
            is_number = words[at].removeprefix("-").isdigit()
            new = self.changed_text(words[at])
            words[at] = str(self.integer()) if is_number and not new[-1:].isdigit() else new
        else:
            arguments["args"] = self._words()

    def reductions(self, test: Test) -> Iterator[Test]:
        calls = [call.arguments for call in test.calls]
        for at, arguments in enumerate(calls):
            before, after = calls[:at], calls[at + 1 :]
            if before or after:
                yield self._test(before + after)
            for name, type in self.inputs.items():
                for value in self.simpler(arguments.get(name, ""), type):
                    yield self._test([*before, arguments | {name: value}, *after])

    def _test(self, calls: list[Arguments]) -> Test:
        shaped = [self.shaped(arguments) for arguments in calls]
        for arguments in shaped:
            if not self.is_main and arguments.get(self.stdin) == "":  # only `main` always has one
                del arguments[self.stdin]
        return Test("", tuple(map(EntryCall, shaped)))

    def shaped(self, arguments: Arguments) -> Arguments:
        """Give each array whose size is a parameter, such as `int m[rows][columns]`, that size."""
        arguments = dict(arguments)
        row_lengths = {side for sides in self.hints.dimensions.values() for side in sides[1:]}
        for name, sides in self.hints.dimensions.items():
            type = self.parameters.get(name)
            if not isinstance(type, Array) or self.is_main:
                continue
            named = [side for side in sides if _may_count(self.parameters.get(side))]
            for side in named:
                least = 1 if side in row_lengths else 0
                if not least <= arguments[side] <= _LONGEST_SIDE:
                    arguments[side] = 1 + arguments[side] % 3
            lengths = [arguments[side] if side in named else None for side in sides]
            arguments[name] = self._resized(arguments[name], type, lengths)
        return arguments

    def _resized(self, value: Any, type: Type, lengths: list[int | None]) -> Value:
        if not lengths or not isinstance(type, Array):
            return value  # type: ignore[no-any-return]
        length, element = lengths[0], element_of(type)
        if is_text(type):
            plain = "".join(char for char in value or "" if char.isascii())
            return value if length is None else plain[:length].ljust(length, "a")
        items = list(value or [])[:length]
        items += [self.value(element) for _ in range((length or 0) - len(items))]
        # The rows of an array have to agree on a length that the program works out.
        inner = lengths[1:]
        if inner and inner[0] is None and getattr(element, "length", None) is None:
            inner[0] = 3
        return [self._resized(item, element, inner) for item in items]


def _may_count(type: Type | None) -> bool:
    return isinstance(type, Integer) and type.bits > 8
