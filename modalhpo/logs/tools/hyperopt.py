"""Hyperopt's `Trials`, and its `trials.trials` as JSON or as a frame."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from modalhpo.base.text import counted
from modalhpo.logs.cells import as_text
from modalhpo.logs.frames import Frame, read_frame
from modalhpo.logs.literals import spread
from modalhpo.logs.log import Log, Outcome, outcomes
from modalhpo.logs.records import table_of
from modalhpo.logs.times import seconds_between

_DONE, _ERROR, _CANCELLED = 2, 3, 4
_VALUES = "misc.vals."


def read_trials(trials: Any, curves: bool) -> list[Log]:
    # The public list leaves out the trials that raised an error.
    records = [
        trial | {"misc": {"vals": trial["misc"]["vals"]}}
        for trial in getattr(trials, "_dynamic_trials", trials.trials)
    ]
    return read_table(replace(read_frame(records), source="the Trials"), curves)


def read_table(frame: Frame, curves: bool) -> list[Log]:
    nested = (frame.own(name) for name in ("result", "misc"))
    columns = [*frame.data, *(c for cells in nested if cells is not None for c in spread(cells))]
    params = [_drawn(column) for column in columns if column.name.startswith(_VALUES)]
    results = [c.alias(c.name[7:]) for c in columns if c.name.startswith("result.")]
    own = [c for c in columns if c.name in ("tid", "book_time", "refresh_time", "exp_key")]
    starts, ends = frame.own("book_time"), frame.own("refresh_time")
    if starts is not None and ends is not None:
        own.append(seconds_between(starts, ends))
    state, number = frame.doubles("state"), frame.doubles("tid")
    frame = replace(frame, data=table_of([*own, *results, *params]))
    statuses = frame.own("status")
    done = Outcome.FINISHED if statuses is None else outcomes(statuses, frame, Outcome.RUNNING)
    ended = np.where(np.isin(state, [_ERROR, _CANCELLED]), Outcome.FAILED, Outcome.RUNNING)
    notes = ["Hyperopt records each choice as its position in the list, counted from 0."]
    if (lost := int(np.nanmax(number, initial=-1)) + 1 - len(np.unique(number))) > 0:
        notes.append(
            f"The log lacks {counted(lost, 'trial')}. `trials.trials` leaves out those that raised "
            "an error: give the `Trials` object itself."
        )
    log = Log(
        frame.with_columns(pl.Series("trial_number", number)),
        "Hyperopt trials",
        np.where(state == _DONE, done, ended),
        order=number,
        objective="loss",
        directions={"loss": False},
        params=tuple(column.name for column in params),
        choices=tuple(column.name for column in params if column.dtype == pl.Int64),
        notes=tuple(notes),
    )
    return [log]


def _drawn(values: pl.Series) -> pl.Series:
    """Each is a list of one value, or of none if the parameter was not in use.

    Only a choice is saved as an integer. Even a quantised number has a decimal point.
    """
    text = as_text(values).str.extract(r"^\[\W*?(?:np\.\w+\()?([\w.+-]+)\W*\]$")
    is_choice = values.dtype == pl.String and text.str.contains(r"^\d{1,15}$").all()
    name = f"params.{values.name.removeprefix(_VALUES)}"
    return text.cast(pl.Int64 if is_choice else pl.Float64).alias(name)
