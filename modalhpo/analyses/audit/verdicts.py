"""Each pair's verdict: the weakest that any reading of the log gives, at a level that all share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple, Protocol, TypeVar

from modalhpo.analyses.audit.contest import ALL, Contest
from modalhpo.analyses.audit.facts import PairVerdict
from modalhpo.analyses.audit.question import Question
from modalhpo.evidence.fresh import Fresh, holm
from modalhpo.evidence.fresh_duels import FreshDuel
from modalhpo.evidence.readings.worlds import Doubt
from modalhpo.evidence.samples import Reading


class Levels(NamedTuple):
    """Of the tests for each kind of conclusion."""

    lead: Fraction
    robust: Fraction
    """For a lead at the overlap."""
    close: Fraction
    """For staying within the margin."""


class UntestedPair(Protocol):
    """Two methods, on trials or on tasks, before their level is known."""

    @property
    def margin(self) -> Fraction: ...

    def leads(self, keeps: Fraction, risk: Fraction) -> bool: ...

    def is_close(self, keeps: Fraction, risk: Fraction) -> bool: ...


def levels_of(pairs: Sequence[UntestedPair], question: Question) -> Levels:
    overlap, risk = question.overlap, question.risk
    with_margin = [pair for pair in pairs if pair.margin]
    return Levels(
        holm(pairs, lambda pair, level: pair.leads(ALL, level), risk),
        holm(pairs, lambda pair, level: pair.leads(overlap, level), risk),
        holm(with_margin, lambda pair, level: pair.is_close(overlap, level), risk),
    )


def choosable(fresh: Fresh) -> list[Reading]:
    return [reading for reading in fresh.readings if reading.can_be_chosen]


@dataclass(frozen=True, eq=False)
class Judgement:
    contest: Contest
    levels: Levels

    def __reduce__(self) -> tuple[object, ...]:
        return Judgement, (self.contest, self.levels)

    @cached_property
    def established(self) -> bool:
        """The lead, for exactly these searches."""
        return self.contest.leads(ALL, self.levels.lead)

    @cached_property
    def reversals(self) -> list[tuple[int, Reading]]:
        """The larger counts at which the other method usually wins on the logged trials."""
        contest = self.contest
        readings = choosable(contest.wins)  # they are the same in both directions
        return [
            (trials, reading)
            for trials in contest.larger_counts
            for reading in readings
            if contest.is_usual_as_logged(contest.loses, trials, reading)
        ]

    @cached_property
    def proven_reversal(self) -> int | None:
        contest, counts = self.contest, dict(self.reversals) if self.established else {}
        level = self.levels.lead
        return next(
            (k for k in counts if contest.is_established(contest.loses, k, ALL, level)), None
        )

    @cached_property
    def keeps_up(self) -> dict[str, bool]:
        """For each method, whether it is shown to stay within the margin of its rival."""
        contest = self.contest
        if not contest.margin:
            return {contest.other.method: False, contest.leader.method: False}
        return {
            fresh.duel.ours: all(self._keeps_up(fresh, reading) for reading in fresh.readings)
            for fresh in contest.keeps_up
        }

    @cached_property
    def verdict(self) -> PairVerdict:
        """The first row that applies is the verdict."""
        contest = self.contest
        if self.proven_reversal:
            return PairVerdict.DECEPTIVE
        if self.established and not self.reversals:
            robust = contest.leads(contest.question.overlap, self.levels.robust)
            return PairVerdict.DEFENDED if robust and not self.is_capped else PairVerdict.FRAGILE
        return PairVerdict.EQUIVALENT if all(self.keeps_up.values()) else PairVerdict.UNDECIDED

    @cached_property
    def is_capped(self) -> bool:
        """Whether the lead may be one of given configurations only."""
        return any(map(self.contest.wins.is_capped, self.contest.wins.readings))

    @cached_property
    def open(self) -> tuple[Doubt, ...]:
        """The doubts on whose answer the verdict depends."""
        contest = self.contest
        sides = (contest.wins, contest.loses), (contest.loses, contest.wins)
        close = contest.keeps_up if contest.margin else ()
        return open_doubts(
            self.verdict,
            ((ours.readings, partial(self._strength, ours, theirs)) for ours, theirs in sides),
            ((fresh.readings, partial(self._keeps_up, fresh)) for fresh in close),
        )

    def _strength(self, ours: FreshDuel, theirs: FreshDuel, reading: Reading) -> int:
        """Of a lead in one reading: 0 for none, 1 if fragile and 2 if defended."""
        contest, trials = self.contest, self.contest.trials
        if not contest.is_established(ours, trials, ALL, self.levels.lead, [reading]):
            return 0
        for same in (r for r in choosable(theirs) if r.doubts == reading.doubts):
            if any(contest.is_usual_as_logged(theirs, k, same) for k in contest.larger_counts):
                return 0
        overlap, level = contest.question.overlap, self.levels.robust
        return 1 + (
            not ours.is_capped(reading)
            and contest.is_established(ours, trials, overlap, level, [reading])
        )

    def _keeps_up(self, fresh: FreshDuel, reading: Reading) -> bool:
        contest, overlap = self.contest, self.contest.question.overlap
        counts = contest.larger_counts if reading.can_be_chosen else []
        established = contest.is_established(
            fresh, contest.trials, overlap, self.levels.close, [reading]
        )
        return established and all(contest.is_usual_as_logged(fresh, k, reading) for k in counts)


class _Reading(Protocol):
    @property
    def doubts(self) -> tuple[Doubt, ...]: ...

    @property
    def can_be_chosen(self) -> bool: ...


W = TypeVar("W", bound=_Reading)


def open_doubts(
    verdict: PairVerdict,
    leads: Iterable[tuple[Sequence[W], Callable[[W], int]]],
    closeness: Iterable[tuple[Sequence[W], Callable[[W], int]]],
) -> tuple[Doubt, ...]:
    """Those on whose answer the verdict depends. Each claim comes with its readings, and a way
    to find its strength in one of them."""
    is_fragile = verdict is PairVerdict.FRAGILE
    claims = leads if is_fragile else chain(leads, closeness)
    found: dict[object, Doubt] = {}
    for readings, strength in claims if is_fragile or verdict is PairVerdict.UNDECIDED else ():
        for doubt in _decisive(readings, strength, int(is_fragile)):
            found.setdefault(doubt.sides, doubt)
    return tuple(found.values())


def _decisive(readings: Sequence[W], strength: Callable[[W], int], floor: int) -> Iterator[Doubt]:
    """The doubts that lift a verdict above the floor on one side only. The plain reading is first.

    A reading that cannot be chosen is there to test a lead, so one that it gives is nothing.
    """
    if len(readings) == 1:
        return
    strengths = {reading.doubts: strength(reading) for reading in readings}
    # A doubt that only another reading raises is settled with that one.
    alone = {doubts[0].sides for doubts in strengths if len(doubts) == 1}
    for reading in readings[1:]:
        before, after = strengths[reading.doubts[:-1]], strengths[reading.doubts]
        if max(before, after * reading.can_be_chosen) > max(min(before, after), floor):
            yield next(doubt for doubt in reversed(reading.doubts) if doubt.sides in alone)
