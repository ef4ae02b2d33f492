"""pandas and Polars frames, and dictionaries of columns or lists of records."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from modalhpo.base.errors import InputError
from modalhpo.logs.contents import limit_rows
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import distinct
from modalhpo.logs.records import columns_of, flat_columns, table_of

_SOURCE = "the frame"


def read(source: object, most_rows: int) -> Frame:
    pandas = sys.modules.get("pandas")
    if isinstance(source, pl.LazyFrame):
        source = source.head(most_rows + 1).collect()
    if isinstance(source, pl.DataFrame):
        columns = [flat for column in source for flat in _from_polars(column)]
    elif pandas and isinstance(source, pandas.DataFrame):
        limit_rows(_SOURCE, len(source), most_rows)
        columns = list(_from_pandas(source))
    elif isinstance(source, Mapping) and _has_equal_columns(source):
        columns = [c for name, cells in source.items() for c in columns_of(str(name), list(cells))]
    elif isinstance(source, list) and all(isinstance(record, dict) for record in source):
        columns = flat_columns(source)
    else:
        message = f"cannot read a {type(source).__name__} as a table"
        raise InputError("unreadable", message, hint="give a path, or a pandas or Polars frame")
    data = table_of(columns)
    if data.width and all(column.has_nulls() for column in data):
        kept = data.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
        return Frame(data[kept], _SOURCE, lambda row: f"position {kept[row]}")
    return Frame(data, _SOURCE, lambda row: f"position {row}")


def _has_equal_columns(source: Mapping[Any, Any]) -> bool:
    sizes = {len(cells) if hasattr(cells, "__len__") else None for cells in source.values()}
    return len(sizes) == 1 and None not in sizes


def _from_polars(column: pl.Series) -> Iterator[pl.Series]:
    if column.dtype == pl.Struct:
        for member in column.struct.unnest():
            yield from _from_polars(member.alias(f"{column.name}.{member.name}"))
    elif column.dtype == pl.List(pl.Float32):  # through text, its 0.1 stays 0.1
        yield from _from_polars(column.cast(pl.List(pl.String)).cast(pl.List(pl.Float64)))
    elif column.dtype == pl.List(pl.Float64):
        yield column.list.eval(pl.element().fill_null(float("nan")))
    elif column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        yield from columns_of(column.name, column.to_list())
    elif column.dtype == pl.Duration:
        yield column.dt.total_microseconds() / 1e6
    else:
        yield column


def _from_pandas(frame: Any) -> Iterator[pl.Series]:
    """Polars' own conversion needs PyArrow, and refuses a column that mixes types."""
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    if levels:
        frame = frame.reset_index(levels)
    parts = (name if isinstance(name, tuple) else (name,) for name in frame.columns)
    names = distinct(["_".join(str(part) for part in name if part != "") for name in parts])
    for name, (_, column) in zip(names, frame.items(), strict=True):
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        cells = column.to_numpy(copy=True)  # or a later edit of the frame would change results
        if cells.dtype.kind in "biuf":
            yield pl.Series(name, cells, nan_to_null=True)
        else:
            yield from columns_of(name, column.to_numpy(dtype=object, na_value=None).tolist())
