"""A part of a relation, as its author gave it: a C expression, or a Python function."""

import copy
import inspect
import reprlib
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, Protocol

from testlab.metamorphic.relations.expressions import CExpression, Scope, Shape
from testlab.metamorphic.relations.operations import near
from testlab.metamorphic.relations.slips import unknown_variable
from testlab.programs.program import Program
from testlab.support.errors import LabError

Given = str | Callable[..., Any]


class Evaluator(Protocol):
    reads: set[str]

    def __call__(self, scope: Scope) -> Any: ...


def evaluator(
    given: Given,
    program: Program,
    variables: Mapping[str, Shape],
    tolerance: float,
    *,
    wraps: bool = True,
) -> Evaluator:
    if isinstance(given, str):
        return CExpression(given, program, variables, tolerance, wraps)
    if not callable(given):
        raise LabError(f"Give C in a string, or a Python function, and not {reprlib.repr(given)}.")
    return _PythonEvaluator(given, variables, tolerance)


def is_true(condition: Evaluator, scope: Scope) -> bool:
    """A missing `return`, a real or a text would otherwise pass for a verdict."""
    value = condition(scope)
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, int):
        raise LabError(f"A condition is true or false, but this gives {reprlib.repr(value)}.")
    return bool(value)


class _PythonEvaluator:
    """It is given the variables that its parameters name, and `near` if it names that."""

    def __init__(
        self, function: Callable[..., Any], variables: Collection[str], tolerance: float
    ) -> None:
        self._function, self.reads = function, set[str]()
        self._extra: dict[str, Any] = {}
        try:
            parameters = inspect.signature(function).parameters
        except ValueError:
            raise LabError(f"Wrap {function} in a lambda, whose parameters have names.") from None
        for name, parameter in parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                self.reads |= set(variables)
            elif name in variables:
                self.reads.add(name)
            elif name == "near":
                self._extra[name] = partial(near, tolerance=tolerance)
            elif parameter.default is parameter.empty:
                raise LabError(unknown_variable(name, [*variables, "near"]))

    def __call__(self, scope: Scope) -> Any:
        values = {name: copy.deepcopy(scope[name]) for name in self.reads if name in scope}
        try:
            return self._function(**values, **self._extra)
        except LabError:
            raise
        except Exception as error:  # the function is the user's own
            raise LabError(f"It raised {type(error).__name__}: {error}") from error
