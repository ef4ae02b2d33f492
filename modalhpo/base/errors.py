"""Bad input, with its place; and questions that cannot be settled."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from modalhpo.base.text import printable, quoted, suggestion, without_passwords

_EXCERPT_WIDTH = 120


@dataclass(frozen=True, eq=False)
class SourceText:
    """A theory file, or the text of an option such as `--where`."""

    path: str
    text: str = field(repr=False)

    @cached_property
    def breaks(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.text)]


class Span(NamedTuple):
    source: SourceText
    start: int
    end: int

    @property
    def line(self) -> int:
        return bisect_left(self.source.breaks, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    def __str__(self) -> str:
        return f"{printable(self.source.path)}:{self.line}:{self.column}"

    def underlined(self) -> tuple[str, str]:
        """The part of the line around the span, and carets to print below it."""
        text = without_passwords(self.source.text)
        first = max(text.rfind("\n", 0, self.start) + 1, self.start - _EXCERPT_WIDTH // 2)
        line = text[first : first + _EXCERPT_WIDTH].partition("\n")[0].replace("\t", " ").rstrip()
        indent = len(printable(line[: self.start - first]))
        width = len(printable(line[self.start - first : self.end - first]))
        return printable(line), " " * indent + "^" * max(width, 1)


class InputError(ValueError):
    """Something that the user can put right. The command line prints it and exits with 2.

    A fault in a data file has no span: its message names the file and the row.
    """

    def __init__(self, code: str, message: str, span: Span | None = None, hint: str = "") -> None:
        message, hint = without_passwords(message), without_passwords(hint)
        super().__init__(code, message, span, hint)
        self.code = code
        self.message = message
        self.span = span
        self.hint = hint
        self.command = ""
        """One that may be what was meant."""
        self.others: Sequence[InputError] = ()
        """Further mistakes in the same text."""

    @property
    def each(self) -> list["InputError"]:
        """This and the others, one by one."""
        return [InputError(self.code, self.message, self.span, self.hint), *self.others]

    def __str__(self) -> str:
        if self.others:
            return "\n".join(map(str, self.each))
        headline = f"error[{self.code}]: {self.message}" + (f"; {self.hint}" if self.hint else "")
        if self.span is None:
            proposal = f"\nIf these guesses are right, run:\n  {printable(self.command)}"
            return printable(headline) + proposal * bool(self.command)
        excerpt, carets = self.span.underlined()
        return f"{self.span}: {printable(headline)}\n  {excerpt}\n  {carets}"

    def to_dict(self) -> dict[str, object]:
        error: dict[str, object] = {"code": self.code, "message": self.message, "hint": self.hint}
        if self.command:
            error["command"] = self.command
        if span := self.span:
            error |= {"file": span.source.path, "line": span.line, "column": span.column}
        if self.others:
            return {"error": error, "errors": [one.to_dict()["error"] for one in self.each]}
        return {"error": error}


def unknown_name(kind: str, name: str, known: Iterable[str], span: Span | None) -> InputError:
    message = f"no {kind} {quoted(name)}"
    return InputError(f"unknown-{kind.split()[0]}", message, span, suggestion(name, known))


class Undecided(Exception):
    """An engine cannot settle the question. The verdict is `unknown`, and this is the reason."""


class OutOfTime(Exception):
    """The time limit has passed. Unlike `Undecided`, this never meets `expect unknown`."""
