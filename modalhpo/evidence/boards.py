"""Each method's score in each task of a benchmark, and who wins there."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modalhpo.chances.laws import best_of_random_subset
from modalhpo.evidence.duels import Metric
from modalhpo.logic.arrays import Floats, Ints, Mask, classes, examples, run_starts
from modalhpo.logic.rows import as_numbers
from modalhpo.logs.trials import TrialTable

_TIE = 1e-12
"""Scores that agree to 12 digits tie: means of the same numbers differ in the last few."""


@dataclass(frozen=True, eq=False)
class Entrant:
    """One method's results. Higher is better, and a failure is minus infinity."""

    scores: Floats
    """For each task; NaN where it was not run."""
    tried: Ints
    """For each task, the configurations in one of its searches."""
    runs: Ints
    """For each task, its trials."""
    _values: Floats
    """Of each search's configurations in turn, from the worst on the objective to the best."""
    _starts: Ints
    _tasks: Ints
    """Of each search."""

    @staticmethod
    def of(table: TrialTable, rows: Ints, studies: Ints | None, metric: Metric) -> Entrant:
        """`studies` are by entry. A study's score is its best trial."""
        assert table.tasks is not None
        size, task = len(table.tasks.names), table.tasks.codes[rows]
        ran = np.bincount(task, minlength=size) > 0
        search = task if studies is None else classes([task, studies[table.entry[rows]]], len(rows))
        kind = (
            np.arange(len(rows))
            if studies is not None
            else classes([table.configuration[rows]], len(rows))
        )
        gains = values = _means(kind, table.score.approximate[rows] * (1 if table.maximize else -1))
        if metric.column:
            reported = as_numbers(table.column(metric.column, None), None).approximate[rows]
            values = np.where(
                gains > -np.inf, _means(kind, reported if metric.higher else -reported), -np.inf
            )
        first = examples(kind)
        order = np.lexsort((-values, gains, search[first]))
        starts = run_starts(search[first][order])[: len(order)]
        tasks, sizes = task[first][order][starts], np.diff(np.r_[starts, len(order)])
        scores, tried = np.full(size, np.nan), np.zeros(size, dtype=np.int64)
        scores[ran] = _means(classes([tasks], len(tasks)), values[order][starts + sizes - 1])
        np.maximum.at(tried, tasks, sizes)
        return Entrant(
            scores, tried, np.bincount(task, minlength=size), values[order], starts, tasks
        )

    @cached_property
    def ran(self) -> Mask:
        return ~np.isnan(self.scores)

    def with_at_most(self, tried: Ints) -> Floats:
        """For each task, the expected best of so many of its configurations, without
        replacement."""
        sizes = np.diff(np.r_[self._starts, len(self._values)])
        counts = np.clip(tried[self._tasks], 1, sizes)
        bests, shapes = np.empty(len(sizes)), sizes * (sizes.max() + 1) + counts
        for shape in np.unique(shapes).tolist():
            searches = np.flatnonzero(shapes == shape)
            size, count = int(sizes[searches[0]]), int(counts[searches[0]])
            masses = np.asarray(best_of_random_subset(size, count).masses, dtype=np.float64)
            places = self._starts[searches, None] + np.arange(size - len(masses), size)
            with np.errstate(invalid="ignore"):
                bests[searches] = self._values[places] @ masses
        scores = np.full(len(self.scores), np.nan)
        scores[self.ran] = _means(classes([self._tasks], len(bests)), bests)
        return scores

    def wins(self, rival: Entrant, margin: float) -> Mask:
        """One that tried more configurations must also be ahead with as few as its rival."""
        won = ahead(self.scores, rival.scores, margin)
        if (won & (self.tried > rival.tried)).any():
            won &= (self.tried <= rival.tried) | ahead(
                self.with_at_most(rival.tried), rival.scores, margin
            )
        return won

    def keeps_up(self, rival: Entrant, margin: float) -> Mask:
        """That it did not fail and is not behind by the margin, even with as little tuning."""
        scores = self.scores
        if (self.tried > rival.tried)[rival.ran].any():
            scores = np.where(
                self.tried > rival.tried, np.minimum(scores, self.with_at_most(rival.tried)), scores
            )
        return ~ahead(rival.scores, scores, margin) & (scores > -np.inf) & rival.ran


def ahead(ours: Floats, theirs: Floats, margin: float) -> Mask:
    with np.errstate(all="ignore"):
        slack = np.nan_to_num(_TIE * np.maximum(abs(ours), abs(theirs)), posinf=0)
        found: Mask = ours > theirs + margin + slack
    return found


def _means(kind: Ints, values: Floats) -> Floats:
    """A mean with a failure fails."""
    means = np.bincount(kind, values) / np.bincount(kind)
    return np.where(np.isnan(means), -np.inf, means)
