"""The best picks found so far, and what they rule out."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.searches import Pick, group_cost
from modalhpo.logic.arrays import Floats, Ints, Mask
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Exact, nearest_double

MOST_EXACT_COSTS = 5_000
_LOG_ERROR = 1e-11
"""Far above the error of a logarithm or of a sum of two, relative to 1 plus their size."""


@dataclass(frozen=True, slots=True)
class Entry:
    pick: Pick
    cost: Interval
    """0 when only the chance counts."""
    chance: Interval

    def covers(self, cost: Exact, chance: Exact) -> bool:
        return self.cost.high <= cost and self.chance.low >= chance


class Incumbents:
    """Without `groups_needed`, only the chance counts.

    With it, the chances at which it was asked form *stairs*: it is no lower to the left of one,
    and no higher to the right. Values are logarithms, since they may be beyond a double.
    """

    def __init__(
        self, claim: GroupClaim, groups_needed: Callable[[Interval], Interval] | None
    ) -> None:
        self.claim, self._groups_needed = claim, groups_needed
        self.entries: list[Entry] = []
        self._asked: dict[float, tuple[float, float]] = {}
        self._refresh()

    @property
    def priced(self) -> bool:
        return self._groups_needed is not None

    def offer(self, pick: Pick) -> None:
        if any(_same(pick, entry.pick) for entry in self.entries):
            return
        small = sum(len(sampling.pool) for sampling in pick.values()) <= MOST_EXACT_COSTS
        cost = group_cost(pick, exact=small) if self.priced else Interval.point(0)
        new = Entry(pick, cost, self.claim.chance(pick))
        if not self.cover(new.cost.low, new.chance.high):
            self.entries = [e for e in self.entries if not new.covers(e.cost.low, e.chance.high)]
            self.entries.append(new)
            self._refresh()

    def cover(self, cost: Exact, chance: Exact) -> bool:
        return any(entry.covers(cost, chance) for entry in self.entries)

    def hopeless(self, cost: Floats, chance: Floats) -> Mask:
        """Whether no pick with at least this cost and at most this chance beats those found."""
        matched: Mask = self._likeliest[np.searchsorted(self._costs, cost, side="right")] >= chance
        return (
            matched | (self.value_at_least(cost, chance) > self._value) if self._asked else matched
        )

    def value_at_least(self, cost: Floats, chance: Floats) -> Floats:
        """Orders picks from the most promising. It is NaN for a free pick that never succeeds."""
        if not self._asked:
            return -chance
        with np.errstate(all="ignore"):
            fewest: Floats = self._fewest[self.stair(chance)]
            return _widened(np.log(cost), -1) + fewest

    def stair(self, chance: Floats) -> Ints:
        return np.searchsorted(self._stairs, chance)

    def sharpen(self, cost: Floats, chance: Floats, calls: int) -> None:
        """Asks where it best tells these apart: in the middle of the most promising stair."""
        for _ in range(calls if self._groups_needed else 0):
            worth = ~self.hopeless(cost, chance) & ~np.isin(chance, self._stairs)
            if not worth.any():
                return
            stairs = self.stair(chance[worth])
            lowest = stairs[self.value_at_least(cost[worth], chance[worth]).argmin()]
            on_it = np.unique(chance[worth][stairs == lowest])
            self._ask(float(on_it[len(on_it) // 2]))

    def sharpen_entries(self, calls: int) -> None:
        """Finds out which entries are the best, and drops the others."""
        for _ in range(calls if self._groups_needed else 0):
            cost = rounded([entry.cost.low for entry in self.entries], -1)
            chance = rounded([entry.chance.high for entry in self.entries], 1)
            alive = ~(self.value_at_least(cost, chance) > self._value)
            if self._asked:
                self.entries = [e for e, keep in zip(self.entries, alive, strict=True) if keep]
            lows = rounded([entry.chance.low for entry in self.entries], -1)
            lows = np.unique(lows[~np.isin(lows, self._stairs)])
            if not len(lows):
                return
            self._ask(float(lows[len(lows) // 2]))

    def _ask(self, chance: float) -> None:
        assert self._groups_needed is not None
        # A little wider, so that one call serves both ends of an entry's chance.
        end = min(chance * (1 + 1e-13), 1.0)
        groups = self._groups_needed(Interval(Fraction(chance), Fraction(end)))
        fewest, most = _widened(_log(groups.low), -1), _widened(_log(groups.high), 1)
        self._asked[chance] = self._asked[end] = float(fewest), float(most)
        self._refresh()

    def _refresh(self) -> None:
        costs = rounded([entry.cost.high for entry in self.entries], 1)
        chances = rounded([entry.chance.low for entry in self.entries], -1)
        cheapest_first = np.argsort(costs)
        self._costs = costs[cheapest_first]
        self._likeliest = np.maximum.accumulate(np.r_[-1.0, chances[cheapest_first]])
        self._stairs = np.array(sorted(self._asked))
        groups = np.array([self._asked[chance] for chance in self._stairs]).reshape(-1, 2)
        self._fewest = np.r_[groups[:, 0], -np.inf]
        most = np.r_[np.inf, groups[:, 1]][np.searchsorted(self._stairs, chances, side="right")]
        with np.errstate(all="ignore"):
            self._value = float(np.fmin.reduce(_widened(np.log(costs), 1) + most, initial=np.inf))


def _same(pick: Pick, other: Pick) -> bool:
    return all(np.array_equal(pick[method].weight, other[method].weight) for method in pick)


def rounded(values: list[Exact], direction: int) -> Floats:
    """The nearest doubles on one side."""
    near = [nearest_double(value) for value in values]
    wrong = [d < v if direction > 0 else d > v for d, v in zip(near, values, strict=True)]
    return np.where(wrong, np.nextafter(near, direction * np.inf), near)


def _log(value: Exact) -> float:
    if isinstance(value, Fraction) and value > 0:
        shift = value.numerator.bit_length() - value.denominator.bit_length()
        return math.log(value / Fraction(2) ** shift) + shift * math.log(2)
    return math.inf if value > 0 else -math.inf


def _widened(logs: Floats | float, direction: int) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.where(np.isinf(logs), logs, logs + direction * _LOG_ERROR * (1 + np.abs(logs)))
