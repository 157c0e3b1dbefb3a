"""What every widget shares: its files, its errors, and a picture for when there is no kernel."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
import traitlets

from testlab.support.errors import LabError

VIEWS = Path(__file__).parents[1]
_IMPORT = re.compile(r'^import [^;]* from "(\.[\w./-]+\.js)";\n', re.MULTILINE)


def script(name: str) -> str:
    """A JavaScript module joined with those that it imports, since a widget gets just one.

    They end up in one scope, so their top-level names must differ.
    """
    modules: dict[Path, str] = {}

    def add(path: Path) -> None:
        text = path.read_text("utf-8")
        for needed in _IMPORT.findall(text):
            add((path.parent / needed).resolve())
        modules.setdefault(path, _IMPORT.sub("", text))

    add((VIEWS / name).resolve())
    return "\n".join(modules.values())


def styles(*names: str) -> str:
    return "\n".join((VIEWS / name).read_text("utf-8") for name in ("common/theme.css", *names))


class SettingError(LabError, traitlets.TraitError):
    """As a TraitError, it also undoes the changes that were made together with the bad one."""


class Pictured(ipywidgets.DOMWidget):  # type: ignore[misc]
    """A saved or exported notebook has no kernel, and shows `_picture` in the widget's place."""

    def __setattr__(self, name: str, value: Any) -> None:
        try:
            super().__setattr__(name, value)
        except traitlets.TraitError as error:
            raise SettingError(str(error)) from None

    def _picture(self) -> dict[str, Any]:
        """A MIME bundle, such as {"text/html": ...}."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        view = {"version_major": 2, "version_minor": 1, "model_id": self.model_id}
        live = {"application/vnd.jupyter.widget-view+json": view}
        return {"text/plain": repr(self), **self._picture(), **live}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class View(Pictured, anywidget.AnyWidget):  # type: ignore[misc]
    """A widget drawn by a JavaScript module."""

    _error = traitlets.Unicode().tag(sync=True)

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        """Show an error in the widget. Raised in answer to a click, it would be lost."""
        self._error = ""
        try:
            yield
        except LabError as error:
            self._error = str(error)
