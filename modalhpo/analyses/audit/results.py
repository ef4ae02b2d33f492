"""What an audit found. These hold facts only; report/ puts them into words."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from pathlib import Path

from modalhpo.analyses.audit.question import Claimed, Question
from modalhpo.analyses.inspection import Inspection
from modalhpo.chances.boxes.flips import Flip
from modalhpo.chances.searches import Limits
from modalhpo.display import Paged
from modalhpo.evidence.draws import Draws
from modalhpo.language.theory import Verdict
from modalhpo.logic.numbers import Exact, nearest_double
from modalhpo.logs.trials import TrialTable


class Ruling(StrEnum):
    DEFENDED = "defended"
    FRAGILE = "fragile"
    EQUIVALENT = "equivalent"
    UNDECIDED = "undecided"
    DECEPTIVE = "deceptive"


class Doubt(StrEnum):
    """Why a pair is undecided."""

    ADAPTIVE = "adaptive"
    """A method has no independent trials."""
    REVERSES = "reverses"
    """At a larger count the other method wins more often than not."""
    NO_LEAD = "no lead"
    """Neither wins more often than not, even on the logged trials."""
    TOO_FEW = "too few"
    """No scores could establish a lead from so few draws."""
    TOO_CLOSE = "too close"


@dataclass(frozen=True, slots=True)
class Edge:
    """A parameter whose best value is at or near an end of the range that was searched."""

    param: str
    value: Exact
    top: bool
    at_end: bool


@dataclass(frozen=True, slots=True)
class Search:
    """How one method was searched."""

    draws: Draws
    ranges: Limits
    """The parameters that it sets."""
    edges: tuple[Edge, ...]
    mean_cost: float | None


@dataclass(frozen=True, slots=True)
class Point:
    """The chances on the logged trials when each method gets so many."""

    trials: int
    chance: float
    other_chance: float
    established: str | None
    """Whose lead is established for exactly these searches."""
    at_overlap: bool
    """Whether it is also established at the overlap."""

    def to_dict(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__slots__}


@dataclass(frozen=True, slots=True)
class Reseed:
    """Running a search again, on the logged trials, until it gives the wanted winner."""

    cost: float
    """Of one run: in trials, or in the cost column's unit."""
    chance: float
    other_chance: float

    def to_dict(self) -> dict[str, object]:
        return {name: _plain(getattr(self, name)) for name in self.__slots__}


@dataclass(frozen=True, slots=True)
class Needed:
    """Estimates of the independent draws of each method, in all, that a verdict would take."""

    fragile: int | None = None
    defended: int | None = None
    equivalent: int | None = None

    def to_dict(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__slots__}


@dataclass(frozen=True, slots=True)
class Model:
    """One trial, and its value in the reported column."""

    row: int
    value: Exact | None
    settings: Mapping[str, Exact | str]

    def to_dict(self, table: TrialTable) -> dict[str, object]:
        settings = {name: _plain(value) for name, value in self.settings.items()}
        return {"place": table.place(self.row), "value": _plain(self.value), "params": settings}


@dataclass(frozen=True, slots=True)
class Tied:
    """A method's trials that tie with its best on the objective."""

    count: int
    worst: Model
    best: Model

    def to_dict(self, table: TrialTable) -> dict[str, object]:
        ends = {"worst": self.worst.to_dict(table), "best": self.best.to_dict(table)}
        return {"count": self.count, **ends}


@dataclass(frozen=True, slots=True)
class Ties:
    holds: bool
    """Whether the leader wins whichever tied models are picked. If not, its worst one and the
    other's best one break the claim."""
    leader: Tied
    other: Tied

    def to_dict(self, table: TrialTable) -> dict[str, object]:
        sides = {"leader": self.leader.to_dict(table), "other": self.other.to_dict(table)}
        return {"holds": self.holds, **sides}


@dataclass(frozen=True, slots=True)
class Holdout:
    """The lead of the best trial, against the error that the test set can hide in each score."""

    ahead: str | None
    lead: Fraction
    queries: int
    adaptive: bool
    error: Fraction
    clears: bool
    """Whether the lead is above the margin and twice the error."""

    def to_dict(self) -> dict[str, object]:
        return {name: _plain(getattr(self, name)) for name in self.__slots__}


@dataclass(frozen=True, slots=True)
class Pair:
    leader: str
    other: str
    verdict: Ruling
    doubt: Doubt | None
    trials: int
    of_studies: bool
    """Whether each of those is a whole study."""
    margin: Fraction
    draws: int
    """The smaller number of independent draws."""
    chance: float
    other_chance: float
    at_least: Fraction
    """The leader's chance on fresh trials from exactly these searches."""
    overlap: Fraction | None
    reverses_at: int | None
    """The larger count at which the other method leads; for `deceptive`, provably."""
    curve: tuple[Point, ...]
    reseed: Reseed
    """With `trials` each."""
    full_reseed: Reseed
    """Of the whole logged search."""
    outspent_at: int | None
    """With this many trials to the leader's `trials`, the other wins more often than not."""
    flip: Flip | None
    needed: Needed
    ties: Ties | None
    holdout: Holdout | None

    def to_dict(self, table: TrialTable) -> dict[str, object]:
        return {
            "leader": self.leader,
            "other": self.other,
            "verdict": str(self.verdict),
            "reason": self.doubt and str(self.doubt),
            "trials": self.trials,
            "margin": _plain(self.margin),
            "draws": self.draws,
            "chance": self.chance,
            "other_chance": self.other_chance,
            "chance_at_least": float(self.at_least),
            "overlap": _plain(self.overlap),
            "reverses_at": self.reverses_at,
            "curve": [point.to_dict() for point in self.curve],
            "reseed": self.reseed.to_dict(),
            "full_reseed": self.full_reseed.to_dict(),
            "outspent_at": self.outspent_at,
            "flip": self.flip and _flip(self.flip),
            "draws_needed": self.needed.to_dict(),
            "ties": self.ties and self.ties.to_dict(table),
            "holdout": self.holdout and self.holdout.to_dict(),
        }


@dataclass(frozen=True, slots=True)
class Order:
    """The partial order of the defended and fragile leads."""

    tiers: tuple[tuple[str, ...], ...]
    """No method has an established lead over one in an earlier tier."""
    cycles: tuple[tuple[str, ...], ...]
    """Methods whose leads go round in a circle, which share a tier."""


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Paged):
    _text, _page = "audit.screen:as_text", "pages.audit:as_html"

    inspection: Inspection
    question: Question
    searches: Mapping[str, Search]
    """For the methods that are audited."""
    pairs: tuple[Pair, ...]
    order: Order
    opposed: bool
    """Whether the reported column gets worse as the objective gets better, in every method."""
    verdicts: Mapping[str, Verdict]
    """Of the checks in the theory, by name."""
    theory_text: Callable[[Path], str]
    """The theory that was checked, as a file in the given folder."""

    @property
    def table(self) -> TrialTable:
        return self.inspection.table

    def pair_of(self, claim: Claimed) -> Pair:
        names = {claim.winner, claim.loser}
        return next(
            p for p in self.pairs if {p.leader, p.other} == names and p.margin == claim.margin
        )

    def is_met(self, claim: Claimed) -> bool:
        pair = self.pair_of(claim)
        return pair.verdict is Ruling.DEFENDED and pair.leader == claim.winner

    @property
    def exit_status(self) -> int:
        """0 if every claim is defended as stated, 3 if the rest are undecided, and else 1."""
        rest = {self.pair_of(c).verdict for c in self.question.claims if not self.is_met(c)}
        return 0 if not rest else 3 if rest == {Ruling.UNDECIDED} else 1

    def to_markdown(self) -> str:
        """A paragraph and a table for a paper's appendix."""
        return self._rendered("audit.appendix:as_markdown")

    def to_latex(self) -> str:
        """As `to_markdown`. It needs no package."""
        return self._rendered("audit.appendix:as_latex")

    def to_dict(self) -> dict[str, object]:
        question = self.question
        return {
            **self.inspection.to_dict(),
            "report_on": question.report_on,
            "overlap": float(question.overlap),
            "budget": float(question.budget),
            "level": float(question.risk),
            "searches": {name: _search(search) for name, search in self.searches.items()},
            "order": [list(tier) for tier in self.order.tiers],
            "claims": [
                {"winner": c.winner, "loser": c.loser, "met": self.is_met(c)}
                for c in question.claims
            ],
            "pairs": [pair.to_dict(self.table) for pair in self.pairs],
        }


def _search(search: Search) -> dict[str, object]:
    return {
        "sampling": str(search.draws.basis),
        "independent": search.draws.independent,
        "draws": search.draws.count,
        "ranges": _box(search.ranges),
        "edges": {edge.param: "top" if edge.top else "bottom" for edge in search.edges},
    }


def _flip(flip: Flip) -> dict[str, object]:
    return {
        "method": flip.method,
        "keeps": float(flip.keeps),
        "box": _box(flip.box),
        "before": flip.before,
        "after": flip.after,
        "exact": flip.exact,
    }


def _box(limits: Limits) -> dict[str, object]:
    return {
        name: sorted(limit) if isinstance(limit, frozenset) else list(map(_plain, limit))
        for name, limit in limits.items()
    }


def _plain(value: object) -> object:
    """JSON has no fractions and no infinities."""
    if not isinstance(value, Fraction | float):
        return value
    double = nearest_double(value)
    return repr(double) if math.isinf(double) else double
