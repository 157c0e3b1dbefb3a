"""Operands whose order of evaluation C leaves open. The model gives up if the order may matter."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import permutations
from typing import Any

from testlab.c import rules, tree
from testlab.c.effects import has_effects
from testlab.model.interpreter.machine import UNDEFINED, Machine, StoppedError
from testlab.model.interpreter.outcomes import Cut
from testlab.model.interpreter.run import ModelRun

OPEN_ORDER = "side effects whose order C leaves open"
Action = Callable[[], Any]
_MAY_CRASH_OR_BRANCH = ("/", "%", "<<", ">>", *rules.LOGICAL)
_has_effects = lru_cache(10_000)(has_effects)


def in_any_order(run: ModelRun, operands: Sequence[tree.Node], *actions: Action) -> list[Any]:
    """Each operand has the action that evaluates it. Give their results."""
    machine = run.machine
    if len(operands) < 2 or not any(map(_has_effects, operands)):
        return [action() for action in actions]
    with_effects = [index for index, operand in enumerate(operands) if _has_effects(operand)]
    if sum(map(_may_be_noticed, operands)) < 2:
        return _left_to_right(machine, actions, with_effects[-1])
    if any(run.code.may_exit(operands[index]) for index in with_effects):
        machine.undefined(True, OPEN_ORDER)
    outcomes = machine.outcomes
    aborts_before = len(outcomes.aborts)
    try:
        return _left_to_right(machine, actions, with_effects[-1])
    finally:  # what the other operands did before an abort depends on the order
        reason = f"{UNDEFINED}: {OPEN_ORDER}{machine.where}"
        outcomes.cuts += [Cut(guard, reason) for guard in outcomes.aborts[aborts_before:]]


def _left_to_right(machine: Machine, actions: Sequence[Action], last_effect: int) -> list[Any]:
    """Run the actions in our order, and see whether another order could have ended otherwise."""
    outcomes, guard = machine.outcomes, machine.state.guard
    crashes_before, with_events = len(outcomes.crashes), 0
    values, touched = [], []
    for action in actions:
        events_before = len(outcomes.events)
        machine.reads.append(set())
        machine.writes.append(set())
        values.append(machine.attempt(action))
        touched.append((machine.reads.pop(), machine.writes.pop()))
        if len(outcomes.events) > events_before:
            with_events += 1
        if machine.state.guard is False:
            break
    outcomes.is_interleaved |= with_events > 1
    # An operand that was never reached might have prevented a crash, had it come first.
    is_open = len(values) <= last_effect and len(outcomes.crashes) > crashes_before
    for (_, written), (other_read, other_written) in permutations(filter(any, touched), 2):
        is_open |= not written.isdisjoint(other_read | other_written)
    if is_open:
        machine.state.guard = guard  # for the inputs that crashed in our order too
        machine.undefined(True, OPEN_ORDER)
    if machine.state.guard is False:
        raise StoppedError
    return values


@lru_cache(10_000)
def _may_be_noticed(operand: tree.Node) -> bool:
    """Whether it shows if an operand is evaluated: by an effect, a crash or a condition's value."""
    for node in operand.walk():
        match node:
            case tree.Index() | tree.Call() | tree.Conditional():
                return True
            case tree.Unary(operator="*") | tree.Member(operator="->"):
                return True
            case tree.Binary() if node.operator in _MAY_CRASH_OR_BRANCH:
                return True
    return has_effects(operand)
