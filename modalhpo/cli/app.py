"""The `modalhpo` program. A command's module imports its engine only when it runs."""

from typing import Annotated

import typer

from modalhpo import __version__
from modalhpo.cli import audit, check, inspect, multiplicity, plan, reuse

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(audit.audit)
app.command()(check.check)
app.command()(inspect.inspect)
app.command()(plan.plan)
app.command()(multiplicity.multiplicity)
app.command()(reuse.reuse)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"modalhpo {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Checks whether a conclusion drawn from a hyperparameter search can be believed."""


def main() -> None:
    app(prog_name="modalhpo")
