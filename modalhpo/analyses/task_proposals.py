"""The options for a table that looks like a benchmark, when it was given without them."""

import re
from collections.abc import Mapping
from typing import Any

from modalhpo.analyses.log_options import OpenLog
from modalhpo.base.errors import InputError
from modalhpo.evidence import names
from modalhpo.evidence.refusals import PooledData
from modalhpo.logic.names import Name
from modalhpo.logs import wide
from modalhpo.logs.entries import Entries

_METHOD = (
    r"(.*_)?(method|model|classifier|algo(rithm)?|optimi[sz]er|submission|system|agent|learner"
    r"|approach)(_name)?s?"
)
_REPEAT = r"(seed|run|fold|rep(eat)?|split|trial)?_?\d+"
_REFUSALS = {"no-objective", "unknown-column", "no-params", "one-method", "pooled-data"}
_FEWEST_TASKS = 3
_MOST_COLUMNS = 60


def task_options(log: OpenLog, refusal: InputError) -> dict[str, Any] | None:
    """What to add to the options that were given. It also tells the refusal's reader why."""
    if refusal.code not in _REFUSALS or log.options.keys() & {"task", "columns"}:
        return None
    if any(part.log.format not in ("table", "W&B table") for part in log.entries.parts):
        return None
    if isinstance(refusal, PooledData):
        return {"task": refusal.column}
    if found := _wide(log.entries, log.options) or _long(log.entries, log.options):
        refusal.hint = "it looks like a benchmark across tasks"
    return found


def _wide(entries: Entries, given: Mapping[str, Any]) -> dict[str, Any] | None:
    frame, objective = entries.parts[0].log.frame, given.get("maximize") or given.get("minimize")
    first = frame.data[wide.label_columns(frame)[-1]]
    rest = [column for column in frame.data if column.name != first.name]
    if (
        len(entries.parts) > 1
        or (objective and frame.find(objective))
        or wide.holds_scores(first, frame)
    ):
        return None
    cells = [c for c in map(wide.cleaned, rest) if wide.holds_scores(c, frame)]
    if (
        len(cells) < 2
        or sum(names.is_result(c.name) or names.is_seed(c.name) for c in cells) > len(cells) / 4
    ):
        return None
    label, words = "_".join(names.words(first.name)), ["_".join(names.words(c.name)) for c in cells]
    if sum(bool(re.fullmatch(_REPEAT, word)) for word in words) > len(words) / 2:
        kind = "repeats"
    elif re.fullmatch(_METHOD, label) or given.get("method"):
        kind = "tasks"
    elif names.is_data_set(first.name) or first.n_unique() == len(first):
        kind = "methods" if names.is_data_set(first.name) or len(first) >= len(cells) else "tasks"
    else:
        return None
    if kind == "tasks" and first.n_unique() < len(first) and len(cells) < 2 * _FEWEST_TASKS:
        return None  # a log of trials, with a few parameters
    return {"columns": kind} | ({} if objective else {"maximize": "score"})


def _long(entries: Entries, given: Mapping[str, Any]) -> dict[str, Any] | None:
    headings = entries.headings[:_MOST_COLUMNS]
    task = next(
        (h for h in headings if names.is_data_set(h) and len(entries.labels(Name(h)).names) > 1),
        None,
    )
    if task is None or (given.get("where") and task in given["where"]):
        return None
    found: dict[str, Any] = {"task": task}
    if "study" in headings and "study" not in given:
        found["study"] = "study"
    for heading in (
        filter(names.is_direction, reversed(headings)) if "minimize_where" not in given else ()
    ):
        recorded = {word: names.direction_in(word) for word in entries.labels(Name(heading)).names}
        if {True, False} <= set(recorded.values()) and "minimize" not in given:
            lower = (f'{heading} == "{word}"' for word, way in recorded.items() if way is False)
            return found | {"minimize_where": " or ".join(lower)}
    return found
