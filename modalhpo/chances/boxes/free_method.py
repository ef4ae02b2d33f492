"""What one method's boxes or weightings can do to its law and its cost, for a batch at a time."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from modalhpo.chances.boxes.regions import Weights
from modalhpo.chances.boxes.spaces import Axis, axes_of
from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.laws import Law, law_of, power
from modalhpo.chances.searches import ROUNDING, AllowedDraws, Sampling
from modalhpo.logic.arrays import Floats, Ints, Mask, classes, places_in_class, run_starts

_TINY = 1e-300


def cost_varies(allowed: AllowedDraws) -> bool:
    costs, rows = allowed.pool.table.cost, allowed.pool.rows
    if allowed.freedom is None or allowed.count is None:
        return allowed.freedom is not None
    return costs is not None and int(costs.take(rows).ranks().max()) > 1


class FreeMethod:
    """Weights here list the trials in `order`, which does not depend on the order of the rows.

    Masses have one column for each *step*: a run of outcomes that the claim treats alike.
    """

    def __init__(self, allowed: AllowedDraws, claim: GroupClaim, priced: bool) -> None:
        self.allowed, self.claim = allowed, claim
        self.pool, self.count = allowed.pool, allowed.count
        self.method = self.pool.method
        self.priced = priced and cost_varies(allowed)
        self.direction = claim.directions.get(self.method, 0)
        named, costs = claim.outcomes.get(self.method), self.pool.table.cost
        outcome = self.pool.level if named is None else named.of_trial
        keys = [outcome]
        if self.priced and costs is not None:
            keys.append(costs.take(self.pool.rows).ranks())
        if allowed.freedom == "box":
            keys.append(self.pool.configuration)
        self.order = np.argsort(classes(keys, len(self.pool)), kind="stable")
        self.step: Ints = self._step_of_outcome(int(outcome.max()) + 1)[outcome[self.order]]
        self.starts = run_starts(self.step)
        self._outcome = outcome[self.order][self.starts]
        if len(self.starts) == 1:
            self.direction = 0
        level = self.step if self.direction is not None else self.pool.level[self.order]
        self._levels = run_starts(level)
        self._level_of_step = level[self.starts]
        self._rounding = (4 * (self.count or len(self.pool)) + 8) * ROUNDING
        """Bounds the error of one mass."""
        one_by_one = self.count is None and len(self.starts) > len(self._levels)
        dearer = self.priced + (self.count is None) + (self.direction is None)
        self.work = len(self.pool) * (1 + dearer) + 20 + 20_000 * one_by_one
        """Of bounding one region, in trials looked at."""

    def _step_of_outcome(self, outcomes: int) -> Ints:
        if self.direction == 0:
            return np.zeros(outcomes, dtype=np.int64)
        sizes = {method: len(own) for method, own in self.claim.outcomes.items()}
        if self.direction is None or math.prod(sizes.values()) >= 2**53:
            return np.arange(outcomes)
        # The sets of rivals' outcomes that satisfy the claim are nested, so their sizes tell.
        ways = self.claim.mass({m: Law(np.ones(size)) for m, size in sizes.items()}, self.method)
        return np.cumsum(np.r_[False, ways[1:] != ways[:-1]])

    @cached_property
    def axes(self) -> list[Axis]:
        return axes_of(self.pool)

    def sampling(self, weights: Weights) -> Sampling:
        in_place = np.empty(len(weights), dtype=object if weights.dtype == object else np.int64)
        in_place[self.order] = weights
        return Sampling(self.pool, self.count, in_place)

    def law(self, masses: Floats) -> dict[str, Law]:
        """As the claim takes it; nothing if the claim does not name the method."""
        if self.method not in self.claim.outcomes:
            return {}
        by_outcome = np.zeros(len(self.claim.outcomes[self.method]))
        by_outcome[self._outcome] = masses
        return {self.method: Law(by_outcome, 1, len(masses) * self._rounding)}

    def response(self, laws: Mapping[str, Law]) -> Floats:
        """For each step, at least the claim's chance given it. Masses may be upper bounds."""
        laws = {**laws, **self.law(np.zeros(len(self.starts)))}
        if self.method in laws:
            mass = self.claim.mass(laws, self.method)[self._outcome]
        else:
            mass = np.full(1, self.claim.mass(laws))
        scale = math.prod(max(float(law.masses.sum()), 1) for law in laws.values())
        response: Floats = np.minimum(mass + scale * self.claim.error(laws), 1)
        return response

    def chance_at_most(self, masses: Floats, response: Floats) -> Floats:
        """For each row of `masses_at_most`."""
        if self.direction is None:  # spend a mass of 1 on the most favourable steps
            best_first = np.argsort(-response, kind="stable")
            masses = _fill(masses[:, best_first], np.ones(len(masses)))
            response = response[best_first]
        return np.minimum(masses @ response + len(response) * self._rounding, 1)

    # Laws

    def masses(self, weights: Weights) -> Floats:
        """Of single boxes or weightings."""
        split_ties = len(self.starts) > len(self._levels)
        if self.count is None and split_ties:
            outcomes = self.claim.outcomes[self.method]
            laws = [law_of(self.sampling(row), outcomes, exact=False).masses for row in weights]
            return np.array(laws).reshape(len(weights), len(self.starts))
        if self.count is None:
            return _differences(self._grid_at_most(weights))
        by_level = _sums(weights, self._levels)
        running = by_level.cumsum(axis=1)
        masses = _differences(power(running / running[:, -1:], self.count))
        if split_ties:
            shares = (masses / np.maximum(by_level, 1))[:, self._level_of_step]
            return shares * _sums(weights, self.starts)
        return masses

    def masses_at_most(self, inner: Weights, outer: Weights, need: float) -> Floats:
        """For all weights between the two that sum to `need` or more.

        With a direction, it is a law at least as favourable. Without, it bounds each mass.
        """
        if self.direction == 0:
            return np.ones((len(outer), 1))
        if self.count is None:
            return self._grid_masses_at_most(inner, outer, need)
        if self.direction is None:
            growth = outer.sum(axis=1) / np.maximum(inner.sum(axis=1), need)
            with np.errstate(over="ignore"):
                ratio = np.minimum(power(growth, self.count) * (1 + self._rounding), 1 / _TINY)
            masses = np.minimum((self.masses(outer) + self._rounding) * ratio[:, None], 1)
            return masses * (_sums(outer, self.starts) > 0)
        sure, possible = (_sums(weights, self.starts).cumsum(axis=1) for weights in (inner, outer))
        if self.direction > 0:
            higher = possible[:, -1:] - possible
            lower = np.maximum(sure, need - higher)
        else:
            lower = possible
            higher = np.maximum(sure[:, -1:] - sure, need - lower)
        return _differences(power(lower / (lower + higher), self.count))

    def envelope(self, masses: Floats) -> Floats:
        """One row of `masses_at_most` that stands for all of these."""
        if not self.direction:
            return np.asarray(masses.max(axis=0))
        running = masses.cumsum(axis=1)
        at_most = running.min(axis=0) if self.direction > 0 else running.max(axis=0)
        at_most = np.clip(at_most - self.direction * (len(at_most) + 2) * ROUNDING, 0, 1)
        at_most[-1] = 1
        return _differences(at_most)

    def _grid_masses_at_most(self, inner: Weights, outer: Weights, need: float) -> Floats:
        least = self._grid_at_most(outer)
        if self.direction == 1:
            return _differences(least)
        most = self._grid_at_most(inner)
        most[np.arange(len(self._levels)) < self._floor(inner, outer, need)[:, None]] = 0
        if self.direction == -1:
            return _differences(most)
        most[:, 1:] -= least[:, :-1]
        masses = most[:, self._level_of_step] * (_sums(outer, self.starts) > 0)
        single = (inner == outer).all(axis=1)
        masses[single] = self.masses(outer[single])
        return masses + self._rounding

    def _grid_at_most(self, kept: Weights) -> Floats:
        """The chance that no trial above each level is run."""
        missed = np.where(kept, (self._place - 1) / self._place, 1)
        from_on = missed[:, ::-1].cumprod(axis=1)[:, ::-1]
        return np.hstack([from_on[:, self._levels[1:]], np.ones((len(kept), 1))])

    def _floor(self, inner: Weights, outer: Weights, need: float) -> Ints:
        """A level that each of these grids is sure to reach."""
        level, configuration = self._level_of_step[self.step], self.pool.configuration[self.order]
        worst = level[np.unique(configuration, return_index=True)[1]][configuration]
        order = np.argsort(worst, kind="stable")
        needed = (outer[:, order].cumsum(axis=1) >= need).argmax(axis=1)
        floor: Ints = np.maximum(worst[order][needed], (inner * worst).max(axis=1))
        return floor

    @cached_property
    def _place(self) -> Ints:
        """Each trial's place among its configuration's, from 1 for the worst."""
        return places_in_class(self.pool.configuration[self.order])

    # Costs

    @cached_property
    def trial_costs(self) -> Floats:
        """At most each trial's cost; in a grid, times the chance that it is run."""
        costs, rows = self.pool.table.cost, self.pool.rows[self.order]
        low = np.ones(len(rows)) if costs is None else np.minimum(costs.low[rows], 1e200)
        low = np.where(low > 1e-200, low, 0)  # clear of underflow and overflow
        if self.count is not None:
            return low
        configuration = self.pool.configuration[self.order]
        return low / np.bincount(configuration)[configuration]

    def cost_at_least(self, inner: Weights, outer: Weights, need: float) -> Floats:
        """0 unless the cost is at stake."""
        if not self.priced:
            return np.zeros(len(outer))
        costs, cheapest_first = self.trial_costs, np.argsort(self.trial_costs, kind="stable")
        spare = (outer.astype(np.float64) - inner)[:, cheapest_first]
        held = inner.sum(axis=1)
        added = _fill(spare, np.maximum(need - held, 0))
        total = inner @ costs + added @ costs[cheapest_first]
        if self.count is not None:  # further cheap trials may lower the mean
            spare, held = spare - added, np.maximum(held, need)
            totals = total[:, None] + (spare * costs[cheapest_first]).cumsum(axis=1)
            means = totals / (held[:, None] + spare.cumsum(axis=1))
            total = self.count * np.minimum(total / held, means.min(axis=1))
        least: Floats = total * (1 - (2 * len(costs) + 8) * ROUNDING)
        return np.ceil(least) if self.pool.table.cost is None else least

    # Telling members apart

    def in_doubt(self, inner: Weights, outer: Weights, need: float) -> Mask:
        """The trials whose loss might help. With none, the outer weights are the region's best."""
        doubt: Mask = inner != outer
        if self.priced or self.direction is None:
            return doubt
        if self.count is None and self.direction < 0:
            return doubt & (self.step > self._floor(inner, outer, need)[:, None])
        if self.count is None:
            return np.zeros_like(doubt)
        favour = self.step if self.direction > 0 else self.step[-1] - self.step
        behind: Mask = favour < (outer * favour).max(axis=1, keepdims=True)
        return doubt & behind

    def signatures(self, kept: Weights) -> list[bytes]:
        """Equal only for boxes that give the claim the same chance, and cost the same."""
        if self.count is not None and not self.priced:
            marks: Weights = _sums(kept, self.starts).astype(np.int32)
        elif self.direction is None or (self.priced and self.pool.table.cost is not None):
            marks = np.packbits(kept, axis=1)
        else:
            floor = self._floor(kept, kept, 1)[:, None]
            runs = (kept & (self._place == 1)).sum(axis=1, keepdims=True) * self.priced
            marks = np.hstack([np.packbits(kept & (self.step > floor), axis=1), floor, runs])
        return [row.tobytes() for row in marks]


def _sums(weights: Weights, starts: Ints) -> Floats:
    """Exact for whole numbers below 2**53."""
    weights = weights.astype(np.float64)
    return weights if len(starts) == weights.shape[1] else np.add.reduceat(weights, starts, axis=1)


def _differences(at_most: Floats) -> Floats:
    masses = at_most.copy()
    masses[..., 1:] -= at_most[..., :-1]
    return masses


def _fill(room: Floats, amount: Floats) -> Floats:
    """Pours an amount into each row, from the left."""
    return _differences(np.minimum(room.cumsum(axis=1), amount[:, None]))
