"""The options of every command that reads a log."""

from typing import Annotated

import typer


def _column(flag: str, meaning: str) -> object:
    return typer.Option(flag, metavar="COLUMN", help=meaning)


Logs = Annotated[
    list[str],
    typer.Argument(metavar="LOG...", help="Tables, or what a tuner or a tracker wrote."),
]
Method = Annotated[
    str | None,
    _column("--method", "Names each trial's method. Default: one for each study, else each file."),
]
Maximize = Annotated[str | None, _column("--maximize", "The objective, if higher is better.")]
Minimize = Annotated[str | None, _column("--minimize", "The objective, if lower is better.")]
Params = Annotated[
    str | None,
    typer.Option("--params", metavar="A,B", help="The hyperparameters' columns, or 'none'."),
]
Cost = Annotated[str | None, _column("--cost", "What each trial cost. Default: 1.")]
Where = Annotated[
    str | None,
    typer.Option(
        "--where", metavar="CONDITION", help="Keep only some trials, as in 'dataset == \"Cora\"'."
    ),
]
Step = Annotated[
    str, typer.Option("--step", metavar="last|best", help="Where to read a learning curve.")
]
Study = Annotated[
    str | None, _column("--study", "Count each repeated study as one trial: its best.")
]
