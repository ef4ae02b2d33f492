"""MLflow's database."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import polars as pl

from modalhpo.logs.database import Database, Store, opened
from modalhpo.logs.log import Log
from modalhpo.logs.records import curve_column
from modalhpo.logs.tools.mlflow_models import LoggedModel, untangled
from modalhpo.logs.tools.mlflow_records import Point, Subject, TrackedRun, as_logs

_Ranges = dict[str, list[float]]
"""For each run, the least and the greatest value of one metric."""
_RUNS = """
SELECT run_uuid, r.experiment_id, e.name, r.name,
    CASE WHEN 'deleted' IN (r.lifecycle_stage, e.lifecycle_stage) THEN 'DELETED' ELSE status END,
    start_time, end_time
FROM runs r LEFT JOIN experiments e ON r.experiment_id = e.experiment_id ORDER BY run_uuid
"""


def read(store: Store, curves: bool) -> list[Log]:
    with opened(store) as database:
        database.limit("runs")
        runs = {
            key: TrackedRun(key, experiment or str(number), *fields)
            for key, number, experiment, *fields in database.rows(_RUNS)
        }
        for table in ("params", "tags"):
            for run, key, value in database.rows(f"SELECT run_uuid, t.key, value FROM {table} t"):
                if run in runs:
                    getattr(runs[run], table)[key] = value
        models = _models(database)
        is_tangled = bool(models) and _is_tangled(database, models)
        curves = curves or is_tangled
        _add_points(database, runs, curves)
        if is_tangled:
            _tie_points(database, runs)
    set_aside: Counter[str] = Counter()
    trials = untangled(runs, models, set_aside) if models else list(runs.values())
    logs = as_logs(trials, str(store), "MLflow database", set_aside, curves)
    ranges = cache(partial(_ranges, store))
    return (
        logs if curves else [replace(log, extremes=partial(_extremes, log, ranges)) for log in logs]
    )


def _ranges(store: Store, key: str) -> _Ranges:
    query = """SELECT run_uuid, min(value + 0.0), max(value + 0.0) FROM metrics m
        WHERE m.key = ? AND NOT is_nan AND value IS NOT NULL GROUP BY run_uuid"""
    with opened(store) as database:
        return {run: ends for run, *ends in database.rows(query, key)}


def _extremes(log: Log, ranges: Callable[[str], _Ranges], heading: str) -> pl.Series:
    lasts = log.frame.data[heading]
    if not heading.startswith("metrics."):
        return lasts
    ends = ranges(heading.removeprefix("metrics."))
    rows = zip(log.frame.data["run_id"], lasts.fill_null(math.nan), strict=True)
    return curve_column(heading, [[*ends.get(run, ()), last] for run, last in rows])


def _add_points(database: Database, runs: dict[str, TrackedRun], curves: bool) -> None:
    """Whole histories can be a thousand times the size of the latest values."""
    table = "metrics" if curves or "latest_metrics" not in database.tables else "latest_metrics"
    query, plain = (
        f"SELECT run_uuid, m.key, step, timestamp, value, is_nan FROM {table} m",
        Subject(),
    )
    for run, key, step, time, value, is_nan in database.rows(query):
        if run in runs:
            point = _point(step, time, None if is_nan else value)  # a NaN is stored as 0
            runs[run].points.setdefault((key, plain), []).append(point)


def _point(step: int, time: int | None, value: float | None) -> Point:
    if value is not None and abs(value) == sys.float_info.max:
        value *= math.inf
    return step, time or 0, math.nan if value is None else float(value)


def _models(database: Database) -> dict[str, LoggedModel]:
    if "logged_models" not in database.tables:  # before version 3
        return {}
    query = """SELECT model_id, name, source_run_id, lifecycle_stage FROM logged_models
        ORDER BY creation_timestamp_ms, model_id"""
    models = {
        key: LoggedModel(name, run, it == "deleted") for key, name, run, it in database.rows(query)
    }
    query = "SELECT model_id, param_key, param_value FROM logged_model_params"
    for model, key, value in database.rows(query):
        if model in models:
            models[model].params[key] = value
    return models


def _is_tangled(database: Database, models: dict[str, LoggedModel]) -> bool:
    """Unless each run scores just its own model, on no named data set."""
    query = "SELECT DISTINCT run_id, model_id, dataset_name FROM logged_model_metrics"
    links = list(database.rows(query))
    return len({run for run, _, _ in links}) < len(links) or any(
        data_set or model not in models or models[model].run != run
        for run, model, data_set in links
    )


def _tie_points(database: Database, runs: dict[str, TrackedRun]) -> None:
    query = """SELECT run_id, metric_name, model_id, dataset_name, dataset_digest,
        metric_step, metric_timestamp_ms, metric_value FROM logged_model_metrics"""
    tied = defaultdict(list)
    for run, key, model, name, digest, *point in database.rows(query):
        tied[run, key, Subject(model, name or "", digest or "")].append(_point(*point))
    for (run, key, subject), points in tied.items():
        if run in runs:
            runs[run].tie(key, subject, points)
