"""What was read from a log, and the options that every analysis of a log shares."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from modalhpo.display import Printed
from modalhpo.errors import InputError
from modalhpo.logic.arrays import Ints
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import nearest_double
from modalhpo.logs.reading import read_trials
from modalhpo.logs.registry import OBJECTS
from modalhpo.logs.selection import Selection, Source
from modalhpo.logs.trials import Origin, TrialTable
from modalhpo.text import quoted


@dataclass(frozen=True)
class MethodSummary:
    trials: int
    """Finished and failed."""
    failed: int
    best: float | None
    independent: int
    """How many the log marks as random, quasi-random or grid."""
    adaptive: int

    def to_dict(self) -> dict[str, object]:
        best = repr(self.best) if self.best is not None and math.isinf(self.best) else self.best
        return {**vars(self), "best": best}


@dataclass(frozen=True, repr=False)
class Inspection(Printed):
    _text = "inspection:as_text"

    table: TrialTable
    methods: Mapping[str, MethodSummary]

    def to_dict(self) -> dict[str, object]:
        table = self.table
        return {
            "methods": {name: summary.to_dict() for name, summary in self.methods.items()},
            "objective": table.objective,
            "direction": "maximize" if table.maximize else "minimize",
            "params": None if table.params is None else list(table.params),
            "cost": table.cost_name,
            "formats": list(table.formats),
            "set_aside": dict(table.set_aside),
            "notes": list(table.notes),
        }


def inspect(
    source: object,
    *,
    method: str | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    params: str | Sequence[str] | None = None,
    cost: str | None = None,
    where: str | None = None,
    step: str = "last",
    study: str | None = None,
) -> Inspection:
    """Reads a log, and counts each method's trials and what was set aside.

    The source is a path, a pandas or Polars frame, an Optuna study or a fitted scikit-learn
    search; or a list of these; or a dictionary of them by the names of their methods.
    """
    selection = selection_of(
        method=method,
        maximize=maximize,
        minimize=minimize,
        params=params,
        cost=cost,
        where=where,
        step=step,
        study=study,
    )
    return summarize(read_trials(sources_of(source), replace(selection, one_data_set=False)))


def sources_of(source: object) -> list[Source]:
    if isinstance(source, Mapping) and source and all(map(_logs_in, source.values())):
        return [Source(data, str(name)) for name, some in source.items() for data in _logs_in(some)]
    return [Source(data) for data in _logs_in(source) or [source]]


def _logs_in(value: object) -> list[object]:
    """Empty for a column, or for a list of records."""
    items = list(value) if isinstance(value, list | tuple) else [value]
    return items if all(map(_is_log, items)) else []


def _is_log(value: object) -> bool:
    if isinstance(value, Mapping):
        return isinstance(value.get("params"), list)  # as in cv_results_
    marks = ("columns", *OBJECTS.values())
    return isinstance(value, str | os.PathLike) or not set(dir(value)).isdisjoint(marks)


def selection_of(
    *,
    method: str | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    params: str | Sequence[str] | None = None,
    cost: str | None = None,
    where: str | None = None,
    step: str = "last",
    study: str | None = None,
) -> Selection:
    """The keywords, or the options of the same names. `params` may be "a,b" or "none"."""
    if maximize is not None and minimize is not None:
        raise InputError("bad-option", "give --maximize or --minimize, not both")
    if step not in ("last", "best"):
        raise InputError("bad-option", f"--step is 'last' or 'best', not {quoted(str(step))}")
    condition = None
    if where is not None:
        from modalhpo.language.theories import parse_formula  # Lark is slow to load

        condition = parse_formula(where, "--where")
    objective = _name("maximize", maximize) or _name("minimize", minimize)
    return Selection(
        method=_name("method", method),
        objective=objective,
        maximize=None if objective is None else maximize is not None,
        params=_param_names(params),
        cost=_name("cost", cost),
        where=condition,
        step="best" if step == "best" else "last",
        study=_name("study", study),
        one_data_set=True,
    )


def _name(option: str, text: object) -> Name | None:
    if text is None:
        return None
    if not isinstance(text, str) or not text.strip():
        raise InputError("bad-option", f"--{option} takes the name of a column, not {text!r}")
    return Name(text.strip())


def _param_names(params: str | Sequence[str] | None) -> tuple[Name, ...] | None:
    if params is None:
        return None
    if isinstance(params, str):
        params = [] if params.strip().lower() == "none" else params.strip(", ").split(",")
    return tuple(dict.fromkeys(filter(None, (_name("params", text) for text in params))))


def summarize(table: TrialTable) -> Inspection:
    codes, count = table.method.codes, len(table.method.names)
    failed = np.bincount(codes[table.score.missing], minlength=count)
    origins = np.bincount(codes * len(Origin) + table.origin, minlength=count * len(Origin))
    rows = zip(origins.reshape(count, -1).tolist(), failed.tolist(), _bests(table), strict=True)
    summaries = [
        MethodSummary(sum(by), failures, best, by[Origin.INDEPENDENT], by[Origin.ADAPTIVE])
        for by, failures, best in rows
    ]
    return Inspection(table, dict(zip(table.method.names, summaries, strict=True)))


def _bests(table: TrialTable) -> list[float | None]:
    """Rounding keeps order, so the best of the nearest doubles is the double nearest the best."""
    scores = table.score.low
    if table.score.high is not scores:
        scores = scores.copy()
        wide: Ints = np.flatnonzero(scores < table.score.high)
        scores[wide] = [nearest_double(value) for value in table.score.exact(wide)]
    better = np.maximum if table.maximize else np.minimum
    bests = np.full(len(table.method.names), -np.inf if table.maximize else np.inf)
    finished = ~np.isnan(scores)
    codes = table.method.codes[finished]
    better.at(bests, codes, scores[finished])
    counts = np.bincount(codes, minlength=len(bests))
    return [best + 0.0 if n else None for best, n in zip(bests.tolist(), counts, strict=True)]
