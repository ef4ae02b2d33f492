"""What a benchmark shows of two methods. Each part is worked out when it is first asked for."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from modalhpo.analyses.audit.contest import ALL
from modalhpo.analyses.audit.facts import Compared, Needed, PairVerdict, Reason, plain_dict
from modalhpo.analyses.audit.verdicts import Levels, open_doubts
from modalhpo.analyses.benchmark.standings import Standings
from modalhpo.chances.precision import Precision
from modalhpo.evidence.boards import ahead
from modalhpo.evidence.effects import Effect
from modalhpo.evidence.readings.worlds import Doubt
from modalhpo.evidence.signs import chance_won, wins_needed
from modalhpo.evidence.suites import Suite, TaskRecord
from modalhpo.logic.arrays import Floats, Mask
from modalhpo.logic.intervals import Interval

PAPER_WINS, PAPER_TASKS = 4, 5
_UNEQUAL = 1.1


class Tally(NamedTuple):
    wins: int
    losses: int
    ties: int


@dataclass(frozen=True, eq=False)
class Rivals:
    """Two methods, before the level that they share with other pairs is known."""

    suite: Suite
    leader: str
    other: str
    margin: Fraction

    @staticmethod
    def of(suite: Suite, first: str, second: str, margin: Fraction) -> Rivals:
        rivals = Rivals(suite, first, second, margin)
        return (
            Rivals(suite, second, first, margin)
            if rivals.loses[0].wins > rivals.wins[0].wins
            else rivals
        )

    @property
    def wins(self) -> list[TaskRecord]:
        return self.suite.records(self.leader, self.other, self.margin, True)

    @property
    def loses(self) -> list[TaskRecord]:
        return self.suite.records(self.other, self.leader, self.margin, True)

    @property
    def keeps_up(self) -> dict[str, list[TaskRecord]]:
        sides = (self.leader, self.other), (self.other, self.leader)
        return {
            ours: self.suite.records(ours, theirs, self.margin, False) for ours, theirs in sides
        }

    def leads(self, keeps: Fraction, risk: Fraction) -> bool:
        return all(record.is_usual(keeps, risk) for record in self.wins)

    def is_close(self, keeps: Fraction, risk: Fraction) -> bool:
        return all(r.is_usual(keeps, risk) for records in self.keeps_up.values() for r in records)


class TaskPair(Compared):
    """Two methods of a benchmark, with a `verdict` as for a `Pair`, and the leader's `record`.

    `effect` is the share of the tasks that the leader won, with an interval.
    """

    about, trials = "tasks", 1

    def __init__(self, rivals: Rivals, levels: Levels, standings: Standings) -> None:
        self._rivals, self._levels, self._standings = rivals, levels, standings
        self._overlap = standings.question.overlap
        self.leader, self.other, self.margin = rivals.leader, rivals.other, rivals.margin
        self._ours, self._theirs = map(rivals.suite.entrant, (self.leader, self.other))
        self.draws = rivals.wins[0].tasks
        """The tasks that both ran."""
        wins, losses = rivals.wins[0].wins, rivals.loses[0].wins
        self.record = Tally(wins, losses, self.draws - wins - losses)

    @property
    def chance(self) -> float:
        """The share of the tasks that the leader won."""
        return self.record.wins / max(self.draws, 1)

    @property
    def other_chance(self) -> float:
        return self.record.losses / max(self.draws, 1)

    @cached_property
    def verdict(self) -> PairVerdict:
        rivals, levels = self._rivals, self._levels
        if rivals.leads(ALL, levels.lead):
            return (
                PairVerdict.DEFENDED
                if rivals.leads(self._overlap, levels.robust)
                else PairVerdict.FRAGILE
            )
        if self.inside_each:
            return PairVerdict.FRAGILE
        return PairVerdict.EQUIVALENT if all(self.keeps_up.values()) else PairVerdict.UNDECIDED

    @cached_property
    def inside_each(self) -> bool:
        """Whether the tasks are too few for a lead, but one is established inside every one."""
        rivals = self._rivals
        if rivals.leads(ALL, self._levels.lead) or not all(
            0 < r.wins == r.tasks for r in rivals.wins
        ):
            return False
        tasks = np.flatnonzero(self.shared).tolist()
        return all(
            self._standings.leads_inside(self.leader, self.other, self.margin, t) for t in tasks
        )

    @cached_property
    def keeps_up(self) -> dict[str, bool]:
        """For each method, whether it is shown to stay within the margin of its rival."""
        if not self.margin:
            return {self.leader: False, self.other: False}
        return {
            m: all(map(self._is_close, records)) for m, records in self._rivals.keeps_up.items()
        }

    @cached_property
    def doubts(self) -> tuple[Doubt, ...]:
        """Those on whose answer the verdict depends."""
        rivals = self._rivals
        return open_doubts(
            self.verdict,
            ((records, self._strength) for records in (rivals.wins, rivals.loses)),
            ((records, self._is_close) for records in rivals.keeps_up.values() if self.margin),
        )

    @property
    def reason(self) -> Reason | None:
        if self.verdict is not PairVerdict.UNDECIDED:
            return None
        if self.doubts:
            return Reason.AMBIGUOUS
        if wins_needed(self.draws, self._levels.lead) > self.draws:
            return Reason.TOO_FEW
        return Reason.TOO_CLOSE if self.chance > 0.5 else Reason.NO_LEAD

    @cached_property
    def effect(self) -> Effect:
        """The share of tasks won."""
        if not self.draws:
            return Effect(None, None, None)
        not_won = chance_won(self.draws - self.record.wins, self.draws, self._levels.lead)
        return Effect(self.chance, float(self.chance_at_least), float(1 - not_won))

    @cached_property
    def chance_at_least(self) -> Fraction:
        """The leader's chance on a new task."""
        return min(record.at_least(ALL, self._levels.lead) for record in self._rivals.wins)

    @cached_property
    def overlap(self) -> Fraction | None:
        """The least share of the tasks, in hundredths, whose every weighting keeps the lead."""
        if not self._rivals.leads(ALL, self._levels.lead):
            return None
        least = min(record.at_least(ALL, self._levels.robust) for record in self._rivals.wins)
        return min(Fraction(math.floor(200 * (1 - least)) + 1, 100), ALL)

    @cached_property
    def shared(self) -> Mask:
        return self._ours.ran & self._theirs.ran

    @property
    def outcomes(self) -> tuple[Mask, Mask]:
        """The tasks that the leader won, and those that it lost."""
        return self._rivals.wins[0].met, self._rivals.loses[0].met

    @cached_property
    def differences(self) -> Floats:
        """For each task, how far the leader is ahead. NaN if either lacks it, or both failed."""
        with np.errstate(invalid="ignore"):
            return self._ours.scores - self._theirs.scores

    @cached_property
    def lacking(self) -> dict[str, list[str]]:
        """For each method, the tasks that only its rival ran."""
        ours, theirs = self._ours.ran, self._theirs.ran
        return {self.leader: self._named(theirs & ~ours), self.other: self._named(ours & ~theirs)}

    @cached_property
    def flip(self) -> list[str]:
        """The fewest tasks without which the leader no longer has the better record."""
        won = np.flatnonzero(self.outcomes[0])
        narrowest = won[np.argsort(self.differences[won], kind="stable")]
        return [
            self._rivals.suite.tasks[t] for t in narrowest[: self.record.wins - self.record.losses]
        ]

    @cached_property
    def cherry_picking(self) -> float | None:
        """How few tasks someone may need to try, on average, to report a paper's worth of them with
        the other method winning nearly all. It rests on the bound, since tasks are few."""
        if self.overlap is None:
            return None
        from modalhpo.chances.demons import BeliefRule, groups_to_believe  # it loads FLINT

        rule = BeliefRule(PAPER_WINS, PAPER_TASKS, "cherry_picks")
        chance = Interval.point(1 - self.chance_at_least)
        return float(groups_to_believe(rule, chance, Precision(64, 0)).low)

    @cached_property
    def winners(self) -> dict[str, str | None]:
        """By each usual summary of the shared tasks. None for a tie."""
        found = {"record": self._better(self.record.wins, self.record.losses)}
        if self.draws:
            ours, theirs = (side.scores[self.shared] for side in (self._ours, self._theirs))
            ranks = (
                -self._standings.ranks(name)[self.shared].mean()
                for name in (self.leader, self.other)
            )
            with np.errstate(all="ignore"):
                found["mean"] = self._better(ours.mean(), theirs.mean())
                found["median"] = self._better(_median(ours), _median(theirs))
            found["mean_rank"] = self._better(*ranks)
        return found

    @cached_property
    def tuned_more(self) -> tuple[str, int, int] | None:
        """The method that tried more configurations in the shared tasks, and each one's total."""
        ours, theirs = (int(side.tried[self.shared].sum()) for side in (self._ours, self._theirs))
        if max(ours, theirs) <= _UNEQUAL * min(ours, theirs) and not self.tuning_ties:
            return None
        return (self.leader, ours, theirs) if ours > theirs else (self.other, theirs, ours)

    @cached_property
    def tuning_ties(self) -> int:
        """The tasks that count as ties because the one ahead may owe it to more tuning."""
        ours, theirs, margin = self._ours.scores, self._theirs.scores, float(self.margin)
        decided = ahead(ours, theirs, margin) | ahead(theirs, ours, margin)
        return int(decided.sum()) - self.record.wins - self.record.losses

    @cached_property
    def needed(self) -> Needed:
        rivals, levels = self._rivals, self._levels
        if self.verdict not in (PairVerdict.UNDECIDED, PairVerdict.FRAGILE):
            return Needed()
        defended = _tasks_for(rivals.wins, self._overlap, levels.robust)
        if self.verdict is PairVerdict.FRAGILE:
            return Needed(defended=defended)
        close = [record for records in rivals.keeps_up.values() for record in records]
        equivalent = _tasks_for(close, self._overlap, levels.close) if self.margin else None
        return Needed(_tasks_for(rivals.wins, ALL, levels.lead), defended, equivalent)

    def to_dict(self) -> dict[str, object]:
        flip = {"count": len(self.flip), "tasks": self.flip, "before": self.leader, "after": None}
        return {
            **super().to_dict(),
            "record": self.record._asdict(),
            "flip": flip if self.flip else None,
            "cherry_picking": self.cherry_picking,
            "lacking": self.lacking,
            "winners": self.winners,
            "tuned_more": self.tuned_more and self.tuned_more[0],
            "draws_needed": plain_dict(self.needed),
        }

    def _strength(self, record: TaskRecord) -> int:
        if not record.is_usual(ALL, self._levels.lead):
            return 0
        return 1 + record.is_usual(self._overlap, self._levels.robust)

    def _is_close(self, record: TaskRecord) -> bool:
        return record.is_usual(self._overlap, self._levels.close)

    def _named(self, tasks: Mask) -> list[str]:
        return [self._rivals.suite.tasks[task] for task in np.flatnonzero(tasks).tolist()]

    def _better(self, ours: float, theirs: float) -> str | None:
        first, second = ahead(np.array([ours, theirs]), np.array([theirs, ours]), 0)
        return self.leader if first else self.other if second else None


def _median(scores: Floats) -> float:
    middle = np.sort(scores)[(len(scores) - 1) // 2 : len(scores) // 2 + 1]
    return float(middle.mean())


def _tasks_for(records: list[TaskRecord], keeps: Fraction, risk: Fraction) -> int | None:
    """For an even bet, by the normal law, with a share that is shrunk towards one half."""
    least, deviations = float(1 - keeps / 2), -NormalDist().inv_cdf(float(risk) / 2)
    share = min((record.wins + 1) / (record.tasks + 2) for record in records)
    if share <= least:
        return None
    return max(
        math.ceil(least * (1 - least) * (deviations / (share - least)) ** 2), records[0].tasks + 1
    )
