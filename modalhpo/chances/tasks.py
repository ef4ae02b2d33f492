"""Chances when a group is one task, with its trials drawn inside it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.chances.boxes.weightings import keeping_first
from modalhpo.chances.claims import CHEAP, GroupClaim
from modalhpo.chances.searches import Pick, Pool, Sampling, SearchFamily
from modalhpo.chances.summaries import compiled
from modalhpo.logic.arrays import objects
from modalhpo.logic.formulas import Formula, Not
from modalhpo.logic.intervals import Interval


def claim_on(formula: Formula, pools: Iterable[Pool]) -> GroupClaim:
    """Pools of a benchmark must all have the same tasks."""
    first, *_ = pools = tuple(pools)
    if first.table.tasks is None:
        return compiled(formula, pools)
    whole = GroupClaim.of(formula, pools)
    inside = {t: compiled(formula, [pool.by_task[t] for pool in pools]) for t in first.by_task}
    return TaskClaim(formula, whole.outcomes, whole.compiler, whole.function, inside=inside)


@dataclass(frozen=True, eq=False)
class TaskClaim(GroupClaim):
    inside: dict[int, GroupClaim] = field(kw_only=True)
    """For each task."""
    _chances: dict[Hashable, dict[int, Interval]] = field(default_factory=dict, init=False)
    reads_only_bests = False

    @cached_property
    def opposite(self) -> GroupClaim:
        inside = {task: claim.opposite for task, claim in self.inside.items()}
        return replace(self, formula=Not(self.formula), function=-self.function, inside=inside)

    def chance(self, pick: Pick, exact_up_to: float = CHEAP) -> Interval:
        chances, weights = self.chances(pick, exact_up_to), next(iter(pick.values())).task_weights
        low, high = (sum(weights[t] * chances[t][end] for t in chances) for end in (0, 1))
        return Interval(low, high)

    def chances(self, pick: Pick, exact_up_to: float = CHEAP) -> dict[int, Interval]:
        """Inside each task."""
        if (key := (exact_up_to, *((s.pool, s.count) for s in pick.values()))) not in self._chances:
            found = {}
            for task, claim in self.inside.items():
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
