"""The theory that an audit checks, and the verdicts that are read from its results."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeAlias

from modalhpo.analyses.audit.contest import HALF, Contest
from modalhpo.analyses.audit.results import Ruling
from modalhpo.analyses.audit.ties import tie_condition
from modalhpo.language.theory import Check, Data, DataFile, DataSearch, Draw, Procedure, Verdict
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula
from modalhpo.logic.names import Name
from modalhpo.logic.selection import Selection, Source

SAMPLE, POPULATION = "trials", "logged"
"""The names of the log, and of the same rows as a table."""
Verdicts: TypeAlias = Mapping[str, Verdict]


class Reading(NamedTuple):
    ruling: Ruling
    established: bool
    """For exactly these searches."""
    reverses_at: int | None
    ties_hold: bool


@dataclass(frozen=True, eq=False)
class Section:
    """The part of the theory about one pair."""

    contest: Contest
    leader: str
    other: str
    """The methods as parts of a name. No other section has both."""

    def checks(self, sample: Data, population: Data) -> Iterator[Check]:
        contest = self.contest
        wins = f.Claim(f"{self.leader}_beats_{self.other}", contest.wins.formula)
        loses = f.Claim(f"{self.other}_beats_{self.leader}", contest.loses.formula)
        draw = self._draw(contest.trials)
        yield _usually(self._lead, self._procedure("same", sample, draw), wins)
        free = replace(draw, freedom="weighting", keeping=contest.question.overlap)
        near = self._procedure("near", sample, free)
        yield _usually(self._robust_lead, near, wins)
        if contest.margin:
            for name, claim in zip(self._closeness, contest.held_within_margin(), strict=True):
                yield _usually(name, near, claim)
        for trials in contest.larger_counts:
            larger = self._procedure(str(trials), sample, self._draw(trials))
            yield _usually(self._reversal(trials), larger, loses)
        if contest.question.report_on is not None:
            yield from self._tie_checks(population, wins)

    def read(self, verdicts: Verdicts) -> Reading:
        """The first row that applies is the verdict."""

        def holds(name: str) -> bool:
            return verdicts.get(name) is Verdict.HOLDS

        opposite = {k: verdicts[self._reversal(k)] for k in self.contest.larger_counts}
        # `unknown` here means true of the logged trials, but not provable for fresh ones.
        logged = [k for k, verdict in opposite.items() if verdict is not Verdict.FAILS]
        proven = [k for k in logged if opposite[k] is Verdict.HOLDS]
        exact = holds(self._lead)
        if exact and proven:
            ruling, logged = Ruling.DECEPTIVE, proven
        elif exact and not logged:
            ruling = Ruling.DEFENDED if holds(self._robust_lead) else Ruling.FRAGILE
        else:
            ruling = Ruling.EQUIVALENT if all(map(holds, self._closeness)) else Ruling.UNDECIDED
        return Reading(ruling, exact, min(logged, default=None), holds(self._tied_lead))

    def _tie_checks(self, population: Data, wins: Formula) -> Iterator[Check]:
        contest = self.contest
        draws = [
            Draw((Name(pool.method),), range(1, 2), condition)
            for pool in (contest.leader, contest.other)
            if (condition := tie_condition(pool, contest.question.tie_tolerance))
        ]
        if len(draws) == 2:
            always = f.Compare("==", f.Chance(wins), f.Number(Fraction(1)))
            yield Check(Name(self._tied_lead), self._procedure("tied", population, *draws), always)

    def _draw(self, trials: int) -> Draw:
        methods = Name(self.contest.leader.method), Name(self.contest.other.method)
        return Draw(methods, range(trials, trials + 1))

    def _procedure(self, kind: str, data: Data, *draws: Draw) -> Procedure:
        name = Name(f"{self.leader}_{self.other}_{kind}")
        return Procedure(name, (DataSearch(name, data, draws),))

    @property
    def _lead(self) -> str:
        return f"{self.leader}_leads_{self.other}"

    @property
    def _robust_lead(self) -> str:
        return f"{self._lead}_at_overlap"

    @property
    def _tied_lead(self) -> str:
        return f"{self._lead}_in_every_tie"

    @property
    def _closeness(self) -> list[str]:
        sides = (self.other, self.leader), (self.leader, self.other)
        return [f"{first}_keeps_up_with_{second}" for first, second in sides]

    def _reversal(self, trials: int) -> str:
        return f"{self.other}_leads_{self.leader}_with_{trials}"


def _usually(name: str, procedure: Procedure, claim: Formula) -> Check:
    return Check(Name(name), procedure, f.Compare(">", f.Chance(claim), f.Number(HALF)))


def sections_of(contests: Sequence[Contest]) -> list[Section]:
    """Claims may set two margins for one pair, so a method gets a name for each margin."""
    words: dict[tuple[str, Fraction], str] = {}
    taken: set[str] = set()

    def word(method: str, margin: Fraction) -> str:
        if (method, margin) not in words:
            stem = re.sub(r"^(?![A-Za-z])", "m", re.sub(r"[^A-Za-z0-9]", "", method)[:30])
            choices = (f"{stem}{number}" if number > 1 else stem for number in count(1))
            words[method, margin] = next(c for c in choices if c.lower() not in taken)
            taken.add(words[method, margin].lower())
        return words[method, margin]

    return [
        Section(c, word(c.leader.method, c.margin), word(c.other.method, c.margin))
        for c in contests
    ]


def data_of(sources: Sequence[Source], selection: Selection, risk: Fraction) -> tuple[Data, Data]:
    """The log and the table. A source that is in memory has no file in them."""
    files = tuple(DataFile(path, s.method) for s in sources if (path := path_of(s)))
    population = Data(
        Name(POPULATION),
        files,
        method=selection.method,
        objective=selection.objective,
        maximize=selection.maximize,
        params=selection.params,
        cost=selection.cost,
        where=selection.where,
        step=selection.step,
        study=selection.study,
    )
    return replace(population, name=Name(SAMPLE), confidence=1 - risk), population


def path_of(source: Source) -> Path | None:
    return Path(source.data) if isinstance(source.data, str | os.PathLike) else None
