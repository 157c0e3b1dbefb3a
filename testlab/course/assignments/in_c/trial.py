"""Run an answer in C on the correct program and on each version, so that it cannot tell which.

Each is linked into a program of its own, which holds no other. All get the same tests, names and
limits, in an order that the answer cannot foresee. No run is chosen by the result of another.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from testlab.c import libc
from testlab.course.assignments.failings import ENOUGH_TO_GUESS, Failings
from testlab.course.assignments.in_c.counting import CallCounter, calls_in, new_log
from testlab.course.assignments.in_c.reading import Entrant, read_answer
from testlab.mutation.engines.separate import target_of
from testlab.mutation.records import mutants_from, program_from
from testlab.programs.c_tests.survey import choosing_row
from testlab.programs.c_tests.trials import how_it_failed
from testlab.programs.program import Program
from testlab.running.endings import Ending
from testlab.running.native.build import Executable, compile_unit, unit_texts, used_names
from testlab.running.native.linking import link, link_many
from testlab.running.native.probes.choosing import WAYS
from testlab.running.native.runtime_cache import runtime_object
from testlab.running.native.support import Support
from testlab.running.records import FILL, Limits, RunRecord
from testlab.running.runner import Runner, Tests
from testlab.running.target import Target
from testlab.suites.calls import Test
from testlab.support.errors import CompileError, LabError, UnsupportedError
from testlab.support.system import Scratch

_EXPLAINED = 10  # wrong tests
# The correct program is built in two ways, and half of the versions in each. A test that bets on
# machine code must then be lucky twice.
_PLAIN, _OPTIMISED = "", " "  # in place of ids, so that no version can have them
_CORRECT = {_PLAIN: (), _OPTIMISED: ("-O1",)}
_compiled_once = lru_cache(8)(compile_unit)


class Setting(NamedTuple):
    """What answers are tried on. The first three are records, as JSON."""

    program: str
    outline: str
    versions: str
    steps: int


class Lineup:
    """The correct program and its versions, each compiled once for a whole class."""

    def __init__(self, setting: Setting) -> None:
        program = program_from(json.loads(setting.program))
        versions = mutants_from(program, json.loads(setting.versions))
        self.outline, self.ids = program_from(json.loads(setting.outline)), versions.ids
        self.limits = Limits(setting.steps, output=1 << 20, seconds=2)
        self.targets: dict[str, Target] = dict.fromkeys(_CORRECT, program)
        self.targets |= {version.id: target_of(version) for version in versions}
        units = [unit for target in self.targets.values() for unit in target.units]
        self.library = libc.library_names(units)
        self._options = _CORRECT | dict(zip(self.ids, cycle(_CORRECT.values())))
        public = {function.name for unit in self.outline.units for function in unit.functions}
        self.probes = [CallCounter(public, setting.program)]
        self._secret = setting.versions
        self._objects: dict[object, list[Scratch]] = {}
        # An empty answer, so that a fault of the assignment shows now, and is no student's.
        self.failings(Entrant("first.c", {"first.c": "void test_first(void) {}"}, 1))

    def failings(self, entrant: Entrant) -> Failings:
        reading = read_answer(self.outline, entrant)
        tests, names = _BuiltTests(self, reading.program), reading.names
        rows = tests.rows([[name] for name in names])
        runners, failing = tests.on_every_version(), defaultdict[str, set[str]](set)
        if not entrant.is_run:
            return Failings(names, {}, {}, reading.notes)
        # The correct builds run twice, so a test that fails by chance is likely to be wrong.
        order = [*runners, *_CORRECT]
        Random(repr((self._secret, entrant))).shuffle(order)
        calls = {}
        for id in order:
            records = runners[id].record(rows)
            failing[id].update(_failed(names, records))
            calls[id] = dict(zip(names, map(calls_in, records), strict=True))
        failed = set[str]().union(*map(failing.pop, _CORRECT))
        wrong = dict.fromkeys((name for name in names if name in failed), "failed")
        for name in list(wrong)[:_EXPLAINED]:
            wrong[name] = how_it_failed(runners[_PLAIN], rows[names.index(name)])
        needs_order = is_guess = False
        if wrong and len(names) > 1:
            (all_in_order,) = runners[_PLAIN].record(tests.rows([names]))
            needs_order = all_in_order.has_passed
        if wrong and len(names) >= ENOUGH_TO_GUESS:  # the outline's functions all give 0
            not_zero = set(_failed(names, tests.on_outline.record(rows)))
            is_guess = not_zero < wrong.keys()
        return Failings(names, wrong, dict(failing), reading.notes, needs_order, calls, is_guess)

    def objects(self, id: str, tested: Program, support: Support) -> list[Scratch]:
        """A version's own units. They change only if the tests define a name that they use."""
        key = id, libc.defined_names(tested.units) & self.library, support.shared
        if key not in self._objects:
            target, count = self.with_tests(id, tested), len(self.outline.units)
            texts = islice(unit_texts(target, self.probes, new_log(), support), count)
            pairs = zip(target.units, texts, strict=False)
            self._objects[key] = [compile_unit(*pair, *self._options[id]) for pair in pairs]
        return self._objects[key]

    def with_tests(self, id: str, tested: Program) -> Target:
        """A version in place of the outline. Its sources are never written to a file."""
        version, count = self.targets[id], len(self.outline.units)
        sources = replace(
            tested.sources,
            units=version.sources.units + tested.sources.units[count:],
            headers=tested.sources.headers + version.sources.headers,
        )
        units = version.units + tested.units[count:]
        target = Target(sources, units, tested.interface, tested.tolerance)
        target.found_tests = tested.found_tests
        return target


class _BuiltTests:
    """An answer's own object files, which are compiled with nothing in sight but the outline."""

    def __init__(self, lineup: Lineup, tested: Program) -> None:
        self._lineup, self._tested, self._log = lineup, tested, new_log()
        self._support = Support(tested.sources, libc.defined_names(tested.units))
        self._is_isolated = self._support.needs_isolation(used_names(tested) | lineup.library)
        texts = unit_texts(tested, lineup.probes, self._log, self._support)
        pairs, count = list(zip(tested.units, texts, strict=True)), len(lineup.outline.units)
        self._own = [compile_unit(*pair) for pair in pairs[count:]]
        self._plain, folder = self._support.objects(), Scratch()
        link(tested, self._objects([_compiled_once(*pair) for pair in pairs[:count]]), folder.path)
        # How to leave tests out is learnt on the outline, so the choice can carry no secret.
        empty = [choosing_row(tested.found_tests, way, []) for way in WAYS]
        self.on_outline = self._runner(tested, folder)
        records = self.on_outline.record(empty)
        fit = (way for way, record in zip(WAYS, records, strict=True) if record.has_passed)
        self._way = next(fit, WAYS[0])

    def rows(self, groups: Sequence[Sequence[str]]) -> list[Test]:
        found = self._tested.found_tests
        return [choosing_row(found, self._way, names if found.tests else []) for names in groups]

    def on_every_version(self) -> dict[str, Runner]:
        lineup, tested = self._lineup, self._tested
        targets = {id: lineup.with_tests(id, tested) for id in lineup.targets}
        try:
            programs = [self._objects(lineup.objects(id, tested, self._support)) for id in targets]
            folders = link_many(list(targets.values()), programs)
        except (CompileError, UnsupportedError):  # whose words may quote the program
            raise LabError(
                "The tests define a name that the program or the C library has too. "
                "Make the helpers `static`."
            ) from None
        return dict(zip(targets, map(self._runner, targets.values(), folders), strict=True))

    def _objects(self, program: list[Scratch]) -> list[Path]:
        units = [unit.path / "unit.o" for unit in program + self._own]
        return [runtime_object(), *units, *self._plain]

    def _runner(self, target: Target, folder: Scratch) -> Runner:
        executable = Executable(folder, self._is_isolated, True, self._log, 0)
        return _Limited(target, executable, self._lineup.limits)


class _Limited(Runner):
    """A runner for a program that is built already, in which every run has the same limits."""

    def __init__(self, target: Target, executable: Executable, limits: Limits) -> None:
        self.target, self.executable, self._limits = target, executable, limits

    def record(
        self, tests: Tests, limits: Limits | None = None, *, epoch: int = 0, fill: int = FILL
    ) -> list[RunRecord]:
        records = super().record(tests, self._limits)
        if any(record.ending is Ending.OUT_OF_TIME for record in records):
            raise LabError("A test waits for something, or spends seconds inside the C library.")
        return records


def _failed(names: Sequence[str], records: Sequence[RunRecord]) -> list[str]:
    return [name for name, record in zip(names, records, strict=True) if not record.has_passed]
