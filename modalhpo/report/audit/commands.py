"""The user's own audit with some options changed, ready to copy."""

import os
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from modalhpo.analyses.audit.results import Audit
from modalhpo.language.printing import written
from modalhpo.logic import formulas as f

Changes = Mapping[str, object]
"""By keyword. None takes an option away; a condition or a trusted column adds to those given."""


def command(audit: Audit, changes: Changes, file: str | None = None) -> str:
    """For the shell, or for Python if the audit's logs were not just files."""
    options = _changed(audit, changes)
    paths = [
        s.data for s in audit.sources if isinstance(s.data, str | os.PathLike) and not s.method
    ]
    if len(paths) < len(audit.sources):
        keywords = (f"{key}={_literal(value)!r}" for key, value in options.items())
        return f"modalhpo.audit({', '.join([(file and repr(file)) or '...', *keywords])})"
    files = [file] if file else [os.fspath(path) for path in paths]
    files = [os.path.join(".", name) if name.startswith("-") else name for name in files]
    return shlex.join(["modalhpo", "audit", *files, *_words(options)])


def flags(changes: Changes) -> str:
    """Just the changes, as options."""
    given = {k: written(v) if isinstance(v, f.Formula) else v for k, v in changes.items()}
    return shlex.join(_words({key: value for key, value in given.items() if value is not None}))


def _changed(audit: Audit, changes: Changes) -> dict[str, Any]:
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
