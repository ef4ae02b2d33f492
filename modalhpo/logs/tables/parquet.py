"""Parquet files."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from modalhpo.logs.contents import File, first_line, limit_rows, unreadable
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import Headings
from modalhpo.logs.tables import memory


def read(file: File, most_rows: int, wanted: Sequence[str] = ()) -> Frame:
    try:
        # An absolute path is never taken for the address of a remote store.
        scan = pl.scan_parquet(file.path.absolute() if file.in_place else file.contents, glob=False)
        limit_rows(file, scan.select(pl.len()).collect().item(), most_rows)
        data = _collect(scan, wanted)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise unreadable(file, first_line(error)) from None
    frame = memory.read(data, most_rows)
    return replace(frame, source=str(file), row=lambda row: f"row {row + 1}")


def _collect(scan: pl.LazyFrame, wanted: Sequence[str]) -> pl.DataFrame:
    """Every column that a wanted name could mean. All, if one means none and must be told them."""
    schema = scan.collect_schema()
    matches = list(map(Headings(schema, {}).matching, wanted))
    if not (matches and all(matches)):
        return scan.collect()
    meant = {heading for headings in matches for heading in headings}
    kept = [name for name, kind in schema.items() if name in meant or kind == pl.Struct]
    data = scan.select(pl.selectors.by_name(kept)).collect()
    # Only the other columns can tell a row that lacks these from a blank one.
    return scan.collect() if all(column.has_nulls() for column in data) else data
