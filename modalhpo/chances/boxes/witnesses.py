"""Good boxes and weightings, found quickly and with no promise that they are the best."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.chances.boxes.free_method import FreeMethod
from modalhpo.chances.boxes.regions import Weights
from modalhpo.chances.boxes.spaces import Axis
from modalhpo.chances.boxes.weightings import keeping_first
from modalhpo.chances.laws import Law
from modalhpo.chances.searches import Sampling
from modalhpo.logic.arrays import Floats, Ints, Mask

_MOST_MOVES = 6


def good_samplings(
    free_methods: Sequence[FreeMethod], fixed: Mapping[str, Law], price: float, stages: int
) -> dict[str, Sampling]:
    """Each method in turn answers the others, to raise the chance less `price` times the cost.

    A box gives up its trials in so many stages, each on the axis where that helps most.
    """
    laws, samplings = dict(fixed), {}
    for free in free_methods:
        laws |= free.law(free.masses(np.ones((1, len(free.pool)), dtype=np.bool_))[0])
    for free in [*free_methods, *free_methods[:-1]]:
        climb = _Climb(free, free.response(laws), price if free.priced else 0)
        weights = climb.box(stages) if free.allowed.freedom == "box" else climb.weighting()
        laws |= free.law(free.masses(_as_doubles(weights)[None])[0])
        samplings[free.method] = free.sampling(weights)
    return samplings


def _as_doubles(weights: Weights) -> Weights:
    """On a scale where the lightest weight that matters is 1 or more."""
    return (weights * 2**24 // weights.max()).astype(float) if weights.dtype == object else weights


class _Climb:
    def __init__(self, free: FreeMethod, response: Floats, price: float) -> None:
        self.free, self.response, self.price = free, response, price
        self.size = len(free.pool)

    def worth(self, weights: Weights) -> Floats:
        worth: Floats = self.free.masses(weights) @ self.response
        if self.price:
            worth -= self.price * self.free.cost_at_least(weights, weights, 1)
        return worth

    def gains(self, weights: Weights) -> Floats:
        """About what more weight on each trial would add to the worth, up to a common factor."""
        free, total = self.free, weights.sum()
        draws = free.count or int(free.pool.configuration.max()) + 1
        others = (np.add.reduceat(weights.astype(float), free.starts).cumsum() / total) ** (
            draws - 1
        )
        beaten = np.diff(others, prepend=0) * self.response
        given = (self.response * others + beaten.sum() - beaten.cumsum())[free.step]
        if not self.price:
            return np.asarray(given - given @ weights / total)
        if free.count is None:
            costs = self.price * free.trial_costs * total / draws
            return np.asarray(given - given @ weights / total - costs)
        given -= self.price * free.trial_costs
        return np.asarray(given - given @ weights / total)

    def weighting(self) -> Weights:
        best: Weights = np.ones(self.size, dtype=np.int64)
        worth = self.worth(best[None])[0]
        for _ in range(_MOST_MOVES):
            check_time()
            order = np.argsort(-self.gains(_as_doubles(best)), kind="stable")
            weights = keeping_first(order, self.free.allowed.keeping)
            if (new := self.worth(_as_doubles(weights)[None])[0]) <= worth:
                break
            best, worth = weights, new
        return best

    def box(self, stages: int) -> Mask:
        axes = self.free.axes
        codes = [axis.codes[self.free.order] for axis in axes]
        spare = self.size - math.ceil(self.free.allowed.keeping * self.size)
        outside = np.zeros((len(axes), self.size), dtype=np.bool_)
        kept = np.ones(self.size, dtype=np.bool_)
        worth = self.worth(kept[None])[0]
        for stage in range(1, stages + _MOST_MOVES):
            check_time()
            need, reasons = self.size - spare * min(stage, stages) // stages, outside.sum(axis=0)
            best_limit = partial(_best_limit, gains=self.gains(kept), need=need)
            free = reasons == outside  # inside on all other axes
            cut = np.array([~best_limit(*own) for own in zip(axes, codes, free, strict=True)])
            worths = [self.worth(box[None])[0] for box in free & ~cut]
            place = int(np.argmax(worths))
            if worths[place] > worth:
                outside[place], kept, worth = cut[place], free[place] & ~cut[place], worths[place]
            elif stage >= stages:
                break
        return kept


def _best_limit(axis: Axis, codes: Ints, among: Mask, gains: Floats, need: int) -> Mask:
    """The trials inside the limit that keeps the greatest gain, and enough of those `among`."""
    counts = np.bincount(codes, among, axis.size + 1)
    sums = np.bincount(codes, gains * among, axis.size + 1)
    allowed = np.ones(axis.size + 1, dtype=np.bool_)
    if axis.is_numeric:
        counts, sums = counts.cumsum(), sums.cumsum()
        latest = np.searchsorted(counts, counts + counts[0] - need, side="right") - 1
        latest = np.minimum(latest, np.arange(len(counts)))
        gained = np.where(latest < 0, -np.inf, sums - np.minimum.accumulate(sums)[latest])
        high = int(gained.argmax())
        allowed[1 : sums[: latest[high] + 1].argmin() + 1] = allowed[high + 1 :] = False
    else:
        spare = counts.sum() - need
        harmful = 1 + np.flatnonzero(((sums < 0) & (counts <= spare))[1:])
        harmful = harmful[np.argsort(sums[harmful] / counts[harmful], kind="stable")]
        allowed[harmful[counts[harmful].cumsum() <= spare]] = False
    return allowed[codes]
