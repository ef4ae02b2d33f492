"""Two methods' trials, and the questions that an audit puts to the evidence about them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from modalhpo.analyses.audit.question import Question
from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.chances.boxes.frontier import frontier
from modalhpo.chances.claims import AFFORDABLE, GroupClaim
from modalhpo.chances.searches import AllowedDraws, Pool, SearchFamily
from modalhpo.evidence.duels import Duel
from modalhpo.evidence.fresh import Fresh
from modalhpo.evidence.samples import Reading, Sample
from modalhpo.evidence.signs import HALF
from modalhpo.logic.selection import About

ALL = Fraction(1)
_DRAWS_FOR_EACH_TRIAL = 10
_MOST_DEFAULT_TRIALS = 5
_MOST_COST_RATIO = 10_000


def default_trials(draws: int) -> int:
    return min(max(draws // _DRAWS_FOR_EACH_TRIAL, 1), _MOST_DEFAULT_TRIALS)


@dataclass(frozen=True, eq=False)
class Contest:
    sample: Sample
    question: Question
    margin: Fraction
    leader: Pool
    other: Pool
    wins: Fresh
    loses: Fresh
    """That the other method wins, which is more than that the leader does not."""

    @staticmethod
    def of(
        sample: Sample, question: Question, first: Pool, second: Pool, margin: Fraction
    ) -> Contest:
        wins, loses = (
            Fresh(
                sample,
                GroupClaim.of(
                    Duel(a.method, b.method, margin, question.metric, True).formula, (a, b)
                ),
            )
            for a, b in ((first, second), (second, first))
        )
        if wins.claim.is_paired and not wins.claim.pairing.size:
            assert sample.selection.paired
            names, column = (
                f"{quoted(first.method)} and {quoted(second.method)}",
                sample.selection.paired.text,
            )
            message = f"{names} share no value of {quoted(column)}, so nothing can be paired"
            raise InputError("no-pairs", message, hint="leave out --paired")
        contest = Contest(sample, question, margin, first, second, wins, loses)
        if _is_likelier(loses.claim, wins.claim, contest.family(contest.trials)):
            return Contest(sample, question, margin, second, first, loses, wins)
        return contest

    @property
    def about(self) -> About:
        return self.wins.readings[0].about

    @property
    def is_paired(self) -> bool:
        return self.wins.claim.is_paired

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
        return self.question.trials or (
            default_trials(self.draws) if self.is_tuned and self.about == "searches" else 1
        )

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
    def keeps_up(self) -> tuple[Fresh, Fresh]:
        """That the other method stays within the margin of the leader, and the converse."""
        first, second = (
            Fresh(
                self.sample,
                GroupClaim.of(
                    Duel(b.method, a.method, self.margin, self.question.metric, False).formula,
                    (a, b),
                ),
            )
            for a, b in ((self.leader, self.other), (self.other, self.leader))
        )
        return first, second

    def counts(self, trials: int) -> dict[str, int]:
        """For each method, when the dearer one gets so many."""
        return {method: math.floor(trials * times) for method, times in self._afford.items()}

    def family(self, trials: int, overlap: Fraction = ALL) -> SearchFamily:
        counts, pools = self.counts(trials), (self.leader, self.other)
        return SearchFamily(
            tuple(
                AllowedDraws(p, counts[p.method], "weighting" if overlap < 1 else None, overlap)
                for p in pools
            )
        )

    def unequal(self, leader: int, other: int) -> SearchFamily:
        return SearchFamily((AllowedDraws(self.leader, leader), AllowedDraws(self.other, other)))

    def chances(self, trials: int) -> tuple[float, float]:
        """That each wins on the logged trials, for showing. No verdict rests on these."""
        plain, claims = self.family(trials).plain, (self.wins.claim, self.loses.claim)
        if self.is_paired:
            wins, loses = (float(sum(claim.chance(plain, 0)) / 2) for claim in claims)
        else:
            laws = self.wins.claim.laws(plain, exact=False)
            wins, loses = (min(max(float(claim.mass(laws)), 0.0), 1.0) for claim in claims)
        return wins, loses

    def leads(self, keeps: Fraction, risk: Fraction) -> bool:
        return self.is_established(self.wins, self.trials, keeps, risk)

    def is_close(self, keeps: Fraction, risk: Fraction) -> bool:
        return all(self.is_established(side, self.trials, keeps, risk) for side in self.keeps_up)

    def is_established(
        self,
        fresh: Fresh,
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
        worst = frontier(family, fresh.claim.opposite, thorough=False)
        return all(corner.chance < HALF for corner in worst.corners) and all(
            fresh.claim.chance(pick).low > HALF for pick in worst.picks
        )

    def is_usual_as_logged(self, fresh: Fresh, trials: int, reading: Reading) -> bool:
        """On the rows of a reading that the user could choose."""
        claim, family = fresh.claim, self.family(trials)
        if reading.doubts and reading.pools and self.all_count:
            claim, family = fresh.claim_in(reading), fresh.family_in(reading, family)
        chance = claim.chance(family.plain, 0)
        if chance.low <= HALF < chance.high:
            chance = claim.chance(family.plain, AFFORDABLE)
        return chance.low > HALF

    @cached_property
    def _afford(self) -> dict[str, Fraction]:
        """How many trials each method gets for one of the dearer."""
        pools = self.leader, self.other
        if not self.question.equal_cost:
            return {pool.method: ALL for pool in pools}
        costs = {p.method: Fraction(AllowedDraws(p, 1).plain.cost(exact=True).low) for p in pools}
        cheap, dear = sorted(costs, key=costs.__getitem__)
        if costs[dear] >= _MOST_COST_RATIO * costs[cheap]:
            message = (
                f"{quoted(cheap)} costs nothing, or under 1/{_MOST_COST_RATIO:,} of {quoted(dear)}"
            )
            raise InputError("bad-cost", message, hint="leave out --equal-cost")
        return {method: costs[dear] / cost for method, cost in costs.items()}


def _is_likelier(claim: GroupClaim, rival: GroupClaim, family: SearchFamily) -> bool:
    ours, theirs = (c.chance(family.plain) for c in (claim, rival))
    if ours.low <= theirs.high and theirs.low <= ours.high:
        ours, theirs = (c.chance(family.plain, AFFORDABLE) for c in (claim, rival))
    return ours.low > theirs.high
