"""The program of an assignment, with the rules for the tests that students may run on it."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from testlab.c.source import encode
from testlab.course.assignments.outline import outline_of, public_headers
from testlab.generation.search.hints import hints
from testlab.model.interpreter.interpreter import interpret
from testlab.mutation.engines.separate import build_alone
from testlab.mutation.mutant import Mutants
from testlab.mutation.records import mutants_from, program_from
from testlab.programs.conditions import assumption
from testlab.programs.program import Program
from testlab.running.records import Limits
from testlab.suites.calls import Test


def write_program(program: Program, folder: Path) -> None:
    """Its sources, and the data files that it opens in its own folder."""
    home = (program.sources.write(folder) / program.sources.units[0].name).parent
    for name, contents in program.interface.own_files.items():
        if contents is None or name.startswith(("/", "../")):
            continue
        if name.endswith("/"):
            (home / name).mkdir(parents=True, exist_ok=True)
        else:
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(encode(contents))


class Subject:
    """A trusted subject runs answers in C with no sandbox: they are the user's own."""

    def __init__(
        self,
        program: Program,
        assume: str,
        steps: int,
        outline: Mapping[str, Any] | None = None,
        *,
        is_trusted: bool = False,
    ) -> None:
        self.program, self.assume, self.is_trusted = program, assume, is_trusted
        self._outline = outline
        self.runner_of = lru_cache(512)(build_alone)
        self.uses_files = program.interface.uses_files
        self.limits = Limits(steps, output=1 << 20, seconds=2)
        self.patient_limits = self.limits._replace(steps=20 * steps)  # for a mutant
        self._assumption = assumption(program, assume)
        self._mutants = lru_cache(64)(lambda text: mutants_from(program, json.loads(text)))

    def mutants(self, records: Sequence[Mapping[str, Any]]) -> Mutants:
        """The same object each time, so that a whole class shares one metamutant."""
        return self._mutants(json.dumps(records))

    def allows(self, test: Test) -> bool:
        if not self._assumption:
            return True
        run = interpret(self.program, test, self._assumption, only_assumption=True)
        return run.allowed is True and run.assumed == len(test.calls)

    @cached_property
    def outline(self) -> Program:
        if self._outline:
            return program_from(self._outline)
        return outline_of(self.program, public_headers(self.program))

    @cached_property
    def has_state(self) -> bool:
        return hints(self.program).has_state
