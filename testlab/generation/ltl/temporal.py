"""The truth of an LTL formula on a run that ends in a cycle.

It is written once, for the bools of one run and for the terms of all runs. Each operator is one
or two sweeps over the states, as in Latvala, Biere, Heljanko and Junttila, "Simple Bounded LTL
Model Checking" (2004).
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from testlab.generation.ltl.formulas import Formula
from testlab.model.terms import Truth, all_of, any_of, negation


class KripkeState(NamedTuple):
    labels: Mapping[Formula, Truth]  # of the atoms
    repeats: Truth = False  # whether it is in the cycle that the run goes round for ever
    guard: Truth = True  # whether the run passes through it at all


def truth(formula: Formula, states: Sequence[KripkeState]) -> Truth:
    """Whether a formula holds at the start of a run.

    >>> from testlab.generation.ltl.formulas import parse
    >>> p = parse("p")
    >>> blinking = [KripkeState({p: False}, repeats=True), KripkeState({p: True}, repeats=True)]
    >>> truth(parse("G F p"), blinking), truth(parse("F G p"), blinking)
    (True, False)
    """
    always: list[Truth] = [True] * len(states)
    never: list[Truth] = [False] * len(states)

    def at_each(formula: Formula) -> list[Truth]:
        match formula.operator, [at_each(operand) for operand in formula.operands]:
            case "true" | "false", _:
                return always if formula.operator == "true" else never
            case "!", [a]:
                return [*map(negation, a)]
            case "&", [a, b]:
                return [*map(all_of, a, b)]
            case "|", [a, b]:
                return [*map(any_of, a, b)]
            case "->", [a, b]:
                return [*map(any_of, map(negation, a), b)]
            case "X", [a]:
                return until(never, a, states)[1:]
            case "U", [a, b]:
                return until(a, b, states)[:-1]
            case "F", [a]:
                return until(always, a, states)[:-1]
            case "G", [a]:
                return [*map(negation, until(always, [*map(negation, a)], states)[:-1])]
        return [state.labels[formula] for state in states]

    return until(never, at_each(formula), states)[0]


def until(a: list[Truth], b: list[Truth], states: Sequence[KripkeState]) -> list[Truth]:
    """`a U b` from each place in the list on, and last of all from the start of the cycle.

    States that the run does not pass through are skipped, so `false U b` is `b` at the first one
    that it does.
    """

    def step(index: int, is_there: Truth, later: Truth) -> Truth:
        goes_on = any_of(a[index], negation(is_there))
        return any_of(all_of(is_there, b[index]), all_of(goes_on, later))

    values: list[Truth] = [False] * (len(states) + 1)
    for index in reversed(range(len(states))):  # what one round of the cycle lacks never comes
        values[-1] = step(index, states[index].repeats, values[-1])
    for index in reversed(range(len(states))):
        values[index] = step(index, states[index].guard, values[index + 1])
    return values
