"""How every command prints its result or its error, and ends."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Protocol, TypeVar

import click

from modalhpo.base.errors import InputError
from modalhpo.cli.memory import out_of_memory
from modalhpo.report import annotations
from modalhpo.report.progress import end_progress, on_terminal, showing_progress

_COLOURS = {
    "holds": "green",
    "defended": "green",
    "equivalent": "green",
    "fails": "red",
    "vacuous": "yellow",
    "deceptive": "red",
    "unknown": "yellow",
    "undecided": "yellow",
    "fragile": "yellow",
}
_VERDICT = re.compile(rf"^({'|'.join(_COLOURS)})\b", re.MULTILINE | re.IGNORECASE)


class Reportable(Protocol):
    def to_dict(self) -> Mapping[str, object]: ...


R = TypeVar("R", bound=Reportable)


def show(
    result: R,
    as_json: bool,
    as_text: Callable[[R], str] = str,
    annotate: Callable[[R, str], Iterable[str]] | None = None,
) -> None:
    """A verdict that starts a line is coloured, on a terminal only.

    On GitHub, a result that fails its gate is annotated: by `annotate`, or else as a whole.
    """
    if as_json:
        _print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    elif os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        _print(as_text(result))
    else:
        _print(_VERDICT.sub(_coloured, as_text(result)))
    if annotations.on_github(os.environ) and getattr(result, "exit_status", 0) != 0:
        if annotate:
            _annotate(annotate(result, _workspace()))
        else:
            _annotate([annotations.annotation("not defended", as_text(result))])


@contextmanager
def reporting_errors(as_json: bool) -> Iterator[None]:
    """Goes around a command's work, and shows progress while it lasts."""
    try:
        with showing_progress(on_terminal()), within_memory():
            yield
    except InputError as error:
        _print(str(error), err=True)
        if annotations.on_github(os.environ):
            _annotate([annotations.of_error(one, _workspace()) for one in error.each])
        if as_json:
            _print(json.dumps(error.to_dict(), indent=2))
        raise SystemExit(2) from None
    except EOFError as error:  # Click would take it for a closed prompt, and exit with 1
        raise RuntimeError("input ended unexpectedly") from error


@contextmanager
def within_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise out_of_memory() from None


def _print(text: str, err: bool = False) -> None:
    end_progress()
    try:
        click.echo(
            annotations.defused(text) if annotations.on_github(os.environ) else text, err=err
        )
    except OSError as error:
        # What is still buffered would fail again at exit, and change the status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2 if err else 1)
        if not err:
            click.echo(f"error[cannot-write]: cannot write the output: {error.strerror}", err=True)
        raise SystemExit(2) from None


def _annotate(commands: Iterable[str]) -> None:
    """The runner reads both streams, and standard output may be JSON."""
    for command in commands:
        click.echo(command, err=True)


def _workspace() -> str:
    return os.environ.get("GITHUB_WORKSPACE", ".")


def _coloured(verdict: re.Match[str]) -> str:
    return click.style(verdict[0], fg=_COLOURS[verdict[0].lower()], bold=True)
