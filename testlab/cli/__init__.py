"""The `testlab` command. Exit status: 0 done, 1 a failed check, 2 bad input or set-up."""

import gc
import signal
import sys
import warnings

import click

from testlab.support.errors import LabError, ModelFailsError, OriginalFailsError
from testlab.support.system import Threads


class LazyGroup(click.Group):
    """It imports the commands when they are asked for. `run` is quick, so it loads no other."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        self.load()
        return super().list_commands(ctx)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.load().get(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] != "run":
            return super().resolve_command(ctx, args)
        from testlab.running.native.runtime_cache import runtime_object

        # The runtime is compiled, or fetched from the cache, while Python loads and reads.
        ctx.with_resource(Threads(1)).submit(runtime_object)
        from testlab.cli.mutation import run

        return run.name, run, args[1:]

    def load(self) -> dict[str, click.Command]:
        from testlab.cli.commands import COMMANDS

        self.commands = {str(command.name): command for command in COMMANDS}
        return self.commands


@click.group(
    cls=LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="testlab", message="testlab %(version)s")
def cli() -> None:
    """Learn software testing on real C programs.

    PROGRAM is one or more C files, a folder of them, or a bundled subject such as triangle.
    """


def main() -> None:
    gc.set_threshold(200_000)  # modules, trees and mutants last as long as the command
    sys.setswitchinterval(0.0002)  # so that a thread whose compiler is done soon starts the next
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
    except (LabError, OSError) as error:
        click.echo(str(error), err=True)
        sys.exit(1 if isinstance(error, OriginalFailsError | ModelFailsError) else 2)
    finally:
        gc.freeze()  # Python need not take them apart as it ends
