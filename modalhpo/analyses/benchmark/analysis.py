"""The audit across tasks: each task is one draw."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from modalhpo.analyses.audit.facts import LEADS
from modalhpo.analyses.audit.order import order_of
from modalhpo.analyses.audit.results import Asked, SharedFacts
from modalhpo.analyses.audit.verdicts import levels_of
from modalhpo.analyses.benchmark.matches import Rivals, TaskPair
from modalhpo.analyses.benchmark.standings import Standings
from modalhpo.analyses.inspection import summarize
from modalhpo.base.errors import InputError
from modalhpo.chances.searches import Pool
from modalhpo.evidence.suites import Suite


@dataclass(frozen=True, eq=False, repr=False)
class BenchmarkFacts(SharedFacts[TaskPair]):
    suite: Suite
    standings: Standings

    @cached_property
    def ranking(self) -> list[str]:
        """No method has an established lead over an earlier one. Otherwise by mean rank."""
        beaten = Counter(loser for losers in self.leads.values() for loser in losers)
        left, ranking = sorted(self.methods, key=self.standings.mean_rank), []
        while left:
            ranking.append(first := next((m for m in left if not beaten[m]), left[0]))
            left.remove(first)
            beaten.subtract(self.leads[first])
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


def benchmark(asked: Asked) -> BenchmarkFacts:
    sample, question = asked.sample, asked.question
    _require_task_options(asked)
    suite, table = Suite(sample, question.metric), sample.trials
    sample.require_sound([Pool(table, name, table.rows_of(name)) for name in asked.methods])
    pairings = [Rivals.of(suite, pair.winner, pair.loser, pair.margin) for pair in question.pairs]
    standings, levels = Standings(suite, question), levels_of(pairings, question)
    pairs = tuple(TaskPair(d, levels, standings) for d in pairings)
    order = order_of(asked.methods, pairs)
    return BenchmarkFacts(
        *asked, summarize(sample, of_trials=True), levels, pairs, order, suite, standings
    )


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
