"""Chances when a group draws the same seeds, splits or folds for every method."""

import math
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial, reduce

import numpy as np

from modalhpo.base.errors import Undecided
from modalhpo.chances.conditions import Condition, truth_at
from modalhpo.chances.laws import BestTrials, Law, best_of_draws, best_of_random_subset
from modalhpo.chances.searches import ROUNDING, Pick, Pool, SearchFamily
from modalhpo.logic.arrays import Floats, Ints, Mask
from modalhpo.logic.intervals import Interval

_LEAST_KEEPS = Fraction(1, 2**64)


def shared_places(pools: Sequence[Pool]) -> list[Ints]:
    """For each pool, its place for each value that all of them have."""
    values = [pool.table.shared[pool.rows] for pool in pools if pool.table.shared is not None]
    common = reduce(partial(np.intersect1d, assume_unique=True), values)
    return [np.intersect1d(own, common, True, return_indices=True)[1] for own in values]


def shared_count(pick: Pick, methods: Collection[str]) -> int:
    """How many values a group draws."""
    counts = {pick[method].count for method in methods}
    if any(pick[method].weights is not None for method in methods):
        raise Undecided("paired methods cannot be narrowed to a box; use 'any weighting'")
    if len(counts) > 1 or not (count := counts.pop()):
        raise Undecided("paired methods must each draw the same number of random trials")
    return count


def shared_keeps(family: SearchFamily, methods: Collection[str]) -> Fraction:
    """No allowed weighting multiplies the chance of a group by more than one over this."""
    free = [a for a in family.per_method if a.freedom and a.pool.method in methods]
    if any(allowed.freedom == "box" for allowed in free):
        raise Undecided("paired methods cannot be narrowed to a box; use 'any weighting'")
    keeps = math.prod((allowed.keeping for allowed in free), start=Fraction(1))
    count = shared_count(family.plain, methods)
    # Past this the bound is empty anyway, and the exact power would be huge.
    return _LEAST_KEEPS**4 if count * (1 - keeps) > 100 else keeps**count


def won_from_the_top(ours: Floats | Ints, theirs: Floats | Ints) -> Mask:
    """The pairs, ordered by their higher side: whether ours is strictly that one.

    Among any pairs, our best beats their best exactly if the last of them in this order says so.
    """
    won = ours > theirs
    ordered: Mask = won[np.lexsort((~won, np.maximum(ours, theirs)))]
    return ordered


class PairedClaim:
    """A claim on the values that all of its methods have."""

    def __init__(
        self,
        outcomes: Mapping[str, BestTrials],
        cases: Sequence[Sequence[Condition]],
        directions: Mapping[str, int | None],
    ) -> None:
        self._outcomes, self._cases, self._directions = outcomes, cases, directions
        places = shared_places([own.pool for own in outcomes.values()])
        self._drawn = {
            method: own.of_trial[at]
            for (method, own), at in zip(outcomes.items(), places, strict=True)
        }
        self.size = len(places[0])

    @cached_property
    def wins(self) -> int:
        """How many of the values satisfy the claim by themselves."""
        return int(self._truth(self._drawn).sum())

    def chance(self, count: int, exact_up_to: float) -> Interval:
        if not self.size:
            raise Undecided("the paired methods have no value in common")
        if count == 1:
            return Interval.point(Fraction(self.wins, self.size))
        exact = self.size * count * math.log2(self.size + 1) <= exact_up_to
        return self._under(best_of_draws(np.arange(1, self.size + 1), count, exact))

    def share_of_subsets(self, count: int) -> Interval:
        return self._under(best_of_random_subset(self.size, count))

    def won_by_height(self, count: int) -> Mask:
        """The pairs in an order in which a group of so many goes as the last of them."""
        return self._decisive if count > 1 else np.arange(self.size) < self.wins

    def _under(self, law: Law) -> Interval:
        mass = law.masses[self._decisive[-len(law.masses) :]].sum()
        if law.masses.dtype == object:
            return Interval.point(Fraction(int(mass), law.total))
        middle, error = Fraction(float(mass)), Fraction(law.error + self.size * ROUNDING)
        return Interval(max(middle - error, Fraction(0)), min(middle + error, Fraction(1)))

    @cached_property
    def _decisive(self) -> Mask:
        """A claim that one method helps and the other hurts is one comparison of their ranks."""
        slopes = self._directions
        if (
            len(slopes) != 2
            or None in slopes.values()
            or abs(sum(filter(None, slopes.values()))) > 1
        ):
            raise Undecided(
                "with several paired trials, a claim must set one score against another"
            )
        hurts, helps = sorted(slopes, key=lambda method: slopes[method] or 0)
        # For each pair, how many of the rival's outcomes leave the claim true.
        low, high = np.zeros(self.size, np.int64), np.full(self.size, len(self._outcomes[hurts]))
        while (unsettled := low < high).any():
            middle = np.where(unsettled, (low + high) // 2, 0)
            true = self._truth({helps: self._drawn[helps], hurts: middle})
            low = np.where(unsettled & true, middle + 1, low)
            high = np.where(unsettled & ~true, middle, high)
        return won_from_the_top(low, self._drawn[hurts])

    def _truth(self, drawn: Mapping[str, Ints]) -> Mask:
        return truth_at(self._cases, drawn, self.size)
