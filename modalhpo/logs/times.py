"""Moments and durations, as tools and spreadsheets spell them."""

import re

import numpy as np
import polars as pl

from modalhpo.logic.arrays import Floats
from modalhpo.logs.cells import as_text

DAY = r"(\d{1,4}|[A-Za-z]{3,9})[-/. ]+(\d\d?|[A-Za-z]{3,9})[-/., ]+(\d{4}|\d\d?)(?:\D+|$)"
_CLOCKS = ("%T%.f", "%T%.f%#z", "%R", "%I:%M:%S%.f %p", "%I:%M %p", "%H-%M-%S", "%H-%M", "%R%#z")
_SPAN = r"^(?:(\d+) days?,? )?(\d+):(\d\d):(\d\d(?:\.\d+)?)$"
_UNITS = {"": 1.0, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}


def moments(cells: pl.Series | None) -> Floats | None:
    """Numbers that grow with time, NaN where blank. None if the cells do not settle an order."""
    if cells is None:
        return None
    if cells.dtype == pl.Datetime:
        cells = cells.dt.epoch() / 1e6
    elif not cells.dtype.is_numeric():
        cells = as_text(cells).str.strip_chars()
    doubles = cells.cast(pl.Float64, strict=False).to_numpy()
    if np.isfinite(doubles).any():
        return doubles
    return _dates(cells) if cells.dtype == pl.String else None


def _dates(text: pl.Series) -> Floats | None:
    """01/02/2025 is read both ways. The way that fits more cells wins, and equals must agree."""
    first = next(filter(None, (re.match(DAY, cell) for cell in text.drop_nulls().head(100))), None)
    if first is None or max(len(first[1]), 2 * len(first[3])) < 4:  # 1.2.3 is no date
        return None
    if not text.str.contains(r"^\d{4}-\d\d-\d\d [\d:.+-]+$").all():
        text = text.str.replace(f"^{DAY}", "$1-$2-$3 ").str.replace(",", ".")
        text = text.str.replace(r"\s*[\[(]?[A-Za-z][A-Za-z/_]{2,}[\])]?$", "")  # a zone's name
    month = "%B" if (first[1].isalpha() or first[2].isalpha()) else "%m"
    is_year_first = len(first[1]) == 4 and first[1].isdigit()
    days = [f"%Y-{month}-%d"] if is_year_first else [f"%d-{month}-%Y", f"{month}-%d-%Y"]
    ways = [_seconds(text, day) for day in days]
    most = max(way.count() for way in ways)
    best, *others = (way for way in ways if way.count() == most)
    return best.to_numpy() if most and all(best.rank().equals(o.rank()) for o in others) else None


def _seconds(text: pl.Series, day: str) -> pl.Series:
    """A cell whose time of day is missing, or spelled in no known way, stands for its day."""
    found = pl.Series(dtype=pl.Int64).clear(len(text))
    days = text.str.split(" ").list.first().str.to_date(day, strict=False)
    for clock in _CLOCKS:
        if found.count() >= days.count():
            break
        times = text.str.to_datetime(f"{day} {clock}", time_unit="us", strict=False)
        found = found.fill_null(times.dt.epoch())
    return found.fill_null(days.dt.epoch()) / 1e6


def seconds_between(starts: pl.Series, ends: pl.Series) -> pl.Series:
    start, end = moments(starts), moments(ends)
    seconds = np.full(len(starts), np.nan) if start is None or end is None else end - start
    return pl.Series("duration", np.maximum(seconds, 0).round(6))


def durations(cells: pl.Series) -> pl.Series:
    """Seconds, from 114.8, "0 days 00:01:54.8" or "1.9min". Other cells stay as they are."""
    if cells.dtype != pl.String:
        return cells
    text = cells.str.strip_chars().str.to_lowercase().str.replace(",(\\d)", ".$1")
    span = text.str.extract_groups(_SPAN).struct.unnest().cast(pl.Float64, strict=False)
    days, hours, minutes, seconds = span
    total = days.fill_null(0) * 86400 + hours * 3600 + minutes * 60 + seconds
    if total.null_count() > text.null_count():
        amount, unit = text.str.extract_groups(r"^([\d.]+) ?([a-z]*)$").struct.unnest()
        unit = unit.replace_strict(_UNITS, default=None, return_dtype=pl.Float64)
        total = total.fill_null(amount.cast(pl.Float64, strict=False) * unit)
    is_read = total.null_count() == text.replace("", None).null_count()
    return total.round(6).alias(cells.name) if is_read else cells
