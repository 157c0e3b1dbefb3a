"""The one family of exceptions. Each message names the cause and what to do about it."""

import difflib
import inspect
import warnings
from collections.abc import Iterable, Mapping
from typing import TypeVar

Item = TypeVar("Item")


class LabError(Exception):
    """Something that the user can put right."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback through our code.
        return [f"{type(self).__name__}: {self}"]


class SetupError(LabError):
    """This machine lacks something, such as a C compiler."""


class CompileError(LabError):
    """The compiler rejected the C."""


class UnsupportedError(LabError):
    """The C compiles, but uses something that testlab cannot handle."""


class SuiteError(LabError):
    """A test does not fit the program, or a suite file cannot be read."""


class OriginalFailsError(LabError):
    """The unmutated program fails the tests that `failures` maps to their reasons."""

    def __init__(self, message: str, failures: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.failures = failures or {}


class ModelFailsError(LabError):
    """An assignment's model answer misses full marks."""


class RunError(LabError):
    """A call crashed, did not end, or exited without giving its result."""


class LabWarning(UserWarning):
    """The result is right, but took a slower road or left something aside."""


def unknown(what: str, given: object, choices: Iterable[str]) -> str:
    """The message for a name that is not among the choices.

    >>> unknown("engine", "schema", ["schemata", "compile"])
    "Unknown engine 'schema'. Did you mean 'schemata'? The choices are: schemata, compile."
    """
    names = list(choices)
    close = difflib.get_close_matches(str(given), names, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return f"Unknown {what} {given!r}.{guess} The choices are: {listed or 'none'}."


def look_up(what: str, name: str, choices: Mapping[str, Item]) -> Item:
    if name not in choices:
        raise LabError(unknown(what, name, choices))
    return choices[name]


def warn(warning: LabWarning) -> None:
    """Give a warning at the user's own line, however deep in the library it arises."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("testlab."):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
