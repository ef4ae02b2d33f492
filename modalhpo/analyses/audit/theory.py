"""An audit as a theory, which the checker and a second solver can then confirm."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any

from modalhpo.analyses.audit.contest import ALL
from modalhpo.analyses.audit.facts import Compared
from modalhpo.analyses.audit.pairs import Pair
from modalhpo.analyses.audit.question import Claimed
from modalhpo.analyses.audit.results import AuditFacts, SharedFacts
from modalhpo.analyses.audit.ties import tie_condition
from modalhpo.analyses.audit.verdicts import choosable
from modalhpo.analyses.benchmark.analysis import BenchmarkFacts
from modalhpo.base.addresses import Address
from modalhpo.base.files import FilePath
from modalhpo.checking.theories import check_theory
from modalhpo.evidence.duels import Duel
from modalhpo.evidence.fresh import Fresh
from modalhpo.evidence.samples import Sample
from modalhpo.evidence.signs import HALF
from modalhpo.language.theory import (
    Check,
    Data,
    DataFile,
    DataSearch,
    Draw,
    Procedure,
    Theory,
    Verdict,
)
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula
from modalhpo.logic.names import Name
from modalhpo.logic.selection import Selection, Source

SAMPLE, POPULATION = "trials", "logged"
"""The names of the log, and of the same rows as a table."""
_NEARLY_ALL = Fraction(999, 1000)
"""Reruns defend no lead of methods at any overlap. The checker tells by the freedom to reweight."""
_Stated = tuple[Check, bool]
"""A check, and whether a claim needs it to come out as it expects."""


def checked(audit: AuditFacts | BenchmarkFacts, certificates: FilePath | None) -> list[Check]:
    """What a claim needs is expected, so a failed gate fails. The rest expect what they gave."""
    logs, stated = _Logs(audit), list[_Stated]()
    pairs: Sequence[Compared] = audit.pairs
    for pair, words in zip(pairs, _words(pairs), strict=True):
        if isinstance(audit, AuditFacts) and isinstance(pair, Pair):
            stated += _Section(audit, logs, pair, *words).checks()
        else:
            stated += _across_tasks(audit, logs, pair, words)
    theory = Theory("<audit>", tuple(check for check, _ in stated))
    results = check_theory(theory, logs.samples, certificates=certificates).results
    return [
        check if is_needed else replace(check, expect=result.verdict or Verdict.UNKNOWN)
        for (check, is_needed), result in zip(stated, results, strict=True)
    ]


def data_of(
    name: str, sources: Sequence[Source], selection: Selection, risk: Fraction | None
) -> Data:
    """With no risk, a table. A source that is in memory has no file in it."""
    files = tuple(DataFile(path, s.method) for s in sources if (path := path_of(s)))
    return Data(Name(name), files, selection, risk and 1 - risk)


def path_of(source: Source) -> Path | Address | None:
    if isinstance(source.data, Address):
        return source.data
    return Path(source.data) if isinstance(source.data, str | os.PathLike) else None


class _Logs:
    """The audit's log, declared once for each level and each reading that a check needs."""

    def __init__(self, audit: SharedFacts[Any]) -> None:
        self._audit, self._declared = audit, dict[tuple[Selection, Fraction | None], Data]()
        self.samples: dict[str, Sample] = {}

    def data(self, risk: Fraction | None, selection: Selection | None = None) -> Data:
        sample = self._audit.sample
        selection = selection or sample.selection
        if (selection, risk) not in self._declared:
            stem = POPULATION if risk is None else SAMPLE
            name = next(n for n in _numbered(stem) if n not in self.samples)
            self._declared[selection, risk] = data_of(name, self._audit.sources, selection, risk)
            is_plain = selection == sample.selection
            self.samples[name] = sample if is_plain else Sample.read(self._audit.sources, selection)
        return self._declared[selection, risk]


@dataclass(frozen=True, eq=False)
class _Section:
    """The part of the theory about one pair."""

    audit: AuditFacts
    logs: _Logs
    pair: Pair
    leader: str
    other: str
    """The methods as parts of a name. No other section has both."""

    def checks(self) -> Iterator[_Stated]:
        contest, levels, pair = self.pair.judged.contest, self.audit.levels, self.pair
        claims = self.audit.claims_on(pair)
        ahead, behind = (
            any(c.kind == "beats" and c.winner == m for c in claims)
            for m in (pair.leader, pair.other)
        )
        wins = f.Claim(f"{self.leader}_beats_{self.other}", contest.wins.claim.formula)
        loses = f.Claim(f"{self.other}_beats_{self.leader}", contest.loses.claim.formula)
        lead, reverse = f"{self.leader}_leads_{self.other}", f"{self.other}_leads_{self.leader}"
        same = self._procedure("same", self.logs.data(levels.lead), pair.trials)
        near = self._procedure("near", self.logs.data(levels.robust), pair.trials, free=True)
        yield _usually(lead, same, wins), ahead
        yield _usually(f"{lead}_at_overlap", near, wins), ahead
        if behind:
            yield _usually(f"{reverse}_at_overlap", near, loses), True
        for tag, larger in self._larger(contest.loses, "", levels.lead):
            check = _usually(f"{reverse}_with_{tag}", larger, loses)
            yield replace(check, expect=Verdict.FAILS), ahead
        if pair.margin:
            close = self._procedure("close", self.logs.data(levels.close), pair.trials, free=True)
            sides = (pair.other, self.other, self.leader), (pair.leader, self.leader, self.other)
            for (method, ours, theirs), fresh in zip(sides, contest.keeps_up, strict=True):
                name, claim = f"{ours}_keeps_up_with_{theirs}", fresh.claim.formula
                needs = _must_keep_up(method, claims)
                yield _usually(name, close, claim), needs
                for tag, larger in self._larger(fresh, f"{ours}_close_", None):
                    yield _usually(f"{name}_with_{tag}", larger, claim), needs
        if contest.question.report_on is not None and not pair.paired:
            yield from self._tie_checks(f"{lead}_in_every_tie", wins)

    def _larger(
        self, fresh: Fresh, kind: str, risk: Fraction | None
    ) -> Iterator[tuple[str, Procedure]]:
        """At each larger count, in each reading that the user could choose."""
        contest = self.pair.judged.contest
        readings = choosable(fresh) if contest.all_count else fresh.readings[:1]
        for at, reading in enumerate(readings):
            for trials in contest.larger_counts:
                tag = f"{trials}_reading_{at + 1}" if at else str(trials)
                data = self.logs.data(None if at else risk, reading.selection)
                yield tag, self._procedure(f"{kind}{tag}", data, trials)

    def _tie_checks(self, name: str, wins: Formula) -> Iterator[_Stated]:
        contest = self.pair.judged.contest
        draws = [
            Draw((Name(pool.method),), range(1, 2), condition)
            for pool in (contest.leader, contest.other)
            if (condition := tie_condition(pool, contest.question.tie_tolerance))
        ]
        if len(draws) == 2:
            always = f.Compare("==", f.Chance(wins), f.Number(Fraction(1)))
            yield Check(Name(name), self._named("tied", self.logs.data(None), draws), always), False

    def _procedure(self, kind: str, data: Data, trials: int, free: bool = False) -> Procedure:
        counts = self.pair.judged.contest.counts(trials)
        methods: dict[int, list[Name]] = {}
        for method in (self.pair.leader, self.pair.other):
            methods.setdefault(counts[method], []).append(Name(method))
        draws = [Draw(tuple(names), range(k, k + 1)) for k, names in methods.items()]
        if free:
            keeping = self.audit.question.overlap
            if keeping == 1 and kind == "near" and self.pair.judged.is_capped:
                keeping = _NEARLY_ALL
            draws = [replace(draw, freedom="weighting", keeping=keeping) for draw in draws]
        return self._named(kind, data, draws)

    def _named(self, kind: str, data: Data, draws: Sequence[Draw]) -> Procedure:
        name = Name(f"{self.leader}_{self.other}_{kind}")
        return Procedure(name, (DataSearch(name, data, tuple(draws)),))


def _usually(name: str, procedure: Procedure, claim: Formula) -> Check:
    return Check(Name(name), procedure, f.Compare(">", f.Chance(claim), f.Number(HALF)))


def _numbered(stem: str) -> Iterator[str]:
    return (f"{stem}{number}" if number > 1 else stem for number in count(1))


def _across_tasks(
    audit: SharedFacts[Any], logs: _Logs, pair: Compared, words: tuple[str, str]
) -> Iterator[_Stated]:
    question, levels, claims = audit.question, audit.levels, audit.claims_on(pair)
    selection = replace(audit.sample.selection, average_repeats=True)
    draws = (Draw((Name(pair.leader), Name(pair.other)), None),)

    def procedure(kind: str, risk: Fraction, kept: Fraction) -> Procedure:
        name = Name(f"{'_'.join(words)}_{kind}")
        return Procedure(name, (DataSearch(name, logs.data(risk, selection), draws, kept),))

    same, near = (
        procedure("same", levels.lead, ALL),
        procedure("near", levels.robust, question.overlap),
    )
    close = procedure("close", levels.close, question.overlap) if pair.margin else None
    sides = list(zip((pair.leader, pair.other), words, strict=True))
    for (ours, our_word), (theirs, their_word) in (sides, sides[::-1]):
        duel = Duel(ours, theirs, pair.margin, question.metric, True)
        is_claimed = any(c.kind == "beats" and c.winner == ours for c in claims)
        if ours == pair.leader or is_claimed:
            wins, lead = (
                f.Claim(f"{our_word}_beats_{their_word}", duel.formula),
                f"{our_word}_leads_{their_word}",
            )
            if ours == pair.leader:
                yield _usually(lead, same, wins), is_claimed
            yield _usually(f"{lead}_at_overlap", near, wins), is_claimed
        if close:
            name, claim = (
                f"{our_word}_keeps_up_with_{their_word}",
                duel._replace(wins=False).formula,
            )
            yield _usually(name, close, claim), _must_keep_up(ours, claims)


def _must_keep_up(method: str, claims: Sequence[Claimed]) -> bool:
    return any(c.kind == "within" or (c.kind != "beats" and c.winner == method) for c in claims)


def _words(pairs: Sequence[Compared]) -> list[tuple[str, str]]:
    """Claims may set two margins for one pair, so a method gets a name for each margin."""
    words: dict[tuple[str, Fraction], str] = {}
    taken: set[str] = set()

    def word(method: str, margin: Fraction) -> str:
        if (method, margin) not in words:
            stem = re.sub(r"^(?![A-Za-z])", "m", re.sub(r"[^A-Za-z0-9]", "", method)[:30])
            words[method, margin] = next(c for c in _numbered(stem) if c.lower() not in taken)
            taken.add(words[method, margin].lower())
        return words[method, margin]

    return [(word(p.leader, p.margin), word(p.other, p.margin)) for p in pairs]
