"""What an audit found about two methods. Each part is worked out when it is first asked for."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property

from modalhpo.analyses.audit import scans, ties
from modalhpo.analyses.audit.contest import ALL
from modalhpo.analyses.audit.facts import (
    Compared,
    CurvePoint,
    Holdout,
    Needed,
    PairVerdict,
    Reason,
    Reseed,
    Ties,
    flip_dict,
    plain_dict,
)
from modalhpo.analyses.audit.verdicts import Judgement
from modalhpo.chances.boxes.flips import Flip, flip
from modalhpo.evidence.effects import Effect, effect_of, typical_lead
from modalhpo.evidence.hints import pairing_column
from modalhpo.evidence.readings.worlds import Doubt
from modalhpo.logic.selection import About


class Pair(Compared):
    """Two methods of a log.

    `leader` wins more often than `other` in the log, and `verdict` says whether that can be
    believed when each gets so many `trials`. An undecided pair has a `reason`. `effect` is the
    leader's typical lead, with an interval.
    """

    about: About

    def __init__(self, judged: Judgement) -> None:
        self.judged, self._contest = judged, judged.contest
        contest = judged.contest
        self.leader, self.other = contest.leader.method, contest.other.method
        self.about, self.margin = contest.about, contest.margin
        self.trials = contest.trials
        self.counts = contest.counts(contest.trials)
        """For each method. They differ from `trials` only at equal cost."""
        self.draws = contest.draws
        """The smaller number of independent draws."""
        self.paired = contest.is_paired
        self.of_studies = contest.leader.table.studied is not None and self.about != "searches"
        """Whether each draw is a whole study."""

    @property
    def verdict(self) -> PairVerdict:
        return self.judged.verdict

    @property
    def keeps_up(self) -> dict[str, bool]:
        return self.judged.keeps_up

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        return self.judged.open

    @cached_property
    def reason(self) -> Reason | None:
        if self.verdict is not PairVerdict.UNDECIDED:
            return None
        if self.doubts:
            return Reason.AMBIGUOUS
        if not self.draws:
            return Reason.ADAPTIVE
        if not scans.could_establish(self.judged, self.trials):
            return Reason.TOO_FEW
        if self.reverses_at is not None:
            return Reason.REVERSES
        return Reason.TOO_CLOSE if self.chance > 0.5 else Reason.NO_LEAD

    @cached_property
    def is_crowded_out(self) -> bool:
        """Whether the lead would be established, if the pair did not share its level."""
        contest = self._contest
        return not self.judged.established and contest.leads(ALL, contest.question.risk)

    @property
    def chance(self) -> float:
        """That the leader wins, on the logged trials."""
        return self._chances[0]

    @property
    def other_chance(self) -> float:
        return self._chances[1]

    @cached_property
    def effect(self) -> Effect:
        contest, level = self._contest, self.judged.levels.lead
        return effect_of(contest.wins, contest.loses, self.typical_lead, self.counts, level)

    @cached_property
    def typical_lead(self) -> float | None:
        """The effect's estimate, without the work of its interval."""
        return typical_lead(self._contest.wins, self.counts)

    @cached_property
    def chance_at_least(self) -> Fraction:
        """The leader's chance on fresh trials from exactly these searches."""
        contest = self._contest
        return contest.wins.at_least(contest.family(self.trials), self.judged.levels.lead)

    @cached_property
    def overlap(self) -> Fraction | None:
        return scans.least_overlap(self.judged) if self.judged.established else None

    @property
    def reverses_at(self) -> int | None:
        """The larger count at which the other method leads; for `deceptive`, provably."""
        return self.judged.proven_reversal or min(dict(self.judged.reversals), default=None)

    @cached_property
    def curve(self) -> tuple[CurvePoint, ...]:
        return scans.curve(self.judged, self.reverses_at)

    @cached_property
    def reseed(self) -> Reseed:
        return scans.reseed(self._contest)

    @cached_property
    def outspent_at(self) -> int | None:
        """With this many trials to the leader's, the other wins more often than not."""
        return scans.outspent_at(self._contest)

    @cached_property
    def flip(self) -> Flip | None:
        # The margin belongs to the reported column, and the flip to the objective.
        margin = self.margin if self._contest.question.report_on is None else Fraction(0)
        ours, theirs = map(self._contest.sample.configurations, (self.leader, self.other))
        return flip(ours, theirs, margin)

    @cached_property
    def needed(self) -> Needed:
        return scans.needed(self.judged)

    @cached_property
    def alike_within(self) -> Fraction | None:
        return scans.alike_within(self.judged, self.effect)

    @cached_property
    def pairing(self) -> tuple[str, bool] | None:
        """A column by which the two could be paired, and whether their scores go with it."""
        return (
            None if self.paired else pairing_column(self._contest.sample, self.leader, self.other)
        )

    @cached_property
    def ties(self) -> Ties | None:
        return ties.ties_of(self._contest)

    @cached_property
    def holdout(self) -> Holdout | None:
        return ties.holdout(self._contest)

    def to_dict(self) -> dict[str, object]:
        return {
            **super().to_dict(),
            "counts": {name: self.counts[name] for name in (self.leader, self.other)},
            "reverses_at": self.reverses_at,
            "curve": list(map(plain_dict, self.curve)),
            "reseed": plain_dict(self.reseed),
            "outspent_at": self.outspent_at,
            "flip": self.flip and flip_dict(self.flip),
            "draws_needed": plain_dict(self.needed),
            "ties": self.ties and self.ties.to_dict(self._contest.sample.table),
            "holdout": self.holdout and plain_dict(self.holdout),
        }

    @cached_property
    def _chances(self) -> tuple[float, float]:
        return self._contest.chances(self.trials)
