"""The options for a table that looks like a benchmark, when it was given without them."""

import re
from collections.abc import Mapping
from typing import Any

from modalhpo.evidence import names
from modalhpo.logic.names import Name
from modalhpo.logs import wide
from modalhpo.logs.entries import Entries

_METHOD = (
    r"(.*_)?(method|model|classifier|algo(rithm)?|optimi[sz]er|submission|system|agent|learner"
    r"|approach)(_name)?s?"
)
_REPEAT = r"(seed|run|fold|rep(eat)?|split|trial)?_?\d+"
_FEWEST_TASKS = 3
_MOST_COLUMNS = 60


def benchmark_options(
    entries: Entries, given: Mapping[str, Any], pooled: str | None
) -> dict[str, Any] | None:
    """What to add to the options that were given. `pooled` is a column that is known for a
    task's."""
    if any(part.log.format not in ("table", "W&B table") for part in entries.parts):
        return None
    return {"task": pooled} if pooled else _wide(entries, given) or _long(entries, given)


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
    if "method" not in given and len(entries.parts) == 1:
        method = next(
            (h for h in headings if re.fullmatch(_METHOD, "_".join(names.words(h)))), None
        )
        found["method"] = method or "COLUMN"
    if not given.keys() & {"maximize", "minimize"}:
        ways = {h: names.higher_is_better(h) for h in headings}
        metrics = [
            h for h in headings if ways[h] is not None or names.is_outcome(h) or h == "value"
        ]
        # Accuracy is the usual one to report, and a test score before a validation score.
        metric = max(
            metrics, key=lambda h: ("acc" in h.lower(), "test" in h.lower()), default="COLUMN"
        )
        found["minimize" if ways.get(metric) is False else "maximize"] = metric
    if "study" in headings and "study" not in given:
        found["study"] = "study"
    for heading in (
        filter(names.is_direction, reversed(headings)) if "minimize_where" not in given else ()
    ):
        recorded = {word: names.direction_in(word) for word in entries.labels(Name(heading)).names}
        if {True, False} <= set(recorded.values()) and "minimize" not in {*given, *found}:
            lower = (f'{heading} == "{word}"' for word, way in recorded.items() if way is False)
            return found | {"minimize_where": " or ".join(lower)}
    return found
