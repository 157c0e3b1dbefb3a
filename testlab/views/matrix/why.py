"""Why does this mutant live? One test's way from reaching it to showing a difference."""

import reprlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import traitlets

from testlab.mutation.explaining.explanation import Explanation
from testlab.mutation.explaining.weak_explanation import explain_at
from testlab.mutation.mutant import Mutant
from testlab.support.errors import LabError
from testlab.views.common.widget import View, script, styles
from testlab.views.matrix import why_markup


class WhyView(View):
    """Shows an explanation, and can go on to the other tests of its suite."""

    _esm = script("matrix/why.js")
    _css = styles("matrix/why.css")

    explanation = traitlets.Instance(Explanation, allow_none=True, read_only=True)
    _html = traitlets.Unicode().tag(sync=True)

    def __init__(self, explanation: Explanation | None = None) -> None:
        if not isinstance(explanation, Explanation | None):
            shown = reprlib.repr(explanation)
            raise LabError(f"Give an explanation, such as matrix.explain makes, and not {shown}.")
        super().__init__()
        self._pick: Callable[[str], None] = self._explain  # an owner may take this over
        self._show(explanation)
        self.on_msg(lambda _, request, __: self._next_test(request["stop"]))

    def _show(
        self, explanation: Explanation | None, mutant: Mutant | None = None, equivalence: str = ""
    ) -> None:
        """`mutant` is shown alone, with any `equivalence`, if no test is there to explain it."""
        self.set_trait("explanation", explanation)
        if explanation:
            self._position = explanation._suite.names.index(explanation.test.name)
            self._html = why_markup.render(explanation, self._position)
        elif mutant:
            self._html = why_markup.render_alone(mutant, equivalence)
        else:
            self._html = why_markup.INVITATION

    def _next_test(self, letters: str) -> None:
        """Go to the first test whose cell is one of these, or from one such test to the next."""
        if not self.explanation:
            return
        found = [index for index, cell in enumerate(self.explanation.row) if cell in letters]
        turn = found.index(self._position) + 1 if self._position in found else 0
        with self._reporting():
            if found:
                self._pick(self.explanation._suite.names[found[turn % len(found)]])

    def _explain(self, test: str) -> None:
        if shown := self.explanation:
            found = explain_at(shown.compare, shown.mutant, shown._suite, shown.row, test)
            self._show(replace(found, equivalence=shown.equivalence))

    def _picture(self) -> dict[str, Any]:
        html = why_markup.render(self.explanation, None) if self.explanation else self._html
        style = f"<style>{styles('matrix/why.css')}</style>"
        return {"text/html": f'{style}<div class="tl-widget tl-why">{html}</div>'}
