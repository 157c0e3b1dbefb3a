"""A widget made of panes of HTML, whose buttons answer to Python."""

from collections.abc import Callable
from typing import Any

import traitlets
from markupsafe import Markup

from testlab.views.common.assets import script, themed_styles
from testlab.views.common.widget import View


class Panel(View):
    """A button with `data-pick="goal:b2"` calls `answer("goal", "b2")`."""

    _esm = script("views/common/panel.js")
    _css = themed_styles("views/common/code.css", "views/common/panel.css")

    panes = traitlets.Dict().tag(sync=True)  # HTML by name
    picked = traitlets.List(traitlets.Unicode()).tag(sync=True)  # the buttons that are down

    def __init__(self, answer: Callable[[str, str], None], **panes: Markup) -> None:
        super().__init__(panes=panes)
        self._answer = answer
        self.on_msg(lambda _, request, __: self.receive(request))

    def show(self, **panes: Markup) -> None:
        self.panes = self.panes | panes

    def receive(self, request: dict[str, Any]) -> None:
        kind, _, name = request["pick"].partition(":")
        with self.reporting():
            self._answer(kind, name)
