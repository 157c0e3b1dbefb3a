"""The arguments and options that several commands take."""

from collections.abc import Callable
from typing import Any

import click

_FLAGS = [
    ("-I", "include", "DIR", "Look for headers in this folder too."),
    ("-D", "define", "NAME[=X]", "Define a macro."),
    ("-L", "library_folders", "DIR", "Look for libraries in this folder too."),
    ("-l", "libraries", "NAME", "Link this library."),
    ("--with", "support", "FILE", "Link this C file, and never mutate it."),
]


def flags(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options that say how PROGRAM is built. They have the names that `load` takes."""
    command = click.option("--std", "-std", metavar="NAME", help="Such as c99 or gnu17.")(command)
    for flag, name, metavar, text in reversed(_FLAGS):
        command = click.option(flag, name, multiple=True, metavar=metavar, help=text)(command)
    return command


program = click.argument("program", nargs=-1, required=True)
entry = click.option("--entry", metavar="NAME", help="The function that tests call.")
outputs = click.option(
    "--outputs", default="", metavar="LIST", help="Globals that count as behaviour."
)
tolerance = click.option(
    "--tolerance", type=float, metavar="X", help="Relative tolerance for reals."
)
tests = click.option(
    "--tests",
    metavar="SUITE",
    help="A suite file, a C file of tests, or a folder. A project has its own.",
)
skip_failing = click.option(
    "--skip-failing", is_flag=True, help="Set aside tests that the original fails."
)
operators = click.option(
    "--operators",
    default="all",
    metavar="LIST",
    help="Operators and sets, such as ROR,AOR or sufficient. The default is all.",
)
relations = click.option(
    "--relations", metavar="FILE", help="A TOML file. Some subjects have their own."
)
assume = click.option("--assume", metavar="EXPR", help="A C condition that the inputs satisfy.")
seed = click.option("--seed", default=0, metavar="N", help="Another seed gives other tests.")
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, and not in local processes."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
