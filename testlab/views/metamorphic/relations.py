"""How a matrix of relations shows itself: the table, and the pairs behind the selected cell."""

from dataclasses import replace
from typing import Any

import ipywidgets
import traitlets

from testlab.metamorphic.relations.checking import check_relations
from testlab.metamorphic.relations.matrix import RelationMatrix
from testlab.mutation.mutant import Mutant
from testlab.support.wording import count
from testlab.views.common import markup
from testlab.views.common import panel_markup as html
from testlab.views.common.panel import Panel
from testlab.views.common.widget import Pictured
from testlab.views.matrix.widget import MatrixView
from testlab.views.metamorphic import results as metamorphic_markup

SHOWN, MAX_TRIED = 2, 200  # pairs


class RelationsView(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    selected_mutant = traitlets.Unicode()
    selected_relation = traitlets.Unicode()

    def __init__(self, matrix: RelationMatrix) -> None:
        self.matrix = matrix
        self._table, self._panel = MatrixView(matrix.table), Panel(lambda *_: None, why="")
        super().__init__([self._table, self._panel])
        traitlets.link((self._table, "selected_mutant"), (self, "selected_mutant"))
        traitlets.link((self._table, "selected_test"), (self, "selected_relation"))

    @traitlets.validate("selected_mutant", "selected_relation")
    def _check_name(self, proposal: Any) -> Any:
        if proposal.value:
            is_mutant = proposal.trait.name == "selected_mutant"
            (self.matrix.mutants if is_mutant else self.matrix.findings)[proposal.value]
        return proposal.value

    @traitlets.observe("selected_mutant", "selected_relation")
    def _explain(self, _: object) -> None:
        self._panel.show(why="")
        if self.selected_mutant:
            mutant = self.matrix.mutants[self.selected_mutant]
            with self._panel._reporting():
                diff = f'<div class="testlab">{markup.render(mutant)}</div>'
                self._panel.show(
                    why=f'<div class="tl-columns"><div>{self._why(mutant)}</div>{diff}</div>'
                )

    def _why(self, mutant: Mutant) -> str:
        """With no relation selected, it is about the first that gets furthest."""
        matrix = self.matrix
        cells = dict(zip(matrix.findings, matrix.table[mutant], strict=True))
        name = self.selected_relation or min(cells, key=lambda each: "KCT.-".index(cells[each]))
        relation, cell = matrix.relations[name], cells[name]
        own, before = matrix.pairs(name), matrix.pairs_with(cell, mutant, name)
        title = f"<p><b>{html.code(name)}</b>: {html.code(relation.text)}</p>"
        if not own:
            return f"{title}<p>It has no pair that holds on the original.</p>"
        if cell == "-":
            return f"{title}<p>No run of its pairs reaches the change.</p>"
        tried = before[: MAX_TRIED if cell == "." else SHOWN]
        anywhere = replace(relation, when=None, group=None)
        pairs = check_relations(mutant, anywhere, [pair.source for pair in tried])[name].pairs
        changed = [
            new for old, new in zip(tried, pairs, strict=True) if new.run_texts != old.run_texts
        ]
        if cell != ".":
            meaning = matrix.table.legend[cell].capitalize()
            why = f"{meaning} on {len(before):,} of {count(len(own), 'test')}."
        elif changed:
            why = "The mutant's results are not the original's, but they keep to the relation."
        else:
            why = f"{count(len(pairs), 'pair')} reached the change, but no result differed."
        cards = map(metamorphic_markup.pair, (changed or pairs)[:SHOWN])
        return f"{title}<p>{why}</p>{''.join(cards)}"

    def _picture(self) -> dict[str, Any]:
        return self._table._picture()
