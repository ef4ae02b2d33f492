"""One JSON, YAML or CSV file of a run, as values under flat names."""

import json
import os
import re
from collections import Counter
from typing import Any

from modalhpo.logs.cells import NO_NUMBER, is_word
from modalhpo.logs.contents import (
    LARGE_BYTES,
    decoded,
    read_bytes,
)
from modalhpo.logs.frames import read_frame
from modalhpo.logs.json_text import from_json, objects_by_line
from modalhpo.logs.records import Curve, curve_of
from modalhpo.logs.runs import naming, rows, yaml_text
from modalhpo.logs.tables.footer import without_footer

Values = dict[str, Any]
"""Each is a number, a flag, text or a `Curve`."""
MOST_NAMES = 5_000
_NAME = r"[A-Za-z_][\w./@()-]*(?: [\w./@()-]+)*"
_PLAIN_HEADER = re.compile(rf"{_NAME}(,{_NAME})+")
_PLAIN_CELLS = re.compile(r"[A-Za-z0-9.,+\n-]*")


def content_of(path: str, set_aside: Counter[str] | None = None) -> Any:
    """What JSON would hold, but `rows.Columns` in a tuple for a table. Raises `ValueError`."""
    set_aside = Counter() if set_aside is None else set_aside
    suffix, contents = naming.suffix(os.path.basename(path)), read_bytes(path)
    text = decoded(contents, path)
    if not text or text.isspace():
        return {}
    if suffix in ("yaml", "yml"):
        found = [document for document in yaml_text.documents(text) if document is not None]
        return found[0] if len(found) == 1 else found
    if suffix in ("csv", "tsv"):
        if (columns := plain_columns(text)) is None:
            frame = without_footer(read_frame(path))
            set_aside.update(frame.set_aside)
            columns = rows.columns_in(frame)
        return (columns,)
    try:
        return from_json(contents)
    except ValueError as error:
        if suffix == "json" and "trailing characters" not in str(error):
            raise ValueError(f"it is not valid JSON: {error}") from None
    return [record for _, record in objects_by_line(contents, path, set_aside)]


def plain_columns(text: str) -> rows.Columns | None:
    """Columns of numbers or of words, as loggers write them. None for any other table."""
    header, _, body = text.replace("\r\n", "\n").partition("\n")
    names, is_whole = header.split(","), text.endswith("\n")
    if not (is_whole and _PLAIN_HEADER.fullmatch(header)) or len(set(names)) < len(names):
        return None
    cells = [line.split(",") for line in body.split("\n") if line.strip(",")]
    if len(text) > LARGE_BYTES or not _PLAIN_CELLS.fullmatch(body) or not cells:
        return None
    try:
        columns = zip(names, zip(*cells, strict=True), strict=True)
        return {name: _plain_column(name, own, name == names[0]) for name, own in columns}
    except ValueError:
        return None


def _plain_column(name: str, cells: tuple[str, ...], is_first: bool) -> list[Any]:
    """A repeated header, or a last row with a label of its own, takes the full reader."""
    are_words = all(map(is_word, cells)) and name not in cells
    if are_words and (not is_first or cells.count(cells[-1]) > 1):
        return list(cells)
    return [float(cell) if cell else None for cell in cells]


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
        return None if text.strip().lower() in NO_NUMBER else text


def _as_text(items: list[Any]) -> str:
    return json.dumps(items, ensure_ascii=False)
