"""Parquet files."""

from dataclasses import replace

import polars as pl

from modalhpo.logs.contents import File, first_line, limit_rows, unreadable
from modalhpo.logs.frames import Frame
from modalhpo.logs.tables import memory


def read(file: File, most_rows: int) -> Frame:
    try:
        # An absolute path is never taken for the address of a remote store.
        scan = pl.scan_parquet(file.path.absolute() if file.in_place else file.contents, glob=False)
        limit_rows(file, scan.select(pl.len()).collect().item(), most_rows)
        data = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise unreadable(file, first_line(error)) from None
    frame = memory.read(data, most_rows)
    return replace(frame, source=str(file), row=lambda row: f"row {row + 1}")
