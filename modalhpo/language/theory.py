"""A theory whose names and types are checked, but which has not met its data yet."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from modalhpo.base.addresses import Address
from modalhpo.base.errors import Span
from modalhpo.logic.formulas import Formula, Logic, Term
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import Exact
from modalhpo.logic.selection import Selection

Demon: TypeAlias = Literal["reruns", "abandons", "cherry_picks"]


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    UNKNOWN = "unknown"
    VACUOUS = "vacuous"
    """It holds of the trials of a log, but none of them meets a premise, or a text is misspelt."""


@dataclass(frozen=True, eq=False)
class DataFile:
    path: Path | Address
    method: str | None = None
    span: Span | None = None


@dataclass(frozen=True, eq=False)
class Data:
    """A `table` or a `log`."""

    name: Name
    files: tuple[DataFile, ...]
    selection: Selection
    confidence: Fraction | None = None
    """None for a `table`, whose rows are the whole population."""


@dataclass(frozen=True, eq=False)
class Draw:
    """One line of a search."""

    methods: tuple[Name, ...]
    counts: range | None
    """The numbers of random trials that the demon may pick from; None for `grid`."""
    where: Formula | None = None
    freedom: Literal["box", "weighting"] | None = None
    keeping: Fraction = Fraction(1)


@dataclass(frozen=True, eq=False)
class DataSearch:
    name: Name
    data: Data
    draws: tuple[Draw, ...]
    tasks_kept: Fraction = Fraction(1)
    """The demon may weight the tasks by up to one over this."""


@dataclass(frozen=True, eq=False)
class RatioSearch:
    name: Name
    trials: int
    ratio: Fraction


@dataclass(frozen=True)
class Belief:
    """`agree of groups`, or, with `vote_level`, `vote agree of groups at vote_level`."""

    agree: int = 1
    groups: int = 1
    vote_level: Fraction | None = None


@dataclass(frozen=True, eq=False)
class Stopping:
    """`believe when condition within groups`, or `believe only when`."""

    condition: Formula
    """Its variables are among `wins`, `losses` and `groups`."""
    within: int
    only: bool = False


@dataclass(frozen=True, eq=False)
class Procedure:
    name: Name
    searches: tuple[DataSearch, ...] | tuple[RatioSearch, ...]
    belief: Belief | Stopping = field(default_factory=Belief)
    demon: Demon = "reruns"


Value: TypeAlias = Exact | str | bool
"""A bare flag is True."""


class Arrows(NamedTuple):
    """Each source reaches each target."""

    sources: Sequence[int]
    targets: Sequence[int]


class Action(NamedTuple):
    world: int
    chances: Sequence[Fraction]
    """One for each target. They are not negative, and sum to 1."""
    targets: Sequence[int]
    cost: Fraction


@dataclass(frozen=True, eq=False)
class WrittenModel:
    """Arrows and actions refer to a world by its place among `worlds`, of which there are some."""

    name: Name
    worlds: Mapping[str, Mapping[str, Value]]
    relations: Mapping[str, Sequence[Arrows]]
    actions: Sequence[Action]
    in_k: bool = False
    """Whether `belief` may leave a world without a successor."""

    @property
    def first_world(self) -> Name:
        return Name(next(iter(self.worlds)))


@dataclass(frozen=True, eq=False)
class Same:
    columns: tuple[Name, ...]


@dataclass(frozen=True, eq=False)
class Where:
    """`all` is `where true`."""

    condition: Formula


@dataclass(frozen=True, eq=False)
class NearBest:
    distance: Exact


@dataclass(frozen=True, eq=False)
class TrialModel:
    name: Name
    data: Data
    relations: Mapping[str, Same | Where | NearBest]
    in_k: bool = False
    across: frozenset[str] = frozenset()
    """The relations that also lead to other methods' trials."""


Subject: TypeAlias = Procedure | WrittenModel | TrialModel


@dataclass(frozen=True, eq=False)
class Check:
    name: Name
    subject: Subject
    formula: Formula
    world: Name | None = None
    expect: Verdict = Verdict.HOLDS


@dataclass(frozen=True, eq=False)
class Show:
    name: Name
    subject: Subject
    term: Term
    world: Name | None = None


@dataclass(frozen=True, eq=False)
class Prove:
    """In `demon`, `<t>` with an undeclared t is `Within(Variable(t), ...)`."""

    name: Name
    logic: Logic
    formula: Formula
    assuming: Formula | None = None
    expect: Verdict = Verdict.HOLDS


Statement: TypeAlias = Check | Show | Prove


@dataclass(frozen=True, eq=False)
class Theory:
    path: str
    statements: tuple[Statement, ...]
    declarations: tuple[Data | DataSearch | RatioSearch | Subject, ...] = ()
    """The file's own, so that a mistake in one is reported even if no statement uses it."""
    names: tuple[str, ...] = ()
    """Of its claims and constants, for suggestions."""
