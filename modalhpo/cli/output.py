"""How every command prints its result or its error, and ends."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Protocol, TypeVar

import typer

from modalhpo.errors import InputError

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Certificates = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write SMT-LIB files for another solver.")
]

_COLOURS = {
    "holds": "green",
    "defended": "green",
    "equivalent": "green",
    "fails": "red",
    "deceptive": "red",
    "unknown": "yellow",
    "undecided": "yellow",
    "fragile": "yellow",
}
_VERDICT = re.compile(rf"^({'|'.join(_COLOURS)})\b", re.MULTILINE | re.IGNORECASE)


class Result(Protocol):
    def to_dict(self) -> Mapping[str, object]: ...


R = TypeVar("R", bound=Result)


def show(result: R, as_json: bool, as_text: Callable[[R], str]) -> None:
    """A verdict that starts a line is coloured, on a terminal only."""
    if as_json:
        typer.echo(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        typer.echo(_VERDICT.sub(_coloured, as_text(result)))


@contextmanager
def reporting_errors(as_json: bool) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        typer.echo(str(error), err=True)
        if as_json:
            typer.echo(json.dumps(error.to_dict(), indent=2))
        raise typer.Exit(2) from None


def _coloured(verdict: re.Match[str]) -> str:
    return typer.style(verdict[0], fg=_COLOURS[verdict[0].lower()], bold=True)
