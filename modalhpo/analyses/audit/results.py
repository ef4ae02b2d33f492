"""What an audit found. It holds facts only; report/ puts them into words."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from modalhpo.analyses.audit.facts import (
    LEADS,
    Compared,
    MethodSearch,
    Order,
    PairVerdict,
    plain,
    search_dict,
)
from modalhpo.analyses.audit.pairs import Pair
from modalhpo.analyses.audit.question import Claimed, Question
from modalhpo.analyses.audit.verdicts import Levels
from modalhpo.analyses.inspection import InspectionFacts
from modalhpo.base.addresses import Address
from modalhpo.evidence.samples import Sample
from modalhpo.logic.selection import Source
from modalhpo.logs.trials import TrialTable

P = TypeVar("P", bound=Compared)


class Asked(NamedTuple):
    sources: Sequence[Source]
    options: Mapping[str, Any]
    sample: Sample
    question: Question

    @property
    def methods(self) -> list[str]:
        return self.question.methods


@dataclass(frozen=True, eq=False, repr=False)
class SharedFacts(Generic[P]):
    """What an audit of trials and one of tasks have in common."""

    sources: Sequence[Source]
    options: Mapping[str, Any]
    """The keywords that were given, so that advice can repeat them."""
    sample: Sample
    question: Question
    inspection: InspectionFacts
    levels: Levels
    pairs: tuple[P, ...]
    order: Order

    @property
    def methods(self) -> list[str]:
        return self.question.methods

    def __getstate__(self) -> dict[str, Any]:
        """A pickle has the log's rows, but no password and none of a tuner's own objects."""
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {"sources": [s._replace(data=_bare(s.data)) for s in self.sources]}

    @property
    def table(self) -> TrialTable:
        return self.inspection.table

    @cached_property
    def leads(self) -> dict[str, set[str]]:
        """For each method, those that it is shown to beat."""
        found: dict[str, set[str]] = {method: set() for method in self.methods}
        for pair in self.pairs:
            if pair.verdict in LEADS:
                found[pair.leader].add(pair.other)
        return found

    @cached_property
    def ranking(self) -> list[str]:
        """By tier, and within one by how many others a method leads in the log. Then the best
        score decides, since claims may not compare them all."""
        ahead = Counter(pair.leader for pair in self.pairs)
        bests = {m: self.table.rank[self.table.rows_of(m)].max() for m in self.methods}
        by_lead = (sorted(tier, key=lambda m: (-ahead[m], -bests[m])) for tier in self.order.tiers)
        return [method for tier in by_lead for method in tier]

    @cached_property
    def against_the_first(self) -> dict[str, P]:
        first = self.ranking[0]
        pairs = (pair for pair in self.pairs if first in (pair.leader, pair.other))
        return {pair.other if pair.leader == first else pair.leader: pair for pair in pairs}

    @cached_property
    def focus(self) -> P:
        """The pair that matters most: the highest whose claim is not met, or else the top two."""
        unmet = [self.pair_of(claim) for claim in self.question.claims if not self.is_met(claim)]
        place = {name: at for at, name in enumerate(self.ranking)}
        return min(unmet or self.pairs, key=lambda p: sorted((place[p.leader], place[p.other])))

    @property
    def winner(self) -> str | None:
        """The method with a defended lead over every other, if there is one."""
        first, others = self.ranking[0], set(self.table.method.names)
        won = (p for p in self.pairs if p.leader == first and p.verdict is PairVerdict.DEFENDED)
        return first if {first, *(pair.other for pair in won)} == others else None

    def pair_of(self, claim: Claimed) -> P:
        names = {claim.winner, claim.loser}
        return next(
            p for p in self.pairs if {p.leader, p.other} == names and p.margin == claim.margin
        )

    def claims_on(self, pair: P) -> list[Claimed]:
        return [claim for claim in self.question.claims if self.pair_of(claim) is pair]

    def is_met(self, claim: Claimed) -> bool:
        pair = self.pair_of(claim)
        if claim.kind == "no worse than":
            return pair.keeps_up[claim.winner]
        if claim.kind == "within":
            return pair.verdict is PairVerdict.EQUIVALENT
        return pair.verdict is PairVerdict.DEFENDED and pair.leader == claim.winner

    def is_settled(self, pair: P) -> bool:
        """Whether nothing is left to show of it."""
        claims = self.claims_on(pair)
        is_final = pair.verdict in (PairVerdict.DEFENDED, PairVerdict.EQUIVALENT)
        return is_final or (bool(claims) and all(map(self.is_met, claims)))

    @property
    def exit_status(self) -> int:
        """0 if every claim is met, 3 if the rest are undecided, and else 1."""
        rest = {self.pair_of(c).verdict for c in self.question.claims if not self.is_met(c)}
        return 0 if not rest else 3 if rest == {PairVerdict.UNDECIDED} else 1

    def __bool__(self) -> bool:
        """So that `assert modalhpo.audit(..., claim=...)` means what it says."""
        return self.exit_status == 0

    def to_dict(self) -> dict[str, Any]:
        question = self.question
        return {
            **self.inspection.to_dict(),
            "report_on": question.report_on,
            "overlap": float(question.overlap),
            "budget": float(question.budget),
            "level": float(self.levels.lead),
            "order": [list(tier) for tier in self.order.tiers],
            "claims": [
                {**claim._asdict(), "margin": plain(claim.margin), "met": self.is_met(claim)}
                for claim in question.claims
            ],
            "pairs": [pair.to_dict() for pair in self.pairs],
        }


@dataclass(frozen=True, eq=False, repr=False)
class AuditFacts(SharedFacts[Pair]):
    searches: Mapping[str, MethodSearch]
    """For the methods that are audited."""
    opposed: bool
    """Whether the reported column gets worse as the objective gets better, in every method."""

    def to_dict(self) -> dict[str, Any]:
        searches = {name: search_dict(search) for name, search in self.searches.items()}
        return {**super().to_dict(), "searches": searches}


def _bare(data: object) -> object:
    if isinstance(data, Address):
        return replace(data, secrets=())
    return data if isinstance(data, str | os.PathLike) else None
