"""One sheet of an Excel workbook."""

import re
import shlex
import zipfile
import zlib
from dataclasses import replace
from io import BytesIO

import fastexcel
import polars as pl

from modalhpo.base.errors import InputError, unknown_name
from modalhpo.base.text import listed, quoted
from modalhpo.logs.cells import as_text
from modalhpo.logs.contents import MOST_UNPACKED_BYTES, File, first_line, limit_bytes, unreadable
from modalhpo.logs.frames import Frame
from modalhpo.logs.tables.header import SAMPLE_ROWS, frame_below, header_row

_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)
_MOST_CELLS = 20_000_000
_FILLED_COLUMN = re.compile(rb'<c r="([A-Z]+)\d+"[^>/]*>')
_FILLED_ROW = re.compile(rb'(?s).*<c r="[A-Z]+(\d+)"[^>/]*>')


def read(file: File, most_rows: int) -> Frame:
    try:
        if file.head.startswith(b"PK"):
            _limit_size(file, zipfile.ZipFile(BytesIO(file.contents)))
        book = fastexcel.read_excel(file.contents)
        sheets = {name: _cells(book, name) for name in _wanted(book.sheet_names, file.sheet)}
    except InputError:
        raise
    except (fastexcel.FastExcelError, *_DAMAGED) as error:
        raise unreadable(file, f"it is no Excel workbook: {first_line(error)}") from None
    # A sheet of one column or one row is a note, not a table.
    tables = {name: cells for name, cells in sheets.items() if min(cells.shape) > 1}
    if len(tables) > 1:
        message = f"{file} has tables on several sheets, {listed(map(quoted, tables))}"
        hint = f"choose one, as in --sheet {shlex.quote(next(iter(tables)))}"
        raise InputError("ambiguous-sheet", message, hint=hint)
    cells = max((tables or sheets).values(), key=len, default=pl.DataFrame())
    sample = [[cell or "" for cell in row] for row in cells.head(SAMPLE_ROWS).rows()]
    header = header_row(sample, str(file))
    frame = frame_below(sample, header, cells.slice(header + 1), str(file))
    return replace(frame, decimal_comma=None)


def _wanted(names: list[str], sheet: str | None) -> list[str]:
    if sheet is None:
        return names
    found = [name for name in names if name.strip().casefold() == sheet.strip().casefold()]
    if not found:
        raise unknown_name("sheet", sheet, names, None)
    return found[:1]


def _limit_size(file: File, book: zipfile.ZipFile) -> None:
    """The library holds every cell up to the furthest one, however many are empty."""
    members = book.infolist()
    limit_bytes(file, sum(m.file_size for m in members), MOST_UNPACKED_BYTES, " when unpacked")
    for member in members:
        if not member.filename.startswith("xl/worksheets/"):
            continue
        sheet = book.read(member)
        letters = max(map(len, set(_FILLED_COLUMN.findall(sheet))), default=0)
        last = _FILLED_ROW.match(sheet)
        if letters > 1 and last and int(last[1]) * 26 ** (letters - 1) > _MOST_CELLS:
            message = f"{file} is over the limit of {_MOST_CELLS:,} cells, counting empty ones"
            raise InputError("too-large", message, hint="clear any stray cell far from the table")


def _cells(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """Each cell as text. The library's own text for a number is rounded, so it is not used."""
    text, doubles = (
        book.load_sheet(
            name, header_row=None, skip_rows=0, schema_sample_rows=None, dtypes=kind
        ).to_polars()
        for kind in ("string", "float")
    )
    columns = []
    for words, numbers in zip(text, doubles, strict=True):
        is_number = words.str.contains(r"^-?(0|[1-9]\d*)(\.\d*[1-9])?$") & numbers.is_not_null()
        # Text such as a long identifier spells more digits than its double has.
        is_number &= numbers.abs() < 1e15
        columns.append(as_text(numbers).zip_with(is_number.fill_null(False), words))
    return pl.DataFrame(columns)
