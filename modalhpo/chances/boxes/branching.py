"""Branch and bound over the boxes and weightings of all free methods."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.chances.boxes.bands import cost_bands
from modalhpo.chances.boxes.free_method import FreeMethod
from modalhpo.chances.boxes.incumbents import Incumbents
from modalhpo.chances.boxes.regions import Boxes, Cuts, Weightings
from modalhpo.chances.laws import Law
from modalhpo.chances.searches import ROUNDING, Pick, Sampling
from modalhpo.logic.arrays import Floats, Ints, Mask

WORK = 200_000_000
"""For halving regions, in trials looked at. Combining the methods' regions may take as much."""
_CALL = 10_000  # the work of one batch or response, however small
_BATCH = 60_000  # trials in a batch, to stay in the processor's cache
_MOST_HELD = 12_000_000  # numbers stored for one method's regions
_MOST_WEIGHTINGS = 2_000  # regions; unlike boxes, they never run out
_MOST_WEIGHED = 12  # trials; halving the weights of more gains nothing
_MOST_UNBANDED = 4  # trials; for more, bands of cost bound a monotone claim better
_FINALISTS_WORK = 3_000_000


@dataclass(frozen=True, slots=True)
class BoundedRegions:
    """One method's regions, each with its bounds."""

    cuts: Cuts
    masses: Floats
    cost: Floats
    single: Mask
    """The outer weights are the best in the region, and the bounds are theirs."""

    def __len__(self) -> int:
        return len(self.cuts)

    def __getitem__(self, which: Mask | Ints) -> BoundedRegions:
        return BoundedRegions(
            self.cuts[which], self.masses[which], self.cost[which], self.single[which]
        )

    @staticmethod
    def joined(batches: Sequence[BoundedRegions]) -> BoundedRegions:
        return BoundedRegions(
            *(np.concatenate([getattr(b, f.name) for b in batches]) for f in fields(BoundedRegions))
        )


class RegionTree:
    """The regions that may still hold one method's part of a better pick."""

    def __init__(self, free: FreeMethod, thorough: bool) -> None:
        self.free, self._seen = free, set[bytes]()
        size, allowed = len(free.pool), free.allowed
        is_box = allowed.freedom == "box"
        banded = thorough and not is_box and free.direction and size > _MOST_UNBANDED
        self.regions: Boxes | Weightings | None = None
        if thorough and is_box and Boxes.sides(free.axes) * size <= _MOST_HELD:
            self.regions = Boxes(free.axes, free.order, allowed.keeping)
        elif thorough and not is_box and not banded and size <= _MOST_WEIGHED:
            self.regions = Weightings(size, allowed.keeping)
        self.parts = self._bounded(self.regions.whole) if self.regions else self._whole()
        if banded:
            masses, cost = cost_bands(free, float(self.parts.cost[0]))
            whole = self.parts[np.zeros(len(cost), dtype=np.int64)]
            self.parts = replace(whole, masses=masses, cost=cost)
        self.envelope = free.law(free.envelope(self.parts.masses))

    def _whole(self) -> BoundedRegions:
        free, size = self.free, len(self.free.pool)
        share = free.allowed.keeping * size
        need = -(-share // 1) if free.allowed.freedom == "box" else share
        outer = np.ones((1, size), dtype=np.bool_)
        bounds = ~outer, outer, max(float(need) * (1 - ROUNDING), 1)
        masses, cost = free.masses_at_most(*bounds), free.cost_at_least(*bounds)
        return BoundedRegions(
            np.zeros((1, 2, 0), dtype=np.int32), masses, cost, np.zeros(1, dtype=np.bool_)
        )

    def _bounded(self, cuts: Cuts) -> BoundedRegions:
        assert self.regions is not None
        cuts, inner, outer = self.regions.members(cuts)
        free, need = self.free, self.regions.need
        single: Any = np.zeros(len(cuts), dtype=np.bool_)
        if isinstance(self.regions, Boxes):
            single = ~free.in_doubt(inner, outer, need).any(axis=1)
            inner[single] = outer[single]
        masses = free.masses_at_most(inner, outer, need)
        return BoundedRegions(cuts, masses, free.cost_at_least(inner, outer, need), single)

    @property
    def work(self) -> float:
        """Of the next halving; infinite if there can be none."""
        halves, sides = 2 * int((~self.parts.single).sum()), self.parts.cuts.shape[2]
        held = (len(self.parts) + halves // 2) * (self.parts.masses.shape[1] + sides + 8)
        too_many = isinstance(self.regions, Weightings) and halves > _MOST_WEIGHTINGS
        if self.regions is None or not halves or too_many or held > _MOST_HELD:
            return np.inf
        return float(20 * _CALL + halves * self.free.work * (1 + sides / 32) + held / 4)

    def halve(self, response: Floats, other_costs: float, incumbents: Incumbents) -> None:
        assert self.regions is not None

        def hopeful(parts: BoundedRegions) -> BoundedRegions:
            chance = self.free.chance_at_most(parts.masses, response)
            return parts[~incumbents.hopeless(added(parts.cost, other_costs), chance)]

        self.parts = hopeful(self.parts)
        batches, pending = [self.parts[self.parts.single]], self.parts.cuts[~self.parts.single]
        at_once = _BATCH // len(self.free.pool) + 1
        for start in range(0, len(pending), at_once):
            check_time()
            cuts, inner, outer = self.regions.members(pending[start : start + at_once])
            doubt = self.free.in_doubt(inner, outer, self.regions.need)
            batches.append(self._new(hopeful(self._bounded(self.regions.halves(cuts, doubt)))))
        self.parts = BoundedRegions.joined(batches)
        if len(self.parts):
            self.envelope = self.free.law(self.free.envelope(self.parts.masses))

    def _new(self, parts: BoundedRegions) -> BoundedRegions:
        """Without the single boxes that do just what an earlier one does."""
        assert self.regions is not None
        singles = np.flatnonzero(parts.single)
        if not len(singles):
            return parts
        new = np.ones(len(parts), dtype=np.bool_)
        signatures = self.free.signatures(self.regions.members(parts.cuts[singles])[2])
        for place, signature in zip(singles.tolist(), signatures, strict=True):
            new[place] = signature not in self._seen
            self._seen.add(signature)
        return parts[new]

    def outer(self, place: int) -> dict[str, Sampling]:
        """The widest member of a region."""
        if self.regions is None:
            return {self.free.method: self.free.allowed.plain}
        weights = self.regions.members(self.parts.cuts[[place]])[2][0]
        return {self.free.method: self.free.sampling(weights)}


def added(costs: Floats | float, more: float) -> Floats:
    """Never above the true sum, and exact for whole numbers."""
    total = np.add(costs, more)
    exact = (total - costs == more) & (total - more == costs)
    return np.where(exact, total, np.nextafter(total, 0))


class BranchAndBound:
    """Offers picks to the incumbents, and bounds the picks that it could not rule out."""

    def __init__(
        self,
        trees: Sequence[RegionTree],
        fixed: Pick,
        laws: Mapping[str, Law],
        cost: float,
        incumbents: Incumbents,
        effort: float,
    ) -> None:
        """`laws` are those of the fixed samplings, and `cost` is the part that does not vary.
        It takes the share `effort` of the work limit."""
        self.trees, self.incumbents = list(trees), incumbents
        self._fixed, self._laws, self._cost = fixed, laws, cost
        self._work, self._limit = 0.0, WORK * effort
        self._response_work = _CALL + 2 * incumbents.claim.work
        self._open: list[tuple[Floats, Floats]] = [(np.zeros(0), np.zeros(0))]
        self._finalists: list[tuple[Floats, Floats, Ints]] = []

    def run(self) -> tuple[Floats, Floats]:
        """The least cost and the greatest chance of each set of picks that remains."""
        self._narrow()
        if all(len(tree.parts) for tree in self.trees):
            self.trees.sort(key=lambda tree: len(tree.parts))
            self._work = 0
            self._combine((), {**self._laws, **self._envelopes()}, self._cost)
            self._settle_finalists()
        cost, chance = (np.concatenate(ends) for ends in zip(*self._open, strict=True))
        return undominated(cost, chance)

    def _envelopes(self) -> dict[str, Law]:
        return {method: law for tree in self.trees for method, law in tree.envelope.items()}

    def _least_cost(self, trees: Sequence[RegionTree], cost: float) -> float:
        for tree in trees:
            cost = float(added(cost, tree.parts.cost.min()))
        return cost

    def _narrow(self) -> None:
        """Halves one method's regions at a time, against the best that the others might do."""
        spent, rounds = dict.fromkeys(self.trees, 0.0), 0
        while all(len(tree.parts) for tree in self.trees):
            tree = min(self.trees, key=lambda tree: spent[tree] + tree.work)
            spent[tree] += tree.work + 2 * self._response_work
            if sum(spent.values()) > self._limit:
                return
            response = tree.free.response({**self._laws, **self._envelopes()})
            others = self._least_cost([t for t in self.trees if t is not tree], self._cost)
            tree.halve(response, others, self.incumbents)
            rounds += 1
            if len(tree.parts):
                chance = tree.free.chance_at_most(tree.parts.masses, response)
                cost = added(tree.parts.cost, others)
                self.incumbents.sharpen(cost, chance, calls=rounds % 3 == 0 and rounds < 50)
                self._try_outer(tree, self.incumbents.value_at_least(cost, chance))

    def _try_outer(self, tree: RegionTree, values: Floats) -> None:
        """Swaps the widest member of a promising region into the newest incumbent."""
        assert tree.regions is not None
        free, pick = tree.free, self.incumbents.entries[-1].pick
        # Small regions have low bounds but good members, so look all along the ranking.
        some = np.argsort(values, kind="stable")[:: len(values) * free.work // (4 * _BATCH) + 1]
        outer = tree.regions.members(tree.parts.cuts[some])[2]
        chance = free.masses(outer) @ free.response(self.incumbents.claim.laws(pick, False))
        own = free.cost_at_least(outer, outer, 1)
        rest = sum(float(pick[m].cost(False).low) for m in pick if m != free.method and own.any())
        best = np.lexsort((-chance, self.incumbents.value_at_least(own + rest, chance)))[0]
        self.incumbents.offer({**pick, **tree.outer(some[best])})

    def _combine(self, chosen: tuple[int, ...], laws: Mapping[str, Law], cost: float) -> None:
        """Tries each region of the next method with those chosen for the earlier ones."""
        check_time()
        tree, later = self.trees[len(chosen)], self.trees[len(chosen) + 1 :]
        parts, free = tree.parts, tree.free
        passes = 1 if free.direction is None else 1 / 24
        self._work += self._response_work + parts.masses.size * passes + 3 * len(parts)
        chance = free.chance_at_most(parts.masses, free.response(laws))
        costs = added(parts.cost, self._least_cost(later, cost))
        alive = np.flatnonzero(~self.incumbents.hopeless(costs, chance))
        values = self.incumbents.value_at_least(costs[alive], chance[alive])
        alive = alive[np.lexsort((-chance[alive], values))]
        self._work += 20 * len(alive)
        if not later:
            self._finish(chosen, alive, costs[alive], chance[alive])
            return
        for at, place in enumerate(alive.tolist()):
            if self._work > self._limit:
                self._open.append((costs[alive[at:]], chance[alive[at:]]))
                return
            if not self.incumbents.hopeless(costs[[place]], chance[[place]])[0]:
                own = free.law(parts.masses[place])
                spent = float(added(parts.cost[place], cost))
                self._combine((*chosen, place), {**laws, **own}, spent)

    def _finish(self, chosen: tuple[int, ...], last: Ints, cost: Floats, chance: Floats) -> None:
        single = self.trees[-1].parts.single[last]
        single &= all(t.parts.single[place] for t, place in zip(self.trees, chosen, strict=False))
        self._open.append(undominated(cost[~single], chance[~single]))
        if single.any():
            places = np.column_stack([np.tile(chosen, (int(single.sum()), 1)), last[single]])
            self._finalists.append((cost[single], chance[single], places.astype(np.int64)))
            self._offer(self._finalists[-1][2][0])

    def _offer(self, places: Ints) -> None:
        self._work += 10 * self._response_work
        pick = dict(self._fixed)
        for tree, place in zip(self.trees, places.tolist(), strict=True):
            pick |= tree.outer(place)
        self.incumbents.offer(pick)

    def _settle_finalists(self) -> None:
        """Evaluates the single picks that doubles could not rule out, unless too many tie."""
        if not self._finalists:
            return
        cost, chance, places = (np.concatenate(e) for e in zip(*self._finalists, strict=True))
        self.incumbents.sharpen_entries(calls=8)
        if np.count_nonzero(~self.incumbents.hopeless(cost, chance)) > 50:
            self.incumbents.sharpen(cost, chance, calls=12)
        pending = np.lexsort((-chance, self.incumbents.value_at_least(cost, chance)))
        size = sum(len(tree.free.pool) for tree in self.trees) + self.incumbents.claim.work
        for turn in range(_FINALISTS_WORK // (1_000 + size) + 1):
            check_time()
            if turn & (turn - 1) == 0:  # filtering is dear, and rarely drops more
                pending = pending[~self.incumbents.hopeless(cost[pending], chance[pending])]
            if not len(pending):
                return
            self._offer(places[pending[0]])
            pending = pending[1:]
        self._open.append((cost[pending], chance[pending]))


def undominated(cost: Floats, chance: Floats) -> tuple[Floats, Floats]:
    """The pairs that no other matches in both, from the cheapest to the likeliest."""
    order = np.lexsort((-chance, cost))
    before = np.maximum.accumulate(np.r_[-1.0, chance[order]])[:-1]
    order = order[chance[order] > before]
    return cost[order], chance[order]
