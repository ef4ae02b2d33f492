"""The chosen rows of several logs, end to end, with columns read when first asked for."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Span
from modalhpo.logic.arrays import Column, Floats, Ints, Labels, Mask, Numbers
from modalhpo.logic.names import Name
from modalhpo.logs.cells import BLANKS, as_doubles, as_labels, as_text, typed
from modalhpo.logs.curves import Curves, parsed
from modalhpo.logs.headings import plain, unknown_column
from modalhpo.logs.log import Log, Outcome
from modalhpo.logs.sources import NamedLog
from modalhpo.logs.times import DAY, moments

STUDY = "study"
"""A log without this column has it all the same: the name of the study, or else of the file."""
_GLANCE = 600
_WHOLE = re.compile(r"\d{1,15}([.,]0*)?$")
_MOMENT = re.compile(rf"(?=.{{0,14}}\d{{4}}){DAY}|1\d{{9}}(\d{{3}})?([.,]|$)")


class Glance(NamedTuple):
    """What a few hundred of a column's cells look like. Reading every column in full is slow."""

    distinct: int
    blank: bool
    """Whether some are blank."""
    whole: bool
    dated: bool


@dataclass(frozen=True, eq=False)
class Part:
    named: NamedLog
    rows: Ints
    first: int
    """The number of its log's first entry, among the entries of all the logs."""
    best_of: tuple[str, bool] | None = None
    """With `step best`: the objective, and whether to maximise it."""
    means: bool = False
    """With `step mean`."""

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
        cells, commas = self._point(self.cells(name)), self.log.frame.decimal_comma
        if cells.dtype == pl.String and (lists := cells.str.starts_with("[")).any():
            as_doubles(cells.set(lists.fill_null(False), None), self.place, commas)  # words first
        return as_doubles(cells, self.place, commas)

    def lists(self, name: Name) -> pl.Series:
        """The column as curves, if it holds any. A failed trial may carry any text instead."""
        if (cells := self.cells(name)).dtype == pl.String:
            cells = cells.set(pl.Series(~Entries([self]).finished), None)
        return parsed(cells)

    def _point(self, cells: pl.Series) -> pl.Series:
        """A curve is read where the objective is, if the two have the same steps."""
        cells = parsed(cells)
        if cells.dtype != pl.List:
            return cells
        curves = Curves(cells)
        if self.means:
            return pl.Series(cells.name, curves.means())
        steps = curves.sizes - 1
        if self.best_of and (guide := parsed(self.cells(Name(self.best_of[0])))).dtype == pl.List:
            objective = Curves(guide)
            best = objective.best_steps(self.best_of[1])
            steps = np.where(objective.sizes == curves.sizes, best, steps)
        return pl.Series(cells.name, curves.at(steps))


@dataclass(frozen=True, eq=False)
class Entries:
    parts: Sequence[Part]

    @staticmethod
    def of(logs: Sequence[NamedLog]) -> Entries:
        sizes = [len(named.log.frame) for named in logs]
        firsts = accumulate(sizes, initial=0)
        return Entries([*map(Part, logs, map(np.arange, sizes), firsts)])

    def __len__(self) -> int:
        return int(self._ends[-1]) if self.parts else 0

    @property
    def headings(self) -> list[str]:
        return list(dict.fromkeys(h for part in self.parts for h in part.log.frame.data.columns))

    def keeping(self, kept: Mask) -> Entries:
        if kept.all():
            return self
        pieces = zip(self.parts, np.split(kept, self._ends[:-1]), strict=True)
        return Entries([replace(p, rows=p.rows[some]) for p, some in pieces if some.any()])

    def as_whole(self, kept: Mask) -> Entries:
        """As if the logs held these rows alone."""
        parts = self.keeping(kept).parts
        return Entries.of([replace(part.named, log=part.log.taking(part.rows)) for part in parts])

    def reading_best(self, objective: str, maximize: bool) -> Entries:
        return Entries([replace(part, best_of=(objective, maximize)) for part in self.parts])

    def reading_means(self) -> Entries:
        return Entries([replace(part, means=True) for part in self.parts])

    @property
    def numbers(self) -> Ints:
        """Of these entries, among all that the logs hold."""
        return np.concatenate([part.first + part.rows for part in self.parts])

    @cached_property
    def log_of(self) -> Ints:
        """For each row, the place of its study or file."""
        return np.repeat(np.arange(len(self.parts)), [len(part.rows) for part in self.parts])

    @cached_property
    def outcome(self) -> Ints:
        return self.recorded(lambda log: log.outcome)

    @property
    def pruned(self) -> Mask:
        pruned: Mask = self.outcome == Outcome.PRUNED
        return pruned

    @property
    def finished(self) -> Mask:
        finished: Mask = self.outcome == Outcome.FINISHED
        return finished

    def ranges(self, name: str) -> Ints:
        """Within one log, equal where the parameter's recorded range is; -1 where it has none."""
        return self.recorded(lambda log: log.ranges.get(log.frame.find(name) or "", -1))

    def glance(self, name: str) -> Glance | None:
        """None for a column of lists."""
        every = len(self) // _GLANCE + 1
        pieces = [replace(part, rows=part.rows[::every]).cells(Name(name)) for part in self.parts]
        if any(piece.dtype == pl.List for piece in pieces):
            return None
        cells = {(cell or "").strip() for piece in pieces for cell in as_text(piece).to_list()}
        filled = cells - BLANKS
        whole, dated = (bool(filled) and all(map(it.match, filled)) for it in (_WHOLE, _MOMENT))
        return Glance(len(filled), filled != cells, whole, dated)

    def hashes(self) -> Ints:
        """A number for each row that depends on its cells alone."""
        hashes = [part.log.frame.data[part.rows].hash_rows().to_numpy() for part in self.parts]
        return np.concatenate(hashes).astype(np.int64)

    def moments(self, name: str) -> Floats | None:
        return moments(self.text(Name(name)))

    def curves(self, name: Name) -> Curves | None:
        """None unless some log holds lists in that column. Other cells are empty curves."""
        columns = [part.lists(name) for part in self.parts]
        if all(column.dtype != pl.List for column in columns):
            return None
        none = pl.Series(dtype=pl.List(pl.Float64))
        return Curves(pl.concat([c if c.dtype == pl.List else none.clear(len(c)) for c in columns]))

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

    def labels(self, name: Name) -> Labels:
        """Only an empty cell is missing: a study may well be called "NA"."""
        return as_labels(self.text(name), frozenset({""}))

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
