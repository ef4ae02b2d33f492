"""A reader who looks after every group: where a run ends, and with what chance."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import InputError, Span
from modalhpo.chances.curves import NO, ONE, YES, RationalFunction, polynomial
from modalhpo.logic.arrays import Ints, Mask

GOES_ON, FOR, AGAINST, NEITHER, UNSEEN = range(5)
"""What a run does at a tally. No run comes to one that is `UNSEEN`."""
_BOTH = FOR + AGAINST  # only until the last level is marked
_BAND = 64  # groups for which the condition is evaluated at once

Condition: TypeAlias = Callable[[Ints, Ints], Mask]
"""Of wins and losses."""


class Level(NamedTuple):
    """The tallies after some number of groups, from the fewest wins that a run can have."""

    first: int
    fates: NDArray[np.int8]

    def meets(self, either: bool) -> Mask:
        met: Mask = (self.fates == FOR) | ((self.fates == AGAINST) & either)
        return met


@dataclass(frozen=True, eq=False)
class Boundary:
    levels: Sequence[Level]
    """One for each number of groups, from 0."""
    only: bool
    """Whether the claim's negation is never believed."""

    @staticmethod
    def of(holds: Condition, within: int, only: bool, span: Span | None = None) -> Boundary:
        levels = [Level(0, np.zeros(1, np.int8))]
        while len(live := np.flatnonzero(levels[-1].fates == GOES_ON)):
            check_time()
            first, groups = levels[-1].first + int(live[0]), range(len(levels), within + 1)[:_BAND]
            fates, seen = _band(holds, groups, first, live - live[0], only)
            if len(both := np.argwhere(fates == _BOTH)):
                raise _both(first + int(both[0, 1]), groups[both[0, 0]], span)
            if groups[-1] == within:
                fates[-1, fates[-1] == GOES_ON] = NEITHER
            starts, ends = seen.argmax(axis=1), seen.shape[1] - seen[:, ::-1].argmax(axis=1)
            rows = zip(fates[seen.any(axis=1)], starts.tolist(), ends.tolist(), strict=False)
            levels += [Level(first + start, row[start:end]) for row, start, end in rows]
        return Boundary(levels, only)

    @cached_property
    def belief(self) -> RationalFunction:
        """The chance that a run ends by believing the claim."""
        return RationalFunction(self._ending(False))

    @cached_property
    def length(self) -> RationalFunction:
        """The expected number of groups in a run."""
        return RationalFunction(self._length)

    @cached_property
    def fewest(self) -> int:
        """Groups before anything can be believed; or those of the longest run, if nothing can."""
        believing = (n for n, level in enumerate(self.levels) if level.meets(True).any())
        return next(believing, len(self.levels) - 1)

    @cached_property
    def is_ordered(self) -> bool:
        """Whether, after any number of groups, more wins never bring the belief less near."""
        nearness = np.array([1, 2, 0, 0])
        ranks = (nearness[level.fates[level.fates != UNSEEN]] for level in self.levels)
        return all((np.diff(rank) >= 0).all() for rank in ranks)

    def tallies(self, *fates: int) -> Iterator[tuple[int, int]]:
        """The wins and losses with one of these fates."""
        for groups, level in enumerate(self.levels):
            for wins in (level.first + np.flatnonzero(np.isin(level.fates, fates))).tolist():
                yield wins, groups - wins

    def targets(self, either: bool) -> list[tuple[int, int]]:
        """The tallies that will do and have no other below them, by rising wins."""
        least: list[tuple[int, int]] = []
        for wins, losses in sorted(self.tallies(*(FOR, AGAINST)[: 1 + either])):
            if not least or losses < least[-1][1]:
                least.append((wins, losses))
        return least

    @cached_property
    def reruns(self) -> Callable[[bool], RationalFunction]:
        """The groups drawn until a whole run believes the claim; or, if true is passed, either."""
        return cache(lambda either: RationalFunction(self._length, self._ending(either)))

    @cached_property
    def cherry_picks(self) -> Callable[[bool], RationalFunction]:
        """The groups drawn until some of them, in some order, make such a run."""
        return cache(lambda either: _wait_for(self.targets(either)))

    def _ending(self, either: bool) -> Any:
        wanted = (FOR, AGAINST)[: 1 + either]
        return polynomial({at: ways for at, (fate, ways) in self._ends.items() if fate in wanted})

    @cached_property
    def _length(self) -> Any:
        return polynomial({at: ways * sum(at) for at, (_, ways) in self._ends.items()})

    @cached_property
    def _ends(self) -> dict[tuple[int, int], tuple[int, int]]:
        """For each tally that ends a run: its fate, and how many runs come to it."""
        ends, ways, before = {}, np.ones(1, dtype=object), 0
        for groups, (first, fates) in enumerate(self.levels[1:], 1):
            check_time()
            going = ways[first - before :][: len(fates) - 1]
            ways, before = np.append(going, 0), first
            ways[1:] += going
            for place in np.flatnonzero((fates != GOES_ON) & (fates != UNSEEN)).tolist():
                ends[first + place, groups - first - place] = int(fates[place]), ways[place]
                ways[place] = 0
        return ends


def _band(
    holds: Condition, groups: range, first: int, live: Ints, only: bool
) -> tuple[NDArray[np.int8], Mask]:
    """A row for each of the next few groups: the fates from `first` wins on, and which are seen."""
    width, counts = int(live[-1]) + 1 + len(groups), np.array(groups)[:, None]
    wins = np.minimum(np.arange(first, first + width), counts)
    tallies = wins.ravel(), (counts - wins).ravel()
    fates = holds(*tallies).astype(np.int8).reshape(wins.shape) * np.int8(FOR)
    if not only:
        fates += holds(*tallies[::-1]).reshape(wins.shape) * np.int8(AGAINST)
    going, rows = sum(1 << place for place in live.tolist()), []
    for goes_on in np.packbits(fates == GOES_ON, axis=1, bitorder="little"):
        going |= going << 1
        rows.append(going.to_bytes(len(goes_on), "little"))
        going &= int.from_bytes(goes_on, "little")
    bits = np.frombuffer(b"".join(rows), np.uint8).reshape(len(groups), -1)
    seen = np.unpackbits(bits, axis=1, count=width, bitorder="little").astype(np.bool_)
    return np.where(seen, fates, np.int8(UNSEEN)), seen


def _both(wins: int, groups: int, span: Span | None) -> InputError:
    message = (
        f"at wins = {wins:,} and losses = {groups - wins:,}, "
        "this would believe both a claim and its opposite"
    )
    return InputError("no-majority", message, span, "add 'and wins > losses'")


def _wait_for(targets: Sequence[tuple[int, int]]) -> RationalFunction:
    """The expected number of tallies passed before one has all the wins and losses of a target.

    The tallies with some number of wins take 1 / q in all, and likewise for losses.
    """
    if not targets:
        return RationalFunction(ONE, 0 * ONE)
    (fewest_wins, most_losses), (most_wins, fewest_losses) = targets[0], targets[-1]
    needs = {losses: wins for wins, losses in targets}
    terms: dict[tuple[int, int], int] = {}
    ways, need = np.ones(most_wins, dtype=object), 0
    for losses in range(most_losses):
        check_time()
        need = needs.get(losses, need)
        if losses < fewest_losses:  # both strips have counted these
            terms |= {(wins, losses): -ways[wins] for wins in range(fewest_wins)}
        else:
            terms |= {(wins, losses): ways[wins] for wins in range(fewest_wins, need)}
        ways = np.cumsum(ways[: need or None])
    yes, no = YES if fewest_wins else ONE, NO if fewest_losses else ONE
    return RationalFunction(
        polynomial(terms) * yes * no + fewest_wins * no + fewest_losses * yes, yes * no
    )
