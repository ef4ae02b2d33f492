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
        self._owners = np.repeat(np.arange(len(self.sizes)), self.sizes)
        points = cells.filter(self.sizes > 0).explode().to_numpy()[: len(self._owners)]
        self._points: Floats = np.r_[points, np.nan]

    def at(self, steps: Ints) -> Floats:
        """NaN for an empty curve."""
        return self._points[np.where(self.sizes > 0, self._starts + steps, -1)]

    def last(self) -> Floats:
        return self.at(self.sizes - 1)

    def means(self) -> Floats:
        """To 15 digits, so that equal means tie whatever the order of their points."""
        sums = np.bincount(self._owners, self._points[:-1], len(self.sizes))
        with np.errstate(all="ignore"):
            return pl.Series(sums / self.sizes).round_sig_figs(15).to_numpy()

    def halves(self) -> tuple[Floats, Floats]:
        """The means of each curve's first half and of its second. NaN if it has one point."""
        places = np.arange(len(self._owners)) - self._starts[self._owners]
        sizes, half = self.sizes[self._owners], self.sizes // 2
        with np.errstate(all="ignore"):
            early, late = (
                np.bincount(self._owners, np.where(part, self._points[:-1], 0), len(half)) / half
                for part in (places < sizes // 2, places >= sizes - sizes // 2)
            )
        return early, late

    def best_steps(self, maximize: bool) -> Ints:
        """The first step with the best value, passing over NaN."""
        points = self._points[:-1]
        ranked = np.r_[np.lexsort((-points if maximize else points, self._owners)), 0]
        steps: Ints = ranked[self._starts] - self._starts
        return steps
