"""What the interpreter finds out. Each fact has a guard, which says for which inputs it holds."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from testlab.model.events import Event
from testlab.model.interpreter.memory import MemoryState
from testlab.model.terms import Number, Truth, all_of, any_of, negation

# Ways to stop, as statuses that `exit` cannot give.
ABORTED, TRAPPED, ENDLESS = 256, 257, 258


class Cut(NamedTuple):
    """Inputs that the model cannot follow any further."""

    guard: Truth
    reason: str
    is_bound: bool = False  # whether a larger bound would follow them


class CallEnding(NamedTuple):
    """How one call of the entry ends: some inputs return a value, and some exit with a status."""

    returned: MemoryState
    value: Any
    exited: MemoryState
    status: Number


@dataclass
class Outcomes:
    endings: list[CallEnding] = field(default_factory=list)  # one for each call of the entry
    crashes: list[Truth] = field(default_factory=list)  # runs that crash, or plainly never end
    aborts: list[Truth] = field(default_factory=list)
    cuts: list[Cut] = field(default_factory=list)
    # Undefined things after which a run goes on, such as reading an unset variable.
    lapses: dict[str, Truth] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    is_interleaved: bool = False  # whether C leaves open the order of some events
    # Runs that come back to an earlier state, each with the index of the event there.
    loops: list[tuple[Truth, int]] = field(default_factory=list)
    allowed: Truth = True  # by the assumption
    assumed: int = 0  # for how many calls the model could work out the assumption

    @property
    def is_cut(self) -> Truth:
        return any_of(*(cut.guard for cut in self.cuts))

    @property
    def has_behaviour(self) -> Truth:
        """Whether the run returns, exits or aborts, so that a test could expect what it does."""
        return negation(any_of(self.is_cut, *self.crashes, *(guard for guard, _ in self.loops)))

    @property
    def is_normal(self) -> Truth:
        return all_of(self.has_behaviour, negation(any_of(*self.aborts)))
