"""Where a violation shows: the shortest bad prefix of a run.

`G p` fails at the first state without `p`. `F p` fails at no state, since `p` might yet come.
These are the informative prefixes of Kupferman and Vardi, "Model Checking of Safety Properties"
(2001).
"""

import math
from collections.abc import Sequence

from testlab.generation.ltl.formulas import Formula
from testlab.generation.ltl.temporal import KripkeState
from testlab.model.terms import Truth

# For each state: how far one must look to see that a formula is true there, and that it is false.
Seen = list[tuple[float, float]]
UNSEEN = math.inf


def first_violation(formula: Formula, states: Sequence[KripkeState]) -> int | None:
    """The state of one run at which a formula is plainly false, whatever comes after it."""
    true: Seen = [(index, UNSEEN) for index in range(len(states))]

    def at_each(formula: Formula) -> Seen:
        match formula.operator, [at_each(operand) for operand in formula.operands]:
            case "true" | "false", _:
                return true if formula.operator == "true" else _opposite(true)
            case "!", [a]:
                return _opposite(a)
            case "&", [a, b]:
                return _opposite(_either(_opposite(a), _opposite(b)))
            case "|" | "->", [a, b]:
                return _either(a if formula.operator == "|" else _opposite(a), b)
            case "X", [a]:
                return [*a[1:], (UNSEEN, UNSEEN)]
            case "U", [a, b]:
                return _until(a, b)
            case "F", [a]:
                return _until(true, a)
            case "G", [a]:
                return _opposite(_until(true, _opposite(a)))
        values = [state.labels[formula] for state in states]
        return [_seen(value, index) for index, value in enumerate(values)]

    index = at_each(formula)[0][1] if states else UNSEEN
    return None if index == UNSEEN else int(index)


def _seen(value: Truth, index: int) -> tuple[float, float]:
    """An atom shows in its own state, unless the trace could not tell its value."""
    return index if value is True else UNSEEN, index if value is False else UNSEEN


def _opposite(a: Seen) -> Seen:
    return [(no, yes) for yes, no in a]


def _either(a: Seen, b: Seen) -> Seen:
    both = zip(a, b, strict=True)
    return [(min(a_yes, b_yes), max(a_no, b_no)) for (a_yes, a_no), (b_yes, b_no) in both]


def _until(a: Seen, b: Seen) -> Seen:
    found = [(UNSEEN, UNSEEN)]
    for (a_yes, a_no), (b_yes, b_no) in zip(reversed(a), reversed(b), strict=True):
        later_yes, later_no = found[-1]
        found.append((min(b_yes, max(a_yes, later_yes)), max(b_no, min(a_no, later_no))))
    return found[:0:-1]
