"""JSON Lines; or one JSON array of records, or one object of columns."""

import json
import re
from dataclasses import replace
from typing import Any

import polars as pl

from modalhpo.logs.contents import LARGE_BYTES, File, limit_rows, unreadable
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import distinct
from modalhpo.logs.json_text import Lines, document
from modalhpo.logs.records import flat_columns, table_of
from modalhpo.logs.tables import memory

_WRAPPERS = ("trials", "runs", "data")


def read(file: File, most_rows: int) -> Frame:
    first, *rest = re.split(rb"[\r\n]+", file.contents.strip(), maxsplit=1)
    is_spread = first.startswith(b"{") and not first.rstrip().endswith(b"}")
    if first.startswith(b"[") or is_spread:
        return _read_document(file, document(file), most_rows)
    if not rest and (columns := _unwrapped(only := document(file)) or _as_columns(only)):
        return _read_document(file, columns, most_rows)
    lines = Lines(file, most_rows)
    if len(file.contents) > LARGE_BYTES and (data := _read_flat(file.contents, first)) is not None:
        return Frame(data, str(file), lambda row: f"line {row + 1}")
    numbered = list(lines)
    numbers = [number for number, _ in numbered]
    data = table_of(flat_columns([record for _, record in numbered]))
    return Frame(data, str(file), lambda row: f"line {numbers[row]}", lines.set_aside)


def is_table(content: dict[str, Any]) -> bool:
    return bool(_unwrapped(content) or _as_columns(content))


def _read_flat(contents: bytes, first: bytes) -> pl.DataFrame | None:
    """Polars is faster, but agrees with the json module only on flat records of steady types."""
    count = contents.count(b"\n") + (not contents.endswith(b"\n"))
    if b"[" in contents or contents.count(b"{") != count:
        return None
    try:
        data = pl.read_ndjson(contents, infer_schema_length=None)
        opening = json.loads(first)
    except (pl.exceptions.PolarsError, ValueError):
        return None
    flags = b"true" in contents or b"false" in contents
    for column in data:
        # Polars turns a flag among numbers into 1 or 0, and either among words into a word.
        if column.dtype == pl.String:
            if not isinstance(opening.get(column.name), str):
                return None
            has_numbers = column.unique().cast(pl.Float64, strict=False).is_not_null().any()
            if has_numbers and _holds(contents, column.name, rb"[-\d]"):
                return None
        if flags and column.dtype != pl.Boolean and _holds(contents, column.name, b"[tf]"):
            return None
    return table_of(data.get_columns()) if data.height == count else None


def _holds(contents: bytes, key: str, opening: bytes) -> bool:
    name = re.escape(json.dumps(key).encode())
    return not key.isascii() or bool(re.search(name + rb"\s*:\s*" + opening, contents))


def _unwrapped(content: Any) -> list[dict[str, Any]] | None:
    """The records of `{"trials": [...]}`, or of what pandas calls its split and table layouts."""
    if not isinstance(content, dict):
        return None
    lists = [rows for key in _WRAPPERS if isinstance(rows := content.get(key), list)]
    if len(lists) != 1:
        return None
    rows, names = lists[0], content.get("columns")
    if isinstance(names, list) and all(type(r) is list and len(r) == len(names) for r in rows):
        headings = distinct([str(name) for name in names])
        return [dict(zip(headings, row, strict=True)) for row in rows]
    are_trials = all(isinstance(row, dict) for row in rows)
    return rows if are_trials else None


def _as_columns(content: Any) -> dict[str, list[Any]] | None:
    """From lists, or from the objects keyed by row that pandas writes."""
    cells = list(content.values()) if isinstance(content, dict) else []
    if cells and all(isinstance(c, list) and len(c) == len(cells[0]) for c in cells):
        return dict(content)
    if cells and all(isinstance(c, dict) and c.keys() == cells[0].keys() for c in cells):
        rows = list(cells[0])
        if all(row.isdigit() for row in rows):
            return {name: [column[row] for row in rows] for name, column in content.items()}
    return None


def _read_document(file: File, content: Any, most_rows: int) -> Frame:
    if not (isinstance(content, list) and all(isinstance(record, dict) for record in content)):
        content = _unwrapped(content) or _as_columns(content)
    if content is None:
        hint = "give one object for each trial, on lines of their own or in one array"
        raise unreadable(file, "this JSON is no table, nor a log of a known tuner", hint)
    limit_rows(file, len(content), most_rows)
    frame = memory.read(content, most_rows)
    return replace(frame, source=str(file))
