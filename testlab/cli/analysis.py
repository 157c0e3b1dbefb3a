"""The command `analyse`."""

import sys
from pathlib import Path

import click

import testlab as tl
from testlab.cli.common import analysis, load, print_json
from testlab.suites.suite import to_records


@click.command()
@analysis
@click.option("--tests", metavar="SUITE", help="Tests to start from. None are needed.")
@click.option("--relations", metavar="FILE", help="A TOML file. Some subjects have their own.")
@click.option("--operators", metavar="LIST", help="The default is sufficient,SDL.")
@click.option("--assume", metavar="EXPR", help="A C condition that the inputs satisfy.")
@click.option("--outputs", default="", metavar="LIST", help="Globals that count as behaviour.")
@click.option("--seed", default=0, metavar="N", help="Another seed gives other tests.")
@click.option("-o", "--output", metavar="DIR", help="The default is a new folder, NAME-analysis.")
def analyse(
    program: tuple[str, ...],
    entry: str | None,
    as_json: bool,
    tests: str | None,
    relations: str | None,
    operators: str | None,
    assume: str | None,
    outputs: str,
    seed: int,
    output: str | None,
) -> None:
    """Take PROGRAM through every stage, and write its tests and one report."""
    from testlab.course.analysis.analysis import output_folder
    from testlab.course.analysis.pipeline import OPERATORS

    loaded = load(program, entry=entry, outputs=outputs)
    saved = output_folder(loaded, output) / "tests.csv"
    if tests and Path(tests).expanduser().resolve() == saved.resolve():
        raise tl.LabError(f"The new suite would replace {tests}. Choose another folder with -o.")
    chosen = OPERATORS if operators is None else operators
    found = tl.analyse(
        loaded, tests, relations=relations, operators=chosen, assume=assume, seed=seed
    )
    if not as_json:
        click.echo(repr(found))
    folder = found.save(output)
    if as_json:
        print_json(
            stages={name: stage._asdict() for name, stage in found.stages.items()},
            score=None if found.matrix is None else found.matrix.score,
            tests=to_records(found.suite),
            failing=found.failures,
            crashes=[
                {"test": to_records(loaded.suite([test])), "reason": reason}
                for test, reason in found.crashes
            ],
            folder=str(folder),
        )
    else:
        click.echo(
            f"Open {folder / 'report.html'}." + " The tests are beside it." * bool(found.suite)
        )
    findings = () if found.findings is None else found.findings.values()
    sys.exit(bool(found.failures) or not found.suite or any(each.violated for each in findings))
