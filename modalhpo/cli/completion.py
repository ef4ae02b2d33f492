"""`modalhpo completion`"""

import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands in your shell."""
    from click.shell_completion import shell_complete

    program = context.find_root().command
    context.exit(shell_complete(program, {}, "modalhpo", "_MODALHPO_COMPLETE", f"{shell}_source"))
