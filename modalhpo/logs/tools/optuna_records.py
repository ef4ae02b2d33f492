"""An Optuna study as its storages hold it, and its way to the common frame."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from modalhpo.base.text import quoted
from modalhpo.logic.arrays import Ints, Mask
from modalhpo.logs.frames import Frame
from modalhpo.logs.log import Log, changed_ranges
from modalhpo.logs.planned import RUN, Attempt, PlannedStudy
from modalhpo.logs.records import columns_of, curve_column, curve_of, flat_columns, table_of
from modalhpo.logs.tools.optuna_ranges import Range, stored
from modalhpo.logs.tools.optuna_replay import drew_last
from modalhpo.logs.tools.optuna_table import SYSTEM, study_log
from modalhpo.logs.trials import Origin

MAXIMIZE = {"MAXIMIZE": True, "MINIMIZE": False}
_QMC_COUNT = r"qmc\b|.*'s last sample id"  # from version 5, and before it
_READ = re.compile(r"(nsga2:|botorch:)?constraints|failed_trial|retry_history|.*:generation$")


@dataclass(slots=True)
class Trial:
    number: int
    state: str
    start: str | None = None
    end: str | None = None
    values: dict[int, float | None] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    user: dict[str, Any] = field(default_factory=dict)
    system: dict[str, Any] = field(default_factory=dict)
    intermediate: dict[int, float | None] = field(default_factory=dict)
    ranges: dict[str, Range] = field(default_factory=dict)

    def set_param(self, name: str, internal: float, distribution: str) -> None:
        """A category is stored as its position among the choices."""
        self.ranges[name], choices = stored(distribution)
        self.params[name] = internal if choices is None else choices[int(internal)]


@dataclass(slots=True)
class Study:
    name: str
    maximize: list[bool | None] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    user: dict[str, Any] = field(default_factory=dict)
    system: dict[str, Any] = field(default_factory=dict)
    generator: np.random.RandomState | None = None
    """That of the present sampler's random draws. It may have drawn none of the trials."""
    startup_trials: int | None = None
    """How many trials must finish before the present sampler adapts, if it ever does."""


def as_log(study: Study, source: str, format: str, curves: bool) -> Log:
    trials = study.trials
    columns = [
        pl.Series("number", [trial.number for trial in trials], pl.Int64),
        pl.Series("state", [trial.state for trial in trials], pl.String),
        *(
            column
            for at, name in enumerate(_value_names(study))
            for column in columns_of(name, [trial.values.get(at) for trial in trials])
        ),
        pl.Series("datetime_start", [trial.start for trial in trials], pl.String),
        pl.Series("duration", [_seconds(trial) for trial in trials], pl.Float64),
        *flat_columns([trial.params for trial in trials], "params_"),
        *flat_columns([study.user | trial.user for trial in trials], "user_attrs_"),
        *flat_columns([trial.system and _marks(trial.system) for trial in trials], SYSTEM),
    ]
    if curves and any(trial.intermediate for trial in trials):
        points = [curve_of(list(trial.intermediate.items())) for trial in trials]
        columns.append(curve_column("intermediate_values", points))
    numbers, name = [trial.number for trial in trials], quoted(study.name)
    frame = Frame(table_of(columns), source, lambda row: f"trial {numbers[row]} of study {name}")
    log = study_log(frame, format, study.maximize, partial(_witnessed, study))
    headings = dict(zip((column.name for column in columns), frame.data.columns, strict=True))
    return replace(log, study=study.name, ranges=_ranges(study, headings), planned=_planned(study))


def _planned(study: Study) -> PlannedStudy | None:
    if RUN not in study.system:
        return None
    tried = [Attempt(t.number, t.state, t.values.get(0), t.system, t.ranges) for t in study.trials]
    return PlannedStudy(study.system, tried)


def _ranges(study: Study, headings: dict[str, str]) -> dict[str, Ints]:
    names = dict.fromkeys(name for trial in study.trials for name in trial.ranges)
    recorded = {f"params_{name}": [t.ranges.get(name) for t in study.trials] for name in names}
    return changed_ranges({headings[key]: it for key, it in recorded.items() if key in headings})


def _witnessed(study: Study, marked: Mask) -> Ints:
    """No storage names a trial's sampler, so one is believed only for draws it accounts for."""
    origin = np.full(len(marked), Origin.UNMARKED)
    origin[_quasi_random(study, marked)] = Origin.INDEPENDENT
    if study.generator is None:
        return origin
    if study.startup_trials is None:
        start, end = np.flatnonzero(marked).max(initial=-1) + 1, len(marked)
    else:
        finished = np.cumsum([0, *(t.state in ("COMPLETE", "PRUNED") for t in study.trials)])
        start, end = 0, int(np.searchsorted(finished, study.startup_trials))
    draws = [
        (t.ranges[name], t.params[name]) for t in study.trials[start:end] for name in _drawn(t)
    ]
    if drew_last(study.generator, draws):
        origin[start:end] = Origin.INDEPENDENT
        if not marked.any():  # a tuner that leaves no marks began the study, and still has it
            origin[end:] = Origin.ADAPTIVE
    return origin


def _quasi_random(study: Study, marked: Mask) -> list[int]:
    """The unmarked trials, if the points that `QMCSampler` has counted are as many."""
    points = sum(last + 1 for key, last in study.system.items() if re.match(_QMC_COUNT, key))
    if not (points and study.trials):
        return []
    # The first trial takes no point. It fixes the space, and other parameters go to a second
    # sampler, which may adapt.
    first, *rest = study.trials
    rows = [row for row, trial in enumerate(rest, 1) if not marked[row] and _drawn(trial)]
    is_fixed = all(study.trials[row].params.keys() <= first.params.keys() for row in rows)
    if len(rows) != points or not is_fixed:
        return []
    return [0, *rows] if marked.any() else list(range(len(marked)))


def _drawn(trial: Trial) -> list[str]:
    """The parameters that a sampler was asked for. A retry copies those of the failed trial."""
    if "failed_trial" in trial.system:
        return []
    return [name for name in trial.params if name not in trial.system.get("fixed_params", ())]


def _seconds(trial: Trial) -> float | None:
    if not (trial.start and trial.end):
        return None
    start, end = datetime.fromisoformat(trial.start), datetime.fromisoformat(trial.end)
    if (start.tzinfo is None) != (end.tzinfo is None):  # begun by one version, ended by another
        start, end = start.astimezone(), end.astimezone()
    return max((end - start).total_seconds(), 0.0)


def _value_names(study: Study) -> list[str]:
    names = study.system.get("study:metric_names")
    if len(study.maximize) < 2:
        return [f"value_{names[0]}" if names else "value"]
    return [f"values_{name}" for name in names or range(len(study.maximize))]


def _marks(system: dict[str, Any]) -> dict[str, Any]:
    """Of most attributes, only their presence matters."""
    return {key: value if _READ.match(key) else 1.0 for key, value in system.items()}
