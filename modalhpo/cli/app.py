"""The `modalhpo` program. A command's module imports its engine only when it runs."""

from typing import Any

import click

from modalhpo.base.text import without_passwords
from modalhpo.base.version import __version__
from modalhpo.cli import (
    audit,
    check,
    completion,
    demo,
    init,
    inspect,
    lsp,
    multiplicity,
    plan,
    reuse,
    run,
)
from modalhpo.cli.examples import epilog


class _Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:  # it repeats a misplaced argument, which may be a URL
            message = without_passwords(error.format_message())
            if message == error.format_message():
                raise
            raise click.UsageError(message, error.ctx) from None


@click.group(
    cls=_Program,
    commands=[
        audit.audit,
        check.check,
        completion.completion,
        demo.demo,
        init.init,
        inspect.inspect,
        lsp.lsp,
        multiplicity.multiplicity,
        plan.plan,
        reuse.reuse,
        run.run,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=epilog(""),
)
@click.version_option(__version__, prog_name="modalhpo", message="%(prog)s %(version)s")
def app() -> None:
    """Checks whether a conclusion drawn from a hyperparameter search can be believed."""


for _name, _command in app.commands.items():
    _command.epilog = epilog(_name)
