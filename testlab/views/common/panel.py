"""A widget made of panes of HTML, whose buttons answer to Python."""

from collections.abc import Callable
from typing import Any

import traitlets

from testlab.views.common.widget import View, script, styles


class Panel(View):
    """A button with `data-pick="goal:b2"` calls `answer("goal", "b2")`."""

    _esm = script("common/panel.js")
    _css = styles("common/code.css", "common/panel.css")

    _panes = traitlets.Dict().tag(sync=True)  # HTML by name
    _picked = traitlets.List(traitlets.Unicode()).tag(sync=True)  # the buttons that are down

    def __init__(self, answer: Callable[[str, str], None], **panes: str) -> None:
        super().__init__(_panes=panes)
        self._answer = answer
        self.on_msg(lambda _, request, __: self._receive(request))

    def show(self, **panes: str) -> None:
        self._panes = self._panes | panes

    def _receive(self, request: dict[str, Any]) -> None:
        kind, _, name = request["pick"].partition(":")
        with self._reporting():
            self._answer(kind, name)
