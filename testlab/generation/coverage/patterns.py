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
        matched: dict[int, Truth] = {0: True}  # whether the run so far is just the first n marks
        for guard, mark, _, call, depth, _ in events:
            if call == depth == 0 and not mark.condition:
                matched = self._after(matched, guard, mark)
        return any_of(*matched.values())

    def _after(self, matched: dict[int, Truth], guard: Truth, mark: PathMark) -> dict[int, Truth]:
        """A run matches one more mark if this is its next. Otherwise it must not pass this one."""
        further = {
            n + 1: all_of(so_far, guard)
            for n, so_far in matched.items()
            if n < len(self.marks) and mark == self.marks[n]
        }
        after: dict[int, Truth] = {}
        for n, so_far in matched.items():
            stays = all_of(so_far, n == len(self.marks) or negation(guard))
            if stays is not False:
                after[n] = stays
        for n, so_far in further.items():
            after[n] = any_of(after.get(n, False), so_far)
        return after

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
            longer = [
                (n + 1, all_of(so_far, guard)) for n, so_far in matched.items() if marks[n] == mark
            ]
            if mark == marks[0]:
                longer.append((1, guard))
            if mark in breakers:
                unbroken = ((n, all_of(so_far, negation(guard))) for n, so_far in matched.items())
                matched = {n: so_far for n, so_far in unbroken if so_far is not False}
            for n, so_far in longer:
                if n < len(marks):
                    matched[n] = any_of(matched.get(n, False), so_far)
                elif so_far is True:
                    return True
                else:
                    found.append(so_far)
        return any_of(*found)
