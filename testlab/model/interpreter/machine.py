"""The part of the interpreter that branches, stops, reads and writes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any, NamedTuple

from testlab.c import tree
from testlab.c.types import LONG, Integer, Real, Type
from testlab.model import terms
from testlab.model.interpreter import memory
from testlab.model.interpreter.memory import (
    NULL,
    UNSET,
    Address,
    Block,
    MemoryState,
    OutsideError,
    Target,
)
from testlab.model.interpreter.overlap import Sharing
from testlab.model.terms import Number, Term, Truth, all_of, any_of, compare, negation

OPEN_ORDER = "side effects whose order C leaves open"
ANOTHER_TYPE = "the model does not cover reading an object as another type"
FENCE = 2  # cells on either side of an argument that surely belong to no other object


class StoppedError(Exception):
    """No input goes on from here."""


class TooLargeError(Exception):
    """The budget of work is spent."""


class Cut(NamedTuple):
    """Inputs that the model cannot follow any further."""

    guard: Truth
    reason: str
    is_bound: bool = False  # whether a larger bound would follow them


@dataclass(eq=False)
class Frame:
    function: tree.FunctionDefinition
    name: str  # as in `Program._graphs`; empty for the C library
    number: int
    depth: int
    guard: Truth  # on entry
    result: Block | None = None
    blocks: dict[tree.Symbol, Block] = field(default_factory=dict)
    line: int = 0


class Machine:
    def __init__(self, budget: int) -> None:
        self.state = MemoryState()
        self.frames: list[Frame] = []
        self.budget = budget
        self.crashes: list[Truth] = []  # runs that crash, or plainly never end
        self.cuts: list[Cut] = []
        self.aborts: list[Truth] = []
        # Undefined things after which a run goes on, such as reading an unset variable.
        self.lapses: dict[str, Truth] = {}
        self.fields: list[tuple[Target, int]] = []  # arrays in structs that the library was given
        self.is_abstract = False  # whether loops forget what they change
        self.sharing: Sharing | None = None  # only where the runs are those of every caller
        self.reads: list[set[Block]] = []  # of each operand that is being evaluated
        self.writes: list[set[Block]] = [set()]  # of the whole run, then of operands and loops

    @property
    def is_for_every_caller(self) -> bool:
        return self.sharing is not None

    @property
    def where(self) -> str:
        line = next((frame.line for frame in reversed(self.frames) if frame.name), 0)
        return f" at line {line}" if line else ""

    def spend(self, work: int) -> None:
        self.budget -= work
        if self.budget < 0:
            raise TooLargeError

    def _leave(self, condition: Truth, record: Callable[[Truth], None]) -> None:
        if (guard := all_of(self.state.guard, condition)) is not False:
            record(guard)
        self.state.guard = all_of(self.state.guard, negation(condition))
        if self.state.guard is False:
            raise StoppedError

    def crash(self, condition: Truth = True) -> None:
        if condition is False:
            return
        if self.frames and not self.frames[-1].name:  # libraries differ in what they let pass
            self.undefined(condition, "a bad pointer given to the C library")
        else:
            self._leave(condition, self.crashes.append)

    def cut(self, condition: Truth, reason: str, *, is_bound: bool = False) -> None:
        if condition is not False:
            reason += self.where
            self._leave(condition, lambda guard: self.cuts.append(Cut(guard, reason, is_bound)))

    def lapse(self, condition: Truth, what: str) -> None:
        if (guard := all_of(self.state.guard, condition)) is not False:
            self.lapses[what] = any_of(self.lapses.get(what, False), guard)

    def undefined(self, condition: Truth, what: str) -> None:
        self.cut(condition, f"undefined behaviour is within reach: {what}")

    def attempt(self, action: Callable[[], Any]) -> Any:
        """Do something in the current state. If no input gets through, its guard is False."""
        try:
            try:
                return None if self.state.guard is False else action()
            except OutsideError as error:
                self.cut(True, f"the model does not cover {error}")
        except StoppedError:
            self.state.guard = False
        return None

    def branch(
        self, condition: Truth, then: Callable[[], Any], otherwise: Callable[[], Any], type: Type
    ) -> Any:
        """Do each for the inputs that choose it, and join the two states and results."""
        if isinstance(condition, bool):
            return then() if condition else otherwise()
        self.state, other = self.state.given(condition), self.state.given(negation(condition))
        a = self.attempt(then)
        self.state, first = other, self.state
        b = self.attempt(otherwise)
        second, self.state = self.state, first.joined(self.state)
        if self.state.guard is False:
            raise StoppedError
        if first.guard is False or second.guard is False:
            return b if first.guard is False else a
        return memory.either(condition, a, b, type)

    def unordered(self, actions: Sequence[Callable[[], Any]], last_effect: int) -> list[Any]:
        """Evaluate operands whose order C leaves open, and give up if the order may matter."""
        guard, crashes = self.state.guard, len(self.crashes)
        values, touched = [], []
        for action in actions:
            self.reads.append(set())
            self.writes.append(set())
            values.append(self.attempt(action))
            touched.append((self.reads.pop(), self.writes.pop()))
            if self.state.guard is False:
                break
        # An operand that was never reached might have prevented a crash, had it come first.
        is_open = len(values) <= last_effect and len(self.crashes) > crashes
        for (_, written), (read, also) in permutations(filter(any, touched), 2):
            is_open |= not written.isdisjoint(read | also)
        if is_open:
            self.state.guard = guard  # for the inputs that crashed in our order too
            self.undefined(True, OPEN_ORDER)
        if self.state.guard is False:
            raise StoppedError
        return values

    def get(self, block: Block) -> tuple[Any, ...]:
        for each in self.reads:
            each.add(block)
        return self.state[block]

    def put(self, block: Block, cells: Sequence[Any]) -> None:
        for each in self.writes:
            each.add(block)
        self.state.changed[block] = tuple(cells)

    def checked(self, pointer: Address, size: int, *, is_write: bool) -> list[Target]:
        """The targets that an access of so many cells can have, once the bad ones have left."""
        good = []
        for target in pointer:
            guard, block, offset = target
            if block in (NULL, UNSET):
                self.crash(guard)
            elif block.problem:
                self.cut(guard, f"the model does not cover {block.problem}")
            elif is_write and (block.is_constant or block.kind in ("literal", "word")):
                self.cut(guard, "the model does not cover a write to a constant or to argv's text")
            else:
                is_outside = all_of(guard, negation(block.holds(offset, size)))
                if block.rest:
                    self._leave(is_outside, self.crashes.append)
                elif block.kind == "argument":
                    is_near = terms.within(offset, LONG, -FENCE, block.size)
                    self.crash(all_of(is_outside, is_near))
                if not block.rest:
                    self.undefined(is_outside, "a pointer that leaves its array")
                if block.length is not None:
                    is_past = all_of(guard, self._is_past(block, offset, size, is_write=is_write))
                    reason = "an array or a string may be longer than the bound"
                    self.cut(is_past, reason, is_bound=True)
                if is_write and self.fields and not self.frames[-1].name:
                    self._check_fields(target)
                good.append(target)
        if not good:
            raise StoppedError
        return good

    def _check_fields(self, target: Target) -> None:
        """The library must not write past the end of a field, even if the struct goes on."""
        guard, block, offset = target
        inside = [
            terms.within(terms.compute("-", LONG, offset, start.offset), LONG, 0, length - 1)
            for start, length in self.fields
            if start.block is block
        ]
        if inside:
            self.lapse(
                all_of(guard, negation(any_of(*inside))),
                f"a write past the end of a field{self.where}",
            )

    def _is_past(self, block: Block, offset: Number, size: int, *, is_write: bool) -> Truth:
        """Whether an access needs cells that are not modelled, and that nothing stands in for."""
        is_past = negation(block.models(offset, size))
        if not block.rest and (is_write or not self.is_abstract):
            return is_past
        return size > 1 and all_of(
            is_past, terms.within(offset, LONG, 1 - size, len(block.initial) - 1)
        )

    def check_index(self, base: Address, index: Number, size: int) -> None:
        """From a pointer into an argument, the runtime stops any index that leaves it."""
        for guard, block, offset in base:
            if block.kind == "argument":
                cells = terms.compute("*", LONG, index, size)
                is_inside = all_of(
                    terms.within(index, LONG, -memory.FAR, memory.FAR),
                    block.holds(terms.compute("+", LONG, offset, cells), size),
                )
                is_outside = all_of(guard, block.holds(offset, 0), negation(is_inside))
                if block.rest:
                    self._leave(is_outside, self.crashes.append)
                else:
                    self.crash(is_outside)

    def _starts(self, target: Target, wanted: tuple[Type, ...]) -> list[tuple[Truth, int]]:
        """Each cell at which an object of these types may start, and when it does."""
        _, block, offset = target
        low, high = terms.bounds(offset)
        starts, misfits = [], []
        for start in range(max(low, 0), min(high, len(block.initial) - len(wanted)) + 1):
            found = block.cell_types[start : start + len(wanted)]
            is_here = compare("==", LONG, offset, start)
            if found == wanted or all(map(memory.are_alike, wanted, found)):
                starts.append((is_here, start))
            else:
                misfits.append(is_here)
        self.spend(len(starts) // 2)
        self.cut(all_of(target.guard, any_of(*misfits)), ANOTHER_TYPE)
        return starts

    def load(self, pointer: Address, type: Type) -> tuple[Any, ...]:
        wanted = memory.cells_of(type)
        return self._cells_at(self.checked(pointer, len(wanted), is_write=False), wanted)

    def _cells_at(self, targets: list[Target], wanted: tuple[Type, ...]) -> tuple[Any, ...]:
        found: tuple[Any, ...] | None = None
        for target in targets:
            guard, block, offset = target
            cells, options = self.get(block), []
            if block.rest or (self.is_abstract and block.length is not None):
                options.append((guard, self._beyond(block, offset, wanted)))
            for is_here, start in self._starts(target, wanted):
                own = slice(start, start + len(wanted))
                values = tuple(map(memory.viewed, cells[own], block.cell_types[own], wanted))
                options.append((all_of(guard, is_here), values))
            for condition, values in options:
                if found is None or condition is True:
                    found = values
                else:
                    pairs = zip(values, found, wanted, strict=True)
                    found = tuple(memory.either(condition, *pair) for pair in pairs)
        if found is None:
            raise StoppedError
        return found

    def _beyond(self, block: Block, offset: Number, wanted: tuple[Type, ...]) -> tuple[Any, ...]:
        """Cells past those modelled. They depend on their place, and on what has been written."""
        writes = self.get(block.rest) if block.rest else ()

        def cell(index: int, type: Type) -> Term | Address:
            if not isinstance(type, Integer | Real):
                return memory.address(memory.LOST)
            place = terms.compute("+", LONG, offset, index)
            return terms.function(f"{block.name}[]", type, LONG, place, *writes)

        return tuple(cell(index, type) for index, type in enumerate(wanted))

    def store(self, pointer: Address, type: Type, values: Sequence[Any]) -> None:
        given = memory.cells_of(type)
        for target in self.checked(pointer, len(given), is_write=True):
            block = target.block
            if self.sharing and block.owner:
                self._store_elsewhere(self.sharing, target, given, values)
            cells = list(self.state[block])
            for is_here, start in self._starts(target, given):
                condition = all_of(target.guard, is_here)
                for index, (value, own) in enumerate(zip(values, given, strict=True), start):
                    new = memory.viewed(value, own, block.cell_types[index])
                    cells[index] = memory.either(
                        condition, new, cells[index], block.cell_types[index]
                    )
            self.put(block, cells)

    def _store_elsewhere(
        self, sharing: Sharing, target: Target, given: tuple[Type, ...], values: Sequence[Any]
    ) -> None:
        """Make a write show in each other object that may be the same memory."""
        before = self._cells_at([target], given)
        for index, (type, old, new) in enumerate(zip(given, before, values, strict=True)):
            (place,) = memory.moved((target,), index)
            for block, cells in sharing.changes(self.state, place, type, old, new):
                self.spend(len(cells) // 8)
                self.put(block, cells)
