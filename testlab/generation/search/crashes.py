"""Try inputs that a reasonable caller could give, to see whether the program crashes."""

import re
from dataclasses import replace
from random import Random
from typing import NamedTuple

from testlab.c import tree
from testlab.c.naming import symbols_in
from testlab.c.types import Array, Pointer, Record, Type, innermost
from testlab.generation.search.random_numbers import Daring
from testlab.generation.search.random_tests import TestMaker, random_tests, roles_of, size
from testlab.generation.search.roles import LENGTH_NAME, is_link
from testlab.generation.search.trials import ABORTING, Tryout, completed
from testlab.model.checker import Model
from testlab.programs.program import Program
from testlab.running.endings import Ending
from testlab.suites.calls import Test
from testlab.suites.values import Value, element_of, is_text

GUESSES = 100
_OUT_OF_BOUNDS = (Ending.BAD_INDEX, Ending.BAD_POINTER, Ending.FAULT)


class Tried(NamedTuple):
    crashes: list[tuple[Test, str]]  # the smallest guess for each way to crash, and that way
    others: list[Test]  # the guesses that do not crash, best first


def look_for_crashes(model: Model, seed: int) -> Tried:
    """The guesses are small and make sense. A crash that is the caller's fault is left out."""
    program, generator = model.program, Random(seed)
    guesses = random_tests(program, generator, GUESSES, Daring.MODEST)
    trials = completed(program, TestMaker(program, generator, Daring.MODEST), guesses)
    crashes: dict[tuple[Ending, int], tuple[Test, str]] = {}
    others = []
    for trial in sorted(trials, key=lambda trial: size(trial.test)):
        record = trial.record
        if not model.allows(trial.test):
            continue
        if record.ending.kind != "crashed":
            others.append(trial)
        elif trial.oddity in ("", ABORTING) and not _is_callers_fault(program, trial):
            reason = program.result(record, trial.test).reason
            guess = replace(trial.test, name="guess")
            crashes.setdefault((record.ending, record.line), (guess, reason))
    others.sort(key=lambda trial: (not trial.record.is_normal, bool(trial.oddity)))
    return Tried(list(crashes.values()), [trial.test for trial in others])


def _is_callers_fault(program: Program, trial: Tryout) -> bool:
    if program.interface.is_main:
        return False
    record, parameters = trial.record, program.interface.parameters
    if record.ending is Ending.ASSERTION:
        return record.line in _preconditions(program)
    if any(map(_has_invariant, parameters.values())):
        return record.ending in (*_OUT_OF_BOUNDS, Ending.BAD_FREE)
    if record.ending not in _OUT_OF_BOUNDS:
        return False
    if any(_is_misshapen(*pair) for call in trial.test.calls for pair in call.arguments.items()):
        return True
    # We may have given too short an array, or a position outside it.
    named = set(re.findall(r"`(\w+)", record.fault.decode(errors="replace")))
    for name, role in roles_of(program).items():
        has_size = role.length or getattr(parameters[name], "length", None)
        is_sized = has_size or is_text(parameters[name]) or not role.is_array
        if name in named and (role.positions or not is_sized or _has_rows(parameters[name])):
            return True
    return any(_is_outside_table(program, call.arguments) for call in trial.test.calls)


def _preconditions(program: Program) -> set[int]:
    """The lines of the assertions with which the entry starts."""
    lines = set()
    for statement in program.entry_graph.function.body.statements:
        names = [symbol.name for symbol in symbols_in(statement)]
        if isinstance(statement, tree.Evaluate) and any("__assert" in name for name in names):
            lines.add(statement.origin.extent.line)
        elif not isinstance(statement, tree.Declaration):
            break
    return lines


def _has_invariant(type: Type) -> bool:
    """Whether it leads to a struct that holds an array or a pointer, other than a plain list."""
    while isinstance(type, Array | Pointer):
        type = element_of(type)
    if not isinstance(type, Record):
        return False
    inner = [field.type for field in type.fields() if not innermost(field.type).is_arithmetic]
    inner += [f.type for f in type.fields() if isinstance(f.type, Array) and not is_text(f.type)]
    links = [part for part in inner if part == Pointer(type.unqualified()) and is_link(part)]
    return len(links) > 1 or len(inner) > len(links)


def _is_misshapen(name: str, value: Value) -> bool:
    """A negative size, or a grid whose rows of text differ in length."""
    if isinstance(value, list):
        return len({len(row) for row in value if isinstance(row, str)}) > 1
    return isinstance(value, int) and value < 0 and bool(LENGTH_NAME.match(name))


def _has_rows(type: Type) -> bool:
    """Whether it is an array of pointers to arrays, whose lengths we cannot know."""
    row = element_of(type) if isinstance(type, Array | Pointer) else None
    return isinstance(row, Pointer) and not is_text(row)


def _is_outside_table(program: Program, arguments: dict[str, Value]) -> bool:
    """Whether a parameter that indexes a table, as in `days[month]`, is no place in that table."""
    for node in program.entry_graph.function.walk():
        if isinstance(node, tree.Index) and (length := getattr(node.array.type, "length", None)):
            names = (symbol.name for symbol in symbols_in(node.index))
            values = [arguments[name] for name in names if name in arguments]
            if any(isinstance(value, int) and not 0 < value <= length for value in values):
                return True
    return False
