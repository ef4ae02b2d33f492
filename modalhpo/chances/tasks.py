"""Chances when a group is one task, with its trials drawn inside it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.chances.boxes.weightings import keeping_first
from modalhpo.chances.claims import CHEAP, GroupClaim
from modalhpo.chances.conditions import truth_at
from modalhpo.chances.searches import Pick, Pool, Sampling, SearchFamily
from modalhpo.chances.summaries import compiled
from modalhpo.logic.arrays import objects
from modalhpo.logic.formulas import Formula
from modalhpo.logic.intervals import Interval


def claim_on(formula: Formula, pools: Iterable[Pool]) -> GroupClaim:
    """Pools of a benchmark must all have the same tasks."""
    first, *_ = pools = tuple(pools)
    if first.table.tasks is None:
        return compiled(formula, pools)
    whole = GroupClaim.of(formula, pools)
    return TaskClaim(formula, whole.outcomes, whole.compiler, whole.function)


@dataclass(frozen=True, eq=False)
class TaskClaim(GroupClaim):
    _chances: dict[Hashable, dict[int, Interval]] = field(default_factory=dict, init=False)
    reads_only_bests = False

    @cached_property
    def _inside(self) -> dict[int, GroupClaim]:
        """For each task."""
        pools = [own.pool for own in self.outcomes.values()]
        return {t: compiled(self.formula, [p.by_task[t] for p in pools]) for t in pools[0].by_task}

    @cached_property
    def _settled(self) -> dict[int, Interval] | None:
        """The chances, if each method has one row in each task, as in a paper's table."""
        drawn, tasks = {}, []
        for method, own in self.outcomes.items():
            assert own.pool.table.tasks is not None
            codes = own.pool.table.tasks.codes[own.pool.rows]
            drawn[method], tasks = own.of_trial[np.argsort(codes)], sorted(set(codes.tolist()))
            if len(tasks) < len(codes):
                return None
        ends = Interval.point(0), Interval.point(1)
        truths = truth_at(self.cases, drawn, len(tasks)).tolist()
        return {task: ends[truth] for task, truth in zip(tasks, truths, strict=True)}

    def chance(self, pick: Pick, exact_up_to: float = CHEAP) -> Interval:
        return next(iter(pick.values())).over_tasks(self.chances(pick, exact_up_to))

    def chances(self, pick: Pick, exact_up_to: float = CHEAP) -> dict[int, Interval]:
        """Inside each task."""
        if self._settled is not None:
            return self._settled
        if (key := (exact_up_to, *((s.pool, s.count) for s in pick.values()))) not in self._chances:
            found = {}
            for task, claim in self._inside.items():
                check_time()
                own = {m: Sampling(s.pool.by_task[task], s.count) for m, s in pick.items()}
                found[task] = claim.chance(own, exact_up_to)
            self._chances[key] = found
        return self._chances[key]

    def likeliest(self, family: SearchFamily) -> Pick:
        """The weighting of the tasks that favours the claim most."""
        chances = self.chances(family.plain)
        ranked = sorted(chances, key=lambda task: -chances[task].high)
        shares = keeping_first(np.arange(len(ranked)), family.per_method[0].keeping)
        weights = dict(zip(ranked, shares.tolist(), strict=True))
        pick = {}
        for method, sampling in family.plain.items():
            tasks = sampling.pool.table.tasks
            assert tasks is not None
            own = objects([weights[task] for task in tasks.codes[sampling.pool.rows].tolist()])
            pick[method] = replace(sampling, weights=own)
        return pick


def in_shared_tasks(pools: list[Pool]) -> list[Pool]:
    """Each without the tasks that another lacks. Empty if no task is left."""
    if (tasks := pools[0].table.tasks) is None:
        return pools
    shared = list(set.intersection(*(set(pool.by_task) for pool in pools)))
    kept = (replace(p, rows=p.rows[np.isin(tasks.codes[p.rows], shared)]) for p in pools)
    return list(kept) if shared else []
