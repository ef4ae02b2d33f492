"""A benchmark as a sample of tasks: what a method's record establishes about a new task."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, reduce
from itertools import combinations, permutations
from typing import TYPE_CHECKING

import numpy as np

from modalhpo.base.text import counted, listed, quoted
from modalhpo.evidence import names
from modalhpo.evidence.boards import Entrant
from modalhpo.evidence.duels import Metric
from modalhpo.evidence.readings import scores
from modalhpo.evidence.readings.worlds import Doubt, Inquiry, Side, World, doubted, trusting
from modalhpo.evidence.roles import Roles
from modalhpo.evidence.signs import HALF, chance_won, wins_needed
from modalhpo.evidence.summaries import once
from modalhpo.evidence.surprise import between_kinds, centred_ranks, chi_square_tail
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Ints, Labels, Mask, classes
from modalhpo.logic.names import Name
from modalhpo.logs.trials import LazyColumns, TrialTable

if TYPE_CHECKING:
    from modalhpo.evidence.samples import Sample

_UNEQUAL = 1.2
_MOST_VALUES, _EFFECT_LEVEL = 60, 0.01
_FIFTHS = 0.2, 0.4, 0.6, 0.8
_OF_SCORES = scores.folds, scores.misplaced, scores.placeholders, scores.percentages


@dataclass(frozen=True, eq=False)
class TaskRecord:
    """In one reading: the tasks that count, and those of them in which a claim holds."""

    met: Mask
    tasks: int
    doubts: tuple[Doubt, ...] = ()
    can_be_chosen: bool = True

    @property
    def wins(self) -> int:
        return int(np.count_nonzero(self.met))

    def is_usual(self, keeps: Fraction, risk: Fraction) -> bool:
        """On a new task, under every weighting of the tasks that keeps so much."""
        return self.wins >= wins_needed(self.tasks, risk, 1 - HALF * keeps)

    def at_least(self, keeps: Fraction, risk: Fraction) -> Fraction:
        return max(1 - (1 - chance_won(self.wins, self.tasks, risk)) / keeps, Fraction(0))


@dataclass(frozen=True, eq=False)
class _Board:
    """Two methods' results in one reading of the scores."""

    entrants: dict[str, Entrant]
    doubts: tuple[Doubt, ...] = ()
    can_be_chosen: bool = True


def _blanks(world: World, inquiry: Inquiry) -> Iterator[World]:
    """One blank run fails its task's mean, though it may just not have finished."""
    table, roles = world.table, inquiry.roles
    if world.doubts or roles.is_trusted(table.objective):
        return
    rows = {method: _without_blanks(roles, table, own) for method, own in world.rows.items()}
    if not (count := sum(len(world.rows[method]) - len(own) for method, own in rows.items())):
        return
    scored = f.Compare("<=", f.Variable(table.objective), f.Number(np.inf))
    doubt = Doubt(
        (table.objective,),
        f"{counted(count, 'run has', 'runs have')} no score, and a mean with a failure fails.",
        (
            Side("those just did not finish", {"where": scored}),
            trusting("they failed", table.objective),
        ),
    )
    yield replace(world.chosen(doubt, world.selection), rows=rows)


@once
def _without_blanks(roles: Roles, table: TrialTable, rows: Ints) -> Ints:
    missing, task = np.isnan(table.score.low[rows]), table.entrant[rows]
    has_scores = np.bincount(task, ~missing)[task] > 0
    kept: Ints = rows[~missing | roles.failed[table.entry[rows]] | ~has_scores]
    return kept


class Suite:
    def __init__(self, sample: Sample, metric: Metric) -> None:
        assert sample.trials.tasks is not None
        self.sample, self.metric, self.tasks = sample, metric, sample.trials.tasks.names
        self.entrant, self.records = cache(self._entrant), cache(self._records)
        self._boards, self._tuned = cache(self._boards_of), cache(self._tuned_by)

    def __reduce__(self) -> tuple[object, ...]:
        return Suite, (self.sample, self.metric)

    def _entrant(self, method: str) -> Entrant:
        table = self.sample.trials
        return self._in(
            World(table, {method: table.rows_of(method)}, self.sample.selection), method
        )

    def _records(self, ours: str, theirs: str, margin: Fraction, wins: bool) -> list[TaskRecord]:
        """Of one method's wins by the margin, or else of its keeping up. The plain reading
        first."""
        records = []
        for board in self._boards(*sorted((ours, theirs))):
            own, rival = board.entrants[ours], board.entrants[theirs]
            met = (own.wins if wins else own.keeps_up)(rival, float(margin))
            shared = int(np.count_nonzero(own.ran & rival.ran))
            records.append(TaskRecord(met, shared, board.doubts, board.can_be_chosen))
        return self._with_lacking(records, ours, [theirs])

    def in_doubt(
        self, met: Mask, tasks: int, methods: Sequence[str], leaders: Sequence[str]
    ) -> list[TaskRecord]:
        """For any other claim, which is not worked out again where the scores are in doubt."""
        boards = (
            board for pair in combinations(sorted(methods), 2) for board in self._boards(*pair)[1:]
        )
        records = [
            TaskRecord(met, tasks),
            *(TaskRecord(met & False, tasks, b.doubts, False) for b in boards),
        ]
        for leader in leaders if len(methods) > 1 else ():
            records = self._with_lacking(records, leader, [m for m in methods if m != leader])
        return records

    def _with_lacking(
        self, records: list[TaskRecord], ours: str, rivals: Sequence[str]
    ) -> list[TaskRecord]:
        """A task that only our method lacks may be one that it failed."""
        columns, ran = self.sample.selection.task, [self.entrant(rival).ran for rival in rivals]
        lacking = np.flatnonzero(np.all(ran, axis=0) & ~self.entrant(ours).ran).tolist()
        if not lacking or any(self.sample.roles.is_trusted(column.text) for column in columns):
            return records
        tasks = listed((quoted(self.tasks[task]) for task in lacking), most=3)
        doubt = Doubt(
            (columns[-1].text,),
            f"{ours} lacks {counted(len(lacking), 'task')} that {listed(rivals)} ran: {tasks}.",
            (
                Side("it failed on those", {}, "add them to the table as failed"),
                trusting("they were just not run", columns[-1].text),
            ),
        )
        lost = (
            TaskRecord(r.met, r.tasks + len(lacking), (*r.doubts, doubt), False) for r in records
        )
        return [*records, *lost]

    def _boards_of(self, first: str, second: str) -> list[_Board]:
        table, methods = self.sample.trials, (first, second)
        boards = [_Board({method: self.entrant(method) for method in methods})]
        plain = World(table, {m: table.rows_of(m) for m in methods}, self.sample.selection)
        reported = tuple(filter(None, [self.metric.column]))
        inquiry = self.sample.inquiry(frozenset(methods), reported)
        worlds = doubted([plain], (*_OF_SCORES, _blanks), inquiry)
        worlds += [other for world in worlds for other in self._untold(world)]
        for world in worlds[1:]:
            entrants = {method: self._in(world, method) for method in methods}
            boards.append(_Board(entrants, world.doubts, world.can_be_chosen))
        return boards

    def _untold(self, world: World) -> Iterator[World]:
        """Rows that are taken as repeats may be a whole search, whose mean is not its result."""
        if world.table.params is not None or world.selection.study:
            return
        repeats = Side("they are repeats", {"params": ()})
        if tuned := tuple(dict.fromkeys(name for m in world.rows for name in self._tuned(m))):
            finding = f"Inside a task, the scores depend on {listed(map(quoted, tuned))}."
            doubt = Doubt(tuned, finding, (Side("that was tuned", {"params": tuned}), repeats))
            plain, world = (
                world,
                world.chosen(doubt, replace(world.selection, params=tuple(map(Name, tuned)))),
            )
            params = LazyColumns(tuned, lambda name: world.table.column(name, None))
            tried = replace(world.table, params=params)
            yield replace(world, table=tried)
            # Or one method was also run in an easier setting, such as with a larger backbone.
            kind = classes([params[name].ranks() for name in tuned], len(tried))
            both = reduce(np.intersect1d, (kind[rows] for rows in world.rows.values()))
            rows = {m: own[np.isin(kind[own], both)] for m, own in world.rows.items()}
            if len(both) and sum(map(len, rows.values())) < len(world.all_rows):
                finding = f"The methods were not run with the same {listed(map(quoted, tuned))}."
                same = Side("that is a setting", {}, "keep one value with --where")
                yield replace(
                    plain.supposing(Doubt(tuned, finding, (same, doubt.sides[0]))), rows=rows
                )
            return
        for name, rival in permutations(world.rows):
            ours, theirs = self.entrant(name).runs, self.entrant(rival).runs
            shared = (ours > 0) & (theirs > 0)
            more = shared & (ours > _UNEQUAL * theirs)
            if 2 * more.sum() <= shared.sum():  # a lost seed here and there is no search
                more &= ours >= 2 * theirs
            if more.any():
                yield self._as_search(world, name, more, repeats)

    def _as_search(self, world: World, name: str, tasks: Mask, repeats: Side) -> World:
        finding = f"{name} has more rows than its rival in {counted(int(tasks.sum()), 'task')}."
        search = Side("they are configurations", {}, "name their columns with --params")
        world = world.supposing(Doubt((), finding, (search, repeats))).compact()
        assert world.table.tasks is not None
        each, rows = np.zeros(len(world.table), dtype=np.int64), world.rows[name]
        each[rows] = np.arange(len(rows)) * tasks[world.table.tasks.codes[rows]]
        return replace(world, table=replace(world.table, params={"row": Labels(each, ())}))

    def _tuned_by(self, method: str) -> list[str]:
        """The columns with no role on which its scores depend inside a task."""
        table, roles, found = self.sample.trials, self.sample.roles, []
        rows = table.rows_of(method)
        for name, glance in roles.spare.items():
            is_other = names.is_seed(name) or names.is_run(name) or names.is_result(name)
            if is_other or roles.is_trusted(name) or glance.distinct + glance.blank < 2:
                continue
            if (column := roles.values(name)) is None or len(rows) == self.entrant(
                method
            ).ran.sum():
                continue
            task, kinds = (
                classes([table.entrant[rows]], len(rows)),
                column.take(table.entry[rows]).ranks(),
            )
            if isinstance(column, Labels) and glance.distinct > _MOST_VALUES:
                continue
            if glance.distinct > _MOST_VALUES:  # drawn from a range, so values do not recur
                kinds = np.searchsorted(np.quantile(kinds, _FIFTHS), kinds)
            gains = centred_ranks(table.rank[rows])
            gains -= (np.bincount(task, gains) / np.bincount(task))[task]
            statistic, freedom = between_kinds(kinds, gains)
            if (
                chi_square_tail(statistic * (1 - (task.max() + 1) / len(rows)), freedom)
                < _EFFECT_LEVEL
            ):
                found.append(name)
        return found

    def _in(self, world: World, method: str) -> Entrant:
        roles = self.sample.roles
        table = world.table.without_params(self.sample.identifiers(method))
        studies = roles.studies if world.selection.study else None
        return Entrant.of(table, world.rows[method], studies, self.metric)
