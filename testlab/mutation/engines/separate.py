"""The `compile` engine: build each mutant from its own text. It is the reference for the others."""

import re
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from testlab.c.standards import with_standard
from testlab.c.unit import read_unit
from testlab.mutation.mutant import Mutant
from testlab.mutation.schemata.rows import OVERFLOW, in_parallel
from testlab.mutation.table import Cell
from testlab.programs.original import Original
from testlab.running.batch import Job
from testlab.running.runner import Runner
from testlab.running.target import Target
from testlab.support.errors import CompileError, UnsupportedError
from testlab.support.system import Scratch

_kept: WeakKeyDictionary[Mutant, Runner] = WeakKeyDictionary()


def fill(mutants: Sequence[Mutant], original: Original) -> list[str]:
    tests = original.batch

    def compile_and_run(group: list[Mutant]) -> list[bytes]:
        (mutant,) = group
        try:
            runner = build_alone(mutant)
        except (CompileError, UnsupportedError) as error:
            message = f"testlab cannot build its own mutant {mutant.id}.\n{error}"
            raise UnsupportedError(message) from None
        return runner.judge(tests, [Job(tests.every_test)])

    rows = in_parallel("Compiling", compile_and_run, [[mutant] for mutant in mutants])
    return [rows[mutant].decode().replace(OVERFLOW, Cell.CRASHED) for mutant in mutants]


def build_alone(mutant: Mutant) -> Runner:
    """The build is kept for one that no metamutant can hold, such as a faulty version."""
    runner = _kept.get(mutant) or Runner(target_of(mutant), uncounted=helper_of(mutant))
    if not mutant.sites:
        _kept[mutant] = runner
    return runner


def target_of(mutant: Mutant, *, spans: bool = False) -> Target:
    """The mutant's own text, read afresh. It is called and observed just as the original is."""
    program, sources, edited = mutant.program, mutant.sources, mutant.edit.span.file
    with Scratch() as scratch:
        folder = sources.write(scratch)
        units = [
            read_unit(with_standard(sources, unit.standard), file, folder, spans=spans)
            if edited in unit.files
            else unit
            for unit, file in zip(program.units, sources.units, strict=True)
        ]
    return Target(sources, units, program.interface, program.tolerance)


def helper_of(mutant: Mutant) -> str:
    """The name of a helper such as `abs_of`. It stands for an operator, so its call is no step."""
    found = re.search(r"(\w+)\(", mutant.edit.prelude)
    return found[1] if found else ""
