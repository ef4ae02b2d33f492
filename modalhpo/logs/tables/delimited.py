"""CSV and TSV, with whichever separator the file was saved with."""

import csv
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import islice

import polars as pl

from modalhpo.errors import InputError
from modalhpo.logs.contents import CUT_SHORT, File, limit_rows, unreadable
from modalhpo.logs.frames import Frame
from modalhpo.logs.tables.header import SAMPLE_ROWS, Rows, frame_below, full_header, header_row

_SEPARATORS = ",|;\t"  # on a tie the later wins, since commas also occur within cells
_SAMPLE_BYTES = 2**18


def read(file: File, most_rows: int) -> Frame:
    data = file.contents
    start = data[: data.find(b"\n", _SAMPLE_BYTES) + 1 or None].decode(errors="replace")
    if "\0" in start:
        raise unreadable(file, "it is not UTF-8 text", "save the table as CSV in UTF-8")
    # Counting lines takes time, so only a file that may be near the limit is counted.
    if 2 * len(data) * (start.count("\n") + 1) > most_rows * len(start):
        limit_rows(file, data.count(b"\n") - SAMPLE_ROWS, most_rows)
    csv.field_size_limit(max(csv.field_size_limit(), min(len(data), 2**31 - 1)))
    separator = max(reversed(_SEPARATORS), key=lambda mark: _fit(start, mark))
    sample = _sample(start, separator)
    header = header_row(sample, str(file))
    width = len(sample[header])
    body = _read_quickly(data, start, separator, header, width)
    if body is None:
        body, cut = _read_carefully(file, separator, header, width)
    else:
        cut = not data.endswith(b"\n") and _ends_early(data, body, separator)
    if cut:
        body = body.head(-1)
    return frame_below(sample, header, body, str(file), {CUT_SHORT: 1} if cut else {})


def _rows(lines: StringIO, separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _sample(start: str, separator: str) -> Rows:
    return list(islice(_rows(StringIO(start, newline=""), separator), SAMPLE_ROWS))


def _fit(start: str, separator: str) -> tuple[bool, int]:
    """Whether the separator gives a header, and how many rows it splits into equal parts."""
    rows = _sample(start, separator) if separator in start else []
    widths = Counter(len(row) for row in rows if len(row) > 1)
    header = full_header(rows)
    named = header is not None and len(rows[header]) > 1
    return named, max(widths.values(), default=0) if widths else -(separator != ",")


def _read_quickly(
    data: bytes, start: str, separator: str, header: int, width: int
) -> pl.DataFrame | None:
    """None for a file that Polars refuses, or would read otherwise than the csv module."""
    lines = StringIO(start, newline="")
    list(islice(_rows(lines, separator), header))
    title = start[: lines.tell()]
    if "\ufffd" in start or ' "' in start or start.count("\r") != start.count("\r\n"):
        return None
    schema = {str(number): pl.String for number in range(width)}
    try:
        body = pl.read_csv(
            data[len(title.encode()) :], has_header=False, separator=separator, schema=schema
        )
    except pl.exceptions.PolarsError:
        return None
    return body.slice(1)


def _ends_early(data: bytes, body: pl.DataFrame, separator: str) -> bool:
    if body.is_empty() or body.row(-1)[-1] is not None:
        return False
    breaks = sum(cell.count("\n") for cell in body.row(-1) if cell)
    at = len(data)
    for _ in range(breaks + 1):
        at = max(data.rfind(b"\n", 0, at), 0)
    last = _sample(data[at + 1 :].decode(), separator)[-1]
    return len(last) < body.width and any(map(str.strip, last))


def _read_carefully(
    file: File, separator: str, header: int, width: int
) -> tuple[pl.DataFrame, bool]:
    """The rows below the header, and whether the last is cut short."""
    # The added line joins the last cell if its quote is still open, and is a row otherwise.
    text = file.text
    *rows, end = islice(_rows(StringIO(text + "\n\0", newline=""), separator), header + 1, None)
    ended = text.endswith(("\n", "\r"))
    cut = bool(rows) and not ended and len(rows[-1]) < width and any(map(str.strip, rows[-1]))
    if end != ["\0"]:
        if ended or end[-1].count("\n") > 1:
            raise unreadable(file, f"a quote in row {header + 2 + len(rows)} is never closed")
        rows.append([])
        cut = True
    for number, row in enumerate(rows, header + 2):
        if any(map(str.strip, row[width:])):
            message = f"{file}, row {number}: {len(row)} cells under a header of {width}"
            hint = f"put quotes around a cell that holds {separator!r}"
            raise InputError("ragged-row", message, hint=hint)
    columns = {
        str(at): [row[at] or None if at < len(row) else None for row in rows] for at in range(width)
    }
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)), cut
