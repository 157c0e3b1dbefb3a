"""Why does this mutant live? One test's way from reaching it to showing a difference."""

import reprlib
from collections.abc import Callable
from dataclasses import replace

import traitlets

from testlab.mutation.explaining.explanation import Explanation
from testlab.mutation.explaining.weak_explanation import explain_at
from testlab.mutation.mutant import Mutant
from testlab.support.errors import LabError
from testlab.views.common.assets import script, themed_styles
from testlab.views.common.widget import Bundle, View
from testlab.views.matrix import why_html


class WhyView(View):
    """Shows an explanation, and can go on to the other tests of its suite."""

    _esm = script("views/matrix/why.js")
    _css = themed_styles("views/matrix/why.css")

    explanation = traitlets.Instance(Explanation, allow_none=True, read_only=True)
    _html = traitlets.Any().tag(sync=True)

    def __init__(self, explanation: Explanation | None = None) -> None:
        if not isinstance(explanation, Explanation | None):
            shown = reprlib.repr(explanation)
            raise LabError(f"Give an explanation, such as matrix.explain makes, and not {shown}.")
        super().__init__()
        self.on_pick: Callable[[str], None] = self._explain  # an owner may take this over
        self.show(explanation)
        self.on_msg(lambda _, request, __: self._next_test(request["stop"]))

    def show(
        self, explanation: Explanation | None, mutant: Mutant | None = None, equivalence: str = ""
    ) -> None:
        """`mutant` is shown alone, with any `equivalence`, if no test is there to explain it."""
        self.set_trait("explanation", explanation)
        if explanation:
            self._html = why_html.explained(explanation)
        elif mutant:
            self._html = why_html.unexplained(mutant, equivalence)
        else:
            self._html = why_html.invitation()

    def _next_test(self, cells: str) -> None:
        """Go to the first test whose cell is one of these, or from one such test to the next."""
        if not self.explanation:
            return
        found = [index for index, cell in enumerate(self.explanation.row) if cell in cells]
        position = why_html.position_of(self.explanation)
        turn = found.index(position) + 1 if position in found else 0
        with self.reporting():
            if found:
                self.on_pick(self.explanation.suite.names[found[turn % len(found)]])

    def _explain(self, test: str) -> None:
        if shown := self.explanation:
            found = explain_at(shown.compare, shown.mutant, shown.suite, shown.row, test)
            self.show(replace(found, equivalence=shown.equivalence))

    def picture(self) -> Bundle:
        html = self._html
        if self.explanation:
            html = why_html.explained(self.explanation, is_live=False)
        return {"text/html": why_html.picture(html)}
