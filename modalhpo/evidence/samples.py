"""A log as a sample: the one place that says what its trials establish about fresh ones."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import InputError
from modalhpo.chances.pairs import shared_places
from modalhpo.chances.searches import Pool
from modalhpo.evidence import draws, names
from modalhpo.evidence.averaging import averaged
from modalhpo.evidence.design import Basis, Design, after_pruning, design_of
from modalhpo.evidence.identifiers import identifiers
from modalhpo.evidence.readings import favours, repeats, scores
from modalhpo.evidence.readings.worlds import Doubt, Doubter, Inquiry, World, doubted
from modalhpo.evidence.refusals import refusals
from modalhpo.evidence.roles import Roles
from modalhpo.evidence.sorted_scores import SortedScores
from modalhpo.evidence.studies import Studies, kind_of, with_own_seed
from modalhpo.evidence.suites import Suite
from modalhpo.evidence.summaries import Repeats, once, repeats_in
from modalhpo.evidence.tasks import with_tasks
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Ints
from modalhpo.logic.formulas import Formula
from modalhpo.logic.names import Name
from modalhpo.logic.rows import columns_in
from modalhpo.logic.selection import About, Selection, Source
from modalhpo.logs.cells import label_key
from modalhpo.logs.detached import detached
from modalhpo.logs.entries import Entries
from modalhpo.logs.reading import read_entries, trials_in
from modalhpo.logs.trials import TrialTable

_OF_TRIALS: tuple[Doubter, ...] = (
    scores.folds,
    scores.misplaced,
    scores.placeholders,
    scores.unfinished,
    scores.percentages,
    repeats.identifiers,
    favours.longer_studies,
)
_OF_DRAWS: tuple[Doubter, ...] = (
    repeats.fixed_seeds,
    favours.refined,
    favours.tasks,
    repeats.repeats,
    repeats.unequal_repeats,
    favours.gaps,
    favours.unpaired,
)
"""The first kind of doubt concerns single trials, and the second what is drawn."""


@dataclass(frozen=True, eq=False)
class Reading:
    """The independent draws of some methods, in one possible world."""

    pools: tuple[Pool, ...]
    """Empty if a method has no draw."""
    about: About
    doubts: tuple[Doubt, ...]
    selection: Selection | None
    """Under which this would be the plain reading, if there is one."""

    @property
    def can_be_chosen(self) -> bool:
        return self.selection is not None

    @cached_property
    def size(self) -> int:
        """The fewest draws of any method."""
        if len(self.pools) > 1 and self.pools[0].table.shared is not None:
            return len(shared_places(self.pools)[0])
        return min(map(len, self.pools), default=0)


@dataclass(frozen=True, slots=True)
class Draws:
    """How many of a method's trials can speak for fresh ones."""

    basis: Basis
    column: str | None
    """The one that shows a tuner."""
    logged: int
    independent: int
    configurations: int
    """Among the independent trials."""

    @property
    def has_repeats(self) -> bool:
        return 1 < self.configurations < self.independent

    @property
    def count(self) -> int:
        """The number of draws, if repeats are not."""
        return self.configurations if self.has_repeats else self.independent


class Sample:
    def __init__(self, entries: Entries, selection: Selection) -> None:
        self.selection, self._entries = selection, entries
        self._reread = cache(self._trials_under)
        self.trials = self._reread(selection)
        """One row for each trial."""
        for name in selection.trust if not selection.columns else ():
            entries.require(name)
        if selection.average_repeats and self.trials.params is None and not selection.task:
            message = "repeats cannot be averaged without knowing the parameters"
            raise InputError("no-params", message, selection.span, "list the parameters")
        self.roles = Roles(entries, selection, self.trials)
        self.roles.require_labels()
        draws.require_one_for_each_pair(self.trials, self.roles)
        self.readings, self.suite = cache(self._readings), cache(partial(Suite, self))
        self._design, self.identifiers = cache(self._design_of), cache(self._identifiers_of)
        self.draws, self._counted = cache(self._draws), cache(self._counted_rows)
        self.inquiry, self.scores = cache(self._inquiry), cache(SortedScores)
        self.thresholds: dict[Hashable, list[tuple[tuple[range, range], float]]] = {}
        """Of the tests of duels, for each size of pools."""

    def __reduce__(self) -> tuple[object, ...]:
        return Sample, (detached(self._entries, self.trials.objective), self.selection)

    @staticmethod
    def read(sources: Sequence[Source], selection: Selection) -> Sample:
        return Sample(*read_entries(sources, selection))

    @cached_property
    def table(self) -> TrialTable:
        """One row for each thing that a search draws."""
        return draws.drawn(self.trials, self.roles)

    def within(self, task: int) -> Sample:
        """One task of a benchmark, as a log of its own."""
        assert self.trials.tasks is not None
        kept = np.zeros(len(self._entries), dtype=np.bool_)
        kept[self.trials.entry[self.trials.tasks.codes == task]] = True
        params = self.selection.params if self.trials.params is not None else ()
        selection = replace(self.selection, task=(), params=params, average_repeats=False)
        return Sample(self._entries.as_whole(kept), selection)

    def _inquiry(
        self, leaders: frozenset[str], compared: tuple[str, ...], *conditions: Formula | None
    ) -> Inquiry:
        picked = tuple(name for c in (self.selection.where, *conditions) for name in columns_in(c))
        compared = (self.trials.objective, *compared)
        return Inquiry(self.roles, leaders, compared, picked, self.identifiers, self._reread)

    def faults(self, pools: Sequence[Pool]) -> Iterator[InputError]:
        """Why no verdict on these pools should be given."""
        rows = {pool.method: self._trial_rows(pool) for pool in pools}
        picked = [name for pool in pools for name in columns_in(pool.where)]
        return refusals(self.roles, rows, picked)

    def cautions(self, pools: Sequence[Pool]) -> list[str]:
        """The faults as notes, for when nothing is to be concluded about fresh trials."""
        return [f"{fault.message[0].upper()}{fault.message[1:]}." for fault in self.faults(pools)]

    def require_sound(self, pools: Sequence[Pool]) -> None:
        if fault := next(self.faults(pools), None):
            raise fault

    def pool(self, method: str, table: TrialTable | None = None) -> Pool:
        """All that the method draws from, or all its rows in another table."""
        table = self.table if table is None else table
        return _pool(self.roles, table, table.rows_of(method), method)

    def mean_cost(self, method: str) -> float | None:
        """Of one draw, if costs are given."""
        table = self.table
        return _mean_cost(self.roles, table, table.rows_of(method))

    def repeats(self, method: str) -> Repeats:
        """Among all its trials."""
        return repeats_in(self.roles, self.trials, self.trials.rows_of(method))

    def configurations(self, method: str) -> Pool:
        """With one row for each: its mean."""
        return self.pool(method, self._configurations)

    @cached_property
    def _configurations(self) -> TrialTable:
        table = self.trials
        has_repeats = any(self.repeats(m).most > 1 for m in table.method.names)
        return averaged(table, table.configuration) if has_repeats else table

    def _draws(self, pool: Pool) -> Draws:
        design, table = self._design(pool.method, self._early(pool.where)), pool.table
        rows = table.rows_of(pool.method)
        counted = _among(table, rows if len(rows) == len(pool) else pool.rows, design)
        kinds = len(counted)
        if kinds and design.basis not in (Basis.STUDIES, Basis.ONE_SEED):
            kinds = repeats_in(self.roles, table, counted).configurations
        return Draws(design.basis, design.column, len(pool), len(counted), kinds)

    def _counted_rows(self, pool: Pool) -> Ints:
        design = self._design(pool.method, self._early(pool.where))
        return _among(self.trials, self._trial_rows(pool), design)

    def _readings(
        self,
        pools: tuple[Pool, ...],
        leaders: frozenset[str],
        compared: tuple[str, ...],
        grids: frozenset[str],
    ) -> tuple[Reading, ...]:
        """The plain reading first. `compared` are the columns that a claim reads, and the
        repeats of `grids` are seeds by design."""
        table, selection, roles = self.trials, self.selection, self.roles
        plain = World(table, {p.method: self._counted(p) for p in pools}, selection, whole=grids)
        if not plain.has_rows:
            logged = World(table, {p.method: self._trial_rows(p) for p in pools}, selection)
            return (Reading((), draws.with_scope(logged, roles).about, (), selection),)
        inquiry = self.inquiry(leaders, compared, *(pool.where for pool in pools))
        worlds = doubted([plain], _OF_TRIALS, inquiry)
        worlds = doubted([draws.with_scope(w, roles) for w in worlds], _OF_DRAWS, inquiry)
        return tuple(self._reading(world, pools) for world in worlds)

    def _reading(self, world: World, logged: Sequence[Pool]) -> Reading:
        pools: list[Pool] = []
        if world.has_rows:
            world = draws.with_means(world, self.roles)
            for pool in logged:
                table, rows = world.table, world.rows[pool.method]
                if pool.where is not None and self.table is not self.trials:
                    rows = table.satisfying(pool.where, rows)
                is_same = table is pool.table and len(rows) == len(pool.rows)
                pools.append(pool if is_same else _pool(self.roles, table, rows, pool.method))
        selection = world.selection if world.can_be_chosen else None
        return Reading(tuple(pools) * all(map(len, pools)), world.about, world.doubts, selection)

    def _trial_rows(self, pool: Pool) -> Ints:
        """A search's condition is on what is drawn, so it waits if trials are gathered first."""
        is_narrowed = pool.where is not None and self.table is self.trials
        return np.sort(pool.rows) if is_narrowed else self.trials.rows_of(pool.method)

    def _trials_under(self, selection: Selection) -> TrialTable:
        table = with_tasks(trials_in(self._entries, selection), self._entries, selection)
        if selection.params is None:  # a seed repeats a configuration, and is no parameter
            seeds = [name for name in table.params or () if names.is_plain_seed(name)]
            table = table.without_params(seeds)
        if self._entries.pruned.any():
            table = replace(table, origin=after_pruning(table, self._entries))
        return table

    def _identifiers_of(self, method: str) -> list[str]:
        table, rows = self.trials, self.trials.rows_of(method)
        if table.tasks is None:
            return identifiers(table, rows)
        # Scores of different tasks cannot show what has an effect, so the names must do.
        named = (n for n in table.params or () if names.is_seed(n) or names.is_run(n))
        return [name for name in named if not self.roles.is_trusted(name)]

    def _early(self, where: Formula | None) -> tuple[Formula, ...]:
        """The parts of the conditions that choose a phase or a task, and so precede the design
        check. One on parameters or outcomes could hide a tuner, or feign one.
        """
        late = [
            Name(self.trials.objective),
            self.selection.cost,
            *map(Name, self.trials.params or ()),
        ]
        return tuple(
            part
            for part in (*_conjuncts(self.selection.where), *_conjuncts(where))
            if not any(
                self.roles.is_among(name.text, late) or names.is_result(name.text)
                for name in columns_in(part)
                if not self.roles.is_among(name.text, [self.selection.method])
            )
        )

    def _design_of(self, method: str, early: tuple[Formula, ...]) -> Design:
        check_time()
        table = self.trials
        if early != _conjuncts(self.selection.where):
            objective = Name(table.objective)
            wider = replace(self.selection, where=f.And(early) if early else None, cost=None)
            try:
                table = self._reread(replace(wider, objective=objective, maximize=table.maximize))
            except InputError:  # the condition is there to leave out rows that cannot be read
                table = self.trials
        rows = table.rows_of(method if method in table.method.names else _spelling(method, table))
        if self.selection.study is None:
            return design_of(table, rows, self.roles)
        table = table.without_params(self.identifiers(method))
        entry, configuration = table.entry[rows], table.configuration[rows]
        study = self.roles.studies[entry]
        kind = kind_of(study, configuration)
        if kind is Studies.TRIALS:
            runs = draws.by_study(table.take(rows), self.roles)
            origins = np.zeros(len(self._entries), dtype=np.int64)
            origins[table.entry] = table.origin
            runs = replace(runs, origin=origins[runs.entry])  # as recorded, since each is one trial
            design = design_of(runs, np.arange(len(runs)), self.roles)
            counted = np.isin(study, self.roles.studies[design.counted])
            return replace(design, counted=entry[counted])
        is_trusted = self.roles.is_trusted(self.selection.study.text)
        if (
            kind is Studies.RERUNS
            or is_trusted
            or (own := with_own_seed(study, configuration)).all()
        ):
            return Design(Basis.STUDIES, entry)
        return Design(Basis.ONE_SEED, entry[own], self.selection.study.text)


@once
def _pool(roles: Roles, table: TrialTable, rows: Ints, method: str) -> Pool:
    return Pool.of(table, method, rows)


@once
def _mean_cost(roles: Roles, table: TrialTable, rows: Ints) -> float | None:
    costs = table.cost
    return None if costs is None else math.fsum((costs.take(rows).approximate / len(rows)).tolist())


def _among(table: TrialTable, rows: Ints, design: Design) -> Ints:
    """Those that count. If all do, it is the very same array."""
    counted = np.isin(table.entry[rows], design.counted, kind="table")
    return rows if counted.all() else rows[counted]


def _conjuncts(condition: Formula | None) -> tuple[Formula, ...]:
    if isinstance(condition, f.And):
        return tuple(part for whole in condition.parts for part in _conjuncts(whole))
    return () if condition is None else (condition,)


def _spelling(method: str, table: TrialTable) -> str:
    """Among more rows, another letter case may be the commonest."""
    return next(name for name in table.method.names if label_key(name) == label_key(method))
