"""Any plain table as a Polars frame, with its columns' names and its rows' places."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from modalhpo.base.errors import InputError, Span
from modalhpo.logic.arrays import Floats, Ints, Mask
from modalhpo.logs import cells, registry
from modalhpo.logs.contents import MOST_ROWS, File, limit_rows
from modalhpo.logs.forks import require_threads
from modalhpo.logs.headings import Headings, lowered, unknown_column
from modalhpo.logs.records import flat_columns, table_of


@dataclass(frozen=True, eq=False)
class Frame:
    data: pl.DataFrame
    """Without titles and blank rows, and with nested keys joined by dots. The cells of a text
    file may still be text: `values` and `doubles` read them. A list column holds doubles."""
    source: str
    row: Callable[[int], str]
    """Where to find a row in the source, such as "row 12"."""
    set_aside: Mapping[str, int] = field(default_factory=dict)
    """How many records were left out of the data, by reason."""
    aliases: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)
    """Further names for columns. A name for several is ambiguous."""
    decimal_comma: bool | None = None

    @staticmethod
    def of_records(
        records: Sequence[Mapping[str, Any]], source: object, noun: str, names: Sequence[object]
    ) -> Frame:
        """A row is found by the noun and its name, as in "line 12"."""
        data = table_of(flat_columns(records))
        return Frame(data, str(source), lambda row: f"{noun} {names[row]}")

    def __len__(self) -> int:
        return self.data.height

    def place(self, row: int) -> str:
        return f"{self.source}, {self.row(row)}"

    def find(self, name: str, span: Span | None = None) -> str | None:
        """The heading that a user means by the name, if there is one."""
        return self.headings.find(name, self.source, span)

    def heading(self, name: str, span: Span | None = None) -> str:
        if (heading := self.find(name, span)) is None:
            raise unknown_column(name, self.data.columns, span)
        return heading

    def cells(self, name: str, span: Span | None = None) -> pl.Series:
        return self.data.get_column(self.heading(name, span))

    def values(self, name: str, span: Span | None = None) -> pl.Series:
        """The column in its own type; or, if that is text, as doubles where it spells numbers."""
        column = self.cells(name, span)
        if column.dtype != pl.String:
            return column
        column = cells.typed(column, self.place, self.decimal_comma)
        return column.str.strip_chars().replace("", None) if column.dtype == pl.String else column

    def doubles(self, name: str, span: Span | None = None) -> Floats:
        """NaN where a cell is blank. Text is an error that names its row."""
        return cells.as_doubles(self.cells(name, span), self.place, self.decimal_comma)

    def own(self, name: str) -> pl.Series | None:
        """A column that the tool itself names so. Users' columns are prefixed, or come later."""
        headings = self.headings.alike(name)
        return self.data.get_column(headings[0]) if headings else None

    def own_doubles(self, name: str) -> Floats:
        """NaN throughout if the tool did not write that column."""
        return np.full(len(self), np.nan) if self.own(name) is None else self.doubles(name)

    def says(self, name: str, pattern: str) -> Mask:
        """The rows in which the tool's own column, if there is one, contains the pattern."""
        if (column := self.own(name)) is None:
            return np.zeros(len(self), dtype=np.bool_)
        return cells.as_text(column).str.contains(pattern).fill_null(False).to_numpy()

    def starting(self, *prefixes: str) -> tuple[str, ...]:
        return tuple(h for h in self.data.columns if lowered(h).startswith(prefixes))

    def filled(self, headings: Iterable[str]) -> Mask:
        """The rows with a value under any of the headings."""
        found = np.zeros(len(self), dtype=np.bool_)
        for column in map(self.data.get_column, headings):
            found |= cells.are_filled(column)
        return found

    def with_columns(self, *columns: pl.Series) -> Frame:
        return replace(self, data=self.data.with_columns(columns))

    def without(self, headings: Collection[str]) -> Frame:
        # `drop` would take a heading such as ^a$ for a pattern.
        return replace(self, data=pl.DataFrame([c for c in self.data if c.name not in headings]))

    def setting_aside(self, counts: Mapping[str, int]) -> Frame:
        return replace(self, set_aside=Counter(self.set_aside) + Counter(counts))

    def taking(self, rows: Ints) -> Frame:
        data = self.data[rows]
        return replace(self, data=data, row=lambda row: self.row(int(rows[row])), set_aside={})

    @cached_property
    def headings(self) -> Headings:
        return Headings(self.data.columns, self.aliases)


def read_frame(source: object, most_rows: int = MOST_ROWS, wanted: Sequence[str] = ()) -> Frame:
    """Reads a path to a plain table, or a pandas or Polars frame.

    If some columns are `wanted`, a Parquet file may leave out the others.
    """
    require_threads()
    if isinstance(source, str | os.PathLike):
        source = File(Path(source))
    module = registry.table_reader(source) if isinstance(source, File) else "memory"
    if isinstance(source, File) and source.sheet is not None and module != "spreadsheet":
        raise InputError("bad-option", f"{source} is no workbook, so it has no sheets")
    read = import_module(f"modalhpo.logs.tables.{module}").read
    frame: Frame = read(source, most_rows, *([wanted] if module == "parquet" else []))
    limit_rows(frame.source, len(frame), most_rows)
    return frame
