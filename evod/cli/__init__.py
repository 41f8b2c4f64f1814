"""The command line: parse, call the API, print. A command imports what it needs when it runs."""

import atexit
import gc
import io
import os
import sys
from pathlib import Path
from typing import Any

import click

import evod
from evod.cli import export, inspect, manage, predict, report, run
from evod.core.errors import EvodError, tame, without_passwords


def _prepare_output() -> None:
    """A closed stream swallows its text, and a character that a stream lacks is printed as `?`."""
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        if (stream := getattr(sys, name)) is None:
            # It takes the closed descriptor, which a trainer would otherwise find a socket on.
            stream = Path(os.devnull).open("r+", encoding="utf-8")  # noqa: SIM115
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)
        elif descriptor and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


class Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        gc.set_threshold(50_000)  # Imports alone would set off hundreds of collections.
        atexit.register(gc.freeze)  # And those at exit free nothing that matters.
        _prepare_output()
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EvodError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_code)
        except BrokenPipeError:
            raise  # Click ends quietly.
        except (OSError, MemoryError) as error:
            raise click.ClickException(str(error) or "Out of memory.") from None
        except click.UsageError as error:  # It may quote a URL that was put in the wrong place.
            raise click.UsageError(
                tame(without_passwords(error.format_message())), error.ctx
            ) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(evod.__version__)
def main() -> None:
    """Evolve small neural networks, repeatably, and keep every step in SQL.

    \b
    Find the smallest network that predicts a column:
        evod run penguins.csv --target Species --time 30s
    Run the 1989 paper's tasks:
        evod init && evod run
    """


for _module in run, inspect, predict, export, report, manage:
    for _command in vars(_module).values():
        if isinstance(_command, click.Command):
            main.add_command(_command)
