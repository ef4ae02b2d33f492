"""scikit-learn's `cv_results_`."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from modalhpo.logic.arrays import Ints
from modalhpo.logs.cells import as_text, numbers_in
from modalhpo.logs.frames import Frame
from modalhpo.logs.log import Log, Outcome
from modalhpo.logs.trials import Origin


def read(frame: Frame, curves: bool) -> list[Log]:
    if params := frame.starting("param_"):
        twice = frame.starting("params.")
        frame = replace(frame, data=pl.DataFrame([c for c in frame.data if c.name not in twice]))
    else:
        params = frame.starting("params.") or tuple(frame.headings.alike("params"))
    scores = frame.starting("mean_test_")
    objective = scores[0] if len(scores) == 1 else None
    log = Log(
        _with_duration(frame),
        "scikit-learn results",
        objective=objective,
        directions=dict.fromkeys((*scores, *frame.starting("mean_train_")), True),
        params=params,
        notes=_negation_notes(frame, scores),
        sparse=False,
    )
    if frame.own("iter") is None or frame.own("n_resources") is None:
        return [log]
    resources = frame.doubles("n_resources")
    params = tuple(p for p in params if not np.array_equal(frame.values(p).to_numpy(), resources))
    note = "A halving search kept candidates by their scores, so they are not independent."
    outcome, notes = _halving_outcomes(frame, params), (*log.notes, note)
    return [replace(log, outcome=outcome, origin=Origin.ADAPTIVE, params=params, notes=notes)]


def _with_duration(frame: Frame) -> Frame:
    matches = (re.match(r"split(\d+)_test_", heading.lower()) for heading in frame.data.columns)
    folds = len({match[1] for match in matches if match})
    times = [name for name in ("mean_fit_time", "mean_score_time") if frame.own(name) is not None]
    if not folds or not times or frame.own("duration") is not None:
        return frame
    seconds = folds * np.sum([frame.doubles(name) for name in times], axis=0)
    return frame.with_columns(pl.Series("duration", seconds))


def _negation_notes(frame: Frame, scores: tuple[str, ...]) -> tuple[str, ...]:
    for name in scores:
        doubles = numbers_in(frame.data[name], frame.place, frame.decimal_comma)[0].drop_nans()
        if doubles.count() and (doubles < 0).all():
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
