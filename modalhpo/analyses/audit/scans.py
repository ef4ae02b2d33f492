"""A pair's lead at other numbers of trials, overlaps and margins, and how cheaply it is undone."""

import math
from bisect import bisect_left
from collections.abc import Collection
from decimal import ROUND_CEILING
from fractions import Fraction

import numpy as np

from modalhpo.analyses.audit.contest import ALL, Contest
from modalhpo.analyses.audit.facts import CurvePoint, Needed, PairVerdict, Reseed
from modalhpo.analyses.audit.ties import compared
from modalhpo.analyses.audit.verdicts import Judgement
from modalhpo.chances.searches import group_cost
from modalhpo.evidence.effects import Effect
from modalhpo.evidence.fresh_duels import FreshDuel
from modalhpo.evidence.signs import HALF, wins_exceed
from modalhpo.evidence.tails import rules_out
from modalhpo.logic.numbers import nearest_double, rounded

_OVERLAPS = [Fraction(hundredths, 100) for hundredths in range(1, 101)]


def least_overlap(judged: Judgement) -> Fraction:
    """Of a lead that is established at 100%. A higher overlap never takes a lead away."""
    contest = judged.contest

    def survives(overlap: Fraction) -> bool:
        return contest.is_established(contest.wins, contest.trials, overlap, judged.levels.robust)

    return _OVERLAPS[bisect_left(_OVERLAPS, True, hi=len(_OVERLAPS) - 1, key=survives)]


def curve(judged: Judgement, reverses_at: int | None) -> tuple[CurvePoint, ...]:
    """At 1, 2, 4, ... trials, and at the counts that the verdict names."""
    contest = judged.contest
    most = (
        (contest.draws or min(len(contest.leader), len(contest.other))) if contest.is_tuned else 1
    )
    counts = {most, contest.trials, reverses_at or 1, *(1 << p for p in range(most.bit_length()))}
    return tuple(_point(judged, trials) for trials in sorted(counts))


def _point(judged: Judgement, trials: int) -> CurvePoint:
    contest, levels = judged.contest, judged.levels
    chance, other_chance = contest.chances(trials)
    pool, fresh = (
        (contest.other, contest.loses) if other_chance > chance else (contest.leader, contest.wins)
    )
    if could_establish(judged, trials) and contest.is_established(fresh, trials, ALL, levels.lead):
        at_overlap = contest.is_established(fresh, trials, contest.question.overlap, levels.robust)
        return CurvePoint(trials, chance, other_chance, pool.method, at_overlap)
    return CurvePoint(trials, chance, other_chance, None, False)


def could_establish(judged: Judgement, trials: int) -> bool:
    """Whether a method that always won would be shown to."""
    draws, level = judged.contest.draws, judged.levels.lead
    if judged.contest.is_paired and trials == 1:
        return wins_exceed(draws, draws, level)
    return rules_out(HALF, ALL, draws // trials, level)


def reseed(contest: Contest) -> Reseed:
    cost = group_cost(contest.family(contest.trials).plain, exact=False)
    middle = rounded((Fraction(cost.low) + Fraction(cost.high)) / 2, 9)
    return Reseed(nearest_double(Fraction(middle)), *contest.chances(contest.trials))


def outspent_at(contest: Contest) -> int | None:
    """The fewest trials, up to those logged, with which the other method wins more often than not.

    On a reported column more trials need not help, and then it may not be the fewest.
    """
    counts = contest.counts(contest.trials)

    def wins(count: int) -> bool:
        return contest.loses.is_usual_as_logged({**counts, contest.other.method: count})

    low, most = counts[contest.other.method], len(contest.other)
    if contest.is_paired or most <= low or (contest.question.report_on is None and not wins(most)):
        return None
    while not wins(min(2 * low, most)):
        low *= 2
        if low >= most:
            return None
    return bisect_left(range(most), True, lo=low + 1, hi=min(2 * low, most), key=wins)


def needed(judged: Judgement) -> Needed:
    contest, levels, overlap = judged.contest, judged.levels, judged.contest.question.overlap
    if judged.verdict not in (PairVerdict.FRAGILE, PairVerdict.UNDECIDED):
        return Needed()
    defended = _draws_for(contest, contest.wins, overlap, levels.robust)
    if judged.verdict is PairVerdict.FRAGILE:
        return Needed(defended=defended)
    equivalent = _draws_to_keep_up(judged, contest.keeps_up) if contest.margin else None
    return Needed(_draws_for(contest, contest.wins, ALL, levels.lead), defended, equivalent)


def needed_to_keep_up(
    judged: Judgement, methods: Collection[str]
) -> tuple[int | None, Fraction | None]:
    """For these methods to be shown within the margin: the draws, and else the overlap that would
    do."""
    contest, level = judged.contest, judged.levels.close
    sides = [side for side in contest.keeps_up if side.duel.ours in methods]

    def survives(overlap: Fraction) -> bool:
        return all(contest.is_established(side, contest.trials, overlap, level) for side in sides)

    least = bisect_left(_OVERLAPS, True, key=survives)
    return _draws_to_keep_up(judged, sides), next(iter(_OVERLAPS[least:]), None)


def _draws_to_keep_up(judged: Judgement, sides: Collection[FreshDuel]) -> int | None:
    contest, level = judged.contest, judged.levels.close
    counts = [_draws_for(contest, side, contest.question.overlap, level) for side in sides]
    return max(filter(None, counts)) if all(counts) else None


def _draws_for(contest: Contest, fresh: FreshDuel, overlap: Fraction, risk: Fraction) -> int | None:
    if contest.is_established(fresh, contest.trials, overlap, risk):
        return contest.draws
    growth = fresh.growth_needed(contest.family(contest.trials, overlap), risk)
    if growth is None:
        return None
    return int(rounded(Fraction(math.ceil(contest.draws * growth)), 2, ROUND_CEILING))


def alike_within(judged: Judgement, effect: Effect) -> Fraction | None:
    """A round margin, if one is found, within which the two are equivalent as the log stands."""
    contest = judged.contest
    if effect.low is None or effect.high is None:
        return None
    widest = Fraction(max(abs(effect.low), abs(effect.high)) or 1e-6)
    scores = compared(contest.sample.table, contest.question).low[
        np.r_[contest.leader.rows, contest.other.rows]
    ]
    spread = np.ptp(np.quantile(scores[np.isfinite(scores)], [0.1, 0.9]))
    for times in (Fraction(9, 8), Fraction(3, 2), Fraction(2), Fraction(3)):
        margin = Fraction(rounded(widest * times, 2, ROUND_CEILING))
        if margin > 0.8 * spread > 0:  # within that, nearly any two trials are alike
            return None
        wider = Contest.of(contest.sample, contest.question, *contest.wins.duel[:2], margin)
        if Judgement(wider, judged.levels).verdict is PairVerdict.EQUIVALENT:
            return margin
    return None
