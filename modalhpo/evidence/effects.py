"""How far one method's best lies ahead of another's, in the metric's units."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from modalhpo.chances.laws import BestTrials, best_of_draws, best_of_random_subset, law_of
from modalhpo.chances.pairs import shared_places, won_from_the_top
from modalhpo.chances.searches import Pool, Sampling
from modalhpo.evidence.bounds import subset_law
from modalhpo.evidence.duels import Metric
from modalhpo.evidence.fresh import Fresh
from modalhpo.evidence.signs import wins_needed
from modalhpo.evidence.tails import share_needed
from modalhpo.logic.arrays import Floats
from modalhpo.logic.rows import as_numbers

_MOST_VALUES = 2_000
"""A longer law is thinned to so many quantiles, each rounded against the winner."""
_SLACK = 1e-9
_Share: TypeAlias = Callable[[float], float]
"""How often the winner is ahead by more than a margin."""


@dataclass(frozen=True, slots=True)
class Effect:
    """Positive where the leader is better. None where nothing finite can be said."""

    estimate: float | None
    """The median difference of the two best scores."""
    low: float | None
    high: float | None
    """The test rules out a median difference beyond these."""

    def to_dict(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__slots__}


def effect_of(
    wins: Fresh,
    loses: Fresh,
    leader: str,
    counts: Mapping[str, int],
    metric: Metric,
    risk: Fraction,
) -> Effect:
    """`wins` is the leader's claim, and `loses` the other's. Their margins do not matter."""
    (other,) = counts.keys() - {leader}
    pools = wins.readings[0].pools or tuple(own.pool for own in wins.claim.outcomes.values())
    ahead, behind = (
        _greatest_margin(*_shares(pools, name, counts, metric, subsets=False), 0.5 - _SLACK)
        for name in (leader, other)
    )
    estimate = ahead / 2 - behind / 2
    low = _established(wins, leader, counts, metric, risk)
    high = -_established(loses, other, counts, metric, risk)
    if math.isfinite(estimate):
        low, high = min(low, estimate), max(high, estimate)
    columns = (metric.column,) if metric.column else ()
    scale = _typical(np.concatenate([_gains(BestTrials(pool, columns), metric) for pool in pools]))
    digits = 11 - math.ceil(math.log10(scale))  # subtraction leaves noise beyond these
    return Effect(
        *(round(v, digits) + 0.0 if math.isfinite(v) else None for v in (estimate, low, high))
    )


def _established(
    fresh: Fresh, winner: str, counts: Mapping[str, int], metric: Metric, risk: Fraction
) -> float:
    """The greatest margin by which the winner is shown to win, in every reading."""
    margins = []
    for reading in fresh.readings:
        if not reading.pools:
            return -math.inf
        paired = reading.pools[0].table.shared is not None
        groups = min(
            (reading.size if paired else len(p)) // counts[p.method] for p in reading.pools
        )
        needed = share_needed(groups, risk)
        if paired and groups and counts[winner] == 1:
            needed = wins_needed(groups, risk) / groups - _SLACK
        if needed > 1:
            return -math.inf
        margins.append(
            _greatest_margin(*_shares(reading.pools, winner, counts, metric, True), needed)
        )
    return min(margins)


def _shares(
    pools: tuple[Pool, ...], winner: str, counts: Mapping[str, int], metric: Metric, subsets: bool
) -> tuple[_Share, Floats]:
    """The share, and the values that it compares."""
    columns = (metric.column,) if metric.column else ()
    ours, theirs = (
        BestTrials(pool, columns) for pool in sorted(pools, key=lambda p: p.method != winner)
    )
    # A failure loses to any score, but against a missing reported value nobody wins.
    high = np.nan_to_num(_gains(ours, metric), nan=-np.inf, posinf=np.inf, neginf=-np.inf)
    low = _gains(theirs, metric)
    low = np.where(np.isnan(low), np.inf if columns else -np.inf, low)
    if ours.pool.table.shared is not None:
        first, second = shared_places([ours.pool, theirs.pool])
        high, low, count = high[ours.of_trial[first]], low[theirs.of_trial[second]], counts[winner]
        if not len(high):
            return lambda margin: 0.0, high
        law = (
            best_of_random_subset(len(high), count)
            if subsets
            else best_of_draws(np.arange(1, len(high) + 1), count, False)
        )
        masses = np.asarray(law.masses, dtype=np.float64)
        return lambda m: float(masses @ won_from_the_top(high, low + m)[-len(masses) :]), np.r_[
            high, low
        ]
    (high, our_masses), (low, their_masses) = (
        _thinned(values, _masses(own, counts[own.pool.method], subsets), down)
        for values, own, down in ((high, ours, True), (low, theirs, False))
    )
    below = np.r_[0, np.cumsum(their_masses)]
    return lambda m: float(our_masses @ below[np.searchsorted(low + m, high)]), np.r_[high, low]


def _gains(outcomes: BestTrials, metric: Metric) -> Floats:
    values = as_numbers(outcomes.values(metric.column), None).approximate
    return values if metric.higher else -values


def _masses(outcomes: BestTrials, count: int, subsets: bool) -> Floats:
    pool = outcomes.pool
    law = (
        subset_law(outcomes, range(len(pool)), count)
        if subsets
        else law_of(Sampling(pool, count), outcomes, False)
    )
    return np.asarray(law.masses, dtype=np.float64)


def _typical(values: Floats) -> float:
    sizes = abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(sizes)) if len(sizes) else 1.0


def _thinned(values: Floats, masses: Floats, down: bool) -> tuple[Floats, Floats]:
    order = np.argsort(values, kind="stable")
    values, masses = values[order], masses[order]
    if len(values) <= _MOST_VALUES:
        return values, masses
    starts = np.unique(np.searchsorted(np.cumsum(masses), np.arange(_MOST_VALUES) / _MOST_VALUES))
    ends = np.r_[starts[1:], len(values)] - 1
    return values[starts if down else ends], np.add.reduceat(masses, starts)


def _greatest_margin(share: _Share, values: Floats, needed: float) -> float:
    """The least margin at which the share falls below what is needed; it may be infinite."""
    values = values[np.isfinite(values)]
    with np.errstate(over="ignore"):
        reach = (
            min(2 * float(np.ptp(values)) + 2 * float(abs(values).max()) + 1e-300, 1e307)
            if len(values)
            else 1.0
        )
        if share(-reach) < needed or share(reach) >= needed:
            return math.inf if share(reach) >= needed else -math.inf
        # One diverged score may dwarf the rest, so halve on a scale that is logarithmic far out.
        unit = max(_typical(values), 1e-300 * reach)
        low, high = -math.asinh(reach / unit), math.asinh(reach / unit)
        while high - low > 1e-14 * max(1.0, abs(low)):
            middle = (low + high) / 2
            low, high = (
                (middle, high) if share(unit * math.sinh(middle)) >= needed else (low, middle)
            )
    return unit * math.sinh(high)
