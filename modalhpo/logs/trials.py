"""The one trial table that every reader leads to."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from modalhpo.base.errors import Span, unknown_name
from modalhpo.logic.arrays import Column, Floats, Ints, Labels, Numbers, classes, sorting
from modalhpo.logic.formulas import Formula
from modalhpo.logic.rows import RowSemantics


class Origin(IntEnum):
    """What the log records of how a trial came to be run."""

    UNMARKED = 0
    INDEPENDENT = 1
    """Random, quasi-random or grid."""
    ADAPTIVE = 2
    """Chosen, or stopped, in the light of other trials."""


@dataclass(frozen=True, eq=False)
class TrialTable:
    """Finished and failed trials, one to a row. Every array has one entry for each."""

    source: str
    """The log's name in messages."""
    method: Labels
    """Never missing."""
    objective: str
    maximize: bool
    score: Numbers
    """The objective as logged. It is missing exactly where the trial failed or was pruned."""
    params: Mapping[str, Column] | None
    """None when the log does not record which columns are parameters and nobody said."""
    cost: Numbers | None
    """Finite and never negative or missing. None means that each trial costs 1."""
    origin: Ints
    """An `Origin` for each trial."""
    order: Floats | None
    """Grows with the time at which a trial started, and is NaN where that is not recorded."""
    entry: Ints
    """Each trial's number among all the entries of its logs, with those set aside."""
    column: Callable[[str, Span | None], Column]
    """Any logged column, by the name that a user would type. Raises if there is none."""
    place: Callable[[int], str]
    """Where to find a trial in the log, such as "row 12" or "trial 7 of study 'xgb'"."""
    cost_name: str | None = None
    set_aside: Mapping[str, int] = field(default_factory=dict)
    """How many records were not taken as trials, by reason."""
    notes: tuple[str, ...] = ()
    """What a reader of any verdict on this log should be told."""
    columns: tuple[str, ...] = ()
    """The headings of the logged columns."""
    formats: tuple[str, ...] = ()
    studied: TrialTable | None = None
    """The single trials, if each row here is the best of a whole study."""
    shared: Ints | None = None
    """If methods are paired: equal for rows that are drawn together, one row of each method."""
    tasks: Labels | None = None
    """In a benchmark. Never missing."""

    def __len__(self) -> int:
        return len(self.method)

    def rows_of(self, method: str, span: Span | None = None) -> Ints:
        if method not in self._rows:
            raise unknown_name("method", method, self._rows, span)
        return self._rows[method]

    def take(self, rows: Ints) -> TrialTable:
        """A method that loses all its rows keeps its name."""
        params = self.params
        return replace(
            self,
            method=self.method.take(rows),
            score=self.score.take(rows),
            params=params and LazyColumns(list(params), lambda name: params[name].take(rows)),
            cost=None if self.cost is None else self.cost.take(rows),
            origin=self.origin[rows],
            order=None if self.order is None else self.order[rows],
            entry=self.entry[rows],
            column=lambda name, span: self.column(name, span).take(rows),
            place=lambda row: self.place(int(rows[row])),
            shared=None if self.shared is None else self.shared[rows],
            tasks=None if self.tasks is None else self.tasks.take(rows),
        )

    def without_params(self, names: Collection[str]) -> TrialTable:
        if not (params := self.params) or not names:
            return self
        kept = [name for name in params if name not in names]
        return replace(self, params=LazyColumns(kept, params.__getitem__))

    def scored(self, scores: Floats) -> TrialTable:
        """With other values of the objective."""
        return self.with_column(self.objective, Numbers.logged(scores))

    def with_column(self, name: str, values: Numbers) -> TrialTable:
        def column(asked: str, span: Span | None) -> Column:
            return values if asked == name else self.column(asked, span)

        return replace(self, score=values if name == self.objective else self.score, column=column)

    def satisfying(self, condition: Formula, rows: Ints) -> Ints:
        """Those of the rows where the condition holds."""
        semantics = RowSemantics(len(rows), lambda name, span: self.column(name, span).take(rows))
        return rows[semantics.truth_of(condition)]

    @cached_property
    def rank(self) -> Ints:
        """Higher for a better score, in the objective's direction; 0 for a failed trial."""
        return (self.score if self.maximize else -self.score).ranks()

    @cached_property
    def as_one_task(self) -> TrialTable:
        """For rows that are known to be of one task."""
        return replace(self, tasks=None)

    @cached_property
    def entrant(self) -> Ints:
        """Equal for trials of one method in one task."""
        tasks = [] if self.tasks is None else [self.tasks.codes]
        return classes([self.method.codes, *tasks], len(self))

    @cached_property
    def configuration(self) -> Ints:
        """Equal for trials of one method with the same parameters, in one task."""
        configuration = self.entrant
        for name in sorted(self.params or ()):
            if configuration.max() == len(self) - 1:  # already all distinct
                break
            assert self.params is not None
            configuration = classes([configuration, self.params[name].ranks()], len(self))
        return configuration

    @cached_property
    def _rows(self) -> dict[str, Ints]:
        by_method = sorting(self.method.codes)
        ends = np.cumsum(np.bincount(self.method.codes, minlength=len(self.method.names)))[:-1]
        return dict(zip(self.method.names, np.split(by_method, ends), strict=True))


class LazyColumns(Mapping[str, Column]):
    """Each column is read when first used."""

    def __init__(self, names: Sequence[str], read: Callable[[str], Column]) -> None:
        self._columns: dict[str, Column | None] = dict.fromkeys(names)
        self._read = read

    def __getitem__(self, name: str) -> Column:
        column = self._columns[name]
        if column is None:
            column = self._columns[name] = self._read(name)
        return column

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)
