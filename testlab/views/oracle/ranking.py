"""How a ranking shows itself: pick variables, see what they kill, and follow one mutant."""

from typing import Any

import ipywidgets
import traitlets

from testlab.oracle.observations import CRASHES
from testlab.oracle.ranking import Ranking
from testlab.support.wording import count
from testlab.views.common import panel_markup as html
from testlab.views.common.embedding import embed
from testlab.views.common.panel import Panel
from testlab.views.common.widget import Pictured
from testlab.views.matrix.widget import MatrixView
from testlab.views.metamorphic.results import more
from testlab.views.oracle.figures import curve
from testlab.views.oracle.infection import infection

MAX_ROWS, MAX_TESTS = 200, 60
_STEPS = {
    "none": ("Clear", "Check no variable"),
    "back": ("◀ Back", "Drop the last variable"),
    "next": ("Greedy step ▶", "Add the variable that kills most of the mutants that are left"),
    "chosen": ("Greedy's choice", "All the variables that the ranking chooses"),
    "outputs": ("The outputs", "What a test usually checks"),
}


class RankingView(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    """`picked` is the oracle that is shown. At first it is the ranking's own choice."""

    picked = traitlets.List(traitlets.Unicode())
    selected_mutant = traitlets.Unicode()
    selected_test = traitlets.Unicode()  # "" for the test in which the most differs

    def __init__(self, ranking: Ranking, picked: list[str] | None = None) -> None:
        self.ranking = ranking
        self._choice = Panel(self._press, summary="", variables="")
        self._matrix, self._follow = MatrixView(ranking.table), Panel(self._press, infection="")
        super().__init__([self._choice, self._matrix, self._follow])
        self.picked = list(ranking.chosen) if picked is None else picked
        self._show(None)
        self._show_infection(None)
        traitlets.link((self._matrix, "selected_mutant"), (self, "selected_mutant"))
        self._matrix.observe(self._switch, "tests_off")

    @property
    def effectiveness(self) -> float:
        return self.ranking.effectiveness(self.picked)

    @traitlets.validate("picked")
    def _check_variables(self, proposal: Any) -> list[str]:
        return self.ranking.names_in(proposal.value)

    @traitlets.validate("selected_mutant", "selected_test")
    def _check_name(self, proposal: Any) -> Any:
        if proposal.value:
            is_mutant = proposal.trait.name == "selected_mutant"
            (self.ranking.mutants if is_mutant else self.ranking.suite)[proposal.value]
        return proposal.value

    def _press(self, kind: str, name: str) -> None:
        ranking, picked = self.ranking, self.picked
        if kind == "test":
            self.selected_test = name
        elif kind == "variable":
            self.picked = [v for v in picked if v != name] if name in picked else [*picked, name]
        elif name == "next":
            gains = self.ranking.gains(self.picked)
            costs = ranking.costs
            best = max(gains, key=lambda each: gains[each] / costs[each])
            self.picked = [*picked, best] if gains[best] else picked
        else:
            sets = {"back": picked[:-1], "chosen": ranking.chosen, "outputs": ranking.outputs}
            self.picked = list(sets.get(name, ()))

    def _switch(self, _: object) -> None:
        """A column that is switched on or off in the table is picked or dropped."""
        off = set(self._matrix.tests_off)
        self.picked = [name for name in (*self.picked, *self.ranking.variables) if name not in off]
        if CRASHES.name in off:
            self._show(None)

    @traitlets.observe("picked")
    def _show(self, _: object) -> None:
        ranking, picked, gains = self.ranking, self.picked, self.ranking.gains(self.picked)
        counts, most = ranking.counts, max(gains.values()) or 1
        rows = (
            [
                html.button("variable", name) + " ✓" * (name in picked),
                ranking.watched[name].kind,
                f"{counts[name]:,}",
                "" if name in picked else _share(gains[name], most),
            ]
            for name in ranking.variables[:MAX_ROWS]
        )
        listing = html.table(["variable", "kind", "kills alone", "would add"], rows)
        hint = html.hint("Click a variable to check it, or to stop checking it.")
        rest = more(len(ranking.variables) - MAX_ROWS, "variable")
        left = f'<div class="tl-list" data-list="choices">{listing}</div>{rest}<p>{hint}</p>'
        picture = embed(curve(ranking, picked))
        with self._choice.hold_sync():
            self._choice._picked = [f"variable:{name}" for name in picked]
            self._choice.show(
                summary=self._summary(),
                variables=f'<div class="tl-halves"><div>{left}</div><div>{picture}</div></div>',
            )
        self._matrix.tests_off = [name for name in ranking.variables if name not in picked]

    def _summary(self) -> str:
        ranking, size = self.ranking, len(self.picked)
        killed, by_size = (
            len(ranking.kills(self.picked)),
            ranking.killed_by_first(ranking.variables),
        )
        text = f"Checking {count(size, 'variable')} kills {killed:,} of "
        text += f"{count(len(ranking.mutants), 'mutant')}. "
        if not any(ranking.counts.values()):
            text += "No variable tells a mutant from the original. Add tests."
        elif not size:
            text += "Those crash or do not end. " * bool(killed)
        elif set(self.picked) == set(ranking.variables[:size]):
            text += "That is greedy's choice for this size."
        else:
            text += f"Greedy kills {by_size[size]:,} with as many, and all of them {by_size[-1]:,}."
        buttons = (html.button("step", name, *words) for name, words in _STEPS.items())
        return (
            f'<div class="tl-summary"><b>{self.effectiveness:.1%}</b><span>{text}</span></div>'
            f'<p class="tl-buttons">{"".join(buttons)}</p>'
        )

    @traitlets.observe("selected_mutant", "selected_test")
    def _show_infection(self, change: Any) -> None:
        if change and change.name == "selected_mutant" and self.selected_test:
            self.selected_test = ""  # which comes back here
            return
        hint = html.hint("Select a mutant to follow its infection from call to call.")
        self._follow.show(infection=f"<p>{hint}</p>")
        if not self.selected_mutant:
            return
        ranking, mutant = self.ranking, self.ranking.mutants[self.selected_mutant]
        with self._follow._reporting():
            test, finished, differences = ranking.followed(mutant, self.selected_test or None)
            row = ranking.matrix.counted_rows[mutant.id]
            cells = dict(zip(ranking.suite.names, row, strict=True))
            names = [name for name, cell in cells.items() if cell != "-"][:MAX_TESTS]
            tests = "".join(html.button("test", name) for name in names)
            self._follow._picked = [f"test:{test.name}"]
            self._follow.show(
                infection=infection(ranking, mutant, test, cells[test.name], finished, differences)
                + f'<p class="tl-buttons" data-list="row">{html.hint("Tests that reach it:")}'
                f"{tests or html.hint('none')}</p>"
            )

    def _picture(self) -> dict[str, Any]:
        summary = self._choice._panes["summary"].partition('<p class="tl-buttons">')[0]
        parts = [summary, self._choice._panes["variables"]]
        parts += [self._follow._panes["infection"]] * bool(self.selected_mutant)
        return {"text/html": html.static("".join(parts))}


def _share(gain: int, most: int) -> str:
    return f'<span class="tl-share tl-gain" style="--tl-share: {gain / most:.0%}">{gain:,}</span>'
