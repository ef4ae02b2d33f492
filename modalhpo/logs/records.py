"""Python values, such as parsed JSON, as flat columns."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from modalhpo.logs.headings import distinct

_STEP_KEYS = ("step", "_step", "global_step", "epoch", "iteration", "training_iteration", "iter")
_NOTHING = type(None)
_NON_FINITE = {"nan": math.nan, "null": math.nan, "infinity": math.inf, "-infinity": -math.inf}
_DEEPEST = 32


class Curve(list[float]):
    """A metric's values in the order of their steps."""


def table_of(columns: Sequence[pl.Series]) -> pl.DataFrame:
    names = distinct([column.name for column in columns])
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])


def flat_columns(
    records: Sequence[Mapping[Any, Any]], prefix: str = "", depth: int = 0
) -> list[pl.Series]:
    """A column for each key of any record. Dots join nested keys."""
    cells: dict[Any, list[Any]] = defaultdict(lambda: [None] * len(records))
    for row, record in enumerate(records):
        for key, value in record.items():
            cells[key][row] = value
    return [c for key, values in cells.items() for c in columns_of(f"{prefix}{key}", values, depth)]


def columns_of(name: str, values: list[Any], depth: int = 0) -> list[pl.Series]:
    name = valid_text(name)
    kinds = set(map(type, values)) - {_NOTHING}
    if kinds <= {float}:
        return [pl.Series(name, values, pl.Float64)]
    if any(issubclass(kind, np.generic | np.ndarray | tuple) for kind in kinds):
        values = [_built_in(value) for value in values]
        kinds = set(map(type, values)) - {_NOTHING}
    if depth < _DEEPEST and any(issubclass(kind, dict) for kind in kinds):
        nested = [value if isinstance(value, dict) else {} for value in values]
        rest = [None if isinstance(value, dict) else value for value in values]
        columns = flat_columns(nested, f"{name}.", depth + 1)
        has_rest = any(value is not None for value in rest)
        return columns + (columns_of(name, rest, depth) if has_rest else [])
    if any(issubclass(kind, list) for kind in kinds) and (curves := _curve_columns(name, values)):
        return curves
    if kinds <= {int, float} and all(abs(v) <= 2**53 for v in values if type(v) is int):
        return [pl.Series(name, values, pl.Int64 if kinds == {int} else pl.Float64)]
    if kinds == {str}:
        try:
            return [pl.Series(name, values, pl.String)]
        except UnicodeEncodeError:
            pass
    return [pl.Series(name, [_text(value) for value in values], pl.String)]


def _built_in(value: Any) -> Any:
    if value is np.ma.masked:
        return None
    if isinstance(value, np.generic | np.ndarray):
        is_short = value.dtype in (np.float16, np.float32)  # through text, its 0.1 stays 0.1
        value = (value.astype(str).astype(np.float64) if is_short else value).tolist()
    return [_built_in(item) for item in value] if isinstance(value, tuple | list) else value


def _text(value: object) -> str | None:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    return valid_text(json.dumps(value, default=str) if isinstance(value, list) else str(value))


def valid_text(text: str) -> str:
    """Python's text, such as a file's name, may hold half a surrogate pair. Polars' may not."""
    return text.encode(errors="replace").decode()


def _curve_columns(name: str, values: list[Any]) -> list[pl.Series]:
    """The lists as curves: one column, or one for each key if the points are objects."""
    points = [point for value in values if type(value) is list for point in value]
    if points and all(isinstance(point, dict) for point in points):
        keys = list(dict.fromkeys(key for point in points for key in point))
        step = next((key for key in _STEP_KEYS if key in keys), None)
        keyed = {f"{name}.{key}": _curves(_keyed(v, step, key) for v in values) for key in keys}
        metrics = [key for key in keys if key != step and keyed[f"{name}.{key}"] is not None]
        if len(metrics) == 1:
            keyed[name] = keyed[f"{name}.{metrics[0]}"]
        return [curve_column(key, curves) for key, curves in keyed.items() if curves is not None]
    # Pairs of whole numbers are more often shapes than curves. As text, they can be either.
    if points and all(type(p) is list and all(type(x) is int for x in p) for p in points):
        return []
    # Hyperopt saves a choice as a list of one integer, which doubles would not show.
    is_single = all(len(value) < 2 for value in values if type(value) is list)
    if points and is_single and all(str(point).isdigit() for point in points):
        return []
    curves = _curves(values)
    return [] if curves is None else [curve_column(name, curves)]


def _keyed(points: Any, step: str | None, key: str) -> Any:
    if not isinstance(points, list):
        return points
    return [[point.get(step, at), point[key]] for at, point in enumerate(points) if key in point]


def _curves(values: Iterable[Any]) -> list[list[float] | None] | None:
    try:
        return [None if value is None else curve_of(value) for value in values]
    except (TypeError, ValueError, LookupError, OverflowError):
        return None


def curve_of(points: Any) -> list[float]:
    """The values of a number, a list of numbers or a list of [step, value] pairs."""
    if isinstance(points, Curve):
        return points
    if not isinstance(points, list):
        return [double_of(points)]
    if points and isinstance(points[0], list | tuple):
        points = [value for _, value in sorted(points, key=lambda pair: float(pair[0]))]
    return [value if type(value) is float else double_of(value) for value in points]


def double_of(value: object) -> float:
    if value is None:
        return math.nan
    if isinstance(value, str):
        return _NON_FINITE[value.lower()] if value.lower() in _NON_FINITE else float(value)
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ValueError(f"{type(value).__name__} where a number is needed")
    return float(value)


def curve_column(name: str, curves: Sequence[list[float] | None]) -> pl.Series:
    """Polars would build it from Python's lists one Series at a time, which is far slower."""
    flat = pl.Series([value for curve in curves if curve for value in curve], dtype=pl.Float64)
    # Two more curves, so that the sizes are never taken for one size.
    sizes = pl.Series([None if it is None else len(it) for it in (*curves, [], [])], dtype=pl.Int64)
    lists = pl.lit(flat).implode().list.slice(pl.lit(sizes.cum_sum() - sizes), pl.lit(sizes))
    return pl.select(lists).to_series().head(len(curves)).alias(valid_text(name))
