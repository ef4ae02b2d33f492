"""What was read from a log."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from modalhpo.analyses.log_options import OpenLog
from modalhpo.analyses.proposals import proposing
from modalhpo.chances.searches import Pool
from modalhpo.evidence.samples import Sample
from modalhpo.logic.arrays import Ints
from modalhpo.logic.numbers import nearest_double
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
class InspectionFacts:
    sample: Sample
    methods: Mapping[str, MethodSummary]
    of_trials: bool = False
    """Whether it counts the single trials, and not what is drawn."""
    cautions: tuple[str, ...] = ()

    @property
    def table(self) -> TrialTable:
        table = self.sample.trials if self.of_trials else self.sample.table
        return replace(table, notes=(*table.notes, *self.cautions)) if self.cautions else table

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


def inspect(source: object, options: Mapping[str, Any]) -> InspectionFacts:
    with proposing("inspect", log := OpenLog.read(source, options)):
        sample = Sample(log.entries, log.selection)
    table = sample.table
    pools = [Pool(table, name, table.rows_of(name)) for name in table.method.names]
    return replace(summarize(sample), cautions=tuple(sample.cautions(pools)))


def summarize(sample: Sample, of_trials: bool = False) -> InspectionFacts:
    table = sample.trials if of_trials else sample.table
    codes, count = table.method.codes, len(table.method.names)
    failed = np.bincount(codes[table.score.missing], minlength=count)
    origins = np.bincount(codes * len(Origin) + table.origin, minlength=count * len(Origin))
    rows = zip(origins.reshape(count, -1).tolist(), failed.tolist(), _bests(table), strict=True)
    summaries = [
        MethodSummary(sum(by), failures, best, by[Origin.INDEPENDENT], by[Origin.ADAPTIVE])
        for by, failures, best in rows
    ]
    return InspectionFacts(sample, dict(zip(table.method.names, summaries, strict=True)), of_trials)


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
