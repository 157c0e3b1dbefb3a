"""Values of C's types: drawn at random, changed a little, or made simpler."""

import math
import re
from collections.abc import Iterator
from random import Random
from typing import Any

from testlab.c import types
from testlab.c.arithmetic import rounded
from testlab.c.source import encode
from testlab.c.types import Array, Integer, Pointer, Real, Record, Type
from testlab.generation.search.hints import Hints
from testlab.suites.values import Value, element_of, field_type, is_char, is_text

_NUMERAL = re.compile(r"-?\d{1,18}(\.\d{1,18})?")
_CONVERSION = re.compile(r"%\*?\d*[hlLjzt]*(\[\^?\]?[^]]*\]|.)")
_LETTERS = "abcxyzAZ019 .-"
_DEEPEST = 4  # levels of pointers, and so the nodes of a linked list


class ValueGuesser:
    def __init__(self, hints: Hints, generator: Random) -> None:
        self.hints, self.random = hints, generator
        self.integers = [int(n) for n in hints.numbers if math.isfinite(n)] or [0]
        self.begin()

    def begin(self) -> None:
        """Start a test. Its values share a scale, and often equal each other or a length."""
        self.scale = self.random.choice((3, 9, 9, 20, 100))
        self.daring = self.random.choice((0, 0.2, 0.6))  # the chance of a value off that scale
        self.used: list[int] = []
        self.lengths: list[int] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    # New values

    def value(self, type: Type, depth: int = 0) -> Value:
        if isinstance(type, Integer):
            return _canonical(ord(self.character()) if is_char(type) else self.integer(type), type)
        if isinstance(type, Real):
            return self.real(type)
        if isinstance(type, Record):
            return {str(f.name): self.value(field_type(f), depth) for f in type.fields()}
        assert isinstance(type, Array | Pointer)
        element, room = element_of(type), getattr(type, "length", None)
        is_link = isinstance(type, Pointer) and isinstance(element, Record) and depth > 0
        null_chance = 0.4 if is_link else 0.03
        if isinstance(type, Pointer) and (depth > _DEEPEST or self.chance(null_chance)):
            return None
        if is_text(type):
            return _fitted(self.text(), type)
        if isinstance(type, Pointer) and (is_link or self.chance(0.3)) and _stands_alone(element):
            return self.value(element, depth + 1)
        count = self.random.randint(0, 6 - min(depth, 4)) if room is None else min(room, 16)
        if self.lengths and room is None and self.chance(0.6):
            count = self.lengths[-1]
        self.lengths.append(count)
        items: list[Any] = [self.value(element, depth + 1) for _ in range(count)]
        is_ordered = element.is_arithmetic and not is_char(element) and self.chance(0.4)
        return sorted(items) if is_ordered else items

    def integer(self, type: Integer = types.INT) -> int:
        pick = self.random.choice
        if self.used and self.chance(0.2):
            number = pick(self.used)
        elif not self.chance(self.daring):
            lowest = -self.scale if self.chance(0.25) else 0
            number = self.random.randint(lowest, self.scale)
        elif self.chance(0.8):
            number = pick(self.integers) + pick((-1, 0, 0, 1))
        else:
            wide = self.random.randint(-1_000, 10_000)
            number = pick((type.min, type.max, wide, wide, pick(self.integers) * pick((2, 3, 5))))
        self.used.append(number)
        return number if type.min <= number <= type.max else abs(number) % (type.max + 1)

    def real(self, type: Real = types.DOUBLE) -> float:
        number = self.integer() + self.random.choice((0, 0, 0.5, 0.25, -0.5))
        if self.chance(self.daring / 2):
            magnitude = self.random.choice((*self.hints.numbers, 1e-3, 1e9))
            number = magnitude * self.random.choice((1, -1))
        return float(number) if math.isfinite(rounded(number, type)) else 0.0

    def character(self) -> str:
        is_hinted = self.hints.characters and self.chance(0.5)
        return self.random.choice(self.hints.characters if is_hinted else _LETTERS)

    def word(self) -> str:
        if self.hints.words and self.chance(0.3):
            return self.random.choice(self.hints.words)
        return "".join(self.random.choices("abcAB", k=self.random.randint(1, 4)))

    def text(self) -> str:
        kind = self.random.random()
        if kind < 0.6:
            return "".join(self.character() for _ in range(self.random.randint(0, 8)))
        pieces = range(self.random.choice((1, 1, 2, 4)))
        return " ".join(self.word() if kind < 0.85 else str(self.integer()) for _ in pieces)

    def scanned(self, format: str) -> str:
        """A line that `scanf` would read with this format."""

        def fill(conversion: re.Match[str]) -> str:
            letter, before = conversion[1], conversion.string[: conversion.start()]
            gap = " " if before[-1:].isalpha() else ""  # as in "%d%d"
            if letter in "diuoxX":
                return f"{gap}{self.integer()}"
            if letter in "aefgAEFG":
                return f"{gap}{self.real()}"
            return {"c": self.character(), "%": "%", "n": ""}.get(letter, gap + self.word())

        return _CONVERSION.sub(fill, format).strip(" \n") + "\n"

    # Neighbours

    def changed(self, value: Any, type: Type) -> Value:
        """The value, with one part a little different or drawn afresh."""
        pick = self.random.choice
        if isinstance(type, Integer) and self.chance(0.5):
            step = pick((1, -1, 1, -1, 2, -2, 10, -10, _code(value), -(_code(value) // 2)))
            return _canonical(min(max(_code(value) + step, type.min), type.max), type)
        if isinstance(type, Real) and self.chance(0.5):
            near = pick((value + 1, value - 1, value / 2, value * 2, -value))
            return float(near) if math.isfinite(rounded(near, type)) else 0.0
        if isinstance(type, Record) and value:
            field = pick(type.fields())
            return {**value, str(field.name): self.changed(value[field.name], field_type(field))}
        if not isinstance(type, Array | Pointer) or value in (None, []) or self.chance(0.05):
            return self.value(type)
        if is_text(type):
            return _fitted(self.changed_text(value), type)
        if not isinstance(value, list):
            return self.changed(value, element_of(type))
        items, at, kind = list(value), self.random.randrange(len(value)), self.random.random()
        if kind < 0.15 and not getattr(type, "length", None):
            del items[at]
        elif kind < 0.35 and len(items) != getattr(type, "length", None):
            items.insert(at, pick((pick(items), self.value(element_of(type), 1))))
        else:
            items[at] = self.changed(items[at], element_of(type))
        return items

    def changed_text(self, text: str) -> str:
        numerals = list(_NUMERAL.finditer(text))
        if numerals and self.chance(0.75):
            numeral = self.random.choice(numerals)
            return _replaced(numeral, self.changed(*_number(numeral)))
        start = self.random.randint(0, len(text))
        end = start + self.random.choice((0, 0, 1, 1, 3))
        new = (self.character(), self.character(), "", self.word(), text[start - 2 : end] * 2)
        return text[:start] + self.random.choice(new) + text[end:]

    # Simpler values

    def simpler(self, value: Any, type: Type) -> Iterator[Value]:
        """Values that differ in one part, and may be shorter to write."""
        if isinstance(type, Integer) and is_char(type):
            if not isinstance(value, str):  # a code, in place of which a letter is simpler
                yield from "a0 "
        elif isinstance(type, Integer):
            fitting = (n for n in self._shorter(int(value)) if type.min <= n <= type.max)
            yield from (_canonical(number, type) for number in fitting)
        elif isinstance(type, Real):
            whole = int(value) if abs(value) < 1e18 else 10**18
            yield from map(float, (whole, *self._shorter(whole)))
            yield from (float(f"{value:.{digits}g}") for digits in (1, 2, 4, 8))
        elif isinstance(type, Record):
            for field in type.fields():
                for part in self.simpler(value[field.name], field_type(field)):
                    yield {**value, str(field.name): part}
        elif is_text(type) and value is not None:
            yield from self.simpler_text(value)
        elif isinstance(type, Array | Pointer) and isinstance(value, list):
            yield from _with_gaps(value)
            for at, item in enumerate(value):
                for part in self.simpler(item, element_of(type)):
                    yield [*value[:at], part, *value[at + 1 :]]
        elif isinstance(type, Pointer) and value is not None:
            yield from self.simpler(value, type.target)

    def simpler_text(self, text: str) -> Iterator[str]:
        numerals = list(_NUMERAL.finditer(text))
        if len(numerals) != 1 or numerals[0][0] != text:  # a number stays a number
            is_read_by_line = bool(self.hints.formats) and text.endswith("\n")
            parts = text.splitlines(keepends=True) if is_read_by_line else list(text)
            yield from map("".join, _with_gaps(parts))
        for numeral in numerals:
            yield from (_replaced(numeral, number) for number in self.simpler(*_number(numeral)))
        for odd in re.finditer(r"[^ -~\n]", text):
            yield from (_replaced(odd, plain) for plain in "a ")

    def _shorter(self, number: int) -> list[int]:
        if 0 <= number <= 9:
            return []
        sign, digits = -1 if number < 0 else 1, len(str(abs(number)))
        smaller = [n + d for n in self.integers for d in (-1, 0, 1) if abs(n) < abs(number)]
        return [
            *self.random.sample(range(10), 3),
            *self.random.sample(smaller, min(len(smaller), 3)),
            *(sign * self.random.randint(10 ** (n - 1), 10**n - 1) for n in range(1, digits)),
            sign * (abs(number) // 10),
            abs(number),
        ]


def _stands_alone(type: Type) -> bool:
    """Whether a pointer to one of these can be written without a list."""
    return isinstance(type, Record) or (type.is_arithmetic and getattr(type, "bits", 0) != 8)


def _code(value: int | str) -> int:
    return ord(value) if isinstance(value, str) else int(value)


def _canonical(number: int, type: Integer) -> Value:
    if type.name == "_Bool":
        return bool(number)
    return chr(number) if is_char(type) and 32 <= number < 127 else type.wrap(number)


def _fitted(text: str, type: Type) -> str:
    """Short enough to leave room for its NUL."""
    room = getattr(type, "length", None)
    while room is not None and text and len(encode(text)) >= room:
        text = text[:-1]
    return text


def _number(numeral: re.Match[str]) -> tuple[int | float, Type]:
    if numeral[1]:
        return float(numeral[0]), types.DOUBLE
    number = int(numeral[0])
    return number, types.INT if types.INT.min <= number <= types.INT.max else types.LONG


def _replaced(part: re.Match[str], new: Value) -> str:
    return f"{part.string[: part.start()]}{new}{part.string[part.end() :]}"


def _with_gaps(items: list[Any]) -> Iterator[list[Any]]:
    """Without all of the items, without each half, each quarter, and so on."""
    width = len(items)
    while width:
        yield from (items[:at] + items[at + width :] for at in range(0, len(items), width))
        width //= 2
