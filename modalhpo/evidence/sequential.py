"""What the groups of a run establish, by a rule that was fixed before the first of them.

The runner and the audit of its storage both decide here.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Literal, TypeAlias

import numpy as np

from modalhpo.logic.numbers import Exact, logged

Best: TypeAlias = Exact | None
"""A method's result in one group, signed so that higher is better. None if every trial failed."""
RunVerdict: TypeAlias = Literal["defended", "equivalent", "undecided"]
RunReason: TypeAlias = Literal["too close", "beaten", "unfinished", "failing", "too lax"]

_ALTERNATIVES = 64
_HALVINGS = 30
_ROOM = 1 - 1e-9  # far more than rounding takes; the checker then proves the level exactly


@dataclass(frozen=True, slots=True)
class StoppingRule:
    """Believes a claim once `needed[n]` groups support it, while only n do not.

    The numbers never fall, and with more than are listed against it, the claim is given up.
    """

    needed: tuple[int, ...]

    @staticmethod
    def fixed(agree: int, groups: int) -> StoppingRule:
        return StoppingRule((agree,) * (groups - agree + 1))

    def believes(self, support: int, groups: int) -> bool:
        return self.may_believe(support, groups) and support >= self.needed[groups - support]

    def may_believe(self, support: int, groups: int) -> bool:
        return groups - support < len(self.needed)


def calibrated(limits: Mapping[Fraction, Fraction], most_groups: int) -> StoppingRule:
    """The laxest bound on a likelihood ratio that keeps the level given for each chance.

    The ratio sets the greatest of those chances against an even mixture of all above it. So the
    rule is quick on a clear lead and patient with a slight one, without being told which to expect.
    """
    null, counts = float(max(limits)), np.arange(most_groups + 1)
    chances = null + (1 - null) * (np.arange(_ALTERNATIVES) + 0.5) / _ALTERNATIVES
    # By losses and wins. A win at most doubles a ratio, so up to 1,000 groups none overflows.
    lost, won = (
        ((1 - chances) / (1 - null)) ** counts[:, None],
        (chances / null) ** counts[:, None],
    )
    ratios, belief = np.einsum("la,wa->lw", lost, won) / _ALTERNATIVES, cache(_belief)

    def rule(bound: float) -> StoppingRule:
        needed = (ratios < math.exp(bound)).sum(axis=1)
        return StoppingRule(tuple(needed[needed + counts <= most_groups].tolist()))

    lax, strict = 0.0, 1 - math.log(min(limits.values()))  # enough, by Ville's inequality
    for _ in range(_HALVINGS):
        tried = rule(middle := (lax + strict) / 2)
        if all(belief(tried, float(q)) <= level * _ROOM for q, level in limits.items()):
            strict = middle
        else:
            lax = middle
    return rule(strict)


def _belief(rule: StoppingRule, chance: float) -> float:
    """In doubles, as a guess. A run passes each tally at most once."""
    believed, arriving = 0.0, [1.0]
    for needed in rule.needed:
        here, leaving = 0.0, []
        for wins in range(needed):
            here = here * chance + (arriving[wins] if wins < len(arriving) else 0)
            leaving.append(here * (1 - chance))
        believed, arriving = believed + here * chance, leaving
    return believed


def best_of(scores: Iterable[float], maximize: bool) -> Best:
    """A failed trial's score is NaN."""
    signed = [score if maximize else -score for score in scores if not math.isnan(score)]
    return logged(max(signed)) if signed else None


@dataclass(frozen=True, slots=True)
class RunPair:
    leader: str
    """Wins at least as many groups as `other`."""
    other: str
    verdict: RunVerdict = "undecided"
    wins: int = 0
    losses: int = 0
    close: int = 0
    """Groups in which both have a score and neither wins."""
    groups: int = 0
    reason: RunReason | None = "unfinished"
    """Why it is undecided."""

    def with_group(self, bests: Mapping[str, Best], margin: Fraction) -> RunPair:
        ours, theirs = bests[self.leader], bests[self.other]
        won, lost = _beats(ours, theirs, margin), _beats(theirs, ours, margin)
        close = self.close + (not won and not lost and ours is not None)
        sides = [(self.wins + won, self.leader), (self.losses + lost, self.other)]
        (wins, leader), (losses, other) = sorted(sides, key=lambda side: (-side[0], side[1]))
        return RunPair(leader, other, "undecided", wins, losses, close, self.groups + 1)

    def judged(self, rule: StoppingRule, margin: Fraction) -> RunPair:
        """Only a margin gives a meaning to methods being alike."""
        if rule.believes(self.wins, self.groups):
            return replace(self, verdict="defended", reason=None)
        if margin and rule.believes(self.close, self.groups):
            return replace(self, verdict="equivalent", reason=None)
        hope = max(self.wins, self.close if margin else 0)
        return self if rule.may_believe(hope, self.groups) else replace(self, reason="too close")


def _beats(ours: Best, theirs: Best, margin: Fraction) -> bool:
    if ours is None or theirs is None:
        return ours is not None
    return ours > (theirs if isinstance(theirs, float) else theirs + margin)


class Tournament:
    """Every pair of methods, each judged on its groups in their planned order.

    Which pairs go on depends only on groups that are counted, so the result is the same however
    the trials were shared out. A pair that waits skips no group, and so keeps its level.
    """

    def __init__(
        self, methods: Sequence[str], rule: StoppingRule, margin: Fraction, chance: Fraction
    ) -> None:
        self._methods, self._rule, self._margin, self._chance = methods, rule, margin, chance
        self._pairs = [RunPair(*pair) for pair in combinations(methods, 2)]

    def advance(self, bests: Mapping[str, Sequence[Best]]) -> dict[str, int]:
        """Counts what it can. Returns how many groups methods must have for it to go further."""
        while wanted := self._wanted():
            needs: dict[str, int] = {}
            for pair in (self._pairs[at] for at in wanted):
                for method in (pair.leader, pair.other):
                    needs[method] = max(needs.get(method, 0), pair.groups + 1)
            if any(len(bests[method]) < groups for method, groups in needs.items()):
                return needs
            for at in wanted:
                pair = self._pairs[at]
                group = {method: bests[method][pair.groups] for method in (pair.leader, pair.other)}
                self._pairs[at] = pair.with_group(group, self._margin).judged(
                    self._rule, self._margin
                )
        return {}

    @property
    def pairs(self) -> tuple[RunPair, ...]:
        if self._wanted():
            return tuple(self._pairs)
        return tuple(
            replace(pair, reason="beaten") if pair.reason == "unfinished" else pair
            for pair in self._pairs
        )

    def _wanted(self) -> list[int]:
        """Leads are not transitive, so the last unbeaten method must itself meet each other one."""
        unbeaten = set(self._methods) - {p.other for p in self._pairs if p.verdict == "defended"}

        def matters(pair: RunPair) -> bool:
            is_on_course = pair.leader in unbeaten and pair.wins > self._chance * pair.groups
            contenders = len(unbeaten & {pair.leader, pair.other})
            return is_on_course or contenders == 2 or contenders == len(unbeaten) == 1

        return [at for at, p in enumerate(self._pairs) if p.reason == "unfinished" and matters(p)]
