"""One value from each learning curve."""

import polars as pl

from modalhpo.logic.arrays import Floats, Ints
from modalhpo.logs.cells import NO_NUMBER
from modalhpo.logs.literals import literal
from modalhpo.logs.records import columns_of, curve_column, curve_of


def parsed(cells: pl.Series) -> pl.Series:
    """Text such as "[[1, 0.5], [2, 0.7]]" as curves. Other cells stay as they are."""
    if cells.dtype != pl.String or not cells.drop_nulls().head(100).str.contains(r"^\s*\[").any():
        return cells
    try:
        texts = ((text or "").strip() for text in cells)
        values = [None if text.lower() in NO_NUMBER else literal(text) for text in texts]
        for column in columns_of(cells.name, values):
            if column.name == cells.name and column.dtype == pl.List:
                return column
        return curve_column(cells.name, [curve_of(value) for value in values])
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        return cells


class Curves:
    """A list column. What is read from an empty curve is NaN."""

    def __init__(self, cells: pl.Series) -> None:
        self._lists = cells.list
        self.sizes: Ints = cells.list.len().fill_null(0).cast(pl.Int64).to_numpy()

    def at(self, steps: Ints) -> Floats:
        return self._lists.get(pl.Series(steps), null_on_oob=True).to_numpy()

    def last(self) -> Floats:
        return self._lists.last().to_numpy()

    def means(self) -> Floats:
        """To 15 digits, so that equal means tie whatever the order of their points."""
        return self._lists.mean().round_sig_figs(15).to_numpy()

    def halves(self) -> tuple[Floats, Floats]:
        """The means of each curve's first half and of its second. NaN if it has one point."""
        half = pl.lit(pl.Series(self.sizes // 2))
        early, late = self._lists.head(half), self._lists.tail(half)
        return early.list.mean().to_numpy(), late.list.mean().to_numpy()

    def best_steps(self, maximize: bool) -> Ints:
        """The first step with the best value, passing over NaN."""
        known = self._lists.eval(pl.element().fill_nan(None)).list
        return (known.arg_max() if maximize else known.arg_min()).fill_null(0).to_numpy()
