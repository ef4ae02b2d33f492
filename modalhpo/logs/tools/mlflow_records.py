"""MLflow runs as its stores hold them, and their way to the common frame."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from modalhpo.logs.frames import Frame
from modalhpo.logs.log import Log
from modalhpo.logs.records import Curve, flat_columns, table_of
from modalhpo.logs.tools.mlflow_table import experiment_logs

Point = tuple[int, int, float]
"""Step, timestamp and value."""


class Subject(NamedTuple):
    """What a metric was measured on, as far as the store says."""

    model: str = ""
    data_set: str = ""
    digest: str = ""


@dataclass(slots=True)
class TrackedRun:
    id: str
    experiment: str
    name: str | None
    status: str
    """Or DELETED, if the run or its experiment is."""
    start: int | None
    end: int | None
    params: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    points: dict[tuple[str, Subject], list[Point]] = field(default_factory=dict)
    data_set: str | None = None
    """If the runs of its experiment are measured on different ones."""

    def tie(self, key: str, subject: Subject, points: list[Point]) -> None:
        """A store keeps a model's points twice: with the model, and with the run."""
        tied = set(map(repr, points))  # a NaN equals no other
        for series in ((key, Subject()), (key, subject._replace(model=""))):
            if rest := [p for p in self.points.pop(series, ()) if repr(p) not in tied]:
                self.points[series] = rest
        self.points[key, subject] = points

    def metrics(self, curves: bool) -> dict[str, float | Curve]:
        merged: dict[str, list[Point]] = defaultdict(list)
        for (key, _), points in self.points.items():
            merged[key] += points
        if curves:
            return {key: _curve_through(points) for key, points in merged.items()}
        return {key: _curve_through(p)[-1] if p[1:] else p[0][2] for key, p in merged.items()}


def _curve_through(points: Iterable[Point]) -> Curve:
    """In MLflow's own order, in which a NaN stands as 0."""
    ordered = sorted(points, key=lambda p: (p[0], p[1], 0.0 if math.isnan(p[2]) else p[2]))
    return Curve(value for _, _, value in ordered)


def as_logs(
    runs: Sequence[TrackedRun],
    source: str,
    format: str,
    set_aside: dict[str, int],
    curves: bool = True,
) -> list[Log]:
    ids = [run.id for run in runs]
    seconds = [max(r.end - r.start, 0) / 1000 if r.end and r.start else None for r in runs]
    columns = [
        pl.Series("run_id", ids, pl.String),
        pl.Series("name", [run.name or run.tags.get("mlflow.runName") for run in runs], pl.String),
        pl.Series("status", [run.status for run in runs], pl.String),
        pl.Series("experiment", [run.experiment for run in runs], pl.String),
        pl.Series("start_time", [run.start for run in runs], pl.Float64),
        pl.Series("duration", seconds, pl.Float64),
        *flat_columns([run.metrics(curves) for run in runs], "metrics."),
        *flat_columns([run.params for run in runs], "params."),
        *flat_columns([run.tags for run in runs], "tags."),
    ]
    if any(run.data_set for run in runs):
        columns.append(pl.Series("data_set", [run.data_set for run in runs], pl.String))
    frame = Frame(table_of(columns), source, lambda row: f"run {ids[row]}", set_aside)
    return experiment_logs(frame, format, frame.data["experiment"])
