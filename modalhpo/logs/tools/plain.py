"""A table that no known tool wrote. Only a status, and a count or a time, are taken as such."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from modalhpo.base.text import listed, quoted
from modalhpo.logic.arrays import Floats, Ints
from modalhpo.logs.cells import as_labels
from modalhpo.logs.frames import Frame
from modalhpo.logs.log import OUTCOMES, Log, Outcome, outcomes, status_word
from modalhpo.logs.times import moments

_STATUSES = ("status", "state", "trial_status", "trial_state")
_ORDERS = ("trial_number", "number", "trial_index", "trial", "trial_id", "datetime_start")
_TIMES = ("start_time", "started", "started_at", "created", "created_at", "timestamp")


def read(frame: Frame, curves: bool) -> list[Log]:
    outcome: Ints | Outcome = Outcome.FINISHED
    notes = []
    for column in _columns(frame, _STATUSES):
        words = as_labels(column).names
        strange = [quoted(word) for word in words if status_word(word) not in OUTCOMES]
        if len(strange) < len(words):
            outcome = outcomes(column, frame, Outcome.FINISHED)
            if strange:
                notes.append(f"A {column.name} of {listed(strange, 'or')} is taken as finished.")
            break
    return [Log(frame, "table", outcome, order=_order(frame), notes=tuple(notes), sparse=False)]


def _columns(frame: Frame, names: tuple[str, ...]) -> Iterator[pl.Series]:
    for name in names:
        yield from map(frame.data.get_column, frame.headings.alike(name))


def wandb_starts(frame: Frame) -> Floats | None:
    """A summary from Weights & Biases has its last report's time, unless the run made none."""
    for prefix in ("summary.", ""):
        last, seconds = (moments(frame.own(prefix + name)) for name in ("_timestamp", "_runtime"))
        if last is not None:
            return last if seconds is None else last - np.nan_to_num(seconds)
    return None


def _order(frame: Frame) -> Floats | None:
    for column in _columns(frame, _ORDERS + _TIMES):
        if (order := moments(column)) is not None and not np.isnan(order).any():
            return order
    if (order := wandb_starts(frame)) is not None:
        return order
    # This counts trials only if it leaves no gaps. Otherwise it is the length of their training.
    for column in _columns(frame, ("iteration",)):
        order = moments(column)
        if order is not None and order.min() in (0, 1) and np.ptp(order) < len(np.unique(order)):
            return order
    return None
