"""A metric for each model in each group. The gap between two groups has its exact sign."""

import math
from abc import ABC, abstractmethod
from decimal import MAX_PREC, Decimal, localcontext
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modalhpo.analyses.multiplicity.classes import Decisions
from modalhpo.analyses.multiplicity.predictions import Predictions
from modalhpo.base.deadline import check_time
from modalhpo.logic.arrays import Floats, Ints


class GroupedMetric(ABC):
    """A mean over some cases. Group -1 holds those in no group, and -2 those left out."""

    def __init__(self, groups: Ints, count: int) -> None:
        self.cases = {g: np.flatnonzero(groups == g) for g in range(-1, count)}
        self.cases = {g: cases for g, cases in self.cases.items() if len(cases)}
        """For each group in which the metric is defined."""
        self.totals: dict[int, NDArray[Any]] = {}

    def within(self, group: int) -> Floats:
        return np.asarray(self.totals[group] / len(self.cases[group]))

    def overall(self) -> Floats:
        total: Floats = np.sum(list(self.totals.values()), axis=0)
        return total / sum(map(len, self.cases.values()))

    @abstractmethod
    def gap(self, first: int, second: int) -> Floats:
        """First minus second, for each model."""


class Rate(GroupedMetric):
    def __init__(self, hits: NDArray[np.bool_], groups: Ints, count: int) -> None:
        super().__init__(groups, count)
        for group, cases in self.cases.items():
            self.totals[group] = np.count_nonzero(hits.take(cases, axis=1), axis=1)

    def gap(self, first: int, second: int) -> Floats:
        ours, theirs = len(self.cases[first]), len(self.cases[second])
        difference = self.totals[first] * theirs - self.totals[second] * ours
        return np.asarray(difference / (ours * theirs))


class Mean(GroupedMetric):
    """The mean prediction or, given labels, the mean squared error."""

    def __init__(self, values: Floats, labels: Floats | None, groups: Ints, count: int) -> None:
        super().__init__(groups, count)
        self._values, self._labels = values, labels
        self._slack: dict[int, Floats] = {}
        self._exact: dict[tuple[int, int], Fraction] = {}
        for group, cases in self.cases.items():
            terms = values.take(cases, axis=1)
            scale = np.maximum(terms.max(axis=1), -terms.min(axis=1))
            if labels is not None:
                terms -= labels[cases]
                terms *= terms
                scale = np.square(scale + np.abs(labels[cases]).max())
            self.totals[group] = terms.sum(axis=1)
            # No term exceeds `scale`. Reading and forming one errs by at most 6 half-ulps of it,
            # and the mean of n by n more; this is twice that, and a floor for underflow.
            self._slack[group] = (len(cases) + 8) * 2.0**-52 * scale + 1e-300

    def gap(self, first: int, second: int) -> Floats:
        gaps = self.within(first) - self.within(second)
        unsure = np.abs(gaps) <= self._slack[first] + self._slack[second]
        for model in np.flatnonzero(unsure).tolist():
            exact = self._exact_mean(first, model) - self._exact_mean(second, model)
            gaps[model] = float(exact) or ((exact > 0) - (exact < 0)) * math.ulp(0)
        return gaps

    def _exact_mean(self, group: int, model: int) -> Fraction:
        if (group, model) not in self._exact:
            check_time()
            cases = self.cases[group]
            with localcontext(prec=MAX_PREC):
                terms = _decimals(self._values[model, cases])
                if self._labels is not None:
                    terms -= _decimals(self._labels[cases])
                    terms *= terms
                self._exact[group, model] = Fraction(terms.sum()) / len(cases)
        return self._exact[group, model]


def _decimals(doubles: Floats) -> NDArray[Any]:
    distinct, where = np.unique(doubles, return_inverse=True)
    return np.array([Decimal(repr(double)) for double in distinct.tolist()])[where]


def metrics_of(table: Predictions, decisions: Decisions | None) -> dict[str, GroupedMetric]:
    """Those that have any cases."""
    groups, count = table.groups.codes, len(table.groups.names)
    seen, labelled = table.seen, groups[table.seen.individual]
    metrics: dict[str, GroupedMetric] = {}
    if decisions is None:
        metrics["mean_prediction"] = Mean(table.values, None, groups, count)
        metrics["error"] = Mean(seen.of(table.values), seen.labels, labelled, count)
    elif decisions.positive is None:
        metrics["error"] = Rate(seen.of(decisions.predicted) != decisions.labels, labelled, count)
    else:
        selected = decisions.predicted == decisions.positive
        hits, positive = seen.of(selected), decisions.labels == decisions.positive
        metrics["selection_rate"] = Rate(selected, groups, count)
        metrics["error"] = Rate(seen.of(decisions.predicted) != decisions.labels, labelled, count)
        metrics["true_positive_rate"] = Rate(hits, np.where(positive, labelled, -2), count)
        metrics["false_positive_rate"] = Rate(hits, np.where(positive, -2, labelled), count)
    return {name: metric for name, metric in metrics.items() if metric.cases}
