"""Cells that hold a list or a dictionary, as Python or JSON prints it. Nothing is evaluated."""

import json
import re
from dataclasses import replace
from typing import Any

import polars as pl
from jiter import from_json

from modalhpo.base.deadline import check_time
from modalhpo.logs import json_text
from modalhpo.logs.frames import Frame
from modalhpo.logs.records import flat_columns, table_of

_TOKEN = re.compile(
    r""""(?:[^"\\]|\\.)*"?|'(?P<text>(?:[^'\\]|\\.)*)'?|np\.\w+\((?P<scalar>[^()]*)\)"""
    r"|,\s*\)|[()]|\b[A-Za-z]+\b"
)
_IN_JSON = {"True": "true", "False": "false", "None": "null", "nan": "NaN", "inf": "Infinity"}
_DICTIONARIES = ("params", "config", "summary", "metrics", "hyperparameters")


def literal(text: str) -> Any:
    """Raises `ValueError` for anything but numbers, text, flags, and collections of them."""
    check_time()
    try:
        return from_json(text.encode())
    except ValueError:
        return json_text.from_json(_TOKEN.sub(_respelled, text).encode())


def _respelled(token: re.Match[str]) -> str:
    if (text := token["text"]) is not None:
        return json.dumps(re.sub(r"\\(['\\])", r"\1", text) if "\\" in text else text)
    if token["scalar"] is not None:
        return _TOKEN.sub(_respelled, token["scalar"])
    if token[0][0] in "(),":
        return "[" if token[0] == "(" else "]"
    return _IN_JSON.get(token[0], token[0])


def with_dictionaries_spread(frame: Frame) -> Frame:
    """Adds a column such as `config.lr` for each key of the dictionaries under `config`."""
    added = [
        column
        for name in _DICTIONARIES
        for heading in frame.headings.alike(name)
        if not frame.starting(f"{name}.", f"{name}/", f"{name.removesuffix('s')}_")
        for column in spread(frame.data[heading])
    ]
    return replace(frame, data=table_of([*frame.data, *added])) if added else frame


def spread(cells: pl.Series) -> list[pl.Series]:
    if cells.dtype != pl.String or not cells.str.contains(r"^\s*(\{|$)").all():
        return []
    try:
        records = [literal(text or "{}") for text in cells.str.strip_chars()]
    except ValueError:
        return []
    return flat_columns(records, f"{cells.name}.")
