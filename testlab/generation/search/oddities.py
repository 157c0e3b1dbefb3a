"""What is odd about a test's values, and how to mend it.

An odd test is one that a careful person would write only on purpose. Its label says what is odd.
"""

import math
import re
from collections.abc import Iterator
from typing import Any

from testlab.c.types import Array, Integer, Pointer, Real, Record, Type
from testlab.generation.search.hints import hints
from testlab.generation.search.random_tests import TestMaker, roles_of
from testlab.generation.search.random_texts import STRAY
from testlab.generation.search.random_values import (
    Group,
    Types,
    enumerator_of,
    fields_of,
    length_of,
    stands_alone,
)
from testlab.generation.search.roles import PointerUsage, Role, Roles, is_link
from testlab.programs.program import Program
from testlab.suites.calls import Test
from testlab.suites.values import Value, element_of, is_char, is_text, scalars_in

_SPELLING = re.compile(r"(?<!\S)\+?(-?)0*(?=\d)")  # a plus sign and leading zeros
_JOINT = re.compile(r"(?<=\d)(?=[-+]\.?\d)")  # as in 4-5


def odd_value(program: Program, test: Test) -> str:
    """A label for the first odd thing among a test's values, or "" if there is none.

    >>> import testlab as tl
    >>> code = "int sum(int *v, int n) { int s = 0; while (n--) s += v[n]; return s; }"
    >>> program = tl.from_source(code)
    >>> [odd_value(program, t) for t in program.suite([([7], 1), ([7, 8], 1), (None, 0)])]
    ['', 'wrong_n', 'null_v']
    """
    types, roles, usage = program.interface.inputs, roles_of(program), hints(program).usage
    labels = (label for call in test.calls for label in _in(call.arguments, types, roles, usage))
    return next(labels, "")


def _in(group: Group, types: Types, roles: Roles, usage: PointerUsage) -> Iterator[str]:
    for name in filter(group.__contains__, types):
        value, role = group[name], roles.get(name)
        if not (role and role.is_output and value is not None):
            yield from _of(name, value, types[name], usage)
        elif not is_blank(value):
            yield f"preset_{name}"
        if role and role.length and not _has_length(value, group[role.length], role, types[name]):
            yield f"wrong_{role.length}"
        if role and not role.is_array and value == []:
            yield f"empty_{name}"


def _of(name: str, value: Any, type: Type, usage: PointerUsage) -> Iterator[str]:
    if value is None:
        if not is_link(type):
            yield f"null_{name}"
    elif isinstance(value, str):
        if STRAY.search(value):
            yield "stray_bytes"
    elif is_char(type):
        if value not in (0, 9, 10):
            yield "stray_bytes"
    elif isinstance(type, Integer):
        if type.enumerators and not enumerator_of(value, type):
            yield f"invalid_{name}"
    elif isinstance(type, Real):
        if not math.isfinite(value):
            yield f"{'nan' if math.isnan(value) else 'infinite'}_{name}"
    elif isinstance(type, Record):
        yield from _in(value, fields_of(type), usage.of_fields(type), usage)
    elif isinstance(type, Array | Pointer):
        if value == [] and is_link(type):
            yield f"empty_{name}"
        element = element_of(type)
        if not isinstance(element, Integer) or element.enumerators:
            for item in value if isinstance(value, list) else [value]:
                yield from _of(name, item, element, usage)


def _has_length(array: Value, length: int, role: Role, type: Type) -> bool:
    """An output or an array of fixed size may have room to spare."""
    room = getattr(type, "length", None)
    if room or role.is_output:
        return 0 <= length <= (room or length_of(array))
    return length == length_of(array)


def is_blank(value: Value) -> bool:
    """Whether all of it is zero, NULL or empty."""
    return not any(scalars_in(value))


def tidied(maker: TestMaker, test: Test) -> list[Test]:
    """The test with its odd values mended: once by its arrays, and once by their lengths."""
    found = []
    for by_length in (False, True):
        calls = []
        for call in test.calls:
            group = _tidy_group(maker, call.arguments, maker.inputs, maker.roles, by_length)
            if maker.hints.reads_words and maker.stdin in group:
                group[maker.stdin] = _tidy_words(group[maker.stdin])
            calls.append(group)
        found.append(maker.test_of(calls))
    return found


def _tidy_words(text: str) -> str:
    lines = (" ".join(line.split()) for line in _JOINT.sub(" ", text).splitlines())
    return "".join(_SPELLING.sub(r"\1", line) + "\n" for line in lines if line)


def _tidy_group(
    maker: TestMaker, group: Group, types: Types, roles: Roles, by_length: bool
) -> Group:
    group = dict(group)
    for name in filter(group.__contains__, types):
        group[name] = _tidy(maker, group[name], types[name], roles.get(name), by_length)
    leaders = (role.length for role in roles.values() if role.length and by_length)
    return maker.agreeing(group, types, roles, next(leaders, ""))


def _tidy(maker: TestMaker, value: Any, type: Type, role: Role | None, by_length: bool) -> Any:
    if is_link(type) and not value:
        return None
    if value is None or (value == [] and role and not role.is_array):
        return maker.value(type, 0, role)
    if is_text(type):
        return STRAY.sub(lambda stray: " " if stray[0].isspace() else "#", value)
    if isinstance(type, Record):
        roles = maker.hints.usage.of_fields(type)
        return _tidy_group(maker, value, fields_of(type), roles, by_length)
    if not isinstance(type, Array | Pointer):
        return maker.value(type) if any(_of("", value, type, maker.hints.usage)) else value
    element = element_of(type)
    if not isinstance(value, list):
        return _tidy(maker, value, element, None, by_length)
    items = [_tidy(maker, item, element, None, by_length) for item in value]
    if items and role and not role.is_array:
        return items[0] if stands_alone(element) else items[:1]
    return items
