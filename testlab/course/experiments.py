"""`experiments`: the experiment on sampling and selection, over many programs."""

import os
import warnings
from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import closing
from typing import TYPE_CHECKING, Any, Unpack

from testlab.course.executors import completed
from testlab.generation.search.random_pool import pool
from testlab.mutation.generate import mutate
from testlab.mutation.matrix import run
from testlab.mutation.records import program_from, program_record
from testlab.mutation.studies.experiment import experiment
from testlab.mutation.studies.strategies import named_strategies
from testlab.programs.loading import load
from testlab.programs.options import BuildOptions
from testlab.programs.program import Program
from testlab.suites.c_tests import c_tests_from, c_tests_record
from testlab.suites.suite import to_records
from testlab.support.arguments import whole
from testlab.support.errors import LabError, LabWarning, SetupError
from testlab.support.system import progress

if TYPE_CHECKING:
    import pandas

Given = Program | str | os.PathLike[str]


def experiments(
    programs: Given | Iterable[Given],
    strategies: Any,
    *,
    size: int = 300,
    seeds: int = 30,
    executor: Executor | None = None,
    **options: Unpack[BuildOptions],
) -> "pandas.DataFrame":
    """Run `experiment` on each program, with a pool of `size` tests, and join the tables.

    A project's own tests in C are its whole pool.
    A program that cannot be run is left out, with a warning. The default is local processes.
    Those that are not loaded yet get the `options`, as in `load`.
    """
    import pandas

    settings = (
        named_strategies(strategies),
        whole("size", size, least=1),
        whole("seeds", seeds, least=1),
    )
    jobs: dict[str, tuple[Any, ...]] = {}
    problems: dict[str, str] = {}
    if isinstance(programs, Program | str | os.PathLike):
        programs = [programs]
    for given in programs:
        name = given.name if isinstance(given, Program) else str(given)
        if name in jobs:
            name += f" ({len(jobs) + 1})"
        try:  # a worker gets the text, since it may not share this machine's files
            program = given if isinstance(given, Program) else load(given, **options)
            suite = program.suite(None if program.tests_file or program.c_tests else [])
            tests = c_tests_record(suite.c_tests) if suite.c_tests else to_records(suite)
            jobs[name] = program_record(program), tests, *settings
        except SetupError:
            raise
        except LabError as error:
            problems[name] = str(error)
    tables: dict[str, Any] = {}
    with (
        progress("Experimenting", len(jobs), "programs") as advance,
        closing(completed(executor, _table, jobs)) as finished,
    ):
        for name, found in finished:
            if isinstance(found, str):
                problems[name] = found
            else:
                tables[name] = found
            advance(1)
    reasons = [f"{name} is left out. {problems[name]}" for name in sorted(problems)]
    if not tables:
        raise LabError("\n".join(reasons) or "There are no programs. Give at least one.")
    for reason in reasons:
        warnings.warn(reason, LabWarning, stacklevel=2)
    ordered: dict[str, pandas.DataFrame] = {name: tables[name] for name in jobs if name in tables}
    return pandas.concat(ordered, names=["program"])


def _table(record: Any, tests: Any, strategies: Any, size: int, seeds: int) -> Any:
    """The table, or the reason why there is none."""
    try:
        program = program_from(record)
        suite = c_tests_from(tests) if isinstance(tests, dict) else pool(program, size, tests)
        matrix = run(mutate(program), suite, skip_failing=True)
        return experiment(matrix, strategies, seeds=seeds).to_pandas()
    except SetupError:
        raise
    except LabError as error:
        return str(error)
