"""From the events of runs to their states, each labelled with the atoms that hold in it."""

from collections import defaultdict
from collections.abc import Iterator

from testlab.c.tree import Expression
from testlab.flow.graph import FlowNode
from testlab.generation.ltl.atoms import Atoms
from testlab.generation.ltl.formulas import Formula
from testlab.generation.ltl.temporal import KripkeState
from testlab.model.events import Event, Runs
from testlab.model.terms import Truth, all_of, any_of, negation


def states(atoms: Atoms, runs: Runs) -> list[KripkeState]:
    """A state for each event at a node. A run that ends or crashes repeats its last state."""
    history, found = _History(atoms), []
    for event, repeats in _unrolled(runs):
        if not event.mark.label:
            found.append(KripkeState(history.visit(event), repeats, event.guard))
        elif not event.mark.condition:
            history.take(event)
    goes_on: Truth = False
    for index in reversed(range(len(found))):
        labels, repeats, guard = found[index]
        found[index] = KripkeState(labels, any_of(repeats, all_of(guard, negation(goes_on))), guard)
        goes_on = any_of(guard, goes_on)
    return found


def _unrolled(runs: Runs) -> Iterator[tuple[Event, Truth]]:
    """Each event, and whether it repeats. The cycle is a second round of an endless loop.

    The first round will not do: it is entered by another outcome, and with fewer locals set.
    """
    for event in runs.events:
        yield event, False
    starts = defaultdict(list)
    for guard, index in runs.loops:
        starts[index].append(guard)
    is_in_loop: Truth = False
    for index, event in enumerate(runs.events):
        is_in_loop = any_of(is_in_loop, *starts.get(index, ()))
        if (guard := all_of(event.guard, is_in_loop)) is not False:
            yield event._replace(guard=guard), guard


class _History:
    """What labels need from earlier events: which locals are set, the last node and outcome."""

    def __init__(self, atoms: Atoms) -> None:
        self.atoms = atoms
        self.flags: dict[tuple[int, object], Truth] = defaultdict(bool)  # by frame
        self.targets: dict[Formula, FlowNode] = {
            atom: edge.target
            for atom, point in atoms.outcomes.items()
            for edge in atoms.program.graphs[point.function].edges
            if (edge.source, edge.label) == (point.node, point.label)
        }

    def take(self, event: Event) -> None:
        for atom, point in self.atoms.outcomes.items():
            if (point.node, point.label) == (event.mark.node, event.mark.label):
                self._raise(atom, event)

    def visit(self, event: Event) -> dict[Formula, Truth]:
        atoms, node = self.atoms, event.mark.node
        labels: dict[Formula, Truth] = {
            atom: atoms.holds_at(atom, node, event.depth) for atom in atoms.atoms
        }
        for atom, target in self.targets.items():
            if node is target:
                labels[atom] = self.flags[event.frame, atom]
                self._lower(atom, event)
        for atom, is_true in zip(atoms.conditions, event.watched, strict=False):
            if expression := atoms.expression(atom, node, event.depth):
                labels[atom] = all_of(self._are_set(expression, event), is_true)
        readings = atoms.last_readings(node, event.depth)
        values = event.watched[len(atoms.conditions) :]
        for (atom, source, expression), is_true in zip(readings, values, strict=True):
            has_left = self.flags[event.frame, source]
            labels[atom] = any_of(
                all_of(has_left, self._are_set(expression, event), is_true),
                all_of(negation(has_left), labels[atom]),
            )
        for last in atoms.last_nodes:
            if last is node:
                self._raise(last, event)
            else:
                self._lower(last, event)
        for local in atoms.locals:
            if local in atoms.sets(node):
                self._raise(local, event)
            elif not atoms.in_scope(local, node):
                self._lower(local, event)
        return labels

    def _are_set(self, expression: Expression, event: Event) -> Truth:
        return all_of(*(self.flags[event.frame, s] for s in self.atoms.locals_of(expression)))

    def _raise(self, flag: object, event: Event) -> None:
        self.flags[event.frame, flag] = any_of(self.flags[event.frame, flag], event.guard)

    def _lower(self, flag: object, event: Event) -> None:
        self.flags[event.frame, flag] = all_of(self.flags[event.frame, flag], negation(event.guard))
