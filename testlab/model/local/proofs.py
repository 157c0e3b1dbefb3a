"""Local proofs for the changes to one program, each with its reason."""

from collections.abc import Iterator
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from testlab.c import tree
from testlab.c.effects import has_effects
from testlab.c.helpers import Helper
from testlab.c.naming import symbols_in
from testlab.c.tree import FunctionDefinition, Node
from testlab.model.local import reasons
from testlab.model.local.lasting import LastingInvariants
from testlab.model.local.overview import Overview
from testlab.model.local.prover import Changes, Prover, use_of
from testlab.model.local.state import Unless
from testlab.model.local.values import NotFollowedError


class Proof(NamedTuple):
    reason: str
    unless: Unless


class LocalProofs:
    def __init__(self, overview: Overview) -> None:
        self.overview = overview
        self._provers: dict[FunctionDefinition, Prover | None] = {}

    def prove(self, changes: Changes) -> Proof | None:
        """The proof that leaves out least."""
        functions = {node: self._function_of(node) for node in changes}
        if self.overview.obstacle or None in functions.values():
            return None
        changed = list(dict.fromkeys(filter(None, functions.values())))
        best = None
        for provers in self._ways(changed):
            proof = self._prove_with(provers, changes)
            if proof and not proof.unless:
                return proof
            best = best or proof
        return best

    def _ways(self, changed: list[FunctionDefinition]) -> Iterator[list[Prover]]:
        """For the changed functions alone, then from their callers, then knowing the state."""
        if provers := self._provers_for(changed):
            yield provers
        callers = self._callers(changed)
        if callers != changed and (provers := self._provers_for(callers)) is not None:
            yield provers
        if self.overview.has_lasting_state and self._knowing_state:
            yield [self._knowing_state[caller] for caller in callers]

    def _provers_for(self, starts: list[FunctionDefinition]) -> list[Prover] | None:
        provers = list(filter(None, map(self._prover, starts)))
        return provers if len(provers) == len(starts) else None

    @cached_property
    def _knowing_state(self) -> dict[FunctionDefinition, Prover]:
        """None at all if some call may do anything, since it might come back in the middle."""
        overview = self.overview
        starts = self._callers(list(overview.functions.values()))
        plain = self._provers_for(starts)
        if not plain or any(prover.original.has_lost_track for prover in plain):
            return {}
        provers = {start: Prover(overview, start) for start in starts}
        outer = [p for start, p in provers.items() if not overview.is_called_unseen(start)]
        if any(not overview.is_pure(start) for start in starts if overview.is_called_unseen(start)):
            return {}
        widest = reduce(or_, (prover.widest for prover in plain))
        lasting = LastingInvariants(overview, outer)
        for prover in outer:
            prover.widest, prover.at_start = widest, lasting.at_start_of
        return provers

    def _function_of(self, node: Node) -> FunctionDefinition | None:
        """None if the node is not code that runs, as in `sizeof` or the first value of a static."""
        while not isinstance(node, FunctionDefinition):
            if node not in self.overview.parents:
                return None
            parent = self.overview.parents[node]
            if node in getattr(parent, "unevaluated", ()):
                return None
            if isinstance(parent, tree.Declarator) and not parent.symbol.is_automatic:
                return None
            node = parent
        return node

    def _loop_headed_by(self, node: Node) -> tree.Loop | None:
        """The loop in whose start or test the node stands, if no pass of it holds another loop."""
        while not isinstance(parent := self.overview.parents.get(node), tree.Loop | None):
            node = parent
        if not parent or node not in (parent.start, parent.condition):
            return None
        return (
            None if self.overview.may_loop(parent.body, parent.condition, parent.step) else parent
        )

    def _callers(self, changed: list[FunctionDefinition]) -> list[FunctionDefinition]:
        """Setting up a prover may show that a function cannot be followed, which adds callers."""
        while True:
            known = len(self.overview.unfollowed)
            callers = list(dict.fromkeys(c for f in changed for c in self.overview.callers_of(f)))
            for caller in callers:
                self._prover(caller)
            if len(self.overview.unfollowed) == known:
                return callers

    def _prover(self, start: FunctionDefinition) -> Prover | None:
        if start not in self._provers or self._is_stale(self._provers[start]):
            try:
                self._provers[start] = Prover(self.overview, start)
            except NotFollowedError:
                self._provers[start] = None
        return self._provers[start]

    def _is_stale(self, prover: Prover | None) -> bool:
        return prover is not None and prover.unfollowed != self.overview.unfollowed

    def _prove_with(self, provers: list[Prover], changes: Changes) -> Proof | None:
        widest = reduce(or_, (prover.widest for prover in provers), Unless.NOTHING)
        if not (reason := self._reason(provers, changes, widest)):
            return None
        if widest and (plain := self._reason(provers, changes, Unless.NOTHING)):
            return Proof(plain, Unless.NOTHING)
        for case in widest:
            fewer = widest & ~case
            if fewer and (better := self._reason(provers, changes, fewer)):
                reason, widest = better, fewer
        return Proof(reason, widest)

    def _reason(self, provers: list[Prover], changes: Changes, unless: Unless) -> str:
        """Why no run from these starts can tell, or nothing if that is not shown."""
        old, new = next(iter(changes.items()))

        def is_same_at(prover: Prover, node: Node) -> bool:
            if node not in prover.original.visits:
                return prover.is_unreached(node, unless)
            return prover.is_same_at(node, changes, unless)

        is_same = all(is_same_at(prover, node) for prover in provers for node in changes)
        # A variable that is new here may be one that another operand changes.
        is_shown = is_same and all(_names(new) <= _names(old) for old, new in changes.items())
        if not (is_shown or all(prover.ends_alike(changes, unless) for prover in provers)):
            loop = self._loop_headed_by(old)
            if loop and all(p.ends_alike_but_for_a_pass(loop, changes, unless) for p in provers):
                return reasons.IDLE_PASS
            return ""
        if all(prover.is_unreached(node, unless) for prover in provers for node in changes):
            return reasons.UNREACHED
        if is_same and use_of(old, self.overview.parents[old]) != "dropped":
            may_wrap = reasons.is_abs(new) and any(p.may_be_negative(old, unless) for p in provers)
            return reasons.wrapped(old) if may_wrap else reasons.same_value(old, new)
        outer = self.overview.parents[old]
        while isinstance(outer, tree.Expression) and len(changes) == 1:
            is_used = has_effects(outer) or use_of(outer, self.overview.parents[outer]) != "dropped"
            if is_used and all(is_same_at(prover, outer) for prover in provers):
                return reasons.same_outer(outer)
            outer = self.overview.parents[outer]
        return reasons.no_effect(old, self.overview.parents)


def _names(node: Node) -> set[tree.Symbol]:
    return {symbol for symbol in symbols_in(node) if not isinstance(symbol, Helper)}
