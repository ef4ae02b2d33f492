"""The user's own audit with some options changed, ready to copy."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from modalhpo.analyses.audit.results import Findings
from modalhpo.language.printing import written
from modalhpo.logic import formulas as f
from modalhpo.logic.selection import Source

Changes = Mapping[str, object]
"""By keyword. None takes an option away; a condition or a trusted column adds to those given."""


def command(audit: Findings[Any], changes: Changes, file: str | None = None) -> str:
    return command_for(audit.sources, _changed(audit, changes), file)


def command_for(
    sources: Sequence[Source], options: Mapping[str, Any], file: str | None = None
) -> str:
    """For the shell, or for Python if the logs are not just files."""
    paths = [s.data for s in sources if isinstance(s.data, str | os.PathLike) and not s.method]
    if len(paths) < len(sources):
        keywords = (f"{key}={_literal(value)!r}" for key, value in options.items())
        return f"modalhpo.audit({', '.join([(file and repr(file)) or '...', *keywords])})"
    files = [file] if file else [os.fspath(path) for path in paths]
    files = [os.path.join(".", name) if name.startswith("-") else name for name in files]
    return shlex.join(["modalhpo", "audit", *files, *_words(options)])


def _changed(audit: Findings[Any], changes: Changes) -> dict[str, Any]:
    options, chosen = dict(audit.options), audit.sample.selection
    for key, value in changes.items():
        if key == "trust" and isinstance(value, tuple):
            value = (*(name.text for name in chosen.trust), *value)
        elif key == "where" and chosen.where and isinstance(value, f.Formula):
            value = f.And((chosen.where, value))
        options[key] = written(value) if isinstance(value, f.Formula) else value
    return {key: value for key, value in options.items() if value is not None}


def _words(options: Mapping[str, Any]) -> Iterator[str]:
    for key, value in options.items():
        flag = f"--{key.replace('_', '-')}"
        if value is True:
            yield flag
        elif key == "claim":
            for text in [value] if isinstance(value, str) else value:
                yield from (flag, text)
        else:
            is_list = not isinstance(value, str) and hasattr(value, "__iter__")
            yield from (flag, (",".join(value) or "none") if is_list else str(value))


def _literal(value: object) -> object:
    if isinstance(value, str | int | float):
        return value
    return list(value) if hasattr(value, "__iter__") else str(value)
