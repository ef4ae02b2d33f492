"""Columns of exact numbers at the speed of doubles, and columns of text."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Span
from modalhpo.logic.numbers import (
    OPERATORS,
    ORDERS,
    Exact,
    Operator,
    Order,
    calculate,
    logged,
    nearest_double,
)
from modalhpo.logic.steps import Step, done, run

Mask: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Objects: TypeAlias = NDArray[Any]

_OUTWARD = np.array([[-np.inf], [np.inf]])
_EXACT_BATCH = 50_000  # rows between looks at the clock


def objects(values: Sequence[object]) -> Objects:
    return np.fromiter(values, dtype=object, count=len(values))


@dataclass(slots=True, eq=False)
class Numbers:
    """One exact number for each row, computed only where doubles cannot decide.

    The decimals that `low` and `high` spell enclose the number, and both are NaN where it is
    missing. Where they are equal the number is that decimal, as it is for a logged value.
    """

    low: Floats
    high: Floats
    compute: Callable[[Ints], Step[Objects]]
    """The exact values of rows that are not missing."""
    _reach: float | None = None

    @staticmethod
    def logged(doubles: Floats) -> Numbers:
        return Numbers(doubles, doubles, partial(_decimals, doubles))

    @staticmethod
    def of(values: Sequence[Exact | None]) -> Numbers:
        """Exact values, with None for a missing one."""
        low, high = np.array([*map(_enclosure, values)]).reshape(-1, 2).T.copy()
        exact = objects(values)
        return Numbers(low, high, lambda rows: done(exact[rows]))

    @staticmethod
    @lru_cache(256)
    def constant(value: Exact, size: int) -> Numbers:
        # Like `np.broadcast_to`, which takes longer than a comparison on a small model.
        ends = np.array(_enclosure(value)).tobytes()
        low, high = (np.ndarray(size, np.float64, ends, place, (0,)) for place in (0, 8))
        return Numbers(low, high, lambda rows: done(np.full(len(rows), value, dtype=object)))

    @staticmethod
    def joined(first: Numbers, second: Numbers) -> Numbers:
        def compute(rows: Ints) -> Step[Objects]:
            values = np.empty(len(rows), dtype=object)
            early = rows < len(first)
            values[early] = yield first.compute(rows[early])
            values[~early] = yield second.compute(rows[~early] - len(first))
            return values

        low = high = np.concatenate([first.low, second.low])
        if first.low is not first.high or second.low is not second.high:
            high = np.concatenate([first.high, second.high])
        return Numbers(low, high, compute)

    def __len__(self) -> int:
        return len(self.low)

    @property
    def missing(self) -> Mask:
        return np.isnan(self.low)

    @property
    def approximate(self) -> Floats:
        """For plots and estimates, never for a verdict."""
        return np.where(self.low == self.high, self.low, self.low / 2 + self.high / 2)

    def exact(self, rows: Ints) -> Objects:
        """The values of rows that are not missing."""
        batches = [rows[at : at + _EXACT_BATCH] for at in range(0, len(rows) or 1, _EXACT_BATCH)]
        return np.concatenate([run(self.compute(batch)) for batch in batches])

    def at(self, row: int) -> Exact | None:
        return None if math.isnan(self.low[row]) else self.exact(np.array([row]))[0]

    def take(self, rows: Ints) -> Numbers:
        def compute(some: Ints) -> Step[Objects]:
            values: Objects = yield self.compute(rows[some])
            return values

        low = self.low[rows]
        return Numbers(low, low if self.high is self.low else self.high[rows], compute)

    def without(self, rows: Mask) -> Numbers:
        """With those rows missing."""
        low = np.where(rows, np.nan, self.low)
        high = low if self.high is self.low else np.where(rows, np.nan, self.high)
        return Numbers(low, high, self.compute)

    def __neg__(self) -> Numbers:
        def compute(rows: Ints) -> Step[Objects]:
            values: Objects = yield self.compute(rows)
            return -values

        low = -self.high
        return Numbers(low, low if self.high is self.low else -self.low, compute)

    def combine(self, how: Operator, other: Numbers, span: Span | None = None) -> Numbers:
        if how in ("+", "-", "*"):
            reach = OPERATORS["*" if how == "*" else "+"](self._whole_reach, other._whole_reach)
            if reach < 2**53:  # then doubles are exact
                doubles = OPERATORS[how](self.low, other.low) + 0.0
                return Numbers(doubles, doubles, partial(_decimals, doubles), reach)
        asked: Ints | None = None
        values: Objects

        def compute(rows: Ints) -> Step[Objects]:
            nonlocal asked, values
            # Or nested uses of one term would double the work.
            if asked is None or not np.array_equal(rows, asked):
                results = []
                for pair in zip(
                    (yield self.compute(rows)), (yield other.compute(rows)), strict=True
                ):
                    check_time()
                    results.append(calculate(how, pair[0], pair[1], span))
                asked, values = rows.copy(), objects(results)
            return values

        if how in ("min", "max"):
            pick = np.minimum if how == "min" else np.maximum
            return Numbers(pick(self.low, other.low), pick(self.high, other.high), compute)
        # A decimal lies within one step of its double, and so does each rounded result.
        with np.errstate(all="ignore"):
            ours, theirs = (np.nextafter([x.low, x.high], _OUTWARD) for x in (self, other))
            corners = OPERATORS[how](ours[:, None], theirs)
            ends = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
            low, high = wider = np.nextafter(np.nextafter(ends, _OUTWARD), _OUTWARD)
        unbounded = ~(np.isfinite(wider) & np.isfinite(theirs)).all(axis=0)
        if how == "/":
            unbounded |= (theirs[0] <= 0) & (theirs[1] >= 0)
        low[unbounded], high[unbounded] = -np.inf, np.inf
        missing = self.missing | other.missing
        low[missing] = high[missing] = np.nan
        return Numbers(low, high, compute)

    @property
    def _whole_reach(self) -> float:
        """If these are all whole numbers, a bound on their size. Otherwise infinity."""
        if self._reach is None:
            is_whole = ((self.low == self.high) & (self.low == np.rint(self.low))).all()
            self._reach = float(np.abs(self.low).max(initial=0)) if is_whole else math.inf
        return self._reach

    def compare(self, order: Order, other: Numbers) -> Mask:
        """False wherever either side is missing."""
        result: Mask = ORDERS[order](self.low, other.low)
        if order == "!=":
            result &= ~(self.missing | other.missing)
        close = ((self.low <= other.high) & (other.low <= self.high)).nonzero()[0]
        if len(close):
            close = close[((self.low != self.high) | (other.low != other.high))[close]]
        if len(close):
            result[close] = ORDERS[order](self.exact(close), other.exact(close))
        return result

    def ranks(self) -> Ints:
        """1 for the least value, 2 for the next distinct one, and so on; 0 where missing."""
        rows = np.argsort(self.low)[: len(self) - int(self.missing.sum())]
        low = self.low[rows]
        high = low if self.high is self.low else self.high[rows]
        rises = np.ones(len(rows), dtype=np.bool_)
        rises[1:] = low[1:] > (high if high is low else np.maximum.accumulate(high))[:-1]
        if high is not low:
            self._order_overlaps(rows, rises, low != high)
        ranks = np.zeros(len(self), dtype=np.int64)
        ranks[rows] = np.cumsum(rises)
        return ranks

    def _order_overlaps(self, rows: Ints, rises: Mask, wide: Mask) -> None:
        """Sorts, in place and exactly, each run of rows whose enclosures overlap."""
        runs = np.cumsum(rises)
        unsure = (np.bincount(runs) > 1) & (np.bincount(runs, weights=wide) > 0)
        places = np.flatnonzero(unsure[runs])
        check_time()
        values = self.exact(rows[places])
        order = np.argsort(values, kind="stable")
        rows[places], values = rows[places][order], values[order]
        rises[places[1:]] = values[1:] != values[:-1]


@dataclass(frozen=True, slots=True, eq=False)
class Labels:
    """One piece of text for each row: `names[codes[row]]`, or missing where the code is -1."""

    codes: Ints
    names: tuple[str, ...]
    """Distinct and sorted, so that codes do not depend on the order of the rows."""

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def missing(self) -> Mask:
        return self.codes < 0

    def at(self, row: int) -> str | None:
        return None if self.codes[row] < 0 else self.names[self.codes[row]]

    def take(self, rows: Ints) -> Labels:
        return Labels(self.codes[rows], self.names)

    def ranks(self) -> Ints:
        """Equal for equal text, and 0 where missing."""
        return self.codes + 1


Column: TypeAlias = Numbers | Labels


def _decimals(doubles: Floats, rows: Ints) -> Step[Objects]:
    found, where = np.unique(doubles[rows], return_inverse=True)
    return done(objects([logged(double) for double in found.tolist()])[where])


def _enclosure(value: Exact | None) -> tuple[float, float]:
    if value is None or type(value) is float:
        return (math.nan, math.nan) if value is None else (value, value)
    top, bottom = value.as_integer_ratio()
    if abs(top) < 10**6 * bottom and 10**9 % bottom == 0:  # a double keeps any 15 digits
        return top / bottom, top / bottom
    if logged(near := nearest_double(value)) == value:
        return near, near
    return math.nextafter(near, -math.inf), math.nextafter(near, math.inf)


def below(doubles: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.nextafter(doubles, -np.inf)


def above(doubles: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.nextafter(doubles, np.inf)


def classes(keys: Sequence[Ints], size: int) -> Ints:
    """Numbers the distinct combinations of non-negative keys from 0, in their sorted order."""
    combined = np.zeros(size, dtype=np.int64)
    if not size:
        return combined
    for key in keys:
        width = int(key.max()) + 1
        if (int(combined.max()) + 1) * width >= 2**62:
            combined = np.unique(combined, return_inverse=True)[1]
        combined = combined * width + key
    if combined.max() < 4 * size:  # counting is cheaper than sorting
        return (np.cumsum(np.bincount(combined) > 0) - 1)[combined]
    return np.unique(combined, return_inverse=True)[1]


def count_distinct(*keys: Ints) -> int:
    """The number of `classes`, of one row or more."""
    return int(classes(keys, len(keys[0])).max()) + 1


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """Sorted. Asking for the counts keeps NumPy from hashing, which is many times slower."""
    return np.unique(values, return_counts=True)[0]


def sorting(keys: Ints) -> Ints:
    """The stable order of keys from 0 to 2**31. Sorting numbers is far quicker than `argsort`."""
    return np.sort(keys << 32 | np.arange(len(keys))) & 0xFFFFFFFF


def dot(first: Floats, second: Floats) -> float:
    """BLAS would start threads for a long one, and then wait long on a busy machine."""
    return float(first.dot(second) if len(first) < 8_000 else np.einsum("i,i", first, second))


def examples(kinds: Ints) -> Ints:
    """For each class up to the highest, one row that is in it; 0 if none is."""
    rows = np.zeros(int(kinds.max(initial=-1)) + 1, dtype=np.int64)
    rows[kinds] = np.arange(len(kinds))
    return rows


def places_in_class(kinds: Ints) -> Ints:
    """Each row's place among those of its class, from 1."""
    sizes, places = np.bincount(kinds), np.empty(len(kinds), dtype=np.int64)
    firsts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    places[np.argsort(kinds, kind="stable")] = np.arange(len(kinds)) - firsts + 1
    return places


def run_starts(values: Ints) -> Ints:
    """The first place of each run of equal values."""
    return np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
