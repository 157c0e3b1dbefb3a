"""Run tests on the compiled program, and see which patterns their paths hold."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, count, pairwise

from testlab.generation.coverage.patterns import Pattern
from testlab.model.events import Event
from testlab.programs.parts import parts, renumbered
from testlab.programs.program import Program
from testlab.programs.trace import MAX_MARKS
from testlab.running.native.probes.tracer import PathMark
from testlab.running.records import FULL, Input, Limits, RunRecord
from testlab.running.result import Result
from testlab.suites.calls import Test
from testlab.suites.suite import Suite
from testlab.support.system import progress

MODEST = Limits(steps=10_000, output=1 << 20)
_BATCH = 200
_LONGEST_REMEMBERED = 1_000  # marks in one call
_ABNORMAL = "These tests do not end normally, so they cover nothing"
_FAILING = "These tests fail, so they cover nothing"
_TOO_LONG = f"Only the first {MAX_MARKS:,} marks of these paths count"


def records(
    program: Program, tests: Sequence[Test], limits: Limits, *, with_paths: bool = True
) -> Iterator[RunRecord]:
    return (record for _, record in packed_records(program, tests, limits, with_paths=with_paths))


def packed_records(
    program: Program, tests: Sequence[Test], limits: Limits, *, with_paths: bool = True
) -> Iterator[tuple[Input, RunRecord]]:
    runner = program.traced_with_conditions.runner
    record = runner.record_paths if with_paths else runner.record
    for start in range(0, len(tests), _BATCH):
        inputs = program.pack(tests[start : start + _BATCH])
        yield from zip(inputs, record(inputs, limits), strict=True)


def are_steady(program: Program, inputs: Sequence[Input]) -> list[bool]:
    """Whether each test ends normally or aborts, twice alike."""
    pairs = program.runner.record_twice(inputs)
    return [a.has_ended and a.behaviour == b.behaviour for a, b in pairs]


def is_starved(record: RunRecord) -> bool:
    """Whether a `scanf` or `fgets` failed unnoticed, so that the run may rest on unset memory."""
    return record.probes[-1:] == b"\1"


def is_complete(record: RunRecord) -> bool:
    """Whether the whole path was kept."""
    return len(path_of(record)) < MAX_MARKS


def path_of(record: RunRecord) -> Sequence[int]:
    return array("i", record.events)


def run_paths(
    program: Program, tests: Sequence[Test], limits: Limits = MODEST
) -> list[tuple[Result, list[Event] | None]]:
    """What each test does, and its path unless that is too long to keep."""
    marks, found = program.marks, []
    for test, record in zip(tests, records(program, tests, limits), strict=True):
        events = [Event(True, marks[n], *place) for n, place in placed(program, path_of(record))]
        found.append((program.result(record, test), events if is_complete(record) else None))
    return found


def placed(program: Program, path: Iterable[int]) -> Iterator[tuple[int, tuple[int, int, int]]]:
    """Each mark's number, with its frame, call and depth."""
    marks = program.marks
    stack: list[tuple[str, tuple[int, int, int]]] = []
    frames, call = count(), -1
    for number in path:
        function, node, _, _ = marks[number]
        if node.kind == "entry" or not stack:
            if not stack and (function == program.entry or program.is_module):
                call += 1
            stack.append((function, (next(frames), call, len(stack))))
        while stack[-1][0] != function and len(stack) > 1:  # left by `longjmp`
            stack.pop()
        yield number, stack[-1][1]
        if node.kind == "exit":
            stack.pop()


class Meter:
    """Says which of some patterns a run holds. It remembers the calls and frames that recur."""

    def __init__(self, program: Program, patterns: Iterable[Pattern]) -> None:
        self.program = program
        self._marks = program.marks
        self._numbers = numbers = {mark: number for number, mark in self._marks.items()}
        self._points: dict[int, list[Pattern]] = defaultdict(list)
        self._chains: dict[int, list[tuple[Pattern, set[int]]]] = defaultdict(list)
        self._kinds: set[bool] = set()  # the values of `spans_frames` among the chains
        noticed = set()  # many patterns share one set of breakers
        for pattern in patterns:
            own = [numbers[mark] for mark in pattern.marks]
            if len(own) == 1:
                self._points[own[0]].append(pattern)
            else:
                self._chains[own[-1]].append((pattern, set(own)))
                noticed |= {frozenset(pattern.marks), pattern.breakers}
                self._kinds.add(pattern.spans_frames)
        self._noticed = {numbers[mark] for marks in noticed for mark in marks}
        self._known: dict[tuple[bool, tuple[int, ...]], list[Pattern]] = {}
        self._known_calls: dict[tuple[int, ...], frozenset[Pattern]] = {}

    def read_all(self, suite: Suite) -> tuple[list[frozenset[Pattern]], dict[str, list[str]]]:
        """What each test holds, and the names of any that could not be measured, by reason."""
        credits, remarks = {}, defaultdict[str, list[str]](list)
        with progress("Measuring", len(suite), "tests") as advance:
            for test, record in self._runs(suite):
                counts = record.is_normal or (record.is_abort and test.expects_abort)
                counts &= not (suite.is_in_c and record.status)
                credits[test.name] = self.read(record) if counts else frozenset()
                if not counts:
                    remarks[_FAILING if suite.is_in_c else _ABNORMAL].append(test.name)
                elif not is_complete(record):
                    remarks[_TOO_LONG].append(test.name)
                advance(1)
        return [credits[name] for name in suite.names], remarks

    def _runs(self, suite: Suite) -> Iterator[tuple[Test, RunRecord]]:
        """The marks in each record are numbered as the program's own."""
        for own, tests in parts(self.program, suite) if suite else ():
            runs = records(own, tests, FULL, with_paths=bool(self._chains))
            if own is not self.program:
                runs = map(partial(self._renumber, renumbered(own.marks, self._marks)), runs)
            yield from zip(tests, runs, strict=True)

    def _renumber(self, numbers: dict[int, int], record: RunRecord) -> RunRecord:
        flags = bytearray(len(self._marks))
        for number in numbers.keys() & compress(count(), record.probes):
            flags[numbers[number]] = 1
        path = array("i", [numbers[number] for number in path_of(record) if number in numbers])
        return record._replace(probes=bytes(flags), events=path.tobytes())

    def may_hold(self, record: RunRecord, patterns: Iterable[Pattern]) -> bool:
        """A quick check that the run passes all of their marks, in whatever order."""
        return all(
            record.probes[self._numbers[mark]] for pattern in patterns for mark in pattern.marks
        )

    def read(self, record: RunRecord) -> frozenset[Pattern]:
        """Single marks are always exact. Longer patterns are sought in the path that was kept."""
        reached = compress(count(), record.probes)
        found = [pattern for number in reached for pattern in self._points.get(number, ())]
        calls = self._calls(tuple(path_of(record))) if self._chains else []
        return frozenset(found).union(*map(self._read_call, calls))

    def _calls(self, path: tuple[int, ...]) -> list[tuple[int, ...]]:
        """The path of each call of the entry, or the whole path if the entry is recursive."""
        if self.program.is_module:
            return [path]
        graph = self.program.entry_graph
        entry = self._numbers.get(PathMark(self.program.entry, graph.entry))
        exit = self._numbers.get(PathMark(self.program.entry, graph.exit))
        starts = [0]
        for _ in range(path[1:].count(entry)):
            starts.append(path.index(entry, starts[-1] + 1))
            if path[starts[-1] - 1] != exit:
                return [path]
        return [path[start:end] for start, end in pairwise([*starts, len(path)])]

    def _read_call(self, path: tuple[int, ...]) -> frozenset[Pattern]:
        if (known := self._known_calls.get(path)) is None:
            known = self._read_chains(path)
            if len(path) <= _LONGEST_REMEMBERED:
                self._known_calls[path] = known
        return known

    def _read_chains(self, path: Sequence[int]) -> frozenset[Pattern]:
        found = []
        for spans_frames in self._kinds:
            scopes = defaultdict(list)
            for number, (frame, call, _) in placed(self.program, path):
                if number in self._noticed:
                    scopes[call if spans_frames else frame].append(number)
            for scope in set(map(tuple, scopes.values())):
                key = spans_frames, scope
                if key not in self._known:
                    self._known[key] = self._match(*key)
                found += self._known[key]
        return frozenset(found)

    def _match(self, spans_frames: bool, scope: tuple[int, ...]) -> list[Pattern]:
        passed = {number: Event(True, self._marks[number], 0) for number in set(scope)}
        events = [passed[number] for number in scope]
        return [
            pattern
            for last in passed
            for pattern, needed in self._chains.get(last, ())
            if pattern.spans_frames == spans_frames and needed <= passed.keys()
            if pattern.occurs_within(events) is True
        ]
