"""One JSON, YAML or CSV file of a run, as values under flat names."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modalhpo.logs.contents import BYTE_ORDER_MARK, LARGE_BYTES, File, first_line
from modalhpo.logs.frames import read_frame
from modalhpo.logs.json_text import Lines
from modalhpo.logs.records import Curve, curve_of
from modalhpo.logs.runs import naming, rows, yaml_text
from modalhpo.logs.tables.footer import without_footer

Values = dict[str, Any]
"""Each is a number, a flag, text or a `Curve`."""
MOST_NAMES = 5_000
_NO_VALUE = frozenset({"", "na", "n/a", "null", "none", "-"})
_SMALL_BYTES = 2**16
_NAME = r"[A-Za-z_][\w./@()-]*(?: [\w./@()-]+)*"
_PLAIN_HEADER = re.compile(rf"{_NAME}(,{_NAME})+")
_PLAIN_CELLS = re.compile(r"[0-9.,e+\n-]*")


def content_of(path: str, set_aside: dict[str, int]) -> Any:
    """What JSON would hold, but `rows.Columns` in a tuple for a table. Raises `ValueError`."""
    suffix, text = naming.suffix(os.path.basename(path)), _text(path)
    if not text or text.isspace():
        return {}
    if suffix in ("yaml", "yml"):
        found = [document for document in yaml_text.documents(text) if document is not None]
        return found[0] if len(found) == 1 else found
    if suffix in ("csv", "tsv"):
        return (plain_columns(text) or _columns(path, set_aside),)
    try:
        return json.loads(text)
    except ValueError as error:
        if suffix == "json" and getattr(error, "msg", "") != "Extra data":
            raise ValueError(f"it is not valid JSON: {first_line(error)}") from None
    lines = Lines(File(Path(path)))
    records = [record for _, record in lines]
    _count(lines.set_aside, set_aside)
    return records


def _text(path: str) -> str:
    """Most files are tiny, and for those `File` costs more than the parsing."""
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            data = os.read(descriptor, _SMALL_BYTES)
            if not os.read(descriptor, 1):
                return data.removeprefix(BYTE_ORDER_MARK).decode()
        finally:
            os.close(descriptor)
    except (OSError, UnicodeDecodeError):
        pass  # `File` unpacks it, or says what is wrong
    return File(Path(path)).text


def plain_columns(text: str) -> rows.Columns | None:
    """Numbers and blanks under a header, as loggers write them. None for any other table."""
    header, _, body = text.replace("\r\n", "\n").partition("\n")
    names = header.split(",")
    if len(text) > LARGE_BYTES or not text.endswith("\n") or len(set(names)) < len(names):
        return None
    if not (_PLAIN_HEADER.fullmatch(header) and _PLAIN_CELLS.fullmatch(body)):
        return None
    cells = [line.split(",") for line in body.split("\n") if line.strip(",")]
    try:
        columns = zip(names, zip(*cells, strict=True), strict=True) if cells else ()
        found = {name: [float(cell) if cell else None for cell in own] for name, own in columns}
    except ValueError:
        return None
    return found or {name: [] for name in names}


def _columns(path: str, set_aside: dict[str, int]) -> rows.Columns:
    frame = without_footer(read_frame(path))
    _count(frame.set_aside, set_aside)
    return rows.columns_in(frame)


def _count(some: Mapping[str, int], total: dict[str, int]) -> None:
    for why, count in some.items():
        total[why] = total.get(why, 0) + count


def flattened(content: Any, name: str, curves: bool) -> Values:
    """Dots join nested keys. Without `curves`, as in settings, a list is text."""
    values: Values = {}
    if type(content) is tuple:
        values = rows.values_in(content[0])
        if not curves:
            values = {k: _as_text(v) if type(v) is Curve else v for k, v in values.items()}
    elif type(content) is dict and curves and (points := _numbered(content)):
        return flattened(points, name, curves)
    elif type(content) is dict:
        _add(values, "", content, curves)
    elif type(content) is list and all(type(row) is dict for row in content):
        values = rows.values_in(as_columns(content))
    else:
        _add(values, "", {name: content}, curves)
    if len(values) > MOST_NAMES:
        raise ValueError(f"it has more than {MOST_NAMES:,} names")
    return values


def _add(values: Values, prefix: str, content: dict[str, Any], curves: bool) -> None:
    for key, value in content.items():
        kind = type(value)
        if kind is dict:
            if curves and type(value.get("values")) is list and "steps" in value:  # as in Sacred
                _add(values, prefix, {key: value["values"]}, curves)
            elif curves and (points := _numbered(value)):
                values |= _of_list(prefix + key, points)
            else:
                _add(values, f"{prefix}{key}.", value, curves and key not in naming.SETTINGS)
        elif kind is list:
            values |= _of_list(prefix + key, value) if curves else {prefix + key: _as_text(value)}
        elif value is not None:
            values[prefix + key] = value


def _numbered(content: dict[str, Any]) -> list[Any] | None:
    """The values of an object whose keys are steps, in their order."""
    if len(content) > 1 and all(map(str.isdecimal, content)):
        return [content[key] for key in sorted(content, key=int)]
    return None


def _of_list(name: str, items: list[Any]) -> Values:
    try:
        if items and all(type(item) is dict for item in items):
            return {
                f"{name}.{key}": value for key, value in rows.values_in(as_columns(items)).items()
            }
        return {name: Curve(curve_of([_spelled(i) if type(i) is str else i for i in items]))}
    except (TypeError, ValueError, LookupError, OverflowError):
        return {name: _as_text(items)}


def as_columns(records: list[dict[str, Any]]) -> rows.Columns:
    columns: dict[str, list[Any]] = {}
    for row, record in enumerate(records):
        flat: Values = {key: None for key, value in record.items() if value is None}
        _add(flat, "", record, curves=False)
        for key, value in flat.items():
            if key not in columns:
                if len(columns) > MOST_NAMES:
                    raise ValueError(f"it has more than {MOST_NAMES:,} names")
                columns[key] = [rows.ABSENT] * len(records)
            columns[key][row] = _spelled(value) if type(value) is str else value
    return columns


def _spelled(text: str) -> float | str | None:
    """Loggers often save a number as text, such as "0.75" or "NaN"."""
    try:
        return text if "_" in text else float(text)
    except ValueError:
        return None if text.strip().lower() in _NO_VALUE else text


def _as_text(items: list[Any]) -> str:
    return json.dumps(items, ensure_ascii=False)
