"""How far one method's best lies ahead of another's, in the metric's units."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from modalhpo.chances.laws import best_of_draws, best_of_random_subset
from modalhpo.chances.pairs import shared_places, won_from_the_top
from modalhpo.chances.searches import Pool
from modalhpo.evidence.fresh_duels import Counts, FreshDuel
from modalhpo.evidence.signs import wins_needed
from modalhpo.evidence.sorted_scores import SortedScores
from modalhpo.evidence.tails import share_needed
from modalhpo.logic.arrays import Floats, distinct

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


def typical_lead(wins: FreshDuel, counts: Counts) -> float | None:
    """`Effect.estimate`, where `wins` is the leader's claim. Its margin does not matter."""
    ours, theirs = _sides(wins, wins.readings[0].pools or wins.logged)
    ahead, behind = (
        _greatest_margin(*_shares(*sides, counts, subsets=False), 0.5 - _SLACK)
        for sides in ((ours, theirs), (theirs, ours))
    )
    return _rounded(ahead / 2 - behind / 2, ours, theirs)


def effect_of(
    wins: FreshDuel, loses: FreshDuel, estimate: float | None, counts: Counts, risk: Fraction
) -> Effect:
    low, high = _established(wins, counts, risk), -_established(loses, counts, risk)
    if estimate is not None:
        low, high = min(low, estimate), max(high, estimate)
    sides = _sides(wins, wins.readings[0].pools or wins.logged)
    return Effect(estimate, _rounded(low, *sides), _rounded(high, *sides))


def _rounded(difference: float, ours: SortedScores, theirs: SortedScores) -> float | None:
    """Subtraction leaves noise beyond 11 digits of the scores."""
    digits = 11 - math.ceil(math.log10(_typical_size(ours, theirs)))
    return round(difference, digits) + 0.0 if math.isfinite(difference) else None


def _typical_size(ours: SortedScores, theirs: SortedScores) -> float:
    sizes = np.sort(np.concatenate([ours.sizes, theirs.sizes]))
    return float(sizes[len(sizes) // 2]) if len(sizes) else 1.0


def _sides(fresh: FreshDuel, pools: tuple[Pool, ...]) -> list[SortedScores]:
    ordered = sorted(pools, key=lambda pool: pool.method != fresh.duel.ours)
    return [fresh.sample.scores(pool, fresh.duel.metric) for pool in ordered]


def _established(fresh: FreshDuel, counts: Counts, risk: Fraction) -> float:
    """The greatest margin by which our method is shown to win, in every reading."""
    margins = []
    for reading in fresh.readings:
        if not reading.pools:
            return -math.inf
        paired = reading.pools[0].table.shared is not None
        groups = min(
            (reading.size if paired else len(p)) // counts[p.method] for p in reading.pools
        )
        needed = share_needed(groups, risk)
        if paired and groups and counts[fresh.duel.ours] == 1:
            needed = wins_needed(groups, risk) / groups - _SLACK
        if needed > 1:
            return -math.inf
        ours, theirs = _sides(fresh, reading.pools)
        margins.append(_greatest_margin(*_shares(ours, theirs, counts, subsets=True), needed))
    return min(margins)


def _shares(
    ours: SortedScores, theirs: SortedScores, counts: Counts, subsets: bool
) -> tuple[_Share, Floats, float]:
    """The share, the values that it compares, and their typical size."""
    size = _typical_size(ours, theirs)
    if ours.pool.table.shared is not None:
        first, second = shared_places([ours.pool, theirs.pool])
        # A failure loses to any score, but against a missing reported value nobody wins.
        high = _filled(ours.of_trials.approximate[first], -np.inf)
        low = _filled(theirs.of_trials.approximate[second], np.inf if ours.column else -np.inf)
        if not len(high):
            return lambda margin: 0.0, high, size
        count = counts[ours.pool.method]
        if count == 1:
            return lambda m: np.count_nonzero(high > low + m) / len(high), np.r_[high, low], size
        law = (
            best_of_random_subset(len(high), count)
            if subsets
            else best_of_draws(np.arange(1, len(high) + 1), count, False)
        )
        masses = np.asarray(law.masses, dtype=np.float64)

        def share(margin: float) -> float:
            return float(masses[won_from_the_top(high, low + margin)[-len(masses) :]].sum())

        return share, np.r_[high, low], size
    (high, ahead), (low, below) = (
        _thinned(own, counts[own.pool.method], subsets, down=own is ours) for own in (ours, theirs)
    )
    masses, values = np.diff(ahead), np.concatenate([high, low])
    return lambda m: float(masses.dot(below[(low + m).searchsorted(high)])), values, size


def _filled(values: Floats, missing: float) -> Floats:
    return np.where(np.isnan(values), missing, values)


def _thinned(scores: SortedScores, count: int, subsets: bool, down: bool) -> tuple[Floats, Floats]:
    """The values that the best trial may have, and the mass before each one and after the last."""
    first, masses, below = scores.bests(count, range(len(scores.pool)) if subsets else None)
    cuts = np.arange(len(below))
    if len(masses) > _MOST_VALUES:
        quantiles = below.searchsorted(np.arange(1, _MOST_VALUES) / _MOST_VALUES) - 1
        cuts = distinct(np.r_[0, quantiles.clip(0), len(masses)])
    values = scores.values.take(first + (cuts[:-1] if down else cuts[1:] - 1)).approximate
    return np.maximum.accumulate(_filled(values, -np.inf)), below[cuts]


def _greatest_margin(share: _Share, values: Floats, size: float, needed: float) -> float:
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
        unit = max(size, 1e-300 * reach)
        low, high = -math.asinh(reach / unit), math.asinh(reach / unit)
        while high - low > 1e-14 * max(1.0, abs(low)):
            middle = (low + high) / 2
            low, high = (
                (middle, high) if share(unit * math.sinh(middle)) >= needed else (low, middle)
            )
    return unit * math.sinh(high)
