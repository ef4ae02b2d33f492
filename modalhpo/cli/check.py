"""`modalhpo check`"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from modalhpo.cli.output import Certificates, Html, Json, reporting_errors, show, within_memory
from modalhpo.cli.progress import working_on
from modalhpo.errors import InputError
from modalhpo.files import write_text
from modalhpo.report.annotations import of_report
from modalhpo.text import quoted


def check(
    theories: Annotated[
        list[Path],
        typer.Argument(metavar="THEORY...", help="Files ending in .mhpo, or folders of them."),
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
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the results as JUnit XML.")
    ] = None,
    html: Html = None,
    as_json: Json = False,
) -> None:
    """Decide the checks and proofs in theory files."""
    from modalhpo.checking import theories as checker
    from modalhpo.language.discovery import theories_at
    from modalhpo.report.checks import as_text

    with reporting_errors(as_json):
        if junit and junit.suffix == ".mhpo":  # as after `--junit *.mhpo`
            message = f"--junit would write over the theory {junit}"
            raise InputError("option", message, hint="name a file such as report.xml")
        with _errors_to(junit):
            report = checker.check(
                [file for path in theories for file in theories_at(path)],
                const=_assignments("--const", const or []),
                data=_assignments("--data", data or []),
                timeout=timeout,
                certificates=certificates,
                html=html,
                progress=working_on,
            )
        if junit:
            from modalhpo.report.junit import as_junit

            write_text(junit, as_junit(report))
        show(report, as_json, as_text, of_report)
    raise typer.Exit(report.exit_status)


@contextmanager
def _errors_to(junit: Path | None) -> Iterator[None]:
    try:
        with within_memory():
            yield
    except InputError as error:
        if junit:
            from modalhpo.report.junit import error_as_junit

            write_text(junit, error_as_junit(error))
        raise


def _assignments(option: str, given: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for assignment in given:
        name, _, value = (part.strip() for part in assignment.partition("="))
        if not (name and value):
            raise InputError("option", f"{option} takes NAME=VALUE, not {quoted(assignment)}")
        if values.setdefault(name, value) != value:
            raise InputError("option", f"{option} gives {quoted(name)} two values")
    return values
