"""MLflow's two CSV exports. The other MLflow readers build the frame of `search_runs`."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl

from modalhpo.logic.arrays import Ints
from modalhpo.logs.cells import as_text
from modalhpo.logs.frames import Frame
from modalhpo.logs.log import Log, Outcome, changed_ranges, deleted, outcomes, setting_aside
from modalhpo.logs.times import durations, moments, seconds_between
from modalhpo.logs.tools import mlflow_searches
from modalhpo.logs.trials import Origin

_FOLD_NAME = r"(?i)(^|[^a-z])(fold|split)[ _=-]?\d"
_FOLD_KEY = re.compile(r"(params|tags)\.(cv_?)?(fold|split)(_?(id|idx|index|no|num|number))?", re.I)
_DEEPEST_NESTING = 10


def read(frame: Frame, curves: bool) -> list[Log]:
    starts, ends = frame.own("start_time"), frame.own("end_time")
    if (duration := frame.own("duration")) is not None:
        frame = frame.with_columns(durations(duration))
    elif starts is not None and ends is not None and starts.dtype == pl.String:
        frame = frame.with_columns(seconds_between(starts, ends))
    return experiment_logs(frame, "MLflow table", frame.own("experiment_id"))


def experiment_logs(frame: Frame, format: str, experiments: pl.Series | None) -> list[Log]:
    outcome = outcomes(frame.data[frame.headings.alike("status")[0]], frame)
    # Optuna's callback ends a pruned trial's run as FINISHED, and gives the state as a tag.
    if (states := frame.own("tags.state")) is not None:
        tagged = outcomes(states, frame, Outcome.FINISHED)
        outcome = np.where(outcome == Outcome.FINISHED, tagged, outcome)
    outcome[deleted(frame)] = Outcome.DELETED  # now, since a deleted child makes no run a parent
    parent = _parents(frame)
    _set_aside_summaries_and_folds(frame, parent, outcome)
    origin = mlflow_searches.origins(frame, parent, outcome != Outcome.DELETED)
    frame = _inheriting(frame, parent)
    outcome[(outcome == Outcome.FINISHED) & mlflow_searches.failed_fits(frame)] = Outcome.FAILED
    whole = Log(frame, format, outcome, origin, moments(frame.own("start_time")))
    studies = _split(experiments, len(frame))
    logs = [_experiment(whole, name, rows) for name, rows in studies.items()]
    # An export knows its experiments by number only, and one alone is better named by its file.
    logs = [replace(logs[0], study=None)] if len(logs) == 1 and "table" in format else logs
    return setting_aside(logs, frame.set_aside)


def _experiment(whole: Log, name: str | None, rows: Ints) -> Log:
    """Without the keys of other experiments, and of deleted runs."""
    log = whole.taking(rows)
    live = log.frame.data.filter(np.not_equal(log.outcome, Outcome.DELETED))
    keys = log.frame.starting("params.", "metrics.", "tags.")
    frame = log.frame.without({key for key in keys if not live[key].count()})
    note = "Autologging kept only the best candidates of a search, which are no fair sample."
    return replace(
        log,
        frame=frame,
        study=name,
        params=_params(frame, log.outcome) if whole.frame.starting("params.", "metrics.") else None,
        ranges=_ranges(frame),
        notes=(note,) if np.any(log.origin == Origin.ADAPTIVE) else (),
    )


def _split(experiments: pl.Series | None, size: int) -> dict[str | None, Ints]:
    if experiments is None or not size:
        return {None: np.arange(size)}
    rows = defaultdict(list)
    for row, name in enumerate(as_text(experiments).str.strip_chars()):
        rows[name].append(row)
    return {name: np.array(some) for name, some in rows.items()}


def _params(frame: Frame, outcome: Ints | Outcome) -> tuple[str, ...]:
    """A parent's `best_` parameters are its findings, unless the parent is itself a trial."""
    trials = outcome != Outcome.SUMMARY
    found = [h for h in frame.starting("params.best_") if not frame.filled([h])[trials].any()]
    return tuple(h for h in frame.starting("params.") if not (_FOLD_KEY.fullmatch(h) or h in found))


def _ranges(frame: Frame) -> dict[str, Ints]:
    """Optuna's callback tags each run with the distribution of each of its parameters."""
    tags = {
        h: frame.own(f"tags.{h.partition('.')[2]}_distribution") for h in frame.starting("params.")
    }
    return changed_ranges({h: as_text(tag) for h, tag in tags.items() if tag is not None})


def _parents(frame: Frame) -> Ints:
    """The row of each run's parent, or -1."""
    parents = frame.own("tags.mlflow.parentRunId")
    if parents is None:
        return np.full(len(frame), -1)
    runs = as_text(frame.data[frame.headings.alike("run_id")[0]]).str.strip_chars()
    row_of = {run: row for row, run in enumerate(runs)}
    row_of.pop(None, None)
    return np.array([row_of.get(run, -1) for run in as_text(parents).str.strip_chars()], np.int64)


def _set_aside_summaries_and_folds(frame: Frame, parent: Ints, outcome: Ints) -> None:
    """A run is one trial if its children are its folds and it has results. Else they are."""
    live = outcome != Outcome.DELETED
    is_child = live & (parent >= 0)
    is_fold = frame.filled([h for h in frame.data.columns if _FOLD_KEY.fullmatch(h)])
    is_fold |= frame.says("name", _FOLD_NAME) | frame.says("tags.mlflow.runName", _FOLD_NAME)
    is_parent = np.bincount(parent[is_child], minlength=len(frame)) > 0
    has_trials = np.bincount(parent[is_child & ~is_fold], minlength=len(frame)) > 0
    has_results = frame.filled(frame.starting("metrics."))
    is_trial = live & is_parent & ~has_trials & has_results
    outcome[live & is_parent & ~is_trial] = Outcome.SUMMARY
    outcome[is_child & is_trial[parent]] = Outcome.FOLD


def _inheriting(frame: Frame, parent: Ints) -> Frame:
    """Children take the parameters and tags that they lack from their parents."""
    if not (parent >= 0).any():
        return frame
    rows = pl.Series(parent).replace(-1, None)
    results = frame.starting("params.best_", "tags.mlflow.", "tags.best_")
    keys = [key for key in frame.starting("params.", "tags.") if key not in results]
    columns = [frame.data[key] for key in keys]
    for _ in range(_DEEPEST_NESTING):
        filled = [column.zip_with(column.is_not_null(), column.gather(rows)) for column in columns]
        if all(a.null_count() == b.null_count() for a, b in zip(filled, columns, strict=True)):
            break
        columns = filled
    return frame.with_columns(*columns)
