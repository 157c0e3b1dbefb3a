"""Checks of the arguments that users give to the library's functions."""

import reprlib
from numbers import Integral
from typing import Any

from testlab.support.errors import LabError


def is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def whole(name: str, value: Any, least: int | None = None) -> int:
    """An argument that must be a whole number."""
    if is_whole(value) and (least is None or value >= least):
        return int(value)
    bound = "" if least is None else f" of at least {least}"
    raise LabError(f"`{name}` must be a whole number{bound}, and {reprlib.repr(value)} is not.")
