"""Long columns as small integers, so that names are handled once each and not once a row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.logic.arrays import classes, examples
from modalhpo.logs.cells import as_labels
from modalhpo.logs.frames import Frame

_DECIMAL = r"^\s*[-+\u2212]?(\d*[.,]\d+([eE][-+]?\d+)?\s*%?|\d+(\s*%|[eE]-\d+))\s*$"
_NUMPY_INTEGERS = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)


class Coded(NamedTuple):
    codes: NDArray[Any]
    """-1 where the value is missing."""
    names: tuple[str, ...]
    """In the order of the values, so that codes do not depend on the order of the rows."""

    def renamed(self, names: Sequence[str | None]) -> "Coded":
        """Merges the values that get the same name, and takes those that get None as missing."""
        kept = tuple(dict.fromkeys(name for name in names if name is not None))
        if len(kept) == len(names):
            return Coded(self.codes, kept)
        return Coded(_places(names, kept)[self.codes], kept)

    def among(self, names: Sequence[str]) -> NDArray[Any]:
        """The codes in another list of names."""
        if tuple(names[: len(self.names)]) == self.names:
            return self.codes
        return np.asarray(_places(self.names, names)[self.codes])


def categories(frame: Frame, name: str) -> pl.Series:
    """The cells of a group or a factor. If they are numbers, then 1, 1.0 and 1,0 are the same."""
    cells = frame.cells(name)
    if cells.dtype == pl.String and has_decimals(cells):
        return frame.values(name)
    return cells


def has_decimals(text: pl.Series) -> bool:
    """A start that has some spares a long column of probabilities the search for its values."""
    return any(part.unique().str.contains(_DECIMAL).any() for part in (text.head(100), text))


def encode(column: pl.Series, verbatim: bool = False) -> Coded:
    """Identifiers are `verbatim`: their letter case counts, and NA is a name like any other."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        message = f"the column {quoted(column.name)} must hold one number or word in each row"
        raise InputError("type", message)
    if column.dtype == pl.Boolean:
        flags = encode(column.cast(pl.Int8))
        return flags.renamed(["true" if name == "1" else "false" for name in flags.names])
    if column.dtype.is_float():
        column = column.fill_nan(None)
        whole = column.cast(pl.Int64, strict=False)
        if whole.null_count() == column.null_count() and (whole == column).all():
            column = whole
    if column.dtype in _NUMPY_INTEGERS and not column.has_nulls() and (dense := _count(column)):
        return dense
    if column.dtype.is_numeric():
        values = column.unique().drop_nulls().sort()
        places = values.search_sorted(column).cast(pl.Int32).set(column.is_null(), -1)
        return Coded(places.to_numpy(), tuple(values.cast(pl.String)))
    if not verbatim:
        labels = as_labels(column)
        ordered = tuple(_in_order(pl.Series(labels.names, dtype=pl.String)))
        return Coded(Coded(labels.codes, labels.names).among(ordered), ordered)
    text = column.cast(pl.String)
    values = _in_order(text.unique().drop_nulls())
    places = text.cast(pl.Enum(values)).to_physical().cast(pl.Int32).fill_null(-1)
    return Coded(places.to_numpy(), tuple(values)).renamed([v.strip() or None for v in values])


def _in_order(names: pl.Series) -> pl.Series:
    """Numbers by their value, so that a text file and a frame give one order."""
    bare = pl.col("name").str.strip_chars()
    return names.to_frame("name").sort(bare.cast(pl.Float64, strict=False), bare)["name"]


def encode_together(columns: Sequence[pl.Series], verbatim: bool = False) -> Coded:
    """The combinations of several columns, missing where any is."""
    parts = [encode(column, verbatim) for column in columns]
    if len(parts) == 1:
        return parts[0]
    rows = np.flatnonzero(np.logical_and.reduce([part.codes >= 0 for part in parts]))
    codes = np.full(len(columns[0]), -1, dtype=np.int64)
    codes[rows] = classes([part.codes[rows] for part in parts], len(rows))
    firsts = rows[examples(codes[rows])]
    spelled = [[_unambiguous(part.names[code]) for code in part.codes[firsts]] for part in parts]
    return Coded(codes, tuple(map("/".join, zip(*spelled, strict=True))))


def _places(names: Sequence[str | None], among: Sequence[str]) -> NDArray[Any]:
    place: dict[str | None, int] = {name: code for code, name in enumerate(among)}
    return np.array([*(place.get(name, -1) for name in names), -1], _narrow(len(among)))


def _unambiguous(name: str) -> str:
    return repr(name) if "/" in name else name


def _count(column: pl.Series) -> Coded | None:
    """Counting beats hashing for integers that lie close together."""
    values = column.to_numpy()
    low, high = int(values.min()), int(values.max())
    if high - low > len(values) or max(high, -low) >= 2**62:
        return None
    offsets = values if low == 0 else np.subtract(values, low, dtype=np.int64, casting="unsafe")
    present = np.zeros(high - low + 1, dtype=np.bool_)
    present[offsets if high - low > 1 else slice(None)] = True  # both ends are present
    names = tuple(map(str, (np.flatnonzero(present) + low).tolist()))
    if len(names) < len(present):
        offsets = (np.cumsum(present) - 1)[offsets]
    return Coded(offsets.astype(_narrow(len(names))), names)


def _narrow(count: int) -> np.dtype[Any]:
    return np.min_scalar_type(-count - 1)
