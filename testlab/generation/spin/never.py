"""A never claim: the Büchi automaton that accepts just the runs on which a formula is false.

This is the tableau of Gerth, Peled, Vardi and Wolper, "Simple On-the-fly Automatic Verification of
Linear Temporal Logic" (1995). SPIN has its own, but as a rule it is built without `X`.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from testlab.generation.ltl.formulas import Formula
from testlab.support.errors import UnsupportedError

MAX_TRANSITIONS = 2_000
MAX_EXPANSIONS = 200_000
_DUAL = {"true": "false", "false": "true", "&": "|", "|": "&", "U": "R", "X": "X"}


class _Normal(NamedTuple):
    """A formula with `!` only before atoms. `a R b`, or release, is `!(!a U !b)`."""

    operator: str
    operands: tuple["_Normal", ...] = ()
    atom: str = ""


class _Cover(NamedTuple):
    """One way to meet some obligations."""

    now: frozenset[tuple[str, bool]] = frozenset()  # the values that atoms must have
    next: frozenset[_Normal] = frozenset()
    put_off: frozenset[_Normal] = frozenset()  # each `U` whose right side is left for later


class Transition(NamedTuple):
    guard: tuple[tuple[str, bool], ...]
    target: int


class BuchiState(NamedTuple):
    is_accepting: bool
    transitions: tuple[Transition, ...]


def automaton(formula: Formula, names: Mapping[Formula, str]) -> list[BuchiState]:
    """The states that accept the formula's negation, from the initial one. Atoms go by `names`."""
    start = _normal(formula, names, is_positive=False)
    untils = sorted(_untils(start))
    tableau = _Tableau()
    # A state also counts the `U`s that have been met in turn. It accepts once all of them have.
    found = [(frozenset([start]), 0)]
    numbers = {found[0]: 0}
    states, size = [], 0
    for obligations, met in found:
        transitions = []
        for cover in tableau.covers(obligations):
            count = 0 if met == len(untils) else met
            while count < len(untils) and untils[count] not in cover.put_off:
                count += 1
            target = cover.next, count
            if target not in numbers:
                numbers[target] = len(found)
                found.append(target)
            transitions.append(Transition(tuple(sorted(cover.now)), numbers[target]))
        size += len(transitions)
        if size > MAX_TRANSITIONS:
            raise _too_large(f"{MAX_TRANSITIONS:,} transitions")
        states.append(BuchiState(met == len(untils), tuple(transitions)))
    return states


def claim(states: list[BuchiState], start: str) -> list[str]:
    """The lines of the claim, which waits until the variable `start` is true."""
    labels = [f"{'accept' if s.is_accepting else 'claim'}_{n}" for n, s in enumerate(states)]

    def options(state: BuchiState, *first: str) -> list[str]:
        found = []
        for guard, target in state.transitions:
            tests = [*first, *(atom if value else f"!{atom}" for atom, value in guard)]
            found.append(f"  :: {' && '.join(tests) or 'true'} -> goto {labels[target]}")
        return found

    lines = ["never violation {", "  do", f"  :: !{start}", *options(states[0], start), "  od;"]
    for n in sorted({transition.target for state in states for transition in state.transitions}):
        lines += [f"{labels[n]}:", "  do", *(options(states[n]) or ["  :: false"]), "  od;"]
    return [*lines, "}"]


def _normal(formula: Formula, names: Mapping[Formula, str], *, is_positive: bool) -> _Normal:
    def part(index: int, *, is_negated: bool = False) -> _Normal:
        return _normal(formula.operands[index], names, is_positive=is_positive != is_negated)

    def join(operator: str, *operands: _Normal) -> _Normal:
        return _Normal(operator if is_positive else _DUAL[operator], operands)

    match formula.operator:
        case "!":
            return part(0, is_negated=True)
        case "->":
            return join("|", part(0, is_negated=True), part(1))
        case "F" | "G":
            is_eventual = (formula.operator == "F") == is_positive
            operator, left = ("U", "true") if is_eventual else ("R", "false")
            return _Normal(operator, (_Normal(left), part(0)))
        case operator if operator in _DUAL:
            return join(operator, *map(part, range(len(formula.operands))))
    return _Normal("is" if is_positive else "is not", atom=names[formula])


def _untils(formula: _Normal) -> set[_Normal]:
    inner = {until for operand in formula.operands for until in _untils(operand)}
    return inner | {formula} if formula.operator == "U" else inner


class _Tableau:
    def __init__(self) -> None:
        self._known: dict[frozenset[_Normal], list[_Cover]] = {}
        self._work = 0

    def covers(self, obligations: frozenset[_Normal]) -> list[_Cover]:
        """The ways to meet them all, without any that asks for more than another does."""
        if obligations not in self._known:
            ways = dict.fromkeys(self._expand(tuple(sorted(obligations)), frozenset(), _Cover()))
            kept: list[_Cover] = []
            for way in sorted(ways, key=lambda cover: sum(map(len, cover))):
                if not any(all(map(frozenset.issubset, other, way)) for other in kept):
                    kept.append(way)
                if len(kept) > MAX_TRANSITIONS:
                    raise _too_large(f"{MAX_TRANSITIONS:,} transitions")
            self._known[obligations] = kept
        return self._known[obligations]

    def _expand(
        self, waiting: tuple[_Normal, ...], done: frozenset[_Normal], cover: _Cover
    ) -> Iterator[_Cover]:
        self._work += 1
        if self._work > MAX_EXPANSIONS:
            raise _too_large(f"{MAX_EXPANSIONS:,} steps of the tableau")
        if not waiting:
            yield cover
            return
        first = waiting[0]
        ways = [((), cover)] if first in done else _ways(first, cover)
        for parts, extended in ways:
            yield from self._expand((*parts, *waiting[1:]), done | {first}, extended)


def _ways(formula: _Normal, cover: _Cover) -> list[tuple[tuple[_Normal, ...], _Cover]]:
    """The tableau's rules: for each choice, what else must hold now, and the cover so far."""
    operands, later = formula.operands, cover._replace(next=cover.next | {formula})
    match formula.operator:
        case "true" | "&":
            return [(operands, cover)]
        case "false" | "|":
            return [((operand,), cover) for operand in operands]
        case "X":
            return [((), cover._replace(next=cover.next | {*operands}))]
        case "U":
            put_off = later._replace(put_off=cover.put_off | {formula})
            return [(operands[1:], cover), (operands[:1], put_off)]
        case "R":
            return [(operands, cover), (operands[1:], later)]
    value = formula.operator == "is"
    if (formula.atom, not value) in cover.now:
        return []
    return [((), cover._replace(now=cover.now | {(formula.atom, value)}))]


def _too_large(limit: str) -> UnsupportedError:
    return UnsupportedError(
        f"The formula's never claim passes the limit of {limit}. Check its parts one at a time."
    )
