"""How much of a monotone claim's chance a cheap weighting must give up."""

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.chances.boxes.free_method import FreeMethod
from modalhpo.chances.laws import power
from modalhpo.chances.searches import ROUNDING
from modalhpo.logic.arrays import Floats

_PRICES = 32
_WORK = 200_000  # bands times steps
_MOST_BANDS = 128


def cost_bands(free: FreeMethod, least: float) -> tuple[Floats, Floats]:
    """Divides the weightings by cost, from the `least` on.

    Each band has a law at least as favourable as any of its members', and its least cost.
    """
    assert free.count is not None
    assert free.direction
    costs, size = free.trial_costs, len(free.pool)
    need = float(free.allowed.keeping * size)
    best = costs[:: -free.direction][: int(need) + 1].mean()  # paying more gains nothing
    bands = min(max(_WORK // len(free.starts), 1), _MOST_BANDS)
    edges = np.linspace(least, max(least, best * free.count), bands + 1)[:-1]

    def either_side(values: Floats) -> tuple[Floats, Floats]:
        """At each boundary between steps, the sums over the trials that help and that hurt."""
        running = values.cumsum()
        lower = running[free.starts[1:] - 1]
        higher = running[-1] - lower
        return (higher, lower) if free.direction == 1 else (lower, higher)

    # The least weight on the trials that hurt, in each band; the last band has no upper cost.
    hurting = np.tile(need - either_side(np.ones(size))[0], (bands, 1))
    prices = np.unique(np.quantile(costs, np.linspace(0, 1, _PRICES)))
    prices = np.r_[2 * prices[0] - prices[-1], prices, 2 * prices[-1] - prices[0]]
    savings = [either_side(np.maximum(price - costs, 0)) for price in prices]
    slack = 16 * (size + 8) * ROUNDING * size * prices[-1]
    spent = need * edges[1:, None] / free.count + slack
    for high, (helping, _) in zip(prices, savings, strict=True):
        check_time()
        for low, (_, others) in zip(prices[prices < high], savings, strict=False):
            forced = (high * need - helping - others - spent) / (high - low)
            np.maximum(hurting[:-1], forced, out=hurting[:-1])
    share = np.clip(hurting / need * (1 - 4 * ROUNDING) - 4 * ROUNDING, 0, 1)
    if free.direction == 1:
        at_most = np.maximum.accumulate(share, axis=1)
    else:
        at_most = 1 - np.maximum.accumulate(share[:, ::-1], axis=1)[:, ::-1]
    return np.diff(power(at_most, free.count), axis=1, prepend=0, append=1), edges
