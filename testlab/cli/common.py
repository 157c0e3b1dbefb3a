"""What the commands share."""

import json
from collections.abc import Callable
from typing import Any

import click

import testlab as tl

JSON_FORMAT = 1
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
operators_option = click.option(
    "--operators",
    default="all",
    metavar="LIST",
    help="Operators and sets, such as ROR,AOR or sufficient. The default is all.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, and not in local processes."
)


def analysis(command: Callable[..., None]) -> Callable[..., None]:
    """The arguments that every analysis takes."""
    for decorate in (
        json_option,
        click.option("--entry", metavar="NAME", help="The function that tests call."),
        click.argument("program", nargs=-1, required=True),
    ):
        command = decorate(command)
    return command


def load(program: tuple[str, ...], **options: Any) -> tl.Program:
    return tl.load(program[0] if len(program) == 1 else program, **options)


def own_suite(program: tl.Program, tests: str | None) -> tl.Suite:
    if tests is None and program.tests_file is None:
        raise tl.LabError(f"{program.name} has no tests of its own. Name a suite with --tests.")
    return program.suite(tests)


def print_json(**keys: object) -> None:
    click.echo(json.dumps({"format": JSON_FORMAT, **keys}))
