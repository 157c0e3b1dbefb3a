"""The `testlab` command. Exit status: 0 done, 1 a failed check, 2 bad input or set-up."""

import gc
import signal
import sys
import warnings

import click

import testlab as tl
from testlab.cli.analysis import analyse
from testlab.cli.assignment import assignment
from testlab.cli.course import doctor, export, lab
from testlab.cli.experiment import experiment
from testlab.cli.generation import check, generate
from testlab.cli.metamorphic import metamorphic
from testlab.cli.mutation import mutants, run
from testlab.cli.oracle import export_tests, oracle
from testlab.support.errors import ModelFailsError


@click.group(
    commands=[
        lab,
        doctor,
        export,
        analyse,
        mutants,
        run,
        generate,
        check,
        metamorphic,
        oracle,
        export_tests,
        experiment,
        assignment,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="testlab", message="testlab %(version)s")
def cli() -> None:
    """Learn software testing on real C programs.

    PROGRAM is one or more C files, a folder of them, or a bundled subject such as triangle.
    """


def main() -> None:
    gc.freeze()  # trees and mutants last as long as the command, so collect seldom
    gc.set_threshold(100_000)
    # Leaving by an exception stops the workers and removes the scratch folders.
    for name in ("SIGTERM", "SIGHUP"):
        signal.signal(getattr(signal, name, signal.SIGTERM), lambda n, _: sys.exit(128 + n))
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        sys.exit(cli(prog_name="testlab", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except click.Abort:
        click.echo("Interrupted.", err=True)
        sys.exit(130)
    except (tl.LabError, OSError) as error:
        click.echo(str(error), err=True)
        sys.exit(1 if isinstance(error, tl.OriginalFailsError | ModelFailsError) else 2)
    finally:
        gc.freeze()  # Python need not take them apart as it ends
