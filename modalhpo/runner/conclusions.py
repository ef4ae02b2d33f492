"""What a run may be said to show."""

import math
import statistics
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from itertools import combinations
from typing import Any, Literal

from modalhpo.analyses.audit.question import Claimed, claims_in
from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.evidence.sequential import RunPair, StoppingRule, Tournament
from modalhpo.language.printing import written_number
from modalhpo.logs.planned import Attempt
from modalhpo.logs.tools.optuna_ranges import Choices, Range
from modalhpo.runner.design import GroupSettings, RunDesign
from modalhpo.runner.fixed import FixedDesign
from modalhpo.runner.outcomes import MethodOutcomes
from modalhpo.runner.stopping import SequentialDesign


@dataclass(frozen=True)
class RunFacts:
    design: RunDesign
    pairs: tuple[RunPair, ...]
    scores: Mapping[str, Sequence[float]]
    """Each method's, in the groups that were counted, with NaN for a failed trial."""
    ranges: Mapping[str, Mapping[str, str]]
    study_name: str
    claims: tuple[Claimed, ...]

    @property
    def winner(self) -> str | None:
        """The method that is shown to beat every other, if one is."""
        leaders = [pair.leader for pair in self.pairs if pair.verdict == "defended"]
        rivals = len(self.design.methods) - 1
        return next((method for method in leaders if leaders.count(method) == rivals), None)

    @property
    def abstained(self) -> bool:
        return all(pair.verdict == "undecided" for pair in self.pairs)

    @property
    def groups(self) -> int:
        """How many the verdict used."""
        return max(pair.groups for pair in self.pairs)

    @property
    def theory(self) -> str:
        """What the checker proved of the design, before the first trial."""
        return self.design.theory

    def about(self, pair: RunPair) -> Literal["studies", "configurations"]:
        is_searched = self.ranges[pair.leader] and self.ranges[pair.other]
        return "studies" if is_searched else "configurations"

    def pair_of(self, claim: Claimed) -> RunPair:
        return next(p for p in self.pairs if {p.leader, p.other} == {claim.winner, claim.loser})

    def is_met(self, claim: Claimed) -> bool:
        pair = self.pair_of(claim)
        if pair.verdict == "equivalent":
            return claim.kind != "beats"
        return pair.verdict == "defended" and pair.leader == claim.winner and claim.kind != "within"

    @property
    def exit_status(self) -> int:
        """0 if every claim is met, 3 if the rest are undecided, and else 1."""
        rest = {self.pair_of(claim).verdict for claim in self.claims if not self.is_met(claim)}
        return 0 if not rest else 3 if rest == {"undecided"} else 1

    def __bool__(self) -> bool:
        """So that `assert run_defended(...)` fails on an abstention, or a claim that is not met."""
        return not self.abstained and self.exit_status == 0

    def failed(self, method: str) -> int:
        return sum(map(math.isnan, self.scores[method]))

    def forfeits(self, pair: RunPair) -> int:
        """The groups in which only the leader had a score."""
        size = self.design.trials
        ours, theirs = (
            [all(map(math.isnan, own[at * size : (at + 1) * size])) for at in range(pair.groups)]
            for own in (self.scores[pair.leader], self.scores[pair.other])
        )
        return sum(lost and not own for own, lost in zip(ours, theirs, strict=True))

    def typical(self, method: str) -> float | None:
        """The median of its groups' best scores, a failure being the worst."""
        size, scores = self.design.trials, self.scores[method]
        sign = 1 if self.design.direction == "maximize" else -1
        signed = [-math.inf if math.isnan(score) else sign * score for score in scores]
        bests = [max(signed[at : at + size]) for at in range(0, len(signed), size)]
        middle = statistics.median_low(bests or [math.inf])
        return sign * middle if math.isfinite(middle) else None

    def to_dict(self) -> dict[str, Any]:
        design = self.design
        reasons = {pair.reason for pair in self.pairs}
        return {
            "winner": self.winner,
            "abstained": self.abstained,
            "reason": reasons.pop() if len(reasons) == 1 else None,
            "groups": self.groups,
            "pairs": [
                asdict(pair)
                | {
                    "about": self.about(pair),
                    "margin": _double(design.margin),
                    "forfeits": self.forfeits(pair),
                }
                for pair in self.pairs
            ],
            "claims": [
                {**claim._asdict(), "margin": _double(claim.margin), "met": self.is_met(claim)}
                for claim in self.claims
            ],
            "methods": {
                method: {
                    "trials": len(scores),
                    "failed": self.failed(method),
                    "median_best": self.typical(method),
                    "ranges": dict(self.ranges[method]),
                }
                for method, scores in self.scores.items()
            },
            "study_name": self.study_name,
            "plan": design.record(),
            "level": float(design.level) if isinstance(design, SequentialDesign) else None,
            "vacuous": isinstance(design, FixedDesign) and design.plan.vacuous,
        }


def _double(margin: Fraction) -> float:
    """JSON has no infinity."""
    return float(min(margin, Fraction(sys.float_info.max)))


def read_claims(claim: str | Sequence[str] | None, groups: GroupSettings) -> tuple[Claimed, ...]:
    """Groups are won by the plan's margin, which can speak only for some others."""
    claims = claims_in(claim, groups.methods, groups.margin)
    for stated in claims:
        if stated.kind == "beats":
            follows = stated.margin <= groups.margin
        else:
            follows = 0 < groups.margin <= stated.margin
        if not follows:
            planned, asked = written_number(groups.margin), written_number(stated.margin)
            message = (
                f"a run with the margin {planned} cannot settle a claim about "
                f"{quoted(stated.winner)} with the margin {asked}"
            )
            raise InputError("bad-claim", message, hint=f"plan a run with margin = {asked}")
    return claims


class Referee:
    """Follows a run as its outcomes come in."""

    def __init__(self, design: RunDesign, outcomes: Sequence[MethodOutcomes]) -> None:
        self._design, self._outcomes = design, outcomes
        self._tournament, self._wanted = None, Counter[str]()
        if isinstance(design, SequentialDesign):
            self._tournament = Tournament(design.methods, design.rule, design.margin, design.chance)
        else:
            self._wanted.update(dict.fromkeys(design.methods, design.max_groups))

    def needs(self) -> dict[MethodOutcomes, int]:
        """How many groups each method must have for the run to get further. Empty at its end."""
        wanted = self._wanted
        if self._tournament and all(own.settled >= wanted[own.method] for own in self._outcomes):
            bests = {own.method: own.bests[: own.settled] for own in self._outcomes}
            wanted = self._wanted = Counter(self._tournament.advance(bests))
        return {
            own: max(wanted[own.method], len(own.bests) + 1)
            for own in self._outcomes
            if wanted[own.method] > own.settled
        }

    def broken(self) -> MethodOutcomes | None:
        """A method that the run needs, and that has stopped giving scores."""
        return next((own for own in self.needs() if own.is_broken), None)

    def result(self, study_name: str, claims: tuple[Claimed, ...]) -> RunFacts:
        pairs, scores, ranges = self._pairs(), {}, {}
        for own in self._outcomes:
            groups = max(pair.groups for pair in pairs if own.method in (pair.leader, pair.other))
            slots = groups * self._design.trials
            scores[own.method] = own.scores(range(slots))
            ranges[own.method] = _extents([own.by_slot[slot] for slot in range(slots)])
        return RunFacts(self._design, pairs, scores, ranges, study_name, claims)

    def _pairs(self) -> tuple[RunPair, ...]:
        design = self._design
        if self._tournament is not None:
            is_stopped = self.broken() is not None
            return tuple(
                replace(pair, reason="failing")
                if is_stopped and pair.reason == "unfinished"
                else pair
                for pair in self._tournament.pairs
            )
        assert isinstance(design, FixedDesign)
        tallies = [RunPair(*pair) for pair in combinations(design.methods, 2)]
        for group in range(design.max_groups):
            bests = {own.method: own.bests[group] for own in self._outcomes}
            tallies = [pair.with_group(bests, design.margin) for pair in tallies]
        if design.is_lax:
            return tuple(replace(pair, reason="too lax") for pair in tallies)
        rule = StoppingRule.fixed(design.plan.agree, design.plan.groups)
        return tuple(pair.judged(rule, design.margin) for pair in tallies)


def _extents(attempts: Sequence[Attempt]) -> dict[str, str]:
    seen: dict[str, set[Range]] = {}
    for attempt in attempts:
        for name, drawn_from in attempt.ranges.items():
            seen.setdefault(name, set()).add(drawn_from)
    return {
        name: extent(ranges.pop()) if len(ranges) == 1 else "in a range that depends on others"
        for name, ranges in sorted(seen.items())
    }


def extent(drawn_from: Range) -> str:
    if isinstance(drawn_from, Choices):
        return "in {" + ", ".join(choice.strip("'") for choice in drawn_from.spellings) + "}"
    low, high, log, step = drawn_from
    by = "" if repr(step) in ("0", "1") else f" by {step}"
    return f"from {low} to {high}{by}{' (log)' if log else ''}"
