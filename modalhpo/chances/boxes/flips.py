"""The mildest narrowing of one method's ranges that changes which method has the best score."""

from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from modalhpo.chances.boxes.exclusion import largest_box_without
from modalhpo.chances.boxes.spaces import axes_of, limits_of
from modalhpo.chances.searches import Limits, Pool
from modalhpo.logic.arrays import Mask


@dataclass(frozen=True, slots=True)
class Flip:
    method: str
    keeps: Fraction
    """The share of the method's configurations."""
    box: Limits
    """Only the narrowed parameters. An empty set keeps the trials that leave one unset."""
    before: str | None
    after: str | None
    """The winner; None if neither leads by more than the margin."""
    exact: bool
    """False if the work limit stopped the search for a larger box."""


def flip(first: Pool, second: Pool, margin: Fraction) -> Flip | None:
    """None if no box changes the winner. Each row of the pools stands for one configuration."""
    before = _winner(first, len(first) - 1, second, margin)
    best: tuple[Fraction, Pool, Pool, Mask, Limits] | None = None
    exact = True
    for pool, rival in sorted([(first, second), (second, first)], key=lambda pair: pair[0].method):
        harmless = _first_with_winner(before, pool, rival, margin)
        to_beat = 0 if best is None else int(best[0] * len(pool))
        if harmless <= to_beat:
            continue
        axes = axes_of(pool)
        kept, finished = largest_box_without(axes, np.arange(len(pool)) >= harmless, to_beat)
        exact &= finished
        if kept is not None:
            best = Fraction(int(kept.sum()), len(pool)), pool, rival, kept, limits_of(axes, kept)
    if best is None:
        return None
    keeps, pool, rival, kept, box = best
    after = _winner(pool, int(np.flatnonzero(kept)[-1]), rival, margin)
    return Flip(pool.method, keeps, box, before, after, exact)


def _first_with_winner(winner: str | None, pool: Pool, rival: Pool, margin: Fraction) -> int:
    """The place in the pool from which on any trial, if kept, leaves the winner as it is."""
    places = range(len(pool) - 1)
    return bisect_left(places, True, key=lambda at: _winner(pool, at, rival, margin) == winner)


def _winner(pool: Pool, place: int, rival: Pool, margin: Fraction) -> str | None:
    """Between one trial of the pool and the rival's best."""
    table, rows = pool.table, (pool.rows[place], rival.rows[-1])
    if not (lead := table.rank[rows[0]] - table.rank[rows[1]]):
        return None
    ours, theirs = map(table.score.at, rows) if margin else (None, None)
    if isinstance(ours, Fraction) and isinstance(theirs, Fraction) and abs(ours - theirs) <= margin:
        return None
    return pool.method if lead > 0 else rival.method
