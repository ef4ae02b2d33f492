"""Tables that were written in a double loop, whose names need reading only once each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from modalhpo.logs.frames import Frame


class Blocks(NamedTuple):
    outer: Frame
    """The first row of each block."""
    inner: Frame
    """The first block."""


def find_blocks(frame: Frame, outer: Sequence[str], inner: Sequence[str]) -> Blocks | None:
    """If the outer columns are constant in blocks of one size, and the inner ones alike in all."""
    if any(_differs(frame.cells(name).head(2), 1).any() for name in outer):  # a quick no
        return None
    changes = [_differs(frame.cells(name), 1).arg_true().to_numpy() + 1 for name in outer]
    size = min((int(rows[0]) for rows in changes if len(rows)), default=len(frame))
    if len(frame) % size or any((rows % size).any() for rows in changes):
        return None
    if any(_differs(frame.cells(name), size).any() for name in inner):
        return None
    firsts = frame.data[np.arange(0, len(frame), size)]
    return Blocks(
        replace(frame, data=firsts, row=lambda block: frame.row(block * size)),
        replace(frame, data=frame.data.head(size)),
    )


def _differs(column: pl.Series, lag: int) -> pl.Series:
    return column.slice(lag).ne_missing(column.head(len(column) - lag))
