"""Rows that people add below the trials of a sheet: statistics and remarks."""

import re
from dataclasses import replace
from itertools import takewhile

import numpy as np
import polars as pl

from modalhpo.logs.cells import typed
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import plain

_STATISTICS = {"average": "mean", "avg": "mean", "total": "sum", "minimum": "min", "maximum": "max"}
_STATISTICS |= {name: name for name in ("mean", "sum", "min", "max", "median")}
_SPREADS = {"std", "stdev", "std_dev", "sd", "standard_deviation", "variance", "count"}
_LONGEST = 12
_ROUNDING = 0.005  # such rows are often shown to three digits


def without_footer(frame: Frame) -> Frame:
    if len(frame) < 3 or frame.data.width < 2 or frame.data.dtypes[0] != pl.String:
        return frame
    words: list[str | None] = []  # from the last row up, with None for a remark
    for label, *rest in reversed(frame.data.tail(_LONGEST).rows()):
        word = plain((label or "").strip().rstrip(":."))
        is_name = re.fullmatch(r"\s*(\w\S*( \S+)?)?\s*", label or "")
        is_remark = not is_name and len(rest) > 1 and all(cell is None for cell in rest)
        is_known = is_remark or word in _STATISTICS or word in _SPREADS
        if not is_known or (frame.data.to_series() == label).sum() > 1:
            break
        words.append(None if is_remark else word)
    # A method may be called "mean" or "max", so the numbers must bear the label out.
    claims = ((at, _STATISTICS[word]) for at, word in enumerate(words) if word in _STATISTICS)
    if not any(_sums_up(frame, len(words), at, statistic) for at, statistic in claims):
        words = list(takewhile(lambda word: word is None, words))
    frame = replace(frame, data=frame.data.head(len(frame) - len(words)))
    return frame.setting_aside({"summing up the rows above, or remarking on them": len(words)})


def _sums_up(frame: Frame, count: int, from_end: int, statistic: str) -> bool:
    agreements = []
    for column in frame.data.get_columns()[1:]:
        if (values := typed(column, frame.place, frame.decimal_comma)).dtype == pl.Float64:
            doubles = values.to_numpy()
            above, claimed = doubles[:-count], doubles[-1 - from_end]
            above = above[np.isfinite(above)]
            if len(above) and np.isfinite(claimed) and np.ptp(above) > 0:
                agreements.append(np.isclose(claimed, getattr(np, statistic)(above), _ROUNDING, 0))
    return 2 * sum(agreements) > len(agreements)
