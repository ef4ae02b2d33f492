"""JSON Lines; or one JSON array of records, or one object of columns."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from modalhpo.logs.contents import File, limit_rows, unreadable
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import distinct
from modalhpo.logs.json_text import document, objects_by_line
from modalhpo.logs.tables import memory

_WRAPPERS = ("trials", "runs", "data")


def read(file: File, most_rows: int) -> Frame:
    lines = (line[0].strip() for line in re.finditer(rb"\S[^\r\n]*", file.contents))
    first = next(lines, b"")
    is_spread = first.startswith(b"{") and not first.endswith(b"}")
    if first.startswith(b"[") or is_spread:
        return _read_document(file, document(file), most_rows)
    if not any(lines) and (columns := _unwrapped(only := document(file)) or _as_columns(only)):
        return _read_document(file, columns, most_rows)
    set_aside: Counter[str] = Counter()
    records = dict(objects_by_line(file.contents, file, set_aside, most_rows))
    return Frame.of_records([*records.values()], file, "line", [*records]).setting_aside(set_aside)


def is_table(content: dict[str, Any]) -> bool:
    return bool(_unwrapped(content) or _as_columns(content))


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
    return replace(memory.read(content, most_rows), source=str(file))
