"""`modalhpo plan`"""

from pathlib import Path
from typing import Annotated

import typer

from modalhpo.cli.output import Certificates, Json, reporting_errors, show


def plan(
    trials: Annotated[int, typer.Option(metavar="N", help="Trials in one group.")],
    ratio: Annotated[
        str, typer.Option(metavar="X", help="How far two allowed search spaces' densities differ.")
    ],
    budget: Annotated[str, typer.Option(metavar="T", help="Trials that a deceiver may spend.")],
    demon: Annotated[
        str, typer.Option(metavar="D", help="reruns, abandons or cherry_picks.")
    ] = "reruns",
    chance: Annotated[
        str | None, typer.Option(metavar="Q", help="How often one group supports a real effect.")
    ] = None,
    power: Annotated[
        str | None, typer.Option(metavar="P", help="How often that effect must be believed.")
    ] = None,
    emit_theory: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the theory that proves the design.")
    ] = None,
    certificates: Certificates = None,
    as_json: Json = False,
) -> None:
    """Find the cheapest experiment that cannot be led to opposite conclusions."""
    from modalhpo.analyses import plan as planning
    from modalhpo.report.plan import as_text

    with reporting_errors(as_json):
        result = planning.plan(
            trials=trials,
            ratio=ratio,
            budget=budget,
            demon=demon,
            chance=chance,
            power=power,
            emit_theory=emit_theory,
            certificates=certificates,
        )
        show(result, as_json, as_text)
