"""A frame of Ray Tune's results, with a row for each trial or for each report."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.logic.arrays import Floats, Ints, Mask
from modalhpo.logs.cells import as_text
from modalhpo.logs.frames import Frame
from modalhpo.logs.log import ENDED_EARLY, Log, Outcome
from modalhpo.logs.trials import Origin

_TRUE = r"(?i)true|1"
_CONFIG = ("config/", "config.")
_BOOKKEEPING = frozenset(
    {"trial_id", "training_iteration", "timestamp", "time_total_s", "done", "date", "pid"}
)


def read(frame: Frame, curves: bool) -> list[Log]:
    frame = by_trial(frame)
    crashed, unended = _unfinished(frame)
    if unended.any() and frame.own("done") is not None:
        frame = frame.with_columns(pl.Series(ENDED_EARLY, unended))
    outcome = np.where(crashed, Outcome.FAILED, Outcome.FINISHED)
    log = experiment_log(_numbered(frame), "Ray Tune table", outcome, Origin.UNMARKED)
    note = (
        "Ray's frame leaves out trials that fail before their first report, and does not mark "
        "those that fail later. The experiment's folder, or the ResultGrid itself, shows both."
    )
    if frame.own(ENDED_EARLY) is not None:
        note += (
            f" The column {quoted(ENDED_EARLY)} marks {int(unended.sum()):,} that may have failed."
        )
    return [replace(log, params=log.params or None, notes=(*log.notes, note))]


def _unfinished(frame: Frame) -> tuple[Mask, Mask]:
    """The trials known to have crashed, and those that ended early with nothing to say why."""
    iterations, done = frame.own_doubles("training_iteration"), frame.says("done", _TRUE)
    short = _ended_early(frame, iterations, np.ones_like(done)) & ~done
    # Only frames of the trials' last results have this tag. They mark a normal end as done.
    if frame.own("experiment_tag") is not None and done.sum() > np.sum(~done & ~short):
        return ~done, np.zeros_like(done)
    return np.zeros_like(done), short


def _numbered(frame: Frame) -> Frame:
    """The default generator numbers its trials, so a gap shows one that is missing."""
    parts = as_text(frame.cells("trial_id")).str.extract_groups(r"^\s*([0-9a-f]{5})_(\d{5})\s*$")
    search, digits = parts.struct.unnest()
    if digits.has_nulls() or not len(digits) or frame.own("trial_number") is not None:
        return frame
    numbers = digits.cast(pl.Int64).alias("trial_number")
    lasts = pl.DataFrame([search, numbers]).group_by(search.name).max()[numbers.name]
    lost = int((lasts + 1).sum()) - len(frame)
    return frame.with_columns(numbers).setting_aside({"missing from the frame": lost})


def by_trial(frame: Frame) -> Frame:
    """One row for each trial, with its metrics as curves."""
    ids = as_text(frame.cells("trial_id")).str.strip_chars()
    # A trial that failed before its first report has no id in Ray's own frame.
    keys = np.where(ids.is_null(), -1 - np.arange(len(ids)), ids.rank("dense").fill_null(0))
    if len(np.unique(keys)) == len(keys):
        return frame
    times = frame.own_doubles("timestamp")
    reports = _standing_reports(keys, np.nan_to_num(frame.doubles("training_iteration")), times)
    if len(reports) < len(keys) and (np.isnan(times).all() or ids.str.contains(r"^\d{1,5}$").all()):
        row = int(np.setdiff1d(np.arange(len(keys)), reports)[0])
        message = f"{frame.place(row)}: trial {quoted(ids[row])} reports this iteration twice"
        hint = "if the table joins several experiments, give each trial an id of its own"
        raise InputError("repeated-trial", message, hint=hint)
    settings = frame.starting(*_CONFIG)
    columns, summaries = [], []
    for number, name in enumerate(frame.data.columns):
        is_metric = name not in settings and name.lower() not in _BOOKKEEPING
        cells = frame.values(name) if is_metric else frame.data[name]
        present = pl.nth(number).drop_nulls()
        is_curve = is_metric and cells.dtype.is_numeric()
        summaries.append(present.cast(pl.Float64) if is_curve else present.last())
        columns.append(cells.gather(reports).alias(str(number)))
    grouped = pl.DataFrame([*columns, pl.Series("trial", keys[reports])]).group_by("trial")
    data = grouped.agg(summaries).sort("trial").drop("trial")
    data.columns = frame.data.columns
    names = data[frame.heading("trial_id")]
    return replace(frame, data=data, row=lambda row: f"trial {names[row]}")


def _standing_reports(keys: Ints, iterations: Floats, times: Floats) -> Ints:
    """In order. A restored trial reports iterations again, and those replace the earlier ones."""
    rows = np.lexsort((iterations, np.nan_to_num(times), keys))
    # Shifted so that each trial's iterations lie above those of the trials before it.
    steps = np.unique(iterations, return_inverse=True)[1]
    position = (np.unique(keys, return_inverse=True)[1] * len(keys) + steps)[rows]
    least_later = np.minimum.accumulate(position[::-1])[::-1]
    return rows[np.r_[position[:-1] < least_later[1:], True]]


def experiment_log(
    frame: Frame, format: str, outcome: Ints, origin: Origin, stops_on_score: bool = False
) -> Log:
    seconds = frame.own_doubles("time_total_s")
    if frame.own("duration") is None:
        frame = frame.with_columns(pl.Series("duration", np.nan_to_num(seconds)))
    starts = frame.own_doubles("timestamp") - np.nan_to_num(seconds)
    iterations = frame.own_doubles("training_iteration")
    notes = []
    stopped = _ended_early(frame, iterations, outcome == Outcome.FINISHED)
    if frame.own("done") is not None:  # Ray sets it on a trial that it stops
        stopped &= frame.says("done", _TRUE)
    if stopped.any() and not stops_on_score:
        origin = Origin.ADAPTIVE
        notes.append("A scheduler seems to have stopped trials early, so none is independent.")
        if _are_rungs(np.unique(iterations[stopped]).tolist()):
            outcome = np.where(stopped, Outcome.PRUNED, outcome)
    order = None if np.isnan(starts).all() else starts
    params = frame.starting(*_CONFIG)
    return Log(frame, format, outcome, origin, order, params=params, notes=tuple(notes))


def _ended_early(frame: Frame, iterations: Floats, finished: Mask) -> Mask:
    """Unless a parameter sets the length."""
    ran = finished & ~np.isnan(iterations)
    stopped: Mask = ran & (iterations < iterations[ran].max(initial=0))
    for name in frame.starting(*_CONFIG) if stopped.any() else ():
        values = frame.values(name)
        if values.dtype.is_numeric() and (abs(values.to_numpy() - iterations)[ran] <= 1).all():
            return np.zeros_like(stopped)
    return stopped


def _are_rungs(iterations: list[float]) -> bool:
    """Successive halving stops trials only at multiples of the rung below."""
    return all(low > 0 and high % low == 0 for low, high in pairwise(iterations))
