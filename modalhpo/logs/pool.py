"""The chosen rows of several logs, end to end, with columns read when first asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Span
from modalhpo.logic.arrays import Column, Floats, Ints, Mask, Numbers
from modalhpo.logic.names import Name
from modalhpo.logs.cells import as_doubles, as_labels, as_text, typed
from modalhpo.logs.curves import Curves, parsed
from modalhpo.logs.headings import plain, unknown_column
from modalhpo.logs.log import Log
from modalhpo.logs.sources import NamedLog

STUDY = "study"
"""A log without this column has it all the same: the name of the study, or else of the file."""


@dataclass(frozen=True, eq=False)
class Part:
    named: NamedLog
    rows: Ints
    best_of: tuple[str, bool] | None = None
    """With `step best`: the objective, and whether to maximise it."""

    @property
    def log(self) -> Log:
        return self.named.log

    def has(self, name: Name) -> bool:
        return self.log.frame.find(*name) is not None or plain(name.text) == STUDY

    def place(self, row: int) -> str:
        return self.log.frame.place(int(self.rows[row]))

    def cells(self, name: Name) -> pl.Series:
        check_time()
        frame = self.log.frame
        if (heading := frame.find(*name)) is None:
            cell = self.named.study if plain(name.text) == STUDY else None
            return pl.repeat(cell, len(self.rows), eager=True).alias(name.text)
        column = frame.data.get_column(heading)
        return column if len(self.rows) == len(column) else column.gather(self.rows)

    def values(self, name: Name, as_curve: bool) -> pl.Series:
        cells = self._point(self.cells(name)) if as_curve else self.cells(name)
        values = typed(cells, self.place, self.log.frame.decimal_comma)
        return as_text(values) if values.dtype == pl.List else values

    def doubles(self, name: Name) -> Floats:
        return as_doubles(self._point(self.cells(name)), self.place, self.log.frame.decimal_comma)

    def _point(self, cells: pl.Series) -> pl.Series:
        """A curve is read where the objective is, if the two have the same steps."""
        cells = parsed(cells)
        if cells.dtype != pl.List:
            return cells
        curves = Curves(cells)
        steps = curves.sizes - 1
        if self.best_of and (guide := parsed(self.cells(Name(self.best_of[0])))).dtype == pl.List:
            objective = Curves(guide)
            best = objective.best_steps(self.best_of[1])
            steps = np.where(objective.sizes == curves.sizes, best, steps)
        return pl.Series(cells.name, curves.at(steps))


@dataclass(frozen=True, eq=False)
class Pool:
    parts: Sequence[Part]

    def __len__(self) -> int:
        return int(self._ends[-1]) if self.parts else 0

    @property
    def headings(self) -> list[str]:
        return list(dict.fromkeys(h for part in self.parts for h in part.log.frame.data.columns))

    def keeping(self, kept: Mask) -> Pool:
        if kept.all():
            return self
        pieces = zip(self.parts, np.split(kept, self._ends[:-1]), strict=True)
        return Pool([Part(p.named, p.rows[some], p.best_of) for p, some in pieces if some.any()])

    def reading_best(self, objective: str, maximize: bool) -> Pool:
        return Pool([Part(part.named, part.rows, (objective, maximize)) for part in self.parts])

    def place(self, row: int) -> str:
        at = int(np.searchsorted(self._ends, row, side="right"))
        return self.parts[at].place(row - int(self._ends[at]) + len(self.parts[at].rows))

    def recorded(self, of: Callable[[Log], Any]) -> NDArray[Any]:
        """For each row, what its log records of it or of all its rows."""
        pieces = [(of(part.log), part.rows) for part in self.parts]
        return np.concatenate(
            [value[rows] if np.ndim(value) else np.full(len(rows), value) for value, rows in pieces]
        )

    def require(self, name: Name) -> None:
        if not any(part.has(name) for part in self.parts):
            studies = [STUDY] * any(part.log.study is not None for part in self.parts)
            raise unknown_column(name.text, self.headings + studies, name.span)

    def is_same_column(self, name: Name, other: Name) -> bool:
        frames = (part.log.frame for part in self.parts)
        return any([f.find(*name)] == f.headings.matching(other.text) for f in frames)

    def text(self, name: Name) -> pl.Series:
        self.require(name)
        return pl.concat([as_text(part.cells(name)) for part in self.parts])

    def doubles(self, name: Name) -> Floats:
        self.require(name)
        return np.concatenate([part.doubles(name) for part in self.parts])

    def column(self, name: str, span: Span | None, as_curve: bool = True) -> Column:
        if (name, as_curve) not in self._columns:
            self._columns[name, as_curve] = self._read(Name(name, span), as_curve)
        return self._columns[name, as_curve]

    def _read(self, name: Name, as_curve: bool) -> Column:
        self.require(name)
        pieces = [part.values(name, as_curve) for part in self.parts]
        if all(piece.dtype == pl.Float64 for piece in pieces):
            return Numbers.logged(pl.concat(pieces).to_numpy())
        labels = as_labels(pl.concat([as_text(piece) for piece in pieces]))
        return labels if labels.names else Numbers.logged(np.full(len(labels), np.nan))

    @cached_property
    def _columns(self) -> dict[tuple[str, bool], Column]:
        return {}

    @cached_property
    def _ends(self) -> Ints:
        return np.cumsum([len(part.rows) for part in self.parts], dtype=np.int64)
