"""Moments and durations, as tools and spreadsheets spell them."""

import re

import numpy as np
import polars as pl

from modalhpo.logic.arrays import Floats
from modalhpo.logs.cells import as_text

DAY = r"(\d{1,4}|[A-Za-z]{3,9})[-/. ]+(\d\d?|[A-Za-z]{3,9})[-/., ]+(\d{4}|\d\d?)(?:\D+|$)"
_CLOCK = (
    r"(?i) (\d\d?)[:.h-]?(\d\d)(?:[:.m-]?(\d\d)(?:[.,:_](\d+))?)?"
    r"[ _]*(?:([ap])\.?m\.?)? *(?:gmt|utc)?(?:([+-]\d\d?):?(\d\d)?)?"
)
_SPAN = r"^(?:(\d+) days?,? )?(\d+):(\d\d):(\d\d(?:\.\d+)?)$"
_UNITS = {"": 1.0, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
_YEARS_MORE = 2 * 365 * 86400
"""A reading that spans so much more than another has taken days for years."""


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
    """01/02/25 is read in every way. Of those that fit the most cells the briefest wins, and the
    rest must agree with its order."""
    first = next(filter(None, (re.match(DAY, cell) for cell in text.drop_nulls().head(100))), None)
    if first is None or max(len(first[1]), 2 * len(first[3])) < 4:  # 1.2.3 is no date
        return None
    if text.str.contains(r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:[\d.]+$").all():  # as most tools write it
        times = text.str.replace("T", " ").str.to_datetime("%F %T%.f", strict=False)
        return (times.dt.epoch() / 1e6).to_numpy() if times.count() else None
    month = "%B" if (first[1].isalpha() or first[2].isalpha()) else "%m"
    start, middle, end = text.str.extract_groups(f"^{DAY}").struct.unnest()
    layouts = []
    if first[1].isalpha() or len(first[1]) < 4:
        layouts += [(start, end, f"%d-{month}-%Y"), (start, end, f"{month}-%d-%Y")]
    if first[1].isdigit() and (len(first[1]) == 4 or len(first[1]) == len(first[3]) == 2):
        layouts.append((end, start, f"%d-{month}-%Y"))
    clock, ways = _seconds_of_day(text.str.replace(f"^{DAY}", " ")), []
    for part, year, layout in layouts:
        days = part + "-" + middle + "-" + year.str.replace(r"^\d\d$", "20$0")
        ways.append(days.str.to_date(layout, strict=False).dt.epoch("s") + clock)
    if not (most := max(way.count() for way in ways)):
        return None
    best, *others = sorted((way for way in ways if way.count() == most), key=_span)
    rivals = (way for way in others if _span(way) < _span(best) + _YEARS_MORE)
    return best.to_numpy() if all(best.rank().equals(way.rank()) for way in rivals) else None


def _span(times: pl.Series) -> float:
    return float(np.ptp(times.drop_nulls().to_numpy()))


def _seconds_of_day(text: pl.Series) -> pl.Series:
    """Polars needs a format, and clocks have too many: any sign may part their numbers."""
    parts = list(text.str.extract_groups(_CLOCK).struct.unnest())
    half, parts[3] = parts.pop(4).str.to_lowercase(), "0." + parts[3]
    hour, minute, second, rest, ahead, more = (p.cast(pl.Float64).fill_null(0) for p in parts)
    hour = (hour % 12 + (half == "p").cast(pl.Float64) * 12).fill_null(hour)
    return (hour - ahead) * 3600 + (minute - more * ahead.sign()) * 60 + second + rest


def seconds_between(starts: pl.Series, ends: pl.Series) -> pl.Series:
    # Read as one column, since the starts alone may not tell days from months.
    both, size = moments(pl.concat([as_text(starts), as_text(ends)])), len(starts)
    seconds = np.full(size, np.nan) if both is None else both[size:] - both[:size]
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
