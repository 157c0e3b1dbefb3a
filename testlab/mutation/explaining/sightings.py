"""Run a C test on the original and on a mutant, and find the values that it sees differ."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from testlab.c import tree
from testlab.c.naming import symbols_in
from testlab.c.source import decode
from testlab.mutation.explaining.differences import unequal_parts
from testlab.mutation.mutant import Mutant
from testlab.mutation.schemata.metamutant import Metamutant
from testlab.mutation.schemata.switches import Switches
from testlab.programs.trace import Recording, TraceEvent
from testlab.running.batch import Batch, Job
from testlab.running.native.probes.showing import Showing, Shown
from testlab.running.native.probes.tracer import Numbering
from testlab.running.native.probes.watch import StateReader
from testlab.running.records import RunRecord
from testlab.running.result import brief
from testlab.running.runner import Runner
from testlab.suites.assertions import Assertions, Look
from testlab.suites.c_tests import CTest
from testlab.suites.values import Value

_WIDTH = 60  # of a value in a sentence


class Sighting(NamedTuple):
    """A value that differs between the two runs. We have no texts of files and standard error."""

    shown: Shown
    part: str  # the way from the whole value to the part that differs, such as `.data[2]`
    original: str
    mutant: str


class Sightings(NamedTuple):
    got: list[Sighting]  # from the module, in the order of the run
    looked_at: list[Sighting]  # by assertions; those that one looks at directly come first
    are_runs_alike: bool  # even where we cannot put a difference in words


class Onlooker:
    """Mutants of a test program, built so that some of its tests show what they see."""

    def __init__(self, mutants: Sequence[Mutant], chosen: Sequence[CTest]) -> None:
        program, names = mutants[0].program, {name for test in chosen for name in test.functions}
        found = program.found_tests
        code, tests = found.code, {test.function for test in found.tests} - {found.main}
        assertions = Assertions(found)
        others = {t.function for t in found.tests if names.isdisjoint([t.name, "main"])} & tests
        nodes = [node for function in set(code.functions) - others for node in function.walk()]
        self._uses = {node: assertions.looks[node] for node in nodes if node in assertions.looks}
        calls: dict[tree.Node, bool] = {}
        for call in (node for node in nodes if isinstance(node, tree.Call)):
            symbol = next(symbols_in(call.callee), None)
            if symbol and symbol.start != tree.LIBRARY and code.definition(symbol) not in tests:
                calls[call] = symbol.kind != "function" or code.is_under_test(symbol)
        looks = {node: use is Look.CONTENTS for node, use in self._uses.items()}
        self._probe = Showing(calls, assertions.callbacks - tests, looks)
        self._switches = Switches(mutants)
        self._runner = Runner(program, [Metamutant(self._switches), self._probe])

    def sightings(self, test: CTest, mutant: Mutant) -> Sightings | None:
        """None if the runs are too long to follow.

        The original runs twice, so that what differs anyway, as the time does, is left out.
        """
        batch = Batch.to_record(self._runner.target.pack([test]))
        numbers = 0, self._switches.numbers.get(mutant.id, 0), 0
        records = self._runner.trace(batch, [Job(batch.every_test, number) for number in numbers])
        old, new, again = runs = [_Run(record, self._probe.shown) for record in records]
        if not all(run.is_whole for run in runs):
            return None
        is_one_path = [event.mark for event in old.events] == [event.mark for event in new.events]
        pairs = list(_unequal_events(old, new, again))
        seen: dict[int, Sighting] = {}
        for ours, theirs in pairs:
            shown = old.shown[ours.mark]
            is_bound = shown.role == "look" and self._uses[shown.node] is Look.LOOP
            if is_bound and len(old.by_mark[ours.mark]) != len(new.by_mark[ours.mark]):
                continue  # it is not checked, but only says how often to go round
            if shown.role in ("call", "errors"):
                seen.setdefault(ours.mark, Sighting(shown, "", "", ""))
            elif ours.mark not in seen:
                parts = unequal_parts("", shown.type, old.value(ours), new.value(theirs), _WIDTH)
                for part, before, after in islice(parts, 1):
                    seen[ours.mark] = Sighting(shown, part, before, after)
        got = [one for one in seen.values() if one.shown.role != "look"]
        looked_at = [one for one in seen.values() if one.shown.role == "look"]
        looked_at.sort(key=lambda one: self._uses[one.shown.node] in (Look.STORED, Look.LOOP))
        if is_one_path and not pairs:
            got += islice(_printed(old, new, again), 1)
        has_same_lapses = old.record.lapses == new.record.lapses  # such as a missing result
        ends_alike = has_same_lapses and old.record.output == new.record.output
        return Sightings(got, looked_at, is_one_path and ends_alike and not pairs)


class _Run:
    """What one run showed."""

    def __init__(self, record: RunRecord, shown: list[Shown]) -> None:
        self.record, self.shown = record, shown
        self.events = list(Recording(record, Numbering({})).events)
        self.by_mark: dict[int, list[TraceEvent]] = defaultdict(list)
        for event in self.events:
            self.by_mark[event.mark].append(event)
        self.is_whole = record.has_passed and all(event.state >= 0 for event in self.events)

    def value(self, event: TraceEvent) -> Value:
        value: Value = self.shown[event.mark].value_at(self.record.states, event.state)
        return value

    def printed(self, event: TraceEvent) -> bytes:
        return self.record.output[: StateReader(self.record.states, event.state).number()]


def _unequal_events(old: _Run, new: _Run, again: _Run) -> Iterator[tuple[TraceEvent, TraceEvent]]:
    """Each time that the original comes to a place is paired with the same time of the mutant."""
    turns = {n: zip(new.by_mark[n], again.by_mark[n], strict=False) for n in old.by_mark}
    for ours in old.events:
        theirs, repeated = next(turns[ours.mark], (ours, ours))
        if ours.digest != theirs.digest and ours.digest == repeated.digest:
            yield ours, theirs


def _printed(old: _Run, new: _Run, again: _Run) -> Iterator[Sighting]:
    """The first line that differs in what is printed by the end of each call."""
    if old.record.output == new.record.output:
        return
    for ours, theirs, repeated in zip(old.events, new.events, again.events, strict=False):
        shown, texts = old.shown[ours.mark], (old.printed(ours), new.printed(theirs))
        if shown.role == "call" and texts[0] != texts[1] and texts[0] == again.printed(repeated):
            lines = zip_longest(*(decode(text).splitlines(True) for text in texts), fillvalue="")
            before, after = next(pair for pair in lines if pair[0] != pair[1])
            yield Sighting(shown, "", brief(before, _WIDTH), brief(after, _WIDTH))
