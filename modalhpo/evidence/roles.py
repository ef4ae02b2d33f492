"""What each column of a log is for, and what the columns with no role look like."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.evidence import names
from modalhpo.logic.arrays import (
    Column,
    Floats,
    Ints,
    Mask,
    Numbers,
    classes,
    count_distinct,
    distinct,
)
from modalhpo.logic.names import Name
from modalhpo.logic.selection import Selection
from modalhpo.logs.entries import Entries, Glance
from modalhpo.logs.headings import short
from modalhpo.logs.reading import marked_failed
from modalhpo.logs.trials import TrialTable

_FEWEST_COUNTED = 5
_LEAST_DENSITY = 0.01
"""Numbers sparser than this are identifiers, and count nothing."""


@dataclass(frozen=True, eq=False)
class Counter:
    """A column that numbers the trials. Each array has a value for every entry of the logs."""

    name: str
    numbers: Floats
    series: Ints
    """Equal for entries that share one numbering."""


@dataclass(frozen=True, eq=False)
class Roles:
    entries: Entries
    """All that the logs hold, with what is set aside."""
    selection: Selection
    trials: TrialTable
    found: dict[Hashable, Any] = field(default_factory=dict)
    """What several pairs of methods need."""
    _ranks: dict[str, Ints] = field(default_factory=dict)
    _same: dict[tuple[str, str], bool] = field(default_factory=dict)

    def is_among(self, heading: str, columns: Iterable[Name | None]) -> bool:
        return any(self._is_same(column.text, heading) for column in columns if column)

    def is_trusted(self, heading: str) -> bool:
        return bool(self.selection.trust) and self.is_among(heading, self.selection.trust)

    def changed(
        self, table: TrialTable, change: Callable[..., TrialTable], *how: Hashable
    ) -> TrialTable:
        """`change(table, *how)`, which is kept for the next pair that needs it."""
        if (key := (change, table, how)) not in self.found:
            self.found[key] = change(table, *how)
        changed: TrialTable = self.found[key]
        return changed

    def values(self, heading: str) -> Column | None:
        """For every entry. None if they cannot be read, which is no fault in an unused column."""
        try:
            return self.entries.column(heading, None, as_curve=False)
        except InputError:
            return None

    def ranks(self, heading: str) -> Ints | None:
        """Of `values`."""
        if (key := ("ranks", heading)) not in self.found:
            column = self.values(heading)
            self.found[key] = None if column is None else column.ranks()
        ranks: Ints | None = self.found[key]
        return ranks

    def name_of(self, heading: str) -> str:
        """As a user would type it."""
        return short(heading) if self._is_same(short(heading), heading) else heading

    @cached_property
    def spare(self) -> dict[str, Glance]:
        """The columns with no role, by the names that a user would type."""
        chosen, table = self.selection, self.trials
        taken = [
            chosen.method,
            chosen.cost,
            chosen.study,
            chosen.paired,
            *chosen.task,
            Name(table.objective),
        ]
        taken += map(Name, table.params or ())
        headings = dict.fromkeys([*table.columns, *["study"] * (len(self.entries.parts) > 1)])
        glances = {}
        for heading in headings:
            try:
                if not self.is_among(heading, taken) and (glance := self.entries.glance(heading)):
                    glances[self.name_of(heading)] = glance
            except InputError:  # two columns have that name
                continue
        return glances

    @cached_property
    def seeds(self) -> list[str]:
        """The columns that are named as a seed, split or fold is."""
        return list(filter(names.is_seed, [*self.spare, *(self.trials.params or ())]))

    @cached_property
    def methods(self) -> Ints:
        """Equal for the entries of one method, whether they are trials or not."""
        column = self.selection.method
        if column is None or any(part.named.method for part in self.entries.parts):
            return self.entries.log_of
        return self.entries.labels(column).ranks()

    @cached_property
    def studies(self) -> Ints:
        """Equal for the entries of one study, and 0 where none is named."""
        return self._labels(self.selection.study)

    @cached_property
    def shared(self) -> Ints:
        """As `studies`, for the column that pairs the methods."""
        return self._labels(self.selection.paired)

    @cached_property
    def rises(self) -> Floats | None:
        """If the scores are lists: for every entry, 1 if its later half is the better one."""
        if (curves := self.entries.curves(Name(self.trials.objective))) is None:
            return None
        early, late = curves.halves()
        signs: Floats = np.sign(late - early) * (1 if self.trials.maximize else -1)
        return signs

    @cached_property
    def patchy(self) -> list[str]:
        """The spare columns with blanks, which may hold scores."""
        return [name for name, glance in self.spare.items() if glance.blank and not glance.whole]

    @cached_property
    def failed(self) -> Mask:
        return marked_failed(self.entries, self.selection)

    def require_labels(self) -> None:
        chosen = self.selection
        for name, noun in ((chosen.study, "study"), (chosen.paired, "pair")):
            if name and not (labels := self._labels(name)[self.trials.entry]).all():
                place = self.trials.place(int(labels.argmin()))
                message = f"{place}: {quoted(name.text)} names no {noun}"
                raise InputError(f"no-{noun}", message, name.span)

    @cached_property
    def counters(self) -> list[Counter]:
        whole = (name for name, glance in self.spare.items() if glance.whole)
        return list(filter(None, map(self._counter, whole)))

    @cached_property
    def clocks(self) -> dict[str, Floats]:
        """For every entry, numbers that grow with time."""
        dated = (name for name, glance in self.spare.items() if glance.dated)
        clocks = {n: times for n in dated if (times := self.entries.moments(n)) is not None}
        clocks |= {counter.name: counter.numbers for counter in self.counters}
        return {name: times for name, times in clocks.items() if not names.is_result(name)}

    def _counter(self, name: str) -> Counter | None:
        """Named as one, or else numbering some method's trials with no gap and no repeat."""
        named, column = names.is_counter(name), self.values(name)
        if not isinstance(column, Numbers) or column.missing.all():
            return None
        known = np.flatnonzero(~column.missing)
        numbers, ranks = column.low[known], column.ranks()[known]
        if len(known) < _LEAST_DENSITY * np.ptp(numbers):
            return None
        logs, methods, size = self.entries.log_of, self.methods, len(column)
        for keys in ([], [logs], [methods], [logs, methods]):
            series = classes(keys, size)
            if unique := count_distinct(series[known], ranks) == len(known):
                break
        if named and numbers.min() <= np.ptp(numbers) + 1:
            return Counter(name, column.low, series)
        runs = (numbers[methods[known] == method] for method in distinct(methods[known])[:20])
        counts = any(len(run) == np.ptp(run) + 1 >= _FEWEST_COUNTED for run in runs)
        return Counter(name, column.low, series) if unique and counts else None

    def _labels(self, name: Name | None) -> Ints:
        """Numbers are compared as numbers, so that 1 and 1.0 are one seed."""
        assert name is not None
        if name.text not in self._ranks:
            self.entries.require(name)
            column = self.values(name.text)
            if not isinstance(column, Numbers) or column.missing.any() or column.low.max() > 2**53:
                column = self.entries.labels(name)
            self._ranks[name.text] = column.ranks()
        return self._ranks[name.text]

    def _is_same(self, name: str, heading: str) -> bool:
        if (name, heading) not in self._same:
            try:
                same = name == heading or self.entries.is_same_column(Name(name), Name(heading))
            except InputError:
                same = False
            self._same[name, heading] = same
        return self._same[name, heading]
