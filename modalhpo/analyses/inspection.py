"""What was read from a log."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from modalhpo.analyses.log_options import selection_of, sources_of
from modalhpo.display import Printed
from modalhpo.logic.arrays import Ints
from modalhpo.logic.numbers import nearest_double
from modalhpo.logs.reading import read_trials
from modalhpo.logs.trials import Origin, TrialTable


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
