"""Workflow commands that GitHub Actions shows beside the lines at fault."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from modalhpo.base.errors import InputError, Span
from modalhpo.base.text import printable

if TYPE_CHECKING:  # every command imports this module
    from modalhpo.checking.results import CheckFacts

_MOST_CHARACTERS = 4000  # GitHub cuts a message at 4,096
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def on_github(environment: Mapping[str, str]) -> bool:
    return environment.get("GITHUB_ACTIONS") == "true"


def defused(text: str) -> str:
    """The runner obeys `::` at the start of a line, and the older `##[` anywhere in one.

    The escapes are JSON's, so a JSON document keeps its meaning.
    """
    return re.sub(r"(?m)^([^\S\n]*)::", r"\1\\u003a:", text).replace("##[", "##\\u005b")


def of_report(report: "CheckFacts", workspace: str) -> list[str]:
    from modalhpo.report.checks import explained

    return [
        annotation(f"{result.name}: {result.verdict}", explained(result), result.span, workspace)
        for result in report.results
        if not result.ok
    ]


def of_error(error: InputError, workspace: str) -> str:
    message = printable(error.message + (f"; {error.hint}" if error.hint else ""))
    return annotation(f"error[{error.code}]", message, error.span, workspace)


def annotation(title: str, message: str, span: Span | None = None, workspace: str = ".") -> str:
    properties = {"title": f"modalhpo: {title[:200]}"}
    if span and os.path.isfile(span.source.path):  # otherwise it is the text of an option
        file, root = Path(span.source.path).resolve(), Path(workspace).resolve()
        shown = file.relative_to(root) if file.is_relative_to(root) else file
        properties |= {"file": shown.as_posix(), "line": str(span.line), "col": str(span.column)}
    listed = ",".join(
        f"{key}={printable(value).translate(_IN_PROPERTY)}" for key, value in properties.items()
    )
    return "::" + defused(f"error {listed}::{message[:_MOST_CHARACTERS].translate(_IN_MESSAGE)}")
