"""Lower bounds on a claim's chance, from independent draws. docs/confidence.md has the proofs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from modalhpo.chances.boxes.frontier import every_pick
from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.laws import BestTrials, Law, best_of_random_subset, law_of
from modalhpo.chances.pairs import shared_count, shared_keeps
from modalhpo.chances.searches import AllowedDraws, Sampling, SearchFamily
from modalhpo.evidence.signs import chance_won, wins_exceed
from modalhpo.evidence.slopes import slopes
from modalhpo.evidence.tails import count_at_least, mean_at_least, rules_out

MOST_GRID_BOXES = 5_000
_PAIRS_TO_TRIM = 800
"""With two trials a group, trimming overtakes the bound on densities at about this many draws."""


@dataclass(frozen=True, slots=True)
class SubsetTest:
    """A U-statistic. If its mean is q, the claim's chance is at least 1 - (1 - q) / keeps."""

    share: Fraction
    groups: int
    risk: Fraction
    keeps: Fraction = Fraction(1)
    parts: Mapping[str, range] = field(default_factory=dict)
    """The rows that are left of each method that was trimmed."""

    def bound(self) -> Fraction:
        mean = mean_at_least(self.share, self.groups, self.risk)
        return max(1 - (1 - mean) / self.keeps, Fraction(0))

    def exceeds(self, chance: Fraction) -> bool:
        return rules_out(1 - (1 - chance) * self.keeps, self.share, self.groups, self.risk)


@dataclass(frozen=True, slots=True)
class SignTest:
    """Pairs that are each won or not."""

    wins: int
    pairs: int
    risk: Fraction
    keeps: Fraction

    def bound(self) -> Fraction:
        return max(1 - (1 - chance_won(self.wins, self.pairs, self.risk)) / self.keeps, Fraction(0))

    def exceeds(self, chance: Fraction) -> bool:
        return wins_exceed(self.wins, self.pairs, self.risk, 1 - (1 - chance) * self.keeps)


Test: TypeAlias = SubsetTest | SignTest


class Trimming(NamedTuple):
    """The parts of a `SubsetTest` that need no scores."""

    parts: Mapping[str, range]
    risk: Fraction
    keeps: Fraction


def no_test(risk: Fraction) -> Test:
    """One that establishes nothing."""
    return SubsetTest(Fraction(0), 0, risk)


def tests(
    family: SearchFamily, claim: GroupClaim, risk: Fraction, growth: Fraction
) -> Iterator[Test]:
    """At least one, for pools of independent draws. The least of their bounds holds.

    With a growth above 1, they are those of a log that looks the same and is so many times as long.
    """
    if not claim.is_paired:
        for parts, own_risk, keeps in trims(family.per_method, slopes_of(claim), risk, growth):
            share, groups = _statistic(family.per_method, parts, claim)
            yield SubsetTest(share, int(groups * growth), own_risk, keeps, parts)
        return
    pairs, count = claim.pairing, shared_count(family.plain, claim.outcomes)
    keeps, size = shared_keeps(family, claim.outcomes), int(pairs.size * growth)
    if count > pairs.size:
        yield no_test(risk)
    elif count == 1:
        yield SignTest(int(pairs.wins * growth), size, risk, keeps)
    else:
        yield SubsetTest(Fraction(pairs.share_of_subsets(count).low), size // count, risk, keeps)


def slopes_of(claim: GroupClaim) -> dict[str, int]:
    return slopes(claim.formula, next(iter(claim.outcomes.values())).pool.table.maximize)


def trims(
    allowances: Sequence[AllowedDraws], slope: Mapping[str, int], risk: Fraction, growth: Fraction
) -> Iterator[Trimming]:
    """One for each test that must pass. They depend on the pools' sizes, and on no score."""
    free = [a for a in allowances if a.count is not None and a.freedom and a.keeping < 1]
    trimmed = [a for a in free if slope[a.pool.method] and _trimming_pays(a, growth)]
    keeps = math.prod(
        (_kept(a, slope[a.pool.method]) for a in free if a not in trimmed), start=Fraction(1)
    )
    for shortfall, own_risk in _rungs(risk) if trimmed else [(risk, risk)]:
        parts = {}
        for allowance in trimmed:
            size, method = len(allowance.pool), allowance.pool.method
            grown = int(size * growth)
            kept = count_at_least(grown, allowance.keeping, shortfall / len(trimmed)) // growth
            parts[method] = range(kept) if slope[method] > 0 else range(size - kept, size)
        yield Trimming(parts, own_risk, keeps)


def _trimming_pays(allowed: AllowedDraws, growth: Fraction) -> bool:
    """Decided by the sizes alone: a choice that looked at the scores would void the level."""
    count = allowed.count or 1
    return count > 2 or (count == 2 and len(allowed.pool) * growth >= _PAIRS_TO_TRIM)


def _kept(allowed: AllowedDraws, slope: int) -> Fraction:
    """No weighting multiplies the chance that the claim is false by more than one over this."""
    draws = 1 if slope < 0 else allowed.count or 1
    # Past this the bound is empty anyway, and the exact power would be huge.
    if draws * (1 - allowed.keeping) > 30 or draws > len(allowed.pool):
        return Fraction(1, 2**64)
    return allowed.keeping**draws


def _rungs(risk: Fraction) -> list[tuple[Fraction, Fraction]]:
    """For a deep trim and a shallow one: the chance that it is too shallow, and its test's risk.

    The level is deep + (shallow - deep) * first risk + (1 - shallow) * second risk.
    """
    deep, shallow, second = risk / 5, min(6 * risk, (1 + risk) / 2), risk / 2
    return [(shallow, second), (deep, (risk - deep - (1 - shallow) * second) / (shallow - deep))]


def _statistic(
    per_method: Sequence[AllowedDraws], parts: Mapping[str, range], claim: GroupClaim
) -> tuple[Fraction, int]:
    """The least share of subsets that satisfy the claim, and how many are disjoint."""
    drawn = {
        a.pool.method: (parts.get(a.pool.method, range(len(a.pool))), a.count)
        for a in per_method
        if a.count is not None
    }
    grids = SearchFamily(tuple(a for a in per_method if a.count is None))
    groups = min(
        [len(part) // count for part, count in drawn.values()]
        + [int(np.bincount(pool.configuration).min()) for pool in grids.pools]
    )
    picks = every_pick(grids, MOST_GRID_BOXES) if grids.is_free else [grids.plain]
    if not groups or not picks:
        return Fraction(0), 0
    laws = {m: _subset_law(claim.outcomes[m], *how) for m, how in drawn.items()}
    shares = (
        claim.chance_under(laws | {m: law_of(s, claim.outcomes[m], False) for m, s in pick.items()})
        for pick in picks
    )
    return Fraction(min(share.low for share in shares)), groups


def _subset_law(outcomes: BestTrials, part: range, count: int) -> Law:
    """Of the best of `count` distinct trials from a run of the pool."""
    pool = outcomes.pool
    if outcomes.columns:  # such a method is never trimmed
        return law_of(Sampling(pool, count, replacement=False), outcomes, exact=False)
    law = best_of_random_subset(len(part), count)
    level = pool.level[part.stop - len(law.masses) : part.stop]
    masses = np.bincount(level, law.masses, len(outcomes)).astype(np.float64, copy=False)
    return Law(masses, 1, law.error)
