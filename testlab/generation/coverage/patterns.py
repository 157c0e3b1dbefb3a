"""The one matcher. It serves both for a compiled run and for all of the model's runs at once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from testlab.model.events import Event
from testlab.model.terms import Truth, all_of, any_of, negation
from testlab.running.native.probes.tracer import PathMark


@dataclass(frozen=True, eq=False)
class Pattern:
    """Marks that one call of a function passes in order, with no breaker between them."""

    marks: tuple[PathMark, ...]
    breakers: frozenset[PathMark] = frozenset()
    passes: int = 1  # how many passes of any one loop a match can touch
    spans_frames: bool = False  # whether the marks may be anywhere in one call of the entry
    opens_run: bool = False  # whether they can only be the first steps of the outermost call

    def may_yet_occur(self, events: Sequence[Event]) -> Truth:
        """Whether a run that has come this far could still hold it, whatever follows."""
        if not self.opens_run:
            return True
        on: dict[int, Truth] = {0: True}  # whether the run so far is just the first n marks
        for guard, mark, _, call, depth, _ in events:
            if call == depth == 0 and not mark.condition:
                further = [
                    (n + 1, all_of(so, guard))
                    for n, so in on.items()
                    if mark in self.marks[n : n + 1]
                ]
                still = (
                    (n, all_of(so, n == len(self.marks) or negation(guard))) for n, so in on.items()
                )
                on = {n: so for n, so in still if so is not False}
                for n, so in further:
                    on[n] = any_of(on.get(n, False), so)
        return any_of(*on.values())

    def occurs(self, events: Sequence[Event]) -> Truth:
        scopes = defaultdict(list)
        noticed = self.breakers.union(self.marks)
        for event in events:
            if event.mark in noticed:
                scopes[event.call, self.spans_frames or event.frame].append(event)
        return any_of(*map(self.occurs_within, scopes.values()))

    def occurs_within(self, scope: Iterable[Event]) -> Truth:
        """`matched[n]` says whether the first n marks have passed, and no breaker since."""
        marks, breakers = self.marks, self.breakers
        matched: dict[int, Truth] = {}
        found: list[Truth] = []
        for event in scope:
            guard, mark = event.guard, event.mark
            if not matched and mark != marks[0]:
                continue
            longer = [(n + 1, all_of(so, guard)) for n, so in matched.items() if marks[n] == mark]
            if mark == marks[0]:
                longer.append((1, guard))
            if mark in breakers:
                unbroken = ((n, all_of(so, negation(guard))) for n, so in matched.items())
                matched = {n: so for n, so in unbroken if so is not False}
            for n, so in longer:
                if n < len(marks):
                    matched[n] = any_of(matched.get(n, False), so)
                elif so is True:
                    return True
                else:
                    found.append(so)
        return any_of(*found)
