"""Two methods' trials, and the questions that an audit puts to the evidence about them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal

from modalhpo.analyses.audit.question import Question
from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.chances.claims import AFFORDABLE
from modalhpo.chances.searches import AllowedDraws, Pool, SearchFamily
from modalhpo.evidence.duels import Duel
from modalhpo.evidence.fresh_duels import Counts, FreshDuel
from modalhpo.evidence.samples import Reading, Sample
from modalhpo.evidence.signs import HALF
from modalhpo.logic.selection import About

ALL = Fraction(1)
_DRAWS_FOR_EACH_TRIAL = 10
_MOST_DEFAULT_TRIALS = 5
_MOST_COST_RATIO = 10_000
_CLEAR = 1e-6
"""Rounding moves no chance this far."""


def default_trials(draws: int) -> int:
    return min(max(draws // _DRAWS_FOR_EACH_TRIAL, 1), _MOST_DEFAULT_TRIALS)


@dataclass(frozen=True, eq=False)
class Contest:
    sample: Sample
    question: Question
    margin: Fraction
    leader: Pool
    other: Pool
    wins: FreshDuel
    loses: FreshDuel
    """That the other method wins, which is more than that the leader does not."""

    @staticmethod
    def of(
        sample: Sample, question: Question, first: str, second: str, margin: Fraction
    ) -> Contest:
        """The first leads unless the second is likelier to win."""
        # The log is read in one direction only, if the leader is guessed rightly.
        ours, theirs = sorted(map(sample.pool, (first, second)), key=_good_score, reverse=True)
        wins, loses = (
            FreshDuel(sample, Duel(a.method, b.method, margin, question.metric, True), a, b)
            for a, b in ((ours, theirs), (theirs, ours))
        )
        if wins.is_paired and not wins.claim.pairing.size:
            assert sample.selection.paired
            names = f"{quoted(first)} and {quoted(second)}"
            column = quoted(sample.selection.paired.text)
            message = f"{names} share no value of {column}, so nothing can be paired"
            raise InputError("no-pairs", message, hint="leave out --paired")
        contest = Contest(sample, question, margin, ours, theirs, wins, loses)
        of_first, of_second = (wins, loses) if ours.method == first else (loses, wins)
        counts = contest.counts(contest.trials)
        leader = second if _is_likelier(of_second, of_first, counts) else first
        if leader == ours.method:
            return contest
        return Contest(sample, question, margin, theirs, ours, loses, wins)

    def __reduce__(self) -> tuple[object, ...]:
        methods = self.leader.method, self.other.method
        return Contest.of, (self.sample, self.question, *methods, self.margin)

    @property
    def about(self) -> About:
        return self.wins.readings[0].about

    @property
    def is_paired(self) -> bool:
        return self.wins.is_paired

    @cached_property
    def draws(self) -> int:
        """The fewest independent ones, in any reading that the user could choose. With equal
        costs, a draw of the cheaper method is as many trials as it can afford."""
        chosen = [reading for reading in self.wins.readings if reading.can_be_chosen]
        if not self.question.equal_cost or not all(reading.pools for reading in chosen):
            return min(reading.size for reading in chosen)
        return max(min(len(p) // self._afford[p.method] for r in chosen for p in r.pools), 1)

    @cached_property
    def trials(self) -> int:
        if self.question.trials or not self.is_tuned or self.about != "searches":
            return self.question.trials or 1
        trials, risk, pairs = default_trials(self.draws), self.question.risk, self.question.pairs
        groups = self.draws // trials
        if len(pairs) > 1 and _is_enough(groups, risk, 1) > _is_enough(groups, risk, len(pairs)):
            # No scores could pass at the level that so many pairs share. This leaves them room.
            return max(int(self.draws / (2 * math.log2(len(pairs) / risk))), 1)
        return trials

    @property
    def is_tuned(self) -> bool:
        """Whether the best of several draws means anything. The easiest split's score does not."""
        return not self.is_paired or (self.about == "searches" and not self.question.report_on)

    @property
    def larger_counts(self) -> list[int]:
        """2k, 4k, ... and n, unless the number of trials was given."""
        if self.question.trials is not None or self.draws <= self.trials or not self.is_tuned:
            return []
        doubled = (self.trials << power for power in range(1, self.draws.bit_length()))
        return [*(count for count in doubled if count < self.draws), self.draws]

    @cached_property
    def all_count(self) -> bool:
        """Whether every logged trial is an independent draw."""
        drawn = map(self.sample.draws, (self.leader, self.other))
        return all(draws.independent == draws.logged for draws in drawn)

    @cached_property
    def keeps_up(self) -> tuple[FreshDuel, FreshDuel]:
        """That the other method stays within the margin of the leader, and the converse."""
        metric = self.question.metric
        first, second = (
            FreshDuel(self.sample, Duel(a.method, b.method, self.margin, metric, False), a, b)
            for a, b in ((self.other, self.leader), (self.leader, self.other))
        )
        return first, second

    def counts(self, trials: int) -> dict[str, int]:
        """For the leader and the other method, when the dearer one gets so many."""
        if not self.question.equal_cost:
            return {self.leader.method: trials, self.other.method: trials}
        return {method: math.floor(trials * times) for method, times in self._afford.items()}

    def family(self, trials: int, overlap: Fraction = ALL) -> SearchFamily:
        ours, theirs = self.counts(trials).values()
        freedom: Literal["weighting"] | None = None if overlap == 1 else "weighting"
        leader = AllowedDraws(self.leader, ours, freedom, overlap)
        return SearchFamily((leader, AllowedDraws(self.other, theirs, freedom, overlap)))

    def chances(self, trials: int) -> tuple[float, float]:
        """That each wins on the logged trials, for showing. No verdict rests on these."""
        counts = self.counts(trials)
        return self.wins.chance(counts), self.loses.chance(counts)

    def leads(self, keeps: Fraction, risk: Fraction) -> bool:
        return self.is_established(self.wins, self.trials, keeps, risk)

    def is_close(self, keeps: Fraction, risk: Fraction) -> bool:
        return all(self.is_established(side, self.trials, keeps, risk) for side in self.keeps_up)

    def is_established(
        self,
        fresh: FreshDuel,
        trials: int,
        overlap: Fraction,
        risk: Fraction,
        readings: Iterable[Reading] | None = None,
    ) -> bool:
        """That the claim usually holds: on fresh trials, and so on the logged ones that prove
        nothing, which can still refute."""
        family = self.family(trials, overlap)
        if not fresh.is_usual(family, risk, readings):
            return False
        if self.all_count:
            return True
        from modalhpo.chances.boxes.frontier import frontier  # few audits need the boxes

        worst = frontier(family, fresh.claim.opposite, thorough=False)
        return all(corner.chance < HALF for corner in worst.corners) and all(
            fresh.claim.chance(pick).low > HALF for pick in worst.picks
        )

    def is_usual_as_logged(self, fresh: FreshDuel, trials: int, reading: Reading) -> bool:
        """On the rows of a reading that the user could choose."""
        is_other = reading.doubts and reading.pools and self.all_count
        return fresh.is_usual_as_logged(self.counts(trials), reading if is_other else None)

    @cached_property
    def _afford(self) -> dict[str, Fraction]:
        """How many trials each method gets for one of the dearer."""
        costs = {p.method: self.sample.mean_cost(p.method) or 0 for p in (self.leader, self.other)}
        cheap, dear = sorted(costs, key=costs.__getitem__)
        if costs[dear] >= _MOST_COST_RATIO * costs[cheap]:
            message = (
                f"{quoted(cheap)} costs nothing, or under 1/{_MOST_COST_RATIO:,} of {quoted(dear)}"
            )
            raise InputError("bad-cost", message, hint="leave out --equal-cost")
        # So that rounding does not take a trial from a method that is just three times as cheap.
        times = Fraction(costs[dear] / costs[cheap]).limit_denominator(10**6)
        return {method: times if method == cheap else ALL for method in costs}


def _is_enough(groups: int, risk: Fraction, pairs: int) -> bool:
    """Winning them all has the chance 2 ** -groups between equal methods."""
    return groups > 200 or 2**groups * risk.numerator > pairs * risk.denominator


def _good_score(pool: Pool) -> int:
    return int(pool.table.rank[pool.rows[len(pool) * 5 // 6]])


def _is_likelier(claim: FreshDuel, rival: FreshDuel, counts: Counts) -> bool:
    pools = [side.sample.pool(side.duel.ours) for side in (claim, rival)]
    has_score, rival_has_score = (bool(p.table.rank[p.rows[-1]]) for p in pools)
    if has_score != rival_has_score:  # on a reported column, neither would ever win
        return has_score
    if abs(lead := claim.chance(counts) - rival.chance(counts)) > _CLEAR:
        return lead > 0
    ours, theirs = (c.enclosure(counts) for c in (claim, rival))
    if ours.low <= theirs.high and theirs.low <= ours.high:
        ours, theirs = (c.enclosure(counts, None, AFFORDABLE) for c in (claim, rival))
    return ours.low > theirs.high
