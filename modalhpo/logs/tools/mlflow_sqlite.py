"""MLflow's mlflow.db."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from sqlite3 import Connection

import polars as pl

from modalhpo.logs.contents import File
from modalhpo.logs.database import limit_table, opened, tables_of
from modalhpo.logs.log import Log
from modalhpo.logs.records import curve_column
from modalhpo.logs.tools.mlflow_records import Point, Run, as_logs, curve_through

_Ranges = dict[str, list[float]]
"""For each run, the least and the greatest value of one metric."""
_RUNS = """
SELECT run_uuid, coalesce(e.name, CAST(r.experiment_id AS TEXT)), r.name,
    CASE WHEN 'deleted' IN (r.lifecycle_stage, e.lifecycle_stage) THEN 'DELETED' ELSE status END,
    start_time, end_time
FROM runs r LEFT JOIN experiments e USING (experiment_id) ORDER BY run_uuid
"""


def read(file: File, curves: bool) -> list[Log]:
    with opened(file) as database:
        limit_table(database, "runs", file)
        runs = {row[0]: Run(*row) for row in database.execute(_RUNS)}
        for table in ("params", "tags"):
            for run, key, value in database.execute(f'SELECT run_uuid, "key", value FROM {table}'):
                if run in runs:
                    getattr(runs[run], table)[key] = value
        for (run, key), points in _histories(database, curves).items():
            if run in runs:
                runs[run].metrics[key] = curve_through(points) if curves else _last(points)
    logs = as_logs(list(runs.values()), str(file), "MLflow database", {})
    ranges = cache(partial(_ranges, file))
    return (
        logs if curves else [replace(log, extremes=partial(_extremes, log, ranges)) for log in logs]
    )


def _ranges(file: File, key: str) -> _Ranges:
    query = """SELECT run_uuid, min(value + 0.0), max(value + 0.0) FROM metrics
        WHERE "key" = ? AND NOT is_nan AND value IS NOT NULL GROUP BY run_uuid"""
    with opened(file) as database:
        return {run: ends for run, *ends in database.execute(query, [key])}


def _extremes(log: Log, ranges: Callable[[str], _Ranges], heading: str) -> pl.Series:
    lasts = log.frame.data[heading]
    if not heading.startswith("metrics."):
        return lasts
    ends = ranges(heading.removeprefix("metrics."))
    rows = zip(log.frame.data["run_id"], lasts.fill_null(math.nan), strict=True)
    return curve_column(heading, [[*ends.get(run, ()), last] for run, last in rows])


def _last(points: list[Point]) -> float:
    return curve_through(points)[-1]


def _histories(database: Connection, curves: bool) -> dict[tuple[str, str], list[Point]]:
    """Whole histories can be a thousand times the size of the latest values."""
    table = "metrics" if curves or "latest_metrics" not in tables_of(database) else "latest_metrics"
    query = f'SELECT run_uuid, "key", step, timestamp, value, is_nan FROM {table}'
    histories: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for run, key, step, time, value, is_nan in database.execute(query):
        if is_nan or value is None:  # stored as 0
            value = math.nan
        elif abs(value) == sys.float_info.max:
            value *= math.inf
        histories[run, key].append((step, time or 0, float(value)))
    return histories
