"""`modalhpo check`"""

from pathlib import Path
from typing import Annotated

import typer

from modalhpo.cli.output import Certificates, Json, reporting_errors, show
from modalhpo.errors import InputError
from modalhpo.text import quoted


def check(
    theories: Annotated[
        list[Path], typer.Argument(metavar="THEORY...", help="Files ending in .mhpo.")
    ],
    const: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Replace a constant.")
    ] = None,
    data: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=PATH", help="Replace the path of a table or a log."),
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="A time limit for each statement.")
    ] = None,
    certificates: Certificates = None,
    as_json: Json = False,
) -> None:
    """Decide the checks and proofs in theory files."""
    from modalhpo.checking import theories as checker
    from modalhpo.report.checks import as_text

    with reporting_errors(as_json):
        report = checker.check(
            theories,
            const=_assignments("--const", const or []),
            data=_assignments("--data", data or []),
            timeout=timeout,
            certificates=certificates,
        )
        show(report, as_json, as_text)
    raise typer.Exit(report.exit_status)


def _assignments(option: str, given: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for assignment in given:
        name, _, value = (part.strip() for part in assignment.partition("="))
        if not (name and value):
            raise InputError("option", f"{option} takes NAME=VALUE, not {quoted(assignment)}")
        if values.setdefault(name, value) != value:
            raise InputError("option", f"{option} gives {quoted(name)} two values")
    return values
