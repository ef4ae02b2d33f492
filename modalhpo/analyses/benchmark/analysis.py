"""The audit across tasks: each task is one draw."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

import numpy as np

from modalhpo.analyses.audit.contest import Contest
from modalhpo.analyses.audit.facts import LEADS
from modalhpo.analyses.audit.order import order_of
from modalhpo.analyses.audit.question import Question
from modalhpo.analyses.audit.results import Asked, Findings
from modalhpo.analyses.audit.rulings import Judgement, Levels, levels_of
from modalhpo.analyses.benchmark.matches import Match, Rivals
from modalhpo.analyses.inspection import summarize
from modalhpo.base.errors import InputError
from modalhpo.chances.searches import Pool
from modalhpo.evidence.boards import ahead
from modalhpo.evidence.suites import Suite
from modalhpo.logic.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark(Findings[Match]):
    suite: Suite
    standings: Standings

    @cached_property
    def ranking(self) -> list[str]:
        """No method has an established lead over an earlier one. Otherwise by mean rank."""
        beaten = Counter(pair.other for pair in self.pairs if pair.verdict in LEADS)
        below = {
            m: {p.other for p in self.pairs if p.leader == m and p.verdict in LEADS}
            for m in self.methods
        }
        left, ranking = sorted(self.methods, key=self.standings.mean_rank), []
        while left:
            ranking.append(first := next((m for m in left if not beaten[m]), left[0]))
            left.remove(first)
            beaten.subtract(below[first])
        return ranking

    @cached_property
    def groups(self) -> list[list[str]]:
        """The longest runs of the ranking in which no method is shown to beat another."""
        apart = {frozenset((p.leader, p.other)) for p in self.pairs if p.verdict in LEADS}
        alike = {frozenset((p.leader, p.other)) for p in self.pairs} - apart
        ranking, groups, reached = self.ranking, [], 1
        for start in range(len(ranking)):
            end = max(reached, start + 1)
            while end < len(ranking) and all(
                {m, ranking[end]} in alike for m in ranking[start:end]
            ):
                end += 1
            if end > reached and end > start + 1:
                groups.append(ranking[start:end])
            reached = end
        return groups

    def to_dict(self) -> dict[str, Any]:
        ranking = [{"method": m, "mean_rank": self.standings.mean_rank(m)} for m in self.ranking]
        return {
            **super().to_dict(),
            "tasks": list(self.suite.tasks),
            "ranking": ranking,
            "groups": self.groups,
        }


class Standings:
    """What is read from the table beside the verdicts."""

    def __init__(self, suite: Suite, question: Question) -> None:
        self._suite, self._question = suite, question
        self.ranks, self._within = cache(self._ranks), cache(suite.sample.within)

    def mean_rank(self, method: str) -> float:
        ranks = self.ranks(method)[self._suite.entrant(method).ran]
        return float(ranks.mean()) if len(ranks) else float(len(self._scores))

    def leads_inside(self, winner: str, loser: str, margin: Fraction, task: int) -> bool:
        """By the usual audit of that task's trials. Every task must agree, so none shares a
        level."""
        if min(self._suite.entrant(method).runs[task] for method in (winner, loser)) < 2:
            return False
        sample, risk = self._within(task), self._question.risk
        ours, theirs = map(sample.pool, (winner, loser))
        contest = Contest.of(sample, self._question, ours, theirs, margin)
        judged = Judgement(contest, Levels(risk, risk, risk))
        return contest.leader.method == winner and judged.ruling in LEADS

    def _ranks(self, method: str) -> Floats:
        """In each task, from 1, among all the table's methods that ran it."""
        own, scores = self._suite.entrant(method).scores, self._scores
        better, worse = (ahead(*sides, 0).sum(axis=0) for sides in ((scores, own), (own, scores)))
        ranks: Floats = (1 + better + (~np.isnan(scores)).sum(axis=0) - worse) / 2
        return ranks

    @cached_property
    def _scores(self) -> Floats:
        methods = self._suite.sample.trials.method.names
        return np.array([self._suite.entrant(method).scores for method in methods])


def benchmark(asked: Asked) -> Benchmark:
    sample, question = asked.sample, asked.question
    _require_task_options(asked)
    suite, table = Suite(sample, question.metric), sample.trials
    sample.require_sound([Pool(table, name, table.rows_of(name)) for name in asked.methods])
    pairings = [Rivals.of(suite, pair.winner, pair.loser, pair.margin) for pair in question.pairs]
    overlap, standings = question.overlap, Standings(suite, question)
    levels = levels_of(pairings, question)
    pairs = tuple(
        Match(d, levels, overlap, standings.ranks, standings.leads_inside) for d in pairings
    )
    order = order_of(asked.methods, pairs)
    return Benchmark(*asked, summarize(table), levels, pairs, order, suite, standings)


def _require_task_options(asked: Asked) -> None:
    for option in ("trials", "paired", "equal_cost", "tie_tolerance", "test_size"):
        if option in asked.options:
            message = f"--{option.replace('_', '-')} does not go with tasks"
            raise InputError(
                "bad-option",
                message,
                hint="each task is one draw, with the methods as they were run",
            )
    if asked.question.report_on and asked.sample.selection.minimize_where:
        raise InputError("bad-option", "--report-on does not go with --minimize-where")
