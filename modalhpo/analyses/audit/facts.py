"""The parts of an audit's result. These hold facts only; report/ puts them into words."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass
from enum import StrEnum
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal

from modalhpo.chances.boxes.flips import Flip
from modalhpo.chances.searches import Limits
from modalhpo.evidence.effects import Effect
from modalhpo.evidence.readings.worlds import Doubt, columns_of
from modalhpo.evidence.samples import Draws
from modalhpo.logic.numbers import Exact, nearest_double
from modalhpo.logic.selection import About
from modalhpo.logs.trials import TrialTable


class PairVerdict(StrEnum):
    """What an audit says of two methods."""

    DEFENDED = "defended"
    FRAGILE = "fragile"
    EQUIVALENT = "equivalent"
    UNDECIDED = "undecided"
    DECEPTIVE = "deceptive"


LEADS = PairVerdict.DEFENDED, PairVerdict.FRAGILE


class Reason(StrEnum):
    """Why a pair is undecided."""

    AMBIGUOUS = "ambiguous"
    """The verdict depends on what the rows mean."""
    ADAPTIVE = "adaptive"
    """A method has no independent trials."""
    REVERSES = "reverses"
    """At a larger count the other method wins more often than not."""
    NO_LEAD = "no lead"
    """Neither wins more often than not, even on the logged trials."""
    TOO_FEW = "too few"
    """No scores could establish a lead from so few draws."""
    TOO_CLOSE = "too close"


class Compared:
    """Two methods and their verdict, on trials or on tasks."""

    leader: str
    """The one that wins more often in the log, whatever the verdict."""
    other: str
    margin: Fraction
    about: About | Literal["tasks"]
    trials: int
    draws: int

    if TYPE_CHECKING:  # subclasses work these out when they are first asked for

        @property
        def verdict(self) -> PairVerdict: ...
        @property
        def reason(self) -> Reason | None: ...
        @property
        def doubts(self) -> tuple[Doubt, ...]: ...
        @property
        def keeps_up(self) -> Mapping[str, bool]: ...
        @property
        def effect(self) -> Effect: ...
        @property
        def chance(self) -> float: ...
        @property
        def other_chance(self) -> float: ...
        @property
        def chance_at_least(self) -> Fraction: ...
        @property
        def overlap(self) -> Fraction | None: ...

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.leader!r} against {self.other!r}, {self.verdict}>"

    @property
    def open(self) -> list[str]:
        """The columns on whose meaning the verdict depends."""
        return columns_of(self.doubts)

    def as_row(self) -> dict[str, object]:
        estimate, low, high = astuple(self.effect)
        return Compared.to_dict(self) | {"effect": estimate, "effect_low": low, "effect_high": high}

    def to_dict(self) -> dict[str, object]:
        return {
            "leader": self.leader,
            "other": self.other,
            "verdict": str(self.verdict),
            "reason": self.reason and str(self.reason),
            "about": self.about,
            "open": self.open,
            "effect": asdict(self.effect),
            "trials": self.trials,
            "margin": plain(self.margin),
            "draws": self.draws,
            "chance": self.chance,
            "other_chance": self.other_chance,
            "chance_at_least": float(self.chance_at_least),
            "overlap": plain(self.overlap),
        }


@dataclass(frozen=True, slots=True)
class Edge:
    """A parameter whose best value is at or near an end of the range that was searched."""

    param: str
    value: Exact
    top: bool
    at_end: bool


@dataclass(frozen=True, slots=True)
class MethodSearch:
    """How one method was searched."""

    draws: Draws
    ranges: Limits
    """The parameters that it sets."""
    edges: tuple[Edge, ...]
    mean_cost: float | None
    configurations: int
    """Among all its trials."""


@dataclass(frozen=True, slots=True)
class CurvePoint:
    """The chances on the logged trials when each method gets so many."""

    trials: int
    chance: float
    other_chance: float
    established: str | None
    """Whose lead is established for exactly these searches."""
    at_overlap: bool
    """Whether it is also established at the overlap."""


@dataclass(frozen=True, slots=True)
class Reseed:
    """Running a search again, on the logged trials, until it gives the wanted winner."""

    cost: float
    """Of one run: in trials, or in the cost column's unit."""
    chance: float
    other_chance: float


@dataclass(frozen=True, slots=True)
class Needed:
    """Estimates of the independent draws of each method, in all, that a verdict would take."""

    fragile: int | None = None
    defended: int | None = None
    equivalent: int | None = None


@dataclass(frozen=True, slots=True)
class TiedModel:
    """One trial, and its value in the reported column."""

    row: int
    value: Exact | None
    settings: Mapping[str, Exact | str]

    def to_dict(self, table: TrialTable) -> dict[str, object]:
        settings = {name: plain(value) for name, value in self.settings.items()}
        return {"place": table.place(self.row), "value": plain(self.value), "params": settings}


@dataclass(frozen=True, slots=True)
class Tied:
    """A method's trials that tie with its best on the objective."""

    count: int
    worst: TiedModel
    best: TiedModel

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


@dataclass(frozen=True, slots=True)
class Order:
    """The partial order of the defended and fragile leads."""

    tiers: tuple[tuple[str, ...], ...]
    """No method has an established lead over one in an earlier tier."""
    cycles: tuple[tuple[str, ...], ...]
    """Methods whose leads go round in a circle, which share a tier."""


def search_dict(search: MethodSearch) -> dict[str, object]:
    return {
        "sampling": str(search.draws.basis),
        "independent": search.draws.independent,
        "draws": search.draws.count,
        "ranges": _box(search.ranges),
        "edges": {edge.param: "top" if edge.top else "bottom" for edge in search.edges},
    }


def flip_dict(flip: Flip) -> dict[str, object]:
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
        name: sorted(limit) if isinstance(limit, frozenset) else list(map(plain, limit))
        for name, limit in limits.items()
    }


def plain_dict(facts: Any) -> dict[str, object]:
    return {name: plain(getattr(facts, name)) for name in facts.__slots__}


def plain(value: object) -> object:
    """JSON has no fractions and no infinities."""
    if not isinstance(value, Fraction | float):
        return value
    double = nearest_double(value)
    return repr(double) if math.isinf(double) else double
