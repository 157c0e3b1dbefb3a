"""Exercises that judge an answer by running it. `docs/teaching.md` shows how to write one.

>>> import testlab as tl
>>> program = tl.from_source("int is_adult(int age) { return age >= 18; }")
>>> puzzle = kill_puzzle(tl.mutate(program, "ROR").where(replacement="age > 18"))
>>> puzzle.check([30]).passed, puzzle.check([18]).passed
(False, True)
"""

import importlib

from testlab.course.exercises.exercise import Exercise, Feedback
from testlab.course.exercises.puzzles import equivalence_puzzle, kill_puzzle, survivor_puzzle
from testlab.support.errors import LabError, unknown

__all__ = [
    "Exercise",
    "Feedback",
    "equivalence_puzzle",
    "for_lesson",
    "kill_puzzle",
    "survivor_puzzle",
]

_LESSONS = (
    "start",
    "mutation",
    "coverage",
    "ltl",
    "sampling",
    "schemata",
    "weak",
    "metamorphic",
    "oracle",
    "capstone",
)


def for_lesson(name: str) -> dict[str, Exercise]:
    """The exercises of one of the course's lessons, by name."""
    if name not in _LESSONS:
        raise LabError(unknown("lesson", name, _LESSONS))
    module = "tour" if name == "start" else f"{name}_lesson"
    return dict(importlib.import_module(f"{__name__}.{module}").exercises())
