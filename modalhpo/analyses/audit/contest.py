"""Two methods' logged trials, and the chances that each wins."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from modalhpo.analyses.audit.question import Claimed, Question
from modalhpo.chances.boxes.frontier import frontier
from modalhpo.chances.claims import AFFORDABLE, GroupClaim
from modalhpo.chances.searches import Allowance, Family, Pool
from modalhpo.evidence.confidence import chance_exceeds
from modalhpo.evidence.draws import Draws
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula

HALF = Fraction(1, 2)
_DRAWS_FOR_EACH_TRIAL = 20
_MOST_DEFAULT_TRIALS = 5


@dataclass(frozen=True, eq=False)
class Contest:
    question: Question
    margin: Fraction
    leader: Pool
    other: Pool
    draws: int
    all_count: bool
    """Whether every logged trial is an independent draw."""
    trials: int
    wins: GroupClaim
    loses: GroupClaim
    """That the other method wins, which is more than that the leader does not."""
    _chances: dict[tuple[int | None, int | None], tuple[float, float]] = field(default_factory=dict)

    @staticmethod
    def of(
        pair: Claimed, pools: Mapping[str, Pool], drawn: Mapping[str, Draws], question: Question
    ) -> Contest:
        first, second = pools[pair.winner], pools[pair.loser]
        both = drawn[pair.winner], drawn[pair.loser]
        draws = min(d.count for d in both)
        default = min(max(draws // _DRAWS_FOR_EACH_TRIAL, 1), _MOST_DEFAULT_TRIALS)
        trials = question.trials or default
        wins, loses = (
            GroupClaim.of(_beats(a.method, b.method, pair.margin, question), (a, b))
            for a, b in ((first, second), (second, first))
        )
        if _is_likelier(loses, wins, Family((Allowance(first, trials), Allowance(second, trials)))):
            first, second, wins, loses = second, first, loses, wins
        all_count = all(d.independent == d.logged for d in both)
        return Contest(question, pair.margin, first, second, draws, all_count, trials, wins, loses)

    @property
    def larger_counts(self) -> list[int]:
        """2k, 4k, ... and n, unless the number of trials was given."""
        if self.question.trials is not None or self.draws <= self.trials:
            return []
        doubled = (self.trials << power for power in range(1, self.draws.bit_length()))
        return [*(count for count in doubled if count < self.draws), self.draws]

    def family(self, trials: int, overlap: Fraction = Fraction(1)) -> Family:
        pools = self.leader, self.other
        if overlap == 1:
            return Family(tuple(Allowance(pool, trials) for pool in pools))
        return Family(tuple(Allowance(pool, trials, "weighting", overlap) for pool in pools))

    def unequal(self, leader: int | None, other: int | None) -> Family:
        return Family((Allowance(self.leader, leader), Allowance(self.other, other)))

    def chances(self, leader: int | None, other: int | None) -> tuple[float, float]:
        """That each wins with so many trials, for showing. No verdict rests on these."""
        if (leader, other) not in self._chances:
            laws = self.wins.laws(self.unequal(leader, other).plain, exact=False)
            wins, loses = (min(max(float(c.mass(laws)), 0.0), 1.0) for c in (self.wins, self.loses))
            self._chances[leader, other] = wins, loses
        return self._chances[leader, other]

    def is_established(self, claim: GroupClaim, trials: int, overlap: Fraction) -> bool:
        """As the checker would find `chance(claim) > 1/2` on the log."""
        family = self.family(trials, overlap)
        if not chance_exceeds(family, claim, self.question.risk, HALF):
            return False
        if self.all_count:
            return True
        # The trials that prove nothing can still refute.
        worst = frontier(family, claim.opposite, thorough=False)
        return all(corner.chance < HALF for corner in worst.corners) and all(
            claim.chance(pick).low > HALF for pick in worst.picks
        )

    def held_within_margin(self) -> tuple[Formula, Formula]:
        """For each method in turn, that it does not win and that its rival did not fail."""
        return (
            self._within(self.wins.formula, self.leader.method, self.other.method),
            self._within(self.loses.formula, self.other.method, self.leader.method),
        )

    def _within(self, wins: Formula, winner: str, loser: str) -> Formula:
        if (column := self.question.report_on) is not None:
            return _reported(winner, loser, column, self.margin, self.question.higher, False)
        worst = f.Number(float("-inf" if self.question.higher else "inf"))
        finished = f.Compare(">=" if self.question.higher else "<=", f.Best(loser), worst)
        return f.And((f.Not(wins), finished))


def _beats(winner: str, loser: str, margin: Fraction, question: Question) -> Formula:
    if question.report_on is None:
        return f.Beats(winner, loser, margin)
    return _reported(winner, loser, question.report_on, margin, question.higher, True)


def _reported(
    winner: str, loser: str, column: str, margin: Fraction, higher: bool, wins: bool
) -> Formula:
    """A comparison with a failed or missing value is false, whichever way it points."""
    more, less = (winner, loser) if higher else (loser, winner)
    limit: f.Term = f.Best(less, column)
    if margin:
        limit = f.Arithmetic("+", limit, f.Number(margin))
    return f.Compare(">" if wins else "<=", f.Best(more, column), limit)


def _is_likelier(claim: GroupClaim, rival: GroupClaim, family: Family) -> bool:
    ours, theirs = (c.chance(family.plain) for c in (claim, rival))
    if ours.low <= theirs.high and theirs.low <= ours.high:
        ours, theirs = (c.chance(family.plain, AFFORDABLE) for c in (claim, rival))
    return ours.low > theirs.high
