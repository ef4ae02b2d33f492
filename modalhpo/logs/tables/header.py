"""Finds the header among the first rows of a sheet, and the records below it."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from modalhpo.base.errors import InputError
from modalhpo.logs.cells import NUMBER
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import distinct

Rows = Sequence[Sequence[str]]

SAMPLE_ROWS = 100
_SURE_COMMA = re.compile(r"\s*[+-]?(0,\d+|\d+,(\d{1,2}|\d{4,}))([eE][+-]?\d+)?\s*")


def full_header(rows: Rows) -> int | None:
    """The first row that names the columns in use, or most of them and stands above numbers."""
    written = [(at, row) for at, row in enumerate(rows) if any(map(str.strip, row))]
    used = set().union(*(_filled(row) for _, row in written[len(written) // 2 :]))
    needed = used - {min(used)} if len(used) > 2 else used  # an index needs no name
    for (at, row), (next_at, below) in pairwise([*written, (0, ())]):
        # A comment, or a line such as "Author,Kim" that a blank row parts from the header.
        is_parted = next_at > at + 1 and any(map(_numbers, rows[at + 1 :]))
        if (is_parted or row[0].startswith("#")) and below and not _numbers(below):
            continue
        if _filled(row) >= needed:
            return None if _holds_data(row) else at
        if (
            2 * len(_filled(row)) > len(used) > 2
            and _names_numbers(row, below)
            and not _numbers(row)
        ):
            return at
    return None


def header_row(rows: Rows, source: str) -> int:
    if not (written := [at for at, row in enumerate(rows) if any(map(str.strip, row))]):
        raise InputError("no-trials", f"{source} is empty")
    if (header := full_header(rows)) is None:
        header = next((at for at in written if len(_filled(rows[at])) > 1), written[0])
    hint = "save one row of column names, and below it one row for each record"
    for upper in (header - 1, header):
        if 0 <= upper < len(rows) - 2 and _are_two_headers(rows[upper:], upper == header):
            message = f"{source} has two header rows (rows {upper + 1} and {upper + 2})"
            raise InputError("not-a-trial-table", f"{message}, so it is no table", hint=hint)
    below = next((rows[at] for at in written if at > header), ())
    if _has_fraction(rows[header]) and not _names_numbers(rows[header], below):
        message = f"{source} has no header: row {header + 1} holds numbers"
        raise InputError("not-a-trial-table", message, hint=hint)
    return header


def _filled(row: Sequence[str]) -> set[int]:
    return {at for at, cell in enumerate(row) if cell.strip()}


def _numbers(row: Sequence[str]) -> set[int]:
    return {at for at, cell in enumerate(row) if NUMBER.fullmatch(cell)}


def _names_numbers(row: Sequence[str], below: Sequence[str]) -> bool:
    """Whether some word of the row stands right above a number."""
    return any(
        re.search(r"[^\W\d]", row[at]) for at in _filled(row) & _numbers(below) - _numbers(row)
    )


def _has_fraction(row: Sequence[str]) -> bool:
    return any(re.search("[.,]", row[at]) for at in _numbers(row))


def _holds_data(row: Sequence[str]) -> bool:
    return _has_fraction(row) or 2 * len(_numbers(row)) > len(_filled(row))


def _are_two_headers(rows: Rows, may_have_gaps: bool) -> bool:
    """Whether the first row names groups of columns, and the second their members."""
    upper, lower = _filled(rows[0]), _filled(rows[1])
    if min(len(upper), len(lower)) < 2 or _has_fraction(rows[1]):
        return False
    if may_have_gaps and len(lower - upper) > 1 and upper - lower:
        return True
    repeats = any(len({row[at] for at in _filled(row)}) < len(_filled(row)) for row in rows[:2])
    return repeats and not _numbers(rows[1]) and _holds_data(rows[2])


def frame_below(sample: Rows, header: int, body: pl.DataFrame, source: str) -> Frame:
    """The frame of the text cells that follow the header, one row for each of the sheet's."""
    names = [name.strip() for name in [*sample[header], *[""] * body.width][: body.width]]
    body.columns = distinct(names)
    unused = {c.name for name, c in zip(names, body, strict=True) if not (name or c.count())}
    commas = any(_SURE_COMMA.fullmatch(c) for row in sample[header:] for c in row if "," in c)
    frame = Frame(body, source, lambda row: f"row {header + 2 + row}", decimal_comma=commas or None)
    blank, repeated = (_rows_equal_to(body, cells) for cells in ([""] * body.width, names))
    if blank or repeated:
        frame = frame.taking(np.delete(np.arange(body.height), blank + repeated))
    return frame.without(unused).setting_aside({"repeating the header": len(repeated)})


def _rows_equal_to(body: pl.DataFrame, cells: Sequence[str]) -> list[int]:
    """One column rules out most rows, so the others are hardly looked at."""
    rows: pl.Series | None = None
    pairs = zip(body, cells, strict=True)
    for column, cell in sorted(pairs, key=lambda p: (p[0].dtype == pl.String, p[0].null_count())):
        some = column if rows is None else column.gather(rows)
        if some.dtype == pl.String:
            found = (some.str.strip_chars().fill_null("") == cell).arg_true()
        else:
            found = (some.is_null() & (not cell)).arg_true()
        rows = found if rows is None else rows.gather(found)
        if rows.is_empty():
            break
    return [] if rows is None else rows.to_list()
