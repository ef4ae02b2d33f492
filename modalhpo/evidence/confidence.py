"""Lower bounds on the chance of a claim on fresh trials. docs/confidence.md has the proofs."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from modalhpo.base.text import counted, listed, quoted
from modalhpo.chances.boxes.frontier import every_pick
from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.laws import Law, Outcomes, best_of_random_subset, law_of
from modalhpo.chances.searches import Allowance, Family, Sampling
from modalhpo.evidence.draws import Basis, Draws, readings
from modalhpo.evidence.slopes import slopes
from modalhpo.evidence.tails import count_at_least, mean_at_least, rules_out

MOST_GRID_BOXES = 5_000
_PAIRS_TO_TRIM = 800
"""With two trials a group, trimming overtakes the bound on densities at about this many draws."""
_GROWTHS = [Fraction(quarters * 2**power, 4) for power in range(14) for quarters in (5, 6, 7, 8)]


@dataclass(frozen=True, slots=True)
class _Test:
    """A U-statistic. If its mean is q, the claim's chance is at least 1 - (1 - q) / keeps."""

    share: Fraction
    groups: int
    risk: Fraction
    keeps: Fraction = Fraction(1)

    def bound(self) -> Fraction:
        mean = mean_at_least(self.share, self.groups, self.risk)
        return max(1 - (1 - mean) / self.keeps, Fraction(0))

    def exceeds(self, chance: Fraction) -> bool:
        return rules_out(1 - (1 - chance) * self.keeps, self.share, self.groups, self.risk)


def chance_at_least(family: Family, claim: GroupClaim, risk: Fraction) -> Fraction:
    """A lower bound on the claim's chance on fresh trials, for every search in the family.

    The bound is wrong for at most the share `risk` of all samples.
    """
    if not _slopes(claim):  # it names no method, so no trial matters
        return Fraction(claim.chance(family.plain).low)
    return min(test.bound() for test in _tests(family, claim, risk))


def chance_exceeds(family: Family, claim: GroupClaim, risk: Fraction, chance: Fraction) -> bool:
    """Whether `chance_at_least` is above the chance, without the search for its value."""
    return all(test.exceeds(chance) for test in _tests(family, claim, risk))


def growth_needed(
    family: Family, claim: GroupClaim, risk: Fraction, chance: Fraction
) -> Fraction | None:
    """An estimate: how many times as long a log like this one must be for `chance_exceeds`."""

    def suffices(growth: Fraction) -> bool:
        return all(test.exceeds(chance) for test in _tests(family, claim, risk, growth))

    if not suffices(_GROWTHS[-1]):
        return None
    return _GROWTHS[bisect_left(_GROWTHS, True, key=suffices)]


def sample_notes(family: Family) -> tuple[str, ...]:
    """What a bound on this family assumes or leaves out."""
    grids = [quoted(a.pool.method) for a in family.allowances if a.count is None]
    drawn = {a.pool.method: Draws.of(a.pool) for a in family.allowances}
    notes = draw_notes(drawn)
    for allowance in family.allowances:
        draws, name = drawn[allowance.pool.method], quoted(allowance.pool.method)
        if allowance.count is None:
            continue
        if draws.has_repeats:
            notes.append(
                f"{name} repeats configurations, so a bound must hold both for its "
                f"{counted(draws.independent, 'trial')} and for their {draws.count:,} means."
            )
        if 0 < draws.count < allowance.count:
            notes.append(
                f"{name} has {counted(draws.count, 'independent draw')}, which cannot speak for "
                f"a search of {allowance.count:,}."
            )
    if grids:
        notes.append(f"The grid of {listed(grids)} stands for its own points, with fresh seeds.")
    if family.pools[0].table.params is None:
        notes.append("The parameters are not known, so repeated configurations go unnoticed.")
    return tuple(notes)


def draw_notes(drawn: Mapping[str, Draws]) -> list[str]:
    """Which of these methods' trials establish nothing, and which are only assumed independent."""

    def named(basis: Basis) -> str:
        return listed(quoted(name) for name, draws in drawn.items() if draws.basis is basis)

    notes = [
        f"{draws.logged - draws.independent:,} of the {counted(draws.logged, 'trial')} of "
        f"{quoted(name)} are adaptive, or otherwise no independent draws, and establish nothing."
        for name, draws in drawn.items()
        if not draws.basis.is_adaptive and draws.independent < draws.logged
    ]
    if names := named(Basis.TREND):
        notes.append(
            f"The scores of {names} improve with time, as an adaptive sampler's do, so those "
            "trials establish nothing."
        )
    if names := named(Basis.CLUSTERED):
        notes.append(
            f"The settings of {names} cluster, as an adaptive sampler's do and Optuna's random "
            "sampler's do not, so those trials establish nothing."
        )
    if names := named(Basis.NO_TREND):
        notes.append(
            f"The trials of {names} are assumed independent: the log does not say how they were "
            "chosen, and their scores do not improve with time."
        )
    if names := named(Basis.ASSUMED):
        notes.append(
            f"The trials of {names} are assumed independent: the log does not say how or when "
            "they were chosen."
        )
    return notes


def _tests(
    family: Family, claim: GroupClaim, risk: Fraction, growth: Fraction = Fraction(1)
) -> Iterator[_Test]:
    """At least one. The least of their bounds holds, and they need not share the risk.

    With a growth, they are those of a log that looks the same and is so many times as long.
    """
    named = [a for a in family.allowances if a.pool.method in claim.outcomes]
    claims = _readings(claim, frozenset(a.pool.method for a in named if a.count is None))
    if not claims:
        yield _Test(Fraction(0), 0, risk)
    for read in claims:
        allowances = [replace(a, pool=read.outcomes[a.pool.method].pool) for a in named]
        yield from _tests_of_reading(allowances, read, risk, growth)


@lru_cache(maxsize=4)
def _readings(claim: GroupClaim, grids: frozenset[str]) -> list[GroupClaim]:
    pools = tuple(outcomes.pool for outcomes in claim.outcomes.values())
    return [
        claim if read == pools else GroupClaim.of(claim.formula, read)
        for read in _read_pools(pools, grids)
    ]


_read_pools = lru_cache(maxsize=2)(readings)
_subset_masses = lru_cache(maxsize=4)(best_of_random_subset)


def _slopes(claim: GroupClaim) -> dict[str, int]:
    return slopes(claim.formula, next(iter(claim.outcomes.values())).pool.table.maximize)


def _tests_of_reading(
    allowances: Sequence[Allowance], claim: GroupClaim, risk: Fraction, growth: Fraction
) -> Iterator[_Test]:
    slope = _slopes(claim)
    free = [a for a in allowances if a.count is not None and a.freedom and a.keeping < 1]
    trimmed = [a for a in free if slope[a.pool.method]]
    if not all(_trimming_pays(a, growth) for a in trimmed):
        trimmed = []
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
        share, groups = _statistic(allowances, parts, claim)
        yield _Test(share, int(groups * growth), own_risk, keeps)


def _trimming_pays(allowance: Allowance, growth: Fraction) -> bool:
    """Decided by the sizes alone: a choice that looked at the scores would void the level."""
    count = allowance.count or 1
    return count > 2 or (count == 2 and len(allowance.pool) * growth >= _PAIRS_TO_TRIM)


def _kept(allowance: Allowance, slope: int) -> Fraction:
    """No weighting multiplies the chance that the claim is false by more than one over this."""
    draws = 1 if slope < 0 else allowance.count or 1
    # Past this the bound is empty anyway, and the exact power would be huge.
    if draws * (1 - allowance.keeping) > 30 or draws > len(allowance.pool):
        return Fraction(1, 2**64)
    return allowance.keeping**draws


def _rungs(risk: Fraction) -> list[tuple[Fraction, Fraction]]:
    """For a deep trim and a shallow one: the chance that it is too shallow, and its test's risk.

    The level is deep + (shallow - deep) * first risk + (1 - shallow) * second risk.
    """
    deep, shallow, second = risk / 5, min(6 * risk, (1 + risk) / 2), risk / 2
    return [(shallow, second), (deep, (risk - deep - (1 - shallow) * second) / (shallow - deep))]


def _statistic(
    allowances: Sequence[Allowance], parts: Mapping[str, range], claim: GroupClaim
) -> tuple[Fraction, int]:
    """The least share of subsets that satisfy the claim, and how many are disjoint."""
    drawn = {
        a.pool.method: (parts.get(a.pool.method, range(len(a.pool))), a.count)
        for a in allowances
        if a.count is not None
    }
    grids = Family(tuple(a for a in allowances if a.count is None))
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


def _subset_law(outcomes: Outcomes, part: range, count: int) -> Law:
    """Of the best of `count` distinct trials from a run of the pool."""
    pool = outcomes.pool
    if outcomes.columns:  # such a method is never trimmed
        return law_of(Sampling(pool, count, replacement=False), outcomes, exact=False)
    law = _subset_masses(len(part), count)
    level = pool.level[part.stop - len(law.masses) : part.stop]
    masses = np.bincount(level, law.masses, len(outcomes)).astype(np.float64, copy=False)
    return Law(masses, 1, law.error)
