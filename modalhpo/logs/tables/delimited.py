"""CSV and TSV, with whichever separator the file was saved with."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import StringIO
from itertools import islice

import polars as pl

from modalhpo.base.errors import InputError
from modalhpo.logs.cells import NUMBER, UNFINISHED
from modalhpo.logs.contents import CUT_SHORT, LARGE_BYTES, File, decoded, limit_rows, unreadable
from modalhpo.logs.frames import Frame
from modalhpo.logs.log import OUTCOMES, status_word
from modalhpo.logs.tables.header import SAMPLE_ROWS, Rows, frame_below, full_header, header_row

_SEPARATORS = "\t;|,"  # on a tie the earlier wins, since commas also occur within cells
_SAMPLE_BYTES = 2**20
_DECIMAL = re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d+)?")
_SURE_POINT = re.compile(r"-?(0\.\d+|\d+\.(\d{1,2}|\d{4,}))")


def read(file: File, most_rows: int) -> Frame:
    size = file.end()[0]
    start = file.start(_SAMPLE_BYTES).decode(errors="replace")
    if "\0" in start:
        raise unreadable(file, "it is not UTF-8 text", "save the table as CSV in UTF-8")
    # Counting lines takes time, so only a file that may be near the limit is counted.
    if 2 * size * (start.count("\n") + 1) > most_rows * len(start):
        limit_rows(file, file.contents.count(b"\n") - SAMPLE_ROWS, most_rows)
    start = "\n".join(start.split("\n", 10 * SAMPLE_ROWS)[: 10 * SAMPLE_ROWS])
    csv.field_size_limit(max(csv.field_size_limit(), min(size, 2**31 - 1)))
    separator = max(_SEPARATORS, key=lambda mark: _fit(start, mark))
    sample = _rows(start, separator, SAMPLE_ROWS)
    header = header_row(sample, str(file))
    body = _read_quickly(file, start, separator, sample, header) if size > LARGE_BYTES else None
    is_cut = False
    if body is None:
        body, is_cut = _read_carefully(file, separator, sample, header)
    frame = frame_below(sample, header, body, str(file)).setting_aside({CUT_SHORT: int(is_cut)})
    has_points = separator == "," and any(_SURE_POINT.fullmatch(c) for row in sample for c in row)
    return replace(frame, decimal_comma=False) if has_points and frame.decimal_comma else frame


def _rows(text: str, separator: str, most: int | None = None) -> list[list[str]]:
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return list(islice(reader, most))


def _fit(start: str, separator: str) -> tuple[bool, int]:
    """Whether the separator gives a header, and how many rows it splits into equal parts."""
    rows = _rows(start, separator, SAMPLE_ROWS)
    if separator not in start:  # one column of numbers, which may have decimal commas
        return all(NUMBER.fullmatch(row[0]) for row in rows[1:] if row), -(separator != ",")
    widths = Counter(len(row) for row in rows if len(row) > 1)
    header = full_header(rows)
    return header is not None and len(rows[header]) > 1, max(widths.values(), default=0)


def _is_cut(last: list[str], table: Rows, is_quoted: bool) -> bool:
    """Many whole files lack the last line break, so only a visibly unfinished row is cut."""
    at = len(table[0]) - 1
    if len(last) <= at:
        return any(map(str.strip, last))
    above = [cell for row in table[1:] if len(row) > at and (cell := row[at].strip())]
    if is_quoted or not above or not (cell := last[-1].strip()):
        return False
    if all(status_word(other) in OUTCOMES for other in above):
        word = status_word(cell)
        return word not in OUTCOMES and any(known.startswith(word) for known in OUTCOMES)
    # Where other numbers are spelled like "1.", that is the table's style.
    is_style = any(map(UNFINISHED.fullmatch, above))
    return not is_style and any(map(NUMBER.fullmatch, above)) and bool(UNFINISHED.fullmatch(cell))


def _is_measured(cells: list[str]) -> bool:
    """Long decimals name nothing, so their spelling need not be kept."""
    spelled = set(cells) - {""}
    are_varied = 2 * len(spelled) > len(cells) and all(map(_DECIMAL.fullmatch, spelled))
    return are_varied and any(len(cell.partition(".")[2]) > 3 for cell in spelled)


def _read_quickly(
    file: File, start: str, separator: str, sample: Rows, header: int
) -> pl.DataFrame | None:
    """None for a file that Polars refuses, or would read otherwise than the csv module."""
    has_long_title = any("\n" in cell for row in sample[:header] for cell in row)
    if has_long_title or re.search(f'[{separator}] "|\r[^\n]|\ufffd', start):
        return None
    end, rows = file.end(), sample[header:]
    is_whole = end[1] == b"\n"
    if not is_whole:
        last = file.contents.rpartition(b"\n")[2].decode(errors="replace")
        cells = _rows(last, separator)[0]
        if last.count('"') % 2 or _is_cut(cells, rows[:-1] or rows, last[-1] == '"'):
            return None
    columns = ([row[at] for row in rows[1:] if at < len(row)] for at in range(len(rows[0])))
    guessed = [pl.Float64 if _is_measured(cells) else pl.String for cells in columns]
    data = file.path.absolute() if file.in_place and is_whole else file.contents
    parse = partial(pl.read_csv, data, separator=separator, skip_lines=header, glob=False)
    for kinds in (guessed, [pl.String] * len(guessed)):
        schema = {str(at): kind for at, kind in enumerate(kinds)}
        with suppress(pl.exceptions.PolarsError, OSError):
            body = parse(schema=schema, new_columns=list(schema))
            return body if file.end() == end else None
    return None


def _read_carefully(
    file: File, separator: str, sample: Rows, header: int
) -> tuple[pl.DataFrame, bool]:
    """The whole rows below the header, and whether another was cut short."""
    text, width = decoded(file.contents, file), len(sample[header])
    # The added line joins the last cell if its quote is still open, and is a row otherwise.
    *rows, end = _rows(text + "\n\0", separator)[header + 1 :] or [["\n\n"]]
    is_ended, is_cut = text.endswith(("\n", "\r")), end != ["\0"]
    if is_cut and (is_ended or end[-1].count("\n") > 1):
        raise unreadable(file, f"a quote in row {header + 2 + len(rows)} is never closed")
    if rows and not (is_ended or is_cut):
        is_cut = _is_cut(rows[-1], sample[header:][: len(rows)], text[-1] == '"')
        rows = rows[:-1] if is_cut else rows
    for number, row in enumerate(rows, header + 2):
        if len(row) > width and any(map(str.strip, row[width:])):
            message = f"{file}, row {number}: {len(row)} cells under a header of {width}"
            hint = f"put quotes around a cell that holds {separator!r}"
            raise InputError("ragged-row", message, hint=hint)
    columns = {
        str(at): [row[at] or None if at < len(row) else None for row in rows] for at in range(width)
    }
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)), is_cut
