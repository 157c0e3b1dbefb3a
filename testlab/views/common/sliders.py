"""Sliders and menus over a function, whose result is drawn again at each change."""

import inspect
import reprlib
from collections.abc import Callable
from typing import Any

import ipywidgets

from testlab.support.errors import LabError
from testlab.views.common import panel_markup
from testlab.views.common.embedding import embed
from testlab.views.common.panel import Panel
from testlab.views.common.widget import Pictured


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
    defaults = {name: each.default for name, each in signature.parameters.items()}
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
        self._panel = Panel(lambda *_: None, result="")
        self._draw()
        row = ipywidgets.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([row, self._panel])
        for control in controls.values():
            control.observe(self._redraw, "value")

    def _draw(self) -> None:
        self.result = self._function(**{name: c.value for name, c in self.controls.items()})
        self._panel.show(result=embed(self.result))

    def _redraw(self, _: object) -> None:
        """An error takes the result's place. Raised in answer to a click, it would be lost."""
        try:
            self._draw()
            self._panel._error = ""
        except Exception as error:  # the function is the user's own
            self.result = None
            self._panel.show(result="")
            self._panel._error = f"{type(error).__name__}: {error}"

    def _picture(self) -> dict[str, Any]:
        settings = ", ".join(
            panel_markup.code(f"{name} = {getattr(control, 'label', control.value)}")
            for name, control in self.controls.items()
        )
        return {
            "text/html": panel_markup.static(f"<p>{settings}</p>{self._panel._panes['result']}")
        }
