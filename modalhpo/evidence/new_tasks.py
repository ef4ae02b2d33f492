"""The chance of a claim on a new task, when a log's tasks are the sample."""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from modalhpo.chances.searches import SearchFamily
from modalhpo.chances.tasks import TaskClaim
from modalhpo.evidence.bounds import slopes_of
from modalhpo.evidence.duels import Metric, duel_in
from modalhpo.evidence.slopes import is_lead
from modalhpo.evidence.tails import mean_at_least

if TYPE_CHECKING:  # these import Polars, which a theory without data never needs
    from modalhpo.evidence.samples import Sample
    from modalhpo.evidence.suites import TaskRecord


class NewTasks:
    def __init__(self, sample: Sample, claim: TaskClaim) -> None:
        self.sample, self.claim = sample, claim
        self.records = cache(self._records)

    def at_least(self, family: SearchFamily, risk: Fraction) -> Fraction:
        """For every weighting of the tasks that the family allows, and in every reading."""
        keeps, records = family.per_method[0].keeping, self.records(family)
        if not slopes_of(self.claim):
            return Fraction(self.claim.chance(family.plain).low)
        if self.is_settled(family):
            return min(record.at_least(keeps, risk) for record in records)
        chances = self.claim.chances(family.plain)
        bounds = (
            mean_at_least(
                sum(Fraction(chances[t].low) for t in chances if r.met[t]) / Fraction(r.tasks),
                r.tasks,
                risk,
            )
            for r in records
        )
        return max(1 - (1 - min(bounds)) / keeps, Fraction(0))

    def is_settled(self, family: SearchFamily) -> bool:
        """Whether nothing is left to chance inside a task, so that each is won or not."""
        return all(
            len(pool) == 1 or (a.count is None and pool.configuration.max() + 1 == len(pool))
            for a in family.per_method
            for pool in a.pool.by_task.values()
        )

    def _records(self, family: SearchFamily) -> list[TaskRecord]:
        """Where tasks are not settled, a record marks those whose chances count."""
        table, methods = self.sample.trials, tuple(self.claim.outcomes)
        is_settled = self.is_settled(family)
        is_whole = len(family.pools) == len(methods) == 2 and not any(p.where for p in family.pools)
        if (
            is_settled
            and is_whole
            and (duel := duel_in(self.claim.formula, methods, table.maximize))
        ):
            return self.sample.suite(duel.metric).records(
                duel.ours, duel.theirs, duel.margin, duel.wins
            )
        suite, chances = (
            self.sample.suite(Metric(None, table.maximize)),
            self.claim.chances(family.plain),
        )
        met = np.zeros(len(suite.tasks), dtype=np.bool_)
        met[[task for task, chance in chances.items() if chance.low == 1 or not is_settled]] = True
        # The best of more configurations is better, whatever the method.
        if is_lead(self.claim.formula) and any(a.count is None for a in family.per_method):
            met &= np.ptp([suite.entrant(method).tried for method in methods], axis=0) == 0
        leaders = [method for method, slope in slopes_of(self.claim).items() if slope >= 0]
        return suite.in_doubt(met, len(chances), methods, leaders)
