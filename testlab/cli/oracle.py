"""The commands `oracle` and `export-tests`."""

from pathlib import Path
from textwrap import fill
from typing import Any

import click

import testlab as tl
from testlab.cli import options, report
from testlab.cli.common import load, own_suite, print_json
from testlab.cli.outputs import check_outputs, keep_old_suite
from testlab.programs.arguments import rows_for
from testlab.suites.files import forms
from testlab.suites.files.records import SuiteLayout
from testlab.support.wording import count, first_few

CAUTION = (
    "The values are the program's own. They protect against regressions and prove nothing about "
    "today's code, so review them."
)
_SHOWN = 30


@click.command()
@options.program
@options.entry
@options.flags
@options.as_json
@options.operators
@options.tests
@options.outputs
@options.tolerance
@options.skip_failing
@click.option("--threshold", default=0.0, metavar="X", help="Stop at a gain this small (0 to 1).")
@click.option("--cost", multiple=True, metavar="NAME=X", help="A variable's cost, or internal=X.")
@click.option("--per-test", is_flag=True, help="Choose variables for each test by itself.")
@click.option("-o", "--output", metavar="SUITE", help="Save the suite with the chosen checks.")
@click.option("--export", metavar="FILE", help="Write a C file that makes just those checks.")
def oracle(
    program: tuple[str, ...],
    entry: str | None,
    as_json: bool,
    operators: str,
    tests: str | None,
    outputs: str,
    tolerance: float | None,
    skip_failing: bool,
    threshold: float,
    cost: tuple[str, ...],
    per_test: bool,
    output: str | None,
    export: str | None,
    **flags: Any,
) -> None:
    """Rank the variables of PROGRAM by the mutants that checking them kills."""
    loaded = load(program, entry=entry, outputs=outputs, tolerance=tolerance, **flags)
    suite, costs = rows_for(loaded, own_suite(loaded, tests)), dict(map(_cost, cost))
    if output is not None:
        forms.check_writable(SuiteLayout(suite.interface), Path(output).expanduser())
    check_outputs({"-o": output, "--export": export}, ())
    check_outputs({"--export": export}, (), tests or loaded.tests_file)
    mutants = tl.mutate(loaded, operators)
    ranking = tl.rank(mutants, suite, costs=costs, threshold=threshold, skip_failing=skip_failing)
    oracles = ranking.per_test() if per_test else None
    if as_json:
        print_json(
            size=ranking.size,
            ranking=ranking.records(),
            crashed=ranking.curve[0],
            smallest=ranking.smallest(),
            per_test=oracles,
            unwatched=ranking.unwatched,
            failing=ranking.skipped,
        )
        click.echo(report.skipped(ranking.matrix), err=True, nl=False)
    else:
        click.echo(report.skipped(ranking.matrix) + _report(ranking, oracles))
    if output is None and export is None:
        return
    recorded = ranking.record(oracles)
    if output is not None:
        keep_old_suite(output, tests or loaded.tests_file)
        recorded.save(output)
    if export is not None:
        chosen = {name for own in oracles.values() for name in own} if oracles else ranking.chosen
        tl.export_tests(loaded, recorded, export, only=chosen or None)
    written = " and ".join(filter(None, [output, export]))
    click.echo(fill(f"Wrote {written}. {CAUTION}", 100), err=as_json)


def _cost(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        return name.strip(), float(number)
    except ValueError:
        raise tl.LabError(f"--cost takes NAME=X, such as internal=3, and not {text!r}.") from None


def _report(ranking: "tl.Ranking", oracles: dict[str, tuple[str, ...]] | None) -> str:
    lines = [*ranking.lines(max(_SHOWN, ranking.size)), ""]
    if ranking.size:
        smallest = ranking.smallest()
        best = f"The best oracle that kills all it can has {count(len(smallest), 'variable')}"
        lines += ["A star marks the chosen ones.", fill(f"{best}: {', '.join(smallest)}.", 100), ""]
    if oracles:
        lines += [f"{test}: {', '.join(names) or 'nothing'}" for test, names in oracles.items()]
        lines.append("")
    if ranking.unwatched:
        reasons = [f"  {name}: {why}" for name, why in ranking.unwatched.items()]
        lines += ["Left out:", *first_few(reasons, 10, "  and {:,} more"), ""]
    return "\n".join([*lines, ranking.summary()])


@click.command("export-tests")
@options.program
@options.entry
@options.flags
@options.tests
@options.outputs
@options.tolerance
@click.option("-o", "--output", required=True, metavar="FILE", help="The C file to write.")
def export_tests(
    program: tuple[str, ...],
    entry: str | None,
    tests: str | None,
    outputs: str,
    tolerance: float | None,
    output: str,
    **flags: Any,
) -> None:
    """Write a suite for PROGRAM as one C file that needs only a compiler."""
    loaded = load(program, entry=entry, outputs=outputs, tolerance=tolerance, **flags)
    check_outputs({"-o": output}, (), tests or loaded.tests_file)
    tl.export_tests(loaded, own_suite(loaded, tests), output)
    click.echo(f"Wrote {output}.")
