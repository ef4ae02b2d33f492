"""Options that several commands share. Each is passed on as the keyword of the same name."""

from collections.abc import Callable
from typing import Any, TypeAlias

import click

Command: TypeAlias = Callable[..., None]
Decorator: TypeAlias = Callable[[Command], Command]


def option(flag: str, metavar: str, meaning: str, **settings: Any) -> Decorator:
    return click.option(flag, metavar=metavar, help=meaning, show_default=True, **settings)


def repeatable(flag: str, metavar: str, meaning: str, **settings: Any) -> Decorator:
    """A list, or None if the option is not given."""

    def as_list(context: object, parameter: object, given: tuple[str, ...]) -> list[str] | None:
        return list(given) or None

    return option(flag, metavar, meaning, multiple=True, callback=as_list, **settings)


def flag(name: str, meaning: str) -> Decorator:
    return click.option(name, is_flag=True, help=meaning)


as_json: Decorator = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as JSON."
)
html = option("--html", "FILE", "Also write a page with charts.")
certificates = option("--certificates", "DIR", "Write SMT-LIB files for another solver to check.")
emit_theory = option("--emit-theory", "FILE", "Write the theory that is checked.")

_READING: tuple[Decorator, ...] = (
    click.argument(
        "logs", metavar="LOG...", nargs=-1, required=True, type=click.Path(readable=False)
    ),
    option("--method", "COLUMN", "Names each trial's method. Default: each study, else each file."),
    option("--maximize", "COLUMN", "The objective, if higher is better."),
    option("--minimize", "COLUMN", "The objective, if lower is better."),
    option("--params", "A,B", "The hyperparameters' columns, or 'none'."),
    option("--cost", "COLUMN", "What each trial cost. Default: 1."),
    option("--where", "CONDITION", "Keep only some trials, as in 'dataset == \"Cora\"'."),
    option("--failed", "CONDITION", "Count these trials as failures, as in 'loss == 0'."),
    option("--step", "last|best|mean", "How to read a list of scores. Default: its last."),
    option("--study", "COLUMN", "Count each repeated study as one trial: its best."),
    flag("--average-repeats", "Count each configuration as one trial: its mean."),
    option("--paired", "COLUMN", "Compare rows that share a seed, split or fold."),
    option("--sampler", "random|grid|adaptive", "How trials were chosen, if the log does not say."),
    option("--about", "configurations", "Compare given configurations, and not the methods."),
    option("--task", "A[,B]", "The columns that name a task or data set. Each is one draw."),
    option("--minimize-where", "CONDITION", "The tasks in which lower is better."),
    option(
        "--columns", "methods|tasks|repeats", "Read a wide table, whose numbers are under these."
    ),
    option("--sheet", "NAME", "The sheet of a workbook."),
    click.option(
        "--trust",
        metavar="COLUMN",
        multiple=True,
        callback=lambda context, parameter, given: ",".join(given) or None,
        help="This column means just what it seems to.",
    ),
)


def reading(command: Command) -> Command:
    """The logs, and how to read them."""
    for decorate in reversed(_READING):
        command = decorate(command)
    return command
