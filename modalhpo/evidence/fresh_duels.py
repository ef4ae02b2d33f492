"""The claims of an audit, which may have thousands of them.

Doubles answer where they are clear of the threshold. The rest goes to `Fresh`, as all of the
checker's questions do.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

from modalhpo.chances.claims import AFFORDABLE, GroupClaim
from modalhpo.chances.searches import ROUNDING, Pool, Sampling, SearchFamily
from modalhpo.evidence.bounds import trims
from modalhpo.evidence.duels import Duel
from modalhpo.evidence.fresh import ONCE, Fresh
from modalhpo.evidence.samples import Reading, Sample
from modalhpo.evidence.signs import HALF
from modalhpo.evidence.sorted_scores import beaten, mass_ahead, roughly_ahead
from modalhpo.evidence.tails import share_needed
from modalhpo.logic.intervals import Interval

_ROUNDINGS = 64
"""For each trial. That is well above the errors of both ways to add up a chance, together."""
_MANY = 50_000
_Parts: TypeAlias = tuple[range | None, range | None]
Counts: TypeAlias = Mapping[str, int]


class _Race:
    """The duel on the pools of one reading."""

    def __init__(self, sample: Sample, duel: Duel, pools: tuple[Pool, ...]) -> None:
        ours, theirs = pools if pools[0].method == duel.ours else pools[::-1]
        self._ours = sample.scores(ours, duel.metric)
        self._theirs = sample.scores(theirs, duel.metric)
        self._beaten = beaten(duel, self._ours, self._theirs)
        self.sizes = len(ours.rows), len(theirs.rows)
        self._size = sum(self.sizes)

    def share(self, ours: int, theirs: int, parts: _Parts = (None, None)) -> float:
        """Of groups with so many trials of each, the share that satisfies the duel."""
        our_bests = self._ours.bests(ours, parts[0])
        return mass_ahead(our_bests, self._theirs.bests(theirs, parts[1]), self._beaten)

    def exceeds(
        self, needed: float, ours: int, theirs: int, parts: _Parts = (None, None)
    ) -> bool | None:
        """Whether `share` does. None if doubles cannot tell."""
        slack = _ROUNDINGS * ROUNDING * (self._size + ours + theirs + 64)
        if self._size > _MANY and self._ours.column is None:
            first, second = (p or range(size) for p, size in zip(parts, self.sizes, strict=True))
            if ours <= len(first) and theirs <= len(second):
                low, high = roughly_ahead(self._beaten, (ours, first), (theirs, second))
                if not low - slack <= needed <= high + slack:
                    return low > needed
        lead = self.share(ours, theirs, parts) - needed
        return lead > 0 if abs(lead) > slack else None


class FreshDuel(Fresh):
    def __init__(self, sample: Sample, duel: Duel, ours: Pool, theirs: Pool) -> None:
        self.sample, self.duel, self._grids, self._claims = sample, duel, frozenset(), {}
        self.logged = (ours, theirs) if ours.method < theirs.method else (theirs, ours)
        self._is_lead, self.is_paired = duel.wins, ours.table.shared is not None
        self._races: dict[tuple[Pool, ...], _Race] = {}

    @cached_property
    def claim(self) -> GroupClaim:  # type: ignore[override]
        return GroupClaim.of(self.duel.formula, self.logged)

    @cached_property
    def readings(self) -> tuple[Reading, ...]:
        ours, theirs, _, (column, _), _ = self.duel
        leaders, columns = ((ours, theirs), (column,)) if column else ((ours,), ())
        return self.sample.readings(self.logged, frozenset(leaders), columns, self._grids)

    def chance(self, counts: Counts) -> float:
        """On the logged trials, for showing."""
        if self.is_paired:
            return float(sum(self.enclosure(counts)) / 2)
        share = self._race(self.logged).share(counts[self.duel.ours], counts[self.duel.theirs])
        return min(float(f"{share:.12g}"), 1.0)

    def enclosure(
        self, counts: Counts, reading: Reading | None = None, exact_up_to: float = 0
    ) -> Interval:
        pools = reading.pools if reading else self.logged
        claim = self.claim_in(reading) if reading else self.claim
        return claim.chance({p.method: Sampling(p, counts[p.method]) for p in pools}, exact_up_to)

    def is_usual_as_logged(self, counts: Counts, reading: Reading | None = None) -> bool:
        if not self.is_paired:
            race = self._race(reading.pools if reading else self.logged)
            found = race.exceeds(0.5, counts[self.duel.ours], counts[self.duel.theirs])
            if found is not None:
                return found
        chance = self.enclosure(counts, reading)
        if chance.low <= HALF < chance.high:
            chance = self.enclosure(counts, reading, AFFORDABLE)
        return chance.low > HALF

    def is_usual(
        self,
        family: SearchFamily,
        risk: Fraction,
        readings: Iterable[Reading] | None = None,
        growth: Fraction = ONCE,
    ) -> bool:
        for reading in readings or self.readings:
            if not reading.pools or (self.is_capped(reading) and family.is_free):
                return False
            found = None if self.is_paired else self._in_doubles(reading, family, risk, growth)
            if not (super().is_usual(family, risk, [reading], growth) if found is None else found):
                return False
        return True

    def _in_doubles(
        self, reading: Reading, family: SearchFamily, risk: Fraction, growth: Fraction
    ) -> bool | None:
        race, (ours, theirs) = self._race(reading.pools), family.per_method
        if ours.pool.method != self.duel.ours:
            ours, theirs = theirs, ours
        assert ours.count and theirs.count and ours.keeping is theirs.keeping
        ratios = map(Fraction.as_integer_ratio, (ours.keeping, risk, growth))  # quicker to hash
        key = race.sizes, ours.count, theirs.count, self.duel.metric, *ratios
        if (tests := self.sample.thresholds.get(key)) is None:
            family = self.family_in(reading, SearchFamily((ours, theirs)))
            tests = self.sample.thresholds[key] = self._thresholds(family, risk, growth)
        for parts, needed in tests:
            if not (found := needed < 2 and race.exceeds(needed, ours.count, theirs.count, parts)):
                return found
        return True

    def _thresholds(
        self, family: SearchFamily, risk: Fraction, growth: Fraction
    ) -> list[tuple[tuple[range, range], float]]:
        """For each test, the trials that it keeps and the share of their subsets that it needs."""
        ours, theirs = family.per_method
        slope, found = 0 if self.duel.metric.column else 1, []
        slopes = {self.duel.ours: slope, self.duel.theirs: -slope}
        for trim in trims(family.per_method, slopes, risk, growth):
            first, second = (trim.parts.get(p.method, range(len(p))) for p in family.pools)
            groups = min(len(first) // (ours.count or 1), len(second) // (theirs.count or 1))
            needed = share_needed(int(groups * growth), trim.risk, 1 - HALF * trim.keeps)
            found.append(((first, second), needed))
        return found

    def _race(self, pools: tuple[Pool, ...]) -> _Race:
        if (race := self._races.get(pools)) is None:
            race = self._races[pools] = _Race(self.sample, self.duel, pools)
        return race
