"""CSV and TSV, with whichever separator the file was saved with."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from io import StringIO
from itertools import islice
from pathlib import Path

import polars as pl

from modalhpo.base.errors import InputError
from modalhpo.logs.contents import CUT_SHORT, LARGE_BYTES, File, limit_rows, unreadable
from modalhpo.logs.frames import Frame
from modalhpo.logs.log import OUTCOMES, status_word
from modalhpo.logs.tables.header import (
    SAMPLE_ROWS,
    Rows,
    frame_below,
    full_header,
    header_row,
    is_number,
    is_unfinished_number,
)

_SEPARATORS = ",|;\t"  # on a tie the later wins, since commas also occur within cells
_SAMPLE_BYTES = 2**20
_DECIMAL = re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d+)?")
_SURE_POINT = re.compile(r"-?(0\.\d+|\d+\.(\d{1,2}|\d{4,}))")


def read(file: File, most_rows: int) -> Frame:
    size = file.end()[0]
    start = _start(file)
    if "\0" in start:
        raise unreadable(file, "it is not UTF-8 text", "save the table as CSV in UTF-8")
    # Counting lines takes time, so only a file that may be near the limit is counted.
    if 2 * size * (start.count("\n") + 1) > most_rows * len(start):
        limit_rows(file, file.contents.count(b"\n") - SAMPLE_ROWS, most_rows)
    csv.field_size_limit(max(csv.field_size_limit(), min(size, 2**31 - 1)))
    separator = max(reversed(_SEPARATORS), key=lambda mark: _fit(start, mark))
    sample = _sample(start, separator)
    header = header_row(sample, str(file))
    body, cut = _read_quickly(file, start, separator, sample, header) or _read_carefully(
        file, separator, header, len(sample[header])
    )
    if cut := cut or _ends_within_a_cell(file, separator, sample[header:], body.height):
        body = body.head(-1)
    frame = frame_below(sample, header, body, str(file), {CUT_SHORT: 1} if cut else {})
    has_points = separator == "," and any(_SURE_POINT.fullmatch(c) for row in sample for c in row)
    return replace(frame, decimal_comma=False) if has_points and frame.decimal_comma else frame


def _ends_within_a_cell(file: File, separator: str, sample: Rows, height: int) -> bool:
    """Many whole files lack the last line break, so only a visibly unfinished cell is cut."""
    if file.end()[1] in b'\r\n"' or height < 2:
        return False
    line = file.contents[max(map(file.contents.rfind, (b"\n", b"\r"))) + 1 :]
    cells, at = line.decode(errors="replace").split(separator), len(sample[0]) - 1
    last = cells[-1].strip()
    above = [cell for row in sample[1:height] if len(row) > at and (cell := row[at].strip())]
    if len(cells) <= at or not last or not above:
        return False
    if all(status_word(cell) in OUTCOMES for cell in above):
        word = status_word(last)
        return word not in OUTCOMES and any(known.startswith(word) for known in OUTCOMES)
    # Where other numbers are spelled like "1.", that is the table's style.
    is_style = any(map(is_unfinished_number, above))
    return is_unfinished_number(last) and any(map(is_number, above)) and not is_style


def _start(file: File) -> str:
    """The first lines, which show how the file was saved."""
    start = file.start(_SAMPLE_BYTES)
    rest = start.split(b"\n", 10 * SAMPLE_ROWS)[10 * SAMPLE_ROWS :]
    return start[: len(start) - sum(map(len, rest))].decode(errors="replace")


def _rows(lines: StringIO, separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _sample(start: str, separator: str) -> Rows:
    return list(islice(_rows(StringIO(start, newline=""), separator), SAMPLE_ROWS))


def _fit(start: str, separator: str) -> tuple[bool, int]:
    """Whether the separator gives a header, and how many rows it splits into equal parts."""
    rows = _sample(start, separator)
    if separator not in start:  # one column of numbers, which may have decimal commas
        return all(is_number(row[0]) for row in rows[1:] if row), -(separator != ",")
    widths = Counter(len(row) for row in rows if len(row) > 1)
    header = full_header(rows)
    named = header is not None and len(rows[header]) > 1
    return named, max(widths.values(), default=0)


def _measured_columns(rows: Rows, width: int) -> set[int]:
    """Those of long decimals. They name nothing, so their spelling need not be kept."""
    columns = ({row[at] for row in rows if at < len(row)} - {""} for at in range(width))
    return {
        at
        for at, cells in enumerate(columns)
        if 2 * len(cells) > len(rows)
        and all(map(_DECIMAL.fullmatch, cells))
        and any(len(cell.partition(".")[2]) > 3 for cell in cells)
    }


def _read_quickly(
    file: File, start: str, separator: str, sample: Rows, header: int
) -> tuple[pl.DataFrame, bool] | None:
    """None for a file that Polars refuses, or would read otherwise than the csv module."""
    if "\ufffd" in start or f'{separator} "' in start or start.count("\r") != start.count("\r\n"):
        return None
    width, end = len(sample[header]), file.end()
    measured = _measured_columns(sample[header + 1 :], width) if end[0] > LARGE_BYTES else set()
    if measured and not header and file.in_place and end[1] == b"\n":
        body = _parse(file.path.absolute(), separator, width, measured)
        if body is not None and file.end() == end:
            return body, False
    lines = StringIO(start, newline="")
    list(islice(_rows(lines, separator), header))
    data = file.contents[len(start[: lines.tell()].encode()) :]
    for numbers in (measured, set()) if measured else (measured,):
        if (body := _parse(data, separator, width, numbers)) is not None:
            return body, not data.endswith(b"\n") and _ends_early(data, body, separator)
    return None


def _parse(
    data: Path | bytes, separator: str, width: int, numbers: set[int]
) -> pl.DataFrame | None:
    schema = {str(at): pl.Float64 if at in numbers else pl.String for at in range(width)}
    try:
        return pl.read_csv(
            data, separator=separator, schema=schema, new_columns=list(schema), glob=False
        )
    except (pl.exceptions.PolarsError, OSError):
        return None


def _ends_early(data: bytes, body: pl.DataFrame, separator: str) -> bool:
    if body.is_empty() or body.row(-1)[-1] is not None:
        return False
    breaks = sum(cell.count("\n") for cell in body.row(-1) if isinstance(cell, str))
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
