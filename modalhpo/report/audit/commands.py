"""The user's own audit with some options changed, ready to copy."""

from collections.abc import Mapping
from typing import Any

from modalhpo.analyses.audit.results import SharedFacts
from modalhpo.analyses.log_options import command_line
from modalhpo.language.printing import written
from modalhpo.logic import formulas as f

Changes = Mapping[str, object]
"""By keyword. None takes an option away; a condition or a trusted column adds to those given."""


def command(audit: SharedFacts[Any], changes: Changes, file: str | None = None) -> str:
    return command_line("audit", audit.sources, _changed(audit, changes), file)


def _changed(audit: SharedFacts[Any], changes: Changes) -> dict[str, Any]:
    options, chosen = dict(audit.options), audit.sample.selection
    for key, value in changes.items():
        if key == "trust" and isinstance(value, tuple):
            value = (*(name.text for name in chosen.trust), *value)
        elif key == "where" and chosen.where and isinstance(value, f.Formula):
            value = f.And((chosen.where, value))
        options[key] = written(value) if isinstance(value, f.Formula) else value
    return {key: value for key, value in options.items() if value is not None}
