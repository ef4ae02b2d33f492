"""Finds the header among the first rows of a sheet, and the records below it."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from modalhpo.base.errors import InputError
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import distinct

Rows = Sequence[Sequence[str]]

SAMPLE_ROWS = 100
_NUMBER = re.compile(r"[+-]?(\d+|(?P<fraction>\d*[.,]\d+))(e[+-]?\d+)?%?", re.IGNORECASE)
_UNFINISHED = re.compile(r"[+-]?\d+([.,]|([.,]\d+)?e[+-]?)", re.IGNORECASE)
_SURE_COMMA = re.compile(r"[+-]?(0,\d+|\d+,(\d{1,2}|\d{4,}))(e[+-]?\d+)?", re.IGNORECASE)
_TIDY = "save one row of column names, and below it one row for each record"


def full_header(rows: Rows) -> int | None:
    """The first row that names the columns in use, or most of them and stands above numbers."""
    filled = [_filled(row) for row in rows]
    body = [columns for columns in filled if columns]
    used = set().union(*body[len(body) // 2 :])
    needed = used - {min(used)} if len(used) > 2 else used
    for at, columns in enumerate(filled):
        if not columns or _is_remark(rows, at):
            continue
        if columns >= needed:
            return None if _holds_data(rows[at]) else at
        if (
            2 * len(columns) > len(used) > 2
            and _is_over_numbers(rows, at)
            and not _count_numbers(rows[at])
        ):
            return at  # some column has no name
    return None


def header_row(rows: Rows, source: str) -> int:
    written = [at for at, row in enumerate(rows) if _filled(row)]
    if not written:
        raise InputError("no-trials", f"{source} is empty")
    header = full_header(rows)
    if header is None:
        header = next((at for at in written if len(_filled(rows[at])) > 1), written[0])
    for upper in (header - 1, header):
        if upper >= 0 and _are_two_headers(rows[upper:], upper == header):
            message = f"{source} has two header rows (rows {upper + 1} and {upper + 2})"
            raise InputError("not-a-trial-table", f"{message}, so it is no table", hint=_TIDY)
    if any(map(_is_fraction, rows[header])) and not _is_over_numbers(rows, header):
        message = f"{source} has no header: row {header + 1} holds numbers"
        raise InputError("not-a-trial-table", message, hint=_TIDY)
    return header


def _filled(row: Sequence[str]) -> set[int]:
    return {at for at, cell in enumerate(row) if cell.strip()}


def _is_remark(rows: Rows, at: int) -> bool:
    """A comment, or a line such as "Author,Kim" that a blank row parts from the header."""
    following = next((row for row in rows[at + 1 :] if _filled(row)), None)
    if following is None or _count_numbers(following):
        return False
    parted = not _filled(rows[at + 1]) and any(map(_count_numbers, rows[at + 1 :]))
    return parted or rows[at][0].startswith("#")


def _is_over_numbers(rows: Rows, at: int) -> bool:
    """Whether some word of the row stands right above a number."""
    below = next((row for row in rows[at + 1 :] if _filled(row)), ())
    pairs = zip(rows[at], below, strict=False)
    return any(
        re.search(r"[^\W\d]", upper) and not is_number(upper) and is_number(lower)
        for upper, lower in pairs
    )


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def is_unfinished_number(cell: str) -> bool:
    """Whether it breaks off at its decimal mark, or before the digits of its exponent."""
    return bool(_UNFINISHED.fullmatch(cell))


def _count_numbers(row: Sequence[str]) -> int:
    return sum(map(is_number, row))


def _is_fraction(cell: str) -> bool:
    number = _NUMBER.fullmatch(cell.strip())
    return bool(number and number["fraction"])


def _holds_data(row: Sequence[str]) -> bool:
    return any(map(_is_fraction, row)) or 2 * _count_numbers(row) > len(_filled(row))


def _are_two_headers(rows: Rows, may_have_gaps: bool) -> bool:
    """Whether the first row names groups of columns, and the second their members."""
    if len(rows) < 3 or len(_filled(rows[0])) < 2 or any(map(_is_fraction, rows[1])):
        return False
    upper, lower = _filled(rows[0]), _filled(rows[1])
    if may_have_gaps and len(lower - upper) > 1 and upper - lower:
        return True
    repeats = any(_has_repeats(row) for row in rows[:2])
    return repeats and len(lower) > 1 and not _count_numbers(rows[1]) and _holds_data(rows[2])


def _has_repeats(row: Sequence[str]) -> bool:
    return max(Counter(cell for cell in row if cell.strip()).values(), default=0) > 1


def frame_below(
    sample: Rows, header: int, body: pl.DataFrame, source: str, set_aside: dict[str, int]
) -> Frame:
    """The frame of the text cells that follow the header, one row for each of the sheet's."""
    names = [*sample[header], *[""] * body.width][: body.width]
    body.columns = distinct(names)
    blank = _rows_equal_to(body, [""] * body.width)
    repeated = _rows_equal_to(body, [name.strip() for name in names])
    if repeated:
        set_aside = {**set_aside, "repeating the header": len(repeated)}
    kept = np.delete(np.arange(body.height), blank + repeated) if blank or repeated else None
    unused = [
        column.name
        for name, column in zip(names, body, strict=True)
        if not name.strip() and column.null_count() == len(column)
    ]
    body = body if kept is None else body[kept]
    commas = any(_SURE_COMMA.fullmatch(cell.strip()) for row in sample[header:] for cell in row)
    return Frame(
        pl.DataFrame([column for column in body if column.name not in unused]),
        source,
        lambda row: f"row {header + 2 + (row if kept is None else kept[row])}",
        set_aside,
        decimal_comma=commas or None,
    )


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
