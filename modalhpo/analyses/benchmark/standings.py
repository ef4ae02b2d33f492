"""What is read from a benchmark beside the verdicts."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property

import numpy as np

from modalhpo.analyses.audit.contest import Contest
from modalhpo.analyses.audit.facts import LEADS
from modalhpo.analyses.audit.question import Question
from modalhpo.analyses.audit.verdicts import Judgement, Levels
from modalhpo.evidence.boards import ahead
from modalhpo.evidence.suites import Suite
from modalhpo.logic.arrays import Floats


class Standings:
    def __init__(self, suite: Suite, question: Question) -> None:
        self._suite, self.question = suite, question
        self.ranks, self._within = cache(self._ranks), cache(suite.sample.within)

    def __reduce__(self) -> tuple[object, ...]:
        return Standings, (self._suite, self.question)

    def mean_rank(self, method: str) -> float:
        ranks = self.ranks(method)[self._suite.entrant(method).ran]
        return float(ranks.mean()) if len(ranks) else float(len(self._scores))

    def leads_inside(self, winner: str, loser: str, margin: Fraction, task: int) -> bool:
        """By the usual audit of that task's trials. Every task must agree, so none shares a
        level."""
        if min(self._suite.entrant(method).runs[task] for method in (winner, loser)) < 2:
            return False
        sample, risk = self._within(task), self.question.risk
        contest = Contest.of(sample, replace(self.question, pairs=()), winner, loser, margin)
        judged = Judgement(contest, Levels(risk, risk, risk))
        return contest.leader.method == winner and judged.verdict in LEADS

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
