"""`modalhpo lsp`"""

from importlib.util import find_spec

import click

from modalhpo.base.deadline import require_time_limit
from modalhpo.base.errors import InputError
from modalhpo.cli.options import option
from modalhpo.cli.output import reporting_errors


@click.command()
@option("--timeout", "SECONDS", "A time limit for each statement.", type=float, default=10)
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some editors add it
def lsp(timeout: float) -> None:
    """Serve an editor with errors, verdicts and definitions.

    It speaks the Language Server Protocol on standard input and output.
    """
    with reporting_errors(as_json=False):
        require_time_limit(timeout)
        if find_spec("pygls") is None:
            hint = "install it with: pip install 'modalhpo[lsp]'"
            raise InputError("missing-extra", "the language server needs pygls", hint=hint)
    from modalhpo.editor.server import serve

    serve(timeout)
