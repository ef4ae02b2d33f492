"""Where scores and settings lie along a panel's sides, from 0 to 1."""

import math
from dataclasses import dataclass

import numpy as np

from modalhpo.chances.searches import Range
from modalhpo.logic.arrays import Column, Floats, Ints, Labels
from modalhpo.logic.numbers import nearest_double
from modalhpo.logs.trials import TrialTable
from modalhpo.report.pages.drawing import label

Ticks = list[tuple[float, str]]
Spans = list[tuple[float, float]]

_HUGE = 1e300  # differences of values within this do not overflow
_MOST_STRETCH = 1000
_MOST_NAMED = 4
_TICK_LETTERS = 6
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class ScoreScale:
    """Logarithmic in the distance from the best score, which is at 1.

    Methods are compared on their best trials, which a linear scale would squeeze into one line.
    """

    sign: int
    best: float
    near: float
    """Distances below this are about linear."""
    far: float
    """Distances above this lie at 0."""

    @staticmethod
    def of(table: TrialTable, rows: Ints) -> "ScoreScale":
        sign = 1 if table.maximize else -1
        scores = sign * table.score.low[rows]
        scores = scores[np.isfinite(scores)].clip(-_HUGE, _HUGE)
        best = float(scores.max()) if len(scores) else 0.0
        behind = best - scores[scores < best]
        if not len(behind):
            return ScoreScale(sign, best, abs(best) or 1.0, abs(best) or 1.0)
        near, median = map(float, np.quantile(behind, [0.1, 0.5], method="lower"))
        usual = behind[behind <= _MOST_STRETCH * median]
        # Runs that diverged get a place of their own, just below the rest.
        far = float(usual.max()) * (1 if len(usual) == len(behind) else 2)
        return ScoreScale(sign, best, max(near, far / _MOST_STRETCH), far)

    def place(self, scores: Floats) -> Floats:
        behind = (self.best - self.sign * scores.clip(-_HUGE, _HUGE)).clip(0, self.far)
        depth: Floats = np.log1p(behind / self.near) / math.log1p(self.far / self.near)
        return 1 - depth

    def ticks(self) -> Ticks:
        """Round scores, about evenly spread."""
        span, scores = math.log1p(self.far / self.near), set()
        for depth in (0.05, 0.35, 0.65, 0.93):
            behind = self.near * math.expm1(depth * span)
            precision = max((self.near + behind) * span / 8, 1e-300)
            scores.add(round(self.sign * (self.best - behind), -math.floor(math.log10(precision))))
        shown = sorted(s + 0.0 for s in scores if 0 <= self.best - self.sign * s <= self.far)
        return [(float(self.place(np.array(s))), f"{s:.7g}") for s in shown]


@dataclass(frozen=True)
class NumberScale:
    values: Floats
    low: float
    high: float
    is_log: bool

    def places(self, rows: Ints, rank: Ints) -> Floats:
        return self._place(self.values[rows])

    def spans(self, limit: Range | frozenset[str]) -> Spans:
        if isinstance(limit, frozenset):
            return []
        low, high = self._place(np.array([nearest_double(end) for end in limit])).tolist()
        return [(low, high)]

    def ticks(self) -> Ticks:
        if self.low == self.high:
            return [(0.5, f"{self.low:.4g}")]
        digits = next(d for d in range(3, 18) if f"{self.low:.{d}g}" != f"{self.high:.{d}g}")
        low, high = (_short(end, digits) for end in (self.low, self.high))
        if self.is_log:
            middle = 10.0 ** round((math.log10(self.low) + math.log10(self.high)) / 2)
        else:
            place = math.floor(math.log10(max((self.high - self.low) / 2, 1e-300)))
            middle = round((self.low + self.high) / 2, -place) + 0.0
        at, text = float(self._place(np.array(middle))), _short(middle, digits)
        fits = 0.4 <= at <= 0.6 and max(len(low), len(text), len(high)) <= _TICK_LETTERS
        return [(0, low), *[(at, text)] * fits, (1, high)]

    def _place(self, values: Floats) -> Floats:
        values = values.clip(self.low, self.high)
        if self.low == self.high:
            return values * 0 + 0.5
        if self.is_log:
            low, high = math.log(self.low), math.log(self.high)
            return (np.log(values) - low) / (high - low)
        return (values - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class LabelScale:
    column: Labels
    is_log = False

    def places(self, rows: Ints, rank: Ints) -> Floats:
        """Spread within each value's band by the score's rank, so whatever the order of rows."""
        codes = self.column.codes[rows]
        within = 0.25 + 0.5 * (rank * _GOLDEN % 1)
        return np.where(codes < 0, np.nan, (codes + within) / len(self.column.names))

    def spans(self, limit: Range | frozenset[str]) -> Spans:
        names, spans = self.column.names, Spans()
        for code in (code for code, name in enumerate(names) if name in limit):
            joins = spans and spans[-1][1] == code / len(names)
            spans.append((spans.pop()[0] if joins else code / len(names), (code + 1) / len(names)))
        return spans

    def ticks(self) -> Ticks:
        names = self.column.names
        if len(names) > _MOST_NAMED:
            return [(0, label(names[0], 9)), (0.5, "…"), (1, label(names[-1], 9))]
        width = 28 // len(names) - 1
        return [((code + 0.5) / len(names), label(n, width)) for code, n in enumerate(names)]


def setting_scale(column: Column, rows: Ints) -> NumberScale | LabelScale:
    """One for all the methods, so that their ranges can be compared."""
    if isinstance(column, Labels):
        return LabelScale(column)
    values = column.low[rows]
    values = values[np.isfinite(values)].clip(-_HUGE, _HUGE)
    if not len(values):
        return NumberScale(column.low, 0, 0, False)
    low, high = float(values.min()), float(values.max())
    is_log = 0 < low < high / 30 and 2 * np.count_nonzero(values < high / 4) > len(values)
    return NumberScale(column.low, low, high, bool(is_log))


def _short(value: float, digits: int) -> str:
    rounded = float(f"{value:.{digits}g}")
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e6 and digits == 3 else f"{rounded:.{digits}g}"
