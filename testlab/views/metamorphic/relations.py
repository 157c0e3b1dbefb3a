"""How a matrix of relations shows itself: the table, and the pairs behind the selected cell."""

from dataclasses import replace
from typing import Any

import ipywidgets
import traitlets
from markupsafe import Markup

from testlab.metamorphic.relations.checking import check_relations
from testlab.metamorphic.relations.matrix import RelationMatrix
from testlab.metamorphic.relations.pairs import Pair
from testlab.mutation.mutant import Mutant
from testlab.mutation.table import Cell, furthest
from testlab.support.wording import count
from testlab.views.common.listings import listing
from testlab.views.common.panel import Panel
from testlab.views.common.templates import Template
from testlab.views.common.widget import Bundle, Pictured
from testlab.views.matrix.widget import MatrixView
from testlab.views.metamorphic.results import pair_card

SHOWN, MAX_TRIED = 2, 200  # pairs
_HTML = Template("views/metamorphic/relations.html")


class RelationsView(Pictured, ipywidgets.VBox):  # type: ignore[misc]
    selected_mutant = traitlets.Unicode()
    selected_relation = traitlets.Unicode()

    def __init__(self, matrix: RelationMatrix) -> None:
        self.matrix = matrix
        self._table, self._panel = MatrixView(matrix.table), Panel(lambda *_: None, why=Markup())
        super().__init__([self._table, self._panel])
        traitlets.link((self._table, "selected_mutant"), (self, "selected_mutant"))
        traitlets.link((self._table, "selected_test"), (self, "selected_relation"))

    @traitlets.validate("selected_mutant", "selected_relation")
    def _check_name(self, proposal: Any) -> Any:
        is_mutant = proposal.trait.name == "selected_mutant"
        known = self.matrix.mutants if is_mutant else self.matrix.findings
        if proposal.value:
            known[proposal.value]  # raises an error for a name that it does not have
        return proposal.value

    @traitlets.observe("selected_mutant", "selected_relation")
    def _explain(self, _: object) -> None:
        """With no relation selected, it is about the first that gets furthest."""
        self._panel.show(why=Markup())
        if not self.selected_mutant:
            return
        mutant, table = self.matrix.mutants[self.selected_mutant], self.matrix.table
        row = table.rows[mutant.id]
        name = self.selected_relation or table.names[row.index(furthest(row))]
        with self._panel.reporting():
            reason, pairs = self._why(mutant, name)
            cards = [pair_card(pair) for pair in pairs[:SHOWN]]
            text = self.matrix.relations[name].text
            self._panel.show(why=_HTML.why(name, text, reason, cards, listing(mutant)))

    def _why(self, mutant: Mutant, name: str) -> tuple[str, list[Pair]]:
        """Why a relation kills or misses a mutant, and the mutant's pairs that show it."""
        cell = Cell(self.matrix.table[mutant, name])
        total = len(self.matrix.pairs(name))
        if not total:
            return "It has no pair that holds on the original.", []
        if cell == Cell.NOT_REACHED:
            return "No run of its pairs reaches the change.", []
        with_cell = self.matrix.pairs_with(cell, mutant, name)
        tried = with_cell[: SHOWN if cell.is_kill else MAX_TRIED]
        anywhere = replace(self.matrix.relations[name], when=None, group=None)
        pairs = list(check_relations(mutant, anywhere, [pair.source for pair in tried])[name].pairs)
        changed = [
            new for old, new in zip(tried, pairs, strict=True) if new.run_texts != old.run_texts
        ]
        if cell.is_kill:
            meaning = self.matrix.table.legend[cell].capitalize()
            reason = f"{meaning} on {len(with_cell):,} of {count(total, 'test')}."
        elif changed:
            reason = "The mutant's results are not the original's, but they keep to the relation."
        else:
            reason = f"{count(len(pairs), 'pair')} reached the change, but no result differed."
        return reason, changed or pairs

    def picture(self) -> Bundle:
        return self._table.picture()
