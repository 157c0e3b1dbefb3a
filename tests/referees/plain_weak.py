"""Weak mutation the slow way: interpret each mutant from its own text, and copy out whole states.

It shares no probe, digest or metamutant with the library.
"""

from dataclasses import replace
from functools import partial
from itertools import pairwise

from testlab.c import tree
from testlab.model.interpreter import text
from testlab.model.interpreter.code import ModelCode
from testlab.model.interpreter.inputs import KnownArguments
from testlab.model.interpreter.interpreter import Run, input_of, passed
from testlab.model.interpreter.machine import TooLargeError
from testlab.model.interpreter.memory import Target

POINTS = ("expression", "statement", "block", "block-n")
BUDGET = 5_000


def plain(value):
    """A value in a form that two runs can share. 2.0 is 2, but -0.0 is not 0."""
    if isinstance(value, Target):
        return value.block.name, value.offset
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    return repr(value).removesuffix(".0") if repr(value) != "-0.0" else "minus zero"


def truth(value):
    """In a condition a pointer counts as 1 or 0."""
    return int(value[0].block.name != "NULL") if isinstance(value, tuple) else value


class Logged(Run):
    """Logs the state before each node, and after each evaluation of one expression."""

    def __init__(self, code, test, place_of, expression):
        self.visits, self.evaluations, self.at = [], [], {}
        self.place_of, self.expression = place_of, expression
        self.end = "C"
        super().__init__(code, input_of(code, test), BUDGET, BUDGET)
        self.has_events = False
        try:
            for call in test.calls:
                self.call_entry(partial(passed, code, KnownArguments(), call.arguments), None)
        except (TooLargeError, RecursionError):
            self.end = None
        if self.cuts or self.end is None:
            self.end = None  # the interpreter cannot tell what follows
        elif not any(each is True for each in self.crashes):
            returned, _, exited, status = self.endings[-1]
            self.end = (
                status,
                text.printed((returned if returned.guard else exited)[self.output][0]),
            )

    def snapshot(self):
        blocks = [b for b in self.state.changed if b.kind in ("argument", "word")]
        state = {b.name: plain(self.state[b]) for b in blocks if self.state[b] != b.initial}
        blocks = list(self.lasting.values())
        for frame in (each for each in self.frames if each.name):
            node = self.at[frame.number]
            position = (node.syntax or frame.function.body).origin.first
            if node.kind == "exit":
                position = frame.function.body.origin.last
                blocks.append(frame.result)
            blocks += [b for s, b in frame.blocks.items() if s.start <= position <= s.end]
        state |= {block.name: plain(self.state[block]) for block in blocks}
        return state, text.printed(self.state[self.output][0]), self.state[self.input][0]

    def visit(self, routine, node, status=None):
        self.at[self.frames[-1].number] = node
        if node in routine.visible and status is None:
            self.visits.append((self.frames[-1].number, self.place_of(node), self.snapshot()))

    def value(self, node):
        value = super().value(node)
        if node is self.expression:
            self.evaluations.append((value, self.snapshot()))
        return value


def after_each(visits, places, *, is_compound):
    """The next place and the state, each time that a call has run through these places."""
    latest = {}
    for call, place, state in visits:
        before, latest[call] = latest.get(call), place
        if before in places:
            onward = places if is_compound else places[places.index(before) + 1 :][:1]
            if place not in onward:
                yield place, state


class Check:
    def __init__(self, mutant):
        if mutant.operator == "SDL":  # an empty statement has no node, so nothing would visit it
            mutant = replace(mutant, edit=replace(mutant.edit, text="0;"))
        self.mutant, self.span = mutant, mutant.edit.span
        self.programs = mutant.program, mutant.as_program
        self.codes = [ModelCode(each) for each in self.programs]
        self.old = next(iter(mutant.trees))
        self.is_compound = isinstance(self.old, tree.If | tree.Loop | tree.Switch | tree.Block)
        self.has_value = isinstance(self.old, tree.Expression) and mutant.operator != "SAN"
        self.has_value &= mutant.operator != "DSA"

    def _old_place(self, node):
        """Where a node starts in the original's text. All of a changed statement is one place."""
        start = node.span.start
        return self.span.start if self.span.start <= start < self.span.end else start

    def _new_place(self, node):
        edit = self.mutant.edit
        growth = len(edit.text) - len(self.span.text)
        start = node.span.start - (len(edit.applied().text) - len(self.span.file.text) - growth)
        if start >= self.span.end + growth:
            return start - growth
        return min(start, self.span.start)

    def _expressions(self):
        """The changed expression, and the one that the same way down leads to in the mutant."""
        if not self.has_value:
            return None, None
        chain = [*reversed(self.mutant.sites.ancestors(self.old)), self.old]
        new = self.programs[1].graphs[self.mutant.function].function
        for parent, child in pairwise(chain):
            new = list(new.children())[list(parent.children()).index(child)]
        return self.old, new

    def _states(self, run, point):
        if self.mutant.operator == "DSA":
            return [next(s for _, place, s in run.visits if place >= 0)]
        if point == "expression" and self.has_value:
            code = self.mutant.sites
            if code.is_discarded(self.old):
                return [state for _, state in run.evaluations]
            if code.is_tested(self.old):
                return [(plain(truth(value)), state) for value, state in run.evaluations]
            return [(plain(value), state) for value, state in run.evaluations]
        places = [self.span.start]
        if not self.is_compound:
            around = [self.old, *self.mutant.sites.ancestors(self.old)]
            blocks = self.programs[0].graphs[self.mutant.function].blocks
            (block,) = (each for each in blocks if any(node.syntax in around for node in each))
            nodes = [node for node in block if point.startswith("block") or node.syntax in around]
            places = [self._old_place(node) for node in nodes]
        return list(after_each(run.visits, places, is_compound=self.is_compound))

    def cells(self, test):
        """For each point `K`, `C` or `.`, or None where the interpreter cannot tell."""
        sides = zip(
            self.codes, (self._old_place, self._new_place), self._expressions(), strict=True
        )
        original, mutated = (Logged(code, test, *rest) for code, *rest in sides)
        assert isinstance(original.end, tuple), "the interpreter must run the original to its end"
        return {point: self._cell(original, mutated, point) for point in POINTS}

    def _cell(self, original, mutated, point):
        ours, theirs = ([*self._states(run, point), run.end] for run in (original, mutated))
        for one, other in zip(ours, theirs, strict=False):
            if other in ("C", None):
                return other
            if one != other:
                return "K"
            if point != "block-n" or self.mutant.operator == "DSA":
                break
        return "."
