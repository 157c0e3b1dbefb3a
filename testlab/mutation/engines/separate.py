"""The `compile` engine: build each mutant from its own text. It is the reference for the others."""

import re
from collections.abc import Sequence
from functools import partial
from typing import TypeVar
from weakref import WeakKeyDictionary

from testlab.c import libc
from testlab.c.unit import read_unit
from testlab.mutation.mutant import Mutant
from testlab.programs.original import Original
from testlab.running.batch import Batch, Job
from testlab.running.native.build import Executable, build
from testlab.running.native.instrumenter.instrumenter import Instrumenter
from testlab.running.runner import Runner
from testlab.support.errors import CompileError, UnsupportedError
from testlab.support.system import Scratch, Threads, progress

Writer = TypeVar("Writer", bound=Instrumenter)
_kept: WeakKeyDictionary[Mutant, Executable] = WeakKeyDictionary()


def fill(mutants: Sequence[Mutant], original: Original) -> list[str]:
    rows = []
    with Threads() as pool, progress("Compiling", len(mutants), "mutants") as advance:
        for row in pool.map(partial(_row, original.batch), mutants):
            rows.append(row)
            advance(1)
    return rows


def _row(batch: Batch, mutant: Mutant) -> str:
    try:
        runner = build_alone(mutant)
    except (CompileError, UnsupportedError) as error:
        raise UnsupportedError(
            f"testlab cannot build its own mutant {mutant.id}.\n{error}"
        ) from None
    (row,) = runner.judge(batch, [Job(batch.every_test)])
    return row.decode().replace("S", "C")


def build_alone(mutant: Mutant) -> Runner:
    """The build is kept for one that no metamutant can hold, such as a faulty version."""
    built = _kept.get(mutant) or build(writers_of(mutant, Instrumenter), mutant.program.interface)
    if not mutant.sites:
        _kept[mutant] = built
    return Runner(mutant.program, built)


def writers_of(mutant: Mutant, kind: type[Writer], *, spans: bool = False) -> list[Writer]:
    """An instrumenter for each unit of the mutant's own text."""
    program, sources = mutant.program, mutant.sources
    with Scratch() as folder:
        sources.write(folder)
        units = [
            unit if unit.file is file else read_unit(sources, file, folder, spans=spans)
            for unit, file in zip(program.units, sources.units, strict=True)
        ]
    # A helper such as `abs_of` stands for an operator, so calling it is no step.
    helper = "".join(re.findall(r"(\w+)\(", mutant.edit.prelude)[:1])
    defined = libc.defined_names(units)
    return [kind(sources, unit, defined, helper) for unit in units]
