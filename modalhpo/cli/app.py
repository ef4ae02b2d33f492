"""The `modalhpo` program. A command's module imports its engine only when it runs."""

from typing import Annotated

import typer

from modalhpo import __version__
from modalhpo.cli import audit, check, demo, init, inspect, multiplicity, plan, reuse
from modalhpo.cli.examples import epilog

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=epilog(""),
)
app.command()(demo.demo)
app.command()(audit.audit)
app.command()(check.check)
app.command()(init.init)
app.command()(inspect.inspect)
app.command()(plan.plan)
app.command()(multiplicity.multiplicity)
app.command()(reuse.reuse)
for _command in app.registered_commands:
    _command.epilog = epilog(_command.name or getattr(_command.callback, "__name__", ""))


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
