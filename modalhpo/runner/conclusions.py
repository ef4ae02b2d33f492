"""What a finished run may be said to show."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from modalhpo.logic.numbers import Exact, logged
from modalhpo.runner.design import Design


@dataclass(frozen=True, slots=True)
class Comparison:
    leader: str
    """Wins at least as many groups as `other`."""
    other: str
    verdict: Literal["defended", "equivalent", "undecided"]
    wins: int
    losses: int
    close: int
    """Groups in which both have a score and neither wins."""

    def to_dict(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in self.__slots__}


@dataclass(frozen=True)
class DefendedRun:
    design: Design
    pairs: tuple[Comparison, ...]
    scores: Mapping[str, Sequence[float]]
    """Each method's, group after group, with NaN for a failed trial."""
    ranges: Mapping[str, Mapping[str, str]]

    @property
    def winner(self) -> str | None:
        """The method that is shown to beat every other, if one is."""
        leaders = [pair.leader for pair in self.pairs if pair.verdict == "defended"]
        rivals = len(self.design.methods) - 1
        return next((method for method in leaders if leaders.count(method) == rivals), None)

    @property
    def abstained(self) -> bool:
        return all(pair.verdict == "undecided" for pair in self.pairs)

    def __bool__(self) -> bool:
        """So that `assert run_defended(...)` fails on an abstention."""
        return not self.abstained

    def failed(self, method: str) -> int:
        return sum(map(math.isnan, self.scores[method]))

    def to_dict(self) -> dict[str, object]:
        return {
            "winner": self.winner,
            "abstained": self.abstained,
            "reason": "too lax" if self.design.is_lax else None,
            "pairs": [pair.to_dict() for pair in self.pairs],
            "methods": {
                m: {"trials": len(scores), "failed": self.failed(m), "ranges": dict(self.ranges[m])}
                for m, scores in self.scores.items()
            },
            "plan": self.design.record(),
            "vacuous": self.design.plan.vacuous,
        }


def compare(design: Design, scores: Mapping[str, Sequence[float]]) -> tuple[Comparison, ...]:
    bests = {method: _bests(design, scores[method]) for method in design.methods}

    def beats(ours: Exact | None, theirs: Exact | None) -> bool:
        if ours is None or theirs is None:
            return ours is not None
        return ours > (theirs if isinstance(theirs, float) else theirs + design.margin)

    def comparison(first: str, second: str) -> Comparison:
        groups = list(zip(bests[first], bests[second], strict=True))
        wins, losses = sum(beats(a, b) for a, b in groups), sum(beats(b, a) for a, b in groups)
        if losses > wins:
            return comparison(second, first)
        close = len(groups) - wins - losses - groups.count((None, None))
        if design.establishes(wins):
            return Comparison(first, second, "defended", wins, losses, close)
        if design.margin and design.establishes(close):
            return Comparison(first, second, "equivalent", wins, losses, close)
        return Comparison(first, second, "undecided", wins, losses, close)

    return tuple(comparison(*pair) for pair in combinations(design.methods, 2))


def _bests(design: Design, scores: Sequence[float]) -> list[Exact | None]:
    """For each group, signed so that higher is better; None if all its trials failed."""
    sign = 1 if design.direction == "maximize" else -1
    groups = (scores[at : at + design.trials] for at in range(0, design.slots, design.trials))
    finished = ([sign * score for score in group if not math.isnan(score)] for group in groups)
    return [logged(max(group)) if group else None for group in finished]
