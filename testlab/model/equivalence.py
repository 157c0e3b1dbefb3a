"""When a mutant's behaviour may differ from the original's."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from testlab.c import types
from testlab.c.types import Pointer, Real, Record, Type
from testlab.model import terms
from testlab.model.interpreter import memory, text
from testlab.model.interpreter.calls import INPUT
from testlab.model.interpreter.interpreter import Ending
from testlab.model.interpreter.memory import Block, MemoryState
from testlab.model.interpreter.scalars import STRAY
from testlab.model.terms import Truth, all_of, any_of, negation
from testlab.model.unrolling import START, Unrolling


def differs(original: Unrolling, mutant: Unrolling) -> Truth:
    """The original ends without a fault, and the model follows the mutant to another end."""
    pairs = zip(original.endings, mutant.endings, strict=True)
    unlike = (_unlike(original, mutant, *pair) for pair in pairs)
    is_unlike = any_of(*unlike, _lapses_alone(original, mutant))
    return all_of(original.has_behaviour, negation(mutant.is_cut), is_unlike)


def out_of_step(original: Unrolling, mutant: Unrolling) -> Truth:
    """For abstract runs. If they never part, then by induction no real runs do, however long."""
    if [each.name for each in original.checkpoints] != [each.name for each in mutant.checkpoints]:
        return True
    parted = []
    for ours, theirs in zip(original.checkpoints, mutant.checkpoints, strict=True):
        if ours.cells.keys() != theirs.cells.keys():
            return True
        same = [
            _same_cells(
                block, cells, *theirs.cells[name], has_history=_has_history(original, mutant)
            )
            for name, (block, cells) in ours.cells.items()
        ]
        parted.append(all_of(ours.guard, negation(all_of(theirs.guard, *same))))
        parted.append(
            all_of(theirs.guard, negation(ours.guard), negation(any_of(*original.crashes)))
        )
    parted.append(all_of(_lapses_alone(original, mutant), negation(any_of(*original.crashes))))
    return any_of(*parted, _unlike(original, mutant, original.endings[0], mutant.endings[0]))


def _lapses_alone(original: Unrolling, mutant: Unrolling) -> Truth:
    """Whether the mutant does something undefined that the original does not."""
    found = [
        all_of(guard, negation(original.lapses.get(what, False)))
        for what, guard in mutant.lapses.items()
        # No test is sure to show a pointer that is only a little outside its array.
        if mutant.is_for_every_caller or not what.startswith(STRAY)
    ]
    return any_of(*found)


def _has_history(original: Unrolling, mutant: Unrolling) -> bool:
    """Whether it matters how the input was read. `%d` and `%c` divide it up differently."""
    return len(original.directives | mutant.directives) > 1


def _same_cells(a: Block, ours: Any, b: Block, theirs: Any, *, has_history: bool = True) -> Truth:
    if a.cell_types != b.cell_types and [*map(str, a.cell_types)] != [*map(str, b.cell_types)]:
        return False
    count = 1 if a.name == INPUT and not has_history else len(ours)
    return memory.all_equal(ours[:count], theirs[:count], a.cell_types[:count])


def _unlike(original: Unrolling, mutant: Unrolling, a: Ending, b: Ending) -> Truth:
    interface = original.code.interface
    outputs = [original.lasting[key].name for key in original.code.named(interface.outputs)]
    written = {block.name for run in (original, mutant) for block in run.writes[0]}
    free = original.callers.free if original.callers else set()

    def same_state(
        ours: MemoryState, theirs: MemoryState, names: Iterable[str], pointers: list[Any]
    ) -> Truth:
        if theirs.guard is False:
            return False
        printed = map(text.are_equal, ours[original.output], theirs[mutant.output])
        truths = [theirs.guard, *printed]
        if _has_history(original, mutant):
            truths.append(text.are_equal(ours[original.input][1], theirs[mutant.input][1]))
        for name in _within_reach(original, ours, names, pointers):
            one, other = original.live.get(name), mutant.live.get(name)
            if not (one and other):
                return False
            if name in free:  # it does not start from its initial value, but a caller may see that
                truths.append(_same_cells(one, one.initial, other, other.initial))
            if name in written or not (name in free or one.kind == "argument"):
                if one.problem or other.problem:
                    return False
                truths.append(_same_cells(one, ours[one], other, theirs[other]))
        return all_of(*truths)

    names = [*outputs, *(block.name for block in original.arguments.blocks)]
    names += sorted(original.varying[START] | free)  # the next call starts from these
    public = (interface.globals | interface.hidden_globals).values()
    names += [original.lasting[found.symbol.name].name for found in public]
    if original.sharing:
        names += [INPUT, original.sharing.far_writes.name]
    unlike = []
    if a.exited.guard is not False:
        # A caller's handler, such as one from `atexit`, sees as much as the caller would.
        has_handlers = original.is_for_every_caller and not interface.is_main
        same = same_state(a.exited, b.exited, names if has_handlers else outputs, [])
        is_same = all_of(same, terms.identical(a.status, b.status, types.INT))
        unlike.append(all_of(a.exited.guard, negation(is_same)))
    if a.returned.guard is not False:
        type = interface.observed.get("return")
        ours, theirs = _cells(a.value, type), _cells(b.value, type)
        kinds = memory.cells_of(type) if type else ()
        pointers = [
            cell for cell, kind in zip(ours, kinds, strict=True) if isinstance(kind, Pointer)
        ]
        same = same_state(a.returned, b.returned, names, pointers)
        match = partial(_match, is_exact=original.is_for_every_caller)
        is_same = same is not False and all_of(same, *map(match, ours, theirs, kinds))
        unlike.append(all_of(a.returned.guard, negation(is_same)))
    return any_of(*unlike)


def _match(a: Any, b: Any, type: Type, *, is_exact: bool) -> Truth:
    """Any NaN is as good a result as another. A test takes -0.0 for 0.0, but a caller may not."""
    if not isinstance(type, Real) or any(isinstance(cell, memory.Unset) for cell in (a, b)):
        return memory.are_equal(a, b, type)
    if not is_exact:
        return terms.matches(a, b, type)
    are_nan = all_of(terms.compare("!=", type, a, a), terms.compare("!=", type, b, b))
    return any_of(terms.identical(a, b, type), are_nan)


def _cells(value: Any, type: Type | None) -> tuple[Any, ...]:
    return () if type is None else value if isinstance(type, Record) else (value,)


def _within_reach(
    run: Unrolling, state: MemoryState, names: Iterable[str], pointers: list[Any]
) -> Iterator[str]:
    """These blocks, and those that can be reached from them or from the pointers."""
    waiting, seen = list(names), set()
    while waiting or pointers:
        if pointers:
            blocks = (target.block for target in memory.content(pointers.pop()))
            waiting += [block.name for block in blocks if block.kind in ("lasting", "argument")]
        elif (name := waiting.pop()) not in seen:
            seen.add(name)
            yield name
            if block := run.live.get(name):
                pairs = zip(state[block], block.cell_types, strict=True)
                pointers += [cell for cell, type in pairs if isinstance(type, Pointer)]
