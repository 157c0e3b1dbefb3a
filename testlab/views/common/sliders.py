"""Sliders and menus over a function, whose result is drawn again at each change."""

import inspect
import reprlib
from collections.abc import Callable
from typing import Any

import ipywidgets
import pandas
from IPython.core.getipython import get_ipython
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from testlab.support.errors import LabError
from testlab.views.common.figures import image
from testlab.views.common.panel import Panel
from testlab.views.common.templates import Template
from testlab.views.common.widget import Bundle, Pictured

MAX_ROWS = 60  # of a DataFrame
_HTML = Template("views/common/sliders.html")


def explore(function: Callable[..., object], /, **controls: Any) -> "Sliders":
    """Show what a function returns, with a control for each of the named parameters.

    `(low, high)` or `(low, high, step)` makes a slider, a list makes a menu, and `True` or `False`
    a checkbox. A slider or menu starts at the parameter's default, if it has one. The function
    returns a matplotlib figure or axes, a DataFrame, text, or a list of those.
    """
    if not callable(function):
        raise LabError(f"explore takes a function first, and not {reprlib.repr(function)}.")
    signature = inspect.signature(function)
    try:
        signature.bind(**controls)
    except TypeError as error:
        raise LabError(
            f"The controls do not fit the function: {error}. Name one for each parameter that "
            "has no default, as in explore(draw, rate=(0.1, 1.0))."
        ) from None
    defaults = {name: parameter.default for name, parameter in signature.parameters.items()}
    made = {
        name: _control(name, short, defaults.get(name, inspect.Parameter.empty))
        for name, short in controls.items()
    }
    return Sliders(function, made)


def _control(name: str, short: object, default: object) -> Any:
    try:
        control = ipywidgets.interactive.widget_from_abbrev(short, default)
    except ValueError:
        control = None
    if not isinstance(control, ipywidgets.ValueWidget) or getattr(control, "options", 1) == ():
        raise LabError(
            f"{name}={reprlib.repr(short)} makes no control. Give (low, high) or "
            "(low, high, step) for a slider, a list for a menu, or True or False."
        )
    if control is not short:
        control.description = name.replace("_", " ")
        control.style.description_width = "initial"
        if control.has_trait("continuous_update"):
            control.continuous_update = False  # a drag would queue a redraw for each step
        if isinstance(control, ipywidgets.FloatSlider):
            control.readout_format = ".3g"
        is_slider = control.has_trait("readout")
        control.layout = {"width": "24em" if is_slider else "auto", "margin": "2px 1.5em 2px 0"}
    if isinstance(control, ipywidgets.Checkbox):
        control.indent = False
    return control


class Sliders(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    """`controls` holds each control by name, and `result` what the function last returned."""

    def __init__(self, function: Callable[..., object], controls: dict[str, Any]) -> None:
        self.controls, self._function = controls, function
        self._panel = Panel(lambda *_: None, result=Markup())
        self._draw()
        row = ipywidgets.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([row, self._panel])
        for control in controls.values():
            control.observe(self._redraw, "value")

    def _draw(self) -> None:
        values = {name: control.value for name, control in self.controls.items()}
        self.result = self._function(**values)
        self._panel.show(result=_as_html(self.result))

    def _redraw(self, _: object) -> None:
        """An error takes the result's place. Raised in answer to a click, it would be lost."""
        try:
            self._draw()
            self._panel.error = ""
        except Exception as error:  # the function is the user's own
            self.result = None
            self._panel.show(result=Markup())
            self._panel.error = f"{type(error).__name__}: {error}"

    def picture(self) -> Bundle:
        settings = [
            f"{name} = {getattr(control, 'label', control.value)}"
            for name, control in self.controls.items()
        ]
        return {"text/html": _HTML.picture(settings, self._panel.panes["result"])}


def _as_html(value: object) -> Markup:
    match value:
        case None:
            return Markup()
        case list() | tuple():
            return Markup().join(map(_as_html, value))
        case Axes():
            return _as_html(value.figure)
        case Figure():
            return image(value)
        case pandas.Series():
            return _as_html(value.to_frame())
        case pandas.DataFrame():
            return _HTML.block(Markup(value.to_html(border=0, max_rows=MAX_ROWS, na_rep="")))
        case str():
            return _HTML.text(value)
    return _own_html(value) or _HTML.other_value(repr(value))


def _own_html(value: object) -> Markup:
    """What a notebook would show for the value, if that is HTML."""
    shell = get_ipython()
    if shell is None or shell.display_formatter is None:
        return Markup()
    return Markup(shell.display_formatter.formatters["text/html"](value) or "")
