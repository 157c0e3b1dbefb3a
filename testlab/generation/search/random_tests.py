"""Cheap tests: random ones, neighbours of good ones, and simpler forms of those that are kept."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from random import Random
from typing import Any

from testlab.c.types import Array, Real, Type
from testlab.generation.search.hints import hints
from testlab.generation.search.random_numbers import Daring
from testlab.generation.search.random_values import ValueGuesser, blank
from testlab.generation.search.roles import Role, Roles, may_count
from testlab.programs.program import Program
from testlab.suites.calls import EntryCall, Test
from testlab.suites.values import Value, element_of, is_text

Arguments = dict[str, Any]
_LONGEST_SIDE = 8  # of an array whose size is a parameter
_MOST_SIMPLER = 150
_MOST_CALLS = 130
_LONG_TEXT = 20
_UNPRINTABLE = re.compile(r"[^ -~\n]")


def size(test: Test) -> int:
    """About how many characters it takes to write the inputs. All digits are equally simple."""
    return sum(1 + _size(call.arguments) for call in test.calls)


def _size(value: Value) -> int:
    match value:
        case int():
            return 1 if type(value) is bool else len(repr(value))
        case dict():
            return sum(map(_size, value.values()))
        case [first, *_] if type(first) is int:
            return len(repr(value)) - len(value)
        case list():
            return sum(1 + _size(item) for item in value)
        case str():
            # A long text is easier to read if it only repeats one letter.
            variety = len(value) - value.count("a") if len(value) > _LONG_TEXT else 0
            return len(value) + variety + 2 * len(_UNPRINTABLE.findall(value))
    return len(repr(value))


def inputs_of(test: Test) -> str:
    """Equal for tests with the same inputs, whatever their names and expected results."""
    return repr([call.arguments for call in test.calls])


def random_tests(
    program: Program, generator: Random, count: int, style: Daring = Daring.USUAL
) -> list[Test]:
    """Up to `count` different tests, with values that are small or near the program's constants."""
    maker = TestMaker(program, generator, style)
    return distinct(maker.test() for _ in range(count))


def nearby(program: Program, tests: Sequence[Test], generator: Random, count: int) -> list[Test]:
    """Up to `count` different tests, each a few changes away from one of these."""
    maker = TestMaker(program, generator, Daring.USUAL)
    return distinct(maker.near(generator.choice(tests)) for _ in range(count if tests else 0))


def simpler(program: Program, test: Test, generator: Random) -> list[Test]:
    """Smaller tests that differ from this one in one place, smallest first."""
    limit = size(test)
    most = min(10 * _MOST_SIMPLER, 60_000 // limit + 20)  # a large test has large neighbours
    found = distinct(islice(TestMaker(program, generator).reductions(test), most))
    return sorted((smaller for smaller in found if size(smaller) < limit), key=size)[:_MOST_SIMPLER]


def simpler_arguments(
    program: Program, call: EntryCall, name: str, generator: Random
) -> list[Arguments]:
    """Smaller values for one argument, smallest first, each with any array that it resizes."""
    maker, old = TestMaker(program, generator), call.arguments
    if name not in maker.inputs:  # its files
        return []
    smaller = islice(maker.simpler_calls(old, name), _MOST_SIMPLER)
    found = {repr(arguments): maker.shaped(arguments) for arguments in smaller}
    return [
        {key: value for key, value in new.items() if value != old.get(key)}
        for new in sorted(found.values(), key=_size)
        if _size(new) < _size(dict(old))
    ]


@lru_cache(8)
def roles_of(program: Program) -> Roles:
    """Of the entry's parameters. An array whose type names its size has that size anyway."""
    if program.interface.is_main:
        return {}
    known = hints(program)
    roles = known.usage.of_parameters(program.entry_graph.function)
    for name, (first, *inner) in known.dimensions.items():
        if name in roles and may_count(program.interface.parameters.get(first)):
            roles[name] = roles[name]._replace(length=first, positions=())
        if name in roles and not all(side.isdigit() for side in inner):
            roles[name] = roles[name]._replace(length="", positions=())
    return roles


def distinct(tests: Iterable[Test]) -> list[Test]:
    return list({inputs_of(test): test for test in tests}.values())


class TestMaker(ValueGuesser):
    """Puts guessed values together into whole tests."""

    __test__ = False  # not for pytest to collect

    def __init__(self, program: Program, generator: Random, style: Daring = Daring.USUAL) -> None:
        super().__init__(hints(program), generator, style)
        self.is_main = program.interface.is_main
        self.parameters, self.roles = program.interface.parameters, roles_of(program)
        self.inputs, self.stdin = program.interface.inputs, program.interface.stdin
        self._reals = [name for name, type in self.parameters.items() if isinstance(type, Real)]
        self.may_repeat = self.hints.has_state and not self.is_main

    def test(self) -> Test:
        self.begin()
        count = self.random.choice((1, 1, 2, 3, 5, 12)) if self.may_repeat else 1
        return self.test_of([self._arguments() for _ in range(count)])

    def _arguments(self) -> Arguments:
        if self.is_main:
            return {"args": self._words(), "stdin": self._stdin()}
        self.lengths.clear()
        arguments = self.group(self.parameters, self.roles)
        if self.roles and self.dares(Daring.ODD, 0.15):  # even `int v[]` is only a pointer
            arguments[self.random.choice(list(self.roles))] = None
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
        may_be_text = not self.hints.only_scans or self.style is Daring.ODD
        if not self.hints.formats or (may_be_text and self.chance(0.1)):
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
        calls: list[Arguments] = [dict(call.arguments) for call in test.calls]
        for _ in range(self.random.choice((1, 1, 2, 3))):
            at = self.random.randrange(len(calls))
            self.used = []
            if self.may_repeat and self.chance(0.4):
                self._change_sequence(calls, at)
            elif self.is_main:
                self._change_command(calls[at])
            elif self.stdin in self.inputs and self.chance(1 / len(self.inputs)):
                calls[at][self.stdin] = self._changed_stdin(str(calls[at].get(self.stdin, "")))
            elif self._reals[1:] and self.chance(0.1):  # together they may keep a rare proportion
                factor = self.random.choice((-1, -1, 0.5, 0.25))
                calls[at] |= {name: calls[at][name] * factor for name in self._reals}
            elif self.parameters:
                calls[at] = self.changed_group(calls[at], self.parameters, self.roles)
        return self.test_of(calls)

    def _change_sequence(self, calls: list[Arguments], at: int) -> None:
        """A call less, or more calls: a new one, a changed copy, or earlier ones over again."""
        kind, other = self.random.random(), self.random.choice(calls)
        if len(calls) > 1 and (kind < 0.2 or len(calls) > _MOST_CALLS):
            del calls[at : at + self.random.choice((1, 1, len(calls) // 2))]
            return
        new = [self._arguments()]
        if kind < 0.7 and self.parameters:
            new = [self.changed_group(calls[at], self.parameters, self.roles)]
        if self.chance(0.4):
            new += calls[self.random.randint(max(at - 2, 0), at) : at + 1]
        if self.dares(Daring.BOLD, 0.02):
            new = [other] * min(self.long_length(), _MOST_CALLS)
        at = self.random.choice((at, at + 1, at + 1, len(calls)))
        calls[at:at] = map(dict, new)

    def _changed_stdin(self, text: str) -> str:
        if self.dares(Daring.ODD, 0.1):  # no string can hold a NUL, but a stream can
            at = self.random.randint(0, len(text))
            return f"{text[:at]}\0{text[at:]}"
        return text + self._stdin() if self.chance(0.1) else self.changed_input(text)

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
                yield self.test_of(before + after)
            for name in self.inputs:
                for smaller in self.simpler_calls(arguments, name):
                    yield self.test_of([*before, smaller, *after])

    def simpler_calls(self, arguments: Arguments, name: str) -> Iterator[Arguments]:
        if name == self.stdin:
            texts = self.simpler_input(arguments.get(name, ""))
            return (arguments | {name: text} for text in texts)
        return self.simpler_groups(arguments, self.parameters, self.roles, name)

    def test_of(self, calls: list[Arguments]) -> Test:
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
            type, role = self.parameters.get(name), self.roles.get(name, Role())
            if not isinstance(type, Array) or self.is_main or role.length:
                continue
            named = [side for side in sides if may_count(self.parameters.get(side))]
            for side in named:
                least = 1 if side in row_lengths else 0
                if not least <= arguments[side] <= _LONGEST_SIDE:
                    arguments[side] = 1 + arguments[side] % 3
            lengths = [arguments[side] if side in named else None for side in sides]
            is_output = role.is_output and self.style < Daring.ODD
            arguments[name] = self._resized(arguments[name], type, lengths, is_output)
        return arguments

    def _resized(self, value: Any, type: Type, lengths: list[int | None], is_output: bool) -> Value:
        if not lengths or not isinstance(type, Array):
            return value  # type: ignore[no-any-return]
        length, element = lengths[0], element_of(type)
        if is_text(type):
            plain = "".join(char for char in value or "" if char.isascii())
            return value if length is None else plain[:length].ljust(length, "a")
        items = list(value or [])[:length]
        missing = range((length or 0) - len(items))
        items += [blank(element) if is_output else self.value(element) for _ in missing]
        # The rows of an array have to agree on a length that the program works out.
        inner = lengths[1:]
        if inner and inner[0] is None and getattr(element, "length", None) is None:
            inner[0] = 3
        return [self._resized(item, element, inner, is_output) for item in items]
