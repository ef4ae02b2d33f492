"""A pair's lead at other numbers of trials and other overlaps, and how cheaply it is undone."""

import math
from bisect import bisect_left
from decimal import ROUND_CEILING
from fractions import Fraction

from modalhpo.analyses.audit.contest import HALF, Contest
from modalhpo.analyses.audit.results import Needed, Point, Reseed, Ruling
from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.searches import Pool, group_cost
from modalhpo.evidence.confidence import growth_needed
from modalhpo.evidence.draws import configurations
from modalhpo.evidence.tails import rules_out
from modalhpo.logic.numbers import nearest_double, rounded

_ALL = Fraction(1)
_OVERLAPS = [Fraction(hundredths, 100) for hundredths in range(1, 101)]


def least_overlap(contest: Contest) -> Fraction:
    """Of a lead that is established at 100%. A higher overlap never takes a lead away."""

    def survives(overlap: Fraction) -> bool:
        return contest.is_established(contest.wins, contest.trials, overlap)

    return _OVERLAPS[bisect_left(_OVERLAPS, True, hi=len(_OVERLAPS) - 1, key=survives)]


def curve(contest: Contest, reverses_at: int | None) -> tuple[Point, ...]:
    """At 1, 2, 4, ... trials, and at the counts that the verdict names."""
    most = contest.draws or min(len(contest.leader), len(contest.other))
    counts = {most, contest.trials, reverses_at or 1, *(1 << p for p in range(most.bit_length()))}
    return tuple(_point(contest, trials) for trials in sorted(counts))


def _point(contest: Contest, trials: int) -> Point:
    chance, other_chance = contest.chances(trials, trials)
    pool, claim = (contest.leader, contest.wins)
    if other_chance > chance:
        pool, claim = contest.other, contest.loses
    if could_establish(contest, trials):
        at_overlap = contest.is_established(claim, trials, contest.question.overlap)
        if at_overlap or contest.is_established(claim, trials, _ALL):
            return Point(trials, chance, other_chance, pool.method, at_overlap)
    return Point(trials, chance, other_chance, None, False)


def could_establish(contest: Contest, trials: int) -> bool:
    """Whether a method that always won would be shown to."""
    return rules_out(HALF, _ALL, contest.draws // trials, contest.question.risk)


def reseed(contest: Contest, leader: int | None, other: int | None) -> Reseed:
    cost = group_cost(contest.unequal(leader, other).plain, exact=False)
    middle = rounded((Fraction(cost.low) + Fraction(cost.high)) / 2, 9)
    return Reseed(nearest_double(Fraction(middle)), *contest.chances(leader, other))


def full_reseed(contest: Contest) -> Reseed:
    return reseed(contest, _whole_search(contest.leader), _whole_search(contest.other))


def _whole_search(pool: Pool) -> int | None:
    """Where configurations have two seeds on average, each is rerun on one of its own.

    With only a few repeats, that would replay the log and find the same winner every time.
    """
    return None if 1 < configurations(pool) <= len(pool) / 2 else len(pool)


def outspent_at(contest: Contest) -> int | None:
    """The fewest trials, up to those logged, with which the other method wins more often than not.

    On a reported column more trials need not help, and then it may not be the fewest.
    """

    def wins(count: int) -> bool:
        pick = contest.unequal(contest.trials, count).plain
        return contest.loses.chance(pick, exact_up_to=0).low > HALF

    low, most = contest.trials, len(contest.other)
    if most <= low or (contest.question.report_on is None and not wins(most)):
        return None
    while not wins(min(2 * low, most)):
        low *= 2
        if low >= most:
            return None
    return bisect_left(range(most), True, lo=low + 1, hi=min(2 * low, most), key=wins)


def needed(contest: Contest, verdict: Ruling) -> Needed:
    overlap = contest.question.overlap
    if verdict is Ruling.FRAGILE:
        return Needed(defended=_draws_for(contest, contest.wins, overlap))
    if verdict is not Ruling.UNDECIDED:
        return Needed()
    equivalent = None
    if contest.margin:
        pools = contest.leader, contest.other
        claims = (GroupClaim.of(formula, pools) for formula in contest.held_within_margin())
        counts = [_draws_for(contest, claim, overlap) for claim in claims]
        equivalent = max(filter(None, counts)) if all(counts) else None
    fragile, defended = (_draws_for(contest, contest.wins, r) for r in (_ALL, overlap))
    return Needed(fragile, defended, equivalent)


def _draws_for(contest: Contest, claim: GroupClaim, overlap: Fraction) -> int | None:
    family = contest.family(contest.trials, overlap)
    if contest.is_established(claim, contest.trials, overlap):
        return contest.draws
    growth = growth_needed(family, claim, contest.question.risk, HALF)
    if growth is None:
        return None
    return int(rounded(Fraction(math.ceil(contest.draws * growth)), 2, ROUND_CEILING))
