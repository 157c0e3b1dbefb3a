"""`show`: print one of the library's functions, so that a lesson can explain the real code."""

import inspect
import reprlib
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from testlab.support.errors import LabError
from testlab.views.common.listings import highlighted
from testlab.views.common.templates import Template

_HTML = Template("views/common/listings.html")


@dataclass(frozen=True, repr=False)
class PythonSource:
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return _HTML.python(highlighted(self.text, "python"))


def show(*functions: Callable[..., Any]) -> PythonSource:
    """The source of Python functions or classes. A notebook shows it highlighted."""
    return PythonSource("\n\n".join(map(_source, functions)))


def _source(function: Callable[..., Any]) -> str:
    try:
        return textwrap.dedent(inspect.getsource(function))
    except (OSError, TypeError):
        shown = reprlib.repr(function)
        raise LabError(f"show takes a function written in Python, and not {shown}.") from None
