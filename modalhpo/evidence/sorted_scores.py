"""One method's scores in order, and the chance that its best beats another's, in doubles.

An audit asks this a dozen times of each pair. What concerns one method is worked out once.
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from modalhpo.chances.laws import NEGLIGIBLE, best_of_random_subset, power
from modalhpo.chances.searches import Pool
from modalhpo.evidence.duels import Duel, Metric
from modalhpo.logic.arrays import Floats, Ints, Numbers, distinct, dot, run_starts, sorting
from modalhpo.logic.numbers import nearest_double
from modalhpo.logic.rows import as_numbers

_MOST_KEPT = 2**21
"""The doubles in the laws that a method keeps for its other pairs."""
_STEPS = np.linspace(0, 1, 4_000)


class Bests(NamedTuple):
    """The law of the best trial of a group, over the sorted scores from a first one on."""

    first: int
    masses: Floats
    below: Floats
    """The mass before each score, and then all of it."""


class SortedScores:
    """What the methods are compared on, with higher better. On the objective, failures come first.
    On a reported column they are left out, as missing values are, since then nobody wins."""

    def __init__(self, pool: Pool, metric: Metric) -> None:
        self.pool, (self.column, self._higher) = pool, metric
        self.bests = lru_cache(max(_MOST_KEPT // len(pool), 2))(self._bests)
        self.raised = lru_cache(4)(self._raised)

    @cached_property
    def of_trials(self) -> Numbers:
        """In the order of the pool."""
        table, rows = self.pool.table, self.pool.rows
        values = table.score.take(rows)
        if self.column is not None:
            reported = as_numbers(table.column(self.column, None), None).take(rows)
            values = reported.without(values.missing)
        return values if self._higher else -values

    @cached_property
    def sizes(self) -> Floats:
        """Of some distinct values, finite and not zero. A penalty may be most of the trials."""
        sizes = abs(self.values.low[self.bounds[: -1 : len(self.bounds) // 1_000 + 1]])
        return sizes[np.isfinite(sizes) & (sizes > 0)]

    @cached_property
    def values(self) -> Numbers:
        return self.of_trials if self.column is None else self.of_trials.take(self._places)

    @cached_property
    def ranks(self) -> Ints:
        """0 for a failure. Those of the objective compare between methods."""
        if self.column is None:
            return self.pool.table.rank[self.pool.rows]
        return self._reported_ranks[self._places]

    @cached_property
    def bounds(self) -> Ints:
        """Where each distinct value starts, and where the last ends."""
        return np.append(run_starts(self.ranks)[: len(self.ranks)], len(self.ranks))

    @cached_property
    def _reported_ranks(self) -> Ints:
        return self.of_trials.ranks()

    @cached_property
    def _places(self) -> Ints:
        ranks = self._reported_ranks
        return sorting(ranks)[len(ranks) - np.count_nonzero(ranks) :]

    def _raised(self, margin: Fraction) -> Numbers:
        """The distinct values, plus a margin."""
        each = self.values.take(self.bounds[:-1])
        if not margin:
            return each
        # Rounded scores often differ by just the margin. In units of their last digit, doubles
        # add them exactly, and no fractions are needed to tell.
        most = float(np.fmax.reduce(abs(each.low), initial=0)) + nearest_double(margin)
        if each.low is each.high and 1e-7 < most < 1e14:
            scale = 10 ** (14 - math.ceil(math.log10(most)))
            units, more = np.rint(each.low * float(scale)), margin * scale
            if more.denominator == 1 and np.array_equal(units / float(scale), each.low, True):
                return Numbers.logged((units + int(more)) / float(scale))
        return each.combine("+", Numbers.constant(margin, len(each)))

    def _bests(self, count: int, part: range | None) -> Bests:
        """Of distinct trials from a part of the pool; with no part, of draws with replacement."""
        size = len(self.pool)
        if part is None:
            first = int(size * math.exp(-NEGLIGIBLE / count))
            below = power(np.arange(first, size + 1) / size, count)
            masses = below[1:] - below[:-1]
        else:
            masses = np.asarray(best_of_random_subset(len(part), count).masses, dtype=np.float64)
            first = part.stop - len(masses)
        if self.column is not None:
            level = self.pool.level  # trials that tie for the best share its chance
            shares = np.bincount(level[first:], masses) / np.diff(self.pool.ends, prepend=0)
            first, masses = 0, shares[self._levels]
        elif part is None:
            return Bests(first, masses, below)
        below = np.zeros(len(masses) + 1)
        np.cumsum(masses, out=below[1:])
        return Bests(first, masses, below)

    @cached_property
    def _levels(self) -> Ints:
        return self.pool.level[self._places]


def beaten(duel: Duel, ours: SortedScores, theirs: SortedScores) -> Ints:
    """For each of our scores, how many of theirs leave the duel true. They are their worst."""
    side: Literal["left", "right"] = "left" if duel.wins else "right"
    if duel.metric.column is None and not duel.margin:
        counts = theirs.ranks.searchsorted(ours.ranks, side)
    else:
        margins = (Fraction(0), duel.margin) if duel.wins else (duel.margin, Fraction(0))
        left, right = ours.raised(margins[0]), theirs.raised(margins[1])
        ranks = Numbers.joined(left, right).ranks()
        places = ranks[len(left) :].searchsorted(ranks[: len(left)], side)
        counts = np.repeat(theirs.bounds[places], np.diff(ours.bounds))
    found: Ints = counts if duel.wins else counts * (ours.ranks > 0)
    return found


def mass_ahead(ours: Bests, theirs: Bests, counts: Ints) -> float:
    """`counts` are those of `beaten`."""
    places = counts[ours.first : ours.first + len(ours.masses)]
    below = theirs.below.take(places - theirs.first if theirs.first else places, mode="clip")
    return dot(ours.masses, below)


def roughly_ahead(
    counts: Ints, ours: tuple[int, range], theirs: tuple[int, range]
) -> tuple[float, float]:
    """Encloses `mass_ahead` on the objective, from a few thousand of the scores. Each side has a
    number of trials and a part of its pool, drawn with replacement or without."""

    def at_most(places: Ints, count: int, part: range, slack: int) -> Floats:
        """The chance that all lie before the place. Without replacement it is between these."""
        shares = (places - part.start - slack).clip(0, len(part) - slack) / (len(part) - slack)
        return np.asarray(shares**count, dtype=np.float64)

    part = ours[1]
    # The best of many trials lies near the top, so the steps are finest there.
    cuts = np.append(part.stop - distinct((len(part) ** _STEPS).astype(np.int64))[::-1], part.stop)
    cuts[0] = part.start
    low = np.diff(at_most(cuts, *ours, 0)) @ at_most(counts[cuts[:-1]], *theirs, theirs[0] - 1)
    high = np.diff(at_most(cuts, *ours, ours[0] - 1)) @ at_most(counts[cuts[1:] - 1], *theirs, 0)
    return float(low), float(high)
