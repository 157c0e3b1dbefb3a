"""The commands `mutants` and `run`."""

import sys
from contextlib import nullcontext, suppress
from typing import Any

import click

import testlab as tl
from testlab.cli import options, report
from testlab.cli.common import load, own_suite, print_json, rows_of
from testlab.cli.outputs import check_outputs
from testlab.mutation.engines import ENGINES
from testlab.mutation.matrix import run_for_score, run_reusing
from testlab.mutation.table import POINTS
from testlab.programs.c_tests.mains import NoTestsError
from testlab.programs.c_tests.reading import files_of_tests
from testlab.support.cache import keeping_builds
from testlab.support.system import Threads
from testlab.views.reports.report import report as save_report
from testlab.views.reports.report import report_path


@click.command()
@options.program
@options.entry
@options.flags
@options.as_json
@options.operators
@click.option("--write", metavar="DIR", help="Save each mutant in DIR as ID.c.")
@click.option("--diff", is_flag=True, help="Show each mutant as a diff.")
def mutants(
    program: tuple[str, ...],
    entry: str | None,
    operators: str,
    as_json: bool,
    write: str | None,
    diff: bool,
    **flags: Any,
) -> None:
    """List the mutants of PROGRAM."""
    made = tl.mutate(load(program, entry=entry, **flags), operators)
    if write is not None:
        made.save(write)
    if as_json:
        print_json(mutants=[mutant.to_record() for mutant in made])
    else:
        click.echo(report.mutants(made, diff=diff))
        if write is not None:
            click.echo(f"Saved in {write}.")


@click.command()
@options.program
@options.entry
@options.flags
@options.as_json
@options.operators
@options.tests
@click.option("--engine", default="schemata", metavar="NAME", help=f"One of {', '.join(ENGINES)}.")
@click.option(
    "--compare",
    default="output",
    metavar="POINT",
    help=f"output, or for weak mutation one of {', '.join(POINTS)}.",
)
@options.outputs
@options.tolerance
@options.skip_failing
@click.option("--min-score", type=float, metavar="N", help="Exit with 1 below this score (0 to 1).")
@click.option("--save", metavar="FILE", help="Save the matrix for testlab.load_matrix.")
@click.option("--report", "report_file", metavar="FILE", help="Write a report, as .html or .json.")
@click.option("--fresh", is_flag=True, help="Run every cell, and keep none for the next run.")
def run(
    program: tuple[str, ...],
    entry: str | None,
    operators: str,
    as_json: bool,
    tests: str | None,
    engine: str,
    compare: str,
    outputs: str,
    tolerance: float | None,
    skip_failing: bool,
    min_score: float | None,
    save: str | None,
    report_file: str | None,
    fresh: bool,
    **flags: Any,
) -> None:
    """Run a suite on the mutants of PROGRAM, and give its score."""
    if min_score is not None and not 0 <= min_score <= 1:
        raise tl.LabError(f"--min-score is from 0 to 1, such as 0.9, and {min_score:g} is not.")
    if report_file is not None:
        report_path(report_file)
    written = {"--save": save, "--report": report_file}
    check_outputs(written, program, tests)
    shows_cells = as_json or save is not None or report_file is not None
    keeping = keeping_builds() if engine == "schemata" else nullcontext()  # others build too much
    try:
        with keeping:
            loaded = load(program, entry=entry, outputs=outputs, tolerance=tolerance, **flags)
            check_outputs(written, (), loaded.tests_file)  # a subject's own suite
            suite, made = _suite_and_mutants(loaded, tests, operators)
            if shows_cells or (engine, compare) != ("schemata", "output"):
                matrix = (tl.run if fresh else run_reusing)(
                    made, suite, engine=engine, compare=compare, skip_failing=skip_failing
                )
            else:
                matrix = run_for_score(made, suite, skip_failing=skip_failing, reuses=not fresh)
    except tl.OriginalFailsError as error:
        if as_json:
            print_json(
                tests=suite.names, compare=compare, score=None, mutants=[], failing=error.failures
            )
        raise
    if as_json:
        print_json(
            tests=matrix.suite.names,
            compare=compare,
            score=matrix.score,
            mutants=rows_of(matrix),
            failing=matrix.skipped,
            functions=[function._asdict() for function in matrix.functions],
            without_checks=matrix.without_checks,
            without_own_kills=matrix.without_own_kills,
        )
        click.echo(report.skipped(matrix), err=True, nl=False)
    else:
        click.echo(report.matrix(matrix))
    if save is not None:
        matrix.save(save)
    if report_file is not None:
        save_report(matrix, report_file)
        click.echo(f"The report is in {report_file}.", err=as_json)
    if min_score is not None and matrix.score < min_score:
        click.echo(f"The score {matrix.score:.4f} is below the minimum of {min_score:g}.", err=True)
        sys.exit(1)


def _suite_and_mutants(
    program: tl.Program, tests: str | None, operators: str
) -> tuple[tl.Suite, tl.Mutants]:
    """Tests in C must be compiled to be told apart, so we mutate while the compiler works."""
    given = (program.tests_file or program.c_tests) if tests is None else tests
    files = files_of_tests(given, program.sources)
    if not files:
        return own_suite(program, tests), tl.mutate(program, operators)
    with suppress(NoTestsError):  # the suite reports that
        program.test_program(files[0])  # reading is Python's work, and would only compete
    with Threads(1) as pool:
        suite = pool.submit(program.suite, files)
        mutants = tl.mutate(program, operators)
        return suite.result(), mutants
