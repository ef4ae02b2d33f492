"""One value from each learning curve."""

import numpy as np
import polars as pl

from modalhpo.logic.arrays import Floats, Ints
from modalhpo.logs.cells import are_filled
from modalhpo.logs.literals import literal
from modalhpo.logs.records import columns_of, curve_column, curve_of


def parsed(cells: pl.Series) -> pl.Series:
    """Text such as "[[1, 0.5], [2, 0.7]]" as curves. Other cells stay as they are."""
    if cells.dtype != pl.String or not cells.drop_nulls().head(100).str.contains(r"^\s*\[").any():
        return cells
    try:
        texts = zip(cells, are_filled(cells), strict=True)
        values = [literal(text) if is_filled else None for text, is_filled in texts]
        for column in columns_of(cells.name, values):
            if column.name == cells.name and column.dtype == pl.List:
                return column
        return curve_column(cells.name, [curve_of(value) for value in values])
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        return cells


class Curves:
    """The points of a list column, end to end."""

    def __init__(self, cells: pl.Series) -> None:
        self.sizes: Ints = cells.list.len().fill_null(0).cast(pl.Int64).to_numpy()
        self._starts = np.cumsum(self.sizes) - self.sizes
        self._points: Floats = np.r_[cells.filter(self.sizes > 0).explode().to_numpy(), np.nan]

    def at(self, steps: Ints) -> Floats:
        """NaN for an empty curve."""
        return self._points[np.where(self.sizes > 0, self._starts + steps, -1)]

    def last(self) -> Floats:
        return self.at(self.sizes - 1)

    def best_steps(self, maximize: bool) -> Ints:
        """The first step with the best value, passing over NaN."""
        points = self._points[: self.sizes.sum()]
        owners = np.repeat(np.arange(len(self.sizes)), self.sizes)
        ranked = np.r_[np.lexsort((-points if maximize else points, owners)), 0]
        steps: Ints = ranked[self._starts] - self._starts
        return steps
