"""Moments and durations, as tools and spreadsheets spell them."""

import numpy as np
import polars as pl

from modalhpo.logic.arrays import Floats
from modalhpo.logs.cells import as_text

_ISO = r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)"
_LOCAL = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b"
_CLOCK = r"(?i)[ T_](\d\d?)[:-](\d\d)(?:[:-](\d\d(?:\.\d+)?))?\s*([ap]m)?"
_ZONE = r":\d\d(?:\.\d+)?\s*([+-]\d\d):?(\d\d)$"
_SPAN = r"^(?:(\d+) days?,? )?(\d+):(\d\d):(\d\d(?:\.\d+)?)$"
_UNITS = {"": 1.0, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}


def moments(cells: pl.Series) -> Floats | None:
    """Numbers that grow with time, NaN where blank. None if the cells do not settle an order."""
    if cells.dtype.is_numeric():
        doubles = cells.cast(pl.Float64).to_numpy()
    else:
        text = as_text(cells).str.strip_chars()
        doubles = text.cast(pl.Float64, strict=False).to_numpy()
        if np.isnan(doubles).all():
            doubles = _days(text) * 86400 + _seconds_of_day(text)
    return doubles if np.isfinite(doubles).any() else None


def _groups(text: pl.Series, pattern: str) -> list[Floats]:
    found = text.str.extract_groups(pattern).struct.unnest()
    return [group.cast(pl.Float64, strict=False).to_numpy() for group in found]


def _days(text: pl.Series) -> Floats:
    days = _day_numbers(*_groups(text, _ISO))
    if not np.isnan(days).all():
        return days
    first, second, year = _groups(text, _LOCAL)
    european, american = _day_numbers(year, second, first), _day_numbers(year, first, second)
    if (first > 12).any():
        return european
    if (second > 12).any() or np.array_equal(_ranks(european), _ranks(american)):
        return american
    return days


def _day_numbers(year: Floats, month: Floats, day: Floats) -> Floats:
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64)
    days: Floats = months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) + day - 1
    return days


def _ranks(values: Floats) -> Floats:
    return np.unique(values, return_inverse=True)[1].astype(np.float64)


def _seconds_of_day(text: pl.Series) -> Floats:
    hour, minute, second, _ = map(np.nan_to_num, _groups(text, _CLOCK))
    half = text.str.extract(_CLOCK, 4).str.to_lowercase().fill_null("").to_numpy()
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    ahead, extra = map(np.nan_to_num, _groups(text, _ZONE))
    seconds: Floats = (hour - ahead) * 3600 + (minute - np.copysign(extra, ahead)) * 60 + second
    return seconds


def seconds_between(starts: pl.Series, ends: pl.Series) -> Floats:
    start, end = moments(starts), moments(ends)
    if start is None or end is None:
        return np.full(len(starts), np.nan)
    return np.maximum(end - start, 0).round(6)


def durations(cells: pl.Series) -> pl.Series:
    """Seconds, from 114.8, "0 days 00:01:54.8" or "1.9min". Other cells stay as they are."""
    if cells.dtype != pl.String:
        return cells
    text = cells.str.strip_chars().str.to_lowercase().str.replace(r"(\d),(\d)", "${1}.${2}")
    days, hours, minutes, seconds = _groups(text, _SPAN)
    spans = np.nan_to_num(days) * 86400 + hours * 3600 + minutes * 60 + seconds
    amount = text.str.extract(r"^([\d.]+) ?[a-z]*$").cast(pl.Float64, strict=False)
    unit = text.str.extract("([a-z]*)$").replace_strict(
        _UNITS, default=None, return_dtype=pl.Float64
    )
    total = pl.Series(cells.name, np.fmax(spans, (amount * unit).to_numpy()).round(6)).fill_nan(
        None
    )
    return total if total.null_count() == text.replace("", None).null_count() else cells
