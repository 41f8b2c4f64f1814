"""The command line: parse, call the API, print. A command imports what it needs when it runs."""

from typing import Any

import click

import evod
from evod.cli import export, inspect, manage, predict, report, run
from evod.core.errors import EvodError, tame, without_passwords


class Commands(click.Group):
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
