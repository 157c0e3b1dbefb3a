"""Run tests on the compiled program, and see from their traces whether they break a formula.

A trace cannot tell everything: that a run never ends, the state after a call of `exit`, a variable
whose block has just ended, whether two pointers are equal, or what follows the end of a string. For
those we ask the interpreter, provided that it takes the same path.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, cycle, islice
from typing import NamedTuple

from testlab.c import rules, tree, types
from testlab.c.naming import symbols_in
from testlab.c.tree import Expression, Symbol
from testlab.generation.ltl.atoms import Atoms, LastReading
from testlab.generation.ltl.prefixes import first_violation
from testlab.generation.ltl.states import states
from testlab.generation.ltl.temporal import truth
from testlab.model import terms
from testlab.model.events import Event, Runs
from testlab.model.interpreter.interpreter import holds, interpret
from testlab.model.interpreter.outcomes import Outcomes
from testlab.model.interpreter.recording import reads_result
from testlab.model.terms import Truth
from testlab.programs.trace import Recording, Step, Trace, read_trace
from testlab.running.native.probes.tracer import PathMark
from testlab.running.records import Limits
from testlab.suites.calls import Test
from testlab.suites.values import Value, is_text

Values = dict[Symbol, Value]
_BATCH = 8


class Violation(NamedTuple):
    trace: Trace
    step: int | None  # at which it shows, if it does at any
    cycle: range | None  # the steps that an endless run repeats


class FormulaReplayer:
    def __init__(self, atoms: Atoms) -> None:
        self.atoms, self.program = atoms, atoms.program
        numbering = self.program.traced.numbering
        self._symbols = {
            id(numbering.variables[n]): key for key, n in numbering.variable_numbers.items()
        }
        self._known: dict[tuple[Expression, str], bool | None] = {}
        self._joined: dict[LastReading, Expression] = {}

    def violations(self, tests: Sequence[Test], steps: int) -> Iterator[Violation]:
        """For those of the tests that surely break the formula, with a budget of `steps` each."""
        numbering, runner = self.program.traced
        limits = Limits(steps, output=1 << 20)
        for start in range(0, len(tests), _BATCH):
            batch = tests[start : start + _BATCH]
            records = runner.record_traces(batch, limits)
            for test, record in zip(batch, records, strict=True):
                trace = read_trace(self.program, test, Recording(record, numbering))
                if violation := _ReplayedRun(self, trace, steps).violation():
                    yield violation

    def values(self, step: Step) -> Values:
        """A step's variables, those that others hide included."""
        pairs = ((self._symbols[id(variable)], value) for variable, value, _ in step.watched())
        result = self.atoms.result if self.program.entry != "main" else None
        found = ((key if isinstance(key, Symbol) else result, value) for key, value in pairs)
        return {symbol: value for symbol, value in found if symbol}

    def holds(self, condition: Expression, values: Values) -> bool | None:
        """None if the values cannot tell."""
        named = list(symbols_in(condition))
        linked = {s.name: value for s, value in values.items() if s.storage == "extern"}
        needed: Values = {}
        if any(
            symbol.kind == "function" and symbol.name in self.program.graphs for symbol in named
        ):
            if not values:
                return None
            needed = {s: value for s, value in values.items() if not s.is_automatic}
        for symbol in (symbol for symbol in named if symbol.kind == "variable"):
            if symbol not in values and not (symbol.storage == "extern" and symbol.name in linked):
                return None
            needed[symbol] = values[symbol] if symbol in values else linked[symbol.name]
        key = condition, repr([*needed.values()])
        if key not in self._known:
            can_tell = not any(map(_is_beyond_traces, condition.walk()))
            self._known[key] = holds(self.program, condition, needed) if can_tell else None
        return self._known[key]

    def holds_after(self, step: Step, reading: LastReading) -> bool | None:
        """Work out a block's last step from the values before it, if it is plain arithmetic."""
        code = reading.source.syntax
        if isinstance(code, tree.Evaluate | tree.Return):
            code = next(code.children(), None)
        if not isinstance(code, Expression):
            return None
        both = tree.Binary(reading.expression.type, ",", code, reading.expression)
        if _reads_memory(both) or any(isinstance(part, tree.Call) for part in both.walk()):
            return None
        return self.holds(self._joined.setdefault(reading, both), self.values(step))


class _ReplayedRun:
    def __init__(self, replayer: FormulaReplayer, trace: Trace, budget: int) -> None:
        self.replayer, self.trace, self.budget = replayer, trace, budget
        self.atoms, self.program, result = replayer.atoms, replayer.program, trace.result
        # Where the stack overflows depends on the compiler, so that is no last state.
        is_stopped = result.ending == "over budget" or "overflowed the stack" in result.reason
        self.has_ended = trace.is_complete and len(trace) > 0 and not is_stopped
        self._latest: dict[int, Step] = {}  # by depth

    def violation(self) -> Violation | None:
        repeated = self._cycle() if self._may_be_endless() else None
        length = len(self.trace)
        if not self.has_ended:
            length = repeated.stop if repeated else self.budget
        events = list(self._events(self.trace[:length]))
        starts = [index for index, event in enumerate(events) if not event.mark.label]
        loops = [(True, starts[repeated.start])] if repeated else []
        labelled = states(self.atoms, Runs(events, loops))
        if (step := first_violation(self.atoms.formula, labelled)) is not None:
            return Violation(self.trace, min(step, len(self.trace) - 1), repeated)
        if (self.has_ended or repeated) and truth(self.atoms.formula, labelled) is False:
            return Violation(self.trace, None, repeated)
        return None

    def _events(self, steps: Sequence[Step]) -> Iterator[Event]:
        """Frames of one depth never overlap in one run, so they can share a number."""
        exit, call = self.program.entry_graph.exit, -1
        for index, step in enumerate(steps):
            mark, depth = PathMark(step.function, step.node), step.depth
            if depth == 0 and mark.node.kind == "entry":
                call += 1
            values = self.replayer.values(step) if any(self.atoms.watch(mark, depth)) else {}
            if depth == 0 and mark.node is exit:
                values = self._result(call) | values
            yield self._visit(Event(True, mark, depth, call, depth), index, values)
            self._latest[depth] = step
            if step.outcome:
                yield Event(True, mark._replace(label=step.outcome), depth, call, depth)
        has_exited = self.has_ended and self.trace.result.is_normal
        if has_exited and (steps[-1].node, steps[-1].depth) != (exit, 0):
            event = Event(True, PathMark(self.program.entry, exit), 0, call)
            yield self._visit(event, len(steps), self._result(call), by_call=True)

    def _result(self, call: int) -> Values:
        """As the caller saw it: the exit status of `main`, or what a missing `return` gives."""
        observed = [seen for seen in self.trace.result.calls[call : call + 1] if "return" in seen]
        return {self.atoms.result: observed[0]["return"]} if self.atoms.result and observed else {}

    def _visit(self, event: Event, index: int, values: Values, *, by_call: bool = False) -> Event:
        watched: list[Truth] = []
        conditions = self.atoms.watch(event.mark, event.depth)
        previous, known = self._latest.get(event.depth), dict[int, bool | None]()
        readings = self.atoms.last_readings(event.mark.node, event.depth)
        for number, reading in enumerate(readings, len(self.atoms.conditions)):
            if previous is not None and reading.source is previous.node:
                known[number] = self.replayer.holds_after(previous, reading)
            else:
                conditions[number] = None
        for number, condition in enumerate(conditions):
            if not condition or (by_call and not values and reads_result(condition)):
                watched.append(False)
                continue
            answers = {known.get(number), self.replayer.holds(condition, values)} - {None}
            if (not answers or _reads_memory(condition)) and index < len(self._modelled):
                answers.add(self._modelled[index].watched[number] is True)
            untold = terms.variable(f"untold {index} {number}", None)  # which confirms nothing
            watched.append(True in answers if len(answers) == 1 else untold)
        return event._replace(watched=tuple(watched))

    @cached_property
    def _run(self) -> Outcomes:
        budget = 20 * len(self.trace) + 1_000 if self.has_ended else 3 * self.budget
        return interpret(self.program, self.trace.test, budget=budget, watch=self.atoms.watch)

    @cached_property
    def _modelled(self) -> list[Event]:
        """The interpreter's states, if it follows the run and takes the path of the trace."""
        visits = [event for event in self._run.events if not event.mark.label]
        pairs = zip(visits, self.trace, strict=False)
        agrees = all(event.mark.node is step.node for event, step in pairs)
        return visits if agrees and all(cut.is_bound for cut in self._run.cuts) else []

    def _may_be_endless(self) -> bool:
        """A quick look, since the interpreter is slow: does a late state repeat an earlier one?"""
        shown = [step for step in self.trace if step.has_state]
        if self.trace.result.ending != "over budget" or not shown:
            return False
        *earlier, last = shown
        alike = (repr(step.variables) for step in earlier if step.node is last.node)
        return len(self.trace) < self.budget or repr(last.variables) in alike

    def _cycle(self) -> range | None:
        """The steps that repeat, if the interpreter sees a state recur and the trace agrees."""
        run, nodes = self._run, [event.mark.node for event in self._modelled]
        if run.cuts or not nodes or len(nodes) > len(self.trace):
            return None
        start = len(nodes) - 1
        if run.loops:
            start = min(start, sum(not event.mark.label for event in run.events[: run.loops[0][1]]))
        elif not run.crashes or len(nodes) < len(self.trace):  # else a loop without a statement
            return None
        expected = islice(chain(nodes[:start], cycle(nodes[start:])), len(self.trace))
        agrees = [*expected] == [step.node for step in self.trace]
        return range(start, len(nodes)) if agrees else None


def _reads_memory(condition: Expression) -> bool:
    """A trace shows a string only up to its end, and each pointer's target as a copy."""
    names = (node for node in condition.walk() if isinstance(node, tree.Name))
    return any(name.symbol.kind == "variable" and not name.type.is_arithmetic for name in names)


def _is_beyond_traces(node: tree.Node) -> bool:
    """An element of an array of `char`, which may lie after a NUL, or two addresses compared."""
    if isinstance(node, tree.Index):
        return isinstance(node.array.type, types.Array) and is_text(node.array.type)
    if not isinstance(node, tree.Binary) or node.operator in rules.LOGICAL:
        return False
    return all(
        isinstance(types.decayed(side.type), types.Pointer) and not rules.is_null(side)
        for side in (node.left, node.right)
    )
