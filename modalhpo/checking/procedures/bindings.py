"""A theory's data and searches, read once and shared by all its statements."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cache, partial
from itertools import product
from typing import TYPE_CHECKING

from modalhpo.base.errors import InputError, Span, Undecided
from modalhpo.base.text import listed, quoted
from modalhpo.chances.boxes.frontier import Frontier, frontier
from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.demons import BeliefRule, groups_to_believe
from modalhpo.chances.searches import AllowedDraws, Pool, SearchFamily
from modalhpo.chances.tasks import TaskClaim, claim_on, in_shared_tasks
from modalhpo.checking.procedures.reduction import Claims
from modalhpo.checking.procedures.strategies import EFFORTS
from modalhpo.evidence.fresh import Fresh
from modalhpo.evidence.new_tasks import NewTasks
from modalhpo.language.printing import written
from modalhpo.language.theory import Data, DataSearch, Draw
from modalhpo.logic.formulas import Formula
from modalhpo.logic.names import Name
from modalhpo.logic.selection import Source
from modalhpo.logs.trials import TrialTable

if TYPE_CHECKING:
    from modalhpo.evidence.samples import Sample

MOST_FAMILIES = 20_000
"""Combinations of trial counts in one search."""


class Bindings:
    def __init__(self, samples: Mapping[str, Sample]) -> None:
        self.claims = Claims()
        self._samples = dict(samples)
        self._pools: dict[tuple[Data, str, Formula | None], Pool] = {}
        self._compiled: dict[tuple[tuple[Pool, ...], int], GroupClaim] = {}
        self.families = cache(self._families)
        self.frontier = cache(self._frontier)
        self.pools = cache(self._pools_of)
        self._fresh, self._new_tasks = cache(Fresh), cache(NewTasks)

    def sample(self, data: Data) -> Sample:
        if data.name.text not in self._samples:
            from modalhpo.evidence.samples import Sample  # Polars is slow to import

            sources = [Source(file.path, file.method, file.span) for file in data.files]
            self._samples[data.name.text] = Sample.read(sources, data.selection)
        return self._samples[data.name.text]

    def table(self, data: Data) -> TrialTable:
        return self.sample(data).table

    def fresh(self, data: Data, family: SearchFamily, claim: int) -> Fresh | NewTasks:
        if isinstance(across := self.claim(family, claim), TaskClaim):
            return self._new_tasks(self.sample(data), across)
        if not self.claim(family, claim).reads_only_bests:
            raise Undecided(
                "no bound is known for the mean or median of fresh trials; to speak of the logged "
                "ones only, declare the data with 'table'"
            )
        grids = frozenset(a.pool.method for a in family.per_method if a.count is None)
        return self._fresh(self.sample(data), self.claim(family, claim), grids)

    def _pools_of(self, search: DataSearch) -> list[tuple[Draw, Pool]]:
        """Each method's trials. This raises for whatever is wrong with the search."""
        table, is_sample = self.table(search.data), search.data.confidence is not None
        for draw in search.draws if table.tasks is None else ():
            if table.params is None and (draw.counts is None or draw.freedom == "box" or is_sample):
                raise _no_params(search.data, table, draw.methods[0].span)
        draws = ((draw, method) for draw in search.draws for method in draw.methods)
        pools = [(draw, self._pool(search.data, method, draw.where)) for draw, method in draws]
        if is_sample:
            self.sample(search.data).require_sound([pool for _, pool in pools])
        if not (shared := in_shared_tasks([pool for _, pool in pools])):
            message = f"no task has trials of every method of the search {quoted(search.name.text)}"
            raise InputError("no-trials", message, search.name.span)
        return [(draw, pool) for (draw, _), pool in zip(pools, shared, strict=True)]

    def claim(self, family: SearchFamily, number: int) -> GroupClaim:
        if (family.pools, -number) in self._compiled:
            return self._compiled[family.pools, -number].opposite
        if (key := (family.pools, number)) not in self._compiled:
            self._compiled[key] = claim_on(self.claims.formula(number), family.pools)
        return self._compiled[key]

    def _frontier(
        self, family: SearchFamily, claim: int, thorough: float, rule: BeliefRule | None = None
    ) -> Frontier:
        """The picks that are cheapest under the rule; or, with none, the likeliest."""
        needed = partial(groups_to_believe, rule, precision=EFFORTS[0].precision) if rule else None
        return frontier(family, self.claim(family, claim), thorough, needed)

    def _families(self, search: DataSearch) -> list[SearchFamily]:
        choices = [draw.counts or [None] for draw in search.draws]
        if (combinations := math.prod(map(len, choices))) > MOST_FAMILIES:
            raise Undecided(
                f"the search {quoted(search.name.text)} allows {combinations:,} combinations of "
                f"trial counts, and the limit is {MOST_FAMILIES:,}"
            )
        pools, families = self.pools(search), []
        for counts in product(*choices):
            count = dict(zip(search.draws, counts, strict=True))
            per_method = (
                AllowedDraws(pool, count[draw], "tasks", search.tasks_kept)
                if search.tasks_kept < 1
                else AllowedDraws(
                    pool, count[draw], draw.freedom if draw.keeping < 1 else None, draw.keeping
                )
                for draw, pool in pools
            )
            families.append(SearchFamily(tuple(per_method), search.name.text))
        return families

    def _pool(self, data: Data, method: Name, where: Formula | None) -> Pool:
        if (key := (data, method.text, where)) not in self._pools:
            table = self.table(data)
            rows = table.rows_of(*method)
            if where is not None and not len(rows := table.satisfying(where, rows)):
                message = f"no trial of {quoted(method.text)} has {written(where, 80)}"
                raise InputError("no-trials", message, where.span or method.span)
            self._pools[key] = Pool.of(table, method.text, rows, where)
        return self._pools[key]


def _no_params(data: Data, table: TrialTable, span: Span | None) -> InputError:
    message = f"{quoted(data.name.text)} does not record which columns are hyperparameters"
    columns = listed(map(quoted, table.columns))
    hint = f"add 'params none' to its block, or 'params' and some of {columns}"
    return InputError("no-params", message, span, hint)
