"""Rows that people add below the trials of a sheet: statistics and remarks."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import polars as pl

from modalhpo.logic.arrays import Floats
from modalhpo.logs.cells import typed
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import plain

_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    **dict.fromkeys(("mean", "average", "avg"), np.mean),
    **dict.fromkeys(("total", "sum"), np.sum),
    **dict.fromkeys(("min", "minimum"), np.min),
    **dict.fromkeys(("max", "maximum"), np.max),
    "median": np.median,
}
_SPREADS = {"std", "stdev", "std_dev", "sd", "standard_deviation", "variance", "count"}
_LONGEST = 12
_ROUNDING = 0.005  # such rows are often shown to three digits


def without_footer(frame: Frame) -> Frame:
    if not (count := _footer_rows(frame)):
        return frame
    set_aside = {**frame.set_aside, "summing up the rows above, or remarking on them": count}
    return replace(frame, data=frame.data.head(-count), set_aside=set_aside)


def _footer_rows(frame: Frame) -> int:
    if len(frame) < 3 or frame.data.width < 2 or frame.data.dtypes[0] != pl.String:
        return 0
    labels = frame.data.to_series()
    tail = [[c for c in row if c is not None] for row in frame.data.tail(_LONGEST).rows()][::-1]
    names = labels.tail(_LONGEST).fill_null("").to_list()[::-1]

    def is_remark(at: int) -> bool:
        is_name = re.fullmatch(r"\s*(\w\S*( \S+)?)?\s*", names[at])
        return len(tail[at]) == 1 and not is_name and frame.data.width > 2

    def may_be_footer(at: int) -> bool:
        is_known = is_remark(at) or _word(names[at]) in (*_STATISTICS, *_SPREADS)
        return is_known and (labels == names[at]).sum() == 1

    count = len(list(takewhile(may_be_footer, range(len(names)))))
    # A method may be called "mean" or "max", so the numbers must bear the label out.
    if any(_sums_up(frame, count, at, _word(names[at])) for at in range(count)):
        return count
    return len(list(takewhile(is_remark, range(count))))


def _word(label: str) -> str:
    return plain(label.strip().rstrip(":."))


def _sums_up(frame: Frame, count: int, from_end: int, word: str) -> bool:
    if word not in _STATISTICS or len(frame) - count < 2:
        return False
    agreements = []
    for column in frame.data.get_columns()[1:]:
        values = typed(column, frame.place, frame.decimal_comma)
        if values.dtype != pl.Float64:
            continue
        doubles = values.to_numpy()
        above, claimed = doubles[:-count], doubles[-1 - from_end]
        above = above[np.isfinite(above)]
        if len(above) and np.isfinite(claimed) and np.ptp(above) > 0:
            agreements.append(np.isclose(claimed, _STATISTICS[word](above), _ROUNDING, 0))
    return 2 * sum(agreements) > len(agreements)
