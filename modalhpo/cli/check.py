"""`modalhpo check`"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from modalhpo.base.errors import InputError
from modalhpo.base.files import JUNIT, require_replaceable, write_text
from modalhpo.base.text import quoted
from modalhpo.cli import options
from modalhpo.cli.options import option
from modalhpo.cli.output import reporting_errors, show, within_memory
from modalhpo.report.annotations import of_report
from modalhpo.report.progress import working_on

_PATH = click.Path(readable=False, path_type=Path)


@click.command()
@click.argument("theories", metavar="THEORY...", nargs=-1, required=True, type=_PATH)
@option("--const", "NAME=VALUE", "Replace a constant.", multiple=True)
@option("--data", "NAME=PATH", "Replace the path of a table or a log.", multiple=True)
@option("--timeout", "SECONDS", "A time limit for each statement.", type=float)
@options.certificates
@option("--junit", "FILE", "Write the results as JUnit XML.", type=_PATH)
@options.html
@options.as_json
def check(
    theories: tuple[Path, ...],
    const: tuple[str, ...],
    data: tuple[str, ...],
    junit: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Decide the checks and proofs in theory files.

    A THEORY is a file ending in .mhpo, or a folder of them.
    """
    from modalhpo.api.check import check

    with reporting_errors(as_json):
        if junit:
            require_replaceable(junit, JUNIT)
        with _errors_to(junit):
            report = check(
                theories,
                const=_assignments("--const", const),
                data=_assignments("--data", data),
                progress=working_on,
                **given,
            )
        if junit:
            from modalhpo.report.junit import as_junit

            write_text(junit, as_junit(report))
        show(report, as_json, annotate=of_report)
    sys.exit(report.exit_status)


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


def _assignments(flag: str, given: tuple[str, ...]) -> dict[str, str]:
    values: dict[str, str] = {}
    for assignment in given:
        name, _, value = (part.strip() for part in assignment.partition("="))
        if not (name and value):
            raise InputError("bad-option", f"{flag} takes NAME=VALUE, not {quoted(assignment)}")
        if values.setdefault(name, value) != value:
            raise InputError("bad-option", f"{flag} gives {quoted(name)} two values")
    return values
