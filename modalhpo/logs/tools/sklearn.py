"""A fitted scikit-learn search, such as `GridSearchCV`, and its `cv_results_`."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from modalhpo.base.errors import InputError
from modalhpo.base.text import counted
from modalhpo.logic.arrays import Floats, Ints, Mask
from modalhpo.logs.cells import as_text, numbers_in
from modalhpo.logs.frames import Frame, read_frame
from modalhpo.logs.headings import lowered
from modalhpo.logs.log import Log, Outcome
from modalhpo.logs.trials import Origin


def read_search(search: Any, curves: bool) -> list[Log]:
    kind = type(search).__name__
    frame = replace(read_frame(search.cv_results_), source=f"the {kind}")
    stand_in = getattr(search, "error_score", None)
    (log,) = read_table(frame, curves, np.nan if stand_in == "raise" else stand_in)
    if (refit := f"mean_test_{getattr(search, 'refit', None)}") in log.directions:
        log = replace(log, objective=refit)
    if kind in ("GridSearchCV", "RandomizedSearchCV"):
        log = replace(log, origin=Origin.INDEPENDENT)
    else:  # the results are still in the order in which they were tried
        log = replace(log, order=np.arange(len(frame), dtype=np.float64))
    estimator = getattr(search, "estimator", search)
    steps = getattr(estimator, "steps", None)
    return [replace(log, study=type(steps[-1][1] if steps else estimator).__name__)]


def read_table(frame: Frame, curves: bool, error_score: float | None = None) -> list[Log]:
    if params := frame.starting("param_"):
        frame = frame.without(frame.starting("params."))
    else:
        params = frame.starting("params.") or tuple(frame.headings.alike("params"))
    scores = frame.starting("mean_test_")
    objective = scores[0] if len(scores) == 1 else None
    failed = np.zeros(len(frame), dtype=np.bool_)
    with suppress(InputError):  # an ambiguous number, which is reported if its column is used
        failed = _failed_fits(frame, error_score)
    note = f"Counted as failed: {counted(int(failed.sum()), 'candidate')} given the error_score."
    log = Log(
        _with_duration(frame),
        "scikit-learn results",
        np.where(failed, Outcome.FAILED, Outcome.FINISHED),
        objective=objective,
        directions=dict.fromkeys((*scores, *frame.starting("mean_train_")), True),
        params=params,
        notes=_negation_notes(frame, scores, failed) + (note,) * bool(failed.any()),
        sparse=False,
    )
    if frame.own("iter") is None or frame.own("n_resources") is None:
        return [log]
    resources = frame.doubles("n_resources")
    params = tuple(p for p in params if not np.array_equal(frame.values(p).to_numpy(), resources))
    note = "A halving search kept candidates by their scores, so they are not independent."
    outcome, notes = _halving_outcomes(frame, params), (*log.notes, note)
    outcome[failed & (outcome == Outcome.FINISHED)] = Outcome.FAILED
    return [replace(log, outcome=outcome, origin=Origin.ADAPTIVE, params=params, notes=notes)]


def _failed_fits(frame: Frame, error_score: float | None) -> Mask:
    """A fold whose fit fails gets `error_score` for every metric, and takes no time to score."""
    failed = np.zeros(len(frame), dtype=np.bool_)
    folds = [[_numbers(frame, heading) for heading in fold] for fold in _folds(frame)]
    means = [_numbers(frame, heading) for heading in frame.starting("mean_test_")]
    metrics = folds or [means]
    # By fold and candidate: the score, if every metric has the same.
    scores = np.array([np.where(np.ptp(m, axis=0) == 0, m[0], np.nan) for m in metrics])
    time, spread = (_numbers(frame, f"{name}_score_time") for name in ("mean", "std"))
    if error_score is None:  # a table does not record it
        unscored = np.unique(scores[:, time == 0])
        if len(unscored) > 1 or (unscored > 0).any() or (unscored % 1).any():
            return failed  # those are scores, and the times are rounded
        error_score = float(unscored[0]) if len(unscored) else 0.0
    elif all(np.all(~(fold > error_score)) for m in metrics for fold in m) and error_score == 0:
        failed = (scores == 0).any(axis=0)  # among negated errors; the scorer may have failed too
    count = (scores == error_score).sum(axis=0)
    # With `count` times at 0, the spread is at least this. A real score of 0 leaves it small.
    with np.errstate(divide="ignore", invalid="ignore"):
        least = time * np.sqrt(count / (len(scores) - count)) * (1 - 1e-9)
    failed |= (count > 0) & ((time == 0) | (spread >= least))
    return failed


def _folds(frame: Frame) -> list[list[str]]:
    """For each, the heading of each metric."""
    folds = defaultdict(list)
    for heading in frame.data.columns:
        if match := re.match(r"split(\d+)_test_", lowered(heading)):
            folds[match[1]].append(heading)
    return list(folds.values())


def _numbers(frame: Frame, name: str) -> Floats:
    """NaN for text, which is no fault in a column that nobody asked for."""
    if (cells := frame.own(name)) is None:
        return np.full(len(frame), np.nan)
    return numbers_in(cells, frame.place, frame.decimal_comma)[0].to_numpy()


def _with_duration(frame: Frame) -> Frame:
    folds = len(_folds(frame))
    times = [name for name in ("mean_fit_time", "mean_score_time") if frame.own(name) is not None]
    if not folds or not times or frame.own("duration") is not None:
        return frame
    seconds = folds * np.sum([frame.doubles(name) for name in times], axis=0)
    return frame.with_columns(pl.Series("duration", seconds))


def _negation_notes(frame: Frame, scores: tuple[str, ...], failed: Mask) -> tuple[str, ...]:
    for name in scores:
        doubles = _numbers(frame, name)[~failed]
        if (doubles < 0).any() and not (doubles >= 0).any():
            return ("scikit-learn negates errors, so a negative score nearer 0 is better.",)
    return ()


def _halving_outcomes(frame: Frame, params: tuple[str, ...]) -> Ints:
    """A candidate has a row for each round that it reached. Only the last round competes."""
    rounds = frame.doubles("iter")
    settings = pl.DataFrame([as_text(frame.data[name]) for name in params])
    candidate = settings.hash_rows() if params else np.zeros(len(frame))
    table = pl.DataFrame({"candidate": candidate, "round": rounds})
    reached = table.select(pl.col("round").max().over("candidate")).to_series().to_numpy()
    last = np.where(rounds == rounds.max(initial=0), Outcome.FINISHED, Outcome.PRUNED)
    return np.where(rounds < reached, Outcome.SUPERSEDED, last)
