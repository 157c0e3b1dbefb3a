"""Weak mutation the slow way: interpret each mutant from its own text, and copy out whole states.

It shares no probe, digest or metamutant with the library.
"""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from unittest.mock import patch

from testlab.c import tree
from testlab.model.interpreter import expressions, interpreter
from testlab.model.interpreter.code import ModelCode
from testlab.model.interpreter.inputs import KnownArguments
from testlab.model.interpreter.machine import TooLargeError
from testlab.model.interpreter.memory import Pointee
from testlab.model.interpreter.run import Monitor
from testlab.model.interpreter.streams import INPUT, standard_output

POINTS = ("expression", "statement", "block", "block-n")
BUDGET = 5_000


def plain(value):
    """A value in a form that two runs can share. 2.0 is 2, but -0.0 is not 0."""
    if isinstance(value, Pointee):
        return value.block.name, value.offset
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    return repr(value).removesuffix(".0") if repr(value) != "-0.0" else "minus zero"


def truth(value):
    """In a condition a pointer counts as 1 or 0."""
    return int(value[0].block.name != "NULL") if isinstance(value, tuple) else value


class Logged(Monitor):
    """Logs the state before each node, and after each evaluation of one expression."""

    def __init__(self, code, test, place_of, expression):
        self.visits, self.evaluations, self.at = [], [], {}
        self.place_of = place_of
        evaluate = expressions.value

        def logged_value(run, node):
            value = evaluate(run, node)
            if node is expression:
                self.evaluations.append((value, self.snapshot(run)))
            return value

        with patch.object(expressions, "value", logged_value):
            self.end = self.end_of(code, test)

    def end_of(self, code, test):
        """How the run ends. None if the interpreter cannot tell."""
        run = interpreter.start(code, interpreter.input_of(code, test), BUDGET, bound=BUDGET)
        run.monitor, outcomes = self, run.machine.outcomes
        try:
            for call in test.calls:
                interpreter.call_entry(run, partial(KnownArguments().of_call, code.program, call))
        except (TooLargeError, RecursionError):
            return None
        if outcomes.cuts:
            return None
        if any(guard is True for guard in outcomes.crashes):
            return "C"
        returned, _, exited, status = outcomes.endings[-1]
        return status, standard_output(returned if returned.guard else exited)

    def snapshot(self, run):
        memory = run.machine.state
        blocks = [b for b in memory.changed if b.kind in ("argument", "word")]
        state = {b.name: plain(memory[b]) for b in blocks if memory[b] != b.initial}
        blocks = list(run.objects.lasting.values())
        for frame in (frame for frame in run.machine.frames if frame.name):
            node = self.at[frame.number]
            position = (node.syntax or frame.function.body).origin.first
            if node.kind == "exit":
                position = frame.function.body.origin.last
                blocks.append(frame.result)
            blocks += [b for s, b in frame.blocks.items() if s.start <= position <= s.end]
        state |= {block.name: plain(memory[block]) for block in blocks}
        return state, standard_output(memory), memory[INPUT][0]

    def visit(self, run, routine, node):
        call = run.machine.frames[-1].number
        self.at[call] = node
        if node in routine.visible:
            self.visits.append((call, self.place_of(node), self.snapshot(run)))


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
